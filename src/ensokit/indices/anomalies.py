"""Anomalies and seasonal means of monthly series, ONI and RONI."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.series import SEASONAL_INDEX, SeriesLike, as_series, is_absolute, select, trim
from ensokit.indices.smoothness import with_averaging

# M. Tippett's fit to CPC's relative index on ERSSTv6, January to December; CPC publishes none.
RONI_FACTORS = (1.248, 1.274, 1.339, 1.390, 1.356, 1.248, 1.187, 1.167, 1.202, 1.215, 1.221, 1.232)
LEAST_OF_BASE = 0.8  # the WMO's rule for a normal: values in four years out of five


def monthly_means(values: Floats, time: Ints) -> Floats:
    """The mean ``(..., 12)`` of each calendar month of ``values (..., time)``, skipping NaN."""
    which = np.eye(12)[time % 12]
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means: Floats = (np.where(present, values, 0) @ which) / (present @ which)
    return means


def anomalies(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """The series less its mean for each calendar month over ``base``, such as ``1991:2020``.

    The default base is the whole record. A named one needs each calendar month in 80% of its
    years. Dimensions and units are those of the series.
    """
    series = as_series(series)
    reference = select(series, base)
    time = months.ordinals(trim(reference)["time"].values)
    first, last = months.span(base or ":")
    if (first is not None and first < time[0]) or (last is not None and last > time[-1]):
        raise InputError(
            f"the base period {base} reaches beyond the data, which cover "
            f"{months.describe(time)} of it; choose a base period inside the record"
        )
    if time.size < 24:
        raise InputError(f"{time.size} months are too few for a climatology; it needs two years")
    values = reference.transpose(..., "time")
    period = "-".join(map(str, months.year(time[[0, -1]])))
    # Without a base, each series is on its own record, however long the others are.
    normal = _normal(values.values, _time(values), period, strict=base is not None)
    return _less(series, normal[..., _time(series) % 12], period)


def centred_anomalies(series: SeriesLike) -> xr.DataArray:
    """Monthly anomalies on CPC's centred base periods, the input to ONI.

    The five years from Y (1956, 1961, ...) use Y−15 to Y+14, or the nearest such 30 years that
    the record covers. They therefore change with later data, and do not belong in a hindcast.
    """
    series = trim(as_series(series))
    time, values = _time(series), series.transpose(..., "time").values
    years = months.year(time)
    if not (bases := centred_bases(series)):
        raise InputError(
            f"{months.describe(time)} holds no 30-year base period such as 1991-2020; "
            "give a longer record, or a fixed base period (--base)"
        )
    starts = np.clip(years - (years - 1) % 5 - 15, bases[0], bases[-1])
    normal = np.empty_like(values)
    for start in np.unique(starts):
        base = slice(*np.searchsorted(years, [start, start + 30]))
        block = slice(*np.searchsorted(starts, [start, start + 1]))
        means = _normal(values[..., base], time[base], f"{start}-{start + 29}", strict=True)
        normal[..., block] = means[..., time[block] % 12]
    return _less(series, normal, "centred 30-year periods")


def centred_bases(series: xr.DataArray) -> range:
    """The first years (1951, 1956, ...) of the 30-year periods that a record spans."""
    time = _time(trim(series))
    first, last = int(months.year(time[0] + 11)), int(months.year(time[-1] + 1)) - 1
    return range(first + (1 - first) % 5, last - 28, 5)


def seasonal_mean(series: SeriesLike) -> xr.DataArray:
    """Three-month means, named by their centre month; NaN unless all three months are there."""
    series = as_series(series)
    if series.attrs.get("averaging") == 3:
        raise InputError("this series already holds three-month means; give monthly values")
    mean = (series.shift(time=1) + series + series.shift(time=-1)) / 3
    mean.attrs = {**series.attrs, "averaging": 3}
    return trim(mean if is_absolute(series) else named_by_season(mean))


def named_by_season(anomaly: xr.DataArray) -> xr.DataArray:
    """Three-month anomalies under their own name, ONI or RONI, if they have one."""
    name = SEASONAL_INDEX.get(anomaly.attrs.get("index", ""))
    return anomaly.rename(name).assign_attrs(index=name) if name else anomaly


def oni(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """The Oceanic Niño Index in °C, unrounded: three-month means of Niño 3.4 anomalies.

    Absolute SST is put on centred base periods, as CPC does, and anomalies keep the base that
    they have. ``base`` sets a fixed one for either.
    """
    series = as_series(series)
    series = with_averaging(series)
    if base is not None:
        series = anomalies(series, base=base)
    elif is_absolute(series):
        series = centred_anomalies(series)
        if (first := centred_bases(series)[0]) > 1936:  # the base of CPC's 1950
            note(
                f"Before {first + 15} the record lacks CPC's base periods and "
                "uses its earliest, so ONI differs from CPC's there."
            )
    return named_by_season(series) if series.attrs.get("averaging") == 3 else seasonal_mean(series)


def relative_anomalies(
    nino34: SeriesLike, tropics: SeriesLike, *, base: str | None = "1991:2020"
) -> xr.DataArray:
    """Monthly relative Niño 3.4 in °C: ``f(month) × (Niño 3.4′ − tropical mean′)``.

    The primes are anomalies on ``base``, the tropics run from 20°S to 20°N, and the factors
    `RONI_FACTORS` restore the variance of Niño 3.4.
    """
    nino34, tropics = xr.align(as_series(nino34), as_series(tropics))
    if 3 in (nino34.attrs.get("averaging"), tropics.attrs.get("averaging")):
        raise InputError("the relative index is made from monthly values, not three-month means")
    anomaly = anomalies(nino34, base=base)
    factor = xr.DataArray(np.array(RONI_FACTORS)[_time(anomaly) % 12], dims="time")
    relative = ((anomaly - anomalies(tropics, base=base)) * factor).rename("rnino34")
    relative.attrs = {**anomaly.attrs, "index": "rnino34"}
    return relative


def roni(
    nino34: SeriesLike, tropics: SeriesLike, *, base: str | None = "1991:2020"
) -> xr.DataArray:
    """The Relative Oceanic Niño Index in °C: three-month means of `relative_anomalies`."""
    return seasonal_mean(relative_anomalies(nino34, tropics, base=base))


def as_anomalies(series: SeriesLike) -> xr.DataArray:
    """Anomalies as they are; full values less their 1991-2020 means, or else the record's."""
    series = as_series(series)
    if not is_absolute(series):
        return series
    time = _time(trim(series))
    covered = time[0] <= months.ordinal("1991-01") and time[-1] >= months.ordinal("2020-12")
    covered = covered and _covers(select(series, "1991:2020"))
    result = anomalies(series, base="1991:2020" if covered else None)
    note(f"The series holds full values; anomalies are from its {result.base_period} means.")
    return result


def _time(series: xr.DataArray) -> Ints:
    return months.ordinals(series["time"].values)


def _covers(base: xr.DataArray) -> bool:
    """Whether each series that has values in a base period has enough of every month."""
    present = base.notnull().transpose(..., "time").values
    shares = monthly_means(1.0 * present, _time(base))[present.any(-1)]
    return bool(shares.size and shares.min() >= LEAST_OF_BASE)


def _normal(values: Floats, time: Ints, period: str, *, strict: bool) -> Floats:
    """`monthly_means` of a base period. If ``strict``, NaN where gaps leave another period."""
    normal = monthly_means(values, time)
    thin = (monthly_means(1.0 * ~np.isnan(values), time) < LEAST_OF_BASE) & strict
    if thin.all():
        raise InputError(
            f"gaps leave under {LEAST_OF_BASE:.0%} of the base period {period}; "
            "choose one that the record covers (--base)"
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
    standardised = series.attrs.get("quantity") == "standardised"
    quantity = "standardised" if standardised else "anomaly"
    return result.assign_attrs(quantity=quantity, base_period=base_period)
