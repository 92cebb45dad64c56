"""The best data at hand for ensokit's own forecasts."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple, Unpack

import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import CELSIUS, Description, describe, labelled
from ensokit.core.errors import InputError, collect_notes, reading
from ensokit.core.indices import INDICES, Index
from ensokit.core.options import ObsOptions, ReadOptions, file_options, observation_options
from ensokit.core.series import caption, last_month, on_months
from ensokit.forecasting.nowcast.readings import converted, usual_offset
from ensokit.forecasting.observations import Delays, as_observations, require_phases
from ensokit.forecasting.protocol import Inputs, Model, all_inputs, required_inputs
from ensokit.indices.modes import sst_modes
from ensokit.io.declarations import refuse_options
from ensokit.io.labels import index_stated
from ensokit.store import manifest, stored, vintages
from ensokit.store.cache import cached
from ensokit.store.manifest import Entry
from ensokit.store.sources import SOURCES
from ensokit.store.stored import available, load
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input

GRID = "ersst_grid"


class ForecastData(NamedTuple):
    """Arguments for `hindcast` and `outlook`."""

    observed: xr.Dataset
    target: str | None
    inputs: Inputs
    readings: Sequence[xr.DataArray]
    delays: Delays


def forecast_data(
    wanted: Sequence[Model],
    *,
    obs: "Input | None" = None,
    index: str | None = None,
    **options: Unpack[ObsOptions],
) -> ForecastData:
    """A Niño index and its predictors, from ``obs`` or else the store, and the models' inputs.

    Stored data come with the store's other readings of the index; a file or a vintage stands alone.
    """
    index = forecast_index(index)
    at_hand = set(available())
    lacking = [set(required_inputs(model)) - at_hand for model in wanted]
    if all(lacking):
        raise InputError(
            f"this model needs the stored {min(lacking[0])}; run `ensokit data update`"
        )
    is_stored = inputs.is_current_record(obs)
    inputs_of = all_inputs if is_stored else required_inputs
    used = {name for model in wanted for name in inputs_of(model)}
    with collect_notes():  # the archives' repairs are for `data list`, not for every forecast
        others = {name: load(name) for name in sorted(used & at_hand)}
    with observation_options(options) as read:
        target = read.pop("variable", "rnino34" if index == "roni" else None)
        if obs is None:
            refuse_options(read, list(read), "stored data say what they are")
            observed, delays = stored_predictors()
        else:
            delays = {}
            observed, target = _given(obs, target, read)
        with reading("the stored data" if obs is None else inputs.label(obs)):
            observations = as_observations(observed, target)
            require_phases(observations.target)
    stated = observations.descriptions[0].index
    if index and stated and stated.averaged(3).key != index:
        raise InputError(
            f"`index={index!r}` cannot be forecast from {caption(observations.target)}"
        )
    readings: list[xr.DataArray] = []
    if stated and is_stored:
        ends = [last_month(observed[name]) for name in observations.readings]
        readings, reading_delays = stored_readings(stated, min(ends, default=months.today()))
        delays |= reading_delays
    return ForecastData(observed, observations.names[0], others, readings, delays)


def forecast_index(name: str | None) -> str | None:
    """``oni`` or ``roni``, under any of their names or those of their months."""
    if (index := index_stated(name)) is None:
        return None
    if index.averaged(3).key not in ("oni", "roni"):
        raise InputError(f"{name} cannot be forecast; say `index='oni'` or `index='roni'`")
    return index.averaged(3).key


def _given(obs: Input, target: str | None, read: ReadOptions) -> tuple[xr.Dataset, str | None]:
    """The series in ``obs``. If one is named as the target, the options say what that one is."""
    if target is None:
        return inputs.indices(obs, **read), None
    series = inputs.series(obs, **read | ReadOptions(variable=target))
    layout = file_options({name: read.get(name) for name in ("missing", "day_first", "columns")})
    return inputs.indices(obs, **layout).assign({series.name: series}), str(series.name)


def stored_predictors() -> tuple[xr.Dataset, dict[str, timedelta]]:
    """Niño 3.4 and the series that the best model takes, and the delays that they are given."""
    found = inputs.predictors(*(name for name, source in SOURCES.items() if source.predictor))
    if "tna" in found:
        found = found.rename(tna="tna_psl")
    if has_long_grid() or "sst_modes" in available():
        found = on_months(found.merge(stored_modes().drop_vars("nino34"), join="outer"))
    if "rnino34" in found:
        found["tropics"] = tropical_mean(found)
    # A model may count its months from the first, so none lies before the index's own.
    found = found.sel(time=slice(found["nino34"].dropna("time")["time"][0], None))

    files = {entry.name: entry for entry in vintages.at_hand()}
    delays = {}
    for name, series in found.drop_vars("nino34").items():
        entry = files.get(describe(series).source or "")
        if entry and (delay := SOURCES[entry.dataset].delay):
            delays[str(name)] = delay
    return found, delays


def tropical_mean(found: xr.Dataset) -> xr.DataArray:
    """The grid's tropical mean, and where that stops the one that the two indices imply.

    With no grid it is off by a fixed annual cycle, which a model's anomalies do not keep.
    """
    time = months.ordinals(found["time"].values)
    implied = found["nino34"].values - converted(found["rnino34"].values, time, INDICES["nino34"])
    if "tropics" not in found:
        stated = Description(quantity="absolute", averaging=1, units=CELSIUS)
        return labelled(xr.DataArray(implied, {"time": found["time"]}, "time"), stated)
    tropics = found["tropics"]
    in_grid = time <= last_month(tropics)
    offset = usual_offset((tropics.values - implied)[in_grid], time[in_grid])
    return tropics if offset is None else tropics.where(in_grid, implied + offset[time % 12])


def has_long_grid() -> bool:
    """Whether the user has stored an ERSST grid that is long enough to give predictors."""
    return vintages.is_whole(_grid_files())


def stored_modes() -> xr.Dataset:
    """The SST modes, ``tropics`` and ``nino34`` as full values; of a long stored grid if any."""
    if not has_long_grid():
        return inputs.indices("sst_modes")

    def build() -> xr.Dataset:
        grid = load(GRID)
        assert isinstance(grid, xr.DataArray)
        with collect_notes():  # that some of the boxes hold land
            return sst_modes(grid, "tropics", "nino34")

    return cached("modes", _grid_files(), build)


def stored_readings(index: Index, after: int) -> tuple[list[xr.DataArray], dict[str, timedelta]]:
    """The stored records of an index's region that reach past the month ``after``, and delays.

    Each version counts, even in an excerpt. OISST always does, since the plume starts from it.
    """
    entries = sorted(vintages.outranking(vintages.at_hand()), key=lambda entry: entry.last)
    newest = {(e.dataset, e.version): e for e in entries if SOURCES[e.dataset].reading}
    found = []
    with collect_notes():  # they were given at the import
        for entry in newest.values():
            # A season reaches a month past its centre.
            is_newer = months.ordinal(entry.last) + 1 > after
            if is_newer or entry.dataset in ("oisst", "weekly"):
                found += [(entry, series) for series in _of_region(entry, index)]
    if index.region == "nino34" and has_long_grid() and (_grid_months() > after).any():
        found.append((_grid_files()[-1], stored_modes()["nino34"]))
    delays = {entry.name: SOURCES[entry.dataset].delay or timedelta(0) for entry, _ in found}
    return [series.rename(entry.name) for entry, series in found], delays


def _grid_files() -> list[Entry]:
    return vintages.in_use(GRID, manifest.entries())


def _grid_months() -> Ints:
    return manifest.months_of(_grid_files())


def _of_region(entry: Entry, index: Index) -> list[xr.DataArray]:
    """A file's series of the region, if any: full values if they are many, else anomalies.

    Full values hold no base period that was chosen later, but need years to learn an offset from.
    """
    data = stored.record(entry)
    is_weekly = "week" in data.dims
    is_long = entry.months.size >= vintages.WHOLE_RECORD
    wanted = "absolute" if is_long and not is_weekly else "anomaly"
    found = []
    for series in data.values():
        own = describe(series).index
        if own and own.region == index.region:
            found.append(labelled(series, dataset="OISST") if is_weekly else series)
    return sorted(found, key=lambda series: describe(series).quantity != wanted)[:1]


def stored_indicators() -> list[xr.DataArray]:
    """Each indicator's records, by its name: the current ones, and any newer excerpts."""
    entries = vintages.outranking(vintages.at_hand())
    found = []
    for source in SOURCES.values():
        for series, title in source.indicators.items():
            key = ("weekly_" if source.kind == "weekly" else "") + series.removesuffix("_anom")
            columns = {source.name: series}
            for other in SOURCES.values():
                if source.kind == "series" and series in other.stands_in:
                    columns[other.name] = other.stands_in[series]
            units = source.holds[series].units if series in source.holds else CELSIUS
            for record in _newest_records(entries, columns):
                record = labelled(record, units=describe(record).units or units).rename(key)
                found.append(record.assign_attrs(long_name=title, comment=source.meaning))
    return found


def _newest_records(entries: list[Entry], columns: dict[str, str]) -> Iterator[xr.DataArray]:
    """A column of each data set's current file, and of any file that reaches further."""
    for dataset, column in columns.items():
        held = [entry for entry in entries if entry.dataset == dataset]
        if not held:
            continue
        current = vintages.current(held)
        for entry in [current, *(entry for entry in held if entry.last > current.last)]:
            with collect_notes():  # they were given at the import
                data = stored.record(entry)
            if column in data:
                yield data[column]
