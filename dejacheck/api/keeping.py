"""The routes that show and change what the index holds."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.exceptions import HTTPException

from dejacheck.api import limits
from dejacheck.api.bodies import (
    About,
    Added,
    Feedback,
    NewRecords,
    StoredFeedback,
    require_within_limits,
    shown,
)
from dejacheck.api.service import Served, Service
from dejacheck.records import FactCheck
from dejacheck.sources.access import PUBLIC
from dejacheck.sources.items import Incoming, Origin

router = APIRouter(prefix="/v1", tags=["records"])


@router.get("/index")
async def about(request: Request, service: Served) -> About:
    """The index's size and last update."""
    held = await service.lanes.status.run(service.index.info)
    may_write = service.authority.may_write(request) and not service.is_demo
    return About.model_validate(vars(held) | {"may_write": may_write, "is_demo": service.is_demo})


@router.post("/factchecks")
async def add(given: NewRecords, service: Served) -> Added:
    """Add or update fact-checks. If one is not valid, none is added."""
    _refuse_demo(service)
    require_within_limits(given.factchecks, limits.MAX_NEW_RECORDS)
    records = [Incoming(check, Origin(access=PUBLIC)) for check in given.factchecks]
    return Added.model_validate(vars(await service.lanes.write.run(lambda: service.index.add(records))))


@router.get("/factchecks/{id:path}")
async def get(id: str, service: Served) -> FactCheck:
    if not (check := await service.lanes.status.run(lambda: service.index.get(id))):
        raise HTTPException(404, "No fact-check has this id.")
    return shown(check)


@router.delete("/factchecks/{id:path}", status_code=204)
async def delete(id: str, service: Served) -> None:
    """Erase a fact-check. A later pull does not bring it back."""
    await _remove(service, id, posts=False)


@router.get("/pictures", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def picture(id: str, service: Served, number: Annotated[int, Query(ge=0)] = 0) -> Response:
    """The index's own copy of one of a fact-check's pictures."""
    if not (copy := await service.lanes.status.run(lambda: service.index.picture(id, number))):
        raise HTTPException(404, "The index has no such picture.")
    return Response(copy, media_type="image/jpeg")


@router.post("/feedback")
async def feedback(given: Feedback, service: Served) -> StoredFeedback:
    """Store a post with a person's decision on one fact-check. Later searches and `dejacheck train`
    use it."""
    _refuse_demo(service)
    require_within_limits([given.post])
    id = await service.lanes.write.run(
        lambda: service.index.feedback(given.post, given.factcheck_id, given.same, access=PUBLIC)
    )
    return StoredFeedback(post_id=id)


@router.delete("/posts/{id:path}", status_code=204)
async def delete_post(id: str, service: Served) -> None:
    """Erase a stored post, with its feedback."""
    await _remove(service, id, posts=True)


async def _remove(service: Service, id: str, posts: bool) -> None:
    _refuse_demo(service)
    if not await service.lanes.write.run(
        lambda: service.index.generation() and service.index.remove(id, posts=posts)
    ):
        raise HTTPException(404, "Nothing has this id.")


def _refuse_demo(service: Service) -> None:
    if service.is_demo:
        raise HTTPException(403, "The sample cannot be changed.")
