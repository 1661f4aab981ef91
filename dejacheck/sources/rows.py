"""A row of a table, or an object in a JSON file, as a record."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import regex

from dejacheck.errors import InputError
from dejacheck.records import INLINE, Post
from dejacheck.sources.access import is_web_address
from dejacheck.sources.columns import BEST_RATING, RATING_VALUE
from dejacheck.sources.dates import DateReader
from dejacheck.sources.items import Incoming, Problem
from dejacheck.sources.reading import Reading
from dejacheck.text.links import site_name

DATE_FIELDS = ("date", "updated")
_LIST_FIELDS = ("images", "appearances", "factchecks", "not_factchecks")
_BETWEEN_ENTRIES = regex.compile(
    r"\s*(?:[\n|]|[;,]\s|[;,\s](?=https?://)|(?<=\.\w{3,4})[;,](?=[^;,]+\.\w{3,4}\b))\s*"
)
_PART_OF_A_DATE = regex.compile(r"(?:\p{L}+\.? (?:de )?|\d\d?[/.-])?(?:19|20)\d\d|(?:19|20)\d\d[/-]\d\d?")
_ADDRESS = regex.compile(r"https?:/{0,2}(\S+)")


def row_record(
    cells: Sequence[Any], columns: Mapping[str, int], reading: Reading, dates: DateReader, where: str
) -> Incoming | Problem:
    fields = {
        field: cells[at] for field, at in columns.items() if at < len(cells) and cells[at] not in ("", None)
    }
    for name in _LIST_FIELDS:
        if isinstance(fields.get(name), str):
            fields[name] = _entries(fields[name])
    if isinstance(lang := fields.get("lang"), str) and len(lang) > 3:
        fields["lang"] = _language_codes().get(lang.strip().casefold(), lang)
    if isinstance(publisher := fields.get("publisher"), str) and (
        address := _ADDRESS.fullmatch(publisher.strip())
    ):
        fields["publisher"] = site_name(address[1]) or publisher
    warning = ""
    if isinstance(url := fields.get("url"), str) and not is_web_address(url := url.strip()):
        if regex.fullmatch(r"(?:[\w-]+\.)+\w+(?:[/?]\S*)?", url):
            fields["url"] = f"https://{url}"
        else:
            del fields["url"]
            warning = f"“{url[:60]}” is no link, and was left out." if regex.search(r"\w", url) else ""
    if reading.kind is not Post and _PART_OF_A_DATE.fullmatch(str(fields.get("date", "")).strip()):
        warning = f"“{fields.pop('date')}” names no day, so the record has no date."
    if RATING_VALUE in fields:
        fields.setdefault("rating", numeric_rating(fields[RATING_VALUE], fields.get(BEST_RATING)))
    for name in (name for name in DATE_FIELDS if name in fields):
        try:
            fields[name] = dates(fields[name])
        except InputError as error:
            if reading.kind is not Post:  # A search does not use the date.
                return Problem(where, f"{name}: {error}", str(fields["id"]) if "id" in fields else None)
    item = reading.record(fields, where)
    return item._replace(warning=warning) if isinstance(item, Incoming) else item


def numeric_rating(value: object, best: object) -> str:
    """Publishers disagree on which end of the scale is false, so it stays a number."""
    return f"{value} of {best}" if best else str(value)


def _entries(cell: str) -> list[Any]:
    if cell.startswith(INLINE):
        return [cell]
    if cell.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(cell.replace("'", '"') if '"' not in cell else cell)
    return [entry for entry in _BETWEEN_ENTRIES.split(cell.strip()) if entry]


@cache
def _language_codes() -> dict[str, str]:
    """By the language's name in English and in itself."""
    from babel import Locale, localedata

    english = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    own = {code: Locale(code).languages.get(code, "") for code in english if localedata.exists(code)}
    return {name.casefold(): code for names in (own, english) for code, name in names.items()}
