"""The fast model: a hub model's tokenizer and embeddings, under a few distilled layers that ship here."""

from typing import Any

import numpy as np
import torch

from dejacheck.models.names import FAST_LAYERS

LAYERS = 3


def with_fast_layers(bert: Any) -> None:
    bert.encoder.layer = bert.encoder.layer[:LAYERS]
    bert.config.num_hidden_layers = LAYERS
    with np.load(FAST_LAYERS) as stored:
        bert.encoder.layer.load_state_dict(
            {
                name: torch.from_numpy(stored[name] * stored[f"{name} scale"])
                for name in bert.encoder.layer.state_dict()
            }
        )


def save_fast_layers(layers: torch.nn.ModuleList) -> None:
    """Matrices in int8, which is how a CPU runs them anyway."""
    arrays: dict[str, Any] = {}
    for name, tensor in layers.state_dict().items():
        weights = tensor.cpu().numpy()
        scale = np.abs(weights).max(axis=1, keepdims=True) / 127 if weights.ndim == 2 else np.float32(1)
        arrays[name] = np.rint(weights / scale).astype(np.int8) if weights.ndim == 2 else weights
        arrays[f"{name} scale"] = scale
    np.savez_compressed(FAST_LAYERS, **arrays)
