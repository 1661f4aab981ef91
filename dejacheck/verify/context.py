"""Whether a picture that a record shows stands under another story in the post."""

import math
from typing import NamedTuple

from dejacheck.analysis.passage import GRAM, Stack
from dejacheck.rerank.network import Network
from dejacheck.verify.consistency import LIKELY
from dejacheck.verify.dossier import Account, Dossier
from dejacheck.verify.telling import Telling

_SUREST = 0.95
_STORY_WORDS = 2
_MOSTLY_SHARED = 0.5


class Reuse(NamedTuple):
    account: Account
    confidence: float


def reuses_in(dossier: Dossier, network: Network) -> list[Reuse]:
    """First each record that shows the picture is asked if it tells the post's story. Then, for each
    picture, one record that does outweighs all that do not."""
    by_picture: dict[int, list[Reuse]] = {}
    for account, features in comparisons(dossier):
        assert account.hit and account.hit.why.picture
        is_own = account.hit.match == "same" or account.hit.stance == "denies"
        confidence = 0 if is_own else min(1 - network.probabilities([features])[0], _SUREST)
        by_picture.setdefault(account.hit.why.picture.post_image, []).append(Reuse(account, confidence))
    reuses = [
        Reuse(max(found, key=_keypoints).account, min(each.confidence for each in found))
        for found in by_picture.values()
    ]
    return [each for each in reuses if each.confidence >= LIKELY]


def _keypoints(reuse: Reuse) -> int:
    hit = reuse.account.hit
    return hit.why.picture.keypoints if hit and hit.why.picture else 0


def comparisons(dossier: Dossier) -> list[tuple[Account, dict[str, float]]]:
    """The typed words are the post's story. Without any, it is the words that the post adds in its
    picture."""
    pictured = [each for each in dossier.accounts if each.shows_the_picture]
    if not pictured or not _tells_a_story(post := dossier.caption):
        return []
    return [
        (account, _features(dossier, post, account))
        for account in pictured
        if dossier.analysis.typed or account.whole.share_held(post.telling_words)[1] < _MOSTLY_SHARED
    ]


def _tells_a_story(post: Telling) -> bool:
    return len(post.subjects) >= _STORY_WORDS or any(each.word.is_name for each in post.subjects)


def _features(dossier: Dossier, post: Telling, account: Account) -> dict[str, float]:
    record = account.whole
    held, of_post = record.share_held(post.telling_words)
    named = [each for each in post.entities if each.kind not in ("number", "date")]
    theirs = [each for each in account.lead.entities if each.kind not in ("number", "date")]
    mine = dossier.adapter(post.stack.vectors)
    pieces = {
        word.word.roman[at : at + GRAM + 1]
        for word in post.telling_words
        for at in range(len(word.word.roman) - GRAM)
    }
    # Other records tie a post to an event in words that this one lacks.
    others = [each for each in dossier.accounts if each.hit and not each.shows_the_picture]
    leads = dossier.adapter(Stack([each.passages[0] for each in (account, *others)]).vectors)
    links = [
        (each.score, each.cosine, float(likeness), record.share_held(each.lead.telling_words)[0])
        for each, likeness in zip(others, leads[1:] @ leads[0], strict=True)
    ]
    weight = sum(score for score, *_ in links) + 0.05
    return {
        "dense.adapted": float((mine @ dossier.adapter(record.stack.vectors).T).max()),
        "dense.raw": float((post.stack.vectors @ account.lead.stack.vectors.T).max()),
        "dense.others": sum(score * likeness for score, _, likeness, _ in links) / weight,
        "dense.bridge": max((min(cosine, likeness) for _, cosine, likeness, _ in links), default=0),
        "others.held": sum(score * math.log1p(shared) for score, _, _, shared in links) / weight,
        "others.sure": min(weight, 1),
        "words.held": math.log1p(held),
        "words.of_post": of_post,
        "words.of_record": post.share_held(account.lead.telling_words)[1],
        "words.pieces": math.log1p(sum(piece in record.letters for piece in pieces)),
        "words.post": math.log1p(min(len(post.telling_words), 15)),
        "words.record": math.log1p(min(len(account.lead.telling_words), 12)),
        "names.shared": min(sum(map(record.mentions, named)), 2),
        "names.new": min(sum(not record.mentions(each) for each in named), 3),
        "names.dropped": min(sum(not post.mentions(each) for each in theirs), 3),
        "places.near": any(one.may_be(other) for one in post.places for other in record.places),
        "places.both": bool(post.places and record.places),
        "places.post": bool(post.places),
    }
