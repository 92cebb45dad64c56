"""Gridded SST, observed or forecast, as a command's input and as an index."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import xarray as xr

from ensokit.core.alignment import targets
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.options import ReadOptions
from ensokit.core.seasons import over_three_leads
from ensokit.ensembles.drift import ensemble_anomalies
from ensokit.ensembles.members import without_padding
from ensokit.grids.boxes import Box, find_region
from ensokit.indices.anomalies import USUAL_BASE, as_seasons, less_tropics, relative_anomalies
from ensokit.indices.kinds import (
    RELATIVE,
    SEASONAL,
    check_kind,
    full_temperatures,
    series_index,
)
from ensokit.indices.regions import sst_means
from ensokit.io.declarations import refuse_options, with_declarations
from ensokit.io.files import kind as file_kind
from ensokit.io.netcdf.grids import field_of, is_grid, open_grid
from ensokit.io.netcdf.opening import open_netcdf
from ensokit.store.sources import SOURCES
from ensokit.store.stored import load
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input


def grid_index(
    grid: xr.DataArray,
    kind: str | None = None,
    *,
    region: str | Box = "nino34",
    base: str | None = None,
    mask: xr.DataArray | None = None,
) -> xr.DataArray:
    """An index in °C from gridded SST.

    Parameters
    ----------
    grid
        SST or its anomaly, observed ``(time, ...)`` or forecast ``(issue, lead, ...)``.
    kind
        Monthly: ``sst``, ``anomaly`` or ``relative``. Three-month: ``seasonal``, ``oni`` or
        ``roni``. By default observations give their three-month index, and a forecast is only
        reduced.
    region, mask
        As for `region_mean`.
    base
        A fixed base period, such as ``"1991:2020"``. A forecast's anomalies are from its own
        climate, by start month and lead, and this chooses the starts.

    Examples
    --------
    >>> grid = ek.load("nino34").expand_dims(lat=[-2.5, 2.5], lon=[202.5, 227.5])
    >>> round(ek.grid_index(grid, "oni").sel(time="1997-12").item(), 1)
    2.4
    """
    check_kind(kind, base)
    name, _ = find_region(region)
    if kind in ("oni", *RELATIVE) and name != "nino34":
        raise InputError(f"`kind={kind}` is defined on Niño 3.4; for {name} use `kind=seasonal`")
    regions = [region, "tropics"] if kind in RELATIVE else [region]
    means = sst_means(grid, *regions, mask=mask)
    if "issue" in grid.dims:
        return _forecast_index([without_padding(mean) for mean in means], kind, base)
    if kind in RELATIVE:
        return series_index(relative_anomalies(*means, base=base or USUAL_BASE), kind)
    return series_index(means[0], kind, base=base)


def gridded(specs: Sequence[Input], options: ReadOptions) -> xr.DataArray | None:
    """The grid in those files, that array or that stored name; None if they are something else."""
    if not specs:
        return None
    first = specs[0]
    if isinstance(first, xr.DataArray):
        first = first.to_dataset(name=first.name or "sst")
    if isinstance(first, xr.Dataset) and len(specs) == 1 and is_grid(first):
        return with_declarations(field_of(first, options.get("variable")), options)
    if not isinstance(first, str | PathLike):
        return None
    if Path(first).exists():
        if file_kind(first) != "netcdf":
            return None
        with open_netcdf(first) as data:
            return open_grid(*map(str, specs), **options) if is_grid(data) else None
    name, vintage = inputs.stored_name(specs[0]) or ("", None)
    if len(specs) > 1 or name not in SOURCES or SOURCES[name].kind != "grid":
        return None
    refuse_options(options, list(options), f"the stored {name} says what it is")
    stored = load(name, vintage=vintage)
    return stored if isinstance(stored, xr.DataArray) else None


def _forecast_index(means: list[xr.DataArray], kind: str | None, base: str | None) -> xr.DataArray:
    """The index from a forecast's mean of the region and, for a relative one, of the tropics."""
    mean = means[0]
    if describe(mean).averaging == 3 and kind not in (None, *SEASONAL):
        raise InputError("these are three-month means, with no monthly values; use `kind=seasonal`")
    if kind == "sst":
        return full_temperatures(mean)
    if kind is None and base is None:
        return mean
    index = _forecast_anomalies(mean, base)
    if kind in RELATIVE:
        index = less_tropics(index, _forecast_anomalies(means[1], base), targets(mean))
    if kind not in SEASONAL:
        return index
    seasons = index if describe(mean).averaging == 3 else over_three_leads(index)
    if not seasons.size:
        raise InputError("a three-month mean needs three leads in a row; use a monthly `kind=`")
    return as_seasons(seasons)


def _forecast_anomalies(mean: xr.DataArray, base: str | None) -> xr.DataArray:
    if base is None and describe(mean).quantity != "absolute":
        return mean
    forecast = ensemble_anomalies(mean, base=base)
    anomaly = forecast["members" if "members" in forecast else "mean"].reset_coords(drop=True)
    base_period = describe(forecast).base_period
    return labelled(
        anomaly.rename(mean.name), describe(mean), quantity="anomaly", base_period=base_period
    )
