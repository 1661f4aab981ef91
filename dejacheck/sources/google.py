"""Pages through claims:search of Google's Fact Check Tools API."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime

import httpx

from dejacheck.errors import FetchError, InputError
from dejacheck.sources.fetch import Limits, fetch
from dejacheck.sources.items import Incoming, Problem, Standing
from dejacheck.sources.markup import each_of, part, text_of
from dejacheck.sources.reading import Reading
from dejacheck.sources.shapes import from_google, with_publisher

KEY_VARIABLE = "DEJACHECK_GOOGLE_KEY"
_LIMITS = Limits(20_000_000, 60)
_PAGE_SIZE = 100
_MOST_PAGES = 10_000
# Google lists a fact-check some days after its date, and a correction keeps the date.
_OVERLAP_DAYS = 14


def read_google(url: str, reading: Reading, since: datetime | None) -> Iterator[Incoming | Problem]:
    if not (key := os.environ.get(KEY_VARIABLE, "").strip()) or not (key.isascii() and key.isprintable()):
        raise InputError(f"Google's API needs your key in the environment variable {KEY_VARIABLE}")
    reading = reading.published(Standing.FEED)
    parameters: dict[str, str | int] = {"pageSize": _PAGE_SIZE}
    if since:
        parameters["maxAgeDays"] = (datetime.now(UTC) - since).days + _OVERLAP_DAYS
    tokens: set[str] = set()
    while len(tokens) < _MOST_PAGES:
        # In a header and never redirected, the key reaches no log and no other host.
        address = str(httpx.URL(url).copy_merge_params(parameters))
        reply = fetch(address, reading.origin.access, _LIMITS, {"X-Goog-Api-Key": key}, follow=False)
        try:
            page = json.load(reply.body)
        except (ValueError, RecursionError):
            page = None
        if reply.status != httpx.codes.OK or not isinstance(page, dict):
            reason = (text_of(part(page, "error", "message")) or "with no list of claims").replace(key, "…")
            raise FetchError(f"Google answered {reply.status}: {reason}")
        for number, claim in enumerate(each_of(page.get("claims")), 1):
            for fields in from_google(claim if isinstance(claim, dict) else {}):
                yield reading.record(
                    with_publisher(fields), f"{reading.name}, page {len(tokens) + 1}, claim {number}"
                )
        # A page may be empty and still have a next one.
        if not (token := text_of(page.get("nextPageToken"))) or token in tokens:
            return
        tokens.add(token)
        parameters["pageToken"] = token
