"""What an outcome's present state, and any other predictor, says of the rest of its season.

The rest of the season, or its logarithm, is regressed on the predictors one after another, with
ENSO and any trend held fixed. Those that the user chose come first, so that the state cannot hide
them. Each slope is shrunk by the evidence for it. Taking this effect out of every year leaves a
record "at the usual state", from which `response` makes the odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.impacts.history import History, View
from ensokit.impacts.record import LEAST_YEARS, Record
from ensokit.impacts.shrinkage import (
    EITHER_SIGN,
    PERSISTING,
    learnt_correlations,
    posterior_correlation,
)

MEMORY = (1, 12)  # the state is the mean of so many last months
PREDICTOR_MONTHS = 3
# One odd month or a change of gauge can look like persistence, so a year counts for only this much.
YEAR_WEIGHT = 0.5
_HELD_FIXED = 2  # the year and the index


@dataclass(frozen=True)
class Known:
    """What each of some ``views`` knows of a season in ``years``; ``(view, place, year)``.

    ``part`` is what the observed months add to the season, and ``rest`` what the others add.
    ``predictors`` has a first axis more, with the ``chosen`` ones and then the outcome's own state.
    """

    views: tuple[View, ...]
    years: Ints
    part: Floats
    rest: Floats
    predictors: Floats
    chosen: int

    @cached_property
    def logarithms(self) -> tuple[Floats, Floats]:
        """Of the rest and of the state. Where a value is not positive, it is NaN."""
        rest, state = (
            np.log(np.where(values > 0, values, np.nan))
            for values in (self.rest, self.predictors[self.chosen :])
        )
        return rest, state


def known_of(record: Record, views: Sequence[View], last_year: int) -> Known:
    """What the views know of each year from the record's first to ``last_year``."""
    season, history = record.season, record.history
    years = np.arange(record.years[0], max(last_year, record.years[-1]) + 1)
    ends, shape = season.ends(years), (len(views), len(record.values), years.size)
    memory = MEMORY if history.step == 1 else MEMORY[:1]
    part, rest = np.zeros(shape), np.full(shape, np.nan)
    chosen = len(record.predictors)
    predictors = np.full((chosen + len(memory), *shape), np.nan)
    for k, view in enumerate(views):
        rest[k, :, : record.years.size] = record.values
        if view.observed:
            others = sorted(set(season.months) - set(view.observed))
            part[k] = record.month_share * history.total(ends, view.observed)
            to_come = record.month_share * history.total(ends, others)
            rest[k] = np.where(np.isnan(rest[k]), np.nan, to_come)
        for j, count in enumerate(memory):
            predictors[chosen + j, k] = _recent_mean(history, ends, view.last, count)
        for j, (other, last) in enumerate(zip(record.predictors, view.predictors, strict=False)):
            predictors[j, k] = _recent_mean(other, ends, last, PREDICTOR_MONTHS)
    return Known(tuple(views), years, part, rest, predictors, chosen)


def _recent_mean(history: History, ends: Ints, last: int | None, count: int) -> Floats | float:
    if last is None:
        return np.nan
    return history.total(ends, range(last + 1 - count, last + 1)) / count


@dataclass(frozen=True)
class StateFit:
    """The predictors' ``effect (view, place, year)`` on the rest, which is a ratio's logarithm
    where the fit is ``in_logs``.

    ``kept (predictor, view, place)`` are the shrunken partial correlations. ``error`` is the
    variance that the slopes' uncertainty adds in each year, over that of what they leave
    unexplained. ``prior`` is what the places say together.
    """

    effect: Floats
    error: Floats
    in_logs: Bools
    kept: Floats
    prior: Floats


def fit_state(
    known: Known, past: Record, year: int, *, detrend: bool, prior: Floats | None = None
) -> StateFit:
    """Fit to the years of ``past``, with the predictors that are known for ``year``."""
    fitted, target = past.years.size, year - int(known.years[0])
    rest, predictors, in_logs = _scaled(known, fitted)
    usable = ~np.isnan(rest) & ~np.isnan(predictors[..., :fitted])
    usable &= ~np.isnan(predictors[..., target, None])
    counts = usable.sum(-1)
    has_rest = ~np.isnan(rest)
    predictors = _centred(predictors, usable) * (counts >= LEAST_YEARS)[..., None]
    fixed = [past.years * float(detrend), past.index]
    columns = [
        *(_centred(np.broadcast_to(values, rest.shape), has_rest) for values in fixed),
        *predictors[..., :fitted],
        _centred(rest, has_rest),
    ]
    design = np.stack(columns, -2) * has_rest[..., None, :]
    correlation, slope, spread, mixtures = _one_after_another(design @ design.swapaxes(-1, -2))
    cases = np.where(spread > 0, counts - _HELD_FIXED, 0)
    is_own = (np.arange(len(cases)) >= known.chosen)[:, None, None]
    evidence = np.maximum(cases - 3, 0) * np.where(is_own, YEAR_WEIGHT, 1)
    if prior is None:
        prior = learnt_correlations(
            correlation, evidence, np.where(is_own, PERSISTING, EITHER_SIGN)
        )
    kept = posterior_correlation(correlation, evidence, prior)
    share = np.divide(kept, correlation, out=np.zeros_like(kept), where=kept != 0)
    slope = np.where(kept != 0, slope * kept, 0)
    # The state gives up what it shares with a chosen predictor only as far as that is kept.
    given_up = np.moveaxis(share[: known.chosen].clip(0, 1), 0, -1)
    mixtures[..., known.chosen :, : known.chosen] *= given_up[..., None, :]

    # Beyond the record, only a state that persists is trusted to go on having its effect.
    seen = predictors[..., :fitted]
    within = predictors.clip(seen.min(-1, keepdims=True), seen.max(-1, keepdims=True))
    predictors = within + (kept**2).max(0)[..., None] * (predictors - within)
    news = np.einsum("vpjk,kvpy->jvpy", mixtures, predictors)
    uncertainty = share.clip(0, 1) / np.where(spread > 0, spread, np.inf)
    error = np.einsum("jvp,jvpy->vpy", uncertainty, news**2)
    error += (share.clip(0, 1) / np.maximum(cases, 1)).sum(0)[..., None]
    return StateFit(np.einsum("jvp,jvpy->vpy", slope, news), error, in_logs, kept, prior)


def _scaled(known: Known, fitted: int) -> tuple[Floats, Floats, Bools]:
    """The rest in the fitted years, and the predictors; in logarithms where that evens them."""
    log_rest, log_state = known.logarithms
    rest, log_rest = known.rest[..., :fitted], log_rest[..., :fitted]
    present = ~np.isnan(rest)
    in_logs = ~(rest <= 0).any(-1)
    in_logs &= np.abs(_skewness(log_rest, present)) < np.abs(_skewness(rest, present))
    state = known.predictors[known.chosen :]
    state_in_logs = in_logs & ~(state[..., :fitted] <= 0).any(-1)
    lowest = np.fmin.reduce(log_state[..., :fitted], -1, keepdims=True)
    log_state = np.where(state <= 0, lowest, log_state)
    predictors = known.predictors.copy()
    np.copyto(predictors[known.chosen :], log_state, where=state_in_logs[..., None])
    return np.where(in_logs[..., None], log_rest, rest), predictors, in_logs


def _skewness(values: Floats, present: Bools) -> Floats:
    departures = _centred(values, present)
    squares = departures * departures
    variance = np.maximum(squares.sum(-1), 1e-100)
    skewness: Floats = np.vecdot(squares, departures) * np.sqrt(present.sum(-1)) / variance**1.5
    return skewness


def _centred(values: Floats, counted: Bools) -> Floats:
    """Values minus their mean over the ``counted`` years, which come first; 0 where missing."""
    total = np.where(counted, values[..., : counted.shape[-1]], 0).sum(-1, keepdims=True)
    centred: Floats = values - total / np.maximum(counted.sum(-1, keepdims=True), 1)
    centred[np.isnan(centred)] = 0
    return centred


def _one_after_another(products: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Gram-Schmidt regression of the last variable, from all their sums of ``products``.

    Of what each predictor adds to those before it, ``(predictor, view, place)``: its partial
    correlation, the slope that a correlation of 1 would give, and its sum of squares. Then the
    mixtures ``(view, place, predictor, predictor)`` of the predictors that make each addition.
    """
    size = products.shape[-1]
    whole = products.diagonal(axis1=-2, axis2=-1).copy()
    mixtures = np.broadcast_to(np.eye(size), products.shape).copy()
    correlation, slope, spread = np.zeros((3, size - 1, *products.shape[:-2]))
    for j in range(size - 1):
        own, left = products[..., j, j], products[..., -1, -1]
        adds = (own > 1e-9 * whole[..., j]) & (left > 1e-12 * whole[..., -1])
        own, left = np.where(adds, own, np.inf), np.where(adds, left, 1)
        correlation[j] = products[..., j, -1] / np.sqrt(own * left)
        slope[j], spread[j] = np.sqrt(left / own), np.where(adds, own, 0)
        factors = (products[..., j + 1 :, j] / own[..., None])[..., None]
        mixtures[..., j + 1 :, :] -= factors * mixtures[..., j, None, :]
        products[..., j + 1 :, :] -= factors * products[..., j, None, :]
    free = slice(_HELD_FIXED, size - 1)
    return correlation[free], slope[free], spread[free], mixtures[..., free, free]
