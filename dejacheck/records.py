"""The types that every folder speaks."""

import base64
import datetime
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self, TypeVar

from dateutil import parser as dates
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from dejacheck.boxes import Box, Line
from dejacheck.errors import InputError

MAX_POST_CHARS = 100_000
MAX_FIELD_CHARS = 20_000
MAX_BODY_CHARS = 500_000
MAX_LINKS = 5_000
MAX_PICTURES = 50
MAX_PICTURE_BYTES = 25_000_000

INLINE = "data:"
"""How a picture starts that is given as its bytes."""
KEPT = "kept:"
"""How the index names such a picture once it has its own copy."""

Match = Literal["same", "related", "weak"]
Stance = Literal["asserts", "denies", "unclear"]
Verdict = Literal["true", "false", "misleading", "unknown"]
Status = Literal["checked", "related", "not_found", "unreadable"]


def to_date(value: object) -> object:
    """Any spelling that can mean only one day."""
    if isinstance(value, datetime.datetime):
        return value.date()
    if value is None or isinstance(value, datetime.date):
        return value
    text = str(value).strip()
    try:
        return datetime.datetime.fromisoformat(text).date()
    except ValueError:
        pass
    day_first = not text[:4].isdigit()
    try:
        # The two readings disagree if the order is ambiguous or a part is missing.
        one = dates.parse(text[:100], default=datetime.datetime(2000, 1, 1), ignoretz=True).date()
        default = datetime.datetime(2004, 3, 3)
        other = dates.parse(
            text[:100], default=default, ignoretz=True, dayfirst=day_first, yearfirst=True
        ).date()
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a date; write it as YYYY-MM-DD") from None
    if one != other:
        raise ValueError(f"{text[:40]!r} could be more than one day; write it as YYYY-MM-DD")
    return one


def to_moment(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.datetime.fromisoformat(value.strip())
    if not isinstance(value, datetime.datetime):
        day = to_date(value)
        value = datetime.datetime.combine(day, datetime.time()) if isinstance(day, datetime.date) else day
    if isinstance(value, datetime.datetime) and not value.tzinfo:
        return value.replace(tzinfo=datetime.UTC)
    return value


def _or_none(value: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(value)
    except ValidationError:
        return None


def _to_sequence(value: object) -> object:
    if isinstance(value, str | bytes | os.PathLike):
        return (value,) if value != "" else ()
    return value


def _to_picture(value: object) -> object:
    if isinstance(value, bytes):
        # One byte past the limit is enough for the refusal.
        return f"{INLINE};base64,{base64.b64encode(value[: MAX_PICTURE_BYTES + 1]).decode()}"
    text = _to_text(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if isinstance(text, str) and len(text) > MAX_FIELD_CHARS and not text.startswith(INLINE):
        raise ValueError("a picture is a path, an http(s) address or a data URI")
    return text.strip() if isinstance(text, str) else text


def _to_text(value: object) -> object:
    if isinstance(value, str):
        # Exports cut posts in the middle of an emoji, and half of one cannot be stored.
        return value.encode(errors="replace").decode()
    return json.dumps(value) if isinstance(value, int | float) else value


def language_code(tag: str) -> str:
    """ "pt" for "pt-BR", "PT" and "pt_PT"."""
    return tag.strip().replace("_", "-").partition("-")[0].lower()


def publisher_key(name: str) -> str:
    """The form in which filters compare a publisher's name or site."""
    return " ".join(name.casefold().split()).removeprefix("www.")


Date = Annotated[datetime.date, BeforeValidator(to_date)]
Moment = Annotated[datetime.datetime, BeforeValidator(to_moment)]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_FIELD_CHARS), BeforeValidator(_to_text)
]
Texts = Annotated[tuple[Text, ...], Field(max_length=MAX_LINKS), BeforeValidator(_to_sequence)]
Pictures = Annotated[
    tuple[Annotated[str, BeforeValidator(_to_picture)], ...],
    Field(max_length=MAX_PICTURES),
    BeforeValidator(_to_sequence),
]


class Copy(BaseModel, frozen=True, ser_json_bytes="base64"):
    """What an index keeps of a picture, and an export carries."""

    source: Text
    digest: Text
    lines: Annotated[tuple[Line, ...], Field(max_length=1000)] = ()
    jpeg: Annotated[
        bytes,
        BeforeValidator(lambda given: base64.urlsafe_b64decode(given) if isinstance(given, str) else given),
    ]

    @field_validator("lines")
    @classmethod
    def _inside(cls, lines: tuple[Line, ...]) -> tuple[Line, ...]:
        if not all(0 <= edge <= 1 for line in lines for edge in line.box):
            raise ValueError("a line's box is in shares of the picture, from 0 to 1")
        return lines


_left_out_if_empty = Field(exclude_if=lambda value: not value)
Copies = Annotated[SkipJsonSchema[tuple[Copy, ...]], _left_out_if_empty]


class _Given(BaseModel, frozen=True):
    """Something a user supplies. Unknown fields are ignored, and an empty field is a missing one."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {
            str(name).strip().lower(): value
            for name, value in given.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }


class FactCheck(_Given, frozen=True):
    id: Text = ""
    claim: Text | None = None
    title: Text | None = None
    summary: Text | None = None
    body: Annotated[str, StringConstraints(max_length=MAX_BODY_CHARS), BeforeValidator(_to_text)] | None = (
        None
    )
    url: Text | None = None
    date: Date | None = None
    updated: Moment | None = None
    """When the publisher last changed it."""
    lang: Text | None = None
    rating: Text | None = None
    publisher: Text | None = None
    claimant: Text | None = None
    images: Pictures = ()
    appearances: Texts = ()
    copies: Copies = ()

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.headline or self.images):
            raise ValueError("a fact-check needs a claim, title, summary or images")
        return self

    @property
    def headline(self) -> str:
        """The best wording there is of what was checked."""
        return self.claim or self.title or self.summary or ""


class Post(_Given, frozen=True):
    id: Text | None = None
    text: Annotated[str, StringConstraints(max_length=MAX_POST_CHARS), BeforeValidator(_to_text)] = ""
    images: Pictures = ()
    date: Annotated[Date | None, WrapValidator(_or_none)] = None
    """A search does not use it, so one that cannot be read does not stop the search."""
    lang: Text | None = None


class StoredPost(Post, frozen=True):
    """A post kept in the index, with what a person decided about it."""

    id: Text = ""
    date: Date | None = None
    factchecks: Texts = ()
    """Ids of the fact-checks confirmed to cover it."""
    not_factchecks: Texts = ()
    """Ids of those that a person found not to."""
    label: Text | None = None
    copies: Copies = ()

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.text or self.images):
            raise ValueError("a post needs text or images")
        return self


class Filters(_Given, frozen=True):
    """A record passes if it meets every given condition. One without a date fails a date condition."""

    model_config = ConfigDict(extra="forbid")

    langs: Texts = ()
    publishers: Texts = ()
    since: Date | None = None
    until: Date | None = None
    blocked: Texts = ()
    """Sites to leave out."""

    @field_validator("langs")
    @classmethod
    def _codes(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(language_code(tag) for tag in tags)

    @field_validator("publishers")
    @classmethod
    def _keys(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(publisher_key(name) for name in names)

    @property
    def days(self) -> tuple[int, int]:
        """The first and last day that pass, as ordinals."""
        return (self.since or datetime.date.min).toordinal(), (self.until or datetime.date.max).toordinal()

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since ({self.since}) is later than until ({self.until})")
        return self

    def __bool__(self) -> bool:
        return bool(self.langs or self.publishers or self.since or self.until or self.blocked)


class WordMatch(BaseModel, frozen=True):
    post: str
    claim: str
    by: Literal["spelling", "translation", "sound", "meaning"]


class PictureMatch(BaseModel, frozen=True):
    post_image: int
    """Which of the post's pictures, from 0."""
    post_region: Box
    image: str | None
    """Which of the fact-check's. None for that of a confirmed post, which is private."""
    region: Box | None
    mirrored: bool
    keypoints: int


class ModelOpinion(BaseModel, frozen=True):
    score: float
    """The probability that a language model gave to "yes"."""
    reason: str


class Why(BaseModel, frozen=True):
    words: tuple[WordMatch, ...] = ()
    meaning: float | None = None
    """The cosine of the two texts' vectors."""
    link: str | None = None
    passage: str | None = None
    """The part of the article that matched, if it was not the claim, title or summary."""
    picture: PictureMatch | None = None
    picture_text: str | None = None
    """The text in the fact-check's picture that matched."""
    joint: float | None = None
    """The cosine of the two joint vectors."""
    via_confirmed_post: bool = False
    llm: Annotated[ModelOpinion | None, _left_out_if_empty] = None
    cautions: tuple[str, ...] = ()
    """What keeps the match from being `same`."""


class Judgement(BaseModel, frozen=True):
    score: float
    match: Match
    stance: Stance
    why: Why


class Hit(FactCheck, Judgement, frozen=True):
    site: str | None = None
    """The host of its link. A publisher's name is only what the source says."""
    verdict: Verdict = "unknown"
    group: int | None = None
    """Hits of one answer that check the same claim share a number."""


class PostHit(StoredPost, Judgement, frozen=True):
    pass


class Answer(BaseModel, frozen=True):
    id: str | None
    status: Status
    warnings: tuple[str, ...]
    hits: tuple[Hit, ...]
    picture_texts: Annotated[tuple[str, ...], _left_out_if_empty] = ()
    """The text read in each of the post's pictures."""
    model_read: Annotated[tuple[int, ...], _left_out_if_empty] = ()
    """Which of those texts a language model read, from 0."""


class PostsAnswer(BaseModel, frozen=True):
    """The stored posts that one fact-check covers."""

    id: str | None
    status: Status
    warnings: tuple[str, ...]
    hits: tuple[PostHit, ...]


Given = TypeVar("Given", bound=BaseModel)


def parse(kind: type[Given], given: object) -> Given:
    """Validate a mapping, with one readable sentence for what is wrong."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        reasons = (
            ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()[:3]
        )
        raise InputError("; ".join(reasons)) from None


def digest(*parts: str | None) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()
