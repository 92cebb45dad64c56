"""IRI's recipe as a model, and the steps that every forecast from the model plume shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.forecasting.models.plume_errors import LEADS, at_leads, error_covariance
from ensokit.forecasting.models.plume_index import (
    LONGEST_GAP,
    conversion,
    delay,
    latest_months,
    oni,
)
from ensokit.forecasting.protocol import Forecaster, Past, Prediction
from ensokit.verification.plume import members as plume_members

PLUME_LEADS = LEADS[LEADS > 0]

Gaussian = Callable[[Past, Floats, Floats | float], Prediction]


@dataclass(frozen=True)
class Plume:
    """A Gaussian on the equal-weight mean of the plume's models, at leads -1 to 9.

    This is IRI's objective recipe. IRI does not publish its widths; these are the mean's own
    past errors, by lead and target season.
    """

    needs: ClassVar[tuple[str, ...]] = ("plume",)

    def fit(self, past: Past) -> Forecaster:
        earlier = members(past)
        centres = weighted_mean(earlier.values)

        @cache
        def fitted(late: int) -> Gaussian:
            forecasts = paths(past, earlier.issues, centres, late)
            return fit_gaussian(past, earlier.issues, forecasts, late, 1.0)

        def forecast(now: Past) -> Prediction | None:
            newest = members(now, since=now.issue)
            centre = weighted_mean(newest.values)
            late = delay(now)
            if late > LONGEST_GAP or not np.isfinite(centre[:, 0]).any():
                return None
            return fitted(late)(now, paths(now, newest.issues, centre, late)[0], 1.0)

        return forecast


@dataclass(frozen=True, eq=False)
class Members:
    """The plume's ``values (model, issue, lead)`` in °C at leads 1 to 9, NaN where absent."""

    names: list[str]
    dynamical: Bools
    issues: Ints
    values: Floats


def members(past: Past, *, since: int | None = None) -> Members:
    """The dynamical and statistical models' forecasts of ONI, from the issue ``since`` on."""
    plume = past.inputs.get("plume")
    if not isinstance(plume, xr.Dataset) or "target_index" not in plume.coords:
        raise InputError(
            'this model needs IRI\'s model plume; give inputs={"plume": ek.load("plume")}'
        )
    given = plume_members(plume)
    issues, leads = months.ordinals(given["issue"].values), given["lead"].values
    wanted = np.isin(given["target_index"].values, ["oni", "unknown"])
    if since is not None:
        wanted &= issues >= since
    stated = given.variable.transpose("model", "issue", "lead").values[:, wanted]
    covered = np.isin(leads, PLUME_LEADS)
    values = np.full((*stated.shape[:2], PLUME_LEADS.size), np.nan)
    values[..., leads[covered] - 1] = stated[..., covered]
    names = given["model"].values.tolist()
    types = given["model_type"].values if "model_type" in given.coords else np.full(len(names), "")
    return Members(names, types == "dynamical", issues[wanted], values)


def weighted_mean(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """The mean over the first axis of the values present, NaN where there is none."""
    weights = np.where(np.isnan(values), 0.0, weights)
    with np.errstate(invalid="ignore"):
        mean: Floats = (weights * np.nan_to_num(values)).sum(0) / weights.sum(0)
    return mean


def paths(past: Past, issues: Ints, centres: Floats, late: int) -> Floats:
    """Forecasts ``(issue, lead)`` at leads 1 to 9, extended back to the seasons under way.

    The months not yet observed run straight from the last one to the plume's first season.
    """
    before, last = latest_months(past, issues, late)
    run = last + (centres[:, :1] - last) * (np.arange(-2, 2) + 1 + late) / (2 + late)
    if not late:
        run[:, :1] = before
    return np.column_stack([run[:, :3].mean(1), run[:, 1:].mean(1), centres])


def fit_gaussian(
    past: Past, issues: Ints, forecasts: Floats, late: int, inflation: Floats | float
) -> Gaussian:
    """Learn from ``forecasts (issue, lead)`` of ONI how to turn a new one into a prediction.

    The prediction is of the index that ``past`` names. ``inflation`` is the factor by which
    each forecast's error is expected to exceed the usual one. Nothing beyond the observed record
    has ever been verified, so half of any excess over it is added as an error of its own.
    """
    convert = conversion(past, late)
    errors = at_leads(past, past.seasons, issues) - convert(past, issues, forecasts)
    covariance = error_covariance(past, issues, errors / inflation, late)
    record = np.nanquantile(oni(past), [0, 1])

    def predict(now: Past, forecast: Floats, inflation: Floats | float) -> Prediction:
        mean = convert(now, np.array([now.issue]), forecast[None])[0]
        doubt = (forecast - forecast.clip(*record)) / 2
        spread = covariance(now.issue) * np.outer(inflation, inflation) + np.outer(doubt, doubt)
        size = int(np.isfinite(mean).cumprod().sum())
        return Prediction(mean[:size], spread[:size, :size], averaging=3, first_lead=int(LEADS[0]))

    return predict
