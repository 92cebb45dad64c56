"""El Niño and La Niña episodes: runs of an index at or beyond a threshold."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Ints
from ensokit.core.categories import ENSO, STRENGTH, Categories, round_decimal
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note
from ensokit.core.series import SeriesLike, as_series, index_name
from ensokit.core.words import counted
from ensokit.indices.definitions import CPC, Definition, find_definition
from ensokit.indices.sst import checked_sst


def in_long_run(condition: Bools, length: int) -> Bools:
    """Which entries, along the last axis, lie in a run of at least ``length`` true ones."""
    inside = np.zeros_like(condition)
    starts = condition.shape[-1] - length + 1
    if starts > 0:
        whole = np.logical_and.reduce([condition[..., k : k + starts] for k in range(length)])
        for k in range(length):
            inside[..., k : k + starts] |= whole
    return inside


def episode_signs(index: ArrayLike, definition: Definition = CPC) -> Ints:
    """-1 in a La Niña episode, +1 in an El Niño episode, else 0, with time on the last axis."""
    codes = definition.categories.classify(index)
    warm = in_long_run(codes == 2, definition.duration)
    cold = in_long_run(codes == 0, definition.duration)
    return warm.astype(np.int64) - cold


def has_phases(series: xr.DataArray) -> bool:
    """Whether a series says that it is an anomaly in which ±0.5 °C marks El Niño and La Niña."""
    stated = describe(series)
    return stated.index is not None and stated.index.has_phases and stated.quantity == "anomaly"


def classify(series: SeriesLike, categories: Categories = ENSO) -> xr.DataArray:
    """The name of each value's category, empty where it is missing.

    Parameters
    ----------
    series
        Values on ``(time, ...)``. ENSO's phases and strengths need anomalies of a Niño index in
        °C, and refuse what is labelled as something else.
    categories
        By default La Niña, neutral and El Niño, cut at ±0.5 on the one-decimal index.

    Examples
    --------
    >>> ek.classify(ek.load("oni")).sel(time="1997-12").item()
    'el_nino'
    """
    series = as_series(series)
    if categories in (ENSO, STRENGTH):
        series = _with_phases(series)
    elif describe(series).quantity == "absolute" and min(categories.edges) < 0:
        raise InputError("these categories apply to anomalies, and the series holds full values")
    _note_ties(series, categories)
    names = np.array([*categories.names, ""])[categories.classify(series.values)]
    return series.copy(data=names).rename("category")


def episodes(index: SeriesLike, definition: str | Definition = "cpc") -> pd.DataFrame:
    """El Niño and La Niña episodes: by default, five or more seasons in a row at or beyond ±0.5 °C.

    Each episode is a row with its place on any further dimensions; its ``phase``; ``first`` and
    ``last`` season; ``peak`` in °C and ``peak_season``; the number of ``seasons``; and ``ongoing``
    if the record ends inside it.

    Successive episodes of one phase with no December between them share an ``event`` number, as
    those of 2020-23 do. ``winters`` counts the event's Decembers: two or more make it multi-year.

    Parameters
    ----------
    index
        Anomalies on ``(time, ...)``, smoothed as the definition says: for CPC's, ONI, RONI or
        another Niño region's three-month means.
    definition
        The thresholds and the duration: ``cpc``, ``bom``, ``jma``, ``icen`` or a `Definition`.

    References
    ----------
    NOAA Climate Prediction Center, Cold and warm episodes by season.

    Examples
    --------
    >>> ek.episodes(ek.load("oni").sel(time=slice("2009", "2012")))[["phase", "peak", "winters"]]
         phase  peak  winters
    0  el_nino   1.5        1
    1  la_nina  -1.6        2
    2  la_nina  -1.0        2
    """
    definition = find_definition(definition)
    index = _checked(as_series(index), definition).transpose(..., "time")
    _note_ties(index, definition.categories)
    time = index["time"].values
    values = index.values.reshape(-1, time.size)
    signs = episode_signs(values, definition)

    series, first = np.nonzero((signs != 0) & (np.diff(signs, prepend=0) != 0))
    _, last = np.nonzero((signs != 0) & (np.diff(signs, append=0) != 0))
    sign, seasons = signs[series, first], last - first + 1
    strength = pd.Series((signs * values)[signs != 0], np.nonzero(signs)[1])
    peak = strength.groupby(np.arange(first.size).repeat(seasons)).idxmax().to_numpy(int)
    record_end = time.size - 1 - np.isnan(values[:, ::-1]).argmin(axis=1)

    places = np.unravel_index(series, index.shape[:-1]) if index.ndim > 1 else ()
    columns = {dim: index[dim].values[at] for dim, at in zip(index.dims[:-1], places, strict=True)}
    columns |= {
        "phase": np.array(ENSO.names)[sign + 1],
        "first": time[first],
        "last": time[last],
        "peak": round_decimal(values[series, peak], definition.decimals),
        "peak_season": time[peak],
        "seasons": seasons,
        "ongoing": last == record_end[series],
    }
    month = months.ordinals(time)
    return pd.DataFrame(columns).assign(**_events(series, sign, month[first], month[last]))


def touching(episodes: pd.DataFrame, part: xr.DataArray | xr.Dataset) -> pd.DataFrame:
    """The episodes that have a month in a part of their record."""
    first, last = part["time"].values[[0, -1]]
    return pd.DataFrame(episodes[(episodes["last"] >= first) & (episodes["first"] <= last)])


def _events(series: Ints, sign: Ints, first: Ints, last: Ints) -> dict[str, Ints]:
    """Each episode's event, numbered from 1 in its series, and the Decembers in that event."""
    first_december = months.year(first)  # the year of the first December that is not before it
    next_december = months.year(last + 1)
    begins = np.ones(series.size, bool)
    begins[1:] = (np.diff(series) != 0) | (np.diff(sign) != 0)
    begins[1:] |= first_december[1:] > next_december[:-1]
    event = np.cumsum(begins)
    winters = np.bincount(event, next_december - first_december).astype(np.int64)
    first_of_series = event[np.searchsorted(series, series)]
    return {"event": event - first_of_series + 1, "winters": winters[event]}


def _checked(index: xr.DataArray, definition: Definition) -> xr.DataArray:
    """An index that is given as the definition's, unless its label or values deny that."""
    stated = describe(index)
    if stated.averaging not in (None, definition.smoothing):
        span = {1: "monthly", 3: "three-month"}.get(definition.smoothing, "longer")
        raise InputError(
            f"these episodes are defined on {span} means, which {index_name(index)} does not hold; "
            "make the index with ek.oni or ek.run_index"
        )
    return _with_phases(index) if definition == CPC else _in_degrees(index)


def _with_phases(series: xr.DataArray) -> xr.DataArray:
    """A series that is given as an index with phases, unless its label or values deny that."""
    index = describe(series).index
    if index and not index.has_phases:
        raise InputError(f"±0.5 °C marks the phases of the Niño indices, not {index.title}'s")
    return _in_degrees(series)


def _in_degrees(series: xr.DataArray) -> xr.DataArray:
    series = checked_sst(series)
    if describe(series).quantity != "anomaly":
        raise InputError("the phases apply to anomalies in °C; use ek.oni(sst) first")
    return series


def _note_ties(series: xr.DataArray, categories: Categories) -> None:
    if ties := categories.ties(series.values):
        note(f"Values such as 0.45 were rounded away from zero, in {counted(ties, 'case')}.")
