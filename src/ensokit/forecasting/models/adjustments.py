"""What is known of Niño 3.4 that a fit to its monthly values does not show."""

from dataclasses import replace

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.indices import INDICES
from ensokit.forecasting.nowcast.readings import weekly_nino34
from ensokit.forecasting.protocol import HORIZON, Past, Prediction, last_days
from ensokit.indices.modes import MODES, SINGLE_BOXES

_LEADS = np.arange(HORIZON)

# These were chosen on simulations and on observations before 2003.
WEEK_RESPONSE = 0.5 * np.exp(-_LEADS / 8)
WIDTH_PER_DEGREE = 0.3
WIDTH_ONSET = 3  # months; the nearest ones are bound by the present state, whatever it is
SKEWED_REGIONS = ("nino12", "nino3", "nino34")  # where warm events outgrow cold ones
PATH_MEMORY = 6  # months
_PATH_WEIGHTS = np.tril((1 - 1 / PATH_MEMORY) ** (_LEADS[:, None] - _LEADS))
STAND_INS = {"dmi": "iod", "tna_psl": "tna"}  # published indices, and the modes that replace them
SLOW = 120  # months that a slow mean remembers
LEAST_MONTHS = 40 * 12  # a shorter record is not on the base periods of the index
LONGEST_DELAY = 12  # months; a level held any longer does worse than none


def adjusted(prediction: Prediction, now: Past, level: float) -> Prediction:
    """A forecast of months about a ``level``, with that level and each adjustment that applies.

    All apply to Niño 3.4 in °C, plain or relative. Other Niño regions lack the last week.
    """
    index = now.description.index
    if not (index and index.region) or now.description.quantity == "standardised":
        return prediction
    if index.region != "nino34":
        return beyond_record(widths_by_state(prediction, now), now.values[:, 0])
    mean = prediction.mean + WEEK_RESPONSE * last_week_rise(now)
    covariance = widths_by_state(Prediction(mean, prediction.covariance), now).covariance
    return beyond_record(Prediction(mean + level, covariance), now.values[:, 0])


def last_week_rise(now: Past) -> float:
    """Niño 3.4 in the last week of the month before the issue, minus the mean of its weeks."""
    if "weekly" not in now.inputs:
        return 0.0
    weekly = weekly_nino34(now.inputs["weekly"])
    ended = months.ordinals(last_days(weekly, "week"))
    weeks = weekly.values[(ended == now.issue - 1) & np.isfinite(weekly.values)]
    return float(weeks[-1] - weeks.mean()) if weeks.size >= 4 else 0.0


def widths_by_state(prediction: Prediction, now: Past) -> Prediction:
    """Wider after a warm path and narrower after a cold one: wind bursts need a warm Pacific."""
    index, mean = now.description.index, prediction.mean
    if not (index and index.region in SKEWED_REGIONS):
        return prediction
    weights = _PATH_WEIGHTS[: mean.size, : mean.size]
    lately = weights @ mean / weights.sum(1)
    width = 1 + WIDTH_PER_DEGREE * np.tanh(lately) * _onset(prediction)
    return replace(prediction, covariance=prediction.covariance * np.outer(width, width))


def beyond_record(prediction: Prediction, observed: Floats, *, move: bool = True) -> Prediction:
    """Half of any excess over all that has been observed is a further error, and is taken off."""
    doubt = (prediction.mean - prediction.mean.clip(np.nanmin(observed), np.nanmax(observed))) / 2
    mean = prediction.mean - doubt if move else prediction.mean
    doubt = doubt * _onset(prediction)
    return replace(prediction, mean=mean, covariance=prediction.covariance + np.outer(doubt, doubt))


def _onset(prediction: Prediction) -> Floats:
    """How far a change of width applies at each lead, from 0 to 1."""
    return np.asarray((prediction.leads / WIDTH_ONSET).clip(0, 1))


def has_tropics(past: Past) -> bool:
    """Whether the series ``tropics`` is long enough, and recent enough, to measure the warming."""
    if "tropics" not in past.names[1:]:
        return False
    present = np.isfinite(past.values[:, past.names.index("tropics")])
    return bool(present.sum() >= LEAST_MONTHS and present[-LONGEST_DELAY - 1 :].any())


def without_warming(past: Past) -> tuple[Past, float]:
    """The series without their slow changes, and the level that the forecast gets back.

    Modes are made relative to the tropics, and lose their own slow means. Niño 3.4 loses that of
    the tropics. A relative index, heat content and winds are left as they are.
    """
    values = past.values.copy()
    tropics = past.names.index("tropics")
    modes = {k: STAND_INS.get(name, name) for k, name in enumerate(past.names) if k}
    boxes = [k for k, mode in modes.items() if mode in SINGLE_BOXES]
    values[:, boxes] -= past.values[:, [tropics]]
    warmed = [tropics, *(k for k, mode in modes.items() if mode in MODES)]
    slow = _slow_mean(values[:, warmed])
    values[:, warmed] -= slow
    if past.description.index != INDICES["nino34"] or past.description.quantity == "standardised":
        return replace(past, values=values), 0.0
    level = np.nan_to_num(slow[:, 0])
    values[:, 0] -= level
    return replace(past, values=values), float(level[-1])


def _slow_mean(values: Floats) -> Floats:
    """The trailing exponential mean of each column, which holds its value through a gap."""
    present = np.isfinite(values)
    weights = np.where(present, np.exp(-np.log1p(-1 / SLOW) * present.cumsum(0)), 0)
    with np.errstate(invalid="ignore"):  # before a series begins
        return np.asarray(np.nancumsum(weights * values, 0) / weights.cumsum(0))
