"""Where models run."""

import os
import shutil

from dejacheck.errors import ModelError


def use_gpu() -> bool:
    wanted = os.environ.get("DEJACHECK_DEVICE", "auto")
    if wanted not in ("auto", "cpu", "cuda"):
        raise ModelError(f"DEJACHECK_DEVICE must be auto, cpu or cuda, not {wanted!r}.")
    # Importing torch takes seconds, so it is asked only where there is a driver.
    if wanted == "cpu" or (wanted == "auto" and not shutil.which("nvidia-smi")):
        return False
    import torch

    if wanted == "cuda" and not torch.cuda.is_available():
        raise ModelError("DEJACHECK_DEVICE is cuda, but torch finds no GPU.")
    return torch.cuda.is_available()
