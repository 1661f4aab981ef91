"""JSON and JSON Lines to their top-level values. A large document is streamed."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import ijson
import regex

from dejacheck.errors import InputError
from dejacheck.sources.items import Item
from dejacheck.sources.json_records import walk_json
from dejacheck.sources.reading import Reading

MAX_LINE_CHARS = 64_000_000
_WHOLE_BYTES = 16_000_000
"""A larger document is streamed."""
_DEEPEST_NESTING = 5000
_CHUNK = 4096
_NOT_UTF8 = regex.compile("[\udc80-\udcff]")
_COMMENT_LINES = regex.compile(r"\A(?:\s*//.*\n)+")


def read_json(stream: IO[bytes], reading: Reading, is_lines: bool) -> Iterator[Item]:
    """`is_lines` says that the name promises JSON Lines. The content has the last word."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    encoding = reading.options.encoding or json.detect_encoding(stream.read(4))
    with _text(stream, encoding) as text:
        first, second, *_ = [
            *islice(filter(str.strip, iter(lambda: text.readline(_WHOLE_BYTES), "")), 2),
            "",
            "",
        ]
    is_document = first.strip() == "{" or first.lstrip().startswith("[")
    looks_like_lines = first.rstrip().endswith("}") and second.lstrip().startswith("{")
    if not is_document and (is_lines or looks_like_lines):
        return walk_json(lambda: _lines(stream, encoding, reading.name), reading, stream, is_lines=True)
    if size > _WHOLE_BYTES:
        return walk_json(lambda: _streamed(stream, encoding, reading.name), reading, stream)
    with _text(stream, encoding) as text:
        values = _documents(_COMMENT_LINES.sub("", text.read()), reading.name)
    return walk_json(lambda: values, reading, stream)


@contextmanager
def _text(stream: IO[bytes], encoding: str) -> Iterator[io.TextIOWrapper]:
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "replace")
    try:
        yield text
    finally:
        if not stream.closed:
            text.detach()


def _lines(stream: IO[bytes], encoding: str, name: str) -> Iterator[tuple[str, Any]]:
    with _text(stream, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS + 1), ""), 1):
            rest = line
            while len(rest) > MAX_LINE_CHARS and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_CHARS + 1)
            if line.strip("\ufeff \t\r\n\f\v"):
                yield f"{name}:{number}", _line_value(line)


def _line_value(line: str) -> Any:
    try:
        if len(line) > MAX_LINE_CHARS:
            raise InputError(f"the line is longer than {MAX_LINE_CHARS:,} characters")
        with _decoding(line):
            value = json.loads(line.lstrip("\ufeff").rstrip().removesuffix(","), strict=False)
        return value if isinstance(value, dict) else InputError("not a JSON object")
    except InputError as error:
        return error


def _documents(text: str, name: str) -> list[tuple[str, Any]]:
    """Usually one. Tools such as jq print several in a row."""
    values, at, decoder = [], 0, json.JSONDecoder(strict=False)
    with _decoding(text):
        while start := regex.compile(r"[^\s\ufeff]").search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            values.append(value)
    values = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    return [
        (f"{name}, item {number}" if len(values) > 1 else name, value)
        for number, value in enumerate(values, 1)
    ]


@contextmanager
def _decoding(text: str) -> Iterator[None]:
    if not text.isascii() and _NOT_UTF8.search(text):
        raise InputError("not UTF-8; save the file as UTF-8, or give --encoding")
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * (error.lineno > 1)
        raise InputError(f"not valid JSON ({error.msg} at {line}column {error.colno})") from None
    except (RecursionError, ValueError):
        raise InputError("nested too deeply, or holds too long a number") from None


class _Shallow:
    """The bytes as UTF-8, refused once they nest too deeply: ijson's memory grows with the square of
    depth."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        stream.seek(0)
        self._text, self._depth = codecs.getreader(encoding)(stream, "replace"), 0

    def read(self, size: int) -> bytes:
        chunk = self._text.read(size, size).encode() if size else b""
        self._depth += chunk.count(b"[") + chunk.count(b"{") - chunk.count(b"]") - chunk.count(b"}")
        if self._depth > _DEEPEST_NESTING:
            raise InputError("nested too deeply")
        self._depth = max(self._depth, 0)
        return chunk


def _streamed(stream: IO[bytes], encoding: str, name: str) -> Iterator[tuple[str, Any]]:
    """The items of the first long list of objects."""
    number = 0
    try:
        sizes: dict[str, int] = {}
        for prefix, event, _ in ijson.parse(_Shallow(stream, encoding), buf_size=_CHUNK):
            if event == "start_map" and prefix.rpartition(".")[2] == "item" and ".item." not in f".{prefix}":
                sizes[prefix] = sizes.get(prefix, 0) + 1
                if sizes[prefix] > 20:
                    break
        if not sizes:
            raise InputError("it holds no list of records")
        items = ijson.items(
            _Shallow(stream, encoding), max(sizes, key=sizes.__getitem__), use_float=True, buf_size=_CHUNK
        )
        for number, value in enumerate(items, 1):
            yield f"{name}, item {number}", value
    except (ijson.JSONError, UnicodeError) as error:
        raise InputError(f"not valid JSON after item {number:,} ({str(error).splitlines()[0]})") from None
