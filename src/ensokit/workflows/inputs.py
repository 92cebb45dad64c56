"""What an input means: a file, a stored ``name`` or ``name@vintage``, or data in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar, Unpack

import pandas as pd
import xarray as xr

from ensokit.core.arrays import Labelled
from ensokit.core.description import describe, main_index
from ensokit.core.errors import InputError, collect_notes, note, reading
from ensokit.core.forecasts import as_forecast
from ensokit.core.indices import INDICES, index_called
from ensokit.core.joining import join
from ensokit.core.options import ReadOptions
from ensokit.core.result import Result
from ensokit.core.series import as_series, last_month, on_months
from ensokit.grids.coordinates import is_grid
from ensokit.impacts.outcomes import OutcomeLike, outcome_array
from ensokit.io.choice import choose, choose_name
from ensokit.io.declarations import (
    TABLE_OPTIONS,
    declared,
    read_each,
    refuse_options,
    with_declarations,
)
from ensokit.io.files import FilePath
from ensokit.io.outcomes import at_place, read_outcome
from ensokit.io.read import as_indices, main_series, read_forecast, read_indices, read_series
from ensokit.store.sources import SOURCES
from ensokit.store.stored import NAMES, OUTCOMES, available, is_built_in, load_file

Input: TypeAlias = "FilePath | xr.DataArray | xr.Dataset | pd.Series[Any] | pd.DataFrame | Result"
Inputs: TypeAlias = "Input | Sequence[Input] | Mapping[str, Input]"
TABLE = "table"  # the source of a DataFrame
T = TypeVar("T")


def label(spec: object) -> str:
    """What a message calls an input."""
    return str(spec) if isinstance(spec, str | PathLike) else "the data given"


def series(spec: "Input | None" = None, **options: Unpack[ReadOptions]) -> xr.DataArray:
    """One series; by default the best monthly Niño 3.4 at hand."""
    spec = "nino34" if spec is None else spec
    if isinstance(spec, pd.DataFrame):
        return _from_table(spec, partial(read_series, **options))
    if not isinstance(spec, str | PathLike):
        return main_series(_series_of(spec), options)
    if not (name := stored_name(spec)):
        return read_series(spec, **options)
    data, main = _monthly(*name)
    with reading(spec):
        return _as_stored(choose(data.values(), options.get("variable") or main), options)


def observations(index: str | None, *, monthly: bool = False) -> xr.DataArray:
    """The best record at hand of the index that was forecast; by default, of Niño 3.4 or ONI."""
    target = index_called(index) or INDICES["nino34"]
    if target.region != "nino34":
        raise InputError(f"the forecasts are of {target.title}; give its record with `obs=`")
    return _main(target.averaged(1 if monthly else 3).key)


def observed_record(
    forecasts: Sequence[xr.Dataset | xr.DataArray],
    spec: "Input | None" = None,
    **options: Unpack[ReadOptions],
) -> xr.DataArray:
    """The observations to set beside forecasts: those in ``spec``, or the best at hand.

    Of a file with several series, the one of the forecasts' index is taken.
    """
    target = main_index(forecasts) or describe(forecasts[0]).index
    if spec is None and options.get("variable") is None:
        monthly = all(describe(forecast).averaging == 1 for forecast in forecasts)
        return _as_stored(observations(target.key if target else None, monthly=monthly), options)
    if target is None or options.get("variable") or options.get("index"):
        return series(spec, **options)
    names = [target.key, target.averaged(1).key, target.averaged(3).key]
    with suppress(InputError):
        main = series(spec, **options)
        if (describe(main).index or target).key in names:
            return main
    for name in names:
        with suppress(InputError):
            return series(spec, **options | ReadOptions(variable=name))
    return series(spec, **options)


def indices(spec: Input, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """Every series of an input."""
    if isinstance(spec, pd.DataFrame):
        return _from_table(spec, partial(read_indices, **options))
    if not isinstance(spec, str | PathLike):
        return as_indices(_series_of(spec), options)
    if not (name := stored_name(spec)):
        return read_indices(spec, **options)
    refuse_options(options, list(options), "stored data say what they are")
    return _monthly(*name)[0]


def predictors(*names: str) -> xr.Dataset:
    """Niño 3.4, and the freshest stored record of each of these data sets that there is."""
    held = available()
    collections = {
        source.name: load_file(source.name)[0]
        for source in SOURCES.values()
        if source.stands_in and source.name in held
    }
    found = [_main("nino34").rename("nino34")]
    for name in names:
        source = SOURCES[name]
        records = [_main(name)] if name in held else []
        for other, collection in collections.items():
            column = SOURCES[other].stands_in.get(str(source.variable))
            records += [collection[column]] if column in collection else []
        if records:
            own = [record for record in records if not is_built_in(record)]
            newest = max(own or records, key=last_month).rename(source.variable)
            found.append(newest.assign_attrs(long_name=source.subject or source.title))
    return on_months(xr.merge(found, join="outer").drop_attrs(deep=False))


def forecast(*specs: Input, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """One forecast from any inputs; where they share an issue, the later wins."""

    def read(group: Sequence[Any], own: ReadOptions) -> xr.Dataset:
        if isinstance(group[0], pd.DataFrame):
            return _from_table(group[0], partial(read_forecast, **own))
        if not isinstance(group[0], str | PathLike):
            return declared(as_forecast(_forecast_of(group[0])), own)
        if name := stored_name(group[0]):
            return _stored_forecast(name, own)
        with collect_notes() as notes:
            data = read_forecast(*group, **own)
        for message in notes:  # a command reads many forecasts, so each note names its own
            note(f"{describe(data).source}: {message}")
        return data

    are_files = all(isinstance(spec, str | PathLike) and not stored_name(spec) for spec in specs)
    groups = [list(specs)] if are_files else [[spec] for spec in specs]
    return join(read_each(read, groups, options))


def forecasts(specs: Iterable[Inputs], **options: Unpack[ReadOptions]) -> dict[str, xr.Dataset]:
    """Forecasts by name, as `by_name` groups them. An option must apply to one of them."""
    named = by_name(specs)
    found = read_each(lambda files, own: forecast(*files, **own), list(named.values()), options)
    return dict(zip(named, found, strict=True))


def ensemble(*specs: Input, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """An ensemble from files or arrays, or one stored ensemble such as ``nmme``."""
    from ensokit.io.ensembles import read_ensemble

    if names := [name for spec in specs if (name := stored_name(spec))]:
        if len(specs) > 1:
            raise InputError(f"the stored {names[0][0]} is one ensemble; give no files with it")
        return _stored_forecast(names[0], options)
    if len(specs) == 1 and isinstance(specs[0], pd.DataFrame):
        return _from_table(specs[0], partial(read_ensemble, **options))
    given = [spec if isinstance(spec, str | PathLike) else _forecast_of(spec) for spec in specs]
    return read_ensemble(*given, **options)


def outcome(spec: "Input | OutcomeLike", place: str | None, options: ReadOptions) -> xr.DataArray:
    """An outcome, or only its ``place``."""
    if isinstance(spec, pd.DataFrame) and not spec.attrs:
        return _from_table(spec, partial(read_outcome, place=place, **options))
    if isinstance(spec, str | PathLike) and not stored_name(spec):
        return read_outcome(spec, place=place, **options)
    if name := stored_name(spec):
        if name[0] not in OUTCOMES:
            raise InputError(f"{spec} is no outcome; give a file, or one of {', '.join(OUTCOMES)}")
        (values,) = load_file(*name)[0].values()
        values = values.rename("rain" if name[0].endswith("rain") else name[0])
    elif isinstance(spec, xr.Dataset):
        values = spec[choose_name(map(str, spec), options.pop("variable", None))]
    else:
        values = outcome_array(spec)  # type: ignore[arg-type]
    place = place or options.pop("variable", None)
    refuse_options(options, ["variable", *TABLE_OPTIONS], "these data are read already")
    values = with_declarations(values, options)
    return values if place is None else at_place(values, place)


def is_current_record(spec: "Input | None") -> bool:
    """Whether an input is the default or a stored data set, and not a file or a vintage."""
    if spec is None:
        return True
    name = stored_name(spec)
    return name is not None and name[1] is None


def stored_name(spec: object) -> tuple[str, str | None] | None:
    """The name and vintage in a spec, unless it is a file or data."""
    if not isinstance(spec, str | PathLike) or Path(spec).is_file():
        return None
    name, _, vintage = str(spec).partition("@")
    if name.lower() in NAMES:
        return name.lower(), vintage or None
    if name.isidentifier() and not Path(spec).exists():
        raise InputError(f"{spec}: no such file or data set; at hand are {', '.join(available())}")
    return None


def _from_table(table: pd.DataFrame, read: Callable[[Path], T]) -> T:
    """A DataFrame means what it would mean in a file, so the same reader takes it."""
    with TemporaryDirectory(prefix="ensokit-") as folder:
        path = Path(folder, TABLE)
        is_numbered = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
        table.to_csv(path, index=not is_numbered)
        try:
            return read(path)
        except InputError as error:
            error.places = ["the table" if place == str(path) else place for place in error.places]
            raise


def _series_of(data: object) -> list[xr.DataArray]:
    """The series in an array, a Dataset or a result. A grid gives its Niño 3.4."""
    data = data.data if isinstance(data, Result) else data
    if isinstance(data, xr.Dataset):
        parts = [part for part in data.values() if "time" in part.dims]
        return [series for part in parts for series in _series_of(part)]
    if isinstance(data, xr.DataArray) and data.ndim > 2 and is_grid(data):
        from ensokit.indices.regions import region_mean

        return [region_mean(data)]
    series = as_series(data)  # type: ignore[arg-type]
    return [series.rename("value" if series.name is None else str(series.name))]


def _forecast_of(data: object) -> xr.Dataset | xr.DataArray:
    """The forecast in an array, or in the result of an outlook or a hindcast."""
    if isinstance(data, Result) and hasattr(data, "forecast") and callable(data.forecast):
        data = data.forecast()
    if not isinstance(data, xr.Dataset | xr.DataArray):
        raise InputError(
            f"a {type(data).__name__} is no forecast; give a file, a stored name, a table, or an "
            "array on issue and lead"
        )
    return data


def _as_stored(data: Labelled, options: ReadOptions) -> Labelled:
    """Stored data, which an option may agree with but cannot change."""
    layout = [*TABLE_OPTIONS, "lead_convention", "missing"]
    refuse_options(options, layout, "stored data are read already")
    return with_declarations(data, options)


def _main(name: str) -> xr.DataArray:
    data, main = load_file(name)
    return choose(data.values(), main)


def _monthly(name: str, vintage: str | None) -> tuple[xr.Dataset, str | None]:
    data, main = load_file(name, vintage)
    if "lat" in data.dims:
        from ensokit.indices.regions import region_mean

        return region_mean(next(iter(data.values()))).to_dataset(), None
    if "time" not in data.dims:
        raise InputError(f"{name} is not a monthly series; try nino34 or oni")
    return data, main


def _stored_forecast(name: tuple[str, str | None], options: ReadOptions) -> xr.Dataset:
    data, _ = load_file(*name)
    with reading(name[0]):
        if "issue" not in data.dims:
            raise InputError("it holds observations, not forecasts; try cpc, iri, plume or nmme")
        refuse_options(options, ["variable"], "it is one forecast")
        return _as_stored(data, options)


def each_named(specs: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Each input with its name, which is empty unless it is in a mapping or ``NAME=FILE``."""
    for spec in specs:
        if isinstance(spec, list | tuple):
            yield from each_named(spec)
        elif isinstance(spec, Mapping) and not isinstance(spec, xr.Dataset):
            for name, value in spec.items():
                parts = value if isinstance(value, list | tuple) else [value]
                yield from ((str(name), part) for part in parts)
        elif isinstance(spec, str | PathLike):
            yield name_and_file(str(spec))
        else:
            yield "", spec


def by_name(specs: Iterable[Inputs]) -> dict[str, list[Input]]:
    """Inputs grouped by name. A bare file names itself, and bare data are ``forecast``."""
    given = list(each_named(specs))
    stems = [Path(spec).stem if isinstance(spec, str) else "forecast" for _, spec in given]
    named: dict[str, list[Input]] = {}
    for number, ((name, spec), stem) in enumerate(zip(given, stems, strict=True), 1):
        whole = spec if isinstance(spec, str) else f"{stem}_{number}"
        named.setdefault(name or (stem if stems.count(stem) == 1 else whole), []).append(spec)
    return named


def name_and_file(spec: str) -> tuple[str, str]:
    """The two sides of ``NAME=FILE``. Anything else, even a file with ``=`` in it, has no name."""
    name, _, file = spec.partition("=")
    return (name, file) if name and file and not Path(spec).exists() else ("", spec)
