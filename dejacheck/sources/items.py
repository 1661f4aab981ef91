"""What readers yield."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from dejacheck.records import FactCheck, Post
from dejacheck.sources.access import OWN, Access


@dataclass(frozen=True)
class Problem:
    where: str
    reason: str
    id: str | None = None

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


@dataclass(frozen=True)
class Note:
    """Something to tell the user, or to remember once everything before it is stored."""

    text: str = ""
    is_warning: bool = False
    remember: Mapping[str, str | None] = field(default_factory=dict)
    records_ahead: int = 0


class Standing(IntEnum):
    """Whose word counts when two copies of a fact-check differ and neither is newer."""

    FEED = 1
    PAGE = 2
    OWN = 3


class Origin(NamedTuple):
    name: str = ""
    standing: Standing = Standing.OWN
    access: Access = OWN
    is_pulled: bool = False


class Incoming(NamedTuple):
    record: FactCheck | Post
    origin: Origin = Origin()
    where: str = ""
    beside: tuple[str, ...] | None = None
    """Every claim that its article now holds, if that is known."""
    warning: str = ""


Item = Incoming | Problem | Note
