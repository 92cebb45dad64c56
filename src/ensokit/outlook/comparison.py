"""Other forecasts of an outlook's seasons: its two parts, the other index's, and CPC's."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import STRENGTH
from ensokit.core.forecasts import probabilities, stated_categories
from ensokit.forecasting.models.consolidated import FittedConsolidated
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.indices.definitions import Definition
from ensokit.verification.plume import implied_gaussian


def parts(fitted: FittedConsolidated, past: Past, definition: Definition) -> xr.Dataset:
    """``statistical_mean`` and ``plume_mean``: the seasons that `Consolidated` blends."""
    found = fitted.parts(past)
    if found is None:
        return xr.Dataset()
    means = {"statistical_mean": found.statistical.seasonal(past), "plume_mean": found.plume}
    if definition.smoothing != 3:  # the plume has only seasons
        means = {}
    return xr.Dataset(
        {name: _mean(seasons) for name, seasons in means.items()},
        attrs={"plume_issue": months.label(found.plume_issue), "plume_anchor": found.anchor},
    )


def _mean(seasons: Prediction) -> xr.DataArray:
    return xr.DataArray(seasons.mean, {"lead": seasons.leads})


def official(forecasts: Sequence[xr.Dataset], issue: int) -> xr.Dataset:
    """CPC's forecast of this month or else of the last, by lead from ``issue``.

    ``cpc_probability`` is as stated. ``cpc_mean`` is the centre in °C of the Gaussian behind the
    chances of the strengths, where they are given and are not all in one class.
    """
    for month in (issue, issue - 1):
        found = [one for forecast in forecasts if (one := _issued_in(forecast, month))]
        if found:
            break
    else:
        return xr.Dataset()
    data = probabilities(found[0]).to_dataset(name="cpc_probability")
    for strengths in found:
        if stated_categories(strengths) == STRENGTH:
            data["cpc_mean"] = implied_gaussian(strengths)["mean"]
    index = data["target_index"].item()
    data = data.isel(issue=0).reset_coords(drop=True).drop_attrs()
    data = data.assign_coords(lead=data["lead"] + month - issue)
    return data.assign_attrs(cpc_issue=months.label(month), cpc_index=index)


def _issued_in(forecast: xr.Dataset, month: int) -> xr.Dataset | None:
    """That issue, if it gives chances of the phases with their fixed edges."""
    wanted = months.ordinals(forecast["issue"].values) == month
    wanted &= forecast["scheme"].values == "fixed"
    return forecast.isel(issue=np.flatnonzero(wanted)) if wanted.any() else None
