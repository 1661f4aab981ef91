"""RSS and Atom feeds, and sitemaps."""

import calendar
import io
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import feedparser
from lxml import etree

from dejacheck.errors import InputError
from dejacheck.sources.items import Incoming, Problem, Standing
from dejacheck.sources.markup import language_of, links_of, moment_of, part, text_of
from dejacheck.sources.reading import Reading
from dejacheck.sources.shapes import with_publisher, with_texts


def read_feed(data: bytes, reading: Reading) -> Iterator[Incoming | Problem]:
    if b"<!ENTITY" in data[:100_000]:
        raise InputError("it defines XML entities, which no feed needs")
    headers = {"content-type": f"application/xml; charset={reading.charset}"} if reading.charset else {}
    # As a stream: given bytes or a string, feedparser would open it as a path or an address.
    feed = feedparser.parse(
        io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    reading = reading.published(Standing.FEED)
    for number, entry in enumerate(feed.entries, 1):
        pictures = [
            *(
                each.get("href")
                for each in entry.get("enclosures", ())
                if each.get("type", "").startswith("image")
            ),
            *(
                each.get("url")
                for each in entry.get("media_content", ())
                if "video" not in each.get("type", "") + each.get("medium", "")
            ),
            *(each.get("url") for each in entry.get("media_thumbnail", ())),
        ]
        published, updated = (_moment(entry, name) for name in ("published_parsed", "updated_parsed"))
        fields = with_texts(entry.get("summary"), part(entry.get("content"), "value")) | {
            "title": text_of(entry.get("title")),
            "url": next(links_of(entry.get("feedburner_origlink") or entry.get("link"), reading.url), None),
            "date": moment_of(entry.get("published")) or published or updated,
            "updated": updated,
            "lang": language_of(feed.feed.get("language")),
            "images": list(links_of(pictures, reading.url))[:1],
        }
        yield reading.record(with_publisher(fields), f"{reading.name}, item {number}")
    if isinstance(fault := feed.get("bozo_exception"), Exception) and not feed.entries:
        raise InputError(f"it is not a feed that can be read ({fault})")


def _moment(entry: dict[str, Any], name: str) -> datetime | None:
    parsed = dict.get(entry, name)  # The entry's own `get` gives the date of publishing for a missing update.
    return datetime.fromtimestamp(calendar.timegm(parsed), UTC) if parsed and parsed[0] > 1970 else None


class Listed(NamedTuple):
    url: str
    changed: str
    """As the sitemap writes it. Empty if it does not say."""
    is_sitemap: bool


def read_sitemap(data: bytes, base: str | None) -> list[Listed]:
    """The newest first."""
    try:
        root = etree.fromstring(
            data.strip(), etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
        )
    except etree.XMLSyntaxError as error:
        raise InputError(f"it is not a sitemap that can be read ({error})") from None
    listed = [
        Listed(url, (entry.findtext("{*}lastmod") or "").strip(), etree.QName(entry).localname == "sitemap")
        for entry in (root.iterchildren("{*}url", "{*}sitemap") if root is not None else ())
        for url in links_of(entry.findtext("{*}loc"), base)
    ]
    return sorted(listed, key=lambda each: each.changed, reverse=True)
