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
from ensokit.core.words import counted
from ensokit.forecasting.splits import Fold, PastOnly, refit
from ensokit.impacts.history import History
from ensokit.impacts.outcomes import Outcome
from ensokit.impacts.seasons import Season

T = TypeVar("T")

LEAST_YEARS = 20  # for a relation, or for odds
FEWEST_YEARS = 6  # for composites
TEST_YEARS = 40
_HELD_EXACTLY = 10**7  # more monthly values than this are held in single precision
_NO_HISTORY = History(0, np.empty((0, 0)))


@dataclass(frozen=True)
class Record:
    """``values (place, year)`` of consecutive ``years``, and the mean of the months beside them.

    Where the ``index (year)`` is missing it is 0, and the values are NaN. The ``history`` has the
    outcome's single months, each of which counts in a season by ``month_share``.
    """

    season: Season
    years: Ints
    index: Floats
    values: Floats
    flanks: Floats
    history: History = _NO_HISTORY
    month_share: float = 1.0
    has_state: bool = True
    predictors: tuple[History, ...] = ()

    def of_places(self, places: slice | Ints) -> "Record":
        values, flanks = self.values[places], self.flanks[places]
        history = self.history.of_places(places) if self.history.values.size else self.history
        return replace(self, values=values, flanks=flanks, history=history)

    def first_years(self, count: int) -> "Record":
        kept = slice(count)
        values, flanks = self.values[:, kept].copy(), self.flanks[:, kept].copy()
        return replace(
            self, years=self.years[kept], index=self.index[kept], values=values, flanks=flanks
        )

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
    """Each season's record; which held places have any value; and their incomplete seasons."""
    years = _within(outcome.years(), period, "period")
    indices = np.array([at_months(index, season.centres(years)) for season in seasons])
    shared = np.flatnonzero(~np.isnan(indices).all(0))
    if shared.size < FEWEST_YEARS:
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
    if most < FEWEST_YEARS:
        raise _too_short(most, index)
    return _with_history(records, outcome, kept), kept, left_out.T


def _with_history(records: list[Record], outcome: Outcome, kept: Ints) -> list[Record]:
    """The records with the outcome's months; or, if it has none, with each season's years."""
    if (monthly := outcome.monthly()) is None:
        years, has_state = outcome.years(), outcome.statistic != "listed"
        for position, record in enumerate(records):
            values, _ = outcome.in_season(record.season, years)
            history = History(int(record.season.ends(years[0])), values[kept], step=12)
            records[position] = replace(record, history=history, has_state=has_state)
        return records
    first, values = monthly
    if values.size > _HELD_EXACTLY:
        values = values.astype(np.float32, copy=False)
    history = History(first, values if kept.size == len(values) else values[kept])
    is_mean = outcome.statistic == "mean"
    return [
        replace(record, history=history, month_share=1 / record.season.length if is_mean else 1)
        for record in records
    ]


def _too_short(years: int, index: xr.DataArray) -> InputError:
    return InputError(
        f"only {counted(years, 'whole season')} can be matched with {caption(index)}; "
        f"composites need {FEWEST_YEARS} years, and a link needs {LEAST_YEARS} years to show"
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
