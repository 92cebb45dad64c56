"""The members and models of a forecast.

An ensemble is a forecast in the standard form. The analyses take it with one ``model`` dimension.
"""

from itertools import product
from pathlib import PurePath

import numpy as np
import xarray as xr

from ensokit.core.arrays import Floats, Labelled
from ensokit.core.description import CELSIUS, describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast, value_names
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.series import select
from ensokit.core.words import listed
from ensokit.ensembles.starts import Starts
from ensokit.indices.sst import in_celsius, is_temperature

AXES = ("model", "issue", "lead", "member")
# Two modes and a mean cannot be told from fewer trajectories.
FEWEST_YEARS = 8
MAX_LEADS = 36
NOT_MEMBERS = ("consolidation", "relative")  # the types of model that a plume's mean omits
Ensemble = xr.Dataset | xr.DataArray


def as_ensemble(
    forecast: Ensemble, *, issues: Period | None = None, leads: Leads | None = None
) -> xr.Dataset:
    """A forecast with only ``members``, or else ``mean``, in the order of `AXES`.

    It is of one index, which is monthly SST unless the forecast says otherwise.
    """
    if not {"issue", "lead"} <= set(getattr(forecast, "dims", ())):
        raise InputError(
            "this is not a forecast on the dimensions issue and lead; pass it through "
            "ek.read_ensemble, which takes files and xarray objects in other layouts"
        )
    given = select(on_one_base(as_forecast(forecast)), issues, "issue")
    if leads is not None:
        wanted = np.isin(given["lead"].values, lead_list(leads))
        if not wanted.any():
            first, last = given["lead"].values[[0, -1]]
            raise InputError(f"no lead falls in {leads}; the forecast has leads {first} to {last}")
        given = given.isel(lead=wanted)
    indices = sorted(set(given["target_index"].values) - {"unknown"})
    if len(indices) > 1:
        raise InputError(f"the forecast changes index ({listed(indices)}); choose with `issues=`")
    models = plume_models(given)
    if models.sizes != given.sizes:
        others = given.indexes["model"].difference(models.indexes["model"])
        note(f"Left out, as no members of the plume: {listed(others)}.")
    name = "members" if "members" in models else "mean"
    values = models[name] if name == "members" else ensemble_mean(models)
    values = as_index(by_model(labelled(values, describe(given)), AXES[1:]))
    ensemble = xr.Dataset({name: (values.dims, values.values)}, values.coords, given.attrs)
    description = describe(values)
    return labelled(
        ensemble, description, index=description.index, averaging=description.averaging or 1
    )


def checked_modes(parameter: str, modes: int | None, leads: int) -> int:
    """The number of EOFs that a parameter asks for; by default two."""
    if modes is not None and not 1 <= modes <= leads:
        raise InputError(f"`{parameter}={modes}` must be from 1 to the number of leads, {leads}")
    return modes or 2


def as_index(values: xr.DataArray) -> xr.DataArray:
    """Values given to a function whose input is an SST index, unless they say what they are."""
    if is_standardised(values):
        return labelled(values, quantity="standardised")
    stated = describe(values)
    settled = stated.quantity and stated.units in (None, CELSIUS)
    return in_celsius(values) if could_be_sst(values) and not settled else values


def could_be_sst(data: xr.DataArray | xr.Dataset) -> bool:
    """Whether neither the index nor the units say that these are no sea temperatures."""
    stated = describe(data)
    if stated.index and not stated.index.is_sst:
        return False
    return not stated.units or is_temperature(stated.units) or is_standardised(data)


def by_model(values: xr.DataArray, dims: tuple[str, ...]) -> xr.DataArray:
    """The values on ``model`` and then those of ``dims`` that they have.

    Further dimensions become part of the models' names.
    """
    kept = [dim for dim in dims if dim in values.dims]
    other = [dim for dim in values.dims if dim not in dims]
    places = product(*(values[dim].values for dim in other))
    names = [", ".join(map(str, place)) or model_name(values) for place in places]
    numbers = values.astype(np.float64, copy=False).transpose(*other, *kept).values
    numbers = numbers.reshape(len(names), *numbers.shape[len(other) :])
    coords = {name: c.variable for name, c in values.coords.items() if set(c.dims) <= set(kept)}
    return xr.DataArray(numbers, coords | {"model": names}, ("model", *kept), attrs=values.attrs)


def model_name(forecast: Ensemble) -> str:
    """The name of a lone model: its own, or else its file's."""
    if "model" in forecast.coords:
        return str(forecast["model"].values.ravel()[0])
    return PurePath(describe(forecast).source or "model").stem


def member_values(ensemble: xr.Dataset) -> Floats:
    """The values of `as_ensemble` on all of `AXES`; a mean is one member."""
    if "members" in ensemble:
        return ensemble["members"].values
    return ensemble["mean"].values[..., None]


def is_standardised(data: xr.DataArray | xr.Dataset) -> bool:
    """Whether values are in standard deviations."""
    stated = describe(data)
    return stated.quantity == "standardised" or stated.units == "1"


def is_issued(forecast: Ensemble) -> bool:
    """Whether these are anomalies that were really issued, and so are scored as they stand."""
    stated = describe(forecast)
    return stated.provenance == "issued" and stated.quantity in ("anomaly", None)


def units_of(data: xr.DataArray | xr.Dataset) -> str:
    """The units as people write them."""
    return "standard deviations" if is_standardised(data) else describe(data).units_label


def mean_of(values: Floats, axis: int = -1, weights: Floats | None = None) -> Floats:
    """The mean of the values that are there; NaN, and no warning, where there are none."""
    present = ~np.isnan(values)
    if weights is None:
        total, count = values.sum(axis, where=present), present.sum(axis)
    else:
        total = (weights * values).sum(axis, where=present)
        count = np.where(present, weights, 0).sum(axis)
    with np.errstate(invalid="ignore"):
        mean: Floats = total / count
    return mean


def ensemble_mean(forecast: xr.Dataset) -> xr.DataArray:
    """A forecast's central values ``(..., issue, lead)``: its members' mean, or its ``mean``."""
    if "members" in forecast and "sd" not in forecast:  # a Gaussian's members are only a sample
        mean = forecast["members"].astype(np.float64, copy=False).reduce(mean_of, "member")
    elif "mean" in forecast:
        mean = forecast["mean"]
    else:
        raise InputError("this forecast holds only probabilities; give members or ensemble means")
    return mean.transpose(..., "issue", "lead")


def plume_models(forecast: xr.Dataset, model_type: str | None = None) -> xr.Dataset:
    """A plume's models of one type, or all but its consolidations and relative forecasts."""
    typed = "model" in forecast.dims and "model_type" in forecast.coords
    if not typed and model_type is None:
        return forecast
    types = forecast["model_type"].values if typed else np.array([], str)
    chosen = types == model_type if model_type else ~np.isin(types, NOT_MEMBERS)
    if not chosen.any():
        raise InputError(f"the plume has no {model_type or 'dynamical or statistical'} models")
    return forecast.isel(model=chosen)


def shifted(forecast: xr.Dataset, shift: xr.DataArray) -> xr.Dataset:
    """A forecast whose values are moved, and whose spread is kept. Stated probabilities go."""
    moved = forecast.drop_dims("category", errors="ignore")
    for name in value_names(moved):
        moved[name] = moved[name].variable + shift.variable
    if "sd" in moved:
        moved["sd"] = moved["sd"].where(shift.variable.notnull())
    return moved


def without_padding(forecast: Labelled) -> Labelled:
    """A forecast without the leads and members that have no value."""
    for dim in ("lead", "member"):
        if dim in forecast.dims:
            forecast = forecast.dropna(dim, how="all")
    return forecast


def on_one_base(forecast: xr.Dataset, normal: Floats | None = None) -> xr.Dataset:
    """Corrected forecasts moved from each fold's own ``climatology`` to one for all the years.

    That is ``normal (issue, lead)`` where it is known, and else the mean of the folds'. Left on
    their own, the folds would be spared the error of their climatologies when they are scored.
    """
    if "climatology" not in forecast.coords:
        return forecast
    starts = Starts.of(forecast)

    def over_years(values: xr.Variable) -> xr.Variable:
        mean = mean_of(starts.spread(values.transpose("issue", "lead").values), -2)
        return xr.Variable(("issue", "lead"), mean[starts.month])

    own = forecast["climatology"].variable
    own_sd = forecast.variables.get("climatology_sd", xr.ones_like(own))
    common, common_sd = over_years(own), over_years(own_sd)
    if normal is not None:
        common = common.copy(data=np.where(np.isnan(normal), common, normal))
    moved = forecast.drop_vars(["climatology", "climatology_sd"], errors="ignore")
    for name in value_names(moved):
        moved[name] = (moved[name] * own_sd + own - common) / common_sd
    return labelled(moved, base_period="the years of the hindcast")
