"""Read the polygons of districts from GeoJSON or from a shapefile."""

import json
import struct
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ensokit.core.errors import InputError, note, reading
from ensokit.core.words import counted, listed
from ensokit.io.files import FilePath, read_text

Feature = dict[str, Any]


def read_areas(path: FilePath, name: str | None = None) -> dict[str, Any]:
    """Each area's Shapely geometry in degrees, by its name.

    ``name`` is the property that names the areas; features that share its value are joined. By
    default it is one that differs in every feature, and is called a name if any is.
    """
    import shapely

    with reading(path):
        is_shapefile = Path(path).suffix.lower() in (".shp", ".zip")
        try:
            features = _shapefile(path) if is_shapefile else _geojson(path)
            shapes = [
                one["geometry"] and shapely.geometry.shape(one["geometry"]) for one in features
            ]
        except InputError:
            raise
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            shapely.errors.ShapelyError,
        ) as error:
            raise InputError("this is not GeoJSON, nor a shapefile (.shp or .zip)") from error
        polygons = [k for k, shape in enumerate(shapes) if shape is not None and shape.area > 0]
        if not polygons:
            raise InputError("it has no polygons; `areas=` takes borders, not points or lines")
        if others := len(shapes) - len(polygons):
            note(f"{counted(others, 'feature')} without an area were left out.")
        west, south, east, north = shapely.total_bounds([shapes[k] for k in polygons])
        if max(-west, east) > 360.5 or max(-south, north) > 90.5:
            raise InputError("its coordinates are not degrees; save it in WGS 84 (EPSG:4326)")
        properties = [features[k].get("properties") or {} for k in polygons]
        parts: dict[str, list[Any]] = {}
        for label, k in zip(_names(properties, name, Path(path).stem), polygons, strict=True):
            parts.setdefault(label, []).append(shapely.make_valid(shapes[k]))
    return {label: shapely.union_all(own) for label, own in parts.items()}


def _geojson(path: FilePath) -> list[Feature]:
    whole = json.loads(read_text(path))
    if whole["type"] == "FeatureCollection":
        return list(whole["features"])
    return [whole if whole["type"] == "Feature" else {"geometry": whole}]


def _shapefile(path: FilePath) -> list[Feature]:
    import shapefile

    if not Path(path).is_file():
        raise InputError("no such file")
    try:
        with shapefile.Reader(str(Path(path).resolve()), encodingErrors="replace") as file:
            return [one.__geo_interface__ for one in file.iterShapeRecords()]
    except (shapefile.ShapefileException, struct.error, BadZipFile) as error:
        raise InputError("this is not one whole shapefile, with its .shp and .dbf") from error


def _names(properties: list[Feature], chosen: str | None, stem: str) -> list[str]:
    columns = {key: [one.get(key) for one in properties] for key in properties[0]}
    whole = {
        key: values for key, values in columns.items() if not {None, ""} & set(map(_plain, values))
    }
    if chosen is None:
        distinct = [
            key for key, values in whole.items() if len(set(map(str, values))) == len(values)
        ]
        texts = [key for key in distinct if isinstance(whole[key][0], str)]
        # NAME_1 of GADM, ADM1_EN of the UN's boundaries, and the like; a plain name comes first.
        named = [key for key in texts if "name" in key.lower() or key.lower().endswith("_en")]
        named.sort(key=lambda key: key.lower() != "name")
        chosen = next(iter(named or texts), None)
        if chosen is None and len(properties) == 1:
            return [stem]
    if chosen not in whole:
        choices = (
            f"one of {listed(list(whole), 15)}" if whole else "a property that all of them have"
        )
        raise InputError(f"say what names the areas with `area_name=`: {choices}")
    return [str(value) for value in whole[chosen]]


def _plain(value: object) -> str | None:
    return None if value is None else str(value).strip()
