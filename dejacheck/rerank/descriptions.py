"""With a picture model that reads text: pictures that the post's words describe, and the other way round."""

from collections.abc import Callable, Sequence
from collections.abc import Collection as Container
from functools import cache

import numpy as np

from dejacheck.analysis.analyser import Analysis, Points, Space
from dejacheck.arrays import Floats, unit
from dejacheck.models.images.encoder import SharedSpaceEncoder
from dejacheck.records import Filters
from dejacheck.rerank.ranker import RELATED
from dejacheck.store.protocol import Collection, Query

_DEPTH = 10
_WAYS: tuple[tuple[Space, Space], ...] = (
    ("captions", "pictures"),
    ("pictures", "captions"),
    ("joint", "joint"),
)
# Set by rule, not fitted: every model has its own scale of cosines.
_STANDS_OUT = 3.5
_HIGHEST = 0.5
_ANY_CAPTIONS = (
    "The minister announced a new tax on Monday.",
    "A crowd gathers in a city square.",
    "This drink cures every disease.",
    "A dog lies on a sofa.",
    "Voting machines were switched off at night.",
    "A plate of food on a table.",
    "Banks will close for three days next week.",
    "A football player celebrates a goal.",
    "A chart of prices over ten years.",
    "An aeroplane stands at an airport.",
    "A doctor speaks at a press conference.",
    "Children sit in a classroom.",
    "A tractor ploughs a field.",
    "A screenshot of a message.",
    "Forward this to everyone you know.",
    "An old portrait of a woman.",
)


@cache
def _any_captions(encode: Callable[[Sequence[str]], Floats]) -> Floats:
    return encode(_ANY_CAPTIONS)


def described(
    post: Analysis,
    collection: Collection,
    encoder: SharedSpaceEncoder,
    filters: Filters,
    without: Container[str],
) -> dict[str, tuple[float, float]]:
    """For each record, a score and the cosine of the joint vectors. A likeness is never enough for `same`."""
    ids = [
        id
        for own, theirs in _WAYS
        if own in post.points
        for id in collection.nearest(theirs, Query((), post.points[own], _DEPTH, filters))
        if id not in without
    ]
    scores = {}
    for id, entry in collection.entries(ids).items():
        leads = [_lead(*pair, encoder) for pair in ((post.points, entry.points), (entry.points, post.points))]
        joint = float(unit(post.points["joint"][0]) @ unit(entry.points["joint"][0]))
        if (lead := max(leads)) > -np.inf:
            scores[id] = min(RELATED * 2 ** (lead - _STANDS_OUT), _HIGHEST), joint
    return scores


def _lead(worded: Points, pictured: Points, encoder: SharedSpaceEncoder) -> float:
    """In standard deviations, how much better the caption suits the picture than any caption would."""
    if "captions" not in worded or "pictures" not in pictured:
        return -np.inf
    views = unit(pictured["pictures"])
    usual = views @ _any_captions(encoder.encode_text).T
    return float(
        min(
            ((views @ unit(worded["captions"][0]) - usual.mean(axis=1)) / (usual.std(axis=1) + 1e-4)).max(),
            50,
        )
    )
