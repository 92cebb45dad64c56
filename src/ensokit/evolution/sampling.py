"""The paper's statistics for many simulated records that share one pattern of gaps."""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Bools, Floats
from ensokit.evolution.correlation import by_lag, year_windows
from ensokit.evolution.leading import leading_modes
from ensokit.evolution.segments import Reals


class Statistics(NamedTuple):
    """Each run's share of variance by mode, and the sums over runs of what is only averaged."""

    fractions: Reals  # (start_month, mode, run)
    monthly_fraction: Floats  # (start_month, mode, lead)
    lag_correlation: Floats  # (base_month, lag)


def analyse(runs: Reals, present: Bools, length: int, modes: int, max_lag: int) -> Statistics:
    """Analyse anomalies ``runs (run, time)`` from January, seen only in the ``present`` months."""
    width = max(11 + length, 12 + max_lag)
    rows = year_windows(runs * present, 0, width, 0)
    seen = year_windows(present, 0, width, False)
    covariances = _covariances(rows, seen, length)
    variances = np.einsum("iisr->isr", covariances).copy()
    total = variances.sum(0)
    covariances /= total
    fractions, vectors = leading_modes(covariances.reshape(length, length, -1), modes)
    monthly = vectors**2 * fractions * (total / variances).reshape(length, 1, -1)
    return Statistics(
        fractions.reshape(modes, 12, -1).transpose(1, 0, 2),
        monthly.reshape(length, modes, 12, -1).sum(-1).T,
        by_lag(rows, seen, max_lag).sum(0),
    )


def _covariances(rows: Reals, seen: Bools, length: int) -> Reals:
    """Sums of products of departures ``(lead, lead, start_month, run)``.

    The twelve start months share one product over the years that are complete for them all.
    Each then adds the few segments of its own, at the ends of the record and beside gaps.
    """
    whole = seen.all(-1)
    shared = rows.compress(whole, 1)
    products = np.ascontiguousarray((shared.mT @ shared).transpose(1, 2, 0))
    sums = (np.ones(whole.sum(), rows.dtype) @ shared).T
    others = np.ascontiguousarray(rows[:, ~whole].transpose(1, 2, 0))
    result = np.empty((length, length, 12, len(rows)), rows.dtype)
    for start in range(12):
        span = slice(start, start + length)
        own = others[seen[~whole, span].all(-1), span]
        total, n = sums[span] + own.sum(0), len(own) + shared.shape[1]
        # The last term of this sum takes the mean out.
        extra = np.einsum("yir,yjr->ijr", np.stack([*own, total]), np.stack([*own, -total / n]))
        np.add(products[span, span], extra, out=result[:, :, start])
    return result
