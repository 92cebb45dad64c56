"""The odds as they would have been given in each past year, and their scores."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import comb

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.categories import ENSO
from ensokit.impacts.climate import Classes, Climate, tercile_chances
from ensokit.impacts.fits import Fits
from ensokit.impacts.forecast import RANGE, Forecast
from ensokit.impacts.history import View
from ensokit.impacts.record import Record, replay
from ensokit.verification.intervals import DEFAULT, SKILL, estimate
from ensokit.verification.scores import plain_rps

METHODS = ("ensokit", "counts", "climatology")
KNOWN = "known"  # as a lead: the observed index
USUAL_LEAD = 3
BINS = 100
RISK = 0.1


@dataclass(frozen=True)
class Lead:
    """What was said of the index in each test year, ``(year, value)``, and what else was known.

    A fit that is made then lacks the last ``years_unseen`` years before the one it is for.
    """

    index: Floats
    years_unseen: int
    view: View


class ScoreSums(NamedTuple):
    """Sums for one season. Every method is scored on the same cases.

    ``cases`` is ``(year, place, lead)``, and ``rps`` adds the method. ``inside`` counts the cases
    that fell in their 90% range. ``binned`` is ``(3, year, lead, method, side, bin)``: the cases,
    their chances and their events, of all places, for the lower and the upper tercile.
    """

    cases: Floats
    rps: Floats
    inside: Floats
    binned: Floats


def score_past(
    fits: Fits, years: Ints, leads: list[Lead], wanted: Bools, *, ranges: bool
) -> ScoreSums:
    """Forecast the ``wanted`` places in each of the ``years`` from earlier ones, edges included.

    Each of the ``fits`` serves until the next. Without ``ranges``, ``inside`` is NaN.
    """
    record, refits = fits.record, np.array(fits.years, np.int64)
    cases = np.zeros((years.size, len(record.values), len(leads)))
    rps = np.zeros((*cases.shape, len(METHODS)))
    inside = np.full(cases.shape, 0.0 if ranges else np.nan)
    binned = np.zeros((3, years.size, len(leads), len(METHODS), 2, BINS))
    # Leads that are for the same year from the same fit are worked on together.
    groups: dict[tuple[int, bool, int], list[int]] = {}
    for column, lead in enumerate(leads):
        kind = lead.years_unseen, lead.view.is_blind, lead.index.shape[1]
        groups.setdefault(kind, []).append(column)

    def score(forecast: Forecast, counted: Floats, year: int, columns: list[int]) -> None:
        response, row = forecast.response, year - years[0]
        values = record.values[:, year - record.years[0]]
        observed = response.classify(values, year)
        scored = wanted & response.has_odds & (observed >= 0)
        said = np.array([leads[column].index[row] for column in columns])
        index = np.nan_to_num(said)
        chances = forecast.terciles(year, index)
        climatology = tercile_chances(response.climate.shares)
        for k, column in enumerate(columns):
            if scored.any() and not np.isnan(said[k]).any():
                by_counts = ENSO.from_members(index[k]) @ counted
                odds = np.stack([chances[k], by_counts, climatology], 1)[scored]
                cases[row, scored, column] = 1
                rps[row, scored, column] = plain_rps(odds, observed[scored, None])
                binned[:, row, column] = _binned(odds, observed[scored])
        if ranges:
            low, high = forecast.quantiles(RANGE[::2], year, index).T
            inside[row][:, columns] = (low <= values[:, None]) & (values[:, None] <= high)

    def use(past: Record, first_unseen: int) -> None:
        response = fits.response(past, first_unseen)
        counted = odds_by_phase(response.climate, past.index)
        served = range(first_unseen, refits[refits > first_unseen].min(initial=years[-1] + 1))
        for (unseen, *_), columns in groups.items():
            targets = [year + unseen for year in served if year + unseen in years]
            if targets:
                views = [leads[column].view for column in columns]
                forecast = fits.forecast(response, views, targets[0])
                for year in targets:
                    score(forecast, counted, year, columns)

    replay(record, refits, use)
    return ScoreSums(cases, rps, inside * cases, binned)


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


def tested_span(cases: Floats, years: Ints) -> Ints:
    """The first and last year ``(..., 2)`` in which ``cases (year, ...)`` has any; else 0."""
    has_cases = np.moveaxis(cases, 0, -1) > 0
    first = np.where(has_cases, years, years.max(initial=0)).min(-1, initial=10**6)
    last = np.where(has_cases, years, 0).max(-1, initial=0)
    return np.stack([np.minimum(first, last), last], -1).astype(np.int32)


def packed_bins(binned: Floats) -> xr.Dataset:
    """The sums ``(3, ...)`` of only the bins that have cases, since most have none."""
    cells = np.flatnonzero(binned[0])
    sums = binned.reshape(3, -1)[:, cells]
    return xr.Dataset({"bin_cell": ("filled", cells), "bin_sums": (("sum", "filled"), sums)})


def unpacked_bins(data: xr.Dataset) -> xr.DataArray:
    """The cases, chances and events of a result's `packed_bins`, by year and percentage."""
    dims = "test_year", "season", "lead", "method", "side"
    binned = np.zeros((3, *(data.sizes[dim] for dim in dims), BINS))
    binned.reshape(3, -1)[:, data["bin_cell"].values] = data["bin_sums"].values
    return xr.DataArray(binned, {dim: data[dim].values for dim in dims}, ("sum", *dims, "bin"))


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
