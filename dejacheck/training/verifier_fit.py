"""Fits the verifier's two judges: of exchanged entities, and of a picture's context."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from dejacheck.rerank.network import Network
from dejacheck.training.networks import averaged, fit_network, new_network
from dejacheck.training.verifier_cases import Known
from dejacheck.verify.context import comparisons
from dejacheck.verify.suspects import Suspect, suspects_in

_MOST_ROWS = 32
_ENSEMBLE = 3
_ENTITY_WEIGHTS = {"untouched": 1.0, "absent": 1.0, "own event": 0.7, "own place": 1.0, "remark": 0.5}
_SWAP_WEIGHTS = {"person": 2.6, "place": 2.8, "number": 2.0, "other place": 3.0}


class Bag(NamedTuple):
    """It is positive if any of its rows is."""

    rows: Sequence[Mapping[str, float]]
    is_positive: bool
    weight: float


def entity_bags(cases: Sequence[Known]) -> list[Bag]:
    bags = []
    for case in (each for each in cases if each.kind in _ENTITY_WEIGHTS | _SWAP_WEIGHTS):
        suspects = list(suspects_in(case.dossier))
        if case.kind in _ENTITY_WEIGHTS:
            bags.append(Bag([each.features for each in suspects], False, _ENTITY_WEIGHTS[case.kind]))
            continue
        right = [each.features for each in suspects if _is_the_swap(each, case)]
        # So that a finding names the right two.
        wrong = [each.features for each in suspects if not _is_the_swap(each, case)]
        bags += [Bag(right, True, _SWAP_WEIGHTS[case.kind]), Bag(wrong if right else [], False, 0.2)]
    return [bag for bag in bags if bag.rows]


def _is_the_swap(suspect: Suspect, case: Known) -> bool:
    def names(text: str, name: str) -> bool:
        text, name = (each.lower().replace(" ", "") for each in (text, name))
        return text in name or name in text

    return names(suspect.posted.text, case.new) and names(suspect.claimed.text, case.old)


def context_bags(cases: Sequence[Known]) -> list[Bag]:
    """The rows ask if a record tells the post's own story, since one that does is enough."""
    sizes = Counter(case.event for case in cases if case.kind == "own event")
    bags = [
        Bag(
            [row for _, row in comparisons(case.dossier)],
            case.kind != "other event",
            sizes[case.event] ** -0.5,
        )
        for case in cases
        if case.kind in ("own event", "other event", "remark")
    ]
    return [bag for bag in bags if bag.rows]


def fit_judge(bags: Sequence[Bag], width: int, epochs: int, left_out: Sequence[str] = ()) -> Network:
    names = [name for name in bags[0].rows[0] if name.partition(".")[0] not in left_out]
    rows = np.zeros((len(bags), min(max(len(bag.rows) for bag in bags), _MOST_ROWS), len(names)), np.float32)
    real = np.zeros(rows.shape[:2], bool)
    for number, bag in enumerate(bags):
        own = [[row[name] for name in names] for row in bag.rows[:_MOST_ROWS]]
        rows[number, : len(own)], real[number, : len(own)] = own, True
    is_real = torch.from_numpy(real)
    wanted, weights = torch.tensor([(bag.is_positive, bag.weight) for bag in bags]).T

    def loss(logits: Tensor, numbers: Tensor) -> Tensor:
        strongest = logits.masked_fill(~is_real[numbers], -1e4).amax(1)
        return binary_cross_entropy_with_logits(strongest, wanted[numbers], weights[numbers] / weights.mean())

    starts = (new_network(names, rows[real], width, seed) for seed in range(_ENSEMBLE))
    return averaged(
        [fit_network(each, rows, loss, epochs, batch_size=32, rate=0.01, pull=0) for each in starts]
    )
