"""Fetches as a well-mannered robot: by each site's robots.txt, and not too fast."""

import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from protego import Protego

from dejacheck.errors import FetchError, ForbiddenError
from dejacheck.sources.access import Access, is_web_address
from dejacheck.sources.fetch import AGENT, Limits, Reply, fetch, is_public, redirect_of

_ROBOTS = Limits(2_000_000, 30, tries=2)
_REDIRECTS = 8
_PAUSE = 0.5
_LONGEST_PAUSE = 60


class Crawler:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._rules: dict[str, Protego | FetchError] = {}
        self._next_turn: dict[str, float] = {}

    def get(self, url: str, limits: Limits, headers: Mapping[str, str] | None = None) -> Reply:
        for _ in range(_REDIRECTS):
            rules, server = self.rules(url), _server(url)
            if not rules.can_fetch(url, AGENT):
                raise ForbiddenError("the site's robots.txt does not allow it")
            time.sleep(max(self._next_turn.get(server, 0) - time.monotonic(), 0))
            try:
                reply = fetch(url, self._access, limits, headers, follow=False)
            finally:
                pause = rules.crawl_delay(AGENT) or _PAUSE * _is_someone_elses(url)
                self._next_turn[server] = time.monotonic() + min(pause, _LONGEST_PAUSE)
            if not (target := redirect_of(reply)):
                return reply
            url = target
        raise FetchError("it redirects too many times")

    def give_up_on(self, url: str) -> None:
        self._rules[_server(url)] = FetchError("its server keeps failing, so it is left for the next pull")

    def allows(self, url: str) -> bool:
        try:
            return not is_web_address(url) or self.rules(url).can_fetch(url, AGENT)
        except FetchError:
            return False

    def rules(self, url: str) -> Protego:
        """As RFC 9309 says: with no robots.txt all is allowed, and with one that fails to load, nothing."""
        server = _server(url)
        if server not in self._rules:
            try:
                reply = fetch(f"{server}/robots.txt", self._access, _ROBOTS)
                if reply.status >= 500:
                    reply.required()
                self._rules[server] = Protego.parse(
                    reply.body.read().decode("utf-8-sig", "replace") if reply.status == 200 else ""
                )
            except ForbiddenError as error:
                self._rules[server] = error
            except FetchError as error:
                self._rules[server] = FetchError(
                    f"its robots.txt could not be read: {error}", None, error.retry_after
                )
        if isinstance(rules := self._rules[server], FetchError):
            raise rules
        return rules


def _server(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ForbiddenError("it is not an address") from None
    return f"{parts.scheme}://{parts.netloc}"


def _is_someone_elses(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return is_public(host)
    return host != "localhost"
