"""Whether two pictures show the same photo: keypoints propose how one lies on the other, and pixels
decide."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from dejacheck.arrays import Array, Floats
from dejacheck.boxes import WHOLE, Box
from dejacheck.pictures.keypoints import KEYPOINT, descriptors, places
from dejacheck.pictures.pixels import resized

_RATIO = 0.85
_LEAST_INLIERS = 6
_TOLERANCE = 0.008
_MOST_STRETCH = 1.8
_MOST_ZOOM = 8
_COMPARED_PIXELS = 22_000
_WINDOW = 11
_TEXTURED = 3.5
_ALIKE = 0.6


@dataclass(frozen=True)
class Surface:
    """A picture as geometry sees it."""

    copy: bytes
    packed_keypoints: bytes
    panels: Sequence[Box]
    text: Sequence[Box]
    shape: float
    """Its width over its height."""

    @cached_property
    def keypoints(self) -> Array:
        return np.frombuffer(self.packed_keypoints, KEYPOINT)

    @cached_property
    def size(self) -> Array:
        """Width and height, in units that make its area 1."""
        return np.array([self.shape**0.5, self.shape**-0.5], np.float32)

    @cached_property
    def both_ways(self) -> Floats:
        return np.vstack([descriptors(self.keypoints), descriptors(self.keypoints, mirrored=True)])

    @cached_property
    def shades(self) -> Array:
        return np.asarray(cv2.imdecode(np.frombuffer(self.copy, np.uint8), cv2.IMREAD_GRAYSCALE))

    @property
    def main_panel(self) -> Box:
        return self.panels[0] if self.panels else WHOLE


class Overlap(NamedTuple):
    mine: Box
    theirs: Box
    mirrored: bool
    inliers: int
    agreement: float
    """The share of the region's detail that is the same in both."""
    detail: float
    """How much detail is the same, in windows' worth."""
    largest_difference: float
    """The largest solid patch that differs, as a share of the region."""
    plainness: float
    """The share of the region that is in its three commonest shades: high for a logo or a stamp."""
    prominence: float
    """The region's share of the main panel, in the picture where that is larger."""


def find_overlap(
    mine: Surface, theirs: Surface, look_alike: bool, accept: Callable[[Overlap], bool]
) -> Overlap | None:
    """The first that is accepted.

    With `look_alike`, the main panels are also compared as they are: fog and sky have few keypoints.
    """
    proposals = sorted(_proposals(mine, theirs), key=lambda proposal: -proposal[1])
    if look_alike:
        proposals += [(_panel_onto_panel(mine, theirs, mirrored), 0, WHOLE) for mirrored in (False, True)]
    found = (_compare(mine, theirs, *proposal) for proposal in proposals)
    return next((overlap for overlap in found if overlap and accept(overlap)), None)


def _proposals(mine: Surface, theirs: Surface) -> Iterator[tuple[Array, int, Box]]:
    """Affine maps from my picture to theirs, each with its number of inliers and where those lie in
    theirs."""
    if min(len(mine.keypoints), len(theirs.keypoints)) < _LEAST_INLIERS:
        return
    mine_at, theirs_at = places(mine.keypoints) * mine.size, places(theirs.keypoints) * theirs.size
    for similarities in np.split(mine.both_ways @ descriptors(theirs.keypoints).T, 2):
        rows, columns = _distinct_matches(similarities)
        # A logo may hold the most matches, so the rest get a turn too.
        for _ in range(2):
            if len(rows) < _LEAST_INLIERS:
                break
            affine, kept = cv2.estimateAffine2D(
                mine_at[rows], theirs_at[columns], ransacReprojThreshold=_TOLERANCE, maxIters=600
            )
            if affine is None:
                break
            kept = kept.ravel() > 0
            spots = (
                np.unique(np.rint(theirs_at[columns[kept]] / _TOLERANCE), axis=0) * _TOLERANCE / theirs.size
            )
            if len(spots) < _LEAST_INLIERS or not _is_an_edit(affine):
                break
            yield affine, len(spots), Box(*spots.min(axis=0), *spots.max(axis=0))
            rows, columns = rows[~kept], columns[~kept]


def _distinct_matches(similarities: Array) -> tuple[Array, Array]:
    """Pairs that are each other's nearest, and clearly nearer than the next."""
    rows, columns = np.arange(len(similarities)), similarities.argmax(axis=1)
    best = similarities[rows, columns]
    is_mutual = best >= similarities.max(axis=0)[columns]
    similarities[rows, columns] = 0
    kept = is_mutual & (1 - best < _RATIO**2 * (1 - similarities.max(axis=1)))
    return rows[kept], columns[kept]


def _is_an_edit(affine: Array) -> bool:
    if not np.isfinite(affine).all():
        return False
    most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
    return bool(least > 1 / _MOST_ZOOM and most < min(_MOST_ZOOM, _MOST_STRETCH * least))


def _panel_onto_panel(mine: Surface, theirs: Surface, mirrored: bool) -> Array:
    source, target = (_corners(each.main_panel)[:3] * each.size for each in (mine, theirs))
    if mirrored:
        source = _corners(mine.main_panel)[[1, 0, 3]] * mine.size
    return cv2.getAffineTransform(source, target)


def _corners(box: Box) -> Floats:
    return np.array(box, np.float32)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def _mapped(box: Box, affine: Array, source: Surface, target: Surface) -> Box:
    corners = ((_corners(box) * source.size) @ affine[:, :2].T + affine[:, 2]) / target.size
    return Box(*corners.min(axis=0), *corners.max(axis=0)).rounded()


def _compare(mine: Surface, theirs: Surface, affine: Array, inliers: int, around: Box) -> Overlap | None:
    shared = _mapped(WHOLE, affine, mine, theirs)
    extent = max(min(shared.area, 3 * around.area), 0.02)
    # Coarse enough that blur, compression and a small error in the map do not show.
    finest = min(theirs.shades.size, mine.shades.size / abs(np.linalg.det(affine[:, :2])))
    scale = math.sqrt(min(_COMPARED_PIXELS / extent, 6 * _COMPARED_PIXELS, finest))
    other, other_usable = _drawn(theirs, scale)
    own_scale = scale * math.sqrt(abs(np.linalg.det(affine[:, :2])))
    onto = np.hstack([affine[:, :2] * scale / own_scale, affine[:, 2:] * scale])
    own, own_usable = (cv2.warpAffine(each, onto, other.shape[::-1]) for each in _drawn(mine, own_scale))
    usable = _mean(own_usable * other_usable) > 0.95
    own_spread, other_spread, correlation = _local_correlation(own, other)
    detailed = usable & (np.maximum(own_spread, other_spread) > 2 * _TEXTURED)
    alike = usable & (np.minimum(own_spread, other_spread) > _TEXTURED) & (correlation > _ALIKE)
    region = _main_region(alike)
    if region is None:
        return None
    # A window at the photo's edge also holds whatever surrounds it, which differs.
    rows, columns = region.slices(other.shape)
    margin = min(_WINDOW - 2, (min(other[rows, columns].shape) - 1) // 4)
    inside = (
        slice(rows.start + margin, rows.stop - margin),
        slice(columns.start + margin, columns.stop - margin),
    )
    unlike = (detailed & (correlation < _ALIKE / 2))[inside]
    agreeing = int(alike[inside].sum())
    region_in_mine = _mapped(region, cv2.invertAffineTransform(affine), theirs, mine)
    shades = np.bincount(other[inside].astype(np.uint8).ravel() >> 3)
    return Overlap(
        mine=region_in_mine,
        theirs=region,
        mirrored=bool(np.linalg.det(affine[:, :2]) < 0),
        inliers=inliers,
        agreement=agreeing / max(int((detailed | alike)[inside].sum()), 1),
        detail=int(alike[rows, columns].sum()) / _WINDOW**2,
        largest_difference=_largest_patch(unlike) / unlike.size,
        plainness=float(np.sort(shades)[-3:].sum() / shades.sum()),
        prominence=min(
            max(region_in_mine.area / mine.main_panel.area, region.area / theirs.main_panel.area), 1
        ),
    )


def _drawn(surface: Surface, scale: float) -> tuple[Floats, Floats]:
    """Its shades at so many pixels to the unit, and where they are not under text."""
    shades = resized(surface.shades, *(surface.size * scale)).astype(np.float32)
    usable = np.ones_like(shades)
    for box in surface.text:
        usable[box.slices(shades.shape)] = 0
    return np.asarray(cv2.GaussianBlur(shades, (0, 0), 0.9)), usable


def _mean(values: Array) -> Array:
    return cv2.blur(values, (_WINDOW, _WINDOW))


def _local_correlation(one: Array, other: Array) -> tuple[Array, Array, Array]:
    one_mean, other_mean = _mean(one), _mean(other)
    one_spread = np.sqrt(np.maximum(_mean(one * one) - one_mean**2, 1))
    other_spread = np.sqrt(np.maximum(_mean(other * other) - other_mean**2, 1))
    return (
        one_spread,
        other_spread,
        (_mean(one * other) - one_mean * other_mean) / (one_spread * other_spread),
    )


def _main_region(alike: Array) -> Box | None:
    """The box around the large patches that agree. Small ones agree by chance."""
    solid = cv2.morphologyEx(alike.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    patches = cv2.connectedComponentsWithStats(solid)[2][1:]
    if not len(patches):
        return None
    patches = patches[patches[:, 4] >= 0.2 * patches[:, 4].max()]
    first, last = patches[:, :2].min(axis=0), (patches[:, :2] + patches[:, 2:4]).max(axis=0)
    size, reach = np.array(alike.shape[::-1]), _WINDOW // 2
    return Box(*((first - reach) / size), *((last + reach) / size)).rounded()


def _largest_patch(marked: Array) -> int:
    closed = cv2.morphologyEx(marked.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return int(cv2.connectedComponentsWithStats(closed)[2][1:, 4].max(initial=0))
