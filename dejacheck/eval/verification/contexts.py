"""Derived from MediaEval, with a seed: an indexed photo, reposted under tweets of its own event or
another."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from babel import Locale
from babel.core import get_global

from dejacheck.eval.dataset import Dataset
from dejacheck.eval.pictures.edits import reposted
from dejacheck.eval.pictures.photos import Photo, annotated_set, load_photos, one_of_each, read_lines
from dejacheck.eval.verification.swaps import Told, swaps_of
from dejacheck.records import Post, parse
from dejacheck.text.clean import clean

_PHOTOS_OF_AN_EVENT = 10
_PAIRS_OF_AN_EVENT = 24
_SWAPS_OF_AN_EVENT = 40
_LEAST_WORDS = 3
# MediaEval files these apart, but they are all the attacks in Paris of November 2015.
_ONE_EVENT = dict.fromkeys(("not_afraid", "protest"), "attacks_paris")


class Reposted(NamedTuple):
    kind: str
    """ "own event" or "other event"; "own place" or "other place"."""
    event: str
    post: Post
    record: str
    old: str = ""
    new: str = ""


class Photos:
    def __init__(self, folder: Path, seed: int) -> None:
        self._seed, self._photos = seed, one_of_each(load_photos(folder))
        records, cases = annotated_set(self._photos, 0)
        events = {photo.id: _event(photo.event) for photo in self._photos}
        # A record may show a photo of another event beside its own.
        self._shown_with = {case.id: {events[id] for id in case.shows} for case in cases}
        self.dataset = Dataset("mediaeval-derived", {each.id: each for each in records}, [], {})
        self._tweets: dict[str, dict[str, str]] = defaultdict(dict)
        self._splits: dict[str, str] = {}
        for item in read_lines(folder / "items.jsonl"):
            self._splits[item["event"]] = item["split"]
            if len((text := clean(item["text"]).replace("\n", " ")).split()) >= _LEAST_WORDS:
                self._tweets[item["event"]].setdefault(text.lower(), text)

    def under_tweets(self, split: str) -> Iterator[Reposted]:
        """Each photo's cases come together. The other event is of the same split."""
        chance, events = random.Random(self._seed), self._events(split)
        for event, photos in events.items():
            for photo in photos:
                others = [each for each in events if _event(each) not in self._shown_with[photo.id]]
                picture = reposted(photo.open(), chance)[1]
                own = [
                    each for each in self._tweets[event].values() if each.lower() != photo.tweets[0].lower()
                ]
                for tweet in _some(own, _PAIRS_OF_AN_EVENT // len(photos), chance):
                    stranger = chance.choice(list(self._tweets[chance.choice(others)].values()))
                    for kind, text in (("own event", tweet), ("other event", stranger)):
                        yield Reposted(kind, event, parse(Post, {"text": text, "images": picture}), photo.id)

    def with_places_swapped(self, split: str) -> Iterator[Reposted]:
        """The tweet is another than the record's, so it is the picture that leads there."""
        chance, events = random.Random(self._seed), self._events(split)
        photos = {photo.id: photo for own in events.values() for photo in own}
        told = [
            Told(tweet, photo.tweets[0], frozenset([photo.id]))
            for event, own in events.items()
            for photo in own
            for tweet in _some(list(self._tweets[event].values()), _SWAPS_OF_AN_EVENT // len(own), chance)
            if tweet.lower() != photo.tweets[0].lower()
        ]
        pictures = {id: reposted(photo.open(), chance)[1] for id, photo in photos.items()}
        for swap in (
            each
            for each in swaps_of(told, self._seed, places=_countries_and_cities())
            if each.kind == "place"
        ):
            [id] = swap.told.answers
            for kind, text in (("own place", swap.told.text), ("other place", swap.text)):
                post = parse(Post, {"text": text, "images": pictures[id]})
                yield Reposted(kind, photos[id].event, post, id, swap.old, swap.new)

    def _events(self, split: str) -> dict[str, list[Photo]]:
        events = defaultdict(list)
        for photo in random.Random(self._seed).sample(self._photos, len(self._photos)):
            if photo.tweets and self._splits[photo.event] == split and self._tweets[photo.event]:
                events[photo.event].append(photo)
        return {event: photos[:_PHOTOS_OF_AN_EVENT] for event, photos in sorted(events.items())}


def _countries_and_cities() -> list[str]:
    """The tweets name too few places to draw from, and the tagger's are such as "Village"."""
    countries = [name for code, name in Locale("en").territories.items() if code.isalpha()]
    zones = (zone.split("/") for zone in get_global("zone_territories"))
    return sorted(
        {
            *countries,
            *(zone[-1].replace("_", " ") for zone in zones if zone[0] in ("Europe", "Asia", "Africa")),
        }
    )


def _event(name: str) -> str:
    return _ONE_EVENT.get(name, name)


def _some(tweets: list[str], count: int, chance: random.Random) -> list[str]:
    return chance.sample(tweets, min(count, len(tweets)))
