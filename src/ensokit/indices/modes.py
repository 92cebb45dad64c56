"""The eight modes of SST outside the equatorial Pacific that help to forecast ENSO."""

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.grids.boxes import Box
from ensokit.indices.regions import sst_means

# The boxes of Zhao et al. (2024). A dipole is its first box minus its second.
SINGLE_BOXES = {
    "npmm": Box(10, 25, -160, -120),
    "spmm": Box(-25, -15, -110, -90),
    "iob": Box(-20, 20, 40, 100),
    "tna": Box(5, 25, -55, -15),
    "atl3": Box(-3, 3, -20, 0),
}
DIPOLES = {
    "iod": (Box(-10, 10, 50, 70), Box(-10, 0, 90, 110)),
    "siod": (Box(-25, -10, 65, 85), Box(-30, -10, 90, 120)),
    "sasd": (Box(-45, -35, -60, 0), Box(-30, -20, -40, 20)),
}
MODES = ("npmm", "spmm", "iob", "iod", "siod", "tna", "atl3", "sasd")


def sst_modes(grid: xr.DataArray, *regions: str, mask: xr.DataArray | None = None) -> xr.Dataset:
    """The `MODES` of an SST grid in °C, and any named ``regions``, in one pass.

    They are full values if the grid's are; `anomalies` removes the climatology. The boxes are
    those of Zhao et al. (2024).

    Parameters
    ----------
    grid
        SST or its anomaly from 45°S to 25°N. Its other dimensions are kept.
    regions, mask
        As for `region_mean`.

    Examples
    --------
    >>> cells = {"lat": np.arange(-50.0, 51, 5), "lon": np.arange(0.0, 360, 10)}
    >>> list(ek.sst_modes(xr.DataArray(np.full((21, 36), 25.0), cells)))
    ['npmm', 'spmm', 'iob', 'iod', 'siod', 'tna', 'atl3', 'sasd']
    """
    poles = [box for pair in DIPOLES.values() for box in pair]
    places: list[str | Box] = [*SINGLE_BOXES.values(), *poles, *regions]
    means = dict(zip(places, sst_means(grid, *places, mask=mask), strict=True))
    modes = {name: means[box] for name, box in SINGLE_BOXES.items()}
    for name, (first, second) in DIPOLES.items():
        modes[name] = means[first] - means[second]
    # A difference of full values is small, so only a warm box shows what the grid holds.
    stated = describe(modes["iob"])
    found = {name: labelled(modes[name], stated, index=None) for name in MODES}
    return xr.Dataset(found | {name: means[name] for name in regions})
