"""Read any file by its content, whatever its name."""

from pathlib import Path
from typing import Unpack

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, reading
from ensokit.core.forecasts import as_forecast
from ensokit.core.joining import join
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.series import on_months, trim
from ensokit.core.watching import watched
from ensokit.io.agencies import iri_archive
from ensokit.io.agencies.iri_fixed_width import is_fixed_width_plume, read_fixed_width_plume
from ensokit.io.agencies.iri_json import note_redrawn, read_iri_json
from ensokit.io.choice import NO_SERIES, choose, chosen_name
from ensokit.io.declarations import TABLE_OPTIONS, declared, read_each, refuse_options
from ensokit.io.files import FilePath, kind, read_text
from ensokit.io.labels import index_stated
from ensokit.io.netcdf.axes import is_ensemble
from ensokit.io.netcdf.ensembles import netcdf_forecast
from ensokit.io.netcdf.opening import open_netcdf
from ensokit.io.netcdf.series import netcdf_series
from ensokit.io.tables.forecast_rows import probability_forecast, value_forecast
from ensokit.io.tables.forecasts import CPC_STRENGTHS, is_forecast, table_cases
from ensokit.io.tables.read import all_series, chosen_tables, forecast_table
from ensokit.io.tables.table import Table
from ensokit.io.tables.weeks import weekly_series


@watched
def read(path: FilePath, **options: Unpack[ReadOptions]) -> xr.DataArray | xr.Dataset:
    """The series or the forecast in a file, which is recognised by its content.

    Parameters
    ----------
    path
        Delimited or aligned text, an xlsx workbook, NetCDF, or one of the agencies' files.
    **options
        What the file does not say. One that contradicts it, or cannot apply to it, is refused.

        - ``variable``: the column, variable, sheet or place to take
        - ``index``: ``nino34``, ``oni``, ``roni``, any other known index, or a name of your own
        - ``averaging``: 1 for months, 3 for seasons
        - ``quantity``: ``absolute``, ``anomaly`` or ``standardised``
        - ``units``: as ``degC``, ``degF`` or ``mm``
        - ``missing``: the number that stands for a missing value
        - ``day_first``: whether 01/02/2016 is in February
        - ``decimal``: the decimal mark, ``.`` or ``,``, where 2,284 could be either number
        - ``where``: the rows to take, as ``{"model": "CFSv2"}``; a list takes any of its values
        - ``columns``: a heading for each role, as ``{"issue": "origin"}``
        - ``lead_convention``: the lead of the issue month, ``zero``, ``half`` or ``one``

    Returns
    -------
    xarray.DataArray or xarray.Dataset
        A series along ``time``, or a forecast on ``(..., issue, lead)``. An SST index is in °C.

    Examples
    --------
    >>> pd.DataFrame({"fecha": ["2015-11", "2015-12"], "valor": 2.6}).to_csv("mine.csv")
    >>> oni = ek.read("mine.csv", index="oni")
    >>> oni.values.tolist(), oni.attrs["averaging"]
    ([2.6, 2.6], 3)
    """
    with reading(path):
        tables, options = _tables(path, options)
        if not _holds_forecast(path, tables):
            return main_series(*_all_series(path, tables, options))
        forecast = _forecast(path, tables, options)
    note_redrawn([forecast])
    return forecast


@watched
def read_series(path: FilePath, **options: Unpack[ReadOptions]) -> xr.DataArray:
    """One monthly or three-month series: Niño 3.4, ONI or RONI, or else the file's only one.

    Parameters
    ----------
    path
        A table, an agency's file or NetCDF. A grid is reduced to the Niño 3.4 box.
    **options
        As for `read`; ``variable`` picks another series.

    Examples
    --------
    >>> ek.load("nino34").to_series().to_csv("sst.csv")
    >>> ek.read_series("sst.csv").attrs["units"]
    'degC'
    """
    with reading(path):
        return main_series(*_all_series(path, *_tables(path, options)))


@watched
def read_indices(path: FilePath, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """Every series in a file, on one ``time`` axis.

    Parameters
    ----------
    path
        A table, an agency's file or NetCDF.
    **options
        As for `read`. What they say of the values, but for ``missing``, is said of the series
        that `read_series` gives.

    Examples
    --------
    >>> table = pd.DataFrame({"ONI": [2.6, 2.5], "SOI": [-0.6, -2.2]}, ["2015-12", "2016-01"])
    >>> table.to_csv("both.csv")
    >>> list(ek.read_indices("both.csv"))
    ['oni', 'soi']
    """
    with reading(path):
        return as_indices(*_all_series(path, *_tables(path, options)))


@watched
def read_weekly(path: FilePath, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """Every weekly series in a table, along ``week``, the day at each week's centre.

    Parameters
    ----------
    path
        CPC's weekly Niño indices, or a table with a date, or a first and a last day, in each row.
    **options
        As for `read_indices`.

    Examples
    --------
    >>> table = pd.DataFrame({"first": [20230501, 20230508], "last": [20230507, 20230514]})
    >>> table.assign(nino34=[0.4, 0.5]).to_csv("weeks.csv")
    >>> ek.read_weekly("weeks.csv")["week"].dt.day.values.tolist()
    [4, 11]
    """
    with reading(path):
        refuse_options(options, ["averaging"], "these are weeks")
        tables, options = chosen_tables(path, options)
        found = _each_declared(list(weekly_series(tables[0])), options)
    weekly = {series.name: labelled(series, averaging=None) for series in found}
    return labelled(xr.Dataset(weekly).rename(time="week"), source=Path(path).name)


def read_forecast(*paths: FilePath, **options: Unpack[ReadOptions]) -> xr.Dataset:
    """One forecast on ``(..., issue, lead)``, from one or more files.

    Parameters
    ----------
    *paths
        Tables, NetCDF, or the agencies' archives. Where two share an issue, the later wins.
    **options
        As for `read`. Each holds for the files that it can apply to, which must be at least one.

    Examples
    --------
    >>> pd.DataFrame({"origin": ["2015-04"], "season": "MJJ", "oni": 0.9}).to_csv("mine.csv")
    >>> ek.read_forecast("mine.csv", columns={"issue": "origin"})["lead"].item()
    2
    """
    if not paths:
        raise InputError("give at least one file of forecasts")

    def read_one(path: FilePath, own: ReadOptions) -> xr.Dataset:
        with reading(path):
            return _forecast(path, *_tables(path, own))

    parts = read_each(read_one, paths, options)
    note_redrawn(parts)
    return join(parts)


def _tables(path: FilePath, options: ReadOptions) -> tuple[list[Table], ReadOptions]:
    """A file's tables, which are none if it has a format of its own, and the options left."""
    options = file_options(options)
    text = read_text(path) if kind(path) == "text" else ""
    if kind(path) == "xlsx" or (kind(path) == "text" and not is_fixed_width_plume(text)):
        return chosen_tables(path, options, text)
    refuse_options(options, TABLE_OPTIONS, "this is not a table")
    return [], options


def _holds_forecast(path: FilePath, tables: list[Table]) -> bool:
    match kind(path):
        case "netcdf":
            with open_netcdf(path) as data:
                is_result = "ensokit_result" in data.attrs and "lead" in data.dims
                return is_result or is_ensemble(data)
        case "html":
            return "issue" in _page(path).dims
    return not tables or any(map(is_forecast, tables))


def _page(path: FilePath, variable: str | None = None) -> xr.Dataset:
    from ensokit.io.agencies.pages import read_page  # lxml is slow to import

    return read_page(path, variable=variable)


def _all_series(
    path: FilePath, tables: list[Table], options: ReadOptions
) -> tuple[list[xr.DataArray], ReadOptions]:
    """Every series of a file, labelled by its own words, and the options that are left."""
    if _holds_forecast(path, tables):
        raise InputError("this holds forecasts, not an observed series")
    match kind(path):
        case "netcdf":
            found, options = _netcdf_series(path, options)
        case "html":
            found = list(_page(path).values())
        case _:
            found = all_series(tables)
    if not found:
        raise InputError(NO_SERIES)
    return [labelled(series, source=Path(path).name) for series in found], options


def _netcdf_series(path: FilePath, options: ReadOptions) -> tuple[list[xr.DataArray], ReadOptions]:
    """A file's series. Of a grid, ``variable`` names the field or the box to average."""
    from ensokit.indices.regions import region_mean, sst_means
    from ensokit.io.netcdf.grids import is_grid, open_grid

    variable = options.get("variable")
    with open_netcdf(path) as data:
        if not is_grid(data):
            return list(netcdf_series(data)), options
        field = variable if variable in data.data_vars else None
    grid = open_grid(path, **options | ReadOptions(variable=field, index=None))
    series = sst_means(grid, variable)[0] if variable and not field else region_mean(grid)
    return [series.rename(variable or series.name)], ReadOptions(index=options.get("index"))


def _main_name(found: list[xr.DataArray], options: ReadOptions) -> str | None:
    """The series that the user names, by ``variable`` or by an index that the file has."""
    variable, index = options.get("variable"), index_stated(options.get("index"))
    if variable is None and index and index in [describe(series).index for series in found]:
        return index.key
    return variable


def as_indices(found: list[xr.DataArray], options: ReadOptions) -> xr.Dataset:
    """Several series on one time axis, with the user's declarations on the main one."""
    indices = _each_declared(found, options)
    return on_months(xr.merge(map(trim, indices), join="outer").drop_attrs(deep=False))


def main_series(found: list[xr.DataArray], options: ReadOptions) -> xr.DataArray:
    """The series that is meant, with the user's declarations."""
    return trim(declared(choose(found, _main_name(found, options)), options))


def _each_declared(found: list[xr.DataArray], options: ReadOptions) -> list[xr.DataArray]:
    """The series that have values, with the user's declarations on the main one."""
    shared = ReadOptions(missing=options.get("missing"))
    main = None
    if set(file_options(options)) - {"missing", *TABLE_OPTIONS}:
        main = chosen_name(found, _main_name(found, options))
    each = [declared(series, options if series.name == main else shared) for series in found]
    if not any(series.notnull().any() for series in each):
        raise InputError("every value is missing")
    return [series for series in each if series.notnull().any()]


def _forecast(path: FilePath, tables: list[Table], options: ReadOptions) -> xr.Dataset:
    if kind(path) == "netcdf":
        with open_netcdf(path) as opened:
            return netcdf_forecast(opened, Path(path).name, options)
    if tables:
        forecast = _table_forecast(forecast_table(tables), options)
    else:
        forecast = agency_forecast(path, options)
    return labelled(declared(forecast, options), source=Path(path).name)


def agency_forecast(path: FilePath, options: ReadOptions) -> xr.Dataset:
    """The forecast in a page, a chart, or one of IRI's archives."""
    refuse_options(options, ["lead_convention"], "an agency's file names its seasons")
    if kind(path) == "html":
        return as_forecast(_page(path, options.get("variable")))
    refuse_options(options, ["variable"], "this file holds one forecast")
    if kind(path) == "svg":
        from ensokit.io.agencies.charts import read_chart  # lxml is slow to import

        return read_chart(path)
    parse = read_iri_json if kind(path) == "json" else read_fixed_width_plume
    return parse(read_text(path))


def _table_forecast(table: Table, options: ReadOptions) -> xr.Dataset:
    rows, description, categories = table_cases(table, options)
    if set(CPC_STRENGTHS) <= set(table.keys):
        return iri_archive.official(rows)
    if categories is not None:
        return labelled(probability_forecast(rows, categories), description)
    # Seasonal means of Niño 3.4 from dynamical and statistical models are IRI's plume.
    like_plume = set(rows) == {"issue", "target", "model", "model_type", "target_index", "mean"}
    if like_plume and description.averaging == 3 and set(rows["target_index"]) <= {"nino34", "oni"}:
        plume = iri_archive.plume(rows.drop(columns="target_index"))
        stated = description.provenance if description.provenance != "unknown" else "issued"
        return labelled(plume, dataset=description.dataset, provenance=stated)
    return labelled(value_forecast(rows), description)
