"""The fields of a fact-check from each JSON shape that publishers use."""

from collections.abc import Iterator
from typing import Any

from dejacheck.records import MAX_LINKS
from dejacheck.sources.markup import article_of, each_of, language_of, links_of, moment_of, part, text_of
from dejacheck.sources.rows import numeric_rating
from dejacheck.text.links import canonical, site_name

Fields = dict[str, Any]
_MOST_PICTURES = 3


def is_of_type(node: Any, name: str) -> bool:
    return isinstance(node, dict) and any(
        str(each).rpartition("/")[2] == name for each in each_of(node.get("@type"))
    )


def from_claim_review(review: Fields, base: str | None = None) -> Fields:
    claim, rating = review.get("itemReviewed"), review.get("reviewRating")
    url = next(links_of([*each_of(review.get("url")), *each_of(review.get("mainEntityOfPage"))], base), None)
    value = text_of(part(rating, "ratingValue"))
    seen = [
        *(
            link
            for each in each_of(claim)
            for name in ("firstAppearance", "appearance")
            for link in links_of(part(each, name))
        ),
        *links_of(part(claim, "url")),
    ]
    # A person is the article's author, not its publisher.
    organisations = [
        each
        for each in each_of(review.get("author"))
        if not (is_of_type(each, "Person") or part(each, "jobTitle"))
    ]
    return {
        "claim": text_of(review.get("claimReviewed")),
        "title": text_of(review.get("headline") or review.get("name")),
        "summary": text_of(review.get("reviewBody") or review.get("description")),
        "url": url,
        "date": moment_of(review.get("datePublished") or review.get("dateCreated")),
        "updated": moment_of(review.get("dateModified")),
        "lang": language_of(review.get("inLanguage")),
        "rating": text_of(part(rating, "alternateName"))
        or text_of(rating)
        or (value and numeric_rating(value, text_of(part(rating, "bestRating")))),
        "publisher": text_of(organisations) or text_of(review.get("publisher")),
        "claimant": text_of(part(claim, "author")),
        "appearances": [link for link in dict.fromkeys(seen) if canonical(link) != canonical(url or "")][
            :MAX_LINKS
        ],
        "images": [*links_of(part(claim, "image"), base), *list(links_of(review.get("image"), base))[:1]][
            :_MOST_PICTURES
        ],
    }


def from_google(claim: Fields) -> Iterator[Fields]:
    """One for each review of the claim."""
    for review in each_of(claim.get("claimReview")) or [None]:
        yield {
            "claim": text_of(claim.get("text")),
            "claimant": text_of(claim.get("claimant")),
            "title": text_of(part(review, "title")),
            "url": next(links_of(part(review, "url")), None),
            "date": moment_of(part(review, "reviewDate") or claim.get("claimDate")),
            "rating": text_of(part(review, "textualRating")),
            "lang": language_of(part(review, "languageCode")),
            "publisher": text_of(part(review, "publisher", "name")),
        }


def from_wordpress(post: Fields) -> Fields:
    picture = part(post, "_embedded", "wp:featuredmedia", "source_url") or post.get(
        "jetpack_featured_media_url"
    )
    return {
        "title": text_of(post.get("title")),
        "summary": text_of(post.get("excerpt")),
        "body": article_of(part(post, "content", "rendered")),
        "url": next(links_of(post.get("link")), None),
        "date": moment_of(post.get("date")),
        "updated": moment_of(post.get("modified_gmt")),
        "images": list(links_of(picture)),
    }


def from_teaser(markup: str) -> Fields:
    """WordPress themes page their listings as HTML, one article to an item."""
    from lxml.html import fragment_fromstring

    teaser = fragment_fromstring(markup.encode(errors="replace").decode(), create_parent="div")
    headings = teaser.xpath("(.//h1|.//h2|.//h3)//a[@href]")
    return {
        "title": text_of([heading.text_content() for heading in headings]),
        "url": next(links_of([heading.get("href") for heading in headings]), None),
        "summary": text_of([paragraph.text_content() for paragraph in teaser.xpath(".//p")]),
        "date": moment_of(teaser.xpath(".//time/@datetime")),
        "images": list(links_of(teaser.xpath(".//img/@src")[:1])),
    }


def from_feed_item(item: Fields) -> Fields:
    """An item of JSON Feed, or of RSS turned into JSON."""
    summary, body = (
        item.get("summary") or item.get("description"),
        item.get("content_html") or item.get("content"),
    )
    return with_texts(summary, body or item.get("content_text")) | {
        "title": text_of(item.get("title")),
        "url": next(links_of(item.get("link") or item.get("url")), None),
        "date": moment_of(item.get("pubDate") or item.get("date_published")),
        "updated": moment_of(item.get("date_modified")),
        "images": list(links_of(item.get("thumbnail") or item.get("image"))),
    }


_LONGEST_SUMMARY = 1000


def with_texts(summary: Any, body: Any) -> Fields:
    """Feeds put the whole article in either place."""
    texts = sorted(filter(None, {article_of(summary), article_of(body)}), key=len)
    short = texts.pop(0) if texts and len(texts[0]) <= _LONGEST_SUMMARY else None
    return {"summary": short, "body": texts[-1] if texts else None}


def with_publisher(fields: Fields) -> Fields:
    return fields | {"publisher": fields.get("publisher") or site_name(fields.get("url"))}
