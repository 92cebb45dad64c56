"""The model plume: its means, IRI's recipe, the width of published probabilities, each model."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import SeriesLike, select
from ensokit.verification.comparable import OtherIndex
from ensokit.verification.groups import By, group
from ensokit.verification.intervals import DEFAULT, Intervals, estimate
from ensokit.verification.matching import match
from ensokit.verification.scores import normalised

_NOT_MEMBERS = ("consolidation", "relative")
# Closer than this to 0 or 1, a probability in whole percent says little about the width.
_TAIL = 0.015


def members(plume: xr.Dataset, model_type: str | None = None) -> xr.DataArray:
    """Forecasts ``(model, issue, lead)`` of the dynamical and statistical models, or of one type.

    Consolidations and forecasts of another index are no members.
    """
    if "mean" not in plume or "model" not in plume["mean"].dims:
        raise InputError("this is not a plume: it needs the values of several models")
    if "model_type" not in plume.coords and model_type is None:
        return plume["mean"]
    types = plume["model_type"].values if "model_type" in plume.coords else np.array([])
    chosen = types == model_type if model_type else ~np.isin(types, _NOT_MEMBERS)
    if not chosen.any():
        raise InputError(f"the plume has no {model_type or 'dynamical or statistical'} models")
    return plume["mean"].isel(model=chosen)


def plume_mean(plume: xr.Dataset, model_type: str | None = None) -> xr.Dataset:
    """The equal-weight ``mean`` of the `members` that forecast each case, and ``n_models``."""
    values = members(plume, model_type)
    count = values.count("model")
    mean = values.sum("model") / count.where(count > 0)
    return as_forecast(xr.Dataset({"mean": mean, "n_models": count}, attrs=plume.attrs))


def plume_recipe(plume: xr.Dataset, sd: float | xr.DataArray) -> xr.Dataset:
    """IRI's objective recipe: a Gaussian on the `plume_mean`.

    IRI does not publish the width ``sd``, in °C. Give a number, or an array on any of ``lead``,
    ``issue`` and ``start_month``; `implied_width` recovers IRI's from its probabilities.
    """
    forecast, width = plume_mean(plume), xr.DataArray(sd)
    if "start_month" in width.dims:
        start = months.calendar_month(months.ordinals(forecast["issue"].values))
        width = width.reindex(start_month=range(1, 13))
        width = width.sel(start_month=forecast["issue"].copy(data=start), drop=True)
    mean = forecast["mean"]
    width = width.reset_coords(drop=True).reindex_like(mean)
    return forecast.assign(sd=xr.zeros_like(mean).where(mean.notnull()) + width)


def _probits(forecast: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """The cuts, the probit of the probability below each, and its weight (0 in the tails)."""
    from scipy.special import ndtri  # slow to import

    stated = set(forecast["category"].values) if "probability" in forecast else set()
    categories = next((c for c in (ENSO, STRENGTH) if set(c.names) == stated), None)
    if categories is None:
        raise InputError("this takes probabilities of the three phases or of the nine strengths")
    given = forecast["probability"].sel(category=list(categories.names)).transpose(..., "category")
    below = given.copy(data=normalised(given.values).cumsum(-1)).isel(category=slice(-1))
    usable = (below > _TAIL) & (below < 1 - _TAIL) & (forecast["scheme"] == "fixed")
    z = below.copy(data=ndtri(below.where(usable, 0.5).values))
    # Rounding a probability moves its probit by 1 / density, so weights are the density squared.
    return xr.DataArray(categories.cuts, dims="category"), z, usable * np.exp(-(z**2))


def implied_gaussian(forecast: xr.Dataset) -> xr.Dataset:
    """The ``mean`` and ``sd`` in °C of the Gaussians behind stated probabilities.

    ``Φ⁻¹(P below a cut) = (cut − mean) / sd`` is fitted over the cuts with P from 2% to 98%.
    A case with fewer than two such cuts is NaN.
    """
    forecast = as_forecast(forecast)
    cuts, z, weight = _probits(forecast)
    weight = weight / weight.sum("category").where((weight > 0).sum("category") > 1)
    centre, level = ((weight * x).sum("category", skipna=False) for x in (cuts, z))
    slope = (weight * (cuts - centre) * z).sum("category", skipna=False)
    sd = (weight * (cuts - centre) ** 2).sum("category") / slope.where(slope > 1e-9)
    fit = xr.Dataset({"mean": centre - sd * level, "sd": sd})
    return as_forecast(fit.drop_attrs(), **forecast.attrs | {"units": "degC"})


def implied_width(
    objective: xr.Dataset, plume: xr.Dataset, *, issues: str | None = None
) -> xr.DataArray:
    """The width ``(start_month, lead)`` in °C that published probabilities imply about the plume.

    In each case ``cut − plume mean = sd × Φ⁻¹(P below the cut)`` is fitted over the cuts with P
    from 2% to 98%, unless P is so near a half that any width would do. The result is the median
    over the ``issues``.
    """
    cuts, z, weight = _probits(select(as_forecast(objective), issues, "issue"))
    distance = cuts - plume_mean(plume)["mean"].reset_coords(drop=True)
    leverage = (weight * z * z).sum("category")
    sd = (weight * z * distance).sum("category", skipna=False) / leverage.where(leverage > 0.05)
    if sd.dims != ("issue", "lead") or not (sd > 0).any():
        raise InputError("a width takes one forecast's probabilities and the same issues' plume")
    start = months.calendar_month(months.ordinals(sd["issue"].values))
    medians = pd.DataFrame(sd.where(sd > 0).values).groupby(start).median()
    coords = {"start_month": medians.index, "lead": sd["lead"].values}
    return xr.DataArray(medians.to_numpy(), coords, name="sd", attrs={"units": "degC"})


def width_against_error(
    objective: xr.Dataset,
    plume: xr.Dataset,
    observed: SeriesLike,
    *,
    issues: str | None = None,
    by: By = "lead",
    intervals: Intervals = DEFAULT,
) -> pd.DataFrame:
    """The `implied_width` (``width``, a root mean square) beside the plume mean's ``rmse``.

    Both are in °C, on the same cases. The interval is of their ``ratio``: above 1, the published
    probabilities were wider than the errors.
    """
    recipe = plume_recipe(plume, implied_width(objective, plume, issues=issues))
    objective = as_forecast(objective)
    published = objective["issue"].values[objective["scheme"].values == "fixed"]
    recipe = recipe.isel(issue=np.isin(recipe["issue"].values, published))
    cases = match({"plume": recipe}, observed, issues=issues, categories=None)
    table = cases.skill(by, score="spread_ratio", intervals=intervals)
    table = table.rename(columns={"spread": "width", "spread_ratio": "ratio"})
    return table[[*table.loc[:, :"years"].columns[1:], "width", "rmse", "ratio", "low", "high"]]


def model_scores(
    plume: xr.Dataset,
    observed: SeriesLike,
    *,
    issues: str | None = None,
    leads: str | None = None,
    other_index: OtherIndex = "refuse",
    intervals: Intervals = DEFAULT,
) -> pd.DataFrame:
    """Each model's error beside that of the other members' mean on the model's own cases.

    Models come and go, and some years and leads are harder than others, so ``rmse`` alone does
    not rank them. ``ratio`` is ``rmse / rmse_others``: below 1, the model beat the rest of the
    plume. The interval is of that ratio, and rows run from the least to the greatest; models with
    too few years for an interval come last.
    """
    plume = as_forecast(plume)
    cases = match(
        {"plume": plume},
        observed,
        issues=issues,
        leads=leads,
        categories=None,
        other_index=other_index,
    )
    data = cases.data
    if data["scored"].dims[:-2] != ("model",):
        raise InputError("this is not a plume: it needs the values of several models")
    types = plume.coords.get("model_type", xr.full_like(plume["model"], "", object)).to_series()
    member = ~types[data["model"].values].isin(_NOT_MEMBERS).to_numpy()
    error = data["mean"].values[0] - data["observed"].values
    counted = data["scored"].values & member[:, None, None]
    own = np.where(counted, error, 0)
    rivals = counted.sum(0) - counted
    others = (own.sum(0) - own) / np.maximum(rivals, 1)
    scored = data["scored"] & (rivals > 0)
    if not scored.any():
        raise InputError("no two models forecast the same case, so none can be compared")
    groups = group(data.assign(scored=scored))
    counts, mine, theirs = groups.counts(1), groups.sums(error**2), groups.sums(others**2)
    ratio = estimate(
        lambda n, a, b: np.sqrt(a / b),
        counts,
        mine,
        theirs,
        bounds=(0, np.inf),
        intervals=intervals,
    )
    n, issue = counts.sum(0), np.where(scored.any("lead"), data["issue"], np.datetime64("NaT"))
    table = groups.table(
        {
            "first": np.fmin.reduce(issue, -1, keepdims=True),
            "last": np.fmax.reduce(issue, -1, keepdims=True),
            "n": n,
            "years": ratio.years,
            "bias": groups.sums(error).sum(0) / np.maximum(n, 1),
            "rmse": np.sqrt(mine.sum(0) / np.maximum(n, 1)),
            "rmse_others": np.sqrt(theirs.sum(0) / np.maximum(n, 1)),
            "ratio": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
        }
    ).drop(columns="forecast")
    table.insert(1, "model_type", table["model"].map(types))
    return table.iloc[np.lexsort((table["ratio"], table["low"].isna()))].reset_index(drop=True)
