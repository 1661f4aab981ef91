"""Refits the ranker without each group of features, then without a whole set.

python benchmarks/ablation.py DATA_DIR

It measures the ranker alone on `test` posts: the same candidates each time, and none of the rules.
"""

import sys
from pathlib import Path

import numpy as np

from dejacheck.eval.metrics import right_at_false_alarms
from dejacheck.training.public_sets import PublicSets
from dejacheck.training.ranker_fit import absent_scores, case_scores
from dejacheck.training.shipped import FITTED_ONLY, fit, prepare

SETS = ("checkthat-en", "claimnorm", "cross-script")
LEFT_OUT = {
    "Everything": (),
    "No late interaction": ("meaning",),
    "No names or numbers": ("names", "numbers"),
    "No 4-grams": ("grams",),
    "No glosses or sounds": ("translation", "sound", "lexical", "either"),
    "General ranker": FITTED_ONLY,
}


def measure(ranker, cases):
    scores = [case_scores(ranker, case) for case in cases]
    ranked = [case.right[np.argsort(-own)] for case, own in zip(cases, scores, strict=True)]
    right = [own.max() if hits[0] else -np.inf for own, hits in zip(scores, ranked, strict=True)]
    answered = right_at_false_alarms(right, absent_scores(ranker, cases)).value
    at_1, at_10 = (np.mean([hits[:depth].any() for hits in ranked]) for depth in (1, 10))
    return f"{at_1:.3f} / {at_10:.3f} / {answered:.2f}"


def report(name, material, left_out, tests):
    ranker = fit(material, left_out)
    cells = (measure(ranker, [case.adapted(material.adapter) for case in cases]) for cases in tests)
    print("|", " | ".join([name, *cells]), "|", flush=True)


def test_cases(sets):
    return [[case for case in sets.cases(name, "test") if not case.simulated] for name in SETS]


if __name__ == "__main__":
    sets = PublicSets.load(Path(sys.argv[1]))
    tests, material = test_cases(sets), prepare(sets)
    print("| Success@1 / Success@10 / right at 5% false alarms |", " | ".join(SETS), "|\n|---|---|---|---|")
    for name, left_out in LEFT_OUT.items():
        report(name, material, left_out, tests)
    report(f"Fitted without {SETS[0]}", prepare(sets, without=SETS[0]), (), tests)
