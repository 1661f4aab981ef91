"""What every store offers. A store keeps entries and returns candidates; it never ranks."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import numpy as np

from dejacheck.analysis.analyser import Analysis, Points, Space
from dejacheck.analysis.passage import Passage
from dejacheck.analysis.picture import Picture
from dejacheck.analysis.terms import Field
from dejacheck.arrays import Array
from dejacheck.models.names import DEFAULT_PICTURE_MODEL
from dejacheck.records import Filters


@dataclass(frozen=True)
class Weights:
    adapter: bytes
    ranker: bytes = b""
    """Empty while the index uses the ranker that ships with dejacheck."""
    fusion: bytes = b""
    """Empty for a plain average."""


@dataclass(frozen=True)
class Settings:
    """What made the vectors. Fixed for the life of a generation."""

    model: str
    fingerprint: str
    weights: Weights
    before_training: Weights | None = None
    picture_model: str = DEFAULT_PICTURE_MODEL


@dataclass(frozen=True)
class Entry:
    id: str
    document: str
    """The record as JSON."""
    text_hash: str
    """Changes exactly when the passages would."""
    passages: Sequence[Passage]
    vectors: Array
    """One int8 row for each passage: the vectors that are searched."""
    links: Sequence[str] = ()
    lang: str = ""
    publisher: str = ""
    site: str = ""
    date: datetime.date | None = None
    confirmed: bool = False
    pictures: Sequence[Picture] = ()
    points: Points = field(default_factory=dict)

    @property
    def analysis(self) -> Analysis:
        return Analysis(self.passages, self.pictures, range(len(self.pictures)), self.points)

    @classmethod
    def unstored(cls, id: str, analysis: Analysis) -> "Entry":
        """To compare a post with something that is in no collection."""
        return cls(
            id,
            "",
            "",
            analysis.passages,
            np.zeros((0, 0), np.int8),
            pictures=analysis.pictures,
            points=analysis.points,
        )


class Term(NamedTuple):
    field: Field
    text: str
    boost: float = 1.0


class Channel(NamedTuple):
    terms: Sequence[Term]
    cosine_weight: float = 0.0
    """If set, the best RESCORED times `depth` by BM25 are ordered by BM25 plus so much of their cosine
    to the query's first vector."""


RESCORED = 10


@dataclass(frozen=True)
class Query:
    """Each channel, and each vector, brings its best `depth` passages of those that pass the filters."""

    channels: Sequence[Channel]
    vectors: Array
    depth: int
    filters: Filters = field(default_factory=Filters)
    only_confirmed: bool = False


class Candidate(NamedTuple):
    id: str
    position: int
    """0 for the record's lead passage."""
    passage: Passage


class Collection(Protocol):
    def count(self) -> int: ...

    def languages(self) -> Mapping[str, int]: ...

    def sites(self) -> Mapping[str, int]: ...

    def documents(self, ids: Sequence[str], filters: Filters | None = None) -> dict[str, str]: ...

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]: ...

    def ids(self) -> Iterator[str]:
        """In the order that they were first added."""

    def newest(self, filters: Filters, count: int, skip: int) -> list[str]:
        """Documents by date, with the undated last."""

    def linked(self, links: Sequence[str], filters: Filters) -> list[str]:
        """Ids of the entries that hold any of these links."""

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        """How many passages hold each term."""

    def candidates(self, query: Query) -> list[Candidate]: ...

    def nearest(self, space: Space, query: Query) -> list[str]:
        """Ids of the entries with the `depth` points nearest to each of the query's vectors."""

    def picture_count(self) -> int: ...

    def put(self, entries: Sequence[Entry]) -> None:
        """Add or replace by id. All are durable on return, and none is ever half written."""

    def delete(self, ids: Sequence[str]) -> None: ...


class Generation(Protocol):
    """All records, as analysed under one set of settings."""

    @property
    def settings(self) -> Settings: ...

    @property
    def checks(self) -> Collection: ...

    @property
    def posts(self) -> Collection: ...

    def revision(self) -> object:
        """Changes whenever a record does. As of the last call of the store's `current`, or later."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads inside it see one state, whatever is written meanwhile, if the store can offer that."""

    def writing(self) -> AbstractContextManager[None]:
        """Needed around `put` and `delete`, while holding the store's lock."""

    def notes(self, names: Sequence[str] | None = None) -> dict[str, str]:
        """Those of these names that are set, or all."""

    def set_notes(self, notes: Mapping[str, str | None]) -> None:
        """None erases one."""


Scope = Literal["records", "all", "successor"]
"""What a lock is for: changing records, which a store may let several do at once; keeping all such changes
out; or building the next generation."""


class Store(Protocol):
    location: str
    """As messages show it."""

    def current(self) -> Generation | None:
        """None until something has been indexed."""

    def lock(self, wait: float, scope: Scope = "records") -> AbstractContextManager[None]:
        """Raises BusyError after `wait` seconds."""

    def successor(self, settings: Settings) -> Generation:
        """A generation that searches do not see yet. Resumes an unfinished one with these settings."""

    def promote(self, successor: Generation) -> None:
        """Make it current in one step."""

    def discard_successor(self) -> None: ...

    def size_in_bytes(self) -> int: ...

    def close(self) -> None: ...
