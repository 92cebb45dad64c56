"""The months between the end of a record and an issue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints
from ensokit.core.indices import Index
from ensokit.core.seasons import three_month_mean
from ensokit.forecasting import late_data
from ensokit.forecasting.nowcast.readings import Reading, converted, extrapolated, on_record

LONGEST_NOWCAST = 12  # months past the end of a record
LONGEST_GAP = 6  # months without a reading that a forecast from the plume may bridge
PERSISTENCE = "persistence"  # the source of a month that nothing has measured
# A converted reading errs most in strong events, which its usual error does not show.
CONVERSION_HANDICAP = 1.5
YEARS = 50  # of the record, from which its persistence is learnt


@dataclass(frozen=True, eq=False)
class Nowcast:
    """A Gaussian estimate in °C of the months from ``start`` on, and the source of each."""

    start: int = 0
    mean: Floats = field(default_factory=lambda: np.empty(0))
    covariance: Floats = field(default_factory=lambda: np.empty((0, 0)))
    sources: tuple[str, ...] = ()

    @property
    def time(self) -> Ints:
        return self.start + np.arange(self.mean.size)

    @property
    def sd(self) -> Floats:
        return np.asarray(np.sqrt(self.covariance.diagonal().clip(0)))


def nowcasts(
    records: Mapping[str, Floats],
    index: Index,
    issue: int,
    readings: Mapping[str, Sequence[Reading]],
    longest_gap: int,
) -> dict[str, Nowcast]:
    """`nowcast` of the first of the ``records``, which is of ``index``, and of any twins.

    A twin is the plain index beside a relative one, or the reverse. With its own nowcast it is one
    more reading of the first, and so passes on what an excerpt says.
    """
    target, *twins = records
    found = {name: nowcast(records[name], issue, readings[name], longest_gap) for name in twins}
    passed_on = [_passed_on(name, records[name], found[name], index, issue) for name in twins]
    found[target] = nowcast(records[target], issue, [*readings[target], *passed_on], longest_gap)
    return {name: estimate for name, estimate in found.items() if estimate.sources}


def _passed_on(name: str, record: Floats, estimate: Nowcast, index: Index, issue: int) -> Reading:
    time = np.arange(issue - len(record), issue)
    read = np.where(np.array(estimate.sources, str) == PERSISTENCE, np.nan, estimate.mean)
    values = np.where(np.isnan(record), values_at(read, estimate.start, time), record)
    sd = np.nan_to_num(values_at(estimate.sd, estimate.start, time))
    sources = [source for source in dict.fromkeys(estimate.sources) if source != PERSISTENCE]
    source = f"{name}, with {' and '.join(sources)}" if sources else name
    return Reading(source, int(time[0]), converted(values, time, index), sd, is_converted=True)


def nowcast(record: Floats, issue: int, readings: Sequence[Reading], longest_gap: int) -> Nowcast:
    """The months that a ``record`` of anomalies, which runs up to ``issue``, lacks at its end.

    Each month takes the one reading that has been nearest to the record so far ahead; the others
    mostly repeat the same measurements. Months with none follow from the record's persistence.
    Those after the last reading are left out, unless they number ``longest_gap`` at most.
    """
    size = int(late_data.months_late(record[-LONGEST_NOWCAST - 1 :]))
    if not 0 < size <= LONGEST_NOWCAST or len(record) < size + 2:
        return Nowcast()
    time = np.arange(issue - size, issue)
    found = [_evidence(record, issue, reading, time) for reading in readings]
    evidence = [one for one in found if one]
    best = [_best(evidence, month) for month in range(size)]
    sources = tuple(one.reading.name if one else PERSISTENCE for one in best)
    read = [month for month, one in enumerate(best) if one]
    kept = max(read, default=-1) + 1
    if size - kept <= longest_gap:
        kept = size
    if not kept:
        return Nowcast()

    mean, covariance = extrapolated(record[-12 * YEARS - size : -size], size)
    weights, values, errors = np.zeros((size, size)), np.zeros(size), np.zeros((size, size))
    for one in evidence:
        own = np.array([chosen is one for chosen in best])
        weights[own], values[own] = one.weights[own], one.values[own]
        errors[np.ix_(own, own)] = one.covariance[np.ix_(own, own)]
    gain = covariance @ weights.T @ np.linalg.pinv(weights @ covariance @ weights.T)
    mean = mean + gain @ (values - weights @ mean)
    covariance = covariance - gain @ weights @ covariance + gain @ errors @ gain.T
    return Nowcast(int(time[0]), mean[:kept], covariance[:kept, :kept], sources[:kept])


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A reading's word on each month: ``weights @ months`` is ``values``, or NaN if it has none."""

    reading: Reading
    weights: Floats
    values: Floats
    covariance: Floats

    def error(self, month: int) -> float:
        """The error of a month that is worked out from this reading and the months before it."""
        error = float(np.sqrt(self.covariance[month, month]) / self.weights[month, month])
        return error * CONVERSION_HANDICAP if self.reading.is_converted else error


def _evidence(record: Floats, issue: int, reading: Reading, time: Ints) -> _Evidence | None:
    """A month is spoken for by its own value, or by the season that ends with it."""
    wanted = time - reading.averaging // 2
    if not np.isfinite(reading.values[max(wanted[0] - reading.start, 0) :]).any():
        return None
    moved = on_record(record, issue - len(record), reading, wanted)
    if moved is None:
        return None
    values, covariance = moved
    if reading.averaging == 1:
        return _Evidence(reading, np.eye(time.size), values, covariance)
    window = three_month_mean(np.eye(time.size + 2), axis=0)[1:-1]
    observed_part = three_month_mean(np.append(record[: -time.size][-2:], np.zeros(time.size)))
    return _Evidence(reading, window[:, 2:], values - observed_part[1:-1], covariance)


def _best(evidence: list[_Evidence], month: int) -> _Evidence | None:
    at_hand = [one for one in evidence if np.isfinite(one.values[month])]
    return min(at_hand, key=lambda one: one.error(month), default=None)
