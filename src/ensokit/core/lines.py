"""The least-squares line and the correlation, of many pairs of series at once."""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Bools, Floats


class Line(NamedTuple):
    """Of each pair: its cases, the mean and sd of x over them, those of y, and their correlation.

    A constant has correlation 0, and so slope 0.
    """

    n: Floats
    centre: Floats
    spread: Floats
    mean: Floats
    sd: Floats
    correlation: Floats

    @property
    def varies(self) -> Bools:
        """Whether y differs by more than rounding."""
        return _varies(self.sd, self.mean)

    @property
    def slope(self) -> Floats:
        return self.correlation * self.sd / np.where(self.spread > 0, self.spread, np.inf)

    @property
    def intercept(self) -> Floats:
        return self.mean - self.slope * self.centre

    @property
    def residual_sd(self) -> Floats:
        """The scatter about the line, with n − 2 degrees of freedom."""
        unexplained = np.round(1 - self.correlation**2, 14)  # a perfect line has no scatter
        freedom = np.where(self.n > 2, self.n - 2, np.nan)
        return np.asarray(self.sd * np.sqrt(unexplained * self.n / freedom))

    @property
    def t(self) -> Floats:
        """Student's t of the slope, were the cases independent."""
        return t_statistic(self.correlation, self.n)


def fit_line(x: Floats, y: Floats, weights: Floats | float = 1.0) -> Line:
    """Regress ``y`` on ``x`` along their last axis, over the cases that both have.

    The arrays broadcast against each other, and a weight counts as that many cases.
    """
    absent = np.isnan(x) | np.isnan(y)
    if absent.any():
        x, y, weights = (np.where(absent, 0.0, values) for values in (x, y, weights))
    else:  # an x that all pairs share is then summed only once
        weights = weights * np.ones(absent.shape[-1])
    n = weights.sum(-1) * np.ones(absent.shape[:-1])
    shares = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300)
    centre, mean = np.vecdot(shares, x), np.vecdot(shares, y)
    x, y = x - centre[..., None], y - mean[..., None]
    spread, sd = np.sqrt(np.vecdot(shares * x, x)), np.sqrt(np.vecdot(shares * y, y))
    scale = np.where(_varies(spread, centre) & _varies(sd, mean), spread * sd, np.inf)
    correlation = (np.vecdot(shares * x, y) / scale).clip(-1, 1)
    return Line(*np.broadcast_arrays(n, centre, spread, mean, sd, correlation))


def _varies(sd: Floats, mean: Floats) -> Bools:
    """Whether values differ by more than rounding."""
    differ: Bools = sd > 1e-12 * np.abs(mean)
    return differ


def t_statistic(correlation: Floats, n: Floats) -> Floats:
    """t = r √((n − 2) / (1 − r²))."""
    t: Floats = correlation * np.sqrt(np.maximum(n - 2, 0) / np.maximum(1 - correlation**2, 1e-12))
    return t
