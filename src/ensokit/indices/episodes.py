"""El Niño and La Niña episodes: five or more consecutive seasons at or beyond ±0.5."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core.arrays import Bools, Ints
from ensokit.core.categories import ENSO, STRENGTH, Categories, round_decimal
from ensokit.core.errors import InputError, note
from ensokit.core.series import SeriesLike, as_series, index_name, is_absolute, trim

SEASONS_IN_EPISODE = 5
# ±0.5 means nothing in their units, and SOI and OLR are negative in El Niño.
_NOT_SST = ("soi", "olr", "wwv")


def in_long_run(condition: Bools, length: int = SEASONS_IN_EPISODE) -> Bools:
    """Which entries, along the last axis, lie in a run of at least ``length`` true ones."""
    inside = np.zeros_like(condition)
    starts = condition.shape[-1] - length + 1
    if starts > 0:
        whole = np.logical_and.reduce([condition[..., k : k + starts] for k in range(length)])
        for k in range(length):
            inside[..., k : k + starts] |= whole
    return inside


def episode_signs(seasons: ArrayLike) -> Ints:
    """-1 in a La Niña episode, +1 in an El Niño episode, else 0, for seasons on the last axis."""
    codes = ENSO.classify(seasons)
    return in_long_run(codes == 2).astype(np.int64) - in_long_run(codes == 0)


def classify(series: SeriesLike, categories: Categories = ENSO) -> xr.DataArray:
    """The name of each value's category, empty where it is missing."""
    series = _anomaly(series)
    if categories in (ENSO, STRENGTH) and series.attrs.get("index") in _NOT_SST:
        raise InputError(f"ENSO's phases are defined on SST, not {index_name(series)}; use ONI")
    if ties := categories.ties(series.values):
        note(f"{ties} values lie halfway between two tenths and were rounded away from zero.")
    names = np.array([*categories.names, ""])[categories.classify(series.values)]
    return series.copy(data=names).rename("category")


def episodes(index: SeriesLike) -> pd.DataFrame:
    """One row an episode of a three-month index, by CPC's rule on one-decimal values.

    Columns: ``phase``; ``first`` and ``last`` season; ``peak``, the extreme in °C, and its
    ``peak_season``; the number of ``seasons``; and ``ongoing`` if the record ends inside it.
    """
    index = trim(_anomaly(index))
    if index.ndim != 1 or index.attrs.get("averaging", 3) != 3:
        raise InputError("episodes are defined on one three-month index, such as ek.oni(sst)")
    classify(index)  # for its check of the index, and its note on ties
    time, values = index["time"].values, round_decimal(index.values)
    signs = episode_signs(values)
    rows = []
    for run in np.split(np.arange(signs.size), np.flatnonzero(np.diff(signs)) + 1):
        if sign := signs[run[0]]:
            peak = run[np.argmax(sign * index.values[run])]
            ends = time[run[0]], time[run[-1]]
            ongoing = run[-1] == signs.size - 1
            rows.append((ENSO.names[sign + 1], *ends, values[peak], time[peak], run.size, ongoing))
    columns = ["phase", "first", "last", "peak", "peak_season", "seasons", "ongoing"]
    return pd.DataFrame(rows, columns=columns)


def _anomaly(series: SeriesLike) -> xr.DataArray:
    series = as_series(series)
    if is_absolute(series):
        raise InputError("categories apply to anomalies, not full values; use ek.oni(sst) first")
    return series
