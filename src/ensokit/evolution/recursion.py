"""The arithmetic of a periodic autoregression: its fit, stability and covariances. Plain NumPy.

The model is ``y(t) = Σₖ aₖ(m) y(t−k) + c(m) + ε(t)``, where ``m`` is the calendar month of ``t``
and ``ε`` is white noise of variance ``σ²(m)`` (Tippett and L'Heureux 2020, eqs. 4 and 5).
Axes of length 12 are target months, January first.
"""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Floats, Ints
from ensokit.core.eofs import NEGLIGIBLE
from ensokit.evolution.segments import Reals, centred, segments


class MonthlyFits(NamedTuple):
    """Twelve least-squares fits. A month that the data do not determine is NaN."""

    coefficients: Floats  # (..., 12, order): lag 1 first
    intercept: Floats  # (..., 12)
    noise_variance: Floats  # (..., 12): unbiased, on n - order - 1 degrees of freedom
    f_statistic: (
        Floats  # (..., 12): for the last lag, against the next lower order on the same cases
    )
    n: Ints  # (..., 12)


def regress(values: Floats, first: int, order: int) -> MonthlyFits:
    """Fit ``values (..., time)``, whose first month has the ordinal ``first``; gaps are NaN."""
    years = values.shape[-1] // 12 + 1
    rows = np.full((*values.shape[:-1], 12, years, order + 1), np.nan)
    for month in range(12):
        found, _ = segments(values, first, (month - order) % 12 + 1, order + 1)
        rows[..., month, : found.shape[-2], :] = found[..., ::-1]
    departures, mean, n = centred(rows)
    products = departures.mT @ departures
    gram = products[..., 1:, 1:]
    spread = np.linalg.eigvalsh(gram)
    determined = (n > order + 1) & (spread[..., 0] > NEGLIGIBLE * spread[..., -1])
    inverse = np.linalg.inv(np.where(determined[..., None, None], gram, np.eye(order)))
    slopes = np.where(determined[..., None], (inverse @ products[..., 1:, :1])[..., 0], np.nan)
    residuals = departures[..., 0] - (departures[..., 1:] @ slopes[..., None])[..., 0]
    noise = (residuals**2).sum(-1) / np.maximum(n - order - 1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        f_statistic = slopes[..., -1] ** 2 / (noise * inverse[..., -1, -1])
    intercept = mean[..., 0] - (slopes * mean[..., 1:]).sum(-1)
    return MonthlyFits(slopes, intercept, noise, f_statistic, n)


def response(coefficients: Floats, months: int) -> Floats:
    """How values depend on a starting state and on each month's shock.

    Rows are the ``order`` values up to a December and the ``months`` that follow. Columns are
    those first values and the following months' shocks.
    """
    order = coefficients.shape[-1]
    effect = np.tile(np.eye(order + months), (*coefficients.shape[:-2], 1, 1))
    for t in range(months):
        weights = coefficients[..., t % 12, None, ::-1]
        effect[..., order + t, :] += (weights @ effect[..., t : t + order, :])[..., 0, :]
    return effect


def annual_growth(coefficients: Floats) -> Floats:
    """The factor ``(...)`` by which the least damped anomaly changes in a year; 1 is explosive."""
    order = coefficients.shape[-1]
    year = response(np.nan_to_num(coefficients), 12)[..., -order:, :order]
    growth = np.abs(np.linalg.eigvals(year)).max(-1)
    return np.where(np.isnan(coefficients).any((-2, -1)), np.nan, growth)


def periodic_mean(coefficients: Floats, intercept: Floats) -> Floats:
    """The seasonal cycle ``(..., 12)`` that a stable model settles into."""
    lags = np.arange(1, coefficients.shape[-1] + 1)
    earlier = np.eye(12)[(np.arange(12)[:, None] - lags) % 12]
    feedback = np.einsum("...mk,mkj->...mj", coefficients, earlier)
    return np.linalg.solve(np.eye(12) - feedback, intercept[..., None])[..., 0].astype(np.float64)


def covariances(coefficients: Floats, noise_variance: Floats, max_lag: int) -> Floats:
    """A stable model's exact covariance ``(..., 12, lag)`` of each month with those after it."""
    order = coefficients.shape[-1]
    effect = _forced_response(coefficients, noise_variance, 12 + max_lag)[..., order:, :]
    effect[..., :order] = effect[..., :order] @ _settled_root(coefficients, noise_variance)
    base = np.arange(12)[:, None]
    return (effect[..., :12, :] @ effect.mT)[..., base, base + np.arange(max_lag + 1)]


def simulate(coefficients: Floats, noise_variance: Floats, noise: Reals) -> Reals:
    """Anomalies ``(..., run, 12 × years)`` from January, in the precision of ``noise``.

    ``noise (..., run, order + 12 × years)`` is standard normal. Its first values draw the start
    from the model's own long-run distribution, so nothing has to be discarded as spin-up.
    """
    order, precision = coefficients.shape[-1], noise.dtype
    *batch, runs, size = noise.shape
    years = (size - order) // 12
    effect = _forced_response(coefficients, noise_variance, 12).mT.astype(precision)
    from_state, from_shocks = effect[..., :order, :], effect[..., order:, :]
    root = _settled_root(coefficients, noise_variance).astype(precision)

    def times(rows: Reals, matrix: Reals) -> Reals:
        product = rows.reshape(*batch, -1, rows.shape[-1]) @ matrix
        return product.reshape(*batch, runs, -1, matrix.shape[-1])

    shocks = noise[..., order:].reshape(*batch, runs, years, 12).copy()
    start = times(noise[..., :order], root.mT)
    state = np.concatenate([start, times(shocks, from_shocks[..., -order:])[..., :-1, :]], -2)
    # Carry each December's state 1, 2, 4, ... years on, which sums the recursion without a loop
    # over time, until nothing is left of it.
    carry, step = from_state[..., -order:], 1
    while step < years and np.abs(carry).max() > np.finfo(precision).eps:
        state[..., step:, :] += times(state, carry)[..., :-step, :]
        carry, step = carry @ carry, 2 * step
    values = times(shocks, from_shocks[..., order:])
    values += times(state, from_state[..., order:])
    return values.reshape(*batch, runs, 12 * years)


def _forced_response(coefficients: Floats, noise_variance: Floats, months: int) -> Floats:
    effect = response(coefficients, months)
    effect[..., -months:] *= np.sqrt(noise_variance[..., None, np.arange(months) % 12])
    return effect


def _settled_root(coefficients: Floats, noise_variance: Floats) -> Floats:
    """A factor of the December state's covariance ``P = Φ P Φᵀ + Q``, summed by doubling."""
    order = coefficients.shape[-1]
    year = _forced_response(coefficients, noise_variance, 12)[..., -order:, :]
    carry, covariance = year[..., :order], year[..., order:] @ year[..., order:].mT
    while np.abs(carry).max() > NEGLIGIBLE:
        covariance = covariance + carry @ covariance @ carry.mT
        carry = carry @ carry
    return covariance_root(covariance)


def covariance_root(covariance: Floats) -> Floats:
    """Columns whose outer products sum to a covariance ``(..., n, n)``, even a singular one."""
    variances, directions = np.linalg.eigh(covariance)
    root: Floats = directions * np.sqrt(variances.clip(0))[..., None, :]
    return root
