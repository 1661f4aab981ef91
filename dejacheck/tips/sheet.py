"""The user's table with the best match beside each row, as CSV or Excel. No cell becomes a formula."""

import csv
import datetime
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import regex

from dejacheck.errors import InputError
from dejacheck.records import Answer

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_COLUMNS = (
    "status",
    "match",
    "score",
    "stance",
    "rating",
    "verdict",
    "claim",
    "url",
    "publisher",
    "site",
    "date",
    "id",
    "notes",
)
_FORMULA = regex.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = regex.compile(r"[+-]?\d+(?:[.,]\d+)?")
_LONGEST_EXCEL_CELL = 32_767
_EXCEL_COLUMNS, _EXCEL_ROWS = 16_384, 1_048_576


def result_rows(
    header: Sequence[Any],
    rows: Iterable[tuple[Sequence[Any], Answer]],
    groups: Mapping[int, tuple[int, int]] | None = None,
) -> list[list[Any]]:
    """`groups` gives a row's group and that group's size. Ours come after the widest of the user's rows."""
    given = list(rows)
    width = max(len(cells) for cells in (header, *(cells for cells, _ in given)))
    names = ("group", "group size") * (groups is not None) + _COLUMNS

    def padded(cells: Sequence[Any]) -> list[Any]:
        return [*cells, *[""] * (width - len(cells))]

    return [
        [*padded(header), *(f"dejacheck {name}" for name in names)],
        *(
            [*padded(cells), *(groups.get(at, ("", "")) if groups is not None else ()), *_cells_of(answer)]
            for at, (cells, answer) in enumerate(given)
        ),
    ]


def _cells_of(answer: Answer) -> list[Any]:
    hit = next((hit for hit in answer.hits if hit.match == "same"), next(iter(answer.hits), None))
    values: dict[str, Any] = {"status": answer.status, "notes": " ".join(answer.warnings)}
    if hit:
        notes = "; ".join([*hit.why.cautions, *answer.warnings])
        values |= dict(hit) | {"claim": hit.headline, "score": round(hit.score, 3), "notes": notes}
    return [values.get(name) for name in _COLUMNS]


def sheet_bytes(rows: Sequence[Sequence[Any]], suffix: str, separator: str = ",") -> bytes:
    if suffix == ".xlsx":
        return _workbook(rows)
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter="\t" if suffix == ".tsv" else separator.replace("\t", ","), quoting=csv.QUOTE_ALL
    )
    writer.writerows([_defused(cell) for cell in row] for row in rows)
    return text.getvalue().encode(
        "utf-8-sig", "replace"
    )  # Without the mark, Excel takes it for another encoding.


def _defused(cell: Any) -> Any:
    """CSV cannot say that a cell is text. A leading apostrophe keeps a spreadsheet from running it."""
    return (
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    )


def _workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    import xlsxwriter

    too_long = any(isinstance(cell, str) and len(cell) > _LONGEST_EXCEL_CELL for row in rows for cell in row)
    if too_long or len(rows) > _EXCEL_ROWS or len(rows[0]) > _EXCEL_COLUMNS:
        raise InputError("Excel cannot hold so long a cell, or so many rows or columns. Ask for a .csv file.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(
        buffer, {"in_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    ) as workbook:
        sheet = workbook.add_worksheet("Results")
        day, moment = (
            workbook.add_format({"num_format": shape}) for shape in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm")
        )
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        sheet.set_column(0, len(rows[0]) - 1, 20)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, datetime.date):
                    sheet.write_datetime(
                        number, column, cell, moment if isinstance(cell, datetime.datetime) else day
                    )
                elif isinstance(cell, int | float):
                    sheet.write_number(number, column, cell)
                elif cell:
                    _write_text(sheet, number, column, str(cell).encode(errors="replace").decode())
    return buffer.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    # XlsxWriter takes a string between these tags for its own rich-text XML, and writes it unescaped.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
