"""A station's ``.dly`` file of NOAA's GHCN-Daily: a line for each month and element."""

import re

import numpy as np
import xarray as xr

from ensokit.core.description import CELSIUS, labelled
from ensokit.core.errors import InputError, note
from ensokit.io.choice import choose_name

_LINE = re.compile(
    r"\w{11}\d{4}(0[1-9]|1[0-2])[A-Z][A-Z\d]{3}[ \d-]{4}\d"
)  # station, month, element
_FIRST_DAY, _DAY_WIDTH = 21, 8  # five characters of value, then its three flags
_MISSING = -9999
# Each element's name, its units, and how many of the file's numbers make one of them.
ELEMENTS = {
    "PRCP": ("rain", "mm", 10),
    "SNOW": ("snowfall", "mm", 1),
    "TMAX": ("daily maximum temperature", CELSIUS, 10),
    "TMIN": ("daily minimum temperature", CELSIUS, 10),
    "TAVG": ("mean temperature", CELSIUS, 10),
}


def is_ghcn_daily(text: str) -> bool:
    return bool(_LINE.match(text))


def read_ghcn_daily(text: str, variable: str | None) -> xr.DataArray:
    """One element's days on ``(time, place)``, without those that failed NOAA's quality checks."""
    lines = text.splitlines()
    held = [element for element in ELEMENTS if any(line[17:21] == element for line in lines)]
    element = choose_name(held, variable)
    days, values, failed = [], [], 0
    for number, line in enumerate(lines, 1):
        if line[17:21] != element:
            continue
        try:
            month = np.datetime64(f"{line[11:15]}-{line[15:17]}")
            dates = np.arange(month, month + 1, dtype="datetime64[D]")
            starts = _FIRST_DAY + _DAY_WIDTH * np.arange(dates.size)
            numbers = np.array([line[start : start + 5] for start in starts], np.float64)
        except ValueError:
            raise InputError(f"line {number} is damaged; fetch the file again") from None
        flagged = np.array([bool(line[start + 6 : start + 7].strip()) for start in starts])
        failed += flagged.sum()
        days.append(dates)
        values.append(np.where(flagged | (numbers == _MISSING), np.nan, numbers))
    if failed:
        note(f"{failed} days that failed NOAA's quality checks were left out.")
    name, units, scale = ELEMENTS[element]
    coords = {"time": np.concatenate(days).astype("datetime64[s]"), "place": [lines[0][:11]]}
    series = xr.DataArray(np.concatenate(values)[:, None] / scale, coords, name=name)
    return labelled(series, units=units)
