"""A user's own additions to the report, read and checked before any work is done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes, reading
from ensokit.core.forecasts import as_forecast
from ensokit.core.options import InputOptions, file_options, observation_options
from ensokit.core.series import SeriesLike, as_series
from ensokit.ensembles.members import as_ensemble
from ensokit.impacts.result import Impacts
from ensokit.indices.sst import in_celsius
from ensokit.io.declarations import read_each, refuse_options
from ensokit.workflows import inputs
from ensokit.workflows.impacts import run_impacts
from ensokit.workflows.report.choices import USUAL, OutlookChoices

AGENCIES = {"CPC": "cpc", "IRI": "iri"}
RIVALS = "climatology", "persistence", "ar2", "plume", "cpc", "iri"  # on the leaderboard
_OF_FORECASTS = "index", "averaging", "lead_convention"


@dataclass(frozen=True)
class Additions:
    """A series to study, forecasts to score, ensembles to diagnose and impacts, with notes.

    ``choices`` say which outlook the page is about.
    """

    series: xr.DataArray | None
    forecasts: Mapping[str, xr.Dataset]
    ensembles: Mapping[str, xr.Dataset]
    impacts: Impacts | None
    choices: OutlookChoices
    notes: Sequence[str]

    @property
    def sources(self) -> list[str]:
        given = self.series, *self.forecasts.values(), *self.ensembles.values()
        sources = [describe(data).source for data in given if data is not None]
        sources += [] if self.impacts is None else [self.impacts.settings.source]
        return [source or "an array" for source in sources]


def checked_additions(
    series: "SeriesLike | None" = None,
    forecasts: Mapping[str, xr.Dataset] = {},
    ensembles: Mapping[str, xr.Dataset] = {},
    impacts: Impacts | None = None,
    choices: OutlookChoices = USUAL,
) -> Additions:
    """Additions from data. What no further data could make fit for the page is refused."""
    for name, ensemble in ensembles.items():
        with reading(name), collect_notes():  # its diagnosis gives them
            as_ensemble(ensemble)
    anomalies = {name: _anomaly_forecast(name, forecast) for name, forecast in forecasts.items()}
    with collect_notes() as notes:
        series = None if series is None else as_series(series)
    if series is not None and series.ndim > 1:
        raise InputError(
            "there are many series, and the report takes one; select it, or study them all with "
            "`ensokit evolution`",
            describe(series).source,
        )
    if impacts is not None and not isinstance(impacts, Impacts):
        raise InputError("`impacts=` takes the result of ek.run_impacts or ek.enso_impacts")
    notes += impacts.notes if impacts else []
    return Additions(series, anomalies, ensembles, impacts, choices, notes)


def read_additions(
    series: str | None = None,
    forecast: Sequence[str] = (),
    ensemble: Sequence[str] = (),
    impacts: str | None = None,
    of_impacts: Mapping[str, Any] = {},
    choices: OutlookChoices = USUAL,
    **options: Unpack[InputOptions],
) -> Additions:
    """Additions from files, each forecast and ensemble as ``[NAME=]FILE``.

    ``of_impacts`` are options of `run_impacts`. The ``obs_`` options describe the series, or else
    the index behind the impacts. The others describe the outcome, or else the forecasts and
    ensembles; where there are both, only `_OF_FORECASTS` go to these. A series that is the only
    file takes either kind.
    """
    read = file_options(options)
    has_forecasts = bool(forecast or ensemble or choices.add)
    if of_impacts and not impacts:
        option = next(iter(of_impacts)).replace("forecast", "impacts_forecast")
        raise InputError(f"`{option}=` applies to an outcome; give its file as `impacts=`")
    if not (series or has_forecasts or impacts):
        refuse_options(read, list(read), "no file of your own is given")
    for_outcome: dict[str, Any] = {}
    if impacts:
        for_outcome = {k: v for k, v in read.items() if not (has_forecasts and k in _OF_FORECASTS)}
        read = file_options({k: v for k, v in read.items() if k not in for_outcome})
    with observation_options(options) as obs_read, collect_notes() as notes:
        if series:
            own_series = inputs.series(series, **(obs_read if has_forecasts else read | obs_read))
        elif "obs" in of_impacts:
            for_outcome |= {f"obs_{name}": value for name, value in obs_read.items()}
        else:
            refuse_options(obs_read, list(obs_read), "no `series=` is given")
    forecast_files, ensemble_files = inputs.by_name(forecast), inputs.by_name(ensemble)
    added_files = inputs.by_name([choices.add]) if choices.add else {}
    readers: list[Callable[..., Any]] = []
    readers += [partial(inputs.forecast, *files) for files in forecast_files.values()]
    readers += [partial(inputs.ensemble, *files) for files in ensemble_files.values()]
    readers += [partial(inputs.ensemble, *files) for files in added_files.values()]
    with collect_notes() as forecast_notes:
        found = iter(read_each(lambda reader, suited: reader(**suited), readers, read))
    forecasts = {name: next(found) for name in forecast_files}
    ensembles = {name: next(found) for name in ensemble_files}
    choices = replace(choices, add={name: next(found) for name in added_files} or None)
    with collect_notes():  # the result keeps them
        outcome = impacts_of(impacts, choices, **of_impacts, **for_outcome) if impacts else None
    own = checked_additions(own_series if series else None, forecasts, ensembles, outcome, choices)
    return replace(own, notes=[*notes, *forecast_notes, *own.notes])


def impacts_of(outcome: str, choices: OutlookChoices, **options: Any) -> Impacts:
    """`run_impacts` with the report's own outlook, unless another forecast or index is named."""
    if not options.keys() & {"forecast", "obs"}:
        with collect_notes():  # they are not about the outcome, and the page gives them
            # An `Outlook` of other sources would get no track record; their past forecasts do.
            is_usual = not (choices.add or choices.without)
            options["forecast"] = choices.outlook() if is_usual else choices.past()
    return run_impacts(outcome, issue=choices.issue, **options)


def _anomaly_forecast(name: str, forecast: xr.Dataset) -> xr.Dataset:
    if name in (*AGENCIES, "ensokit", *RIVALS):
        raise InputError(f"the report has its own {name}; give your forecast another name")
    with reading(name):
        forecast = as_forecast(forecast)
        if _holds_full_values(forecast):
            raise InputError(
                "these are full values, and the report takes anomalies; give hindcasts as "
                "`ensemble=`, or remove their climatology (ek.ensemble_anomalies)"
            )
    return forecast


def _holds_full_values(forecast: xr.Dataset) -> bool:
    stated = describe(forecast)
    values = forecast.get("mean", forecast.get("members"))
    if values is not None and stated.index and stated.index.is_sst:
        stated = describe(in_celsius(labelled(values, stated)))
    return values is not None and stated.quantity == "absolute"
