"""The EOFs of a covariance matrix."""

import numpy as np

from ensokit.core.arrays import Floats

# Variance this far below the largest is rounding error, and has no pattern.
NEGLIGIBLE = 1e-12


def leading_eofs(covariance: Floats, modes: int | None = None) -> Floats:
    """EOFs ``E (..., mode, k)``, such that ``EᵀE`` is the ``covariance`` cut to that many modes.

    They are in the units of the data, so the sum of an EOF's squares is its eigenvalue. The
    largest is first, and signs are arbitrary.
    """
    rising, vectors = np.linalg.eigh(covariance)
    rising = np.where(rising > NEGLIGIBLE * np.abs(rising[..., -1:]), rising, 0.0)
    weakest_first: Floats = np.sqrt(rising)[..., None] * vectors.mT
    return np.flip(weakest_first, -2)[..., :modes, :]


def largest_values(eofs: Floats) -> Floats:
    """Each EOF's value ``(..., mode, 1)`` that is furthest from zero, which can fix its sign."""
    return np.take_along_axis(eofs, np.abs(eofs).argmax(-1, keepdims=True), -1)
