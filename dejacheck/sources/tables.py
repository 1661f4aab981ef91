"""A table of records: its header, wherever it stands, and its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dejacheck.errors import InputError
from dejacheck.sources.columns import content_fields, described, match_columns, missing_columns, no_content
from dejacheck.sources.dates import DateReader
from dejacheck.sources.items import Incoming, Note, Problem
from dejacheck.sources.reading import Reading
from dejacheck.sources.rows import DATE_FIELDS, row_record

HEADER_ROWS = 30
_LONGEST_NAME = 100


class Row(NamedTuple):
    number: int
    cells: Sequence[Any]
    fault: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self.fault and all(cell is None or str(cell).strip() == "" for cell in self.cells)

    @property
    def names(self) -> list[str]:
        return [str(cell).strip()[:_LONGEST_NAME] for cell in self.cells]


def header_fit(row: Row, reading: Reading) -> int:
    """How many fields it names, if one of them gives a record its content."""
    columns = match_columns(row.names, reading)
    return len(columns) if any(field in columns for field in content_fields(reading)) else 0


@dataclass(frozen=True)
class Table:
    header: Row
    rows: Sequence[Row]
    reading: Reading
    remark: str = ""
    separator: str = ","

    @classmethod
    def of(cls, rows: Sequence[Row], reading: Reading, remark: str = "", separator: str = ",") -> "Table":
        rows = [row for row in rows if not row.is_empty]
        if not rows:
            raise InputError("it is empty")
        at = max(range(min(len(rows), HEADER_ROWS)), key=lambda at: header_fit(rows[at], reading))
        header = (
            rows[at]
            if header_fit(rows[at], reading)
            else max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row.names)))
        )
        if missing := missing_columns(header.names, reading):
            raise InputError(
                f"it has no column “{missing[0]}”. The columns: {', '.join(filter(None, header.names))}"
            )
        if not header_fit(header, reading):
            raise InputError(no_content(header.names, reading))
        # Exports that were pasted together repeat the header.
        return cls(
            header, [row for row in rows[at + 1 :] if row.cells != header.cells], reading, remark, separator
        )

    @property
    def note(self) -> Note:
        names = self.header.names
        return Note(
            f"{self.reading.name}: {self.remark}{described(names, match_columns(names, self.reading))}"
        )

    def records(self) -> Iterator[Incoming | Problem]:
        """One for each row."""
        columns = match_columns(self.header.names, self.reading)
        places = [columns[field] for field in DATE_FIELDS if field in columns]
        dates = DateReader(
            self.reading.options.dates,
            lambda: (row.cells[at] for row in self.rows for at in places if at < len(row.cells)),
        )
        width = len(self.header.cells)
        for row in self.rows:
            where = f"{self.reading.name}:{row.number}"
            if row.fault:
                yield Problem(where, row.fault)
            elif any(row.names[width:]):
                yield Problem(
                    where,
                    f"the row has {len(row.cells)} cells and the header {width}; is a separator not quoted?",
                )
            else:
                yield row_record(row.cells, columns, self.reading, dates, where)
