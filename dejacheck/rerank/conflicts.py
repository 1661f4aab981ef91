"""Finds a post that tells a checked story about another person, place or number."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dejacheck.rerank.pair import Pair, Sentence

_LEAST_SHARED = 0.6


class _Slot(NamedTuple):
    """A name or number that the other text lacks, with the nearest words around it that it has."""

    surface: str
    is_number: bool
    neighbours: frozenset[int]


def find_conflict(pair: Pair) -> str | None:
    """Word vectors cannot tell Porto from Lagos in one sentence, so only spelling, gloss and sound count."""
    post_ids, found_ids = pair.post.words["stem"], pair.found.words["stem"]
    if pair.met.any(axis=0)[pair.in_claim].sum() + 1 < _LEAST_SHARED * pair.in_claim.sum():
        return None
    lacking_in_post = set(found_ids[~pair.met_lexically.any(axis=0)].tolist())
    in_claim = list(_slots(pair.claim_sentences, lacking_in_post, pair.claim_ids_met))
    if not in_claim:
        return None
    lacking_in_record = set(post_ids[~pair.met_lexically.any(axis=1)].tolist())
    core = [pair.post_sentences[at] for at in pair.core]
    mine, theirs = pair.met.nonzero()
    partners = set(zip(post_ids[mine].tolist(), found_ids[theirs].tolist(), strict=True))
    for posted in _slots(core, lacking_in_record, pair.post_ids_met):
        for claimed in in_claim:
            in_its_place = any(
                (one, other) in partners for one in posted.neighbours for other in claimed.neighbours
            )
            if in_its_place and posted.is_number == claimed.is_number:
                return f"the post says “{posted.surface}” where the claim says “{claimed.surface}”"
    return None


def _slots(sentences: Sequence[Sentence], lacking: set[int], met: set[int]) -> Iterator[_Slot]:
    for text, tokens in sentences:
        content = [token for token in tokens if token.word.is_content]
        unmet = [token.id in lacking and (token.word.is_name or token.word.is_number) for token in content]
        for at, token in enumerate(content):
            if unmet[at]:
                before = [other.id for other, skip in zip(content[:at], unmet, strict=False) if not skip][-1:]
                after = [other.id for other, skip in zip(content[at:], unmet[at:], strict=True) if not skip][
                    :1
                ]
                yield _Slot(
                    text[token.start : token.end], token.word.is_number, frozenset(before + after) & met
                )
