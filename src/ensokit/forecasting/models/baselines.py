"""The forecasts that any model must beat: climatology, persistence and periodic autoregression."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError
from ensokit.evolution.recursion import regress, response
from ensokit.evolution.segments import segments
from ensokit.forecasting.protocol import HORIZON, Forecaster, Past, Prediction

LEAST_TRAJECTORIES = 5
# Longer than any observed record, and a bound on the cost of a fit to a long simulation.
TRAINING_YEARS = 200


@dataclass(frozen=True)
class Climatology:
    """The mean and covariance of the last 30 trajectories that began in the same month.

    Examples
    --------
    >>> june = ek.PastOnly("2015-06", "2015-06")
    >>> forecast = ek.hindcast(ek.Climatology(), ek.load("nino34"), split=june)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    -0.1
    """

    years: ClassVar[int] = TRAINING_YEARS

    def fit(self, past: Past) -> "FittedClimatology":
        paths = [rows[-30:, 1:] for rows in _trajectories(past)]
        return FittedClimatology([Prediction(rows.mean(0), np.cov(rows.T)) for rows in paths])


@dataclass(frozen=True, eq=False)
class FittedClimatology:
    """The prediction for each issue month, from January."""

    by_month: list[Prediction]

    def __call__(self, now: Past) -> Prediction:
        return self.by_month[now.issue % 12]


@dataclass(frozen=True)
class Persistence:
    """The last month's anomaly at every lead, with the errors that this rule has made so far.

    Examples
    --------
    >>> june = ek.PastOnly("2015-06", "2015-06")
    >>> forecast = ek.hindcast(ek.Persistence(), ek.load("nino34"), split=june)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    1.1
    """

    years: ClassVar[int] = TRAINING_YEARS

    def fit(self, past: Past) -> "FittedPersistence":
        errors = [rows[:, 1:] - rows[:, :1] for rows in _trajectories(past)]
        return FittedPersistence(np.array([rows.T @ rows / len(rows) for rows in errors]))


@dataclass(frozen=True, eq=False)
class FittedPersistence:
    """The ``covariance (issue month, lead, lead)`` of the errors of persistence."""

    covariance: Floats

    def __call__(self, now: Past) -> Prediction | None:
        mean = np.full(HORIZON, now.values[-1, 0])
        return None if np.isnan(mean[0]) else Prediction(mean, self.covariance[now.issue % 12])


@dataclass(frozen=True)
class PeriodicAR:
    """``y(t) = Σₖ aₖ(m) y(t−k) + c(m) + ε(t)``, fitted by least squares for each calendar month.

    Parameters
    ----------
    order
        The number of earlier months, from 1 to 12.

    References
    ----------
    Tippett and L'Heureux (2020), eqs. 4 and 5.

    Examples
    --------
    >>> june = ek.PastOnly("2015-06", "2015-06")
    >>> forecast = ek.hindcast(ek.PeriodicAR(order=2), ek.load("nino34"), split=june)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    0.9
    """

    order: int = 2
    years: ClassVar[int] = TRAINING_YEARS

    def fit(self, past: Past) -> Forecaster:
        if not 1 <= self.order <= 12:
            raise InputError("the order of an autoregression must be between 1 and 12")
        past = past.last_years(self.years)
        fitted = regress(past.values[:, 0], past.start, self.order)
        if np.isnan(fitted.noise_variance).any():
            raise _too_short(past)
        target_month = (np.arange(12)[:, None] + np.arange(HORIZON)) % 12  # (issue month, lead)
        effect = response(fitted.coefficients[target_month[:, :12]], HORIZON)[:, self.order :]
        of_start, of_shocks = np.split(effect, [self.order], -1)
        constant = (of_shocks * fitted.intercept[target_month][:, None]).sum(-1)
        covariance = (of_shocks * fitted.noise_variance[target_month][:, None]) @ of_shocks.mT
        return FittedAR(
            fitted.coefficients,
            fitted.intercept,
            fitted.noise_variance,
            of_start,
            constant,
            covariance,
        )


@dataclass(frozen=True, eq=False)
class FittedAR:
    """The parameters by calendar month from January, and the forecast's by issue month."""

    coefficients: Floats
    intercept: Floats
    noise_variance: Floats
    response: Floats
    constant: Floats
    covariance: Floats

    def __call__(self, now: Past) -> Prediction | None:
        month, order = now.issue % 12, self.response.shape[-1]
        mean = self.response[month] @ now.values[-order:, 0] + self.constant[month]
        return None if np.isnan(mean[0]) else Prediction(mean, self.covariance[month])


def _trajectories(past: Past) -> list[Floats]:
    """For each issue month, the complete past cases ``(year, last observation and every lead)``."""
    past = past.last_years(TRAINING_YEARS)
    by_month = []
    for month in range(12):
        rows, _ = segments(past.values[:, 0], past.start, (month - 1) % 12 + 1, HORIZON + 1)
        by_month.append(rows[~np.isnan(rows).any(1)])
    if min(map(len, by_month)) < LEAST_TRAJECTORIES:
        raise _too_short(past)
    return by_month


def _too_short(past: Past) -> InputError:
    return InputError(
        f"the index before {months.label(past.issue)} is too short, broken or flat for this "
        "model; start the hindcast later"
    )
