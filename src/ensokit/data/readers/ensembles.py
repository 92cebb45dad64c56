"""Hindcasts of an index, with their members, from NetCDF, Zarr or a tidy table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError, note, reading
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import INDEX_NAMES
from ensokit.data.readers.ensembles_axes import CPC_FILE, forecast_axes, is_ensemble
from ensokit.data.readers.ensembles_values import understood
from ensokit.data.readers.files import FilePath, kind
from ensokit.data.readers.netcdf import open_netcdf
from ensokit.data.readers.series_names import series_name
from ensokit.indices.ensembles import AXES, from_members, members_of

__all__ = ["combine", "forecast_axes", "is_ensemble", "read_ensemble"]

MAX_VALUES = 200_000_000
_USUAL = ("members", "mean", "nino34", "sst", "ssta", "tos", "fcst")
_SAME = ("averaging", "quantity", "units", "target_index")


def read_ensemble(
    *paths: FilePath, variable: str | None = None, lead_convention: str | None = None
) -> xr.Dataset:
    """A forecast with ``members(model, issue, lead, member)``, from one file or many.

    One unnamed model has no ``model`` dimension, and a file of ensemble means gives ``mean``.
    Files that name no model are parts of one, unless they hold the same starts and members.
    ``lead_convention`` (``zero``, ``half`` or ``one``) is a file's lead of the start month; it
    is needed only if the file does not show it.
    """
    if not paths:
        raise InputError("give at least one ensemble file")
    parts = []
    for path in paths:
        with reading(path):
            parts.append(_read(Path(path), variable, lead_convention))
    return combine(parts)


def _read(path: Path, variable: str | None, lead_convention: str | None) -> xr.Dataset:
    if kind(path) != "netcdf":
        from ensokit.data.read import read_forecast  # which comes here for NetCDF

        table = read_forecast(path, variable=variable, lead_convention=lead_convention)
        if "members" not in table:
            return table
        return _checked(table["members"], {"averaging": 1, **table.attrs, **_target(table)})
    with open_netcdf(path) as opened:
        data = forecast_axes(opened, lead_convention)
        values = _chosen(data, variable)
        single = [d for d, size in values.sizes.items() if size == 1 and d not in AXES]
        values = values.squeeze(single, drop=True)
        if other := [str(dim) for dim in values.dims if dim not in AXES]:
            raise InputError(
                f"{values.name} also runs along {', '.join(other)}; select one value of each, "
                "or reduce a grid to an index with `ensokit index`"
            )
        if values.size > MAX_VALUES:
            raise InputError(f"it has more than the limit of {MAX_VALUES:,} values")
        if (named := CPC_FILE.fullmatch(path.name)) and "model" not in values.dims:
            values = values.expand_dims(model=[named["model"]])
        title = f"{values.name} {values.attrs.get('long_name', '')}"
        index = series_name("value" if values.name in _USUAL[3:] else str(values.name), title)
        index = index.removesuffix("_anom").removesuffix("_norm")
        attrs: dict[str, str | int] = {
            "provenance": "hindcast",
            "averaging": 1,
            "source": path.name,
        }
        attrs |= {"target_index": index if index in INDEX_NAMES else "unknown"}
        stated = data.attrs | values.attrs
        attrs |= {key: stated[key] for key in ("units", "averaging") if key in stated}
        if "target_index" in data.coords:  # written by ensokit
            attrs |= {**data.attrs, **_target(data), "source": path.name}
        return _checked(values.load(), attrs, title)


def _target(forecast: xr.Dataset) -> dict[str, str]:
    found = set(map(str, forecast["target_index"].values.ravel()))
    if len(found) > 1:
        raise InputError(f"the ensemble forecasts {' and '.join(sorted(found))}; keep one index")
    return {"target_index": found.pop()}


def _chosen(data: xr.Dataset, variable: str | None) -> xr.DataArray:
    found = {
        str(name): values
        for name, values in data.data_vars.items()
        if {"issue", "lead"} <= set(values.dims) and values.dtype.kind in "iuf"
    }
    if variable in found:
        return found[variable]
    usual = [name for name in _USUAL if name in found]
    if variable is None and (len(found) == 1 or usual):
        name = usual[0] if usual else next(iter(found))
        if len(found) > 1 and name not in ("members", "mean"):
            note(f"The ensemble is {name}; --variable picks another of {', '.join(found)}.")
        return found[name]
    problem = f"there is no forecast called {variable!r}" if variable else "which forecast?"
    raise InputError(f"{problem} Choose with --variable from: {', '.join(found) or 'none'}")


def _checked(values: xr.DataArray, attrs: dict[str, str | int], title: str = "") -> xr.Dataset:
    """A forecast from members or means, with their faults removed and their units known."""
    values = values.reset_coords(drop=True)
    whole = values.expand_dims([dim for dim in AXES if dim not in values.dims]).transpose(*AXES)
    title += f" {attrs.get('quantity', '')}"
    numbers, meaning = understood(whole.values, str(attrs.pop("units", "")), title)
    kept = whole.copy(data=numbers).drop_attrs().squeeze(set(AXES) - set(values.dims))
    if "model" in kept.dims:
        kept = kept.assign_coords(model=kept["model"].values.astype(str))
        if not kept.indexes["model"].is_unique:
            raise InputError("two models have the same name; rename one")
    return as_forecast(kept, **(attrs | meaning))


def combine(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """Many files as one ensemble; where files of a named model overlap, the later wins."""
    if len(parts) == 1:
        return parts[0]
    attrs = dict(parts[0].attrs)
    for key in _SAME:
        stated = {(p.attrs | _target(p)).get(key, "unknown") for p in parts} - {"unknown"}
        if len(stated) > 1:
            raise InputError(
                f"the files differ in {key} ({', '.join(sorted(map(str, stated)))}); "
                "give them in separate runs"
            )
        attrs |= {key: stated.pop()} if stated else {}
    sources = [str(part.attrs.get("source", "")) for part in parts]
    attrs["source"] = f"{sources[0]} and {len(parts) - 1} more"
    unnamed = [part for part in parts if "model" not in part.dims]
    apart = _overlap(unnamed)
    if len(unnamed) > 1:
        how = "separate models, as they overlap" if apart else "parts of one model"
        note(f"{len(unnamed)} files that name no model were read as {how}.")
    pieces: dict[str, list[xr.DataArray]] = defaultdict(list)
    for part in parts:
        members = members_of(part if apart or "model" in part.dims else _like(part, unnamed[0]))
        for name, piece in zip(members["model"].values, members, strict=True):
            if apart and "model" not in part.dims and name in pieces:
                raise InputError(f"two files are called {name}; name each as NAME=FILE")
            pieces[name].append(piece)
    whole = _gather(pieces).assign_attrs(attrs)
    named = apart or len(unnamed) < len(parts)
    with_members = any("members" in part for part in parts)
    return from_members(whole, keep_model=named, keep_member=with_members)


def _like(part: xr.Dataset, first: xr.Dataset) -> xr.Dataset:
    return part.assign_attrs(source=first.attrs.get("source", ""))


def _overlap(parts: Sequence[xr.Dataset]) -> bool:
    """Whether any two parts hold the same member of the same start at the same lead."""
    keys = [
        pd.MultiIndex.from_product([m[dim].values for dim in AXES[1:]])
        for m in map(members_of, parts)
    ]
    return bool(keys) and not keys[0].append(keys[1:]).is_unique


def _gather(pieces: dict[str, list[xr.DataArray]]) -> xr.DataArray:
    """Each model's pieces ``(issue, lead, member)`` in one array, with members renumbered."""

    def labels(arrays: Sequence[xr.DataArray], dim: str) -> "pd.Index[Any]":
        first, *others = (array.get_index(dim) for array in arrays)
        return first.append(others).unique()

    every = [piece for group in pieces.values() for piece in group]
    issues, leads = (labels(every, dim).sort_values() for dim in ("issue", "lead"))
    members = [labels(group, "member") for group in pieces.values()]
    shape = len(pieces), issues.size, leads.size, max(map(len, members))
    if np.prod(shape) > MAX_VALUES:
        raise InputError(f"the files hold more than the limit of {MAX_VALUES:,} values")
    values = np.full(shape, np.nan)
    for model, group, own in zip(values, pieces.values(), members, strict=True):
        for piece in group:
            axes = zip((issues, leads, own), AXES[1:], strict=True)
            place = np.ix_(*(index.get_indexer(piece.get_index(dim)) for index, dim in axes))
            model[place] = np.where(np.isnan(piece.values), model[place], piece.values)
    coords = list(pieces), issues.to_numpy(), leads.to_numpy(), np.arange(1, shape[-1] + 1)
    return xr.DataArray(values, coords, AXES)
