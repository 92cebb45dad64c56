"""The plume's dynamical models, corrected by their record and blended with a statistical one."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.seasons import three_month_mean
from ensokit.ensembles.members import mean_of
from ensokit.forecasting.models import adjustments
from ensokit.forecasting.models.multivariate import FittedMultivariate, Multivariate
from ensokit.forecasting.models.plume import (
    LEADS,
    PLUME_LEADS,
    Members,
    PlumeGaussian,
    from_observations,
    has_start,
    members,
    nino34,
    nino34_name,
    observed_oni,
    recency,
)
from ensokit.forecasting.nowcast.readings import offsets, usual_offset
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.forecasting.start import with_start_error

MONTHS_OLD = 1  # at most, of the plume that is used
# Of two parts that are equally sure, the dynamical one gets two thirds, as in IRI's own mean. It
# is many models with errors from real time; the other is one, and is only cross-validated.
PLUME_WEIGHT = 2
ERROR_CORRELATION = 0.75  # of the two parts; assumed, since twenty years cannot measure it
ROUGHNESS = 0.1  # °C: the part of a difference between them that no smooth path need follow
HANDOVER = 6  # months after the plume's last season, in which the widths return to the model's own

OVERLAP = LEADS + 2.0  # about this many issues in a row share one error
PRIOR_CASES = 5  # independent cases' worth of prior evidence that no correction is needed
LEAST_ISSUES = 48  # a shorter record holds one or two events, and its corrections do harm
USUAL_GAP = 0.2  # °C; a gap of this size is half noise
LASTING = 12  # months in which a gap fades to 1/e
GAP_MONTHS = 3


@dataclass(frozen=True)
class Consolidated:
    """The best forecast at hand: the plume's dynamical models, blended with `Multivariate`.

    The dynamical mean is anchored to the observed record and corrected by its own past errors.
    The statistical model's months are then drawn towards it, each part weighted by the inverse of
    its error variance, and the plume twice. Until a month's plume is out, that of the month
    before is used.

    Examples
    --------
    A plume of one model that forecasts 1 °C throughout:

    >>> cases = {"model": ["mine"], "issue": ["2015-06"], "lead": range(1, 10)}
    >>> plume = ek.as_forecast(xr.DataArray(np.ones((1, 1, 9)), cases), target_index="oni")
    >>> june, inputs = ek.PastOnly("2015-06", "2015-06"), {"plume": plume}
    >>> forecast = ek.hindcast(ek.Consolidated(), ek.load("nino34"), split=june, inputs=inputs)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    0.9
    """

    requires: ClassVar[tuple[str, ...]] = ("plume",)
    accepts: ClassVar[tuple[str, ...]] = ("weekly",)
    months_old: ClassVar[int] = MONTHS_OLD

    def fit(self, past: Past) -> "FittedConsolidated":
        earlier = members(past)
        path, _ = _anchored(past, earlier)
        correction = PlumeCorrection.fit(past, earlier.issues, path)
        return FittedConsolidated(Multivariate().fit(past), correction)


@dataclass(frozen=True, eq=False)
class Parts:
    """The two forecasts that are blended: one of months, and one of seasons from lead 1.

    ``anchor`` is what was taken off the plume's first season, in °C, for its basis.
    """

    statistical: Prediction
    plume: Prediction
    plume_issue: int
    anchor: float

    @property
    def seasons_of_months(self) -> Floats:
        """The weights ``(plume's lead, month)`` that average the statistical months to seasons."""
        own = self.statistical
        return three_month_mean(np.eye(own.mean.size), axis=0)[self.plume.leads - own.first_lead]

    @property
    def plume_weight(self) -> Floats:
        """The plume's share of the blend, at each of its leads."""
        window = self.seasons_of_months
        variance = (window @ self.statistical.covariance @ window.T).diagonal()
        return np.asarray(variance / (variance + self.plume.sd**2 / PLUME_WEIGHT))


@dataclass(frozen=True, eq=False)
class FittedConsolidated:
    """What `Consolidated` has learnt: its ``statistical`` model and the plume's ``correction``."""

    statistical: FittedMultivariate
    correction: "PlumeCorrection"

    def __call__(self, now: Past) -> Prediction | None:
        parts = self.parts(now)
        return blended(parts) if parts else None

    def parts(self, now: Past) -> Parts | None:
        """The two forecasts and their weights; None if the issue lacks a plume or a start."""
        now = now.bridged()
        newest = members(now, since=now.issue - MONTHS_OLD - 1)  # one more shows its revision
        path, bias = _anchored(now, newest)
        usable = (newest.issues >= now.issue - MONTHS_OLD) & np.isfinite(path[:, LEADS <= 2]).all(1)
        if not (usable.any() and has_start(now)):
            return None
        row = np.flatnonzero(usable)[-1]
        issue = int(newest.issues[row])
        predictors = error_predictors(newest.issues, path)[row]
        plume = self.correction.predict(now, issue, path[row], predictors)
        ahead = plume.leads >= 1
        mean, doubt = plume.mean[ahead], bias[row, : ahead.size][ahead] / 2
        width = adjustments.width_factor(mean)
        covariance = plume.covariance[np.ix_(ahead, ahead)] * np.outer(width, width)
        plume = Prediction(mean, covariance + np.outer(doubt, doubt), averaging=3, first_lead=1)
        months = with_start_error(self.statistical, now)
        if months is None:
            return None
        return Parts(months, adjustments.beyond_record(plume, now.seasons), issue, 2 * doubt[0])


def blended(parts: Parts) -> Prediction:
    """The statistical months, moved and scaled so that their seasons are the blend of both parts.

    The months move in the way that the model's own errors make likeliest. Observed months
    therefore stay as they are, and a difference is carried on beyond the plume without a jump.
    """
    own, plume = parts.statistical, parts.plume
    window, share = parts.seasons_of_months, parts.plume_weight
    covariance = window @ own.covariance @ window.T
    own_sd = np.sqrt(covariance.diagonal())
    roughness = ROUGHNESS**2 * np.eye(share.size)
    difference = share * (plume.mean - window @ own.mean)
    shift = own.covariance @ window.T @ np.linalg.solve(covariance + roughness, difference)

    from_own, from_plume = (1 - share) * own_sd, share * plume.sd
    sd = np.sqrt(from_own**2 + from_plume**2 + 2 * ERROR_CORRELATION * from_own * from_plume)
    leads = [-1, *plume.leads, plume.leads[-1] + HANDOVER]
    scale = np.interp(own.leads, leads, [1, *(sd / own_sd), 1])
    return replace(own, mean=own.mean + shift, covariance=own.covariance * np.outer(scale, scale))


def dynamical_mean(plume: Members) -> Floats:
    """The mean ``(issue, lead)`` of the dynamical models, or of all in an issue that has none.

    A model that stops early is carried on by the others' steps, so that the mean does not jump.
    """
    steps = mean_of(np.diff(plume.values), 0)
    values = plume.values.copy()
    for lead in range(1, PLUME_LEADS.size):
        carried = values[..., lead - 1] + steps[:, lead - 1]
        values[..., lead] = np.where(np.isnan(values[..., lead]), carried, values[..., lead])
    dynamical = mean_of(values, 0, plume.dynamical[:, None, None].astype(np.float64))
    return np.where(np.isnan(dynamical), mean_of(values, 0), dynamical)


def _anchored(past: Past, plume: Members) -> tuple[Floats, Floats]:
    """The dynamical mean ``(issue, lead)`` on the basis of the record, and what that took off."""
    bias = warm_bias(past, plume.issues)
    return from_observations(past, plume.issues, dynamical_mean(plume) - bias[:, LEADS > 0]), bias


def error_predictors(issues: Ints, plume_mean: Floats) -> Floats:
    """What foretells the error of each ``plume_mean``, on ``(issue, lead, predictor)``.

    Each is divided by its typical size in °C, so that one penalty suits them all. There is no
    constant: the plume's mean error in one decade has said nothing of the next.
    """
    spring = np.sin(2 * np.pi * (issues[:, None] + LEADS) / 12)  # 1 in April, -1 in October
    revision = np.full_like(plume_mean, np.nan)
    follows = np.flatnonzero(np.diff(issues) == 1) + 1
    change = plume_mean[follows, :-1] - plume_mean[follows - 1, 1:]
    revision[follows] = change[:, LEADS.clip(1, 8) + 1]
    predictors = (
        plume_mean / 0.8,
        plume_mean * spring / 0.5,  # models carry events too far into spring
        revision / 0.15,  # a consensus is slow to change its mind
    )
    return np.nan_to_num(np.stack(predictors, -1))


@dataclass(frozen=True, eq=False)
class PlumeCorrection:
    """A ridge regression of the plume's error on its `error_predictors`, at each lead.

    ``slopes`` is on ``(lead, predictor)``, and ``inverse`` is that of each lead's normal matrix.
    """

    slopes: Floats
    inverse: Floats
    gaussian: PlumeGaussian

    @classmethod
    def fit(cls, past: Past, issues: Ints, plume_mean: Floats) -> Self:
        """Learn from the earlier ``plume_mean (issue, lead)`` of ONI.

        Widths come from each year's errors under a fit to the other years.
        """
        errors = observed_oni(past, issues[:, None] + LEADS) - plume_mean
        verified = np.isfinite(errors)
        trusted = verified.sum(0).max() >= LEAST_ISSUES
        predictors = error_predictors(issues, plume_mean) * trusted
        weighted = (recency(past, issues) * verified)[..., None] * predictors
        # Years run from March, when one event gives way to the next.
        years, year = np.unique(months.year(issues - 2), return_inverse=True)
        in_year = np.eye(years.size)[:, year]
        gram = np.tensordot(in_year, weighted[..., None] * predictors[..., None, :], 1)
        moment = np.tensordot(in_year, weighted * np.nan_to_num(errors)[..., None], 1)[..., None]
        normal = gram.sum(0) + PRIOR_CASES * OVERLAP[:, None, None] * np.eye(predictors.shape[-1])
        inverse = np.linalg.inv(normal) * trusted
        slopes = (inverse @ moment.sum(0))[..., 0]
        without_year = np.linalg.solve(normal - gram, moment.sum(0) - moment)[..., 0]
        held_out = plume_mean + (predictors * without_year[year]).sum(-1)
        gaussian = PlumeGaussian.fit(past, issues, held_out, _inflation(predictors, inverse))
        return cls(slopes, inverse, gaussian)

    def predict(self, now: Past, issue: int, plume_mean: Floats, predictors: Floats) -> Prediction:
        """The corrected seasons, from one ``plume_mean (lead)`` and its `error_predictors`."""
        corrected = plume_mean + (predictors * self.slopes).sum(-1)
        return self.gaussian.predict(now, issue, corrected, _inflation(predictors, self.inverse))


def _inflation(predictors: Floats, inverse: Floats) -> Floats:
    """``√(1 + OVERLAP × h)`` for the leverage h, so an unprecedented plume gets a wide range."""
    leverage = (predictors[..., None, :] @ inverse @ predictors[..., None])[..., 0, 0]
    return np.asarray(np.sqrt(1 + OVERLAP * leverage))


def warm_bias(past: Past, issues: Ints) -> Floats:
    """By how much ``(issue, lead)`` the plume's basis is expected to be warmer than the record.

    The gap D is OISST less the record, beyond what is usual for the time of year, over the last
    `GAP_MONTHS` that both held. ``D³ / (D² + USUAL_GAP²)`` of it counts, and fades.
    """
    gaps = []
    for reading in past.readings.get(nino34_name(past), ()):
        if reading.is_oisst and reading.averaging == 1 and not reading.is_converted:
            offset = offsets(nino34(past), past.start, reading, past.time)
            usual = usual_offset(offset, past.time)
            if usual is not None:
                gaps.append(usual[past.time % 12] - offset)
    if not gaps:
        return np.zeros((issues.size, LEADS.size))
    gap = mean_of(np.array(gaps), 0)
    shared = past.time[np.isfinite(gap)]
    last = shared.searchsorted(issues)[:, None] - np.arange(1, GAP_MONTHS + 1)
    recent = np.where(last >= 0, gap[shared[last.clip(0)] - past.start], 0).mean(1)
    age = (issues - 1 - shared[last[:, 0].clip(0)]).clip(0)
    counted = recent**3 / (recent**2 + USUAL_GAP**2)
    return np.asarray(counted[:, None] * np.exp(-(age[:, None] + LEADS) / LASTING))
