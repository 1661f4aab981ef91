"""A web page to its fact-checks: from ClaimReview markup, or else from the article itself."""

import ipaddress
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any
from urllib.parse import urlsplit

import regex
from extruct.jsonld import JsonLdExtractor
from extruct.w3cmicrodata import LxmlMicrodataExtractor
from lxml.html import HtmlElement
from trafilatura import bare_extraction, load_html

from dejacheck.errors import FetchError, InputError
from dejacheck.records import MAX_BODY_CHARS, language_code
from dejacheck.sources.delimited import decoded
from dejacheck.sources.items import Incoming, Problem, Standing
from dejacheck.sources.markup import language_of, links_of, moment_of, text_of
from dejacheck.sources.reading import Reading
from dejacheck.sources.shapes import Fields, from_claim_review, is_of_type, with_publisher
from dejacheck.text.language import detect_language
from dejacheck.text.links import canonical, names_one_item, site_name

MAX_PAGE_BYTES = 10_000_000
_DEEPEST = 12
_LEAST_ARTICLE = 80
_SHORT_PAGE = 600
_NOTICE = 250
_REFUSAL = regex.compile(
    r"\b(?:40[0-9]|410|429|50[0-4])\b|not found|(?:cannot|can.t|could not|couldn.t) be found|"
    r"does(?: not|n.t) exist"
    r"|no longer available|access denied|forbidden|unauthori[sz]ed|(?:server |^)error\b|bad gateway|"
    r"unavailable"
    r"|just a moment|attention required|captcha|are you (?:a )?(?:human|robot)|enable javascript|maintenance"
    r"|\b(?:log|sign) ?(?:in|up)\b|subscribe(?:rs only| to (?:continue|read))|cookie (?:consent|"
    r"settings)|before you continue"
    r"|n[aã]o encontrad|no encontrad|no se (?:ha )?encontr|introuvable|nicht gefunden|non trovat|"
    r"tidak ditemukan"
    r"|не найден|नहीं मिल|غير موجود|找不到|不存在|iniciar sesi[oó]n|inicia sesi[oó]n|fa[cç]a login|"
    r"se connecter|anmelden",
    regex.IGNORECASE,
)
_LONGEST_REFUSAL = 6
_PASSING = regex.compile(
    r"\b(?:429|50[0-4])\b|just a moment|attention required|captcha|maintenance|unavailable|gateway",
    regex.IGNORECASE,
)
_ABOUT_THE_SITE = regex.compile(
    r"/(?:about(?:-us)?|contact(?:-us|o)?|contato|(?:privacy|cookies?|corrections?)(?:-policy)?|terms(?:-[a-z-]+)?|team|donate"
    r"|newsletter|methodology|metodolog[ií]a|faq|impressum|imprint|quem-somos|quienes-somos|pol[ií]tica-de-[a-z]+)(?:\.html?)?$"
)


def parse_page(data: bytes, reading: Reading) -> HtmlElement:
    charset = reading.options.encoding or reading.charset
    with suppress(InputError):
        tree = load_html(decoded(data, charset)[0] if charset else data)
        if tree is not None:
            return tree
    if (tree := load_html(data)) is None:
        raise InputError("it is not a web page")
    return tree


def read_page(tree: HtmlElement, reading: Reading) -> list[Incoming | Problem]:
    """Raises InputError for a page that is no article."""
    reading = reading.published(Standing.PAGE)
    own = next(
        links_of(
            tree.xpath('//link[@rel="canonical"]/@href|//meta[@property="og:url"]/@content'), reading.url
        ),
        None,
    )
    url = _believed(own, reading.url) if own and names_one_item(canonical(own)) else reading.url or own
    reviews = [from_claim_review(review, url) for review in _reviews(tree)]
    reviews = [
        review | {"url": _believed(review["url"], reading.url) or url}
        for review in reviews
        if review["claim"]
    ]
    article = _article(tree, url)
    if not reviews:
        _refuse_other_pages(tree, article)
        return [reading.record(with_publisher(article), reading.name)]
    # A listing, or a sidebar, carries the markup of other articles. This page's words are not theirs.
    is_one_article = len({canonical(review["url"] or "") for review in reviews}) == 1 and (
        not url or names_one_item(canonical(url)) or canonical(url) == canonical(reviews[0]["url"] or "")
    )
    records = []
    for review in reviews:
        fields = {name: value for name, value in review.items() if value}
        if is_one_article or canonical(review["url"] or "") == canonical(url or ""):
            # The lead picture of a round-up belongs to one of its claims at most.
            fields = article | ({"images": ()} if len(reviews) > 1 else {}) | fields
        records.append(reading.record(with_publisher(fields), reading.name))
    claims = tuple(review["claim"] for review in reviews)
    return [
        each._replace(beside=claims) if isinstance(each, Incoming) and is_one_article else each
        for each in records
    ]


def _believed(claimed: str | None, fetched: str | None) -> str | None:
    """A page may not pass itself off as another site's. A copy on the user's own network may."""
    if not (claimed and fetched):
        return claimed
    one, other = site_name(claimed), site_name(fetched)
    host = urlsplit(fetched).hostname or ""
    with suppress(ValueError):
        if host == "localhost" or not ipaddress.ip_address(host).is_global:
            return claimed
    return claimed if f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}") else fetched


def _reviews(tree: HtmlElement) -> Iterator[Fields]:
    for script in tree.xpath('//script[contains(@type, "ld+json")]'):
        # One broken block must not hide the others.
        with suppress(ValueError, RecursionError):
            script.set("type", "application/ld+json")
            yield from _reviews_in(JsonLdExtractor().extract_items(script), 0)
    if tree.xpath('//*[contains(@itemtype, "ClaimReview")]'):
        with suppress(RecursionError):
            yield from _reviews_in(_as_json_ld(LxmlMicrodataExtractor().extract_items(tree, "")), 0)


def _as_json_ld(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            "@type": value.get("type"),
            **{name: _as_json_ld(each) for name, each in value.get("properties", {}).items()},
        }
    return [_as_json_ld(each) for each in value] if isinstance(value, list) else value


def _reviews_in(value: Any, depth: int) -> Iterator[Fields]:
    if is_of_type(value, "ClaimReview"):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _reviews_in(each, depth + 1)


def _article(tree: HtmlElement, url: str | None) -> Fields:
    # Without the extensive search it takes a date only from where dates are kept, not from any number.
    found: Any = bare_extraction(
        deepcopy(tree),
        url=url,
        with_metadata=True,
        include_comments=False,
        date_extraction_params={"extensive_search": False, "original_date": True},
    )

    def meta(name: str) -> Any:
        return tree.xpath("//meta[@property=$name or @name=$name]/@content", name=name)

    body = (found.text or "")[:MAX_BODY_CHARS] if found else ""
    declared = language_of([*tree.xpath("/html/@lang"), *meta("og:locale")])
    # Many sites leave their software's English in place, whatever they write in.
    is_default = language_code(declared or "en") == "en" and len(body) > _NOTICE
    written = detect_language(body) if is_default else None
    return {
        "title": text_of([found and found.title, meta("og:title"), tree.findtext(".//title")]),
        "summary": text_of([found and found.description, meta("og:description"), meta("description")]),
        "body": body,
        "url": url,
        "date": moment_of(found and found.date),
        "updated": moment_of(meta("article:modified_time")),
        "lang": declared if written in (None, "en") else written,
        "publisher": text_of([meta("og:site_name"), found and found.sitename]),
        "images": list(links_of([found and found.image, *meta("og:image")], url))[:1],
    }


def _refuse_other_pages(tree: HtmlElement, article: Fields) -> None:
    title, body = article["title"] or "", article["body"] or ""
    # A fact-check may well be about a login or an error, but its headline is a sentence.
    parts = regex.split(r"\s[-–—|·•]\s|:\s", f"{title} | {tree.findtext('.//title') or ''}")
    is_named_so = any(_REFUSAL.search(part) and len(part.split()) <= _LONGEST_REFUSAL for part in parts)
    is_short = len(body) < _SHORT_PAGE
    is_wall = (
        is_short
        and len(article["summary"] or "") < _LEAST_ARTICLE
        and (tree.xpath('//input[@type="password"]') or (len(body) < _NOTICE and _REFUSAL.search(body)))
    )
    if (
        is_named_so
        and len(body) < 5 * _SHORT_PAGE
        and (is_short or len(title.split()) <= 2 * _LONGEST_REFUSAL)
    ) or is_wall:
        kind = FetchError if _PASSING.search(title) else InputError  # A pull tries the first again.
        raise kind(f"it is an error page or a login wall (“{title[:60]}”), not a fact-check")
    if article["url"] and site_name(article["url"]) and not names_one_item(canonical(article["url"])):
        raise InputError("it is a home page or a listing, not a fact-check")
    if _ABOUT_THE_SITE.search(canonical(article["url"] or "").lower()):
        raise InputError("it is a page about the site, not a fact-check")
    if not title or len(body) + len(article["summary"] or "") < _LEAST_ARTICLE:
        raise InputError("it has no ClaimReview markup, and no article could be found in it")
