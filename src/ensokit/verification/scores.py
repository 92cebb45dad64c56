"""Scores of single cases, on plain arrays. Lower is better, and a missing case is NaN."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError

# Published tables of whole percentages sum to anything from 99 to 105.
SUM_TOLERANCE = 0.06
# A published 0% means "under half a percent".
FLOOR = 0.005


def normalised(probability: Floats) -> Floats:
    """Fractions or percentages ``(..., category)`` scaled to sum to 1; NaN if they are neither."""
    total = probability @ np.ones((probability.shape[-1], 1))
    near = np.minimum(np.abs(total - 1), np.abs(total / 100 - 1)) <= SUM_TOLERANCE + 1e-9
    valid = near & ~(probability < 0).any(-1, keepdims=True)
    scaled: Floats = probability / np.where(valid, np.round(total, 14), np.nan)
    return scaled


def rps(probability: ArrayLike, outcome: ArrayLike) -> Floats:
    """The ranked probability score (Epstein 1969), ``Σ (F_k − O_k)² / (categories − 1)``.

    ``F`` and ``O`` are the cumulative forecast and outcome. ``probability`` is
    ``(..., category)``, cold to warm, in fractions or percent; ``outcome`` is the position of the
    observed category, with -1 or NaN where there is none.
    """
    shape, rows, codes = _categorical(probability, outcome)
    size = rows.shape[1]
    accumulate = np.tri(size)
    steps = np.arange(size - 1, dtype=np.int8)[:, None]

    def score(part: slice) -> Floats:
        forecast, observed = rows[part], codes[part]
        below = accumulate @ forecast.T
        clean = forecast.min() >= 0 and 1 - 1e-12 < below[-1].min() <= below[-1].max() < 1 + 1e-12
        if not (clean and observed.min() >= 0 and observed.max() < size):
            below = accumulate @ _checked(forecast, observed, part.start).T
        error = below[:-1]
        error -= observed.astype(np.int8 if size < 128 else np.int64) <= steps
        error *= error
        mean: Floats = np.full(size - 1, 1 / (size - 1)) @ error
        return mean

    return _in_batches(score, len(rows), 2**16 // size).reshape(shape)


def log_score(probability: ArrayLike, outcome: ArrayLike) -> Floats:
    """``−ln p`` of the observed category, with ``p`` at least `FLOOR`; arguments as for `rps`."""
    shape, rows, codes = _categorical(probability, outcome)
    given = _checked(rows, codes, 0)[np.arange(len(rows)), codes]
    score: Floats = -np.log(np.maximum(given, FLOOR))
    return score.reshape(shape)


def crps_gaussian(mean: ArrayLike, sd: ArrayLike, observed: ArrayLike) -> Floats:
    """The CRPS of a Gaussian, in the units of the data (Gneiting et al. 2005).

    With ``z = (y − μ)/σ`` it is ``σ [z (2Φ(z) − 1) + 2φ(z) − 1/√π]``, and ``|y − μ|`` if σ is 0.
    """
    from scipy.special import erf  # slow to import

    error, width = np.subtract(observed, mean, dtype=np.float64), np.asarray(sd, np.float64)
    if (width < 0).any():
        raise InputError("a standard deviation is negative")
    with np.errstate(divide="ignore", invalid="ignore"):
        z = error / width
        score = error * erf(z / 2**0.5) + width * (2**0.5 * np.exp(-z * z / 2) - 1) / np.pi**0.5
    return np.where(width == 0, np.abs(error), score)


def crps_ensemble(members: ArrayLike, observed: ArrayLike, *, fair: bool = False) -> Floats:
    """The CRPS of ``members (..., member)``: ``mean |x − y| − Σ |x_i − x_j| / (2 m²)``.

    The ``fair`` score (Ferro 2014) divides by ``2 m (m − 1)``, so that it does not favour large
    ensembles; it needs two members. Missing members are not counted in ``m``.
    """
    values, truth = np.asarray(members), np.asarray(observed, np.float64)
    shape, size = np.broadcast_shapes(values.shape[:-1], truth.shape), values.shape[-1]
    if not size:
        raise InputError("an ensemble needs members, on its last axis")
    rows = np.broadcast_to(values, (*shape, size)).reshape(-1, size)
    truth = np.broadcast_to(truth, shape).reshape(-1, 1)

    def score(part: slice) -> Floats:
        errors = rows[part] - truth[part]
        count, gaps = member_gaps(errors)
        # In place, since a second array of this size would cost more than the sort does.
        distance: Floats = np.abs(errors, out=errors) @ np.ones(size)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (distance - gaps / (count - fair)) / count

    return _in_batches(score, len(rows), 2**18 // size).reshape(shape)


def member_gaps(errors: Floats) -> tuple[Floats, Floats]:
    """``m`` and ``Σ_{i<j} |e_i − e_j|`` of ``errors (case, member)``.

    The errors are left sorted, with 0 for each missing member.
    """
    size = errors.shape[-1]
    errors.sort()  # NaN sorts last
    ranks = 2.0 * np.arange(size) + 1
    if not np.isnan(errors[:, -1]).any():
        return np.full(len(errors), float(size)), errors @ (ranks - size)
    absent, ones = np.isnan(errors), np.ones(size)
    errors[absent] = 0
    count = size - absent @ ones
    return count, errors @ ranks - count * (errors @ ones)


def _categorical(
    probability: ArrayLike, outcome: ArrayLike
) -> tuple[tuple[int, ...], Floats, Ints]:
    rows, codes = np.atleast_1d(np.asarray(probability, np.float64)), np.asarray(outcome)
    if rows.shape[-1] < 2:
        raise InputError("probabilities need at least two categories, on their last axis")
    if codes.dtype.kind != "i":
        if codes.dtype.kind not in "ubf" or (codes % 1 > 0).any():
            raise InputError("outcomes are positions of categories; use ek.ENSO.classify(values)")
        codes = np.nan_to_num(codes, nan=-1).astype(np.int64)
    shape, size = np.broadcast_shapes(rows.shape[:-1], codes.shape), rows.shape[-1]
    rows = np.broadcast_to(rows, (*shape, size)).reshape(-1, size)
    return shape, rows, np.broadcast_to(codes, shape).reshape(-1)


def _checked(rows: Floats, codes: Ints, first_row: int) -> Floats:
    """The rows normalised, and NaN where the forecast or the outcome is missing."""
    if ((codes < -1) | (codes >= rows.shape[1])).any():
        raise InputError(f"outcomes must run from 0 to {rows.shape[1] - 1}, or be -1 if missing")
    scaled = normalised(rows)
    unusable = np.flatnonzero(np.isnan(scaled[:, 0]))
    if (wrong := unusable[~np.isnan(rows[unusable]).all(-1)]).size:
        raise InputError(
            f"row {first_row + wrong[0]} holds {rows[wrong[0]].tolist()}, which are not "
            "probabilities that sum to 1 or 100; correct the row or leave it wholly empty"
        )
    scaled[codes < 0] = np.nan
    return scaled


def _in_batches(score: Callable[[slice], Floats], cases: int, batch: int) -> Floats:
    """Score batches that fit the cache, so memory is bounded; long jobs share a few threads."""
    scores, step = np.empty(cases), max(1, batch)

    def fill(start: int, stop: int) -> None:
        for first in range(start, stop, step):
            part = slice(first, min(first + step, stop))
            scores[part] = score(part)

    threads = min(os.cpu_count() or 1, 4, 1 + cases // (8 * step))
    edges = np.linspace(0, cases, threads + 1).astype(int).tolist()
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(fill, edges[:-1], edges[1:]))
    return scores
