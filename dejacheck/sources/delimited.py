"""CSV and TSV, with any usual separator and encoding."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice

import chardet

from dejacheck.errors import InputError
from dejacheck.sources.reading import Reading
from dejacheck.sources.tables import HEADER_ROWS, Row, Table, header_fit

_SEPARATORS = ("\t", ",", ";", "|")
_LONGEST_CELL = 2_000_000
_MOST_LINES_IN_A_ROW = 10_000

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))


def decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and its encoding."""
    chosen = encoding or chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if not chosen:
        raise InputError("it is not text, a spreadsheet, or either of these gzipped")
    try:
        text = data.decode(chosen).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise InputError(
            f"it cannot be read as {chosen} ({error}). Name its encoding with --encoding"
        ) from None
    if not encoding and not chosen.lower().startswith("utf"):
        _refuse_damaged_utf8(data)
    return text, chosen


def _refuse_damaged_utf8(data: bytes) -> None:
    """One stray byte makes a file pass for another encoding, in which every accent of it would be wrong."""
    text = data.decode(errors="replace")
    stray = text.count("\ufffd")
    if stray and len(text) - len(text.encode("ascii", "ignore")) > 4 * stray:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"it is mostly UTF-8, but line {line} is not. Correct that line, or give --encoding")


def read_delimited(data: bytes, reading: Reading) -> Table:
    text, encoding = decoded(data, reading.options.encoding)
    lines = io.StringIO(text, newline=None).readlines()

    def fit(separator: str) -> tuple[int, float, int]:
        rows = list(islice((row for row in _rows(lines, separator, 0) if not row.is_empty), HEADER_ROWS))
        header = max(rows, key=lambda row: header_fit(row, reading), default=Row(0, ()))
        width = (
            len(header.cells)
            if header_fit(header, reading)
            else max((len(row.cells) for row in rows), default=0)
        )
        return (
            header_fit(header, reading),
            width,
            sum(len(row.cells) == width and not row.fault for row in rows),
        )

    separator = max(_SEPARATORS, key=fit)
    remark = "" if encoding.lower().startswith("utf") or text.isascii() else f"taken to be in {encoding}; "
    return Table.of(list(_rows(lines, separator, int(fit(separator)[1]))), reading, remark, separator)


def _rows(lines: Sequence[str], separator: str, width: int) -> Iterator[Row]:
    """Hand-made files hold bare quotes. One of those must cost no other row."""
    at = 0
    while at < len(lines):
        ahead = (lines[each] for each in range(at, min(at + _MOST_LINES_IN_A_ROW, len(lines))))
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=separator != "\t", strict=True)
        try:
            cells = next(reader)
            spanned = lines[at : at + reader.line_num]
            if (
                len(spanned) > 1
                and width > 1
                and all(line.count(separator) == width - 1 for line in spanned)
                and _opens_no_cell(spanned, separator)
            ):
                raise csv.Error
        except csv.Error:
            yield _as_written(at + 1, lines[at], separator, width)
            at += 1
        else:
            yield Row(at + 1, cells)
            at += reader.line_num


def _opens_no_cell(spanned: Sequence[str], separator: str) -> bool:
    """Whether lines that each look like a whole row are rows, and not one cell with line breaks. Commas are
    common in text, and tabs are not. A column of ids does not go on in prose."""
    first, *rest = (" " in line.partition(separator)[0].strip() for line in spanned)
    return separator == "\t" or (len(spanned) > 3 and (first or not any(rest)))


def _as_written(number: int, line: str, separator: str, width: int) -> Row:
    cells = line.rstrip("\n").split(separator)
    if len(cells) != width and separator != "\t" and len(line) < _LONGEST_CELL:
        cells = next(csv.reader([line.rstrip("\n")], delimiter=separator))
    is_whole = len(cells) == width or not width
    return Row(number, cells, None if is_whole else "a quotation mark in it is not closed, or not doubled")
