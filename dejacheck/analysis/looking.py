"""A picture file to its text, keypoints and vectors. Importing it loads the picture libraries."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from dejacheck.analysis.passage import quantise
from dejacheck.analysis.picture import Picture, text_boxes
from dejacheck.arrays import Array
from dejacheck.boxes import WHOLE, Box
from dejacheck.models.images.encoder import ImageEncoder
from dejacheck.models.ocr.reader import load_reader
from dejacheck.models.ocr.scripts import what_to_install
from dejacheck.pictures.keypoints import find_keypoints
from dejacheck.pictures.panels import find_panels
from dejacheck.pictures.pixels import decode, small_copy
from dejacheck.records import Copy

_LEAST_KEYPOINTS = 12
_NEARLY_WHOLE = 0.8


class Seen(NamedTuple):
    picture: Picture
    advice: str | None = None
    """Set if it holds text that could not be read."""


def look_at(source: str, digest: str, data: bytes, encoder: Callable[[], ImageEncoder]) -> Seen:
    """Only the text is read from the original. The rest comes from the copy, so that it can be done again."""
    pixels = decode(data)
    reading = load_reader()(pixels)
    copy = Copy(source=source, digest=digest, lines=tuple(reading.lines), jpeg=small_copy(pixels))
    return Seen(from_copy(copy, encoder), what_to_install() if reading.has_unread_text else None)


def from_copy(copy: Copy, encoder: Callable[[], ImageEncoder]) -> Picture:
    pixels = decode(copy.jpeg)
    panels = find_panels(pixels)
    with ThreadPoolExecutor(1) as pool:
        finding = pool.submit(find_keypoints, pixels, panels, text_boxes(copy.lines))
        has_subject = bool(panels) or len(finding.result()) >= _LEAST_KEYPOINTS
        views = views_of(pixels, panels) if has_subject else []
        vectors = quantise(encoder().encode(views)).tobytes() if views else b""
    keypoints = finding.result().tobytes() if views else b""
    shape = pixels.shape[1] / pixels.shape[0]
    return Picture(
        copy.source, copy.digest, shape, copy.lines, panels, len(views), copy.jpeg, keypoints, vectors
    )


def views_of(pixels: Array, panels: Sequence[Box]) -> list[Array]:
    """Each panel, and the whole too, in case the panels are parts of one photo."""
    boxes = [WHOLE] if panels and panels[0].area >= _NEARLY_WHOLE else [*panels, WHOLE]
    return [pixels[box.slices(pixels.shape)] for box in boxes]
