"""Trajectory EOFs at every point of a grid: where is a year as simple as it is in Niño 3.4?"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import CELSIUS, describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.missing import apparent_codes
from ensokit.core.months import Period
from ensokit.core.result import Result, keeps_notes
from ensokit.core.series import select
from ensokit.evolution import wording
from ensokit.evolution.eofs import check_segments, check_start_month, fewest_segments, leading
from ensokit.evolution.segments import decompose, segments
from ensokit.grids.blocks import Block, map_blocks
from ensokit.grids.boxes import Box
from ensokit.grids.coordinates import grid_dims, positions
from ensokit.grids.weights import crop
from ensokit.indices.land import sea_cells
from ensokit.indices.sst import CELSIUS_RANGE, cells_in_celsius, is_sst_grid

MAX_VALUES = 200_000_000
_POINTS_AT_ONCE = 2048
# Under ice SST stands still for months, and the EOFs would explain everything for that reason.
_FREEZING, _LEAST_VARIANCE = -1.5, 0.01**2


class TrajectoryMaps(Result):
    """Each grid point's own EOFs, for one start month. NaN where a point has no result.

    - ``variance_fraction (mode, row, column)``
    - ``eof (mode, lead, row, column)`` in the grid's units, or °C for SST; lead 0 is the start
    - ``n (row, column)``, the number of segments

    Examples
    --------
    >>> grid = ek.load("nino34").expand_dims(lat=[-1, 1], lon=[200, 202])
    >>> ek.trajectory_maps(grid).explained(modes=2).dims
    ('lat', 'lon')
    """

    @property
    def start_month(self) -> int:
        """The month, 1 to 12, in which the segments start."""
        return int(self.data.attrs["start_month"])

    @property
    def caption(self) -> str:
        """The variable and where it came from."""
        name, source = self.data.attrs.get("variable", "SST"), describe(self.data).source
        return f"{name} ({source})" if source else str(name)

    def explained(self, *, modes: int = 2) -> xr.DataArray:
        """The share of each point's variance in its first ``modes`` EOFs."""
        return leading(self.variance_fraction, modes).sum("mode", skipna=False)

    def tables(self) -> dict[str, pd.DataFrame]:
        """One row for each mode and each point that has a result."""
        table = xr.Dataset({"fraction": self.variance_fraction, "n": self.n}).to_dataframe()
        return {"variance": table.dropna(subset="fraction").reset_index()}

    def arrays(self) -> dict[str, xr.Dataset | Result]:
        return {"maps": self}

    def findings(self) -> dict[str, str]:
        period = self.data.attrs["period"]
        return {"variance": wording.variance_map(self.data, self.start_month, period)}


class _Tile(NamedTuple):
    eof: NDArray[np.float32]  # (mode, lead, row, column)
    fraction: NDArray[np.float32]  # (mode, row, column)
    n: Ints  # (row, column)
    codes: int  # values that were taken as codes for missing


@keeps_notes
def trajectory_maps(
    grid: xr.DataArray,
    *,
    start_month: int = 6,
    length: int = 12,
    modes: int = 3,
    region: str | Box | None = None,
    period: Period | None = None,
) -> TrajectoryMaps:
    """`trajectory_eofs` at each point of a grid, for one start month.

    The grid is read in tiles, on the current Dask scheduler if there is one.

    Parameters
    ----------
    grid
        Monthly values or anomalies of any variable, on ``time`` and two horizontal dimensions.
        If it says that it is SST in °C or kelvin, land and ice are left out.
    start_month
        The month in which segments start, 1 to 12.
    length, modes
        As for `trajectory_eofs`.
    region
        As for `region_mean`. By default, the whole grid.
    period
        The months to use, as ``1982:2020``.

    Examples
    --------
    >>> grid = ek.load("nino34").expand_dims(lat=[-1, 1], lon=[200, 202])
    >>> maps = ek.trajectory_maps(grid, period="1982:2019")
    >>> round(maps.variance_fraction.sel(mode=1, lat=1, lon=200).item(), 1)
    0.9
    """
    check_segments(length, modes)
    check_start_month(start_month)
    grid = _monthly_fields(grid, region, period)
    time = months.ordinals(grid["time"].values)
    plane, shape = grid.dims[1:], grid.shape[1:]
    if modes * length * np.prod(shape) > MAX_VALUES:
        raise InputError(f"the EOFs would pass the limit of {MAX_VALUES:,} values; give `region=`")
    is_sst = is_sst_grid(grid)

    eof = np.empty((modes, length, *shape), np.float32)
    fraction = np.empty((modes, *shape), np.float32)
    n = np.empty(shape, np.int32)
    kernel = partial(_tile, time, start_month, length, modes, is_sst)
    codes = 0
    for (_, rows, columns), tile in map_blocks(kernel, grid.variable, whole="time"):
        eof[..., rows, columns] = tile.eof
        fraction[..., rows, columns] = tile.fraction
        n[rows, columns] = tile.n
        codes += tile.codes
    if codes:
        note(f"{codes:,} outlying values such as -9999 were taken as codes for a missing value.")
    if is_sst:
        sea = sea_cells(grid)
        eof[..., sea == 0] = fraction[..., sea == 0] = np.nan
        n[sea == 0] = 0
    if np.isnan(fraction).all():
        raise InputError(
            f"no point has {fewest_segments(modes)} complete {length}-month segments that vary in "
            f"{months.describe(time)}; give a longer record"
        )

    units = CELSIUS if is_sst else describe(grid).units
    variables = {
        "eof": labelled(xr.DataArray(eof, dims=("mode", "lead", *plane)), units=units),
        "variance_fraction": (("mode", *plane), fraction),
        "n": (plane, n),
    }
    coords = {axis.name: axis.variable for axis in positions(grid)}
    data = xr.Dataset(variables, coords).assign_coords(mode=range(1, modes + 1), lead=range(length))
    data.attrs = {"start_month": start_month, "period": months.describe(time)}
    data.attrs["variable"] = str(grid.name or "the field")
    return TrajectoryMaps(labelled(data, describe(grid), units=units))


def _monthly_fields(
    grid: xr.DataArray, region: str | Box | None, period: Period | None
) -> xr.DataArray:
    """The chosen part of a grid, on ``(time, row, column)``."""
    plane = grid_dims(grid)
    if "time" not in grid.indexes or grid.ndim != 3:
        raise InputError(
            f"a map needs one field a month, and this grid runs along "
            f"{', '.join(map(str, grid.dims))}; give one observed or simulated record"
        )
    grid = select(grid if region is None else crop(grid, region), period)
    if np.unique(months.ordinals(grid["time"].values)).size < grid.sizes["time"]:
        raise InputError("a map needs one field a month; average finer data to months first")
    return grid.transpose("time", *plane)


def _tile(
    time: Ints,
    start_month: int,
    length: int,
    modes: int,
    is_sst: bool,
    values: NDArray[Any],
    _: Block,
) -> _Tile:
    points = values.reshape(time.size, -1).T
    eof = np.full((len(points), modes, length), np.nan, np.float32)
    fraction = np.full((len(points), modes), np.nan, np.float32)
    n = np.zeros(len(points), np.int64)
    codes = 0
    # An SST field that is zero all over the tile is a blank.
    zero = points == 0
    blank = (zero | np.isnan(points)).all(0) & (zero.sum(0) > 3)
    present = np.flatnonzero(~np.isnan(points).all(1))
    for first in range(0, present.size, _POINTS_AT_ONCE):
        batch = present[first : first + _POINTS_AT_ONCE]
        if is_sst:
            cleaned = np.where(blank, np.nan, _without_zero_fill(cells_in_celsius(points[batch])))
        else:
            cleaned = points[batch].astype(np.float64)
            is_code = np.logical_or(*apparent_codes(cleaned))
            cleaned[is_code] = np.nan
            codes += int(is_code.sum())
        series = np.full((batch.size, np.ptp(time) + 1), np.nan)
        series[:, time - time.min()] = cleaned
        found = decompose(segments(series, time.min(), start_month, length)[0], modes, start_month)
        usable = found.n >= fewest_segments(modes)
        if is_sst:
            usable &= ~((found.mean < _FREEZING) | (found.variance < _LEAST_VARIANCE)).any(-1)
        shares = found.eigenvalues[:, :modes] / found.variance.sum(-1, keepdims=True)
        eof[batch[usable]] = found.eofs[usable]
        fraction[batch[usable]] = shares[usable]
        n[batch] = found.n
    shape = values.shape[1:]
    eof = np.moveaxis(eof, 0, -1).reshape(modes, length, *shape)
    return _Tile(eof, fraction.T.reshape(modes, *shape), n.reshape(shape), codes)


def _without_zero_fill(sst: Floats) -> Floats:
    """Where the sea is mostly warm, a zero stands for a missing value."""
    warm = (sst > CELSIUS_RANGE[0]).mean(-1, keepdims=True) > 0.5
    return np.where(warm & (sst == 0), np.nan, sst)
