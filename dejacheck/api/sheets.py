"""The routes for a sheet of tips."""

from itertools import islice
from pathlib import PurePath
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from starlette.exceptions import HTTPException

from dejacheck.api import limits
from dejacheck.api.bodies import Sheet
from dejacheck.api.service import Served
from dejacheck.errors import InputError
from dejacheck.records import Post
from dejacheck.sources.access import PUBLIC
from dejacheck.sources.items import Origin
from dejacheck.sources.reading import Reading, ReadOptions
from dejacheck.sources.tip_files import TipFile, read_tips
from dejacheck.tips.sheet import sheet_bytes

router = APIRouter(prefix="/v1/sheets", tags=["sheets"])

_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@router.post("", status_code=202)
async def upload(file: UploadFile, service: Served, text_column: Annotated[str, Form()] = "") -> Sheet:
    """Start to search and group a table of tips. `text_column` names their column, if that is not clear."""
    name = PurePath(file.filename or "sheet").name.encode(errors="replace").decode()[-100:]
    reading = Reading(
        name, Post, ReadOptions({"text": text_column} if text_column else {}), Origin(access=PUBLIC)
    )

    def read() -> tuple[TipFile, int]:
        try:
            found = read_tips(file.file, reading, limits.MAX_SHEET_BYTES)
            tips = list(islice(found.tips, limits.MAX_SHEET_TIPS + 1))
        except InputError as error:
            raise InputError(
                f"{name}: {error}.".replace("with --column text=NAME", "under “Column of the tips”")
            ) from None
        pictures = sum(len(tip.content.images) for tip in tips if isinstance(tip.content, Post))
        if len(tips) > limits.MAX_SHEET_TIPS or pictures > limits.MAX_SHEET_PICTURES:
            raise HTTPException(
                413,
                f"A sheet may have {limits.MAX_SHEET_TIPS:,} tips and {limits.MAX_SHEET_PICTURES:,} "
                "pictures. For more, use `dejacheck cluster`.",
            )
        if not tips:
            raise InputError(f"{name} holds no tips.")
        return found._replace(tips=tips), len(tips)

    return service.sheets.start(*await service.lanes.batch.run(read))


@router.get("/{id}")
async def status(id: str, service: Served) -> Sheet:
    """Its progress and, once it is done, its groups."""
    return service.sheets.get(id).sheet


@router.get(
    "/{id}/result",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
)
async def result(id: str, service: Served, format: Literal["csv", "xlsx"] = "xlsx") -> Response:
    """The user's table, with each tip's group and best match."""
    job = service.sheets.get(id)
    if job.sheet.state != "done":
        raise HTTPException(409, "The sheet is not done.")
    data = await service.lanes.batch.run(lambda: sheet_bytes(job.rows, f".{format}", job.separator))
    return Response(
        data,
        media_type=_MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="results.{format}"'},
    )


@router.delete("/{id}", status_code=204)
async def discard(id: str, service: Served) -> None:
    """Stop it, and forget it."""
    service.sheets.discard(service.sheets.get(id).sheet.id)
