"""`dejacheck train`: learn from an index's confirmed posts, and keep the result only if it is better."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dejacheck.analysis.analyser import Analysis
from dejacheck.engine.index import Index
from dejacheck.errors import InputError
from dejacheck.eval.metrics import Figure, threshold_for
from dejacheck.eval.outcomes import run_post, summarise
from dejacheck.fusion.transformer import Fusion
from dejacheck.models.adapter import Adapter
from dejacheck.models.language.consultant import Consultant
from dejacheck.models.names import SEQUENCE
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import StoredPost
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.ranker import ABSENT_WEIGHT
from dejacheck.rerank.second_opinion import Blend, opinions
from dejacheck.store.protocol import Generation, Weights
from dejacheck.training.blend_fit import fit_blend
from dejacheck.training.cases import Example, make_cases
from dejacheck.training.fitting import adapt
from dejacheck.training.fusion_fit import fit_fusion, pairs_of
from dejacheck.training.ranker_fit import absent_scores, fit_ranker
from dejacheck.training.wordings import wording_triples

LEAST_CLAIMS = 40
_MOST_POSTS = 20_000
_MOST_ASKED = 500
_WORDING_PAIRS = 2000
_HELD_OUT_FOLDS = 4
_FALSE_ALARMS = 0.02


class _Confirmed(NamedTuple):
    post: StoredPost
    analysis: Analysis
    answers: frozenset[str]

    @property
    def fold(self) -> int:
        return Example(self.analysis.passages, self.answers).fold(_HELD_OUT_FOLDS)


@dataclass(frozen=True)
class TrainingReport:
    fitted_on: int
    held_out: int
    before: dict[str, Figure]
    after: dict[str, Figure]
    kept: bool


def train(index: Index, progress: Progress = silent) -> TrainingReport:
    with index.rebuilding() as current:
        confirmed = _confirmed(current)
        held_out = [each for each in confirmed if each.fold == 0]
        fitted = [each for each in confirmed if each.fold != 0]
        old = Matcher(current)
        weights = current.settings.weights
        if _claims(each for each in confirmed if each.analysis.passages) >= LEAST_CLAIMS:
            weights = _with_text_weights(weights, index, old, fitted, held_out, progress)
        if _claims(each for each in confirmed if each.analysis.points) >= LEAST_CLAIMS:
            progress("Fitting the fusion", 0, None)
            weights = _with_fusion(weights, current, fitted)
            progress("Fitting the fusion", 1, 1)
        settings = replace(current.settings, weights=weights, before_training=current.settings.weights)
        successor = index.build_successor(settings, progress)
        before, after = _measure(old, held_out, progress), _measure(Matcher(successor), held_out, progress)
        kept = _is_better(after, before)
        if kept:
            index.store.promote(successor)
        else:
            index.store.discard_successor()
    return TrainingReport(len(fitted), len(held_out), before, after, kept)


def _with_text_weights(
    weights: Weights,
    index: Index,
    old: Matcher,
    fitted: Sequence[_Confirmed],
    held_out: Sequence[_Confirmed],
    progress: Progress,
) -> Weights:
    examples = [Example(each.analysis.passages, each.answers) for each in fitted if each.analysis.passages]
    examples += _refusals(old.generation)
    cases = [
        case
        for batch in in_batches(examples, 64, "Mining hard negatives", len(examples), progress)
        for case in make_cases(batch, old.generation.checks, old.scorer.adapter)
    ]
    unseen = {id for each in held_out for id in each.answers}
    checks = (check for check in index.export() if check.id not in unseen)
    more = wording_triples(checks, old.analyst.text_encoder(), _WORDING_PAIRS, progress)
    progress("Fitting", 0, None)
    adapter, cases = adapt(cases, more, old.scorer.adapter)
    start = old.scorer.ranker
    ranker = fit_ranker(cases, start.alike, start=start)
    # Half the limit, since the ranker has seen these posts and does better on them than on new ones.
    threshold = threshold_for(absent_scores(ranker, cases), _FALSE_ALARMS / 2)
    ranker = replace(ranker, same=max(start.same, threshold))
    progress("Fitting", 1, 1)
    return replace(weights, adapter=adapter.to_bytes(), ranker=ranker.to_bytes())


def _with_fusion(weights: Weights, generation: Generation, fitted: Sequence[_Confirmed]) -> Weights:
    """One more fold is held out, to say when to stop. A single-sequence model has no fusion to train."""
    adapter, pictured = Adapter.from_bytes(weights.adapter), [each for each in fitted if each.analysis.points]
    pairs, stopping = (
        pairs_of(
            [(each.analysis, each.answers) for each in pictured if (each.fold == 1) == wanted],
            generation.checks,
            adapter,
        )
        for wanted in (False, True)
    )
    if not (pairs and stopping) or generation.settings.picture_model.startswith(SEQUENCE):
        return weights
    dimensions = len(adapter.mean), next(iter(pictured[0].analysis.points.values())).shape[1]
    fit = fit_fusion(
        pairs, stopping, Fusion.from_bytes(weights.fusion) if weights.fusion else Fusion.average(dimensions)
    )
    return replace(weights, fusion=fit.fusion.to_bytes()) if fit.epochs else weights


def _claims(posts: Iterable[_Confirmed]) -> int:
    return len({each.answers for each in posts})


def train_blend(index: Index, consultant: Consultant, progress: Progress = silent) -> Blend:
    """On the posts that `train` holds out, since the ranker is too sure of the others."""
    matcher, rows = Matcher(index.existing()), []
    posts = [each for each in _confirmed(matcher.generation) if each.fold == 0][:_MOST_ASKED]
    for batch in in_batches(posts, 4, "Asking the language model", len(posts), progress):
        for post, analysis, answers in batch:
            for without, weight in ((frozenset[str](), 1.0), (answers, ABSENT_WEIGHT)):
                answer = matcher.answer(post, analysis, Request(without=without, through_posts=False))
                asked = opinions(consultant, post, answer, reasons=False)
                rows += [
                    (hit.score, asked[hit.id], hit.id in answers, weight)
                    for hit in answer.hits
                    if hit.id in asked
                ]
    if len({is_right for _, _, is_right, _ in rows}) < 2:
        raise InputError(
            "The ranker is unsure of too few confirmed posts to weigh the language model on them."
        )
    blend = fit_blend(rows)
    with index.writing() as generation:
        generation.set_notes({Blend.note(consultant): json.dumps(blend)})
    return blend


def undo_training(index: Index, progress: Progress = silent) -> None:
    with index.rebuilding() as current:
        if not current.settings.before_training:
            raise InputError("There is no training to undo.")
        settings = replace(current.settings, weights=current.settings.before_training, before_training=None)
        index.store.promote(index.build_successor(settings, progress))


def _confirmed(generation: Generation) -> list[_Confirmed]:
    ids = list(generation.posts.ids())
    random.Random(0).shuffle(ids)
    confirmed: list[_Confirmed] = []
    for batch in in_batches(ids, 500):
        for entry in generation.posts.entries(batch).values():
            post = StoredPost.model_validate_json(entry.document)
            answers = frozenset(generation.checks.documents(post.factchecks))
            if answers and (entry.passages or entry.points) and len(confirmed) < _MOST_POSTS:
                confirmed.append(_Confirmed(post, entry.analysis, answers))
    claims = _claims(confirmed)
    if claims < LEAST_CLAIMS:
        raise InputError(
            f"Training needs confirmed posts for at least {LEAST_CLAIMS} fact-checks, "
            f"and the index has them for {claims}. "
            "Add more with `dejacheck index --posts` or `dejacheck confirm`."
        )
    return confirmed


def _refusals(generation: Generation) -> list[Example]:
    """Posts with only "not the same" decisions. Nothing is known of the records that nobody looked at."""
    examples: list[Example] = []
    for batch in in_batches(generation.posts.ids(), 500):
        for entry in generation.posts.entries(batch).values():
            post = StoredPost.model_validate_json(entry.document)
            refused = frozenset(generation.checks.documents(post.not_factchecks))
            if refused and entry.passages and not post.factchecks and len(examples) < _MOST_POSTS:
                examples.append(Example(entry.passages, frozenset(), absent_weight=0, judged=refused))
    return examples


def _measure(matcher: Matcher, posts: Sequence[_Confirmed], progress: Progress) -> dict[str, Figure]:
    def placed(analysis: Analysis) -> Analysis:
        return replace(analysis, points=matcher.analyst.place(analysis.passages, analysis.pictures))

    outcomes = [
        # The held-out posts are in the index, and must not find their fact-check through themselves.
        run_post(matcher, post, placed(analysis), answers, through_posts=False)
        for batch in in_batches(posts, 64, "Measuring", len(posts), progress)
        for post, analysis, answers in batch
    ]
    return summarise(outcomes, matcher.scorer.ranker.same)


def _is_better(after: dict[str, Figure], before: dict[str, Figure]) -> bool:
    """Better at ranking or at answering, no worse at the other, and no less safe."""
    gains = [after[name].value - before[name].value for name in ("map@5", "right_at_5%_false_alarms")]
    safe = after["same_when_absent"].value <= max(before["same_when_absent"].value, _FALSE_ALARMS)
    return safe and min(gains) >= 0 and max(gains) > 0
