"""Reads a picture's text in whatever script it is, with no language given."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from rapidocr.utils.process_img import get_rotate_crop_image

from dejacheck.arrays import Array, top
from dejacheck.boxes import Box, Line
from dejacheck.models.ocr.paddle import LINE_HEIGHT, Detector, Read, Recogniser
from dejacheck.models.ocr.scripts import SCRIPTS, Script, download_missing
from dejacheck.models.sessions import on_cores
from dejacheck.pictures.marks import fine_print, without_strokes
from dejacheck.pictures.pixels import resized
from dejacheck.text.passages import width
from dejacheck.text.screen import is_the_apps
from dejacheck.text.spelling import fold
from dejacheck.text.words import describe, word_spans

MAX_LINES = 300
_GLANCE_PIXELS = 280_000
_CLOSE_PIXELS = 3_000_000
_NO_NEED_TO_LOOK_CLOSER = 0.8
_MOST_SHRINKING = 0.3
_LEAST_SEEN_HEIGHT = 11
_LONGEST_STRIP = 80
"""In line heights."""

_SURE = 0.88
_LEGIBLE = 0.6
_CERTAIN = 0.97
_LETTERS_PER_HEIGHT = 1.1
_SENTENCE_SHAPE = 3.0
_DOUBTFUL_SHARE = 0.3
_SAMPLE_LINES = 2
_SCRIPT_FOUND = 0.42
_SCRIPT_SURE = 0.8


class Reading(NamedTuple):
    lines: list[Line]
    """Top to bottom. A line that was seen but not read has no text."""
    has_unread_text: bool


class Reader:
    def __init__(self) -> None:
        self._detect, self._recognise = Detector(), Recogniser()
        self._last_script: Script | None = None

    def __call__(self, pixels: Array) -> Reading:
        # Red lettering looks like strokes too, so the picture is read both with and without them.
        versions = (each for each in (pixels, without_strokes(pixels)) if each is not None)
        corners, strips, reads = max(
            map(self._first_reading, versions), key=lambda each: _letters_read(each[2])
        )
        if _is_doubtful(reads, strips, _SURE):
            self._reread_upside_down(strips, reads)
        if _is_doubtful(reads, strips, _SURE):
            self._reread_in_other_script(strips, reads)
        lines = [
            Line(read.text if read.confidence >= _LEGIBLE else "", _box(each, pixels))
            for read, each in zip(reads, corners, strict=True)
        ]
        return Reading(lines, _is_doubtful(reads, strips, _LEGIBLE))

    def _first_reading(self, pixels: Array) -> tuple[Array, list[Array], list[Read]]:
        corners = self._find_lines(pixels)
        strips = [_strip(pixels, each) for each in corners]
        return corners, strips, list(map(_tempered, self._recognise(strips), strips))

    def _find_lines(self, pixels: Array) -> Array:
        """A glance finds most text. Only fine print is worth a close look."""
        area = pixels.shape[0] * pixels.shape[1]
        glance = min(max(math.sqrt(_GLANCE_PIXELS / area), _MOST_SHRINKING), 2)
        corners = self._detect(pixels, glance)
        lengths, heights = _sizes(corners)
        is_small = (heights * glance < _LEAST_SEEN_HEIGHT) & (lengths > 3 * _SENTENCE_SHAPE * heights)
        if glance < _NO_NEED_TO_LOOK_CLOSER and (place := fine_print(pixels, corners[~is_small])):
            corners = self._look_closer(pixels, place, corners, glance)
            lengths, heights = _sizes(corners)
        return corners[np.sort(top(lengths * heights, MAX_LINES))]

    def _look_closer(self, pixels: Array, place: Box, corners: Array, glance: float) -> Array:
        for box in (_box(each, pixels) for each in corners):
            if place.overlaps(box):
                place = place.joined(box)
        rows, columns = place.slices(pixels.shape)
        part = pixels[rows, columns]
        scale = min(math.sqrt(_CLOSE_PIXELS / (part.shape[0] * part.shape[1])), 1.5, 5 * glance)
        if scale < 1.3 * glance:
            return corners
        outside = corners[[not place.holds_centre_of(_box(each, pixels)) for each in corners]]
        return np.vstack(
            [outside, self._detect(part, scale) + np.array([columns.start, rows.start], np.float32)]
        )

    def _reread_upside_down(self, strips: list[Array], reads: list[Read]) -> None:
        """As in a picture that was turned, with no EXIF tag to say so."""
        turned = [np.ascontiguousarray(strip[::-1, ::-1]) for strip in strips]
        at = max(range(len(strips)), key=lambda at: strips[at].shape[1] * (1 - reads[at].confidence))
        if _tempered(self._recognise([turned[at]])[0], turned[at]).confidence >= max(
            _SURE, reads[at].confidence + 0.1
        ):
            reads[:] = map(_tempered, self._recognise(turned), turned)

    def _reread_in_other_script(self, strips: list[Array], reads: list[Read]) -> None:
        unsure = [at for at, read in enumerate(reads) if read.confidence < _CERTAIN]
        unread = np.array([strips[at].shape[1] * (1 - reads[at].confidence) ** 3 for at in unsure])
        sample = [strips[unsure[at]] for at in top(unread, _SAMPLE_LINES) if unread[at] >= unread.max() / 2]
        script = self._script_of(sample)
        if not script and _is_doubtful(reads, strips, _LEGIBLE) and download_missing():
            script = self._script_of(sample)
        if script and (recognise := script.recogniser(with_latin=True)):
            self._last_script = script
            for at, read in zip(unsure, recognise([strips[at] for at in unsure]), strict=True):
                if script.share_of(read.text) and read.confidence > _LEGIBLE * reads[at].confidence:
                    reads[at] = Read(
                        read.text, max(read.confidence, _LEGIBLE) if read.confidence > 0.3 else 0
                    )

    def _script_of(self, sample: Sequence[Array]) -> Script | None:
        """Tips come in runs of one language, so the last script is tried first."""

        def fit(script: Script) -> float:
            recognise = script.recogniser(with_latin=False)
            reads = map(_tempered, recognise(sample), sample) if recognise else ()
            return sum(
                read.confidence * script.share_of(read.text) ** 0.5 * _wordiness(read.text) for read in reads
            ) / len(sample)

        if (last := self._last_script) and fit(last) >= _SCRIPT_SURE:
            return last
        fits = on_cores(fit, SCRIPTS)
        return SCRIPTS[int(np.argmax(fits))] if max(fits) >= _SCRIPT_FOUND else None


@cache
def load_reader() -> Reader:
    return Reader()


def _sizes(corners: Array) -> tuple[Array, Array]:
    sides = np.linalg.norm(corners[:, [1, 3]] - corners[:, :1], axis=2)
    return sides.max(axis=1), sides.min(axis=1)


def _box(corners: Array, pixels: Array) -> Box:
    shares = corners / pixels.shape[1::-1]
    return Box(*shares.min(axis=0), *shares.max(axis=0)).rounded()


def _strip(pixels: Array, corners: Array) -> Array:
    strip = np.ascontiguousarray(get_rotate_crop_image(pixels, corners))
    shape = min(strip.shape[1] / strip.shape[0], _LONGEST_STRIP)
    return resized(strip, shape * LINE_HEIGHT, LINE_HEIGHT)


def _tempered(read: Read, strip: Array) -> Read:
    """A recogniser skips letters that it does not know, and is sure of the few digits that are left."""
    expected = (strip.shape[1] / LINE_HEIGHT - 1) * _LETTERS_PER_HEIGHT
    found = width(regex.sub(r"\W+", " ", read.text))
    return Read(read.text, read.confidence * min(found / max(expected, 1), 1))


def _letters_read(reads: Sequence[Read]) -> float:
    return sum(len(read.text) * read.confidence**2 for read in reads)


def _wordiness(text: str) -> float:
    """From 0.5 for no known word to 1. Given the wrong script, a model is often sure of its nonsense."""
    words = [text[start:end] for start, end in word_spans(text)]
    known = sum(len(word) for word in words if len(word) > 2 and describe(word).english != fold(word))
    return 0.5 + min(known / max(sum(map(len, words)), 1), 0.5)


def _is_doubtful(reads: Sequence[Read], strips: Sequence[Array], least: float) -> bool:
    """Whether much of the text was read badly. A watermark or a stray mark is not much."""
    lengths = [strip.shape[1] / LINE_HEIGHT for strip in strips]
    authors = sum(
        length
        for length, read in zip(lengths, reads, strict=True)
        if read.confidence < _SURE or not is_the_apps(read.text)
    )
    doubtful = sum(
        length
        for length, read in zip(lengths, reads, strict=True)
        if read.confidence < least and length >= _SENTENCE_SHAPE
    )
    return doubtful > min(_DOUBTFUL_SHARE * authors, 8 * _SENTENCE_SHAPE)
