"""NMME hindcasts from Columbia's OPeNDAP server, reduced to Niño 3.4 a year at a time.

The requests go through `Downloader`, so that its time-outs, retries and mirror hold.
"""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools
from ensokit.core.errors import InputError
from ensokit.core.saving import write_netcdf
from ensokit.indices.regions import region_mean
from ensokit.io.agencies.nmme import read_array, read_layout
from ensokit.io.netcdf.grids import open_grid
from ensokit.io.netcdf.opening import month_ordinals
from ensokit.store import manifest
from ensokit.store.fetching import Fetcher
from ensokit.store.filing import entries_for
from ensokit.store.sources import SOURCES

MAX_REPLY_BYTES = 100_000_000
# Niño 3.4 and a margin, so that cells on its edges have neighbours to take their size from.
_WINDOW = {"Y": (-6, 6), "X": (189, 241)}


def fetch_model(fetcher: Fetcher, url: str, model: str) -> Iterator[str]:
    """Store the starts that are new at one address, and yield whatever went wrong."""

    def ask(request: str, name: str = "reply") -> Path:
        path = fetcher.folder / name
        fetcher.downloader.get(url + request, path, source=url, limit=MAX_REPLY_BYTES)
        return path

    try:
        variable, dims = read_layout(ask(".dds"))
        attributes = ask(".das", "attributes")
        axes = {dim: read_array(ask(f".dods?{dim}"), attributes, [dim]) for dim in dims}
        starts = month_ordinals(axes["S"])
        window = {dim: slice(0, axes[dim].size) for dim in dims}
        for dim, (low, high) in _WINDOW.items():
            window[dim] = _span((axes[dim].values >= low) & (axes[dim].values <= high))
    except InputError as error:
        yield error.problem
        return
    held = manifest.months_of(entry for entry in fetcher.held if entry.source == url)
    missing = ~np.isin(starts, held)
    for year in np.unique(months.year(starts[missing])):
        part = window | {"S": _span(missing & (months.year(starts) == year))}
        ranges = "".join(f"[{part[dim].start}:1:{part[dim].stop - 1}]" for dim in dims)
        try:
            field = read_array(ask(f".dods?{variable}{quote(ranges)}"), attributes, dims)
            field = _checked(field, {dim: axes[dim][part[dim]] for dim in dims})
            path = _reduced(field, model, fetcher.folder)
            new = entries_for(path, [SOURCES["nmme_ccsr"]], origin=url, label=f"{model} {year}")
        except InputError as error:
            yield f"{year}: {error.problem}"
        else:
            manifest.add(path, new)
            fetcher.held += new


def _span(wanted: Bools) -> slice:
    positions = np.flatnonzero(wanted)
    if not positions.size:
        raise InputError("the grid does not cover Niño 3.4")
    return slice(int(positions[0]), int(positions[-1]) + 1)


def _checked(field: xr.DataArray, coords: dict[str, xr.DataArray]) -> xr.DataArray:
    if field.shape != tuple(axis.size for axis in coords.values()):
        raise InputError("the reply is not the part that was asked for")
    if (field == 0).all(["M", "L", "Y", "X"]).any():
        raise InputError("the server filled a start with zeros")
    # Fill values and empty fields are no temperatures, in °C or in kelvin.
    return field.where((field > 0) & (field < 400)).assign_coords(coords)


def _reduced(field: xr.DataArray, model: str, folder: Path) -> Path:
    """A file of the members' Niño 3.4."""
    write_netcdf(field.rename("sst"), folder / "field.nc")
    nino34 = region_mean(open_grid(folder / "field.nc", lead_convention="zero"))
    members = nino34.expand_dims(model=[model]).rename("nino34")
    members["lead"].attrs["comment"] = "0 is the start month"
    write_netcdf(members, folder / "year.nc")
    return folder / "year.nc"
