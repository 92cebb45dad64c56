"""From an outcome's record, at any number of places, to its seasons."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note
from ensokit.core.kinds import Meaning, is_a_sum, is_called_daily, meaning_of, unparsed_units
from ensokit.core.months import Period
from ensokit.core.series import SeriesLike
from ensokit.core.steps import days_into_month, is_yearly, season_length, steps_of
from ensokit.core.words import listed
from ensokit.impacts.aggregation import Periods, aggregate
from ensokit.impacts.seasons import Season

OutcomeLike: TypeAlias = "SeriesLike | Sequence[int]"

_NEAR_ZERO = 0.1  # of the usual value
_SELDOM = 0.2  # of the values
_SAMPLE = 2_000_000  # values, so that a grid stays on disk


@dataclass(frozen=True)
class Outcome:
    """``data (time, ...)``, which may be on disk, with the ``periods`` that its steps add up to.

    ``statistic`` makes a season of periods: ``total`` or ``mean``; it is ``annual`` for years, and
    ``listed`` for years that are 1 if they were on a list. ``units`` are a season's. ``step`` is
    the ``day``, ``week``, ``dekad``, ``month``, ``season`` or ``year`` that was read. Unless it is
    a year, each period has ``length`` months.
    """

    data: xr.DataArray
    periods: Periods
    meaning: Meaning
    statistic: str
    units: str
    step: str
    length: int = 1

    @property
    def kind(self) -> str:
        """``amount``, ``rate``, ``level`` or ``events``."""
        return self.meaning.kind

    @property
    def is_annual(self) -> bool:
        return self.statistic in ("annual", "listed")

    @cached_property
    def held(self) -> tuple[Ints, NDArray[Any]]:
        """The places that have any value, and their values ``(period, place)``."""
        kept, values = aggregate(self.data, self.periods, self.meaning, self.years().size)
        if self.step in ("day", "week", "dekad") and kept.size == 1:
            lacking = self.periods.labels[1:-1][np.isnan(values[1:-1, 0])]
            if lacking.size:
                months_lacking = months.describe(lacking, 3)
                note(f"Months that lack a {self.step} were left out: {months_lacking}.")
        return kept, values

    def years(self) -> Ints:
        """Every year from the first to the last."""
        years = self.periods.labels if self.is_annual else months.year(self.periods.labels)
        return np.arange(years[0], years[-1] + 1)

    def monthly(self) -> tuple[int, Floats] | None:
        """The first month, and the values ``(place, month)`` of it and of every later month.

        They are in a season's units, and NaN where missing. The places are those `held`. A record
        of years, seasons or events has no single months, and gives None.
        """
        if self.is_annual or self.length > 1:
            return None
        return int(self.periods.labels[0]), self.held[1].T

    def in_season(self, season: Season, years: Ints) -> tuple[Floats, Floats]:
        """The season's values ``(place, year)``, and the sum of the months beside it.

        The places are those `held`. Either is NaN if it lacks a month.
        """
        if self.is_annual:
            self._check_year_is_clear(season)
            values = self._sum(years, [0])
            return values, np.full_like(values, np.nan)
        offsets = range(self.length - season.length, 1, self.length)
        self._check_periods_make(season, offsets)
        ends = season.ends(years)
        values = self._sum(ends, offsets)
        if self.statistic == "mean":
            values /= len(offsets)
        if self.length > 1 or not season.flanks:
            return values, np.full_like(values, np.nan)
        return values, self._sum(ends, season.flanks)

    def _sum(self, labels: Ints, offsets: Sequence[int]) -> Floats:
        _, values = self.held
        total = np.zeros((labels.size, values.shape[1]))
        for offset in offsets:
            rows = pd.Index(self.periods.labels).get_indexer(pd.Index(labels + offset))
            total += values[rows]
            total[rows < 0] = np.nan
        return total.T

    def _check_periods_make(self, season: Season, offsets: range) -> None:
        """Refuse a season that needs a month, or a part of a season, that no year has."""
        has_values = np.diff(self.periods.weights.indptr) > 0
        held = np.unique(self.periods.labels[has_values] % 12)
        needed = (season.last - 1 + np.array(offsets)) % 12
        if season.length % self.length == 0 and np.isin(needed, held).all():
            return
        if self.periods.labels[-1] - self.periods.labels[0] < 12:
            return  # so short a record is refused for its length
        names = [months.span_label(end + 1 - self.length, end).split()[0] for end in held]
        is_inferred = self.step == "season" and season_length(self.data) is None
        raise InputError(
            f"the values are for {listed(names, 12)}, which do not make {season.label()}; name "
            "a `season=` that they make"
            + is_inferred
            * ", or date each season by its first or its last day"
        )

    def _check_year_is_clear(self, season: Season) -> None:
        """Refuse yearly values whose date is nearer to the next year's ENSO season than to its own.

        xarray and pandas date a total by its first month, so December may begin the season.
        """
        if "time" not in self.data.coords or re.search(r"[-+]\d$", season.name):
            return
        date = self.data["time"].values[:1]
        month, day = int(months.calendar_month(months.ordinals(date))[0]), days_into_month(date)[0]
        if month - 12 - season.enso >= 6 and not (month == 12 and day > 27):
            raise InputError(
                f"the values are dated in {months.MONTH_NAMES[month - 1]}, long after "
                f"{season.name} of that year; say `season='{season.name}+1'` for the one that ends "
                f"in the next year, or `season='{season.name}+0'` for that year's"
            )


def as_outcome(
    values: OutcomeLike, statistic: str | None = None, period: Period | None = None
) -> Outcome:
    """An outcome from a series on ``time`` or ``year``, or from a list of years in a ``period``."""
    if statistic not in (None, "total", "mean"):
        raise InputError("say `statistic='total'` or `statistic='mean'`")
    data = outcome_array(values)
    if describe(data).averaging == 3:
        raise InputError("these are three-month means; give the months, or one value a year")
    if data.dims[0] == "time" and data.sizes["time"] > 1 and is_yearly(data):
        years = months.year(months.ordinals(data["time"].values))
        data = data.assign_coords(year=("time", years)).swap_dims(time="year")
    if data.dims[0] == "year":
        return _annual(data, statistic, period)
    meaning, steps, stated = meaning_of(data), steps_of(data), describe(data).units_label
    if meaning.is_water and stated == "m" and steps.name == "month" and not is_a_sum(data):
        raise InputError(
            "monthly values in metres may be a day's mean, as ERA5's are, or a month's total; say "
            "`units='m/day'` or `units='m/month'`"
        )
    if meaning.is_assumed and statistic != "total" and not _behaves_as_rain(data):
        if statistic is None:
            raise InputError(
                f"the values are in {stated}, but are not named as rain and do not fall to about 0 "
                "as rain does; say `statistic='mean'` for a level, or `statistic='total'` for an "
                "amount that adds up"
            )
        meaning = Meaning("level", stated)
    if meaning.kind == "amount" and statistic != "mean":
        _check_amounts_add_up(data, meaning, steps.name, statistic)
    statistic = statistic or ("mean" if meaning.kind == "level" else "total")
    units = meaning.total_units if statistic == "total" else stated
    periods = Periods.of_steps(steps, meaning, statistic)
    return Outcome(data, periods, meaning, statistic, units, steps.name, steps.length)


def _behaves_as_rain(data: xr.DataArray) -> bool:
    """Whether at least half of the places come near 0, and are seldom below it."""
    places = data.size // data.shape[0]
    values = data[: max(_SAMPLE // places, 24)].values.reshape(-1, places).astype(np.float64)
    values = values[:, (values > 0).any(0)]
    wet, count = np.where(values > 0, values, np.nan), np.isfinite(values).sum(0)
    come_near = np.nanmin(wet, 0) <= _NEAR_ZERO * np.nanmedian(wet, 0)
    come_near |= (values == 0).sum(0) > _SELDOM * count  # a few zeros may be missing values
    seldom_below = (values < 0).sum(0) < _SELDOM * count
    return bool(values.size) and bool((come_near & seldom_below).mean() >= 0.5)


def _check_amounts_add_up(
    data: xr.DataArray, meaning: Meaning, step: str, statistic: str | None
) -> None:
    """Refuse to add up values whose labels suggest that they are rates."""
    if meaning.is_water and (unparsed := unparsed_units(data)):
        raise InputError(
            f"the units {unparsed} are not understood; state them in English, as `units='mm/day'` "
            "for a rate or `units='mm'` for each value's own total, or say `statistic='mean'`"
        )
    if statistic is None and step != "day" and not meaning.per and is_called_daily(data):
        rate = f"`units='{describe(data).units_label or 'mm'}/day'` if each is a day's mean, "
        raise InputError(
            f"the values are called daily, but there is one for each {step}; say "
            f"{rate if meaning.is_water else ''}`statistic='total'` if each is a {step}'s total, "
            "or `statistic='mean'` to average them"
        )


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


def _annual(data: xr.DataArray, statistic: str | None, period: Period | None) -> Outcome:
    if statistic is not None:
        raise InputError("`statistic=` cannot apply: these are yearly values")
    years, meaning = data["year"].values, meaning_of(data)
    if years.dtype.kind not in "iuf" or (years % 1).any():
        raise InputError("the years must be whole numbers, such as 1998")
    is_list = data.dtype.kind == "b" or (meaning.kind != "events" and _is_yes_or_no(data))
    if meaning.kind == "events" or (is_list and data.all()):
        data = data.reindex(year=_watched(period), fill_value=False if is_list else 0)
    periods = Periods.of_years(data["year"].values.astype(np.int64))
    if not is_list:
        return Outcome(data, periods, meaning, "annual", describe(data).units_label, "year")
    if data.mean() > 0.5:
        raise InputError("over half of the years are on the list; list the others instead")
    return Outcome(data, periods, Meaning("events", ""), "listed", "", "year")


def _is_yes_or_no(data: xr.DataArray) -> bool:
    is_one_place = data.size == data.sizes["year"]
    return is_one_place and set(np.unique(data)) == {0, 1} and bool(data.mean() <= 0.5)


def _watched(period: Period | None) -> Ints:
    first, last = months.span(period)
    if first is None or last is None:
        raise InputError(
            "a list of years or events does not tell which other years were watched; "
            "say so with `period='1981:2020'`"
        )
    return np.unique(months.year(np.arange(first, last + 1)))
