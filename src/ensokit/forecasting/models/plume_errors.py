"""How wrong forecasts from the plume have been: the covariance of their errors across leads."""

from collections.abc import Callable

import numpy as np

from ensokit.core.arrays import Floats, Ints
from ensokit.forecasting.protocol import Past

LEADS = np.arange(-1, 10)
HALF_LIFE = 96  # months; the plume's models and their base periods keep being replaced
ENOUGH_ISSUES = 36


def at_leads(past: Past, values: Floats, issues: Ints, leads: Ints = LEADS) -> Floats:
    """Values on ``past.time`` laid out on ``(issue, lead)``, NaN outside the record."""
    position = issues[:, None] + leads - (past.issue - values.size)
    return np.append(values, np.nan)[np.where(position < 0, -1, position.clip(max=values.size))]


def recency(past: Past, issues: Ints) -> Floats:
    """The weight of each issue in a fit, which halves every `HALF_LIFE` months."""
    return 0.5 ** ((past.issue - issues) / HALF_LIFE)


def error_covariance(
    past: Past, issues: Ints, errors: Floats, late: int
) -> Callable[[int], Floats]:
    """The covariance ``(lead, lead)`` at any issue, from past ``errors (issue, lead)`` in °C.

    ``variance = v(lead) × exp(a cos θ + b sin θ)``, where θ is the target's time of year, with
    one correlation between leads for all seasons. Errors are taken about zero, so a bias counts.
    Until `ENOUGH_ISSUES` are verified, those of damped persistence make up the number.
    """
    verified = np.isfinite(errors)
    weights = recency(past, issues)[:, None] * verified
    if (lacking := (ENOUGH_ISSUES - verified.sum(0)).clip(0)).any():
        starts, stand_ins = _persistence_errors(past, late)
        issues, errors = np.append(issues, starts), np.vstack([errors, stand_ins])
        weights = np.vstack([weights, np.broadcast_to(lacking / starts.size, stand_ins.shape)])
    errors, cycle = np.nan_to_num(errors), _annual_cycle(issues)

    def variance(scaled: Floats) -> Floats:
        mean_square: Floats = (weights * scaled**2).sum(0) / weights.sum(0)
        return mean_square.clip(1e-6)

    ahead = weights * (LEADS > 0)  # seasons under way are mostly observed, and vary less
    excess = ahead * (errors**2 / variance(errors) - 1)
    harmonic = 2 * np.einsum("il,ilk->k", excess, cycle) / ahead.sum()
    scaled = errors / np.exp(cycle @ harmonic / 2)
    rooted = np.sqrt(weights) * scaled
    products = rooted.T @ rooted + 1e-9 * np.eye(LEADS.size)
    rescale = np.sqrt(variance(scaled) / products.diagonal())

    def covariance(issue: int) -> Floats:
        width = rescale * np.exp(_annual_cycle(np.array([issue]))[0] @ harmonic / 2)
        result: Floats = products * np.outer(width, width)
        return result

    return covariance


def _annual_cycle(issues: Ints) -> Floats:
    angle = 2 * np.pi * (issues[:, None] + LEADS) / 12
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def _persistence_errors(past: Past, late: int) -> tuple[Ints, Floats]:
    """Each start in the record, and the errors of regressing its seasons on the last month."""
    outcome = at_leads(past, past.seasons, past.time)
    last = at_leads(past, past.values[:, 0], past.time, np.array([-1 - late]))
    known = np.isfinite(outcome + last).all(1)
    outcome, last = outcome[known], last[known]
    return past.time[known], outcome - last @ np.linalg.lstsq(last, outcome)[0]
