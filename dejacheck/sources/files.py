"""Files and folders on this machine."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from dejacheck.errors import InputError
from dejacheck.sources.formats import SUFFIXES, read_stream, suffix_of
from dejacheck.sources.items import Item, Problem
from dejacheck.sources.reading import Reading

STDIN = Path("-")


def files_in(sources: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Each file as named, and the files of known kinds under each folder."""
    files = []
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            inside = sorted(each for each in path.rglob("*") if _is_wanted(each, path))
            if not inside:
                raise InputError(f"{source} holds no table, JSON, feed or page.")
            files += inside
        elif path.exists() or path == STDIN:
            files.append(path)
        else:
            raise InputError(f"{source}: no such file or folder.")
    return files


def _is_wanted(path: Path, folder: Path) -> bool:
    """Not a hidden file, Excel's lock file, an index's manifest, or what a browser saves beside a page."""
    *folders, name = path.relative_to(folder).parts
    is_aside = any(part.startswith(".") or part.endswith("_files") for part in folders)
    return (
        suffix_of(name) in SUFFIXES
        and not (is_aside or name.startswith((".", "~$")) or name == "dejacheck.json")
        and path.is_file()
    )


def opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    try:
        return nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def placed(path: Path, reading: Reading) -> Reading:
    if path == STDIN:
        return reading._replace(name="stdin", folder=Path.cwd())
    return reading._replace(name=str(path), folder=path.resolve().parent)


def read_file(path: Path, reading: Reading) -> Iterator[Item]:
    try:
        with opened(path) as stream:
            yield from read_stream(stream, placed(path, reading))
    except InputError as error:
        yield Problem(str(path), str(error).removeprefix(f"{path}: "))


def likely_count(files: Sequence[Path]) -> int | None:
    """For a progress bar. None unless lines, or files, are records."""
    total = 0
    for path in files:
        if path.suffix.lower() in (".html", ".htm"):
            total += 1
        elif (
            path.suffix.lower() in (".jsonl", ".ndjson", ".csv", ".tsv")
            and path.is_file()
            and os.access(path, os.R_OK)
        ):
            with path.open("rb") as stream:
                total += sum(chunk.count(b"\n") for chunk in iter(lambda: stream.read(1 << 20), b""))
        else:
            return None
    return total
