"""Outcomes in tables: of one place, of many or of a grid; wide or long; or a list of events."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import Description, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.kinds import EVENTS, are_different_variables, names_a_variable, names_an_amount
from ensokit.core.steps import seasonal
from ensokit.core.words import listed
from ensokit.grids.coordinates import point_label
from ensokit.io.labels import MAX_LABEL, key, stated_units, units_in
from ensokit.io.tables.cells import plain
from ensokit.io.tables.outcome_times import OUTCOME_DATING, row_times
from ensokit.io.tables.records import Text
from ensokit.io.tables.series import holds_values, value_headings
from ensokit.io.tables.stacking import has_totals_of_months, stacked
from ensokit.io.tables.summaries import SUMMARY, agree
from ensokit.io.tables.table import Table

MAX_VALUES = 50_000_000
LONGEST_RUN = 15  # a list of more years in a row, and no others, is a table that lost its values
_COMPARED = 1000  # rows, which show whether a column is a total
# Columns of numbers that say something about a value, and are not one.
_IDENTIFIER = re.compile(r"(\w+_)?(no|nr|number|code|cd|id|wmo)|(station|site|gauge)(id|no|code)")
_ABOUT = re.compile(
    r"(\w+_)?(flags?|quality|qc|qualifier|attributes|status)|(qc|quality|flag)_\w+|[mqs]flag\d*"
    r"|(station_)?(elev(ation)?|alt(itude?|ura)?)|hour|week|(epi|iso)_?week"
)
_ACCUMULATED = re.compile(r"(period_over_which|days_of_accumulation).*")
_KINDS = re.compile(r"item|crop|commodity|element|variable|(indicator|series)(_name)?")
# Words in these columns tell apart versions of a value, which the user must choose among.
_NO_PLACE = re.compile(r"(\w+_)?(period|season|type|status|units?)")
_EVENT = re.compile(r"disaster|(disaster|event|hazard)_(sub)?(type|name|group)")
_BRACKETED = re.compile(r"(.+?) ?[(\[]([^()]+)[)\]]")
# As in precip_mm_day or "Rain in mm per hour"; but not in yyyy_mm, nor a measure such as 30 cm.
_DEPTH = re.compile(
    r"(?<=[ _(\[])(?<![y\d].)(mm|cm|inches|(?<=_)MM)"
    r"(( ?/ ?|[ _]per[ _]|_)[^\W_]+| \w+\^?-1|( [^\W\d]+)+(?=[)\]]))?(?![^\W_])"
)
# As in "(annual rain 1200 mm)" or "Height: 200".
_FIGURE = re.compile(r"\([^()]*\d\d[^()]*\)|^[^:=]*[:=] *\d.*")
_TITLED = r"\b{} *[=:] *([^:\n]+)"


class _Heading(NamedTuple):
    column: int
    name: str
    units: str | None


def table_outcome(
    table: Table, variable: str | None, place: str | None, *, events: bool
) -> tuple[xr.DataArray, bool]:
    """A table's values, and whether ``variable`` was used to find them.

    They are on ``(time, place)`` or ``(time, lat, lon)``. ``variable`` may name a column, or the
    rows of one kind, such as a crop. Columns that are not picked are places. Each row is one of
    the ``events`` if the user or a heading says so.
    """
    table, kind = _of_one_kind(table.filled_down("year", "place"), variable)
    unstacked = table
    table, dates, length = row_times(stacked(table))
    if len(set(table.header)) < len(table.header):  # as CPC's ANOM after each region
        named = value_headings(table)
        table = replace(table, header=[named.get(k, name) for k, name in enumerate(table.header)])
    chosen = _named_columns(table, variable)
    numeric = _value_columns(table)
    columns = chosen or _of_places(table, numeric, place)
    events |= any(map(_EVENT.fullmatch, table.keys)) and not _is_regular(dates)
    if events:
        return _events(table, dates, chosen, kind), bool(kind or chosen)
    if not columns:
        return _only_dates(table, dates), False
    headings = _headings(table, columns, of_one_kind=not chosen or len(numeric) == 1)
    outcome = _on_time_and_place(table, dates, headings, variable or place)
    stated = table.description(Description(units=headings[0].units))
    outcome = seasonal(labelled(outcome, stated), length)
    if not kind and not any(names_a_variable(table.heading(k)) for k in numeric):
        subject = _subject(table)
        if names_an_amount(subject):
            outcome = outcome.assign_attrs(long_name=subject)
        elif not (subject or stated.units) and has_totals_of_months(unstacked):
            outcome = outcome.assign_attrs(cell_methods="time: sum")
    return (outcome.rename(kind) if kind else outcome), bool(kind or chosen)


def list_of_years(years: Ints) -> xr.DataArray:
    """True in each of these years."""
    years = np.unique(years)
    if years.size > LONGEST_RUN and (np.diff(years) == 1).all():
        raise InputError(
            f"it has every year from {years[0]} to {years[-1]}, but no values; add them, or list "
            "only the bad years"
        )
    return xr.DataArray(np.full(years.size, True), {"year": years}, name="years on the list")


def _subject(table: Table) -> str:
    """The first line of the title that names a variable. Figures about the station do not count."""
    lines = [_FIGURE.sub("", line[:MAX_LABEL]) for line in table.title.splitlines()]
    return next(filter(names_a_variable, lines), "")


def _is_called(heading: str, name: str) -> bool:
    """Whether a heading is this name, with or without what follows it in brackets."""
    bracketed = _BRACKETED.fullmatch(plain(heading))
    return key(name) in (key(heading), key(bracketed[1] if bracketed else heading))


def _of_one_kind(table: Table, variable: str | None) -> tuple[Table, str | None]:
    """The rows of one crop or indicator, and its name, if a column tells of several."""
    for column, heading in enumerate(table.keys):
        if not _KINDS.fullmatch(heading) or column in table.roles.values():
            continue
        cells = table.distinct(column)
        named = [cell for cell in cells if variable and _is_called(cell, variable)]
        if len(named) == 1:
            return table.rows_with(column, named), named[0]
    return table, None


def _named_columns(table: Table, variable: str | None) -> list[int]:
    if variable is None:
        return []
    exact = [k for k, heading in enumerate(table.header) if heading == variable]
    named = exact or [k for k, heading in enumerate(table.header) if _is_called(heading, variable)]
    if empty := [k for k in named if not table.has_numbers(k)]:
        raise InputError(f"column {table.heading(empty[0])} holds no numbers")
    return named


def _value_columns(table: Table) -> list[int]:
    """The columns of numbers, without those that label or describe the others."""
    if "value" in table.roles:
        return [table.roles["value"]]
    labels = set(map(table.column, (*OUTCOME_DATING, "place", "lat", "lon", "units")))
    columns = [k for k in range(table.width) if k not in labels and holds_values(table, k)]
    about = (_IDENTIFIER, _ABOUT, _ACCUMULATED)
    return [k for k in columns if not any(a.fullmatch(key(table.heading(k))) for a in about)]


def _of_places(table: Table, columns: list[int], place: str | None) -> list[int]:
    """The columns without those of totals or of one number, unless that ``place`` is asked for."""
    left_out = [k for k in columns if _is_one_number(table, k)]
    names = {k: key(table.heading(k)) for k in columns}
    totals = [k for k in columns if SUMMARY.fullmatch(names[k]) or "total" in names[k].split("_")]
    parts = [k for k in columns if k not in (*totals, *left_out)]
    if totals and len(parts) > 1 and not are_different_variables(map(table.heading, parts)):
        left_out += _summaries_of(table, parts, totals)
    left_out = [k for k in left_out if not _is_called(table.heading(k), place or "")]
    if left_out and len(set(left_out)) < len(columns):
        named = listed([table.heading(k) or f"column {k + 1}" for k in dict.fromkeys(left_out)], 4)
        note(f"Columns of totals, or of one number throughout, are not places: {named}.")
        return [k for k in columns if k not in left_out]
    return columns


def _summaries_of(table: Table, parts: list[int], totals: list[int]) -> list[int]:
    """Those of the ``totals`` that really are the sum of the ``parts``, their mean or the like."""
    values = pd.DataFrame({k: table.numbers(k, traces=True)[:_COMPARED] for k in parts})
    statistics = (values.sum, values.mean, values.median, values.min, values.max, values.std)
    summaries = [statistic(axis=1).to_numpy() for statistic in statistics]
    stated = {k: table.numbers(k, traces=True)[:_COMPARED] for k in totals}
    return [k for k in totals if any(agree(stated[k], summary) for summary in summaries)]


def _is_one_number(table: Table, column: int) -> bool:
    values = table.records.column(column)
    if isinstance(values, Text):
        return len(table) > 12 and len(table.distinct(column)) == 1
    return len(table) > 12 and bool((values == values[0]).all())


def _headings(table: Table, columns: list[int], *, of_one_kind: bool) -> list[_Heading]:
    """Each column's name and units. Whatever else stands in brackets is part of its name.

    A title gives the units of a column that it names, or of all if they are ``of_one_kind``.
    """
    found = []
    for column in columns:
        heading = table.heading(column)
        bracketed = _BRACKETED.fullmatch(plain(heading))
        if bracketed and (units := stated_units(bracketed[2])):
            found.append(_Heading(column, bracketed[1], units))
            continue
        lines = [line for line in table.title.splitlines() if line.split()[:1] == [heading]]
        glossed = _BRACKETED.fullmatch(lines[0]) if lines else None
        title = table.title if of_one_kind and not lines else ""
        units = _units_among_words(heading, title)
        units = units or (stated_units(glossed[2]) if glossed else None)
        units = units or stated_units(_in_title(table, "units?(?: of measure)?") or "")
        name = heading or _in_title(table, "(?:parameter|variable)")
        found.append(
            _Heading(column, name or (f"column {column + 1}" if columns[1:] else ""), units)
        )
    counts = Counter(heading.name for heading in found)
    found = [h._replace(name=table.heading(h.column)) if counts[h.name] > 1 else h for h in found]
    if len({heading.name for heading in found}) < len(found):
        raise InputError(f"two columns are named {counts.most_common(1)[0][0]}; rename one")
    return found


def _units_among_words(heading: str, title: str) -> str | None:
    """The units in a heading or a title. A depth counts only together with any time after it."""
    for text in (heading, title):
        if depth := _DEPTH.search(text[:MAX_LABEL]):
            return stated_units(re.sub("_(per_)?", "/", depth[0].lower()))
        # In a title, metres are the station's altitude, and MM is a part of a date.
        if (units := units_in(text)) and (text is heading or units not in ("m", "mm")):
            return units
    return None


def _on_time_and_place(
    table: Table, dates: NDArray[np.datetime64], headings: list[_Heading], asked: str | None
) -> xr.DataArray:
    rows, time = pd.factorize(dates, sort=True)
    places = _places(table, rows, [heading.column for heading in headings])
    month, starts = pd.factorize(months.ordinals(time))
    is_sparse = starts.size < time.size and len(table) <= starts.size * len(places.cells)
    if is_sparse and _divides(places, month[rows]):  # months, which each place dates by its own day
        rows, time = month[rows], months.stamps(starts)
    names = [heading.name for heading in headings]
    if len(names) > 1 and (len(places.cells) > 1 or len({h.units for h in headings}) > 1):
        raise InputError(f"choose one of {listed(names, 12)} with `variable=`")
    cells = rows * len(places.cells) + places.codes
    if time.size * len(places.cells) * len(names) > MAX_VALUES:
        raise InputError(f"the places and dates pass the limit of {MAX_VALUES:,} values")
    if np.bincount(cells).max() > 1:
        raise _repeated(table, cells, [heading.column for heading in headings])
    values = np.full((len(names), time.size * len(places.cells)), np.nan)
    for of_column, heading in zip(values, headings, strict=True):
        of_column[cells] = _values(table, heading.column, dates, places.codes)
    if len(names) > 1:
        return xr.DataArray(values.T, {"time": time, "place": names})
    lone = _in_title(table, "(?:country|station|place)") or names[0] or "outcome"
    coords = {"time": time, "place": [name or lone for name in places.cells]}
    outcome = xr.DataArray(values.reshape(time.size, -1), coords, name=names[0] or None)
    totals = [n for n in places.cells if SUMMARY.fullmatch(n) and key(n) != key(asked or "")]
    if totals and len(places.cells) > 2:
        note(f"Rows of totals are not places: {listed(totals)}.")
        return outcome.drop_sel(place=totals)
    return _as_grid(outcome, table, places.codes)


def _places(table: Table, time: Ints, values: list[int]) -> Text:
    """Each row's place.

    It is in the column that is named as the places', or else in latitude and longitude, or else in
    a column of names or identifiers that tells the rows of each date apart.
    """
    column = table.column("place")
    if column is not None and (not _has_points(table) or _divides(table.text(column), time)):
        return _checked_names(table, column)
    if _has_points(table):
        lat, lon = (table.numbers(table.column(role) or 0) for role in ("lat", "lon"))
        if (lacking := np.isnan(lat + lon)).any():
            raise InputError(f"{table.place(int(lacking.argmax()))} has no latitude or longitude")
        codes, points = pd.factorize(lat + 1j * lon)
        return Text(codes, [point_label(point.real, point.imag) for point in points])
    nowhere = Text(np.zeros(len(table), np.int64), [""])
    if _divides(nowhere, time):
        return nowhere
    for column in _labels(table, values):
        named = table.text(column)
        is_name = not _NO_PLACE.fullmatch(key(table.heading(column)))
        if is_name and len(named.cells) <= len(table) / 2 and _divides(named, time):
            return _checked_names(table, column)
    return nowhere


def _checked_names(table: Table, column: int) -> Text:
    codes, cells = table.text(column)
    if "" in cells and len(cells) > 1:
        row = int(np.argmax(codes == cells.index("")))
        raise InputError(f"{table.place(row)} has no {table.heading(column)}; fill in every row")
    return Text(codes, cells)


def _has_points(table: Table) -> bool:
    return table.column("lat") is not None and table.column("lon") is not None


def _divides(places: Text, time: Ints) -> bool:
    return bool(np.diff(np.sort(time * len(places.cells) + places.codes)).all())


def _labels(table: Table, values: list[int]) -> list[int]:
    """The columns of words or identifiers that are no part of the date."""
    taken = {*values, *map(table.column, OUTCOME_DATING)}
    others = [k for k in range(table.width) if k not in taken]
    others = [k for k in others if not _ABOUT.fullmatch(key(table.heading(k)))]
    return [
        k
        for k in others
        if not table.has_numbers(k) or _IDENTIFIER.fullmatch(key(table.heading(k)))
    ]


def _repeated(table: Table, cells: Ints, values: list[int]) -> InputError:
    """The refusal of a date that is there twice at one place, with what tells the two apart."""
    row = int(pd.Index(cells).duplicated().argmax())
    earlier = int(np.argmax(cells == cells[row]))
    problem = f"{table.place(row)} repeats the date of {table.place(earlier)}"
    labels, time = _labels(table, values), table.column("time")
    for column in labels:
        if _KINDS.fullmatch(key(table.heading(column))) and len(table.distinct(column)) > 1:
            return InputError(
                f"choose one of {listed(table.distinct(column), 12)} with `variable=`"
            )
    for column in labels if time is None else [*labels, time]:
        one, other = (table.records.cell(k, column) for k in (earlier, row))
        if one != other and column == time:
            return InputError(f"{problem}, at another hour; give one value a day")
        if one != other:
            name = table.heading(column) or str(column + 1)
            held = listed(table.distinct(column), 6)
            return InputError(
                f"{problem}; column {name} holds {held}, so choose with `where={ {name: one} }`"
            )
    for column in values[:-1]:
        counts = table.text(column)
        is_count = all(cell.isdecimal() and 0 < int(cell) <= 366 for cell in counts.cells)
        if is_count and 2 * np.unique(cells).size < cells.size and _divides(counts, cells):
            return InputError(
                f"column {table.heading(column) or column + 1} numbers the rows of each date; if "
                "it counts weeks, dekads or days, rename it to week, dekad or day, and if places, "
                "to place"
            )
    return InputError(
        f"{problem}; keep one, or name the column that tells them apart with "
        "`columns={'place': 'HEADING'}`, or say `units='events'` if each row is an event"
    )


def _as_grid(outcome: xr.DataArray, table: Table, places: Ints) -> xr.DataArray:
    """Unnamed points as a grid, if they lie on evenly spaced rows and columns."""
    if not _has_points(table) or table.column("place") is not None:
        return outcome
    first_rows = np.unique(places, return_index=True)[1]
    axes = [table.numbers(table.column(role) or 0)[first_rows] for role in ("lat", "lon")]
    (lat, row), (lon, column) = (np.unique(axis, return_inverse=True) for axis in axes)
    if not all(map(_is_even, (lat, lon))) or lat.size * lon.size > 10 * first_rows.size:
        return outcome
    field = np.full((outcome.sizes["time"], lat.size, lon.size), np.nan)
    field[:, row, column] = outcome.values
    return xr.DataArray(field, {"time": outcome["time"], "lat": lat, "lon": lon}, name=outcome.name)


def _is_even(axis: Floats) -> bool:
    """Whether positions are whole numbers of one spacing apart."""
    gaps = np.diff(axis)
    return gaps.size > 0 and np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min()), atol=0.02)


def _is_regular(dates: NDArray[np.datetime64]) -> bool:
    """Whether dates are evenly spaced and equally often there, as a record's are."""
    distinct, counts = np.unique(dates, return_counts=True)
    gaps = np.diff(distinct).astype(np.float64)
    return bool(gaps.size) and gaps.max() < 1.5 * gaps.min() and not np.ptp(counts)


def _only_dates(table: Table, dates: NDArray[np.datetime64]) -> xr.DataArray:
    """A list of bad years, which has one column, though pandas and R may have numbered its rows."""
    if others := [k for k in _labels(table, []) if table.heading(k) and k not in table.dated()]:
        found = f"{table.heading(others[-1])} starts with {table.first(others[-1])!r}"
    elif (months.ordinals(dates) % 12 == 0).all():
        return list_of_years(months.year(months.ordinals(dates)))
    else:
        found = "there are only dates"
    raise InputError(
        f"no column holds numbers ({found}), so there are no values; correct them, or say "
        "`units='events'` if each row is an event"
    )


def _events(
    table: Table, dates: NDArray[np.datetime64], sizes: list[int], kind: str | None
) -> xr.DataArray:
    """The number of rows in each year that has any, or the sum of a column over them."""
    years = months.year(months.ordinals(dates))
    column = table.column("place")
    name = table.heading(sizes[0]) if sizes else kind or EVENTS
    codes, places = Text(years * 0, [name]) if column is None else table.text(column)
    each = table.numbers(sizes[0]) if sizes else np.ones(len(table))
    rows, time = pd.factorize(months.stamps(months.from_year_month(years, 1)), sort=True)
    totals = np.zeros((time.size, len(places)))
    np.add.at(totals, (rows, codes), each)
    return labelled(xr.DataArray(totals, {"time": time, "place": places}, name=name), units=EVENTS)


def _values(table: Table, column: int, time: NDArray[np.datetime64], places: Ints) -> Floats:
    """A column's numbers. A gauge that was read after some days has their rain in that reading."""
    values = table.numbers(column, traces=True)
    if "rain" not in key(table.heading(column)):
        return values
    periods = [k for k, name in enumerate(table.keys) if _ACCUMULATED.fullmatch(name)]
    if not periods:
        return values
    values, days, across = values.copy(), table.numbers(periods[0]), 0
    for row in np.flatnonzero((days > 1) & ~np.isnan(values)):
        first = time[row] - np.timedelta64(int(days[row]) - 1, "D")
        if months.ordinal(first) == months.ordinal(time[row]):
            unread = (places == places[row]) & (time >= first) & (time < time[row])
            values[unread & np.isnan(values)] = 0
        elif values[row] > 0:
            values[row] = np.nan
            across += 1
    if across:
        note(f"{across} readings hold rain of two months, and were left out.")
    return values


def _in_title(table: Table, word: str) -> str | None:
    """What follows ``Country =`` or the like in a title."""
    found = re.search(_TITLED.format(word), table.title, re.IGNORECASE)
    return found[1].strip() if found else None
