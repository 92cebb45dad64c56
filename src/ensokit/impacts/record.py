"""One season's years at many places, beside the index; and its replay through the past."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.months import Period
from ensokit.core.series import caption
from ensokit.forecasting.splits import Fold, PastOnly, refit
from ensokit.impacts.outcomes import Outcome
from ensokit.impacts.seasons import Season

T = TypeVar("T")

LEAST_YEARS = 20  # for a relation, or for odds
TEST_YEARS = 40


@dataclass(frozen=True)
class Record:
    """``values (place, year)`` of consecutive ``years``, and the mean of the months beside them.

    Where the ``index (year)`` is missing it is 0, and the values are NaN.
    """

    season: Season
    years: Ints
    index: Floats
    values: Floats
    flanks: Floats

    def of_places(self, places: slice | Ints) -> "Record":
        return replace(self, values=self.values[places], flanks=self.flanks[places])

    def first_years(self, count: int) -> "Record":
        kept = slice(count)
        values, flanks = self.values[:, kept].copy(), self.flanks[:, kept].copy()
        return Record(self.season, self.years[kept], self.index[kept], values, flanks)

    def years_before(self, issue: int) -> int:
        """How many years were over when the month ``issue`` began; one at least."""
        return max(int((self.season.ends(self.years) < issue).sum()), 1)

    def before(self, issue: int) -> "Record":
        """What was known when the month ``issue`` began."""
        known = self.first_years(self.years_before(issue))
        is_complete = self.season.complete(known.years) < issue
        return replace(known, flanks=np.where(is_complete, known.flanks, np.nan))


def replay(record: Record, years: Ints, use: Callable[[Record, int], T]) -> dict[int, T]:
    """``use(the earlier years, year)`` for each of the years that has any before it."""
    years = years[years > record.years[0]]
    if not years.size:
        return {}
    time = record.season.complete(record.years)
    calendar = xr.DataArray(record.years, {"time": months.stamps(time)})
    found = {}

    def run(known: xr.DataArray, fold: Fold) -> None:
        year = int(record.years[fold.train.size])
        if year in years:
            found[year] = use(record.first_years(int(known.count())), year)

    first, last = map(months.label, record.season.complete(years[[0, -1]]))
    list(refit(PastOnly(first, last), time, calendar, run, last_lead=0))
    return found


def records_of(
    outcome: Outcome, index: xr.DataArray, seasons: list[Season], period: Period | None
) -> tuple[list[Record], Ints, Ints]:
    """Each season's record; the places that have any value; and their incomplete seasons."""
    years = _within(outcome.years(), period, "period")
    indices = np.array([at_months(index, season.centres(years)) for season in seasons])
    shared = np.flatnonzero(~np.isnan(indices).all(0))
    if shared.size < LEAST_YEARS:
        raise _too_short(shared.size, index)
    span = slice(shared[0], shared[-1] + 1)
    years, indices = years[span], indices[:, span]
    records = []
    for season, of_season in zip(seasons, indices, strict=True):
        values, flanks = outcome.in_season(season, years)
        values[:, np.isnan(of_season)] = np.nan
        records.append(Record(season, years, np.nan_to_num(of_season), values, flanks))
    absent = np.array([np.isnan(record.values) for record in records])
    kept = np.flatnonzero(~absent.all((0, 2)))
    left_out = (absent & ~np.isnan(indices)[:, None]).sum(2)[:, kept]
    for position, record in enumerate(records):  # one at a time, since each is large
        records[position] = record.of_places(kept)
    most = max((~np.isnan(record.values)).sum(1).max(initial=0) for record in records)
    if most < LEAST_YEARS:
        raise _too_short(most, index)
    return records, outcome.held[0][kept], left_out.T


def _too_short(years: int, index: xr.DataArray) -> InputError:
    return InputError(
        f"only {years} whole seasons fall within the period and within {caption(index)}; "
        f"a link takes {LEAST_YEARS} years to show"
    )


def _within(years: Ints, period: Period | None, name: str) -> Ints:
    first, last = months.span(period)
    inside = years[years >= (years[0] if first is None else months.year(first))]
    inside = inside[inside <= (years[-1] if last is None else months.year(last))]
    if not inside.size:
        raise InputError(f"`{name}={period}` is outside the years {years[0]} to {years[-1]}")
    return inside


def years_to_test(records: list[Record], asked: Period | None) -> Ints:
    """The years that were asked for, or else the last `TEST_YEARS`, if enough come before."""
    with_values = np.any([~np.isnan(record.values).all(0) for record in records], 0)
    first, last = records[0].years[with_values][[0, -1]]
    possible = np.arange(first + LEAST_YEARS, last + 1)
    if asked is None:
        return possible[-TEST_YEARS:]
    tested = _within(np.arange(first, last + 1), asked, "test_years")
    if tested[0] < first + LEAST_YEARS:
        note(f"No year before {first + LEAST_YEARS} is tested: each needs {LEAST_YEARS} before it.")
    return np.intersect1d(tested, possible)
