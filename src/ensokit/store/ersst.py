"""Keep the ERSST grid current from NCEI's file for each month, since PSL's has the whole record."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.saving import write_netcdf
from ensokit.io.netcdf.grids import open_grid
from ensokit.store import manifest, vintages
from ensokit.store.download import DownloadError
from ensokit.store.fetching import Fetcher
from ensokit.store.filing import entries_for
from ensokit.store.manifest import Entry, months_of
from ensokit.store.sources import ERSST_MONTHS, SOURCES
from ensokit.store.stored import revised_grid

REVISED_MONTHS = 2
MOST_NEW_MONTHS = 60
_SAME = 0.011  # °C, which allows for a copy that is packed to hundredths


def add_months(fetcher: Fetcher) -> bool:
    """Add the new and the revised months to the stored grid. False if it must be fetched whole.

    That is so if none has been downloaded, or if NCEI's files do not continue it: the last month
    that is past revision must be the same in both, so that two versions are never spliced.
    """
    used = vintages.in_use("ersst_grid", fetcher.held)
    if not (used and used[0].source in SOURCES["ersst_grid"].urls):
        return False
    held = months_of(used)
    missing = np.setdiff1d(np.arange(used[0].months[-1], months.today()), held)
    if not missing.size:
        return True
    if missing.size > MOST_NEW_MONTHS or held.size <= REVISED_MONTHS:
        return False
    grid = revised_grid(used)
    try:
        if not _is_held(_field(fetcher, held[-1 - REVISED_MONTHS], grid), grid):
            return False
    except InputError:
        return False
    _store_changes(fetcher, [*held[-REVISED_MONTHS:], *missing], grid, used[0])
    return True


def _store_changes(
    fetcher: Fetcher, wanted: Sequence[int], grid: xr.DataArray, whole: Entry
) -> None:
    """Store each month that differs from the grid's, up to the first that is not published."""
    for month in wanted:
        try:
            field = _field(fetcher, month, grid)
        except InputError as error:
            if isinstance(error, DownloadError) and error.status == 404:
                return
            raise InputError(f"{_address(month)}: {error.problem}") from error
        if not _is_held(field, grid):
            path, url = fetcher.folder / "month.nc", _address(month)
            write_netcdf(field.drop_encoding().to_dataset().assign_attrs(title=whole.version), path)
            label = url.rpartition("/")[2]
            new = entries_for(path, [SOURCES["ersst_grid"]], origin=url, label=label)
            manifest.add(path, new, again=True)
            fetcher.held += new


def _address(month: int) -> str:
    return f"{ERSST_MONTHS}{months.label(month).replace('-', '')}.nc"


def _field(fetcher: Fetcher, month: int, grid: xr.DataArray) -> xr.DataArray:
    """NCEI's field for a month, in the order of the grid's cells."""
    path = fetcher.folder / _address(month).rpartition("/")[2]
    fetcher.downloader.get(_address(month), path, source=ERSST_MONTHS)
    field = open_grid(path, variable="sst")
    is_on_cells = field.dims == grid.dims and all(
        np.array_equal(np.sort(field[dim]), np.sort(grid[dim])) for dim in grid.dims[1:]
    )
    if not is_on_cells or months.ordinals(field["time"].values).tolist() != [month]:
        raise InputError(f"this is not the grid of {months.label(month)}")
    if describe(field).dataset not in (None, describe(grid).dataset):
        raise InputError(f"this is {describe(field).dataset}, and the stored grid is not")
    return field.load().sel({dim: grid[dim] for dim in grid.dims[1:]})


def _is_held(field: xr.DataArray, grid: xr.DataArray) -> bool:
    """Whether the grid has this month with these values. The two may differ on what is ice."""
    difference = abs(field - grid.sel(time=grid["time"].isin(field["time"])))
    return bool(difference.count() and difference.max() < _SAME)
