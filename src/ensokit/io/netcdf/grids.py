"""Grids of any variable, observed, simulated or forecast, from NetCDF files or Zarr folders."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr

from ensokit.core.description import labelled
from ensokit.core.errors import InputError, reading
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.steps import seasonal
from ensokit.core.watching import watched
from ensokit.core.words import listed
from ensokit.grids.coordinates import find_axis, grid_dims, positions
from ensokit.indices.sst import is_sst_grid
from ensokit.io.choice import choose_name
from ensokit.io.declarations import TABLE_OPTIONS, refuse_options, with_declarations
from ensokit.io.files import FilePath
from ensokit.io.labels import dataset_name, usual_units
from ensokit.io.netcdf.layouts import Header, layouts
from ensokit.io.netcdf.mosaic import GridFile, mosaic
from ensokit.io.netcdf.opening import (
    VERSION,
    open_netcdf,
    open_store,
    outcome_labels,
    stated_description,
)

# Of several variables, the one to take unless told.
_USUAL = "sst tos analysed_sst sea_surface_temperature sosstsst tmpsfc fcst ssta sst_anom anom ts"
_MASKS = "mask lsm lsmask land_mask landmask land_sea_mask landfrac land sftlf sftof"
# Other attributes name the inputs of an analysis too, such as the source of its sea ice.
_TITLES = ("title", "dataset_title", "dataset", "long_name")
_NAMES = ("long_name", "standard_name")


def is_grid(data: xr.Dataset) -> bool:
    """Whether an opened file holds a variable on latitude and longitude."""
    return bool(_gridded(data))


@watched
def open_grid(*paths: FilePath, **options: Unpack[ReadOptions]) -> xr.DataArray:
    """One lazy array ``(time, ...)`` or ``(issue, lead, ...)`` from files on one grid.

    Values are in the files' own units, and none is read until it is needed.

    Parameters
    ----------
    paths
        NetCDF files or Zarr folders, which may divide times, starts, leads and members among them
        in any way.
    options
        ``variable`` picks one of several. ``units``, ``quantity``, ``averaging``, ``missing`` and
        ``lead_convention`` state what the files do not, as for `read`.

    Examples
    --------
    >>> cells = {"time": pd.to_datetime(["2016-01"]), "lat": [0.0, 1.0], "lon": [35.0, 36.0]}
    >>> xr.DataArray(np.full((1, 2, 2), 300.0), cells, name="rain").to_netcdf("rain.nc")
    >>> rain = ek.open_grid("rain.nc", units="mm")
    >>> float(rain.max()), rain.units
    (300.0, 'mm')
    """
    return _opened(paths, file_options(options), revised=False)


def open_revised_grid(*paths: FilePath) -> xr.DataArray:
    """`open_grid` of files that each replace any months that they share with an earlier one."""
    return _opened(paths, {}, revised=True)


def open_dated_grid(path: FilePath, options: ReadOptions) -> xr.DataArray:
    """`open_grid` for an outcome, whose fields may be for any stretch of time."""
    return _opened((path,), options.copy(), revised=False, any_step=True)


def _opened(
    paths: tuple[FilePath, ...], options: ReadOptions, *, revised: bool, any_step: bool = False
) -> xr.DataArray:
    if not paths:
        raise InputError("give at least one file of a grid")
    refuse_options(options, TABLE_OPTIONS, "a grid is no table")
    refuse_options(options, ["index"], "a grid holds no one index; choose a `region=`")
    with reading(paths[0]), open_netcdf(paths[0]) as data:
        field = field_of(data, options.get("variable"))
        cells = {axis.name: axis.variable.load() for axis in positions(field)}
        titles = " ".join(str((field.attrs | data.attrs).get(key)) for key in _TITLES)
    headers = _headers(paths, field, list(cells))
    sources = [header.source for header in headers]
    # A month and its revision may be stamped on different days, so each file is dated alone.
    groups = [[header] for header in headers] if revised else [headers]
    convention = options.get("lead_convention")
    found = [part for group in groups for part in layouts(group, convention, any_step=any_step)]
    is_code = not np.isnan(options.get("missing") or 0)
    grid = mosaic(
        sources, found, field, options.pop("missing", None) if is_code else None, revised=revised
    )
    grid = grid.assign_coords(cells).rename(field.name)
    if "issue" not in grid.dims:
        refuse_options(options, ["lead_convention"], "these are not forecasts")
    grid.attrs = {name: field.attrs[name] for name in _NAMES if name in field.attrs}
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    grid = labelled(
        grid,
        stated_description(field),
        index=None,
        units=_units(headers),
        dataset=dataset_name(titles),
        source=Path(paths[0]).name + more,
    )
    if any_step:
        grid = seasonal(grid.assign_attrs(outcome_labels(field)), found[0].attrs.get("months", 1))
    return with_declarations(grid, options)


def field_of(data: xr.Dataset, variable: str | None) -> xr.DataArray:
    """The gridded variable that is asked for, or else the likely one."""
    return _chosen(data, variable, _USUAL)


def open_mask(path: FilePath) -> xr.DataArray:
    """The land or sea mask in a file."""
    with reading(path), open_netcdf(path) as data:
        field = _chosen(data, None, _MASKS)
        return field.isel({dim: 0 for dim in field.dims if dim not in grid_dims(field)}).load()


def _gridded(data: xr.Dataset) -> dict[str, xr.DataArray]:
    """The numeric variables that run along both latitude and longitude."""
    loose = [n for n in data.data_vars if re.fullmatch(r"(nav_)?(lat|lon)(g?itude)?", str(n))]
    found = {}
    for name, field in data.set_coords(loose).data_vars.items():
        axes = find_axis(field, "latitude"), find_axis(field, "longitude")
        if field.dtype.kind in "biuf" and all(axis is not None and axis.size > 1 for axis in axes):
            found[str(name)] = field
    return found


def _chosen(data: xr.Dataset, variable: str | None, usual: str) -> xr.DataArray:
    found = _gridded(data)
    if not found:
        raise InputError("this is not a grid: no variable runs along latitude and longitude")
    names = {name.lower(): name for name in found}
    likely = [names[name] for name in usual.split() if name in names]
    likely += [name for name in found if found[name].attrs.get("standard_name") in usual.split()]
    varying = [name for name in found if found[name].ndim > 2] or list(found)
    return found[choose_name(found, variable, likely + (varying if len(varying) == 1 else []))]


def _headers(paths: tuple[FilePath, ...], like: xr.DataArray, axes: list[Hashable]) -> list[Header]:
    """What each file says of its fields, which must be on the cells of the first."""
    plane = grid_dims(like)
    headers, count = [], 0
    first_cells: list[xr.Variable] = []
    for path in paths:
        with reading(path), open_store(path) as store:
            variables, attrs = store.load()
            if like.name not in variables:
                raise InputError(f"no gridded variable is called {like.name}, as in {paths[0]}")
            cells = [variables[axis].load() for axis in axes if axis in variables]
            first_cells = first_cells or cells
            if len(cells) < len(axes) or not all(map(_same_places, cells, first_cells)):
                raise InputError(f"its grid is not that of {paths[0]}; reduce them separately")
            field = variables[like.name]
            outer = {dim: size for dim, size in field.sizes.items() if dim not in (*plane, VERSION)}
            chunks = dict(field.encoding.get("preferred_chunks", {}))
            source = GridFile(Path(path).absolute(), like.name, count, outer, plane, chunks)
            if not source.count:
                raise InputError("it holds no fields; fetch it again")
            labels = {k: v.load() for k, v in variables.items() if not set(v.dims) & set(plane)}
        headers.append(Header(source, labels, dict(attrs) | field.attrs))
        count += source.count
    return headers


def _same_places(one: xr.Variable, other: xr.Variable) -> bool:
    same_shape = one.sizes == other.sizes
    return same_shape and np.allclose(one.values, other.values, atol=1e-3, equal_nan=True)


def _units(headers: list[Header]) -> str | None:
    """The first units that the files state. They must agree, but SST may mix °C and kelvin."""
    stated = [usual_units(str(h.attrs["units"])) for h in headers if h.attrs.get("units")]
    if len(set(stated)) > 1 and not all(is_sst_grid(_named(h)) for h in headers):
        raise InputError(f"the files are in {listed(sorted(set(stated)))}; reduce them separately")
    return stated[0] if stated else None


def _named(header: Header) -> xr.DataArray:
    attrs = {name: header.attrs[name] for name in ("units", *_NAMES) if name in header.attrs}
    return xr.DataArray(name=header.source.variable, attrs=attrs)
