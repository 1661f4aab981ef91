"""Tells a debunk by its tone, for the many ways of calling a claim false that no word list holds."""

from dataclasses import dataclass

import numpy as np

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import Floats, pack, unpack

WORD_SLOTS = 1 << 13
_WORD_VALUE = 0.15
_DEMANDING_MARGIN = 1.5


def tone_features(passage: Passage) -> Floats:
    """The encoder's vector, then a hashed bag of the words and their glosses."""
    stack = Stack([passage])
    ids = np.concatenate([stack.words["stem"], stack.words["glosses"][:, 0]])
    bag = np.zeros(WORD_SLOTS, np.float32)
    bag[ids[ids > 0] % WORD_SLOTS] = _WORD_VALUE
    return np.concatenate([stack.vectors[0], bag])


@dataclass(frozen=True)
class DenialDetector:
    """A logistic regression, for the encoder that it was fitted with."""

    weights: Floats
    threshold: float

    def __call__(self, passage: Passage, demanding: bool = False) -> bool:
        return bool(tone_features(passage) @ self.weights > self.threshold + demanding * _DEMANDING_MARGIN)

    def to_bytes(self) -> bytes:
        return pack({"weights": self.weights, "threshold": self.threshold})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "DenialDetector":
        arrays = unpack(stored)
        return cls(arrays["weights"], float(arrays["threshold"]))
