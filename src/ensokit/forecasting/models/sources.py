"""The sources of a consolidation: other centres' forecasts, put on the basis of the record."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.seasons import three_month_mean
from ensokit.core.series import index_name
from ensokit.ensembles.drift import breaks
from ensokit.ensembles.members import FEWEST_YEARS, ensemble_mean, is_standardised, mean_of
from ensokit.ensembles.starts import FEWEST_FOR_CLIMATOLOGY
from ensokit.forecasting.models.plume import (
    LEADS,
    Members,
    from_observations,
    leads_of,
    members,
    nino34_name,
    recency,
)
from ensokit.forecasting.nowcast.readings import offsets, usual_offset
from ensokit.forecasting.protocol import HORIZON, Past

USUAL_GAP = 0.2  # °C; a gap of this size is half noise
LASTING = 12  # months in which a gap fades to 1/e
GAP_MONTHS = 3
START_MEMORY = 6  # months in which an ensemble's error at its start is expected to fade to 1/e
IMPLAUSIBLE = 6  # standard deviations of the observed change; about 1.5 °C in a month of Niño 3.4
SCALE_YEARS = 50  # of the record, whose standard deviations turn standardised values into °C


class Paths(NamedTuple):
    """A source's ``mean (issue, lead)`` of seasons in °C, from lead -1.

    ``predictors (issue, lead, predictor)`` may foretell its error. Each is divided by its typical
    size, so that one penalty suits them all. ``stages`` are the means that it was made from.
    """

    issues: Ints
    mean: Floats
    predictors: Floats
    stages: dict[str, Floats]


@dataclass(frozen=True)
class PlumeSource:
    """The mean of the plume's dynamical models, anchored to the series ``basis``."""

    basis: str
    starts_per_year: ClassVar[int] = 12

    @classmethod
    def fit(cls, past: Past) -> tuple[Self, Paths]:
        """The source, and its earlier forecasts."""
        source = cls(nino34_name(past))
        return source, source.paths(past)

    def paths(self, past: Past, since: int | None = None) -> Paths:
        """The forecasts from the issue ``since`` on."""
        plume = members(past, since=since)
        issues, dynamical = plume.issues, dynamical_mean(plume)
        anchored = dynamical - warm_bias(past, issues)[:, LEADS > 0]
        means = {
            "published": mean_of(plume.values, 0),
            "dynamical": dynamical,
            "anchored": anchored,
        }
        stages = {
            name: from_observations(past, self.basis, issues, mean) for name, mean in means.items()
        }
        mean = stages["anchored"]
        revision = np.full_like(mean, np.nan)
        follows = np.flatnonzero(np.diff(issues) == 1) + 1
        change = mean[follows, :-1] - mean[follows - 1, 1:]
        revision[follows] = change[:, LEADS.clip(1, 8) + 1]
        # There is no constant: the plume's mean error in one decade has said nothing of the next.
        predictors = mean / 0.8, revision / 0.15  # a consensus is slow to change its mind
        return Paths(issues, mean, np.nan_to_num(np.stack(predictors, -1)), stages)


def dynamical_mean(plume: Members) -> Floats:
    """The mean ``(issue, lead)`` of the dynamical models, or of all in an issue that has none."""
    values = carried_on(plume.values)
    dynamical = mean_of(values, 0, plume.dynamical[:, None, None].astype(np.float64))
    return np.where(np.isnan(dynamical), mean_of(values, 0), dynamical)


def carried_on(values: Floats) -> Floats:
    """Models ``(model, issue, lead)``, where one that stops early takes the others' steps.

    Their mean then does not jump.
    """
    steps = mean_of(np.diff(values), 0)
    values = values.copy()
    for lead in range(1, values.shape[-1]):
        carried = values[..., lead - 1] + steps[:, lead - 1]
        values[..., lead] = np.where(np.isnan(values[..., lead]), carried, values[..., lead])
    return values


def warm_bias(past: Past, issues: Ints) -> Floats:
    """By how much ``(issue, lead)`` the plume's basis is expected to be warmer than the record.

    The gap D is OISST minus the record, beyond what is usual for the time of year, over the last
    `GAP_MONTHS` that both held. ``D³ / (D² + USUAL_GAP²)`` of it counts, and fades.
    """
    gaps, name = [], nino34_name(past)
    for reading in past.readings.get(name, ()):
        if reading.is_oisst and reading.averaging == 1 and not reading.is_converted:
            offset = offsets(past.column(name), past.start, reading, past.time)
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


@dataclass(frozen=True, eq=False)
class EnsembleSource:
    """The mean of the models in the input ``name``, each without its drift from ``basis``.

    ``scale (calendar month)`` turns the values into °C. ``drift (model, start, lead)`` is the mean
    error from each of 12 start months, and from 12 more after a model's break in ``breaks``.
    A start counts once ``least_models`` have given it.
    """

    name: str
    basis: str
    averaging: int
    scale: Floats
    breaks: Ints
    drift: Floats
    least_models: float
    starts_per_year: int

    @classmethod
    def fit(cls, past: Past, name: str) -> tuple[Self, Paths] | None:
        """The source and its earlier forecasts, each without the drift of the other years.

        None until `FEWEST_YEARS` of it are verified.
        """
        data = _ensemble(past, name)
        basis, averaging = _basis(past, name, data), describe(data).averaging or 1
        issues, leads, values = _model_means(data)
        if not leads.size or leads[-1] + averaging // 2 < 2:
            raise InputError(f"{name} is too short for a season; give it up to lead 2 at least")
        record = past.column(basis)
        record = three_month_mean(record) if averaging == 3 else record
        targets = issues[:, None] + leads
        scale = _monthly_sd(record, past.time) if is_standardised(data) else np.ones(12)
        values = values * scale[targets % 12]
        errors = values - values_at(record, past.start, targets)
        verified = np.isfinite(errors)
        if np.unique(months.year(issues[verified.any((0, 2))])).size < FEWEST_YEARS:
            return None

        with collect_notes():  # it would be repeated at every fit
            second_from = breaks(data, "known").reshape(-1)
        in_start = np.eye(24)[_start(issues, second_from)]  # (model, issue, start)
        weights = recency(past, issues) * verified
        own = np.stack([weights * np.nan_to_num(errors), weights, verified])
        of_all_years = in_start.mT @ own
        models = verified.any(2).sum(0)
        source = cls(
            name,
            basis,
            averaging,
            scale,
            second_from,
            drift=_mean_error(*of_all_years),
            least_models=np.median(models[models > 0]) / 2,
            starts_per_year=np.unique(issues[models > 0] % 12).size,
        )
        anomalies = values - _mean_error(*(in_start @ of_all_years - own))
        return source, source._paths(past, issues, leads, anomalies)

    def paths(self, past: Past, since: int | None = None) -> Paths:
        """The forecasts from the issue ``since`` on."""
        issues, leads, values = _model_means(past.inputs[self.name], since)
        drift = np.take_along_axis(self.drift, _start(issues, self.breaks)[..., None], 1)
        anomalies = values * self.scale[(issues[:, None] + leads) % 12] - drift
        return self._paths(past, issues, leads, self._plausible(past, issues, leads, anomalies))

    def _plausible(self, past: Past, issues: Ints, leads: Ints, anomalies: Floats) -> Floats:
        """NaN for a start that is further from the last observed month than the ocean moves.

        It is in other units or on another base than its hindcasts, or its run has failed.
        """
        record, months_on = past.column(self.basis), leads[0] + 1
        usual_change = np.nanstd(record[months_on:] - record[:-months_on])
        change = anomalies[..., :1] - values_at(record, past.start, issues[:, None] - 1)
        return np.where(np.abs(change) > IMPLAUSIBLE * usual_change, np.nan, anomalies)

    def _paths(self, past: Past, issues: Ints, leads: Ints, anomalies: Floats) -> Paths:
        mean = mean_of(carried_on(anomalies), 0)
        mean[np.isfinite(anomalies[..., 0]).sum(0) < self.least_models] = np.nan
        seasons = from_observations(past, self.basis, issues, mean, int(leads[0]), self.averaging)
        start_error = mean[:, :1] - values_at(
            past.column(self.basis), past.start, issues[:, None] - 1
        )
        fading = np.exp(-leads_of(seasons).clip(0) / START_MEMORY)
        predictors = seasons / 0.8, start_error * fading / 0.25
        return Paths(issues, seasons, np.nan_to_num(np.stack(predictors, -1)), {})


Source = PlumeSource | EnsembleSource


def is_source(data: xr.Dataset | xr.DataArray) -> bool:
    """Whether an input is a forecast of values, in the standard form."""
    is_forecast = isinstance(data, xr.Dataset) and {"issue", "lead"} <= set(data.dims)
    return is_forecast and ("mean" in data or "members" in data)


def _ensemble(past: Past, name: str) -> xr.Dataset:
    data = past.inputs.get(name)
    if not (isinstance(data, xr.Dataset) and is_source(data)):
        raise InputError(
            f"this model needs the ensemble {name}; put what ek.read_ensemble gives among the "
            "inputs, under that name"
        )
    return data


def _basis(past: Past, name: str, data: xr.Dataset | xr.DataArray) -> str:
    """The observed series that an ensemble forecasts. One that names no index is a plain one."""
    own, wanted = describe(data).index, past.description.index
    is_relative = bool(own and own.relative)
    if own and wanted and (own.region != wanted.region or is_relative > wanted.relative):
        raise InputError(
            f"{name} forecasts {index_name(data)}, so it cannot join a forecast of {wanted.title}; "
            "add an ensemble of that index, or forecast this one's"
        )
    return nino34_name(past) if wanted and wanted.relative > is_relative else past.names[0]


def _model_means(
    data: xr.Dataset | xr.DataArray, since: int | None = None
) -> tuple[Ints, Ints, Floats]:
    """The issues, the consecutive leads from 0 on, and the means ``(model, issue, lead)``."""
    assert isinstance(data, xr.Dataset)
    issues, given = months.ordinals(data["issue"].values), data["lead"].values
    leads = np.arange(max(given.min(), 0), min(given.max() + 1, HORIZON - 1))
    means = ensemble_mean(data).values
    means = means.reshape(np.prod(means.shape[:-2], dtype=int), *means.shape[-2:])
    wanted = issues >= (-np.inf if since is None else since)
    values = np.full((len(means), wanted.sum(), leads.size), np.nan)
    values[..., np.isin(leads, given)] = means[:, wanted][..., np.isin(given, leads)]
    return issues[wanted], leads, values


def _start(issues: Ints, second_from: Ints) -> Ints:
    """Which of the 24 drifts each ``(model, issue)`` takes."""
    return np.asarray(issues % 12 + 12 * (issues >= second_from[:, None]))


def _mean_error(total: Floats, weight: Floats, years: Floats) -> Floats:
    return np.asarray(total / np.where(years >= FEWEST_FOR_CLIMATOLOGY, weight, np.nan))


def _monthly_sd(record: Floats, time: Ints) -> Floats:
    recent = slice(-12 * SCALE_YEARS, None)
    return np.array([np.nanstd(record[recent][time[recent] % 12 == month]) for month in range(12)])
