"""The outlook from the best data at hand, and what it would have been in every month since 1970."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

import xarray as xr

from ensokit.benchmark.copies import snapshot
from ensokit.benchmark.look_ahead import look_ahead
from ensokit.core import months
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.options import ObsOptions, observation_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import caption, last_month, on_months
from ensokit.core.watching import watching
from ensokit.forecasting import models
from ensokit.forecasting.choice import ModelLike, as_model, is_built_in, model_name, running
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Model
from ensokit.indices.definitions import CPC, Definition, find_definition
from ensokit.outlook.history import History, choices, newest_issue
from ensokit.outlook.outlook import outlook
from ensokit.outlook.result import Outlook
from ensokit.outlook.track_record import YEARS
from ensokit.store import manifest
from ensokit.store.cache import cached
from ensokit.store.stored import available
from ensokit.workflows import inputs
from ensokit.workflows.definitions import definition_anomalies
from ensokit.workflows.ensembles import (
    AddOptions,
    added_ensembles,
    identity,
    left_out_sources,
    of_observations,
    with_ensembles,
)
from ensokit.workflows.forecast_data import (
    ForecastData,
    forecast_data,
    forecast_index,
    stored_indicators,
    stored_readings,
)
from ensokit.workflows.inputs import Input, Inputs

FIRST_ISSUE = "1970-01"  # of `past_forecasts`


@keeps_notes
def best_outlook(
    *,
    issue: str | None = None,
    index: str | None = None,
    model: ModelLike | None = None,
    obs: "Input | None" = None,
    add: "Inputs | None" = None,
    without: str | Sequence[str] | None = None,
    definition: str | Definition | None = None,
    region: str | None = None,
    threshold: float | str | None = None,
    smoothing: int | None = None,
    duration: int | None = None,
    classes: str | None = None,
    beyond: float | Sequence[float] | None = None,
    seed: int = 0,
    **options: Unpack[AddOptions],
) -> Outlook:
    """What ``ensokit outlook`` gives: the `outlook` from the stored data, or from a file.

    The last outlook from the store is kept there until the data, the options or the code change.

    Parameters
    ----------
    issue
        The month, as ``2015-06``. By default the newest that any reading or plume allows.
    index
        ``oni`` or ``roni``. By default ONI, or the index in ``obs``.
    model
        As for `outlook`. By default the best that the data allow. The plume forecasts
        CPC's indices, so with a file in ``obs`` it is used only if it is asked for.
    obs
        A file or data set of a monthly Niño index, with any predictors.
    add
        Ensembles with hindcasts for ``consolidated`` to blend in: files, arrays or stored names.
        ``NAME=FILE`` or a mapping names each, and files of one name are joined.
    without
        ``plume`` or ``nmme``, which otherwise join the stored Niño 3.4 if they are at hand.
    definition, region, threshold, smoothing, duration, classes
        What counts as an event, and so which index is forecast; see `find_definition`.
    beyond
        Values in °C, to give the chance of passing each.
    seed
        The seed of the trajectories in which events are counted.
    **options
        What ``obs`` does not say, such as ``obs_variable`` or ``obs_units``, and what an added
        ensemble does not, such as ``variable`` or ``lead_convention``.

    Examples
    --------
    >>> ek.best_outlook(issue="1998-02", model="ar2").findings()["state"]
    'In Nov–Jan 1997/98, ONI was +2.4 °C, in the very strong El Niño range. ...'
    """
    rule = find_definition(definition, region, threshold, smoothing, duration, classes=classes)
    is_stored = inputs.is_current_record(obs)
    usual = models.BEST_FIRST if is_stored or add else ["multivariate"]
    wanted = [as_model(one) for one in (usual if model is None else [model])]
    ensembles, without = added_ensembles(add, wanted, options), left_out_sources(without)
    if model is None and not is_stored:  # a file stands alone, so the plume is not loaded
        wanted = wanted[-1:]
    index = forecast_index(index)

    def gather() -> ForecastData:
        if (rule.region, rule.base) == (CPC.region, CPC.base):
            data = forecast_data(wanted, obs=obs, index=index, **of_observations(options))
        elif index:
            raise InputError("this definition has an index of its own; leave out `index=`")
        else:
            data = defined_data(rule, wanted, obs, options)
        if not isinstance(wanted[0], Consolidated) and not ensembles:
            return data
        return with_ensembles(data, ensembles, without, is_stored=is_stored)

    def build() -> xr.Dataset:
        data = gather()
        run = partial(
            outlook,
            **data._asdict(),
            issue=issue,
            model=None if model is None else wanted[0],
            definition=rule,
            indicators=stored_indicators() if is_stored else [],
            official=_official() if is_stored else [],
            beyond=() if beyond is None else beyond,
            seed=seed,
        )
        if model is None or is_built_in(wanted[0]):
            return run().data
        return _of_own_model(model, wanted[0], run, as_observations(*data))

    if obs is not None:
        return Outlook(build().assign_attrs(given=inputs.label(obs)))
    if not all(map(is_built_in, wanted)):  # nothing would tell when its code changes
        return Outlook(build())
    stated = {name: value for name, value in options.items() if value is not None}
    choice = issue, index, model, rule, beyond, seed, stated
    key = manifest.entries(), choice, identity(ensembles), without
    return Outlook(cached("outlook-roni" if index == "roni" else "outlook-oni", key, build))


def _of_own_model(
    given: ModelLike, model: Model, run: Callable[[], Outlook], observations: Observations
) -> xr.Dataset:
    """The outlook by a user's model, with any reason why it did not pass `check_look_ahead`."""
    name, unfitted = model_name(given), snapshot(model)
    with running(name), watching() as opened:
        result = run()
    possible = observations.possible_issues(model)
    of_record = possible[(possible <= result.issue) & (possible >= result.issue - 12 * YEARS)]
    code = given if isinstance(given, str) else None
    check = look_ahead(unfitted, observations, of_record, code, opened)
    named = {"model", "previous_model", "other_model"} & result.data.attrs.keys()
    reason = "" if check.verdict == "passed" else check.reason
    return result.data.assign_attrs(dict.fromkeys(named, name), look_ahead=reason)


def past_forecasts(
    index: str = "oni",
    *,
    since: str = FIRST_ISSUE,
    add: "Inputs | None" = None,
    without: str | Sequence[str] | None = None,
    **options: Unpack[AddOptions],
) -> xr.Dataset:
    """The outlook's forecast of ``oni`` or ``roni`` at every issue from ``since``, by `History`.

    The other arguments are those of `best_outlook`.
    """
    wanted = [models.named(name) for name in models.BEST_FIRST]
    ensembles, without = added_ensembles(add, wanted, options), left_out_sources(without)

    def build() -> xr.Dataset:
        with collect_notes():  # they concern the newest months, which the outlook tells of
            data = forecast_data(wanted, index=index)
            observations = as_observations(
                *with_ensembles(data, ensembles, without, is_stored=True)
            )
            issues = range(months.ordinal(since), newest_issue(observations) + 1)
            forecasts = History(choices(None, observations), observations).forecasts(issues)
        if forecasts is None:
            raise InputError(f"{caption(observations.target)} allows no forecast")
        return labelled(forecasts, source="ensokit's outlook, rerun")

    key = manifest.entries(), since, identity(ensembles), without
    return cached(f"history-{index}-{since}", key, build)


def defined_data(
    rule: Definition, wanted: list[Model], obs: "Input | None", options: ObsOptions
) -> ForecastData:
    """A definition's monthly index: that in ``obs`` alone, or the stored one among the rest."""
    with observation_options(options) as read:
        series = definition_anomalies(rule, obs, **read)
    index = describe(series).index
    assert index
    if obs is not None:
        return ForecastData(series.to_dataset(name=index.key), index.key, {}, [], {})
    end = last_month(series)
    with collect_notes():  # they would be about Niño 3.4
        usual = forecast_data(wanted)
    others = usual.observed.drop_vars(index.key, errors="ignore")
    observed = on_months(others.merge(series.rename(index.key), join="outer"))
    readings, delays = stored_readings(index, end)
    delays |= {name: delay for name, delay in usual.delays.items() if name in observed}
    return ForecastData(observed, index.key, usual.inputs, readings, delays)


def _official() -> list[xr.Dataset]:
    held = available()
    with collect_notes():  # what was repaired long ago does not bear on an outlook
        names = "cpc", "cpc_strengths", "cpc_percentiles"
        return [inputs.forecast(name) for name in names if name in held]
