"""Errors, all in the shape that Google's API gives them."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from dejacheck.errors import BusyError, DejacheckError, InputError

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    409: "FAILED_PRECONDITION",
    413: "OUT_OF_RANGE",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
_HEADERS = {401: {"WWW-Authenticate": 'Bearer realm="dejacheck"'}, 429: {"Retry-After": "2"}}

log = logging.getLogger(__name__)


class Fault(BaseModel):
    code: int
    message: str
    status: str


class Refusal(BaseModel):
    error: Fault


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request was refused."},
    503: {"model": Refusal, "description": "The index or a model cannot be used."},
}


def refusal(code: int, message: str) -> JSONResponse:
    fault = Fault(
        code=code,
        message=message.encode(errors="replace").decode()[:1000],
        status=_STATUSES.get(code, "INVALID_ARGUMENT"),
    )
    return JSONResponse(Refusal(error=fault).model_dump(), code, _HEADERS.get(code))


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        response = refusal(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        # Without the input, which FastAPI would echo whole.
        reasons = (
            f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}" for each in error.errors()[:3]
        )
        return refusal(400, "; ".join(reasons).replace("Value error, ", ""))
    if isinstance(error, InputError | ClientDisconnect):
        return refusal(400, str(error))
    if isinstance(error, BusyError):
        return refusal(429, "Another process is writing to the index. Try again shortly.")
    return refusal(503, logged(error))


def logged(error: Exception) -> str:
    """Its message names the server's folders and hosts, so it goes to the log and the client gets another."""
    log.error(
        "%s", error if isinstance(error, DejacheckError) else f"A request failed with {type(error).__name__}."
    )
    return "The index or a model cannot be used just now. The server's log says why."


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, DejacheckError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
