"""How much of each cell of a grid lies inside polygons, such as districts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.words import listed
from ensokit.grids.coordinates import grid_dims, is_grid, positions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Areas: TypeAlias = Mapping[str, Any]  # Shapely polygons in degrees, by name

LEAST_COVERED = 0.5  # of an area, by the cells that ever have values
LEAST_PRESENT = 0.8  # of those cells' part of it, at any one time
_LONGEST_EDGE = 0.5  # degrees; so that a border keeps its course on an equal-area map


@dataclass(frozen=True)
class Overlaps:
    """The ``shares (area, cell)`` of each named area that lie in the flattened cells of a grid."""

    names: list[str]
    shares: "csr_array[np.float64]"

    def means(self, cells: Ints, values: NDArray[Any]) -> tuple[Ints, Floats]:
        """The areas that ``values (time, cell)`` of some cells cover, and their means in time.

        A mean is NaN when too many of its cells are missing, since the others may be unlike them.
        """
        shares = self.shares[:, cells]
        covered: Floats = shares.sum(1)
        kept = np.flatnonzero(covered >= LEAST_COVERED)
        lacking = listed(np.delete(self.names, kept))
        if not kept.size:
            raise InputError(f"the cells that have values cover less than half of {lacking}")
        if lacking:
            note(f"Left out, since the cells that have values cover less than half: {lacking}.")
        shares, means = shares[kept], np.full((len(values), kept.size), np.nan)
        for row, field in enumerate(values):
            present = shares @ ~np.isnan(field)
            enough = present >= LEAST_PRESENT * covered[kept]
            means[row, enough] = (shares @ np.nan_to_num(field))[enough] / present[enough]
        return kept, means


def overlaps(grid: xr.DataArray, areas: Areas) -> tuple[xr.DataArray, Overlaps]:
    """The rows and columns of a grid ``(time, ...)`` that touch the areas, and their `Overlaps`.

    A cell reaches halfway to its neighbours, and counts by its area inside on the sphere.
    """
    from scipy.sparse import csr_array

    if not is_grid(grid):
        raise InputError("`areas=` is for a grid; name a place of a table with `place=`")
    lat, lon = (axis.values.astype(np.float64) for axis in positions(grid))
    if lat.ndim > 1 or min(lat.size, lon.size) < 2:
        raise InputError("`areas=` takes rows of latitude and columns of longitude; regrid first")
    north = np.sin(np.radians(_cell_edges(lat).clip(-90, 90)))
    east = _cell_edges(np.unwrap(lon, period=360))
    found = [_cells_inside(shape, north, east) for shape in areas.values()]
    row, column, share = (np.concatenate(parts) for parts in zip(*found, strict=True))
    if not share.size:
        raise InputError(f"the grid does not reach {listed(list(areas))}")
    area = np.repeat(np.arange(len(found)), [len(shares) for *_, shares in found])
    rows, row = np.unique(row, return_inverse=True)
    columns, column = np.unique(column, return_inverse=True)
    shape = len(areas), rows.size * columns.size
    shares = csr_array((share, (area, row * columns.size + column)), shape)
    dims = grid_dims(grid)
    touched = grid.isel(dict(zip(dims, (rows, columns), strict=True))).transpose(..., *dims)
    return touched, Overlaps(list(areas), shares)


def _cell_edges(centres: Floats) -> Floats:
    """The lower and the upper edge ``(cell, 2)`` along one axis."""
    beyond = np.pad(centres, 1, "reflect", reflect_type="odd")
    edges = (beyond[1:] + beyond[:-1]) / 2
    return np.sort(np.stack([edges[:-1], edges[1:]], 1))


def _cells_inside(shape: Any, north: Floats, east: Floats) -> tuple[Ints, Ints, Floats]:
    """The row and column of each cell that a polygon touches, and the polygon's share in it."""
    import shapely

    def equal_area(points: Floats) -> Floats:
        return np.column_stack([points[:, 0], np.sin(np.radians(points[:, 1]))])

    flat = shapely.make_valid(
        shapely.transform(shapely.segmentize(shapely.make_valid(shape), _LONGEST_EDGE), equal_area)
    )
    shapely.prepare(flat)
    west, south, far_east, far_north = flat.bounds
    rows = np.flatnonzero((north[:, 1] > south) & (north[:, 0] < far_north))
    turns = np.concatenate([east - 360, east, east + 360])  # either may count from Greenwich
    columns = np.flatnonzero((turns[:, 1] > west) & (turns[:, 0] < far_east))
    row, column = (axis.ravel() for axis in np.meshgrid(rows, columns))
    cells = shapely.box(turns[column, 0], north[row, 0], turns[column, 1], north[row, 1])
    inside = shapely.area(cells) * shapely.intersects(flat, cells)
    is_cut = (inside > 0) & ~shapely.contains(flat, cells)
    inside[is_cut] = shapely.area(shapely.intersection(flat, cells[is_cut]))
    touched = inside > 0
    return row[touched], column[touched] % len(east), inside[touched] / flat.area


def outlines(shapes: list[Any], tolerance: float) -> tuple[NDArray[np.float32], Ints]:
    """The outer rings' points ``(point, 2)``, east then north, and the shape that each is of.

    A point of NaN ends each ring. They are true to ``tolerance`` degrees, and the largest is first.
    """
    import shapely

    parts, owners = shapely.get_parts(shapely.simplify(shapes, tolerance), return_index=True)
    sizes = shapely.area(parts)
    order = [k for k in np.argsort(-sizes) if parts[k].geom_type == "Polygon"]
    order = [k for k in order if sizes[k] > min(tolerance**2, sizes[owners == owners[k]].max() / 2)]
    rings = [shapely.get_coordinates(parts[k].exterior) for k in order]
    points = np.concatenate([np.vstack([ring, [np.nan, np.nan]]) for ring in rings])
    return points.astype(np.float32), np.repeat(owners[order], [len(ring) + 1 for ring in rings])
