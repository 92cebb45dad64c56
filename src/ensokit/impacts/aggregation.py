"""From days, weeks, dekads, months, seasons or years to whole periods, by one weighted sum.

A period is a month, unless the record's own steps are longer. Each block of a grid is read, cleared
of missing codes and added up where it is worked on, so that the days are never held whole.
"""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError, note
from ensokit.core.kinds import Meaning
from ensokit.core.missing import apparent_codes, impossible_negatives, is_every_value_real
from ensokit.core.steps import Steps
from ensokit.core.words import listed
from ensokit.grids.blocks import Block, block_sizes, stream_blocks, tiles

MAX_VALUES = 50_000_000  # years times the places that have values
_ROUNDING = 0.01  # mm; packed files write 0 as a number slightly below it
_LEAST_DOUBTFUL = 999  # among a grid's millions of values, a smaller code may be one by chance


@dataclass(frozen=True)
class Periods:
    """Each period's ``label``, and the ``weights (period, step)`` that make its value.

    A period is labelled by its year or by the ordinal of its last month. One that its steps do not
    cover wholly has no weights.
    """

    labels: Ints
    weights: "csr_array[np.float64]"

    @classmethod
    def of_years(cls, years: Ints) -> "Periods":
        return cls(years, csr_array(eye_array(years.size)))

    @classmethod
    def of_steps(cls, steps: Steps, meaning: Meaning, statistic: str) -> "Periods":
        """A step that lies in two periods is shared between them by its days in each."""
        first, last = steps.month_of(steps.start), steps.month_of(steps.end - 1)
        if steps.length > 1:
            labels, step = last, np.arange(last.size)
            period, begins, ends = step, steps.start, steps.end
        else:
            labels = np.arange(first[0], last[-1] + 1)
            step = np.append(np.arange(first.size), np.flatnonzero(last > first))
            period = np.append(first, last[last > first]) - labels[0]
            begins, ends = (steps.edges[labels - steps.first_month + k] for k in (0, 1))
        days = np.minimum(steps.end[step], ends[period])
        days = days - np.maximum(steps.start[step], begins[period])
        of_period = days / (ends - begins)[period]
        if statistic == "mean":
            weights = of_period
        elif meaning.per == "day":
            weights = meaning.scale * days
        elif meaning.per == "month":
            weights = meaning.scale * steps.length * of_period
        else:
            weights = meaning.scale * days / (steps.end - steps.start)[step]
        is_whole = np.bincount(period, days, labels.size) == ends - begins
        if not is_whole.any():
            raise InputError(
                f"no month has a value for every {steps.name}; fill in the others, with 0 if there "
                "was nothing, or give one value a month"
            )
        used = is_whole[period]
        shape = labels.size, first.size
        return cls(labels, csr_array((weights[used], (period[used], step[used])), shape))


class _Reduced(NamedTuple):
    """A bit for each place of a block that has values, these ``(period, place)``, and its codes."""

    bits: NDArray[np.uint8]
    values: NDArray[Any]
    codes: Counter[float]

    @property
    def present(self) -> Ints:
        return np.flatnonzero(np.unpackbits(self.bits))


def aggregate(
    data: xr.DataArray, periods: Periods, meaning: Meaning, years: int
) -> tuple[Ints, NDArray[Any]]:
    """The places of ``data (step, ...)`` that have any value, and these ``(period, place)``."""
    steps_at_once, *window = block_sizes(data.variable).values()
    screen = None if is_every_value_real(data) else meaning
    runs = _runs(periods.weights, 2 * steps_at_once)
    blocks = [(run, tile) for run in runs for tile in tiles(data.shape[1:], window)]
    jobs = [_job(periods.weights[run], tile, steps_at_once, screen) for run, tile in blocks]
    places = np.arange(prod(data.shape[1:])).reshape(data.shape[1:])
    seen, pieces, codes = np.full(places.size, False), [], Counter[float]()
    for (run, tile), found in zip(blocks, stream_blocks(jobs, data.variable), strict=True):
        seen[places[tile].ravel()[found.present]] = True
        if (count := np.count_nonzero(seen)) * years > MAX_VALUES:
            raise InputError(
                f"{count:,} places over {years} years pass the limit of {MAX_VALUES:,} values; "
                "choose a `region=`"
            )
        pieces.append((run, tile, found))
        codes += found.codes
    if codes:
        named = listed([f"{code:g}" for code, _ in codes.most_common()], 4)
        note(f"Values that cannot be real were left out, {codes.total():,} in all: {named}.")
    kept = np.flatnonzero(seen)
    values = np.empty((periods.labels.size, kept.size), np.result_type(np.float32, data.dtype))
    values[np.diff(periods.weights.indptr) == 0] = np.nan
    position = np.where(seen, seen.cumsum() - 1, -1).reshape(places.shape)
    for run, tile, found in pieces:
        columns = position[tile].ravel()
        values[run, columns[columns >= 0]] = np.nan
        values[run, columns[found.present]] = found.values
    return kept, values


def _runs(weights: "csr_array[np.float64]", steps: int) -> list[slice]:
    """Runs of periods that have about this many steps, and at least one."""
    size = max(steps * weights.shape[0] // weights.shape[1], 1)
    runs = (slice(first, first + size) for first in range(0, weights.shape[0], size))
    return [run for run in runs if weights[run].nnz]


def _job(
    weights: "csr_array[np.float64]", tile: Block, steps_at_once: int, screen: Meaning | None
) -> "tuple[partial[_Reduced], Block]":
    steps = slice(weights.indices.min(), weights.indices.max() + 1)
    return partial(_reduce, weights[:, steps], steps_at_once, screen), (steps, *tile)


def _reduce(
    weights: "csr_array[np.float64]", steps_at_once: int, screen: Meaning | None, block: Any
) -> _Reduced:
    """The weighted sums of a block, which may be on disk. One missing step spoils its period."""
    places = prod(block.shape[1:])
    total, codes = np.zeros((weights.shape[0], places)), Counter[float]()
    for first in range(0, block.shape[0], steps_at_once):
        steps = slice(first, first + steps_at_once)
        values = np.asarray(block[steps], np.result_type(np.float32, block.dtype))
        values = values.reshape(-1, places)
        if screen is not None and (wrong := _not_real(values, screen)).any():
            found, counts = np.unique(values[wrong], return_counts=True)
            codes.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
            values = np.where(wrong, np.nan, values)
        total += weights[:, steps] @ values
    total[np.isinf(total) | (np.diff(weights.indptr) == 0)[:, None]] = np.nan
    present = ~np.isnan(total).all(0)
    return _Reduced(np.packbits(present), total[:, present].astype(values.dtype), codes)


def _not_real(values: NDArray[Any], meaning: Meaning) -> NDArray[np.bool_]:
    """The codes for missing values, and the values that this kind of outcome cannot have."""
    wrong, doubtful = apparent_codes(values)
    if doubtful.any() and (code := values[doubtful].max()) >= _LEAST_DOUBTFUL:
        raise InputError(
            f"{code:g} is far from the other values; if it stands for a missing one, say "
            f"`missing={code:g}`, and if it is real, `missing=nan`"
        )
    if not meaning.may_be_negative:
        others = np.where(wrong, np.nan, values) if wrong.any() else values
        wrong |= impossible_negatives(others, _ROUNDING / meaning.scale)
    return wrong
