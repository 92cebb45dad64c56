"""The stretch of time that each value of a record stands for, from a day to a year."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError

_DEKAD_STARTS = np.array([0, 10, 20])
_LONGEST_WEEK = 9  # where weeks are counted afresh each year, the last has 8 or 9 days


@dataclass(frozen=True)
class Steps:
    """Each value covers the days from its ``start`` up to its ``end``.

    Days are counted from the start of ``first_month``, on the record's own calendar, and
    ``edges`` holds the first day of that month and of each later one. A season has ``length``
    months; finer steps have 1.
    """

    name: str
    start: Ints
    end: Ints
    first_month: int
    edges: Ints
    length: int = 1

    def month_of(self, days: Ints) -> Ints:
        """The ordinal of the month that each day is in."""
        return self.first_month + self.edges.searchsorted(days, side="right") - 1


def seasonal(data: xr.DataArray, length: int) -> xr.DataArray:
    """Values that are each for ``length`` months, and are dated by the first of them."""
    return data.assign_attrs(months_in_value=length) if length > 1 else data


def season_length(data: xr.DataArray) -> int | None:
    """The months in each value, if `seasonal` has declared them."""
    return data.attrs.get("months_in_value")


def is_yearly(data: xr.DataArray) -> bool:
    """Whether the values on ``time`` are whole years apart, and are not declared to be seasons."""
    gaps = np.diff(months.ordinals(data["time"].values))
    return season_length(data) in (None, 12) and bool(((gaps > 0) & (gaps % 12 == 0)).all())


def steps_of(data: xr.DataArray) -> Steps:
    """The steps of values in order of ``time``, from the spacing of their dates.

    A week is dated by its middle day. A season's date begins it if it is the first of a month,
    ends it if it is the last of a month, and otherwise lies in its middle month.
    """
    dates = data["time"].values
    month = months.ordinals(dates)
    first_month = int(month[0]) - 12
    edges = np.append(0, _month_lengths(dates, np.arange(first_month, month[-1] + 13)).cumsum())
    at, day = month - first_month, days_into_month(dates)
    if (np.diff(month) > 0).all():
        length = season_length(data) or (3 if month.size > 1 and not np.ptp(month % 3) else 1)
        if length > 1 and not season_length(data) and day.any():
            at = at - (2 if (edges[at] + day + 1 == edges[at + 1]).all() else 1)
        if (np.diff(at) < length).any():
            raise InputError("the seasons overlap; give the months, or seasons that do not")
        name = "month" if length == 1 else "season"
        return Steps(name, edges[at], edges[at + length], first_month, edges, length)
    days = edges[at] + day
    gaps = np.diff(days)
    usual = int(np.median(gaps))
    if usual == 1 and gaps.all():
        return Steps("day", days, days + 1, first_month, edges)
    if usual == 7 and gaps.min() >= 7:
        lengths = np.append(np.where(gaps <= _LONGEST_WEEK, gaps, 7), 7)
        return Steps("week", days - 3, days - 3 + lengths, first_month, edges)
    dekad = np.minimum(day // 10, 2)
    if usual in (10, 11) and np.diff(3 * at + dekad).all() and np.unique(day[day < 20]).size <= 2:
        start = edges[at] + _DEKAD_STARTS[dekad]
        end = np.where(dekad == 2, edges[at + 1], start + 10)
        return Steps("dekad", start, end, first_month, edges)
    raise InputError(
        f"{_irregularity(gaps, month)}; give one value a day, week, dekad, month, season or year"
    )


def days_into_month(dates: Any) -> Ints:
    """0 for the first of a month, on any calendar."""
    if dates.dtype.kind == "M":
        return np.asarray(dates.astype("M8[D]") - dates.astype("M8[M]"), np.int64)
    return np.array([getattr(date, "day", 1) - 1 for date in dates])


def _month_lengths(dates: Any, ordinals: Ints) -> Ints:
    if hasattr(dates[0], "calendar"):  # a model's
        years, calendar = months.year(ordinals).clip(1), months.calendar_month(ordinals)
        firsts = (
            dates[0].replace(year=y, month=m, day=1) for y, m in zip(years, calendar, strict=True)
        )
        return np.array([first.daysinmonth for first in firsts])
    first = ordinals.astype("M8[M]")
    return np.asarray((first + 1).astype("M8[D]") - first, np.int64)


def _irregularity(gaps: Ints, month: Ints) -> str:
    where, usual = months.label(month[gaps.argmin() + 1]), int(np.median(gaps))
    if not gaps.all():
        return f"a day of {where} has several values"
    if gaps.min() < usual - 3:
        return f"two dates in {where} are only {gaps.min()} days apart, and most are {usual}"
    return f"the dates are about {usual} days apart"
