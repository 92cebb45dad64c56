"""The series, or the forecast, in all the tables of one file."""

from dataclasses import replace

import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.options import ReadOptions
from ensokit.io.declarations import read_each
from ensokit.io.files import FilePath, kind, read_bytes, read_text
from ensokit.io.labels import index_named, key
from ensokit.io.tables.forecasts import is_forecast
from ensokit.io.tables.layout import text_tables, workbook_tables
from ensokit.io.tables.records import Records
from ensokit.io.tables.series import table_series
from ensokit.io.tables.table import Table


def chosen_tables(
    path: FilePath, options: ReadOptions, text: str = ""
) -> tuple[list[Table], ReadOptions]:
    """A file's tables, and the options that are left once ``variable`` has picked any sheet.

    ``text`` is the file's, if that has been read already.
    """
    wanted = key(options.get("variable") or "")
    if kind(path) == "xlsx":
        tables = workbook_tables(read_bytes(path), wanted)
    else:
        tables = text_tables(text or read_text(path), options.get("decimal"))
    if not tables:
        raise InputError(
            "no table of dates and numbers found; give a header, then rows that each have a date "
            "with its year, as 2016-01, and for a forecast the month of its issue"
        )
    sheets = [table for table in tables if wanted and key(table.sheet) == wanted]
    if sheets and not any(wanted in table.keys for table in sheets):
        options = options | ReadOptions(variable=None)
    return read_each(Table.with_options, sheets or tables, options), options


def all_series(tables: list[Table]) -> list[xr.DataArray]:
    """Every series. Those of one name are told apart by their sheet, or else their position."""
    found = [(table, series) for table in tables for series in table_series(table)]
    if len({series.name for _, series in found}) == len(found):
        return [series for _, series in found]
    return [
        series.rename(f"{key(table.sheet) or position}_{series.name}")
        for position, (table, series) in enumerate(found, 1)
    ]


def forecast_table(tables: list[Table]) -> Table:
    """The one table of forecasts, whose blocks may stand under titles of their own."""
    tables = [table for table in tables if is_forecast(table)] or tables[:1]
    if len({table.sheet for table in tables}) > 1:
        sheets = ", ".join(table.sheet for table in tables)
        raise InputError(f"several sheets hold forecasts; choose one of {sheets} with `variable=`")
    if len({index_named(table.title) for table in tables} - {None}) > 1:
        raise InputError("its tables are of different indices; keep one in a file or sheet")
    if len(tables) == 1:
        return tables[0]
    rows = [row for table in tables for row in table.records.rows()]
    return replace(tables[0], records=Records.of(rows))
