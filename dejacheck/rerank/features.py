"""What the ranker knows about a post and one candidate. Nothing here depends on the other candidates."""

from collections.abc import Iterator, Sequence

import numpy as np

from dejacheck.analysis.passage import GRAM, Flag, Stack
from dejacheck.arrays import Array, Floats
from dejacheck.rerank.alignment import FULL, Alignment
from dejacheck.search.probe import Probe

Features = dict[str, Array]
"""By name, one value for each candidate. A name starts with its group, as in "sound.claim"."""

_SLOT_BITS = 16
_PHRASE_GRAMS = 14


def pair_features(probe: Probe, alignment: Alignment, post_vectors: Floats, vectors: Floats) -> Features:
    """The vectors are the probe's and the candidates', after the adapter."""
    post, found = probe.stack, alignment.found
    features = dict(
        [
            *_word_features(probe, alignment),
            *_gram_features(
                "grams", [each.roman for each in post.passages], [each.roman for each in found.passages]
            ),
            *_gram_features(
                "sound.grams",
                [each.sounds for each in post.passages],
                [each.sounds for each in found.passages],
            ),
            ("dense.raw", (probe.vectors @ found.vectors.T).max(axis=0)),
            *adapted_features(post_vectors, vectors).items(),
            *_shape_features(post, found),
        ]
    )
    return features | exchange_features(features)


def exchange_features(features: Features) -> Features:
    """A retelling adds words or drops them. Another claim does both: one word takes the place of another."""
    sides = {"gap": ("claim_gap", "post_gap")} | {
        kind: (f"{kind}.claim_unmet", f"{kind}.post_unmet") for kind in ("names", "numbers", "plain")
    }
    return {
        f"{match}.exchanged.{kind}": np.minimum(features[f"{match}.{claim}"], features[f"{match}.{post}"])
        for match in ("lexical", "meaning.either")
        for kind, (claim, post) in sides.items()
    }


def adapted_features(post: Floats, found: Floats) -> Features:
    """`post` holds the vector of the whole, then those of its passages."""
    adapted = post @ found.T
    return {
        "dense.best": adapted.max(axis=0),
        "dense.whole": adapted[0],
        "dense.opening": adapted[min(1, len(post) - 1)],
    }


def _word_features(probe: Probe, alignment: Alignment) -> Iterator[tuple[str, Array]]:
    post, found = probe.stack, alignment.found
    in_claim, in_title = found.flagged(Flag.IN_CLAIM), found.flagged(Flag.IN_TITLE)

    def total(values: Array) -> Array:
        return np.add.reduceat(values, found.starts)

    _, distinct, repeats = np.unique(post.words["stem"], return_inverse=True, return_counts=True)
    post_weights = (probe.weights**2 / repeats[distinct]).astype(np.float32) / 50
    weights = found.rarity**2 / 50
    claim_weights, title_weights = weights * in_claim, weights * in_title
    claim_total, lead_total, title_total = (
        total(claim_weights) + 0.1,
        total(weights) + 0.1,
        total(title_weights),
    )

    for name, matrix in (
        ("words", alignment.spelling),
        ("translation", np.maximum(alignment.spelling, alignment.translation)),
        ("sound", np.maximum(alignment.spelling, alignment.sound)),
        ("lexical", alignment.lexical),
        ("meaning", alignment.meaning),
        ("meaning.either", alignment.either),
    ):
        theirs = matrix.max(axis=0) * np.float32(1 / FULL)
        mine = np.maximum.reduceat(matrix, found.starts, axis=1) * np.float32(1 / FULL)
        claim = total(theirs * claim_weights) / claim_total
        matched = post_weights @ mine
        yield f"{name}.claim", claim
        yield f"{name}.lead", total(theirs * weights) / lead_total
        yield f"{name}.post", matched / (post_weights.sum() + 0.1)
        yield f"{name}.mass", np.log1p(matched)
        if name not in ("lexical", "meaning.either"):
            continue
        by_passage = np.add.reduceat(mine * post_weights[:, None], post.starts)
        passage_totals = np.add.reduceat(post_weights, post.starts)[:, None]
        yield f"{name}.passage", (by_passage / (passage_totals + 1)).max(axis=0)
        yield f"{name}.opening", by_passage[0] / (passage_totals[0] + 0.1)
        yield (
            f"{name}.title",
            np.where(title_total > 0, total(theirs * title_weights) / (title_total + 0.1), claim),
        )
        yield f"{name}.idf_sum", (probe.weights / repeats[distinct]) @ mine / (probe.weights.sum() ** 0.5 + 1)
        yield f"{name}.claim_mass", np.log1p(claim * claim_total)
        yield (
            f"{name}.claim_count",
            total(theirs * in_claim) / np.maximum(total(in_claim.astype(np.int32)), 1),
        )
        yield f"{name}.post_count", mine.mean(axis=0)
        yield f"{name}.claim_gap", np.maximum.reduceat((1 - theirs) * claim_weights, found.starts)
        yield f"{name}.post_gap", ((1 - mine) * post_weights[:, None]).max(axis=0)
        # Names and numbers tell one event from another of its kind; other words say what happened.
        kinds = {
            "names": (found.flagged(Flag.NAME), post.flagged(Flag.NAME)),
            "numbers": (found.flagged(Flag.NUMBER), post.flagged(Flag.NUMBER)),
            "plain": (~found.flagged(Flag.NAME | Flag.NUMBER), ~post.flagged(Flag.NAME | Flag.NUMBER)),
        }
        for kind, (among_theirs, among_mine) in kinds.items():
            yield f"{name}.{kind}.met", np.log1p((post_weights * among_mine) @ mine)
            yield f"{name}.{kind}.claim_unmet", np.log1p(total((1 - theirs) * claim_weights * among_theirs))
            yield f"{name}.{kind}.post_unmet", np.log1p((post_weights * among_mine) @ (1 - mine))


def _grams(text: bytes) -> Array:
    """Four ASCII bytes are one 32-bit number, so the 4-gram at each position is a view of the text."""
    return np.ndarray(len(text), "<u4", text + b"\0" * (GRAM - 1), strides=1)


def _slots(grams: Array) -> Array:
    return (grams * np.uint32(2654435761)) >> np.uint32(32 - _SLOT_BITS)


def _gram_features(name: str, post: Sequence[bytes], found: Sequence[bytes]) -> Iterator[tuple[str, Array]]:
    mine = np.unique(_grams(b"".join(post).replace(b"\t", b"") + b"\1")[:-GRAM])
    mine = np.concatenate([np.ones(1, np.uint32), mine])  # Row 0 matches nothing.
    table = np.zeros(1 << _SLOT_BITS, np.int16)
    table[_slots(mine)] = np.arange(len(mine))
    theirs = _grams(b"\n".join(found) + b"\n").copy()
    rows = table[_slots(theirs)]
    met = mine[rows] == theirs

    lengths = np.array([len(text) + 1 for text in found])
    claim_lengths = np.array([text.index(b"\t") for text in found])
    starts = np.cumsum(lengths) - lengths
    so_far = np.concatenate([[0], np.cumsum(met, dtype=np.int32)])
    yield (
        f"{name}.claim",
        (so_far[starts + claim_lengths] - so_far[starts]) / np.maximum(claim_lengths - GRAM + 1, 4),
    )
    yield f"{name}.lead", (so_far[starts + lengths] - so_far[starts]) / (lengths + 4)

    at = np.flatnonzero(met)
    held = np.zeros((len(found), len(mine)), np.float32)
    held[starts.searchsorted(at, side="right") - 1, rows[at]] = 1
    shared = held.sum(axis=1)
    yield f"{name}.post", shared / (len(mine) + 4)
    yield f"{name}.mass", np.log1p(shared)

    # A long unbroken run of shared grams is a quotation.
    quoted = np.flatnonzero(so_far[_PHRASE_GRAMS:] - so_far[:-_PHRASE_GRAMS] == _PHRASE_GRAMS)
    yield f"{name}.quoted", np.log1p(quoted.searchsorted(starts + lengths) - quoted.searchsorted(starts))


def _shape_features(post: Stack, found: Stack) -> Iterator[tuple[str, Array]]:
    def share(flag: Flag) -> Array:
        return np.add.reduceat(found.flagged(flag).astype(np.float32), found.starts) / found.counts

    yield "shape.claim_words", np.log1p(share(Flag.IN_CLAIM) * found.counts)
    yield "shape.lead_words", np.log1p(found.counts)
    yield "shape.post_words", np.full(len(found), np.log1p(len(post.words)))
    yield "shape.other_script", np.abs(share(Flag.LATIN) - post.flagged(Flag.LATIN).mean())
    yield "shape.other_language", np.abs(share(Flag.ENGLISH) - post.flagged(Flag.ENGLISH).mean())
