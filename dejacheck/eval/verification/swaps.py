"""Derived, with a seed: real posts in which a person, place or number of their fact-check is exchanged."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from dejacheck.eval.dataset import Dataset
from dejacheck.eval.verification.tagging import tagged
from dejacheck.text.clean import clean
from dejacheck.text.links import LINK

KINDS = {"PER": "person", "LOC": "place"}
_NUMBER = regex.compile(
    r"(?<![\w.,/:-])\d{1,3}(?:,\d{3})+(?![\w]|[.,/:-]\d)|(?<![\w.,/:-])\d+(?![\w]|[.,/:-]\d)"
)
_NAME = regex.compile(r"\p{Lu}\p{Ll}{2,}(?: \p{Lu}\p{Ll}+){0,2}")
_TAG = regex.compile(r"[#@]\w+")


class Told(NamedTuple):
    text: str
    claim: str
    """What its record says."""
    answers: frozenset[str]


class Swap(NamedTuple):
    kind: str
    told: Told
    text: str
    old: str
    new: str


def told_in(dataset: Dataset, split: str) -> list[Told]:
    return [
        Told(query.text, dataset.corpus[min(answers)].headline, answers)
        for query in dataset.split(split)
        if (answers := dataset.answers[query.id])
    ]


def swaps_of(
    posts: Sequence[Told], seed: int, once_share: float = 0.0, places: Sequence[str] = ()
) -> Iterator[Swap]:
    """At most one of each kind for a post. The new name is from another of the claims, or of `places`. In
    `once_share` of the swaps only the first mention changes."""
    chance = random.Random(seed)
    names = [
        [(KINDS[label], text) for label, text in tags if label in KINDS and _NAME.fullmatch(text)]
        for tags in tagged([clean(post.claim)[:300] for post in posts])
    ]
    spares = defaultdict(list)
    for kind, name in dict.fromkeys(each for own in names for each in own):
        if kind == "place" or " " in name:  # The tagger takes many a lone word for a person.
            spares[kind].append(name)
    spares["place"] = [each for each in places if _NAME.fullmatch(each)] or spares["place"]
    for post, own in zip(posts, names, strict=True):
        text = LINK.sub("", post.text)
        for kind in KINDS.values():
            present = [name for of, name in own if of == kind and _mention(kind, name).search(clean(text))]
            unused = [
                name for name in spares[kind] if name.split()[-1].lower() not in (text + post.claim).lower()
            ]
            if present and unused:
                old, new = chance.choice(present), chance.choice(unused)
                changed = _renamed(text, kind, old, new, int(chance.random() < once_share))
                if changed != text:
                    yield Swap(kind, post, changed, old, new)
        if shared := sorted(
            set(_NUMBER.findall(post.claim)) & set(_NUMBER.findall(text)) & set(_NUMBER.findall(clean(text)))
        ):
            old = chance.choice(shared)
            new = _other_number(old, chance)
            changed = "".join(
                new if part == old else part for part in regex.split(f"({_NUMBER.pattern})", text)
            )
            yield Swap("number", post, changed, old, new)


def _mention(kind: str, name: str) -> regex.Pattern[str]:
    """A person is also called by their last name alone."""
    *given, last = map(regex.escape, name.split())
    opening = "".join(rf"(?:{each}\.? ?(?:\p{{Lu}}\.? )?){'?' * (kind == 'person')}" for each in given)
    return regex.compile(rf"(?<!\p{{L}}){opening}{last}(?!\p{{L}})", regex.IGNORECASE)


def _renamed(text: str, kind: str, old: str, new: str, count: int) -> str:
    def replacement(found: regex.Match[str]) -> str:
        return new.split()[-1] if kind == "person" and " " in old and " " not in found[0] else new

    joined = regex.compile(
        _mention(kind, old).pattern[len(r"(?<!\p{L})") : -len(r"(?!\p{L})")], regex.IGNORECASE
    )
    if not count:
        text = _TAG.sub(lambda tag: joined.sub(new.replace(" ", ""), tag[0]), text)
    return _mention(kind, old).sub(replacement, text, count)


def _other_number(old: str, chance: random.Random) -> str:
    value = int(old.replace(",", ""))
    if len(old) == 4 and 1800 <= value <= 2100:
        return str(value + chance.choice((-1, 1)) * chance.randint(1, 9))
    new = round(value * chance.choice((0.2, 0.5, 0.7, 1.5, 2, 3, 10)))
    new = new if new not in (value, 0) else value + chance.randint(2, 6)
    return f"{new:,}" if "," in old else str(new)
