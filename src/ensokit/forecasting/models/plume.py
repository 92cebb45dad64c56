"""IRI's recipe as a model, and the steps that every forecast from another centre's shares."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.seasons import three_month_mean
from ensokit.ensembles.members import mean_of, plume_models
from ensokit.forecasting.models.adjustments import beyond_record
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.indices.anomalies import roni_factor

LEADS = np.arange(-1, 10)
PLUME_LEADS = LEADS[LEADS > 0]

HALF_LIFE = 96  # months; the plume's models and their base periods keep being replaced
ENOUGH_YEARS = 3  # of errors, to give widths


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
        earlier, basis = members(past), nino34_name(past)
        path = from_observations(past, basis, earlier.issues, mean_of(earlier.values, 0))
        return FittedPlume(PlumeGaussian.fit(past, basis, earlier.issues, path))


@dataclass(frozen=True, eq=False)
class FittedPlume:
    """What `Plume` has learnt: the ``gaussian`` that goes with a mean of the plume."""

    gaussian: "PlumeGaussian"

    def __call__(self, now: Past) -> Prediction | None:
        newest, basis = members(now, since=now.issue), nino34_name(now)
        path = from_observations(now, basis, newest.issues, mean_of(newest.values, 0))
        if not (has_start(now, basis) and np.isfinite(path[:, 0]).any()):
            return None
        prediction = self.gaussian.predict(now, now.issue, path[0])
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
            "this model needs IRI's model plume, which was left out; in Python, give "
            'inputs={"plume": ek.load("plume")}'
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


def from_observations(
    past: Past, basis: str, issues: Ints, mean: Floats, first_lead: int = 1, averaging: int = 3
) -> Floats:
    """Seasons ``(issue, lead)`` from lead -1, of a forecast ``mean`` of the series ``basis``.

    The months to come run straight from the last observed one to the forecast's first value.
    """
    observed = values_at(past.column(basis), past.start, issues[:, None] + [-2, -1])
    last = observed[:, 1:]
    bridge = last + (mean[:, :1] - last) * np.arange(1, first_lead + 1) / (first_lead + 1)
    seasons = three_month_mean(np.column_stack([observed, bridge, mean]))[:, 1:-1]
    return seasons if averaging == 1 else np.column_stack([seasons[:, : first_lead + 1], mean])


def leads_of(seasons: Floats) -> Ints:
    """The leads along the last axis of what `from_observations` gives."""
    return np.arange(-1, seasons.shape[-1] - 1)


@dataclass(frozen=True, eq=False)
class PlumeGaussian:
    """How another centre's seasons become a prediction of the index that a `Past` names.

    ``to_roni`` is None if they are of that index itself.
    """

    to_roni: "RoniConversion | None"
    errors: "ErrorCovariance"

    @classmethod
    def fit(
        cls, past: Past, basis: str, issues: Ints, forecasts: Floats, starts_per_year: int = 12
    ) -> Self:
        """Learn from earlier ``forecasts (issue, lead)`` of the series ``basis``."""
        leads = leads_of(forecasts)
        to_roni = None if basis == past.names[0] else RoniConversion.fit(past, leads)
        if to_roni:
            forecasts = to_roni.convert(past, issues, forecasts)
        errors = values_at(past.seasons, past.start, issues[:, None] + leads) - forecasts
        return cls(to_roni, ErrorCovariance.fit(past, issues, errors, starts_per_year))

    def predict(self, now: Past, issue: int, mean: Floats) -> Prediction:
        """The prediction from the ``mean (lead)`` of a forecast that came out in ``issue``."""
        if self.to_roni:
            mean = self.to_roni.convert(now, np.array([issue]), mean[None])[0]
        spread = self.errors.at(issue)
        size = int(np.isfinite(mean).cumprod().sum())
        first_lead = issue - now.issue - 1
        return Prediction(mean[:size], spread[:size, :size], averaging=3, first_lead=first_lead)


def nino34(past: Past) -> Floats:
    """Monthly Niño 3.4 anomalies in °C on ``past.time``, whichever index is to be forecast."""
    return past.column(nino34_name(past))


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


def has_start(past: Past, basis: str) -> bool:
    """Whether the months that a forecast of the series ``basis`` starts from are there."""
    return bool(np.isfinite(past.values[-2:, 0] + past.column(basis)[-2:]).all())


@dataclass(frozen=True, eq=False)
class RoniConversion:
    """``RONI = f(month) × (ONI − T)``, where T is the tropical mean anomaly that the two imply.

    At each lead T is regressed on its last month and its last two years, on the last Niño 3.4, and
    on ONI at the target and a season earlier, because the tropics lag the Pacific. ``slopes`` is on
    ``(lead, predictor)``, in that order, with the intercept last.
    """

    slopes: Floats

    @classmethod
    def fit(cls, past: Past, leads: Ints) -> Self:
        targets = past.time[:, None] + leads
        observed = values_at(three_month_mean(nino34(past)), past.start, targets)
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
        return np.asarray(roni_factor(issues[:, None] + leads_of(oni)) * (oni - expected_tropics))

    @staticmethod
    def _predictors(now: Past, issues: Ints, oni: Floats) -> Floats:
        tropics = nino34(now) - now.values[:, 0] / roni_factor(now.time)
        recent = values_at(tropics, now.start, issues[:, None] + np.arange(-24, 0))
        usual = np.nansum(recent, 1) / np.isfinite(recent).sum(1).clip(1)
        last = values_at(nino34(now), now.start, issues[:, None] - 1)
        season_earlier = oni[:, (np.arange(oni.shape[1]) - 3).clip(0)]
        columns = recent[:, -1:], usual[:, None], last, oni, season_earlier, 1.0
        return np.stack(np.broadcast_arrays(*columns), -1)


def recency(past: Past, issues: Ints) -> Floats:
    """The weight ``(issue, 1)`` of each issue in a fit, which halves every `HALF_LIFE` months."""
    return 0.5 ** ((past.issue - issues[:, None]) / HALF_LIFE)


@dataclass(frozen=True, eq=False)
class ErrorCovariance:
    """How wrong another centre's forecasts have been, in °C².

    ``variance = v(lead) × exp(a cos θ + b sin θ)``, where θ is the target's time of year, with
    one correlation between leads for all seasons. ``usual (lead, lead)`` has v on its diagonal,
    and ``harmonic`` is (a, b).
    """

    usual: Floats
    harmonic: Floats

    @classmethod
    def fit(cls, past: Past, issues: Ints, errors: Floats, starts_per_year: int) -> Self:
        """Learn from ``errors (issue, lead)``. They are taken about zero, so a bias counts.

        Until `ENOUGH_YEARS` are verified, those of damped persistence make up the number.
        """
        verified, leads = np.isfinite(errors), leads_of(errors)
        weights = recency(past, issues) * verified
        lacking = (ENOUGH_YEARS * starts_per_year - verified.sum(0)).clip(0)
        if lacking.any():
            stand_ins = persistence_errors(past.values[:, 0], leads)
            whole = np.isfinite(stand_ins).all(1)
            starts, stand_ins = past.time[whole], stand_ins[whole]
            issues = np.append(issues, starts)
            errors = np.vstack([errors, stand_ins])
            weights = np.vstack([weights, np.broadcast_to(lacking / starts.size, stand_ins.shape)])
        errors = np.nan_to_num(errors)
        cycle = _annual_cycle(issues[:, None] + leads)

        def variance(values: Floats) -> Floats:
            return np.maximum(np.average(values**2, 0, weights), 1e-6)

        ahead = weights * (leads > 0)  # seasons under way are mostly observed, and vary less
        excess = ahead * (errors**2 / variance(errors) - 1)
        harmonic = 2 * np.tensordot(excess, cycle) / ahead.sum()
        without_cycle = errors / np.exp(cycle @ harmonic / 2)
        products = (weights**0.5 * without_cycle).T @ (weights**0.5 * without_cycle)
        products += 1e-9 * np.eye(leads.size)
        rescale = np.sqrt(variance(without_cycle) / products.diagonal())

        return cls(products * np.outer(rescale, rescale), harmonic)

    def at(self, issue: int) -> Floats:
        """The covariance ``(lead, lead)`` of a forecast that is issued in that month."""
        width = np.exp(_annual_cycle(issue + leads_of(self.usual)) @ self.harmonic / 2)
        return np.asarray(self.usual * np.outer(width, width))


def _annual_cycle(targets: Ints) -> Floats:
    angle = 2 * np.pi * targets / 12
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def persistence_errors(record: Floats, leads: Ints) -> Floats:
    """The errors ``(time, lead)`` of regressing a record's seasons on the month before an issue."""
    starts = np.arange(record.size)[:, None]
    outcome = values_at(three_month_mean(record), 0, starts + leads)
    last = values_at(record, 0, starts - 1)
    known = np.isfinite(outcome + last).all(1)
    return np.asarray(outcome - last @ np.linalg.lstsq(last[known], outcome[known])[0])
