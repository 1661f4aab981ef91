"""A one-layer transformer that weighs and corrects a record's vectors, and sums them.

The joint space is the text space and the picture space side by side. The output layers start at zero, so an
untrained fusion is a plain average. Text alone is passed through, so it is the same with any weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from dejacheck.arrays import Array, Floats, pack, unit, unpack

_WIDTH = 32
_HEADS = 4


class Part(IntEnum):
    TEXT = 0
    PICTURE_TEXT = 1
    PICTURE = 2
    CAPTION = 3
    """The text, as a picture model that reads text sees it."""


class Token(NamedTuple):
    part: Part
    vector: Floats


class Batch(NamedTuple):
    """Several records' tokens, padded to one length."""

    vectors: Any
    parts: Any
    """One-hot. All zero for padding."""


def batch_of(records: Sequence[Sequence[Token]], dimensions: tuple[int, int]) -> Batch:
    shape = len(records), max(map(len, records))
    vectors, parts = (
        np.zeros((*shape, sum(dimensions)), np.float32),
        np.zeros((*shape, len(Part)), np.float32),
    )
    for row, tokens in enumerate(records):
        for place, (part, vector) in enumerate(tokens):
            start = 0 if part < Part.PICTURE else dimensions[0]
            vectors[row, place, start : start + len(vector)], parts[row, place, part] = vector, 1
    return Batch(vectors, parts)


def forward(weights: Mapping[str, Any], batch: Batch, library: ModuleType = np) -> Any:
    """Not yet of length 1. `library` is numpy, or torch while training."""
    vectors, parts = batch
    present = parts.sum(-1)
    records, length = present.shape
    states = vectors @ weights["in"] + parts @ weights["parts"]
    query, key, value = (
        (states @ weights[name]).reshape(records, length, _HEADS, -1).swapaxes(1, 2)
        for name in ("query", "key", "value")
    )
    attention = (
        library.exp((query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5).clip(-20, 20))
        * present[:, None, None]
    )
    attended = (attention / attention.sum(-1)[..., None]) @ value
    states = states + attended.swapaxes(1, 2).reshape(records, length, -1) @ weights["mix"]
    states = library.tanh(states + library.tanh(states @ weights["expand"]) @ weights["contract"])
    # Ten pictures together weigh about as much as one, so that an album does not drown its caption.
    shares = present / ((parts * parts.sum(1)[:, None]).sum(-1) + 1e-9) ** 0.5
    is_text_alone = (parts[..., Part.TEXT].sum(1) == present.sum(1))[:, None, None]
    learned = states * ~is_text_alone
    gates = shares * library.exp(learned @ weights["gate"])
    return (gates[..., None] * (vectors + learned @ weights["out"])).sum(1)


@dataclass(frozen=True)
class Fusion:
    weights: Mapping[str, Array]
    dimensions: tuple[int, int]
    """Of the text space and of the picture space."""

    def __call__(self, records: Sequence[Sequence[Token]]) -> Floats:
        return unit(forward(self.weights, batch_of(records, self.dimensions)))

    @classmethod
    def average(cls, dimensions: tuple[int, int]) -> "Fusion":
        random, joint = np.random.default_rng(0), sum(dimensions)
        square = ("query", "key", "value", "mix", "expand", "contract")
        weights = {
            "in": random.normal(0, 0.05, (joint, _WIDTH)),
            "parts": random.normal(0, 1, (len(Part), _WIDTH)),
            **{name: random.normal(0, _WIDTH**-0.5, (_WIDTH, _WIDTH)) for name in square},
            "gate": np.zeros(_WIDTH),
            "out": np.zeros((_WIDTH, joint)),
        }
        return cls({name: each.astype(np.float32) for name, each in weights.items()}, dimensions)

    def to_bytes(self) -> bytes:
        return pack({**self.weights, "dimensions": self.dimensions})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Fusion":
        weights = unpack(stored)
        text, picture = weights.pop("dimensions").tolist()
        return cls(weights, (text, picture))
