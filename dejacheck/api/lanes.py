"""Work waits in separate lanes, so that pictures, batches and writes never hold up a text search."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.exceptions import HTTPException

from dejacheck.models.sessions import cores
from dejacheck.records import Post

Result = TypeVar("Result")

_LONG_POST = 5000


class Lane:
    """Used from the event loop alone."""

    def __init__(self, name: str, workers: int, most: int) -> None:
        self.name, self._most = name, most
        self.occupied = 0
        self._pool = ThreadPoolExecutor(workers, name)

    async def run(self, work: Callable[[], Result]) -> Result:
        if self.occupied >= self._most:
            raise HTTPException(
                429, f"{self._most} {self.name} requests are already waiting. Try again shortly."
            )
        self.occupied += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(work))
        finally:
            self.occupied -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Lanes:
    # Past a few threads, the interpreter's lock leaves more of them nothing to do.
    text: Lane = field(default_factory=lambda: Lane("text", min(cores() + 1, 5), 128))
    picture: Lane = field(default_factory=lambda: Lane("picture", 3, 16))
    batch: Lane = field(default_factory=lambda: Lane("batch", 1, 8))
    write: Lane = field(default_factory=lambda: Lane("write", 1, 32))
    status: Lane = field(default_factory=lambda: Lane("status", 2, 64))

    def of(self, posts: Sequence[Post]) -> Lane:
        if len(posts) > 1:
            return self.batch
        return (
            self.picture if any(post.images or len(post.text) > _LONG_POST for post in posts) else self.text
        )

    def all(self) -> list[Lane]:
        return list(vars(self).values())
