"""IRI's recipe as a model, and the steps that every forecast from the model plume shares."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.indices import INDICES
from ensokit.core.seasons import three_month_mean
from ensokit.ensembles.members import mean_of, plume_models
from ensokit.forecasting.models.adjustments import beyond_record
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.indices.anomalies import roni_factor

LEADS = np.arange(-1, 10)
PLUME_LEADS = LEADS[LEADS > 0]

HALF_LIFE = 96  # months; the plume's models and their base periods keep being replaced
ENOUGH_ISSUES = 36


@dataclass(frozen=True)
class Plume:
    """A Gaussian on the equal-weight mean of the plume's models, at leads -1 to 9.

    This is IRI's objective recipe. IRI does not publish its widths; these are the mean's own
    past errors, by lead and target season.

    Examples
    --------
    A plume of one model that forecasts 1 °C throughout:

    >>> cases = {"model": ["mine"], "issue": ["2015-06"], "lead": range(1, 10)}
    >>> plume = ek.as_forecast(xr.DataArray(np.ones((1, 1, 9)), cases), target_index="oni")
    >>> june, inputs = ek.PastOnly("2015-06", "2015-06"), {"plume": plume}
    >>> forecast = ek.hindcast(ek.Plume(), ek.load("nino34"), split=june, inputs=inputs)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    1.0
    """

    requires: ClassVar[tuple[str, ...]] = ("plume",)

    def fit(self, past: Past) -> "FittedPlume":
        earlier = members(past)
        path = from_observations(past, earlier.issues, mean_of(earlier.values, 0))
        return FittedPlume(PlumeGaussian.fit(past, earlier.issues, path, 1.0))


@dataclass(frozen=True, eq=False)
class FittedPlume:
    """What `Plume` has learnt: the ``gaussian`` that goes with a mean of the plume."""

    gaussian: "PlumeGaussian"

    def __call__(self, now: Past) -> Prediction | None:
        newest = members(now, since=now.issue)
        path = from_observations(now, newest.issues, mean_of(newest.values, 0))
        if not (has_start(now) and np.isfinite(path[:, 0]).any()):
            return None
        prediction = self.gaussian.predict(now, now.issue, path[0], 1.0)
        return beyond_record(prediction, now.seasons, move=False)


@dataclass(frozen=True, eq=False)
class Members:
    """The plume's ``values (model, issue, lead)`` in °C at leads 1 to 9, NaN where absent."""

    dynamical: Bools
    issues: Ints
    values: Floats


def members(past: Past, *, since: int | None = None) -> Members:
    """The dynamical and statistical models' forecasts of ONI, from the issue ``since`` on."""
    plume = past.inputs.get("plume")
    if not isinstance(plume, xr.Dataset) or not {"mean", "model", "target_index"} <= {
        *plume.variables
    }:
        raise InputError(
            'this model needs IRI\'s model plume; give inputs={"plume": ek.load("plume")}'
        )
    issues, leads = months.ordinals(plume["issue"].values), plume["lead"].values
    wanted = np.isin(plume["target_index"].values, ["oni", "unknown"])
    if since is not None:
        wanted &= issues >= since
    given = plume_models(plume)["mean"]
    stated = given.variable.transpose("model", "issue", "lead").values[:, wanted]
    covered = np.isin(leads, PLUME_LEADS)
    values = np.full((*stated.shape[:2], PLUME_LEADS.size), np.nan)
    values[..., leads[covered] - 1] = stated[..., covered]
    types = given["model_type"].values if "model_type" in given.coords else np.full(len(values), "")
    return Members(types == "dynamical", issues[wanted], values)


def from_observations(past: Past, issues: Ints, plume_mean: Floats) -> Floats:
    """Forecasts ``(issue, lead)`` at leads 1 to 9, extended back to the seasons under way.

    The months to come run straight from the last one to the plume's first season.
    """
    observed = values_at(nino34(past), past.start, issues[:, None] + [-2, -1])
    last, first_season = observed[:, 1:], plume_mean[:, :1]
    monthly = np.column_stack([observed, (last + first_season) / 2, first_season])
    return np.column_stack([three_month_mean(monthly)[:, 1:-1], plume_mean])


@dataclass(frozen=True, eq=False)
class PlumeGaussian:
    """How a forecast of ONI becomes a prediction of the index that a `Past` names.

    ``to_roni`` is None if that index is ONI itself. An ``inflation`` is the factor by which a
    forecast's error is expected to exceed the usual one.
    """

    to_roni: "RoniConversion | None"
    errors: "ErrorCovariance"

    @classmethod
    def fit(cls, past: Past, issues: Ints, forecasts: Floats, inflation: Floats | float) -> Self:
        """Learn from earlier ``forecasts (issue, lead)`` of ONI."""
        is_oni = past.description.index == INDICES["nino34"]
        to_roni = None if is_oni else RoniConversion.fit(past)
        if to_roni:
            forecasts = to_roni.convert(past, issues, forecasts)
        errors = values_at(past.seasons, past.start, issues[:, None] + LEADS) - forecasts
        return cls(to_roni, ErrorCovariance.fit(past, issues, errors / inflation))

    def predict(self, now: Past, issue: int, mean: Floats, inflation: Floats | float) -> Prediction:
        """The prediction from the ``mean (lead)`` of a plume that came out in ``issue``."""
        if self.to_roni:
            mean = self.to_roni.convert(now, np.array([issue]), mean[None])[0]
        spread = self.errors.at(issue) * np.outer(inflation, inflation)
        size = int(np.isfinite(mean).cumprod().sum())
        first_lead = issue - now.issue + int(LEADS[0])
        return Prediction(mean[:size], spread[:size, :size], averaging=3, first_lead=first_lead)


def nino34(past: Past) -> Floats:
    """Monthly Niño 3.4 anomalies in °C on ``past.time``, whichever index is to be forecast."""
    return past.values[:, past.names.index(nino34_name(past))]


def nino34_name(past: Past) -> str:
    """The series that holds Niño 3.4."""
    index = past.description.index
    if not index or index.region != "nino34" or past.description.quantity == "standardised":
        raise InputError(
            "the plume forecasts Niño 3.4 in °C; give that series, named nino34, "
            "or the relative index, named rnino34"
        )
    if not index.relative:
        return past.names[0]
    if "nino34" not in past.names:
        raise InputError("to turn the plume into RONI, give the series nino34 beside rnino34")
    return "nino34"


def observed_oni(past: Past, targets: Ints) -> Floats:
    """Three-month means of `nino34` at the target months."""
    return values_at(three_month_mean(nino34(past)), past.start, targets)


def has_start(past: Past) -> bool:
    """Whether the months that a forecast from the plume starts from are there."""
    return bool(np.isfinite(past.values[-2:, 0] + nino34(past)[-2:]).all())


@dataclass(frozen=True, eq=False)
class RoniConversion:
    """``RONI = f(month) × (ONI − T)``, where T is the tropical mean anomaly that the two imply.

    At each lead T is regressed on its last month and its last two years, on the last Niño 3.4, and
    on ONI at the target and a season earlier, because the tropics lag the Pacific. ``slopes`` is on
    ``(lead, predictor)``, in that order, with the intercept last.
    """

    slopes: Floats

    @classmethod
    def fit(cls, past: Past) -> Self:
        targets = past.time[:, None] + LEADS
        observed = observed_oni(past, targets)
        tropics = observed - values_at(past.seasons, past.start, targets) / roni_factor(targets)
        design = cls._predictors(past, past.time, observed)
        known = np.isfinite(design.sum(-1) + tropics).all(1)
        if known.sum() < 60:
            raise InputError("to turn the plume into RONI, nino34 and rnino34 must share six years")
        slopes = np.linalg.pinv(design[known].swapaxes(0, 1), 1e-8) @ tropics[known].T[..., None]
        return cls(slopes[..., 0])

    def convert(self, now: Past, issues: Ints, oni: Floats) -> Floats:
        """RONI from forecasts ``(issue, lead)`` of ONI."""
        expected_tropics = (self._predictors(now, issues, oni) * self.slopes).sum(-1)
        return np.asarray(roni_factor(issues[:, None] + LEADS) * (oni - expected_tropics))

    @staticmethod
    def _predictors(now: Past, issues: Ints, oni: Floats) -> Floats:
        tropics = nino34(now) - now.values[:, 0] / roni_factor(now.time)
        recent = values_at(tropics, now.start, issues[:, None] + np.arange(-24, 0))
        usual = np.nansum(recent, 1) / np.isfinite(recent).sum(1).clip(1)
        last = values_at(nino34(now), now.start, issues[:, None] - 1)
        season_earlier = oni[:, (np.arange(LEADS.size) - 3).clip(0)]
        columns = recent[:, -1:], usual[:, None], last, oni, season_earlier, 1.0
        return np.stack(np.broadcast_arrays(*columns), -1)


def recency(past: Past, issues: Ints) -> Floats:
    """The weight ``(issue, 1)`` of each issue in a fit, which halves every `HALF_LIFE` months."""
    return 0.5 ** ((past.issue - issues[:, None]) / HALF_LIFE)


@dataclass(frozen=True, eq=False)
class ErrorCovariance:
    """How wrong forecasts from the plume have been, in °C².

    ``variance = v(lead) × exp(a cos θ + b sin θ)``, where θ is the target's time of year, with
    one correlation between leads for all seasons. ``usual (lead, lead)`` has v on its diagonal,
    and ``harmonic`` is (a, b).
    """

    usual: Floats
    harmonic: Floats

    @classmethod
    def fit(cls, past: Past, issues: Ints, errors: Floats) -> Self:
        """Learn from ``errors (issue, lead)``. They are taken about zero, so a bias counts.

        Until `ENOUGH_ISSUES` are verified, those of damped persistence make up the number.
        """
        verified = np.isfinite(errors)
        weights = recency(past, issues) * verified
        lacking = (ENOUGH_ISSUES - verified.sum(0)).clip(0)
        if lacking.any():
            starts, stand_ins = _persistence_errors(past)
            issues = np.append(issues, starts)
            errors = np.vstack([errors, stand_ins])
            weights = np.vstack([weights, np.broadcast_to(lacking / starts.size, stand_ins.shape)])
        errors = np.nan_to_num(errors)
        cycle = _annual_cycle(issues[:, None] + LEADS)

        def variance(values: Floats) -> Floats:
            return np.maximum(np.average(values**2, 0, weights), 1e-6)

        ahead = weights * (LEADS > 0)  # seasons under way are mostly observed, and vary less
        excess = ahead * (errors**2 / variance(errors) - 1)
        harmonic = 2 * np.tensordot(excess, cycle) / ahead.sum()
        without_cycle = errors / np.exp(cycle @ harmonic / 2)
        products = (weights**0.5 * without_cycle).T @ (weights**0.5 * without_cycle)
        products += 1e-9 * np.eye(LEADS.size)
        rescale = np.sqrt(variance(without_cycle) / products.diagonal())

        return cls(products * np.outer(rescale, rescale), harmonic)

    def at(self, issue: int) -> Floats:
        """The covariance ``(lead, lead)`` of a forecast that is issued in that month."""
        width = np.exp(_annual_cycle(issue + LEADS) @ self.harmonic / 2)
        return np.asarray(self.usual * np.outer(width, width))


def _annual_cycle(targets: Ints) -> Floats:
    angle = 2 * np.pi * targets / 12
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def _persistence_errors(past: Past) -> tuple[Ints, Floats]:
    """Each start in the record, and the errors of regressing its seasons on the last month."""
    starts = past.time[:, None]
    outcome = values_at(past.seasons, past.start, starts + LEADS)
    last = values_at(past.values[:, 0], past.start, starts - 1)
    known = np.isfinite(outcome + last).all(1)
    outcome, last = outcome[known], last[known]
    return past.time[known], outcome - last @ np.linalg.lstsq(last, outcome)[0]
