"""Observed series in tables: a row a month, or a row a year with a column a month.

Either may be long, with the series of several places or indices one below the other.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import Description, labelled
from ensokit.core.errors import InputError
from ensokit.core.series import on_months
from ensokit.indices.anomalies import CENTRED
from ensokit.io.labels import described, index_named, index_stated, is_generic, key, series_name
from ensokit.io.tables.dates import is_season
from ensokit.io.tables.roles import ROLES
from ensokit.io.tables.series_times import (
    DATING,
    cell_months,
    month_columns,
    row_months,
    with_dating,
)
from ensokit.io.tables.table import Table

MAX_SERIES = 1_000
# CPC's files say what they hold only through their headings: the main column first, with its base.
_CPC = {
    "seas yr total anom": ({"anom": "oni", "total": "nino34"}, CENTRED),
    "yr mon total climadjust anom": ({"anom": "nino34_anom", "total": "nino34"}, CENTRED),
    "seas yr anom": ({"anom": "roni"}, "1991-2020"),
    "yr mth anom": ({"anom": "rnino34"}, "1991-2020"),
    "yr mon 130e_80w 160e_80w 180w_100w": (
        {
            "130e_80w": "heat_content_anom",
            "160e_80w": "heat_content_160e_anom",
            "180w_100w": "heat_content_180w_anom",
        },
        None,
    ),
}
_SPELT_OUT = {"season": "seas", "year": "yr", "month": "mon", "clim_adjust": "climadjust"}


def table_series(table: Table) -> Iterator[xr.DataArray]:
    """Each series in a table, named and labelled by the words around it."""
    table = table.filled_down("year", "place")
    columns = month_columns(table)
    table = _without_span(table) if columns else with_dating(table)
    time = cell_months(table, columns)[:, 0] if columns else row_months(table)[0]
    places = by_place(table, time)
    if len(places) * (1 if columns else table.width) > MAX_SERIES:
        raise InputError(f"more than the limit of {MAX_SERIES:,} series; keep those that you need")
    for place, part in places.items():
        # A lone place is worth naming only if it is an index.
        place = place if len(places) > 1 or index_named(place) else ""
        if columns:
            yield _by_year(part, columns, place)
        else:
            yield from _by_month(part, place)


def by_place(table: Table, time: Ints) -> dict[str, Table]:
    """The rows of each place or index in a long table; any other table is one part.

    The places are in a column that is named as theirs, or whose words tell repeated dates apart.
    """
    repeated = np.unique(time).size < time.size
    named = [table.column("place"), table.column("index")]
    dating = {table.column(role) for role in DATING}
    for column in [*named, *(range(table.width) if repeated else [])]:
        if column is None or column in dating:
            continue
        if column != table.column("place") and table.has_numbers(column):
            continue
        rows = pd.DataFrame({"place": table.text(column).codes, "time": time})
        groups = rows.groupby("place", sort=False).indices
        if column in named:  # without repeats, several names are stretches of one record
            divides = len(groups) > 1 if repeated else len(groups) == 1
        else:
            divides = len(groups) <= time.size / 2 and not rows.duplicated().any()
        if divides:
            return {
                table.records.cell(found[0], column): table.take(np.asarray(found))
                for found in groups.values()
            }
    return {"": table}


def _without_span(table: Table) -> Table:
    """PSL opens its tables with a row that holds their first and last year."""
    cells = table.first_row
    is_span = len(cells) == 2 and all(re.fullmatch(r"\d{4}(\.0+)?", cell) for cell in cells)
    return table.take(np.arange(1, len(table))) if is_span and len(table) > 1 else table


def _by_year(table: Table, columns: dict[int, int], place: str) -> xr.DataArray:
    # CPC stacks a table of each kind in one file; the standardised one is the SOI proper.
    kind = re.search(r"^(ANOMALY|STANDARDIZED)\b", table.title, re.MULTILINE)
    name, description = _identity(table, kind[1] if kind else "", place, alone=True)
    if is_season(table.heading(min(columns))):
        description = replace(description, averaging=3)
    time = cell_months(table, columns)
    _check_monthly(table, time[:, 0])
    values = np.stack([table.numbers(column) for column in columns], axis=1)
    return _series(name.replace("soi_norm", "soi"), time.ravel(), values.ravel(), description)


def _by_month(table: Table, place: str) -> Iterator[xr.DataArray]:
    dates, centres = row_months(table)
    _check_monthly(table, dates)
    headings = value_headings(table)
    headings, base_period = _as_cpc_means(table, headings)
    found = identities(table, headings, place)
    # Where rows have months too, their seasons belong to the table's three-month index alone.
    seasonal = {k for k, (_, own) in found.items() if own.index and own.index.monthly}
    has_both = table.column("season") is not None and table.column("month", "time") is not None
    if base_period or not (seasonal and has_both):
        seasonal = set(found)
    names = [name for name, _ in found.values()]
    for column, (name, description) in found.items():
        time = dates
        if centres is not None and column in seasonal:
            time, description = centres, replace(description, averaging=3)
        if base_period and name != "nino34":
            description = replace(description, base_period=base_period)
        if names.count(name) > 1:
            name = key(f"{place} {table.heading(column) or f'column {column + 1}'}")
        yield _series(name, time, table.numbers(column), description)


def _check_monthly(table: Table, time: Ints) -> None:
    """Refuse months that recur, with the cause."""
    repeated = pd.Series(time).duplicated().to_numpy()
    if not repeated.any():
        return
    row = int(repeated.argmax())
    first = table.records.lines[np.argmax(time == time[row])]
    if repeated.mean() > 0.6 and (np.diff(time) == 0).mean() > 0.6:
        raise InputError(
            "there are several rows a month, as of days or weeks; average them to months, "
            "or read weeks with ek.read_weekly"
        )
    raise InputError(
        f"{table.place(row)} repeats {months.label(time[row])} from line {first}; keep one, choose "
        "rows with `where=`, or name the column that tells them apart with "
        "`columns={'place': 'HEADING'}`"
    )


def _as_cpc_means(table: Table, headings: dict[int, str]) -> tuple[dict[int, str], str | None]:
    """The headings of one of CPC's tables as names, and their base period.

    Three headings are too usual to be CPC's unless the file is spaced, as CPC's are. A title that
    names another index outranks them.
    """
    keys = [_SPELT_OUT.get(name, name) for name in table.keys]
    for signature, (names, base_period) in _CPC.items():
        wanted = signature.split()
        exact = table.keys == wanted and table.spaced
        fits = exact or (len(wanted) > 3 and set(wanted) <= set(keys))
        titled = index_named(table.title)
        if fits and (titled is None or titled.key in names.values()):
            own = {keys.index(heading): name for heading, name in names.items()}
            others = {k: name for k, name in headings.items() if keys[k] not in wanted}
            return {k: own[k] for k in own if k in headings} | others, base_period
    return headings, None


def value_headings(table: Table) -> dict[int, str]:
    """The columns of values. A bare ``ANOM`` is the anomaly of the column before it."""
    labels = set(map(table.column, (*DATING, "averaging", "units", "base_period")))
    place = table.column("place")
    if place is not None and len(table.distinct(place)) == 1 < len(table):
        labels.add(place)  # a station's number, and not its values
    headings = {}
    previous = ""
    for column in range(table.width):
        heading = re.sub(r"(?i)(?<=anom)\.\d+$", "", table.heading(column))  # pandas numbers them
        if column not in labels and holds_values(table, column):
            bare = previous and series_name(heading) in ("value_anom", "sst_anom")
            headings[column] = previous = f"{previous} {heading}" if bare else heading
    if "value" in table.roles:
        return {table.roles["value"]: headings.get(table.roles["value"], "")}
    return headings


def holds_values(table: Table, column: int) -> bool:
    """Whether a column has numbers other than dates, or the row numbers that pandas and R write."""
    name = key(table.heading(column))
    unnamed = table.header and re.fullmatch(r"(unnamed_\d+|id|row)?", name)
    start = [table.records.cell(row, 0) for row in range(min(len(table), 3)) if column == 0]
    counts_rows = start in (["0", "1", "2"], ["1", "2", "3"])
    return not (unnamed or counts_rows or name in ROLES["time"]) and table.has_numbers(column)


def identities(
    table: Table, headings: dict[int, str], place: str
) -> dict[int, tuple[str, Description]]:
    """Each column's name and description. A title speaks for one, or for Niño regions alike."""
    indices = [index_named(heading) for heading in headings.values()]
    alike = all(i and i.has_phases and not (i.monthly or i.relative) for i in indices)
    alone = alike or len(headings) == 1
    return {k: _identity(table, heading, place, alone=alone) for k, heading in headings.items()}


def _identity(table: Table, heading: str, place: str, *, alone: bool) -> tuple[str, Description]:
    """The name and the description of a column, which may be ``alone`` under its title."""
    if index_named(place) and index_named(heading):
        place = ""
    name = series_name(f"{place} {heading}", *table.prose)
    label = f"{place} {heading}" if is_generic(heading) else heading
    description = table.description(described(label, *table.prose, alone=alone))
    column = table.column("index")
    if is_generic(heading) and column is not None and not table.has_numbers(column):
        stated = index_stated(table.constant("index"))
        description = replace(description, index=stated or description.index)
    return name, description


def _series(name: str, time: Ints, values: Floats, description: Description) -> xr.DataArray:
    series = xr.DataArray(values, {"time": months.stamps(time)}, name=name)
    return on_months(labelled(series, description))
