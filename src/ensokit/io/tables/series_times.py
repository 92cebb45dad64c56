"""When each value in a table of observations is for."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.core.words import listed
from ensokit.io.tables.cells import CellError
from ensokit.io.tables.dates import is_season, is_two_years, month_number
from ensokit.io.tables.month_names import in_english
from ensokit.io.tables.table import Table

DATING = ("time", "year", "month", "season", "day", "end")
_MONTHS = months.MONTH_ABBREVIATIONS
_SHORT = [name.lower() for name in _MONTHS]
# Headings that are months only as a run of twelve. MEI's two-month seasons count as their second.
_RUNS = (
    [name[0] for name in _SHORT],
    [_SHORT[k - 1][0] + _SHORT[k][0] for k in range(12)],
    [_SHORT[k - 1] + _SHORT[k] for k in range(12)],
    [f"v{k}" for k in range(2, 14)],  # R's names for a table without headings
)


def month_columns(table: Table) -> dict[int, int]:
    """The calendar month of each column that holds one, if the table has a row a year."""
    if table.width < 12 or "value" in table.roles:
        return {}
    if table.keys[1:13] in _RUNS or (not table.header and table.width == 13):
        return {k: k for k in range(1, 13)}
    headings = [re.sub(r"^(x|m|month_?)?0?(?=\d)|_0$|月$", "", name) for name in table.keys]
    headings = [in_english(name) or name for name in headings]
    for names in (_MONTHS, months.SEASONS, [str(k) for k in range(1, 13)]):
        if all(headings.count(name) == 1 for name in names):
            return dict(sorted((headings.index(name), k) for k, name in enumerate(names, 1)))
    absent = [name for name in _MONTHS if headings.count(name) != 1]
    if len(absent) <= 3:
        raise InputError(f"the columns are months, but there is not one for {listed(absent)}")
    return {}


def cell_months(table: Table, columns: dict[int, int]) -> Ints:
    """The months ``(row, column)`` of a table with a row a year."""
    calendar = np.array(list(columns.values()))
    year = table.column("year")
    year = max(min(columns) - 1, 0) if year is None else year
    if (np.diff(calendar) > 0).all() or not (np.diff(calendar) % 12 == 1).all():
        return months.from_year_month(table.years(year)[:, None], calendar)
    first = table.parse(year, lambda cell: _first_of_two_years(cell, table.heading(min(columns))))
    return months.from_year_month(first, calendar[0])[:, None] + np.arange(calendar.size)


def with_dating(table: Table) -> Table:
    """The table with its columns of dates found by their cells, if no heading names them."""
    if table.column("time", "month", "season") is not None:
        return table
    cells = table.first_row
    year = table.column("year")
    if year is None:
        year = next((k for k, cell in enumerate(cells) if re.fullmatch(r"\d{4}", cell)), None)
    if year is not None and table.width > 2:
        annual = table.header and len(table.distinct(year)) == len(table)
        for month in [] if annual else [year + 1, max(year - 1, 0)]:
            with suppress(InputError):
                table.parse(month, month_number)
                role = "season" if table.has_seasons(month) else "month"
                return replace(table, roles={**table.roles, "year": year, role: month})
    first = next(k for k, cell in enumerate(cells) if cell)
    return replace(table, roles={**table.roles, "time": min(table.dated(), default=first)})


def row_months(table: Table) -> tuple[Ints, Ints | None]:
    """Each row's month, and the centre of its season if it names one. Two dates must agree."""
    year, month, time, season = map(table.column, ("year", "month", "time", "season"))
    named = [table.roles[role] for role in ("time", "month", "season") if role in table.roles]
    columns = named or [column for column in (month, time, season) if column is not None]
    # A bare month or season cannot date a row without a year.
    dating = [k for k in columns if year is not None or table.has_years(k)] or columns
    column = dating[0]
    if year is None and column == month and table.dated() and not table.has_years(column):
        raise InputError(
            f"column {table.heading(column)} has no years, and no column is named year; add one "
            "of calendar years (not water years), or name it with `columns={'year': 'HEADING'}`"
        )
    found = table.year_and_month(year, column)
    if len(dating) > 1 and dating[1] == time:
        _check_agreement(table, found, year, column, dating[1])
    if season is not None and season != column and all(map(is_season, table.distinct(season))):
        return found, season_centres(table, found, season)
    if (end := table.column("end")) is not None and np.isin(table.dates(end) - found, (2, 3)).all():
        return found, found + 1
    return found, found if table.has_seasons(column) else None


def _first_of_two_years(cell: str, start: str) -> int:
    if not is_two_years(cell):
        raise CellError(cell, f"is not two years, as 1997-1998, though the rows start at {start}")
    return int(cell[:4])


def _check_agreement(table: Table, found: Ints, year: int | None, month: int, time: int) -> None:
    try:
        other = table.year_and_month(year, time)
    except InputError:
        return  # the year and the month are enough
    # A season may be stamped with its first or last month.
    offset = int(np.median(other - found)) if table.has_seasons(month) else 0
    if (differs := other - found != offset).any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.place(row)}: {table.heading(time)} says {months.label(other[row])}, but "
            f"{table.heading(month)} says {months.label(found[row])}; correct one, or choose "
            f"with `columns={{'time': '{table.heading(time)}'}}`"
        )


def season_centres(table: Table, dates: Ints, season: int) -> Ints | None:
    """Dates beside seasons. Running seasons date the values; four seasons only group months."""
    centres = table.parse(season, lambda cell: month_number(re.sub(r"\d", "", cell)))
    shift = (centres - months.calendar_month(dates) + 6) % 12 - 6
    if np.ptp(shift) and len(set(centres)) <= 4:
        return None
    if (differs := (shift != np.median(shift)) | (np.abs(shift) > 2)).any():
        row = int(differs.argmax())
        name = table.records.cell(row, season)
        raise InputError(
            f"{table.place(row)}: the season {name} does not agree with the "
            f"date {months.label(dates[row])}; correct one"
        )
    return np.asarray(dates + shift, np.int64)
