"""Answers a post from one generation of the index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from dejacheck.analysis.analyser import Analysis
from dejacheck.arrays import one_blas_thread
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.indexer import LOADING, bounded
from dejacheck.indexer.publishers import PUBLISHERS, Publishers
from dejacheck.records import Answer, FactCheck, Hit, Judgement, Post, Status
from dejacheck.rerank.copies import group_numbers, is_copy
from dejacheck.rerank.inquiry import Inquiry, Request
from dejacheck.rerank.judge import Evidence, Judge
from dejacheck.rerank.picture_judge import PictureJudge
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.scoring import Scorer
from dejacheck.rerank.shipped import load_denial_detector, load_picture_ranker, load_ranker
from dejacheck.sources.access import Access
from dejacheck.store.protocol import Generation
from dejacheck.text.links import site_name
from dejacheck.text.ratings import verdict_of

EMPTY_INDEX = (
    "The index is empty. Fill it with `dejacheck pull datacommons` or `dejacheck index FILE`, or try --demo."
)
UNTRUSTED = "its site is not one that you trust"
_HALF_LOADED = "The index is still loading, or a load was cut short: fact-checks may be missing."
_NOTHING_TO_SEARCH = (
    "The post holds no words, no picture with anything in it, and no link that the index knows."
)
_TEXT_WORK, _PICTURE_WORK = 16, 112  # 64 texts at once, or 8 pictures.


_Found = tuple[FactCheck, Evidence]


def status_of(hits: Sequence[Judgement], readable: bool) -> Status:
    matches = {hit.match for hit in hits}
    if "same" in matches:
        return "checked"
    return "related" if "related" in matches else "not_found" if readable else "unreadable"


def in_workloads(posts: Iterable[Post]) -> Iterator[list[Post]]:
    return bounded(posts, lambda post: _TEXT_WORK + _PICTURE_WORK * len(post.images))


class Matcher:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self.analyst = Analyst(generation)
        self.scorer = Scorer(self.analyst.adapter, load_ranker(generation.settings))
        self.judge = Judge(self.scorer, load_denial_detector(generation.settings))

    @cached_property
    def picture_judge(self) -> PictureJudge:
        return PictureJudge(self.judge, load_picture_ranker(self.generation.settings))

    def answers(
        self, posts: Iterable[Post], request: Request, access: Access
    ) -> Iterator[tuple[Analysis, Answer]]:
        for batch in in_workloads(posts):
            for post, analysis in zip(batch, self.analyst.analyse_posts(batch, access), strict=True):
                yield analysis, self.answer(post, analysis, request)

    def answer(self, post: Post, analysis: Analysis, request: Request) -> Answer:
        with self.generation.snapshot(), one_blas_thread:
            notes = self.generation.notes([LOADING, PUBLISHERS])
            publishers = Publishers.from_note(notes.get(PUBLISHERS))
            request = replace(
                request, filters=request.filters.model_copy(update={"blocked": publishers.blocked})
            )
            hits = self._hits(Inquiry(self, post, analysis, request), request, publishers)
            warnings = {
                EMPTY_INDEX: not self.generation.checks.count(),
                _HALF_LOADED: LOADING in notes,
                _NOTHING_TO_SEARCH: not (analysis.is_readable or hits or analysis.warnings),
            }
        texts = dict(
            zip(
                analysis.numbers,
                (picture.text(with_stamps=True) for picture in analysis.pictures),
                strict=True,
            )
        )
        return Answer(
            id=post.id,
            status=status_of(hits, analysis.is_readable),
            warnings=(*analysis.warnings, *(warning for warning, applies in warnings.items() if applies)),
            hits=tuple(hits),
            picture_texts=tuple(texts.get(number, "") for number in range(len(post.images))),
        )

    def _hits(self, inquiry: Inquiry, request: Request, publishers: Publishers) -> list[Hit]:
        kept: list[_Found] = []
        for most, check in inquiry.most_promising():
            if len(kept) >= request.k and most <= kept[request.k - 1][1].score:
                break
            if request.as_it_was and check.updated and check.updated.toordinal() > request.filters.days[1]:
                continue
            evidence = inquiry.evidence(check)
            if publishers.trusted and publishers.doubts(site_name(check.url)):
                evidence = evidence.cautioned(UNTRUSTED)
            if request.weak_too or evidence.score >= RELATED or evidence.listed:
                kept = _with(kept, (check, evidence))
        kept = self._held_back(kept[: request.k], inquiry)
        groups = group_numbers([inquiry.lead(check.id) for check, _ in kept], self.scorer)
        return [
            Hit.model_construct(
                **dict(check),
                **dict(self.judge.conclude(evidence)),
                group=group,
                site=site_name(check.url) or None,
                verdict=verdict_of(check.rating),
            )
            for (check, evidence), group in zip(kept, groups, strict=True)
        ]

    def _held_back(self, kept: list[_Found], inquiry: Inquiry) -> list[_Found]:
        """A denial that shows against one wording of a claim may not show against another, or in another
        language. So once a post contradicts a hit, none that matches it less well is `same`."""
        contradicted = max(
            (inquiry.closeness(check.id) for check, each in kept if each.contradicted), default=0.0
        )
        return [
            (check, each.cautioned("the post contradicts a closer match"))
            if self.scorer.ranker.same <= each.score < contradicted and not each.why.cautions
            else (check, each)
            for check, each in kept
        ]


def _with(kept: list[_Found], new: _Found) -> list[_Found]:
    """Best first. Of two copies, the one with a claim and a rating stays if it matches at all."""

    def worth(found: _Found) -> tuple[object, ...]:
        check, evidence = found
        return evidence.score >= RELATED, bool(check.rating), bool(check.claim), evidence.score

    copy = next((found for found in kept if is_copy(found[0], new[0])), None)
    if copy and worth(copy) >= worth(new):
        return kept
    return sorted([*(found for found in kept if found is not copy), new], key=lambda found: -found[1].score)
