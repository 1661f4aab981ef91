"""Cuts long text into sentences, and packs them into passages."""

from collections.abc import Iterator

import regex

_SENTENCE_END = regex.compile(r"(?<=(?:\w{3}|[\d\"”)])[.!?؟]\s|[।॥。\n]|\p{Han}[!?;])")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def width(text: str) -> int:
    """Length in Latin letters' worth: a CJK character says about as much as three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def sentences(text: str) -> list[str]:
    """Pieces that join up to the text again."""
    return [piece for piece in _SENTENCE_END.split(text) if piece]


def split_passages(text: str, size: int) -> list[str]:
    """Whole sentences where possible, at most `size` wide, with nothing left out."""
    passages = [""]
    used = 0
    for sentence in sentences(text):
        for piece in _cut_to(sentence, size):
            piece_width = width(piece)
            if used + piece_width > size:
                passages.append("")
                used = 0
            passages[-1] += piece
            used += piece_width
    return [passage.strip() for passage in passages if passage.strip()]


def _cut_to(sentence: str, size: int) -> Iterator[str]:
    if width(sentence) <= size:
        yield sentence
        return
    middle = len(sentence) // 2
    cut = sentence.rfind(" ", middle // 2, middle) + 1 or middle
    yield from _cut_to(sentence[:cut], size)
    yield from _cut_to(sentence[cut:], size)
