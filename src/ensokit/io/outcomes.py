"""Read an outcome: rain, a river, a yield or a list of bad years, in whatever form it comes."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, reading
from ensokit.core.joining import MAX_VALUES
from ensokit.core.kinds import EVENTS, are_different_variables, meaning_of
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.steps import is_yearly, seasonal
from ensokit.core.words import listed
from ensokit.io.agencies.cpt import is_cpt, read_cpt
from ensokit.io.agencies.ghcn_daily import is_ghcn_daily, read_ghcn_daily
from ensokit.io.choice import choose_name
from ensokit.io.declarations import TABLE_OPTIONS, declared, refuse_options
from ensokit.io.files import FilePath, kind, read_text
from ensokit.io.labels import key, stated_units
from ensokit.io.netcdf.grids import is_grid, open_dated_grid
from ensokit.io.netcdf.opening import (
    is_time,
    one_version,
    open_netcdf,
    outcome_labels,
    period_dates,
)
from ensokit.io.tables.outcomes import list_of_years, table_outcome
from ensokit.io.tables.read import chosen_tables

MOST_NAMED = 15
# One year a line, or one line of years, after a few lines that begin with words.
_TITLE_LINES = re.compile(r"\A([^\w\n]*([^\W\d][^\n,;]*([,;][^\d\n]*)?)?\n){,9}")
_YEAR = r'"?[12]\d{3}(\.0)?(?![\d.])"?'
_YEARS = re.compile(rf"\s*(({_YEAR}[ \t,;]*(\n\s*|$))+|({_YEAR}[ \t,;]*)+)[\s,;]*")
_CLEAR_OF_ZERO = 0.1  # of the mean
_SMALL_COUNT = 3
_FIRST_VALUES = 1000


def read_outcome(
    path: FilePath, *, place: str | None = None, **options: Unpack[ReadOptions]
) -> xr.DataArray:
    r"""An outcome for `enso_impacts`, from a table, a NetCDF or CPT file, or GHCN-Daily.

    Parameters
    ----------
    path
        Days, weeks, dekads, months, seasons or years, of one place, of many (wide or long) or of
        a grid; or only a list of years or of events.
    place
        The one place to take.
    **options
        What the file does not say, as for `read`. ``variable`` names a column, or else a place.

    Returns
    -------
    xarray.DataArray
        On ``time``, or on ``year``, then ``place`` or the grid's dimensions; in the file's units.
        A grid stays on disk. A list of years is True in each of them.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("maize.csv").write_text("year,maize (t/ha)\n2015,3.8\n2016,2.9\n")
    >>> maize = ek.read_outcome("maize.csv")
    >>> maize.dims, maize.units
    (('year', 'place'), 't/ha')
    """
    options = file_options(options)
    with reading(path):
        refuse_options(options, ["index", "averaging", "lead_convention"], "this is an outcome")
        is_netcdf = kind(path) == "netcdf"
        outcome, has_variable = _netcdf(path, options) if is_netcdf else _text(path, options, place)
        if (variable := options.get("variable")) and not has_variable:
            outcome = at_place(outcome, variable, "variable")
        if place is not None:
            outcome = at_place(outcome, place)
        if outcome.name is None and "place" in outcome.dims:
            _ask_which_variable(outcome["place"].values.tolist())
        if "units" not in options:
            outcome = _with_parsed_units(outcome)
        is_on_disk = "preferred_chunks" in outcome.encoding  # then it is checked as it is read
        if "time" in outcome.dims and not is_on_disk:
            outcome = _checked(outcome, options)
    return labelled(outcome, source=Path(path).name)


def at_place(outcome: xr.DataArray, name: str, option: str = "place") -> xr.DataArray:
    """The outcome with only the place of that name."""
    if "place" not in outcome.dims:
        raise InputError(f"`{option}=` cannot apply: no places are named; for a grid, say `at=`")
    if isinstance(name, list | tuple):
        raise InputError(f"`{option}=` takes one name; for several, select them with .sel()")
    places = [str(place) for place in outcome["place"].values]
    found = [k for k, place in enumerate(places) if place == name]
    found = found or [k for k, place in enumerate(places) if key(place) == key(name)]
    if len(found) != 1:
        if len(places) > MOST_NAMED:
            by_key = {key(place): place for place in places}
            near = get_close_matches(key(name), by_key, cutoff=0.5)
            places = [by_key[spelling] for spelling in near] or places
        raise InputError(f"there is no {name} for `{option}=`; try {listed(places, MOST_NAMED)}")
    return outcome.isel(place=found)


def _text(path: FilePath, options: ReadOptions, place: str | None) -> tuple[xr.DataArray, bool]:
    """The outcome, and whether ``variable`` has been used to find it."""
    text = read_text(path) if kind(path) == "text" else ""
    variable = options.get("variable")
    if is_ghcn_daily(text):
        refuse_options(options, TABLE_OPTIONS, "GHCN-Daily's columns are fixed")
        return read_ghcn_daily(text, variable), True
    if is_cpt(text):
        refuse_options(options, TABLE_OPTIONS, "CPT's layout is fixed")
        return read_cpt(text, variable)
    events = options.get("units") == EVENTS
    if not events and (bad_years := _listed_years(text)) is not None:
        refuse_options(options, list(options), "this is a list of years")
        return bad_years, False
    (table, *others), left = chosen_tables(path, options, text)
    if others:
        names = listed([one.sheet or one.title[:40] for one in (table, *others)])
        remedy = "choose a sheet with `variable=`" if table.sheet else "keep one in a file"
        raise InputError(f"it holds several tables ({names}); {remedy}")
    variable = left.get("variable")
    outcome, is_used = table_outcome(table, variable, place, events=events)
    return outcome, is_used or variable is None


def _listed_years(text: str) -> xr.DataArray | None:
    """True in each year of a text that holds only years."""
    if len(text) > 10_000:
        return None
    body = _TITLE_LINES.sub("", "\n".join(text.splitlines()))
    if not _YEARS.fullmatch(body):
        return None
    return list_of_years(np.array(re.findall(r"\d{4}", body), int))


def _ask_which_variable(headings: list[str]) -> None:
    if are_different_variables(headings):
        raise InputError(
            f"it holds several variables; choose one of {listed(headings, MOST_NAMED)} with "
            "`variable=`"
        )


def _with_parsed_units(outcome: xr.DataArray) -> xr.DataArray:
    """Units that cannot be parsed become a part of the long name, as they are of a heading."""
    units = describe(outcome).units
    if units is None or units == EVENTS:
        return outcome
    if (parsed := stated_units(units)) is None:
        outcome = outcome.assign_attrs(long_name=f"{outcome.attrs.get('long_name', '')} ({units})")
    return labelled(outcome, units=parsed)


def _netcdf(path: FilePath, options: ReadOptions) -> tuple[xr.DataArray, bool]:
    """As `_text`."""
    refuse_options(options, TABLE_OPTIONS, "this is no table")
    with open_netcdf(path) as data:
        dims = map(str, data.indexes)
        clocks = [dim for dim in dims if is_time(data[dim]) or dim in ("time", "year")]
        if is_grid(data) and "year" not in clocks:
            return open_dated_grid(path, options), True
        if not clocks:
            raise InputError("not an outcome: no dimension holds dates or years")
        clock = data[clocks[0]]
        values, has_variable = _variables(data, clock, options.get("variable"))
        if values.size > MAX_VALUES:
            raise InputError(f"{values.name} has more than the limit of {MAX_VALUES:,} values")
        length = 1
        if clock.name == "year" and not is_time(clock):
            time = months.stamps(months.from_year_month(clock.values, 1))
        else:
            time, length = period_dates(data, clock)
        outcome = one_version(values.load()).rename({clock.name: "time"}).assign_coords(time=time)
    outcome = outcome.transpose("time", ...).drop_encoding()
    outcome.attrs = outcome_labels(values)
    if outcome.ndim == 1:
        outcome = outcome.expand_dims(place=[values.name], axis=1)
    if outcome.ndim == 2:
        names = outcome[outcome.dims[1]].values.astype(str)
        outcome = outcome.rename({outcome.dims[1]: "place"}).assign_coords(place=names)
    return seasonal(outcome, length), has_variable


def _variables(
    data: xr.Dataset, clock: xr.DataArray, variable: str | None
) -> tuple[xr.DataArray, bool]:
    """The variable that is meant, and whether it was named. Series of one kind are places."""
    held = {
        str(name): values
        for name, values in data.data_vars.items()
        if clock.name in values.dims and name != clock.attrs.get("bounds")
    }
    forms = {(values.ndim, values.attrs.get("units")) for values in held.values()}
    if variable is None and len(held) > 1 and len(forms) == 1 and forms.pop()[0] == 1:
        places = data[list(held)].to_dataarray("place")
        return places.assign_attrs(units=next(iter(held.values())).attrs.get("units")), True
    names_a_place = len(held) == 1 and key(variable or "") not in map(key, held)
    return held[choose_name(held, None if names_a_place else variable)], not names_a_place


def _checked(outcome: xr.DataArray, options: ReadOptions) -> xr.DataArray:
    """Values with what the user declares of them, and on ``year`` if they are yearly."""
    outcome = declared(outcome.astype(np.float64, copy=False), options)
    if not outcome.indexes["time"].is_monotonic_increasing:
        outcome = outcome.sortby("time")
    time = months.ordinals(outcome["time"].values)
    if "missing" not in options:
        _ask_about_zeros(outcome)
    if is_yearly(outcome):
        outcome = outcome.assign_coords(year=("time", months.year(time))).swap_dims(time="year")
        return outcome.drop_vars("time") if (time % 12 == 0).all() else outcome
    if not np.diff(time).all() or np.gcd.reduce(np.diff(time)) > 1:
        return outcome
    return outcome.assign_coords(time=months.stamps(time))


def _ask_about_zeros(outcome: xr.DataArray) -> None:
    """Refuse zeros that may stand for missing values, as they do in many tables of yields.

    Counts and a month's rain are often 0. Other zeros are doubtful in a yearly level, and wherever
    the other values stay well clear of them.
    """
    meaning, yearly = meaning_of(outcome), is_yearly(outcome)
    values = outcome.values.reshape(outcome.shape[0], -1)
    if meaning.is_count or (meaning.is_water and not yearly):
        return
    # The first values mostly show that a place comes near 0, which spares a look at the rest.
    start = np.nan_to_num(values[:_FIRST_VALUES])
    near_zero = ((start > 0) & (start < _CLEAR_OF_ZERO * start.mean(0))).any(0) & (not yearly)
    for place in np.flatnonzero(~near_zero):
        series = values[:, place]
        others = series[series > 0]
        if not (series == 0).any() or not others.size or (series < 0).any():
            continue
        are_counts = others.min() <= _SMALL_COUNT and not (others % 1).any()
        is_clear = others.min() > _CLEAR_OF_ZERO * others.mean()
        if are_counts or not (is_clear or (yearly and not meaning.is_water)):
            continue
        name = outcome["place"].values[place] if "place" in outcome.dims else "a cell"
        raise InputError(
            f"{name} is 0 in {(series == 0).sum()} of its values, and otherwise at least "
            f"{others.min():g}; if 0 stands for a missing value, say `missing=0`, and if it is "
            "real, `missing=nan`"
        )
