"""Fits the narrative head: a bottleneck that keeps what a story's tellings share, and whether it is fake."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from dejacheck.arrays import Array, Floats
from dejacheck.verify.narratives import Head

_WIDTH = 64
_OWN_TOPIC, _OTHER_TOPICS = 3, 2
_CONTRASTIVE, _RECONSTRUCTION, _KL = 0.2, 0.1, 0.2
_TEMPERATURE = 0.1
_EPOCHS, _BATCH_SIZE = 30, 128


def neighbours(vectors: Floats, topics: Array) -> Array:
    likeness = torch.from_numpy(vectors @ vectors.T).fill_diagonal_(-2)
    is_own = torch.from_numpy(topics[:, None] == topics)
    own, other = likeness.masked_fill(~is_own, -1), likeness.masked_fill(is_own, -1)
    return np.hstack([own.topk(_OWN_TOPIC).indices, other.topk(_OTHER_TOPICS).indices])


def fit_head(vectors: Floats, topics: Array, is_fake: Array) -> Head:
    """`vectors` are of the masked texts."""
    torch.manual_seed(0)
    size = vectors.shape[1]
    inputs, labels = torch.from_numpy(vectors) * size**0.5, torch.from_numpy(is_fake).long()
    near = torch.from_numpy(neighbours(vectors, topics))
    mean, spread, decoder, classifier, attention = parts = [
        torch.nn.Linear(*shape)
        for shape in ((size, _WIDTH), (size, _WIDTH), (_WIDTH, size), (_WIDTH, 2), (_WIDTH, _WIDTH))
    ]
    optimiser = torch.optim.AdamW(torch.nn.ModuleList(parts).parameters(), 1e-3)
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(inputs)).split(_BATCH_SIZE):
            centre, log_variance = mean(inputs[rows]), spread(inputs[rows]).clamp(-8, 4)
            code = centre + torch.randn_like(centre) * (log_variance / 2).exp()
            others = mean(inputs[near[rows]])
            shares = (torch.einsum("bd,bnd->bn", attention(centre), others) / _WIDTH**0.5).softmax(1)
            positive = torch.einsum("bn,bnd->bd", shares, others)
            likeness = normalize(centre) @ normalize(positive).T / _TEMPERATURE
            loss = (
                cross_entropy(classifier(code), labels[rows])
                + _CONTRASTIVE * cross_entropy(likeness, torch.arange(len(rows)))
                + _RECONSTRUCTION * (decoder(code) - inputs[rows]).square().mean()
                + _KL * (centre.square() + log_variance.exp() - log_variance - 1).mean() / 2
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return Head(mean.weight.detach().numpy().T * np.float32(size**0.5), mean.bias.detach().numpy())
