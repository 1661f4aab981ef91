"""The cache of CPU graphs. Each is built once, in its own process, so that a search never imports torch."""

import hashlib
import logging
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from dejacheck.errors import ModelError
from dejacheck.folders import cache_folder
from dejacheck.models.names import DOWNLOAD_SIZES, FAST_LAYERS, FAST_MODEL

GRAPH, SPEC = "graph.onnx", "spec.json"
_RECIPE = 1  # Raise it when an exporter would build another graph.

log = logging.getLogger(__name__)


def graph_folder(name: str, kind: str) -> Path:
    """Where the graph of a "text" or "image" model is cached. Builds it if it is not there."""
    folder = cache_folder() / "models" / _cache_key(name)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _build(name, kind, folder)
    return folder


def _cache_key(name: str) -> str:
    source = Path(name)
    files = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_absolute() else []
    state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    if name == FAST_MODEL:  # Its size tells one release's layers from another's, wherever it is installed.
        state = [(name, FAST_LAYERS.stat().st_size, 0)]
    return f"{source.name}-{hashlib.sha256(repr((_RECIPE, name, state)).encode()).hexdigest()[:12]}"


def _build(name: str, kind: str, folder: Path) -> None:
    size = f" ({DOWNLOAD_SIZES[name]})" if name in DOWNLOAD_SIZES else ""
    log.info("First use of %s: fetching it%s and building its CPU graph. This happens once.", name, size)
    unfinished = folder.with_name(folder.name + ".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    command = [sys.executable, "-P", "-m", "dejacheck.models.export", kind, name, str(unfinished)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        shutil.rmtree(unfinished)
        raise ModelError(result.stdout.strip() or f"Building the graph of {name} failed.")
    unfinished.rename(folder)
