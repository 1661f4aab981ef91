"""A file of posts to search for, with the user's own columns kept beside each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from dejacheck.records import INLINE, FactCheck, Post
from dejacheck.sources.formats import (
    MAX_FILE_BYTES,
    MAX_TABLE_BYTES,
    format_of,
    read_as,
    read_tables,
    unpacked,
)
from dejacheck.sources.items import Incoming, Item, Note, Problem
from dejacheck.sources.reading import Reading
from dejacheck.sources.tables import Table


class Tip(NamedTuple):
    content: Post | FactCheck | Problem
    cells: Sequence[Any]


class TipFile(NamedTuple):
    header: Sequence[Any]
    tips: Iterable[Tip]
    notes: Sequence[Note] = ()
    total: int | None = None
    separator: str = ","


def read_tips(stream: IO[bytes], reading: Reading, most_bytes: int = MAX_FILE_BYTES) -> TipFile:
    """Raises InputError if the file as a whole cannot be read. A bad row is a Problem in its place."""
    stream = unpacked(stream, most_bytes)
    format = format_of(stream, reading.name)
    if format not in ("sheet", "delimited") or not stream.read(1):
        return TipFile(("id", "text", "images"), _from_items(read_as(format, stream, reading)))
    stream.seek(0)
    found = list(read_tables(format, stream, reading, min(most_bytes, MAX_TABLE_BYTES)))
    table, *others = (each for each in found if isinstance(each, Table))
    notes = [table.note, *(each for each in found if isinstance(each, Note))]
    notes += [
        Note(f"{other.reading.name} was skipped: only the first sheet is searched.", is_warning=True)
        for other in others
    ]
    tips = [
        Tip(
            item
            if isinstance(item, Problem)
            else item.record.model_copy(update={"id": item.record.id or str(row.number)}),
            row.cells,
        )
        for row, item in zip(table.rows, table.records(), strict=True)
    ]
    return TipFile(table.header.cells, tips, notes, len(tips), table.separator)


def _from_items(items: Iterable[Item]) -> Iterator[Tip]:
    for item in items:
        if isinstance(item, Problem):
            yield Tip(item, (item.id, "", ""))
        elif isinstance(item, Incoming):
            record = item.record
            names = "\n".join(
                "(given as data)" if image.startswith(INLINE) else image for image in record.images
            )
            yield Tip(
                record, (record.id, record.text if isinstance(record, Post) else record.headline, names)
            )
