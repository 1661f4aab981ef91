"""What loading any torch model needs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from dejacheck.errors import ModelError


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load the model {name}. Check its name and the network. {reason}") from error


def weights_fingerprint(model: torch.nn.Module, usage: object) -> str:
    """Identifies the weights and how they are used, whatever name or folder they were loaded from."""
    digest = hashlib.sha256(repr(usage).encode())
    for weights in model.parameters():
        flat = weights.detach().flatten()
        digest.update(flat[:: max(1, len(flat) // 4096)].numpy().tobytes())
    return digest.hexdigest()[:16]
