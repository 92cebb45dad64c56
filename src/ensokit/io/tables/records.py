"""A table's records, held by column, so that a large table costs no Python object a cell."""

import io
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ensokit.core.arrays import Floats, Ints
from ensokit.io.tables.sheets import Row, tidy

_EMPTY = ("", "NA", "NaN", "nan")


class Text(NamedTuple):
    """A column as its distinct ``cells``, and the position among them of each row's."""

    codes: NDArray[Any]
    cells: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Text":
        codes, distinct = pd.factorize(np.array(cells, object))
        return cls(codes, distinct.tolist())


Column: TypeAlias = Text | Floats


@dataclass(frozen=True)
class Records:
    """The line of each record in its file, and the columns, as text or already as numbers."""

    lines: Ints
    columns: list[Column]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Records":
        columns = zip_longest(*(row.cells for row in rows), fillvalue="")
        return cls(np.array([row.line for row in rows]), list(map(Text.of, columns)))

    def column(self, position: int) -> Column:
        """A column, which is blank if no record reaches it."""
        if position < len(self.columns):
            return self.columns[position]
        return Text(np.zeros(self.lines.size, np.int8), [""])

    def text(self, position: int) -> Text:
        """A column with only the cells that it uses, in the order of their first use."""
        column = self.column(position)
        if isinstance(column, Text):
            codes, used = pd.factorize(column.codes)
            return Text(codes, [column.cells[code] for code in used])
        codes, numbers = pd.factorize(column, use_na_sentinel=False)
        return Text(codes, list(map(_written, numbers)))

    def cell(self, row: int, position: int) -> str:
        column = self.column(position)
        if isinstance(column, Text):
            return column.cells[int(column.codes[row])]
        return _written(column[row])

    def take(self, rows: Ints) -> "Records":
        columns = [
            Text(column.codes[rows], column.cells) if isinstance(column, Text) else column[rows]
            for column in self.columns
        ]
        return Records(self.lines[rows], columns)

    def rows(self) -> list[Row]:
        positions = range(len(self.columns))
        return [
            Row(int(line), [self.cell(row, position) for position in positions])
            for row, line in enumerate(self.lines)
        ]


def parse_records(
    text: str, lines: range, delimiter: str | None, numeric: Sequence[bool], decimal: str
) -> Records | None:
    """These ``lines`` of a text, by pandas' parser; None unless each is one row of the columns.

    Columns that are expected to be ``numeric`` are kept as text if any of their cells is not.
    """
    empty: Any = {k: _EMPTY for k, is_numeric in enumerate(numeric) if is_numeric}
    body = io.BytesIO(text.encode())
    for _ in range(lines.start - 1):
        body.readline()
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                body,
                sep=delimiter or r"\s+",
                decimal=decimal,
                names=range(len(numeric)),
                nrows=len(lines),
                dtype={k: object for k, is_numeric in enumerate(numeric) if not is_numeric},
                na_values=empty,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
    except pd.errors.ParserError:
        return None
    if len(frame) != len(lines) or not isinstance(frame.index, pd.RangeIndex):
        return None
    columns = [_column(values, decimal) for _, values in frame.items()]
    return Records(np.arange(lines.start, lines.stop), columns)


def is_plain_numbers(cells: Sequence[str], decimal: str) -> bool:
    """Whether cells lose nothing as numbers, as a station ``0042`` would."""
    joined = "\n".join(set(cells).difference(_EMPTY))
    has_only_digits = re.fullmatch(rf"[\d{decimal}eE+\n-]*", joined)
    return bool(has_only_digits) and not re.search(r"^0\d|\d-", joined, re.MULTILINE)


def _column(values: "pd.Series[Any]", decimal: str) -> Column:
    if values.dtype.kind in "if" and not np.isinf(numbers := values.to_numpy(np.float64)).any():
        return numbers
    codes, distinct = pd.factorize(values.to_numpy())
    cells = distinct.tolist()
    if has_blanks := codes.min() < 0:
        cells.append("")  # the last, which -1 stands for
    with suppress(TypeError):  # some are numbers
        if "".join(cells).isascii() and cells == list(map(str.strip, cells)) and not has_blanks:
            return Text(codes, cells)
    # Two spellings, such as one with a trailing space, may be one cell.
    tidied = Text.of([_as_text(cell, decimal) for cell in cells])
    return Text(tidied.codes[codes], tidied.cells)


def _as_text(cell: object, decimal: str) -> str:
    return _written(cell).replace(".", decimal) if isinstance(cell, float) else tidy(str(cell))


def _written(number: float) -> str:
    return "" if np.isnan(number) else repr(float(number)).removesuffix(".0")
