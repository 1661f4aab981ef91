"""ONNX Runtime sessions, and work spread over the cores."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import joblib
import onnxruntime

Item = TypeVar("Item")
Result = TypeVar("Result")

_CROWDED_SECONDS = 0.2


@cache
def cores() -> int:
    """Honours affinity and container quotas."""
    return joblib.cpu_count()


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        path,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Slower than its parts: see export/tuning.py.
    )


class Sessions:
    """One graph, opened once for each number of threads that is asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open: dict[int, onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()

    def __call__(self, threads: int) -> onnxruntime.InferenceSession:
        with self._opening:
            if threads not in self._open:
                self._open[threads] = open_session(self._path, threads)
            return self._open[threads]


class AllCores:
    """A lone caller gets every core. Callers that overlap get one each, which does more work in all."""

    def __init__(self) -> None:
        self._callers: set[int] = set()
        self._crowded_at = -math.inf

    @contextmanager
    def if_free(self) -> Iterator[int]:
        self._callers.add(threading.get_ident())
        if len(self._callers) > 1:
            self._crowded_at = time.monotonic()
        try:
            # Between two runs of the model the others are ranking, which takes their cores too.
            yield 1 if time.monotonic() - self._crowded_at < _CROWDED_SECONDS else cores()
        finally:
            self._callers.discard(threading.get_ident())


def on_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work that releases the GIL."""
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
