"""How long work reports itself, without knowing who is watching."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how many are done, and how many there are, if that is known."""


def silent(task: str, done: int, total: int | None) -> None:
    pass


def in_batches(
    items: Iterable[Item], size: int, task: str = "", total: int | None = None, progress: Progress = silent
) -> Iterator[list[Item]]:
    """Reports each batch as done when the next is asked for."""
    remaining, done = iter(items), 0
    progress(task, done, total)
    while batch := list(islice(remaining, size)):
        yield batch
        done += len(batch)
        progress(task, done, total)
    progress(task, done, done)
