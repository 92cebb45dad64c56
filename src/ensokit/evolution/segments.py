"""Cut a record into one segment a year, and find the EOFs of such segments. Plain NumPy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ensokit.core.arrays import Floats, Ints
from ensokit.core.eofs import NEGLIGIBLE, largest_values, leading_eofs

Reals = NDArray[np.floating[Any]]  # single or double precision


class EOFs(NamedTuple):
    """Rows as ``mean + pcs @ eofs``: unit-variance PCs, and EOFs in the units of the data."""

    mean: Floats  # (..., month)
    eofs: Floats  # (..., mode, month)
    pcs: Floats  # (..., case, mode); NaN for a case that was left out
    eigenvalues: Floats  # (..., month): all of them, largest first
    variance: Floats  # (..., month)
    n: Ints  # (...): complete cases


def segments(values: Floats, first: int, start_month: int, length: int = 12) -> tuple[Floats, Ints]:
    """Segments ``(..., case, month)`` of ``values (..., time)``, and their first ordinals.

    ``first`` is the ordinal of the first value. A segment starts every year in ``start_month``
    (1 to 12), so those of over 12 months overlap. None runs past the record; gaps stay NaN.
    """
    if values.shape[-1] < length:
        return np.empty((*values.shape[:-1], 0, length)), np.empty(0, np.int64)
    skip = (start_month - 1 - first) % 12
    rows = sliding_window_view(values, length, axis=-1)[..., skip::12, :]
    return rows, first + skip + 12 * np.arange(rows.shape[-2])


def centred(rows: Floats) -> tuple[Floats, Floats, Ints]:
    """Departures of ``rows (..., case, k)`` from their mean, that mean, and the number of cases.

    Only complete cases count, and the others' departures are zero. A column that varies by no
    more than rounding error is exactly zero.
    """
    complete = np.isfinite(rows).all(-1, keepdims=True)
    n = complete.sum(-2)
    kept = np.where(complete, rows, 0.0)
    mean = kept.sum(-2) / np.where(n > 0, n, np.nan)
    departures = np.where(complete, kept - mean[..., None, :], 0.0)
    varies = np.abs(departures).max(-2, initial=0) > NEGLIGIBLE * np.abs(mean)
    return np.where(varies[..., None, :], departures, 0.0), mean, n[..., 0]


def decompose(rows: Floats, modes: int, start_month: int | None = None) -> EOFs:
    """The leading EOFs of ``rows (..., case, month)``, from the cases that have no gap.

    With ``X = U S Vᵀ`` the centred rows, ``pcs = √(n−1) U`` and ``eofs = S Vᵀ / √(n−1)``
    (Tippett and L'Heureux 2020, eq. 2). Given the ``start_month`` of the rows, signs are the
    paper's: EOF1 positive in December, EOF2 in May, EOF3 negative in mid-segment. Otherwise an
    EOF's largest value is positive. With under two cases, or no variance, the result is NaN.
    """
    departures, mean, n = centred(rows)
    covariance = departures.mT @ departures / np.maximum(n - 1, 1)[..., None, None]
    eofs = leading_eofs(covariance)
    eigenvalues, eofs = np.vecdot(eofs, eofs), eofs[..., :modes, :]
    eigenvalues = np.where(eigenvalues[..., :1] > 0, eigenvalues, np.nan)
    eofs = np.where(eigenvalues[..., :1, None] > 0, eofs * _signs(eofs, start_month), np.nan)
    variance = np.where(eigenvalues[..., :1] > 0, np.diagonal(covariance, 0, -2, -1), np.nan)
    return EOFs(mean, eofs, project(rows, mean, eofs), eigenvalues, variance, n)


def project(rows: Floats, mean: Floats, eofs: Floats) -> Floats:
    """The PCs ``(..., case, mode)`` of any ``rows (..., case, month)`` on scaled ``eofs``."""
    eigenvalues = (eofs**2).sum(-1, keepdims=True)
    weights = eofs / np.where(eigenvalues > 0, eigenvalues, np.inf)
    pcs: Floats = (rows - mean[..., None, :]) @ weights.mT
    return pcs


def _signs(patterns: Floats, start_month: int | None) -> Floats:
    modes, length = patterns.shape[-2:]
    anchor = largest_values(patterns)
    if start_month is not None:
        for mode, month in enumerate((12, 5)[:modes]):
            position = (month - start_month) % 12
            if position < length:
                anchor[..., mode, 0] = patterns[..., mode, position]
        if modes > 2:
            anchor[..., 2, 0] = -patterns[..., 2, (length - 1) // 2 : length // 2 + 1].sum(-1)
    return np.where(anchor < 0, -1.0, 1.0)
