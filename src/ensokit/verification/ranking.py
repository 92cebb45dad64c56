"""Each model of a plume beside the mean of the others."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast
from ensokit.core.leads import Leads
from ensokit.core.months import Period
from ensokit.core.series import SeriesLike
from ensokit.ensembles.members import NOT_MEMBERS
from ensokit.indices.comparable import OtherIndex
from ensokit.verification.groups import group
from ensokit.verification.intervals import DEFAULT, Intervals, estimate
from ensokit.verification.matching import match


def model_scores(
    plume: xr.Dataset,
    observed: SeriesLike,
    *,
    issues: Period | None = None,
    leads: Leads | None = None,
    other_index: OtherIndex = "refuse",
    intervals: Intervals = DEFAULT,
) -> pd.DataFrame:
    """Each model's error beside that of the other members' mean on the model's own cases.

    Models come and go, and some years and leads are harder than others, so ``rmse`` alone does
    not rank them. ``ratio`` is ``rmse / rmse_others``: below 1, the model beat the rest of the
    plume. The interval is of that ratio, and rows run from the least to the greatest; models with
    too few years for an interval come last.

    Parameters
    ----------
    plume
        Anomalies on ``(model, issue, lead)``, with or without ``member``.
    observed, issues, leads, other_index
        As in `match`.
    intervals
        How the interval is made.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> lagged = [oni.shift(time=months).rename(time="issue") for months in (2, 3, 6)]
    >>> values = xr.concat(lagged, pd.Index(["A", "B", "C"], name="model")).expand_dims(lead=[0])
    >>> plume = ek.as_forecast(values.sel(issue=slice("2001", "2020")), target_index="oni")
    >>> ek.model_scores(plume, oni)["model"].tolist()
    ['A', 'B', 'C']
    """
    plume = as_forecast(plume)
    data = match(
        {"plume": plume},
        observed,
        issues=issues,
        leads=leads,
        categories=None,
        other_index=other_index,
    ).data
    if data["scored"].dims[:-2] != ("model",):
        raise InputError("this is not a plume: it needs the values of several models")
    types = plume.coords.get("model_type", xr.full_like(plume["model"], "", object)).to_series()
    member = ~types[data["model"].values].isin(NOT_MEMBERS).to_numpy()
    error = data["mean"].values[0] - data["observed"].values
    counted = data["scored"].values & member[:, None, None]
    own_part = np.where(counted, error, 0)
    n_others = counted.sum(0) - counted
    error_of_others = (own_part.sum(0) - own_part) / np.maximum(n_others, 1)
    scored = data["scored"] & (n_others > 0)
    if not scored.any():
        raise InputError("no two models forecast the same case, so none can be compared")

    groups = group(data.assign(scored=scored))
    counts, own, others = groups.counts(1), groups.sums(error**2), groups.sums(error_of_others**2)
    ratio = estimate(_ratio, counts, own, others, bounds=(0, np.inf), intervals=intervals)
    n = np.maximum(counts.sum(0), 1)
    issue = np.where(scored.any("lead"), data["issue"], np.datetime64("NaT"))
    columns = {
        "first": np.fmin.reduce(issue, -1, keepdims=True),
        "last": np.fmax.reduce(issue, -1, keepdims=True),
        "n": counts.sum(0),
        "years": ratio.years,
        "bias": groups.sums(error).sum(0) / n,
        "rmse": np.sqrt(own.sum(0) / n),
        "rmse_others": np.sqrt(others.sum(0) / n),
    }
    table = groups.table(columns | ratio.columns("ratio")).drop(columns="forecast")
    table.insert(1, "model_type", table["model"].map(types))
    return table.iloc[np.lexsort((table["ratio"], table["low"].isna()))].reset_index(drop=True)


def _ratio(n: Floats, own: Floats, others: Floats) -> Floats:
    return np.sqrt(own / others)
