"""The model plume: its mean, IRI's recipe, and the width of published probabilities."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import CELSIUS, describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast, stated_categories
from ensokit.core.lines import fit_line
from ensokit.core.months import Period
from ensokit.core.series import SeriesLike, select
from ensokit.ensembles.means import multi_model_mean
from ensokit.verification.groups import By
from ensokit.verification.intervals import DEFAULT, Intervals
from ensokit.verification.matching import match
from ensokit.verification.scores import normalised

# Closer than this to 0 or 1, a probability in whole percent says little about the width.
_TAIL = 0.015


def plume_mean(plume: xr.Dataset, model_type: str | None = None) -> xr.Dataset:
    """The `multi_model_mean` of a plume: its equal-weight ``mean``, and ``n_models``.

    Parameters
    ----------
    plume
        Anomalies on ``(model, issue, lead)``. Consolidations and relative forecasts do not count.
    model_type
        Average only the ``dynamical`` or the ``statistical`` models.

    Examples
    --------
    >>> labels = {"model": ["A", "B"], "issue": ["2015-06"], "lead": [1]}
    >>> plume = ek.as_forecast(xr.DataArray([[[1.0]], [[2.0]]], labels))
    >>> ek.plume_mean(plume)["mean"].item()
    1.5
    """
    if "model" not in plume.dims:
        raise InputError("this is not a plume: it needs the values of several models")
    return multi_model_mean(plume, model_type)


def plume_recipe(plume: xr.Dataset, sd: float | xr.DataArray) -> xr.Dataset:
    """IRI's objective recipe: a Gaussian on the `plume_mean`.

    Parameters
    ----------
    plume
        Anomalies on ``(model, issue, lead)``.
    sd
        The width in °C, which IRI does not publish: a number, or an array on any of ``lead``,
        ``issue`` and ``start_month``. `implied_width` recovers IRI's from its probabilities.

    Examples
    --------
    >>> labels = {"model": ["A", "B"], "issue": ["2015-06"], "lead": [1]}
    >>> plume = ek.as_forecast(xr.DataArray([[[0.3]], [[0.6]]], labels))
    >>> ek.probabilities(ek.plume_recipe(plume, 0.3)).values.round(2).tolist()
    [[[0.0, 0.5, 0.5]]]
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

    categories = stated_categories(forecast)
    if categories is None:
        raise InputError("this takes probabilities of the three phases or of the nine strengths")
    given = forecast["probability"].sel(category=list(categories.names)).transpose(..., "category")
    given = given.drop_vars("edges", errors="ignore")
    below = given.copy(data=normalised(given.values).cumsum(-1)).isel(category=slice(-1))
    usable = (below > _TAIL) & (below < 1 - _TAIL) & (forecast["scheme"] == "fixed")
    z = below.copy(data=ndtri(below.where(usable, 0.5).values))
    # Rounding a probability moves its probit by 1 / density, so weights are the density squared.
    return (
        xr.DataArray(categories.cuts, dims="category"),
        z,
        z.copy(data=np.exp(-(z.values**2))).where(usable, 0),
    )


def implied_gaussian(forecast: xr.Dataset) -> xr.Dataset:
    """The ``mean`` and ``sd`` in °C of the Gaussians behind stated probabilities.

    ``Φ⁻¹(P below a cut) = (cut − mean) / sd`` is fitted over the cuts with P from 2% to 98%.
    A case with fewer than two such cuts is NaN.

    Parameters
    ----------
    forecast
        Probabilities of the phases or the strengths, on ``(..., issue, lead, category)``.

    Examples
    --------
    >>> labels = {"issue": ["2015-06"], "lead": [1], "category": list(ek.ENSO.names)}
    >>> stated = xr.DataArray([[[0.16, 0.68, 0.16]]], labels)
    >>> round(ek.implied_gaussian(stated)["sd"].item(), 2)
    0.45
    """
    forecast = as_forecast(forecast)
    cuts, z, weight = _probits(forecast)
    line = fit_line(cuts.values, z.values, weight.values)
    sd = 1 / np.where(line.slope > 1e-9, line.slope, np.nan)
    cases = z.isel(category=0, drop=True)
    fit = xr.Dataset({"mean": cases.copy(data=-line.intercept * sd), "sd": cases.copy(data=sd)})
    fit = fit.drop_attrs()

    return labelled(fit, describe(forecast), units=CELSIUS)


def implied_width(
    objective: xr.Dataset, plume: xr.Dataset, *, issues: Period | None = None
) -> xr.DataArray:
    """The width ``(start_month, lead)`` in °C that published probabilities imply about the plume.

    In each case ``cut − plume mean = sd × Φ⁻¹(P below the cut)`` is fitted over the cuts with P
    from 2% to 98%, unless P is so near a half that any width would do. The result is the median
    over the issues.

    Parameters
    ----------
    objective
        Published probabilities on ``(issue, lead, category)``.
    plume
        The same issues' anomalies on ``(model, issue, lead)``.
    issues
        An inclusive range, such as ``2011-12:2025-12``.

    Examples
    --------
    >>> labels = {"model": ["A", "B"], "issue": ["2015-06"], "lead": [1]}
    >>> plume = ek.as_forecast(xr.DataArray([[[0.6]], [[0.8]]], labels))
    >>> published = ek.probabilities(ek.plume_recipe(plume, 0.4))
    >>> round(ek.implied_width(published, plume).item(), 2)
    0.4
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
    return labelled(xr.DataArray(medians.to_numpy(), coords, name="sd"), units=CELSIUS)


def width_against_error(
    objective: xr.Dataset,
    plume: xr.Dataset,
    observed: SeriesLike,
    *,
    issues: Period | None = None,
    by: By = "lead",
    intervals: Intervals = DEFAULT,
) -> pd.DataFrame:
    """The `implied_width` (``width``, a root mean square) beside the plume mean's ``rmse``.

    Both are in °C, on the same cases. The interval is of their ``ratio``: above 1, the published
    probabilities were wider than the errors.

    Parameters
    ----------
    objective, plume, issues
        As for `implied_width`.
    observed
        The index that was forecast, on ``time``.
    by, intervals
        The groups and the intervals, as in `Cases.skill`.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> lagged = [oni.shift(time=months).rename(time="issue") for months in (2, 3, 6)]
    >>> values = xr.concat(lagged, pd.Index(["A", "B", "C"], name="model")).expand_dims(lead=[0])
    >>> plume = ek.as_forecast(values.sel(issue=slice("2001", "2020")), target_index="oni")
    >>> published = ek.probabilities(ek.plume_recipe(plume, 0.9))
    >>> ek.width_against_error(published, plume, oni)["width"].round(2).item()
    0.9
    """
    recipe = plume_recipe(plume, implied_width(objective, plume, issues=issues))
    objective = as_forecast(objective)
    published = objective["issue"].values[objective["scheme"].values == "fixed"]
    recipe = recipe.isel(issue=np.isin(recipe["issue"].values, published))
    cases = match({"plume": recipe}, observed, issues=issues, categories=None)
    table = cases.skill(by, score="spread_ratio", intervals=intervals)
    table = table.rename(columns={"spread": "width", "spread_ratio": "ratio"})
    return table[[*table.loc[:, :"years"].columns[1:], "width", "rmse", "ratio", "low", "high"]]
