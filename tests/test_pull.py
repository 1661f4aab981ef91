import gzip
import json
import time

import pytest
from drawing import saved, scene
from servers import data_feed, page, review, rss, sitemap
from support import SMALL_MODEL, ids, run

from dejacheck import InputError
from dejacheck.errors import FetchError, ForbiddenError
from dejacheck.sources import fetch as fetching
from dejacheck.sources.access import OWN, PUBLIC
from dejacheck.sources.fetch import Limits, fetch, is_public
from dejacheck.sources.subscription import google

OWLS, BATS = "Owls can read newspapers", "Bats sing opera at night"
LINK = "https://desk.example/2021/owls-1"


def ratings(index):
    return {check.headline: check.rating for check in index.export()}


def test_the_public_feed_newest_first_and_only_when_changed(small_index, site, monkeypatch):
    monkeypatch.setenv("DEJACHECK_DATACOMMONS_URL", f"{site.url}/data.json")
    newer = review(BATS, url="https://desk.example/2022/bats-2", datePublished="2022-01-01")
    site.routes["/data.json"] = data_feed(review(OWLS), newer)
    assert small_index.pull("datacommons").added == 2
    assert list(ratings(small_index)) == [BATS, OWLS] and site.fetched() == ["/data.json"]
    assert (small_index.pull().embedded, site.fetched()) == (0, [])
    site.routes["/data.json"] = data_feed(review(OWLS, "Misleading"), newer)
    report = small_index.pull()
    assert (report.updated, report.unchanged, report.embedded, ratings(small_index)[OWLS]) == (
        1,
        1,
        0,
        "Misleading",
    )


def test_a_feed_leads_to_its_pages_and_a_failure_is_tried_again(small_index, site):
    owls, bats = f"{site.url}/2021/owls-1", f"{site.url}/2021/bats-2"
    site.routes |= {
        "/feed": rss(
            ("No, owls do not read", owls), ("Bats do not sing", bats), ("A secret", f"{site.url}/private/3")
        ),
        "/robots.txt": "User-agent: *\nDisallow: /private/",
        "/2021/owls-1": page("Owls | Desk", review(OWLS, url=owls)),
        "/2021/bats-2": (500, {"Retry-After": 0}, ""),
        "/private/3": page("Secret"),
    }
    report = small_index.pull(f"{site.url}/feed")
    assert ratings(small_index) == {OWLS: "False", "Bats do not sing": None, "A secret": None}
    assert "500" in report.problems[0].reason and "robots.txt" in report.warnings[0]
    assert site.fetched() == ["/feed", "/2021/owls-1"]
    site.routes["/2021/bats-2"] = page("Bats", review(BATS, url=bats))
    small_index.pull()
    assert ratings(small_index) == {OWLS: "False", BATS: "False", "A secret": None}
    assert site.fetched() == ["/feed", "/2021/bats-2"]
    assert (small_index.pull().embedded, site.fetched()) == (0, [])


def test_a_sitemap_found_from_the_home_page(small_index, site):
    owls, bats = f"{site.url}/2021/owls-1", f"{site.url}/2021/bats-2"

    def publish(changed, rating):
        site.routes |= {
            "/": page("Example Desk"),
            "/robots.txt": f"Sitemap: {site.url}/index.xml",
            "/index.xml": sitemap(
                (f"{site.url}/posts.xml.gz", changed), (f"{site.url}/index.xml", "2020"), kind="sitemap"
            ),
            "/posts.xml.gz": gzip.compress(
                sitemap(
                    (owls, changed),
                    (bats, "2021-01-01"),
                    (f"{site.url}/tag/birds", ""),
                    (f"{site.url}/gone-4", ""),
                ).encode()
            ),
            "/2021/owls-1": page("Owls", review(OWLS, rating, owls)),
            "/2021/bats-2": page("Bats", review(BATS, url=bats)),
        }

    publish("2021-03-14", "False")
    assert not small_index.pull(site.url + "/").problems
    site.fetched()
    publish("2021-04-01", "True")
    small_index.pull()
    assert ratings(small_index) == {OWLS: "True", BATS: "False"}
    assert [path for path in site.fetched() if path.startswith("/2021")] == ["/2021/owls-1"]


def test_wordpress_is_paged(small_index, site):
    def post(number):
        moment = f"2021-03-{number:02}T09:00:00"
        return {
            "link": f"{site.url}/p/{number}",
            "date": moment,
            "modified_gmt": moment,
            "title": {"rendered": f"Owl story {number} &#8211; checked"},
            "content": {"rendered": "<p>No.</p>"},
        }

    posts, asked = [post(number) for number in (9, 8, 3, 2, 1)], []

    def api(request):
        asked.append(request.query)
        return posts[2 * int(request.query["page"]) - 2 :][:2] or (
            400,
            {},
            {"code": "rest_post_invalid_page_number"},
        )

    site.routes["/wp-json/wp/v2/posts"] = api
    assert small_index.pull(f"{site.url}/wp-json/wp/v2/posts").added == 5
    posts.insert(0, post(12))
    asked.clear()
    assert small_index.pull().added == 1 and "Owl story 12 – checked" in ratings(small_index)
    assert [query["modified_after"] for query in asked] == ["2021-03-08T09:00:00"] * 2


def test_google_is_paged_and_its_key_goes_nowhere_else(small_index, site, monkeypatch, tmp_path):
    def api(request):
        if request.headers["X-Goog-Api-Key"] != "secret-key":
            return 400, {}, {"error": {"code": 400, "message": "API key not valid."}}
        reviews = [{"url": f"https://{name}.example/owls-1", "textualRating": "False"} for name in "ab"]
        pages = {None: {"nextPageToken": "2"}, "2": {"claims": [{"text": OWLS, "claimReview": reviews}]}}
        return pages[request.query.get("pageToken")]

    site.routes["/claims"] = api
    monkeypatch.setenv("DEJACHECK_GOOGLE_URL", f"{site.url}/claims")
    monkeypatch.setenv("DEJACHECK_GOOGLE_KEY", "wrong")
    assert "API key not valid" in small_index.pull(google("owls")).problems[0].reason
    assert small_index.subscriptions.all() == []
    monkeypatch.setenv("DEJACHECK_GOOGLE_KEY", "secret-key")
    assert small_index.pull(google("owls")).added == 2
    assert not any(b"secret-key" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_fetched_content_leads_to_no_other_private_address(small_index, site, other_site):
    site.routes["/own.png"] = other_site.routes["/inner.png"] = saved(scene(1))
    site.routes["/hop-1"] = (302, {"Location": f"{other_site.url}/admin"}, "")
    site.routes["/feed"] = rss(
        ("One", f"{other_site.url}/admin-1"), ("Two", f"{site.url}/hop-1"), ("Three", f"{site.url}/page-3")
    )
    pictures = {"image": [f"{other_site.url}/inner.png", f"{site.url}/own.png"]}
    site.routes["/page-3"] = page("Owls", review(OWLS, itemReviewed=pictures))
    site.routes["/rows.jsonl"] = json.dumps(
        {"claim": BATS, "images": [__file__, f"{other_site.url}/inner.png"]}
    )
    small_index.pull(f"{site.url}/feed")
    small_index.add(f"{site.url}/rows.jsonl")
    assert other_site.requests == [] and small_index.info().pictures == 1
    assert all(image.startswith(site.url) for check in small_index.export() for image in check.images)


@pytest.mark.parametrize(
    "address",
    [
        "10.0.0.1",
        "169.254.0.1",
        "::1",
        "::ffff:127.0.0.1",
        "64:ff9b::7f00:1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
    ],
)
def test_private_addresses(address):
    assert not is_public(address) and is_public("93.184.216.34")


def test_a_name_that_resolves_differently_the_second_time(site, monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(fetching, "is_public", lambda address: next(verdicts))
    with pytest.raises(ForbiddenError):
        fetch(site.url, PUBLIC, Limits(100, 5))
    assert site.requests == []


def test_limits_of_time_and_size(site):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(100):
            request.wfile.write(b"a")
            time.sleep(0.05)

    site.routes |= {
        "/slow": drip,
        "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 10**6)),
        "/loop": (302, {"Location": "/loop"}, ""),
    }
    for path, reason in (("/slow", "over 0.5 seconds"), ("/bomb", "larger than"), ("/loop", "redirects")):
        with pytest.raises(FetchError, match=reason):
            fetch(site.url + path, OWN, Limits(10_000, 0.5))


def test_retry_after(small_index, site):
    replies = iter([(429, {"Retry-After": 1}, ""), data_feed(review(OWLS)), (503, {"Retry-After": 3600}, "")])
    site.routes["/data.json"] = lambda request: next(replies)
    started = time.monotonic()
    assert small_index.pull(f"{site.url}/data.json").added == 1 and time.monotonic() - started > 1
    assert "3,600 seconds" in small_index.pull().problems[0].reason
    site.requests.clear()
    assert "left alone" in small_index.pull().problems[0].reason and site.requests == []


def test_a_feed_that_breaks_off_is_read_again(small_index, site):
    whole = json.dumps(data_feed(review(OWLS)))
    site.routes["/data.json"] = whole[:-20]
    assert small_index.pull(f"{site.url}/data.json").problems and not small_index.info().factchecks
    site.routes["/data.json"] = whole
    assert small_index.pull(f"{site.url}/data.json").added == 1


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (1, 0, 2)])
def test_one_article_from_three_sources_is_one_record(small_index, tmp_path, order):
    files = {
        "feed.json": json.dumps(
            data_feed(
                review(
                    OWLS, itemReviewed={"author": {"name": "A post"}, "appearance": "https://a.example/p/1"}
                )
            )
        ),
        "feed.xml": rss(("No, owls do not read", "http://www.desk.example/2021/owls-1/?utm_source=rss")),
        "own.csv": f"id,claim,url,body,appearances\n7,{OWLS}.,{LINK},The whole story,https://b.example/p/2\n",
    }
    paths = [tmp_path / name for name in files]
    for path in paths:
        path.write_text(files[path.name])
    for at in order:
        small_index.add(paths[at])
    [check] = small_index.export()
    assert (check.id, check.title, check.rating, check.claimant, check.body) == (
        "7",
        "No, owls do not read",
        "False",
        "A post",
        "The whole story",
    )
    assert len(check.appearances) == 2
    small_index.add(paths)
    assert list(small_index.export()) == [check]


def test_a_correction_is_never_undone(small_index, site):
    site.routes["/a.json"] = data_feed(review(OWLS))
    small_index.pull(f"{site.url}/a.json")
    small_index.add({"claim": OWLS, "url": LINK, "rating": "Misleading"})
    site.routes["/b.json"] = data_feed(review(OWLS, dateModified="2021-05-01"))
    small_index.pull(f"{site.url}/a.json", f"{site.url}/b.json", full=True)
    assert ratings(small_index) == {OWLS: "Misleading"}
    site.routes["/b.json"] = data_feed(
        review(OWLS, "True", dateModified="2021-06-01"), review(OWLS, "Satire", dateModified="2021-04-01")
    )
    small_index.pull()
    assert ratings(small_index) == {OWLS: "True"}


def test_a_removed_record_stays_removed(small_index, site):
    site.routes |= {"/a.json": data_feed(review(OWLS), review(BATS)), "/feed": rss(("Owls and bats", LINK))}
    small_index.pull(f"{site.url}/a.json")
    owls, bats = small_index.export()
    small_index.remove(owls.id)
    small_index.reindex()
    assert small_index.pull(full=True).left_out == 1 and list(ratings(small_index)) == [BATS]
    small_index.remove(bats.id)
    assert run("pull", f"{site.url}/feed", "--no-pages", "--index", small_index.location).returncode == 0
    assert ratings(small_index) == {}
    assert small_index.add({"claim": OWLS, "url": LINK}).added == 1


def test_trusting_and_blocking(small_index):
    spam = {
        "id": "spam",
        "claim": OWLS,
        "url": "https://desk.example@news.spam.example/1",
        "publisher": "Example Desk",
    }
    small_index.add([{"id": "desk", "claim": OWLS, "url": LINK, "rating": "Not true"}, spam])
    assert {(hit.site, hit.verdict, hit.match) for hit in small_index.search(OWLS).hits} == {
        ("desk.example", "false", "same"),
        ("news.spam.example", "unknown", "same"),
    }
    small_index.set_publishers(trust="https://www.desk.example/")
    assert {hit.id: hit.match for hit in small_index.search(OWLS).hits} == {"desk": "same", "spam": "related"}
    small_index.set_publishers(block="spam.example")
    assert ids(small_index.search(OWLS, all=True)) == ["desk"]
    assert small_index.add({"claim": BATS, "url": "https://more.spam.example/2"}).left_out == 1
    small_index.set_publishers(forget=["spam.example", "desk.example"])
    assert len(small_index.search(OWLS).hits) == 2
    with pytest.raises(InputError, match="not a site"):
        small_index.set_publishers(block="Example Desk")


def test_the_command_remembers_lists_and_forgets(site):
    site.routes["/a.json"] = data_feed(review(OWLS))
    source = f"{site.url}/a.json"
    assert "remembers no source" in run("pull").stderr
    assert "1 added" in run("pull", source, "--model", SMALL_MODEL).stderr
    assert run("pull", "--list").stdout.startswith(f"{source}\t20")
    assert "desk.example" in run("publishers").stdout
    assert run("pull", "--forget", source).returncode == 0 and run("pull", "--list").stdout == ""


def test_a_reworded_claim_replaces_the_old_one_or_stays_removed(small_index, site):
    url = f"{site.url}/2021/owls-1"
    site.routes["/2021/owls-1"] = page("Owls", review(OWLS, "True", url))
    small_index.pull(url)
    site.routes["/2021/owls-1"] = page("Owls", review("Some owls have learnt to read", url=url))
    small_index.pull()
    assert ratings(small_index) == {"Some owls have learnt to read": "False"}
    small_index.remove(next(small_index.export()).id)
    site.routes["/2021/owls-1"] = page("Owls", review("Owls are literate", url=url))
    assert small_index.pull().left_out == 1


def test_one_claim_checked_in_two_years_is_two_records(small_index):
    assert (
        small_index.add(
            [
                {"claim": OWLS, "rating": "True", "date": "2019-05-01"},
                {"claim": OWLS, "rating": "False", "date": "2021-05-01"},
            ]
        ).added
        == 2
    )


def test_a_bot_wall_is_tried_again(small_index, site):
    url = f"{site.url}/2021/owls-1"
    site.routes |= {"/feed": rss(("Owls", url)), "/2021/owls-1": page("Just a moment...", body="")}
    small_index.pull(f"{site.url}/feed")
    site.routes["/2021/owls-1"] = page("Owls", review(OWLS, url=url))
    small_index.pull()
    assert ratings(small_index) == {OWLS: "False"}
