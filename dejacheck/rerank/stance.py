"""Whether a post spreads a claim or contradicts it."""

from collections.abc import Iterator, Sequence

import regex

from dejacheck.records import Stance
from dejacheck.rerank.denial import DenialDetector
from dejacheck.rerank.pair import Pair, Sentence, Token
from dejacheck.text import cues
from dejacheck.text.spelling import fold

CALLS_IT_FALSE = "the post calls the claim false"
NEGATES = "the post negates the claim"
DROPS_THE_NEGATION = "the claim is negative and the post is not"
_CLAUSE_BREAK = regex.compile(r"[,،，](?!\d)|[;:؛—–(]| - |\b(?:but|pero|mas|mais|aber|sondern|लेकिन|لكن)\b")
_VERB_LAST = regex.compile(r"[\p{Devanagari}\u0980-\u0dff\p{Hangul}\p{Hiragana}ہ]|^nah?in?$|^nhi$|^nicht$")
_BARE_NO = regex.compile(r"\W*(?:no|nope|não|non|nein|nie|нет|नहीं|لا)\s*(?:[,.!،।]|$)")
_NEARBY_SENTENCES = 2
_CLAUSE_SHARE = 1 / 3
_CLAUSE_WORDS = 3
_SHORT_WORDS = 8
_QUESTION_WORDS = 3


def read_stance(
    pair: Pair, worded_as_claim: bool, detector: DenialDetector | None = None
) -> tuple[Stance, str | None]:
    """The stance, and the reason if it rules out `same`.

    A headline is not `worded_as_claim`: it may state the claim or its denial.
    """
    post, claim = pair.post_sentences, pair.claim_sentences
    claim_text = fold(" ".join(sentence.text for sentence in claim))
    if _calls_it_false(post, pair.core or range(len(post)), pair.post_ids_met, claim_text * worded_as_claim):
        return "denies", CALLS_IT_FALSE
    if not pair.core:
        return "unclear", None
    core = [post[at] for at in pair.core]
    in_post = max(_negations_among(sentence, pair.post_ids_met) for sentence in core)
    in_claim = sum(len(list(negators(sentence))) for sentence in claim)
    if in_post > in_claim * worded_as_claim:
        if in_claim and not (_BARE_NO.match(claim_text) or cues.DEBUNKING.search(claim_text)):
            return "unclear", "the post may deny the claim"
        return "denies", NEGATES
    if worded_as_claim and in_claim and _drops_the_negation(pair):
        return "denies", DROPS_THE_NEGATION
    # A claim that is itself a denial has the tone of one, and so has a post that spreads it.
    claim_denies = worded_as_claim and bool(in_claim or dismisses(claim_text))
    if detector and _comments(pair) and detector(pair.closest_passage, demanding=claim_denies):
        return "unclear", "the post reads like a debunk"
    asks = all(map(is_question, core))
    return "unclear" if asks else "asserts", None


def dismisses(text: str) -> bool:
    """For the words around a link, where there is no claim to align them with."""
    return bool(cues.DEBUNKING.search(fold(text)) or cues.DISMISSING.search(fold(text)))


def _comments(pair: Pair) -> bool:
    """Whether the post does more than repeat the claim, or ask if it is true."""
    added = set(pair.post.words["stem"].tolist()) - pair.post_ids_met
    return len(added) > (_QUESTION_WORDS if is_question(pair.post_sentences[-1]) else 0)


def is_question(sentence: Sentence) -> bool:
    return sentence.text.rstrip().endswith(("?", "؟"))


def _calls_it_false(post: Sequence[Sentence], core: Sequence[int], met: set[int], claim: str) -> bool:
    # "The pandemic is a hoax" is itself a claim, so a post may use as many such words as the claim does.
    allowed = len(cues.DEBUNKING.findall(claim)) + len(cues.DISMISSING.findall(claim))
    for at, (text, tokens) in enumerate(post):
        distance = min(abs(at - other) for other in core)
        if distance > _NEARBY_SENTENCES:
            continue
        folded = fold(text)
        found = len(cues.DEBUNKING.findall(folded))
        other_words = sum(token.word.is_content and token.id not in met for token in tokens)
        if distance == 0 or other_words <= 1 + _refers_back(tokens):
            glossed = any(
                not word.is_english and word.english in cues.ENGLISH_DISMISSING for _, _, word, _ in tokens
            )
            found = max(found, len(cues.DISMISSING.findall(folded)), glossed)
        answers_no = at - 1 in core and is_question(post[at - 1]) and _BARE_NO.match(folded)
        if found > allowed or answers_no:
            return True
    return False


def _refers_back(tokens: Sequence[Token]) -> int:
    """How many more words a remark may have and still be about the claim: "This viral message is fake"."""
    return 3 if any(token.word.english in cues.POINTING for token in tokens[:3]) else 1


def negators(sentence: Sentence) -> Iterator[int]:
    """Positions of the tokens that negate."""
    text = sentence.text
    words = [fold(text[token.start : token.end]) for token in sentence.tokens]
    portuguese = sum((word in cues.PORTUGUESE) - (word in cues.NOT_PORTUGUESE) for word in words)
    portuguese += len(cues.PORTUGUESE_SPELLING.findall(text))
    lowered = text.lower().replace("’", "'")
    joined = [match.start() for match in cues.JOINED_NEGATOR.finditer(lowered)]
    exempt = [match.span() for match in cues.NOT_NEGATION.finditer(lowered)]
    exempt += [match.span() for match in cues.CONDITION.finditer(lowered)]
    last = -9
    for at, (token, word) in enumerate(zip(sentence.tokens, words, strict=True)):
        if (word == "no" and portuguese > 0) or any(start <= token.start < end for start, end in exempt):
            continue
        listed = word in cues.NEGATORS or any(token.start <= place < token.end for place in joined)
        if listed or (not word.isascii() and token.word.english in cues.ENGLISH_NEGATORS):
            # "n'a jamais" and "no tiene ningún" negate once.
            if at - last > 3 or _CLAUSE_BREAK.search(text, sentence.tokens[last].end, token.start):
                yield at
            last = at


def _negations_among(sentence: Sentence, met: set[int]) -> int:
    """How many negators bear on the words that the two texts share."""
    breaks = [match.start() for match in _CLAUSE_BREAK.finditer(sentence.text)]
    shared = sum(token.word.is_content and token.id in met for token in sentence.tokens)
    count = 0
    for at in negators(sentence):
        negator = sentence.tokens[at]
        start = max((place for place in breaks if place < negator.start), default=-1)
        end = min((place for place in breaks if place >= negator.end), default=len(sentence.text))
        clause = [token for token in sentence.tokens if start < token.start < end and token.word.is_content]
        before = [token.id in met for token in clause if token.start < negator.start][::-1]
        after = [token.id in met for token in clause if token.start > negator.start]
        verb_last = not after or _VERB_LAST.search(sentence.text[negator.start : negator.end])
        bears = (
            (negator.word.is_content and negator.id in met)
            or any(after[:1])
            or (any(before[:2]) and any(after[:3]))
            or (any(before[:1]) and len(after) <= 1)
            # Spanish or Arabic may open with the verb, and a translation seldom has the same one.
            or (not before and len(after) > 2 and all(after[1:3]) and not clause[0].word.is_english)
            # The clause is little else than the claim.
            or (sum(before + after) == shared and len(before + after) <= 1.7 * shared)
            or (verb_last and any(before[: 4 if sum(before) == shared else 2]))
        )
        # A clause that shares a word or two with a long claim is an aside.
        count += bool(bears) and sum(before + after) >= min(shared * _CLAUSE_SHARE, _CLAUSE_WORDS)
    return count


def _drops_the_negation(pair: Pair) -> bool:
    if any(_negations_among(sentence, pair.post_ids_met) for sentence in pair.post_sentences):
        return False
    if max(pair.in_claim.sum(), len(pair.post.words)) <= _SHORT_WORDS and not any(
        list(negators(each)) for each in pair.post_sentences
    ):
        return True
    return any(_negations_among(sentence, pair.claim_ids_met) for sentence in pair.claim_sentences)
