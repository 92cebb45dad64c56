"""The newest reading of the ocean, where it is fresher than the record that a model starts from."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.series import index_name
from ensokit.forecasting.protocol import Past, Prediction

_RELATIVE = ("rnino34", "roni")


def newest_reading(
    readings: Sequence[xr.DataArray], past: Past, prediction: Prediction
) -> xr.Dataset:
    """The last of the anomalies in ``readings``, by week, month or season, if the model lacks it.

    ``reading`` is its value, and ``reading_on_index`` that value moved by the mean difference
    between the two records in their last shared year. ``reading_gap`` is the latter less the
    forecast for the season centred on it, and ``reading_gap_sd`` is the gap to be expected from
    the forecast's width and the records' scatter. Both are NaN outside the forecast.
    """
    present = [found for series in readings if (found := series.dropna(series.dims[0])).size]
    newest = max(present, key=_day_after, default=None)
    if newest is None or _day_after(newest) <= months.stamps(past.issue - past.late[0]):
        return xr.Dataset()
    dates = newest[newest.dims[0]].values
    time = months.ordinals(dates)
    apart = _differences(newest.values, time, past)
    if not apart.size:
        alike = (newest.attrs.get("index") in _RELATIVE) == (past.attrs.get("index") in _RELATIVE)
        apart = np.array([0.0 if alike else np.nan])
    on_index = newest.values[-1] - apart.mean()
    mean, sd = (
        np.interp(time[-1] - past.issue, prediction.leads, values, np.nan, np.nan)
        for values in (prediction.mean, prediction.sd)
    )
    return xr.Dataset(
        {
            "reading": newest.values[-1],
            "reading_on_index": on_index,
            "reading_gap": on_index - mean,
            "reading_gap_sd": np.hypot(sd, apart.std()),
        },
        attrs={
            "reading_index": index_name(newest),
            "reading_span": _span(newest),
            "reading_date": str(np.datetime_as_string(dates[-1], "D")),
        },
    )


def _span(series: xr.DataArray) -> str:
    if "week" in series.dims:
        return "week"
    return "season" if series.attrs.get("averaging") == 3 else "month"


def _day_after(series: xr.DataArray) -> np.datetime64:
    """The first day that the series does not cover."""
    last, span = series[series.dims[0]].values[-1], _span(series)
    if span == "week":
        return np.datetime64(last + np.timedelta64(4, "D"))
    return np.datetime64(months.stamps([months.ordinal(last) + 1 + (span == "season")])[0])


def _differences(values: Floats, time: Ints, past: Past) -> Floats:
    """Readings less the index's seasons, over the last twelve months that hold both."""
    apart = values - np.interp(time, past.time, past.seasons, np.nan, np.nan)
    shared = np.unique(time[np.isfinite(apart)])[-12:]
    recent: Floats = apart[np.isin(time, shared)]
    return recent
