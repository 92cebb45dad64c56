"""Lay comparable forecasts and their outcomes out on the cases that all of them share."""

from collections.abc import Hashable
from functools import reduce
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.categories import Categories
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note, reading
from ensokit.core.forecasts import VARIABLES, carried_dims, with_categories
from ensokit.core.series import caption
from ensokit.core.words import listed
from ensokit.indices.comparable import Forecasts
from ensokit.verification.case_values import fields_of, is_complete
from ensokit.verification.groups import in_use
from ensokit.verification.outcomes import QUARTILES, outcomes
from ensokit.verification.scores import plain_rps

Axes: TypeAlias = "dict[str, pd.Index[Any]]"

MAX_CASES = 20_000_000


class NoCasesError(InputError):
    """The forecasts could be scored, but not on these issues, leads and observations."""


def shared_cases(
    forecasts: Forecasts, observed: xr.DataArray, categories: Categories | None
) -> xr.Dataset:
    """The arrays of `Cases`: every forecast's fields, where all of them have an observation."""
    axes = _shared_axes(forecasts)
    issue, lead = months.ordinals(axes["issue"]), axes["lead"].to_numpy(np.int64)
    target = issue[:, None] + lead
    truth = at_months(observed, target)
    known = outcomes(observed, issue, lead, categories) if categories else None
    fields = []
    for name, forecast in forecasts.items():
        with reading(name):
            fields.append(fields_of(name, _on_axes(forecast, axes), list(axes), truth, known))
    complete = [is_complete(own) for own in fields]
    in_all = reduce(np.logical_and, complete)
    verified = ~np.isnan(truth) if known is None else known.codes >= 0
    scored = np.broadcast_to(in_all & verified, [len(axis) for axis in axes.values()])
    if not scored.any():
        why = f"the observations are {caption(observed)}" if in_all.any() else "they share none"
        raise NoCasesError(
            f"no case has every forecast and an observation: the issues are "
            f"{months.describe(issue)}, and {why}; choose other issues or observations"
        )
    _note_unshared(forecasts, complete, in_all)
    unobserved = target[(in_all & ~verified).nonzero()[-2:]]
    if unobserved.size:
        when = months.describe(unobserved)
        note(f"Cases left out for want of an observation: {unobserved.size:,} (targets {when}).")

    grid = ("issue", "lead")
    variables: dict[str, Any] = {"scored": (tuple(axes), scored.copy()), "observed": (grid, truth)}
    for key in dict.fromkeys(chain(*fields)):
        dims = ["forecast", *axes, "category"] if key == "probability" else ["forecast", *axes]
        variables[key] = dims, _stack([own.get(key) for own in fields], scored)
    provenance = [describe(forecast).provenance for forecast in forecasts.values()]
    coords = {"forecast": list(forecasts), **axes, "provenance": ("forecast", provenance)}
    if known is None:
        return xr.Dataset(variables, coords)
    known.report(truth, in_use(scored))
    variables["outcome"] = grid, known.codes
    variables["climatology"] = (*grid, "category"), known.climatology
    variables["rps_climatology"] = grid, plain_rps(known.climatology, known.codes)
    if known.categories == QUARTILES:  # whose edges differ from case to case
        return xr.Dataset(variables, coords | {"category": list(QUARTILES.names)})
    return with_categories(xr.Dataset(variables, coords), known.categories)


def _shared_axes(forecasts: Forecasts) -> Axes:
    """The labels that all forecasts share on each dimension, ending with issue and lead."""
    extra = dict.fromkeys(dim for forecast in forecasts.values() for dim in carried_dims(forecast))
    axes = {}
    for dim in (*extra, "issue", "lead"):
        labels = {name: f.get_index(dim) for name, f in forecasts.items() if dim in f.dims}
        if not all(index.is_unique for index in labels.values()):
            raise InputError(f"a forecast repeats a {dim}; give each its own label")
        shared = reduce(lambda a, b: a.intersection(b, sort=False), labels.values())
        if len(shared):
            axes[dim] = shared
        elif dim not in extra or max(map(len, labels.values())) > 1:
            ranges = "; ".join(f"{name}: {_extent(index)}" for name, index in labels.items())
            raise InputError(f"no {dim} is both asked for and in every forecast ({ranges})")
    if len(forecasts) * np.prod([len(axis) for axis in axes.values()]) > MAX_CASES:
        raise InputError(f"there are more than {MAX_CASES:,} cases; score them in parts")
    return axes


def _extent(labels: "pd.Index[Any]") -> str:
    if labels.name == "issue":
        return months.describe(months.ordinals(labels))
    return ", ".join(map(str, labels[:12]))


def _on_axes(forecast: xr.Dataset, axes: Axes) -> xr.Dataset:
    """The forecast at the shared labels; a lone model that others do not share loses its axis."""
    picks: dict[Hashable, Any] = {}
    for dim in set(forecast.dims) - {"member", "category"}:
        if dim not in axes:
            picks[dim] = 0
        elif not (labels := forecast.get_index(dim)).equals(axes[str(dim)]):
            picks[dim] = labels.get_indexer(axes[str(dim)])
    return forecast.isel(picks) if picks else forecast


def _note_unshared(forecasts: Forecasts, complete: list[Bools], in_all: Bools) -> None:
    lost = []
    for (name, forecast), own in zip(forecasts.items(), complete, strict=True):
        values = forecast[next(key for key in VARIABLES if key in forecast)].variable
        inner = tuple(k for k, dim in enumerate(values.dims) if dim in ("member", "category"))
        given = (~np.isnan(values.values).all(inner)).sum()
        # A forecast without models is matched wherever any of the others' models is.
        kept = in_all.any(tuple(k for k, size in enumerate(own.shape) if size == 1)).sum()
        if given > kept:
            lost.append(f"{given - kept:,} of {name}")
    if lost:
        note(f"Cases that are incomplete, or not in every forecast, were left out: {listed(lost)}.")


def _stack(parts: list[Floats | None], scored: Bools) -> Floats:
    """One array over the forecasts, NaN outside the scored cases and where a forecast lacks it."""
    inner = next(part for part in parts if part is not None).shape[scored.ndim :]
    whole = np.empty((len(parts), *scored.shape, *inner))
    for row, part in zip(whole, parts, strict=True):
        row[...] = np.nan if part is None else part
    whole[:, ~scored] = np.nan
    return whole
