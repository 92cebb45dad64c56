"""Which cells are sea, in a grid that has temperatures over land too."""

from functools import cache
from importlib.resources import files

import numpy as np
import xarray as xr

from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError, note
from ensokit.grids.coordinates import grid_dims, positions, same_cells
from ensokit.grids.weights import Window
from ensokit.indices.sst import ZERO_CELSIUS

# The map's cells run from 90°S and from Greenwich; examples/makeland_map.py makes it.
_CELLS_A_DEGREE = 4
# Less land than this is a few islands, which sea analyses cover as well.
_LEAST_LAND = 0.01
# Sea analyses have values in some cells whose centre is land, but not in nearly all.
_FILLED = 0.9
_SAMPLED_ROWS = 200


def without_land(
    grid: xr.DataArray, windows: list[Window], mask: xr.DataArray | None = None
) -> list[Window]:
    """The windows of an SST grid, with no weight on land that passes for sea.

    Without a ``mask``, a grid is changed only if it has values on nearly all its land. One
    number that fills the land marks it exactly; otherwise the built-in coastline does.
    """
    if mask is not None:
        sea = _sea_in_mask(mask, grid)
        return [Window(cells, area * sea[*cells.values()]) for cells, area in windows]
    ashore = [Window(cells, area * _on_land(grid.isel(cells))) for cells, area in windows]
    if np.sum([area.sum(axis=(1, 2)) for _, area in ashore], axis=0).max() < _LEAST_LAND:
        return windows
    field, inland, offshore = _sample(grid)
    if not inland.size or np.isfinite(inland).mean() < _FILLED:
        return windows
    fill = np.nanquantile(inland, 0.5, method="lower")
    if (inland == fill).mean() > _FILLED and (offshore == fill).sum() < offshore.size / 2:
        note(f"The grid's land is filled with {fill:.5g}, and was left out.")
        return [Window(cells, area * (field.isel(cells).values != fill)) for cells, area in windows]
    note(
        "The grid has temperatures over land. Cells whose centre is land on a quarter-degree map "
        "were left out; for the grid's own coastline, give its `mask=`."
    )
    return [Window(cells, area * ~_on_land(grid.isel(cells))) for cells, area in windows]


def sea_cells(grid: xr.DataArray) -> Bools:
    """The cells ``(row, column)`` of an SST grid that `without_land` would keep."""
    sizes = {dim: grid.sizes[dim] for dim in grid_dims(grid)}
    area = np.ones((1, *sizes.values()))
    (sea,) = without_land(grid, [Window(dict.fromkeys(sizes, slice(None)), area / area.size)])
    return np.asarray(sea.area[0] > 0)


@cache
def land_map() -> Bools:
    """Which quarter-degree cells ``(row, column)`` are land, from 90°S and from Greenwich."""
    with files(__package__).joinpath("land.npz").open("rb") as stored:
        return np.asarray(np.load(stored)["land"])


def _on_land(grid: xr.DataArray) -> Bools:
    """Whether the centre of each cell ``(row, column)`` is land on the built-in map."""
    land = land_map()
    lat, lon = (np.nan_to_num(axis.values.astype(np.float64)) for axis in positions(grid))
    rows = ((lat + 90) * _CELLS_A_DEGREE).clip(0, len(land) - 1).astype(int)
    columns = (lon % 360 * _CELLS_A_DEGREE).astype(int) % land.shape[1]
    found: Bools = land[rows[:, None] if lat.ndim == 1 else rows, columns]
    return found


def _sample(grid: xr.DataArray) -> tuple[xr.DataArray, Floats, Floats]:
    """The first field that is not blank, and a sample of its temperatures on land and at sea."""
    plane = grid_dims(grid)
    sparse = {dim: slice(None, None, grid.sizes[dim] // _SAMPLED_ROWS + 1) for dim in plane}
    outer = {dim: size for dim, size in grid.sizes.items() if dim not in plane}
    for place in np.ndindex(*outer.values()):
        field = grid.isel(dict(zip(outer, place, strict=True))).transpose(*plane)
        values = field.isel(sparse).values
        # Polar land is colder than any sea. Zeros and codes are known for land where summed.
        real = (values != 0) & ((np.abs(values) < 90) | (np.abs(values - ZERO_CELSIUS) < 90))
        if real.any():
            break
    values, land = np.where(real, values, np.nan), _on_land(field.isel(sparse))
    return field, values[land], values[~land]


def _sea_in_mask(mask: xr.DataArray, grid: xr.DataArray) -> Bools:
    """The cells with the value that the mask has at sea: masks disagree on whether that is 1."""
    mask = mask.squeeze()
    if mask.ndim != 2 or not same_cells(mask, grid):
        raise InputError("the mask must be one field, on the same grid and in the same order")
    values = mask.transpose(*grid_dims(mask)).values.astype(np.float64)
    at_sea = values[~_on_land(mask)]
    ocean = np.sort(at_sea)[at_sea.size // 2] if at_sea.size else np.nan
    if not at_sea.size or np.isclose(at_sea, ocean, equal_nan=True).mean() < 0.6:
        raise InputError("the mask varies over the open sea; give a land or sea mask")
    return np.isclose(values, ocean, equal_nan=True)
