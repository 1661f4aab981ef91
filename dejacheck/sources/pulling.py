"""Reads a source on the web, and of it only what has changed since the last time."""

import hashlib
import io
import json
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import IO, Any, cast

import httpx

from dejacheck.errors import FetchError, ForbiddenError, InputError
from dejacheck.progress import in_batches
from dejacheck.records import FactCheck, digest
from dejacheck.sources.access import Access
from dejacheck.sources.crawler import Crawler
from dejacheck.sources.feeds import Listed, read_sitemap
from dejacheck.sources.fetch import Limits, Reply
from dejacheck.sources.formats import MAX_FILE_BYTES, MAX_XML_BYTES, format_of, read_as, unpacked, whole
from dejacheck.sources.google import read_google
from dejacheck.sources.items import Incoming, Item, Note, Origin, Problem, Standing
from dejacheck.sources.markup import links_of
from dejacheck.sources.ordering import newest_first
from dejacheck.sources.pages import MAX_PAGE_BYTES, parse_page, read_page
from dejacheck.sources.reading import Reading
from dejacheck.sources.subscription import GOOGLE, Subscription, memory_of, without_password
from dejacheck.text.links import canonical, names_one_item, site_name

Recall = Callable[[Sequence[str]], Mapping[str, str]]
"""Reads the index's notes."""

_SOURCE = Limits(MAX_FILE_BYTES, 3600)
_LISTING = Limits(MAX_XML_BYTES, 300)
_PAGE = Limits(MAX_PAGE_BYTES, 60)
_DEEPEST_SITEMAP = 2
_FAILURES_IN_A_ROW = 5
_MOST_PAGES = 10_000
_WORDPRESS_POSTS = "/wp/v2/"
_GONE = (401, 403, 404, 410, 451)


class Puller:
    def __init__(self, subscription: Subscription, recall: Recall | None) -> None:
        """With no `recall` it is read once and whole, for `index`."""
        self._source, self._recall = subscription, recall
        self._name = without_password(subscription.name)
        origin = Origin(
            subscription.name, Standing.FEED, Access(named=subscription.url), is_pulled=bool(recall)
        )
        self._reading = Reading(self._name, FactCheck, subscription.options, origin)
        self._crawler = Crawler(origin.access)
        self._visited: set[str] = set()
        self._failures = self._failures_in_a_row = 0

    def items(self) -> Iterator[Item]:
        state, started = self._known("state"), datetime.now(UTC)
        if state.get("not before", "") > started.isoformat():
            yield Problem(
                self._name, f"the server asked to be left alone until {state['not before'][:19]} UTC"
            )
            return
        try:
            if self._source.name.startswith(GOOGLE):
                since = datetime.fromisoformat(state["pulled"]) if "pulled" in state else None
                yield from read_google(self._source.url, self._reading, since)
            else:
                yield from self._listing(self._source.url, 0)
            yield self._remember("state", {"pulled": started.isoformat()})
        except InputError as error:
            yield Problem(self._name, str(error))
            if isinstance(error, FetchError) and error.retry_after:
                until = datetime.now(UTC) + timedelta(seconds=min(error.retry_after, 7 * 86400))
                yield self._remember("state", state | {"not before": until.isoformat()})

    def _listing(self, url: str, depth: int) -> Iterator[Item]:
        if _WORDPRESS_POSTS in url and not url.partition("?")[0].rpartition("/")[2].isdigit():
            yield from self._wordpress(url)
            return
        known, failures = self._known(url), self._failures
        headers: dict[str, str] = {
            name: known[name] for name in ("If-None-Match", "If-Modified-Since") if name in known
        }
        reply = self._crawler.get(url, _LISTING if depth else _SOURCE, headers)
        if reply.status == httpx.codes.NOT_MODIFIED:
            return
        with reply.required().body as body:
            checksum = hashlib.file_digest(cast(io.BufferedReader, body), "blake2b").hexdigest()[:24]
            is_settled = known.get("checksum") == checksum or (yield from self._contents(reply, depth))
        if is_settled and self._failures == failures:
            validators = {
                "If-None-Match": reply.headers.get("etag"),
                "If-Modified-Since": reply.headers.get("last-modified"),
            }
            yield self._remember(
                url,
                {name: value for name, value in validators.items() if value and value.isascii()}
                | {"checksum": checksum},
            )

    def _contents(self, reply: Reply, depth: int) -> Generator[Item, None, bool]:
        """Returns whether nothing can change without this reply changing."""
        stream = unpacked(reply.body, MAX_XML_BYTES if depth else MAX_FILE_BYTES)
        reading = self._reading_of(reply)
        format = format_of(stream, httpx.URL(reply.url).path)
        if format == "sitemap":
            listed = read_sitemap(whole(stream, MAX_XML_BYTES), reply.url)
            yield from self._sitemap(listed, depth)
            return all(each.changed for each in listed if each.is_sitemap)
        if format == "page":
            return (yield from self._page_or_site(stream, reading, depth))
        items = _caught(read_as(format, stream, reading), reading.name, self._count_failure)
        yield from (
            self._with_pages(items) if format == "feed" else self._polite(self._wanted(newest_first(items)))
        )
        return True

    def _page_or_site(self, stream: IO[bytes], reading: Reading, depth: int) -> Generator[Item, None, bool]:
        """A site's home page leads to the fullest list that it offers."""
        tree, url = parse_page(whole(stream, MAX_PAGE_BYTES), reading), reading.url or ""
        is_home = not depth and site_name(url) and not names_one_item(canonical(url))
        if not (is_home and (lists := self._lists_of(tree, url))):
            yield from self._polite(read_page(tree, reading))
            return True
        yield Note(f"{self._name}: reading {', '.join(lists)}.")
        for each in lists:
            yield from self._listing(each, 1)
        return False

    def _lists_of(self, tree: Any, url: str) -> list[str]:
        feeds = list(
            links_of(
                tree.xpath(
                    '//link[@rel="alternate" and (contains(@type, "rss") or contains(@type, "atom"))]/@href'
                ),
                url,
            )
        )
        wordpress = [
            f"{root.rstrip('/')}{_WORDPRESS_POSTS}posts"
            for root in links_of(tree.xpath('//link[@rel="https://api.w.org/"]/@href'), url)
        ]
        if httpx.URL(url).path.strip("/"):
            return feeds[-1:]  # A section's own feed comes after the whole site's.
        return wordpress[:1] or feeds[:1] or list(links_of(list(self._crawler.rules(url).sitemaps)))

    def _sitemap(self, listed: Sequence[Listed], depth: int) -> Iterator[Item]:
        wanted = (each for each in listed if each.is_sitemap or self._is_article(each.url))
        for batch in in_batches(wanted, 500):
            seen = self._known_of([f"seen {each.url}" for each in batch])
            for each, known in zip(batch, seen, strict=True):
                is_unchanged = known.get("as") == each.changed and (each.changed or not each.is_sitemap)
                if (
                    is_unchanged
                    or each.url in self._visited
                    or (each.is_sitemap and depth > _DEEPEST_SITEMAP)
                ):
                    continue
                self._visited.add(each.url)
                failures = self._failures
                yield from self._guarded(
                    each.url,
                    self._listing(each.url, depth + 1) if each.is_sitemap else self._article(each.url),
                )
                if self._failures == failures:
                    yield self._remember(f"seen {each.url}", {"as": each.changed})

    def _wordpress(self, url: str) -> Iterator[Item]:
        known, failures = self._known(url), self._failures
        newest = known.get("modified", "")
        parameters = {"per_page": "50", "orderby": "modified", "order": "desc", "_embed": "wp:featuredmedia"}
        if newest:
            # WordPress compares with the site's own time, which is within a day of UTC.
            parameters["modified_after"] = (datetime.fromisoformat(newest) - timedelta(days=1)).strftime(
                "%Y-%m-%dT%H:%M:%S"
            )
        last_urls: list[str | None] = []
        for page in range(1, _MOST_PAGES):
            reply = self._crawler.get(
                str(httpx.URL(url).copy_merge_params({**parameters, "page": page})), _LISTING
            )
            if page > 1 and reply.status == httpx.codes.BAD_REQUEST:
                break  # Its answer for a page past the last.
            items = list(read_as("json", reply.required().body, self._reading_of(reply)))
            checks = [
                item.record
                for item in items
                if isinstance(item, Incoming) and isinstance(item.record, FactCheck)
            ]
            if page > 1 and [check.url for check in checks] == last_urls:
                break  # A cache in front of it ignores the page number.
            yield from self._with_pages(items)
            moments, last_urls = (
                [check.updated.isoformat() for check in checks if check.updated],
                [check.url for check in checks],
            )
            newest = max([newest, *moments])
            # Before version 5.7, WordPress ignores modified_after.
            is_caught_up = bool(moments) and min(moments) < known.get("modified", "")
            if not checks or is_caught_up or reply.headers.get("x-wp-totalpages") == str(page):
                break
        if self._failures == failures:
            yield self._remember(url, {"modified": newest})

    def _with_pages(self, items: Iterable[Item]) -> Iterator[Item]:
        """A feed has no ratings. The article's own page usually does."""
        for item in self._wanted(items):
            if not (isinstance(item, Incoming) and isinstance(check := item.record, FactCheck) and check.url):
                yield item
                continue
            version, failures = digest(check.model_dump_json()), self._failures
            if self._known(f"seen {check.url}").get("as") == version:
                continue
            fuller = list(self._guarded(check.url, self._article(check.url))) if self._source.pages else []
            found = [each for each in fuller if isinstance(each, Incoming)]
            yield from (each for each in fuller if not isinstance(each, Incoming))
            yield from (_filled(each, check) for each in found) if found else self._polite([item])
            if self._failures == failures:
                yield self._remember(f"seen {check.url}", {"as": version})

    def _article(self, url: str) -> Iterator[Item]:
        reply = self._crawler.get(url, _PAGE).required()
        reading = self._reading_of(reply)
        if format_of(reply.body, "page.html") != "page" or "html" not in reply.headers.get(
            "content-type", "html"
        ):
            raise InputError("it is not a web page")
        yield from self._polite(read_page(parse_page(reply.body.read(), reading), reading))

    def _guarded(self, url: str, items: Iterator[Item]) -> Iterator[Item]:
        """One address that fails costs only itself. One that may work later is tried at the next pull."""
        try:
            yield from items
            self._failures_in_a_row = 0
        except InputError as error:
            if (
                not isinstance(error, FetchError)
                or isinstance(error, ForbiddenError)
                or error.status in _GONE
            ):
                yield Note(f"{without_password(url)} was passed over: {error}.", is_warning=True)
                return
            self._count_failure()
            self._failures_in_a_row += 1
            if error.retry_after:
                raise
            if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                self._crawler.give_up_on(url)
            yield Problem(without_password(url), str(error))

    def _count_failure(self) -> None:
        self._failures += 1

    def _wanted(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if not isinstance(item, Incoming) or self._source.match in (
                getattr(item.record, "url", None) or ""
            ):
                yield item

    def _polite(self, items: Iterable[Item]) -> Iterator[Item]:
        """Without the pictures that robots may not fetch."""
        for item in items:
            if isinstance(item, Incoming) and item.record.images:
                images = tuple(filter(self._crawler.allows, item.record.images))
                item = item._replace(record=item.record.model_copy(update={"images": images}))
            yield item

    def _is_article(self, url: str) -> bool:
        return self._source.match in url and (names_one_item(canonical(url)) or not site_name(url))

    def _reading_of(self, reply: Reply) -> Reading:
        return self._reading._replace(
            name=without_password(reply.url), url=without_password(reply.url), charset=reply.charset
        )

    def _known(self, name: str) -> dict[str, str]:
        return self._known_of([name])[0]

    def _known_of(self, names: Sequence[str]) -> list[dict[str, str]]:
        keys = [self._key(name) for name in names]
        notes = self._recall(keys) if self._recall else {}
        return [json.loads(notes.get(key, "{}")) for key in keys]

    def _remember(self, name: str, facts: Mapping[str, str]) -> Note:
        return Note(remember={self._key(name): json.dumps(facts)} if self._recall else {})

    def _key(self, name: str) -> str:
        return memory_of(self._source) + (name if name == "state" else digest(name))


def _caught(items: Iterator[Item], name: str, on_failure: Callable[[], None]) -> Iterator[Item]:
    """What was read before a file broke off is kept."""
    try:
        yield from items
    except InputError as error:
        on_failure()
        yield Problem(name, str(error))


def _filled(page: Incoming, listed: FactCheck) -> Incoming:
    """The feed's title is the cleaner."""
    fields = {name: value or getattr(listed, name) for name, value in page.record}
    fields |= {"title": listed.title or fields["title"], "images": page.record.images}
    return page._replace(record=page.record.model_copy(update=fields))
