"""An outcome's places: their names, and the way back to a grid."""

from itertools import product

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Ints
from ensokit.grids.coordinates import grid_dims, is_grid, point_label, positions

ALL = "all"  # in tables, stands for every place or season together


def named_places(names: NDArray[np.str_]) -> xr.Dataset:
    """Places by name, of which none may be taken for `ALL`."""
    return xr.Dataset(coords={"place": np.where(names == ALL, "All", names)})


def place_coordinates(data: xr.DataArray, kept: Ints) -> xr.Dataset:
    """The names of the ``kept`` places of ``data (time, ...)``; of a grid, also where they are."""
    if not is_grid(data):
        labels = product(*(map(str, data[dim].values) for dim in data.dims[1:]))
        names = np.array([" ".join(words) or str(data.name or "outcome") for words in labels])
        return named_places(names[kept])
    lat, lon = (axis.astype(np.float64) for axis in positions(data))
    plane = data.dims[1:]
    north, east = (axis.transpose(*plane).values.ravel()[kept] for axis in xr.broadcast(lat, lon))
    cells = dict(zip(plane, np.unravel_index(kept, data.shape[1:]), strict=True))
    rows, columns = grid_dims(data)
    axes = {rows: "y", columns: "x"}
    return xr.Dataset(
        coords={
            "place": list(map(point_label, north.tolist(), east.tolist())),
            "row": ("place", cells[rows]),
            "column": ("place", cells[columns]),
            "lat": ([axes[dim] for dim in lat.dims], lat.values, {"units": "degrees_north"}),
            "lon": ([axes[dim] for dim in lon.dims], lon.values, {"units": "degrees_east"}),
        }
    )


def on_grid(values: xr.DataArray, data: xr.Dataset) -> xr.DataArray:
    """``values (place, ...)`` on the grid of the result ``data``, NaN where there is no place."""
    values = values.transpose(..., "place")
    field = np.full((*values.shape[:-1], data.sizes["y"], data.sizes["x"]), np.nan, np.float32)
    field[..., data["row"].values, data["column"].values] = values.values
    coords = values.isel(place=0, drop=True).coords
    grid = xr.DataArray(field, coords, (*values.dims[:-1], "y", "x"))
    grid = grid.assign_coords(lat=data["lat"], lon=data["lon"])
    return grid.swap_dims(y="lat", x="lon") if data["lat"].ndim == 1 else grid
