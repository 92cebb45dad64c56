"""The arithmetic of the multivariate model: a seasonal recharge oscillator with shrinkage.

The state is ``x``, the standardised series with the index ``T`` first and the heat content ``H``
second, and their exponential memory ``m``. With the predictors ``f = (x, m, T², TH)``,

    x(t+1) = ρ x(t) + f(t) B(month) + noise

is iterated, and what it leaves unexplained at each lead is regressed on ``f`` at the start.
Without an ``H``, the memory of ``T`` stands in for it. Every coefficient is a mean plus two annual
harmonics, with a Gaussian prior about zero. ``B`` is the mean of two fits whose priors disagree on
where predictability lies. Arrays hold whole years, as ``(12, year, ...)``.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.evolution.recursion import covariance_root
from ensokit.forecasting.protocol import HORIZON

# These and the priors were chosen on simulations and on observations before 2003.
PERSISTENCE = 0.85  # ρ
MEMORY = 8  # months
SATURATION = 3.0  # standard deviations, beyond which the quadratic terms stop growing

_MONTHS, _LEADS = np.arange(12), np.arange(HORIZON)
_ANGLE = _MONTHS * np.pi / 6
_HARMONICS = np.stack(
    [np.ones(12), np.cos(_ANGLE), np.sin(_ANGLE), np.cos(2 * _ANGLE), np.sin(2 * _ANGLE)], 1
)
_NEARBY = np.exp(2 * np.cos(_ANGLE[:, None] - _ANGLE))  # weights that pool neighbouring months
_FADING = (1 - 1 / MEMORY) ** np.arange(6 * MEMORY) / MEMORY
# The mean of T² is the square of the forecast plus its variance, which replaces it with lead.
_PREDICTABLE = np.exp(-_LEADS / 4)[:, None]


def _prior_with_memory(count: int) -> Floats:
    """Standard deviations ``(equation, predictor, harmonic)`` of ``B``: others act on T slowly."""
    now, past = np.full((2, count, count), 0.04)
    quadratic = np.full((count, 2), 0.03)
    now[0], past[0], quadratic[0] = 0.015, 0.03, 0.02
    now[:, 0], now[0, 1:2] = 0.15, 0.1  # T drives them all, and H drives T
    np.fill_diagonal(now, 0.15)
    past[:2, :2] = 0.06
    prior: Floats = np.hstack([now, past, quadratic])[..., None] * [1, 0.7, 0.7, 0.3, 0.3]
    prior[2:, :, 3:] = 0
    return prior


def _prior_without_memory(count: int) -> Floats:
    """The same for a vector autoregression, in which only this month's values act."""
    now, past = np.full((count, count), 0.05), np.zeros((count, count))
    quadratic = np.zeros((count, 2))
    now[0], quadratic[0] = 0.03, 0.05
    now[:, 0] = now[0, 1:2] = 0.1
    np.fill_diagonal(now, 0.2)
    prior: Floats = np.hstack([now, past, quadratic])[..., None] * [1, 0.7, 0.7, 0.5, 0.5]
    return prior


def _correction_prior(count: int) -> Floats:
    """Standard deviations ``(predictor, harmonic)`` of the direct correction, on T and H only."""
    linear = np.where(np.arange(count) < 2, 0.1, 0)
    return np.outer([*linear, *linear, 0.05, 0.05], [1, 0.4, 0.4, 0, 0])


def states(x: Floats) -> Floats:
    """``x (time, series)`` beside its memory, in which a missing month counts as zero."""
    known = np.where(np.isnan(x), 0, x)
    return np.column_stack([x, *(np.convolve(column, _FADING)[: len(x)] for column in known.T)])


def _quadratic(state: Floats) -> Floats:
    bounded = np.minimum(np.maximum(state[..., :2], -SATURATION), SATURATION)
    return bounded[..., :1] * bounded


def _iterate(step: Floats, quadratic_mean: Floats, state: Floats, month: Ints | int) -> Floats:
    centre = _PREDICTABLE * quadratic_mean
    path = np.empty((*state.shape[:-1], HORIZON))
    for lead in range(HORIZON):
        predictors = np.concatenate([state, _quadratic(state) - centre[lead]], -1)
        state = predictors @ step[(month + lead) % 12]
        path[..., lead] = state[..., 0]
    return path


@dataclass(frozen=True)
class Oscillator:
    """A fitted model. Axes of length 12 are the month of the state that it starts from."""

    step: Floats  # (12, predictor, state)
    correction: Floats  # (12, predictor, lead)
    quadratic_mean: Floats  # of T² and TH
    noise: Floats  # (12, series, series): the covariance of one step's errors

    def forecast(self, state: Floats, month: Ints | int) -> Floats:
        """The index ``(..., lead)`` after one state, or after ``(12, year)`` of them."""
        predictors = np.concatenate([state, _quadratic(state) - self.quadratic_mean], -1)
        direct: Floats = predictors @ self.correction[month]
        return _iterate(self.step, self.quadratic_mean, state, month) + direct

    def covariance(self) -> Floats:
        """The covariance ``(12, lead, lead)`` that the noise builds up through the linear terms."""
        count = self.noise.shape[-1]
        shocks = covariance_root(self.noise).mT
        shocks = np.concatenate([shocks, shocks / MEMORY], -1)
        spread = np.zeros((12, HORIZON * count, 2 * count))  # the state's response to each shock
        response = np.empty((12, HORIZON, HORIZON * count))
        for lead in range(HORIZON):
            month = (_MONTHS + lead) % 12
            spread[:, : lead * count] = spread[:, : lead * count] @ self.step[month, :-2]
            spread[:, lead * count : (lead + 1) * count] = shocks[month]
            response[:, lead] = spread[..., 0]
        return response @ response.mT


def fit(state: Floats, following: Floats, future: Floats, usable: Bools) -> Oscillator:
    """Fit to the ``usable (12, year)`` cases of ``state``.

    ``following`` holds ``x`` a month later, and ``future`` the index at each lead, or NaN.
    """
    count = following.shape[-1]
    quadratic = _quadratic(state)
    quadratic_mean = quadratic[usable].mean(0)
    predictors = np.concatenate([state, quadratic - quadratic_mean], -1) * usable[..., None]
    products = predictors.mT @ predictors

    def regress(targets: Floats, prior: Floats, variance: Floats) -> Floats:
        """`_posterior_mean` of ``targets (12, year, equation)``, as ``(12, predictor, equation)``.

        Equations whose priors leave the same coefficients free are solved together.
        """
        moments = (predictors.mT @ targets).transpose(2, 0, 1)[..., None]
        alike = defaultdict(list)
        for equation, own in enumerate(prior):
            alike[(own > 0).tobytes()].append(equation)
        weights = np.empty(moments.shape)
        for rows in alike.values():
            weights[rows] = _posterior_mean(products, moments[rows], prior[rows], variance.T[rows])
        return weights[..., 0].transpose(1, 2, 0)

    def pooled(values: Floats) -> Floats:
        weights = _NEARBY / (_NEARBY @ usable.sum(1))[:, None]
        return np.tensordot(weights, values.mT @ values, 1)

    change = (following - PERSISTENCE * state[..., :count]) * usable[..., None]
    # A first guess of each month's noise, so that the quiet months weigh more.
    variance = 0.8 * pooled(change).diagonal(axis1=1, axis2=2) + 1e-6
    priors = _prior_with_memory(count), _prior_without_memory(count)
    step = np.mean([regress(change, prior, variance) for prior in priors], 0)
    noise = pooled(change - predictors @ step)
    step[:, :count] += PERSISTENCE * np.eye(count)
    remembered = step / MEMORY
    remembered[:, count:-2] += (1 - 1 / MEMORY) * np.eye(count)
    step = np.ascontiguousarray(np.dstack([step, remembered]))

    # The index varies most in winter, and so should what is added to it.
    amplitude = np.sqrt(pooled(predictors[..., :1])).ravel() + 1e-6
    amplitude = amplitude[(_MONTHS[:, None, None] + _LEADS + 1) % 12]
    left = (future - _iterate(step, quadratic_mean, state, _MONTHS)) / amplitude
    moments = predictors.mT @ np.where(np.isnan(left), 0, left)
    prior = _correction_prior(count)
    correction = _posterior_mean(products, moments[None], prior[None], np.ones((1, 12)))[0]
    return Oscillator(step, correction * amplitude, quadratic_mean, noise)


def _posterior_mean(products: Floats, moments: Floats, prior: Floats, variance: Floats) -> Floats:
    """Coefficients ``(equation, 12, predictor, target)``, from ``moments`` of the same shape.

    ``products (12, predictor, predictor)`` are the predictors' own, and ``variance (equation, 12)``
    is that of the errors. Predictors and harmonics whose ``prior`` is zero are left out.
    """
    free, harmonics = np.flatnonzero(prior[0].any(1)), np.flatnonzero(prior[0].any(0))
    count, size, waves = len(prior), free.size * harmonics.size, _HARMONICS[:, harmonics]
    weighted = waves.T / variance[:, None]
    pairs = (weighted[:, :, None] * waves.T).reshape(-1, 12)
    gram = pairs @ products[:, free][..., free].reshape(12, -1)
    gram = gram.reshape(count, harmonics.size, harmonics.size, free.size, free.size)
    system = gram.swapaxes(2, 3).reshape(count, size, size)
    diagonal = np.arange(size)
    system[:, diagonal, diagonal] += prior[:, free][..., harmonics].mT.reshape(count, size) ** -2
    right = weighted @ moments[:, :, free].reshape(count, 12, -1)
    weights = np.linalg.solve(system, right.reshape(count, size, -1)).reshape(right.shape)
    by_month = np.zeros(moments.shape)
    by_month[:, :, free] = (waves @ weights).reshape(count, 12, free.size, -1)
    return by_month
