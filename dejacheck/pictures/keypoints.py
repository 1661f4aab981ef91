"""SIFT keypoints, packed for storing."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from dejacheck.arrays import Array, Floats, unit
from dejacheck.boxes import WHOLE, Box
from dejacheck.pictures.pixels import grey, with_area

# Part of the stored format. A place is a share of the picture's width and height, times 65535.
KEYPOINT = np.dtype([("place", "<u2", 2), ("descriptor", "u1", 128)])

_PIXELS = 55_000
_MOST_PER_PANEL = 300
_CONTRAST = 0.012
_CELLS = 4
# A descriptor is 4 by 4 cells of 8 directions, turned with its keypoint. A mirror reverses two of the three.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


def find_keypoints(pixels: Array, panels: Sequence[Box], text: Sequence[Box]) -> Array:
    """None on text, since any two texts in one font share thousands."""
    place = reduce(Box.joined, panels) if sum(box.area for box in panels) > 0.1 else WHOLE
    count = min(max(len(panels), 1), 2)
    rows, columns = place.slices(pixels.shape)
    part = with_area(grey(pixels[rows, columns]), _PIXELS * count)
    allowed = np.full(pixels.shape[:2], 255, np.uint8)
    for box in text:
        allowed[box.slices(pixels.shape)] = 0
    mask = cv2.resize(allowed[rows, columns], part.shape[::-1], interpolation=cv2.INTER_NEAREST)
    sift = cv2.SIFT.create(contrastThreshold=_CONTRAST)
    found = _spread(sift.detect(part, mask), part.shape, _MOST_PER_PANEL * count)
    if not found:
        return np.zeros(0, KEYPOINT)
    found, descriptors = sift.compute(part, found)
    keypoints = np.zeros(len(found), KEYPOINT)
    shares = (
        np.array([each.pt for each in found]) / part.shape[::-1] * (place.width, place.height) + place[:2]
    )
    keypoints["place"], keypoints["descriptor"] = np.clip(shares, 0, 1) * 65535, descriptors
    return keypoints


def _spread(found: Sequence[cv2.KeyPoint], shape: tuple[int, ...], count: int) -> Sequence[cv2.KeyPoint]:
    """The best of each cell in turn, so that a bright stamp cannot take them all. Large ones survive
    shrinking."""
    taken: dict[tuple[int, int], int] = {}
    ranked = []
    for each in sorted(found, key=lambda each: -each.response * each.size**0.5):
        cell = int(each.pt[0] * _CELLS / shape[1]), int(each.pt[1] * _CELLS / shape[0])
        taken[cell] = taken.get(cell, 0) + 1
        ranked.append((taken[cell], each))
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:count]]


def descriptors(keypoints: Array, mirrored: bool = False) -> Floats:
    """RootSIFT, whose dot product compares them best."""
    rooted = unit(np.sqrt(keypoints["descriptor"].astype(np.float32)))
    return rooted[:, _MIRRORED] if mirrored else rooted


def places(keypoints: Array) -> Floats:
    return keypoints["place"].astype(np.float32) / np.float32(65535)
