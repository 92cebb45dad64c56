"""A grid or districts as a part of the page, with coasts and borders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ensokit.core.arrays import Floats
from ensokit.report.parts import Axis, Map, Text

_MARGIN = 0.03  # around districts, as a share of their width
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
        _in_order(colours),
        lons=lons.tolist(),
        lats=lats.tolist(),
        land=_land(borders, across, upward),
        dots=dots,
        of_sea=of_sea,
        wide=True,
    )


def district_map(
    name: str,
    title: str,
    caption: Text,
    rows: pd.DataFrame,
    z: Axis,
    colours: Sequence[str] | Mapping[str, str],
    points: Floats,
    owners: Sequence[str],
    borders: Mapping[str, Any],
    dots: Mapping[str, str],
) -> Map:
    """A `Map` of a table with a row for each ``place``.

    ``points`` are the outlines ``(point, 2)``, east then north, in which NaN ends each ring.
    ``owners`` names the place of each point.
    """
    ends = np.flatnonzero(np.isnan(points[:, 0])).tolist()
    areas: dict[str, str] = {}
    centres: dict[str, Floats] = {}
    for ring, end in zip(np.split(points, np.add(ends[:-1], 1)), ends, strict=True):
        place = str(owners[end])
        areas[place] = areas.get(place, "") + _path(ring[:-1])
        centres.setdefault(place, (ring[:-1].min(0) + ring[:-1].max(0)) / 2)  # of the largest ring
    middles = pd.DataFrame(centres, ["lon", "lat"]).T.astype(float).round(3).rename_axis("place")
    (west, south), (east, north) = np.nanmin(points, 0).tolist(), np.nanmax(points, 0).tolist()
    margin = _MARGIN * (east - west)
    across, upward = (west - margin, east + margin), (south - margin, north + margin)
    return Map(
        name,
        title,
        caption,
        rows.dropna(subset=z.column).merge(middles.reset_index()),
        Axis("lon", format="longitude", limits=across),
        Axis("lat", format="latitude", limits=upward),
        z,
        _in_order(colours),
        land=_land(borders, across, upward),
        areas=areas,
        dots=dots,
        wide=True,
    )


def _in_order(colours: Sequence[str] | Mapping[str, str]) -> Any:
    return list(colours.items()) if isinstance(colours, Mapping) else colours


def _path(ring: Floats) -> str:
    return "M" + "L".join(f"{lon:.6g},{lat:.6g}" for lon, lat in ring.tolist()) + "Z"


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
            rings.append(_path(shapely.get_coordinates(piece.exterior) + np.array([turn, 0])))
    return "".join(rings)
