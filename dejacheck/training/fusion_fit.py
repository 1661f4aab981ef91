"""Trains the fusion contrastively, and stops where held-out pairs stop gaining."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from dejacheck.analysis.analyser import Analysis, tokens_of
from dejacheck.fusion.transformer import Batch, Fusion, Part, Token, batch_of, forward
from dejacheck.models.adapter import Adapter
from dejacheck.store.protocol import Collection

_BATCH = 128
_RATE = 2e-3
_CORRECTION_RATE = 1e-4
_TEMPERATURE = 0.07
_MOST_EPOCHS = 40
_PATIENCE = 4
_PART_DROPOUT = 0.15


class Pair(NamedTuple):
    post: Sequence[Token]
    record: Sequence[Token]
    id: str
    """The record's."""
    answers: frozenset[str]
    """Every record that is right for the post, so that none is taken for a negative."""


class FusionFit(NamedTuple):
    fusion: Fusion
    epochs: int
    """0 if no epoch beat the start, which is then returned."""
    before: float
    after: float


def pairs_of(
    posts: Sequence[tuple[Analysis, frozenset[str]]], checks: Collection, adapter: Adapter
) -> list[Pair]:
    """Each post comes with the ids of its fact-checks."""
    entries = checks.entries([id for _, answers in posts for id in answers])
    return [
        Pair(post, record, id, answers)
        for analysis, answers in posts
        if (post := tokens_of(analysis.passages, analysis.pictures, analysis.points, adapter))
        for id in sorted(answers)
        if (record := tokens_of(entries[id].passages, entries[id].pictures, entries[id].points, adapter))
    ]


def reciprocal_rank(fusion: Fusion, pairs: Sequence[Pair], among: Sequence[Pair]) -> float:
    """The mean over the posts, searching the records of `among` by the joint vector alone."""
    records = {pair.id: pair.record for pair in (*among, *pairs)}
    ids = np.array(list(records))
    cosines = fusion([pair.post for pair in pairs]) @ fusion(list(records.values())).T
    best_right = [
        row[np.isin(ids, list(pair.answers))].max() for row, pair in zip(cosines, pairs, strict=True)
    ]
    return float(np.mean(1 / (1 + (cosines > np.array(best_right)[:, None]).sum(axis=1))))


def fit_fusion(fitted: Sequence[Pair], held_out: Sequence[Pair], start: Fusion) -> FusionFit:
    rng, order = random.Random(0), list(fitted)
    weights = {name: torch.tensor(value).requires_grad_() for name, value in start.weights.items()}
    # The correction has the most weights and memorises soonest.
    groups: list[dict[str, Any]] = [
        {"params": [value for name, value in weights.items() if name != "out"]},
        {"params": [weights["out"]], "lr": _CORRECTION_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, _RATE)
    before = reciprocal_rank(start, held_out, fitted)
    best = FusionFit(start, 0, before, before)
    for epoch in range(1, _MOST_EPOCHS + 1):
        rng.shuffle(order)
        for first in range(0, len(order), _BATCH):
            optimiser.zero_grad()
            _loss(weights, order[first : first + _BATCH], start.dimensions, rng).backward()
            optimiser.step()
        fusion = Fusion(
            {name: value.detach().numpy().copy() for name, value in weights.items()}, start.dimensions
        )
        if (score := reciprocal_rank(fusion, held_out, fitted)) > best.after:
            best = FusionFit(fusion, epoch, before, score)
        if epoch - best.epochs >= _PATIENCE:
            break
    return best


def _loss(
    weights: dict[str, torch.Tensor], pairs: Sequence[Pair], dimensions: tuple[int, int], rng: random.Random
) -> torch.Tensor:
    def joint(sides: list[Sequence[Token]]) -> torch.Tensor:
        batch = batch_of([_thinned(tokens, rng) for tokens in sides], dimensions)
        return normalize(forward(weights, Batch(*map(torch.from_numpy, batch)), torch))

    logits = joint([pair.post for pair in pairs]) @ joint([pair.record for pair in pairs]).T / _TEMPERATURE
    also_right = torch.tensor(
        [[other.id in pair.answers for other in pairs] for pair in pairs]
    ).fill_diagonal_(False)
    return cross_entropy(logits.masked_fill(also_right, -1e4), torch.arange(len(pairs)))


def _thinned(tokens: Sequence[Token], rng: random.Random) -> Sequence[Token]:
    """Real records lack parts, and a fact-check often shows no picture of the post."""
    dropped = {part for part in Part if rng.random() < _PART_DROPOUT}
    return [token for token in tokens if token.part not in dropped] or tokens
