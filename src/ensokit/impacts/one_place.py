"""One place's part of a result of many."""

from dataclasses import replace
from difflib import get_close_matches

import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.words import listed
from ensokit.impacts.settings import settings
from ensokit.triggers.places import decisions_of, has_places

_OF_ALL_PLACES = ("bin_", "range_cases", "range_held", "decision_", "outline")
_OF_THE_GRID = ("lat", "lon", "row", "column")


def one_place(data: xr.Dataset, name: str) -> xr.Dataset:
    """The data of the place of that name, in which the pooled skill is its own."""
    names = data["place"].values.tolist()
    lower = [place.lower() for place in names]
    if name.lower() not in lower:
        near = get_close_matches(name, names, cutoff=0.5) or names
        raise InputError(f"this result has no {name}; try {listed(near)}")
    if len(names) == 1:
        return data
    position = names.index(name) if name in names else lower.index(name.lower())
    dropped = [key for key in map(str, data.variables) if key.startswith(_OF_ALL_PLACES)]
    one = data.drop_vars([*dropped, *_OF_THE_GRID], errors="ignore").isel(place=[position])
    for score in ("cases", "rps", "rpss", "low", "high"):
        one[f"pooled_{score}"] = one[score].isel(place=0, drop=True)
    chosen = replace(settings(data), among=len(names))
    trigger = decisions_of(data, position) if has_places(data) else None
    if trigger is None:
        return one.assign_attrs(replace(chosen, event=None).attrs())
    return one.merge(trigger).assign_attrs(trigger.attrs | chosen.attrs())
