"""What every language model offers, and how a user names one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import regex

from dejacheck.errors import InputError

_BY_WORD_ALONE = 0.85
_LEAST_ODDS = 1e-4
_LABEL = regex.compile(r"(?i)^\W*(?:the )?answer(?: is)?\b\W*")


@dataclass(frozen=True)
class LLM:
    name: str
    """A hub name or a folder; or an endpoint's base address, followed by #MODEL if it serves several."""
    seconds: float = 60
    """The time limit of one call."""
    all_hits: bool = False
    """Ask about the top hits that the ranker is sure of, too."""

    def __post_init__(self) -> None:
        if not self.name.strip() or not 0 < self.seconds <= 3600:
            raise InputError("A language model needs a name, and a time limit of up to 3,600 seconds.")


class Prompt(NamedTuple):
    text: str
    most_tokens: int
    jpeg: bytes | None = None


class Reply(NamedTuple):
    text: str
    openings: Sequence[tuple[str, float]] = ()
    """The likeliest first tokens with their log probabilities, if the model offers them."""

    @property
    def unlabelled(self) -> str:
        """The text without an opening such as "Answer:"."""
        return _LABEL.sub("", self.text)

    def shares(self, options: Sequence[str]) -> list[float] | None:
        """How likely each one-word option is. None if the reply is none of them."""
        wanted = [option.lower() for option in options]
        odds = [
            sum(math.exp(log) for token, log in self.openings if _first_word(token) == option)
            for option in wanted
        ]
        # A stray "yes" far down the list is no answer: the model was about to say something else.
        if sum(odds) > 0.1:
            return [max(each, _LEAST_ODDS) / (sum(odds) + _LEAST_ODDS) for each in odds]
        if (word := _first_word(self.unlabelled)) not in wanted:
            return None
        rest = (1 - _BY_WORD_ALONE) / (len(wanted) - 1)
        return [_BY_WORD_ALONE if option == word else rest for option in wanted]


def _first_word(text: str) -> str:
    found = regex.search(r"\p{L}+", text)
    return found[0].lower() if found else ""


class LanguageModel(Protocol):
    at_once: int
    """How many calls it is worth making at the same time."""

    @property
    def name(self) -> str:
        """Holds no secret."""

    @property
    def may_see(self) -> bool:
        """False if it is known not to take pictures."""

    def reply(self, prompt: Prompt, seconds: float) -> Reply:
        """Raises ModelError if it fails or takes longer."""


def open_language_model(name: str) -> LanguageModel:
    if name.lower().startswith(("http://", "https://")):
        from dejacheck.models.language.endpoint import Endpoint

        return Endpoint(name)
    from dejacheck.models.language.local import load_local_model

    return load_local_model(name)
