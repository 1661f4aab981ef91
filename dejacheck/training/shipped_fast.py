"""Distils the fast model's layers: `python -m dejacheck.training.shipped_fast DATA_DIR`."""

import sys
from pathlib import Path

from transformers import AutoModel, AutoTokenizer

from dejacheck.analysis.layout import check_layout, post_layout
from dejacheck.models.device import use_gpu
from dejacheck.models.fast import LAYERS, save_fast_layers
from dejacheck.models.names import FAST_BASE
from dejacheck.training.distilling import distil
from dejacheck.training.public_sets import PublicSets
from dejacheck.training.written import stances

STEPS = 2400


def sequences_of(sets: PublicSets) -> list[list[int]]:
    """No label is used, but the test answers are left out all the same."""
    datasets = sets.datasets.values()
    checks = sets.fittable(check for dataset in datasets for check in dataset.corpus.values())
    posts = [query.text for dataset in datasets for query in dataset.split("train")]
    layouts = [
        *(layout for check in checks for layout in check_layout(check)[:1]),
        *(layout for text in posts + [text for text, _, _ in stances()] for layout in post_layout(text)),
    ]
    texts = list(dict.fromkeys(layout.text for layout in layouts))
    return AutoTokenizer.from_pretrained(FAST_BASE)(texts)["input_ids"]


if __name__ == "__main__":
    teacher = AutoModel.from_pretrained(FAST_BASE).to("cuda" if use_gpu() else "cpu")
    save_fast_layers(distil(teacher, sequences_of(PublicSets.load(Path(sys.argv[1]))), LAYERS, STEPS))
