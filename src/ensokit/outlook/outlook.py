"""One issue's forecast, what follows from it, and how far to trust it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from importlib.metadata import version

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Seed
from ensokit.core.categories import STRENGTH
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, caption, each_series, select
from ensokit.forecasting.choice import ModelLike
from ensokit.forecasting.hindcast import LAST_LEAD, forecast_labels
from ensokit.forecasting.observations import Observations, as_observations, require_phases
from ensokit.forecasting.protocol import Inputs, Model, Past, public_at, required_inputs
from ensokit.indices.definitions import CPC, Definition, defined_anomalies, find_definition
from ensokit.indices.sst import ANOMALY_RANGE
from ensokit.outlook import comparison
from ensokit.outlook.analogues import analogues
from ensokit.outlook.checksums import checksums
from ensokit.outlook.events import HISTORY, events, passing, trajectories
from ensokit.outlook.history import History, Issued, by_lead, choices
from ensokit.outlook.result import Outlook
from ensokit.outlook.state import inputs_table, observed_months, state
from ensokit.outlook.track_record import recent, track_record

MEMBERS = 20_000
MOST_VALUES = 20  # whose chance of being passed is given
_OTHER_INDEX = {"nino34": "rnino34", "rnino34": "nino34"}


@keeps_notes
def outlook(
    observed: "SeriesLike | xr.Dataset",
    *,
    issue: str | None = None,
    inputs: Inputs | None = None,
    target: str | None = None,
    model: ModelLike | None = None,
    readings: Sequence[xr.DataArray] = (),
    delays: Mapping[str, timedelta] | None = None,
    definition: Definition | str | None = None,
    indicators: Sequence[xr.DataArray] = (),
    official: Sequence[xr.Dataset] = (),
    beyond: float | Sequence[float] = (),
    seed: Seed = 0,
) -> Outlook:
    """The outlook of one month, from nothing that was not public then.

    Parameters
    ----------
    observed, inputs, target, readings, delays
        As for `hindcast`. The target must be a Niño index. With both ``nino34`` and ``rnino34``,
        the other is forecast too.
    issue
        The month, as ``2015-06``. By default the newest that any reading or plume allows.
    model
        A `Model`, or the name of a built-in one. By default `Consolidated`, with the plume
        and every ensemble among the inputs, if one of them has a forecast of that month or the
        one before; else `Multivariate`.
    definition
        What counts as an event: a `Definition` or an agency's name. By default CPC's rule, on
        whichever Niño index is given.
    indicators
        Anomalies to quote as the state of ocean and atmosphere, named as in ``state.csv`` and
        titled by any ``long_name``. They move no forecast.
    official
        CPC's chances of the phases and of the strengths, and its percentiles, to set beside the
        outlook.
    beyond
        Values in °C, to give the chance of passing each, as is done for the records. A negative
        one is passed from above.
    seed
        The seed of the trajectories in which events are counted.

    Examples
    --------
    >>> result = ek.outlook(ek.load("nino34"), issue="1997-07", model="ar2")
    >>> result.findings()["outlook"]
    'El Niño is likeliest from Jun–Aug 1997 (over 99%) to ...'
    """
    rule = find_definition(definition)
    if target is None and rule.region != CPC.region:
        target = rule.region
    indicators = each_series(indicators)
    official = [official] if isinstance(official, xr.Dataset) else official
    observations = as_observations(observed, target, inputs, readings, delays)
    if rule != CPC:
        _check_defined(observations.target, rule)
    models = choices(model, observations)
    history = History(models, observations, rule)
    issued = history.requested(issue)
    name, past = issued.model_name, issued.past
    known = select(observations.target, f":{months.label(past.issue - 1)}")
    if rule == CPC:
        require_phases(known)

    data = _forecast(issued, rule, _values_to_pass(beyond), seed)
    with collect_notes():  # they would be about earlier months, not about this outlook
        context = [_previous(history, past.issue)]
        last_year = recent(history, issued)
        context.append(track_record(history, issued))
    context.append(comparison.parts(issued, rule))
    other = _OTHER_INDEX.get(observations.names[0])
    if rule == CPC and other in observations.names:
        beside = as_observations(observed, other, inputs, readings, delays)
        context.append(_other_index(models, beside, past.issue))
    if rule == CPC:
        context.append(comparison.official(official, past.issue))
    for part in context:
        data = data.merge(part, join="left", compat="no_conflicts", combine_attrs="no_conflicts")

    if issue is not None:
        indicators = [series.isel(public_at(past.issue, series)) for series in indicators]
    start = past.bridged() if required_inputs(models[name]) else past
    tables = {
        "state": state(indicators, observations, past),
        "observed": observed_months(start),
        "recent": last_year,
        "sources": inputs_table(models[name], start, _long_names(observed)),
        **comparison.blend_tables(issued),
        "checksums": checksums(observations, past),
    }
    defaults = {"newest": int(issue is None), "chosen": int(model is None)}
    unused = comparison.unused_sources(next(iter(models.values())), issued)
    data = data.assign_attrs(defaults, observations=caption(known), version=version("ensokit"))
    data = data.assign_attrs(unused_sources=json.dumps(unused))
    return Outlook(data).with_tables({key: table for key, table in tables.items() if len(table)})


def _values_to_pass(beyond: float | Sequence[float]) -> list[float]:
    values = np.ravel(beyond).astype(float).tolist()
    if len(values) > MOST_VALUES or not all(0 < abs(value) < ANOMALY_RANGE[1] for value in values):
        raise InputError(f"`beyond=` takes up to {MOST_VALUES} anomalies in °C, such as 3 or -1.5")
    return list(values)


def _long_names(observed: object) -> dict[str, str]:
    series = observed.items() if isinstance(observed, xr.Dataset) else []
    return {str(name): one.attrs["long_name"] for name, one in series if "long_name" in one.attrs}


def _check_defined(target: xr.DataArray, definition: Definition) -> None:
    """Refuse another region's series, and full values that a model would put on another base."""
    defined_anomalies(target, definition)
    if describe(target).quantity == "absolute" and definition.base != CPC.base:
        raise InputError(
            f"this definition's base is {definition.base}; give anomalies on that base, "
            "or use ek.best_outlook, which makes them"
        )


def _forecast(
    issued: Issued, definition: Definition, beyond: list[float], seed: Seed
) -> xr.Dataset:
    """The seasons, their events and their analogues, labelled as what they are."""
    name, past, seasons = issued.model_name, issued.past, issued.seasons
    history = definition.smoothed(past.values[:, 0])
    if np.isnan(history[-12 - definition.smoothing :]).all():
        raise InputError("an outlook starts from a whole season in the last year; fill the gaps")
    if seasons.leads[-1] < definition.duration:
        raise InputError(
            f"an episode lasts {definition.duration} seasons, and this forecast ends at lead "
            f"{seasons.leads[-1]}; choose another `model=` or a shorter `duration=`"
        )
    data = by_lead(issued, definition.categories, past.issue)
    strengths = definition.strengths or definition.categories
    data["strength_probability"] = ("lead", "strength"), seasons.probabilities(strengths)
    data["history"] = xr.DataArray(
        history[-HISTORY:], {"time": months.stamps(past.time[-HISTORY:])}
    )
    if definition.smoothing > 1 and -1 in seasons.leads:
        data["under_way"] = data["quantile"].sel(lead=-1, drop=True)
    data = data.sel(lead=slice(0, LAST_LEAD))
    paths, time = trajectories(seasons, past, MEMBERS, seed, definition)
    data.update(analogues(past, data["lead"].values, definition))
    data = events(paths, time, past.issue, definition).merge(data, compat="no_conflicts")
    records = [np.nanargmin(history), np.nanargmax(history)]
    to_pass = list(dict.fromkeys([*history[records], *beyond]))
    data = data.merge(
        passing(paths, time - past.issue, to_pass), compat="no_conflicts", join="left"
    )
    if not definition.strengths:
        data = data.drop_dims("strength")
    if definition != CPC:
        data = data.assign_attrs(own_definition=json.dumps(asdict(definition)))
    return data.assign_attrs(
        _labels(past, definition),
        source="ensokit outlook",
        issue=months.label(past.issue),
        late=int(past.months_late[0]),
        model=name,
        extremes=history[records],
        extreme_seasons=" ".join(map(months.label, past.time[records])),
        record_start=months.label(past.time[np.isfinite(history)][0]),
    )


def _labels(past: Past, definition: Definition) -> dict[str, str | int]:
    """What the forecast is of. Means of other lengths, and ICEN, have names of their own."""
    index = past.description.index
    labels = forecast_labels(past.description, 3 if definition.smoothing == 3 else 1)
    if index and (defined := definition.index_of(index)) != index.averaged(definition.smoothing):
        labels["target_index"] = defined.key
    if definition.smoothing > 3:
        del labels["averaging"]
    return labels


def _previous(history: History, issue: int) -> xr.Dataset:
    """The newest earlier outlook, by lead from this issue."""
    issued = history.first(range(issue - 1, issue - 4, -1))
    if issued is None:
        return xr.Dataset()
    data = by_lead(issued, history.definition.categories, issue)[["mean", "probability"]]
    return _prefixed(data, "previous").assign_attrs(
        previous_model=issued.model_name, previous_issue=months.label(issued.past.issue)
    )


def _other_index(models: Mapping[str, Model], observations: Observations, issue: int) -> xr.Dataset:
    """The same issue's forecast of RONI beside ONI, or of ONI beside RONI."""
    try:
        issued = History(models, observations).issued(issue)
    except InputError:  # too short a record
        issued = None
    if issued is None:
        note(f"{caption(observations.target)}, allows no outlook for {months.label(issue)}.")
        return xr.Dataset()
    index = forecast_labels(issued.past.description, 3)["target_index"]
    data = by_lead(issued, CPC.categories, issue)
    data["strength_probability"] = ("lead", "strength"), issued.seasons.probabilities(STRENGTH)
    data = _prefixed(data, "other")
    return data.assign_attrs(other_index=index, other_model=issued.model_name)


def _prefixed(data: xr.Dataset, prefix: str) -> xr.Dataset:
    return data.rename({name: f"{prefix}_{name}" for name in data.data_vars})
