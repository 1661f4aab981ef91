"""A stretch of a post, with what the index knows about its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.analysis.terms import tokens
from dejacheck.arrays import Array, Floats, unit
from dejacheck.store.protocol import Collection

_SECTION_PASSAGES = 8
# Counts from a small index say little, so it is taken to be this large: they can then only show
# that a word is common, never make a word seem more or less rare than it is in a large index.
_LEAST_INDEX_SIZE = 20_000


@dataclass(frozen=True)
class Probe:
    stack: Stack
    weights: Floats
    """Each word's IDF: the lower of its rarity in ordinary text and in this index."""
    known_share: float
    """The share of its words that the index holds as they are written."""

    @cached_property
    def vectors(self) -> Floats:
        """The vector of the whole, then that of each passage if there are several."""
        vectors = self.stack.vectors
        if len(vectors) == 1:
            return vectors
        return np.vstack([unit(self.stack.counts @ vectors), vectors])


def sections(passages: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
    """Overlapping runs of passages. Each is searched on its own, so time grows in step with length."""
    if passages:
        for start in range(0, max(len(passages) - 1, 1), _SECTION_PASSAGES - 1):
            yield passages[start : start + _SECTION_PASSAGES]


def make_probe(passages: Sequence[Passage], collection: Collection) -> Probe:
    stack = Stack(passages)
    size = collection.count()
    own, glossed = _frequencies(collection, np.array([stack.words["stem"], stack.words["glosses"][:, 0]]))
    in_index = np.log1p(max(size, _LEAST_INDEX_SIZE) / (np.maximum(own, glossed) + 0.5))
    return Probe(stack, np.minimum(stack.rarity, in_index).astype(np.float32), float(np.mean(own > 0)))


def _frequencies(collection: Collection, ids: Array) -> Array:
    counts = np.zeros(ids.shape)
    counts[ids > 0] = collection.frequencies("words", tokens(ids.ravel().tolist()))
    return counts
