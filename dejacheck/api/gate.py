"""What every request passes before a byte of its body is read: authority, limits, and counting."""

import asyncio
import time

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dejacheck.api import limits
from dejacheck.api.authority import Authority
from dejacheck.api.refusals import refusal

_OPEN_PATHS = ("/", "/health", "/openapi.json")
_WRITING_PATHS = ("/v1/factchecks", "/v1/feedback", "/v1/posts")
_FORM_PATHS = ("/v1alpha1/claims:search", "/v1alpha1/claims:imageSearch")
_SMALL_BODY = 1_000_000
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]
_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Gate:
    def __init__(self, app: ASGIApp, authority: Authority, registry: CollectorRegistry) -> None:
        self._app, self._authority = app, authority
        self._bytes_in_flight = 0
        self._requests = Counter(
            "dejacheck_requests", "Requests answered.", ("route", "code"), registry=registry
        )
        self._seconds = Histogram(
            "dejacheck_request_seconds", "Time to answer.", ("route",), buckets=_BUCKETS, registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, received, code = time.monotonic(), 0, 500

        async def limited_receive() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout(started + limits.BODY_SECONDS - time.monotonic()):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(
                    408, f"The body took over {limits.BODY_SECONDS} seconds to arrive."
                ) from None
            size = len(message.get("body", b""))
            received, self._bytes_in_flight = received + size, self._bytes_in_flight + size
            self._require_room(received, 0)
            return message

        async def marked_send(message: Message) -> None:
            nonlocal code
            if message["type"] == "http.response.start":
                code, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._admit(Request(scope))
            await self._app(scope, limited_receive, marked_send)
        except HTTPException as error:
            await refusal(error.status_code, error.detail)(scope, receive, marked_send)
        finally:
            self._bytes_in_flight -= received
            # By the route's pattern, so that no id or text becomes a label.
            route = getattr(scope.get("route"), "path", "other")
            self._requests.labels(route, code).inc()
            self._seconds.labels(route).observe(time.monotonic() - started)

    def _admit(self, request: Request) -> None:
        path, is_reading = request.scope["path"], request.method in ("GET", "HEAD")
        length = request.headers.get("content-length", "")
        if request.method == "POST" and path in _FORM_PATHS:
            # The key is in the form, so the route checks it.
            if (
                not (length.isdecimal() and int(length) <= _SMALL_BODY)
                or "transfer-encoding" in request.headers
            ):
                raise HTTPException(413, f"A form must state its length, of at most {_SMALL_BODY:,} bytes.")
        elif not is_reading and path.startswith(_WRITING_PATHS):
            self._authority.require_owner(request)
        elif not (is_reading and (path in _OPEN_PATHS or path.startswith("/page/"))):
            self._authority.require_reader(request)
        if length.isdecimal():
            self._require_room(int(length), int(length))

    def _require_room(self, size: int, coming: int) -> None:
        if size > limits.MAX_BODY_BYTES:
            raise HTTPException(413, f"A body may have at most {limits.MAX_BODY_BYTES:,} bytes.")
        if size > _SMALL_BODY and self._bytes_in_flight + coming > limits.MAX_BYTES_IN_FLIGHT:
            raise HTTPException(429, "Too many large requests are in progress. Try again shortly.")
