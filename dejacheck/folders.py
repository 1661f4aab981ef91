"""Where dejacheck keeps things when the user names no place."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return platformdirs.user_data_path("dejacheck")


def default_location() -> str:
    return os.environ.get("DEJACHECK_INDEX") or str(data_folder() / "index")


def cache_folder() -> Path:
    """For what can be built again: model graphs, and the indexes of the demo and of data sets."""
    return Path(os.environ.get("DEJACHECK_CACHE") or platformdirs.user_cache_dir("dejacheck"))
