"""Numbers that stand for a missing value."""

import numpy as np

from ensokit.core.arrays import Floats

_CODES = (
    9.9, 9.99, 9.999, 99, 99.9, 99.99, 99.999, 888.8, 999, 999.9, 999.99, 999.999,
    8888, 9999, 9999.9, 9999.99, 32767, 32768, 99999, 99999.9, 999999,
)  # fmt: skip


def has_missing_codes(values: Floats) -> bool:
    """Quickly, whether an extreme is a code that no index takes, such as -99.9 or 1e20."""
    ends = np.abs([extreme.reduce(values, None, initial=0) for extreme in (np.fmin, np.fmax)])
    codes = np.isin(np.minimum(ends, 1e6).round(3), _CODES) & (ends > 99)
    return bool((codes | ((ends >= 1e20) & np.isfinite(ends))).any())


def without_missing_codes(values: Floats) -> Floats:
    """NaN for codes such as -99.9, -999 or 1e20, where they lie outside the other values."""
    size = np.abs(values)
    values = np.where(size >= 1e20, np.nan, values)
    codes = np.isin(np.round(np.minimum(size, 1e6), 3), _CODES) | (values == -9)
    others = values[~codes & ~np.isnan(values)]
    centre = np.median(others) if others.size else 0.0
    reach = np.abs(others - centre).max(initial=0.0)
    # -9 and 9.9 are fair values of some indices, so they must stand well clear of the rest.
    return np.where(
        codes & (np.abs(values - centre) > np.where(size < 10, 2, 1) * reach), np.nan, values
    )
