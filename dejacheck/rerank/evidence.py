"""Hits as passages that another verifier can read."""

import datetime

from pydantic import BaseModel

from dejacheck.records import Answer, Hit, Match, Stance, Status, Verdict
from dejacheck.text.passages import split_passages
from dejacheck.text.words import describe, word_spans

_EXTRACT_WIDTH = 600
_SEARCHED_CHARACTERS = 30_000


class Passage(BaseModel, frozen=True):
    text: str
    """Says whose claim it quotes and how that was rated, so that a hoax is not read as a finding."""
    id: str
    url: str | None
    title: str | None
    publisher: str | None
    site: str | None
    date: datetime.date | None
    rating: str | None
    verdict: Verdict
    score: float
    match: Match
    stance: Stance


class ClaimEvidence(BaseModel, frozen=True):
    claim: str
    status: Status
    warnings: tuple[str, ...]
    passages: tuple[Passage, ...]


def evidence_of(claim: str, answer: Answer) -> ClaimEvidence:
    passages = (
        Passage(
            text=_text(claim, hit),
            **{name: getattr(hit, name) for name in Passage.model_fields.keys() - {"text"}},
        )
        for hit in answer.hits
    )
    return ClaimEvidence(
        claim=claim, status=answer.status, warnings=answer.warnings, passages=tuple(passages)
    )


def _text(claim: str, hit: Hit) -> str:
    source = (
        f"A fact-check by {hit.publisher or hit.site or 'an unnamed publisher'}"
        + f", of {hit.date}," * bool(hit.date)
    )
    subject = f"the claim “{hit.claim}”" if hit.claim else "a claim"
    lines = [
        f"{source} rated {subject} as “{hit.rating}”." if hit.rating else f"{source} examined {subject}.",
        hit.title and f"Headline: {hit.title}",
        hit.summary and f"Summary: {hit.summary}",
        hit.body and f"From the article: {hit.why.passage or _closest_part(claim, hit.body)}",
    ]
    return "\n".join(filter(None, lines))


def _closest_part(claim: str, body: str) -> str:
    def weights(text: str) -> dict[str, float]:
        words = (describe(text[start:end]) for start, end in word_spans(text))
        return {(word.glosses or (word.stem,))[0]: word.rarity for word in words if word.is_content}

    wanted = weights(claim)
    parts = split_passages(body[:_SEARCHED_CHARACTERS], _EXTRACT_WIDTH)
    return max(parts, key=lambda part: sum(wanted.get(stem, 0) for stem in weights(part)), default="")
