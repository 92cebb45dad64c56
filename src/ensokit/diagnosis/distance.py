"""The earth mover's distance between model and observed trajectories. Plain NumPy.

Equations are those of Tippett and L'Heureux (2020), "Low-dimensional representations of Niño 3.4
evolution and the spring persistence barrier".
"""

from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Floats
from ensokit.core.eofs import leading_eofs
from ensokit.evolution.segments import EOFs

# EOFs beyond the rank that the sampling baseline keeps, since noise mixes them into the leading.
SPARE_MODES = 2
ERROR_TERMS = ("unexplained", "amplitude_error", "pattern_error")
_MATRICES_AT_ONCE = 20_000


class Moments(NamedTuple):
    """Each year's trajectories, summed so that years can be weighted or drawn again."""

    size: Floats  # (model, year): whole trajectories
    first: Floats  # (model, year, lead): their sum
    second: Floats  # (model, year, lead, lead): the sum of their outer products


def moments(members: Floats) -> Moments:
    """The moments of ``members (model, year, lead, member)``; one with a gap is left out."""
    whole = ~np.isnan(members).any(-2, keepdims=True)
    kept = np.where(whole, members, 0)
    return Moments(whole.sum((-2, -1), np.float64), kept.sum(-1), kept @ kept.mT)


def covariance(sample: Moments, weights: Floats | None = None) -> Floats:
    """The covariance ``(model, draw, lead, lead)`` under the ``weights (..., draw, year)``."""
    models, years, leads = sample.first.shape
    weights = np.ones((1, years)) if weights is None else weights
    total = weights @ sample.size[..., None]
    total = np.where(total > 0, total, 1)
    mean = weights @ sample.first / total
    second = weights @ sample.second.reshape(models, years, -1) / total
    about_mean = second.reshape(models, -1, leads, leads) - mean[..., None] * mean[..., None, :]
    n = sample.size.sum(-1)[:, None, None, None]
    result: Floats = about_mean * n / np.maximum(n - 1, 1)
    return result


def earth_movers_distance(first: Floats, second: Floats) -> Floats:
    """The EMD between two covariances of trajectories, in the units of their EOFs.

    ``EMD² = trace(C₁ + C₂ − 2 (C₁C₂)^½)``. The trace of the root is the sum of the singular
    values of ``E₁E₂ᵀ``, which is real at any rank.

    Parameters
    ----------
    first, second
        EOFs ``E (..., mode, lead)``, scaled so that ``EᵀE`` is the covariance ``C``.

    References
    ----------
    Tippett and L'Heureux (2020), Low-dimensional representations of Niño 3.4 evolution and the
    spring persistence barrier, equation 7.

    Examples
    --------
    >>> float(ek.earth_movers_distance([[3.0, 4.0]], [[6.0, 8.0]]))
    5.0
    """
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    size = (first**2).sum((-2, -1)) + (second**2).sum((-2, -1))
    shared = np.linalg.svd(np.nan_to_num(first @ second.mT), compute_uv=False).sum(-1)
    distance: Floats = np.sqrt(np.maximum(size - 2 * shared, 0))
    return distance


def sampling_distances(
    model: Moments, observed: Moments, rank: int, model_weights: Floats, observed_weights: Floats
) -> Floats:
    """EMDs ``(model, draw)`` that a model with exactly the observed covariance would show.

    The model's PCs are given the observed EOFs, and then the years are drawn again with the
    weights ``(draw, year)``. This keeps the ensemble's size, the likeness of its members and,
    if both sides get the same weights, its correlation with the observations.
    """
    modes = rank + SPARE_MODES
    ours, theirs = (leading_eofs(covariance(side)[:, 0], modes) for side in (model, observed))
    left, _, right = np.linalg.svd(theirs @ ours.mT)  # pairs off PCs whose EOFs are alike
    amplitude = np.linalg.norm(theirs, axis=-1, keepdims=True)
    model = _mapped(model, amplitude * (left @ right) @ np.linalg.pinv(ours).mT)
    observed = _mapped(observed, amplitude * np.linalg.pinv(theirs).mT)

    def drawn(sample: Moments, weights: Floats, block: slice) -> Floats:
        return leading_eofs(covariance(Moments(*(part[block] for part in sample)), weights), rank)

    step = max(1, _MATRICES_AT_ONCE // len(model_weights))
    blocks = [slice(k, k + step) for k in range(0, len(model.size), step)]
    shared = len(observed.size) == 1
    distances = [
        earth_movers_distance(
            drawn(model, model_weights, block),
            drawn(observed, observed_weights, slice(None) if shared else block),
        )
        for block in blocks
    ]
    # A bootstrap of few years is too narrow, by about the ratio of Student's t to the normal.
    years = np.minimum(*((side.size > 0).sum(-1, keepdims=True) for side in (model, observed)))
    widened: Floats = np.concatenate(distances) * years / np.maximum(years - 2, 1)
    return widened


def _mapped(sample: Moments, matrix: Floats) -> Moments:
    """The moments of ``matrix (model, mode, lead)`` times each trajectory."""
    second = matrix[:, None] @ sample.second @ matrix.mT[:, None]
    return sample._replace(first=sample.first @ matrix.mT, second=second)


def error_terms(forecast: EOFs, observed: EOFs) -> dict[str, Floats]:
    """Equation 12: the MSE of the leading mode, as a share of its observed variance.

    It is ``(1 − ρ²) + (r − ρ)² + 2ρr(1 − p)``, the terms ``unexplained``, ``amplitude_error`` and
    ``pattern_error``, where ρ correlates the PCs, r is the ratio of the EOFs' amplitudes and p is
    their pattern correlation.
    """
    ours, theirs = forecast.eofs[..., 0, :], observed.eofs[..., 0, :]
    size, observed_size = np.linalg.norm(ours, axis=-1), np.linalg.norm(theirs, axis=-1)
    pattern = (ours * theirs).sum(-1) / (size * observed_size)
    products = np.nansum(forecast.pcs[..., 0] * observed.pcs[..., 0], -1)
    rho = np.sign(pattern) * products / np.maximum(forecast.n - 1, 1)
    ratio, pattern = size / observed_size, np.abs(pattern)
    return {
        "pc_correlation": rho,
        "amplitude_ratio": ratio,
        "pattern_correlation": pattern,
        "unexplained": 1 - rho**2,
        "amplitude_error": (ratio - rho) ** 2,
        "pattern_error": 2 * rho * ratio * (1 - pattern),
    }
