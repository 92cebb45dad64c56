"""Choose what is scored: the issues, leads and categories of forecasts that are comparable."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories
from ensokit.core.description import Description, describe
from ensokit.core.errors import InputError, note, reading
from ensokit.core.forecasts import VARIABLES, as_forecast, gives_chances, states_phases
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, caption, select
from ensokit.indices.comparable import Forecasts, OtherIndex
from ensokit.indices.episodes import has_phases
from ensokit.verification.cases import Cases
from ensokit.verification.harmonising import harmonised
from ensokit.verification.outcomes import QUARTILES
from ensokit.verification.shared_cases import shared_cases


@keeps_notes
def match(
    forecasts: Mapping[str, xr.Dataset | xr.DataArray] | xr.Dataset | xr.DataArray,
    observed: SeriesLike,
    *,
    issues: Period | None = None,
    leads: Leads | None = None,
    older: str | Sequence[str] = (),
    categories: Categories | None = ENSO,
    scheme: str | None = None,
    other_index: OtherIndex = "refuse",
) -> Cases:
    """Score forecasts on the issues and leads that all of them, and the observations, cover.

    Months are averaged to seasons where either side needs it. What is left out is noted.

    Parameters
    ----------
    forecasts
        One forecast, or several by name: probabilities, Gaussians, ensembles or plain values on
        ``(..., issue, lead)``. A further dimension such as ``model`` is carried along, and each
        model is matched with the other forecasts on its own cases.
    observed
        One series on ``time``, which names its index if the forecasts do.
    issues, leads
        Inclusive ranges, such as ``2013-08:2025-04`` and ``1-8``.
    older
        Forecasts to take from the month before; issue and lead are then the others'.
    categories
        The classes to score; None scores values only, as does an index without phases.
    scheme
        ``fixed`` edges, or ``quartile`` for the quartiles of the 30 years before.
    other_index
        Issues that forecast another index than ``observed`` are left out. With ``if_none`` they
        are scored if no issue forecasts that index, and with ``allow`` always.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[0, 1])
    >>> persistence = ek.as_forecast(last, target_index="oni")
    >>> ek.match({"persistence": persistence}, oni, issues="1991:2020").skill()["n"].item()
    720
    """
    older = [older] if isinstance(older, str) else list(older)
    if isinstance(forecasts, xr.Dataset | xr.DataArray):
        forecasts = {"forecast": forecasts}
    both = harmonised(_at_issues(forecasts, issues, older), observed, other_index)
    chosen, scheme = _on_one_scheme(both.forecasts, scheme)
    if leads is not None:
        wanted = lead_list(leads)
        chosen = {name: _at_leads(name, forecast, wanted) for name, forecast in chosen.items()}
    categories = QUARTILES if categories and scheme == "quartile" else categories
    data = shared_cases(chosen, both.observed, _applicable(categories, chosen, both.observed))
    if both.caveat:
        note(both.caveat)
    seen = describe(both.observed)
    return Cases(
        data.assign_attrs(
            Description(quantity=seen.quantity, averaging=seen.averaging, units=seen.units).attrs(),
            observations=caption(both.observed),
            scored_against=seen.index.title if seen.index else "",
            caveat=both.caveat,
            unnamed=both.unnamed,
            target_index=_common_index(chosen, seen),
            scheme=scheme,
            older=", ".join(older),
        )
    )


def without_phases(observed: xr.DataArray) -> InputError:
    """The refusal of El Niño and La Niña in observations that have none."""
    return InputError(
        f"ENSO's categories are of SST anomalies in °C, which {caption(observed)} is not known to "
        "be; give a Niño index, named with `obs_index=`, or relate it to ENSO with impacts"
    )


def _at_issues(
    given: Mapping[str, xr.Dataset | xr.DataArray], issues: Period | None, older: list[str]
) -> Forecasts:
    if not isinstance(given, Mapping) or not given:
        raise InputError("give the forecasts by name, as {'mine': forecast}")
    if unknown := [name for name in older if name not in given]:
        raise InputError(f"{unknown[0]} is not among the forecasts, {', '.join(given)}")
    if len(set(older)) == len(given):
        raise InputError("a forecast can only be older than another; add one to compare it with")
    named = {}
    for name, data in given.items():
        with reading(name):
            forecast = as_forecast(data)
            forecast = forecast.drop_vars(set(forecast.data_vars) - set(VARIABLES))
            if name in older:
                later = months.stamps(months.ordinals(forecast["issue"].values) + 1)
                forecast = forecast.assign_coords(issue=later, lead=forecast["lead"].values - 1)
            named[str(name)] = select(forecast, issues, "issue")
    return named


def _at_leads(name: str, forecast: xr.Dataset, wanted: list[int]) -> xr.Dataset:
    lead = forecast["lead"].values
    if not np.isin(lead, wanted).any():
        raise InputError(f"{name} has no lead that is asked for; it has {lead[0]} to {lead[-1]}")
    return forecast.isel(lead=np.isin(lead, wanted))


def _on_one_scheme(forecasts: Forecasts, scheme: str | None) -> tuple[Forecasts, str]:
    """The issues whose probabilities are of one kind of category: by default, fixed if any are."""
    stated = {name: f["scheme"].values for name, f in forecasts.items() if "probability" in f}
    if scheme is None:
        only_quartiles = any((kinds == "quartile").all() for kinds in stated.values())
        scheme = "quartile" if only_quartiles else "fixed"
    if scheme not in ("fixed", "quartile"):
        raise InputError(f"{scheme!r} is not a scheme of categories; use fixed or quartile")
    kept = dict(forecasts)
    for name, kinds in stated.items():
        forecast, right = forecasts[name], kinds == scheme
        if right.all():
            continue
        if "sd" in forecast or "members" in forecast:  # the chances can be worked out anew
            kept[name] = forecast.drop_dims("category")
        elif right.any():
            when = months.describe(months.ordinals(forecast["issue"].values[~right]))
            other = kinds[~right][0]
            note(f"{name}: issues {when} are on {other} categories (`scheme={other}`); left out.")
            kept[name] = forecast.isel(issue=right)
        else:
            raise InputError(
                f"{name} has no issue on {scheme} categories in this range; score forecasts on "
                "fixed and on quartile categories separately, or choose other issues"
            )
    return kept, scheme


def _common_index(forecasts: Forecasts, seen: Description) -> str:
    """The index that was forecast, so that the cases can be read as forecasts again."""
    indices = [describe(forecast).index for forecast in forecasts.values()]
    keys = {index.averaged(1) for index in indices if index}
    if len(keys) != 1:
        return "unknown"
    return keys.pop().averaged(seen.averaging if seen.quantity == "anomaly" else 1).key


def _applicable(
    categories: Categories | None, forecasts: Forecasts, observed: xr.DataArray
) -> Categories | None:
    """The classes to score. The agencies' are of SST anomalies in °C, and apply to nothing else."""
    if not any(map(gives_chances, forecasts.values())):
        return None
    if categories not in (ENSO, STRENGTH) or has_phases(observed):
        return categories
    if categories == STRENGTH or any(map(states_phases, forecasts.values())):
        raise without_phases(observed)
    if describe(observed).index is None:
        note("The observations name no index (`obs_index=`), so ENSO's phases are not scored.")
    return None
