"""Fits the encoder's adapter: a post should be nearer its fact-check than the hard negatives mined for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from dejacheck.arrays import Floats, top, unit
from dejacheck.models.adapter import Adapter
from dejacheck.training.cases import Case

RANK = 128
_NEGATIVES = 15
_SHARPNESS = 20.0
_EPOCHS = 4
_BATCH_SIZE = 128
_RATE = 3e-4


class Triple(NamedTuple):
    anchor: Floats
    positive: Floats
    negatives: Floats
    weight: float = 1.0


def mined(case: Case) -> Triple | None:
    """The search's own wrong candidates are the hard negatives."""
    if case.simulated or not case.right.any() or case.right.all():
        return None
    vectors = case.vectors
    positive = vectors[case.right][0]
    anchor = case.post_vectors[(case.post_vectors @ positive).argmax()]
    wrong = vectors[~case.right]
    return Triple(anchor, positive, wrong[top(wrong @ anchor, _NEGATIVES)], case.example.weight)


def paired(anchors: Floats, positives: Floats, weight: float) -> list[Triple]:
    """Two wordings of each claim, such as title and claim. The other pairs' nearest are the negatives."""
    likeness = anchors @ positives.T
    np.fill_diagonal(likeness, -1)
    count = min(_NEGATIVES, len(anchors) - 1)
    return [
        Triple(anchors[at], positives[at], positives[top(row, count)], weight)
        for at, row in enumerate(likeness)
        if count
    ]


def whitening(vectors: Floats) -> Adapter:
    """Shrinks the directions in which texts vary most, such as language and broad topic."""
    mean = vectors.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(vectors, rowvar=False))
    rank = min(RANK, len(mean) // 2, len(vectors) // 4)
    variances, directions = variances[::-1][: rank + 1], directions[:, ::-1][:, :rank]
    shrink = (variances[-1] / variances[:-1]) ** 0.35 - 1
    return Adapter(mean, directions.astype(np.float32), (directions * shrink).T.astype(np.float32))


def fit_adapter(triples: Sequence[Triple], start: Adapter) -> Adapter:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    generator = torch.Generator().manual_seed(0)
    if not start.down.size:
        start = whitening(
            unit(np.array([vector for each in triples for vector in (each.anchor, each.positive)]))
        )
    mean, down, up = (
        torch.tensor(each, device=device, requires_grad=True) for each in (start.mean, start.down, start.up)
    )

    def adapt(vectors: Floats) -> torch.Tensor:
        centred = torch.from_numpy(vectors).to(device) - mean
        return normalize(centred + centred @ down @ up, dim=-1)

    optimiser = torch.optim.Adam([mean, down, up], _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(
        optimiser, 1.0, 0.0, _EPOCHS * -(-len(triples) // _BATCH_SIZE)
    )
    for _ in range(_EPOCHS):
        for numbers in torch.randperm(len(triples), generator=generator).split(_BATCH_SIZE):
            batch = [triples[number] for number in numbers.tolist()]
            anchors = adapt(np.array([each.anchor for each in batch]))
            shape = (_NEGATIVES, len(start.mean))
            others = adapt(
                np.array([np.vstack([each.positive, np.resize(each.negatives, shape)]) for each in batch])
            )
            logits = _SHARPNESS * torch.einsum("bd,bnd->bn", anchors, others)
            weights = torch.tensor([each.weight for each in batch], device=device)
            optimiser.zero_grad()
            (-(logits.log_softmax(1)[:, 0] * weights).sum() / weights.sum()).backward()
            optimiser.step()
            schedule.step()
    return Adapter(*(each.detach().cpu().numpy() for each in (mean, down, up)))
