"""A post that is the claim, word for word. The fitted score is wary of short claims, so a rule steps in."""

from collections.abc import Iterator

from dejacheck.analysis.passage import Flag
from dejacheck.rerank.alignment import Alignment

_WORD_FOR_WORD = 0.99
_WITH_CHATTER = 0.9
_LEAST_CLAIM_WORDS = 3
_MOST_CHATTER_WORDS = 4
_COMMON = 7.0


def quoted_scores(alignment: Alignment) -> Iterator[tuple[int, float]]:
    """The candidates that the post quotes, each with the least score that it gets."""
    post, found = alignment.post, alignment.found
    wording = b" %b " % b" ".join(passage.wording for passage in post.passages)
    for at, passage in enumerate(found.passages):
        if b" %b " % passage.wording not in wording:
            continue
        # Romanising merges some words, as in Chinese, so their stems must agree as well.
        spelt = alignment.spelling[:, (found.owners == at) & found.flagged(Flag.IN_CLAIM)]
        if not spelt.size or not spelt.max(axis=0).all():
            continue
        added = spelt.max(axis=1) == 0
        # "Please share" leaves a claim as it is. A name, a number or a rare word may make it another.
        is_specific = post.flagged(Flag.NAME | Flag.NUMBER) | (post.rarity >= _COMMON)
        if wording.strip() == passage.wording and not added.any():
            yield at, _WORD_FOR_WORD
        elif (
            spelt.shape[1] >= _LEAST_CLAIM_WORDS
            and added.sum() <= _MOST_CHATTER_WORDS
            and not is_specific[added].any()
        ):
            yield at, _WITH_CHATTER
