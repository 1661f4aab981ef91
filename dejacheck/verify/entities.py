"""The persons, places, events, dates and numbers in a sentence, with their roles. It needs no model."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from dejacheck.rerank.pair import Sentence, Token
from dejacheck.text.gazetteer import CITY, Place, gazetteer
from dejacheck.text.spelling import word_set
from dejacheck.verify.report import EntityKind

STAND_INS = {
    "person": "someone",
    "name": "someone",
    "place": "somewhere",
    "event": "an event",
    "date": "sometime",
    "number": "some",
}

_LONGEST_PLACE = 4
_YEARS = range(1800, 2101)
_MONTHS = word_set("january february march april may june july august september october november december")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "lakh": 1e5, "m": 1e6, "million": 1e6, "crore": 1e7, "bn": 1e9}
_MULTIPLES |= {"b": 1e9, "billion": 1e9, "trillion": 1e12}
_STORMS = word_set("hurricane cyclone typhoon storm operation")
_EVENTS = word_set("olympics olympic games cup festival summit marathon war revolution massacre expo")
_PLACE_WORDS = word_set("in at near from en em à di में في")
_RARE = 8.8
_OPENING = regex.compile(r'[:"“«|]')
_WITHIN_A_NAME = regex.compile(r"[ .'’-]{0,2}")
_PART_OF_A_WORD = regex.compile(r"(?i)(?:\p{L}|(?:covid|corona|cov|virus)[ -])$")


class Entity(NamedTuple):
    kind: EntityKind
    sentence: Sentence
    first: int
    end: int
    """It is the sentence's tokens from `first` to before `end`."""
    place: Place | None = None
    value: float | None = None

    @property
    def tokens(self) -> Sequence[Token]:
        return self.sentence.tokens[self.first : self.end]

    @property
    def span(self) -> slice:
        return slice(self.tokens[0].start, self.tokens[-1].end)

    @property
    def text(self) -> str:
        return self.sentence.text[self.span]

    @property
    def before(self) -> list[Token]:
        """The nearest first."""
        return list(self.sentence.tokens[: self.first])[::-1]

    @property
    def after(self) -> Sequence[Token]:
        return self.sentence.tokens[self.end :]

    @property
    def role(self) -> str:
        """By word order alone."""
        if self.kind in ("number", "date"):
            return "amount" if self.kind == "number" else "time"
        if self.kind == "place" and any(each.word.english in _PLACE_WORDS for each in self.before[:1]):
            return "location"
        return (
            "object"
            if any(each.word.is_content and not each.word.is_name for each in self.before)
            else "subject"
        )


@lru_cache(1024)
def entities_in(sentence: Sentence) -> tuple[Entity, ...]:
    return tuple(_Reader(sentence).entities())


class _Reader:
    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self._text, self._tokens = sentence, sentence.text, sentence.tokens
        plain = [each for each in self._tokens[1:] if each.word.is_content and not each.word.is_name]
        capitals = sum(self._text[each.start].isupper() for each in plain)
        self._case_tells = 2 * capitals <= len(plain)
        """Not so in a headline, or in German."""

    def entities(self) -> Iterator[Entity]:
        at = 0
        while at < len(self._tokens):
            found = self._figure(at) or self._named(at)
            if found:
                yield found
            at = found.end if found else at + 1

    def _figure(self, at: int) -> Entity | None:
        token, following = self._tokens[at], self._tokens[at + 1 : at + 2]
        nearby = self._tokens[max(at - 1, 0) : at + 2]
        if token.word.english in _MONTHS:
            is_dated = any(each.word.is_number for each in nearby)
            is_verb = token.word.english in ("may", "march") and not is_dated
            return None if is_verb else Entity("date", self._sentence, at, at + 1)
        if not token.word.is_number or _PART_OF_A_WORD.search(
            self._text[max(token.start - 7, 0) : token.start]
        ):
            return None
        if token.word.english.count(".") > 1 or not token.word.english.replace(".", "").isdecimal():
            return None
        value = float(token.word.english[:20])
        multiple = next((_MULTIPLES.get(each.word.english.removesuffix("s")) for each in following), None)
        is_year = value in _YEARS and token.end - token.start == 4 and not multiple
        is_day = value <= 31 and any(each.word.english in _MONTHS for each in nearby)
        kind: EntityKind = "date" if is_year or is_day else "number"
        return Entity(kind, self._sentence, at, at + 1 + bool(multiple), value=value * (multiple or 1))

    def _named(self, at: int) -> Entity | None:
        end = at
        while end < len(self._tokens) and self._is_name(end, end > at) and (end == at or self._joins(end)):
            end += 1
        if place := self._place(at):
            # "Paris Hilton" is no place, but "Texas Republicans" starts with one.
            is_given_name = place.end == at + 1 and end == at + 2 and self._bearer(at + 1) == "person"
            if not is_given_name or (place.place and place.place.level < CITY):
                return place
        if (
            self._tokens[at].word.english in _STORMS
            and at + 1 < len(self._tokens)
            and self._tokens[at + 1].word.is_name
        ):
            return Entity("event", self._sentence, at, at + 2)
        if end == at:
            return None
        end = next((to for to in range(at + 1, end) if self._starts_a_place(to)), end)
        if any(each.word.english in _EVENTS for each in self._tokens[at + 1 : end + 1]):
            return Entity("event", self._sentence, at, end)
        bearers = {self._bearer(place) for place in range(at, end)}
        kind: EntityKind = "person" if "person" in bearers else "place" if bearers == {"place"} else "name"
        return Entity(kind, self._sentence, at, end)

    def _starts_a_place(self, at: int) -> bool:
        """After a given name, "Jordan" is a surname."""
        return self._bearer(at - 1) != "person" and self._place(at) is not None

    def _place(self, at: int) -> Entity | None:
        first = self._tokens[at]
        for end in range(min(at + _LONGEST_PLACE, len(self._tokens)), at, -1):
            name, last = self._text[first.start : self._tokens[end - 1].end], self._tokens[end - 1]
            if last.word.is_number or regex.search(r"[,;:!?]", name):
                continue
            if len(name) < 5 and name.isascii() and not (name.isupper() or first.word.is_name):
                continue  # "us", "la"
            if name[0].islower() and not any(each.word.is_name for each in self._tokens[at:end]):
                continue
            place = gazetteer().place(name)
            if not place and end == at + 1 and first.word.is_name and not name.isascii():
                place = gazetteer().place(first.word.english)
            if place:
                return Entity("place", self._sentence, at, end, place)
        return None

    def _is_name(self, at: int, continues: bool) -> bool:
        token = self._tokens[at]
        word, letter = token.word, self._text[token.start]
        if not word.is_content or word.is_number or word.english in _MONTHS:
            return False
        if self._bearer(at) == "other" and word.rarity < _RARE:
            return continues and letter.isupper() and self._bearer(at - 1) == "person" and self._case_tells
        if word.is_name:
            # A rare word passes for a name where it has a capital for another reason, or a name for its
            # gloss.
            if letter.islower() or not (at and self._case_tells):
                is_listed = bool(self._bearer(at)) or word.is_english
                return is_listed or (not letter.islower() and not word.glosses)
            return True
        is_mid_sentence = at > 0 and not _OPENING.search(self._text[self._tokens[at - 1].end : token.start])
        return (
            letter.isupper()
            and self._case_tells
            and is_mid_sentence
            and not self._text[token.start : token.end].isupper()
        )

    def _joins(self, at: int) -> bool:
        return bool(_WITHIN_A_NAME.fullmatch(self._text[self._tokens[at - 1].end : self._tokens[at].start]))

    def _bearer(self, at: int) -> str | None:
        return gazetteer().bearer(self._tokens[at].word.english)
