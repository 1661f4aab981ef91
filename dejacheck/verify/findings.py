"""What the stages found, in words, each with the evidence that it rests on."""

from collections.abc import Sequence

from dejacheck.records import Hit
from dejacheck.rerank.judge import LINKS_TO_THE_CHECK
from dejacheck.rerank.stance import CALLS_IT_FALSE
from dejacheck.verify.consistency import Mismatch
from dejacheck.verify.context import Reuse
from dejacheck.verify.entities import Entity
from dejacheck.verify.report import Cited, Finding, Side

_LONGEST_QUOTE = 200


class Citations:
    """Numbers the evidence: the hits worth a look, then any weak one that a finding rests on."""

    def __init__(self, hits: Sequence[Cited]) -> None:
        self.hits = [hit for hit in hits if hit.match != "weak"]

    def number(self, hit: Cited) -> int:
        if not any(each is hit for each in self.hits):
            self.hits.append(hit)
        return next(number for number, each in enumerate(self.hits, 1) if each is hit)

    def source(self, hit: Cited) -> str:
        """ "Example Desk (2012-10-30) [2]"."""
        name = _short(hit.publisher or hit.site or ("The reference set" if hit.reference else "A fact-check"))
        return f"{name}{f' ({hit.date})' if hit.date else ''} [{self.number(hit)}]"

    def rated(self, hit: Cited) -> str:
        if hit.rating and not hit.reference:
            return f"{self.source(hit)} rated {_subject(hit)} as “{_short(hit.rating)}”."
        return f"{self.source(hit)} examines “{_short(hit.headline)}”, with no rating."

    def mismatch(self, mismatch: Mismatch) -> Finding:
        posted, claimed, account, _ = mismatch.suspect
        where = self.source(account.hit) if account.hit else "the text in its picture"
        text = (
            f"The post says “{posted.text}” where "
            f"{where}{', with the same picture,' * account.shows_the_picture}"
        )
        return Finding(
            kind="entity_mismatch",
            text=f"{text} says “{claimed.text}”.",
            confidence=round(mismatch.confidence, 3),
            evidence=(self.number(account.hit),) if account.hit else (),
            post=_side(posted),
            source=_side(claimed),
        )

    def reuse(self, reuse: Reuse) -> Finding:
        hit = reuse.account.hit
        assert hit
        return Finding(
            kind="reused_picture",
            text=f"{self.source(hit)} published this picture about another event: “{_short(hit.headline)}”.",
            confidence=round(reuse.confidence, 3),
            evidence=(self.number(hit),),
        )

    def opposite(self, hit: Cited) -> Finding:
        act = "denies the claim in"
        if LINKS_TO_THE_CHECK in hit.why.cautions:
            act = "shares the fact-check"
        elif CALLS_IT_FALSE in hit.why.cautions:
            act = "debunks the claim in"
        return Finding(
            kind="opposite_stance",
            text=f"The post {act} [{self.number(hit)}], so that rating is not the post's.",
            confidence=round(hit.score, 3),
            evidence=(self.number(hit),),
        )

    def disagreement(self, hits: Sequence[Cited]) -> Finding:
        numbers = tuple(map(self.number, hits))
        return Finding(
            kind="publishers_disagree",
            text=f"The ratings of {', '.join(f'[{number}]' for number in numbers)} disagree.",
            confidence=round(min(hit.score for hit in hits), 3),
            evidence=numbers,
        )


def _subject(hit: Hit) -> str:
    if hit.claim or not hit.headline:
        return f"“{_short(hit.claim)}”" if hit.claim else "the picture"
    return f"the claim in “{_short(hit.headline)}”"


def _side(entity: Entity) -> Side:
    start = max(entity.span.start - _LONGEST_QUOTE, 0)
    quote = entity.sentence.text[start : entity.span.stop + _LONGEST_QUOTE].strip()
    return Side(text=entity.text, kind=entity.kind, role=entity.role, quote=quote)


def _short(text: str) -> str:
    text = " ".join(text.split()).removesuffix(".")
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
