"""A picture as it is stored and compared. Imports no picture library."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dejacheck.arrays import Floats, unit
from dejacheck.boxes import Box, Line
from dejacheck.records import Copy
from dejacheck.text.screen import authors_lines, is_stamp, prose

_STAMP_BORDER = 0.12


class Picture(NamedTuple):
    source: str
    digest: str
    """Of the original file."""
    shape: float
    """Its width over its height."""
    lines: Sequence[Line]
    panels: Sequence[Box]
    views: int
    """How many vectors it has: none if it is blank or text alone. The first is of its main panel."""
    copy: bytes
    keypoints: bytes
    vectors: bytes

    @property
    def unit_vectors(self) -> Floats:
        return unit(np.frombuffer(self.vectors, np.int8).reshape(self.views, -1))

    def text(self, with_stamps: bool = False) -> str:
        """A stamp counts only beside other words."""
        unstamped = authors_lines(self.lines, without_stamps=True)
        return prose(authors_lines(self.lines) if with_stamps and unstamped else unstamped)

    def as_copy(self) -> Copy:
        return Copy(source=self.source, digest=self.digest, lines=tuple(self.lines), jpeg=self.copy)

    def to_row(self) -> tuple[str, bytes, bytes, bytes]:
        return json.dumps(self[:6]), self.copy, self.keypoints, self.vectors

    @classmethod
    def from_row(cls, description: str, copy: bytes, keypoints: bytes, vectors: bytes) -> "Picture":
        source, digest, shape, lines, panels, views = json.loads(description)
        lines, panels = [Line(text, Box(*box)) for text, box in lines], [Box(*box) for box in panels]
        return cls(source, digest, shape, lines, panels, views, copy, keypoints, vectors)


def text_boxes(lines: Sequence[Line]) -> list[Box]:
    """The detector also takes windows and foliage for text. Those are tall, and nothing is read in them."""
    written = (line for line in lines if len(line.text) > 2 or line.box.width > 3 * line.box.height)
    return [box.grown(_STAMP_BORDER) if text and is_stamp(text) else box for text, box in written]
