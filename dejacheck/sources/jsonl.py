"""Reads JSON Lines. A bad line becomes a Problem in its place, and reading goes on."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from dejacheck.errors import InputError
from dejacheck.records import Given, parse

MAX_LINE_BYTES = 8_000_000
_SUFFIXES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Problem:
    where: str
    reason: str
    id: str | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


def files_in(sources: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Each file as named, and the JSON Lines files under each folder."""
    files = []
    for source in sources:
        path = Path(source).expanduser()
        if str(source).lower().startswith(("http://", "https://")):
            raise InputError(f"{source}: this version reads files only. Download it first.")
        if path.is_dir():
            inside = sorted(
                each for each in path.rglob("[!.]*") if each.suffix.lower() in _SUFFIXES and each.is_file()
            )
            if not inside:
                raise InputError(f"{source} holds no .jsonl file.")
            files += inside
        elif path.exists():
            files.append(path)
        else:
            raise InputError(f"{source}: no such file or folder.")
    return files


def count_lines(files: Sequence[Path]) -> int | None:
    """For a progress bar. None for a pipe, which can be read only once."""
    if not all(path.is_file() for path in files):
        return None
    total = 0
    for path in files:
        with _open(path) as stream:
            total += sum(1 for _ in _lines(stream))
    return total


def read_file(path: Path, kind: type[Given]) -> Iterator[Given | Problem]:
    with _open(path) as stream:
        yield from read_stream(stream, str(path), kind)


def read_stream(stream: BinaryIO, name: str, kind: type[Given]) -> Iterator[Given | Problem]:
    for number, line in _lines(stream):
        if number == 1 and (b"\0" in line or line.lstrip(b"\xef\xbb\xbf \t").startswith(b"[")):
            raise InputError(f"{name}: not JSON Lines, which is one JSON object on each line, in UTF-8.")
        given = None
        try:
            given = _decode(line)
            yield parse(kind, given)
        except InputError as error:
            id = given.get("id") if given else None
            yield Problem(f"{name}:{number}", str(error), str(id) if isinstance(id, str | int) else None)


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _lines(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Numbered lines that are not blank. One that is too long comes cut, one byte past the limit."""
    number = 0
    while line := stream.readline(MAX_LINE_BYTES + 1):
        number += 1
        rest = line
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES + 1)
        if line.removeprefix(b"\xef\xbb\xbf").strip():
            yield number, line


def _decode(line: bytes) -> dict[str, object]:
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"the line is longer than {MAX_LINE_BYTES:,} bytes")
    try:
        given = json.loads(line.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError:
        raise InputError("not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg} at column {error.colno})") from None
    except (RecursionError, ValueError):
        raise InputError("nested too deeply, or holds too long a number") from None
    if not isinstance(given, dict):
        raise InputError("not a JSON object")
    return given
