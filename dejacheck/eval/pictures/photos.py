"""The photo benchmarks, derived from MediaEval's Verifying Multimedia Use with a seed.

No open set pairs a post's picture with a fact-check's. So a fact-check here is one of a photo's tweets with
the photo annotated, and a post is another of its tweets with the photo edited.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from dejacheck.eval.pictures.edits import as_jpeg, published, reposted
from dejacheck.eval.pictures.screens import screenshot
from dejacheck.records import FactCheck, Post, parse
from dejacheck.text.clean import clean

FOLDS = 3
_TWEETS_PER_PHOTO = 3
_MOST_SHARED_WORDS = 0.6


class Photo(NamedTuple):
    id: str
    path: Path
    event: str
    groups: frozenset[str]
    tweets: list[str]
    """Each in other words than the rest."""

    def open(self) -> Image.Image:
        return Image.open(self.path).convert("RGB")


class Case(NamedTuple):
    kind: str
    post: Post
    shows: frozenset[str]
    """The records that show the post's photo."""
    fold: int
    id: str
    """The photo's."""
    note: str = ""

    @property
    def answers(self) -> frozenset[str]:
        return frozenset() if self.kind == "other claim" else self.shows


class PhotoSet(NamedTuple):
    records: list[FactCheck]
    cases: list[Case]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def load_photos(folder: Path) -> list[Photo]:
    tweets = defaultdict(list)
    for item in read_lines(folder / "items.jsonl"):
        tweets[item["image"]].append(item["text"])
    return [
        Photo(
            row["id"],
            folder / row["image"],
            row["event"],
            frozenset(row["groups"]),
            _unlike(tweets[row["image"]]),
        )
        for row in read_lines(folder / "reposts.jsonl")
    ]


def _unlike(tweets: list[str]) -> list[str]:
    """Most tweets of a photo repeat one another. The most repeated comes first, and stands for the claim."""
    kept: list[tuple[str, set[str]]] = []
    for tweet, _ in Counter(clean(tweet).replace("\n", " ") for tweet in tweets).most_common(200):
        words = set(tweet.lower().split())
        if len(words) >= 3 and all(
            len(words & other) < _MOST_SHARED_WORDS * min(len(words), len(other)) for _, other in kept
        ):
            kept.append((tweet, words))
    return [tweet for tweet, _ in kept[: _TWEETS_PER_PHOTO + 1]]


def folds_by_event(photos: list[Photo]) -> dict[str, int]:
    sizes, folds = [0] * FOLDS, {}
    for event, count in Counter(photo.event for photo in photos).most_common():
        folds[event] = sizes.index(min(sizes))
        sizes[folds[event]] += count
    return folds


def one_of_each(photos: list[Photo]) -> list[Photo]:
    seen: set[str] = set()
    kept = []
    for photo in photos:
        if not photo.groups & seen:
            kept.append(photo)
        seen |= photo.groups
    return kept


def annotated_set(photos: list[Photo], seed: int) -> PhotoSet:
    rng, folds, photos = random.Random(seed), folds_by_event(photos), one_of_each(photos)
    records, ways, shown_by = [], {}, defaultdict(set)
    for photo in photos:
        other = rng.choice([each for each in photos if each.event != photo.event])
        ways[photo.id], picture = published(photo.open(), other.open(), rng)
        records.append(
            parse(FactCheck, {"id": photo.id, "claim": next(iter(photo.tweets), None), "images": picture})
        )
        for each in (photo, other) if ways[photo.id] == "beside" else (photo,):
            shown_by[each.id].add(photo.id)
    cases = [
        Case(
            kind,
            parse(Post, post),
            frozenset(shown_by[photo.id]),
            folds[photo.event],
            photo.id,
            f"{ways[photo.id]} {note}",
        )
        for photo in photos
        for kind, post, note in _posts_of(photo, photos, rng)
    ]
    return PhotoSet(records, cases)


def _posts_of(
    photo: Photo, photos: list[Photo], rng: random.Random
) -> Iterator[tuple[str, dict[str, Any], str]]:
    edits, picture = reposted(photo.open(), rng)
    yield "picture", {"images": picture}, edits
    for tweet in photo.tweets[1:]:
        yield "both", {"text": tweet, "images": picture}, edits
    if photo.tweets:
        stranger = rng.choice([each for each in photos if each.event != photo.event and each.tweets])
        yield "other claim", {"text": rng.choice(stranger.tweets), "images": picture}, edits
    if len(photo.tweets) > 1:
        yield "screenshot", {"images": as_jpeg(screenshot(photo.tweets[-1], rng, photo.open()))}, ""


def repost_set(photos: list[Photo]) -> PhotoSet:
    """Every photo as it was found. A case's own record is to be left out of its search."""
    folds = folds_by_event(photos)
    records = [FactCheck(id=photo.id, images=(str(photo.path),)) for photo in photos]
    cases = [
        Case(
            "repost",
            Post(id=photo.id, images=(str(photo.path),)),
            frozenset(other.id for other in photos if other.groups & photo.groups and other != photo),
            folds[photo.event],
            photo.id,
        )
        for photo in photos
        if photo.groups
    ]
    return PhotoSet(records, cases)


def meme_set(folder: Path, split: str, seed: int) -> PhotoSet:
    """A meme's words stand for the claim. They belong to no event, so they are in no fold."""
    rng, records, cases = random.Random(seed), [], []
    for item in (item for item in read_lines(folder / "items.jsonl") if item["split"] == split):
        meme = Image.open(folder / item["image"]).convert("RGB")
        records.append(
            parse(
                FactCheck, {"id": item["id"], "claim": item["text"], "images": published(meme, meme, rng)[1]}
            )
        )
        cases.append(
            Case(
                "meme",
                parse(Post, {"images": reposted(meme, rng)[1]}),
                frozenset([item["id"]]),
                -1,
                item["id"],
            )
        )
    return PhotoSet(records, cases)
