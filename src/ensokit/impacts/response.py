"""ensokit's odds: a shrunken regression of an outcome's normal scores on the index.

Given the index x, in its standard deviations, the score is Gaussian with mean ``link·x + level``
and variance ``1 − link²``, widened by the error of the link, and more so in strong events. A
forecast of the index is a set of equally likely values, and the odds are the mean of those at each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ensokit.core.arrays import Bools, Floats
from ensokit.core.lines import Line, fit_line
from ensokit.impacts.climate import Classes, Climate
from ensokit.impacts.record import LEAST_YEARS, Record
from ensokit.impacts.shrinkage import learnt_shares, posterior_share
from ensokit.impacts.trends import Trend, no_trend, recent_shift, trend_to_carry_on

FLANK_WEIGHT = 0.3
# An effect is dropped at this chance of there being none. A link has also had to pass a test.
LINK_DOUBT, LEVEL_DOUBT = 0.7, 0.5
# Beyond so many standard deviations, the link varies between events by this share of itself.
STRONG, EVENTS_DIFFER = 2, 0.7
LEAST_CHANCE = 1e-9
FURTHEST = 30  # the score of an amount that is possible, however far out


class Limit(NamedTuple):
    """A ``value`` for each place, its normal ``score``, and whether a tie counts as below it."""

    value: Floats
    score: Floats
    inclusive: bool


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

    def tercile_limits(self, year: int) -> list[Limit]:
        """The lower and the upper edge of normal in a later year."""
        edges, shares = self.in_units(self.climate.edges, year), self.climate.shares
        return [Limit(edges[:, k], ndtri(shares[:, k]), inclusive=k == 1) for k in (0, 1)]

    def amount_limit(
        self, amount: Floats | float, year: int, *, inclusive: bool, smooth: bool = False
    ) -> Limit:
        """An amount in the outcome's units, for all places or for each."""
        values = np.broadcast_to(amount, self.link.shape).astype(np.float64)
        departure = self.trend.removed(values[:, None], year)
        score = self.climate.score_of(departure, inclusive=inclusive, smooth=smooth)[:, 0]
        possible = values >= self.floor[:, 0] if inclusive else values > self.floor[:, 0]
        return Limit(
            values, np.where(possible, score.clip(-FURTHEST, FURTHEST), -np.inf), inclusive
        )

    def percentile_limit(self, level: float, year: int, *, inclusive: bool) -> Limit:
        """The value that climatology falls below with the chance ``level``."""
        quantile = self.climate.quantile(level)
        score = ndtri(self.climate.share_below(quantile, level, inclusive=inclusive))
        return Limit(self.in_units(quantile[:, None], year)[:, 0], score, inclusive)

    def below(self, limits: Sequence[Limit], index: Floats, error: Floats | None = None) -> Floats:
        """The chances ``(place, limit)`` of falling below each limit.

        ``index`` has equally likely values, ``(value)`` or ``(value, place)``. ``error`` is any
        further variance of each place, over that which the index leaves unexplained.
        """
        scores = np.stack([limit.score for limit in limits], 1)
        error = np.zeros(self.link.size) if error is None else error
        chances: Floats = ndtr((scores - self.level[:, None]) / np.sqrt(1 + error[:, None]))
        linked = self.link != 0
        means, variance = self._scores(index, linked, error[linked])
        sd = np.sqrt(variance)
        for column, score in enumerate(scores[linked].T):
            chances[linked, column] = ndtr((score - means) / sd).mean(0)
        # Only what cannot be otherwise is given as certain.
        return np.where(np.isinf(scores), chances, chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE))

    def quantiles(
        self, levels: Sequence[float], year: int, index: Floats, error: Floats | float = 0.0
    ) -> Floats:
        """Values ``(place, level)``, from the Gaussian with the mean and variance of the score."""
        means, variance = self._scores(index, slice(None), error)
        sd = np.sqrt(variance + means.var(0))
        scores = means.mean(0)[:, None] + sd[:, None] * ndtri(levels)
        return self.in_units(self.climate.value_of(scores), year)

    def in_units(self, departures: Floats, year: int) -> Floats:
        """Values of the `climate` as they stand in a later year."""
        values: Floats = np.maximum(self.trend.restored(departures, year), self.floor)
        return values

    def _scores(
        self, index: Floats, places: Bools | slice, error: Floats | float
    ) -> tuple[Floats, Floats]:
        """The score's mean ``(value of the index, place)`` and its variance ``(place)``."""
        fit, link = self.regression, self.link[places]
        index = index[:, None] if index.ndim == 1 else index[:, places]
        # What lies beyond the record is not known, so the response stops at its edge,
        # while the doubt about it goes on growing.
        seen = index.clip(*self.reach[places].T.copy())
        spread = np.where(fit.spread[places] > 0, fit.spread[places], np.inf)
        x = (seen - fit.centre[places]) / spread
        squares = ((index - fit.centre[places]) / spread) ** 2
        error = error + (link != 0) * squares.mean(0) / np.maximum(fit.n[places], 1)
        error += (EVENTS_DIFFER * link) ** 2 * np.maximum(squares - STRONG**2, 0).mean(0)
        return link * x + self.level[places], (1 - link**2) * (1 + error)


def fit_response(
    record: Record, *, detrend: bool, linked: Bools | bool, prior: Prior | None = None
) -> Response:
    """Fit each place. Unless a ``prior`` is given, it is learnt from these places.

    The index moves nothing unless the season is ``linked``, as its `Evidence` tells. With the trend
    left in, the odds follow the level of the recent years instead.
    """
    trend = (trend_to_carry_on if detrend else no_trend)(record.values, record.years)
    climate = Climate(trend.removed(record.values, record.years), nears_zero=~trend.grows)
    scores = climate.scores()
    own = fit_line(record.index, scores)
    link_t = _with_flanks(scores, own, record).t
    shift, shift_t = np.zeros((2, len(scores)))
    if not detrend:
        shift, shift_t = recent_shift(scores - np.outer(own.slope, record.index))
    if prior is None:
        usable = (own.n >= LEAST_YEARS) & (own.sd > 0)
        prior = Prior(learnt_shares(link_t[usable]), learnt_shares(shift_t[usable]))
    link = own.correlation * posterior_share(link_t, prior.link, np.where(linked, LINK_DOUBT, 0.0))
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
