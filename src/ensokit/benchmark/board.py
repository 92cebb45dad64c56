"""Put forecasts of any kind on one board, each on its own cases."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

import numpy as np
import xarray as xr

from ensokit.benchmark.result import Benchmark
from ensokit.benchmark.tracks import LEADS
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, note, reading
from ensokit.core.forecasts import PER_ISSUE, as_forecast, carried_dims, gives_chances
from ensokit.core.leads import Leads, lead_list, lead_text
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, select
from ensokit.core.words import listed
from ensokit.ensembles.means import multi_model_mean
from ensokit.forecasting.widths import FROM_ERRORS, with_widths
from ensokit.indices.comparable import OtherIndex
from ensokit.verification.harmonising import gives_seasons, harmonised
from ensokit.verification.matching import match
from ensokit.verification.shared_cases import NoCasesError

MOST_ENTRANTS = 40
_SHARED = ("observed", "outcome", "climatology", "rps_climatology")


@keeps_notes
def leaderboard(
    forecasts: Mapping[str, xr.Dataset | xr.DataArray],
    observed: SeriesLike,
    *,
    reference: str,
    issues: Period | None = None,
    leads: Leads = LEADS,
    rivals: Mapping[str, xr.Dataset] | None = None,
    other_index: OtherIndex = "refuse",
) -> Benchmark:
    """Score forecasts, each beside one reference on the cases that the two share.

    Unlike `match`, a short forecast costs the others none of their cases. Months are averaged to
    seasons, unless no entrant gives one. A mean alone gets the widths of its earlier errors.
    `run_benchmark` also runs models, and brings the usual rivals.

    Parameters
    ----------
    forecasts
        By name. A plume enters as its mean, and any other ``model`` dimension model by model.
    observed
        The index that they forecast, on ``time``.
    reference
        The name of the forecast that every other is paired with.
    issues, leads
        An inclusive range of issues, and groups of leads such as ``1-2,3-5``.
    rivals
        More forecasts, which are left out with a note if they cannot be scored.
    other_index
        As in `match`.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> def persistence(months):
    ...     last = oni.shift(time=months).rename(time="issue").expand_dims(lead=[0])
    ...     return ek.as_forecast(last.sel(issue=slice("2001", None)), target_index="oni")
    >>> board = ek.leaderboard({"new": persistence(2), "old": persistence(5)}, oni, reference="old")
    >>> board.to_pandas().query("leads == 'all'")[["entrant", "rank"]].values.tolist()
    [['new', 1.0], ['old', 2.0]]
    """
    given, rivals = _each_model(forecasts), dict(rivals or {})
    everyone = given | {name: f for name, f in _each_model(rivals).items() if name not in given}
    if reference not in everyone:
        raise InputError(f"`reference={reference}` is not among {listed(list(everyone), 20)}")
    if len(everyone) > MOST_ENTRANTS:
        raise InputError(f"{len(everyone)} entrants exceed the limit of {MOST_ENTRANTS}")
    seasons = board_averaging([f for name, f in given.items() if name != reference]) == 3
    paired = {reference: everyone[reference]}
    truth = harmonised(paired, observed, other_index, seasons=seasons).observed
    if not seasons and describe(truth).averaging == 3:
        raise InputError(
            "these forecasts of months give no season, which takes three leads in a row; score "
            "them on no track, with a monthly `obs=` and a `reference=` that forecasts months"
        )
    ready = {}
    for name, forecast in everyone.items():
        with _entering(name, is_rival=name not in given):
            ready[name] = _at_issues(_like_observed(name, forecast, truth, other_index), issues)
    _require(ready, reference, given)
    axes = {
        "issue": reduce(np.union1d, [forecast["issue"].values for forecast in ready.values()]),
        "lead": np.intersect1d(lead_list(leads), np.concatenate([f.lead for f in ready.values()])),
    }
    if not axes["lead"].size:
        raise InputError(f"no forecast has a lead among {leads}")
    matched = {}
    for name, forecast in ready.items():
        with _entering(name, is_rival=name not in given):
            padded = forecast.reindex(axes, fill_value=PER_ISSUE)  # so that all share their axes
            matched[name] = match({name: padded}, truth, other_index=other_index).data
    _require(matched, reference, given)
    entered = len(given.keys() & matched.keys())
    return Benchmark(
        _stacked(matched).assign_attrs(reference=reference, leads=lead_text(leads), entered=entered)
    )


def board_averaging(entrants: Sequence[xr.Dataset]) -> int:
    """3, for a board of seasons; 1 if there are entrants and none of them gives a season."""
    return 1 if entrants and not any(map(gives_seasons, entrants)) else 3


def _require(kept: Mapping[str, object], reference: str, given: Mapping[str, object]) -> None:
    """Refuse a board that has lost its reference, or all that was entered."""
    lost = list(given) if given.keys().isdisjoint(kept) else []
    lost += [reference] if reference not in kept and reference not in lost else []
    if lost:
        raise InputError(
            f"{listed(lost)} cannot be scored on these issues, leads and observations; choose "
            "others, or bring newer observations with `ensokit data update`"
        )


def _each_model(forecasts: Mapping[str, xr.Dataset | xr.DataArray]) -> dict[str, xr.Dataset]:
    found = {}
    for name, data in forecasts.items():
        with reading(name):
            forecast = as_forecast(data)
            if set(carried_dims(forecast)) - {"model"}:
                raise InputError(f"it has the dimensions {listed(list(forecast.dims))}; select one")
            if "model" not in forecast.dims:
                found[name] = forecast
            elif "model_type" in forecast.coords:
                found[name] = multi_model_mean(forecast)
            elif forecast.sizes["model"] == 1:
                found[name] = forecast.isel(model=0, drop=True)
            else:
                models = forecast["model"].values
                found |= {f"{name} {one}": forecast.sel(model=one, drop=True) for one in models}
    return found


@contextmanager
def _entering(name: str, *, is_rival: bool) -> Iterator[None]:
    """Leave out a forecast with no case, or a rival that is refused. Rivals' notes go."""
    try:
        with collect_notes() as notes:
            yield
    except InputError as error:
        if not (is_rival or isinstance(error, NoCasesError)):
            raise
        note(f"{name} is left out: {error.problem}.")
    else:
        for message in () if is_rival else notes:
            note(message)


def _like_observed(
    name: str, given: xr.Dataset, truth: xr.DataArray, other_index: OtherIndex
) -> xr.Dataset:
    """A forecast of the observed seasons or months, with widths."""
    if describe(truth).averaging == 3 and not gives_seasons(given):
        raise NoCasesError("its months give no season; enter it alone, to be scored on months")
    both = harmonised({name: given}, truth, other_index)
    if describe(both.observed).averaging != describe(truth).averaging:
        raise NoCasesError("it forecasts seasons, and this board is of months")
    forecast = both.forecasts[name]
    if both.unnamed:
        note(both.unnamed)
    is_fixed = forecast["scheme"].values == "fixed"
    if not is_fixed.all():
        note(f"{name}: {(~is_fixed).sum()} issues on quartile categories are left out.")
        forecast = forecast.isel(issue=is_fixed)
    if not gives_chances(forecast):
        note(f"{name} is a mean alone, so it has {FROM_ERRORS}.")
        forecast = with_widths(forecast, truth)
    return forecast


def _at_issues(forecast: xr.Dataset, issues: Period | None) -> xr.Dataset:
    try:
        return select(forecast, issues, "issue")
    except InputError as error:
        raise NoCasesError(error.problem) from None


def _stacked(matched: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """The arrays of `Cases`, with ``scored`` for each forecast apart."""
    parts = list(matched.values())
    own = [
        part.drop_vars(_SHARED, errors="ignore").assign(
            scored=part["scored"].expand_dims("forecast")
        )
        for part in parts
    ]
    fullest = max(parts, key=lambda part: "outcome" in part)
    shared = {key: fullest[key] for key in _SHARED if key in fullest}
    stacked = xr.concat(own, "forecast", data_vars="all", coords="minimal", join="exact")
    common = ("observations", "scored_against", "target_index", "scheme", "older")
    settings = describe(fullest).attrs() | {key: fullest.attrs[key] for key in common}
    return stacked.assign(shared).drop_attrs().assign_attrs(settings, caveat="")
