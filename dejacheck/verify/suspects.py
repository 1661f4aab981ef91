"""Pairs of entities that may have been exchanged: one that only the post has, one that only a source has.

Features named `alone` judge the post with no evidence. The others set it beside a source.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dejacheck.arrays import differing_bits, logit
from dejacheck.rerank.pair import Token
from dejacheck.text.spelling import word_set
from dejacheck.verify.dossier import Account, Dossier
from dejacheck.verify.entities import Entity
from dejacheck.verify.telling import Telling, keys

_ACCOUNTS = 6
_ENTITIES = 8
_KINDS = ("person", "name", "place", "event", "date", "number")
_WINDOW = 4
_SPEECH = word_set("said say tweet post wrote write sent state call claim ask")
_STEM_LETTERS = 4

Features = dict[str, float]


class Suspect(NamedTuple):
    posted: Entity
    claimed: Entity
    account: Account
    features: Features


def suspects_in(dossier: Dossier) -> Iterator[Suspect]:
    for place, account in enumerate(dossier.accounts):
        if place >= _ACCOUNTS and account.hit:
            continue
        post = dossier.telling if account.hit else dossier.caption
        claimed, posted = _lacking(account.lead, post), _lacking(post, account.whole)
        pairs = [(one, other) for one in posted for other in claimed if _comparable(one, other)]
        if not pairs:
            continue
        shared = _story(dossier, post, account)
        mine = {
            one: _side("post", one, post, account.whole, posted) | _support(one, dossier, account)
            for one in dict.fromkeys(one for one, _ in pairs)
        }
        theirs = {
            other: _side("claim", other, account.lead, post, claimed) | _in_claim(other, account.lead, post)
            for other in dict.fromkeys(other for _, other in pairs)
        }
        for one, other in pairs:
            features = shared | mine[one] | theirs[other] | _between(one, other)
            features["meaning.pair"] = _likeness(post, one, account.lead, other)
            yield Suspect(one, other, account, features | _joint(features))


def _joint(features: Features) -> Features:
    """What a network would need more posts to find by itself."""
    is_signed, is_place = features["post.signature"], features["post.is_place"] * features["claim.is_place"]
    is_abroad = is_place * (1 - features["post.place_around"]) * (1 - features["pair.country"])
    return {
        "joint.speaker": is_signed * features["claim.speaks"],
        "joint.signed_story": is_signed * features["story.score"],
        "joint.abroad": is_abroad,
        "joint.pictured_abroad": is_abroad * features["story.picture"],
        "joint.pictured_other": (1 - is_place) * features["story.picture"],
        "joint.slot": min(features["post.neighbours_held"], features["claim.neighbours_held"]),
    }


def _lacking(own: Telling, other: Telling) -> list[Entity]:
    """Each at the mention whose sentence the other text shares most of."""
    shares = {sentence: other.share_held(sentence.tokens)[0] for sentence in own.sentences}
    best: dict[str, Entity] = {}
    for entity in sorted(own.entities, key=lambda each: -shares[each.sentence]):
        if len(best) < _ENTITIES and not other.mentions(entity):
            best.setdefault(entity.text.lower(), entity)
    return list(best.values())


def _comparable(one: Entity, other: Entity) -> bool:
    figures = [each.kind in ("number", "date") for each in (one, other)]
    if any(figures):
        return all(figures) and (one.value is None) == (other.value is None)
    if one.place and other.place:
        return not one.place.may_be(other.place)
    is_respelt = len(sound := one.tokens[-1].word.voiced) > 3 and sound in (
        each.word.voiced for each in other.tokens
    )
    return not is_respelt


def _story(dossier: Dossier, post: Telling, account: Account) -> Features:
    of_claim, of_post = (
        post.share_held(account.lead.telling_words),
        account.whole.share_held(post.telling_words),
    )
    rival = max((each.relevance for each in dossier.accounts if each is not account), default=0)
    return {
        "story.score": logit(account.score),
        "story.lead": min(account.relevance - rival, 0.2),
        "story.picture": account.shows_the_picture,
        "story.held": math.log1p(of_claim[0]),
        "story.of_claim": of_claim[1],
        "story.of_post": of_post[1],
        "dense.story": account.cosine,
        "alone.words": math.log1p(min(len(post.telling_words), 100)),
    }


def _side(name: str, entity: Entity, own: Telling, other: Telling, lacking: Sequence[Entity]) -> Features:
    held, share = other.share_held([*entity.before, *entity.after])
    kin = [each for each in own.entities[:200] if each.kind == entity.kind]
    words = [token.word for token in entity.tokens]
    near = [_content(side)[:2] for side in (entity.before, entity.after)]
    features: Features = {
        **{f"is_{kind}": entity.kind == kind for kind in _KINDS},
        "sentence_held": math.log1p(held),
        "sentence_share": share,
        "neighbours_held": sum(
            other.holds(token.word) / place for side in near for place, token in enumerate(side, 1)
        ),
        "part_held": sum(map(other.holds, words)) / len(words),
        "last_held": other.holds(words[-1]),
        # "Syrian" for "Syria".
        "stem_held": any(
            len(word.roman) > _STEM_LETTERS and word.roman[:_STEM_LETTERS] in other.letters for word in words
        ),
        "rarity": max(word.rarity for word in words),
        "listed": any(word.is_english or word.glosses for word in words),
        "length": min(len(words), 4),
        "capitalised": entity.text[0].isupper(),
        "capitals": entity.text.isupper(),
        "subject": entity.role == "subject",
        "location": entity.role == "location",
        "repeats": min(sum(each.tokens[-1].id == entity.tokens[-1].id for each in kin), 3),
        "kin_lacking": min(sum(each.kind == entity.kind for each in lacking), 4),
        "kin_held": min(sum(map(other.mentions, kin)), 3),
        "ends_text": entity.sentence == own.sentences[-1] and not _content(entity.after),
        "signature": "—" in entity.sentence.text[max(entity.span.start - 12, 0) : entity.span.start],
        "first_sentence": entity.sentence == own.sentences[0],
        "place_level": entity.place.level if entity.place else 0,
        "place_size": entity.place.size if entity.place else 0,
        "place_around": bool(entity.place and any(map(entity.place.may_be, other.places))),
        "place_country": bool(
            entity.place and entity.place.country in {each.country for each in other.places}
        ),
        "magnitude": math.log10(min(entity.value or 0, 1e9) + 1),
    }
    return {f"{name}.{feature}": value for feature, value in features.items()}


def _support(entity: Entity, dossier: Dossier, account: Account) -> Features:
    """The evidence for this entity in particular: what else ties it to the post's story."""
    relevances = [each.relevance for each in dossier.accounts if each.hit and each.lead.mentions(entity)]
    countries = {each.country for each in dossier.telling.places - {entity.place}}
    raw, joined = dossier.post.text.lower(), entity.text.lower().replace(" ", "")
    pictured = next((each.whole for each in dossier.accounts if not each.hit), None)
    return {
        "support.best": max(relevances, default=0) - account.relevance,
        "support.without": logit(without := max(account.without.get(entity.text, 0), account.score)),
        "support.gain": logit(without) - logit(account.score),
        "support.lead": logit(without) - logit(max(each.score for each in dossier.accounts)),
        "support.count": min(len(relevances), 3),
        "alone.handle": f"@{joined}" in raw
        or (joined in raw and " " in entity.text and entity.text.lower() not in raw),
        "alone.hashtag": f"#{joined}" in raw,
        "alone.pictured": bool(pictured and pictured.mentions(entity) and dossier.caption.mentions(entity)),
        "alone.places_agree": bool(entity.place and entity.place.country in countries),
        "alone.places_differ": bool(entity.place and countries and entity.place.country not in countries),
    }


def _in_claim(entity: Entity, lead: Telling, post: Telling) -> Features:
    own, claim = ({token.id for token in tokens} for tokens in (entity.tokens, lead.claim_words))
    rest = [token for token in lead.claim_words if token.id not in own]
    missing = [token.word.rarity for token in rest if not post.holds(token.word)]
    return {
        "claim.in_claim": bool(own & claim),
        "claim.speaks": any(each.word.stem in _SPEECH for each in entity.after[:4]),
        "claim.owns": entity.sentence.text[entity.span.stop :].startswith(("'s", "’s")),
        "claim.rest_share": post.share_held(rest)[1],
        "claim.rest_missing": math.log1p(sum(missing)),
    }


def _between(one: Entity, other: Entity) -> Features:
    def alike(mine: Sequence[Token], theirs: Sequence[Token]) -> int:
        known = {key for token in theirs for key in keys(token.word)}
        return sum(not known.isdisjoint(keys(token.word)) for token in mine)

    sides = {"before": (one.before, other.before), "after": (one.after, other.after)}
    features: Features = {}
    for name, (mine, theirs) in sides.items():
        features[f"pair.word_{name}"] = alike(mine[:1], theirs[:1])
        features[f"pair.content_{name}"] = alike(_content(mine)[:1], _content(theirs)[:1])
        features[f"pair.window_{name}"] = alike(_content(mine), _content(theirs))
        features[f"pair.nothing_{name}"] = not _content(mine) and not _content(theirs)
    around = [_content(each.before) + _content(each.after) for each in (one, other)]
    ratio = abs(math.log10((one.value + 1) / (other.value + 1))) if one.value and other.value else 0
    return features | {
        "pair.window": alike(*around),
        "pair.kind": one.kind == other.kind,
        "pair.at_odds": one.kind != other.kind and "name" not in (one.kind, other.kind),
        "pair.role": one.role == other.role,
        "pair.length": len(one.tokens) == len(other.tokens),
        "pair.shared_word": alike(one.tokens, other.tokens) > 0,
        "pair.sound": any(
            a.word.skeleton[:3] == b.word.skeleton[:3] != "" for a in one.tokens for b in other.tokens
        ),
        "pair.country": bool(one.place and other.place and one.place.country == other.place.country),
        "pair.continent": bool(one.place and other.place and one.place.continent == other.place.continent),
        "pair.ratio": min(ratio, 4),
    }


def _likeness(post: Telling, one: Entity, lead: Telling, other: Entity) -> float:
    """Words in the same place of like sentences have like vectors."""
    mine, theirs = post.meaning_of(one), lead.meaning_of(other)
    return (
        0.5 - float(differing_bits(mine, theirs).min()) / (8 * mine.shape[1])
        if len(mine) and len(theirs)
        else 0
    )


def _content(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens[: 4 * _WINDOW] if token.word.is_content][:_WINDOW]
