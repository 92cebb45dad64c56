"""Make forecasts and observations speak of one thing: one averaging, quantity, unit and index."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError, note
from ensokit.core.series import INDEX_NAMES, SEASONAL_INDEX, units_label
from ensokit.indices.anomalies import as_anomalies, centred_anomalies, is_absolute, seasonal_mean
from ensokit.indices.ensembles_anomalies import is_standardised

Forecasts = Mapping[str, xr.Dataset]
OtherIndex = Literal["refuse", "if_none", "allow"]

_AVERAGES = {1: "monthly values", 3: "three-month seasons"}
MONTHLY_INDEX = {seasonal: monthly for monthly, seasonal in SEASONAL_INDEX.items()}


def same_quantity(forecasts: Forecasts, observed: xr.DataArray) -> tuple[Forecasts, xr.DataArray]:
    """Forecasts and observations on one averaging, and all anomalies or all full values."""
    stated = {name: _averaging(f, f["target_index"].values) for name, f in forecasts.items()}
    seen = _averaging(observed, [observed.attrs.get("index")])
    if seen is None and is_absolute(observed):
        seen = 1
    # Probabilities of El Niño are of seasons by custom; values are of whatever the others are.
    custom = [3 for name, f in forecasts.items() if "probability" in f and not stated[name]]
    averaging = max(filter(None, [seen, *stated.values(), *custom]), default=None)
    silent = [name for name in stated if not stated[name]] + ["the observations"] * (not seen)
    if averaging and silent:
        note(
            f"No averaging is stated for {', '.join(silent)}; {_AVERAGES[averaging]} are assumed. "
            "If not, set the attribute averaging (--averaging, --obs-averaging) to 1 or 3."
        )
    full = [name for name, forecast in forecasts.items() if _holds_full_values(forecast)]
    if full and (len(full) < len(forecasts) or not is_absolute(observed)):
        raise InputError(
            f"{full[0]} holds full values and the other data are anomalies; remove its "
            "climatology first (ek.ensemble_anomalies, or --remove-drift)"
        )
    if averaging == 3:
        forecasts = {n: _seasonal(n, f) if stated[n] == 1 else f for n, f in forecasts.items()}
    if is_absolute(observed) and not full:
        wants_oni = any(
            "oni" in f["target_index"].values or "probability" in f for f in forecasts.values()
        )
        observed = _observed_anomalies(observed, centred=wants_oni and (seen, averaging) == (1, 3))
    if averaging == 3 and seen == 1:
        note("The observations are monthly; their three-month means are scored.")
        observed = seasonal_mean(observed.assign_attrs(averaging=1))
    _check_units(forecasts, observed)
    return forecasts, observed.assign_attrs(averaging=averaging) if averaging else observed


def _averaging(data: xr.Dataset | xr.DataArray, indices: object) -> int | None:
    if (stated := data.attrs.get("averaging")) is None:
        return 3 if set(np.asarray(indices).tolist()) & set(MONTHLY_INDEX) else None
    if stated not in _AVERAGES:
        raise InputError(f"averaging is {stated}; it must be 1 (months) or 3 (seasons)")
    return int(stated)


def _holds_full_values(forecast: xr.Dataset) -> bool:
    name = next((name for name in ("mean", "members") if name in forecast), None)
    if name is None or "quantity" in forecast.attrs:
        return name is not None and forecast.attrs["quantity"] == "absolute"
    return is_absolute(forecast[name])


def _observed_anomalies(observed: xr.DataArray, *, centred: bool) -> xr.DataArray:
    if centred and observed.count() >= 35 * 12:  # any 35 years hold one of CPC's base periods
        note("The observations are full values; anomalies are on CPC's centred base periods.")
        return centred_anomalies(observed)
    return as_anomalies(observed)


def _seasonal(name: str, forecast: xr.Dataset) -> xr.Dataset:
    """Three-month means of a monthly forecast, at the leads that have both neighbours."""
    lead = forecast["lead"].values
    inner = lead[np.isin(lead - 1, lead) & np.isin(lead + 1, lead)]
    kept = [variable for variable in ("mean", "members") if variable in forecast]
    if not (kept and inner.size):
        raise InputError(
            f"{name} forecasts months and is to be scored on seasons, which takes its values at "
            "three consecutive leads; score it alone against monthly observations"
        )
    lost = {"sd", "probability"} & set(forecast.data_vars) and "members" not in kept
    note(
        f"{name} forecasts months; its three-month means are scored, from lead {inner[0]}."
        + (" Its monthly spread does not give a season's, and is not used." if lost else "")
    )
    first, second, third = (
        forecast[kept].sel(lead=inner + step).assign_coords(lead=inner) for step in (-1, 0, 1)
    )
    return ((first + second + third) / 3).assign_attrs(forecast.attrs, averaging=3)


def _check_units(forecasts: Forecasts, observed: xr.DataArray) -> None:
    def units(data: xr.Dataset | xr.DataArray) -> str:
        return "standard deviations" if is_standardised(data) else units_label(data)

    theirs = units(observed)
    for name, forecast in forecasts.items():
        ours = units(forecast) or "°C" * ("probability" in forecast)  # the categories' units
        if ours != theirs and ((ours and theirs) or is_standardised(forecast)):
            remedy = "convert one to the other's units, and set its units attribute"
            if is_standardised(forecast):
                remedy = "standardise them too, with ek.hindcast_cases or --remove-drift"
            raise InputError(
                f"{name} is in {ours} and the observations are in "
                f"{theirs or 'unstated units'}; {remedy}"
            )


def same_index(
    forecasts: Forecasts, observed: xr.DataArray, other_index: OtherIndex
) -> tuple[Forecasts, str]:
    """The issues that target the observed index, and a label if others are scored on request."""
    if other_index not in ("refuse", "if_none", "allow"):
        raise InputError("other_index must be refuse, if_none or allow")
    averaging = observed.attrs.get("averaging")

    def title(index: str) -> str:
        index = (SEASONAL_INDEX if averaging == 3 else MONTHLY_INDEX).get(index, index)
        return INDEX_NAMES.get(index, index)

    aims = {}
    for name, forecast in forecasts.items():
        distinct, which = np.unique(forecast["target_index"].values, return_inverse=True)
        aims[name] = np.array([title(str(index)) for index in distinct])[which]
    every = np.concatenate(list(aims.values()))
    known, counts = np.unique(every[every != "unknown"], return_counts=True)
    commonest = str(known[counts.argmax()]) if known.size else "unknown"
    seen = title(str(observed.attrs.get("index", "unknown")))
    if seen == "unknown" and known.size:
        note(f"The observations do not name their index; they are taken to be {commonest}.")
        seen = commonest
    if seen != "unknown" and (silent := [n for n in aims if (aims[n] == "unknown").all()]):
        note(f"No index is named by {', '.join(silent)}; {seen} is assumed.")
    wanted = commonest if other_index == "if_none" and seen not in known else seen
    kept = {}
    for name, forecast in forecasts.items():
        right = (aims[name] == wanted) | (aims[name] == "unknown") | (other_index == "allow")
        if not right.all():
            others = " and ".join(np.unique(aims[name][~right]))
            if not right.any():
                raise InputError(
                    f"{name} forecasts {others}, not {wanted}; give observations of {others}, or "
                    f"ask to score it against {seen} with other_index='allow' (--any-index)"
                )
            when = months.describe(months.ordinals(forecast["issue"].values[~right]))
            note(f"{name}: issues {when} forecast {others}, not {wanted}, and are left out.")
            forecast = forecast.isel(issue=right)
        relative = wanted in (INDEX_NAMES["roni"], INDEX_NAMES["rnino34"])
        kept[name] = forecast if relative or other_index == "allow" else _traditional(forecast)
    scored = set(known.tolist()) if other_index == "allow" else {wanted}
    foreign = " and ".join(sorted(scored - {seen, "unknown"}))
    return kept, f"Forecasts of {foreign} are scored against {seen}, on request." if foreign else ""


def _traditional(forecast: xr.Dataset) -> xr.Dataset:
    """A plume without the models that forecast the relative index."""
    if "model" not in forecast.dims or "model_type" not in forecast.coords:
        return forecast
    relative = forecast["model_type"].values == "relative"
    if relative.any():
        names = ", ".join(forecast["model"].values[relative])
        note(f"Left out, as forecasts of the relative index: {names}.")
    return forecast.isel(model=~relative)


def same_scheme(forecasts: Forecasts, scheme: str | None) -> tuple[Forecasts, str]:
    """The issues whose probabilities are of one kind of category: by default, fixed if any are."""
    stated = {n: f["scheme"].values for n, f in forecasts.items() if "probability" in f}
    if scheme is None:
        only_quartiles = any((kinds == "quartile").all() for kinds in stated.values())
        scheme = "quartile" if only_quartiles else "fixed"
    if scheme not in ("fixed", "quartile"):
        raise InputError(f"{scheme!r} is not a scheme of categories; use fixed or quartile")
    kept = dict(forecasts)
    for name, kinds in stated.items():
        if (right := kinds == scheme).all():
            continue
        if not right.any():
            raise InputError(
                f"{name} has no issue on {scheme} categories in this range; score forecasts on "
                "fixed and on quartile categories separately, or choose other issues"
            )
        when = months.describe(months.ordinals(forecasts[name]["issue"].values[~right]))
        other = kinds[~right][0]
        note(f"{name}: issues {when} are on {other} categories (--scheme {other}); left out.")
        kept[name] = forecasts[name].isel(issue=right)
    return kept, scheme
