"""Fits a Network in torch."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from dejacheck.arrays import Array, Floats
from dejacheck.rerank.network import CLIP, Network

_LEARNED = ("hidden", "hidden_bias", "output", "direct", "bias")
_DROPOUT = 0.2

Loss = Callable[[Tensor, Tensor], Tensor]
"""The logits of some rows, and those rows' numbers, to a loss."""


def new_network(inputs: Sequence[str], rows: Floats, width: int, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    arrays = {
        "mean": rows.mean(axis=0),
        "scale": rows.std(axis=0) + 1e-3,
        "hidden": random.normal(0, len(inputs) ** -0.5, (len(inputs), width)),
        "hidden_bias": np.zeros(width),
        "output": random.normal(0, 0.05, width),
        "direct": np.zeros(len(inputs)),
        "bias": np.array(-3),
    }
    return Network(np.array(inputs), **{name: each.astype(np.float32) for name, each in arrays.items()})


def fit_network(
    start: Network, rows: Array, loss: Loss, epochs: int, batch_size: int, rate: float, pull: float
) -> Network:
    """`rows` has the features last. `pull` holds the weights near where they began."""
    generator = torch.Generator().manual_seed(zlib.crc32(start.hidden.tobytes()))
    inputs = torch.from_numpy(rows - start.mean).div_(torch.tensor(start.scale)).clamp_(-CLIP, CLIP)
    begun = {name: torch.tensor(getattr(start, name)) for name in _LEARNED}
    weights = {name: value.clone().requires_grad_() for name, value in begun.items()}
    optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=0.0 if pull else 0.05)
    steps = epochs * -(-len(rows) // batch_size)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
    for _ in range(epochs):
        for numbers in torch.randperm(len(rows), generator=generator).split(batch_size):
            batch = inputs[numbers]
            hidden = torch.tanh(batch @ weights["hidden"] + weights["hidden_bias"])
            # One mask for all of a post's candidates, so that the noise does not reorder them.
            mask_shape = (len(batch), *[1] * (batch.dim() - 2), hidden.shape[-1])
            kept = (torch.rand(mask_shape, generator=generator) > _DROPOUT) / (1 - _DROPOUT)
            logits = (hidden * kept) @ weights["output"] + batch @ weights["direct"] + weights["bias"]
            drift = sum(((weights[name] - begun[name]) ** 2).sum() for name in _LEARNED)
            optimiser.zero_grad()
            (loss(logits, numbers) + pull * drift).backward()
            optimiser.step()
            schedule.step()
    return Network(
        start.inputs, start.mean, start.scale, **{name: weights[name].detach().numpy() for name in _LEARNED}
    )


def averaged(networks: Sequence[Network]) -> Network:
    """One wide network that gives the mean logit of several with the same inputs."""
    return replace(
        networks[0],
        hidden=np.hstack([each.hidden for each in networks]),
        hidden_bias=np.hstack([each.hidden_bias for each in networks]),
        output=np.hstack([each.output for each in networks]) / np.float32(len(networks)),
        direct=np.mean([each.direct for each in networks], axis=0),
        bias=np.mean([each.bias for each in networks], axis=0),
    )
