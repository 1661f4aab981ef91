"""Who may read, and who may write."""

import os
import secrets
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from dejacheck.errors import InputError
from dejacheck.folders import data_folder

TOKEN_VARIABLE, READ_TOKEN_VARIABLE = "DEJACHECK_TOKEN", "DEJACHECK_READ_TOKEN"
_SHORTEST_TOKEN = 16


@dataclass(frozen=True, repr=False)
class Authority:
    owner: str
    reader: str = ""
    trusts_this_machine: bool = False
    """Whether a program or a browser tab of the user's own may read with no token."""

    @classmethod
    def for_host(cls, host: str) -> "Authority":
        owner, reader = (os.environ.get(name, "").strip() for name in (TOKEN_VARIABLE, READ_TOKEN_VARIABLE))
        if any(
            token and not (len(token) >= _SHORTEST_TOKEN and token.isascii()) for token in (owner, reader)
        ):
            raise InputError(f"A token needs at least {_SHORTEST_TOKEN} ASCII characters.")
        if not (owner or is_loopback(host)):
            raise InputError(
                f"Others can reach {host}, so it needs a token. Set {TOKEN_VARIABLE}, for example to "
                "the output "
                "of `openssl rand -hex 24`."
            )
        return cls(owner or _saved_token(token_file()), reader, trusts_this_machine=not (owner or reader))

    def may_write(self, request: Request) -> bool:
        return _carries(request, self.owner)

    def require_reader(self, request: Request, key: str = "") -> None:
        if _carries(request, self.owner, key) or _carries(request, self.reader, key):
            return
        if not self.trusts_this_machine:
            raise HTTPException(401, "This server needs a token: send it as `Authorization: Bearer TOKEN`.")
        if not _is_local(request):
            raise HTTPException(403, "A request from another site, or through a proxy, needs the token.")

    def require_owner(self, request: Request) -> None:
        if not self.may_write(request):
            is_reader = _carries(request, self.reader)
            raise HTTPException(
                403 if is_reader else 401,
                "A change needs the owner's token, as `Authorization: Bearer TOKEN`.",
            )


def token_file() -> Path:
    return data_folder() / "token"


def _saved_token(path: Path) -> str:
    """The same at every start, so that the browser keeps working."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    if len(token := path.read_text().strip()) < _SHORTEST_TOKEN:
        path.write_text(token := secrets.token_urlsafe(24))
    return token


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _carries(request: Request, token: str, key: str = "") -> bool:
    """Google's clients send theirs as a key. No cookie counts, so no other site can borrow one."""
    headers = request.headers
    offered = (
        headers.get("authorization", "").partition(" ")[2],
        headers.get("x-goog-api-key", ""),
        request.query_params.get("key", key),
    )
    return bool(token) and any(
        secrets.compare_digest(each.strip().encode(errors="replace"), token.encode()) for each in offered
    )


def _is_local(request: Request) -> bool:
    """A site can point its own name at 127.0.0.1, but the browser then sends that name."""
    headers = request.headers
    host = headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return (
        is_loopback(name)
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        and not any(each in headers for each in ("forwarded", "x-forwarded-for", "x-real-ip"))
    )
