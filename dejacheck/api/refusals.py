"""Errors, all in the shape that Google's API gives them."""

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
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}}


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
    is_the_requests = isinstance(error, InputError | ClientDisconnect)
    return refusal(400 if is_the_requests else 429 if isinstance(error, BusyError) else 503, str(error))


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, DejacheckError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
