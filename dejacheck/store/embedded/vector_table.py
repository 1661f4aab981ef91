"""Nearest neighbours over int8 vectors held in memory: exact, or among very many, through their signs."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numkong
import numpy as np

from dejacheck.arrays import Array, sign_bits, top

EXACT_ROWS = 30_000
"""Past this many, only the rows whose signs agree most with the query's are compared exactly."""
_SHORTLIST_SHARE, _LEAST_SHORTLIST, _MOST_SHORTLIST = 0.005, 400, 2000


@dataclass(frozen=True)
class VectorTable:
    """Immutable, so that searches in other threads keep a whole view while it is refreshed."""

    keys: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    blocks: tuple["_Block", ...] = ()

    @property
    def last_key(self) -> int:
        return int(self.keys[-1]) if len(self.keys) else 0

    def extended(self, rows: list[tuple[int, bytes]]) -> "VectorTable":
        keys, vectors = zip(*rows, strict=True)
        blocks, block = list(self.blocks), np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
        # A server that sees records arrive one by one must not end up scanning a block for each.
        if blocks and len(blocks[-1].vectors) < 4096:
            block = np.vstack([blocks.pop().vectors, block])
        return VectorTable(np.concatenate([self.keys, keys]), (*blocks, _Block(block)))

    def nearest(self, vectors: Array, depth: int, rows: Array | None) -> list[int]:
        """Keys of the `depth` nearest to each vector, among `rows` if given."""
        keys = self.keys if rows is None else self.keys[rows]
        if len(self.keys) <= EXACT_ROWS:
            cosines = np.hstack([block.cosines(vectors) for block in self.blocks])
            return [
                key
                for own in (cosines if rows is None else cosines[:, rows])
                for key in keys[top(own, depth)].tolist()
            ]
        found = []
        shortlist = int(np.clip(_SHORTLIST_SHARE * len(keys), _LEAST_SHORTLIST, _MOST_SHORTLIST))
        for vector, signs in zip(vectors, _sign_words(vectors), strict=True):
            distances = np.concatenate([block.differing_signs(signs) for block in self.blocks])
            near = _lowest(distances if rows is None else distances[rows], max(shortlist, 10 * depth))
            found += keys[
                near[top(self._cosines(vector, near if rows is None else rows[near]), depth)]
            ].tolist()
        return found

    def rescored(self, scores: dict[int, float], vector: Array, weight: float, depth: int) -> list[int]:
        """The best keys once each has so much of its cosine added."""
        keys = np.array(sorted(scores), np.int64)
        rows = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return keys[
            top(
                np.array([scores[key] for key in keys.tolist()]) + weight * self._cosines(vector, rows), depth
            )
        ].tolist()

    def _cosines(self, vector: Array, rows: Array) -> Array:
        """`rows` are in rising order."""
        if not len(rows):
            return np.zeros(0)
        cuts = pairwise([*rows.searchsorted(self._starts).tolist(), len(rows)])
        parts = zip(self.blocks, self._starts.tolist(), cuts, strict=True)
        return _Block(
            np.concatenate([block.vectors[rows[a:b] - start] for block, start, (a, b) in parts if a < b])
        ).cosines(vector[None])[0]

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum([0, *(len(block.vectors) for block in self.blocks[:-1])])


@dataclass(frozen=True)
class _Block:
    vectors: Array

    @cached_property
    def _signs(self) -> Array:
        """A column for each vector. So laid out, numpy counts bits twice as fast as a kernel for pairs."""
        return np.ascontiguousarray(_sign_words(self.vectors).T)

    def differing_signs(self, signs: Array) -> Array:
        return np.bitwise_count(self._signs ^ signs[:, None]).sum(axis=0, dtype=np.uint16)

    @cached_property
    def scales(self) -> Array:
        """One over each vector's length."""
        return 1 / np.maximum(
            np.sqrt(np.asarray(numkong.dot(self.vectors, self.vectors), np.float32).reshape(-1)), 1
        )

    def cosines(self, others: Array) -> Array:
        """A row for each of the others."""
        if len(others) == 1:
            products = np.asarray(numkong.cdist(others, self.vectors, metric="dot", out_dtype="float32"))
        else:  # One pass over the block serves them all.
            products = np.asarray(
                numkong.dots_packed(self.vectors, numkong.dots_pack(others, dtype="int8")), np.float32
            ).T
        return (
            products
            * self.scales
            / np.maximum(np.linalg.norm(others, axis=1, keepdims=True), 1).astype(np.float32)
        )


def _sign_words(vectors: Array) -> Array:
    bits = sign_bits(vectors)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


def _lowest(values: Array, count: int) -> Array:
    """In rising order, the places of about `count` of the lowest. A sample finds the limit, which is
    quicker."""
    sample = np.sort(values[::16])
    if len(sample) <= count // 16:
        return np.arange(len(values))
    return np.flatnonzero(values <= sample[count // 16])
