"""What can be foreseen of the plume's error, by ridge regression at each lead."""

from collections.abc import Callable

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.forecasting.models.plume import fit_gaussian
from ensokit.forecasting.models.plume_errors import LEADS, at_leads, recency
from ensokit.forecasting.models.plume_index import latest_months, oni
from ensokit.forecasting.protocol import Past, Prediction

Correction = Callable[[Past, Floats, Floats], Prediction]

OVERLAP = LEADS + 2.0  # about this many issues in a row share one error
PRIOR_CASES = 5  # independent cases' worth of belief that no correction is needed
LEAST_ISSUES = 48  # a shorter record holds one or two events, and its corrections do harm


def error_signs(past: Past, issues: Ints, guess: Floats, late: int) -> Floats:
    """Predictors ``(issue, lead, sign)`` of the error of each ``guess``, NaN where unknown.

    Each is divided by its typical size in °C, so that one penalty suits them all. There is no
    constant: the plume's mean error in one decade has said nothing of the next.
    """
    spring = np.sin(2 * np.pi * (issues[:, None] + LEADS) / 12)  # 1 in April, -1 in October
    revision = np.full_like(guess, np.nan)
    follows = np.flatnonzero(np.diff(issues) == 1) + 1
    revision[follows] = (guess[follows, :-1] - guess[follows - 1, 1:])[:, LEADS.clip(1, 8) + 1]
    before, last = latest_months(past, issues, late)
    first, second, under_way = guess[:, LEADS == 1], guess[:, LEADS == 2], LEADS < 1
    signs = np.broadcast_arrays(
        guess / 0.8,
        guess * spring / 0.5,  # models carry events too far into spring
        revision / 0.15,  # a consensus is slow to change its mind
        (last - _weekly_mean(past, issues)[:, None]) / 0.15,  # models start from OISST, not ERSST
        under_way * (last - before) / 0.25,  # these three bend the path to the first season
        under_way * (first - last) / 0.25,
        under_way * (second - first) / 0.15,
    )
    return np.stack(signs, -1)


def _weekly_mean(past: Past, issues: Ints) -> Floats:
    """The Niño 3.4 anomaly over the last four weeks to end in the month before each issue."""
    if "weekly" not in past.inputs:
        return np.full(issues.size, np.nan)
    weekly = past.inputs["weekly"]
    if "nino34_anom" not in getattr(weekly, "data_vars", ()) or "week" not in weekly.dims:
        raise InputError('the input weekly needs nino34_anom by week; use ek.load("weekly")')
    ended = months.ordinals(weekly["week"].values + np.timedelta64(3, "D"))
    last_four = (np.searchsorted(ended, issues)[:, None] - np.arange(1, 5)).clip(-1)
    values = np.append(weekly["nino34_anom"].values, np.nan)[last_four]
    in_month = np.append(ended, 0)[last_four] == issues[:, None] - 1
    mean: Floats = np.where(in_month, values, np.nan).mean(1)
    return mean


def fit_correction(past: Past, issues: Ints, guess: Floats, signs: Floats, late: int) -> Correction:
    """Learn to turn a ``guess (lead)`` of ONI and its ``signs (lead, sign)`` into a prediction.

    Widths come from each year's errors under a fit to the other years. They grow with the
    leverage h of the signs, as ``√(1 + OVERLAP × h)``, so an unprecedented plume gets a wide one.
    """
    errors = at_leads(past, oni(past), issues) - guess
    verified = np.isfinite(errors)
    trusted = verified.sum(0).max() >= LEAST_ISSUES
    signs = np.nan_to_num(signs) * trusted
    weighted = (recency(past, issues)[:, None] * verified)[..., None] * signs
    # Years run from March, when one event gives way to the next.
    years, year = np.unique(months.year(issues - 2), return_inverse=True)
    in_year = np.eye(years.size)[:, year]
    gram = np.tensordot(in_year, weighted[..., None] * signs[..., None, :], 1)
    moment = np.tensordot(in_year, weighted * np.nan_to_num(errors)[..., None], 1)[..., None]
    normal = gram.sum(0) + PRIOR_CASES * OVERLAP[:, None, None] * np.eye(signs.shape[-1])
    inverse = np.linalg.inv(normal) * trusted
    slopes = (inverse @ moment.sum(0))[..., 0]
    without_year = np.linalg.solve(normal - gram, moment.sum(0) - moment)[..., 0]

    def inflation(signs: Floats) -> Floats:
        leverage = (signs[..., None, :] @ inverse @ signs[..., None])[..., 0, 0]
        factor: Floats = np.sqrt(1 + OVERLAP * leverage)
        return factor

    held_out = guess + (signs * without_year[year]).sum(-1)
    gaussian = fit_gaussian(past, issues, held_out, late, inflation(signs))

    def predict(now: Past, guess: Floats, signs: Floats) -> Prediction:
        signs = np.nan_to_num(signs)
        return gaussian(now, guess + (signs * slopes).sum(-1), inflation(signs))

    return predict
