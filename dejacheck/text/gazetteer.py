"""The shipped list of names: places in many languages, and what bears each English name."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import regex

from dejacheck.text.spelling import fold, is_latin, romanise, term_id

GAZETTEER_FILE = Path(__file__).with_name("gazetteer.npz")
CONTINENT, COUNTRY, REGION, CITY = range(4)

Bearer = Literal["person", "place", "other"]
BEARERS: tuple[Bearer, ...] = ("person", "place", "other")

_NEARBY_KM = 40
_EARTH_KM = 6371
_NOT_LETTER = regex.compile(r"[^\p{L}\p{M}]+")


class Place(NamedTuple):
    level: int
    continent: int
    country: int
    region: int
    """0 where the list does not know it."""
    latitude: float
    longitude: float
    size: float
    """The logarithm of its population, to base 10."""

    def may_be(self, other: "Place") -> bool:
        """Whether one lies in the other, or they are neighbours that people mix up."""
        larger = min(self.level, other.level)
        if larger == CONTINENT:
            return self.continent == other.continent
        if larger == CITY:
            return self.kilometres_to(other) < _NEARBY_KM
        if larger == REGION and self.country == other.country:
            is_unknown = self.level != other.level and not (self.region and other.region)
            return is_unknown or self.region == other.region
        return self.country == other.country

    def kilometres_to(self, other: "Place") -> float:
        east = math.radians(self.longitude - other.longitude) * math.cos(math.radians(self.latitude))
        return _EARTH_KM * math.hypot(east, math.radians(self.latitude - other.latitude))


def name_key(name: str) -> str:
    """One form for "São Paulo", "Sao Paulo" and "#saopaulo"."""
    folded = _NOT_LETTER.sub("", fold(name))
    return romanise(folded) if is_latin(folded) else folded


class Gazetteer:
    def __init__(self) -> None:
        with np.load(GAZETTEER_FILE) as stored:
            self._ids = np.cumsum(stored["id_steps"], dtype=np.uint32)
            self._rows, self._codes, self._positions = stored["rows"], stored["codes"], stored["positions"]
            self._bearers = {
                word: bearer for bearer in BEARERS for word in stored[bearer].tobytes().decode().split()
            }

    def place(self, name: str) -> Place | None:
        wanted = np.uint32(term_id(name_key(name)))
        at = int(self._ids.searchsorted(wanted))
        if at == len(self._ids) or self._ids[at] != wanted:
            return None
        return Place(*self._codes[self._rows[at]].tolist(), *self._positions[self._rows[at]].tolist())

    def bearer(self, english: str) -> Bearer | None:
        """ "other" is for what is capitalised but names nobody: "French", "Monday", "President"."""
        return self._bearers.get(english)


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()
