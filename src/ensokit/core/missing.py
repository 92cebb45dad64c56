"""Numbers that stand for a missing value."""

import numpy as np
import xarray as xr

from ensokit.core.arrays import Bools, Floats, Labelled
from ensokit.core.errors import note
from ensokit.core.indices import INDICES, Index

_CODES = (
    9.9, 9.99, 9.999, 99, 99.9, 99.99, 99.999, 888.8, 999, 999.9, 999.99, 999.999,
    8888, 9999, 9999.9, 9999.99, 32767, 32768, 99999, 99999.9, 999999,
)  # fmt: skip
_NEGATIVE_CODES = (-9, -777, -888, -7777)
_FILL_VALUE = 1e20
_ENOUGH_TO_SHOW_RANGE = 24
_MOST_CODES = 4  # that one record uses
_RARE = 0.05


def without_missing_codes(data: xr.DataArray, index: Index | None = None) -> xr.DataArray:
    """NaN for the usual codes, such as -99.9 and 1e20, where they cannot be values.

    An index in the table has no such values. Of any other variable, only a code that is far
    beyond doubt is dropped, and a note says so.
    """
    values = data.values
    if index is not None and index.key in INDICES:
        codes = _is_code(values)
        if codes.any() and not index.is_sst:  # -9.9 is a code in the MEI, but a value of the SOI
            others = np.abs(values[~codes & ~np.isnan(values)])
            least = min(2 * others.max(), 99) if others.size >= _ENOUGH_TO_SHOW_RANGE else 99
            codes &= np.abs(values) >= least
    else:
        codes, _ = apparent_codes(values)
        if codes.any():
            note(f"{values[codes][0]:g} was taken as a code for missing ({codes.sum()} values).")
    return data.copy(data=np.where(codes, np.nan, values)) if codes.any() else data


def apparent_codes(values: Floats) -> tuple[Bools, Bools]:
    """The usual codes that stand clear of the other values: those beyond doubt, and the rest."""
    values = np.asarray(values, np.result_type(np.float32, values.dtype))
    extremes = [extreme.reduce(values, None, initial=np.nan) for extreme in (np.fmin, np.fmax)]
    if not _is_code(np.array(extremes, values.dtype)).any():  # then none stands clear of the rest
        return np.full(values.shape, False), np.full(values.shape, False)
    codes = _is_code(values)
    if np.isnan(values[~codes]).all():
        return codes & ((values <= -99) | (values >= 9999)), np.zeros_like(codes)
    others = values[~codes & ~np.isnan(values)]
    centre = np.median(others)
    reach = np.abs(others - centre).max()
    distance = np.abs(values - centre)
    # 9.9 °C and 99.0 mm are ordinary values, so a short code must stand much further off.
    clear = distance > np.where((values > -99) & (values < 100), 4 * reach, reach)
    if others.min() < 0:
        return codes & clear, np.zeros_like(codes)
    # An amount such as rain cannot be negative, but it has a long upper tail.
    certain = (values <= -99) | (np.abs(values) > 10) & (distance > 20 * reach)
    return codes & certain, codes & clear & ~certain


def impossible_negatives(values: Floats, rounding: float) -> Bools:
    """The values below ``-rounding`` of something that cannot be negative, such as rain.

    Many different ones are anomalies or a balance, and are kept.
    """
    negative = np.asarray(values < -rounding)
    are_many = negative.any() and negative.sum() > _RARE * (values > 0).sum()
    if are_many and np.unique(values[negative]).size > _MOST_CODES:
        negative[...] = False
    return negative


def with_every_value_real(data: Labelled) -> Labelled:
    """The data, marked as having no code for missing values, as ``missing=nan`` declares."""
    return data.assign_attrs(missing_code="none")


def is_every_value_real(data: xr.DataArray) -> bool:
    return data.attrs.get("missing_code") == "none"


def _is_code(values: Floats) -> Bools:
    size = np.abs(values)
    codes = np.array(size > 8.9)  # looking no further at the rest keeps a large array quick
    large = size[codes]
    usual = np.isin(np.minimum(large, 1e6).round(3), _CODES) | np.isin(
        values[codes], _NEGATIVE_CODES
    )
    codes[codes] = usual | ((large >= _FILL_VALUE) & np.isfinite(large))
    return codes
