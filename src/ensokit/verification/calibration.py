"""Do probabilities come true as often as they say, and do ensembles span what happens?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebpts1, chebvander

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.verification.averages import differences, pairs
from ensokit.verification.groups import Groups
from ensokit.verification.intervals import Intervals, estimate, mean_of_sums
from ensokit.verification.scores import FLOOR

MAX_BINS = 200
LIMIT = 10.0
# The summed RPS is smooth in log b, so its values at a few Chebyshev nodes give it everywhere.
# Being sums, they can be resampled: a refit is then a matrix product, not a search.
_NODES, _GRID = chebpts1(28), np.linspace(-1, 1, 161)
_ONTO_GRID = np.linalg.solve(chebvander(_NODES, 27).T, chebvander(_GRID, 27).T)


def _events(groups: Groups) -> Iterator[tuple[Floats, Floats]]:
    """For each category, its probability and whether it occurred."""
    probability, outcome = groups.data["probability"].values, groups.data["outcome"].values
    for code in range(probability.shape[-1]):
        yield probability[..., code], (outcome == code).astype(np.float64)


def _check_bins(bins: int) -> None:
    if not 1 <= bins <= MAX_BINS:
        raise InputError(f"the number of bins must be from 1 to {MAX_BINS}")


def _binned(groups: Groups, chance: Floats, occurred: Floats, bins: int) -> Floats:
    """Year sums ``(3, year, forecast, ..., group, bin)`` of cases, probability and occurrence."""
    _check_bins(bins)
    position = np.minimum(np.floor(chance * bins + 1e-9), bins - 1)
    return np.stack([groups.binned_sums(x, position, bins) for x in (1.0, chance, occurred)])


def events(groups: Groups, bins: int, intervals: Intervals) -> pd.DataFrame:
    """Brier score, its parts and ROC area of each category; see `Cases.events`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [_one_event(groups, *event, bins, intervals) for event in _events(groups)]
    columns = {key: np.stack([part[key] for part in parts], -1) for key in parts[0]}
    return groups.table(columns, last={"category": groups.data["category"].values})


def _one_event(
    groups: Groups, chance: Floats, occurred: Floats, bins: int, intervals: Intervals
) -> dict[str, Floats]:
    binned = _binned(groups, chance, occurred, bins)
    counts, said, seen = binned.sum(-1)
    in_bin, said_in_bin, seen_in_bin = binned.sum(1)
    n = counts.sum(0)
    frequency = seen.sum(0) / n
    brier = groups.sums((chance - occurred) ** 2).sum(0) / n
    reliability = np.nansum((said_in_bin - seen_in_bin) ** 2 / in_bin, -1) / n
    resolution = np.nansum((seen_in_bin - in_bin * frequency[..., None]) ** 2 / in_bin, -1) / n
    uncertainty = frequency * (1 - frequency)
    areas = list(map(_exact_roc_area, groups.each(chance), groups.each(occurred)))
    return {
        "n": n,
        "probability": said.sum(0) / n,
        "frequency": frequency,
        **estimate(mean_of_sums, counts, said - seen, intervals=intervals).columns("excess"),
        "brier": brier,
        "reliability": reliability,
        "resolution": resolution,
        "uncertainty": uncertainty,
        "within_bins": brier - (reliability - resolution + uncertainty),
        "roc_area": np.stack(areas, -1),
    }


def _exact_roc_area(chance: Floats, occurred: Floats) -> Floats:
    """`roc_area` of ``chance (..., case)``, with a bin for each distinct chance."""
    areas = np.empty(chance.shape[:-1])
    for row in np.ndindex(areas.shape):
        given = ~np.isnan(chance[row])
        _, bins = np.unique(chance[row][given].round(12), return_inverse=True)
        counts, seen = np.array([np.bincount(bins), np.bincount(bins, occurred[given])], float)
        areas[row] = roc_area(counts, seen)
    return areas


def reliability(groups: Groups, bins: int, intervals: Intervals) -> pd.DataFrame:
    """Observed frequency in each bin of probability; see `Cases.reliability`."""
    counts, said, seen = np.concatenate([_binned(groups, *e, bins) for e in _events(groups)], -1)
    names = groups.data["category"].values
    last = {"category": names.repeat(bins), "bin": np.tile(np.arange(bins) / bins, names.size)}
    return groups.table(frequencies(counts, said, seen, intervals), last=last)


def frequencies(
    counts: Floats, said: Floats, seen: Floats, intervals: Intervals
) -> dict[str, Floats]:
    """A reliability table's columns, from each year's binned cases, probability and occurrence."""
    found = estimate(mean_of_sums, counts, seen, intervals=intervals)
    certain = (found.value == 0) | (found.value == 1)  # no year differs, so no spread to go by
    low, high = np.where(certain, np.nan, np.clip([found.low, found.high], 0, 1))
    n = counts.sum(0)
    columns = {"n": n, "probability": said.sum(0) / np.maximum(n, 1), "frequency": found.value}
    return columns | {"low": low, "high": high}


def roc_area(counts: Floats, seen: Floats) -> Floats:
    """How often an event had a higher chance than a non-event; those in one bin count half.

    ``counts`` and ``seen`` are the cases and the events in rising bins, on the last axis.
    """
    unseen = counts - seen
    beaten = unseen.cumsum(-1) - unseen / 2
    area: Floats = (seen * beaten).sum(-1) / (seen.sum(-1) * unseen.sum(-1))
    return area


def rank_histogram(groups: Groups, bins: int | None) -> pd.DataFrame:
    """Where the observation falls among the members; see `Cases.rank_histogram`."""
    size, below, tied = (groups.data[key].values for key in ("size", "below", "tied"))
    if bins is None:
        bins = int(np.nanmax(size)) + 1 if np.nanmin(size) == np.nanmax(size) < MAX_BINS else 10
    _check_bins(bins)
    # Each case spreads evenly over its share of the unit interval, so sizes may differ.
    start, width = below / (size + 1), (tied + 1) / (size + 1)
    reached = [groups.sums(np.clip((k / bins - start) / width, 0, 1)) for k in range(bins + 1)]
    counts = np.diff(np.stack(reached, -1).sum(0))
    n = np.rint(np.nan_to_num(counts.sum(-1, keepdims=True)))
    columns = {"n": n, "frequency": counts / np.maximum(n, 1)}
    return groups.table(columns, last={"rank": np.arange(1, bins + 1)})


def _scores_at_nodes(probability: Floats, outcome: Ints) -> Iterator[Floats]:
    """Each case's RPS, times (categories − 1), at each node's temperature."""
    logs = np.log(np.maximum(np.moveaxis(probability, -1, 0), FLOOR), order="C")
    reached = outcome <= np.arange(len(logs) - 1).reshape(-1, *[1] * (logs.ndim - 1))
    for temperature in LIMIT**_NODES:
        below = np.exp(temperature * logs)
        for k in range(1, len(below)):
            below[k] += below[k - 1]
        yield ((below[:-1] / below[-1] - reached) ** 2).sum(0)


def _best(n: Floats, at_nodes: Floats) -> Floats:
    """The b that minimises summed scores ``(..., node)``; NaN if it makes no difference."""
    curve = (at_nodes.reshape(-1, _NODES.size) @ _ONTO_GRID).reshape(*at_nodes.shape[:-1], -1)
    least = curve.argmin(-1, keepdims=True)
    middle = np.clip(least, 1, _GRID.size - 2)
    left, centre, right = (np.take_along_axis(curve, middle + k, -1) for k in (-1, 0, 1))
    # The vertex of the parabola through the least point and its neighbours.
    shift = (left - right) / (2 * (left - 2 * centre + right)) * (_GRID[1] - _GRID[0])
    best = np.where(least == middle, _GRID[middle] + shift, _GRID[least])[..., 0]
    # A score that keeps falling, as a perfect forecast's does, is least at the end.
    best = np.where(at_nodes[..., -1] <= at_nodes.min(-1), 1.0, best)
    return np.where(np.ptp(at_nodes, axis=-1) > 1e-9 * n, LIMIT**best, np.nan)


def _sums(groups: Groups) -> list[Floats]:
    probability, outcome = (groups.data.variables[key].values for key in ("probability", "outcome"))
    nodes = [groups.sums(scores) for scores in _scores_at_nodes(probability, outcome)]
    return [groups.counts(len(probability)), np.stack(nodes, -1)]


def confidence(groups: Groups, intervals: Intervals) -> pd.DataFrame:
    """Each forecast's temperature; see `Cases.confidence`."""
    counts, sums = _sums(groups)
    found = estimate(_best, counts, sums, bounds=(0, np.inf), intervals=intervals)
    stopped = np.isclose(np.abs(np.log(found.value)), np.log(LIMIT))
    if stopped.any():
        note(f"A temperature of {1 / LIMIT:g} or {LIMIT:g} is the end of the search: no interval.")
    columns = {"n": counts.sum(0), "years": found.years, "temperature": found.value}
    columns["low"], columns["high"] = np.where(stopped, np.nan, [found.low, found.high])
    return groups.table(columns)


def compare_confidence(
    groups: Groups, a: str | None, b: str | None, intervals: Intervals
) -> pd.DataFrame:
    """Paired differences in temperature; see `Cases.compare`."""
    chosen = pairs(groups.data, a, b)
    if not chosen:
        raise InputError("this takes two forecasts with probabilities")
    return differences(groups, chosen, "temperature", _best, _sums(groups), intervals)
