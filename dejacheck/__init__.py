"""Finds the fact-checks that already cover a post, in any language."""

from typing import TYPE_CHECKING, Any

from dejacheck.errors import BusyError, DejacheckError, InputError, ModelError, StoreError
from dejacheck.models.language.interface import LLM
from dejacheck.records import Answer, FactCheck, Hit, Post, StoredPost
from dejacheck.verify.report import Report

if TYPE_CHECKING:
    from dejacheck.engine.index import Index

__all__ = [
    "LLM",
    "Answer",
    "BusyError",
    "DejacheckError",
    "FactCheck",
    "Hit",
    "Index",
    "InputError",
    "ModelError",
    "Post",
    "Report",
    "StoreError",
    "StoredPost",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `dejacheck --help` loads no model library.
    if name == "Index":
        from dejacheck.engine.index import Index

        return Index
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
