"""A transformers vision model, such as DINOv2, as an int8 graph."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dejacheck.arrays import Array, Floats, unit
from dejacheck.models.graphs import GRAPH, SPEC
from dejacheck.models.sessions import on_cores, open_session
from dejacheck.pictures.pixels import resized


@dataclass(frozen=True)
class VisionSpec:
    fingerprint: str
    side: int
    mean: Sequence[float]
    spread: Sequence[float]


def prepared(views: Sequence[Array], spec: VisionSpec) -> Floats:
    """Squeezed to a square, not cropped: the edge of a picture may be all that its copy kept."""
    squares = np.array([resized(view, spec.side, spec.side) for view in views], np.float32) / 255
    return np.ascontiguousarray(
        ((squares - np.array(spec.mean, np.float32)) / np.array(spec.spread, np.float32)).transpose(
            0, 3, 1, 2
        )
    )


class GraphEncoder:
    def __init__(self, folder: Path) -> None:
        self._spec = VisionSpec(**json.loads((folder / SPEC).read_text()))
        self._session = open_session(folder / GRAPH, threads=1)
        self.fingerprint = self._spec.fingerprint

    def encode(self, views: Sequence[Array]) -> Floats:
        return unit(np.vstack(on_cores(self._run, views)))

    def _run(self, view: Array) -> Floats:
        return self._session.run(None, {"pixels": prepared([view], self._spec)})[0]
