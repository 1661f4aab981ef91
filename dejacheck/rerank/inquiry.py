"""One post's ways to a fact-check: its text, its links, its pictures, and confirmed posts like it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Passage, Stack
from dejacheck.models.images.encoder import SharedSpaceEncoder
from dejacheck.progress import in_batches
from dejacheck.records import FactCheck, Filters, Post
from dejacheck.rerank.confirmed import ConfirmedPosts
from dejacheck.rerank.descriptions import described
from dejacheck.rerank.judge import Evidence, has_few_words
from dejacheck.rerank.picture_judge import LOOK_ALIKE_SCORE, Comparison
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.scoring import Scored
from dejacheck.rerank.sightings import DEPTH, Sighting, find_sightings
from dejacheck.text.links import find_links, item_links

if TYPE_CHECKING:
    from dejacheck.rerank.matcher import Matcher

_TEXT_LEADERS = 8


@dataclass(frozen=True)
class Request:
    k: int = 10
    weak_too: bool = False
    filters: Filters = field(default_factory=Filters)
    without: Collection[str] = ()
    """Ids to treat as absent from the index, to measure false alarms."""
    through_posts: bool = True
    as_it_was: bool = False
    """Leave out what was changed after the filters' last day."""


class Inquiry:
    def __init__(self, matcher: "Matcher", post: Post, analysis: Analysis, request: Request) -> None:
        self._matcher, self._analysis, self._request = matcher, analysis, request
        self._checks, self._judge = matcher.generation.checks, matcher.judge
        self._text = Stack(analysis.typed) if analysis.typed else None
        self._by_text: dict[str, list[Scored]] = defaultdict(list)
        for wording in analysis.wordings:
            # Twice as many as asked for, since some may be copies.
            found = matcher.scorer.best_by_record(
                wording, self._checks, request.filters, 2 * request.k, request.without
            )
            for (id, _), scored in found.items():
                self._by_text[id].append(scored)
        self._links = item_links(*find_links(post.text))
        linked = self._checks.linked(self._links, request.filters) if self._links else []
        self._by_link = [id for id in linked if id not in request.without]
        self.sightings = self._sightings()
        self._described = self._descriptions()
        has_posts = request.through_posts and matcher.generation.posts.count()
        self._confirmed = ConfirmedPosts(matcher, analysis) if has_posts else None

    def most_promising(self) -> Iterator[tuple[float, FactCheck]]:
        """Records, each with the most that it can score, highest first."""
        most = {id: self.text_score(id) for id in self._by_text}
        others = [
            self._confirmed.most() if self._confirmed else {},
            {id: score for id, (score, _) in self._described.items()},
            {
                id: 1.0 if each.overlap or self.text_score(id) >= RELATED else LOOK_ALIKE_SCORE
                for id, each in self.sightings.items()
            },
            dict.fromkeys(self._by_link, 1.0),
        ]
        for scores in others:
            most |= {
                id: max(score, most.get(id, 0))
                for id, score in scores.items()
                if id not in self._request.without
            }
        floor = 0 if self._request.weak_too or (self._text and has_few_words(self._text)) else RELATED
        ids = sorted((id for id in most if most[id] >= floor), key=lambda id: (-most[id], id))
        for batch in in_batches(ids, self._request.k + 2):
            documents = self._checks.documents(batch, self._request.filters)
            yield from (
                (most[id], FactCheck.model_validate_json(documents[id])) for id in batch if id in documents
            )

    def evidence(self, check: FactCheck) -> Evidence:
        evidence = self.text_evidence(check)
        if check.id in self.sightings:
            comparison = self.comparison(check.id)
            evidence = self._matcher.picture_judge.with_picture(evidence, comparison, bool(check.claim))
        if check.id in self._described:
            score, joint = self._described[check.id]
            if score > evidence.score:
                evidence = replace(evidence, score=score).cautioned("the words only describe the picture")
            evidence = evidence.explained(joint=round(joint, 3))
        if self._confirmed:
            evidence = self._confirmed.applied(check, evidence, lambda: self.lead(check.id))
        if check.id in self._by_link:
            link = next(link for link in item_links(check.url, *check.appearances) if link in self._links)
            evidence = self._judge.with_link(check, evidence, link, self._text)
        return evidence

    def comparison(self, id: str) -> Comparison:
        is_seen_elsewhere = any(each.overlap for other, each in self.sightings.items() if other != id)
        return Comparison(self._analysis, self.sightings[id], self._matcher.scorer.adapter, is_seen_elsewhere)

    def text_evidence(self, check: FactCheck) -> Evidence:
        """The best of the post's wordings. A contradiction in any of them stands."""
        found = [(scored, self._judge.by_text(check, scored)) for scored in self._by_text.get(check.id, ())]
        if not found:
            return Evidence(0.0)
        scored, best = max(found, key=lambda each: (self._judge.is_same(each[1]), each[1].score))
        for other, evidence in found:
            if evidence.contradicted and evidence.score >= RELATED and not other.candidate.passage.in_picture:
                best = best.contradicted_by(evidence)
        if scored.candidate.passage.in_picture and best.score >= RELATED:
            best = self._judge.beside_claim(
                best, scored, self._checks.entries([check.id])[check.id].passages, check
            )
        if self._text and scored.post.passages[-1].in_picture and best.score >= RELATED:
            best = self._judge.under_caption(best, self._text, check)
        return best

    def text_score(self, id: str) -> float:
        return max((scored.score for scored in self._by_text.get(id, ())), default=0.0)

    def closeness(self, id: str) -> float:
        """A record that was reached by a link or a confirmed post is closer than any other."""
        is_by_post = id not in self._by_text and id not in self.sightings
        return 2.0 if id in self._by_link or is_by_post else self.text_score(id)

    def lead(self, id: str) -> Passage | None:
        for scored in self._by_text.get(id, ()):
            if scored.candidate.position == 0:
                return scored.candidate.passage
        entry = self.sightings[id].entry if id in self.sightings else self._checks.entries([id]).get(id)
        return next(iter(entry.passages), None) if entry else None

    def _sightings(self) -> dict[str, Sighting]:
        if "pictures" not in self._analysis.points:
            return {}
        request = self._request
        leaders: Sequence[str] = sorted(self._by_text, key=self.text_score, reverse=True)[:_TEXT_LEADERS]
        return find_sightings(
            self._analysis, self._checks, request.filters, leaders, request.without, max(DEPTH, request.k)
        )

    def _descriptions(self) -> dict[str, tuple[float, float]]:
        analyst = self._matcher.analyst
        if (
            analyst.place.reads_text
            and self._analysis.points
            and isinstance(encoder := analyst.image_encoder(), SharedSpaceEncoder)
        ):
            return described(
                self._analysis, self._checks, encoder, self._request.filters, self._request.without
            )
        return {}
