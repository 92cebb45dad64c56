"""Read an outcome: rain, a river, a yield or a list of bad years, in whatever form it comes."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, note, reading
from ensokit.core.joining import MAX_VALUES
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.words import listed
from ensokit.io.agencies.ghcn_daily import is_ghcn_daily, read_ghcn_daily
from ensokit.io.choice import choose_name
from ensokit.io.declarations import TABLE_OPTIONS, declared, refuse_options
from ensokit.io.files import FilePath, kind, read_text
from ensokit.io.labels import key
from ensokit.io.netcdf.grids import is_grid, open_grid
from ensokit.io.netcdf.opening import centred, dates, is_time, open_netcdf
from ensokit.io.tables.outcomes import table_outcome
from ensokit.io.tables.read import chosen_tables

MOST_NAMED = 15
# Nothing but years, after a few lines that begin with words.
_TITLE_LINES = re.compile(r"\A([^\w\n]*([^\W\d][^\n,;]*([,;][^\d\n]*)?)?\n){,9}")
_YEARS = re.compile(r'([\s,;"]*[12]\d{3}(\.0)?(?![\d.]))+[\s,;"]*')
LONGEST_RUN = 15  # a list of more years in a row, and no others, is a table that lost its values


def read_outcome(
    path: FilePath, *, place: str | None = None, **options: Unpack[ReadOptions]
) -> xr.DataArray:
    r"""An outcome for `enso_impacts`, from a table, a NetCDF file or a GHCN-Daily station.

    Parameters
    ----------
    path
        Days, months or years, of one place, of many (wide or long) or of a grid; or only a list
        of years.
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
        read = _netcdf if kind(path) == "netcdf" else _text
        outcome, has_variable = read(path, options)
        if (variable := options.get("variable")) and not has_variable:
            outcome = at_place(outcome, variable, "variable")
        if place is not None:
            outcome = at_place(outcome, place)
        if "place" in outcome.dims:
            outcome = _checked(outcome, options)
    return labelled(outcome, source=Path(path).name)


def at_place(outcome: xr.DataArray, name: str, option: str = "place") -> xr.DataArray:
    """The outcome with only the place of that name."""
    if "place" not in outcome.dims:
        raise InputError(f"`{option}=` cannot apply: no places are named; for a grid, say `at=`")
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


def _text(path: FilePath, options: ReadOptions) -> tuple[xr.DataArray, bool]:
    """The outcome, and whether ``variable`` has been used to find it."""
    text = read_text(path) if kind(path) == "text" else ""
    variable = options.get("variable")
    if is_ghcn_daily(text):
        refuse_options(options, TABLE_OPTIONS, "GHCN-Daily's columns are fixed")
        return read_ghcn_daily(text, variable), True
    if (bad_years := _listed_years(text)) is not None:
        refuse_options(options, list(options), "this is a list of years")
        return bad_years, False
    (table, *others), left = chosen_tables(path, options)
    if others:
        names = listed([one.sheet or one.title[:40] for one in (table, *others)])
        raise InputError(f"it holds several tables ({names}); choose a sheet with `variable=`")
    variable = left.get("variable")
    outcome, is_used = table_outcome(table, variable)
    return outcome, is_used or variable is None


def _listed_years(text: str) -> xr.DataArray | None:
    """True in each year of a text that holds only years."""
    if len(text) > 10_000:
        return None
    body = _TITLE_LINES.sub("", "\n".join(text.splitlines()))
    if not _YEARS.fullmatch(body):
        return None
    years = np.unique([int(year) for year in re.findall(r"\d{4}", body)])
    if years.size > LONGEST_RUN and (np.diff(years) == 1).all():
        raise InputError(
            f"it has every year from {years[0]} to {years[-1]}, but no values; add them, or list "
            "only the bad years"
        )
    return xr.DataArray(np.full(years.size, True), {"year": years}, name="years on the list")


def _netcdf(path: FilePath, options: ReadOptions) -> tuple[xr.DataArray, bool]:
    """As `_text`."""
    refuse_options(options, TABLE_OPTIONS, "this is no table")
    with open_netcdf(path) as data:
        dims = map(str, data.indexes)
        clocks = [dim for dim in dims if is_time(data[dim]) or dim in ("time", "year")]
        if is_grid(data) and "year" not in clocks:
            return open_grid(path, **options), True
        if not clocks:
            raise InputError("not an outcome: no dimension holds dates or years")
        clock = data[clocks[0]]
        held = {
            str(name): values
            for name, values in data.data_vars.items()
            if clock.name in values.dims and name != clock.attrs.get("bounds")
        }
        variable = options.get("variable")
        names_a_place = len(held) == 1 and key(variable or "") not in map(key, held)
        values = held[choose_name(held, None if names_a_place else variable)]
        if values.size > MAX_VALUES:
            raise InputError(f"{values.name} has more than the limit of {MAX_VALUES:,} values")
        if clock.name == "year":
            time = months.stamps(months.from_year_month(clock.values, 1))
        else:
            time = dates(centred(data, clock))
        outcome = values.load().rename({clock.name: "time"}).assign_coords(time=time)
    outcome = labelled(outcome.transpose("time", ...).drop_attrs(deep=False), describe(values))
    if outcome.ndim == 1:
        outcome = outcome.expand_dims(place=[values.name], axis=1)
    if outcome.ndim == 2:
        names = outcome[outcome.dims[1]].values.astype(str)
        outcome = outcome.rename({outcome.dims[1]: "place"}).assign_coords(place=names)
    else:
        outcome = _checked(outcome, options)
    return outcome, not names_a_place


def _checked(outcome: xr.DataArray, options: ReadOptions) -> xr.DataArray:
    """Values with what the user declares of them, and on ``year`` if they are yearly."""
    outcome = declared(outcome.astype(np.float64), options)
    time = months.ordinals(outcome["time"].values)
    if (np.diff(time) % 12 != 0).any() or np.unique(time).size < time.size:
        return outcome
    if time.size > 1 and (month := int(months.calendar_month(time[0]))) >= 10:
        note(
            f"The values are yearly, and keep the year of their date in "
            f"{months.MONTH_NAMES[month - 1]}; for the ENSO season that ends in the next year, say "
            "as in `season='DJF+1'`."
        )
    zeros = int((outcome == 0).sum())
    if zeros and (outcome % 1 > 0).any() and not (outcome < 0).any():
        note(f"{zeros:,} values are 0, and were kept; if 0 means missing, say `missing=0`.")
    return outcome.rename(time="year").assign_coords(year=months.year(time))
