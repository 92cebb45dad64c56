"""Observations and other inputs, and the view of them that a model gets at an issue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months, values_at
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.description import CELSIUS, Description, describe, labelled
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.series import (
    SeriesLike,
    as_series,
    caption,
    each_series,
    last_month,
    on_months,
    trim,
)
from ensokit.forecasting import late_data
from ensokit.forecasting.nowcast.estimate import LONGEST_NOWCAST
from ensokit.forecasting.nowcast.readings import (
    Reading,
    as_reading,
    is_weekly_record,
    weekly_nino34,
)
from ensokit.forecasting.protocol import Inputs, Model, Past, UsesOlderIssues, required_inputs
from ensokit.indices.anomalies import CENTRED, centred_anomalies, monthly_means
from ensokit.indices.smoothness import check_monthly
from ensokit.indices.sst import TO_IMPACTS, checked_sst, in_celsius

LEAST_YEARS = 10  # of observations before the first issue
MOST_SERIES = 40
SETTLED_YEARS = 100  # long after a month's base period has stopped changing

Delays = Mapping[str, timedelta]  # from the end of a month until it is public, by series


@dataclass(frozen=True, eq=False)
class Observations:
    """Monthly series ``table (time, variable)``, the index to forecast first, and other inputs."""

    table: xr.DataArray
    descriptions: tuple[Description, ...]
    inputs: Inputs
    delays: Mapping[str, int]
    readings: Mapping[str, tuple[Reading, ...]]

    @cached_property
    def time(self) -> Ints:
        return months.ordinals(self.table["time"].values)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.table["variable"].values.tolist())

    @property
    def target(self) -> xr.DataArray:
        first = self.table.isel(variable=0, drop=True).rename(self.names[0])
        return trim(labelled(first, self.descriptions[0]))

    @cached_property
    def last_read(self) -> int:
        """The newest month of the index that its record or a reading covers in full.

        A record that ended long before its readings do has been given up, and is not carried on.
        """
        recorded = last_month(self.target)
        readings = self.readings.get(self.names[0], ())
        newest = max([recorded, *(reading.last_whole_month for reading in readings)])
        return newest if newest <= recorded + LONGEST_NOWCAST else recorded

    def possible_issues(self, model: Model | None = None) -> Ints:
        """Issues from the first with `LEAST_YEARS` of the index behind it, to the newest.

        The newest follows the last reading, unless an input holds a later forecast. Months
        that lack a forecast which the ``model`` requires are left out.
        """
        seen = self.time[~np.isnan(self.table.values[:, 0])]
        if seen.size < 12 * LEAST_YEARS:
            raise InputError(
                f"{seen.size} months of the index are too few to fit a forecast model; "
                f"give {LEAST_YEARS} years or more"
            )
        forecasts = {name: data for name, data in self.inputs.items() if "issue" in data.dims}
        issued = {name: months.ordinals(data["issue"].values) for name, data in forecasts.items()}
        newest = max([self.last_read + 1, *map(max, issued.values())])
        issues = np.arange(seen[12 * LEAST_YEARS - 1] + 1, newest + 1)
        needed = [issued[name] for name in issued if model and name in required_inputs(model)]
        if needed and isinstance(model, UsesOlderIssues):
            needed = [np.concatenate(needed)[:, None] + np.arange(model.months_old + 1)]
        for served in needed:
            issues = np.intersect1d(issues, served)
        return issues

    def as_of(
        self, issue: int, training: xr.DataArray | None = None, earlier: Past | None = None
    ) -> Past:
        """What is public at ``issue``, with normals from ``training`` or else from all of that.

        The oldest anomalies are taken from an ``earlier`` fit, since no later data can move them.
        """
        settled = earlier.values[: -12 * SETTLED_YEARS] if earlier else self.table.values[:0]
        unsettled = earlier.start + len(settled) if earlier else self.time[0]
        # A centred base period begins up to 19 years before the months that it serves.
        first = max(unsettled - 12 * 20 - self.time[0], 0)
        rows = slice(first, max(issue - self.time[0], 1))
        known = (self.table if training is None else training).values[rows].copy()
        end = len(known) - late_data.months_late(known).min()
        for name, delay in self.delays.items():
            known[max(end - delay, 0) :, self.names.index(name)] = np.nan
        # Anomalies lose nothing by losing their normal, so a series that does not say loses it.
        has_normal = np.array([d.quantity in (None, "absolute") for d in self.descriptions])
        normals = _normals(known.T, self.time[rows], has_normal)
        description = self.descriptions[0]
        if has_normal[0]:
            base_period = f"{CENTRED}, past-only"
            description = replace(description, quantity="anomaly", base_period=base_period)
        recent = np.arange(unsettled, issue)
        anomalies = values_at(self.table.values[rows].T - normals, self.time[first], recent)
        values = np.concatenate([settled, anomalies.T])
        past = Past(issue, values, self.names, description, self.inputs, self.delays, self.readings)
        return past.before(issue)


def as_observations(
    observed: "SeriesLike | xr.Dataset",
    target: str | None = None,
    inputs: Inputs | None = None,
    readings: Sequence[xr.DataArray] = (),
    delays: Delays | None = None,
) -> Observations:
    """Observations from one monthly series, or from several of which ``target`` is forecast.

    ``readings`` are other records of the target. The input ``weekly`` is one too.
    """
    readings = each_series(readings)
    if isinstance(observed, pd.DataFrame | xr.Dataset):
        dated = isinstance(observed, pd.DataFrame)
        series = {str(k): as_series(v) for k, v in observed.items() if dated or "time" in v.dims}
    else:
        single = as_series(observed)
        name = target or str(single.name or "index")
        series = {name: as_series(single.rename(name))}  # a name can say what the index is
    delays = delays or {}
    if unknown := delays.keys() - {*series, *(one.name for one in readings)}:
        raise InputError(f"`delays=` names {min(unknown)}, and no series is called so")
    target = _target_name(series, target)
    # A season stamped with the last month before an issue would reach into the issue month.
    monthly = {name: values for name, values in series.items() if describe(values).averaging != 3}
    series = _without_twins({target: series[target]} | monthly)
    if len(series) > MOST_SERIES:
        raise InputError(f"{len(series)} series exceed the limit of {MOST_SERIES}; choose fewer")
    for name, values in series.items():
        if values.ndim != 1 or np.isinf(values.values).any():
            raise InputError(f"{name} must be one finite series in time; select one, with .sel()")
        if _needs_celsius(values, is_target=name == target):
            series[name] = in_celsius(values)
    check_monthly(series[target])
    bare = xr.Dataset({name: values.reset_coords(drop=True) for name, values in series.items()})
    table = on_months(bare.to_dataarray("variable").transpose("time", "variable"))
    dated_inputs = {
        name: data if isinstance(data, xr.Dataset | xr.DataArray) else as_series(data)
        for name, data in (inputs or {}).items()
    }
    months_late = {name: late_data.months_until_public(delays.get(name)) for name in series}
    has_weeks = any("week" in other.dims for other in readings)
    if is_weekly_record(dated_inputs.get("weekly")) and not has_weeks:
        readings = [*readings, weekly_nino34(dated_inputs["weekly"])]
    return Observations(
        table,
        tuple(map(describe, series.values())),
        dated_inputs,
        {name: delay for name, delay in months_late.items() if delay},
        _readings(series, readings, delays),
    )


def is_nino_index(target: xr.DataArray) -> bool:
    """Whether a target is a Niño index in °C. A series that names no index is given as one.

    Its values can refute that, but only those that precede every issue.
    """
    stated = describe(target)
    if stated.quantity == "standardised":
        return False
    if stated.index:
        return stated.index.has_phases
    try:
        with collect_notes():
            sst = checked_sst(target.dropna("time")[: 12 * LEAST_YEARS])
    except InputError:
        return False
    return describe(sst).quantity == "absolute" or bool((sst < 0).any())  # light rain is never < 0


def require_phases(target: xr.DataArray) -> None:
    """Refuse a series that is no Niño index in °C, or that holds a value that none could have."""
    index = describe(target).index
    if index is None or index.has_phases:
        checked_sst(target)
    if not is_nino_index(target):
        raise InputError(
            f"{caption(target)} is not a Niño index in °C, so it has no El Niño or La Niña; "
            f"forecast its values with ek.hindcast, or {TO_IMPACTS}"
        )


def _needs_celsius(series: xr.DataArray, *, is_target: bool) -> bool:
    """Whether this is an SST index that does not yet say that it is in °C, and of what kind."""
    stated = describe(series)
    if stated.index is None:
        return is_target and is_nino_index(series)
    return stated.index.is_sst and not (stated.quantity and stated.units in (None, CELSIUS))


def _target_name(series: dict[str, xr.DataArray], asked: str | None) -> str:
    """The series of that name, else of that index. By default Niño 3.4, or the only series."""
    for wanted in [asked.lower()] if asked else ["nino34", "rnino34"]:
        named = [name for name in series if name.lower() == wanted]
        of_index = [name for name in series if wanted == describe(series[name]).index_key]
        if named or of_index:
            return (named or of_index)[0]
    if len(series) == 1 and not asked:
        return next(iter(series))
    raise InputError(
        f"there is no {asked or 'nino34'} to forecast among {', '.join(series) or 'these data'}; "
        "name the series to forecast"
    )


def _without_twins(series: dict[str, xr.DataArray]) -> dict[str, xr.DataArray]:
    """One of each pair ``x`` and ``x_anom``: the target, else full values, if known as such."""
    target = next(iter(series))
    dropped = set()
    for name, values in series.items():
        twin = f"{name}_anom"
        if twin in series:
            is_full = describe(values).quantity == "absolute"
            dropped.add(twin if name == target or (is_full and twin != target) else name)
    return {name: values for name, values in series.items() if name not in dropped}


def _readings(
    series: dict[str, xr.DataArray], others: Sequence[xr.DataArray], delays: Delays
) -> dict[str, tuple[Reading, ...]]:
    """The readings of the target, and of its twin if Niño 3.4 is given both plain and relative."""
    target = describe(next(iter(series.values())))
    if not (target.index and target.index.region) or target.quantity == "standardised":
        return {}
    found = {}
    for position, (name, values) in enumerate(series.items()):
        stated = describe(values)
        if stated.index is None or stated.index.region != target.index.region:
            continue
        is_twin = stated.index.relative != target.index.relative and stated.units == CELSIUS
        if position == 0 or is_twin:
            own = [as_reading(other, stated.index, delays.get(str(other.name))) for other in others]
            found[name] = tuple(reading for reading in own if reading)
    return found


def _normals(training: Floats, time: Ints, wanted: Bools) -> Floats:
    """What to subtract ``(series, time)`` from the ``wanted`` series, in months known or to come.

    They go on CPC's centred base periods as they stood at the end of the training data, so the
    months to come share the base on which CPC would first publish them. A record that holds no
    such period uses its own means.
    """
    normals = np.zeros(training.shape)
    first = np.isfinite(training).argmax(1)
    months_late = late_data.months_late(training.T)
    for span in set(zip(first[wanted], months_late[wanted], strict=True)):
        alike = wanted & (first == span[0]) & (months_late == span[1])
        normals[alike] = _centred_normals(training[alike], time)
    return normals


def _centred_normals(training: Floats, time: Ints) -> Floats:
    """The normals of series that cover the same months, and so share their base periods."""
    series = xr.DataArray(training, {"time": months.stamps(time)}, ("series", "time"))
    try:
        anomaly = centred_anomalies(series)
    except InputError:
        return monthly_means(training, time)[:, time % 12]
    normal = training - at_months(anomaly, time)
    return np.asarray(pd.DataFrame(normal.T).groupby(time % 12).ffill(), np.float64).T
