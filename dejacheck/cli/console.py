"""Messages and progress, on stderr."""

import logging
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

from dejacheck.progress import Progress

_SECONDS_BETWEEN_LINES = 15
_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")

stderr = Console(stderr=True, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """One line with no control characters, so that a record cannot command the terminal."""
    safe = (
        " " if unicodedata.category(each) in ("Cc", "Cs") or each in _DIRECTION_OVERRIDES else each
        for each in text
    )
    return " ".join("".join(safe).split())


def say(message: str, style: str | None = None) -> None:
    stderr.print(printable(message), style=style, soft_wrap=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def showing_progress(bar: bool = True) -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line now and then."""
    if not (bar and stderr.is_terminal):
        yield _ProgressLines()
        return
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    display = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=120,
    )
    tasks: dict[str, bars.TaskID] = {}

    def update(task: str, done: int, total: int | None) -> None:
        if task not in tasks:
            display.start()  # Not before, since a model download draws its own bars.
            tasks[task] = display.add_task(task, total=total)
        display.update(tasks[task], completed=done, total=total, visible=done != total)

    try:
        yield update
    finally:
        display.stop()


class _ProgressLines:
    def __init__(self) -> None:
        self._started = self._last_line = time.monotonic()

    def __call__(self, task: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if not done:
            self._started = now
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = total and timedelta(seconds=round((now - self._started) * (total - done) / done))
            say(f"{task}: {done:,}" + (f" of {total:,}, {left} left" if total else ""))
