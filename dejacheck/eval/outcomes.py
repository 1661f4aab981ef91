"""Runs posts through the product twice: with their fact-check in the index, and with it taken out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dejacheck.analysis.analyser import Analysis
from dejacheck.errors import ModelError
from dejacheck.eval.metrics import Figure, mean_of, ranking_measures, right_at_false_alarms
from dejacheck.records import Hit, Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.reviewer import Reviewer

DEPTH = 10


class Outcome(NamedTuple):
    answers: frozenset[str]
    ranking: list[tuple[str, float]]
    answer: tuple[str, float] | None
    """What the system would answer with, were its score high enough."""
    absent_score: float
    """The same for an index that lacks the right fact-checks; -inf if it would never answer."""
    absent_top: float = 0.0

    @property
    def right_score(self) -> float:
        return self.answer[1] if self.answer and self.answer[0] in self.answers else -math.inf


def run_post(
    matcher: Matcher,
    post: Post,
    analysis: Analysis,
    answers: frozenset[str],
    through_posts: bool = True,
    reviewer: Reviewer | None = None,
) -> Outcome:
    def hits(request: Request) -> Sequence[Hit]:
        answer = matcher.answer(post, analysis, request)
        if reviewer:
            known, answer = answer.warnings, reviewer(post, analysis, answer, request)
            if failures := answer.warnings[len(known) :]:
                raise ModelError(failures[0].partition(". ")[0])  # Figures without it would pass for its own.
        return answer.hits

    request = Request(DEPTH, weak_too=True, through_posts=through_posts)
    present, absent = hits(request), hits(replace(request, without=answers))
    wrong = _answer(absent)
    return Outcome(
        answers=answers,
        ranking=[(hit.id, hit.score) for hit in present],
        answer=_answer(present),
        absent_score=wrong[1] if wrong else -math.inf,
        absent_top=absent[0].score if absent else 0.0,
    )


def _answer(hits: Sequence[Hit]) -> tuple[str, float] | None:
    return next(((hit.id, hit.score) for hit in hits if not hit.why.cautions), None)


def summarise(outcomes: Sequence[Outcome], threshold: float | None = None) -> dict[str, Figure]:
    """With the threshold of `same`, also what happens at it."""
    by_post = [ranking_measures([id for id, _ in each.ranking], each.answers) for each in outcomes]
    figures = {name: mean_of([measures[name] for measures in by_post]) for name in by_post[0]}
    right, absent = [each.right_score for each in outcomes], [each.absent_score for each in outcomes]
    figures["right_at_5%_false_alarms"] = right_at_false_alarms(right, absent)
    if threshold is not None:
        figures["rightly_same"] = mean_of([score >= threshold for score in right])
        figures["same_when_absent"] = mean_of([score >= threshold for score in absent])
    return figures
