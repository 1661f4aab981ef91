"""Exact nearest neighbours over int8 vectors held in memory."""

from dataclasses import dataclass, field

import numkong
import numpy as np

from dejacheck.arrays import Array, top


@dataclass(frozen=True)
class VectorTable:
    """Immutable, so that searches in other threads keep a whole view while it is refreshed."""

    keys: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    blocks: tuple[Array, ...] = ()
    scales: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    """One over each vector's length."""

    @property
    def last_key(self) -> int:
        return int(self.keys[-1]) if len(self.keys) else 0

    def extended(self, rows: list[tuple[int, bytes]]) -> "VectorTable":
        keys, vectors = zip(*rows, strict=True)
        block = np.frombuffer(b"".join(vectors), np.int8).reshape(len(rows), -1)
        lengths = np.sqrt(np.asarray(numkong.dot(block, block), np.float32).reshape(-1))
        blocks = [*self.blocks, block]
        # A server that sees records arrive one by one must not end up scanning a block for each.
        if len(blocks) > 1 and len(blocks[-2]) < 4096:
            blocks[-2:] = [np.vstack(blocks[-2:])]
        scales = np.concatenate([self.scales, 1 / np.maximum(lengths, 1)])
        return VectorTable(np.concatenate([self.keys, keys]), tuple(blocks), scales)

    def cosines(self, vectors: Array) -> Array:
        """A row for each of the given vectors, and a column for each key."""
        products = np.hstack([_dots(vectors, block) for block in self.blocks])
        products *= self.scales
        products /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
        return products

    def nearest(self, cosines: Array, depth: int, rows: Array | None) -> list[int]:
        """Keys of the `depth` nearest to each vector, among `rows` if given."""
        keys, cosines = (self.keys, cosines) if rows is None else (self.keys[rows], cosines[:, rows])
        return [key for scores in cosines for key in keys[top(scores, depth)].tolist()]

    def rescored(self, scores: dict[int, float], bonuses: Array, depth: int) -> list[int]:
        """The best keys once each has its bonus, of which there is one for each row."""
        keys = np.array(list(scores), np.int64)
        rows = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return keys[top(np.array(list(scores.values())) + bonuses[rows], depth)].tolist()


def _dots(vectors: Array, block: Array) -> Array:
    if len(vectors) == 1:
        return np.asarray(numkong.cdist(vectors, block, metric="dot", out_dtype="float32"))
    # One pass over the block serves all the vectors.
    return np.asarray(numkong.dots_packed(block, numkong.dots_pack(vectors, dtype="int8")), np.float32).T
