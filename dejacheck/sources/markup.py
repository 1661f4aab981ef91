"""Tolerant access to values that publishers fill in any shape."""

import datetime
import html
from collections.abc import Iterator
from typing import Any

import regex

from dejacheck.records import MAX_BODY_CHARS, MAX_FIELD_CHARS, to_moment
from dejacheck.sources.access import is_web_address
from dejacheck.sources.reading import joined

_TAG = regex.compile(r"</?[a-zA-Z][a-zA-Z0-9]{0,9}(?:\s[^<>]{0,2000})?/?>")
_DEEPEST = 8


def each_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def part(value: Any, *names: str) -> Any:
    """Follows the names through objects, taking the first that has one wherever there is a list."""
    for name in names:
        value = next(
            (each[name] for each in each_of(value) if isinstance(each, dict) and each.get(name)), None
        )
    return value


def text_of(value: Any, depth: int = 0) -> str | None:
    """One line with no markup: from a string, the first of a list, or an object's name."""
    for each in each_of(value) if depth < _DEEPEST else ():
        if isinstance(each, dict | list):
            inner = (
                each
                if isinstance(each, list)
                else each.get("name") or each.get("@value") or each.get("rendered")
            )
            text = text_of(inner, depth + 1)
        else:
            text = "" if each is None else str(each)[: 2 * MAX_FIELD_CHARS]
            if "&" in text or "<" in text:
                text = _TAG.sub(" ", html.unescape(html.unescape(text)))
            text = " ".join(text.split())[:MAX_FIELD_CHARS]
        if text:
            return text
    return None


def article_of(markup: Any) -> str | None:
    """The text of some HTML, in its paragraphs."""
    from html_text import extract_text

    return (
        extract_text(markup[: 10 * MAX_BODY_CHARS].encode(errors="replace").decode())[:MAX_BODY_CHARS]
        if isinstance(markup, str)
        else None
    )


def links_of(value: Any, base: str | None = None) -> Iterator[str]:
    """Only web addresses. What else stands in these places is junk, or an attack."""
    for each in each_of(value):
        link = (
            each.get("url") or each.get("contentUrl") or each.get("@id") if isinstance(each, dict) else each
        )
        for text in (text.strip() for text in each_of(link) if isinstance(text, str)):
            address = text if is_web_address(text) else joined(base, text) if base and text else ""
            if is_web_address(address) and len(address) < 4000 and not regex.search(r'[<>"\n]', address):
                yield address.replace(" ", "%20")


def moment_of(value: Any) -> datetime.datetime | None:
    """A date that cannot be read costs only itself."""
    text = text_of(value) or ""
    for spelling in (text, text[:10]):
        try:
            moment = to_moment(spelling) if spelling else None
        except ValueError:
            continue
        return moment if isinstance(moment, datetime.datetime) and 1900 < moment.year < 2200 else None
    return None


def language_of(value: Any) -> str | None:
    tag = text_of(part(value, "alternateName") or value) or ""
    return (
        tag.replace("_", "-")
        if regex.fullmatch(r"[a-zA-Z]{2,3}(?:[-_]\w{2,8}){0,2}", tag) and tag != "und"
        else None
    )
