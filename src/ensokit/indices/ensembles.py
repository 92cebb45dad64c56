"""Anomalies, pools and means of hindcast ensembles, and the observations that they answer to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast, at_targets, targets
from ensokit.core.leads import lead_list
from ensokit.core.series import INDEX_NAMES, SEASONAL_INDEX, SeriesLike, as_series, select
from ensokit.indices.anomalies import as_anomalies, is_absolute, monthly_means, oni

AXES = ("model", "issue", "lead", "member")
# These models start from the CFSR reanalysis, whose tropical Pacific warms abruptly in 1999.
_JUMPS, _JUMP_MONTH = re.compile("cfsv2|ccsm4|cesm1", re.IGNORECASE), "1999-01"
FEWEST_FOR_CLIMATOLOGY = 3
Ensemble = xr.Dataset | xr.DataArray


def members_of(
    forecast: Ensemble, *, issues: str | None = None, leads: str | None = None
) -> xr.DataArray:
    """A forecast's members on exactly `AXES`, with its attributes.

    A mean is one member, a lone model is named after its file, and further dimensions become
    part of the models' names.
    """
    forecast = select(as_forecast(forecast), issues, "issue")
    if not {"members", "mean"} & set(forecast.data_vars):
        raise InputError("this forecast holds only probabilities; give members or ensemble means")
    members = forecast["members" if "members" in forecast else "mean"]
    if leads is not None:
        members = members.isel(lead=np.isin(members["lead"].values, lead_list(leads)))
        if not members.sizes["lead"]:
            first, last = forecast["lead"].values[[0, -1]]
            raise InputError(f"no lead falls in {leads}; the forecast has leads {first} to {last}")
    members = members.reset_coords(drop=True).astype(np.float64, copy=False)
    if "member" not in members.dims:
        members = members.expand_dims(member=[1])
    other = [dim for dim in members.dims if dim not in AXES[1:]]
    if other != ["model"] or "model" not in members.coords:
        lone = PurePath(forecast.attrs.get("source", "")).stem or "model"
        labels = [members[dim].values for dim in other]
        names = [
            ", ".join(str(axis[k]) for axis, k in zip(labels, place, strict=True)) or lone
            for place in np.ndindex(*map(len, labels))
        ]
        members = members.transpose(*other, *AXES[1:])
        values = members.values.reshape(-1, *members.shape[-3:])
        members = xr.DataArray(values, [names, *(members[dim].values for dim in AXES[1:])], AXES)
    indices = sorted(set(map(str, forecast["target_index"].values)) - {"unknown"})
    if len(indices) > 1:
        raise InputError(f"the forecast changes index ({', '.join(indices)}); choose --issues")
    members = members.transpose(*AXES)
    members.attrs = {**forecast.attrs, "target_index": indices[0] if indices else "unknown"}
    members.attrs.setdefault("quantity", "absolute" if is_absolute(members) else "anomaly")
    return members


def from_members(
    members: xr.DataArray, *, keep_model: bool = True, keep_member: bool = True
) -> xr.Dataset:
    """The forecast that `members_of` would turn into these members."""
    lone = [dim for dim, keep in (("model", keep_model), ("member", keep_member)) if not keep]
    return as_forecast(members.squeeze(lone, drop=True).drop_attrs(deep=False), **members.attrs)


def shaped_like(members: xr.DataArray, forecast: Ensemble) -> xr.Dataset:
    """Members as a forecast, without the lone model or member that `members_of` gave it."""
    keep_model = "model" in forecast.dims or members.sizes["model"] > 1
    keep_member = "member" in forecast.dims or members.sizes["member"] > 1
    return from_members(members, keep_model=keep_model, keep_member=keep_member)


def mean_of(values: Floats, axis: int = -1) -> Floats:
    """The mean of the values that are there; NaN, and no warning, where there are none."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = values.sum(axis, where=present) / present.sum(axis)
    return mean
