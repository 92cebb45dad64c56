"""Anomalies and seasonal means of monthly series, ONI and RONI."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.series import SEASONAL_INDEX, SeriesLike, as_series, select, trim

# M. Tippett's fit to CPC's relative index on ERSSTv6, January to December; CPC publishes none.
RONI_FACTORS = (1.248, 1.274, 1.339, 1.390, 1.356, 1.248, 1.187, 1.167, 1.202, 1.215, 1.221, 1.232)


def monthly_means(values: Floats, time: Ints) -> Floats:
    """The mean ``(..., 12)`` of each calendar month of ``values (..., time)``, skipping NaN."""
    which = np.eye(12)[time % 12]
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means: Floats = (np.where(present, values, 0) @ which) / (present @ which)
    return means


def anomalies(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """The series less its mean for each calendar month over ``base``, such as ``1991:2020``.

    The default base is the whole record. Dimensions and units are those of the series.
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
    normal = monthly_means(values.values, months.ordinals(values["time"].values))
    years = months.year(time)
    return _less(series, normal[..., _time(series) % 12], f"{years[0]}-{years[-1]}")


def centred_anomalies(series: SeriesLike) -> xr.DataArray:
    """Monthly anomalies on CPC's centred base periods, the input to ONI.

    The five years from Y (1956, 1961, ...) use Y−15 to Y+14, or the nearest such 30 years that
    the record covers. They therefore change with later data, and do not belong in a hindcast.
    """
    series = trim(as_series(series))
    time, values = _time(series), series.transpose(..., "time").values
    years = months.year(time)
    first, last = int(months.year(time[0] + 11)), int(months.year(time[-1] + 1)) - 1
    earliest, latest = first + (1 - first) % 5, (last - 29) - (last - 30) % 5
    if latest < earliest:
        raise InputError(
            f"{months.describe(time)} holds no 30-year base period such as 1991-2020; "
            "give a longer record, or a fixed base period (--base)"
        )
    starts = np.clip(years - (years - 1) % 5 - 15, earliest, latest)
    normal = np.empty_like(values)
    for start in np.unique(starts):
        base = slice(*np.searchsorted(years, [start, start + 30]))
        block = slice(*np.searchsorted(starts, [start, start + 1]))
        normal[..., block] = monthly_means(values[..., base], time[base])[..., time[block] % 12]
    return _less(series, normal, "centred 30-year periods")


def seasonal_mean(series: SeriesLike) -> xr.DataArray:
    """Three-month means, named by their centre month; NaN unless all three months are there."""
    series = as_series(series)
    if series.attrs.get("averaging") == 3:
        raise InputError("this series already holds three-month means; give monthly values")
    mean = (series.shift(time=1) + series + series.shift(time=-1)) / 3
    mean.attrs = {**series.attrs, "averaging": 3}
    if series.attrs.get("index") in SEASONAL_INDEX and not is_absolute(series):
        mean.name = mean.attrs["index"] = SEASONAL_INDEX[series.attrs["index"]]
    return trim(mean)


def oni(series: SeriesLike, *, base: str | None = None) -> xr.DataArray:
    """The Oceanic Niño Index in °C, unrounded: three-month means of Niño 3.4 anomalies.

    Absolute SST is put on centred base periods, as CPC does, and anomalies keep the base that
    they have. ``base`` sets a fixed one for either.
    """
    series = as_series(series)
    if base is not None:
        series = anomalies(series, base=base)
    elif is_absolute(series):
        series = centred_anomalies(series)
        if (first := int(months.year(_time(series)[0] + 11))) > 1936:  # the base of CPC's 1950
            note(
                f"Before {first + (1 - first) % 5 + 15} the record lacks CPC's base periods and "
                "uses its earliest, so ONI differs from CPC's there."
            )
    return series if series.attrs.get("averaging") == 3 else seasonal_mean(series)


def relative_anomalies(
    nino34: SeriesLike, tropics: SeriesLike, *, base: str | None = "1991:2020"
) -> xr.DataArray:
    """Monthly relative Niño 3.4 in °C: ``f(month) × (Niño 3.4′ − tropical mean′)``.

    The primes are anomalies on ``base``, the tropics run from 20°S to 20°N, and the factors
    `RONI_FACTORS` restore the variance of Niño 3.4.
    """
    nino34, tropics = xr.align(as_series(nino34), as_series(tropics))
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


def is_absolute(series: xr.DataArray) -> bool:
    """Whether a series holds full values. Unless it says, a mean above 10 is no SST anomaly."""
    if "quantity" in series.attrs:
        return bool(series.attrs["quantity"] == "absolute")
    return bool(series.mean() > 10)


def as_anomalies(series: SeriesLike) -> xr.DataArray:
    """Anomalies as they are; full values less their 1991-2020 means, or else the record's."""
    series = as_series(series)
    if not is_absolute(series):
        return series
    time = _time(trim(series))
    covered = time[0] <= months.ordinal("1991-01") and time[-1] >= months.ordinal("2020-12")
    result = anomalies(series, base="1991:2020" if covered else None)
    note(f"The series holds full values; anomalies are from its {result.base_period} means.")
    return result


def _time(series: xr.DataArray) -> Ints:
    return months.ordinals(series["time"].values)


def _less(series: xr.DataArray, normal: Floats, base_period: str) -> xr.DataArray:
    ordered = series.transpose(..., "time")
    result = ordered.copy(data=ordered.values - normal).transpose(*series.dims)
    standardised = series.attrs.get("quantity") == "standardised"
    quantity = "standardised" if standardised else "anomaly"
    return result.assign_attrs(quantity=quantity, base_period=base_period)
