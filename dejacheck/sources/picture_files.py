"""The bytes of a picture that a record names by path, address or data URI."""

import base64
import binascii
from pathlib import Path

from dejacheck.errors import ForbiddenError, InputError
from dejacheck.records import INLINE, MAX_PICTURE_BYTES
from dejacheck.sources.access import Access, is_web_address

_SECONDS = 20


def read_picture(source: str, access: Access) -> bytes:
    if is_web_address(source):
        from dejacheck.sources.fetch import Limits, fetch

        with fetch(source, access, Limits(MAX_PICTURE_BYTES, _SECONDS, tries=1)).required().body as body:
            return body.read()
    data = _inline(source) if source.startswith(INLINE) else _file(source, access)
    if len(data) > MAX_PICTURE_BYTES:
        raise InputError(f"it is larger than {MAX_PICTURE_BYTES:,} bytes")
    return data


def shown_name(source: str, number: int) -> str:
    return f"Picture {number}" if source.startswith(INLINE) else f"The picture {source[:300]}"


def _inline(source: str) -> bytes:
    try:
        return base64.b64decode(source.partition(",")[2])
    except (binascii.Error, ValueError):
        raise InputError("its data URI is not in base64") from None


def _file(source: str, access: Access) -> bytes:
    if not access.files:
        raise ForbiddenError("it is neither an http(s) address nor a data URI")
    try:
        with Path(source).expanduser().open("rb") as file:
            return file.read(MAX_PICTURE_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"it cannot be opened ({getattr(error, 'strerror', None) or error})") from None
