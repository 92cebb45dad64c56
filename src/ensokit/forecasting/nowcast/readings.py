"""Other records of an index: when their values are public, and how they differ from its own."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import CELSIUS, Description, describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.indices import INDICES, Index
from ensokit.core.seasons import three_month_mean
from ensokit.core.series import as_series
from ensokit.forecasting import late_data
from ensokit.indices.anomalies import monthly_means, roni_factor
from ensokit.indices.sst import checked_sst

WEEK = np.timedelta64(7, "D")
ERROR_PER_LOST_WEEK = 0.05  # °C, in the mean of a month
YEARS = 15  # of overlap that count; the record is on one base period for about so long
YEARS_CONVERTED = 50  # for a converted reading, whose offset must be learnt from strong events
YEARS_FOR_A_CYCLE = 3
# Until an overlap shows otherwise, two records are taken to differ as versions of ERSST do.
PRIOR_SD = 0.1  # °C
PRIOR_MONTHS = 12
PRIOR_PERSISTENCE = 0.7


@dataclass(frozen=True, eq=False)
class Reading:
    """``values`` in °C on the scale of the index, from the month ``start`` on.

    A season stands at its centre month, and weeks are averaged by the month in which they end.
    ``sampling_sd`` is the error of a month that lacks some of its weeks. ``is_converted`` says
    that a relative index stands for a plain one, or the reverse.
    """

    name: str
    start: int
    values: Floats
    sampling_sd: Floats
    averaging: int = 1
    months_late: int = 0
    is_anomaly: bool = True
    is_converted: bool = False
    is_oisst: bool = False

    @property
    def time(self) -> Ints:
        return self.start + np.arange(self.values.size)

    @property
    def last_whole_month(self) -> int:
        """The newest month that it covers in full."""
        whole = self.time[np.isfinite(self.values) & (self.sampling_sd == 0)]
        return int(whole.max(initial=self.start - 1)) + self.averaging // 2

    def before(self, issue: int) -> Self:
        """A copy of what was public at an issue."""
        size = max(issue - self.months_late - self.start, 0)
        return replace(
            self, values=self.values[:size].copy(), sampling_sd=self.sampling_sd[:size].copy()
        )


def as_reading(series: xr.DataArray, index: Index, delay: timedelta | None) -> Reading | None:
    """A series as a reading of ``index``, or None if it is of another region or has no values."""
    name = str(series.name)
    if "week" in series.dims:
        series, sampling_sd = _by_month(series)
    else:
        series = as_series(series)
        sampling_sd = np.zeros(series.size)
    stated = describe(series)
    if stated.index is None or series.ndim != 1:
        raise InputError(f"in `readings=`, {name} must be one series that says which index it is")
    if stated.index.region != index.region or not series.count():
        return None
    if not (stated.quantity and stated.units == CELSIUS):
        series = checked_sst(series)
    if describe(series).quantity == "standardised":
        raise InputError(f"in `readings=`, {name} is standardised; give it in °C")
    time = months.ordinals(series["time"].values)
    is_converted = index.relative != stated.index.relative
    averaging = stated.averaging or 1
    return Reading(
        name=name,
        start=int(time[0]),
        values=converted(series.values, time, index) if is_converted else series.values,
        sampling_sd=sampling_sd,
        averaging=averaging,
        months_late=max(late_data.months_until_public(delay), averaging // 2),
        is_anomaly=describe(series).quantity == "anomaly",
        is_converted=is_converted,
        is_oisst=(stated.dataset or "").startswith("OISST"),
    )


def converted(values: Floats, time: Ints, index: Index) -> Floats:
    """Plain values on the scale of a relative ``index``, or the reverse.

    The tropical mean, by which the two also differ, is left to the offset.
    """
    factor = roni_factor(time)
    return np.asarray(values * factor if index.relative else values / factor)


def is_weekly_record(data: xr.Dataset | xr.DataArray | None) -> bool:
    """Whether data have the form of CPC's weekly record."""
    return isinstance(data, xr.Dataset) and "nino34_anom" in data and "week" in data.dims


def weekly_nino34(weekly: xr.Dataset | xr.DataArray) -> xr.DataArray:
    """The Niño 3.4 anomalies in CPC's weekly record, which is of OISST."""
    if not is_weekly_record(weekly):
        raise InputError('the input weekly needs nino34_anom by week; use ek.load("weekly")')
    anomalies = weekly["nino34_anom"].rename("weekly")
    return labelled(anomalies, Description(INDICES["nino34"], "anomaly", None, CELSIUS, "OISST"))


def _by_month(weekly: xr.DataArray) -> tuple[xr.DataArray, Floats]:
    """The mean of the weeks that end in each month, and its error for those that are missing."""
    ends = weekly["week"].values.astype("datetime64[D]") + np.timedelta64(3, "D")
    ended = months.ordinals(ends)
    time = np.arange(ended.min(), ended.max() + 1)
    present = np.isfinite(weekly.values)
    count = np.bincount(ended[present] - time[0], minlength=time.size)
    total = np.bincount(ended[present] - time[0], weekly.values[present], time.size)
    calendar = np.arange(ends.min() - 5 * WEEK, ends.max() + 6 * WEEK, WEEK)
    expected = np.diff(months.ordinals(calendar).searchsorted([*time, time[-1] + 1]))
    mean = np.where(count > 0, total / count.clip(1), np.nan)
    monthly = xr.DataArray(mean, {"time": months.stamps(time)}, "time", weekly.name, weekly.attrs)
    return as_series(monthly), ERROR_PER_LOST_WEEK * (expected - count).clip(0)


def offsets(record: Floats, start: int, reading: Reading, time: Ints) -> Floats:
    """The record, whose first month is ``start``, minus the reading, in the months ``time``."""
    own = three_month_mean(record) if reading.averaging == 3 else record
    return values_at(own, start, time) - values_at(reading.values, reading.start, time)


def usual_offset(offset: Floats, time: Ints) -> Floats | None:
    """The mean ``(12)`` of each calendar month in the last `YEARS`, if there are enough of them."""
    offset, time = offset[-12 * YEARS :], time[-12 * YEARS :]
    years = np.bincount(time[np.isfinite(offset)] % 12, minlength=12)
    return monthly_means(offset, time) if years.min() >= YEARS_FOR_A_CYCLE else None


def on_record(
    record: Floats, start: int, reading: Reading, wanted: Ints
) -> tuple[Floats, Floats] | None:
    """A reading in the ``wanted`` months, moved onto a record that ends before them.

    Returns the values and the covariance of their errors, or None if no offset can be learnt.
    """
    years = YEARS_CONVERTED if reading.is_converted else YEARS
    time = np.arange(wanted[0] - 12 * years, wanted[0])
    offset = offsets(record, start, reading, time)
    usual = usual_offset(offset, time)
    if usual is None:
        if reading.is_converted or not reading.is_anomaly:
            return None
        usual = np.zeros(12)
    unusual = offset - usual[time % 12]
    since_overlap = int(late_data.months_late(unusual[-12:]))
    driver = None
    if reading.is_converted:  # its offset is the tropical mean, which follows the index
        span = np.append(time, wanted)
        driver = values_at(reading.values, reading.start, span)
        driver = driver - monthly_means(driver, span)[span % 12]
    known = unusual[: time.size - since_overlap]
    mean, covariance = extrapolated(known, since_overlap + wanted.size, driver)
    ahead = slice(since_overlap, None)
    values = values_at(reading.values, reading.start, wanted) + usual[wanted % 12] + mean[ahead]
    sampling_sd = np.nan_to_num(values_at(reading.sampling_sd, reading.start, wanted))
    return values, covariance[ahead, ahead] + np.diag(sampling_sd**2)


def extrapolated(series: Floats, size: int, driver: Floats | None = None) -> tuple[Floats, Floats]:
    """The mean and covariance of the next ``size`` values of a series that varies about zero.

    Each is regressed on the last value and on the mean of the last year, in which a missing month
    counts as zero. A ``driver`` is another series that runs on through those values; it adds the
    same two predictors, and its own value at the time. `PRIOR_MONTHS` cases of damped persistence
    steady a short series.
    """
    steps = np.arange(1, size + 1)
    following = sliding_window_view(np.append(series[1:], np.full(size, np.nan)), size).T
    columns = [series, _last_year(series)]
    if driver is not None:
        driver = np.nan_to_num(driver)
        so_far = driver[: series.size]
        columns += [so_far, _last_year(so_far), sliding_window_view(driver[1:], size).T]
    predictors = np.stack([np.broadcast_to(one, following.shape) for one in columns], -1)
    known = np.isfinite(series + following.sum(0))
    x, y = predictors[:, known], following[:, known, None]  # (step, case, predictor)

    weight = PRIOR_MONTHS * PRIOR_SD**2
    prior_slopes = np.zeros((size, len(columns), 1))
    prior_slopes[:, 0, 0] = PRIOR_PERSISTENCE**steps
    prior_slopes[:, 1, 0] = 1 - PRIOR_PERSISTENCE**steps
    prior_correlation = PRIOR_PERSISTENCE ** abs(steps[:, None] - steps)
    normal = x.mT @ x + weight * np.eye(len(columns))
    slopes = np.linalg.solve(normal, x.mT @ y + weight * prior_slopes)
    errors = (y - x @ slopes)[..., 0]
    covariance = (errors @ errors.T + weight * prior_correlation) / (known.sum() + PRIOR_MONTHS)
    return (np.nan_to_num(predictors[:, -1]) * slopes[..., 0]).sum(-1), covariance


def _last_year(series: Floats) -> Floats:
    return np.convolve(np.nan_to_num(series), np.ones(12) / 12)[: series.size]
