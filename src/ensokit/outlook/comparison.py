"""Other forecasts of an outlook's seasons: its parts, the other index's, and CPC's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import STRENGTH
from ensokit.core.forecasts import probabilities, stated_categories
from ensokit.forecasting.models.calibration import MONTHS_OLD
from ensokit.forecasting.models.consolidated import PLUME, Consolidated
from ensokit.forecasting.protocol import Model, Prediction
from ensokit.indices.definitions import Definition
from ensokit.outlook.history import Issued
from ensokit.verification.plume import implied_gaussian

PLUME_STEPS = "dynamical_models", "basis", "past_errors", "tropics", "beyond_record"


def parts(issued: Issued, definition: Definition) -> xr.Dataset:
    """``statistical_mean``, and the plume's seasons as published and as they are blended."""
    blend = issued.blend
    if blend is None:
        return xr.Dataset()
    means = {"statistical_mean": _mean(blend.statistical.seasonal(issued.past))}
    attrs = {}
    if plume := blend.sources.get(PLUME):
        means["plume_mean"] = _mean(plume.seasons)
        means["published_mean"] = means["plume_mean"].copy(data=plume.stages["published"])
        attrs["plume_issue"] = months.label(plume.issue)
    return xr.Dataset(means if definition.smoothing == 3 else {}, attrs=attrs)  # they are seasons


def blend_tables(issued: Issued) -> dict[str, pd.DataFrame]:
    """The ``weights`` of the sources, and the steps from the published ``plume`` to ours."""
    blend, issue = issued.blend, issued.past.issue
    if blend is None:
        return {}
    tables = {"weights": blend.table(issue)}
    if plume := blend.sources.get(PLUME):
        leads, stages = plume.seasons.leads, [*plume.stages.values(), plume.seasons.mean]
        tables["plume"] = pd.DataFrame(
            {
                "target": months.stamps(issue + leads),
                "lead": leads,
                "published": stages[0],
                **dict(zip(PLUME_STEPS, np.diff(stages, axis=0), strict=True)),
                "used": stages[-1],
            }
        )
    return tables


def unused_sources(model: Model, issued: Issued) -> dict[str, str]:
    """Why each ensemble that ``model`` would blend has no part in this forecast."""
    past, reasons = issued.past, {}
    used = issued.blend.sources if issued.blend else {}
    for name in model.sources if isinstance(model, Consolidated) else ():
        if name != PLUME and name not in used:
            starts = months.ordinals(past.inputs[name]["issue"].values)
            reasons[name] = "short" if (starts >= past.issue - MONTHS_OLD).any() else "late"
    return reasons


def _mean(seasons: Prediction) -> xr.DataArray:
    return xr.DataArray(seasons.mean, {"lead": seasons.leads})


def official(forecasts: Sequence[xr.Dataset], issue: int) -> xr.Dataset:
    """CPC's forecast of this month or else of the last, by lead from ``issue``.

    ``cpc_probability`` and any ``cpc_strength_probability`` are as stated. ``cpc_mean`` and
    ``cpc_sd`` are in °C, from CPC's percentiles, or else of the Gaussian behind its strengths.
    """
    for month in (issue, issue - 1):
        found = [one for forecast in forecasts if (one := _issued_in(forecast, month))]
        if found:
            break
    else:
        return xr.Dataset()
    found.sort(key=lambda one: "probability" not in one)  # the percentiles come last, and prevail
    data = probabilities(found[0]).to_dataset(name="cpc_probability")
    for one in found:
        if stated_categories(one) == STRENGTH:
            data["cpc_strength_probability"] = one["probability"].rename(category="strength")
            gaussian = implied_gaussian(one)
            data["cpc_mean"], data["cpc_sd"] = gaussian["mean"], gaussian["sd"]
        elif "sd" in one:
            data["cpc_mean"], data["cpc_sd"] = one["mean"], one["sd"]
    index = data["target_index"].item()
    data = data.isel(issue=0).reset_coords(drop=True).drop_attrs()
    data = data.assign_coords(lead=data["lead"] + month - issue)
    return data.assign_attrs(cpc_issue=months.label(month), cpc_index=index)


def _issued_in(forecast: xr.Dataset, month: int) -> xr.Dataset | None:
    """That issue, if it gives chances of the phases with their fixed edges."""
    wanted = months.ordinals(forecast["issue"].values) == month
    wanted &= forecast["scheme"].values == "fixed"
    return forecast.isel(issue=np.flatnonzero(wanted)) if wanted.any() else None
