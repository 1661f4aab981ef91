"""The terms that a store indexes for a passage. Each is a short ASCII token, so any engine can hold it."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from dejacheck.analysis.passage import GRAM, WORD, Passage

Field = Literal["words", "sounds", "grams"]
FIELDS: tuple[Field, ...] = ("words", "sounds", "grams")


def tokens(ids: Iterable[int]) -> list[str]:
    return [f"{each:x}" for each in ids if each]


def grams(passage: Passage) -> list[str]:
    roman = passage.roman.decode().replace("\t ", "").replace(" ", "_").replace("__", "_")
    return [roman[at : at + GRAM] for at in range(len(roman) - GRAM + 1)]


def terms(passage: Passage) -> dict[Field, list[str]]:
    """Glosses stand beside the words themselves, so that English finds every other language."""
    words = np.frombuffer(passage.words, WORD)
    return {
        "words": tokens(dict.fromkeys([*words["stem"].tolist(), *words["glosses"][:, :2].ravel().tolist()])),
        "sounds": tokens(dict.fromkeys([*words["sound"].tolist(), *words["voiced"].tolist()])),
        "grams": grams(passage),
    }
