"""Monthly series, and how they say what they are.

A series is a DataArray whose ``time`` holds every month from its first to its last, in order,
with NaN in the gaps. Other dimensions are carried along. Its attributes hold a `Description`.
"""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Labelled
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.indices import INDICES, Index
from ensokit.core.missing import without_missing_codes
from ensokit.core.months import Period

SeriesLike: TypeAlias = "xr.DataArray | pd.Series[Any] | pd.DataFrame"

MAX_YEARS = 20_000


def as_series(values: SeriesLike) -> xr.DataArray:
    """A series from an xarray or pandas object: every month in order, with NaN in the gaps.

    Parameters
    ----------
    values
        A DataArray along ``time``, or a pandas object indexed by date, on any calendar. A
        DataFrame's columns become a dimension. A name such as ``oni`` or ``nino34`` says which
        index the values are of. A plain code for missing, such as -999, becomes NaN.

    Examples
    --------
    >>> series = ek.as_series(pd.Series([2.4, 2.6], ["2015-10", "2015-12"], name="oni"))
    >>> series.values.tolist(), series.attrs["index"]
    ([2.4, nan, 2.6], 'oni')
    """
    if isinstance(values, pd.Series | pd.DataFrame):
        dims = ["time", str(values.columns.name or "series")] if values.ndim == 2 else ["time"]
        coords = [np.asarray(axis) for axis in values.axes]
        values = xr.DataArray(values, coords, dims, attrs=dict(values.attrs))
    if not isinstance(values, xr.DataArray) or "time" not in values.indexes:
        raise InputError(
            "this is not a series: give a DataArray with a time coordinate, "
            "or a pandas object indexed by date"
        )
    try:
        series = values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError("this is not a series: its values are not numbers") from error
    if describe(series).index is None and (index := _index_in_name(series.name)):
        series = labelled(series, index=index)
    if series.chunks is None:
        series = without_missing_codes(series, describe(series).index)
    return on_months(series)


def _index_in_name(name: object) -> Index | None:
    """The index that a name such as ``ONI`` or ``nino3.4_anom`` is the key of."""
    key = re.sub(r"[.+ ]|_anom(aly)?$", "", str(name).lower().replace("ñ", "n"))
    return INDICES.get(key)


def on_months(data: Labelled, dim: str = "time", *, fill: bool = True) -> Labelled:
    """Stamp ``dim`` by month and sort it; with ``fill``, absent months are added as NaN."""
    found = months.ordinals(data[dim].values)
    if not found.size:
        raise InputError("there are no months in the data")
    unique, counts = np.unique(found, return_counts=True)
    if (counts > 1).any():
        raise InputError(
            f"repeated months ({months.describe(unique[counts > 1])}); "
            "keep one value a month, or average finer data to months first"
        )
    if unique[-1] - unique[0] > 12 * MAX_YEARS:
        raise InputError(f"the dates span more than the limit of {MAX_YEARS:,} years")
    wanted = np.arange(unique[0], unique[-1] + 1) if fill else unique
    data = data.assign_coords({dim: months.stamps(found)})
    return data if np.array_equal(found, wanted) else data.reindex({dim: months.stamps(wanted)})


def select(data: Labelled, period: Period | None, dim: str = "time") -> Labelled:
    """The months of ``dim`` in an inclusive range such as ``1982-01:2019-06``; None keeps all."""
    if period is None:
        return data
    found = months.ordinals(data[dim].values)
    inside = months.within(found, period)
    if not inside.any():
        raise InputError(f"nothing falls in {period}; the data cover {months.describe(found)}")
    return data.isel({dim: inside})


def trim(series: xr.DataArray) -> xr.DataArray:
    """The series from its first value to its last."""
    present = np.flatnonzero(series.notnull().any([d for d in series.dims if d != "time"]).values)
    if not present.size:
        raise InputError("every value is missing")
    return series.isel(time=slice(present[0], present[-1] + 1))


def first_month(series: xr.DataArray) -> int:
    """The ordinal of a series' first month, with a value or without."""
    return months.ordinal(series["time"].values[0])


def last_month(series: xr.DataArray) -> int:
    """The ordinal of the last month with a value."""
    return months.ordinal(trim(series)["time"].values[-1])


def index_name(data: xr.DataArray | xr.Dataset) -> str:
    """The index as people write it, such as ``Niño 3.4``; for other data, their name."""
    index = describe(data).index
    return index.title if index else str(getattr(data, "name", None) or "the index")


def caption(series: xr.DataArray) -> str:
    """One line that names a series, its origin and the months that it covers."""
    description = describe(series)
    time = months.ordinals(trim(series)["time"].values)
    write = months.season_label if description.averaging == 3 else months.label
    name = index_name(series) + (f" ({description.origin})" if description.origin else "")
    return f"{name}, {write(time[0])} to {write(time[-1])}"


def each_series(given: xr.DataArray | xr.Dataset | Iterable[xr.DataArray]) -> list[xr.DataArray]:
    """A list of series from one series, from a Dataset of them, or from a list."""
    if isinstance(given, xr.DataArray):
        return [given]
    return list(given.values() if isinstance(given, xr.Dataset) else given)
