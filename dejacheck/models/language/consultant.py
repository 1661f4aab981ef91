"""Asks a language model: several calls at once, each only once, and with no failure getting through."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple, TypeVar

import regex

from dejacheck.errors import ModelError
from dejacheck.models.language.interface import LLM, Prompt, Reply, open_language_model

Item = TypeVar("Item")
Result = TypeVar("Result")

_REPLIES_KEPT = 1000
_FAILURES_BEFORE_REST = 4
_REST_SECONDS = 30
_NO_FAILURE = 0, -math.inf, ""
_LONGEST_QUOTE = 700
_LONGEST_REMARK = 240
_SUREST = 4.0
_AS_TEXT = str.maketrans({'"': "'", "<": "‹", ">": "›", "[": "(", "]": ")", "|": "/"})


class Opinion(NamedTuple):
    yes: float
    reason: str

    @property
    def logit(self) -> float:
        return max(-_SUREST, min(math.log(self.yes / (1 - self.yes)), _SUREST))


def quoted(text: str) -> str:
    """Other people's words for a prompt: one line, which can neither close its quotes nor spell a chat
    template's control token."""
    return f'"{" ".join(text[:_LONGEST_QUOTE].split()).translate(_AS_TEXT)}"'


def remark(text: str) -> str:
    """A model's words for a person: one short line, and no link that a post might have dictated."""
    return " ".join(regex.sub(r"(?i)\S*(?:://|\w\.\p{L}{2})\S*", "", text[: 4 * _LONGEST_REMARK]).split())[
        :_LONGEST_REMARK
    ]


class Consultant:
    def __init__(self, options: LLM) -> None:
        self.options, self.model = options, open_language_model(options.name)
        self._slots = threading.Semaphore(self.model.at_once)
        self._failures = [_NO_FAILURE, _NO_FAILURE]
        """For words and for pictures, since a model that cannot see may still read."""
        self.ask = lru_cache(_REPLIES_KEPT)(self._ask)

    def each(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.model.at_once == 1 or len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.model.at_once) as pool:
            return list(pool.map(work, items))

    def opinion(self, question: str, jpeg: bytes | None = None, reason_tokens: int = 0) -> Opinion:
        order = "Answer Yes or No" + (
            ", then give the reason in one short sentence." if reason_tokens else "."
        )
        reply = self.ask(Prompt(f"{question} {order}", 3 + reason_tokens, jpeg))
        if not (shares := reply.shares(("yes", "no"))):
            raise ModelError("it answered neither yes nor no")
        reason = regex.sub(r"(?i)^\W*(?:yes|no)\b\W*", "", reply.unlabelled) if reason_tokens else ""
        return Opinion(shares[0], remark(reason))

    def failure(self, error: ModelError, outcome: str) -> str:
        return f"The language model {self.model.name} failed: {error}. {outcome}"

    def _ask(self, prompt: Prompt) -> Reply:
        with self._slots:
            failures, when, reason = self._failures[bool(prompt.jpeg)]
            # Or each post of a long batch would wait out a dead endpoint.
            if failures >= _FAILURES_BEFORE_REST and time.monotonic() - when < _REST_SECONDS:
                raise ModelError(reason)
            try:
                reply = self.model.reply(prompt, self.options.seconds)
            except ModelError as error:
                failures = self._failures[bool(prompt.jpeg)][0] + 1
                self._failures[bool(prompt.jpeg)] = failures, time.monotonic(), str(error)
                raise
            self._failures[bool(prompt.jpeg)] = _NO_FAILURE
            return reply
