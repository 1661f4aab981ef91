"""From ratings, stances and findings to one verdict. No language model has a part in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dejacheck.rerank.judge import LINKS_TO_THE_CHECK
from dejacheck.rerank.matcher import UNTRUSTED
from dejacheck.verify.consistency import Mismatch
from dejacheck.verify.context import Reuse
from dejacheck.verify.dossier import Dossier
from dejacheck.verify.findings import Citations
from dejacheck.verify.reach import are_one_claim, asks, is_negative, rates_the_post
from dejacheck.verify.report import Cited, Finding, Outcome

_ABOUT_THIS_CLAIM = 0.3
_SURE_MISMATCH = 0.9
_OTHER_SETTING = 0.7
_INFERRED = 0.8
"""How much of its confidence a verdict keeps that no publisher gave."""
_RATINGS_SHOWN = 3


@dataclass
class Ruling:
    findings: list[Finding]
    hits: list[Cited] = field(default_factory=list)
    """Those whose ratings are quoted."""
    verdict: Outcome = "unverified"
    confidence: float = 0.0
    rests_on: Finding | None = None
    """None if it rests on the hits."""
    is_partial: bool = False
    """A rated hit is `same`, but its rating does not carry over to these very words."""


def rule(
    dossier: Dossier, mismatches: Sequence[Mismatch], reuses: Sequence[Reuse], citations: Citations
) -> Ruling:
    hits = [hit for hit in dossier.hits if not hit.reference and UNTRUSTED not in hit.why.cautions]
    by_mismatch, by_reuse = list(map(citations.mismatch, mismatches)), list(map(citations.reuse, reuses))
    ruling = Ruling(by_reuse + by_mismatch)
    if covering := [hit for hit in hits if hit.match == "same" and not _is_refuted(hit, mismatches)]:
        _inherit(ruling, dossier, _with_their_group(covering, hits), citations)
        # The words may be true and the picture from elsewhere. A false claim stays false.
        if ruling.verdict != "true" or not by_reuse:
            return ruling
        ruling.verdict, ruling.confidence = "unverified", 0.0
    elif opposed := [hit for hit in hits if _is_opposed(dossier, hit)]:
        ruling.findings.insert(0, citations.opposite(opposed[0]))
        ruling.hits = opposed[:_RATINGS_SHOWN]
        return ruling
    everything: list[Reuse | Mismatch] = [*reuses, *mismatches]
    for found, finding in zip(everything, [*by_reuse, *by_mismatch], strict=True):
        account = found.account if isinstance(found, Reuse) else found.suspect.account
        if account.hit and (verdict := _inferred(dossier, found, account.hit, len(mismatches))):
            ruling.verdict, ruling.rests_on = verdict, finding
            ruling.confidence = _INFERRED * finding.confidence
            break
    cited = (citations.hits[number - 1] for each in ruling.findings for number in each.evidence)
    ruling.hits = list(
        {id(hit): hit for hit in (*ruling.hits, *cited) if hit.rating and not hit.reference}.values()
    )
    return ruling


def _is_refuted(hit: Cited, mismatches: Sequence[Mismatch]) -> bool:
    """A hoax is a hoax in many wordings, but a true claim is true only as it stands."""
    least = 0 if hit.verdict == "true" else _SURE_MISMATCH
    return any(
        each.confidence >= least
        for each in mismatches
        if (other := each.suspect.account.hit) is hit
        or (other and hit.group and other.group == hit.group and hit.verdict == "true")
    )


def _with_their_group(covering: list[Cited], hits: Sequence[Cited]) -> list[Cited]:
    """Another publisher's check of the same claim may just miss `same`, and must still be heard."""
    groups = {hit.group for hit in covering} - {None}
    return covering + [
        hit for hit in hits if hit.match == "related" and hit.group in groups and not hit.why.cautions
    ]


def _inherit(ruling: Ruling, dossier: Dossier, hits: list[Cited], citations: Citations) -> None:
    rated = {hit.verdict: hit for hit in reversed(hits) if hit.verdict != "unknown"}
    ruling.hits = list({id(hit): hit for hit in (*hits[:_RATINGS_SHOWN], *rated.values())}.values())
    # Otherwise the post makes several claims.
    if is_disputed := len(rated) > 1 and are_one_claim(dossier, list(rated.values())):
        ruling.findings.insert(0, citations.disagreement(sorted(rated.values(), key=citations.number)))
    deciding = [hit for hit in rated.values() if hit.match == "same" and rates_the_post(dossier, hit)]
    if not deciding:
        ruling.is_partial = bool(rated)
    elif not (is_disputed and "true" in rated):
        # Where two say false and misleading, both agree on the milder. So does a hoax beside a truth.
        ruling.verdict = (
            "misleading"
            if len(rated) > 1
            else "true"
            if "true" in rated
            else "false"
            if "false" in rated
            else "misleading"
        )
        ruling.confidence = max(hit.score for hit in deciding) * (_INFERRED if len(rated) > 1 else 1)


def _is_opposed(dossier: Dossier, hit: Cited) -> bool:
    if LINKS_TO_THE_CHECK in hit.why.cautions:
        return True
    return hit.stance == "denies" and hit.score >= _ABOUT_THIS_CLAIM and not asks(dossier)


def _inferred(dossier: Dossier, found: Reuse | Mismatch, hit: Cited, mismatches: int) -> Outcome | None:
    if hit.stance == "denies" or is_negative(dossier):
        return None  # "This photo is not from Turkey."
    if dossier.post.date and hit.date and hit.why.picture and dossier.post.date < hit.date:
        return None  # The post may be the picture's origin.
    if isinstance(found, Reuse) or (
        hit.why.picture and found.suspect.claimed.kind in ("place", "date", "event")
    ):
        return "out_of_context" if found.confidence >= _OTHER_SETTING else None
    # Differing from a hoax proves nothing. With another name, the post may be about another event.
    is_reliable = hit.reference or hit.verdict == "true"
    is_one_event = mismatches == 1 and found.suspect.claimed.value is not None and hit.match != "weak"
    return "misleading" if is_reliable and is_one_event and found.confidence >= _SURE_MISMATCH else None
