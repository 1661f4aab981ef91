"""Fits the fusion and the picture ranker on a derived photo set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from dejacheck.analysis.analyser import Analysis
from dejacheck.arrays import one_blas_thread
from dejacheck.engine.index import Index
from dejacheck.eval.pictures.photos import Case, PhotoSet
from dejacheck.fusion.transformer import Fusion
from dejacheck.indexer.analyst import Analyst
from dejacheck.progress import silent
from dejacheck.records import FactCheck
from dejacheck.rerank.inquiry import Inquiry, Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.network import Network
from dejacheck.sources.access import OWN
from dejacheck.training.fusion_fit import FusionFit, Pair, fit_fusion, pairs_of
from dejacheck.training.networks import averaged, fit_network, new_network

Analysed = tuple[Case, Analysis]

_UNCONFIRMED_WEIGHT = 0.3
_SEEDS = 3


class Row(NamedTuple):
    features: dict[str, float]
    is_right: bool


def analysed(index: Index, sets: Sequence[PhotoSet]) -> list[Analysed]:
    """Indexes the sets' records, and analyses their posts."""
    index.add(record for each in sets for record in each.records)
    cases = [case for each in sets for case in each.cases]
    return list(
        zip(cases, Analyst(index.existing()).analyse_posts([case.post for case in cases], OWN), strict=True)
    )


def fusion_pairs(index: Index, cases: Sequence[Analysed]) -> list[Pair]:
    generation = index.existing()
    return pairs_of(
        [(analysis, case.answers) for case, analysis in cases], generation.checks, Analyst(generation).adapter
    )


def fit_fusion_by_event(index: Index, cases: Sequence[Analysed]) -> FusionFit:
    """The last fold among them is held out, to say when to stop."""
    last = max(case.fold for case, _ in cases)
    fitted, held_out = (
        fusion_pairs(index, [each for each in cases if (each[0].fold == last) == wanted])
        for wanted in (False, True)
    )
    return fit_fusion(fitted, held_out, plain_average(index, cases))


def plain_average(index: Index, cases: Sequence[Analysed]) -> Fusion:
    views = next(analysis.points["pictures"] for _, analysis in cases if analysis.points)
    return Fusion.average((len(Analyst(index.existing()).adapter.mean), views.shape[1]))


def under(fusion: Fusion, index: Index, cases: Sequence[Analysed]) -> tuple[Matcher, list[Analysed]]:
    """Moves the index, and the analysed posts, to another fusion."""
    with index.rebuilding() as current:
        settings = replace(
            current.settings, weights=replace(current.settings.weights, fusion=fusion.to_bytes())
        )
        index.store.promote(index.build_successor(settings, silent))
    matcher = Matcher(index.existing())
    return matcher, [
        (case, replace(analysis, points=matcher.analyst.place(analysis.passages, analysis.pictures)))
        for case, analysis in cases
    ]


def ranker_rows(matcher: Matcher, cases: Sequence[Analysed]) -> list[Row]:
    rows = []
    with one_blas_thread:
        for case, analysis in cases:
            inquiry = Inquiry(matcher, case.post, analysis, Request())
            for id, sighting in inquiry.sightings.items():
                # A photo beside the record's own is not what its claim is about.
                is_beside = id in case.shows and id != case.id and case.kind != "picture"
                # The other claim may well have a record of its own, with no label to say so.
                if is_beside or (case.kind == "other claim" and id not in case.shows):
                    continue
                evidence = inquiry.text_evidence(FactCheck.model_validate_json(sighting.entry.document))
                features = inquiry.comparison(id).features(evidence.score)
                rows.append(Row(features, id in case.answers))
    return rows


def fit_picture_ranker(rows: Sequence[Row], general: bool = False) -> Network:
    """The general one sees no cosine, so it serves any models."""
    names = [name for name in rows[0].features if not (general and name.startswith("vectors."))]
    table = np.array([[row.features[name] for name in names] for row in rows], np.float32)
    wanted = torch.tensor([float(row.is_right) for row in rows])
    counted = torch.tensor([1.0 if row.features["geometry.same"] else _UNCONFIRMED_WEIGHT for row in rows])

    def loss(logits: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        return binary_cross_entropy_with_logits(logits, wanted[numbers], counted[numbers])

    starts = (new_network(names, table, 12, seed) for seed in range(_SEEDS))
    return averaged(
        [fit_network(start, table, loss, epochs=25, batch_size=256, rate=0.02, pull=0) for start in starts]
    )
