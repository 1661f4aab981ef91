"""Posts with known answers, turned into what the ranker would see for them."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import Array, Floats, top, unit
from dejacheck.models.adapter import Adapter
from dejacheck.records import Filters
from dejacheck.rerank.alignment import Alignment
from dejacheck.rerank.features import Features, adapted_features, pair_features
from dejacheck.rerank.ranker import ABSENT_WEIGHT
from dejacheck.search.candidates import find_candidates
from dejacheck.search.probe import Probe, make_probe, sections
from dejacheck.store.protocol import Candidate, Collection

_TINY_SHARE = 0.35
_TINY_SIZES = (0, 1, 4, 20, 20, 60)
_STRANGERS = 1000
_LIKELY_COPY = 0.68


class Example(NamedTuple):
    passages: Sequence[Passage]
    answers: frozenset[str]
    """The ids of the fact-checks that cover the post. Empty if none does."""
    weight: float = 1.0
    absent_weight: float = ABSENT_WEIGHT
    """How much more it counts with its answers taken out of the index than with them in."""
    judged: frozenset[str] | None = None
    """Where only some records were looked at: those, right or wrong."""

    def fold(self, folds: int) -> int:
        """By fact-check, so that posts about one claim never straddle a split."""
        return zlib.crc32((min(self.answers) if self.answers else self.passages[0].text).encode()) % folds


@dataclass(frozen=True)
class Case:
    example: Example
    features: Features
    post_vectors: Floats
    candidate_vectors: Sequence[bytes]
    """Before any adapter, so that another can be tried without a new search."""
    right: Array
    index_size: int
    likeness: Array
    """The cosine of each candidate to each other."""
    simulated: bool = False
    """Its candidates were drawn to stand for a tiny index."""

    @property
    def vectors(self) -> Floats:
        return unit(np.frombuffer(b"".join(self.candidate_vectors), np.int8).reshape(len(self.right), -1))

    def adapted(self, adapter: Adapter) -> "Case":
        vectors = adapter(self.vectors)
        features = self.features | adapted_features(adapter(self.post_vectors), vectors)
        return replace(self, features=features, likeness=(vectors @ vectors.T).astype(np.float16))


def make_cases(examples: Sequence[Example], checks: Collection, adapter: Adapter) -> Iterator[Case]:
    """For each example, the section of it that holds most of its claim, as a search of the index sees it.
    For some, also as a search of a tiny index would, since the ranker must serve those too."""
    chance = random.Random(0)
    ids = list(checks.ids())
    strangers = _leads(checks, chance.sample(ids, min(len(ids), _STRANGERS)))
    shared: dict[bytes, bytes] = {}
    for example in examples:
        searches = []
        for section in sections(example.passages):
            probe = make_probe(section, checks)
            found = [each for each in find_candidates(probe, checks, adapter, Filters()) if not each.position]
            if found := _labelled(example, found, probe):
                searches.append((_case(example, probe, found, adapter, len(ids)), probe, found))
        if not searches:
            continue
        case, probe, found = max(
            searches, key=lambda each: each[0].features["lexical.claim"][each[0].right].max(initial=0)
        )
        cases = [case]
        if chance.random() < _TINY_SHARE:
            tiny = _leads(checks, sorted(example.answers)[:2]) + _neighbours(case, found, chance)
            tiny += chance.sample(strangers, min(len(strangers), chance.choice(_TINY_SIZES)))
            # A tiny index knows nothing of how common a word is.
            probe = replace(probe, weights=probe.stack.rarity)
            if tiny:
                case = _case(example._replace(absent_weight=1.0), probe, tiny, adapter, len(tiny))
                cases.append(replace(case, simulated=True))
        for case in cases:
            yield replace(
                case, candidate_vectors=[shared.setdefault(each, each) for each in case.candidate_vectors]
            )


def _labelled(example: Example, found: list[Candidate], probe: Probe) -> list[Candidate]:
    """Of the records that nobody looked at, the nearer half may be right, and cannot count as wrong."""
    if example.judged is None or not found:
        return found
    cosines = Stack([each.passage for each in found]).vectors @ probe.vectors[0]
    is_far = cosines < np.median(cosines)
    return [each for each, far in zip(found, is_far, strict=True) if far or each.id in example.judged]


def _leads(checks: Collection, ids: Sequence[str]) -> list[Candidate]:
    return [
        Candidate(entry.id, 0, entry.passages[0]) for entry in checks.entries(ids).values() if entry.passages
    ]


def _neighbours(case: Case, found: Sequence[Candidate], chance: random.Random) -> list[Candidate]:
    """Records on the post's topic, as a newsroom would hold, but no unlabelled copy of its claim."""
    is_copy = case.right | (case.likeness[:, case.right] >= _LIKELY_COPY).any(axis=1)
    closeness = case.features["dense.best"] + case.features["lexical.claim"] / 2
    nearest = [at for at in top(closeness, len(found)).tolist() if not is_copy[at]]
    return [found[at] for at in nearest[: chance.choice((0, 0, 1, 1, 3))]]


def _case(
    example: Example, probe: Probe, candidates: Sequence[Candidate], adapter: Adapter, index_size: int
) -> Case:
    found = Stack([candidate.passage for candidate in candidates])
    vectors = adapter(found.vectors)
    features = pair_features(probe, Alignment(probe.stack, found), adapter(probe.vectors), vectors)
    # The same claim, word for word, is as right as the record that was labelled.
    claims = [passage.wording for passage in found.passages]
    right_claims = {
        claim for claim, each in zip(claims, candidates, strict=True) if each.id in example.answers
    }
    return Case(
        example=example,
        features=dict(zip(features, np.array(list(features.values()), np.float32), strict=True)),
        post_vectors=probe.vectors,
        candidate_vectors=[passage.vector for passage in found.passages],
        right=np.array([claim in right_claims for claim in claims]),
        index_size=index_size,
        likeness=(vectors @ vectors.T).astype(np.float16),
    )
