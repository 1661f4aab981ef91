"""Ranking and answering measures, each with a 95% interval."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

FALSE_ALARM_RATE = 0.05
_RESAMPLES = 1000


class Figure(NamedTuple):
    value: float
    low: float
    high: float


def ranking_measures(ranking: Sequence[str], answers: Collection[str]) -> dict[str, float]:
    """For one post, as trec_eval defines them."""
    ranks = [rank for rank, id in enumerate(ranking, 1) if id in answers]
    first = ranks[0] if ranks else math.inf
    return {
        "map@5": sum(found / rank for found, rank in enumerate(ranks, 1) if rank <= 5) / len(answers),
        "mrr": 1 / first,
        "success@1": float(first <= 1),
        "success@10": float(first <= 10),
    }


def mean_of(values: Sequence[float]) -> Figure:
    """Wilson's interval for a share, which stays honest near 0 and 1; otherwise the bootstrap's."""
    data = np.array(values, float)
    mean, count = float(data.mean()), len(data)
    if np.isin(data, (0, 1)).all():
        z2 = 1.96**2
        centre = (mean * count + z2 / 2) / (count + z2)
        spread = math.sqrt(z2 * (mean * (1 - mean) * count + z2 / 4)) / (count + z2)
        return Figure(mean, max(centre - spread, 0.0), min(centre + spread, 1.0))
    return _with_interval(mean, [data[rows].mean() for rows in _resamples(count)])


def threshold_for(absent_scores: Sequence[float], rate: float) -> float:
    """The lowest score that at most `rate` of the posts with no fact-check exceed."""
    return float(np.sort(absent_scores)[::-1][int(rate * len(absent_scores))])


def right_at_false_alarms(right_scores: Sequence[float], absent_scores: Sequence[float]) -> Figure:
    """The share of posts answered rightly, when 5% of them would get an answer with their fact-check removed.

    `right_scores` holds each post's top score, or -inf where its top hit is wrong.
    """
    right, absent = np.array(right_scores), np.array(absent_scores)

    def share(rows: np.ndarray) -> float:
        return float(np.mean(right[rows] > threshold_for(absent[rows].tolist(), FALSE_ALARM_RATE)))

    return _with_interval(share(np.arange(len(right))), [share(rows) for rows in _resamples(len(right))])


class Bin(NamedTuple):
    score: float
    right: float
    posts: int


def reliability(scores: Sequence[float], right: Sequence[bool], weights: Sequence[float]) -> list[Bin]:
    """For each tenth of the scale: the mean score, and the share of those hits that were right."""
    scored, correct, weight = np.array(scores), np.array(right), np.array(weights)

    def mean(values: np.ndarray, rows: np.ndarray) -> float:
        return float(np.average(values[rows], weights=weight[rows]))

    members = (np.minimum(scored * 10, 9).astype(int) == tenth for tenth in range(10))
    return [Bin(mean(scored, rows), mean(correct, rows), int(rows.sum())) for rows in members if rows.any()]


def _resamples(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))


def _with_interval(value: float, resampled: Sequence[float]) -> Figure:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Figure(value, float(low), float(high))
