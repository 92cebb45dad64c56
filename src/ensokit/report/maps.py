"""A grid as a part of the page, with coasts and borders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ensokit.core.arrays import Floats
from ensokit.report.parts import Axis, Map, Text

_DETAIL = 1500  # steps across a map, finer than which an outline is not drawn


def grid_map(
    name: str,
    title: str,
    caption: Text,
    cells: pd.DataFrame,
    z: Axis,
    colours: Sequence[str] | Mapping[str, str],
    *,
    borders: Mapping[str, Any],
    point: str = "",
    dots: Mapping[str, str] = {},
    of_sea: bool = False,
) -> Map:
    """A `Map` of a table with a row for every ``lon`` and ``lat`` of a grid.

    Longitudes rise eastward in any range, such as 100 to 290. Rows with no value are left out.
    ``borders`` are the outlines of the countries, as the built-in record gives them.
    """
    cells = cells.astype({"lon": float, "lat": float}).round({"lon": 4, "lat": 4})
    lons, lats = np.unique(cells["lon"]), np.unique(cells["lat"])
    across, upward = _extent(lons), _extent(lats)
    return Map(
        name,
        title,
        caption,
        cells.dropna(subset=z.column),
        Axis("lon", format="longitude", limits=across),
        Axis("lat", format="latitude", limits=upward),
        z,
        list(colours.items()) if isinstance(colours, Mapping) else colours,
        lons=lons.tolist(),
        lats=lats.tolist(),
        land=_land(borders, across, upward),
        point=point,
        dots=dots,
        of_sea=of_sea,
        wide=True,
    )


def _extent(centres: Floats) -> tuple[float, float]:
    half = np.diff(centres).min() / 2 if centres.size > 1 else 0.5
    return float(centres[0] - half), float(centres[-1] + half)


def _land(
    borders: Mapping[str, Any], across: tuple[float, float], upward: tuple[float, float]
) -> str:
    """The countries that reach into a box, as an SVG path in degrees."""
    import shapely  # slow to import

    (west, east), (south, north) = across, upward
    countries = shapely.simplify(list(borders.values()), (east - west) / _DETAIL)
    pieces, rings = shapely.get_parts(countries), []
    for turn in (-360, 0, 360):
        box = shapely.box(west - turn, south, east - turn, north)
        for piece in pieces[shapely.intersects(pieces, box)]:
            corners = (f"{lon + turn:.2f},{lat:.2f}" for lon, lat in piece.exterior.coords)
            rings.append(f"M{'L'.join(corners)}Z")
    return "".join(rings)
