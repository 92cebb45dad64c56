"""Observed series in tables with a row a week."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.description import labelled
from ensokit.core.errors import InputError
from ensokit.io.labels import index_named, key, series_name
from ensokit.io.tables.series import by_place, identities, value_headings
from ensokit.io.tables.table import Table

_HALF_A_WEEK = np.timedelta64(3, "D")


def weekly_series(table: Table) -> Iterator[xr.DataArray]:
    """Each series along ``time``, the day at the week's centre."""
    table = _with_dating(table)
    for place, part in by_place(table, week_centres(table).astype(np.int64)).items():
        time = week_centres(part)
        steps = np.diff(np.sort(time)).astype(int)
        if steps.size and (np.median(steps) != 7 or not steps.all()):
            raise InputError("the rows are not a week apart; give one row a week")
        headings = value_headings(part)
        if "relative_sst" in key(table.title):  # CPC heads these as it does the plain anomalies
            headings = {column: _relative(heading) for column, heading in headings.items()}
        for column, (name, description) in identities(part, headings, place).items():
            series = xr.DataArray(part.numbers(column), {"time": time.astype("M8[s]")}, name=name)
            yield labelled(series.sortby("time"), description)


def _with_dating(table: Table) -> Table:
    """The table with its first two columns of dates as ``time`` and ``end``."""
    if "time" in table.roles:
        return table
    dated = [column for column in table.dated() if len(table.first(column)) > len("2016")]
    roles = dict(zip(("time", "end"), dated, strict=False))
    return replace(table, roles={**roles, **table.roles})


def week_centres(table: Table) -> NDArray[np.datetime64]:
    """A row's day is its week's centre, unless it is said or shown to be the first or the last."""
    year, month, day = map(table.column, ("year", "month", "day"))
    if "time" not in table.roles and month is not None and day is not None:
        firsts = months.stamps(table.year_and_month(year, month))
        return np.asarray(firsts.astype("M8[D]") + table.numbers(day).astype(int) - 1)
    column = table.roles.get("time", 0)
    days, heading = table.days(column), key(table.heading(column))
    if "end" in table.roles:
        length = (table.days(table.roles["end"]) - days).astype(int)
        if np.isin(np.abs(length), (6, 7)).all():
            return np.asarray(days + np.sign(length) * _HALF_A_WEEK)
    if re.search("start|begin|commenc|debut|(^|_)ini|week_of$", heading):
        return days + _HALF_A_WEEK
    return days - _HALF_A_WEEK if re.search("(^|_)end", heading) else days


def _relative(heading: str) -> str:
    if not index_named(heading):
        return heading
    return f"r{series_name(heading).removesuffix('_anom')} (degC)"
