"""The scores of each case of one forecast, whatever form it takes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import probabilities
from ensokit.verification.outcomes import QUARTILES, Outcomes
from ensokit.verification.scores import crps_gaussian, log_score, member_gaps, normalised, rps

Fields = dict[str, Floats]


def score(
    name: str, forecast: xr.Dataset, dims: Sequence[str], observed: Floats, known: Outcomes | None
) -> Fields:
    """Arrays on ``dims``, which end with issue and lead and have size 1 where nothing varies."""
    fields: Fields = {}
    if "members" in forecast:
        fields = _ensemble(_array(forecast["members"], dims), observed)
    elif "mean" in forecast:
        fields["mean"] = mean = _array(forecast["mean"], dims)
        if "sd" in forecast:
            fields["sd"] = _array(forecast["sd"], dims)
        crps = crps_gaussian(mean, fields["sd"], observed) if "sd" in fields else mean - observed
        fields["crps"] = np.abs(crps)
    if known is not None and {"probability", "sd", "members"} & set(forecast.data_vars):
        chances = _array(_probabilities(name, forecast, known), dims)
        fields["probability"] = chances
        fields["rps"] = rps(chances, known.codes)
        fields["log_score"] = log_score(chances, known.codes)
    if not fields:
        raise InputError("it holds no values, so it can only be scored on categories")
    return fields


def issued(fields: Fields) -> Bools:
    """Where the forecast has every part that it, or that model of it, ever has."""
    parts = [~np.isnan(fields[key]) for key in ("mean", "sd") if key in fields]
    if "size" in fields:
        parts = [fields["size"] > 0]
    if "probability" in fields:
        parts.append(~np.isnan(fields["probability"][..., 0]))
    whole = [part | ~part.any((-2, -1), keepdims=True) for part in parts]
    scorable = parts[0] | parts[-1] if "probability" in fields else parts[0]
    complete: Bools = reduce(np.logical_and, whole) & scorable
    return complete


def _array(values: xr.DataArray, dims: Sequence[str]) -> Floats:
    order = [*dims, *(dim for dim in ("member", "category") if dim in values.dims)]
    array = np.asarray(values.variable.transpose(*order, missing_dims="ignore"), np.float64)
    array = array.reshape([values.sizes.get(dim, 1) for dim in order])
    if np.isinf(array).any():
        raise InputError(f"its {values.name} holds an infinite value; make it NaN if it is missing")
    return array


def _ensemble(members: Floats, observed: Floats) -> Fields:
    centre = np.nan_to_num(observed)  # so that a case not yet observed still counts as forecast
    errors = (members - centre[..., None]).reshape(-1, members.shape[-1])
    below, tied = (np.einsum("ij->i", test, dtype=np.int32) for test in (errors < 0, errors == 0))
    size, gaps = member_gaps(errors)
    ones = np.ones(members.shape[-1])
    total, distance = errors @ ones, np.abs(errors, out=errors) @ ones
    with np.errstate(divide="ignore", invalid="ignore"):
        bias = total / size
        variance = (np.einsum("ij,ij->i", errors, errors) - size * bias**2) / (size - 1)
        flat = {
            "mean": bias,
            "sd": np.sqrt(np.where(size > 1, np.maximum(variance, 0), np.nan)),
            "crps": (distance - gaps / size) / size,
            "crps_fair": (distance - gaps / (size - 1)) / size,
            "size": size,
            "below": below * 1.0,
            "tied": tied * 1.0,
        }
    fields = {key: values.reshape(members.shape[:-1]) for key, values in flat.items()}
    return fields | {"mean": fields["mean"] + centre}


def _probabilities(name: str, forecast: xr.Dataset, known: Outcomes) -> xr.DataArray:
    if "probability" in forecast:
        stated = forecast["probability"].transpose(..., "issue", "lead", "category")
        valid = stated.copy(data=normalised(stated.values))
        wrong = np.isnan(valid.values[..., 0]) & ~np.isnan(stated.values).all(-1)
        if wrong.any():
            when = months.describe(months.ordinals(stated["issue"].values[wrong.nonzero()[-2]]))
            note(f"{name}: {wrong.sum()} cases, issued {when}, do not sum to 1 and are left out.")
        forecast = forecast.assign(probability=valid)
    elif known.categories == QUARTILES:
        origin, unit = (xr.DataArray(x, dims=("issue", "lead")) for x in (known.origin, known.unit))
        forecast = forecast.map(lambda part: (part - (0 if part.name == "sd" else origin)) / unit)
    return probabilities(forecast, known.categories)
