"""A post beside one candidate passage, word by word and in order. Stance and conflicts are read from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from dejacheck.analysis.passage import Flag, Passage, Stack
from dejacheck.arrays import Array
from dejacheck.records import WordMatch
from dejacheck.rerank.alignment import Alignment
from dejacheck.text.passages import sentences
from dejacheck.text.spelling import term_id
from dejacheck.text.words import Word, describe, word_spans

_MET_LEXICALLY = 100
_MET_BY_MEANING = 150
_SHOWN_BY_SOUND = 170
_WORDS_SHOWN = 12
_CORE_SHARE = 0.6


class Token(NamedTuple):
    start: int
    end: int
    word: Word
    id: int


class Sentence(NamedTuple):
    text: str
    tokens: tuple[Token, ...]


@lru_cache(256)
def read_sentences(text: str) -> tuple[Sentence, ...]:
    def tokens(sentence: str) -> Iterator[Token]:
        for start, end in word_spans(sentence):
            word = describe(sentence[start:end])
            yield Token(start, end, word, term_id(word.stem))

    return tuple(Sentence(sentence, tuple(tokens(sentence))) for sentence in sentences(text))


@dataclass(frozen=True)
class Pair:
    post: Stack
    passage: Passage
    trusts_meaning: bool
    """Whether the ranker was fitted for this encoder's word vectors."""

    @cached_property
    def found(self) -> Stack:
        return Stack([self.passage])

    @cached_property
    def alignment(self) -> Alignment:
        return Alignment(self.post, self.found)

    @cached_property
    def met_lexically(self) -> Array:
        return self.alignment.lexical >= _MET_LEXICALLY

    @cached_property
    def met(self) -> Array:
        """Which word of the post meets which word of the passage."""
        if not self.trusts_meaning:
            return self.met_lexically
        return self.met_lexically | (self.alignment.meaning >= _MET_BY_MEANING)

    @cached_property
    def in_claim(self) -> Array:
        return self.found.flagged(Flag.IN_CLAIM)

    @cached_property
    def post_ids_met(self) -> set[int]:
        """The post's words that meet the claim."""
        return set(self.post.words["stem"][self.met[:, self.in_claim].any(axis=1)].tolist())

    @cached_property
    def claim_ids_met(self) -> set[int]:
        return set(self.found.words["stem"][self.met.any(axis=0)].tolist())

    @cached_property
    def post_sentences(self) -> list[Sentence]:
        return [each for passage in self.post.passages for each in read_sentences(passage.text)]

    @cached_property
    def claim_sentences(self) -> tuple[Sentence, ...]:
        end = int(self.found.words["end"][self.in_claim].max(initial=0))
        line_end = self.passage.text.find("\n", end)
        return read_sentences(self.passage.text if line_end < 0 else self.passage.text[:line_end])

    @cached_property
    def core(self) -> list[int]:
        """Positions of the post's sentences that hold most of the claim."""
        weights = [
            sum({token.id: token.word.rarity for token in tokens if token.id in self.post_ids_met}.values())
            for _, tokens in self.post_sentences
        ]
        enough = _CORE_SHARE * max(weights)
        return [at for at, weight in enumerate(weights) if weight and weight >= enough]

    @property
    def closest_passage(self) -> Passage:
        """The passage of the post that holds most of the claim."""
        weights = self.met[:, self.in_claim].any(axis=1) * self.post.rarity
        return self.post.passages[int(np.add.reduceat(weights, self.post.starts).argmax())]

    def word_matches(self) -> tuple[WordMatch, ...]:
        """The rarest words that met, the claim's first, in the passage's order."""
        alignment = self.alignment
        by_sound = np.where(alignment.lexical >= _SHOWN_BY_SOUND // 2, alignment.sound, 0) >= _SHOWN_BY_SOUND
        ways: list[tuple[Literal["spelling", "translation", "sound", "meaning"], Array]] = [
            ("spelling", alignment.spelling),
            ("translation", alignment.translation),
            ("sound", by_sound * alignment.sound),
        ]
        if self.trusts_meaning:
            ways.append(("meaning", (alignment.meaning >= _MET_BY_MEANING) * alignment.meaning))
        matches: dict[int, WordMatch] = {}
        used: set[str] = set()
        for way, strengths in ways:
            best = strengths.max(axis=0).astype(int)
            for theirs in np.argsort(-best, kind="stable")[: np.count_nonzero(best)].tolist():
                surface = self.post.surface(int(strengths[:, theirs].argmax()))
                if theirs not in matches and surface not in used:
                    used.add(surface)
                    matches[theirs] = WordMatch(post=surface, claim=self.found.surface(theirs), by=way)
        shown = sorted(matches, key=lambda at: (not self.in_claim[at], -self.found.rarity[at]))[:_WORDS_SHOWN]
        return tuple(matches[at] for at in sorted(shown))
