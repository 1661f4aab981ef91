"""Splits text in any script into words, and describes each without knowing the language."""

import math
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer

from dejacheck.text.lexicon import lexicon
from dejacheck.text.spelling import fold, is_latin, romanise, sound_forms, word_set

MAX_RARITY = 10.0

_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}ー"
_TOKEN = regex.compile(
    rf"(?P<number>\d+(?:[.,]\d+)*(?: 000\b)*)|(?P<han>\p{{Han}}+)"
    rf"|(?P<unspaced>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+)"
    rf"|[[\p{{L}}\p{{M}}]--[\p{{Han}}{_UNSPACED}]]{{1,40}}(?:(?<=n)['’]t\b)?",
    regex.V1,
)
_THOUSANDS = regex.compile(r"[., ](?=\d{3}(?!\d))|,(?=\d\d,)")
_ARABIC_CLITIC = regex.compile(r"^(?:[وف]?[بك]?ال|و?لل)(?=..)")
_HAN = regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_GRAPHEME = regex.compile(r"\X")
_LONGEST_UNSPACED = 12
_PASSAGE_WORDS = 30
_FUNCTION_FREQUENCY = 1e-4
_FILLER_FREQUENCY = 3e-3
# Most pairs of Chinese characters that are not listed are no rare word: they straddle two words.
_CHANCE_PAIR_FREQUENCY = 1e-4
_SURE_OF_CASE = 15_000
"""The rank up to which the list knows if an English word is usually capitalised."""

_FUNCTION_WORDS = word_set("""
    a about after all also am an and any are as at be because been being but by can could did do does
    for from had has have he her here him his how i if in into is it its just ll me my no non nor not of
    on or our re she should so some such than that the their them then there these they this those to
    too ve very was we were what when where which while who whom why will with would you your yours
""")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 2
    )
}
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()  # A stemmer holds state while it works.


class Word(NamedTuple):
    roman: str
    stem: str
    voiced: str
    skeleton: str
    english: str
    """Its likeliest English translation, or itself."""
    glosses: tuple[str, ...]
    """Stems of its English translations."""
    rarity: float
    """Its IDF in ordinary text, from 0 to MAX_RARITY."""
    is_content: bool
    is_name: bool
    is_number: bool
    is_english: bool


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each word starts and ends. Chinese gives overlapping pairs of characters."""
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        if token.lastgroup == "han":
            yield from ((at, min(at + 2, end)) for at in range(start, max(end - 1, start + 1)))
        elif token.lastgroup == "unspaced":
            yield from _longest_known(text, start, end)
        else:
            yield start, end


def _longest_known(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Takes the longest listed word at each point. What lies between two of them is one word."""
    breaks = [start, *(letter.end() for letter in _GRAPHEME.finditer(text, start, end))]
    unknown_from = at = 0
    while at < len(breaks) - 1:
        ends = range(min(at + _LONGEST_UNSPACED, len(breaks) - 1), at + 1, -1)
        found = next((to for to in ends if _is_listed(text[breaks[at] : breaks[to]])), None)
        if unknown_from < at and (found or at - unknown_from >= _LONGEST_UNSPACED):
            yield breaks[unknown_from], breaks[at]
            unknown_from = at
        if found:
            yield breaks[at], breaks[found]
            unknown_from = found
        at = found or at + 1
    if unknown_from < at:
        yield breaks[unknown_from], end


@lru_cache(50_000)
def _is_listed(word: str) -> bool:
    return bool(lexicon().glosses(word))


@lru_cache(100_000)
def describe(surface: str) -> Word:
    if surface[0].isdecimal():
        digits = ".".join(romanise(part) for part in regex.split("[.,]", _THOUSANDS.sub("", surface)))
        return _number(digits.replace(".", ""), digits)
    words = lexicon()
    folded = fold(surface)
    roman = romanise(folded)
    is_english = words.rank(folded) is not None or folded.endswith("n't")
    bare = _ARABIC_CLITIC.sub("", folded)
    glosses = [] if is_english else _glosses(folded, bare)
    frequency = words.frequency_abroad(folded)
    # "Ajo" is garlic in Spanish and "she" in Albanian. A word that is rare wherever it is counted is kept.
    if glosses and glosses[0] in _FUNCTION_WORDS and is_latin(folded) and frequency < _FUNCTION_FREQUENCY:
        glosses = []
    english = glosses[0] if glosses else folded
    if english in _NUMBER_WORDS:
        return _number(roman, _NUMBER_WORDS[english])
    ranks = [rank for word in glosses or [folded] if (rank := words.rank(word))]
    is_filler = frequency >= _FILLER_FREQUENCY
    if ranks and frequency < _FILLER_FREQUENCY / 3:
        # Weighed as its translation, so that a word counts alike in every language.
        # By Zipf's law, the word of rank r makes up about 0.09 / r of a text.
        frequency = 0.09 / math.sqrt(ranks[0] * min(ranks))
    if not frequency and _HAN.match(folded):
        frequency = _CHANCE_PAIR_FREQUENCY
    is_letter = len(folded) == 1 and len(roman) < 3
    voiced, skeleton = sound_forms(bare.removesuffix("s") if is_english and len(bare) > 4 else bare)
    return Word(
        roman=roman,
        stem=_stem(roman) if is_latin(folded) else bare,
        voiced=voiced,
        skeleton=skeleton,
        english=english,
        glosses=tuple(dict.fromkeys(_stem(gloss) for gloss in glosses if gloss not in _FUNCTION_WORDS)),
        rarity=min(math.log1p(1 / (_PASSAGE_WORDS * frequency)), MAX_RARITY) if frequency else MAX_RARITY,
        is_content=not (english in _FUNCTION_WORDS or is_letter or is_filler or folded.endswith("n't")),
        is_name=words.is_name(english)
        or (surface[0].isupper() and min(ranks, default=math.inf) > _SURE_OF_CASE),
        is_number=False,
        is_english=is_english,
    )


def _glosses(folded: str, bare: str) -> list[str]:
    """The word's own glosses, or those of the longest listed word that it inflects."""
    shortest = max(2 if _HANGUL.match(bare) else 4, len(bare) - (2 if is_latin(bare) else 5))
    for form in (folded, bare, *(bare[:end] for end in range(len(bare) - 1, shortest - 1, -1))):
        if found := lexicon().glosses(form):
            return [] if form not in (folded, bare) and found[0] in _FUNCTION_WORDS else found
    return []


def _number(roman: str, value: str) -> Word:
    rarity = min(3.5 + 1.5 * len(value.rstrip("0")), MAX_RARITY)
    return Word(
        roman,
        value,
        "",
        "",
        value,
        (),
        rarity,
        is_content=True,
        is_name=False,
        is_number=True,
        is_english=False,
    )


def _stem(word: str) -> str:
    with _stemmer_lock:
        return _stemmer.stemWord(word)
