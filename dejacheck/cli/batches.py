"""A file of posts in, and a sheet of results out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dejacheck.cli.console import say
from dejacheck.errors import InputError
from dejacheck.records import FactCheck, Post
from dejacheck.sources.files import likely_count, opened, placed
from dejacheck.sources.reading import Reading, ReadOptions
from dejacheck.sources.tip_files import TipFile, read_tips
from dejacheck.tips.sheet import SHEET_SUFFIXES, sheet_bytes


@contextmanager
def tips_in(name: str, kind: type[Post] | type[FactCheck], options: dict[str, Any]) -> Iterator[TipFile]:
    path = Path(name).expanduser()
    with opened(path) as stream:
        reading = placed(path, Reading("", kind, ReadOptions(**options)))
        try:
            file = read_tips(stream, reading)
        except InputError as error:
            raise InputError(f"{reading.name}: {error}.") from None
        for note in file.notes:
            say(f"Warning: {note.text}" if note.is_warning else note.text)
        yield file._replace(total=file.total or likely_count([path]))


def check_output(output: Path | None, source: str | None) -> None:
    """Before the work, so that none is lost."""
    if output is None:
        return
    if not source:
        raise InputError("--output goes with --batch.")
    if output.suffix.lower() not in SHEET_SUFFIXES:
        raise InputError(f"--output must end in {', '.join(SHEET_SUFFIXES)}.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent}.")
    if output.exists() and Path(source).exists() and output.samefile(source):
        raise InputError("--output names the input. Choose another file.")


def save_sheet(rows: Sequence[Sequence[Any]], output: Path, separator: str) -> None:
    try:
        data = sheet_bytes(rows, output.suffix.lower(), separator)
    except InputError as error:
        say(f"Warning: {error}", "yellow")
        output = output.with_name(f"{output.name}.csv")
        data = sheet_bytes(rows, ".csv", separator)
    output.write_bytes(data)
    say(f"Wrote {len(rows) - 1:,} rows to {output}.")
