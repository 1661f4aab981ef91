"""A post with the evidence on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Passage
from dejacheck.models.adapter import Adapter
from dejacheck.records import Answer, Post
from dejacheck.verify.report import Cited
from dejacheck.verify.telling import Telling

_TEXT_WEIGHT, _PICTURE_WEIGHT = 0.6, 0.4


@dataclass(frozen=True, eq=False)
class Account:
    """What one source says: a record, or the text in the post's own picture."""

    hit: Cited | None
    passages: Sequence[Passage]
    score: float
    cosine: float
    without: Mapping[str, float] = field(default_factory=dict)
    """Its score for the post without an entity, by that entity's text."""

    @cached_property
    def lead(self) -> Telling:
        return Telling(self.passages[:1] if self.hit else self.passages)

    @cached_property
    def whole(self) -> Telling:
        return Telling(self.passages) if self.hit and len(self.passages) > 1 else self.lead

    @property
    def shows_the_picture(self) -> bool:
        return bool(self.hit and self.hit.why.picture)

    @property
    def relevance(self) -> float:
        return (
            _TEXT_WEIGHT * (max([self.score, *self.without.values()]) + self.cosine) / 2
            + _PICTURE_WEIGHT * self.shows_the_picture
        )


@dataclass(frozen=True)
class Dossier:
    post: Post
    analysis: Analysis
    answer: Answer
    """With weak hits too, since a changed name or another story lowers the score."""
    hits: Sequence[Cited]
    accounts: Sequence[Account]
    """Of trusted sources, the most relevant first."""
    adapter: Adapter

    @cached_property
    def telling(self) -> Telling:
        return Telling(self.analysis.passages)

    @cached_property
    def caption(self) -> Telling:
        return (
            Telling(self.analysis.typed) if self.analysis.pictured and self.analysis.typed else self.telling
        )
