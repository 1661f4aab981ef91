"""ONNX Runtime sessions, and work spread over the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import joblib
import onnxruntime

Item = TypeVar("Item")
Result = TypeVar("Result")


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


def on_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work that releases the GIL."""
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
