"""Whatever a caller hands to `add`, as a stream of valid records and problems."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dejacheck.errors import InputError
from dejacheck.indexer.drafts import Kind
from dejacheck.records import FactCheck, StoredPost, parse
from dejacheck.sources.jsonl import Problem, count_lines, files_in, read_file

Record = str | os.PathLike[str] | Mapping[str, Any] | BaseModel | Problem
Records = Record | Iterable[Record]
Taken = FactCheck | StoredPost | Problem


def take_in(given: Records, kind: Kind) -> tuple[Iterator[Taken], int | None]:
    """Also how many there are, if that is known. A missing file in a list fails before any work."""
    items = [given] if isinstance(given, str | os.PathLike | Mapping | BaseModel | Problem) else given
    total = None
    if isinstance(items, Sized):
        sources = [item for item in items if isinstance(item, str | os.PathLike)]
        lines = count_lines(files_in(sources))
        total = None if lines is None else len(items) - len(sources) + lines
    return _records(items, kind), total


def _records(items: Iterable[Record], kind: Kind) -> Iterator[Taken]:
    for number, item in enumerate(items, 1):
        if isinstance(item, Problem):
            yield item
        elif isinstance(item, str | os.PathLike):
            for path in files_in([item]):
                yield from _from_file(path, kind)
        else:
            try:
                yield parse(
                    kind.record, item.model_dump(exclude_unset=True) if isinstance(item, BaseModel) else item
                )
            except InputError as error:
                yield Problem(f"record {number}", str(error))


def _from_file(path: Path, kind: Kind) -> Iterator[Taken]:
    try:
        for record in read_file(path, kind.record):
            if not isinstance(record, Problem) and record.images:
                images = (
                    image if "://" in image else str(path.resolve().parent / image) for image in record.images
                )
                record = record.model_copy(update={"images": tuple(images)})
            yield record
    except InputError as error:
        yield Problem(str(path), str(error).removeprefix(f"{path}: "))
