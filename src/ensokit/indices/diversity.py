"""Kinds of event: the E, C and Modoki indices, each episode's type, and composites by type."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.description import CELSIUS, describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.months import Period
from ensokit.core.result import Result, keeps_notes
from ensokit.core.seasons import three_month_mean
from ensokit.core.series import caption, on_months, select
from ensokit.grids.boxes import Box
from ensokit.grids.coordinates import grid_dims, positions
from ensokit.grids.weights import crop, windows
from ensokit.indices import wording
from ensokit.indices.anomalies import anomalies, centred_anomalies, covered_bases, usual_base
from ensokit.indices.episodes import episodes, touching
from ensokit.indices.kinds import series_index
from ensokit.indices.land import without_land
from ensokit.indices.regions import sst_means
from ensokit.indices.smoothness import check_monthly
from ensokit.indices.sst import cells_in_celsius

PACIFIC = Box(-10, 10, 140, -80)
# The centre, east and west of Ashok et al. (2007).
MODOKI_BOXES = Box(-10, 10, 165, -140), Box(-15, 5, -110, -70), Box(-10, 20, 125, 145)
NAMES = ("e", "c", "modoki")
PHASES, TYPES = ("el_nino", "la_nina"), ("eastern", "central")
MOST_VALUES = 50_000_000  # in `PACIFIC`: 1,400 years on a 1° grid
_LEAST_SEA = 0.8


class Diversity(Result):
    """The monthly ``e``, ``c`` and ``modoki`` indices, and a ``composite``; see `diversity`.

    The composite is on ``(phase, type)`` and the grid's cells, and ``n`` counts its episodes.

    Examples
    --------
    >>> sst = ek.load("nino34").sel(time=slice("2001", "2020"))  # an invented sea
    >>> sea = sst.expand_dims(lat=range(-20, 21, 5), lon=range(120, 300, 10)).rename("sst")
    >>> kinds = ek.diversity(sea.where(sea.lon < 250, sst.roll(time=12)))
    >>> kinds.composite.sel(phase="el_nino", type="central").dims
    ('lat', 'lon')
    """

    @property
    def episodes(self) -> pd.DataFrame:
        """The rows of `ek.episodes`, with the three indices at the peak, and the ``type``."""
        return self.kept_tables()["episodes"]

    def findings(self) -> dict[str, str]:
        stated = describe(self.modoki)
        return {
            "index": caption(self.modoki.rename("E, C and Modoki")),
            "meaning": f"{wording.meaning(stated)} E and C are in standard deviations.",
            "episodes": wording.type_count(self.episodes),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """``diversity``, ``episodes``, and ``composites``, the mean indices of each type."""
        by_type = self.episodes.groupby(["phase", "type"])
        composites = by_type[["peak", *NAMES]].mean().assign(n=by_type.size())
        return {
            "diversity": self.data[list(NAMES)].to_dataframe().reset_index(),
            "episodes": self.episodes,
            "composites": composites.reset_index(),
        }


@keeps_notes
def diversity(
    grid: xr.DataArray,
    *,
    base: str | None = None,
    period: Period | None = None,
    mask: xr.DataArray | None = None,
) -> Diversity:
    """The E, C and Modoki indices, each episode's type, and the mean SST anomaly of each type.

    E = (PC1 − PC2) / √2 and C = (PC1 + PC2) / √2, where the PCs are those of 10°S-10°N,
    140°E-80°W in the base period, with unit variance there. Modoki, in °C, is the anomaly of
    the central Pacific minus the mean of those of the eastern and the western.

    An episode is eastern if E is stronger than C in its peak season, and otherwise central. As
    ONI is, types and composites are on centred base periods if the record has any, so that
    warming is not taken for a change of type.

    Parameters
    ----------
    grid
        Monthly SST or its anomaly, on ``time`` and the cells of the tropical Pacific.
    base
        The years of all the anomalies and of the EOFs. By default 1991-2020, or else the record.
    period
        The months, and the episodes, to keep.
    mask
        As for `region_mean`.

    References
    ----------
    Takahashi et al. (2011), Geophys. Res. Lett. 38, L10704.
    Ashok et al. (2007), J. Geophys. Res. 112, C11007.

    Examples
    --------
    >>> sst = ek.load("nino34").sel(time=slice("2001", "2020"))  # an invented sea
    >>> sea = sst.expand_dims(lat=range(-20, 21, 5), lon=range(120, 300, 10)).rename("sst")
    >>> kinds = ek.diversity(sea.where(sea.lon < 250, sst.roll(time=12)))
    >>> list(kinds.to_pandas())
    ['time', 'e', 'c', 'modoki']
    """
    pacific = _pacific(grid, mask)
    nino34, centre, east, west = sst_means(grid, "nino34", *MODOKI_BOXES, mask=mask)
    check_monthly(nino34)
    found = episodes(series_index(nino34, None, base=base))
    years = base or usual_base(nino34)

    modoki = labelled(centre - (east + west) / 2, describe(centre), index=None)
    anomaly = anomalies(pacific.where(nino34.notnull()), base=years)  # without blank fields
    indices = _e_and_c(anomaly, years).assign(modoki=anomalies(modoki, base=years))
    kept = select(indices, period)

    if base is None and covered_bases(nino34):
        anomaly, indices = centred_anomalies(anomaly), indices.map(centred_anomalies)
    found = _with_types(touching(found, kept), indices)
    data = xr.merge([kept, _composites(anomaly, found)], combine_attrs="override")
    return Diversity(data.drop_attrs(deep=False)).with_tables({"episodes": found})


def _pacific(grid: xr.DataArray, mask: xr.DataArray | None) -> xr.DataArray:
    """The sea in `PACIFIC`, read and in °C, with each cell's ``area`` inside it."""
    plane = grid_dims(grid)
    if set(grid.dims) != {"time", *plane}:
        raise InputError("kinds of event need observations or a single run, on time alone")
    area = np.zeros([grid.sizes[dim] for dim in plane])
    for window in without_land(grid, windows(grid, PACIFIC), mask):
        area[*window.cells.values()] = window.area[0]
    pacific = crop(grid.assign_coords(area=(plane, area)), PACIFIC)
    if pacific.size > MOST_VALUES:
        raise InputError(f"{PACIFIC} has over {MOST_VALUES:,} values; give fewer years or cells")
    pacific = on_months(pacific.transpose("time", *plane).load())
    return pacific.copy(
        data=np.where(pacific["area"] > 0, cells_in_celsius(pacific.values), np.nan)
    )


def _e_and_c(anomaly: xr.DataArray, years: str | None) -> xr.Dataset:
    """Each month's projection on the EOFs of the base years; NaN if it lacks one of their cells."""
    from scipy.sparse.linalg import svds  # slow to import, and other indices never need it

    fields = select(anomaly, years).dropna("time", how="all").values
    sea = ~np.isnan(fields).any(axis=0)
    if anomaly["area"].values[sea].sum() < _LEAST_SEA:
        raise InputError(f"too few cells of {PACIFIC} have values throughout the base period")
    weight = np.sqrt(anomaly["area"].values[sea])
    weighted = fields[:, sea] * weight
    start = np.random.default_rng(0).normal(size=min(weighted.shape))
    _, spread, eofs = svds(weighted, k=2, v0=start)
    if spread.min() < 1e-4 * spread.max():
        raise InputError("the grid varies in only one pattern, so its events are of one kind")
    first, second = eofs[np.argsort(-spread)]

    # A positive PC1 is a warm sea, and a positive PC2 one that is warmer in the west.
    _, lon = xr.broadcast(*positions(anomaly))
    east = lon.values[sea] % 360
    first = first * np.sign(first @ weight)
    second = second * np.sign(second @ (weight * (east.mean() - east)))
    values = anomaly.values[:, sea] * weight
    pc1, pc2 = (values @ eof / (weighted @ eof).std() for eof in (first, second))
    if gaps := np.isnan(pc1).sum():
        note(f"E and C are missing in {gaps} months, which lack cells that the base period has.")
    pair = {"e": (pc1 - pc2) / np.sqrt(2), "c": (pc1 + pc2) / np.sqrt(2)}
    stated = replace(describe(anomaly), quantity="standardised", units="1", averaging=1).attrs()
    return xr.Dataset(
        {k: ("time", pair[k], stated) for k in pair}, {"time": anomaly["time"].values}
    )


def _with_types(found: pd.DataFrame, indices: xr.Dataset) -> pd.DataFrame:
    """The episodes with the indices of their peak season, and the type that those give."""
    found = found.assign(**{name: _at_peaks(indices[name], found) for name in NAMES})
    lead_of_e = np.sign(found["peak"]) * (found["e"] - found["c"])
    return found.assign(type=np.select([lead_of_e > 0, lead_of_e <= 0], TYPES, ""))


def _at_peaks(monthly: xr.DataArray, found: pd.DataFrame) -> Floats:
    """The mean ``(episode, ...)`` of each episode's peak season."""
    peaks = np.searchsorted(monthly["time"].values, found["peak_season"])
    return three_month_mean(monthly.values, axis=0)[peaks]


def _composites(anomaly: xr.DataArray, found: pd.DataFrame) -> xr.Dataset:
    """The mean field of the peak seasons of each phase and type, and their number."""
    field = anomaly.isel(time=0, drop=True).drop_vars("area")
    peaks = xr.DataArray(_at_peaks(anomaly, found), field.coords, ("episode", *field.dims))
    of_phase = xr.DataArray(found["phase"].to_numpy(), dims="episode") == _labels("phase", PHASES)
    of_type = xr.DataArray(found["type"].to_numpy(), dims="episode") == _labels("type", TYPES)
    members = of_phase & of_type
    composite = peaks.weighted(members).mean("episode").transpose("phase", "type", ...)
    stated = replace(describe(anomaly), units=CELSIUS, averaging=3)
    return xr.Dataset({"composite": labelled(composite, stated), "n": members.sum("episode")})


def _labels(dim: str, names: tuple[str, ...]) -> xr.DataArray:
    return xr.DataArray(list(names), {dim: list(names)}, dim)
