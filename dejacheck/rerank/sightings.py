"""Finds a post's pictures in records: vectors bring candidates, and geometry confirms them."""

from collections.abc import Collection as Container
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.picture import Picture, text_boxes
from dejacheck.arrays import top, unit
from dejacheck.models.sessions import on_cores
from dejacheck.records import Filters
from dejacheck.store.protocol import Collection, Entry, Query

if TYPE_CHECKING:
    from dejacheck.pictures.geometry import Overlap, Surface

DEPTH = 12
_JOINT_DEPTH = 6
_COMPARED = 16
"""For each picture of the post."""
_FAR = 0.35
_LOOK_ALIKE = 0.85

_LEAST_AGREEMENT = 0.6
_LEAST_DETAIL = 12
_LEAST_PROMINENCE = 0.2
_LEAST_SHARE = 0.03
_PLAIN = 0.6


class Sighting(NamedTuple):
    """The closest pair of pictures that a post and a record have."""

    entry: Entry
    cosine: float
    mine: int
    theirs: int
    overlap: "Overlap | None"
    """Set if they are the same picture."""


def find_sightings(
    post: Analysis,
    collection: Collection,
    filters: Filters,
    also: Sequence[str],
    without: Container[str],
    depth: int = DEPTH,
    only_confirmed: bool = False,
) -> dict[str, Sighting]:
    """`also` are records that the post's text found."""
    ids = [
        *collection.nearest(
            "pictures", Query((), post.points["pictures"], depth + len(without), filters, only_confirmed)
        ),
        *collection.nearest("joint", Query((), post.points["joint"], _JOINT_DEPTH, filters, only_confirmed)),
        *also,
    ]
    entries = collection.entries([id for id in dict.fromkeys(ids) if id not in without])
    return compare_with(post, [entries[id] for id in sorted(entries)], also, max(_COMPARED, depth))


def compare_with(
    post: Analysis, entries: Sequence[Entry], also: Container[str] = (), compared: int = _COMPARED
) -> dict[str, Sighting]:
    """Geometry looks at the `compared` closest pictures, and at those of the entries in `also`."""
    shown = [(entry, at) for entry in entries for at, each in enumerate(entry.pictures) if each.views]
    best: dict[str, Sighting] = {}
    for mine, picture in enumerate(post.pictures):
        if picture.views and shown:
            for sighting in _sightings_of(picture, mine, shown, also, compared):
                id = sighting.entry.id
                best[id] = max(sighting, best.get(id, sighting), key=_strength)
    return best


def _sightings_of(
    picture: Picture, mine: int, shown: Sequence[tuple[Entry, int]], also: Container[str], compared: int
) -> list[Sighting]:
    # Here, so that a search for text alone never loads OpenCV.
    from dejacheck.pictures.geometry import find_overlap

    own, vectors = _surface(picture), picture.unit_vectors
    cosines = np.array([(vectors @ entry.pictures[at].unit_vectors.T).max() for entry, at in shown])
    closest = set(top(cosines, compared).tolist())

    def sighting(place: int) -> Sighting:
        (entry, at), overlap = shown[place], None
        if cosines[place] >= _FAR and (place in closest or entry.id in also):
            overlap = find_overlap(
                own, _surface(entry.pictures[at]), cosines[place] >= _LOOK_ALIKE, is_same_picture
            )
        return Sighting(entry, float(cosines[place]), mine, at, overlap)

    return on_cores(sighting, range(len(shown)))


def _strength(sighting: Sighting) -> tuple[float, float]:
    return sighting.overlap.detail if sighting.overlap else 0, sighting.cosine


def _surface(picture: Picture) -> "Surface":
    from dejacheck.pictures.geometry import Surface

    return Surface(picture.copy, picture.keypoints, picture.panels, text_boxes(picture.lines), picture.shape)


def is_same_picture(overlap: "Overlap") -> bool:
    """A logo, a stamp and an app's frame agree too, but they are small, plain, or full of holes."""
    shares = overlap.mine.area, overlap.theirs.area
    is_emblem = overlap.plainness > _PLAIN and min(shares) < 0.25 and max(shares) < 0.5
    return (
        overlap.agreement >= _LEAST_AGREEMENT
        and overlap.detail >= _LEAST_DETAIL
        and overlap.prominence >= _LEAST_PROMINENCE
        and min(shares) >= _LEAST_SHARE
        and not is_emblem
    )


def joint_cosine(post: Analysis, entry: Entry) -> float:
    return float(unit(post.points["joint"][0]) @ unit(entry.points["joint"][0]))
