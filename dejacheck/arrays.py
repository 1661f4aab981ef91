"""Array types and the vector arithmetic that several folders share."""

import io
import math
import threading
from collections.abc import Mapping
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import OpenBLASController, ThreadpoolController

Array = NDArray[Any]
Floats = NDArray[np.float32]
Bits = NDArray[np.uint8]


class _OneBlasThread:
    """For small products between runs of the encoder: idle BLAS threads spin, and would take its cores.

    The limit is the whole process's, so it is lifted only when the last of several threads leaves. Until a
    thread gives up control, threadpoolctl ignores all others.
    """

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._inside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._blas.limit(limits=1)
                OpenBLASController.clear_controlling_thread()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


one_blas_thread = _OneBlasThread()


def unit(vectors: Array) -> Floats:
    """Scale each row to length 1. A row of zeros stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def sign_bits(vectors: Array) -> Bits:
    """One bit for each dimension. The share of bits that differ estimates the angle between two rows."""
    return np.packbits(vectors > 0, axis=-1)


def differing_bits(left: Bits, right: Bits) -> Floats:
    """The Hamming distance of every left row to every right row."""
    if not len(left) or not len(right):
        return np.zeros((len(left), len(right)), np.float32)
    return np.asarray(numkong.hammings_packed(left, numkong.hammings_pack(right, dtype="uint1")), np.float32)


def top(scores: Array, count: int) -> Array:
    """Positions of the `count` highest scores, highest first."""
    chosen = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    return chosen[np.lexsort((chosen, -scores[chosen]))]


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30)))


def logit(probability: float) -> float:
    return math.log(max(probability, 1e-4) / max(1 - probability, 1e-4))


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack(stored: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
        return dict(arrays)
