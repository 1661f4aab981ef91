"""Refits the verifier's weights: `python -m dejacheck.training.shipped_verifier DATA_DIR [MODEL]`."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from dejacheck.arrays import pack
from dejacheck.eval.verification.contexts import Photos
from dejacheck.eval.verification.stories import stories_of
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import load_encoder
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.rerank.shipped import GENERAL, default_adapter
from dejacheck.text.ratings import verdict_of
from dejacheck.training.narrative_fit import fit_head
from dejacheck.training.public_sets import PublicSets
from dejacheck.training.shipped import FITTED_ONLY
from dejacheck.training.verifier_cases import Known, picture_cases, text_cases
from dejacheck.training.verifier_fit import context_bags, entity_bags, fit_judge
from dejacheck.verify.narratives import masked, text_vectors
from dejacheck.verify.shipped import judge_file

_SEED = 1  # The benchmark draws with another.
_RATED_CLAIMS = 2500
_TOPICS = 30


def write_judges(cases: Sequence[Known], model: str) -> None:
    owners = {load_encoder(model).spec.fingerprint: ()} | (
        {GENERAL: FITTED_ONLY} if model == DEFAULT_MODEL else {}
    )
    for name, bags, width, epochs in (
        ("entities", entity_bags(cases), 24, 12),
        ("context", context_bags(cases), 6, 30),
    ):
        for owner, left_out in owners.items():
            judge_file(owner, name).write_bytes(pack(fit_judge(bags, width, epochs, left_out).to_arrays("")))


def write_head(data: Path, sets: PublicSets, model: str) -> None:
    """A tweet's topic is its event. PolitiFact's claims have none, so they are clustered."""
    encoder, stories = load_encoder(model), stories_of(data / "mediaeval", "dev")
    checks = sets.fittable(sets.datasets["checkthat-debates"].corpus.values())
    rated = random.Random(0).sample(
        [each for each in checks if verdict_of(each.rating) in ("true", "false")], _RATED_CLAIMS
    )
    texts = [each.text for each in stories] + [each.headline for each in rated]
    vectors = text_vectors(
        list(map(masked, texts)), encoder, Adapter.from_bytes(default_adapter(encoder.spec))
    )
    clusters = KMeans(_TOPICS, random_state=0).fit_predict(vectors[len(stories) :])
    topics = np.array([*(each.topic for each in stories), *map(str, clusters)])
    is_fake = np.array(
        [each.is_fake for each in stories] + [verdict_of(each.rating) == "false" for each in rated]
    )
    judge_file(encoder.spec.fingerprint, "narratives").write_bytes(
        fit_head(vectors, topics, is_fake).to_bytes()
    )


def main(folder: str, model: str = DEFAULT_MODEL) -> None:
    data, sets = Path(folder), PublicSets.load(Path(folder))
    write_judges(
        [*text_cases(sets, model, "train"), *picture_cases(Photos(data / "mediaeval", _SEED), model)], model
    )
    write_head(data, sets, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
