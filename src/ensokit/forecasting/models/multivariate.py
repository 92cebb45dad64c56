"""A statistical forecast from the index and whatever other monthly series are at hand."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.lines import fit_line
from ensokit.forecasting import late_data
from ensokit.forecasting.models import adjustments, oscillator
from ensokit.forecasting.models.adjustments import STAND_INS
from ensokit.forecasting.protocol import HORIZON, Past, Prediction

HEAT_CONTENT = ("wwv", "wwv_c", "t300", "t300_c", "heat_content")
NOT_NEEDED = "only stands in for a mode"
LONGEST_DELAY = 3  # months by which a predictor may lag the index
LEAST_MONTHS = 96  # that all the series must share, each with the month after
TRAINING_YEARS = 70  # earlier observations are noisier, and would widen the short leads
LONG_RECORD = 50  # years; series with so many get a second fit, without the shorter ones
LONG_SHARE = 1 / 3
FOLDS = 4
RECENT = 6 * oscillator.MEMORY + LONGEST_DELAY  # months that a forecast looks back
# Cross-validation cannot see the climate drift; on climate simulations it is this much too sure.
WIDENING = 1.05


@dataclass(frozen=True)
class Multivariate:
    """A seasonal recharge oscillator, extended by any other series, with strong shrinkage.

    It uses each predictor's newest value, if that is at most three months behind the index, and
    is fitted with the same delay. Given the series ``tropics``, it takes the ocean's warming out of
    the SST modes. Its widths come from cross-validation within the past.

    Examples
    --------
    >>> june = ek.PastOnly("2015-06", "2015-06")
    >>> forecast = ek.hindcast(ek.Multivariate(), ek.load("oras5"), split=june)
    >>> round(forecast["mean"].sel(lead=6).item(), 1)
    2.7
    """

    accepts: ClassVar[tuple[str, ...]] = ("weekly",)
    years: ClassVar[int] = TRAINING_YEARS + 1  # the first serves series that come late

    def fit(self, past: Past) -> "FittedMultivariate":
        return FittedMultivariate(past.last_years(self.years), adjustments.has_tropics(past))


@dataclass(frozen=True, eq=False)
class FittedMultivariate:
    """What `Multivariate` has learnt from ``past``: a fit for each way that series come late."""

    past: Past = field(repr=False)
    removes_warming: bool
    _fits: dict[tuple[int, ...], list["SeriesFit"]] = field(default_factory=dict, repr=False)

    @property
    def predictors(self) -> list[str]:
        """The series that it uses, while each comes as late as at the fit."""
        return [self.past.names[k] for k in predictors(self.past, _delays(self.past))]

    def __call__(self, now: Past) -> Prediction | None:
        months_late = _delays(now)
        if months_late[0]:
            return None
        start, level = self._prepared(now.last_years(Multivariate.years))
        prediction, *of_long_series = (fit.predict(start) for fit in self.fits(months_late))
        for long in of_long_series:
            mean = (1 - LONG_SHARE) * prediction.mean + LONG_SHARE * long.mean
            prediction = Prediction(mean, prediction.covariance)
        return adjustments.adjusted(prediction, now, level)

    def fits(self, months_late: Ints | None = None) -> list["SeriesFit"]:
        """The fit to all usable series, and any to the long ones alone.

        ``months_late`` is the delay of each series; by default that at the fit.
        """
        months_late = _delays(self.past) if months_late is None else months_late
        key = tuple(months_late)
        if key not in self._fits:
            self._fits[key] = _train(self._prepared(self.past)[0], months_late)
        return self._fits[key]

    def _prepared(self, past: Past) -> tuple[Past, float]:
        return adjustments.without_warming(past) if self.removes_warming else (past, 0.0)


def left_out(past: Past) -> dict[str, str]:
    """The series that a forecast from ``past`` does not use, and what is amiss with each record."""
    used = [past.names[k] for k in predictors(past, _delays(past))]
    if adjustments.has_tropics(past):  # its slow mean serves for longer than its last value
        used.append("tropics")
    reasons = {}
    for name, late in zip(past.names, past.months_late, strict=True):
        if name in used:
            continue
        if STAND_INS.get(name) in used:
            reasons[name] = NOT_NEEDED
        elif late == len(past.values):
            reasons[name] = "has no earlier values"
        elif late > LONGEST_DELAY:
            reasons[name] = f"ends in {months.month_label(past.issue - 1 - late)}"
        else:
            reasons[name] = "is too short or does not vary"
    return reasons


def _delays(past: Past) -> Ints:
    """How late each series is, where all that are too late count alike."""
    return late_data.months_late(past.values[-LONGEST_DELAY - 1 :])


def predictors(past: Past, months_late: Ints) -> list[int]:
    """The columns to use: the index, the heat content, then the rest, longest first.

    A series is left out if it is too late, is constant, would cost a quarter of the months, or
    only stands in for one that is there.
    """
    values = late_data.newest_known(past.values, months_late)[-12 * TRAINING_YEARS :]
    present = ~np.isnan(values) & (months_late <= LONGEST_DELAY)
    names = [name.lower().removesuffix("_anom") for name in past.names]
    rank = [HEAT_CONTENT.index(n) if n in HEAT_CONTENT else len(HEAT_CONTENT) for n in names]
    order = sorted(range(1, len(names)), key=lambda k: (rank[k], -present[:, k].sum(), names[k]))
    chosen, shared = [0], present[:, 0]
    enough = LEAST_MONTHS
    for k in order:
        both = shared & present[:, k]
        if (both[1:] & both[:-1]).sum() >= enough and np.ptp(values[both, k]) > 0:
            chosen, shared = [*chosen, k], both
            enough = max(enough, 3 * min(both.sum(), 12 * 40) // 4)
    used = {names[k] for k in chosen}
    chosen = [k for k in chosen if k == 0 or STAND_INS.get(names[k]) not in used]
    if len(chosen) > 2 and names[chosen[1]] not in HEAT_CONTENT:
        chosen.insert(1, chosen.pop(1 + _precursor(values[:, chosen][shared])))
    return chosen


def _precursor(values: Floats) -> int:
    """Which predictor adds most to the index in forecasting it half a year on."""
    centred = values - values.mean(0)
    index = centred[:-6, :1]
    others = centred[:-6, 1:]
    unexplained = others - index @ np.linalg.lstsq(index, others)[0]
    gain = (centred[6:, 0] @ unexplained) ** 2 / ((unexplained**2).sum(0) + 1e-300)
    return int(gain.argmax())


def _train(past: Past, months_late: Ints) -> list["SeriesFit"]:
    if np.isfinite(np.diff(past.values[-12 * TRAINING_YEARS :, 0])).sum() < LEAST_MONTHS:
        raise InputError(
            f"the index before {months.label(past.issue)} has too many gaps for this model; "
            f"it needs {LEAST_MONTHS} pairs of consecutive months"
        )
    columns = predictors(past, months_late)
    from_all = SeriesFit.of(past, columns, months_late, with_widths=True)
    held = np.isfinite(past.values).sum(0)
    long = [k for k in columns if held[k] >= 12 * LONG_RECORD]
    if long[:1] != [0] or not 1 < len(long) < len(columns):
        return [from_all]
    return [from_all, SeriesFit.of(past, long, months_late, with_widths=False)]


@dataclass(frozen=True, eq=False)
class SeriesFit:
    """The oscillator of some ``columns`` of a `Past`, which come ``delays`` months late.

    It works on ``(series − level − slope × months since issue) / scale``.
    """

    issue: int
    columns: list[int]
    delays: Ints
    level: Floats
    slope: Floats
    scale: Floats
    model: oscillator.Oscillator

    covariance: Floats | None  # (month of the start, lead, lead)

    @classmethod
    def of(cls, past: Past, columns: list[int], months_late: Ints, *, with_widths: bool) -> Self:
        """Fit over the months that the columns share."""
        delays = months_late[columns]
        values = late_data.newest_known(past.values[:, columns], delays)[-12 * TRAINING_YEARS :]
        values = values[np.argmax(~np.isnan(values).any(1)) :]
        time = past.time[-len(values) :]
        level, slope = _trend(values, time - past.issue)
        departures = values - level - slope * (time - past.issue)[:, None]
        scale = np.sqrt(np.nanmean(departures**2, 0)) + 1e-12
        cases = _cases(departures / scale, int(time[0]))
        model = oscillator.fit(*cases)
        covariance = scale[0] ** 2 * _calibrated(model, *cases) if with_widths else None
        return cls(past.issue, columns, delays, level, slope, scale, model, covariance)

    def predict(self, now: Past) -> Prediction:
        recent = late_data.newest_known(now.values[-RECENT:, self.columns], self.delays)
        since_fit = now.issue - self.issue + np.arange(-len(recent), HORIZON)
        normal = self.level + self.slope * since_fit[:, None]
        standardised = (recent - normal[:-HORIZON]) / self.scale
        month = (now.issue - 1) % 12
        path = self.model.forecast(oscillator.states(standardised)[-1], month)
        mean = normal[-HORIZON:, 0] + self.scale[0] * path
        return Prediction(mean, None if self.covariance is None else self.covariance[month])


def _trend(values: Floats, time: Ints) -> tuple[Floats, Floats]:
    """The level at time zero and the slope of each series, kept as far as they are significant.

    Anomalies should have neither, but a warming ocean or a foreign base period gives them both.
    """
    years = len(values) // 12
    blocks = values[len(values) % 12 :].reshape(years, 12, -1)
    weight = (~np.isnan(blocks)).mean(1)
    annual = np.nansum(blocks, 1) / np.maximum(12 * weight, 1)
    when = time[len(values) % 12 :].reshape(years, 12, 1).mean(1)
    line = fit_line(when.T, annual.T, weight.T)
    variance_of_mean = line.residual_sd**2 / line.n

    def shrunk(estimate: Floats, variance: Floats, t: float) -> Floats:
        """An estimate that lies ``t`` standard errors from zero is halved."""
        return estimate * estimate**2 / (estimate**2 + t**2 * variance + 1e-300)

    slope = shrunk(line.slope, variance_of_mean / line.spread**2, 4)
    return shrunk(line.mean, variance_of_mean, 2) - slope * line.centre, slope


def _cases(x: Floats, first: int) -> tuple[Floats, Floats, Floats, Bools]:
    """The arguments of `oscillator.fit`, from series ``x`` that begin in the month ``first``."""
    before, after = first % 12, -(first + len(x)) % 12
    x = np.pad(x, ((before, after + HORIZON), (0, 0)), constant_values=np.nan)
    size = len(x) - HORIZON

    def by_month(rows: Floats) -> Floats:
        return np.ascontiguousarray(rows[:size].reshape(-1, 12, rows.shape[-1]).swapaxes(0, 1))

    state, following = by_month(oscillator.states(x)), by_month(x[1:])
    future = by_month(sliding_window_view(x[1:, 0], HORIZON))
    usable: Bools = ~np.isnan(state.sum(-1) + following.sum(-1))
    return np.nan_to_num(state), np.nan_to_num(following), future, usable


def _calibrated(
    model: oscillator.Oscillator, state: Floats, following: Floats, future: Floats, usable: Bools
) -> Floats:
    """The model's covariance, scaled at each lead to its errors on years that it did not see."""
    errors = np.full(future.shape, np.nan)
    row = np.arange(usable.size).reshape(-1, 12).T
    targets = row[..., None] + np.arange(1, HORIZON + 1)
    for block in np.array_split(np.sort(row[usable]), FOLDS):
        tested = (row >= block[0]) & (row <= block[-1])
        seen = np.where((targets > block[0]) & (targets <= block[-1] + 1), np.nan, future)
        held_out = oscillator.fit(state, following, seen, usable & ~tested)
        years = tested.any(0)
        missed = future[:, years] - held_out.forecast(state[:, years], np.arange(12))
        errors[tested & usable] = missed[(tested & usable)[:, years]]
    covariance = model.covariance()
    variance = covariance.diagonal(axis1=1, axis2=2)[:, None] + 1e-12
    factor = WIDENING * np.sqrt(np.nanmean(errors**2 / variance, (0, 1)))
    return np.asarray(covariance * np.outer(factor, factor))
