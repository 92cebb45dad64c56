"""NMME hindcasts from Columbia's OPeNDAP server, reduced to Niño 3.4 a year at a time.

The server cannot average, so only a lattice of points in the region is asked for. The requests go
through `Downloader`, so that its retries and mirror hold.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.saving import write_netcdf
from ensokit.indices.regions import region_mean
from ensokit.io.agencies.nmme import read_array, read_layout
from ensokit.io.netcdf.grids import open_grid
from ensokit.io.netcdf.opening import month_ordinals
from ensokit.store import manifest
from ensokit.store.decode import contents
from ensokit.store.download import Downloader
from ensokit.store.fetching import Fetcher
from ensokit.store.filing import entries_for
from ensokit.store.manifest import Entry
from ensokit.store.sources import SOURCES
from ensokit.store.stored import record

MAX_REPLY_BYTES = 100_000_000
PATIENCE = 6  # times the usual time-out; the server has taken over a minute to gather a year
# The first and last point and the step, in degrees. Their cells fill Niño 3.4.
_LATTICE = {"Y": (-4, 4, 2), "X": (191, 239, 4)}
_STRAY_FIRST_START = "CCSM4"  # it lies apart from the rest, and the server's own tests drop it


def fetch_model(fetcher: Fetcher, url: str, model: str) -> Iterator[str]:
    """Store the starts that are new or more complete at one address, and yield what went wrong."""

    def ask(request: str, name: str = "reply", through: Downloader = fetcher.downloader) -> Path:
        path = fetcher.folder / name
        through.get(url + request, path, source=url, limit=MAX_REPLY_BYTES)
        return path

    try:
        variable, dims = read_layout(ask(".dds"))
        attributes = ask(".das", "attributes")
        axes = {dim: read_array(ask(f".dods?{dim}"), attributes, [dim]) for dim in dims}
        starts = month_ordinals(axes["S"])
        window = {dim: slice(0, axes[dim].size, 1) for dim in dims}
        window |= lattice({dim: axes[dim].values for dim in _LATTICE})
    except InputError as error:
        yield error.problem
        return
    held = _values_held([entry for entry in fetcher.held if entry.source == url])
    whole = np.median(list(held.values())) if len(held) > 2 else axes["M"].size * axes["L"].size
    wanted = np.array([held.get(start, -1) < whole for start in starts.tolist()])
    if model == _STRAY_FIRST_START and starts.size > 1 and starts[1] - starts[0] != 1:
        wanted[0] = False

    patient = Downloader(PATIENCE * fetcher.downloader.timeout)
    with patient.client:
        for year in np.unique(months.year(starts[wanted])):
            first, last = np.flatnonzero(wanted & (months.year(starts) == year))[[0, -1]]
            part = window | {"S": slice(first, last + 1, 1)}
            ranges = "".join(f"[{part[d].start}:{part[d].step}:{part[d].stop - 1}]" for d in dims)
            try:
                reply = ask(f".dods?{variable}{quote(ranges)}", through=patient)
                field = read_array(reply, attributes, dims)
                field = _checked(field, {dim: axes[dim][part[dim]] for dim in dims})
                path = _reduced(field, model, fetcher.folder)
                new = entries_for(path, [SOURCES["nmme_ccsr"]], origin=url, label=f"{model} {year}")
            except InputError as error:
                yield f"{year}: {error.problem}"
                continue
            got = _values(contents(SOURCES["nmme_ccsr"], new[0].sha256, partial(Path, path)))
            if any(count > held.get(start, -1) for start, count in got.items()):
                manifest.add(path, new)
                fetcher.held += new


def lattice(axes: Mapping[str, Floats]) -> dict[str, slice]:
    """The rows ``Y`` and columns ``X`` to ask for, on a grid with these coordinates."""
    found = {}
    for dim, (low, high, step) in _LATTICE.items():
        first, last = sorted(int(np.abs(axes[dim] - end).argmin()) for end in (low, high))
        if first == last:
            raise InputError("the grid does not cover Niño 3.4")
        stride = max(round((last - first) * step / (high - low)), 1)
        found[dim] = slice(first, last + 1, stride)
    return found


def _values_held(entries: Sequence[Entry]) -> dict[int, int]:
    """`_values` of the fullest stored copy of each start."""
    with collect_notes():  # they are given whenever the data are loaded
        counts = [pair for entry in entries for pair in _values(record(entry)).items()]
    return dict(sorted(counts))


def _values(ensemble: xr.Dataset) -> dict[int, int]:
    """How many values each start has, over its members and leads."""
    members = ensemble["members"]
    counts = members.count([dim for dim in members.dims if dim != "issue"])
    return dict(zip(months.ordinals(counts["issue"].values).tolist(), counts.values, strict=True))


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
    members = members.assign_coords(member=np.arange(members.sizes["member"]) + 1)
    members["lead"].attrs["comment"] = "0 is the start month"
    write_netcdf(members, folder / "year.nc")
    return folder / "year.nc"
