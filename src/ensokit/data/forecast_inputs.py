"""The best data at hand for ensokit's own forecasts."""

from collections.abc import Sequence
from typing import NamedTuple

import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError, note
from ensokit.core.series import SEASONAL_INDEX, last_month, on_months
from ensokit.data import inputs
from ensokit.data.readers.files import FilePath
from ensokit.forecasting import models
from ensokit.forecasting.outlook.outlook import Outlook, outlook
from ensokit.forecasting.protocol import Inputs, Model


class ForecastData(NamedTuple):
    """Arguments for `hindcast` and `outlook`."""

    observed: xr.Dataset
    target: str | None
    inputs: Inputs


def forecast_data(
    wanted: Sequence[Model],
    *,
    obs: FilePath | None = None,
    variable: str | None = None,
    index: str | None = None,
    issue: int | None = None,
) -> ForecastData:
    """Monthly series from ``obs`` or else the store, and the stored inputs that models use.

    ``issue`` is the last month to be forecast; by default, as late as can be.
    """
    monthly = {seasonal: name for name, seasonal in SEASONAL_INDEX.items()}
    if index is not None and index not in monthly:
        raise InputError(f"{index} cannot be forecast; choose {' or '.join(monthly)}")
    stored = inputs.available()
    lacking = [set(models.needs(model)) - set(stored) for model in wanted]
    if lacking and all(lacking):
        raise InputError(
            f"this model needs the stored {min(lacking[0])}; run `ensokit data update`"
        )
    names = {name for model in wanted for name in models.uses(model) if name in stored}
    others = {name: inputs.load(name) for name in sorted(names)}
    observed = inputs.indices(obs)
    target = variable or (monthly[index] if index == "roni" else None)
    if obs is None and target == "rnino34" and target not in observed:
        raise InputError("RONI is forecast from CPC's relative Niño 3.4; run `ensokit data update`")
    if obs is None and "wwv_anom" not in observed:
        observed = _with_oras5(observed, issue, keep_index=target is not None)
    return ForecastData(observed, target, others)


def _with_oras5(observed: xr.Dataset, issue: int | None, *, keep_index: bool) -> xr.Dataset:
    """The built-in predictors beside the index, or with their own if only that is recent enough."""
    oras5 = inputs.indices("oras5")
    end = last_month(observed["nino34"])
    if keep_index or end >= min(
        last_month(oras5["nino34"]), months.today() if issue is None else issue - 1
    ):
        return on_months(observed.merge(oras5.drop_vars(observed, errors="ignore"), join="outer"))
    note(
        f"The ERSST record at hand ends in {months.label(end)}, so ORAS5's Niño 3.4 is forecast. "
        "It has its trend removed, and is not CPC's ONI; `ensokit data update` brings that."
    )
    return oras5


def best_outlook(
    *,
    issue: str | None = None,
    index: str | None = None,
    obs: FilePath | None = None,
    variable: str | None = None,
    model: str | None = None,
    seed: int = 0,
) -> Outlook:
    """The `outlook` for ``index``, oni or roni, from the stored data or those in ``obs``.

    The plume forecasts CPC's indices, so with ``obs`` it is used only if ``model`` asks for it.
    """
    model = model or (None if obs is None else "multivariate")
    wanted = [models.named(name) for name in ([model] if model else models.BEST_FIRST)]
    month = None if issue is None else months.ordinal(issue)
    data = forecast_data(wanted, obs=obs, variable=variable, index=index, issue=month)
    return outlook(
        data.observed, issue=issue, inputs=data.inputs, target=data.target, model=model, seed=seed
    )
