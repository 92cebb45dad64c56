"""How much of an outcome's record a forecast has seen: today, and in each past year."""

from dataclasses import dataclass

import numpy as np

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.impacts.history import History, View
from ensokit.impacts.record import Record

OLDEST = 36  # months; a record that ended longer ago says nothing of the present
LONGEST_AHEAD = 12  # months; a record that runs further past a forecast shows it to be a past one


@dataclass(frozen=True)
class Moment:
    """A forecast of ENSO issued in the month ``issue``, and an outcome known before ``horizon``.

    If it ``is_present``, and no replay, each predictor is known as far as it goes.
    """

    issue: int
    horizon: int
    is_present: bool = False

    def known(self, predictor: History) -> History:
        """What has been seen of a predictor."""
        runs_far_ahead = predictor.last_months()[0] >= self.issue + LONGEST_AHEAD
        if runs_far_ahead or not self.is_present:
            return predictor.before(self.horizon)
        return predictor.before(max(self.issue, months.today()))

    def delays(self, history: History) -> Ints:
        """By how many months each place's record is older than it could be at the issue."""
        late = np.maximum(self.issue - 1 - history.before(self.horizon).last_months(), 0)
        delays: Ints = late // history.step * history.step
        return delays

    def views(self, record: Record, year: int) -> tuple[list[View], Ints]:
        """The distinct views that the places have of a year's season, and each place's."""
        history, end = record.history.before(self.horizon), int(record.season.ends(year))
        offsets = np.array(record.season.months if history.step == 1 else [0])
        observed = ~np.isnan(history.at(end + offsets))
        last = np.minimum(history.last_months() - end, 0)
        is_recent = (self.delays(history) <= OLDEST) & record.has_state
        # One number for all that a place has seen, of which each month takes one binary digit.
        codes = np.where(is_recent, last, 1) * 2**offsets.size + observed @ 2 ** np.arange(
            offsets.size
        )
        _, examples, which = np.unique(codes, return_index=True, return_inverse=True)
        predictors = tuple(
            int(self.known(other).last_months()[0]) - end
            if self.delays(other)[0] <= OLDEST
            else None
            for other in record.predictors
        )
        views = [
            View(
                int(last[k]) if is_recent[k] else None,
                tuple(offsets[observed[k]].tolist()),
                predictors,
            )
            for k in examples
        ]
        return views, which


def present_moment(record: Record, issue: int, *, is_replay: bool) -> Moment:
    """The whole record is known, unless the issue is replayed or is plainly a past one."""
    end = int(record.history.last_months().max()) + 1
    if is_replay or end > issue + LONGEST_AHEAD:
        return Moment(issue, issue)
    # This month is not over, whatever a file has for it so far.
    latest = months.today() if record.history.step == 1 else end
    return Moment(issue, max(issue, min(end, latest)), is_present=True)


@dataclass(frozen=True)
class Delays:
    """How many months late the outcome's record and each predictor's are in the track record.

    None is a record that is not used.
    """

    outcome: int | None
    predictors: tuple[int | None, ...]

    def view(self, record: Record, lead: int) -> View:
        """What a forecast at this lead has seen. It never has the season's last month."""
        newest = record.season.enso - lead - 1
        predictors = tuple(None if late is None else newest - late for late in self.predictors)
        if self.outcome is None:
            return View(None, (), predictors)
        last = min(newest - self.outcome, -1)
        if record.history.step > 1:
            return View(last // 12 * 12, (), predictors)
        return View(last, tuple(k for k in record.season.months if k <= last), predictors)

    def years_unseen(self, record: Record, lead: int) -> int:
        """How many years before a forecast's own are not yet in the record."""
        return record.season.years_unseen(lead + (self.outcome or 0))


def delays_at(record: Record, moment: Moment | None, *, is_study: bool) -> Delays:
    """Today's delays, which the track record repeats; of many places, the median.

    A record that is too old to use today is left out of the track record too, except in a study
    of chosen years, which takes it as up to date.
    """

    def delay(history: History) -> int | None:
        late = (
            0 if moment is None else int(np.quantile(moment.delays(history), 0.5, method="lower"))
        )
        return late if late <= OLDEST else 0 if is_study else None

    own = delay(record.history) if record.has_state else None
    return Delays(own, tuple(map(delay, record.predictors)))
