"""A small learned layer on top of the encoder's pooled vector."""

from dataclasses import dataclass

import numpy as np

from dejacheck.arrays import Floats, pack, unit, unpack


@dataclass(frozen=True)
class Adapter:
    """Centres a vector and adds a low-rank correction. Works on stored vectors, with no new encoding."""

    mean: Floats
    down: Floats
    up: Floats

    def __call__(self, vectors: Floats) -> Floats:
        centred = vectors - self.mean
        return unit(centred + centred @ self.down @ self.up)

    @classmethod
    def identity(cls, dimensions: int) -> "Adapter":
        empty = np.zeros((dimensions, 0), np.float32)
        return cls(np.zeros(dimensions, np.float32), empty, empty.T)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Adapter":
        return cls(**unpack(stored))

    def to_bytes(self) -> bytes:
        return pack({"mean": self.mean, "down": self.down, "up": self.up})
