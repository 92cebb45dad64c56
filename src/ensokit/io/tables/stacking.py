"""Tables with a column for each year, season, month or day, turned to a row for each."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.io.tables.dates import is_season, month_number, year_columns
from ensokit.io.tables.month_names import in_english
from ensokit.io.tables.records import Column, Records, Text
from ensokit.io.tables.series_times import cell_months, month_columns
from ensokit.io.tables.summaries import agree
from ensokit.io.tables.table import Table

_DAY = re.compile(r"([^\W\d]{1,6})?_?0?([1-9]|[12]\d|3[01])")


def stacked(table: Table) -> Table:
    """The table with a row a value, if its columns are parts of time; the values are unnamed."""
    if "value" in table.roles:
        return table
    if years := year_columns(table.header):
        return _stack(table, list(years), year=np.array(list(years.values())))
    if days := _days(table):
        return _without_false_days(_stack(table, list(days), day=np.array(list(days.values()))))
    if not (columns := _months(table)):
        return table
    time = cell_months(table, columns)
    if is_season(table.heading(min(columns))):
        return _stack(table, list(columns), year=months.year(time), season=time % 12)
    table = _stack(table, list(columns), year=months.year(time), month=months.calendar_month(time))
    return _without_false_days(table)


def has_totals_of_months(table: Table) -> bool:
    """Whether a column of a row a year, such as ``ANNUAL``, is the sum of the months."""
    columns = [] if "value" in table.roles else list(_months(table))
    if not columns or is_season(table.heading(min(columns))):
        return False
    total = np.sum([table.numbers(column, traces=True) for column in columns], axis=0)
    for column in range(max(columns) + 1, table.width):
        with suppress(InputError):  # a column of remarks
            if agree(table.numbers(column), total):
                return True
    return False


def _days(table: Table) -> dict[int, int]:
    """The columns 1 to 31, beside a row's month."""
    matches = enumerate(map(_DAY.fullmatch, table.keys))
    days = {column: int(found[2]) for column, found in matches if found}
    has_months = table.column("month") is not None and table.column("day") is None
    return days if has_months and list(days.values()) == list(range(1, 32)) else {}


def _months(table: Table) -> dict[int, int]:
    """The columns of any months, or else of any seasons, beside a row's year."""
    if table.column("month") is None:
        names = [in_english(name) for name in table.keys]
        for known in (months.MONTH_ABBREVIATIONS, months.SEASONS):
            found = {
                k: month_number(name) for k, name in enumerate(names) if name and name in known
            }
            if len(set(found.values())) == len(found) > 1:
                return found
    return month_columns(table)


def _stack(table: Table, columns: list[int], **parts: Ints) -> Table:
    """The other columns repeated, then a column for each part of the date, then the values."""
    shape = len(table), len(columns)
    values = np.stack([table.numbers(column, traces=True) for column in columns], axis=1)
    # Beside the values stand their totals, which are of no use; what comes before names the row.
    labels = [k for k in range(table.width) if k < min(columns) or not table.has_numbers(k)]
    labels = sorted({*labels, *table.roles.values()} - set(columns))
    records = Records(table.records.lines, [table.records.column(k) for k in labels])
    records = records.take(np.repeat(np.arange(len(table)), len(columns)))
    added: list[Column] = []
    for role, part in parts.items():
        flat = np.broadcast_to(part, shape).ravel()
        added.append(Text(flat, list(months.SEASONS)) if role == "season" else flat.astype(float))
    roles = {role: labels.index(k) for role, k in table.roles.items() if k in labels}
    roles |= {role: len(labels) + k for k, role in enumerate([*parts, "value"])}
    dating = {table.column(role) for role in ("time", "season", *parts)}
    header = ["" if k in dating else table.heading(k) for k in labels]
    return replace(
        table,
        header=[*header, *parts, ""],
        records=Records(records.lines, [*records.columns, *added, values.ravel()]),
        roles=roles,
    )


def _without_false_days(table: Table) -> Table:
    """A calendar's table has cells for 30 February too, which are empty or hold a code."""
    year, month, day = map(table.column, ("year", "month", "day"))
    if month is None or day is None:
        return table
    if year is None or table.has_years(month):
        first = table.dates(month).astype("M8[M]")
    else:
        first = months.from_year_month(table.years(year), table.parse(month, month_number))
        first = first.astype("M8[M]")
    length = ((first + 1).astype("M8[D]") - first).astype(int)
    is_false = (table.numbers(day) > length) & ~(table.numbers(table.roles["value"]) > 0)
    return table.take(np.flatnonzero(~is_false))
