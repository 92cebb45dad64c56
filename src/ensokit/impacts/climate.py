"""Each place's own distribution: its terciles, and the way between values and normal scores.

Ranks make no assumption of shape, so skew, counts and zeros need no cases of their own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ensokit.core.arrays import Bools, Floats, Ints

TERCILES = ("below", "normal", "above")
Classes = NDArray[np.int8]
KERNEL = 0.5  # the width of a smooth count, in standard deviations
LEAST_TIED = 3  # with so many years on an edge, the classes are not thirds


@dataclass(frozen=True)
class Climate:
    """The distribution of ``values (place, year)``, in which NaN is a missing year.

    Below the record of a place that ``nears_zero``, values fall by a ratio and never reach zero.
    """

    values: Floats
    nears_zero: Bools | bool = False

    @cached_property
    def n(self) -> Ints:
        count = np.full(len(self.values), self.values.shape[1])
        gaps = np.isnan(self.ordered[:, -1])
        count[gaps] -= np.isnan(self.values[gaps]).sum(1)
        return count

    @cached_property
    def ordered(self) -> Floats:
        """Each place's values from the lowest up, and then its NaNs."""
        return self.values.take(self._order)

    @cached_property
    def extremes(self) -> Floats:
        """The lowest and the highest value, ``(place, 2)``."""
        return self._at(np.outer(self.n - 1, [0, 1]))

    @cached_property
    def edges(self) -> Floats:
        """The linear terciles, ``(place, 2)``."""
        edges = self._at(np.outer(self.n - 1, [1, 2]) / 3)
        # Of an outcome that is only yes or no, the noes are normal and the yeses above.
        two_valued = (edges == self.extremes).all(1)
        edges[two_valued, 1] = edges[two_valued, 0]
        return edges

    @cached_property
    def shares(self) -> Floats:
        """Climatology's chances ``(place, 2)`` of below normal, and of not above normal."""
        lower, upper = self.edges.T
        below = self.share_below(lower, 1 / 3, inclusive=False)
        return np.stack([below, self.share_below(upper, 2 / 3, inclusive=True)], 1)

    def quantile(self, level: float) -> Floats:
        """Each place's linear quantile."""
        return self._at(np.outer(self.n - 1, [level]))[:, 0]

    def share_below(self, quantile: Floats, level: float, *, inclusive: bool) -> Floats:
        """Climatology's chance of being below a quantile: its level, unless years tie on it."""
        shares = np.full(len(self.values), level)
        rows = np.flatnonzero(self._has_ties)
        values, edge = self.values[rows], quantile[rows, None]
        tied = (values == edge).sum(1) >= LEAST_TIED
        inside = values <= edge if inclusive else values < edge
        shares[rows[tied]] = inside.sum(1)[tied] / self.n[rows[tied]]
        return shares

    def classify(self, values: Floats) -> Classes:
        """0, 1 or 2 for ``values (place, year)``, and -1 for NaN. An edge is in the middle."""
        lower, upper = self.edges.T[..., None]
        classes: Classes = (values >= lower).astype(np.int8) + (values > upper)
        classes[np.isnan(values)] = -1
        return classes

    def scores(self) -> Floats:
        """Φ⁻¹(rank / (n + 1)) of each value. Tied values share their mean rank."""
        years, tied = self.values.shape[1], self._has_ties
        # Looking the few distinct scores up, by half ranks, is much quicker than computing each.
        sizes, which = np.unique(self.n, return_inverse=True)
        table = ndtri((np.arange(2 * years) / 2 + 1) / (sizes[:, None] + 1))
        in_order = table[:, ::2].take(which, 0)
        repeats = np.diff(self.ordered[tied]) == 0
        first, last = _first_of_run(repeats), years - 1 - _first_of_run(repeats[:, ::-1])[:, ::-1]
        in_order[tied] = table[which[tied, None], first + last]
        gaps = self.n < years
        in_order[gaps] = np.where(np.isnan(self.ordered[gaps]), np.nan, in_order[gaps])
        scores = np.empty(self.values.shape)
        scores.ravel()[self._order] = in_order
        return scores

    def score_of(self, amount: Floats, *, inclusive: bool = False, smooth: bool = False) -> Floats:
        """The normal score ``(place, 1)`` of the years below an amount, or not above it.

        Beyond the record, the score goes on as it runs through the outer tercile. A ``smooth``
        count spreads each year over a Gaussian kernel, except at places whose years tie.
        """
        below = (self.values <= amount if inclusive else self.values < amount).sum(1)
        if smooth:
            below = np.where(self._has_ties, below, self._smooth_count(amount))
        inside = ndtri((below + 0.5) / (self.n + 1))[:, None]
        excess = amount - amount.clip(*self.extremes.T[..., None])
        lowest, rate = self._lower_tail
        by_ratio = np.log(np.maximum(amount / lowest, 1e-100)) / rate
        beyond = np.where(
            (excess < 0) & ~np.isnan(rate), by_ratio, excess / self._tail_slope(excess)
        )
        score: Floats = inside + beyond
        return score

    def value_of(self, scores: Floats) -> Floats:
        """The values at normal ``scores (place, k)``, which go on beyond the record likewise."""
        inside = scores.clip(-self._furthest, self._furthest)
        values: Floats = self._at(ndtr(inside) * (self.n[:, None] + 1) - 1)
        values += (scores - inside) * self._tail_slope(scores)
        lowest, rate = self._lower_tail
        by_ratio = lowest * np.exp(rate * np.minimum(scores - inside, 0))
        return np.where((scores < inside) & ~np.isnan(rate), by_ratio, values)

    def _smooth_count(self, amount: Floats) -> Floats:
        lower, upper = self.edges.T[..., None]
        width = KERNEL * np.maximum(upper - lower, 1e-100) / (2 * ndtri(2 / 3))
        median = self.quantile(0.5)[:, None]
        # Drawing the years in towards the median makes up for the spread that the kernel adds.
        distance = (amount - median) * np.hypot(1, KERNEL) - (self.values - median)
        count: Floats = np.nansum(ndtr(distance / width), 1)
        return count

    @cached_property
    def _order(self) -> Ints:
        """Where the `ordered` values lie in the flattened ones."""
        order: Ints = np.fmin(self.values, np.inf).argsort(1)  # NaN would make the sort slow
        order += self.values.shape[1] * np.arange(len(order))[:, None]
        return order

    @cached_property
    def _has_ties(self) -> Bools:
        tied: Bools = (self.ordered[:, 1:] == self.ordered[:, :-1]).any(1)
        return tied

    @cached_property
    def _furthest(self) -> Floats:
        """The score of the highest year."""
        n = np.maximum(self.n[:, None], 3)
        score: Floats = ndtri(n / (n + 1))
        return score

    @cached_property
    def _lower_tail(self) -> tuple[Floats, Floats]:
        """The lowest value, and the change of its logarithm with score; NaN unless by a ratio."""
        lowest, edge = self.extremes[:, :1], self.edges[:, :1]
        by_ratio = np.reshape(self.nears_zero, (-1, 1)) & (lowest > 0) & (lowest < edge)
        lowest = np.where(by_ratio, lowest, np.nan)
        return lowest, np.log(edge / lowest) / (self._furthest - ndtri(2 / 3))

    def _tail_slope(self, side: Floats) -> Floats:
        """The change of value with score in the lower tercile, or where ``side`` > 0 the upper."""
        slopes = np.abs(self.extremes - self.edges) / (self._furthest - ndtri(2 / 3))
        lower, upper = np.maximum(slopes, 1e-100).T[..., None]
        slope: Floats = np.where(side > 0, upper, lower)
        return slope

    def _at(self, positions: ArrayLike) -> Floats:
        """The ordered values, interpolated at ``positions (place, k)`` that count from 0."""
        last = np.maximum(self.n[:, None] - 1, 0)
        inside = np.clip(np.nan_to_num(positions), 0, last)
        before = inside.astype(np.int64)
        starts = self.ordered.shape[1] * np.arange(len(last))[:, None]
        low = self.ordered.take(starts + before)
        high = self.ordered.take(starts + np.minimum(before + 1, last))
        values: Floats = low + (high - low) * (inside - before)
        return values


def tercile_chances(cumulative: Floats) -> Floats:
    """The three chances ``(..., 3)``, from those of below normal and of not above normal."""
    return np.diff(cumulative, prepend=0.0, append=1.0).clip(0, 1)


def _first_of_run(repeats: ArrayLike) -> Ints:
    """Where each value's run of equal ones begins, given which repeat the one before."""
    continues = np.pad(repeats, [(0, 0), (1, 0)])
    first: Ints = np.maximum.accumulate(np.where(continues, 0, np.arange(continues.shape[1])), 1)
    return first
