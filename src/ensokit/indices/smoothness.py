"""Tell monthly anomalies from three-month means, for a series that does not say which it holds."""

import numpy as np
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.categories import round_decimal
from ensokit.core.errors import InputError, note
from ensokit.core.series import is_absolute

_MIN_MONTHS = 24
_WAVE = np.hanning(17)[1:-1] * np.exp(2j * np.pi * np.arange(15) / 3)
_WAVE /= np.linalg.norm(_WAVE)
# The Niño indices have a relative power of about 0.65 as months, and 0.03 as seasons.
_DIVIDE = 0.17


def with_averaging(series: xr.DataArray) -> xr.DataArray:
    """A series that is marked as seasons if it does not say what it holds and varies as they do."""
    silent = "averaging" not in series.attrs and series.ndim == 1 and not is_absolute(series)
    if silent and apparent_averaging(series.values) == 3:
        note("The series states no averaging, and varies as three-month means do; it is taken so.")
        return series.assign_attrs(averaging=3)
    return series


def apparent_averaging(values: Floats) -> int | None:
    """1 for monthly values and 3 for seasons; None if the series is too short or too erratic.

    A three-month mean cancels any wave with a period of three months. That wave's power in the
    changes from month to month is set against their whole power. A doubtful result is refused.
    """
    steps = np.diff(values, prepend=np.nan)
    power = np.abs(np.convolve(steps, _WAVE, "valid")) ** 2
    power = power[~np.isnan(power)]
    if min(power.size + _WAVE.size, values.size) < _MIN_MONTHS:
        return None
    change = np.nanvar(steps)
    if not 1e-12 < change < np.nanvar(values):  # a lag correlation under a half is no SST index's
        return None
    in_tenths = np.nanmax(np.abs(values - round_decimal(values))) < 1e-6
    rounding = 3 * 0.1**2 / 12 if in_tenths else 0  # differencing triples noise at this period
    relative, doubt = (power.mean() - rounding) / change, np.exp(4.5 / np.sqrt(power.size))
    if _DIVIDE / doubt < relative < _DIVIDE * doubt:
        raise InputError(
            "the observations do not say whether they are monthly values or three-month means, and "
            "could be either; say 1 or 3 in a column or attribute named averaging, or with "
            "verify's and trigger's --obs-averaging"
        )
    return 1 if relative > _DIVIDE else 3
