"""An index's address, and the secrets that go with it."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import regex

from dejacheck.errors import InputError

_NAME = regex.compile(r"[a-z0-9][a-z0-9_.-]{0,150}")
_SHAPE = "An index on Elasticsearch is http(s)://HOST:PORT/NAME, with NAME in small letters, digits, - and _."


@dataclass(frozen=True)
class Address:
    server: str
    name: str
    shards: int | None
    replicas: int | None
    login: tuple[str, str] | None = field(repr=False)

    @classmethod
    def parse(cls, location: str) -> "Address":
        """No message repeats the location, which may hold a password."""
        try:
            parts = urlsplit(location)
            port = parts.port or (443 if parts.scheme == "https" else 80)
            options = {name: int(value) for name, value in parse_qsl(parts.query)}
        except ValueError:
            raise InputError(_SHAPE) from None
        prefix, _, name = parts.path.rstrip("/").rpartition("/")
        if (
            not (parts.hostname and _NAME.fullmatch(name))
            or options.keys() - {"shards", "replicas"}
            or "@" in prefix
        ):
            raise InputError(f"{_SHAPE} It may end in ?shards=N&replicas=N.")
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        user = unquote(parts.username or "") or os.environ.get("DEJACHECK_ES_USER", "elastic")
        password = unquote(parts.password or "") or os.environ.get("DEJACHECK_ES_PASSWORD")
        server = f"{parts.scheme}://{host}:{port}{prefix}"
        return cls(
            server,
            name,
            options.get("shards"),
            options.get("replicas"),
            (user, password) if password else None,
        )

    def __str__(self) -> str:
        return f"{self.server}/{self.name}"

    def client_options(self) -> dict[str, Any]:
        others = os.environ.get("DEJACHECK_ES_NODES", "").replace(",", " ").split()
        options: dict[str, Any] = {
            "hosts": list(dict.fromkeys([self.server, *(each.rstrip("/") for each in others)]))
        }
        if key := os.environ.get("DEJACHECK_ES_API_KEY", "").strip():
            if not regex.fullmatch(r"[\w+/=-]+", key, regex.ASCII):
                raise InputError("DEJACHECK_ES_API_KEY must be the key in its encoded form.")
            options["api_key"] = key
        elif self.login:
            options["basic_auth"] = self.login
        if (authority := os.environ.get("DEJACHECK_ES_CA")) and self.server.startswith("https"):
            options["ca_certs"] = authority
        return options
