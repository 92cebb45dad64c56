"""The one loop that refits anything, and the ways to keep it from its own test data."""

from bisect import bisect, bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar, TypeVar

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints, Labelled
from ensokit.core.description import Provenance, describe
from ensokit.core.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Fold:
    """Issues to learn from, issues to forecast, and the observed months hidden from the fit."""

    train: Ints
    test: Ints
    hidden: tuple[float, float]


@dataclass(frozen=True)
class PastOnly:
    """Forecast the issues from ``first`` to ``last``, each from a fit to earlier months only.

    The fit is renewed every ``every`` months, counted from January, so that an issue's forecast
    depends on ``first`` only until the first renewal.

    Parameters
    ----------
    first, last
        Issue months, as ``2013-08``. By default the last is the newest that the data allow.
    every
        Months between fits.

    Examples
    --------
    >>> split = ek.PastOnly("2020-07", "2021-06")
    >>> ek.hindcast(ek.Persistence(), ek.load("nino34"), split=split).sizes["issue"]
    12
    """

    first: str
    last: str | None = None
    every: int = 12
    provenance: ClassVar[Provenance] = "past-only"

    def folds(self, issues: Ints, last_lead: int) -> Iterator[Fold]:
        if self.every < 1:
            raise InputError("a fit must be renewed every month or less often (every >= 1)")
        tested = np.intersect1d(issues, self.months_asked(issues))
        for _, block in groupby(tested, lambda issue: issue // self.every):
            test = np.array(list(block))
            yield Fold(issues[: issues.searchsorted(test[0])], test, (test[0], np.inf))

    def months_asked(self, issues: Ints) -> Ints:
        """Every month from ``first`` to ``last``; the sorted ``issues`` close an open end."""
        first, last = months.span((self.first, self.last))
        first = issues[0] if first is None else first
        last = issues[-1] if last is None else last
        return np.arange(first, last + 1)


@dataclass(frozen=True)
class LeaveYearsOut:
    """Forecast each block of ``years`` issue years from a fit to all the other years.

    The fit sees none of the months that the block's forecasts aim at.

    Parameters
    ----------
    years
        The length of a block.

    Examples
    --------
    >>> junes = 5 + 12 * np.arange(10)
    >>> [fold.train.size for fold in ek.LeaveYearsOut(4).folds(junes, last_lead=11)]
    [6, 6, 8]
    """

    years: int = 5
    provenance: ClassVar[Provenance] = "cross-validated"

    def folds(self, issues: Ints, last_lead: int) -> Iterator[Fold]:
        if self.years < 1:
            raise InputError("at least one year must be left out (years >= 1)")
        blocks = (months.year(issues) - months.year(issues[0])) // self.years
        for block in np.unique(blocks):
            test = issues[blocks == block]
            yield Fold(issues[blocks != block], test, (test[0], test[-1] + last_lead))


Split = PastOnly | LeaveYearsOut


def refit(
    split: Split,
    issues: Ints,
    observed: Labelled,
    forecast: Callable[[Labelled, Fold], T],
    *,
    last_lead: int,
) -> list[T]:
    """Call ``forecast(training observations, fold)`` for each fold of the sorted ``issues``.

    The training observations are NaN wherever the fold hides them. A season counts as hidden if
    any of its three months is, so three-month means have a wider gap.
    """
    time = months.ordinals(observed["time"].values)

    def hide(series: xr.DataArray, fold: Fold) -> xr.DataArray:
        reach = (describe(series).averaging or 1) // 2
        first, last = fold.hidden
        hidden = slice(bisect_left(time, first - reach), bisect(time, last + reach))
        training = series.copy(deep=False, data=series.values * 1.0)
        training.variable[{"time": hidden}] = np.nan
        return training

    results = []
    for fold in split.folds(issues, last_lead):
        if isinstance(observed, xr.Dataset):
            results.append(forecast(observed.map(hide, args=(fold,), keep_attrs=True), fold))
        else:
            results.append(forecast(hide(observed, fold), fold))
    if not results:
        raise InputError(f"no issue falls in the range; the data allow {months.describe(issues)}")
    return results
