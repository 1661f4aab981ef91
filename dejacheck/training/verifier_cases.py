"""Posts with a known answer, as the verifier's dossiers."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dejacheck.eval.evaluate import dataset_index
from dejacheck.eval.verification.contexts import Photos, Reposted
from dejacheck.eval.verification.swaps import Told, swaps_of, told_in
from dejacheck.progress import in_batches
from dejacheck.records import Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.sources.access import OWN
from dejacheck.training.public_sets import PublicSets
from dejacheck.verify.dossier import Dossier
from dejacheck.verify.gathering import gather

_MOST_POSTS = {"checkthat-en": 1000, "claimnorm": 700, "politifact-image-text": 150}
_CLAIMS_AS_POSTS = 200
_LONGEST_POST = 1500
_ONCE_SHARE = 0.15
_ALONE_SHARE = 0.3
# What people write beside any picture. None of it is another story.
_REMARKS = (
    "This is so sad, my heart is broken",
    "Praying for everyone affected, stay safe",
    "Best thing I saw all day",
    "My aunt sent me this on WhatsApp, can you verify it?",
    "Where and when was this taken?",
    "No words needed",
    "The media will never show you this",
    "What is the world coming to",
    "Found this in a family group",
    "Qué tristeza, no lo puedo creer",
    "¿Alguien sabe si esta foto es verdadera?",
    "Olha isso, que absurdo",
    "Incroyable, partagez au maximum",
    "Das kann doch nicht wahr sein",
    "क्या यह तस्वीर सच है? कृपया बताएं",
    "هل هذه الصورة حقيقية؟",
    "这是真的吗？太可怕了",
    "Absolutely stunning, nature is beautiful",
)


class Known(NamedTuple):
    kind: str
    """ "untouched", "absent", a kind of swap, or a kind of repost."""
    dossier: Dossier
    old: str = ""
    new: str = ""
    event: str = ""


def text_cases(sets: PublicSets, model: str, split: str) -> Iterator[Known]:
    chance = random.Random(0)
    for name, most in _MOST_POSTS.items():
        dataset = sets.datasets[name]
        allowed = {check.id: check for check in sets.fittable(dataset.corpus.values())}
        told = [
            each
            for each in told_in(dataset, split)
            if each.answers <= allowed.keys() and len(each.text) < _LONGEST_POST
        ]
        if not (told := chance.sample(told, min(most, len(told)))):
            continue
        claims = [
            Told(each.claim, each.claim, each.answers) for each in told[:_CLAIMS_AS_POSTS] if split == "train"
        ]
        swaps = list(swaps_of(told + claims, 1, _ONCE_SHARE))
        with dataset_index(dataset, None, model) as index:
            matcher = Matcher(index.existing())
            for kind, posts, absent in (("untouched", told, False), ("absent", told[::3], True)):
                wanted = [(Post(text=each.text), each.answers if absent else frozenset()) for each in posts]
                yield from (Known(kind, each) for each in _dossiers(matcher, wanted, chance))
            found = _dossiers(matcher, [(Post(text=each.text), frozenset()) for each in swaps], chance)
            yield from (
                Known(swap.kind, each, swap.old, swap.new) for swap, each in zip(swaps, found, strict=True)
            )


def picture_cases(photos: Photos, model: str) -> Iterator[Known]:
    """MediaEval has no `train`, so these are its `dev` events."""
    chance = random.Random(0)
    cases: list[Reposted] = []
    for case in (*photos.under_tweets("dev"), *photos.with_places_swapped("dev")):
        cases.append(case)
        if case.kind == "own event" and chance.random() < 0.25:
            cases.append(
                case._replace(
                    kind="remark", post=case.post.model_copy(update={"text": chance.choice(_REMARKS)})
                )
            )
    with dataset_index(photos.dataset, None, model) as index:
        found = _dossiers(Matcher(index.existing()), [(each.post, frozenset()) for each in cases], chance)
        yield from (
            Known(case.kind, each, case.old, case.new, case.event)
            for case, each in zip(cases, found, strict=True)
        )


def _dossiers(
    matcher: Matcher, posts: Sequence[tuple[Post, Iterable[str]]], chance: random.Random
) -> Iterator[Dossier]:
    """Some keep only their first account, as in an index of a few records."""
    for batch in in_batches(posts, 64):
        analysed = matcher.analyst.analyse_posts([post for post, _ in batch], OWN)
        for (post, without), analysis in zip(batch, analysed, strict=True):
            dossier = gather(matcher, post, analysis, Request(without=frozenset(without)))
            if chance.random() < _ALONE_SHARE:
                pictured = [each for each in dossier.accounts if each.shows_the_picture]
                dossier = replace(
                    dossier, accounts=pictured or [each for each in dossier.accounts if each.hit][:1]
                )
            yield dossier
