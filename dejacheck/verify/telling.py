"""One side's words: a post's, a record's, or those in a picture."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from dejacheck.analysis.passage import Flag, Passage, Stack
from dejacheck.arrays import Bits
from dejacheck.rerank.pair import Sentence, Token, read_sentences
from dejacheck.text import cues
from dejacheck.text.gazetteer import Place
from dejacheck.text.words import Word
from dejacheck.verify.entities import Entity, entities_in

_ROUNDING = 0.06
_LEAST_JOINED = 5
_LEAST_SKELETON = 3
_MOST_LETTERS = 5000


def keys(word: Word) -> tuple[str, ...]:
    """A name's further glosses are other names of its kind."""
    return word.stem, *word.glosses[: 1 if word.is_name else 2]


class Telling:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages, self.stack = passages, Stack(passages)
        self.sentences: list[Sentence] = [
            each for passage in passages for each in read_sentences(passage.text)
        ]
        self._tokens = [
            (token, text[token.start] < "\u0250") for text, tokens in self.sentences for token in tokens
        ]
        self._keys = {key for token, _ in self._tokens for key in keys(token.word)}
        self._sounds = {(token.word.skeleton, is_latin) for token, is_latin in self._tokens}
        self.letters = "".join(token.word.roman for token, _ in self._tokens)[:_MOST_LETTERS]

    @cached_property
    def entities(self) -> list[Entity]:
        return [entity for sentence in self.sentences for entity in entities_in(sentence)]

    @cached_property
    def places(self) -> set[Place]:
        return {entity.place for entity in self.entities if entity.place}

    @cached_property
    def telling_words(self) -> list[Token]:
        """One of each word that says what the text is about."""
        return list(
            {
                token.id: token
                for token, _ in self._tokens
                if token.word.is_content and token.word.english not in cues.CHATTER
            }.values()
        )

    @cached_property
    def subjects(self) -> list[Token]:
        """ "So sad" and "my aunt sent me this" fit anything."""
        return [each for each in self.telling_words if each.word.english not in cues.SENTIMENTS]

    @cached_property
    def claim_words(self) -> list[Token]:
        claim = set(self.stack.words["stem"][self.stack.flagged(Flag.IN_CLAIM)].tolist())
        return [each for each in self.telling_words if each.id in claim]

    @cached_property
    def turning_words(self) -> set[str]:
        return {token.word.english for token, _ in self._tokens} & cues.TURNING

    def holds(self, word: Word) -> bool:
        if not self._keys.isdisjoint(keys(word)):
            return True
        if not word.is_number and len(word.roman) >= _LEAST_JOINED and word.roman in self.letters:
            return True  # As in a hashtag.
        return (
            len(word.skeleton) >= _LEAST_SKELETON and (word.skeleton, not word.stem.isascii()) in self._sounds
        )

    def share_held(self, tokens: Iterable[Token]) -> tuple[float, float]:
        """The rarity of the content words that this text holds too, and their share of all."""
        words = {token.id: token.word for token in tokens if token.word.is_content}.values()
        held = sum(word.rarity for word in words if self.holds(word))
        return held, held / (sum(word.rarity for word in words) + 1)

    def mentions(self, entity: Entity) -> bool:
        if entity.value is not None:
            before = {each.word.english for each in entity.before[:2]}
            if before & cues.AT_LEAST and any(
                entity.value <= each <= 3 * entity.value for each in self._values
            ):
                return True
            if before & cues.AT_MOST and any(
                entity.value / 3 <= each <= entity.value for each in self._values
            ):
                return True
            slack = _ROUNDING * entity.value * (entity.kind == "number" and entity.value >= 100)
            return any(abs(value - entity.value) <= slack for value in self._values) or (
                len(entity.tokens) == 1 and self.holds(entity.tokens[0].word)
            )
        if entity.place in self.places:
            return True
        words = [token.word for token in entity.tokens]
        initials = "".join(word.roman[:1] for word in words)
        return (
            all(map(self.holds, words))
            or (len(initials) > 1 and initials in self._capitals)
            or (entity.text.isupper() and words[0].roman in self._initials)
        )

    def meaning_of(self, entity: Entity) -> Bits:
        """The vectors of its words in context."""
        return self.stack.meanings[[self._rows[each.id] for each in entity.tokens if each.id in self._rows]]

    @cached_property
    def _values(self) -> set[float]:
        return {entity.value for entity in self.entities if entity.value is not None}

    @cached_property
    def _capitals(self) -> set[str]:
        return {entity.tokens[0].word.roman for entity in self.entities if entity.text.isupper()}

    @cached_property
    def _initials(self) -> set[str]:
        return {"".join(each.word.roman[:1] for each in entity.tokens) for entity in self.entities}

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {id: row for row, id in reversed(list(enumerate(self.stack.words["stem"].tolist())))}
