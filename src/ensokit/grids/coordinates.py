"""Where the cells of a grid are, whatever its coordinates are called, and the cell at a point."""

import re
from collections.abc import Hashable

import numpy as np
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError
from ensokit.grids.boxes import Point, compass, parse_point

# The units, the names and the letter of each axis.
_AXES = {
    "latitude": ("degrees?_?n(orth)?", "lat|lats|latitude|nav_lat|tlat|geolat|yt_ocean", "Y"),
    "longitude": ("degrees?_?e(ast)?", "lon|lons|longitude|nav_lon|tlong|geolon|xt_ocean", "X"),
}


def find_axis(grid: xr.DataArray, axis: str) -> xr.DataArray | None:
    """The coordinate that holds ``latitude`` or ``longitude``, if there is one."""
    units, names, letter = _AXES[axis]
    # Ocean models keep nominal axes beside the true positions, and velocity points beside both.
    declared = str(grid.encoding.get("coordinates", "")).split()
    ranks = {
        name: (coordinate.ndim, name in declared)
        for name, coordinate in grid.coords.variables.items()
        if coordinate.ndim
        and (
            coordinate.attrs.get("standard_name") == axis
            or re.fullmatch(units, str(coordinate.attrs.get("units")), re.IGNORECASE)
            or re.fullmatch(names, str(name), re.IGNORECASE)
            or (name == letter and "units" not in coordinate.attrs)
        )
    }
    return grid[max(ranks, key=ranks.__getitem__)] if ranks else None


def check_one_variable(grid: object) -> None:
    """Refuse a whole Dataset, or anything else that is not a DataArray."""
    if not isinstance(grid, xr.DataArray):
        raise InputError("this is not a grid: give one variable, such as data['sst']")


def positions(grid: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """Latitude and longitude: each on its own dimension, or both on the same two."""
    check_one_variable(grid)
    lat, lon = find_axis(grid, "latitude"), find_axis(grid, "longitude")
    if lat is None or lon is None:
        raise InputError("this is not a grid: it needs latitude and longitude coordinates")
    if len({*lat.dims, *lon.dims}) != 2 or lat.ndim != lon.ndim:
        raise InputError("unstructured and moving grids are not read; regrid to fixed rows first")
    return lat, lon.transpose(*lat.dims) if lon.ndim == 2 else lon


def grid_dims(grid: xr.DataArray) -> tuple[Hashable, Hashable]:
    """The dimensions along which the grid's rows and columns are counted."""
    lat, lon = positions(grid)
    return lat.dims[0], lon.dims[-1]


def same_cells(one: xr.DataArray, other: xr.DataArray) -> bool:
    """Whether two grids have the same cells in the same order."""
    return all(
        ours.shape == theirs.shape and np.allclose(ours, theirs, atol=1e-3, equal_nan=True)
        for ours, theirs in zip(positions(one), positions(other), strict=True)
    )


def point_label(north: float, east: float) -> str:
    """A point as ``17.5S 31E``."""
    return f"{compass(north, 'NS')} {compass(east, 'EW')}"


def at_point(grid: xr.DataArray, point: Point) -> xr.DataArray:
    """The cell nearest a point such as ``17.8S,31.0E``, as the one ``place`` of a series."""
    dims = grid_dims(grid)
    lat, lon = (axis.transpose(*dims).values for axis in xr.broadcast(*positions(grid)))
    distance = _degrees_apart(lat, lon, *parse_point(point))
    cell = np.unravel_index(np.nanargmin(distance), distance.shape)
    around = tuple(slice(max(k - 1, 0), k + 2) for k in cell)
    diagonal = np.nanmax(_degrees_apart(lat[around], lon[around], lat[cell], lon[cell]))
    name = point_label(lat[cell], lon[cell])
    if distance[cell] > 0.51 * diagonal:
        raise InputError(f"{point} is outside the grid; its nearest cell is at {name}")
    series = grid.isel(dict(zip(dims, cell, strict=True)), drop=True).load()
    if series.isnull().all():
        raise InputError(
            f"the cell at {name} has no values; choose a point further inside the data"
        )
    return series.expand_dims(place=[name], axis=-1)


def _degrees_apart(lat: Floats, lon: Floats, north: float, east: float) -> Floats:
    """The great-circle distance, by the haversine formula."""
    one, other, across = np.radians(lat), np.radians(north), np.radians(lon - east)
    half = np.sin((one - other) / 2) ** 2 + np.cos(one) * np.cos(other) * np.sin(across / 2) ** 2
    distance: Floats = np.degrees(2 * np.arcsin(np.sqrt(half.clip(0, 1))))
    return distance


def is_grid(data: xr.DataArray) -> bool:
    """Whether the places are the cells of a grid, and nothing more."""
    lat, lon = find_axis(data, "latitude"), find_axis(data, "longitude")
    if lat is None or lon is None:
        return False
    return data.ndim == 3 and {*lat.dims, *lon.dims} == set(data.dims[1:])
