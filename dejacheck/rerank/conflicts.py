"""Finds a post that tells a checked story with another person, place, number or order of roles."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dejacheck.rerank.pair import Pair, Sentence, Token
from dejacheck.text import cues
from dejacheck.text.spelling import fold

# Retellings add and drop names freely. Only in sentences that otherwise run alike is a name exchanged.
_SHARED_OF_CLAIM = 0.65
_SHARED_OF_POST = 0.5
_NEARLY_ALL = 0.8
_SOUNDS_ALIKE = 200


class _Slot(NamedTuple):
    """A name or number that the other text lacks, with the nearest shared words around it."""

    surface: str
    is_number: bool
    neighbours: frozenset[int]
    part_of: frozenset[tuple[int, int]]
    """The shared names that it stands right beside, and on which side: "Emmanuel" in "Emmanuel Macron"."""
    is_all_that_differs: bool


def find_conflict(pair: Pair) -> str | None:
    return _other_detail(pair) or _swapped_roles(pair) or _hedged(pair)


def _swapped_roles(pair: Pair) -> str | None:
    """ "Police attacked protesters" and "protesters attacked police" have all their words in common."""
    for claim, at in itertools.product(pair.claim_sentences, pair.core):
        post = pair.post_sentences[at]
        theirs, mine = (
            {token.id: token for token in each.tokens if token.word.is_content} for each in (claim, post)
        )
        claim_order, post_order = [id for id in theirs if id in mine], [id for id in mine if id in theirs]
        moved = [place for place, id in enumerate(claim_order) if id != post_order[place]]
        if len(moved) != 2 or moved[1] - moved[0] < 2 or len(claim_order) < _NEARLY_ALL * len(theirs):
            continue
        if _words(claim) & cues.PASSIVE == _words(post) & cues.PASSIVE:
            one, other = (
                post.text[token.start : token.end] for token in (mine[post_order[place]] for place in moved)
            )
            return f"“{one}” and “{other}” have changed places"
    return None


def _words(sentence: Sentence) -> set[str]:
    return {fold(sentence.text[token.start : token.end]) for token in sentence.tokens}


def _hedged(pair: Pair) -> str | None:
    if any(
        token.word.english in cues.HEDGES for sentence in pair.claim_sentences for token in sentence.tokens
    ):
        return None
    for text, tokens in (pair.post_sentences[at] for at in pair.core):
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if (
                token.word.english in cues.HEDGES
                and {before.id, after.id} <= pair.post_ids_met
                and not after.word.is_number
            ):
                return f"the post says “{text[token.start : token.end]}” and the claim does not"
    return None


def _other_detail(pair: Pair) -> str | None:
    """Word vectors cannot tell Porto from Lagos in one sentence, so only spelling, gloss and sound count."""
    post_ids, found_ids = pair.post.words["stem"], pair.found.words["stem"]
    spelt = pair.met_lexically | (pair.alignment.sound >= _SOUNDS_ALIKE)
    lacking_in_post = set(found_ids[~spelt.any(axis=0)].tolist())
    in_claim = list(_slots(pair.claim_sentences, lacking_in_post, pair.claim_ids_met, _SHARED_OF_CLAIM))
    if not in_claim:
        return None
    lacking_in_record = set(post_ids[~spelt.any(axis=1)].tolist())
    core = [pair.post_sentences[at] for at in pair.core]
    mine, theirs = pair.met.nonzero()
    partners = set(zip(post_ids[mine].tolist(), found_ids[theirs].tolist(), strict=True))
    for posted in _slots(core, lacking_in_record, pair.post_ids_met, _SHARED_OF_POST):
        for claimed in in_claim:
            if _takes_the_place(posted, claimed, partners):
                return f"the post says “{posted.surface}” where the claim says “{claimed.surface}”"
    return None


def _takes_the_place(posted: _Slot, claimed: _Slot, partners: set[tuple[int, int]]) -> bool:
    if posted.is_number != claimed.is_number or posted.part_of != claimed.part_of:
        return False
    is_abbreviation = any(slot.surface.isupper() for slot in (posted, claimed))
    if is_abbreviation and posted.surface[0] == claimed.surface[0]:
        return False
    if posted.is_all_that_differs and claimed.is_all_that_differs:
        return True  # Wherever it stands, since a translation changes the order.
    return any((one, other) in partners for one in posted.neighbours for other in claimed.neighbours)


def _slots(
    sentences: Sequence[Sentence], lacking: set[int], met: set[int], least_shared: float
) -> Iterator[_Slot]:
    for text, tokens in sentences:
        content = [token for token in tokens if token.word.is_content]
        open_places = [token for token in content if token.id in lacking and _is_specific(token, text)]
        rest = [token for token in content if token not in open_places]
        share = sum(token.id in met for token in rest) / max(len(rest), 1)
        if share < least_shared:
            continue
        for token in open_places:
            before = [other for other in rest if other.start < token.start][-1:]
            after = [other for other in rest if other.start > token.start][:1]
            shared = [other for other in before + after if other.id in met]
            part_of = (
                (other.id, other.start > token.start)
                for other in shared
                if token.word.is_name and other.word.is_name and _touch(token, other, text)
            )
            neighbours = frozenset(other.id for other in shared)
            yield _Slot(
                text[token.start : token.end],
                token.word.is_number,
                neighbours,
                frozenset(part_of),
                share >= _NEARLY_ALL,
            )


def _is_specific(token: Token, text: str) -> bool:
    """A name in lower case counts only where the writer capitalises nothing."""
    is_written_as_name = not text[token.start].islower() or text[1:].islower()
    is_fragment = len(token.word.roman) < 4 and not text[token.start].isupper()
    return token.word.is_number or (token.word.is_name and is_written_as_name and not is_fragment)


def _touch(one: Token, other: Token, text: str) -> bool:
    """Two capitalised words in a row. In a script without capitals, neighbours are as often two names."""
    gap = max(one.start, other.start) - min(one.end, other.end)
    return gap == 1 and text[one.start].isupper() and text[other.start].isupper()
