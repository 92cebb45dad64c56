"""Score forecasts from files or the store, as ``ensokit verify`` does."""

from collections.abc import Sequence
from typing import Unpack

import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories
from ensokit.core.description import describe, main_index
from ensokit.core.errors import InputError, note, reading
from ensokit.core.forecasts import (
    MEMBER_TYPES,
    carried_dims,
    stated_categories,
    states_phases,
    value_names,
)
from ensokit.core.leads import Leads, lead_groups, lead_list, lead_text
from ensokit.core.months import Period
from ensokit.core.options import InputOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import select
from ensokit.core.words import separated
from ensokit.diagnosis import drift
from ensokit.ensembles.observations import observed_anomalies
from ensokit.indices.comparable import ONI, Forecasts, OtherIndex, checked
from ensokit.verification.cases import Cases
from ensokit.verification.groups import extent
from ensokit.verification.intervals import Intervals
from ensokit.verification.matching import match
from ensokit.verification.plume import plume_mean
from ensokit.verification.ranking import model_scores
from ensokit.verification.tables import Layout
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs

RESAMPLES = 2000
_NAMED_CATEGORIES = {"enso": ENSO, "strength": STRENGTH, "none": None}


@keeps_notes
def run_verify(
    *forecasts: Inputs,
    obs: "Input | None" = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    older: Sequence[str] | None = None,
    split: str | None = None,
    by: str | Sequence[str] | None = None,
    blend: Sequence[str] | None = None,
    interval: str = "jackknife",
    resamples: int | None = None,
    seed: int | None = None,
    categories: str | Categories | None = None,
    scheme: str | None = None,
    any_index: bool = False,
    remove_drift: bool = False,
    **options: Unpack[InputOptions],
) -> Cases:
    r"""Score forecasts on identical cases, as ``ensokit verify`` does.

    Parameters
    ----------
    *forecasts
        Files, stored names, arrays or tables, with any name as ``NAME=FILE`` or ``{name: data}``.
        Those under one name are joined.
    obs
        The observations; by default, the best record of the index that most issues forecast.
    issues, leads, older, scheme
        As in `match`. Leads may be groups, such as ``1-2,3-5``.
    split
        The issue month that begins a second period.
    by
        Keys for one more table of skill, such as ``start_month,lead``.
    blend
        Means of forecasts to score too, each as ``A+B``.
    interval, resamples, seed
        The method of `Intervals`, and for ``percentile`` its draws (2,000) and their seed (0).
    categories
        ``enso``, ``strength``, ``none``, or edges on the unrounded index such as ``-1,1``. By
        default the phases, unless the forecasts' probabilities carry other edges.
    any_index
        Also score issues that target another index than the observed one.
    remove_drift
        Take from each forecast of values its mean error in other years.
    **options
        What the files do not say, such as ``averaging=1`` or ``obs_index="oni"``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "mine.csv")
    ...     _ = file.write_text("issue,target,la_nina,neutral,el_nino\n2015-06,2015-11,0,0.5,0.5")
    ...     ek.run_verify(file).tables()["cases"]["rps"].item()
    0.125
    """
    intervals = _intervals(interval, resamples, seed)
    given: Forecasts = inputs.forecasts(forecasts, **file_options(options))
    observed = observations(given, obs, issues, options)
    other_index = index_request(any_index, obs)
    if remove_drift:
        given, observed = _without_drift(given, observed)
    older = [older] if isinstance(older, str) else older or []
    leads = None if leads is None else _leads_with_older(lead_text(leads), given, older)
    cases = match(
        _with_plume_means(given),
        observed,
        issues=issues,
        leads=leads,
        older=older,
        categories=_categories(categories, scheme, given),
        scheme=scheme,
        other_index=other_index,
    )
    if "rps" not in cases.data and (scheme or categories not in (None, "none")):
        raise InputError(
            f"`{'scheme' if scheme else 'categories'}=` does not apply, since no probabilities are "
            "scored: they take members or an sd, and for the phases, anomalies of a Niño index"
        )
    for name in [blend] if isinstance(blend, str) else blend or []:
        if "+" not in name:
            raise InputError(f"`blend={name}` names one forecast; write two or more as A+B")
        cases = cases.blend(*name.split("+"), name=name)
    split = None if split is None else months.label(months.first_month(split))
    layout = Layout(leads, split, separated(by or []), intervals)
    layout.check(cases.data)
    cases = Cases(cases.data.assign_attrs(layout.attrs()))
    plume = next(filter(_has_several_models, given.values()), None)
    if plume is None:
        return cases
    issue, lead = extent(cases.data)
    issues, leads = f"{months.label(issue[0])}:{months.label(issue[-1])}", ",".join(map(str, lead))
    models = model_scores(
        plume, observed, issues=issues, leads=leads, other_index=other_index, intervals=intervals
    )
    return cases.with_tables({"models": models})


def observations(
    forecasts: Forecasts, obs: "Input | None", issues: Period | None, options: InputOptions
) -> xr.DataArray:
    """The observations that were named, or those of the index that most of the issues forecast."""
    if not forecasts:
        raise InputError("give at least one forecast")
    chosen = []
    for name, forecast in forecasts.items():
        with reading(name):
            chosen.append(select(forecast, issues, "issue"))
    target = main_index(chosen)
    unnamed = [name for name, f in forecasts.items() if not (main_index([f]) or states_phases(f))]
    if obs is None and unnamed and target and target.averaged(3) != ONI:
        raise InputError(
            f"{unnamed[0]} names no index, and the others forecast {target.title}; "
            "say which it forecasts with `index=`"
        )
    with observation_options(options) as obs_options:
        return inputs.observed_record(chosen, obs, **obs_options)


def index_request(any_index: bool, obs: "Input | None") -> OtherIndex:
    """Naming observations of an index that no issue forecasts is a request to score on it."""
    if any_index:
        return "allow"
    return "refuse" if obs is None else "if_none"


def _intervals(method: str, resamples: int | None, seed: int | None) -> Intervals:
    if method == "jackknife" and (resamples, seed) != (None, None):
        raise InputError(
            "the jackknife draws no random numbers; `resamples=` and `seed=` are for "
            "`interval='percentile'`"
        )
    return Intervals(
        method, resamples=RESAMPLES if resamples is None else resamples, seed=seed or 0
    )


def _without_drift(given: Forecasts, observed: xr.DataArray) -> tuple[Forecasts, xr.DataArray]:
    """Forecasts of values as anomalies on the observations' base, and those observed anomalies."""
    with_values = {name: f for name, f in given.items() if value_names(f)}
    if not with_values:
        raise InputError("`remove_drift=True` takes a forecast of values, not only probabilities")
    both = checked(with_values, observed, "allow")
    corrected = dict(given)
    # Monthly forecasts come first, since a seasonal one turns the observations into seasons.
    for name in sorted(with_values, key=lambda name: describe(both.forecasts[name]).averaging == 3):
        forecast = both.forecasts[name]
        with reading(name):
            corrected[name] = drift.remove_drift(forecast, observed)
            observed = observed_anomalies(forecast, observed)
        note(f"{name} is scored after subtracting its mean error in the other years.")
    if both.unnamed:
        note(both.unnamed)
    return corrected, observed


def _leads_with_older(leads: str, given: Forecasts, older: Sequence[str]) -> str:
    """Lead groups that begin at an older forecast's first lead gain the lead that it moves to."""
    firsts = [int(given[name]["lead"][0]) for name in older if name in given]
    others = [int(forecast["lead"][0]) for name, forecast in given.items() if name not in older]
    if not (firsts and others) or len(lead_groups(leads)) == 1:
        return leads
    first = lead_list(leads)[0]
    if max(others) < first == max(firsts):
        note(f"A month older, lead {first} is lead {first - 1}, which is added to the lead groups.")
        return f"{first - 1},{leads}"
    return leads


def _with_plume_means(given: Forecasts) -> Forecasts:
    """Each plume as its mean; a plume given alone also as the means of its types of model."""
    found = dict(given)
    for name, plume in given.items():
        if "model_type" not in plume.coords or set(plume.data_vars) != {"mean"}:
            continue
        note(f"{name} is scored as the equal-weight mean of its models, and model by model.")
        found[name] = plume_mean(plume)
        if len(given) == 1 and set(MEMBER_TYPES) <= set(plume["model_type"].values):
            found |= {kind: plume_mean(plume, kind) for kind in MEMBER_TYPES}
    return found


def _has_several_models(forecast: xr.Dataset) -> bool:
    has_values = bool(value_names(forecast))
    return has_values and carried_dims(forecast) == ["model"] and forecast.sizes["model"] > 1


def _categories(
    text: str | Sequence[float] | Categories | None, scheme: str | None, given: Forecasts
) -> Categories | None:
    if scheme == "quartile" and text not in (None, "enso"):
        raise InputError("quartiles are categories of their own; leave `categories=` out")
    if text is None:
        carried = {stated_categories(f) for f in given.values() if "edges" in f.coords}
        return carried.pop() if len(carried) == 1 else ENSO
    if isinstance(text, Categories):
        return text
    if isinstance(text, str) and text in _NAMED_CATEGORIES:
        return _NAMED_CATEGORIES[text]
    try:
        edges = tuple(float(edge) for edge in separated(text))
    except ValueError:
        raise InputError(
            f"`categories={text}`: use enso, strength, none or edges as -1,1"
        ) from None
    return Categories(tuple(f"class_{k + 1}" for k in range(len(edges) + 1)), edges, decimals=None)
