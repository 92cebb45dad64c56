"""What ENSO means for an outcome, from the best data at hand, as ``ensokit impacts`` gives it."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Unpack, cast

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, note, reading
from ensokit.core.indices import INDICES, index_called
from ensokit.core.options import InputOptions, ReadOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.grids.areas import Areas
from ensokit.grids.boxes import Box, Point
from ensokit.grids.cluster import computing
from ensokit.grids.coordinates import at_point, is_grid
from ensokit.grids.weights import crop
from ensokit.impacts.analysis import ImpactOptions, enso_impacts
from ensokit.impacts.districts import with_borders
from ensokit.impacts.enso import as_issued, seasonal_index
from ensokit.impacts.outcomes import OutcomeLike
from ensokit.impacts.result import Impacts
from ensokit.io.areas import read_areas
from ensokit.io.files import FilePath
from ensokit.io.outcomes import at_place
from ensokit.outlook.result import Outlook
from ensokit.store import builtin
from ensokit.store.sources import SOURCES
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs
from ensokit.workflows.outlook import best_outlook, past_forecasts

SAME_FORECAST = 0.005  # °C
COUNTRIES = "countries"  # as `areas`: the built-in borders


class RunImpactsOptions(InputOptions, ImpactOptions):
    """What the files do not say, and the options of the analysis."""


@keeps_notes
def run_impacts(
    outcome: "Input | OutcomeLike",
    *,
    place: str | None = None,
    at: Point | None = None,
    region: str | Box | None = None,
    areas: "FilePath | Areas | None" = None,
    area_name: str | None = None,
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
        One place by its name; or of a grid, a country, the cell at ``17.8S,31.0E`` or a box such
        as ``35S:10S,10E:40E``.
    areas, area_name
        Districts over which a grid is averaged: a GeoJSON file, a shapefile, Shapely polygons by
        name, or the built-in ``countries``; and the file's property that names them.
    obs
        A file or data set of a Niño index. By default ONI, or the index of ``forecast``.
    forecast
        A file or data set of forecasts of the index, such as ``cpc``; or an `Outlook`, by default
        `best_outlook`, whose track record comes from the outlooks of all earlier months. An outlook
        of another model has none.
    issue
        The month of the forecast, as ``2015-09``. By default the newest. With it, the odds know
        only the outcome's months before it; without it, the whole file.
    predictor
        One or more stored indices or files, such as ``dmi``, to use beside ENSO.
        ``modes.csv:iod`` is one variable of several.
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
    districts = _districts(areas, area_name)
    values, country = _outcome(outcome, None if districts else place, read)
    if country or (districts and place):
        districts = _one_of(districts or builtin.borders(), str(place))
    with reading(inputs.label(outcome)):
        values = _part_of_grid(values, at, region, has_areas=districts is not None)
    newest = _given_forecast(forecast, issue)
    aim = None if newest is None else index_called(newest["target_index"].values[-1])
    usual = "roni" if aim and aim.relative else "oni"
    with observation_options(options) as obs_read:
        observed = inputs.series(usual if obs is None else obs, **obs_read)
    observed = seasonal_index(observed)
    if forecast is None:
        newest = _own_outlook(observed, issue)
    is_own = forecast is None or isinstance(forecast, Outlook)
    earlier = _earlier_outlooks(newest, observed) if is_own and newest is not None else newest

    predictors = {} if predictor is None else _predictors(predictor)
    with reading(describe(values).source or inputs.label(outcome)), computing(scheduler, None):
        found = enso_impacts(
            values,
            observed,
            forecast=newest,
            past_forecasts=earlier,
            issue=issue,
            areas=districts,
            predictors=predictors,
            **cast(ImpactOptions, asked),
        )
    return Impacts(with_borders(found.data, builtin.borders())) if found.has_maps else found


def _predictors(specs: Inputs) -> dict[str, xr.DataArray]:
    """Each predictor's series, by the name that sentences call it."""
    found = {}
    for given, spec in inputs.each_named([specs]):
        variable = None
        if isinstance(spec, str) and ":" in spec and not Path(spec).exists():
            spec, _, variable = spec.rpartition(":")
        series = inputs.series(spec, variable=variable) if variable else inputs.series(spec)
        stored = inputs.stored_name(spec)
        is_whole_source = stored and stored[0] in SOURCES and not variable
        name = given or (
            SOURCES[stored[0]].title if stored and is_whole_source else str(series.name)
        )
        if name in found:
            raise InputError(f"`predictor=` has {name} twice; give each a name, as NAME=FILE")
        found[name] = series
    return found


def _outcome(
    spec: "Input | OutcomeLike", place: str | None, options: ReadOptions
) -> tuple[xr.DataArray, bool]:
    """The outcome at its ``place``; or a whole grid, and that the place is a country in it."""
    try:
        return inputs.outcome(spec, place, options.copy()), False
    except InputError:
        if place is not None:
            with suppress(InputError):
                if is_grid(whole := inputs.outcome(spec, None, options.copy())):
                    return whole, True
        raise


def _districts(spec: "FilePath | Areas | None", name: str | None) -> Areas | None:
    if isinstance(spec, str | PathLike) and (spec != COUNTRIES or Path(spec).exists()):
        return read_areas(spec, name)
    if name is not None:
        raise InputError("`area_name=` is a property of a file; give the file as `areas=`")
    return builtin.borders() if isinstance(spec, str | PathLike) else spec


def _one_of(areas: Areas, place: str) -> Areas:
    names = xr.DataArray(list(areas), {"place": list(areas)})
    name = at_place(names, place).item()
    return {name: areas[name]}


def _part_of_grid(
    values: xr.DataArray, at: Point | None, region: str | Box | None, *, has_areas: bool
) -> xr.DataArray:
    if (at is not None) + (region is not None) + has_areas > 1:
        raise InputError(
            "give only one of a point with `at=`, a box with `region=`, and borders with `areas=` "
            "or `place=`"
        )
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
    elif isinstance(spec, str | PathLike):
        forecast = labelled(inputs.forecast(spec), source=Path(spec).name)
    else:
        forecast = inputs.forecast(spec)
    if forecast.sizes.get("model", 1) > 1:
        raise InputError("it holds several models; give one forecast, such as cpc or iri")
    return forecast if issue is None else as_issued(forecast, issue)


def _forecast_of(outlook: Outlook) -> xr.Dataset:
    return labelled(outlook.forecast(), source=f"ensokit's outlook ({outlook.settings.model})")


def _earlier_outlooks(newest: xr.Dataset, observed: xr.DataArray) -> xr.Dataset:
    """The usual outlook's past forecasts, if ``newest`` is one of them; else only itself."""
    past = past_forecasts(_key(observed))
    difference = abs(past["mean"] - newest["mean"])
    if difference.count() and difference.max() < SAME_FORECAST:
        return past
    note(
        "This outlook is not of the usual model and data, so the odds have no track record with "
        "forecasts. For one, give the model's hindcast as `forecast=`."
    )
    return newest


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
