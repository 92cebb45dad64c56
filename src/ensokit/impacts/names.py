"""What a result's sentences and figures call its outcome, seasons and amounts."""

import re
from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.impacts.seasons import Season
from ensokit.impacts.settings import settings
from ensokit.triggers.decisions import rule_of

UNNAMED = "the outcome"
TERCILE_WORDS = {"below": "below normal", "normal": "near normal", "above": "above normal"}
_ANNUAL = "annual", "listed"
_RAIN = re.compile(r"precip\w*|prcp|pre?|rainfall( amount)?", re.IGNORECASE)


def outcome_name(data: xr.Dataset) -> str:
    """The outcome's own name, or ``rain`` for the usual short forms."""
    name = settings(data).name
    return "rain" if _RAIN.fullmatch(name) else name


def subject(data: xr.Dataset) -> str:
    """The outcome, with its place if there is just one: ``rain in ZWE``."""
    name, places = outcome_name(data), data["place"].values
    if places.size > 1 or places[0] in (settings(data).name, "outcome"):
        return name
    if name == UNNAMED:
        return f"{name} for {places[0]}"
    is_point = re.fullmatch(r"[\d.]+[NS]? [\d.]+[EW]?", places[0])
    return f"{name} {'at' if is_point else 'in'} {places[0]}"


def affected(data: xr.Dataset) -> str:
    """The `subject`, said to be of the whole year where `when` names ENSO's season instead."""
    name = subject(data)
    return f"the year's {name.removeprefix('the ')}" if _is_yearly(data) else name


def _is_yearly(data: xr.Dataset) -> bool:
    return all(season.is_calendar_year for season in settings(data).seasons)


def earlier_season(data: xr.Dataset, season: str, months_before: int) -> tuple[str, str]:
    """An earlier season of the index: in words, and as the option that would use it."""
    chosen = settings(data)
    own = chosen.season(season)
    moved, is_annual = replace(own, enso=own.enso - months_before), chosen.statistic in _ANNUAL
    option = f"`{'season' if is_annual else 'enso_season'}='{moved.enso_option(annual=is_annual)}'`"
    return _of_year(moved) if _is_yearly(data) else moved.enso_in_words(), option


def when(data: xr.Dataset, season: str, year: int | None = None) -> str:
    """A season, as ``Dec–Feb 2026/27``. Whole years are told apart by ENSO's season."""
    own = settings(data).season(season)
    if not _is_yearly(data):
        return own.label(year)
    if year is not None:
        return f"{year} (by {season})" if data.sizes["season"] > 1 else str(year)
    return _of_year(own)


def _of_year(own: Season) -> str:
    """The index's season, as seen from a calendar year."""
    later = int(months.year(own.centres(0) + 1))
    which = {0: "", -1: " of the year before", 1: " of the year after"}
    enso = Season(own.name, int(months.calendar_month(own.centres(0) + 1)), length=3, enso=-1)
    return enso.label() + which.get(later, f", {later:+} years on")


def titled(data: xr.Dataset, season: str) -> str:
    """`when`, for the end of a title."""
    return f"with ENSO in {when(data, season)}" if _is_yearly(data) else when(data, season)


def direction(data: xr.Dataset) -> xr.DataArray:
    """+1 where El Niño goes with higher values, and -1 where with lower ones."""
    tested = data.get("rank_correlation", data["correlation"])  # early releases tested Pearson's
    return tested.copy(data=np.sign(tested.values))


def skill_digits(data: xr.Dataset) -> int:
    """One place's skill is too uncertain for a third decimal, which a field's may need."""
    return 2 if data.sizes["place"] == 1 else 3


def amount(value: float, spread: float, units: str = "") -> str:
    """A value with as many digits as its ``spread`` makes meaningful."""
    decimals = int(np.clip(1 - np.floor(np.log10(max(spread, 1e-12))), 0, 12))
    return f"{value:z,.{decimals}f} {units}".strip()


def with_enso(data: xr.Dataset, season: str) -> tuple[str, str]:
    """The index's season in words; and the outcome's, as `` in Oct–Mar``, if it is another."""
    own = settings(data).season(season)
    if _is_yearly(data) or own.is_own_index:
        return when(data, season), ""
    return own.enso_in_words(), f" in {own.label()}"


def event_amount(data: xr.Dataset, side: str) -> str:
    """An amount that was asked about: ``below 300 mm``, or ``below its 20th percentile``."""
    chosen = settings(data)
    limit = chosen.amounts[side]
    if not isinstance(limit, str):
        return f"{side} {limit:g} {chosen.units}".strip()
    number = limit[1:]
    endings = {} if number in ("11", "12", "13") else {"1": "st", "2": "nd", "3": "rd"}
    return f"{side} its {number}{endings.get(number[-1], 'th')} percentile"


def is_over(data: xr.Dataset, one: xr.Dataset) -> xr.DataArray:
    """Where every month of ``one`` season has been observed."""
    return one["months_observed"] == settings(data).season(one["season"].item()).length


def clearest_season(data: xr.Dataset) -> str:
    """The season with the most links, and then the smallest p-value."""
    links, p_value = data["significant"].sum("place"), data["p_value"].fillna(1).min("place")
    return str(data["season"].values[np.lexsort([p_value, -links])[0]])


def headline(data: xr.Dataset, season: str) -> int | None:
    """Of a season's coming years with odds, the one that a single figure should show.

    That is one which is under way; else the first whose index is still to come; else the last.
    """
    chosen, one = settings(data), data.sel(season=season)
    if chosen.issue is None:
        return None
    given = np.flatnonzero(one["chance"].notnull().any(["place", "tercile"]))
    own, years = chosen.season(season), one["coming_year"].values[given]
    over = is_over(data, one).sum("place") > one["months_observed"].count("place") / 2
    begun = (one["months_observed"] > 0).any("place").values[given]
    under_way = begun & (own.ends(years) >= chosen.issue)
    ahead = given[((own.centres(years) >= chosen.issue) | under_way) & ~over.values[given]]
    return int(ahead[0]) if ahead.size else int(given[-1]) if given.size else None


def coming_seasons(data: xr.Dataset) -> list[tuple[str, xr.Dataset]]:
    """Each season's years with odds up to its `headline`, in words and as parts of the data.

    The soonest is first.
    """
    found = {}
    for season in settings(data).seasons:
        last = headline(data, season.name)
        for coming in range(0 if last is None else last + 1):
            one = data.isel(coming=coming).sel(season=season.name)
            year = int(one["coming_year"])
            if one["chance"].notnull().any():
                found[int(season.ends(year)), season.name] = when(data, season.name, year), one
    return [found[order] for order in sorted(found)]


def trigger_year(data: xr.Dataset) -> int:
    """The year of the season that the trigger is about."""
    chosen = settings(data)
    assert chosen.issue is not None
    return chosen.seasons[0].year_of(rule_of(data).next_target(chosen.issue))


def settled(data: xr.Dataset) -> NDArray[np.str_]:
    """By place, ``certain`` or ``impossible`` if observed months have made a trigger's event so."""
    chosen, one = settings(data), data.isel(season=0)
    chance = one["chance"].sel(tercile=chosen.event)
    if chosen.event in chosen.amounts:
        chance = one[f"chance_{chosen.event}"]
    chance = chance.where((one["coming_year"] == trigger_year(data)) & (one["months_observed"] > 0))
    cases = [(chance == value).any("coming").values for value in (1, 0)]
    return np.select(cases, ["certain", "impossible"], "")


def is_informed(data: xr.Dataset) -> xr.DataArray:
    """By place and season, whether anything but ENSO moves the coming odds."""
    if "chance" not in data:
        return xr.zeros_like(data["dry"])
    return (abs(data["chance"] - data["chance_enso"]) > 1e-6).any(["coming", "tercile"])
