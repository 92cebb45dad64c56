"""Forecasts, and how they say what they are.

A forecast is a Dataset on ``issue`` (month stamps, sorted, gaps allowed) and ``lead`` (whole
months, ``target - issue``). Other dimensions, such as ``model``, are carried along. It holds
any of these variables, with NaN where there is no forecast:

- ``probability`` with dimension ``category``: fractions, cold to warm
- ``mean``, and ``sd`` if it is a Gaussian
- ``members`` with dimension ``member``

Two coordinates along ``issue`` say what was forecast, because an archive can change its mind:

- ``target_index``: as a series' ``index``, or ``unknown``
- ``scheme``: ``fixed`` for categories with fixed edges, ``quartile`` for climatological quartiles

The names of the phases and of the strengths stand for the agencies' edges. Probabilities on any
other edges carry them in the scalar coordinate ``edges``, which is a column in a table. The
attributes hold a `Description`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Labelled
from ensokit.core.categories import ENSO, STRENGTH, Categories, standard_categories
from ensokit.core.errors import InputError
from ensokit.core.series import on_months
from ensokit.core.words import listed

VARIABLES = ("probability", "mean", "sd", "members")
MEMBER_TYPES = ("dynamical", "statistical")  # the values of a plume's model_type that it averages
PER_ISSUE = {"target_index": "unknown", "scheme": "fixed"}


def as_forecast(data: xr.Dataset | xr.DataArray, **attrs: str | int) -> xr.Dataset:
    """A forecast in standard form: sorted, stamped by month, and saying what it is.

    Parameters
    ----------
    data
        On ``(..., issue, lead)``, with lead 0 for the issue month. A Dataset holds
        ``probability``, ``members``, or ``mean`` with or without ``sd``. A DataArray is
        probabilities if it has the dimension ``category``, members with ``member``, else a mean.
    **attrs
        Labels to add: ``target_index``, ``scheme``, ``averaging``, ``quantity``, ``units``,
        ``dataset``, ``source`` or ``provenance``.

    Examples
    --------
    >>> values = xr.DataArray([[0.8, 1.1]], {"issue": ["2015-05"], "lead": [0, 1]})
    >>> list(ek.as_forecast(values, target_index="oni"))
    ['mean']
    """
    if isinstance(data, xr.DataArray):
        name = {"category": "probability", "member": "members"}
        variable = next((name[dim] for dim in name if dim in data.dims), "mean")
        data = data.to_dataset(name=variable, promote_attrs=True)
    if not isinstance(data, xr.Dataset) or not {"issue", "lead"} <= set(data.indexes):
        raise InputError("this is not a forecast: it needs the dimensions issue and lead")
    if not set(VARIABLES) & set(data.data_vars):
        raise InputError(f"a forecast needs one of the variables {', '.join(VARIABLES)}")
    if "sd" in data and "mean" in data:  # one sd may stand for all issues, or all leads
        data = data.assign(sd=data["sd"].broadcast_like(data["mean"]))
    leads = data["lead"].values
    if leads.dtype.kind not in "iuf" or (leads % 1).any() or len(set(leads)) < leads.size:
        raise InputError("leads must be distinct whole months, with 0 for the issue month")
    data = on_months(data, "issue", fill=False).assign_coords(lead=leads.astype(np.int64))
    if not data.indexes["lead"].is_monotonic_increasing:
        data = data.sortby("lead")
    attrs = {"provenance": "unknown", **data.attrs, **attrs}
    for key, default in PER_ISSUE.items():
        if key in attrs or key not in data.coords:
            value = attrs.pop(key, default)
            data = data.assign_coords({key: ("issue", np.full(data.sizes["issue"], value))})
    data.attrs = attrs
    return data


def value_names(forecast: xr.Dataset) -> list[str]:
    """Which of ``mean`` and ``members`` a forecast holds; neither, if only probabilities."""
    return [name for name in ("mean", "members") if name in forecast]


def carried_dims(forecast: xr.Dataset) -> list[str]:
    """The dimensions, such as ``model``, along which there are several forecasts."""
    return [str(dim) for dim in forecast.dims if dim not in ("issue", "lead", "member", "category")]


def gives_chances(forecast: xr.Dataset) -> bool:
    """Whether a forecast is more than plain values."""
    return any(name in forecast for name in ("probability", "sd", "members"))


def stated_categories(forecast: xr.Dataset | xr.DataArray) -> Categories | None:
    """The categories of a forecast's probabilities, if their names or their ``edges`` tell."""
    if "category" not in forecast.indexes:
        return None
    names = forecast["category"].values.tolist()
    standard = standard_categories(names)
    if "edges" not in forecast.coords:
        return standard
    labels = np.unique(forecast["edges"].values)
    if labels.size > 1:
        raise InputError("these probabilities are on several sets of edges; keep them apart")
    return Categories.from_label(standard.names if standard else names, str(labels[0]))


def states_phases(forecast: xr.Dataset) -> bool:
    """Whether a forecast states chances under the names of the phases, or of their strengths."""
    return "probability" in forecast and bool(standard_categories(forecast["category"].values))


def with_categories(data: Labelled, categories: Categories) -> Labelled:
    """Data whose dimension ``category`` is these categories: their names, and their edges."""
    data = data.drop_vars("edges", errors="ignore").assign_coords(category=list(categories.names))
    if categories in (ENSO, STRENGTH):
        return data
    return data.assign_coords(edges=categories.edges_label)


def probabilities(
    forecast: xr.Dataset | xr.DataArray, categories: Categories = ENSO
) -> xr.DataArray:
    """A forecast's chance of each category.

    Stated probabilities are used if their edges include these, so nine strengths are summed into
    three phases. Otherwise the chances are the shares of the members, or come from the Gaussian:
    P = Φ((upper − mean) / sd) − Φ((lower − mean) / sd). Without either, they are refused.

    Parameters
    ----------
    forecast
        Probabilities, members, or a mean and ``sd``.
    categories
        The classes wanted.

    Returns
    -------
    xarray.DataArray
        Fractions on ``(..., category)``, cold to warm, which carry their edges.

    Examples
    --------
    >>> mean = xr.DataArray([[0.45]], {"issue": ["2015-05"], "lead": [0]})
    >>> gaussian = ek.as_forecast(xr.Dataset({"mean": mean, "sd": 0.3}), target_index="oni")
    >>> ek.probabilities(gaussian).values.round(2).tolist()
    [[[0.0, 0.5, 0.5]]]
    """
    if isinstance(forecast, xr.DataArray):
        forecast = as_forecast(forecast)
    stated = _stated_chances(forecast, categories)
    if stated is not None:
        return with_categories(stated, categories)
    if "members" in forecast:
        members = forecast["members"].transpose(..., "member")
        cases = members.isel(member=0, drop=True)
        chances = categories.from_members(members.values)
    elif "sd" in forecast and "mean" in forecast:
        cases, sd = xr.broadcast(forecast["mean"], forecast["sd"])
        chances = categories.from_gaussian(cases.values, sd.values)
    else:
        raise InputError(
            f"this forecast gives no probabilities of {', '.join(categories.names)} with edges at "
            f"{listed(categories.edges, 8)}; score it on its own categories, or give its members "
            "or its mean and standard deviation (sd)"
        )
    result = xr.DataArray(chances, cases.coords, (*cases.dims, "category"), "probability")
    return with_categories(result, categories)


def _stated_chances(forecast: xr.Dataset, wanted: Categories) -> xr.DataArray | None:
    """The stated probabilities summed into the ``wanted`` classes, if their edges allow it."""
    if "probability" not in forecast:
        return None
    stated, own = forecast["probability"].transpose(..., "category"), stated_categories(forecast)
    if own is None and set(stated["category"].values) == set(wanted.names):
        own = wanted  # a user's own names, whose edges this call states
    if own is None or not np.isin(wanted.cuts, own.cuts).all():
        return None
    stated = stated.sel(category=list(own.names))
    firsts = [0, *(np.searchsorted(own.cuts, wanted.cuts) + 1)]
    if len(firsts) == len(own.names):
        return stated
    return stated.isel(category=firsts).copy(data=np.add.reduceat(stated.values, firsts, -1))


def to_table(values: Mapping[str, xr.DataArray]) -> pd.DataFrame:
    """Arrays on ``(issue, lead, ...)`` as tidy rows with a ``target``; empty rows are left out.

    Each category of an array becomes a column, and its ``edges`` follow the last of them.
    """
    columns: dict[str, xr.DataArray] = {}
    edges = None
    for name, array in values.items():
        bare = array.reset_coords(drop=True)
        if "category" not in array.dims:
            columns[name] = bare
            continue
        for category in array["category"].values:
            columns[str(category)] = bare.sel(category=category, drop=True)
        if "edges" in array.coords:
            edges = str(category), array["edges"].item()
    data = xr.Dataset(columns)
    order = [*(dim for dim in data.dims if dim not in ("issue", "lead")), "issue", "lead"]
    table = data.to_dataframe(order).dropna(how="all").reset_index()
    target = months.stamps(months.ordinals(table["issue"]) + table["lead"].to_numpy())
    table.insert(len(order) - 1, "target", target)
    if edges:
        last_category, label = edges
        table.insert(list(table).index(last_category) + 1, "edges", label)
    return table


def single_forecast(data: xr.Dataset | xr.DataArray) -> xr.Dataset:
    """The forecast without further dimensions, each of which must have one label."""
    forecast = as_forecast(data)
    for dim in carried_dims(forecast):
        if forecast.sizes[dim] > 1:
            how = " (`model=`)" if dim == "model" else ""
            raise InputError(
                f"this takes one forecast; select one {dim} of {listed(forecast[dim])}{how}"
            )
        forecast = forecast.squeeze(dim, drop=True)
    return forecast
