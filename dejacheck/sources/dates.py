"""Dates as people write them in one file. The file's other dates settle the order of day and month."""

import datetime
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

import regex

from dejacheck.errors import InputError
from dejacheck.records import to_date
from dejacheck.sources.reading import DateOrder

_NUMERIC = regex.compile(r"(\d\d?) ?[./-] ?(\d\d?) ?[./-] ?(\d{4}|\d\d)(?![\d/-])")
_SHEET_DAYS = regex.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_SHEET_EPOCH = datetime.date(1899, 12, 30)
_UNIX_TIME = regex.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_NO_DATE = frozenset(("-", "—", "n/a", "na", "#n/a", "null", "none", "nan", "nat", "unknown"))


class DateReader:
    def __init__(self, order: DateOrder | None, all_dates: Callable[[], Iterable[object]]) -> None:
        """`all_dates` is called only if a date could be read both ways."""
        self._given, self._all_dates = order, all_dates

    def __call__(self, value: object) -> object:
        """What it cannot read, it leaves for the record's own check to refuse."""
        if not isinstance(value, str | int | float) or isinstance(value, bool):
            return value
        text = str(value).strip()
        if text.casefold() in _NO_DATE:
            return None
        if parts := _NUMERIC.match(text):
            return self._numeric(text, *map(int, parts.groups()))
        if _SHEET_DAYS.fullmatch(text):
            return _SHEET_EPOCH + datetime.timedelta(int(text[:5]))
        if seconds := _UNIX_TIME.fullmatch(text):
            return datetime.datetime.fromtimestamp(int(seconds[1]), datetime.UTC)
        with suppress(ValueError):
            to_date(text)
            return text
        return _in_words(text[:60]) or text

    def _numeric(self, text: str, first: int, second: int, year: int) -> datetime.date:
        order = self._given or _order_of(first, second) or ("dmy" if first == second else self._order_of_file)
        if not order:
            raise InputError(
                f"the date {text[:40]!r} could be day/month or month/day, and the file's other dates "
                "do not say "
                "which. Give --dates dmy or --dates mdy, or write it as YYYY-MM-DD"
            )
        day, month = (first, second) if order == "dmy" else (second, first)
        try:
            return datetime.date(year if year > 99 else year + (2000 if year < 70 else 1900), month, day)
        except ValueError:
            raise InputError(
                f"{text[:40]!r} is not a date in the order {order}; write it as YYYY-MM-DD"
            ) from None

    @cached_property
    def _order_of_file(self) -> DateOrder | None:
        found = (_NUMERIC.match(value.strip()) for value in self._all_dates() if isinstance(value, str))
        orders = {_order_of(int(parts[1]), int(parts[2])) for parts in found if parts} - {None}
        return orders.pop() if len(orders) == 1 else None


def _order_of(first: int, second: int) -> DateOrder | None:
    return "dmy" if second <= 12 < first else "mdy" if first <= 12 < second else None


@lru_cache(10_000)
def _in_words(text: str) -> datetime.date | None:
    """With the month's name in any language."""
    if not (regex.search(r"\p{L}", text) and regex.search(r"\d{4}", text)):
        return None
    import dateparser

    found = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return found.date() if found else None
