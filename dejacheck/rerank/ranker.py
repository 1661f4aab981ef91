"""From features to the probability that a candidate covers the post.

The scorer weighs each pair alone. The calibrator then looks at the rivals too: a candidate that barely
leads a check of another claim is less likely to be right. Checks of the same claim are no rivals.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dejacheck.arrays import Array, Floats, pack, top, unpack
from dejacheck.rerank.features import Features
from dejacheck.rerank.network import Network

RELATED = 0.05
"""The score from which a hit is worth a person's look."""
ABSENT_WEIGHT = 2.0
"""Most real tips have no fact-check, so scores are fitted for two such posts to each that has one."""

_RIVALS = 12
_NO_RIVAL = -9.0
_SIZES = (20, 100_000)

Rivalry = Callable[[Array], Array]
"""Says for each candidate which of the given ones check another claim."""


@dataclass(frozen=True)
class Ranker:
    scorer: Network
    calibrator: Network
    same: float
    """The score from which a hit is safe to answer with."""
    alike: float
    """The cosine from which two fact-checks are taken for checks of one claim, and so not for rivals."""

    def __call__(self, features: Features, rivalry: Rivalry, index_size: int) -> Floats:
        features = with_standing(features)
        logits = self.scorer(features)
        calibrated = self.calibrator(features | rival_features(logits, rivalry, index_size))
        scores = 1 / (1 + np.exp(-np.clip(calibrated, -30, 30)))
        # The calibrator is fitted on the leaders. The scorer orders the unlikely candidates better.
        tail = np.flatnonzero(scores < RELATED)
        scores[tail[np.argsort(logits[tail], kind="stable")]] = np.sort(scores[tail])
        return scores

    @property
    def doubtful(self) -> float:
        """The highest score of a match that may be another claim."""
        return self.same - 0.01

    @property
    def knows_encoder(self) -> bool:
        """Whether it was fitted on this encoder's cosines and word vectors."""
        return "dense.raw" in self.scorer.inputs

    def to_bytes(self) -> bytes:
        networks = self.scorer.to_arrays("scorer.") | self.calibrator.to_arrays("calibrator.")
        return pack({**networks, "same": self.same, "alike": self.alike})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ranker":
        arrays = unpack(stored)
        scorer, calibrator = (Network.from_arrays(arrays, prefix) for prefix in ("scorer.", "calibrator."))
        return cls(scorer, calibrator, float(arrays["same"]), float(arrays["alike"]))


def with_standing(features: Features) -> Features:
    """Adds how far each cosine stands out from the others, which means the same under any encoder."""
    cosines = features["dense.best"]
    return features | {
        "standing.cosine": (cosines - cosines.mean()) / (cosines.std() + 1e-4),
        "standing.among": np.full(len(cosines), np.log(min(len(cosines), 30))),
    }


def rival_features(logits: Floats, rivalry: Rivalry, index_size: int) -> Features:
    leaders = top(logits, _RIVALS)
    rivals = np.full((len(logits), _RIVALS), _NO_RIVAL)
    rivals[:, : len(leaders)] = np.where(rivalry(leaders), np.maximum(logits[leaders], _NO_RIVAL), _NO_RIVAL)
    rivals.sort(axis=1)
    return {
        "rivals.own": logits,
        "rivals.best": rivals[:, -1],
        **{f"rivals.lead_{place}": np.clip(logits - rivals[:, -place], -8, 14) for place in (1, 3, 8)},
        "rivals.behind": np.maximum(logits - logits.max(), -8),
        "rivals.index_size": np.full(len(logits), np.log(np.clip(index_size, *_SIZES))),
    }
