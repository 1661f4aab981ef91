"""Model names. Imports no model library."""

from pathlib import Path

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def full_name(model: str) -> str:
    """A folder's absolute path, or a hub name with its owner."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return str(folder.resolve())
    return model if "/" in model else f"sentence-transformers/{model}"
