"""Refits the shipped weights: `python -m dejacheck.training.shipped DATA_DIR [MODEL]`."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dejacheck.eval.metrics import threshold_for
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import load_encoder
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.rerank.ranker import Ranker
from dejacheck.rerank.shipped import GENERAL_RANKER, adapter_file, denial_file, ranker_file
from dejacheck.training.cases import Case
from dejacheck.training.denial_fit import fit_denial
from dejacheck.training.fitting import adapt
from dejacheck.training.public_sets import FITTED_SETS, PublicSets
from dejacheck.training.ranker_fit import absent_scores, fit_ranker

FITTED_ONLY = ("dense", "meaning")
"""Groups of features whose values mean something only for the encoder that they were fitted with."""

_ALIKE = 0.68
_NEVER_ALIKE = 1.1  # What a high cosine is depends on the encoder.


@dataclass(frozen=True)
class Material:
    """An adapter, and cases as it would see them if they were new to it."""

    adapter: Adapter
    fitting: Sequence[Case]
    tuning: Mapping[str, Sequence[Case]]
    """By set: the real posts that the threshold is chosen on."""


def prepare(sets: PublicSets, without: str | None = None) -> Material:
    names = [name for name in FITTED_SETS if name != without]
    train = {name: sets.cases(name, "train") for name in names}
    adapting = [name for name in names if FITTED_SETS[name].adapts]
    start = Adapter.identity(load_encoder(sets.model).spec.dimensions)
    adapter, unseen = adapt(
        [case for name in adapting for case in train[name]], sets.wordings(without), start
    )
    remaining = iter(unseen)
    for name, cases in train.items():
        train[name] = [next(remaining) if name in adapting else case.adapted(adapter) for case in cases]
    fitting = [case for cases in train.values() for case in cases]
    tuning = {
        name: train[name] + [case.adapted(adapter) for case in sets.cases(name, "dev")] for name in names
    }
    made = (
        [case for name in names for case in sets.variant_cases(name)] + sets.tip_cases() + sets.hoax_cases()
    )
    return Material(adapter, fitting + [case.adapted(adapter) for case in made], tuning)


def fit(material: Material, left_out: Sequence[str] = ()) -> Ranker:
    """With the lowest threshold that keeps every set's false alarms within its limit."""
    ranker = fit_ranker(material.fitting, _NEVER_ALIKE if "dense" in left_out else _ALIKE, left_out)
    thresholds = (
        threshold_for(absent_scores(ranker, cases), FITTED_SETS[name].false_alarms)
        for name, cases in material.tuning.items()
    )
    return replace(ranker, same=round(max(thresholds), 2))


def main(folder: str, model: str = DEFAULT_MODEL) -> None:
    sets, encoder = PublicSets.load(Path(folder), model), load_encoder(model)
    material, fingerprint = prepare(sets), encoder.spec.fingerprint
    denial_file(fingerprint).write_bytes(fit_denial(encoder, sets.spreading_posts()).to_bytes())
    fitted = fit(material)
    adapter_file(fingerprint).write_bytes(material.adapter.to_bytes())
    ranker_file(fingerprint).write_bytes(fitted.to_bytes())
    print(f"`same` starts at {fitted.same}.")
    if model == DEFAULT_MODEL:
        GENERAL_RANKER.write_bytes(fit(material, FITTED_ONLY).to_bytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
