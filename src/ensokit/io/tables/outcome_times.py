"""When each value in a table of outcomes is for: its day, week, dekad, month, season or year."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.io.tables.cells import CellError
from ensokit.io.tables.dates import is_date, is_two_years, parse_years
from ensokit.io.tables.month_names import in_english
from ensokit.io.tables.series_times import DATING, row_months, with_dating
from ensokit.io.tables.table import Table
from ensokit.io.tables.weeks import week_centres

OUTCOME_DATING = (*DATING, "day_of_year", "dekad", "quarter")
_NUMBERED = re.compile(r"(\d{4})[-/ ]?([qw]) ?(\d\d?)|(q)(\d)[-/ ]?(\d{4})", re.IGNORECASE)
_WITH_DAY = re.compile(r"\d{8}.*|\d+\D+\d+\D+\d.*|\d\d?\W*[^\W\d]+\D*\d+|[^\W\d]+\W+\d\d?\W+\d+")


class Times(NamedTuple):
    """Each row's date, in a table whose dating columns are found.

    A bare year is dated by its 1 January, and a named season of ``length`` months by its first.
    """

    table: Table
    dates: NDArray[np.datetime64]
    length: int = 1


def row_times(table: Table) -> Times:
    """The dates that a table's year, and its month, week, day or the like, make together."""
    table = _with_dekads(_without_idle_dating(table))
    if table.column("year", "time") is None and (start := table.column("issue_year")) is not None:
        table = replace(table, roles={**table.roles, "year": start})  # as a disaster's "Start Year"
    year, month, day, time = map(table.column, ("year", "month", "day", "time"))
    column: int | None
    for column in table.dated():
        if _NUMBERED.fullmatch(table.first(column)):
            return _numbered_with_year(
                replace(table, roles={**table.roles, "time": column}), column
            )
    has_dates = time is not None and is_date(table.first(time))
    if year is not None and month is None and not has_dates:
        for role, count in (("day_of_year", 366), ("day", 366), ("dekad", 36), ("quarter", 4)):
            if (column := table.column(role)) is not None:
                return _in_year(table, table.years(year), _counted(table, column, count), count)
        if time is not None and re.search("week|semana|semaine", table.keys[time]):
            return _in_year(table, table.years(year), _counted(table, time, 53), 53)
    if (column := _only_years(table)) is not None:
        table = replace(table, roles={**table.roles, "year": column})
        return Times(table, _januaries(table.parse(column, _last_year)))
    table = with_dating(table)
    month, time = table.column("month"), table.column("time")
    if not table.header and month is not None and _counts_days(table, month + 1):
        table, day = replace(table, roles={**table.roles, "day": month + 1}), month + 1
    is_alone = time is not None and table.column("month", "season") is None
    if time is not None and is_alone and _has_days(table, time):
        return Times(table, _full_dates(table, time))
    ordinals, centres = row_months(table)
    if month is not None and day is not None:
        return Times(table, _days(table, ordinals, table.numbers(day)))
    if month is not None and (dekad := table.column("dekad")) is not None:
        first_days = (_counted(table, dekad, 36) - 1) % 3 * 10 + 1
        return Times(table, _days(table, ordinals, first_days))
    for column in (time, month):
        if column is not None and _has_days(table, column) and centres is None:
            return Times(table, _full_dates(table, column))
    if centres is not None:
        return Times(table, months.stamps(centres - 1), 3)
    return Times(table, months.stamps(ordinals))


def _without_idle_dating(table: Table) -> Table:
    """A column such as ``Period`` dates nothing if it holds only words, such as ``YEAR``."""
    for role in ("time", "season"):
        column = table.column(role)
        if column is None or role in table.roles or table.has_seasons(column):
            continue
        if not any(re.search(r"\d", cell) or in_english(cell) for cell in table.distinct(column)):
            table = replace(table, roles={**table.roles, f"not {role}": column})
    return table


def _with_dekads(table: Table) -> Table:
    """In French and Spanish a decade has ten days; it is then a small number, and no year."""
    for column, name in enumerate(table.keys):
        if name in ("decade", "decada") and re.fullmatch(r"[A-Za-z]?[1-3]?\d", table.first(column)):
            return replace(table, roles={"dekad": column, **table.roles})
    return table


def _only_years(table: Table) -> int | None:
    """The one dating column, if it holds years and no other column holds their months."""
    column, *others = {k for k in map(table.column, DATING) if k is not None} or {
        min(table.dated(), default=0)
    }
    cells = table.distinct(column)
    are_spans = all(map(is_two_years, cells))  # 2001-02 alone could be February
    are_years = all(re.fullmatch(r"\d{4}([.,]0+)?", cell) for cell in cells)
    if others or not (are_spans or are_years or column == table.column("year")):
        return None
    dating = with_dating(table).roles
    beside = dating.get("month", dating.get("season"))
    is_whole_year = beside is not None and len(table.distinct(beside)) in (4, 12)
    return None if is_whole_year and len(table) > 3 * len(cells) else column


def _last_year(cell: str) -> int:
    """A year, or the later of two: 1997/98 is 1998."""
    return int(cell[:4]) + 1 if is_two_years(cell) else int(parse_years([cell])[0])


def _januaries(years: Ints) -> NDArray[np.datetime64]:
    return months.stamps(months.from_year_month(years, 1))


def _counted(table: Table, column: int, most: int) -> Ints:
    """A column that counts from 1, as ``3``, ``Q3`` or ``W03``."""

    def number(cell: str) -> int:
        found = re.fullmatch(r"[A-Za-z]?(\d+)([.,]0+)?", cell)
        if not found or not 1 <= int(found[1]) <= most:
            raise CellError(cell, f"is not a whole number from 1 to {most}")
        return int(found[1])

    return table.parse(column, number)


def _numbered_with_year(table: Table, column: int) -> Times:
    """Quarters and weeks that are written as ``2016Q1``, ``Q1 2016`` or ``2016-W05``."""
    count = 4 if "q" in table.first(column).lower() else 53

    def year_and_number(cell: str) -> tuple[int, int]:
        found = _NUMBERED.fullmatch(cell)
        if not found or not 1 <= int(found[3] or found[5]) <= count:
            raise CellError(cell, f"is not written as {table.first(column)} is")
        return int(found[1] or found[6]), int(found[3] or found[5])

    years, numbers = table.parse(column, year_and_number).T
    return _in_year(table, years, numbers, count)


def _in_year(table: Table, years: Ints, number: Ints, count: int) -> Times:
    """The dates of the quarters, dekads, weeks or days of a year, which has ``count`` at most."""
    january = months.from_year_month(years, 1)
    if count == 4:
        return Times(table, months.stamps(january + 3 * (number - 1)), 3)
    if count == 36:
        return Times(table, _days(table, january + (number - 1) // 3, (number - 1) % 3 * 10 + 1))
    if count == 53:
        return Times(table, _week_centres(table, years, number))
    days = months.stamps(january) + (number - 1).astype("m8[D]")
    if (beyond := months.year(months.ordinals(days)) != years).any():
        row = int(beyond.argmax())
        raise InputError(f"{table.place(row)}: {years[row]} has no day {number[row]}")
    return Times(table, days)


def _week_centres(table: Table, years: Ints, week: Ints) -> NDArray[np.datetime64]:
    """The middle days of numbered weeks, by ISO's count or by the epidemiologists'.

    The first week is the first with four days in the year. ISO's start on Monday and the others on
    Sunday, so that their years of 53 weeks differ.
    """
    year_starts = _januaries(years).astype("M8[D]")
    for middle_day in ("Thu", "Wed"):
        centres = np.busday_offset(year_starts, week - 1, "forward", weekmask=middle_day)
        if (beyond := months.year(months.ordinals(centres)) != years).sum() == 0:
            return centres.astype("M8[s]")
    row = int(beyond.argmax())
    raise InputError(f"{table.place(row)}: {years[row]} has no week 53; give each week's date")


def _counts_days(table: Table, column: int) -> bool:
    cells = table.distinct(column)
    return all(map(str.isdecimal, cells)) and sorted(map(int, cells)) == list(range(1, 32))


def _has_days(table: Table, column: int) -> bool:
    return bool(_WITH_DAY.fullmatch(table.first(column))) and not table.has_seasons(column)


def _full_dates(table: Table, column: int) -> NDArray[np.datetime64]:
    days = table.distinct_days(column)
    gaps = np.diff(np.unique(days)).astype(int)
    if gaps.size and np.median(gaps) == 7:
        return week_centres(replace(table, roles={**table.roles, "time": column})).astype("M8[s]")
    return days.astype("M8[s]").take(table.text(column).codes)


def _days(table: Table, month: Ints, day: NDArray[np.float64] | Ints) -> NDArray[np.datetime64]:
    days: NDArray[np.datetime64] = months.stamps(month) + (np.nan_to_num(day) - 1).astype("m8[D]")
    if (wrong := months.ordinals(days) != month).any():
        row = int(wrong.argmax())
        raise InputError(f"{table.place(row)}: {months.label(month[row])} has no day {day[row]:g}")
    return days
