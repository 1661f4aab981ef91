"""Finds the records in JSON values: rows of ours, and the shapes that publishers serve."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from dejacheck.errors import InputError
from dejacheck.records import FactCheck
from dejacheck.sources import shapes
from dejacheck.sources.columns import content_fields, described, match_columns
from dejacheck.sources.dates import DateReader
from dejacheck.sources.items import Item, Note, Problem, Standing
from dejacheck.sources.markup import each_of, links_of, moment_of, part
from dejacheck.sources.reading import Reading
from dejacheck.sources.rows import DATE_FIELDS, row_record

_DEEPEST_WRAPPING = 6
_USUAL_LISTS = ("dataFeedElement", "@graph", "claims", "items")

Values = Callable[[], Iterable[tuple[str, Any]]]
"""Each top-level value with its place, from the start. One that could not be read is an InputError."""


def walk_json(values: Values, reading: Reading, stream: IO[bytes], is_lines: bool = False) -> Iterator[Item]:
    return _Walker(reading, values, stream, is_lines).items()


class _Walker:
    def __init__(self, reading: Reading, values: Values, stream: IO[bytes], is_lines: bool) -> None:
        self._reading, self._values, self._stream = reading, values, stream
        self._feed = reading.published(Standing.FEED)
        self._dates = DateReader(reading.options.dates, self._all_dates)
        self._of_checks = issubclass(reading.kind, FactCheck)
        self._unwraps = self._of_checks or not is_lines  # Each line of posts gets one answer.
        self._told = False
        self._other_reviews = 0

    def items(self) -> Iterator[Item]:
        for where, value in self._values():
            if isinstance(value, InputError):
                yield Problem(where, str(value))
            else:
                yield from self._walk(value, where, 0, {})
        if self._other_reviews:
            yield Note(
                f"{self._reading.name}: passed over {self._other_reviews:,} entries that are no ClaimReview."
            )

    def _walk(self, value: Any, where: str, depth: int, outer: shapes.Fields) -> Iterator[Item]:
        if depth > _DEEPEST_WRAPPING or not isinstance(value, dict | list):
            yield Problem(where, "not a JSON object")
        elif isinstance(value, list):
            for number, each in enumerate(value, 1):
                yield from self._walk(
                    each, f"{where}, item {number}" if len(value) > 1 else where, depth + 1, outer
                )
        elif self._of_checks and (found := list(self._published(value))):
            for fields in found:
                filled = outer | {name: each for name, each in fields.items() if each}
                yield self._feed.record(shapes.with_publisher(filled), where)
        elif self._of_checks and (
            shapes.is_of_type(value, "DataFeedItem") or ("item" in value and "dateCreated" in value)
        ):
            self._other_reviews += not value.get("item")
            outer = {
                "url": next(links_of(value.get("url")), None),
                "updated": moment_of(value.get("dateModified")),
                "date": moment_of(value.get("dateCreated")),
            }
            yield from self._walk(each_of(value.get("item")), where, depth + 1, outer)
        elif self._unwraps and (inner := self._wrapped(value)):
            for each in inner:
                yield from self._walk(each, where, depth + 1, outer)
        elif self._of_checks and "@type" in value:
            self._other_reviews += 1
        elif self._of_checks and self._is_some_other_file(value, where):
            yield Problem(where, "it holds no list of fact-checks, and no claim, rating or link of its own")
        else:
            yield from self._row(value, where)

    def _is_some_other_file(self, value: shapes.Fields, where: str) -> bool:
        """Many a JSON file in a folder has a title or a description."""
        fields = match_columns(list(value), self._reading).keys()
        return (
            where == self._reading.name
            and not fields & {"claim", "rating", "url"}
            and len(value) > 2 * len(fields)
        )

    def _published(self, value: shapes.Fields) -> Iterator[shapes.Fields]:
        if shapes.is_of_type(value, "ClaimReview") or (
            isinstance(value.get("reviewRating"), dict) and "@type" not in value
        ):
            yield shapes.from_claim_review(value, self._reading.url)
        elif isinstance(value.get("claimReview"), list | dict):
            yield from shapes.from_google(value)
        elif part(value, "title", "rendered"):
            yield shapes.from_wordpress(value)
        elif value.keys() == {"html"} and isinstance(value["html"], str):
            yield shapes.from_teaser(value["html"])
        elif {"guid", "pubDate"} <= value.keys() or value.keys() & {"content_html", "content_text"}:
            yield shapes.from_feed_item(value)

    def _wrapped(self, value: shapes.Fields) -> list[Any]:
        """The lists of records in an object that is no record itself."""
        known = [value[name] for name in _USUAL_LISTS if isinstance(value.get(name), list)]
        if any(isinstance(entry, dict) for each in known for entry in each) or (
            known and not self._has_content(value)
        ):
            return known
        if match_columns(list(value), self._reading).keys() - {"date", "updated"} or "@type" in value:
            return []
        lists = [
            each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)
        ]
        objects = [each for each in value.values() if isinstance(each, dict)]
        if len(objects) == len(value):
            return objects
        return lists or [each for each in objects if any(isinstance(inner, list) for inner in each.values())]

    def _has_content(self, value: shapes.Fields) -> bool:
        if not self._of_checks and "id" in value:
            return True  # A post with nothing in it still gets its answer.
        places, cells = match_columns(list(value), self._reading), list(value.values())
        return any(
            field in places and not isinstance(cells[places[field]], dict)
            for field in content_fields(self._reading)
        )

    def _row(self, value: shapes.Fields, where: str) -> Iterator[Item]:
        names, cells = list(value), list(value.values())
        columns = {
            field: at
            for field, at in match_columns(names, self._reading).items()
            # Under another name than ours, anything but plain values is probably something else.
            if names[at].strip().lower() == field
            or all(isinstance(each, str | int) for each in each_of(cells[at]))
        }
        if not self._told and any(names[at].strip().lower() != field for field, at in columns.items()):
            self._told = True
            yield Note(f"{self._reading.name}: {described(names, columns)}")
        yield row_record(cells, columns, self._reading, self._dates, where)

    def _all_dates(self) -> list[object]:
        def dates_in(value: Any, depth: int) -> Iterator[object]:
            if isinstance(value, dict):
                columns, cells = match_columns(list(value), self._reading), list(value.values())
                yield from (cells[columns[field]] for field in DATE_FIELDS if field in columns)
            if isinstance(value, dict | list) and depth < _DEEPEST_WRAPPING:
                for each in value.values() if isinstance(value, dict) else value:
                    yield from dates_in(each, depth + 1)

        # The reading in progress goes on from where it stands.
        position = self._stream.tell()
        dates = [date for _, value in self._values() for date in dates_in(value, 0)]
        self._stream.seek(position)
        return dates
