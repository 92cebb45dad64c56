"""Hindcasts of an index, with their members, from any number of files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import xarray as xr

from ensokit.core.description import describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError, note, reading
from ensokit.core.joining import join
from ensokit.core.options import ReadOptions
from ensokit.core.words import listed
from ensokit.ensembles.faults import BlankEnsembleError, without_faults
from ensokit.ensembles.members import Ensemble, could_be_sst, model_name, on_one_base
from ensokit.io.declarations import read_each
from ensokit.io.files import FilePath, kind
from ensokit.io.netcdf.ensembles import netcdf_forecast
from ensokit.io.netcdf.opening import open_netcdf
from ensokit.io.read import read_forecast

_ROUNDING = 0.01


def read_ensemble(*sources: FilePath | Ensemble, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """Hindcasts of a monthly SST index, unless they say that they are something else.

    Zero-filled and impossible members become NaN, with a note. Files that name no model are parts
    of one, unless they give different values for the same member.

    Parameters
    ----------
    *sources
        NetCDF files, Zarr folders, tables or xarray objects. Where they overlap the later wins.
    **options
        What a file does not say, as for `read`. ``lead_convention`` (``zero``, ``half`` or
        ``one``) is its lead of the start month.

    Returns
    -------
    A forecast with ``members(model, issue, lead, member)``. One unnamed model has no ``model``
    dimension, and a file of ensemble means gives ``mean``.

    Examples
    --------
    >>> labels = {"init": pd.to_datetime(["2015-06-01"]), "lead": [0.5, 1.5], "member": [1, 2]}
    >>> hindcast = xr.DataArray([[[28.9, 29.0], [28.7, 28.8]]], labels, name="nino34")
    >>> ensemble = ek.read_ensemble(hindcast)
    >>> ensemble["lead"].values, ensemble.quantity
    (array([0, 1]), 'absolute')
    """
    if not sources:
        raise InputError("give at least one ensemble file")
    blank: list[InputError] = []

    def read(number: int, own: ReadOptions) -> xr.Dataset | None:
        source = sources[number]
        unnamed = "model" if len(sources) == 1 else f"model_{number + 1}"
        place = unnamed if isinstance(source, xr.Dataset | xr.DataArray) else str(source)
        try:
            with reading(place):
                return _read(source, Path(place).name, own)
        except BlankEnsembleError as error:
            blank.append(error)
            return None

    parts = [part for part in read_each(read, range(len(sources)), options) if part is not None]
    if not parts:
        raise blank[0]
    if blank:
        note(f"Left out, as zero-filled or empty: {listed([e.places[0] for e in blank], 3)}.")
    return join_models(parts)


def _read(source: FilePath | Ensemble, name: str, options: ReadOptions) -> xr.Dataset:
    if isinstance(source, xr.DataArray):
        source = source.to_dataset(name=source.name or "members", promote_attrs=True)
    if isinstance(source, xr.Dataset):
        return netcdf_forecast(source, name, options, of_sst=True)
    if kind(source) == "netcdf":
        with open_netcdf(source) as opened:
            return netcdf_forecast(opened, name, options, of_sst=True)
    table = read_forecast(source, **options)
    is_plume = "model_type" in table.coords and "members" not in table
    if is_plume or not set(table) <= {"members", "mean"}:
        return table
    table = monthly_unless_stated(table)
    return without_faults(table) if could_be_sst(table) else table


def join_models(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """Ensembles as one; see `read_ensemble`."""
    if len(parts) == 1:
        return parts[0]
    indices = {index.title for part in parts if (index := describe(part).index)}
    if len(indices) > 1:
        raise InputError(
            f"the files forecast {listed(sorted(indices))}; give them in separate runs"
        )
    parts = [on_one_base(part) for part in parts]
    if any("members" in part for part in parts):
        parts = [_with_members(part) for part in parts]
    models = [part for part in parts if "model" in part.dims]
    unnamed = [part for part in parts if "model" not in part.dims]
    if len(unnamed) > 1:
        whole = join(unnamed, pieces=True)
        apart = any(_differs(part, whole) for part in unnamed)
        how = "separate models, as they overlap" if apart else "parts of one model"
        note(f"{len(unnamed)} files that name no model were read as {how}; NAME=FILE decides it.")
        if not apart:
            _refuse_other_bases(unnamed)

            if not models:
                return whole
            unnamed = [labelled(whole, source=describe(unnamed[0]).source)]
    names = [model_name(part) for part in unnamed]
    for name, part in zip(names, unnamed, strict=True):
        if names.count(name) > 1:
            raise InputError(f"two files are called {name}; name each as NAME=FILE")
        models.append(part.expand_dims(model=[name]))
    return join(models, pieces=True)


def _refuse_other_bases(parts: Sequence[xr.Dataset]) -> None:
    stated = [describe(part) for part in parts]
    bases = {one.base_period for one in stated if one.base_period and one.quantity != "absolute"}
    if len(bases) > 1:
        raise InputError(
            f"the files hold anomalies from different base periods ({listed(sorted(bases))}), so "
            "they cannot be parts of one model; put them on one base, or give full values"
        )


def _with_members(part: xr.Dataset) -> xr.Dataset:
    """A forecast with only members; a mean is one."""
    if "members" in part:
        return part[["members"]]
    if "mean" not in part:
        raise InputError("this forecast holds only probabilities; give members or ensemble means")
    return part[["mean"]].rename(mean="members").expand_dims(member=[1], axis=-1)


def _differs(part: xr.Dataset, whole: xr.Dataset) -> bool:
    return any((abs(part[name] - whole[name]) > _ROUNDING).any() for name in part)
