"""Finds the fact-checks that already cover a post, in any language."""

from typing import TYPE_CHECKING, Any

from dejacheck.errors import BusyError, DejacheckError, InputError, ModelError, StoreError
from dejacheck.records import Answer, FactCheck, Hit, Post, StoredPost

if TYPE_CHECKING:
    from dejacheck.engine.index import Index

__all__ = [
    "Answer",
    "BusyError",
    "DejacheckError",
    "FactCheck",
    "Hit",
    "Index",
    "InputError",
    "ModelError",
    "Post",
    "StoreError",
    "StoredPost",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `dejacheck --help` loads no model library.
    if name == "Index":
        from dejacheck.engine.index import Index

        return Index
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
