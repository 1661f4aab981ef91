"""Scores the records that a store offers for a post."""

from collections.abc import Collection as Container
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import Array
from dejacheck.models.adapter import Adapter
from dejacheck.records import Filters
from dejacheck.rerank.alignment import Alignment
from dejacheck.rerank.features import pair_features
from dejacheck.rerank.pair import Pair
from dejacheck.rerank.quoting import quoted_scores
from dejacheck.rerank.ranker import Ranker
from dejacheck.search.candidates import DEPTH, find_candidates
from dejacheck.search.probe import Probe, make_probe, sections
from dejacheck.store.protocol import Candidate, Collection

_MAX_DEPTH = 4000


class Scored(NamedTuple):
    score: float
    cosine: float
    candidate: Candidate
    post: Stack
    """The section of the post that matched best."""


@dataclass(frozen=True)
class Scorer:
    adapter: Adapter
    ranker: Ranker

    def best_by_record(
        self,
        passages: Sequence[Passage],
        collection: Collection,
        filters: Filters,
        wanted: int,
        without: Container[str] = (),
        only_confirmed: bool = False,
    ) -> dict[tuple[str, bool], Scored]:
        """Each record's best passage, for at least `wanted` records if there are so many.

        The key also says if the passage is in a picture: the best of those is kept beside the best of
        the text.
        """
        best: dict[tuple[str, bool], Scored] = {}
        for section in sections(passages):
            probe = make_probe(section, collection)
            candidates = self.candidates(probe, collection, filters, wanted, only_confirmed)
            candidates = [each for each in candidates if each.id not in without]
            foils = self._foils(probe, collection, filters, candidates, without)
            for scored in self.score(probe, candidates + foils, collection.count())[: len(candidates)]:
                id = scored.candidate.id, scored.candidate.passage.in_picture
                # An article also quotes other claims and states the facts, so only its lead can be `same`.
                if scored.candidate.position and not (only_confirmed or id[1]):
                    scored = scored._replace(score=min(scored.score, self.ranker.doubtful))
                if id not in best or scored.score > best[id].score:
                    best[id] = scored
        return best

    def _foils(
        self,
        probe: Probe,
        collection: Collection,
        filters: Filters,
        found: Sequence[Candidate],
        without: Container[str],
    ) -> list[Candidate]:
        """Among the few records of one language or publisher, the least unlike would stand out. So they are
        scored beside the others."""
        if not (filters.langs or filters.publishers) or not 0 < len(found) < DEPTH:
            return []
        known = {each.id for each in found}
        others = find_candidates(
            probe, collection, self.adapter, filters.model_copy(update={"langs": (), "publishers": ()})
        )
        return [each for each in others if each.id not in known and each.id not in without]

    def candidates(
        self,
        probe: Probe,
        collection: Collection,
        filters: Filters,
        wanted: int,
        only_confirmed: bool = False,
    ) -> list[Candidate]:
        depth = max(DEPTH, wanted)
        while True:
            found = find_candidates(probe, collection, self.adapter, filters, depth, only_confirmed)
            # The passages of a few long articles can fill every channel.
            if len(found) < depth or len({each.id for each in found}) >= wanted or depth > _MAX_DEPTH:
                return found
            depth *= 4

    def score(self, probe: Probe, candidates: Sequence[Candidate], index_size: int) -> list[Scored]:
        if not candidates:
            return []
        found = Stack([candidate.passage for candidate in candidates])
        vectors, alignment = self.adapter(found.vectors), Alignment(probe.stack, found)
        features = pair_features(probe, alignment, self.adapter(probe.vectors), vectors)
        numbers = {candidate.id: number for number, candidate in enumerate(candidates)}
        records = np.array([numbers[candidate.id] for candidate in candidates])

        def rivalry(leaders: Array) -> Array:
            return (vectors @ vectors[leaders].T < self.ranker.alike) & (records[:, None] != records[leaders])

        scores = self.ranker(features, rivalry, index_size)
        for at, least in quoted_scores(alignment):
            scores[at] = max(scores[at], least)
        return [
            Scored(score, cosine, candidate, probe.stack)
            for score, cosine, candidate in zip(
                scores.tolist(), features["dense.raw"].tolist(), candidates, strict=True
            )
        ]

    def pair(self, post: Stack, passage: Passage) -> Pair:
        return Pair(post, passage, self.ranker.knows_encoder)
