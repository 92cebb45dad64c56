"""From delimited text or a workbook to rows of cells."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice
from typing import NamedTuple

from ensokit.core.errors import InputError
from ensokit.data.readers.files import MAX_BYTES, FilePath, kind, read_bytes, read_text

MAX_CELLS = 20_000_000
# Fixed-width files let a negative number touch the one before it: 1974-999.9, 20.6-0.1.
_FUSED = re.compile(r"(?<=\d)-(?=\d*\.\d)")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    spaced: bool = False  # cut at spaces, so a line of prose falls into many cells


def read_sheets(path: FilePath) -> list[Sheet]:
    """The rows that are not blank: of a text file, or of each visible sheet of a workbook."""
    if kind(path) == "xlsx":
        return list(_workbook(read_bytes(path)))
    lines = [line.rstrip("\n") for line in io.StringIO(read_text(path).strip("\x1a"), None)]
    delimiter = _delimiter(lines)
    if delimiter is None:
        split = ((n, _FUSED.sub(" -", line).split()) for n, line in enumerate(lines, 1))
        return [Sheet("", _rows(split), spaced=True)]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        return [Sheet("", _rows((reader.line_num, cells) for cells in reader))]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; check the quotation marks") from error


def _delimiter(lines: list[str]) -> str | None:
    """The first of tab, semicolon, bar and comma that is in most of the lines with numbers."""
    numeric = (line for line in lines if re.search(r"\d", line) and not line.startswith("#"))
    sample = list(islice(numeric, 500))
    return next((d for d in "\t;|," if 2 * sum(d in line for line in sample) > len(sample)), None)


def _rows(lines: Iterable[tuple[int, Iterable[str]]]) -> list[Row]:
    rows, count = [], 0
    for line, raw in lines:
        cells = [(c if c.isascii() else unicodedata.normalize("NFC", c)).strip() for c in raw]
        count += len(cells) or 1
        if count > MAX_CELLS:
            raise InputError(f"more than the limit of {MAX_CELLS:,} cells; save it as NetCDF")
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
    return rows


def _workbook(data: bytes) -> Iterator[Sheet]:
    import openpyxl  # slow to import, and most files are text

    def text(value: object) -> str:
        return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()
                    cells = (map(text, row) for row in sheet.iter_rows(values_only=True))
                    yield Sheet(sheet.title, _rows(enumerate(cells, 1)))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in a dozen ways inside openpyxl
        raise InputError("not a readable xlsx workbook; save it again, or as CSV") from error
