"""Answers a post from one generation of the index."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import one_blas_thread
from dejacheck.indexer.drafts import item_links
from dejacheck.indexer.indexer import LOADING
from dejacheck.models.adapter import Adapter
from dejacheck.records import Answer, FactCheck, Filters, Hit, Judgement, Post, Status, StoredPost
from dejacheck.rerank.copies import group_numbers, is_copy
from dejacheck.rerank.judge import Evidence, Judge, has_few_words
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.scoring import Scored, Scorer
from dejacheck.rerank.shipped import load_denial_detector, load_ranker
from dejacheck.search.probe import make_probe, sections
from dejacheck.store.protocol import Candidate, Entry, Generation
from dejacheck.text.links import find_links

EMPTY_INDEX = "The index is empty. Fill it with `dejacheck index FILE`, or try --demo."
_HALF_LOADED = "The index is still loading, or a load was cut short: fact-checks may be missing."
_NOTHING_TO_SEARCH = "The post holds no words, and no link that the index knows."
_PICTURES_SKIPPED = "Pictures were skipped: this version reads text and links only."

_CONFIRMED_POSTS = 5

_Found = tuple[FactCheck, Evidence]


@dataclass(frozen=True)
class Request:
    k: int = 10
    weak_too: bool = False
    filters: Filters = field(default_factory=Filters)
    without: Collection[str] = ()
    """Ids to treat as absent from the index, to measure false alarms."""
    through_posts: bool = True


def status_of(hits: Sequence[Judgement], readable: bool) -> Status:
    matches = {hit.match for hit in hits}
    if "same" in matches:
        return "checked"
    return "related" if "related" in matches else "not_found" if readable else "unreadable"


class Matcher:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        settings = generation.settings
        self.scorer = Scorer(Adapter.from_bytes(settings.weights.adapter), load_ranker(settings))
        self.judge = Judge(self.scorer, load_denial_detector(settings))

    def answer(self, post: Post, passages: Sequence[Passage], request: Request) -> Answer:
        with self.generation.snapshot(), one_blas_thread:
            hits = _Search(self, post, passages, request).hits()
            warnings = {
                EMPTY_INDEX: not self.generation.checks.count(),
                _HALF_LOADED: self.generation.note(LOADING),
                _PICTURES_SKIPPED: post.images,
                _NOTHING_TO_SEARCH: not passages and not hits,
            }
        return Answer(
            id=post.id,
            status=status_of(hits, readable=bool(passages)),
            warnings=tuple(warning for warning, applies in warnings.items() if applies),
            hits=tuple(hits),
        )


class _Search:
    """One post's three ways to a fact-check: its text, its links, and confirmed posts like it."""

    def __init__(self, matcher: Matcher, post: Post, passages: Sequence[Passage], request: Request) -> None:
        self._checks, self._posts = matcher.generation.checks, matcher.generation.posts
        self._scorer, self._judge = matcher.scorer, matcher.judge
        self._request = request
        self._text = Stack(passages) if passages else None
        # Twice as many as asked for, since some may be copies.
        self._by_text = self._scorer.best_by_record(
            passages, self._checks, request.filters, 2 * request.k, request.without
        )
        self._links = item_links(*find_links(post.text))
        linked = self._checks.linked(self._links, request.filters) if self._links else []
        self._by_link = [id for id in linked if id not in request.without]
        self._by_post = (
            self._confirmed_posts(passages) if request.through_posts and self._posts.count() else {}
        )

    def hits(self) -> list[Hit]:
        kept: list[_Found] = []
        for most, check in self._most_promising():
            if len(kept) >= self._request.k and most <= kept[self._request.k - 1][1].score:
                break
            evidence = self._evidence(check)
            if self._request.weak_too or evidence.score >= RELATED or evidence.listed:
                kept = self._with(kept, (check, evidence))
        kept = self._held_back(kept[: self._request.k])
        judgements = [self._judge.conclude(evidence) for _, evidence in kept]
        groups = group_numbers([self._lead(check.id) for check, _ in kept], self._scorer)
        return [
            Hit.model_construct(**dict(check), **dict(judgement), group=group)
            for (check, _), judgement, group in zip(kept, judgements, groups, strict=True)
        ]

    def _confirmed_posts(self, passages: Sequence[Passage]) -> dict[str, tuple[Scored, Stack]]:
        found = self._scorer.best_by_record(passages, self._posts, Filters(), 1, only_confirmed=True)
        closest = sorted(found.values(), key=lambda each: -each.score)[:_CONFIRMED_POSTS]
        entries = self._posts.entries([each.candidate.id for each in closest])
        matches = [
            (self._either_way(each, entries[each.candidate.id]), entries[each.candidate.id])
            for each in closest
        ]
        return {
            check: (scored, Stack(entry.passages))
            for scored, entry in sorted(matches, key=lambda each: each[0].score)
            if scored.score >= RELATED
            for check in StoredPost.model_validate_json(entry.document).factchecks
            if check not in self._request.without
        }

    def _either_way(self, scored: Scored, stored: Entry) -> Scored:
        """The ranker expects the post to be the wordier of the two. Here either may be."""
        if scored.score < RELATED / 10 or len(scored.post) > 1:
            return scored
        probe = make_probe(next(sections(stored.passages)), self._posts)
        [reverse] = self._scorer.score(
            probe, [Candidate("", 0, scored.post.passages[0])], self._posts.count()
        )
        return scored._replace(score=max(scored.score, reverse.score))

    def _most_promising(self) -> Iterator[tuple[float, FactCheck]]:
        """Records, each with the most that it can score, highest first."""
        most = {id: scored.score for id, scored in self._by_text.items()}
        most |= {id: max(scored.score, most.get(id, 0)) for id, (scored, _) in self._by_post.items()}
        most |= dict.fromkeys(self._by_link, 1.0)
        floor = 0 if self._request.weak_too or (self._text and has_few_words(self._text)) else RELATED
        for id in sorted((id for id in most if most[id] >= floor), key=lambda id: (-most[id], id)):
            if document := self._checks.documents([id], self._request.filters).get(id):
                yield most[id], FactCheck.model_validate_json(document)

    def _evidence(self, check: FactCheck) -> Evidence:
        direct = self._by_text.get(check.id)
        evidence = self._judge.by_text(check, direct) if direct else Evidence(0.0)
        if check.id in self._by_post:
            indirect = self._judge.through_post(check, self._lead(check.id), *self._by_post[check.id])
            # A person's confirmation outweighs our doubts about the wording.
            if indirect.score > evidence.score or (evidence.why.cautions and self._judge.is_same(indirect)):
                shown = {"words": evidence.why.words, "meaning": evidence.why.meaning}
                evidence = replace(indirect, why=indirect.why.model_copy(update=shown))
        if check.id in self._by_link:
            known = item_links(check.url, *check.appearances)
            link = next(link for link in known if link in self._links)
            evidence = self._judge.with_link(check, evidence, link, self._text)
        return evidence

    def _lead(self, id: str) -> Passage | None:
        scored = self._by_text.get(id)
        if scored and scored.candidate.position == 0:
            return scored.candidate.passage
        return next(iter(self._checks.entries([id])[id].passages), None)

    @staticmethod
    def _with(kept: list[_Found], new: _Found) -> list[_Found]:
        """Best first. Of two copies, the one with a claim and a rating stays if it matches at all."""

        def worth(found: _Found) -> tuple[object, ...]:
            check, evidence = found
            return evidence.score >= RELATED, bool(check.rating), bool(check.claim), evidence.score

        copy = next((found for found in kept if is_copy(found[0], new[0])), None)
        if copy and worth(copy) >= worth(new):
            return kept
        return sorted(
            [*(found for found in kept if found is not copy), new], key=lambda found: -found[1].score
        )

    def _held_back(self, kept: list[_Found]) -> list[_Found]:
        """A denial that shows against one wording of a claim may not show against another, or in another
        language. So once a post contradicts a hit, none that matches it less well is `same`."""
        contradicted = max(
            (self._raw_score(check.id) for check, each in kept if each.contradicted), default=0.0
        )
        return [
            (check, each.cautioned("the post contradicts a closer match"))
            if self._scorer.ranker.same <= each.score < contradicted and not each.why.cautions
            else (check, each)
            for check, each in kept
        ]

    def _raw_score(self, id: str) -> float:
        return 2.0 if id in self._by_link or id not in self._by_text else self._by_text[id].score
