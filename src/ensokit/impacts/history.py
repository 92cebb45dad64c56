"""An outcome's or a predictor's values month by month, and how much of them a forecast may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ensokit.core.arrays import Floats, Ints

NEVER = -(10**6)  # the last month of a place that has no values


@dataclass(frozen=True)
class History:
    """``values (place, month)`` from the month ``first`` on.

    With a ``step`` of 12 there are no single months: each value is a year's season, at its end.
    """

    first: int
    values: NDArray[Any]
    step: int = 1

    def of_places(self, places: slice | Ints) -> "History":
        return replace(self, values=self.values[places])

    def before(self, month: int) -> "History":
        """What had been observed when a month began."""
        count = -((self.first - month) // self.step)
        return replace(self, values=self.values[:, : max(count, 0)])

    def at(self, months: Ints) -> Floats:
        """The values ``(place, month)`` of some months; NaN outside the record."""
        columns = (months - self.first) // self.step
        inside = (columns >= 0) & (columns < self.values.shape[1])
        found = np.full((len(self.values), months.size), np.nan)
        found[:, inside] = self.values[:, columns[inside]]
        return found

    def total(self, months: Ints, offsets: Sequence[int]) -> Floats:
        """The sum of the values so many months after each of ``months``; NaN if one is missing."""
        total = np.zeros((len(self.values), months.size))
        for offset in offsets:
            total += self.at(months + offset)
        return total

    def last_months(self) -> Ints:
        """The month of each place's last value."""
        if not self.values.size:
            return np.full(len(self.values), NEVER)
        last = np.full(len(self.values), self.first + self.step * (self.values.shape[1] - 1))
        ended = np.flatnonzero(np.isnan(self.values[:, -1]))  # most places need no search
        present = ~np.isnan(self.values[ended, ::-1])
        last[ended] = np.where(present.any(1), last[ended] - self.step * present.argmax(1), NEVER)
        return last


class View(NamedTuple):
    """What a forecast of a season has seen. Months are counted from the season's last, which is 0.

    ``last`` is the outcome's last known month, ``observed`` are the season's own known months,
    and ``predictors`` has each predictor's last known month. None means that nothing is known.
    """

    last: int | None = None
    observed: tuple[int, ...] = ()
    predictors: tuple[int | None, ...] = ()

    @property
    def is_blind(self) -> bool:
        """Whether the forecast has ENSO and nothing else."""
        return not self.observed and all(month is None for month in (self.last, *self.predictors))
