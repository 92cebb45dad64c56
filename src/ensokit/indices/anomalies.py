"""Anomalies and seasonal means of monthly series, ONI and RONI."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import Quantity, describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.indices import INDICES
from ensokit.core.seasons import three_month_mean
from ensokit.core.series import SeriesLike, as_series, select, trim
from ensokit.indices.smoothness import check_monthly
from ensokit.indices.sst import checked_sst

# M. Tippett's fit to CPC's relative index on ERSSTv6, January to December; CPC publishes none.
RONI_FACTORS = (1.248, 1.274, 1.339, 1.390, 1.356, 1.248, 1.187, 1.167, 1.202, 1.215, 1.221, 1.232)
LEAST_OF_BASE = 0.8  # the WMO's rule for a normal: values in four years out of five
USUAL_BASE = "1991:2020"
CENTRED = "centred 30-year periods"
SLIDING = "the 30 years before each year"
_AGENCIES_BEGIN = 1950


def monthly_means(values: Floats, time: Ints) -> Floats:
    """The mean ``(..., 12)`` of each calendar month of ``values (..., time)``, skipping NaN."""
    which = np.eye(12)[time % 12]
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means: Floats = (np.where(present, values, 0) @ which) / (present @ which)
    return means


def anomalies(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """A series minus its mean for each calendar month: x′(year, month) = x − x̄(month).

    Parameters
    ----------
    series
        Any variable on ``(time, ...)``. Its dimensions and units are kept.
    base
        The years of the means, such as ``"1991:2020"``; each calendar month needs values in 80%
        of them. By default, each series' whole record.

    Examples
    --------
    >>> anomaly = ek.anomalies(ek.load("nino34"), base="1991:2020")
    >>> round(anomaly.sel(time="1997-12").item(), 1)
    2.3
    """
    series = as_series(series)
    reference = trim(select(series, base)).transpose(..., "time")
    time = _time(reference)
    first, last = months.span(base)
    if (first is not None and first < time[0]) or (last is not None and last > time[-1]):
        raise InputError(
            f"the base period {base} reaches beyond the data, which cover "
            f"{months.describe(time)} of it; choose a `base=` inside the record"
        )
    if time.size < 24:
        raise InputError(f"{time.size} months are too few for a climatology; it needs two years")
    period = f"{months.year(time[0])}-{months.year(time[-1])}"
    if base is None:
        normal = monthly_means(reference.values, time)
    else:
        normal = _normal(reference.values, time, period)
    return _less(series, normal[..., _time(series) % 12], period)


def on_base(series: xr.DataArray, base: str) -> xr.DataArray:
    """Anomalies on a fixed base period, on CPC's `CENTRED` ones or on JMA's `SLIDING` one."""
    if base not in (CENTRED, SLIDING):
        return anomalies(series, base=base)
    anomaly = _on_moving_base(series, base)
    first = covered_bases(series, base)[0]
    years = months.year(_time(anomaly))
    lacking = years[(_base_starts(years, base) < first) & (years >= _AGENCIES_BEGIN)]
    if lacking.size:
        note(
            f"Before {lacking[-1] + 1} the record lacks the agency's base periods and uses "
            f"{first}-{first + 29}, so the index differs from the agency's there."
        )
    return anomaly


def centred_anomalies(series: SeriesLike) -> xr.DataArray:
    """Monthly anomalies on CPC's centred base periods, the input to ONI.

    They change with later data, and so do not belong in a hindcast.
    """
    return _on_moving_base(as_series(series), CENTRED)


def covered_bases(series: xr.DataArray, base: str = CENTRED) -> range:
    """The first years (for CPC 1951, 1956, ...) of the 30-year periods that a record spans."""
    step = 5 if base == CENTRED else 1
    time = _time(trim(series))
    first_whole_year = int(months.year(time[0] + 11))
    last_whole_year = int(months.year(time[-1] - 11))
    return range(first_whole_year + (1 - first_whole_year) % step, last_whole_year - 28, step)


def seasonal_mean(series: SeriesLike) -> xr.DataArray:
    """Three-month means, named by their centre month: (x₋₁ + x₀ + x₊₁) / 3.

    A season is NaN unless all its months are there. Values that are labelled as three-month
    means, or plainly vary as a running mean, are refused.

    Parameters
    ----------
    series
        Monthly values of any variable, on ``(time, ...)``. Its dimensions and units are kept.

    Examples
    --------
    >>> monthly = pd.Series([1.0, 2.0, 6.0], pd.period_range("2015-12", periods=3, freq="M"))
    >>> ek.seasonal_mean(monthly).sel(time="2016-01").item()
    3.0
    """
    series = as_series(series)
    check_monthly(series)
    mean = three_month_mean(series.values, series.get_axis_num("time"))
    return trim(as_seasons(series.copy(data=mean)))


def as_seasons(means: xr.DataArray) -> xr.DataArray:
    """Three-month means labelled as such. Anomalies take their own name, ONI or RONI, if any."""
    stated = describe(means)
    if stated.index and stated.quantity == "anomaly" and stated.index.averaged(3).monthly:
        index = stated.index.averaged(3)
        return labelled(means, averaging=3, index=index).rename(index.key)
    return labelled(means, averaging=3)


def oni(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """The Oceanic Niño Index in °C, unrounded: three-month means of Niño 3.4 anomalies.

    Parameters
    ----------
    series
        Monthly Niño 3.4 on ``(time, ...)``. Full SST is put on CPC's centred 30-year base periods,
        and anomalies keep the base that they have. A series that is labelled as three-month means
        is not averaged again, and one that is labelled as another region keeps its name.
    base
        A fixed base period instead, such as ``"1991:2020"``.

    References
    ----------
    NOAA Climate Prediction Center, Cold and warm episodes by season.

    Examples
    --------
    >>> round(ek.oni(ek.load("nino34")).sel(time="1997-12").item(), 1)
    2.4
    """
    series = checked_sst(as_series(series))
    series = labelled(series, index=describe(series).index or INDICES["nino34"])
    if base is not None or describe(series).quantity == "absolute":
        series = on_base(series, base or CENTRED)
    return as_seasons(series) if describe(series).averaging == 3 else seasonal_mean(series)


def relative_anomalies(
    nino34: SeriesLike, tropics: SeriesLike, *, base: str | None = USUAL_BASE
) -> xr.DataArray:
    """Monthly relative Niño 3.4 in °C; see `roni`."""
    nino34, tropics = xr.align(checked_sst(as_series(nino34)), checked_sst(as_series(tropics)))
    if 3 in (describe(nino34).averaging, describe(tropics).averaging):
        raise InputError("the relative index is made from monthly values, not three-month means")
    month = nino34["time"].copy(data=_time(nino34))
    return less_tropics(anomalies(nino34, base=base), anomalies(tropics, base=base), month)


def roni_factor(time: Ints) -> Floats:
    """What scales Niño 3.4 minus the tropics to the relative index, at these ordinals."""
    return np.array(RONI_FACTORS)[time % 12]


def less_tropics(nino34: xr.DataArray, tropics: xr.DataArray, month: xr.DataArray) -> xr.DataArray:
    """The relative index from two anomalies, and the ordinal ``month`` that each value is of."""
    factor = month.copy(data=roni_factor(month.values))
    relative = ((nino34 - tropics) * factor).rename("rnino34")
    return labelled(relative, describe(nino34), index=INDICES["rnino34"])


def roni(nino34: SeriesLike, tropics: SeriesLike, *, base: str | None = USUAL_BASE) -> xr.DataArray:
    """The Relative Oceanic Niño Index in °C: three-month means of f(month) (Niño 3.4′ − tropics′).

    The primes are anomalies. The factors f, from 1.17 to 1.39, restore the variance of Niño 3.4.

    Parameters
    ----------
    nino34, tropics
        Monthly SST or its anomaly on ``(time, ...)``, in Niño 3.4 and from 20°S to 20°N.
    base
        The base period of both anomalies; None is the whole record.

    Examples
    --------
    Warming that the tropics share does not count.

    >>> sst = ek.load("nino34")
    >>> float(abs(ek.roni(sst, tropics=sst + 1)).max().round(6))
    0.0
    """
    return seasonal_mean(relative_anomalies(nino34, tropics, base=base))


def as_anomalies(series: SeriesLike) -> xr.DataArray:
    """Anomalies as they are; full values minus their 1991-2020 means, or else the record's.

    A series that does not say which it holds must be an SST index.
    """
    series = as_series(series)
    if describe(series).quantity is None:
        series = checked_sst(series)
    if describe(series).quantity != "absolute":
        return series
    result = anomalies(series, base=usual_base(series))
    base_period = describe(result).base_period
    note(f"The series holds full values; anomalies are from its {base_period} means.")
    return result


def usual_base(series: xr.DataArray) -> str | None:
    """1991-2020, if the record spans it and its series have enough of every month in it."""
    if not np.isin(np.array(months.span(USUAL_BASE)), _time(trim(series))).all():
        return None
    reference = select(series, USUAL_BASE).transpose(..., "time")
    shares = _shares_present(reference.values, _time(reference))
    shares = shares[shares.any(axis=-1)]
    return USUAL_BASE if shares.size and shares.min() >= LEAST_OF_BASE else None


def _time(series: xr.DataArray) -> Ints:
    return months.ordinals(series["time"].values)


def _base_starts(years: Ints, base: str) -> Ints:
    """Each year's base period begins 30 years before it; for CPC, 15 before its 1956, 1961, ..."""
    return years - (years - 1) % 5 - 15 if base == CENTRED else years - 30


def _on_moving_base(series: xr.DataArray, base: str) -> xr.DataArray:
    """A base period that the record lacks gives way to the nearest that it covers."""
    series = trim(series)
    time, values = _time(series), series.transpose(..., "time").values
    years = months.year(time)
    covered = covered_bases(series, base)
    if not covered:
        raise InputError(
            f"{months.describe(time)} holds no 30-year base period such as 1991-2020; "
            "give a longer record, or a fixed `base=`"
        )
    starts = np.clip(_base_starts(years, base), covered[0], covered[-1])
    normal = np.empty_like(values)
    for start in np.unique(starts):
        period = slice(*np.searchsorted(years, [start, start + 30]))
        block = slice(*np.searchsorted(starts, [start, start + 1]))
        means = _normal(values[..., period], time[period], f"{start}-{start + 29}")
        normal[..., block] = means[..., time[block] % 12]
    return _less(series, normal, base)


def _shares_present(values: Floats, time: Ints) -> Floats:
    """The share ``(..., 12)`` of years in which each calendar month has a value."""
    return monthly_means(np.where(np.isnan(values), 0.0, 1.0), time)


def _normal(values: Floats, time: Ints, period: str) -> Floats:
    """`monthly_means` of a base period, and NaN where gaps would make it another period."""
    normal = monthly_means(values, time)
    thin = _shares_present(values, time) < LEAST_OF_BASE
    if thin.all():
        raise InputError(
            f"gaps leave under {LEAST_OF_BASE:.0%} of the base period {period}; "
            "choose a `base=` that the record covers"
        )
    if (thin & ~np.isnan(normal)).any():
        note(
            f"Where a series has a calendar month in under {LEAST_OF_BASE:.0%} of the years "
            f"{period}, its anomalies on that base are missing."
        )
    return np.where(thin, np.nan, normal)


def _less(series: xr.DataArray, normal: Floats, base_period: str) -> xr.DataArray:
    ordered = series.transpose(..., "time")
    result = ordered.copy(data=ordered.values - normal).transpose(*series.dims)
    is_standardised = describe(series).quantity == "standardised"
    quantity: Quantity = "standardised" if is_standardised else "anomaly"
    return labelled(result, quantity=quantity, base_period=base_period)
