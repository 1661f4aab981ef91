"""A small two-layer network, run in numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from dejacheck.arrays import Array, Floats, logistic

CLIP = 5.0
"""In standard deviations. Past what it was fitted on, a network should not grow surer."""


@dataclass(frozen=True)
class Network:
    inputs: Array
    """Feature names. Weights find their inputs by name, so new features leave stored weights usable."""
    mean: Floats
    scale: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    direct: Floats
    bias: Floats

    def __call__(self, features: Mapping[str, Array]) -> Floats:
        """A logit for each candidate."""
        rows = np.array([features[name] for name in self.inputs.tolist()], np.float32).T
        rows = np.clip((rows - self.mean) / self.scale, -CLIP, CLIP)
        return np.tanh(rows @ self.hidden + self.hidden_bias) @ self.output + rows @ self.direct + self.bias

    def probabilities(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        columns = {name: np.array([row[name] for row in rows]) for name in self.inputs.tolist()}
        return [logistic(each) for each in self(columns).tolist()]

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "Network":
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))
