"""A gridded outcome as the means of districts, and the outlines that a result's maps need."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Ints
from ensokit.grids.areas import Areas, Overlaps, outlines
from ensokit.impacts.outcomes import Outcome

DETAIL = 1 / 600  # of a map's width, to which its outlines are true


@dataclass(frozen=True, kw_only=True)
class DistrictMeans(Outcome):
    """An outcome whose places are areas. Its cells are checked and added up in time first."""

    overlaps: Overlaps

    @classmethod
    def of(cls, cells: Outcome, overlaps: Overlaps) -> "DistrictMeans":
        return cls(
            **{field.name: getattr(cells, field.name) for field in fields(cells)}, overlaps=overlaps
        )

    @cached_property
    def held(self) -> tuple[Ints, NDArray[Any]]:
        cells = Outcome(**{field.name: getattr(self, field.name) for field in fields(Outcome)})
        return self.overlaps.means(*cells.held)


def district_outlines(areas: Areas, names: list[str]) -> xr.Dataset:
    """The ``outline`` of each of several places, with the position of the ``outline_place``."""
    if len(names) == 1:
        return xr.Dataset()
    shapes = [areas[name if name in areas else name.lower()] for name in names]
    west, _, east, _ = np.transpose([shape.bounds for shape in shapes])
    points, places = outlines(shapes, DETAIL * (east.max() - west.min()))
    return xr.Dataset(
        {
            "outline": (("outline_point", "east_north"), points),
            "outline_place": ("outline_point", places.astype(np.int32)),
        }
    )


def with_borders(data: xr.Dataset, borders: Areas) -> xr.Dataset:
    """A result that has maps, with the countries' ``outline_land`` at its latitudes."""
    if "lat" not in data.coords and "outline" not in data:
        return data
    lat = data["lat"].values if "lat" in data.coords else data["outline"].values[:, 1]
    south, north = np.nanmin(lat) - 5, np.nanmax(lat) + 5
    near = [one for one in borders.values() if one.bounds[3] > south and one.bounds[1] < north]
    if not near:
        return data
    points, _ = outlines(near, DETAIL * (north - south))
    return data.assign(outline_land=(("land_point", "east_north"), points))
