"""The shipped word list: how common English words are, and English glosses for words of other languages."""

from functools import cache
from pathlib import Path

import numpy as np

from dejacheck.text.spelling import term_id

LEXICON_FILE = Path(__file__).with_name("lexicon.npz")
GLOSSES = 3


class Lexicon:
    def __init__(self) -> None:
        with np.load(LEXICON_FILE) as stored:
            self._english: list[str] = stored["english"].tobytes().decode().split()
            self._ids = np.cumsum(stored["id_steps"], dtype=np.uint32)
            self._glosses = stored["glosses"].T
            self._frequencies = stored["frequencies"]
        self._ranks = {word.lower(): rank for rank, word in enumerate(self._english, 1)}

    def rank(self, folded: str) -> int | None:
        """1 for the commonest English word; None for a word that is not English."""
        return self._ranks.get(folded)

    def is_name(self, folded: str) -> bool:
        """Whether English mostly writes the word with a capital."""
        rank = self.rank(folded)
        return rank is not None and self._english[rank - 1][0].isupper()

    def names(self) -> list[str]:
        return [word for word in self._english if word[0].isupper()]

    def glosses(self, folded: str) -> list[str]:
        """English words that mean the same, the likeliest first."""
        at = self._row(folded)
        return (
            []
            if at is None
            else [self._english[rank - 1].lower() for rank in self._glosses[at].tolist() if rank]
        )

    def frequency_abroad(self, folded: str) -> float:
        """The share of words that this one makes up in the language that uses it most; 0 if not known."""
        at = self._row(folded)
        return 0.0 if at is None or not self._frequencies[at] else 10 ** (int(self._frequencies[at]) / 10 - 9)

    def _row(self, folded: str) -> int | None:
        wanted = np.uint32(term_id(folded))
        at = int(self._ids.searchsorted(wanted))
        return at if at < len(self._ids) and self._ids[at] == wanted else None


@cache
def lexicon() -> Lexicon:
    return Lexicon()
