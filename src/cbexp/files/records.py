"""The rows of a text table or a workbook as lists of text, before any row is a header."""

from __future__ import annotations

import csv
import datetime
import logging
import re
import zipfile
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

from cbexp.errors import InputError
from cbexp.files.columns import column_key
from cbexp.files.formulas import unescape_cell
from cbexp.files.text import MAX_LINE, format_of, read_lines

logger = logging.getLogger(__name__)

Record = list[str]
HEAD_ROWS = 1000
"""How far down the separator and the header are looked for."""
_SEPARATORS = "\t,;|"
_MAX_WORKBOOK_BYTES = 2**30
_MAX_SHEET_CELLS = 50_000_000


def text_records(path: Path, max_size: float) -> tuple[Iterator[Record], str]:
    """The records of a delimited file, and its separator."""
    lines = read_lines(path, max_size)
    head = list(islice(lines, HEAD_ROWS))
    separator = _separator(head) or ("," if format_of(path) == ".csv" else "\t")
    return _split(chain(head, lines), separator, path), separator


def _separator(head: list[str]) -> str | None:
    """A tab if most lines hold one, or else the candidate that splits the lines most evenly."""
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        return declared[1]
    lines = [re.sub(r'"[^"]*"', "", line) for line in head if line.strip() and line[:2] != "##"]

    def evenness(separator: str) -> tuple[bool, int]:
        counts = [line.count(separator) for line in lines]
        usual = max(set(counts) - {0}, key=counts.count, default=-1)
        in_most = 2 * counts.count(0) <= len(counts)
        return in_most and separator == "\t", counts.count(usual) * in_most

    best = max(_SEPARATORS, key=evenness)
    return best if evenness(best)[1] else None


def _split(lines: Iterator[str], separator: str, path: Path) -> Iterator[Record]:
    csv.field_size_limit(MAX_LINE)
    # A quote that is still open at the end would otherwise swallow the rows below it.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, record in enumerate(reader, 1):
            if record == ["\0"]:
                return
            if record and record[-1].endswith("\0"):
                raise InputError(f"{path}, row {number}: a quotation mark is never closed.")
            yield list(map(unescape_cell, record)) if "'" in "".join(record) else record
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}.") from error


def workbook_records(path: Path, expected: Collection[str]) -> Iterator[Record]:
    """The records of the first visible sheet with an `expected` column key, or else the largest."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            visible = SheetVisibleEnum.Visible
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == visible]
            loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheets = [sheet for sheet in loaded if sheet.height]
    except (OSError, CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path} as an Excel workbook: {error}.") from error
    if len(sheets) > 1:
        tops = ((sheet, chain(*sheet.to_python(nrows=20))) for sheet in sheets)
        fitting = [sheet for sheet, cells in tops if any(column_key(c) in expected for c in cells)]
        sheets[0] = fitting[0] if fitting else max(sheets, key=lambda s: s.height * s.width)
        logger.warning("%s has several sheets. Only '%s' is read.", path, sheets[0].name)
    for row in sheets[0].iter_rows() if sheets else ():
        yield [cell if type(cell) is str else _as_text(cell) for cell in row]


def _check_workbook_size(path: Path) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could take all memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_WORKBOOK_BYTES:
            raise InputError(f"{path} holds over 1 GiB when unpacked. Save it as CSV.")
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > _MAX_SHEET_CELLS:
                    raise InputError(
                        f"{path} has a sheet that reaches cell {b''.join(corner.groups()).decode()}"
                        f", which is over {_MAX_SHEET_CELLS:,} cells. Save it as CSV."
                    )


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
