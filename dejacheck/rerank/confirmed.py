"""What people decided about stored posts, applied to a post that is like one of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Passage, Stack
from dejacheck.records import FactCheck, Filters, StoredPost, Why
from dejacheck.rerank.judge import Evidence
from dejacheck.rerank.picture_judge import Comparison
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.scoring import Scored
from dejacheck.rerank.sightings import Sighting, find_sightings
from dejacheck.search.probe import make_probe, sections
from dejacheck.store.protocol import Candidate, Entry

if TYPE_CHECKING:
    from dejacheck.rerank.matcher import Matcher

_CLOSEST = 5
_PRIVATE_DOUBT = "the post differs from the confirmed one"


class ConfirmedPosts:
    """No word or picture of a stored post is ever shown."""

    def __init__(self, matcher: "Matcher", analysis: Analysis) -> None:
        self._matcher, self._analysis, self._posts = matcher, analysis, matcher.generation.posts
        self._by_text: dict[str, tuple[Scored, Stack]] = {}
        self._by_picture: dict[str, Sighting] = {}
        self._refused: set[str] = set()
        self._text_scores: dict[str, float] = {}
        self._find_by_text()
        if "pictures" in analysis.points:
            sightings = find_sightings(
                analysis, self._posts, Filters(), (), (), _CLOSEST, only_confirmed=True
            )
            for sighting in filter(lambda each: each.overlap, sightings.values()):
                post = self._decided(sighting.entry)
                self._by_picture |= dict.fromkeys(post.factchecks, sighting)
                self._note_refusals(sighting.entry, post, is_same_picture=True)

    def most(self) -> dict[str, float]:
        """The most that each fact-check can score this way."""
        return {id: scored.score for id, (scored, _) in self._by_text.items()} | dict.fromkeys(
            self._by_picture, 1.0
        )

    def applied(self, check: FactCheck, evidence: Evidence, lead: Callable[[], Passage | None]) -> Evidence:
        judge = self._matcher.judge
        if check.id in self._refused:
            return replace(evidence, contradicted=True).cautioned(
                "a post like this was marked as not the same", judge.doubtful
            )
        found = (
            [judge.through_post(check, lead(), *self._by_text[check.id])] if check.id in self._by_text else []
        )
        if check.id in self._by_picture:
            found.append(self._through_picture(self._by_picture[check.id], check, lead()))
        if len(found) > 1 and found[0].contradicted:
            found.pop()
        for indirect in found:
            # A person's confirmation outweighs our doubts about the wording.
            if indirect.score > evidence.score or (evidence.why.cautions and judge.is_same(indirect)):
                picture = evidence.why.picture or indirect.why.picture
                evidence = indirect.explained(
                    words=evidence.why.words, meaning=evidence.why.meaning, picture=picture
                )
        return evidence

    def _through_picture(self, sighting: Sighting, check: FactCheck, lead: Passage | None) -> Evidence:
        comparison = Comparison(self._analysis, sighting, self._matcher.scorer.adapter)
        by_text = Evidence(min(self._text_scores.get(sighting.entry.id, 0), self._matcher.judge.doubtful))
        evidence = self._matcher.picture_judge.with_picture(by_text, comparison, worded_as_claim=True)
        if not evidence.why.picture:
            return Evidence(0.0)
        picture = evidence.why.picture.model_copy(update={"image": None, "region": None})
        why = Why(
            via_confirmed_post=True, picture=picture, cautions=(_PRIVATE_DOUBT,) * bool(evidence.why.cautions)
        )
        evidence = replace(evidence, why=why)
        typed = next(sections(self._analysis.typed), None)
        return self._matcher.judge.unless_denied(evidence, Stack(typed), lead, check) if typed else evidence

    def _find_by_text(self) -> None:
        scorer = self._matcher.scorer
        found = scorer.best_by_record(self._analysis.passages, self._posts, Filters(), 1, only_confirmed=True)
        closest = sorted(found.values(), key=lambda each: -each.score)[:_CLOSEST]
        entries = self._posts.entries([each.candidate.id for each in closest])
        matches = [
            (self._either_way(each, entry), entry)
            for each in closest
            if (entry := entries.get(each.candidate.id))
        ]
        for scored, entry in sorted(matches, key=lambda each: each[0].score):
            self._text_scores[entry.id] = scored.score
            post = self._decided(entry)
            if scored.score >= RELATED:
                self._by_text |= dict.fromkeys(post.factchecks, (scored, Stack(entry.passages)))
            self._note_refusals(entry, post, is_same_picture=False)

    def _note_refusals(self, entry: Entry, post: StoredPost, is_same_picture: bool) -> None:
        """A refused post is usually a near miss of the claim, so its refusal holds only for its own words."""
        has_pictures = bool(self._analysis.pictures or entry.pictures)
        if _words(self._analysis.typed) == _words(entry.analysis.typed) and (
            is_same_picture
            or not has_pictures
            or (self._analysis.pictured and _words(self._analysis.passages) == _words(entry.passages))
        ):
            self._refused |= set(post.not_factchecks)

    def _either_way(self, scored: Scored, stored: Entry) -> Scored:
        """The ranker expects the post to be the wordier of the two. Here either may be."""
        if scored.score < RELATED / 10 or len(scored.post) > 1:
            return scored
        probe = make_probe(next(sections(stored.passages)), self._posts)
        [reverse] = self._matcher.scorer.score(
            probe, [Candidate("", 0, scored.post.passages[0])], self._posts.count()
        )
        return scored._replace(score=max(scored.score, reverse.score))

    @staticmethod
    def _decided(entry: Entry) -> StoredPost:
        return StoredPost.model_validate_json(entry.document)


def _words(passages: Sequence[Passage]) -> set[bytes]:
    return {word for passage in passages for word in passage.wording.split()}
