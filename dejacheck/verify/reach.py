"""How far a rating reaches. A hit can be about the post's claim and its rating still not be the post's."""

from collections.abc import Sequence

import regex

from dejacheck.rerank.pair import Token
from dejacheck.rerank.stance import dismisses, is_question, negators
from dejacheck.verify.dossier import Account, Dossier
from dejacheck.verify.report import Cited

_PICTURE_ITSELF = regex.compile(r"(?i)alter|doctor|manipul|photoshop|monta[gj]|generat|deepfake|edit")
_ADDED_WORDS, _ADDED_SHARE = 1, 0.2
_WORDS_AGREE = 0.5
_ONE_CLAIM = 0.5
_NEGATION_REACH = 3


def rates_the_post(dossier: Dossier, hit: Cited) -> bool:
    account = _account(dossier, hit)
    if not account or not (said := dossier.telling.subjects):
        # A picture with no words makes no claim: most that are rated false are real, under a false caption.
        is_only_a_picture = hit.why.picture and hit.headline and not hit.why.link
        return not is_only_a_picture or bool(_PICTURE_ITSELF.search(hit.rating or ""))
    claimed = account.lead.claim_words
    if hit.verdict == "true":
        return _says_just_that(dossier, account, said, claimed)
    if hit.why.link or hit.why.picture:
        # Words beside a link may disown it, and those under a picture may be its true story, from the
        # summary.
        is_rest = account.whole.share_held(said)[0] > 2 * dossier.telling.share_held(claimed)[0]
        is_by_link_alone = bool(hit.why.link) and not hit.why.words
        return not (is_by_link_alone or (is_rest and dossier.telling.share_held(claimed)[1] < _WORDS_AGREE))
    return True


def _says_just_that(
    dossier: Dossier, account: Account, said: Sequence[Token], claimed: Sequence[Token]
) -> bool:
    """A hoax stays one with a word more or less. A truth does not: "rose" for "fell", or a second
    sentence."""
    post = dossier.telling
    added = [each for each in said if not account.lead.holds(each.word)]
    return (
        len(added) <= max(_ADDED_WORDS, _ADDED_SHARE * len(said))
        and not (added and any(not post.holds(each.word) for each in claimed))
        and not any(each.word.is_name or each.word.is_number for each in added)
        and post.turning_words
        == account.lead.turning_words & (post.turning_words | {each.word.english for each in claimed})
    )


def are_one_claim(dossier: Dossier, hits: Sequence[Cited]) -> bool:
    first, *others = (_account(dossier, hit) for hit in hits)
    return any(
        not (first and other)
        or (hit.group and hit.group == hits[0].group)
        or first.lead.share_held(other.lead.claim_words)[0]
        >= _ONE_CLAIM * dossier.telling.share_held(other.lead.claim_words)[0]
        for hit, other in zip(hits[1:], others, strict=True)
    )


def asks(dossier: Dossier) -> bool:
    """ "Isn't it true that ...?" and "Real or fake?" deny nothing."""
    doubting = [
        each
        for each in (dossier.caption.sentences if dossier.analysis.passages else ())
        if list(negators(each)) or dismisses(each.text)
    ]
    return bool(doubting) and all(map(is_question, doubting))


def is_negative(dossier: Dossier) -> bool:
    """Whether a negation stands just before a name or number."""
    return any(
        0 < entity.first - at <= _NEGATION_REACH
        for entity in dossier.caption.entities
        for at in negators(entity.sentence)
    )


def _account(dossier: Dossier, hit: Cited) -> Account | None:
    return next((each for each in dossier.accounts if each.hit is hit), None)
