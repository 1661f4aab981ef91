"""The CPU path: a fused int8 graph, built once and cached."""

import hashlib
import json
import logging
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import onnxruntime
from filelock import FileLock
from tokenizers import Tokenizer

from dejacheck.arrays import Floats
from dejacheck.errors import ModelError
from dejacheck.folders import cache_folder
from dejacheck.models.encoder import ModelSpec, WindowedEncoder
from dejacheck.models.names import DEFAULT_MODEL

GRAPH, SPEC, TABLE, TOKENIZER = "graph.onnx", "spec.json", "table.npy", "tokenizer.json"
_RECIPE = 1  # Raise it when export.py would build another graph.
_MANY_PER_CORE = 4

log = logging.getLogger(__name__)


class _Graph:
    def __init__(self, folder: Path) -> None:
        self._path = folder / GRAPH
        self._table = np.load(folder / TABLE, mmap_mode="r").view(np.ndarray)
        self._cores: int = joblib.cpu_count()  # Honours affinity and container quotas.
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()

    def __call__(self, sequences: Sequence[list[int]], prompt_tokens: int) -> list[tuple[Floats, Floats]]:
        """Runs each sequence alone. Activations are quantised over a whole batch, so in one a text's vector
        would depend on its neighbours. A sequence on each core is nearly as fast, and always the same."""
        if len(sequences) < _MANY_PER_CORE * self._cores:
            return [self._run(ids, prompt_tokens, self._cores) for ids in sequences]
        with ThreadPoolExecutor(self._cores) as pool:
            return list(pool.map(lambda ids: self._run(ids, prompt_tokens, threads=1), sequences))

    def _run(self, sequence: list[int], prompt_tokens: int, threads: int) -> tuple[Floats, Floats]:
        session = self._session(threads)
        ids = np.array([sequence], np.int64)
        given = {
            "ids": ids,
            "rows": self._table[ids].astype(np.float32),
            "prompt_tokens": np.array(prompt_tokens, np.int64),
        }
        # The exporter drops the inputs that a model does not use.
        tokens, pooled = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})
        return tokens[0], pooled[0]

    def _session(self, threads: int) -> onnxruntime.InferenceSession:
        with self._opening:
            if threads not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = threads
                options.log_severity_level = 3
                options.add_session_config_entry("session.force_spinning_stop", "1")
                self._sessions[threads] = onnxruntime.InferenceSession(
                    self._path,
                    options,
                    providers=["CPUExecutionProvider"],
                    disabled_optimizers=["SkipLayerNormFusion"],  # Slower than its parts: see export.py.
                )
            return self._sessions[threads]


def open_graph(folder: Path) -> WindowedEncoder:
    spec = ModelSpec(**json.loads((folder / SPEC).read_text()))
    return WindowedEncoder(spec, Tokenizer.from_file(str(folder / TOKENIZER)), _Graph(folder))


def graph_folder(name: str) -> Path:
    """Where the model's graph is cached. Builds it if it is not there."""
    folder = cache_folder() / "models" / _cache_key(name)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _build(name, folder)
    return folder


def _cache_key(name: str) -> str:
    source = Path(name)
    files = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_absolute() else []
    state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return f"{source.name}-{hashlib.sha256(repr((_RECIPE, name, state)).encode()).hexdigest()[:12]}"


def _build(name: str, folder: Path) -> None:
    size = " (1.1 GB)" if name == DEFAULT_MODEL else ""
    log.info("First use of %s: fetching it%s and building its CPU graph. This happens once.", name, size)
    unfinished = folder.with_name(folder.name + ".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    command = [sys.executable, "-P", "-m", "dejacheck.models.export", name, str(unfinished)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        shutil.rmtree(unfinished)
        raise ModelError(result.stdout.strip() or f"Building the graph of {name} failed.")
    unfinished.rename(folder)
