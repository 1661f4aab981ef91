"""Which persons, places, events, dates and numbers of a post disagree with its evidence."""

from typing import NamedTuple

from dejacheck.rerank.network import Network
from dejacheck.verify.dossier import Dossier
from dejacheck.verify.suspects import Suspect, suspects_in

LIKELY = 0.5
_MOST_MISMATCHES = 3


class Mismatch(NamedTuple):
    suspect: Suspect
    confidence: float


def mismatches_in(dossier: Dossier, network: Network) -> list[Mismatch]:
    """The likeliest first, and each entity of either side once."""
    suspects = list(suspects_in(dossier))
    judged = map(Mismatch, suspects, network.probabilities([each.features for each in suspects]))
    kept: list[Mismatch] = []
    used: set[str] = set()
    for mismatch in sorted(judged, key=lambda each: -each.confidence):
        names = {mismatch.suspect.posted.text.lower(), mismatch.suspect.claimed.text.lower()}
        if mismatch.confidence >= LIKELY and not names & used:
            kept.append(mismatch)
            used |= names
    return kept[:_MOST_MISMATCHES]
