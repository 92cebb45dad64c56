"""From an outcome's days, months or years, at any number of places, to its seasons."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note
from ensokit.core.missing import without_missing_codes
from ensokit.core.months import Period
from ensokit.core.series import SeriesLike
from ensokit.impacts.seasons import Season

OutcomeLike: TypeAlias = "SeriesLike | Sequence[int]"

MAX_VALUES = 50_000_000  # years times the places that have values
_READ_AT_ONCE = 2**22
# Units of what adds up over time; and rates of water, with the millimetres that they give a day.
_AMOUNTS = re.compile(
    r"(mm|millimet(er|re)s?|cm|in|inch(es)?|days|hours)(\W?(per )?mon(th)?(-1)?)?"
)
_RATES = {r"mm\W?(per )?d(ay)?(\W{0,2}-1)?": 1.0, r"kg\W?m\W{0,3}2\W?s(\W{0,2}-1)?": 86_400.0}


@dataclass(frozen=True)
class Outcome:
    """``data (time, ...)``, which may be on disk, with the month or the year of each step.

    ``statistic`` makes a season of months: ``total`` or ``mean``; it is ``annual`` for years, and
    ``listed`` for years that are 1 if they were on a list. Each step is first multiplied by its
    ``factor``. ``units`` are a season's. ``kind`` is ``amount``, ``rate``, ``level`` or ``events``;
    ``step`` is the ``day``, ``week``, ``dekad``, ``month``, ``season`` or ``year`` that was read.
    """

    data: xr.DataArray
    steps: Ints
    factors: Floats
    statistic: str
    units: str
    kind: str
    step: str

    @property
    def is_annual(self) -> bool:
        return self.statistic in ("annual", "listed")

    @cached_property
    def held(self) -> tuple[Ints, NDArray[Any]]:
        """The places that have any value, and their values ``(step, place)``.

        A grid is read in pieces, so that its empty cells, such as the sea's, are never all held.
        """
        places = prod(self.data.shape[1:])
        years, seen = self.years().size, np.full(places, False)
        pieces, size = [], max(_READ_AT_ONCE // places, 1)
        for first in range(0, self.steps.size, size):
            rows = slice(first, first + size)
            fields = self.data.variable[rows].values.reshape(-1, places)
            present = np.flatnonzero(~np.isnan(fields).all(0))
            seen[present] = True
            if seen.sum() * years > MAX_VALUES:
                raise InputError(
                    f"{seen.sum():,} places over {years} years pass the limit of "
                    f"{MAX_VALUES:,} values; choose a `region=`"
                )
            pieces.append((rows, present, _without_codes(fields[:, present])))
        kept = np.flatnonzero(seen)
        dtype = np.result_type(np.float32, self.data.dtype)
        values = np.full((self.steps.size, kept.size), np.nan, dtype)
        for rows, present, fields in pieces:
            values[rows, kept.searchsorted(present)] = fields
        return kept, values

    def years(self) -> Ints:
        """Every year from the first to the last."""
        years = self.steps if self.is_annual else months.year(self.steps)
        return np.arange(years[0], years[-1] + 1)

    def monthly(self) -> tuple[int, Floats] | None:
        """The first month, and the values ``(place, month)`` of it and of every later month.

        They are in a season's units, and NaN where missing. The places are those `held`. A record
        of years, seasons or events has no single months, and gives None.
        """
        if self.is_annual:
            return None
        first, last = int(self.steps[0]), int(self.steps[-1])
        return first, self._sum(np.arange(first, last + 1), [0])

    def in_season(self, season: Season, years: Ints) -> tuple[Floats, Floats]:
        """The season's values ``(place, year)``, and the sum of the months beside it.

        The places are those `held`. Either is NaN if it lacks a month.
        """
        if self.is_annual:
            values = self._sum(years, [0])
            return values, np.full_like(values, np.nan)
        ends = season.ends(years)
        values = self._sum(ends, range(1 - season.length, 1))
        if self.statistic == "mean":
            values /= season.length
        flanks = self._sum(ends, season.flanks) if season.flanks else np.full_like(values, np.nan)
        return values, flanks

    def _sum(self, steps: Ints, offsets: Sequence[int]) -> Floats:
        _, values = self.held
        total = np.zeros((steps.size, values.shape[1]))
        for offset in offsets:
            rows = pd.Index(self.steps).get_indexer(pd.Index(steps + offset))
            total += values[rows] * np.where(rows < 0, np.nan, self.factors[rows])[:, None]
        total[np.isinf(total)] = np.nan
        return total.T


def as_outcome(
    values: OutcomeLike, statistic: str | None = None, period: Period | None = None
) -> Outcome:
    """An outcome from a series on ``time`` or ``year``, or from a list of years in a ``period``."""
    if statistic not in (None, "total", "mean"):
        raise InputError("say `statistic='total'` or `statistic='mean'`")
    data = outcome_array(values)
    if describe(data).averaging == 3:
        raise InputError("these are three-month means; give the months, or one value a year")
    if data.dims[0] == "year":
        return _annual(data, data["year"].values, statistic, period)
    steps = months.ordinals(data["time"].values)
    if steps.size > 1 and (np.diff(steps) > 0).all() and (np.diff(steps) % 12 == 0).all():
        return _annual(data, months.year(steps), statistic, period)
    units = describe(data).units_label
    rate = next((mm for form, mm in _RATES.items() if re.fullmatch(form, units.lower())), None)
    amount = _AMOUNTS.fullmatch(units.lower())
    statistic = statistic or ("total" if amount or rate else "mean")
    days = _days_in_month(data["time"].values)
    kind = "rate" if rate else "amount" if statistic == "total" else "level"
    step = "day" if np.unique(steps).size < steps.size else "month"
    if step == "day":
        data, first = _daily_to_months(data, steps, days, statistic)
        steps, days = steps[first], np.ones_like(first)  # the total has counted the days
    if rate and statistic == "total":
        return Outcome(data, steps, rate * days.astype(np.float64), statistic, "mm", kind, step)
    if amount and statistic == "total":
        units = re.sub("millimet.*", "mm", amount[1])
    return Outcome(data, steps, np.ones(steps.size), statistic, units, kind, step)


def _without_codes(fields: Any) -> Any:
    """A grid is read only now, so its undeclared codes, such as -999, have not yet been dropped."""
    if not ((fields <= -99) | (fields >= 9999)).any():
        return fields
    return without_missing_codes(xr.DataArray(fields)).values


def outcome_array(values: OutcomeLike) -> xr.DataArray:
    """The values in order along their first dimension, ``time`` or ``year``."""
    if isinstance(values, pd.Series | pd.DataFrame):
        dims = ["year" if values.index.dtype.kind in "iu" else "time", "place"][: values.ndim]
        coords = [np.asarray(axis) for axis in values.axes]
        values = xr.DataArray(values, coords, dims, attrs=dict(values.attrs))
    elif isinstance(values, list | tuple | range | np.ndarray):
        values = xr.DataArray(np.full(len(values), True), {"year": np.ravel(values)})
    if not isinstance(values, xr.DataArray) or not {"time", "year"} & set(values.indexes):
        raise InputError(
            "this is not an outcome: give a DataArray on time or year, a pandas object indexed by "
            "date or year, or a list of years"
        )
    if values.dtype.kind not in "biuf" or not values.size:
        raise InputError("this is not an outcome: its values are not numbers")
    if {"issue", "lead"} <= set(values.dims):
        raise InputError("these are forecasts; an outcome is a record of what happened")
    dim = "time" if "time" in values.indexes else "year"
    if (repeated := values.indexes[dim].duplicated()).any():
        raise InputError(f"{values.indexes[dim][repeated][0]} is there twice; keep one value")
    if not values.indexes[dim].is_monotonic_increasing:
        values = values.sortby(dim)
    return values.transpose(dim, ...)


def _annual(
    data: xr.DataArray, years: Any, statistic: str | None, period: Period | None
) -> Outcome:
    if statistic is not None:
        raise InputError("`statistic=` cannot apply: these are yearly values")
    if years.dtype.kind not in "iuf" or (years % 1).any():
        raise InputError("the years must be whole numbers, such as 1998")
    years = years.astype(np.int64)
    is_yes_or_no = data.size == years.size and set(np.unique(data)) == {0, 1} and data.mean() <= 0.5
    if data.dtype.kind != "b" and not is_yes_or_no:
        units = describe(data).units_label
        return Outcome(data, years, np.ones(years.size), "annual", units, "level", "year")
    if data.all():
        first, last = months.span(period)
        if first is None or last is None:
            raise InputError(
                "a list of years does not tell which other years were watched; "
                "say so with `period='1981:2020'`"
            )
        years = np.unique(months.year(np.arange(first, last + 1)))
        data = data.reindex(year=years, fill_value=False)
    if data.mean() > 0.5:
        raise InputError("over half of the years are on the list; list the others instead")
    return Outcome(data, years, np.ones(years.size), "listed", "", "events", "year")


def _days_in_month(dates: Any) -> Ints:
    if hasattr(dates[0], "daysinmonth"):  # on a model's calendar
        return np.array([date.daysinmonth for date in dates])
    first = months.stamps(months.ordinals(dates)).astype("datetime64[M]")
    days: Ints = ((first + 1).astype("datetime64[D]") - first).astype(np.int64)
    return days


def _daily_to_months(
    data: xr.DataArray, steps: Ints, days: Ints, statistic: str
) -> tuple[xr.DataArray, Ints]:
    """Each month's total or mean, NaN unless it has every day; and the row of its first day."""
    _, first, counts = np.unique(steps, return_index=True, return_counts=True)
    whole = counts == days[first]
    if (counts > days[first]).any() or not whole.any():
        raise InputError(
            "the dates are neither days nor months; give one value a day, a month or a year"
        )
    values = np.full((first.size, *data.shape[1:]), np.nan)
    for month in np.flatnonzero(whole):
        of_month = data.variable[first[month] : first[month] + counts[month]].values
        total = of_month.sum(0, dtype=np.float64)
        values[month] = total if statistic == "total" else total / counts[month]
    if values.ndim == 1 and (lacking := np.isnan(values)).any():
        note(f"Months that lack a day were left out: {months.describe(steps[first][lacking], 3)}.")
    return data.isel(time=first).copy(data=values), first
