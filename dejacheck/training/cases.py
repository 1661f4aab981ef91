"""Posts with known answers, turned into what the ranker would see for them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import Array, Floats, unit
from dejacheck.models.adapter import Adapter
from dejacheck.records import Filters
from dejacheck.rerank.alignment import Alignment
from dejacheck.rerank.features import Features, adapted_features, pair_features
from dejacheck.search.candidates import find_candidates
from dejacheck.search.probe import make_probe, sections
from dejacheck.store.protocol import Collection


class Example(NamedTuple):
    passages: Sequence[Passage]
    answers: frozenset[str]
    """The ids of the fact-checks that cover the post. Empty if none does."""
    weight: float = 1.0

    def fold(self, folds: int) -> int:
        """By fact-check, so that posts about one claim never straddle a split."""
        return zlib.crc32(min(self.answers, default=self.passages[0].text).encode()) % folds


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

    @property
    def vectors(self) -> Floats:
        return unit(np.frombuffer(b"".join(self.candidate_vectors), np.int8).reshape(len(self.right), -1))

    def adapted(self, adapter: Adapter) -> "Case":
        vectors = adapter(self.vectors)
        features = self.features | adapted_features(adapter(self.post_vectors), vectors)
        return replace(self, features=features, likeness=(vectors @ vectors.T).astype(np.float16))


def make_cases(examples: Sequence[Example], checks: Collection, adapter: Adapter) -> Iterator[Case]:
    """One for each example that has candidates: the section of it that holds most of its claim."""
    shared: dict[bytes, bytes] = {}
    for example in examples:
        cases = [
            case
            for section in sections(example.passages)
            if (case := _case(example, section, checks, adapter))
        ]
        if cases:
            best = max(cases, key=lambda case: case.features["lexical.claim"][case.right].max(initial=0))
            yield replace(
                best, candidate_vectors=[shared.setdefault(each, each) for each in best.candidate_vectors]
            )


def _case(example: Example, section: Sequence[Passage], checks: Collection, adapter: Adapter) -> Case | None:
    probe = make_probe(section, checks)
    candidates = [each for each in find_candidates(probe, checks, adapter, Filters()) if each.position == 0]
    if not candidates:
        return None
    found = Stack([candidate.passage for candidate in candidates])
    vectors = adapter(found.vectors)
    features = pair_features(probe, Alignment(probe.stack, found), adapter(probe.vectors), vectors)
    # The same claim, word for word, is as right as the record that was labelled.
    claims = [passage.roman.partition(b"\t")[0] for passage in found.passages]
    right_claims = {
        claim for claim, each in zip(claims, candidates, strict=True) if each.id in example.answers
    }
    return Case(
        example=example,
        features=dict(zip(features, np.array(list(features.values()), np.float32), strict=True)),
        post_vectors=probe.vectors,
        candidate_vectors=[passage.vector for passage in found.passages],
        right=np.array([claim in right_claims for claim in claims]),
        index_size=checks.count(),
        likeness=(vectors @ vectors.T).astype(np.float16),
    )
