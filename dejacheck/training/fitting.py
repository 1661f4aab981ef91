"""From cases to an adapter and a ranker that go together."""

from collections.abc import Sequence

from dejacheck.models.adapter import Adapter
from dejacheck.training.adapter_fit import Triple, fit_adapter, mined
from dejacheck.training.cases import Case

_FOLDS = 3


def adapt(cases: Sequence[Case], more: Sequence[Triple], start: Adapter) -> tuple[Adapter, list[Case]]:
    """The adapter fitted on everything, and each case as seen by one that was fitted without it.

    An adapter flatters the posts that it was fitted on, and a ranker fitted on that would overclaim.
    """
    triples = [(case.example.fold(_FOLDS), triple) for case in cases if (triple := mined(case))]
    by_fold = [
        fit_adapter([*more, *(triple for own, triple in triples if own != fold)], start)
        for fold in range(_FOLDS)
    ]
    adapter = fit_adapter([*more, *(triple for _, triple in triples)], start)
    return adapter, [case.adapted(by_fold[case.example.fold(_FOLDS)]) for case in cases]
