"""What `verify` returns."""

from typing import Literal

from pydantic import BaseModel

from dejacheck.records import Hit, ModelOpinion, Status

Outcome = Literal["true", "false", "misleading", "out_of_context", "unverified"]
Kind = Literal["entity_mismatch", "opposite_stance", "reused_picture", "publishers_disagree"]
EntityKind = Literal["person", "name", "place", "event", "date", "number"]
"""A "name" is of an organisation, or of something that is not known to be a person or a place."""
Distortion = Literal["real", "textual_distortion", "visual_distortion", "cross_modal_mismatch"]


class Cited(Hit, frozen=True):
    reference: bool = False
    """It is from the reference set, so its rating gives no verdict."""


class Side(BaseModel, frozen=True):
    text: str
    kind: EntityKind
    role: str
    quote: str


class Finding(BaseModel, frozen=True):
    kind: Kind
    text: str
    confidence: float
    evidence: tuple[int, ...]
    """Places in the report's evidence, from 1. Empty if the post contradicts its own picture."""
    post: Side | None = None
    source: Side | None = None
    llm: ModelOpinion | None = None


class Lead(BaseModel, frozen=True):
    """A rated hoax that tells the same story with other names."""

    likeness: float
    factcheck: Hit


class Origin(BaseModel, frozen=True):
    origin: str
    score: float
    reason: str


class Attribution(BaseModel, frozen=True):
    """A vision model's opinion. It has no bearing on the verdict."""

    model: str
    category: Distortion
    score: float
    neutral_text: str
    caption: str
    text_origins: tuple[Origin, ...]
    picture_origins: tuple[Origin, ...]


class Report(BaseModel, frozen=True):
    id: str | None
    verdict: Outcome
    confidence: float
    """0 for `unverified`."""
    findings: tuple[Finding, ...]
    evidence: tuple[Cited, ...]
    explanation: str
    status: Status
    warnings: tuple[str, ...]
    picture_texts: tuple[str, ...] = ()
    model_read: tuple[int, ...] = ()
    similar_hoaxes: tuple[Lead, ...] = ()
    attribution: Attribution | None = None
