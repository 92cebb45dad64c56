"""Each way to correct an ensemble-mean trajectory, as ``anomalies @ weights + intercept``."""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.lines import fit_line
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.ensembles.starts import climatologies, in_period
from ensokit.evolution.segments import centred, decompose, project

METHODS = {
    "bias": "mean-bias removal",
    "lead": "lead-by-lead regression",
    "eof": "EOF regression",
    "shrunken": "shrunken EOF regression",
}
_VALUES_AT_ONCE = 2**16  # so that the work stays in the cache, however many models there are


class Coefficients(NamedTuple):
    """One correction for each ``(model, start month)``, written ``...`` below."""

    bias: Floats  # (..., period, lead): the forecast's climatology, minus the observed
    weights: Floats  # (..., from lead, lead)
    intercept: Floats  # (..., lead); NaN at a lead that cannot be corrected
    n: Ints  # (...): training years

    def apply(self, means: Floats, later: Bools) -> Floats:
        """Corrected ``means (..., year, lead)``; NaN where a lead that is needed is missing."""
        anomalies = means - in_period(self.bias, later)
        missing = np.isnan(anomalies)
        corrected = np.where(missing, 0, anomalies) @ self.weights + self.intercept[..., None, :]
        needed = missing.astype(np.float64) @ (self.weights != 0)
        return np.where(missing | (needed > 0), np.nan, corrected)


def fit(
    means: Floats, observed: Floats, later: Bools, *, modes: int, issued: bool
) -> dict[str, Coefficients]:
    """Every method, from ensemble means and observed anomalies ``(..., year, lead)``.

    ``later (..., year)`` marks the years of a second climatology. A model is corrected at the
    leads that at least half of its forecasts have, from the years that have them all. EOF
    regression leaves the first lead an anomaly, or exactly as it is if it was ``issued``.
    """
    step = max(1, _VALUES_AT_ONCE // means[0].size)
    parts = [
        _fit(means[k : k + step], observed, later[k : k + step], modes, issued)
        for k in range(0, len(means), step)
    ]
    return {name: _concatenated([part[name] for part in parts]) for name in METHODS}


def _concatenated(parts: list[Coefficients]) -> Coefficients:
    return Coefficients(*(np.concatenate(field) for field in zip(*parts, strict=True)))


def _fit(
    means: Floats, observed: Floats, later: Bools, modes: int, issued: bool
) -> dict[str, Coefficients]:
    present = ~np.isnan(means)
    forecasts = present.any(-1).sum(-1, keepdims=True)
    usable = present.sum(-2) >= np.maximum(forecasts / 2, 1)
    bias = climatologies(means - observed, later)
    pair = np.concatenate(np.broadcast_arrays(means - in_period(bias, later), observed), -1)
    pair = np.where(np.tile(usable, 2)[..., None, :], pair, 0)
    whole = ~np.isnan(pair).any(-1, keepdims=True) & usable.any(-1)[..., None, None]
    departures, mean, n = centred(np.where(whole, pair, np.nan))
    x, y = np.split(departures, 2, -1)  # the forecast and the observations
    x_mean, y_mean = np.split(mean, 2, -1)

    identity = np.eye(means.shape[-1]) * usable[..., None]
    first = usable & (usable.cumsum(-1) == 1)
    slope = fit_line(x.mT, y.mT).slope
    regression, leverage = _eof_regression(x, y, whole, modes)
    regression = np.where(first[..., None, :], identity, regression * usable[..., None])
    trust = _trust((y - x) * ~first[..., None, :], y - x @ regression, leverage, first, n)

    def method(weights: Floats, keep_first: bool = False) -> Coefficients:
        intercept = y_mean - (x_mean[..., None, :] @ weights)[..., 0, :]
        if keep_first:
            intercept = np.where(first, bias[..., 0, :] if issued else 0, intercept)
        known = usable & (n >= FEWEST_YEARS)[..., None]
        return Coefficients(bias, weights, np.where(known, intercept, np.nan), n)

    return {
        "bias": method(identity),
        "lead": method(identity * slope[..., None]),
        "eof": method(regression, keep_first=True),
        "shrunken": method(identity + trust * (regression - identity), keep_first=True),
    }


def _eof_regression(x: Floats, y: Floats, whole: Bools, modes: int) -> tuple[Floats, Floats]:
    """Weights that predict the observed PCs from the forecast's, and each year's leverage.

    This is the correction of Tippett and L'Heureux (2020). As PCs are uncorrelated and have unit
    variance, the regression coefficients are their correlations.
    """
    ours, theirs = (decompose(np.where(whole, side, np.nan), modes) for side in (x, y))
    our_pcs, their_pcs = np.nan_to_num(ours.pcs), np.nan_to_num(theirs.pcs)
    freedom = np.maximum(ours.n - 1, 1)[..., None, None]
    to_pcs = project(np.eye(x.shape[-1]), np.zeros(x.shape[-1]), ours.eofs)
    weights = np.nan_to_num(to_pcs @ (our_pcs.mT @ their_pcs / freedom) @ theirs.eofs)
    return weights, 1 / (freedom + 1) + (our_pcs**2).sum(-1, keepdims=True) / freedom


def _trust(plain: Floats, regressed: Floats, leverage: Floats, first: Bools, n: Ints) -> Floats:
    """The share of the EOF regression, 0 to 1, that best predicts training years left out singly.

    ``plain`` and ``regressed`` are the training residuals without it and with it.
    """
    plain = plain * (n / np.maximum(n - 1, 1))[..., None, None]
    step = plain - regressed * ~first[..., None, :] / np.maximum(1 - leverage, 1e-6)
    size = (step**2).sum((-2, -1), keepdims=True)
    share: Floats = (plain * step).sum((-2, -1), keepdims=True) / np.where(size > 0, size, np.inf)
    return share.clip(0, 1)
