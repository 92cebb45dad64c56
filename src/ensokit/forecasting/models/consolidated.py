"""One forecast from a statistical model and any number of other centres' forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.indices import Index
from ensokit.core.seasons import three_month_mean
from ensokit.forecasting.models.calibration import (
    MONTHS_OLD,
    Calibration,
    SourceForecast,
    error_correlation,
)
from ensokit.forecasting.models.multivariate import FittedMultivariate, Multivariate
from ensokit.forecasting.models.plume import has_start
from ensokit.forecasting.models.sources import EnsembleSource, PlumeSource, is_source
from ensokit.forecasting.protocol import Inputs, Past, Prediction
from ensokit.forecasting.start import with_start_error

PLUME, STATISTICAL = "plume", "statistical"
# Of two parts that are equally sure, the dynamical one gets two thirds, as in IRI's own mean.
DYNAMICAL_WEIGHT = 2
ERROR_CORRELATION = 0.75  # of any two parts, unless their shared past shows that it is greater
ROUGHNESS = 0.1  # °C: the part of a difference between them that no smooth path need follow
CONFLICT = 4  # standard deviations, beyond which a difference between parts widens the range
HANDOVER = 6  # months after a source's last season, in which its influence fades


@dataclass(frozen=True)
class Consolidated:
    """The best forecast at hand: `Multivariate`, blended with the plume and any ensembles.

    Each source is calibrated on its own earlier forecasts, in mean and spread. At each lead the
    parts are weighted by the inverse of their error variances. A source that has not beaten
    persistence gets no weight, and sources that make the same errors share one. Until a source's
    forecast of a month is out, that of the month before is used.

    Parameters
    ----------
    sources
        The names of the inputs to blend: ``plume`` is IRI's plume, and any other is an ensemble
        with at least eight years of hindcasts. An issue needs one of them.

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

    sources: tuple[str, ...] = (PLUME,)
    accepts: ClassVar[tuple[str, ...]] = ("weekly",)
    months_old: ClassVar[int] = MONTHS_OLD

    def __post_init__(self) -> None:
        names = [self.sources] if isinstance(self.sources, str) else self.sources
        object.__setattr__(self, "sources", tuple(dict.fromkeys(names)))
        if not self.sources or {STATISTICAL, *self.accepts} & set(self.sources):
            raise InputError("name one source or more, and call none statistical or weekly")

    @property
    def requires(self) -> tuple[str, ...]:
        return self.sources

    def fit(self, past: Past) -> "FittedConsolidated":
        calibrations = {}
        for name in self.sources:
            fitted = PlumeSource.fit(past) if name == PLUME else EnsembleSource.fit(past, name)
            if fitted:
                calibrations[name] = Calibration.fit(past, *fitted)
        pairs = [
            error_correlation(a, b) for a in calibrations.values() for b in calibrations.values()
        ]
        correlation = np.reshape(pairs, (len(calibrations),) * 2).clip(ERROR_CORRELATION, 1)
        return FittedConsolidated(Multivariate().fit(past), calibrations, correlation)


def sources_among(inputs: Inputs, index: Index | None) -> tuple[str, ...]:
    """The inputs that `Consolidated` can blend. The plume is of Niño 3.4 alone."""
    names = [name for name, data in inputs.items() if is_source(data)]
    return tuple(name for name in names if name != PLUME or (index and index.region == "nino34"))


@dataclass(frozen=True, eq=False)
class FittedConsolidated:
    """What `Consolidated` has learnt: its ``statistical`` model, and each source's calibration.

    ``correlation (source, source)`` is that of the sources' errors.
    """

    statistical: FittedMultivariate
    calibrations: Mapping[str, Calibration]
    correlation: Floats

    def __call__(self, now: Past) -> "Blend | None":
        now = now.bridged()
        forecasts = {
            name: forecast
            for name, own in self.calibrations.items()
            if has_start(now, own.source.basis) and (forecast := own.forecast(now))
        }
        statistical = with_start_error(self.statistical, now) if forecasts else None
        if statistical is None:
            return None
        used = np.isin(list(self.calibrations), list(forecasts))
        return Blend(statistical, forecasts, self.correlation[np.ix_(used, used)])


class Blend(Prediction):
    """The ``statistical`` months, moved and scaled so that their seasons are the parts' blend.

    The months move in the way that the model's own errors make likeliest. Observed months
    therefore stay as they are, and a difference is carried on beyond the sources without a jump.

    ``parts`` names the statistical model and then the ``sources``. Their ``weights``, ``means``
    and ``sds`` are on ``(part, season)``, at the ``season_leads``; the last two are NaN beyond a
    source's end.
    """

    statistical: Prediction
    sources: Mapping[str, SourceForecast]
    parts: tuple[str, ...]
    season_leads: Ints
    weights: Floats
    means: Floats
    sds: Floats

    def __init__(
        self, statistical: Prediction, sources: Mapping[str, SourceForecast], correlation: Floats
    ) -> None:
        own, others = statistical, sources.values()
        leads = np.arange(1, max(one.seasons.leads[-1] for one in others) + 1)
        window = three_month_mean(np.eye(own.mean.size), axis=0)[leads - own.first_lead]
        covariance = window @ own.covariance @ window.T
        own_mean, own_sd = window @ own.mean, np.sqrt(covariance.diagonal())
        means = np.array([own_mean, *(values_at(one.seasons.mean, 1, leads) for one in others)])
        sds = np.array([own_sd, *(values_at(one.seasons.sd, 1, leads) for one in others)])
        merits = np.nan_to_num([values_at(one.merit, 1, leads) for one in others])
        weights = _weights(sds, merits, correlation)

        difference = _weighted_mean(means, weights) - own_mean
        roughness = ROUGHNESS**2 * np.eye(leads.size)
        shift = own.covariance @ window.T @ np.linalg.solve(covariance + roughness, difference)

        correlation = np.pad(correlation, (1, 0), constant_values=ERROR_CORRELATION)
        np.fill_diagonal(correlation, 1)
        shares = weights * np.nan_to_num(sds)
        variance = (shares * (correlation @ shares)).sum(0)
        sd = np.sqrt(variance + _conflict(means, sds, weights, variance))

        scale = np.interp(own.leads, [-1, *leads, leads[-1] + HANDOVER], [1, *(sd / own_sd), 1])
        super().__init__(
            own.mean + shift, own.covariance * np.outer(scale, scale), 1, own.first_lead
        )
        vars(self).update(
            statistical=statistical,
            sources=sources,
            parts=(STATISTICAL, *sources),
            season_leads=leads,
            weights=weights,
            means=means,
            sds=sds,
        )

    def table(self, issue: int) -> pd.DataFrame:
        """Each ``source``'s ``weight``, ``mean`` and ``sd`` by ``lead``, and its own ``issue``."""
        part, season = np.nonzero(np.isfinite(self.means))
        issues = np.array([issue, *(one.issue for one in self.sources.values())])
        columns = {
            "source": np.array(self.parts)[part],
            "issue": months.stamps(issues[part]),
            "target": months.stamps(issue + self.season_leads[season]),
            "lead": self.season_leads[season],
            "weight": self.weights[part, season],
            "mean": self.means[part, season],
            "sd": self.sds[part, season],
        }
        return pd.DataFrame(columns)


def mean_weights(blends: Sequence[Blend]) -> pd.DataFrame:
    """Each ``source``'s mean ``weight`` by ``lead``, and the ``issues`` at which it had any."""
    rows = [
        (part, lead, weight)
        for blend in blends
        for part, weights in zip(blend.parts, blend.weights, strict=True)
        for lead, weight in zip(blend.season_leads, weights, strict=True)
    ]
    given = pd.DataFrame(rows, columns=["source", "lead", "weight"]).query("weight > 0")
    weights = given.groupby(["source", "lead"])["weight"]
    share = weights.sum() / given.groupby("lead")["weight"].sum()
    return pd.DataFrame({"weight": share, "issues": weights.size()}).reset_index()


def _weights(sds: Floats, merits: Floats, correlation: Floats) -> Floats:
    """Weights ``(part, lead)`` that sum to one. ``merits`` and ``correlation`` are the sources'."""
    likeness = (correlation - ERROR_CORRELATION) / (1 - ERROR_CORRELATION)
    np.fill_diagonal(likeness, 0)
    copies = 1 + likeness @ merits
    prior = np.vstack([np.ones(sds.shape[1]), DYNAMICAL_WEIGHT * merits / copies])
    precision = np.nan_to_num(prior / (sds**2 + 1e-12))
    return np.asarray(precision / precision.sum(0))


def _conflict(means: Floats, sds: Floats, weights: Floats, variance: Floats) -> Floats:
    """The variance between the parts, beyond what their stated errors could explain.

    If it is above zero, one part is wrong in a way that its past did not show.
    """
    centre = np.nansum(weights * means, 0)
    between = np.nansum(weights * (means - centre) ** 2, 0)
    expected = np.nansum(weights * sds**2, 0) - variance
    return np.asarray(np.maximum(between - CONFLICT**2 * expected, 0))


def _weighted_mean(means: Floats, weights: Floats) -> Floats:
    """The mean of the parts at each lead. The step that a part leaves by ending fades slowly."""
    goes_on, means = np.isfinite(means), np.nan_to_num(means)
    blend = (weights * means).sum(0)
    for lead in range(1, blend.size):
        staying = weights[:, lead - 1] * goes_on[:, lead]
        step = blend[lead - 1] - np.average(means[:, lead - 1], weights=staying)
        blend[lead] += step * (1 - 1 / HANDOVER)
    return np.asarray(blend)
