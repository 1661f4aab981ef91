"""Model names. Imports no model library."""

from pathlib import Path

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
DEFAULT_PICTURE_MODEL = "facebook/dinov2-small"
FAST_MODEL = "fast"
FAST_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FAST_LAYERS = Path(__file__).with_name("fast.npz")
DOWNLOAD_SIZES = {DEFAULT_MODEL: "1.1 GB", FAST_MODEL: "480 MB", DEFAULT_PICTURE_MODEL: "88 MB"}

OPEN_CLIP = "open_clip:"
SEQUENCE = "multimodal:"
"""Before the name of a model that reads words and pictures as one sequence."""


def full_name(model: str) -> str:
    """A folder's absolute path, or a hub name with its owner."""
    if model == FAST_MODEL:
        return model
    if model.startswith(SEQUENCE):
        return SEQUENCE + full_name(model.removeprefix(SEQUENCE))
    if model.startswith(OPEN_CLIP):
        kind, _, weights = model.rpartition(":")
        return (
            f"{kind}:{Path(weights).expanduser().resolve()}" if Path(weights).expanduser().exists() else model
        )
    folder = Path(model).expanduser()
    if folder.is_dir():
        return str(folder.resolve())
    return model if "/" in model else f"sentence-transformers/{model}"


def reads_text(picture_model: str) -> bool:
    """Whether it puts words and pictures in one space."""
    return picture_model.startswith((OPEN_CLIP, SEQUENCE))
