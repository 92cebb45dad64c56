"""A table of records: its columns by role, as text, numbers and months."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import Description
from ensokit.core.errors import InputError
from ensokit.core.options import ReadOptions
from ensokit.core.words import listed
from ensokit.io.declarations import OptionError
from ensokit.io.labels import dataset_name, key, missing_codes, usual_units
from ensokit.io.tables.cells import (
    CellError,
    decimal_shown,
    in_doubt,
    is_number,
    parse_number,
    parse_numbers,
)
from ensokit.io.tables.dates import (
    DAY_AND_MONTH,
    are_dates,
    is_date,
    is_season,
    month_number,
    parse_days,
    parse_months,
    parse_years,
)
from ensokit.io.tables.records import Records, Text
from ensokit.io.tables.roles import ROLES

_TRACE = re.compile(r"tr?|trace", re.IGNORECASE)
# These may be written only on the first row of their block.
BLOCK_LABELS = ("issue", "issue_year", "target_year", "year", "place", "model", "member")


@dataclass(frozen=True)
class Table:
    """Records under a header, which is empty if the file has none, and the prose around them.

    ``roles`` holds the columns whose part the user has named.
    """

    sheet: str
    title: str
    footnote: str
    header: list[str]
    records: Records
    spaced: bool = False
    delimiter: str | None = None
    roles: Mapping[str, int] = field(default_factory=dict)
    day_first: bool | None = None
    decimal: str | None = None

    def __len__(self) -> int:
        return self.records.lines.size

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) for name in self.header]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), len(self.records.columns))

    @cached_property
    def _texts(self) -> dict[int, Text]:
        return {}

    @cached_property
    def first_row(self) -> list[str]:
        cells = [self.records.cell(0, column) for column in range(self.width)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    @property
    def prose(self) -> tuple[str, str]:
        """The title with the sheet's name, and the footnote, which any title outranks."""
        return f"{self.title}\n{self.sheet}", "" if self.title else self.footnote

    def with_options(self, options: ReadOptions) -> "Table":
        """The table with the user's ``columns``, ``day_first``, ``decimal`` and ``where``."""
        roles = {}
        for role, heading in (options.get("columns") or {}).items():
            role = "value" if role == "mean" else role
            if role not in ROLES:
                raise InputError(f"{role} is no role for `columns=`; use {', '.join(ROLES)}")
            roles[role] = self._named(heading, "columns")
        day_first, decimal = options.get("day_first"), options.get("decimal")
        if day_first is not None and not any(map(DAY_AND_MONTH.match, self.first_row)):
            raise OptionError("day_first", "no date is written as 01/02/2016")
        if decimal not in (None, ".", ","):
            raise InputError("say `decimal='.'` or `decimal=','`")
        table = replace(self, roles=roles, day_first=day_first, decimal=decimal)
        for heading, wanted in (options.get("where") or {}).items():
            table = table.filled_down(*BLOCK_LABELS)._where(self._named(heading, "where"), wanted)
        return table

    def _named(self, heading: str, option: str) -> int:
        """The column with this heading, or at this position."""
        if key(heading) in self.keys:
            return self.keys.index(key(heading))
        if heading.isdecimal() and 0 < int(heading) <= self.width:
            return int(heading) - 1
        headings = listed(self.header or range(1, self.width + 1), 20)
        raise OptionError(option, f"{heading} is not among the columns, {headings}")

    def _where(self, column: int, wanted: object) -> "Table":
        """The rows that hold a value, or any of a list of values, in a column."""
        cells, chosen = self.distinct(column), []
        for value in map(str, wanted if isinstance(wanted, list | tuple) else [wanted]):
            found = [value] if value in cells else [c for c in cells if _is_alike(c, value)]
            if not found:
                held = f"{self.heading(column) or 'the column'} holds {listed(cells, 12)}"
                raise OptionError("where", f"no row has {value}; {held}")
            chosen += found
        return self.rows_with(column, chosen)

    def column(self, *roles: str) -> int | None:
        """The column that plays the first of these roles that any plays."""
        for role in roles:
            if role in self.roles:
                return self.roles[role]
            for name in ROLES[role]:
                if self.keys.count(name) > 1:
                    raise InputError(f"two columns are named {name}; rename or remove one")
                if name in self.keys and self.keys.index(name) not in self.roles.values():
                    return self.keys.index(name)
        return None

    def heading(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def place(self, row: int) -> str:
        line = self.records.lines[row]
        return f"sheet {self.sheet}, row {line}" if self.sheet else f"line {line}"

    def take(self, rows: Ints) -> "Table":
        return replace(self, records=self.records.take(rows))

    def rows_with(self, column: int, cells: Sequence[str]) -> "Table":
        """The rows that hold any of these cells in a column."""
        return self.take(np.flatnonzero(self.parse(column, set(cells).__contains__)))

    def text(self, column: int) -> Text:
        if column not in self._texts:
            self._texts[column] = self.records.text(column)
        return self._texts[column]

    def distinct(self, column: int) -> list[str]:
        """A column's different cells, in the order of their first use."""
        return self.text(column).cells

    def first(self, column: int) -> str:
        return self.records.cell(0, column)

    def dated(self) -> list[int]:
        """The columns that start with a year or a date."""
        return [column for column, cell in enumerate(self.first_row) if is_date(cell)]

    def parse(self, column: int, parse: Callable[[str], Any]) -> NDArray[Any]:
        """A column's values. Each distinct cell is parsed once, and a refusal names its line."""
        return self._parse(column, lambda cells: np.array([parse(cell) for cell in cells]))

    def numbers(self, column: int, *, traces: bool = False) -> Floats:
        """A column's numbers, with NaN for the code that the file says is missing.

        With ``traces``, ``T`` is rain too slight to measure, and counts as 0.
        """

        def parsed(cells: list[str]) -> Floats:
            if traces:
                cells = ["0" if _TRACE.fullmatch(cell) else cell for cell in cells]
            return parse_numbers(cells, self.decimal or self._decimal_of(cells))

        values = self.records.column(column)
        if isinstance(values, Text):
            values = self._parse(column, parsed)
        codes = missing_codes("\n".join([self.heading(column), self.title, self.footnote]))
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def _decimal_of(self, cells: list[str]) -> str:
        """The decimal mark of a column, as its own cells show it, or else the other columns'."""
        if not in_doubt(cells, ".,"):
            return "."
        if shown := decimal_shown(cells):
            return shown
        # Beside 876, which has no decimals, 1,234 has none either; and 1.234 may have none.
        has_hundreds = any(re.fullmatch(r"\d{3}", cell) for cell in cells)
        doubtful = in_doubt(cells, "." if has_hundreds else ".," if self.delimiter == ";" else ",")
        if doubtful is None:
            return "."
        if self._decimal_shown is None:
            raise CellError(
                doubtful,
                f"may be {re.sub('[.,]', '', doubtful)} or {doubtful.replace(',', '.')}; name the "
                "decimal mark with `decimal='.'` or `decimal=','`",
            )
        return self._decimal_shown

    @cached_property
    def _decimal_shown(self) -> str | None:
        texts = [column for column in self.records.columns if isinstance(column, Text)]
        values = [text.cells for text in texts if not are_dates(text.cells)]
        return decimal_shown(cell for cells in values for cell in cells)

    def years(self, column: int) -> Ints:
        return self._parse(column, parse_years)

    def dates(self, column: int) -> Ints:
        return self._in_step(self._parse(column, lambda c: parse_months(c, self.day_first)))

    def days(self, column: int) -> NDArray[np.datetime64]:
        return self.distinct_days(column).take(self.text(column).codes)

    def distinct_days(self, column: int) -> NDArray[np.datetime64]:
        return self._parse_distinct(column, lambda cells: parse_days(cells, self.day_first))

    def year_and_month(self, year: int | None, month: int) -> Ints:
        """The months in a column, whose years are in another unless it gives them itself."""
        if year is None or self.has_years(month):
            return self.dates(month)
        years, calendar = self.years(year), self.parse(month, month_number)
        may_be_quarters = self.has_numbers(month) and calendar.max() == 4 and np.ptp(years) > 0
        if may_be_quarters and not re.search("month|^mon?$|^mes$", key(self.heading(month))):
            raise InputError(
                f"column {self.heading(month) or month + 1} counts only to 4 in each year; give "
                "months, or name each quarter as a season, such as JFM"
            )
        return self._in_step(months.from_year_month(years, calendar))

    def has_years(self, column: int) -> bool:
        return bool(re.search(r"\d{4}|\D\d\d$", self.first(column)))

    def has_seasons(self, column: int) -> bool:
        return is_season(self.first(column))

    def has_numbers(self, column: int) -> bool:
        """Whether most filled cells are numbers: if so, any other is a mistake, and is refused."""
        values = self.records.column(column)
        if not isinstance(values, Text):
            return not np.isnan(values).all()
        found = list(map(is_number, self.distinct(column)[:200]))
        return found.count(True) >= max(found.count(False), 1)

    def filled_down(self, *roles: str) -> "Table":
        """The table with these columns filled in, if they label only the first row of each block.

        A column that ever repeats the cell above is not of that sort: its gaps are mistakes.
        """
        columns = list(self.records.columns)
        for column in map(self.column, roles):
            if column is None or column >= len(columns) or "" not in self.distinct(column):
                continue
            codes, cells = self.text(column)
            written = codes != cells.index("")
            if not (written[1:] & (np.diff(codes) == 0)).any():
                above = np.maximum.accumulate(np.where(written, np.arange(len(self)), 0))
                columns[column] = Text(codes[above], cells)
        if all(new is old for new, old in zip(columns, self.records.columns, strict=True)):
            return self
        return replace(self, records=replace(self.records, columns=columns))

    def constant(self, role: str, *, may_vary: bool = False) -> str | None:
        """The one value of a column that describes the whole table, if there is such a column."""
        column = self.column(role)
        values = [] if column is None else sorted(set(self.distinct(column)) - {""})
        if len(values) > 1 and not may_vary:
            raise InputError(f"column {role} holds {listed(values, 3)}; choose one with `where=`")
        return values[0] if len(values) == 1 else None

    def description(self, base: Description) -> Description:
        """A description, with what the columns that are named after its parts say."""
        said: dict[str, Any] = {}
        if averaging := self.constant("averaging"):
            said["averaging"] = {1.0: 1, 3.0: 3}.get(parse_number(averaging), averaging)
        if units := self.constant("units"):
            said["units"] = usual_units(units)
        if dataset := self.constant("dataset", may_vary=True):
            said["dataset"] = dataset_name(dataset) or dataset
        if period := self.constant("base_period", may_vary=True):
            said["base_period"] = period
        for role in ("quantity", "provenance"):
            if word := self.constant(role):
                said[role] = word.lower()
        return replace(base, **said)

    def _in_step(self, found: Ints) -> Ints:
        """The months, unless their run shows that the years follow another convention.

        Such a run has one month a year away from both neighbours, or goes back 11 months.
        """
        steps = np.diff(found)
        if 2 * np.isin(steps % 12, (1, 11)).sum() < steps.size:  # not in the order of months
            return found
        for before, after in ((steps[:-1], steps[1:]), (-steps[1:], -steps[:-1])):
            stray = (np.abs(before - 1) == 12) & (before + after == 2)
            stray |= (before == 1) & (after == -11) & (np.unique(found).size == found.size)
            if stray.any():
                row = int(stray.argmax()) + 1
                run = ", ".join(map(months.label, found[row - 1 : row + 2]))
                raise InputError(
                    f"{self.place(row)}: the years do not follow on in {run}; use calendar years, "
                    "and for a season that of its middle month, as in NDJ 2015, DJF 2016"
                )
        return found

    def _parse(self, column: int, whole: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        return np.asarray(self._parse_distinct(column, whole)[self.text(column).codes])

    def _parse_distinct(
        self, column: int, whole: Callable[[list[str]], NDArray[Any]]
    ) -> NDArray[Any]:
        codes, cells = self.text(column)
        try:
            return whole(cells)
        except CellError as error:
            code = cells.index(error.cell) if error.cell in cells else 0
            line = self.place(int(np.argmax(codes == code)))
            name = self.heading(column)[:40] or column + 1
            raise InputError(f"{line}, column {name}: {error}") from error


def _is_alike(cell: str, value: str) -> bool:
    """Whether two texts are one number, or one name in any spelling."""
    with suppress(ValueError):
        return float(cell) == float(value)
    return key(cell) == key(value) != ""
