"""All fetching. Every request has a time and a size limit, and goes only where its source may lead."""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import httpx

from dejacheck.errors import FetchError, ForbiddenError
from dejacheck.sources.access import Access

AGENT = "dejacheck"
_REDIRECTS = 8
_TRIES = 3
_WORTH_RETRYING = (429, 500, 502, 503, 504)
_LONGEST_WAIT = 120
_SILENT_SECONDS = 20
_IN_MEMORY_BYTES = 4_000_000
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Limits(NamedTuple):
    bytes: int
    seconds: float
    tries: int = _TRIES


@dataclass
class Reply:
    url: str
    """After redirects."""
    status: int
    headers: httpx.Headers
    charset: str | None
    body: IO[bytes]

    def required(self) -> "Reply":
        if self.status != httpx.codes.OK:
            raise FetchError(
                f"the server answered {self.status} {httpx.codes.get_reason_phrase(self.status)}", self.status
            )
        return self


def fetch(
    url: str, access: Access, limits: Limits, headers: Mapping[str, str] | None = None, follow: bool = True
) -> Reply:
    """Any status but one that asks for another try. A body comes only with 200 and 4xx."""
    for _ in range(_REDIRECTS):
        reply = _patiently(url, access, limits, headers or {})
        if not (follow and (target := redirect_of(reply))):
            return reply
        url = target
    raise FetchError("it redirects too many times")


def redirect_of(reply: Reply) -> str | None:
    if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
        return None
    with _reported():
        return str(httpx.URL(reply.url).join(reply.headers["location"]))


def _patiently(url: str, access: Access, limits: Limits, headers: Mapping[str, str]) -> Reply:
    attempt = 0
    while (reply := _request(url, access, limits, headers)).status in _WORTH_RETRYING:
        attempt += 1
        wait = _asked_wait(reply.headers.get("retry-after", ""))
        if wait is not None and wait > _LONGEST_WAIT:
            raise FetchError(f"the server asks to be left alone for {wait:,.0f} seconds", reply.status, wait)
        if attempt >= limits.tries:
            reply.required()
        time.sleep(2.0 ** (attempt - 1) if wait is None else wait)
    return reply


def _asked_wait(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return max(
            (parsedate_to_datetime(retry_after).replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds(), 0
        )
    except ValueError:
        return None


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException:
        raise FetchError("the server did not answer in time") from None
    except (httpx.HTTPError, httpx.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise FetchError(f"it could not be fetched ({error or type(error).__name__})") from None


def _request(url: str, access: Access, limits: Limits, headers: Mapping[str, str]) -> Reply:
    with _reported(), ExitStack() as cleanup:
        target = httpx.URL(url)
        if target.scheme not in ("http", "https") or not target.host:
            raise ForbiddenError("it is not an http or https address")
        host, must_be_public = target.raw_host.decode(), not access.may_be_private(url)
        if must_be_public:
            for *_, address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
                _require_public(str(address[0]))
        watch = _Watch(host if must_be_public else None, limits.seconds, cleanup)
        client = cleanup.enter_context(
            httpx.Client(verify=_tls(), timeout=min(_SILENT_SECONDS, limits.seconds))
        )
        sent = {"User-Agent": f"{AGENT}/{version('dejacheck')}", "Accept-Encoding": "gzip", **headers}
        try:
            response = cleanup.enter_context(
                client.stream("GET", target, headers=sent, extensions={"trace": watch})
            )
            body = _body(response, limits.bytes)
        finally:
            if watch.expired:
                raise FetchError(f"it took over {limits.seconds:g} seconds")
        return Reply(url, response.status_code, response.headers, response.charset_encoding, body)


def _body(response: httpx.Response, most: int) -> IO[bytes]:
    body = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (the reply owns it)
    if response.is_success or response.is_client_error:
        too_large = FetchError(f"it is larger than {most:,} bytes")
        length = response.headers.get("content-length", "")
        if length.isdecimal() and int(length) > most:
            raise too_large
        # One layer of gzip swells a chunk a thousand times at most. Several have no such bound.
        if response.headers.get("content-encoding", "gzip").lower() not in (
            "gzip",
            "identity",
            "deflate",
            "utf-8",
            "",
        ):
            raise FetchError("it is compressed in a way that was not asked for")
        for chunk in response.iter_bytes():
            body.write(chunk)
            if body.tell() > most:
                raise too_large
    body.seek(0)
    return body


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        ip = (
            ip.ipv4_mapped or ip.sixtofour or (ipaddress.IPv4Address(int(ip) % 2**32) if ip in _NAT64 else ip)
        )
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def _require_public(address: str) -> None:
    if not is_public(address):
        raise ForbiddenError("it leads to a private network")


class _Watch:
    """Sees the socket before anything is sent on it. A name may resolve differently the second time, and
    httpx's own limits are for each read, so a server could drip bytes for ever."""

    def __init__(self, public_host: str | None, seconds: float, cleanup: ExitStack) -> None:
        self._public_host, self._seconds, self._cleanup = public_host, seconds, cleanup
        self._is_direct = self.expired = False

    def __call__(self, event: str, facts: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            self._is_direct = facts["host"] == self._public_host  # Otherwise it is the user's proxy.
        elif event == "connection.connect_tcp.complete":
            own = facts["return_value"].get_extra_info("socket")
            connection = self._cleanup.enter_context(own.dup())  # TLS takes the original over.
            self._cleanup.callback(own.close)
            if self._is_direct:
                _require_public(connection.getpeername()[0])
            timer = threading.Timer(self._seconds, self._cut, [connection])
            timer.daemon = True
            timer.start()
            self._cleanup.callback(timer.cancel)

    def _cut(self, connection: socket.socket) -> None:
        self.expired = True
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
