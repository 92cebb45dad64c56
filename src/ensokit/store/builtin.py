"""The built-in record: real observations and forecasts that need no network and no files.

``record/parts.json`` describes each part, whose values are in the NetCDF file of its name.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import xarray as xr

from ensokit.store.manifest import BUILT_IN, Entry

RECORD = Path(__file__).with_name("record")


@dataclass(frozen=True)
class Part:
    """One data set of the record. ``remarks`` say what was derived, or retyped and checked."""

    dataset: str
    sha256: str
    version: str
    covers: str
    producer: str
    terms: str
    remarks: str

    @property
    def entry(self) -> Entry:
        """The part as a file of the store, dated by its last month."""
        date = f"{self.covers.rpartition(':')[2]}-01T00:00:00Z"
        origin = self.dataset, self.sha256, f"built-in {self.dataset}", BUILT_IN
        return Entry(*origin, date, date, self.version, self.covers, "archive")


@cache
def parts() -> dict[str, Part]:
    """Every part, by its data set."""
    listed = json.loads((RECORD / "parts.json").read_bytes())
    return {part["dataset"]: Part(**part) for part in listed}


@cache
def entries() -> tuple[Entry, ...]:
    """The record as entries, which lie beneath those of the user's store."""
    return tuple(part.entry for part in parts().values())


def contents(dataset: str) -> xr.Dataset:
    """The values of a part, with the labels of its data set."""
    return _contents(dataset).copy(deep=True)


@cache
def _contents(dataset: str) -> xr.Dataset:
    dates = xr.coders.CFDatetimeCoder(time_unit="s")
    path = RECORD / f"{dataset}.nc"
    data = xr.load_dataset(path, engine="netcdf4", decode_times=dates, decode_timedelta=False)
    for labels in [data.attrs, *(variable.attrs for variable in data.values())]:
        if "averaging" in labels:
            labels["averaging"] = int(labels["averaging"])
    words = {
        name: axis.astype(str) for name, axis in data.coords.items() if axis.dtype.kind in "OT"
    }
    return data.assign_coords(words).drop_encoding()


@cache
def borders() -> dict[str, Any]:
    """Each country's outline as a Shapely geometry in degrees, by its name (Natural Earth)."""
    from shapely.geometry import shape  # slow to import

    features = json.loads((RECORD / "borders.geojson").read_bytes())["features"]
    return {feature["properties"]["name"]: shape(feature["geometry"]) for feature in features}
