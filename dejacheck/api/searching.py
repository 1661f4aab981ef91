"""The routes that search."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from dejacheck.api import limits
from dejacheck.api.bodies import (
    Answers,
    BatchSearch,
    Evidence,
    EvidenceRequest,
    Search,
    require_within_limits,
    shown_answer,
    shown_report,
)
from dejacheck.api.service import Served
from dejacheck.errors import InputError
from dejacheck.records import MAX_PICTURE_BYTES, Answer, Post, parse
from dejacheck.sources.access import PUBLIC
from dejacheck.verify.report import Report

router = APIRouter(prefix="/v1", tags=["search"])

_LISTS = ("langs", "publishers", "images")
_AS_JSON = Search.model_json_schema()
_AS_FORM = _AS_JSON | {
    "properties": _AS_JSON["properties"]
    | {"images": {"type": "array", "items": {"type": "string", "format": "binary"}}}
}
EITHER_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": _AS_JSON}, "multipart/form-data": {"schema": _AS_FORM}},
    }
}


@router.post("/search", openapi_extra=EITHER_BODY)
async def search(request: Request, service: Served) -> Answer:
    """The fact-checks that cover one post."""
    asked = await asked_in(request)
    answer = await service.lanes.of([asked]).run(
        lambda: service.index.search(asked, asked.k, access=PUBLIC, **asked.filters)
    )
    return shown_answer(answer)


@router.post("/verify", openapi_extra=EITHER_BODY)
async def verify(request: Request, service: Served) -> Report:
    """What the fact-checks mean for one post. `k` and `all` have no effect."""
    asked = await asked_in(request)
    filters = {name: value for name, value in asked.filters.items() if name != "all"}
    return shown_report(
        await service.lanes.of([asked]).run(lambda: service.index.verify(asked, access=PUBLIC, **filters))
    )


@router.post("/search/batch")
async def search_batch(asked: BatchSearch, service: Served) -> Answers:
    """An answer for each post, in order."""
    require_within_limits(asked.posts)
    answers = service.index.search_many(asked.posts, asked.k, access=PUBLIC, **asked.filters)
    return Answers(answers=await service.lanes.of(asked.posts).run(lambda: list(map(shown_answer, answers))))


@router.post("/evidence")
async def evidence(asked: EvidenceRequest, service: Served) -> Evidence:
    """Passages for each claim. `as_of` hides later and undated fact-checks."""
    posts = [Post(text=claim) for claim in asked.claims]
    require_within_limits(posts)
    found = await service.lanes.of(posts).run(
        lambda: service.index.evidence(asked.claims, asked.k, as_of=asked.as_of, **asked.filters)
    )
    return Evidence(claims=found)


async def asked_in(request: Request) -> Search:
    """From JSON or from a form, which FastAPI cannot declare on one route."""
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/")
    try:
        given = await _form_fields(request) if is_form else await request.json()
    except (ValueError, RecursionError):
        raise InputError("The body is neither JSON nor a multipart form.") from None
    asked = parse(Search, given)
    require_within_limits([asked])
    return asked


async def _form_fields(request: Request) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    async with request.form(max_files=5 * limits.MAX_PICTURES, max_fields=200) as form:
        for name, value in form.multi_items():
            content = await value.read(MAX_PICTURE_BYTES + 1) if isinstance(value, UploadFile) else value
            if len(content) > MAX_PICTURE_BYTES:
                raise HTTPException(413, f"A picture may have at most {MAX_PICTURE_BYTES:,} bytes.")
            if (name := "images" if name == "image" else name) not in _LISTS:
                fields[name] = content
            elif content:
                fields.setdefault(name, []).append(content)
    return fields
