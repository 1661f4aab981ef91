"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

from python_calamine import CalamineError, Hyperlink, load_workbook

from dejacheck.errors import InputError
from dejacheck.records import FactCheck
from dejacheck.sources.access import is_web_address
from dejacheck.sources.columns import match_columns
from dejacheck.sources.items import Note
from dejacheck.sources.reading import Reading
from dejacheck.sources.tables import Row, Table

_MOST_CELLS = 20_000_000


def read_sheets(stream: IO[bytes], reading: Reading, most_bytes: int) -> Iterator[Table | Note]:
    """A table for each sheet that has a header. It is an error if none has."""
    try:
        if (
            zipfile.is_zipfile(stream)
            and sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > most_bytes
        ):
            raise InputError(f"it unpacks to over {most_bytes:,} bytes")
        has_links = zipfile.is_zipfile(stream) and "xl/workbook.xml" in zipfile.ZipFile(stream).namelist()
        stream.seek(0)
        workbook = load_workbook(stream)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=has_links)
            for name in workbook.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not a workbook that can be read ({error})") from None
    tables, faults = [], {}
    for name, sheet in sheets.items():
        if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > _MOST_CELLS:
            raise InputError(f"the sheet “{name}” spans over {_MOST_CELLS:,} cells")
        rows = [
            Row(number, list(map(_plain, cells)))
            for number, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
        ]
        try:
            if rows:
                tables.append(
                    Table.of(
                        rows, reading._replace(name=f"{reading.name}[{name}]") if len(sheets) > 1 else reading
                    )
                )
        except InputError as error:
            faults[name] = error
        else:
            if rows and has_links and issubclass(reading.kind, FactCheck):
                _follow_links(tables[-1], sheet.hyperlinks)
    if not tables:
        raise next(iter(faults.values()), InputError("it is empty"))
    for name, fault in faults.items():
        yield Note(f"{reading.name}: the sheet “{name}” was skipped: {fault}.", is_warning=True)
    yield from tables


def _follow_links(table: Table, links: Sequence[Hyperlink]) -> None:
    """A cell of a link column may show "read here" and hold the address behind it."""
    columns = match_columns(table.header.names, table.reading)
    wanted = {columns[field] for field in ("url", "appearances", "images") if field in columns}
    rows = {row.number - 1: row.cells for row in table.rows}
    for link in links:
        row, column = link.range[0]
        cells = rows.get(row)
        if (
            link.target
            and column in wanted
            and isinstance(cells, list)
            and not is_web_address(str(cells[column]))
        ):
            cells[column] = link.target


def _plain(cell: Any) -> Any:
    """As the sheet shows it. Excel stores 7 as 7.0, and turns the rating "False" into a truth value."""
    if isinstance(cell, bool | datetime.time | datetime.timedelta):
        return str(cell)
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
