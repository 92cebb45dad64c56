"""What acting on a probability is worth to someone who can pay to prevent a loss."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError
from ensokit.verification.intervals import SKILL, Estimate, Intervals, estimate, year_sums

THRESHOLDS = np.arange(1, 20) / 20


def check_fraction(name: str, *values: float) -> None:
    """Refuse a probability or a cost-loss ratio outside 0 to 1."""
    if not all(isinstance(value, Real) and 0 < float(value) < 1 for value in values):
        raise InputError(f"{name} must be one fraction between 0 and 1, such as 0.6")


def met(probability: ArrayLike, threshold: ArrayLike) -> Bools:
    """Whether a probability reaches a threshold; 60% does reach 0.6, however it was summed."""
    return np.asarray(np.asarray(probability) >= np.asarray(threshold) - 1e-9)


def economic_value(
    acted: Bools, occurred: Bools, years: ArrayLike, cost_loss: ArrayLike, intervals: Intervals
) -> Estimate:
    """The relative value ``(..., ratio)`` of acting on ``acted (..., case)``; Richardson (2000).

    ``V = (min(α, s) − α·a − m) / (min(α, s) − α·s)``, where α is the cost of acting over the loss
    that it prevents, and s, a and m are the shares of cases with the event, with action, and
    missed. 1 is a perfect forecast, and 0 the better of always and never acting.
    """
    ratio = np.atleast_1d(cost_loss)

    def value(n: Floats, events: Floats, actions: Floats, misses: Floats) -> Floats:
        came, acted, missed = ((total / n)[..., None] for total in (events, actions, misses))
        without_forecast = np.minimum(ratio, came)
        result = (without_forecast - ratio * acted - missed) / (without_forecast - ratio * came)
        return np.where(np.isfinite(result), result, np.nan)

    terms = np.broadcast_arrays(True, occurred, acted, occurred & ~acted)
    sums = (year_sums(term, years) for term in terms)
    return estimate(value, *sums, bounds=SKILL, intervals=intervals)


def status_fields(issue: int, is_met: bool | None, **cautions: str) -> dict[str, object]:
    """A trigger's state for a program. ``met`` is None unless a current forecast decides it."""
    age, is_current = months.today() - issue, months.is_current(issue)
    if not is_current:
        cautions = {"not_current": f"The forecast is {age} months old."} | cautions
    return {
        "met": is_met if is_current else None,
        "met_at_issue": is_met,
        "issue": months.label(issue),
        "current": is_current,
        "cautions": {code: text for code, text in cautions.items() if text},
    }
