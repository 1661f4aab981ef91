"""What callers pass to an index, in the forms that the rest of the code takes."""

import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any

from dejacheck.errors import InputError
from dejacheck.records import Filters, Post, parse
from dejacheck.rerank.inquiry import Request

MAX_HITS = 1000

Day = datetime.date | str | None
Names = str | Sequence[str]
Image = str | bytes | os.PathLike[str]
Images = Image | Sequence[Image]


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_post(post: str | Post | Mapping[str, Any], images: Images = ()) -> Post:
    given = parse(Post, {"text": post} if isinstance(post, str) else post)
    if not images:
        return given
    return parse(Post, {**dict(given), "images": given.images + parse(Post, {"images": images}).images})


def make_request(k: int, weak_too: bool, lang: Names, publisher: Names, since: Day, until: Day) -> Request:
    if not 1 <= k <= MAX_HITS:
        raise InputError(f"k must be from 1 to {MAX_HITS}.")
    return Request(
        k, weak_too, parse(Filters, {"langs": lang, "publishers": publisher, "since": since, "until": until})
    )
