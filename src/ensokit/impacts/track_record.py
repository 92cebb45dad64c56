"""The odds as they would have been given in each past year, and their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import comb

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.categories import ENSO
from ensokit.impacts.climate import Classes, Climate, tercile_chances
from ensokit.impacts.record import Record, replay
from ensokit.impacts.response import Response
from ensokit.verification.intervals import DEFAULT, SKILL, estimate
from ensokit.verification.scores import plain_rps

METHODS = ("ensokit", "counts", "climatology")
KNOWN = "known"  # as a lead: the observed index
USUAL_LEAD = 3
BINS = 100
RISK = 0.1


@dataclass(frozen=True)
class Lead:
    """What was said of the index in each test year, ``(year, value)``, and how early.

    A fit that is made then lacks the last ``years_unseen`` years before the one it is for.
    """

    index: Floats
    years_unseen: int


class ScoreSums(NamedTuple):
    """Sums for one season. Every method is scored on the same cases.

    ``cases`` is ``(year, place, lead)``, and ``rps`` adds the method. ``binned`` is ``(3, year,
    lead, method, side, bin)``: the cases, their chances and their events, of all places, for the
    lower and the upper tercile.
    """

    cases: Floats
    rps: Floats
    binned: Floats


def score_past(
    record: Record,
    years: Ints,
    leads: list[Lead],
    wanted: Bools,
    fit: Callable[[Record, int], Response],
    fits: Ints,
) -> ScoreSums:
    """Forecast the ``wanted`` places in each of the ``years`` from earlier ones, edges included.

    ``fits`` are the `years_of_fits`. Each serves until the next.
    """
    cases = np.zeros((years.size, len(record.values), len(leads)))
    rps = np.zeros((*cases.shape, len(METHODS)))
    binned = np.zeros((3, years.size, len(leads), len(METHODS), 2, BINS))

    def forecast(past: Record, first_unseen: int) -> None:
        response = fit(past, first_unseen)
        counted = odds_by_phase(response.climate, past.index)
        climatology = tercile_chances(response.climate.shares)
        served = range(first_unseen, fits[fits > first_unseen].min(initial=years[-1] + 1))
        for (column, lead), earliest in product(enumerate(leads), served):
            year = earliest + lead.years_unseen
            row = year - years[0]
            if year not in years or np.isnan(lead.index[row]).any():
                continue
            observed = response.classify(record.values[:, year - record.years[0]], year)
            scored = wanted & response.has_odds & (observed >= 0)
            if not scored.any():
                continue
            by_counts = ENSO.from_members(lead.index[row]) @ counted
            odds = np.stack([response.terciles(lead.index[row]), by_counts, climatology], 1)
            cases[row, scored, column] = 1
            rps[row, scored, column] = plain_rps(odds[scored], observed[scored, None])
            binned[:, row, column] = _binned(odds[scored], observed[scored])

    replay(record, fits, forecast)
    return ScoreSums(cases, rps, binned)


def years_of_fits(years: Ints, most_unseen: int, every: int = 1) -> Ints:
    """The first year that each fit lacks, if forecasts of ``years`` lack up to so many more."""
    if not years.size:
        return years
    return np.concatenate([np.arange(years[0] - most_unseen, years[0]), years[::every]])


def skill(cases: Floats, rps: Floats, dims: tuple[str, ...]) -> xr.Dataset:
    """RPSS against climatology, with its interval, from the yearly sums of `ScoreSums`."""
    found = estimate(_rpss, cases, rps, bounds=SKILL, intervals=DEFAULT)
    with np.errstate(invalid="ignore"):
        mean = rps.sum(0) / cases.sum(0)[..., None]
    # Odds that are climatology's must not show a skill of 1e-16 with an interval above zero.
    rpss, low, high = np.round([found.value, found.low, found.high], 14) + 0.0
    scores = {"rps": mean, "rpss": rpss, "low": low, "high": high}
    variables = {name: ((*dims, "method"), values) for name, values in scores.items()}
    return xr.Dataset({"cases": (dims, cases.sum(0).astype(np.int64)), **variables})


def _rpss(_: Floats, rps: Floats) -> Floats:
    return 1 - rps / rps[..., -1:]


def _binned(odds: Floats, observed: Classes) -> Floats:
    """Sums ``(3, method, side, bin)`` of cases, chances and events."""
    chances = odds[..., ::2]
    events = np.broadcast_to(observed[:, None, None] == [0, 2], chances.shape)
    shape = (*chances.shape[1:], BINS)
    first_bins = BINS * np.arange(shape[0] * shape[1]).reshape(shape[:2])
    slots = first_bins + np.minimum(chances * BINS + 1e-9, BINS - 1).astype(np.int64)
    weights = (None, chances.ravel(), events.ravel())
    sums = [np.bincount(slots.ravel(), weight, np.prod(shape)) for weight in weights]
    return np.reshape(sums, (3, *shape)).astype(np.float64)


def tercile_counts(classes: Classes, groups: Ints, size: int) -> Ints:
    """How many years ``(place, group, tercile)`` of each of ``size`` groups fell in each class."""
    members = np.eye(size, dtype=np.float32)[groups]
    in_class = classes == np.arange(3, dtype=np.int8)[:, None, None]
    counts: Ints = (in_class.astype(np.float32) @ members).astype(np.int64)
    return np.moveaxis(counts, 0, -1)


def odds_by_phase(climate: Climate, index: Floats) -> Floats:
    """The chances ``(place, phase, tercile)``. Neutral years have climatology's."""
    counts = tercile_counts(climate.classify(climate.values), ENSO.classify(index), 3)
    odds = np.repeat(tercile_chances(climate.shares)[:, None], 3, axis=1)
    in_class = counts.sum(1)
    for phase in (0, 2):
        found = counts[:, phase]
        drawn = found.sum(1)
        below, above = (found[:, k] >= _enough(drawn, in_class[:, k], climate.n) for k in (0, 2))
        passes = below | above
        odds[passes, phase] = (found[passes] + 1 / 3) / (drawn[passes, None] + 1)
    return odds


def _enough(drawn: Ints, in_class: Ints, years: Ints) -> Ints:
    """Each place's `_critical_count`. Few differ in all three numbers."""
    shape = (years.max() + 1,) * 3
    keys = np.ravel_multi_index((drawn, in_class, years), shape)
    distinct = np.unique(keys)
    cases = np.transpose(np.unravel_index(distinct, shape)).tolist()
    counts: Ints = np.array([_critical_count(*case) for case in cases])
    return counts[distinct.searchsorted(keys)]


@lru_cache(maxsize=2**16)
def _critical_count(drawn: int, in_class: int, years: int) -> int:
    """The fewest of ``drawn`` years that are too many for a class; by the hypergeometric law."""
    counts = np.arange(drawn + 1)
    chances = comb(in_class, counts) * comb(years - in_class, drawn - counts) / comb(years, drawn)
    at_least = chances[::-1].cumsum()
    return int((at_least >= RISK).sum())
