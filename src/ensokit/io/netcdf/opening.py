"""NetCDF and Zarr: opening them, and their times on any calendar."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import xarray as xr
from dateutil import parser
from xarray.backends import NetCDF4DataStore, ZarrStore

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import Description, Quantity
from ensokit.core.errors import InputError
from ensokit.core.indices import index_called
from ensokit.io.files import FilePath, kind

Versioned = TypeVar("Versioned", xr.Variable, xr.DataArray)

# Coordinates are read whole on opening, however small the file is on disk.
MAX_COORDINATE = 10_000_000
VERSION = "expver"  # ERA5 keeps its final and its preliminary values apart along this


def open_netcdf(path: FilePath) -> xr.Dataset:
    """A NetCDF file or Zarr folder, opened lazily, with its times left for `month_ordinals`."""
    if kind(path) != "netcdf":
        raise InputError("not a NetCDF file or a Zarr folder", path)
    store = open_store(path)
    try:
        data = xr.open_dataset(store, engine="store", decode_times=False, decode_timedelta=False)
    except (OSError, ValueError, RuntimeError) as error:
        store.close()
        raise damaged(path, error) from error
    data.encoding["source"] = str(path)
    return data


def open_store(path: FilePath) -> Any:
    """A file's variables as stored, from ``load()``. That takes a third of a Dataset's time."""
    # An absolute path, because the NetCDF library would fetch a name that looks like a URL.
    whole = Path(path).absolute()
    is_zarr = whole.is_dir()
    if is_zarr and not find_spec("zarr"):
        raise InputError("Zarr needs the extra: pip install '.[dask]' in ensokit's folder", path)
    try:
        if is_zarr:
            return ZarrStore.open_group(whole, consolidated=False)
        store = NetCDF4DataStore.open(whole)  # type: ignore[no-untyped-call]
        sizes = store.get_dimensions()
    except FileNotFoundError as error:
        raise InputError("no such file", path) from error
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error
    for dim, size in sizes.items():
        if size > MAX_COORDINATE and dim in store.ds.variables:
            store.close()
            raise InputError(f"{dim} has more than the limit of {MAX_COORDINATE:,} values", path)
    return store


def damaged(path: FilePath, error: Exception) -> InputError:
    """The refusal of a file that the NetCDF library cannot read."""
    return InputError(f"damaged or incomplete NetCDF ({error}); fetch it again", path)


def decoded(variables: Mapping[Hashable, xr.Variable]) -> xr.Dataset:
    """Variables as stored, unpacked and masked as `open_netcdf` does."""
    return xr.decode_cf(xr.Dataset(variables), decode_times=False, decode_timedelta=False)


def stated_description(variable: xr.DataArray) -> Description:
    """A variable's labels. Other programs use the same attributes for other things."""
    attrs = {name: str(value) for name, value in variable.attrs.items()}
    quantity: Any = attrs.get("quantity")
    return Description(
        index=index_called(attrs.get("index")),
        quantity=quantity if quantity in get_args(Quantity) else None,
        averaging={"1": 1, "3": 3}.get(attrs.get("averaging", "")),
        units=attrs.get("units"),
        dataset=attrs.get("dataset"),
        base_period=attrs.get("base_period"),
    )


def is_time(coordinate: xr.DataArray) -> bool:
    """Whether a coordinate holds dates, decoded or not."""
    return " since " in str(coordinate.attrs.get("units", "")) or coordinate.dtype.kind == "M"


def month_ordinals(coordinate: xr.DataArray) -> Ints:
    """The calendar month of each value of a time coordinate, on any CF calendar."""
    return months.ordinals(dates(coordinate))


def dates(coordinate: xr.DataArray) -> np.ndarray:
    """The dates of a time coordinate, on any CF calendar."""
    import cftime

    values, units = coordinate.values, str(coordinate.attrs.get("units", ""))
    if values.dtype.kind not in "iuf":
        return values
    step, since, origin = units.partition(" since ")
    if re.search("[A-Za-z]{3}", origin[:6]):  # as in "months since Jan 1995"
        with suppress(ValueError):
            origin = str(parser.parse(origin, default=datetime(1, 1, 1), ignoretz=True))
    calendar = str(coordinate.attrs.get("calendar", "standard")).lower()
    calendar = f"{calendar}_day" if calendar.isdigit() else calendar
    try:
        if not since or not np.isfinite(values).all():
            raise ValueError("it needs whole dates, in units such as 'days since 1970-01-01'")
        if step.strip().lower() in ("month", "months"):  # cftime allows these on one calendar only
            start = cftime.num2date(0, f"days since {origin}", calendar)
            elapsed = np.floor(values.astype(np.float64) + (start.day - 1) / 31 + 1e-4)
            return np.asarray(months.stamps(months.ordinal(start) + elapsed))
        return np.asarray(cftime.num2date(values, f"{step} since {origin}", calendar))
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(f"the times in {coordinate.name} cannot be read: {error}") from error


def centred(data: xr.Dataset, time: xr.DataArray) -> xr.DataArray:
    """Times moved to the middle of their bounds, since some models stamp a mean at its end."""
    name = time.attrs.get("bounds")
    if name not in data.variables or data[name].shape != (*time.shape, 2):
        return time
    start, end = np.moveaxis(data[name].values, -1, 0)
    if start.dtype.kind not in "iuf" or not ((start <= time.values) & (time.values <= end)).all():
        return time  # some files leave their bounds unfilled
    return xr.DataArray((start + end) / 2, dims=time.dims, name=time.name, attrs=time.attrs)


def period_dates(data: xr.Dataset, time: xr.DataArray) -> tuple[np.ndarray, int]:
    """Each value's date, and its months. A season that has bounds is dated by its first month."""
    middle = centred(data, time)
    if middle is time:
        return dates(time), 1
    start, end = (dates(time.copy(data=edge)) for edge in data[time.attrs["bounds"]].values.T)
    days = np.array([np.timedelta64(length, "D") for length in end - start]).astype(int)
    length = round(float(np.median(days)) / 30.44)
    return (months.stamps(months.ordinals(start)), length) if length > 1 else (dates(middle), 1)


def one_version(values: Versioned) -> Versioned:
    """ERA5's final values, with the preliminary ones where there are no others yet."""
    if VERSION not in values.dims:
        return values
    versions = (values.isel({VERSION: k}) for k in range(values.sizes[VERSION]))
    return reduce(
        lambda final, later: final.copy(data=np.where(final.isnull(), later, final)), versions
    )


def outcome_labels(variable: xr.DataArray) -> dict[str, Any]:
    """The attributes that say what kind of number a variable is."""
    names = ("long_name", "standard_name", "cell_methods")
    labels = {name: variable.attrs[name] for name in names if name in variable.attrs}
    labels |= stated_description(variable).attrs()
    labels.pop("index", None)
    if variable.attrs.get("GRIB_stepType") == "avgad" and labels.get("units") == "m":
        labels["units"] = "m/day"  # ECMWF's monthly means of what accumulates in a day
    return labels
