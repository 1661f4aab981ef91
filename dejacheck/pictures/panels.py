"""Finds the photos inside a screenshot, a frame or a collage."""

from collections.abc import Iterator

import cv2
import numpy as np

from dejacheck.arrays import Array
from dejacheck.boxes import Box
from dejacheck.pictures.pixels import within

MAX_PANELS = 4
_PIXELS = 60_000
_FLAT = 3
_GROUND_SHARE = 0.03
_GROUND_TOLERANCE = 6
_LEAST_PANEL = 0.03
_LEAST_PART = 0.22
_SEAM_STEP = 14
_SEAM_SHARE = 0.62


def find_panels(pixels: Array) -> list[Box]:
    """The largest first. None in a picture of text alone, and one that fills it in a plain photo."""
    small = within(pixels, _PIXELS)
    height, width = small.shape[:2]
    figure = cv2.morphologyEx((~_ground(small)).astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    parts = [
        part
        for left, top, across, down, area in cv2.connectedComponentsWithStats(figure)[2][1:].tolist()
        if area >= _LEAST_PANEL * height * width
        for part in _split(small, left, top, left + across, top + down, depth=2)
    ]
    boxes = (
        Box(left / width, top / height, right / width, bottom / height) for left, top, right, bottom in parts
    )
    return sorted((box.rounded() for box in boxes), key=lambda box: -box.area)[:MAX_PANELS]


def _ground(pixels: Array) -> Array:
    """Where the picture has one of its few wide, flat colours."""
    is_flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2) <= _FLAT
    flat = pixels[is_flat]
    bins = (flat >> 2).astype(np.int32) @ [1 << 12, 1 << 6, 1]
    _, first, counts = np.unique(bins, return_index=True, return_counts=True)
    ground = np.zeros(is_flat.shape, bool)
    for colour in flat[first[counts >= _GROUND_SHARE * is_flat.size]].astype(float):
        ground |= cv2.inRange(pixels, colour - _GROUND_TOLERANCE, colour + _GROUND_TOLERANCE) > 0
    return ground


def _split(
    pixels: Array, left: int, top: int, right: int, bottom: int, depth: int
) -> Iterator[tuple[int, int, int, int]]:
    part = pixels[top:bottom, left:right]
    if depth and (column := _seam(part)):
        yield from _split(pixels, left, top, left + column, bottom, depth - 1)
        yield from _split(pixels, left + column, top, right, bottom, depth - 1)
    elif depth and (row := _seam(part.swapaxes(0, 1))):
        yield from _split(pixels, left, top, right, top + row, depth - 1)
        yield from _split(pixels, left, top + row, right, bottom, depth - 1)
    else:
        yield left, top, right, bottom


def _seam(part: Array) -> int | None:
    """The column where two photos meet: nearly every row steps there, and more than just beside it."""
    margin = max(round(part.shape[1] * _LEAST_PART), 8)
    if part.shape[1] <= 2 * margin or part.shape[1] < 0.8 * part.shape[0]:
        return None
    part = np.ascontiguousarray(part)
    steps = (cv2.absdiff(part[:, 2:], part[:, :-2]).max(axis=2) > _SEAM_STEP).mean(axis=0)
    column = margin + int(steps[margin:-margin].argmax())
    nearby = np.median(steps[column - 8 : column + 9])
    return column + 1 if steps[column] >= max(_SEAM_SHARE, nearby + 0.3) else None
