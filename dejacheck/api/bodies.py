"""What requests hold, and the replies that are the service's own."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from dejacheck.api import limits
from dejacheck.errors import InputError
from dejacheck.records import INLINE, KEPT, MAX_PICTURE_BYTES, Answer, Date, FactCheck, Hit, Post, Text, Texts
from dejacheck.rerank.evidence import ClaimEvidence
from dejacheck.sources.access import is_web_address
from dejacheck.tips.clusters import Cluster
from dejacheck.verify.report import Cited, Report

Shown = TypeVar("Shown", bound=FactCheck)


class Options(BaseModel, frozen=True):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter must not pass for none.

    k: Annotated[int, Field(ge=1, le=limits.MAX_HITS)] = 10
    langs: Texts = ()
    publishers: Texts = ()

    @property
    def filters(self) -> dict[str, Any]:
        return {"lang": self.langs, "publisher": self.publishers}


class SearchOptions(Options, frozen=True):
    all: bool = False
    since: Date | None = None
    until: Date | None = None

    @property
    def filters(self) -> dict[str, Any]:
        return super().filters | {"all": self.all, "since": self.since, "until": self.until}


class Search(Post, SearchOptions, frozen=True):
    model_config = ConfigDict(extra="forbid")


class BatchSearch(SearchOptions, frozen=True):
    posts: list[Post]


class EvidenceRequest(Options, frozen=True):
    claims: Texts
    k: Annotated[int, Field(ge=1, le=limits.MAX_HITS)] = 5
    as_of: Date | None = None


class NewRecords(BaseModel):
    factchecks: list[FactCheck]


class Feedback(BaseModel):
    post: Post
    factcheck_id: Text
    same: bool


class Answers(BaseModel):
    answers: list[Answer]


class Evidence(BaseModel):
    claims: list[ClaimEvidence]


class Added(BaseModel):
    ids: list[str]
    added: int
    updated: int
    unchanged: int
    left_out: int
    warnings: list[str]


class StoredFeedback(BaseModel):
    post_id: str


class About(BaseModel):
    factchecks: int
    pictures: int
    languages: dict[str, int]
    updated: str | None
    complete: bool
    may_write: bool
    is_demo: bool


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Sheet(BaseModel):
    id: str
    state: Literal["waiting", "running", "done", "failed"]
    task: str
    done: int
    total: int
    tips: int
    messages: list[str]
    clusters: list[Cluster]


def require_within_limits(records: Sequence[Post | FactCheck], most: int = limits.MAX_BATCH_POSTS) -> None:
    images = [image for record in records for image in record.images]
    excesses = {
        f"{most:,} items": len(records) > most,
        f"{limits.MAX_PICTURES} pictures in one item": any(
            len(each.images) > limits.MAX_PICTURES for each in records
        ),
        f"{limits.MAX_BATCH_PICTURES} pictures in all": len(images) > limits.MAX_BATCH_PICTURES,
        f"{MAX_PICTURE_BYTES:,} bytes in a picture": any(
            len(each.partition(",")[2]) * 3 // 4 > MAX_PICTURE_BYTES + 2 for each in images
        ),
        f"{limits.MAX_BATCH_CHARS:,} characters": sum(
            len(each.text) for each in records if isinstance(each, Post)
        )
        > limits.MAX_BATCH_CHARS,
    }
    for limit in (limit for limit, is_over in excesses.items() if is_over):
        raise HTTPException(413, f"A request may have at most {limit}.")
    if not all(is_web_address(image) or image.startswith((INLINE, KEPT)) for image in images):
        raise InputError("A picture is an upload, a data URI or a public http(s) address, never a path.")


def shown(record: Shown) -> Shown:
    """With our own address for each picture that is a file on the server."""
    if not record.images:
        return record
    names = {
        image: image
        if is_web_address(image) or image.startswith(KEPT)
        else f"/v1/pictures?{urlencode({'id': record.id, 'number': number})}"
        for number, image in enumerate(record.images)
    }
    changes: dict[str, object] = {"images": tuple(names[image] for image in record.images)}
    if isinstance(record, Hit) and (match := record.why.picture) and match.image:
        match = match.model_copy(update={"image": names.get(match.image)})
        changes["why"] = record.why.model_copy(update={"picture": match})
    return record.model_copy(update=changes)


def shown_answer(answer: Answer) -> Answer:
    return answer.model_copy(update={"hits": tuple(map(shown, answer.hits))})


def shown_report(report: Report) -> Report:
    def without_pictures(hit: Cited) -> Cited:
        """Those of the reference set have no address here."""
        match = hit.why.picture and hit.why.picture.model_copy(update={"image": None})
        return hit.model_copy(update={"images": (), "why": hit.why.model_copy(update={"picture": match})})

    return report.model_copy(
        update={
            "evidence": tuple(
                without_pictures(hit) if hit.reference else shown(hit) for hit in report.evidence
            ),
            "similar_hoaxes": tuple(
                lead.model_copy(update={"factcheck": shown(lead.factcheck)}) for lead in report.similar_hoaxes
            ),
        }
    )
