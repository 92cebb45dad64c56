"""The arithmetic of a periodic autoregression: its fit, stability and covariances. Plain NumPy.

The model is ``y(t) = Σₖ aₖ(m) y(t−k) + c(m) + ε(t)``, where ``m`` is the calendar month of ``t``
and ``ε`` is white noise of variance ``σ²(m)`` (Tippett and L'Heureux 2020, eqs. 4 and 5).
Axes of length 12 are target months, January first.
"""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Floats, Ints
from ensokit.evolution.segments import NEGLIGIBLE, centred, segments


class Regression(NamedTuple):
    """Twelve least-squares fits. A month that the data do not determine is NaN."""

    coefficients: Floats  # (..., 12, order): lag 1 first
    intercept: Floats  # (..., 12)
    noise_variance: Floats  # (..., 12): unbiased, on n - order - 1 degrees of freedom
    f_statistic: Floats  # (..., 12): for the last lag, against one order less on the same cases
    n: Ints  # (..., 12)


def regress(values: Floats, first: int, order: int) -> Regression:
    """Fit ``values (..., time)``, whose first month has the ordinal ``first``; gaps are NaN."""
    years = values.shape[-1] // 12 + 1
    rows = np.full((*values.shape[:-1], 12, years, order + 1), np.nan)
    for month in range(12):
        found, _ = segments(values, first, (month - order) % 12 + 1, order + 1)
        rows[..., month, : found.shape[-2], :] = found[..., ::-1]
    departures, mean, n = centred(rows)
    products = departures.mT @ departures
    gram, spread = products[..., 1:, 1:], np.linalg.eigvalsh(products[..., 1:, 1:])
    sound = (n > order + 1) & (spread[..., 0] > NEGLIGIBLE * spread[..., -1])
    inverse = np.linalg.inv(np.where(sound[..., None, None], gram, np.eye(order)))
    slopes = np.where(sound[..., None], (inverse @ products[..., 1:, :1])[..., 0], np.nan)
    residuals = departures[..., 0] - (departures[..., 1:] @ slopes[..., None])[..., 0]
    noise = (residuals**2).sum(-1) / np.maximum(n - order - 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        f_statistic = slopes[..., -1] ** 2 / (noise * inverse[..., -1, -1])
    intercept = mean[..., 0] - (slopes * mean[..., 1:]).sum(-1)
    return Regression(slopes, intercept, noise, f_statistic, n)
