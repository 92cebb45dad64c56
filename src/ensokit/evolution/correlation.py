"""Lag correlation by calendar month, which shows the spring persistence barrier."""

from math import ceil
from typing import TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.description import describe, labelled
from ensokit.core.eofs import NEGLIGIBLE
from ensokit.core.errors import InputError
from ensokit.core.series import SeriesLike, first_month
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.evolution.analysis import CALENDAR, CONSTANT, dataset_like, only, prepared, screen
from ensokit.evolution.segments import Reals
from ensokit.indices.anomalies import monthly_means

T = TypeVar("T", bound=np.generic)

LONGEST_LAG = 240


def lag_correlation(series: SeriesLike, *, max_lag: int = 12) -> xr.DataArray:
    """The correlation ``(base_month, lag)`` of each calendar month with the months after it.

    Each is Pearson's, over all the years in which both months have a value, so the seasonal
    cycle plays no part. It is NaN if there are fewer than three such years.

    Parameters
    ----------
    series
        Monthly values or anomalies on ``time``, in any units. Further dimensions are carried.
    max_lag
        The longest lag, in months, up to 240.

    References
    ----------
    Tippett and L'Heureux (2020), npj Clim. Atmos. Sci. 3, 24, figure 4.

    Examples
    --------
    The spring barrier: February says little of August, but August says much of February.

    >>> correlation = ek.lag_correlation(ek.load("nino34"))
    >>> correlation.sel(base_month=[2, 8], lag=6).values.round(1)
    array([0. , 0.8])
    """
    series = prepared(series)
    found = correlate(series, max_lag)
    present = ~np.isnan(year_windows(series.values, first_month(series), 12, np.nan))
    too_short = f"the record is too short: lag correlations need {FEWEST_YEARS} years of each month"
    checks = {
        too_short: present.sum(-2).min(-1) >= FEWEST_YEARS,
        CONSTANT: ~np.isnan(found.values).all((-2, -1)),
    }
    return found.copy(data=only(screen(series, checks), found.values))


def correlate(series: xr.DataArray, max_lag: int) -> xr.DataArray:
    """`lag_correlation` of a series that has been prepared and screened already."""
    lags = lag_range(max_lag)
    time = first_month(series) + np.arange(series.sizes["time"])
    normal = monthly_means(series.values, time)[..., time % 12]
    anomaly = series.values - normal
    anomaly[np.abs(anomaly) <= NEGLIGIBLE * np.abs(normal)] = 0
    rows = year_windows(anomaly, time[0], 12 + max_lag, np.nan)
    found = by_lag(np.nan_to_num(rows), ~np.isnan(rows), max_lag)
    variables = {"lag_correlation": (["base_month", "lag"], found)}
    data = dataset_like(series, variables, base_month=CALENDAR, lag=lags)
    return labelled(data["lag_correlation"], describe(series), units="1")


def lag_range(max_lag: int) -> range:
    """The lags from 0 to ``max_lag`` months."""
    if not 0 <= max_lag <= LONGEST_LAG:
        raise InputError(f"max_lag must be from 0 to {LONGEST_LAG} months, not {max_lag}")
    return range(max_lag + 1)


def year_windows(values: NDArray[T], first: int, width: int, fill: float) -> NDArray[T]:
    """The ``width`` months ``(..., year, month)`` from each January, with ``fill`` off the ends."""
    before, size = first % 12, values.shape[-1]
    years = ceil((before + size) / 12)
    padded = np.full((*values.shape[:-1], 12 * (years - 1) + width), fill, values.dtype)
    padded[..., before : before + size] = values
    return np.lib.stride_tricks.sliding_window_view(padded, width, -1)[..., ::12, :].copy()


def by_lag(rows: Reals, present: Bools, max_lag: int) -> Floats:
    """Correlations ``(..., 12, lag)`` from `year_windows` that are zero where not ``present``."""
    base = np.arange(12)[:, None]
    return pair_correlation(rows, present, base, base + np.arange(max_lag + 1))


def pair_correlation(rows: Reals, present: Bools, i: Ints, j: Ints) -> Floats:
    """Correlations of columns ``i`` with columns ``j`` of ``rows (..., case, column)``.

    Each uses the cases in which both are ``present``. The rows must be anomalies, and zero
    where they are not present.
    """
    weight = present.astype(rows.dtype)
    n = (weight.mT @ weight)[..., i, j]
    sums = rows.mT @ weight
    squares = (rows * rows).mT @ weight
    x, y = sums[..., i, j], sums[..., j, i]
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(squares[..., i, j] - x * x / n) * np.sqrt(squares[..., j, i] - y * y / n)
        found = ((rows.mT @ rows)[..., i, j] - x * y / n) / spread
    return np.where((n > 2) & (spread > 0), found.clip(-1, 1), np.nan)
