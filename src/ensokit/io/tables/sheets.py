"""From delimited text or a workbook to rows of cells."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from typing import NamedTuple

from ensokit.core.errors import InputError
from ensokit.io.files import MAX_BYTES
from ensokit.io.labels import key

MAX_CELLS = 20_000_000
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 100_000
_EXCEL_ROWS = 2**20
_SHOWN = 200  # characters of a line that show its delimiter
_HEAD, _TAIL = 40_000, 12_000  # characters at each end of a long text that show its layout
_MOST_LINES = 320
COMMENT = re.compile(r"%|#(?!#+$|[A-Z/0]+[!?]?$)")  # but not a spreadsheet's #### or #VALUE!
_NUMBER = re.compile(r"[-+−~<>]?\d*[.,]?\d+ ?%?")
_DECIMAL_COMMA = re.compile(r"(?<= )[-+−]?\d{1,3},\d+(?!\S)")
# Fixed-width files let a negative number touch the one before it: 1974-999.9, 20.6-0.1.
_FUSED = re.compile(r"(?<=\d)-(?=\d*\.\d)")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    spaced: bool = False  # cut at spaces, so a line of prose falls into many cells
    delimiter: str | None = None


def with_plain_newlines(text: str) -> str:
    text = text.strip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def text_sheet(text: str) -> Sheet:
    """The rows of a text that are not blank."""
    numbers = range(1, _count_lines(text) + 1)
    return _sheet(text.split("\n"), numbers)


def sample_sheet(text: str) -> tuple[Sheet, range] | None:
    """The first and the last rows of a text, and the lines between; None if it is short."""
    if len(text) < 2 * (_HEAD + _TAIL):
        return None
    count = _count_lines(text)
    head, tail = text[:_HEAD].split("\n")[:-1], text[-_TAIL:].split("\n")[1:]
    head, tail = head[:_MOST_LINES], tail[-_MOST_LINES // 4 :]
    if not head or not tail:
        return None
    between = range(len(head) + 1, count - len(tail) + 1)
    sheet = _sheet(head + tail, [*range(1, between.start), *range(between.stop, count + 1)])
    widths = sorted(len(row.cells) for row in sheet.rows) or [0]
    _check_cells(count * widths[len(widths) // 2])
    return sheet, between


def tidy(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _count_lines(text: str) -> int:
    if (breaks := text.count("\n")) > MAX_LINES:
        raise InputError(f"more than the limit of {MAX_LINES:,} lines; save it as NetCDF")
    return breaks + 1


def _sheet(lines: list[str], numbers: Sequence[int]) -> Sheet:
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise InputError(
            f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters; give a row a month"
        )
    delimiter = _delimiter(lines)
    if delimiter is None:
        spaced = not _has_wide_gaps(lines)
        split = map(_at_spaces if spaced else _at_wide_gaps, lines)
        return Sheet("", _rows(zip(numbers, split, strict=True)), spaced)
    _check_cells(sum(line.count(delimiter) for line in lines))
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = _rows((numbers[reader.line_num - 1], cells) for cells in reader)
    except csv.Error as error:
        line = numbers[reader.line_num - 1]
        raise InputError(f"line {line}: {error}; check the quotation marks") from error
    return Sheet("", rows, delimiter=delimiter)


def _delimiter(lines: list[str]) -> str | None:
    """Of the marks that are in most lines with numbers, the one that sets most numbers apart."""
    numeric = (line for line in lines if re.search(r"\d", line) and not COMMENT.match(line))
    sample = [line[:_SHOWN] for line in islice(numeric, 500)]
    bare = [_DECIMAL_COMMA.sub("", line) for line in sample]
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in bare) > len(sample)]

    def numbers_set_apart(mark: str) -> int:
        cells = mark.join(sample).split(mark)
        return sum(bool(_NUMBER.fullmatch(cell.strip(' "')[:30])) for cell in cells)

    if len(marks) == 1:
        return marks[0]
    return max(marks, key=numbers_set_apart, default=None)


def _has_wide_gaps(lines: list[str]) -> bool:
    """Whether columns stand two spaces apart, and cells such as ``El Niño`` hold single ones."""
    rows = [cells for cells in map(_at_wide_gaps, lines[:500]) if len(cells) > 1]
    records = [k for k, cells in enumerate(rows) if _NUMBER.fullmatch(cells[-1][:30])]
    if not records or not records[0]:
        return False
    table = [rows[k] for k in (records[0] - 1, *records)]
    worded = any(re.search(r"[^\W\d] \w", cell) for cells in table for cell in cells)
    return worded and len(set(map(len, table))) == 1


def _at_spaces(line: str) -> list[str]:
    return _FUSED.sub(" -", line).split()


def _at_wide_gaps(line: str) -> list[str]:
    return re.split(r"\s{2,}", line.strip())


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"more than the limit of {MAX_CELLS:,} cells; save it as NetCDF")


def _rows(lines: Iterable[tuple[int, Iterable[str]]]) -> list[Row]:
    rows, count = [], 0
    for line, raw in lines:
        cells = list(map(tidy, raw))
        count += len(cells) or 1
        _check_cells(count)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
    return rows


def workbook_sheets(data: bytes, wanted: str) -> Iterator[Sheet]:
    """The rows of the visible sheet whose `key` is ``wanted``, or else of every visible one."""
    import openpyxl  # slow to import, and most files are text

    def text(value: object) -> str:
        return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)

    try:
        _check_package(zipfile.ZipFile(io.BytesIO(data)))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in [one for one in visible if wanted and key(one.title) == wanted] or visible:
                sheet.reset_dimensions()
                cells = (map(text, row) for row in sheet.iter_rows(values_only=True))
                yield Sheet(sheet.title, _rows(enumerate(islice(cells, _EXCEL_ROWS), 1)))
                if next(cells, None) is not None:
                    raise InputError(f"more than Excel's limit of {_EXCEL_ROWS:,} rows")
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in a dozen ways inside openpyxl
        raise InputError("not a readable xlsx workbook; save it again, or as CSV") from error


def _check_package(package: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in package.infolist()) > MAX_BYTES:
        raise InputError(f"unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
    for part in map(package.read, package.infolist()):
        _check_cells(part.count(b"<c"))
        if b"<!ENTITY" in part.replace(b"\0", b""):
            raise InputError("the workbook declares XML entities, which are not allowed")
