"""A source's mean and spread, calibrated on its own earlier forecasts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints
from ensokit.core.seasons import three_month_mean
from ensokit.forecasting.models import adjustments
from ensokit.forecasting.models.plume import (
    PlumeGaussian,
    leads_of,
    persistence_errors,
    recency,
)
from ensokit.forecasting.models.sources import Paths, Source
from ensokit.forecasting.protocol import Past, Prediction

MONTHS_OLD = 1  # at most, of a source's forecast that is used
PRIOR_CASES = 5  # independent cases' worth of prior evidence that no correction is needed
LEAST_YEARS = 4  # a shorter record holds one or two events, and its corrections do harm
FULL_SKILL = 0.25  # the share of persistence's squared error that a source removes to count in full


@dataclass(frozen=True, eq=False)
class SourceForecast:
    """A source's calibrated ``seasons`` from lead 1, out of its forecast of the month ``issue``.

    ``merit`` and the ``stages`` by which its mean was reached, in °C, are on the same leads.
    """

    issue: int
    seasons: Prediction
    merit: Floats
    stages: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Calibration:
    """A ridge regression of a ``source``'s error on its predictors, at each lead from -1.

    ``slopes`` is on ``(lead, predictor)``. ``errors (issue, lead)`` are those of the ``issues``,
    each under a fit to the other years, and they give the widths of the ``gaussian``.
    ``merit (lead)`` runs from 0, if damped persistence has done as well, to 1.
    """

    source: Source
    slopes: Floats
    issues: Ints
    errors: Floats
    gaussian: PlumeGaussian
    merit: Floats

    @classmethod
    def fit(cls, past: Past, source: Source, earlier: Paths) -> Self:
        issues, leads = earlier.issues, leads_of(earlier.mean)
        record = past.column(source.basis)
        observed = values_at(three_month_mean(record), past.start, issues[:, None] + leads)
        errors = observed - earlier.mean
        verified = np.isfinite(errors)
        is_long_enough = verified.sum(0).max() >= LEAST_YEARS * source.starts_per_year
        weights = recency(past, issues) * verified * is_long_enough
        weighted = weights[..., None] * earlier.predictors
        # Years run from March, when one event gives way to the next.
        years, year = np.unique(months.year(issues - 2), return_inverse=True)
        in_year = np.eye(years.size)[:, year]
        gram = np.tensordot(in_year, weighted[..., None] * earlier.predictors[..., None, :], 1)
        moment = np.tensordot(in_year, weighted * np.nan_to_num(errors)[..., None], 1)[..., None]
        overlap = ((leads + 2) * source.starts_per_year / 12).clip(1)  # issues that share an error
        normal = gram.sum(0) + PRIOR_CASES * overlap[:, None, None] * np.eye(gram.shape[-1])
        slopes = np.linalg.solve(normal, moment.sum(0))[..., 0]
        without_year = np.linalg.solve(normal - gram, moment.sum(0) - moment)[..., 0]
        held_out = earlier.mean + (earlier.predictors * without_year[year]).sum(-1)

        errors = observed - held_out
        gaussian = PlumeGaussian.fit(past, source.basis, issues, held_out, source.starts_per_year)
        simple = values_at(persistence_errors(record, leads).T, past.start, issues).T
        return cls(source, slopes, issues, errors, gaussian, _merit(errors, simple, weights))

    def forecast(self, now: Past) -> SourceForecast | None:
        """The source's forecast of this month or else the last, if it has one."""
        newest = self.source.paths(now, now.issue - MONTHS_OLD - 1)  # one more shows its revision
        age = now.issue - newest.issues
        reach = np.isfinite(newest.mean).cumprod(1).sum(1) - 2  # the last lead
        usable = np.flatnonzero((age <= MONTHS_OLD) & (reach > age))
        if not usable.size:
            return None
        row = usable[-1]
        issue = int(newest.issues[row])
        corrected = newest.mean[row] + (newest.predictors[row] * self.slopes).sum(-1)
        whole = self.gaussian.predict(now, issue, corrected)
        ahead = slice(1 - whole.first_lead, whole.mean.size)
        stages = {name: mean[row, ahead] for name, mean in newest.stages.items()}
        stages |= {"corrected": corrected[ahead], "converted": whole.mean[ahead]}

        seasons = Prediction(whole.mean[ahead], whole.covariance[ahead, ahead], 3, first_lead=1)
        seasons = adjustments.widths_by_state(seasons, now)
        if "anchored" in stages:
            doubt = (stages["dynamical"] - stages["anchored"]) / 2
            seasons = replace(seasons, covariance=seasons.covariance + np.outer(doubt, doubt))
        seasons = adjustments.beyond_record(seasons, now.seasons)
        return SourceForecast(issue, seasons, self.merit[ahead], stages)


def _merit(errors: Floats, of_persistence: Floats, weights: Floats) -> Floats:
    """The skill over persistence in the same cases, as a share of `FULL_SKILL`; 1 with no cases."""
    paired = np.isfinite(errors + of_persistence)
    own = (weights * errors**2).sum(0, where=paired)
    reference = (weights * of_persistence**2).sum(0, where=paired)
    return np.asarray(((1 - own / (reference + 1e-12)) / FULL_SKILL).clip(0, 1))


def error_correlation(first: Calibration, second: Calibration) -> float:
    """The correlation of two sources' errors in the cases that they share, from lead 1 on.

    With under `LEAST_YEARS` in common nothing shows that they differ, and it is 1.
    """
    shared, rows, other_rows = np.intersect1d(first.issues, second.issues, return_indices=True)
    ahead = slice(2, min(first.errors.shape[1], second.errors.shape[1]))
    a, b = first.errors[rows, ahead], second.errors[other_rows, ahead]
    paired = np.isfinite(a + b)
    if np.unique(months.year(shared[paired.any(1)])).size < LEAST_YEARS:
        return 1.0
    a, b = a[paired], b[paired]
    return float(a @ b / np.sqrt((a @ a) * (b @ b) + 1e-24))
