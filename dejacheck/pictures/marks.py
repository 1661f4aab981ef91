"""What gets in the way of reading a picture: strokes drawn over its text, and print too fine to notice."""

import cv2
import numpy as np

from dejacheck.arrays import Array
from dejacheck.boxes import Box
from dejacheck.pictures.pixels import grey

_REDNESS = 100
_LEAST_STROKE_SPAN = 0.4
_MOST_STROKE_WIDTH = 0.03
_MOST_STROKES = 20
_SHARP = 50
_MARGIN = np.array([120, 40])
_FINE_HEIGHTS = (6, 22)


def without_strokes(pixels: Array) -> Array | None:
    """The picture with long thin red marks painted out, or None if it has none."""
    red, green, blue = cv2.split(pixels)
    is_red = (cv2.subtract(red, cv2.max(green, blue)) > _REDNESS).astype(np.uint8)
    if not is_red.any():
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats(is_red)
    spans = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    side = min(pixels.shape[:2])
    # A cross is two strokes.
    is_stroke = (spans > _LEAST_STROKE_SPAN * side) & (
        stats[:, cv2.CC_STAT_AREA] < 2 * spans * _MOST_STROKE_WIDTH * side
    )
    is_stroke[0] = False
    for place, label in enumerate(np.flatnonzero(is_stroke)):
        is_stroke[label] = place < _MOST_STROKES and _is_straight(labels == label, spans[label])
    if not is_stroke.any():
        return None
    strokes = cv2.dilate(is_stroke[labels].astype(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.inpaint(pixels, strokes, 2, cv2.INPAINT_TELEA)


def _is_straight(mark: Array, span: float) -> bool:
    """Whether it holds a line nearly as long as itself, and is nowhere thick. A tie or a flag does not."""
    mask = mark.astype(np.uint8)
    if cv2.distanceTransform(mask, cv2.DIST_L2, 3).max() > _MOST_STROKE_WIDTH * min(mask.shape):
        return False
    return (
        cv2.HoughLinesP(mask, 1, np.pi / 360, int(span / 3), minLineLength=0.6 * span, maxLineGap=span / 20)
        is not None
    )


def fine_print(pixels: Array, corners: Array) -> Box | None:
    """Where things shaped like small lines of text lie, apart from the lines with these corners."""
    edges = cv2.morphologyEx(grey(pixels), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    marks = (edges > _SHARP).astype(np.uint8)
    found_heights = np.zeros(marks.shape, np.uint16)
    for line in corners:
        cv2.fillConvexPoly(found_heights, line.astype(np.int32), (float(np.linalg.norm(line[3] - line[0])),))
    joined = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, np.ones((1, 9), np.uint8))
    _, _, stats, centres = cv2.connectedComponentsWithStats(joined)
    widths, heights, areas = (
        stats[1:, at] for at in (cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT, cv2.CC_STAT_AREA)
    )
    is_line = (heights >= _FINE_HEIGHTS[0]) & (heights <= _FINE_HEIGHTS[1]) & (widths > 8 * heights)
    # From afar, a paragraph of fine print looks like one tall line.
    around = found_heights[centres[1:, 1].astype(int), centres[1:, 0].astype(int)]
    is_missed = (around == 0) | (around > 3.5 * heights)
    found = stats[1:][is_line & is_missed & (areas > 0.45 * widths * heights)]
    if not len(found):
        return None
    size = np.array(pixels.shape[1::-1])
    first, last = found[:, :2].min(axis=0) - _MARGIN, (found[:, :2] + found[:, 2:4]).max(axis=0) + _MARGIN
    return Box(*(first / size), *(last / size)).rounded()
