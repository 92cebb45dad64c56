"""The sea surface before an issue, from the stored grid."""

import xarray as xr

from ensokit.core import months
from ensokit.core.errors import reading
from ensokit.core.result import keeps_notes
from ensokit.indices.ocean import Ocean, ocean_before
from ensokit.store import manifest
from ensokit.store.cache import cached
from ensokit.store.stored import load

GRID = "ersst_grid"


@keeps_notes
def latest_ocean(*, issue: str | None = None) -> Ocean:
    """The SST anomalies of the last month before an issue, and of two years along the equator.

    They come from the stored ERSST grid, or else from the built-in one, which is coarser and ends
    in 2020. The base period is the newest standard normal that had ended, such as 1981-2010 for
    an issue of 2015, so that no later month has any part in them.

    Parameters
    ----------
    issue
        The month, as ``2015-11``. By default the present one.

    Examples
    --------
    >>> ocean = ek.latest_ocean(issue="1998-01")
    >>> round(ocean.equator.sel(time="1997-12", lon=slice(210, 270)).mean().item())
    4
    """
    month = months.today() if issue is None else months.ordinal(issue)

    def build() -> xr.Dataset:
        grid = load(GRID)
        assert isinstance(grid, xr.DataArray)
        with reading(GRID):
            return ocean_before(grid, month).data

    return Ocean(cached("ocean", (manifest.entries(), month), build))
