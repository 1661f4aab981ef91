import datetime
import json

import pytest
from servers import ARTICLE, data_feed, page, review, rss
from support import read_bytes

from dejacheck.sources import json_files
from dejacheck.sources.items import Problem

URL = "https://desk.example/2021/owls-1"


def read(html, url=URL):
    return read_bytes(html.encode(), "page.html", url)


def test_several_claims_and_a_broken_block():
    graph = {
        "@graph": [
            {"@type": "WebSite"},
            review("Owls &amp; bats <b>read</b>", url="/2021/owls-1"),
            review("Bats sing", "True"),
        ]
    }
    first, second = read(page("No, owls do not read", "{broken", graph))
    assert (first.claim, first.rating, first.url, first.publisher) == (
        "Owls & bats read",
        "False",
        URL,
        "Example Desk",
    )
    assert (second.claim, second.rating, second.title, second.lang) == (
        "Bats sing",
        "True",
        "No, owls do not read",
        "en-GB",
    )
    assert "three zoologists" in first.body


def test_microdata():
    markup = """<div itemscope
    itemtype="http://schema.org/ClaimReview"><p itemprop="claimReviewed">Owls read</p>
        <meta itemprop="datePublished" content="2021-03-14">
        <span itemprop="author" itemscope
        itemtype="http://schema.org/Organization"><b itemprop="name">Desk</b></span>
        <span itemprop="reviewRating" itemscope itemtype="http://schema.org/Rating"><i
        itemprop="alternateName">Fake</i></span></div>"""
    [check] = read(page("Owls", body=ARTICLE + markup))
    assert (check.claim, check.rating, check.publisher, check.url, str(check.date)) == (
        "Owls read",
        "Fake",
        "Desk",
        URL,
        "2021-03-14",
    )


def test_a_page_without_markup():
    head = """<meta name="description" content="No bird reads."><meta property="og:image" content="/owl.jpg">
        <meta property="article:published_time" content="2021-03-14T09:00:00Z">"""
    [check] = read(page("No, owls do not need a login to read the news", head=head))
    assert (check.summary, check.date, check.lang) == ("No bird reads.", datetime.date(2021, 3, 14), "en-GB")
    assert (
        check.images == ("https://desk.example/owl.jpg",)
        and "advertisement" in check.body
        and not check.claim
    )


@pytest.mark.parametrize(
    "html",
    [
        page("Page not found | Example Desk"),
        page("Página no encontrada"),
        page("Just a moment...", body="<p>Enable JavaScript and cookies to continue</p>"),
        page(
            "Example Desk",
            body=(
                "<p>Members only. Welcome back, please enter your details to go on reading the articles "
                'of this site.</p><form><input type="password"></form>'
            ),
        ),
        page("Example Desk", body=""),
    ],
)
def test_an_error_page_or_a_wall_is_no_fact_check(html):
    [problem] = read(html)
    assert isinstance(problem, Problem)


def test_a_page_cannot_borrow_a_site_or_name_a_file():
    markup = review(
        "Owls read", image="file:///etc/hostname", itemReviewed={"appearance": ["javascript:alert(1)", 7]}
    )
    [check] = read(page("Owls", markup), "https://spam.example/post-1")
    assert (check.url, check.images, check.appearances) == ("https://spam.example/post-1", (), ())


def test_a_sidebars_markup_does_not_get_the_articles_words():
    own, other = read(
        page("Owls", review("Owls read"), review("Bats sing", url="https://desk.example/2020/bats-2"))
    )
    assert own.body and not other.body and not other.title


@pytest.mark.parametrize("streamed", [False, True])
def test_the_public_feeds_oddities(streamed, monkeypatch):
    monkeypatch.setattr(json_files, "_WHOLE_BYTES", 100 if streamed else 10**6)
    odd = review(
        "Owls read",
        ["Fake", "Hoax"],
        author={"url": "<a href='x'>"},
        datePublished="soon",
        itemReviewed={"appearance": ["https://a.example/p/1", {"url": "https://b.example/p/2"}, "n/a"]},
    )
    feed = data_feed(
        None, odd, {"@type": "MediaReview", "name": "Other"}, review(None), review("Bats sing", None)
    )
    first, empty, last = read_bytes(json.dumps(feed).encode(), "data.json")
    assert (first.rating, first.publisher, first.date) == ("Fake", "desk.example", None)
    assert first.appearances == ("https://a.example/p/1", "https://b.example/p/2")
    assert isinstance(empty, Problem) and last.rating == "1"


def test_rss_and_atom():
    atom = f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Owls &amp; bats</title>
        <link href="{URL}"/>
        <updated>2021-03-14T09:00:00Z</updated>
        <summary>About: Owls &amp; bats</summary></entry></feed>"""
    for feed in (rss(("Owls & bats", URL)), atom):
        [check] = read_bytes(feed.encode(), "feed.xml")
        assert (check.title, check.summary, check.url, str(check.date)) == (
            "Owls & bats",
            "About: Owls & bats",
            URL,
            "2021-03-14",
        )
