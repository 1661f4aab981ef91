"""Tells what a file holds, and reads it."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import IO, Literal

import regex

from dejacheck.errors import InputError
from dejacheck.records import FactCheck
from dejacheck.sources.items import Item, Note, Problem
from dejacheck.sources.json_files import read_json
from dejacheck.sources.reading import Reading
from dejacheck.sources.tables import Table

Format = Literal["sheet", "delimited", "json", "page", "feed", "sitemap"]

MAX_FILE_BYTES = 2_000_000_000
MAX_TABLE_BYTES = 500_000_000
MAX_XML_BYTES = 60_000_000
"""The sitemap protocol allows 50 MB."""
_LINES = (".jsonl", ".ndjson")
_DELIMITED = (".csv", ".tsv", ".tab")
SUFFIXES = (
    *_LINES,
    *_DELIMITED,
    ".json",
    ".jsonld",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".html",
    ".htm",
    ".xml",
    ".rss",
    ".atom",
)
_SHEET_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_ROOT = regex.compile(rb"<(?![?!])(?:\w+:)?(\w+)")
_ROOTS: dict[bytes, Format] = {
    b"rss": "feed",
    b"feed": "feed",
    b"rdf": "feed",
    b"urlset": "sitemap",
    b"sitemapindex": "sitemap",
}


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def spooled(stream: IO[bytes] | gzip.GzipFile, most: int = MAX_FILE_BYTES) -> IO[bytes]:
    """A copy that can be read twice."""
    copy = SpooledTemporaryFile(16_000_000)  # noqa: SIM115 (the caller owns it)
    while chunk := stream.read(1 << 20):
        copy.write(chunk)
        if copy.tell() > most:
            raise InputError(f"it holds over {most:,} bytes")
    copy.seek(0)
    return copy


def unpacked(stream: IO[bytes], most: int = MAX_FILE_BYTES) -> IO[bytes]:
    stream = stream if stream.seekable() else spooled(stream, most)
    if _start(stream, 2) != b"\x1f\x8b":
        return stream
    try:
        return spooled(gzip.GzipFile(fileobj=stream, mode="rb"), most)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged ({error})") from None


def format_of(stream: IO[bytes], name: str) -> Format:
    start, suffix = _start(stream, 8192), suffix_of(name)
    if start.startswith(_SHEET_STARTS):
        return "sheet"
    start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if suffix in _LINES or (regex.match(rb'\{\s*["}]|\[\s*[{\]]', start) and suffix not in _DELIMITED):
        return "json"
    if root := start.startswith(b"<") and _ROOT.search(regex.sub(rb"(?s)<!--.*?-->", b"", start)):
        return _ROOTS.get(root[1].lower(), "page")
    return (
        "json"
        if suffix in (".json", ".jsonld")
        else "page"
        if suffix in (".html", ".htm") or start.startswith(b"<!")
        else "delimited"
    )


def read_stream(stream: IO[bytes], reading: Reading) -> Iterator[Item]:
    """Never raises for bad content: what cannot be read becomes a Problem."""
    try:
        yield from read_as(format_of(stream := unpacked(stream), reading.name), stream, reading)
    except InputError as error:
        yield Problem(reading.name, str(error))


def read_as(format: Format, stream: IO[bytes], reading: Reading) -> Iterator[Item]:
    if not _start(stream, 4096).strip(b"\xef\xbb\xbf \t\r\n") and stream.seek(0, io.SEEK_END) < 4096:
        yield Note(f"{reading.name} is empty.", is_warning=True)
    elif format == "json":
        yield from read_json(stream, reading, suffix_of(reading.name) in _LINES)
    elif format in ("sheet", "delimited"):
        for table in read_tables(format, stream, reading):
            yield from [table] if isinstance(table, Note) else [table.note]
            yield from () if isinstance(table, Note) else table.records()
    elif not issubclass(reading.kind, FactCheck):
        raise InputError("posts come from a table or from JSON, not from HTML or XML")
    elif format == "page":
        from dejacheck.sources.pages import MAX_PAGE_BYTES, parse_page, read_page

        yield from read_page(parse_page(whole(stream, MAX_PAGE_BYTES), reading), reading)
    elif format == "feed":
        from dejacheck.sources.feeds import read_feed

        yield from read_feed(whole(stream, MAX_XML_BYTES), reading)
    else:
        raise InputError("a sitemap only lists pages. To fetch them, give its address to `dejacheck pull`")


def read_tables(
    format: Format, stream: IO[bytes], reading: Reading, most: int = MAX_TABLE_BYTES
) -> Iterator[Table | Note]:
    if format == "sheet":
        from dejacheck.sources.sheets import read_sheets

        yield from read_sheets(stream, reading, most)
    else:
        from dejacheck.sources.delimited import read_delimited

        yield read_delimited(whole(stream, most), reading)


def whole(stream: IO[bytes], most: int) -> bytes:
    if stream.seek(0, io.SEEK_END) > most:
        raise InputError(f"it is larger than {most:,} bytes")
    stream.seek(0)
    return stream.read()


def _start(stream: IO[bytes], size: int) -> bytes:
    stream.seek(0)
    start = stream.read(size)
    stream.seek(0)
    return start
