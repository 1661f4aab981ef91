"""A passage as it is stored and compared: its words, romanised text and vectors, packed as bytes."""

from collections.abc import Sequence
from enum import IntFlag
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.layout import Layout
from dejacheck.arrays import Array, Bits, Floats, sign_bits, unit
from dejacheck.models.encoder import Encoded
from dejacheck.text.lexicon import GLOSSES
from dejacheck.text.spelling import term_id
from dejacheck.text.words import Word, describe, word_spans

ANALYSIS_VERSION = "1"
"""Change it when the same text would give other passages, so that `reindex` analyses records again."""

GRAM = 4
_VOICED_LETTERS = 5
_SOUND_LETTERS = 5

# Part of the stored format.
WORD = np.dtype(
    [
        ("start", "<u2"),
        ("end", "<u2"),
        ("flags", "u1"),
        ("stem", "<u4"),
        ("voiced", "<u4"),
        ("sound", "<u4"),
        ("sound_length", "u1"),
        ("glosses", "<u4", GLOSSES),
        ("rarity", "<f2"),
    ]
)
_FLAGS_AT = 4


class Flag(IntFlag):
    IN_CLAIM = 1
    IN_TITLE = 2
    NAME = 4
    NUMBER = 8
    ENGLISH = 16
    LATIN = 32
    IN_PICTURE = 64


class Passage(NamedTuple):
    text: str
    roman: bytes
    """The romanised words, with a tab where the claim ends."""
    sounds: bytes
    """The content words' skeletons run together, with a tab where the claim ends."""
    words: bytes
    """One WORD for each distinct content word."""
    meanings: bytes
    """For each of those words, the signs of its vector in this context."""
    vector: bytes
    """The encoder's vector in int8, before any adapter."""

    @property
    def wording(self) -> bytes:
        """The claim, or a post's whole passage, without case, marks or punctuation."""
        return self.roman.partition(b"\t")[0].strip()

    @property
    def in_picture(self) -> bool:
        return bool(self.words[_FLAGS_AT] & Flag.IN_PICTURE.value)


def quantise(vectors: Array) -> Array:
    """int8 rows that keep each direction but not its length."""
    return np.rint(vectors * 127 / np.abs(vectors).max(axis=-1, keepdims=True, initial=1e-9)).astype(np.int8)


def has_words(text: str) -> bool:
    return next(word_spans(text), None) is not None


def make_passage(layout: Layout, encoded: Encoded) -> Passage:
    text = f"{layout.text}\n{layout.keywords}".rstrip()
    found = [(start, end, describe(text[start:end])) for start, end in word_spans(text)]
    prose = [each for each in found if each[0] < len(layout.text)]
    content = [each for each in found if each[2].is_content] or prose
    rows: dict[str, list[object]] = {}
    flags: dict[str, int] = {}
    for start, end, word in content:
        kind, *columns = _columns(word, text[start] < "\u0250")
        place = (
            Flag.IN_CLAIM if start < layout.claim_end else Flag.IN_TITLE if start < layout.headline_end else 0
        )
        flags[word.stem] = flags.get(word.stem, kind) | int(place)
        rows.setdefault(word.stem, [start, end, 0, *columns])
    words = np.array([tuple(row) for row in rows.values()], WORD)
    words["flags"] = list(flags.values())
    words["flags"] |= Flag.IN_PICTURE.value * layout.in_picture

    def joined(parts: list[tuple[int, str]], gap: str) -> bytes:
        claim = gap.join(part for start, part in parts if start < layout.claim_end)
        rest = gap.join(part for start, part in parts if start >= layout.claim_end)
        return f"{gap}{claim}{gap}\t{gap}{rest}{gap}".encode()

    return Passage(
        text=text,
        roman=joined([(start, word.roman) for start, _, word in prose], " "),
        sounds=joined([(start, word.skeleton) for start, _, word in prose if word.is_content], ""),
        words=words.tobytes(),
        meanings=_meanings(words, encoded).tobytes(),
        vector=quantise(encoded.vector).tobytes(),
    )


@lru_cache(100_000)
def _columns(word: Word, latin: bool) -> tuple[int, int, int, int, int, tuple[int, ...], float]:
    kind = Flag.NAME * word.is_name | Flag.NUMBER * word.is_number | Flag.ENGLISH * word.is_english
    return (
        int(kind | Flag.LATIN * latin),
        term_id(word.stem),
        term_id(word.voiced[:_VOICED_LETTERS] + "+") if len(word.voiced) > 2 else 0,
        term_id(word.skeleton[:_SOUND_LETTERS]) if len(word.skeleton) > 1 else 0,
        min(len(word.skeleton), _SOUND_LETTERS),
        (*map(term_id, word.glosses), *[0] * GLOSSES)[:GLOSSES],
        word.rarity,
    )


def _meanings(words: Array, encoded: Encoded) -> Bits:
    """Tokens of one sentence mostly point one way. What is left without that direction tells words apart."""
    overlaps = (encoded.spans[:, 0] < words["end"][:, None]) & (encoded.spans[:, 1] > words["start"][:, None])
    vectors = np.array([encoded.tokens[row].sum(axis=0) for row in overlaps])
    common = unit(encoded.tokens.sum(axis=0))
    return sign_bits(vectors - np.einsum("wd,d->w", vectors, common)[:, None] * common)


class Stack:
    """Several passages side by side, as arrays."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.words = np.frombuffer(b"".join(passage.words for passage in passages), WORD)
        self.counts = np.array([len(passage.words) // WORD.itemsize for passage in passages])
        self.starts = np.cumsum(self.counts) - self.counts
        self.flags = np.ascontiguousarray(self.words["flags"])

    def __len__(self) -> int:
        return len(self.passages)

    def flagged(self, flag: Flag) -> Array:
        return (self.flags & int(flag)) > 0

    @cached_property
    def rarity(self) -> Floats:
        return self.words["rarity"].astype(np.float32)

    @cached_property
    def owners(self) -> Array:
        """The passage that each word is from."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def meanings(self) -> Bits:
        return np.frombuffer(b"".join(each.meanings for each in self.passages), np.uint8).reshape(
            len(self.words), -1
        )

    @cached_property
    def vectors(self) -> Floats:
        return unit(
            np.frombuffer(b"".join(each.vector for each in self.passages), np.int8).reshape(len(self), -1)
        )

    def surface(self, word: int) -> str:
        start, end = self.words["start"][word], self.words["end"][word]
        return self.passages[self.owners[word]].text[start:end]
