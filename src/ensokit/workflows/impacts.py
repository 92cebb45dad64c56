"""What ENSO means for an outcome, from the best data at hand, as ``ensokit impacts`` gives it."""

from pathlib import Path
from typing import Unpack, cast

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, note, reading
from ensokit.core.indices import INDICES, index_called
from ensokit.core.options import InputOptions, ReadOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.grids.boxes import Box, Point
from ensokit.grids.cluster import computing
from ensokit.grids.coordinates import at_point, is_grid
from ensokit.grids.weights import crop
from ensokit.impacts.analysis import ImpactOptions, enso_impacts
from ensokit.impacts.enso import as_issued, seasonal_index
from ensokit.impacts.outcomes import OutcomeLike
from ensokit.impacts.result import Impacts
from ensokit.outlook.result import Outlook
from ensokit.store.sources import SOURCES
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs
from ensokit.workflows.outlook import best_outlook, past_forecasts


class RunImpactsOptions(InputOptions, ImpactOptions):
    """What the files do not say, and the options of the analysis."""


@keeps_notes
def run_impacts(
    outcome: "Input | OutcomeLike",
    *,
    place: str | None = None,
    at: Point | None = None,
    region: str | Box | None = None,
    obs: "Input | None" = None,
    forecast: "Input | None" = None,
    issue: str | None = None,
    predictor: "Inputs | None" = None,
    scheduler: str | None = None,
    **options: Unpack[RunImpactsOptions],
) -> Impacts:
    """What ``ensokit impacts`` gives: the `enso_impacts` of a file or of stored data.

    Parameters
    ----------
    outcome
        An array, a table, a file for `read_outcome`, the stored grid ``rain`` or
        ``temperature``, or the built-in ``us_rain``.
    place, at, region
        One place by its name; or of a grid, the cell at ``17.8S,31.0E`` or a box such as
        ``35S:10S,10E:40E``.
    obs
        A file or data set of a Niño index. By default ONI, or the index of ``forecast``.
    forecast
        A file or data set of forecasts of the index, such as ``cpc``; or an `Outlook`, by default
        `best_outlook`, whose track record comes from the outlooks of all earlier months.
    issue
        The month of the forecast, as ``2015-09``. By default the newest. With it, the odds know
        only the outcome's months before it; without it, the whole file.
    predictor
        One or more stored indices or files, such as ``dmi``, to use beside ENSO.
    scheduler
        The address of a dask.distributed cluster on which to work through a large grid.
    **options
        Those of `enso_impacts`, such as ``season``, ``below`` or a trigger's ``probability``. Also
        what the outcome's file does not say, such as ``variable="Maize"`` or ``missing=0``; and,
        with ``obs_``, what ``obs`` does not.

    Examples
    --------
    >>> found = ek.run_impacts("us_rain", place="Florida 4", season="DJF", issue="2015-06")
    >>> found.tables()["odds"]["year"].tolist()
    [2016]
    """
    asked = {k: v for k, v in options.items() if k in ImpactOptions.__annotations__}
    read = file_options({k: v for k, v in options.items() if k not in asked})
    values = _outcome(outcome, place, at, region, read)
    newest = _given_forecast(forecast, issue)
    aim = None if newest is None else index_called(newest["target_index"].values[-1])
    usual = "roni" if aim and aim.relative else "oni"
    with observation_options(options) as obs_read:
        observed = inputs.series(usual if obs is None else obs, **obs_read)
    observed = seasonal_index(observed)
    if forecast is None:
        newest = _own_outlook(observed, issue)
    is_own = forecast is None or isinstance(forecast, Outlook)
    earlier = past_forecasts(_key(observed)) if is_own and newest is not None else newest
    predictors = {} if predictor is None else _predictors(predictor)
    with reading(describe(values).source), computing(scheduler, None):
        return enso_impacts(
            values,
            observed,
            forecast=newest,
            past_forecasts=earlier,
            issue=issue,
            predictors=predictors,
            **cast(ImpactOptions, asked),
        )


def _predictors(specs: Inputs) -> dict[str, xr.DataArray]:
    """Each predictor's series, by the name that sentences call it."""
    found = {}
    for name, (spec, *others) in inputs.by_name([specs]).items():
        if others:
            raise InputError(f"`predictor=` has {name} twice; give each a name of its own")
        series, stored = inputs.series(spec), inputs.stored_name(spec)
        if stored and stored[0] == name.lower() and stored[0] in SOURCES:
            name = SOURCES[stored[0]].title
        elif name.startswith("forecast") and not isinstance(spec, str):
            name = str(series.name)
        found[name] = series
    return found


def _outcome(
    spec: "Input | OutcomeLike",
    place: str | None,
    at: Point | None,
    region: str | Box | None,
    options: ReadOptions,
) -> xr.DataArray:
    values = inputs.outcome(spec, place, options)
    with reading(inputs.label(spec)):
        if at is not None and region is not None:
            raise InputError("give a point with `at=` or a box with `region=`, not both")
        if (at is not None or region is not None) and not is_grid(values):
            raise InputError("`at=` and `region=` are for a grid; name a place with `place=`")
        if at is not None:
            return at_point(values, at)
        return values if region is None else crop(values, region)


def _given_forecast(spec: "Input | None", issue: str | None) -> xr.Dataset | None:
    """The forecast that was named, as it stood in the month ``issue``, which it must have."""
    if spec is None:
        return None
    if isinstance(spec, Outlook):
        forecast = _forecast_of(spec)
    else:
        forecast = labelled(inputs.forecast(spec), source=Path(inputs.label(spec)).name)
    if forecast.sizes.get("model", 1) > 1:
        raise InputError("it holds several models; give one forecast, such as cpc or iri")
    return forecast if issue is None else as_issued(forecast, issue)


def _forecast_of(outlook: Outlook) -> xr.Dataset:
    return labelled(outlook.forecast(), source=f"ensokit's outlook ({outlook.settings.model})")


def _own_outlook(observed: xr.DataArray, issue: str | None) -> xr.Dataset | None:
    """The outlook of the observed index. The relation and its track record can do without one."""
    index = _key(observed)
    try:
        if index not in ("oni", "roni"):
            raise InputError("only ONI and RONI are forecast")
        return _forecast_of(best_outlook(issue=issue, index=None if index == "oni" else index))
    except InputError as error:
        if issue is not None:
            raise
        note(f"There are no odds without a `forecast=`, since there is no outlook: {error}.")
        return None


def _key(observed: xr.DataArray) -> str:
    return (describe(observed).index or INDICES["oni"]).key
