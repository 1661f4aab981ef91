"""`dejacheck train --llm`: how much a language model's judgement is worth on this index's posts."""

import math
from collections.abc import Sequence

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from dejacheck.arrays import logit
from dejacheck.models.language.consultant import Opinion
from dejacheck.rerank.second_opinion import Blend

_PULL = 2.0


def fit_blend(rows: Sequence[tuple[float, Opinion, bool, float]]) -> Blend:
    """Each row is a hit's score, the model's opinion, whether the hit is right, and how much it counts.

    Only what sets one hit apart from another is kept. The level of the scores is the ranker's business, and
    with it `same` would come to mean something else.
    """
    own, theirs, right, weights = torch.tensor(
        [(logit(score), opinion.logit, is_right, weight) for score, opinion, is_right, weight in rows]
    ).T
    usual = float(theirs.mean())
    fitted = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([fitted], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = own + fitted[0] * (theirs - usual) + fitted[1]
        total = binary_cross_entropy_with_logits(logits, right, weights, reduction="sum")
        total = total + _PULL * fitted.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    weight = max(fitted[0].item(), 0.0) if math.isfinite(fitted[0].item()) else 0.0
    return Blend(round(weight, 3), round(-weight * usual, 3))
