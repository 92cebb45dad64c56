"""ensokit's odds: a shrunken regression of an outcome's normal scores on the index.

Given the index x, in its standard deviations, the score is Gaussian with mean ``link·x + level``
and variance ``1 − link²``, widened by the error of the link. A forecast of the index is a set of
equally likely values, and the odds are the mean of the odds at each.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ensokit.core.arrays import Bools, Floats
from ensokit.core.lines import Line, fit_line
from ensokit.impacts.climate import Classes, Climate, tercile_chances
from ensokit.impacts.record import LEAST_YEARS, Record
from ensokit.impacts.shrinkage import learnt_shares, posterior_share
from ensokit.impacts.trends import Trend, no_trend, recent_shift, trend_to_carry_on

FLANK_WEIGHT = 0.3
# An effect is dropped at this chance of there being none. A link has also had to pass a test.
LINK_DOUBT, LEVEL_DOUBT = 0.7, 0.5


class Prior(NamedTuple):
    """What a field says of how common links and shifts of level are; see `shrinkage`."""

    link: Floats
    level: Floats


@dataclass(frozen=True)
class Response:
    """A fit to each place of a ``record``."""

    record: Record
    trend: Trend
    climate: Climate
    regression: Line
    link: Floats
    level: Floats
    prior: Prior

    @cached_property
    def reach(self) -> Floats:
        """The range of the index in each place's years, ``(place, 2)``."""
        index, gaps = self.record.index, self.climate.n < self.record.years.size
        reach = np.tile([index.min(), index.max()], (gaps.size, 1))
        present = ~np.isnan(self.record.values[gaps])
        reach[gaps, 0] = np.where(present, index, index.max()).min(1)
        reach[gaps, 1] = np.where(present, index, index.min()).max(1)
        return reach

    @cached_property
    def floor(self) -> Floats:
        """0 for a place that has never been negative, as with rain, and else -∞; ``(place, 1)``."""
        return np.where((self.record.values < 0).any(1, keepdims=True), -np.inf, 0)

    @property
    def has_odds(self) -> Bools:
        """Whether a place has years enough, and they differ."""
        lowest, highest = self.climate.extremes.T
        enough: Bools = (self.climate.n >= LEAST_YEARS) & (lowest < highest)
        return enough

    def classify(self, values: Floats, year: int) -> Classes:
        """The tercile of each place's value in a later year."""
        return self.climate.classify(self.trend.removed(values[:, None], year))[:, 0]

    def terciles(self, index: Floats) -> Floats:
        """The chances ``(place, 3)`` of below, near and above normal."""
        return tercile_chances(self._below(ndtri(self.climate.shares), index))

    def beyond(self, side: str, amount: float, year: int, index: Floats | None) -> Floats:
        """The chance of being ``below`` or ``above`` an amount; with no index, the usual one."""
        departure = self.trend.removed(np.full((self.link.size, 1), float(amount)), year)
        score = self.climate.score_of(departure, inclusive=side == "above")
        below = ndtr(score) if index is None else self._below(score, index)
        possible = amount > self.floor if side == "below" else amount >= self.floor
        below = np.where(possible, below, 0)[:, 0]
        return below if side == "below" else 1 - below

    def quantiles(self, levels: tuple[float, ...], year: int, index: Floats) -> Floats:
        """Values ``(place, level)``, from the Gaussian with the mean and variance of the score."""
        means, variance = self._scores(index, slice(None))
        sd = np.sqrt(variance + means.var(0))
        scores = means.mean(0)[:, None] + sd[:, None] * ndtri(levels)
        return self.in_units(self.climate.value_of(scores), year)

    def in_units(self, departures: Floats, year: int) -> Floats:
        """Values of the `climate` as they stand in a later year."""
        values: Floats = np.maximum(self.trend.restored(departures, year), self.floor)
        return values

    def _below(self, scores: Floats, index: Floats) -> Floats:
        """The chances of falling below ``scores (place, k)``."""
        chances: Floats = ndtr(scores - self.level[:, None])
        linked = self.link != 0
        means, variance = self._scores(index, linked)
        sd = np.sqrt(variance)
        for column, score in enumerate(scores[linked].T):
            chances[linked, column] = ndtr((score - means) / sd).mean(0)
        return chances

    def _scores(self, index: Floats, places: Bools | slice) -> tuple[Floats, Floats]:
        """The score's mean ``(value of the index, place)`` and its variance ``(place)``."""
        fit, link = self.regression, self.link[places]
        # What lies beyond the record is not known, so the response stops at its edge.
        seen = index[:, None].clip(*self.reach[places].T.copy())
        x = (seen - fit.centre[places]) / fit.spread[places]
        error = np.where(link != 0, (x**2).mean(0) / np.maximum(fit.n[places], 1), 0)
        return link * x + self.level[places], (1 - link**2) * (1 + error)


def fit_response(
    record: Record, *, detrend: bool, linked: bool, prior: Prior | None = None
) -> Response:
    """Fit each place. Unless a ``prior`` is given, it is learnt from these places.

    The index moves nothing unless the season is ``linked``, as its `Evidence` tells. With the trend
    left in, the odds follow the level of the recent years instead.
    """
    trend = (trend_to_carry_on if detrend else no_trend)(record.values, record.years)
    climate = Climate(trend.removed(record.values, record.years))
    scores = climate.scores()
    own = fit_line(record.index, scores)
    link_t = _with_flanks(scores, own, record).t
    shift, shift_t = np.zeros((2, len(scores)))
    if not detrend:
        shift, shift_t = recent_shift(scores - np.outer(own.slope, record.index))
    if prior is None:
        usable = (own.n >= LEAST_YEARS) & (own.sd > 0)
        prior = Prior(learnt_shares(link_t[usable]), learnt_shares(shift_t[usable]))
    link = own.correlation * posterior_share(link_t, prior.link, LINK_DOUBT if linked else 0)
    level = shift * posterior_share(shift_t, prior.level, LEVEL_DOUBT)
    return Response(record, trend, climate, own, link, level, prior)


def _with_flanks(scores: Floats, own: Line, record: Record) -> Line:
    """The regression of the season blended with the months beside it, where links carry on."""
    flanks = fit_line(record.index, record.flanks)
    scale = FLANK_WEIGHT / (1 - FLANK_WEIGHT) * own.sd / np.where(flanks.sd > 0, flanks.sd, np.inf)
    blend = record.flanks - flanks.mean[:, None]
    blend[np.isnan(blend)] = 0
    blend *= scale[:, None]
    blend += scores
    return fit_line(record.index, blend)
