"""Which of a file's variables is meant."""

import re
from collections.abc import Iterable

import xarray as xr

from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.series import trim
from ensokit.io.labels import index_named, key, series_name

NO_SERIES = "no series found: no column or variable holds numbers by month"
MOST_NAMED = 40
_DEFAULTS = ("nino34", "oni", "roni", "rnino34", "heat_content")


def choose_name(
    names: Iterable[str], variable: str | None, usual: Iterable[str | None] = ()
) -> str:
    """The name that ``variable`` is, in any spelling; else the first ``usual`` or the only one."""
    held = list(names)
    if variable is None:
        found = [name for name in usual if name and name in held][:1] or held
    else:
        found = [name for name in held if name == variable]
        found = found or [name for name in held if key(name) == key(variable)]
    if len(found) != 1:
        problem = "it holds several" if variable is None else f"it holds no {variable}"
        raise InputError(
            f"{problem}; choose one of {', '.join(held[:MOST_NAMED])} with `variable=`"
        )
    return found[0]


def choose(found: Iterable[xr.DataArray], variable: str | None = None) -> xr.DataArray:
    """The series that `chosen_name` names, from its first value to its last."""
    by_name = {series.name: series for series in found}
    return trim(by_name[chosen_name(by_name.values(), variable)])


def chosen_name(found: Iterable[xr.DataArray], variable: str | None = None) -> str:
    """The series that ``variable`` names; else Niño 3.4, ONI or RONI; else the only one."""
    by_name = {str(series.name): series for series in found}
    if not by_name:
        raise InputError(NO_SERIES)
    if variable is None:
        return choose_name(by_name, None, usual=[_default(by_name)])
    return choose_name(by_name, _named(by_name, variable) or variable)


def _named(by_name: dict[str, xr.DataArray], variable: str) -> str | None:
    usual = series_name(variable)
    for name in (variable, key(variable), usual, f"{usual}_anom"):
        if name in by_name:
            return name
    anomalies = [name for name in by_name if name.endswith("_anom")]
    if usual == "value_anom" and len(anomalies) == 1:
        return anomalies[0]
    index = index_named(variable)
    return _of_one_stem(_of_index(by_name, usual)) if index and index.key == usual else None


def _default(by_name: dict[str, xr.DataArray]) -> str | None:
    # Seasonal means of Niño 3.4, as in CPC's file of ONI, only accompany the index.
    monthly = {k: s for k, s in by_name.items() if k != "nino34" or describe(s).averaging != 3}
    for stem in _DEFAULTS:
        if names := [name for name in monthly if _stem(name) == stem]:
            return names[0] if stem == "nino34" else _of_one_stem(names)
    for stem in _DEFAULTS:
        if names := _of_index(by_name, stem):
            return _of_one_stem(names)
    return _of_one_stem([name for name in by_name if name != "sd"])


def _of_index(by_name: dict[str, xr.DataArray], wanted: str) -> list[str]:
    indices = {name: describe(series).index for name, series in by_name.items()}
    return [name for name, index in indices.items() if index and index.key == wanted]


def _of_one_stem(names: list[str]) -> str | None:
    """Of the forms of one variable, its anomaly; the SOI is standardised by definition."""
    if len(set(map(_stem, names))) != 1:
        return None
    return "soi" if "soi" in names else next((n for n in names if n.endswith("_anom")), names[0])


def _stem(name: str) -> str:
    return re.sub(r"_(anom|norm)$", "", name)
