"""PaddleOCR's PP-OCR detector and recognisers, run by RapidOCR on our own ONNX Runtime sessions."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rapidocr
from rapidocr.ch_ppocr_det import TextDetector
from rapidocr.ch_ppocr_rec import TextRecInput, TextRecognizer
from rapidocr.utils.log import logger

from dejacheck.arrays import Array
from dejacheck.models.sessions import cores, on_cores, open_session
from dejacheck.pictures.pixels import resized

_BUNDLED = Path(rapidocr.__file__).with_name("models")
DETECTOR = _BUNDLED / "PP-OCRv6_det_small.onnx"
RECOGNISER = _BUNDLED / "PP-OCRv6_rec_small.onnx"
"""Reads Latin, Greek, Chinese and Japanese."""

LINE_HEIGHT = 48
_STRIDE = 32

# It logs each model that it opens, and a failed download, through a handler of its own.
logger.setLevel(logging.CRITICAL)


class Read(NamedTuple):
    text: str
    confidence: float


class _Config(dict[str, Any]):
    """RapidOCR reads its settings both as keys and as attributes."""

    def __init__(self, model: Path, threads: int, **settings: Any) -> None:
        super().__init__(
            engine_type=rapidocr.EngineType.ONNXRUNTIME, session=open_session(model, threads), **settings
        )

    __getattr__ = dict.get


class Detector:
    def __init__(self) -> None:
        self._detect = TextDetector(
            _Config(DETECTOR, cores(), limit_type="min", limit_side_len=0, box_thresh=0.4)
        )

    def __call__(self, pixels: Array, scale: float) -> Array:
        """Each line's four corners, clockwise from the top left, found in the picture at this scale."""
        size = np.array(pixels.shape[1::-1])
        looked_at = np.maximum(np.rint(size * scale / _STRIDE), 1) * _STRIDE
        boxes = self._detect(resized(pixels, *looked_at)[..., ::-1]).boxes
        return (
            np.zeros((0, 4, 2), np.float32)
            if boxes is None
            else (boxes * size / looked_at).astype(np.float32)
        )


class Recogniser:
    def __init__(self, model: Path = RECOGNISER, script: str = "ch") -> None:
        # RapidOCR pads each line to the longest of a batch. Alone and on a core each, lines take half the
        # time.
        self._recognise = TextRecognizer(
            _Config(model, 1, lang_type=script, rec_batch_num=1, rec_img_shape=(3, LINE_HEIGHT, LINE_HEIGHT))
        )

    def __call__(self, strips: Sequence[Array]) -> list[Read]:
        return on_cores(self._read, strips)

    def _read(self, strip: Array) -> Read:
        result = self._recognise(TextRecInput(strip[..., ::-1]))
        return Read(result.txts[0].strip(), float(result.scores[0]))
