"""The one table reader: finds the header and the records among titles, units and footnotes."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.data.readers.cells import key, parse_numbers, plain
from ensokit.data.readers.dates import SEASON, month_number, parse_months, year_number
from ensokit.data.readers.files import FilePath
from ensokit.data.readers.sheets import Row, Sheet, read_sheets

YEAR = ("year", "yr", "yyyy", "years")
MONTH = ("month", "mon", "mth", "mo", "mm", "mon_mmm", "season", "seas")
DATE = ("time", "date", "datetime", "yyyymm", "year_month", "period", *MONTH)
_HEADINGS = re.compile(
    "|".join((*YEAR, *DATE, *months.SEASONS, *months.MONTH_NAMES, *months.MONTH_ABBREVIATIONS))
    + r"|(issue|target|init|lead|nino\d).*|r?oni|value|mean|neutral",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"[^a-z]*\d[^a-z]*([et][^a-z]*\d[^a-z]*z?|°c)?", re.IGNORECASE)
_NAMED = "|".join((*months.MONTH_ABBREVIATIONS, *months.SEASONS))
_DATED = re.compile(
    rf"\d{{4,8}}(\W.{{0,30}}|m\d\d?)?|(\d\d?\W){{1,2}}\d{{4}}.{{0,20}}|(\d\d?\W){{2}}\d\d"
    rf"|(\d\d?\W?)?({_NAMED})[a-z]{{0,6}}\W{{0,2}}\d\d?.{{0,20}}",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|avg)\W?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!#|[A-Z/0]+[!?]?$)")  # but not a spreadsheet's #### or #VALUE!
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")
_HEADER_WITHIN = 300


@dataclass(frozen=True)
class Table:
    """Records under a header, which is empty if the file has none, and the prose around them."""

    sheet: str
    title: str
    header: list[str]
    rows: list[Row]

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) for name in self.header]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *(len(row.cells) for row in self.rows))

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            if self.keys.count(name) > 1:
                raise InputError(f"two columns are named {name}; rename or remove one")
            if name in self.keys:
                return self.keys.index(name)
        return None

    def text(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.rows]

    def parse(self, column: int, parse: Callable[[str], Any]) -> NDArray[Any]:
        """A column's values. Each distinct cell is parsed once, and a refusal names its line."""
        return self._parse(column, lambda cells: np.array([parse(cell) for cell in cells]))

    def numbers(self, column: int) -> Floats:
        return self._parse(column, parse_numbers)

    def dates(self, column: int) -> Ints:
        return self._parse(column, parse_months)

    def year_and_month(self, year: int, month: int) -> Ints:
        return months.from_year_month(
            self.parse(year, year_number), self.parse(month, month_number)
        )

    def constant(self, name: str, allowed: Collection[str]) -> str | None:
        """The one value of a column that describes the whole table, if there is such a column."""
        if (column := self.find(name)) is None:
            return None
        value, *others = {cell.lower().removesuffix(".0") for cell in set(self.text(column))}
        if others or value not in allowed:
            raise InputError(f"column {name} must hold one of {', '.join(allowed)} throughout")
        return value

    def has_seasons(self, column: int) -> bool:
        return bool(SEASON.search(self.text(column)[0]))

    def place(self, row: int) -> str:
        return f"{f'sheet {self.sheet}, row' if self.sheet else 'line'} {self.rows[row].line}"

    def _parse(self, column: int, whole: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        codes, cells = pd.factorize(np.array(self.text(column), object))
        try:
            return whole(list(cells))[codes]
        except InputError as error:
            quoted = (k for k, cell in enumerate(cells) if str(error).startswith(repr(cell[:40])))
            name = self.header[column] if column < len(self.header) else ""
            where = self.place(int(np.argmax(codes == next(quoted, 0))))
            raise InputError(f"{where}, column {name or column + 1}: {error}") from error


def read_tables(path: FilePath) -> list[Table]:
    """Every table of dated records in a text file or workbook."""
    tables = [table for sheet in read_sheets(path) for table in _tables(sheet)]
    if not tables:
        raise InputError("no table of dates and numbers found; give a header, then a row a month")
    return tables


def _tables(sheet: Sheet) -> Iterator[Table]:
    """Split a sheet where its header recurs under a new title, as in CPC's stacked files."""
    at = _header(sheet)
    header = [] if at is None else _uncommented(sheet.rows[at].cells)
    blocks: list[tuple[list[Row], list[Row]]] = [([], [])]
    prose: list[Row] = []
    for position, row in enumerate(sheet.rows):
        if position == at or row.cells == header:
            if blocks[-1][1] and prose:
                blocks.append(([], []))
            blocks[-1][0].extend(prose)
            prose = []
        elif position < (at or 0) or not _is_record(row, sheet.spaced):
            prose.append(row)
        elif _SUMMARY.fullmatch(row.cells[0]) and not _is_dated(row):
            note(f"The summary row in line {row.line} was left out.")
        else:
            blocks[-1][1].append(row)
    blocks[-1][0].extend(prose)
    for words, rows in blocks:
        if rows and (any(map(_is_dated, rows[:_HEADER_WITHIN])) or set(map(key, header)) & {*YEAR}):
            title = "\n".join(" ".join(row.cells) for row in words[:_HEADER_WITHIN])
            yield _aligned(Table(sheet.name, title, header, rows), sheet.spaced)


def _header(sheet: Sheet) -> int | None:
    """The row with most known headings; else the last one with names before the records."""
    rows = sheet.rows[:_HEADER_WITHIN]
    widths = {len(row.cells) for row in rows if _is_record(row, sheet.spaced)}
    best, most, records_since = None, 0, False
    for position, row in enumerate(rows):
        cells = _uncommented(row.cells)
        if _is_dated(row):
            records_since |= _is_record(row, sheet.spaced) and len(cells) > 1
        elif len(cells) > 1 and (not sheet.spaced or {len(cells), len(cells) + 1} & widths):
            known = sum(bool(_HEADINGS.fullmatch(key(cell[:100]))) for cell in cells)
            words = known or not (cells != row.cells or _is_record(row, sheet.spaced))
            fits = known or not sheet.spaced or len(cells) in widths
            if words and fits and (known > most or (known == most and not records_since)):
                best, most, records_since = position, known, False
    return best


def _aligned(table: Table, spaced: bool) -> Table:
    """The table, once each record is known to sit under the right headings."""
    widths = [len(row.cells) for row in table.rows]
    header = table.header
    dating = any(
        name in (*YEAR, *DATE) or name.startswith(("issue", "init")) for name in table.keys
    )
    if header and not dating and min(widths) == max(widths) == len(header) + 1:
        return replace(table, header=["", *header])  # JMA and R leave the first column unnamed
    for row, width in enumerate(widths if header else []):
        if width > len(header) or (spaced and width < len(header) and row < len(widths) - 1):
            raise InputError(
                f"{table.place(row)} has {width} cells under {len(header)} headings; name every "
                "column, fill gaps with NaN, and use semicolons with decimal commas"
            )
    return table


def _uncommented(cells: Sequence[str]) -> list[str]:
    first = cells[0].lstrip("# ")
    return [first, *cells[1:]] if first or not cells[0] else list(cells[1:])


def _is_dated(row: Row) -> bool:
    return any(_DATED.fullmatch(plain(cell)) for cell in row.cells)


def _is_record(row: Row, spaced: bool) -> bool:
    if _COMMENT.match(row.cells[0]):
        return False
    if not spaced and len(row.cells) > 1 and _PLAIN_NUMBER.fullmatch(row.cells[-1]):
        return True  # the usual row of a large file, settled quickly
    values = (bool(_NUMERIC.fullmatch(c[:60]) or _DATED.fullmatch(c)) for c in row.cells)
    if spaced:
        return 2 * sum(values) >= len(row.cells) > 1
    return any(values) and (len(row.cells) > 1 or bool(_DATED.fullmatch(row.cells[0])))
