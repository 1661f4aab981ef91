"""Where the addresses in some content may lead."""

from dataclasses import dataclass
from urllib.parse import urlsplit


def is_web_address(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


@dataclass(frozen=True)
class Access:
    files: bool = False
    any_network: bool = False
    named: str = ""
    """An address that the user gave. Its own server may be private; no other may."""

    def may_be_private(self, url: str) -> bool:
        return self.any_network or (bool(self.named) and _server(url) == _server(self.named))


OWN = Access(files=True, any_network=True)
"""For what the user wrote."""
PUBLIC = Access()
STORED = Access(files=True)
"""A stored record no longer says who wrote it. Only the user's own can name a file."""


def _server(url: str) -> object:
    try:
        parts = urlsplit(url)
        return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return url
