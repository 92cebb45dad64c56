"""An outcome's slow change, which is not ENSO's doing and moves what counts as normal."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.lines import fit_line

STRONG = 0.3  # a trend with this share of the variance may be one of growth
MOST_AT_FLOOR = 0.2  # with more years than this at its lowest value, an outcome has no line
NOISE = 2  # standard errors within which a change is not carried on
RECENT_YEARS = 15
FURTHEST = 10  # years past the record for which a trend is carried on


@dataclass(frozen=True)
class Trend:
    """A line for each place, in its values or, where it ``grows`` by a ratio, in their logarithms.

    Removing it brings every year to the level of the year ``last``. ``step`` is added for later
    years, where the recent ones have left the line.
    """

    slope: Floats
    grows: Bools
    last: Floats
    step: Floats

    def removed(self, values: Floats, years: ArrayLike) -> Floats:
        """``values (place, year)`` without the trend; logarithms where the place grows."""
        scaled = values.copy()
        scaled[self.grows] = np.log(np.maximum(values[self.grows], 1e-300))
        moving = self.slope != 0
        scaled[moving] -= self._change(years, moving)
        return scaled

    def restored(self, departures: Floats, years: ArrayLike) -> Floats:
        """The inverse of `removed`."""
        values = departures + self._change(years, slice(None))
        values[self.grows] = np.exp(values[self.grows])
        return values

    def _change(self, years: ArrayLike, places: Bools | slice) -> Floats:
        elapsed = np.minimum(np.atleast_1d(years) - self.last[places, None], FURTHEST)
        change: Floats = self.slope[places, None] * elapsed + self.step[places, None] * (
            elapsed > 0
        )
        return change


def no_trend(values: Floats, years: Ints) -> Trend:
    """The trend that changes nothing."""
    slope, step = np.zeros((2, len(values)))
    last = np.full(len(values), years[-1], np.float64)
    ended = np.isnan(values[:, -1])
    last[ended] = years[::-1][np.isnan(values[ended, ::-1]).argmin(1)]
    return Trend(slope, slope > 0, last, step)


def fitted_trend(values: Floats, years: Ints) -> tuple[Trend, Floats]:
    """Each place's least-squares line, and the t of its slope.

    A line would break the ties of an outcome that is often zero, so that one gets none.
    """
    time = years.astype(np.float64)
    line = fit_line(time, values)
    slope, t = line.slope, line.t
    lowest = np.fmin.reduce(values, 1)
    grows = (lowest > 0) & (line.correlation**2 > STRONG)
    logs = fit_line(time, np.log(values[grows]))
    # Of two Gaussian fits, the likelier has less scatter once both are in the values' units.
    scatter = line.sd[grows] ** 2 * (1 - line.correlation[grows] ** 2)
    log_scatter = (logs.sd * np.exp(logs.mean)) ** 2 * (1 - logs.correlation**2)
    likelier = log_scatter < scatter
    grows[grows] = likelier
    slope[grows], t[grows] = logs.slope[likelier], logs.t[likelier]
    floored = (values == lowest[:, None]).sum(1) > MOST_AT_FLOOR * line.n
    slope[floored] = 0
    return replace(no_trend(values, years), slope=slope, grows=grows & ~floored), t


def trend_to_carry_on(values: Floats, years: Ints) -> Trend:
    """The part of each line that stands out of the noise, led through the recent years.

    A line that noise could have drawn would only unsettle the terciles of the years to come.
    """
    # Most places have no such line, and are spared the rest.
    moving = np.abs(fit_line(years.astype(np.float64), values).t) > NOISE
    line, t = fitted_trend(values[moving], years)
    line = replace(line, slope=line.slope * _beyond_noise(t))
    shift, shift_t = recent_shift(line.removed(values[moving], years))
    trend = no_trend(values, years)
    trend.slope[moving], trend.grows[moving] = line.slope, line.grows
    trend.step[moving] = np.where(line.slope != 0, shift * _beyond_noise(shift_t), 0)
    return trend


def recent_shift(values: Floats) -> tuple[Floats, Floats]:
    """How far the mean of the last `RECENT_YEARS` lies from that of all years, and its t."""
    is_recent = np.arange(values.shape[1]) >= values.shape[1] - RECENT_YEARS
    contrast = fit_line(is_recent.astype(np.float64), values)
    return row_means(values[:, is_recent] - contrast.mean[:, None]), contrast.t


def _beyond_noise(t: Floats) -> Floats:
    """The share of an estimate to keep: none up to `NOISE`, then 1 − NOISE²/t²."""
    share: Floats = 1 - NOISE**2 / np.maximum(t**2, NOISE**2)
    return share


def row_means(values: Floats) -> Floats:
    """The mean of each place's values, or 0 if it has none."""
    means: Floats = np.nansum(values, 1) / np.maximum((~np.isnan(values)).sum(1), 1)
    return means
