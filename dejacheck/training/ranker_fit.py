"""Fits the scorer on ranked lists, then the calibrator on the same posts with and without their answer."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dejacheck.arrays import Array, top
from dejacheck.rerank.features import Features
from dejacheck.rerank.network import Network
from dejacheck.rerank.ranker import Ranker, Rivalry, rival_features, with_standing
from dejacheck.training.cases import Case
from dejacheck.training.networks import averaged, fit_network, new_network

_LIST_LENGTH = 56
_ENSEMBLE = 3
_LONE_WEIGHT = 0.3
_CALIBRATED = 4
_CALIBRATOR_INPUTS = (
    "lexical.claim",
    "lexical.post",
    "lexical.passage",
    "lexical.claim_gap",
    "grams.claim",
    "grams.post",
    "lexical.post_count",
    "lexical.post_gap",
    "words.mass",
    "lexical.exchanged.gap",
    "lexical.exchanged.names",
    "meaning.either.claim",
    "meaning.either.passage",
    "dense.best",
    "shape.claim_words",
    "shape.post_words",
    "shape.other_script",
    "shape.other_language",
)
_PULL = 20.0


def fit_ranker(
    cases: Sequence[Case], alike: float, left_out: Sequence[str] = (), start: Ranker | None = None
) -> Ranker:
    """`left_out` names groups of features; with `start`, its own are used. The threshold is not fitted."""
    names = [name for name in with_standing(cases[0].features) if not set(name.split(".")) & set(left_out)]
    names = start.scorer.inputs.tolist() if start else names
    # The fewer the posts, the closer a refit stays to the weights that it starts from.
    pull = _PULL / len(cases) if start else 0.0
    scorer = _fit_scorer(cases, names, start.scorer if start else None, pull)
    calibrator = _fit_calibrator(cases, scorer, alike, start.calibrator if start else None, pull)
    return Ranker(scorer, calibrator, same=start.same if start else 1.0, alike=alike)


def case_scores(ranker: Ranker, case: Case, among: Array | None = None) -> Array:
    kept = np.arange(len(case.right)) if among is None else np.flatnonzero(among)
    return ranker(*_among(case, kept, ranker.alike), case.index_size)


def absent_scores(ranker: Ranker, cases: Sequence[Case]) -> list[float]:
    """Each post's best score once its fact-check is taken out."""
    return [
        float(case_scores(ranker, case, ~case.right).max())
        for case in cases
        if not (case.simulated or case.right.all())
    ]


def _among(case: Case, kept: Array, alike: float) -> tuple[Features, Rivalry]:
    features = {name: values[kept] for name, values in case.features.items()}
    return features, lambda leaders: case.likeness[np.ix_(kept, kept[leaders])] < alike


def _fit_scorer(cases: Sequence[Case], names: list[str], start: Network | None, pull: float) -> Network:
    random = np.random.default_rng(0)
    rows = np.zeros((len(cases), _LIST_LENGTH, len(names)), np.float32)
    right, real = np.zeros((2, len(cases), _LIST_LENGTH), bool)
    for number, case in enumerate(cases):
        features = with_standing(case.features)
        kept = top(
            _hardness(features) + random.normal(0, 1, len(case.right)) + 100 * case.right, _LIST_LENGTH
        )
        rows[number, : len(kept)] = np.array([features[name] for name in names]).T[kept]
        right[number, : len(kept)], real[number, : len(kept)] = case.right[kept], True
    weights = torch.tensor([case.example.weight for case in cases])
    is_right, is_real = torch.from_numpy(right), torch.from_numpy(real)

    def loss(logits: Tensor, numbers: Tensor) -> Tensor:
        wanted, present = is_right[numbers], is_real[numbers]
        listwise = logits.masked_fill(~present, -1e4).logsumexp(1) - logits.masked_fill(
            ~wanted, -1e4
        ).logsumexp(1)
        pointwise = (
            binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none") * present
        ).sum(1)
        return (weights[numbers] * (listwise * wanted.any(1) + 0.5 * pointwise)).mean() / weights.mean()

    starts = [start] if start else [new_network(names, rows[real], 48, seed) for seed in range(_ENSEMBLE)]
    rate = 0.002 if start else 0.006
    return averaged(
        [fit_network(each, rows, loss, epochs=12, batch_size=64, rate=rate, pull=pull) for each in starts]
    )


def _hardness(features: Features) -> Array:
    """A rough order, to keep the wrong candidates that are worth learning from."""
    parts = (features[name] for name in ("dense.best", "lexical.mass", "lexical.claim", "grams.mass"))
    return np.sum([(part - part.mean()) / (part.std() + 1e-4) for part in parts], axis=0)


def _fit_calibrator(
    cases: Sequence[Case], scorer: Network, alike: float, start: Network | None, pull: float
) -> Network:
    random = np.random.default_rng(0)
    extra = [name for name in _CALIBRATOR_INPUTS if name in scorer.inputs]
    blocks, labels, weights = [], [], []
    for case in cases:
        for kept, weight in _situations(case, random):
            features, rivalry = _among(case, kept, alike)
            features = with_standing(features)
            logits = scorer(features)
            context = rival_features(logits, rivalry, case.index_size)
            # The leaders decide the answer. One of the rest keeps the tail in order.
            shown = np.union1d(top(logits, _CALIBRATED), random.integers(len(kept), size=1))
            columns = context | {name: features[name] for name in extra}
            blocks.append(np.array(list(columns.values()), np.float32).T[shown])
            labels.append(case.right[kept][shown])
            weights.append(np.full(len(shown), weight * case.example.weight, np.float32))
    rows = np.vstack(blocks)
    wanted, counted = (
        torch.from_numpy(np.concatenate(labels)).float(),
        torch.from_numpy(np.concatenate(weights)),
    )
    counted /= counted.mean()

    def loss(logits: Tensor, numbers: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits, wanted[numbers], counted[numbers])

    network = start or new_network(list(columns), rows, 16)
    return fit_network(
        network, rows, loss, epochs=8, batch_size=512, rate=0.002 if start else 0.02, pull=pull / 10
    )


def _situations(case: Case, random: np.random.Generator) -> Iterator[tuple[Array, float]]:
    """The candidates that the post may meet, and how much each set of them counts."""
    yield np.arange(len(case.right)), 1.0
    if len(wrong := np.flatnonzero(~case.right)):
        yield wrong, case.example.absent_weight
        if case.simulated:
            # Or a lone record would seem right just for having no rival.
            yield random.choice(wrong, 1), _LONE_WEIGHT
