"""Whatever a caller hands to `add`, as a stream of valid records, problems and notes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from pydantic import BaseModel

from dejacheck.errors import InputError
from dejacheck.records import FactCheck
from dejacheck.sources.access import is_web_address
from dejacheck.sources.files import files_in, likely_count, read_file
from dejacheck.sources.items import Incoming, Item, Note, Problem
from dejacheck.sources.reading import Reading
from dejacheck.sources.subscription import Subscription

Record = str | os.PathLike[str] | Mapping[str, Any] | BaseModel | Item
Records = Record | Iterable[Record]


def take_in(given: Records, reading: Reading) -> tuple[Iterator[Item], int | None]:
    """Also about how many there are, if that is known. A missing file in a list fails before any work."""
    items = [given] if isinstance(given, str | os.PathLike | Mapping | BaseModel | Item) else given
    total = None
    if isinstance(items, Sized):
        sources = [item for item in items if isinstance(item, str | os.PathLike)]
        paths = [source for source in sources if not is_web_address(str(source))]
        count = likely_count(files_in(paths))
        total = None if count is None or paths != sources else len(items) - len(sources) + count
    return _items(items, reading), total


def _items(items: Iterable[Record], reading: Reading) -> Iterator[Item]:
    for number, item in enumerate(items, 1):
        if isinstance(item, Incoming | Problem | Note):
            yield item
        elif isinstance(item, str) and is_web_address(item):
            if reading.kind is not FactCheck:
                raise InputError(f"{item}: posts are read from files only.")
            from dejacheck.sources.pulling import Puller

            yield from Puller(Subscription(item, options=reading.options), None).items()
        elif isinstance(item, str | os.PathLike):
            for path in files_in([item]):
                yield from read_file(path, reading)
        elif isinstance(item, BaseModel):
            yield reading.record(item.model_dump(exclude_unset=True), f"record {number}")
        elif isinstance(item, Mapping):
            yield reading.record(item, f"record {number}")
        else:
            yield Problem(f"record {number}", "it is neither a mapping, a record nor a path")
