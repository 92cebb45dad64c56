"""Sentences about many places."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.words import capitalised, counted, listed, percent
from ensokit.impacts.names import (
    TERCILE_WORDS,
    affected,
    coming_seasons,
    direction,
    earlier_season,
    event_amount,
    is_informed,
    is_over,
    subject,
    when,
    with_enso,
)
from ensokit.impacts.record import LEAST_YEARS
from ensokit.impacts.relation import FALSE_DISCOVERIES, SEARCHED
from ensokit.impacts.settings import settings

CLEARLY_TILTED = 0.5  # the chance of one outer tercile
MOST_NAMED = 3


def answer(data: xr.Dataset) -> str:
    """How many places have a link in each season, and which way it runs."""
    name, tested = subject(data), data["p_value"].notnull()
    places = f"{int(tested.any('season').sum()):,} {_kind(data)}"
    if not tested.any():
        return (
            f"No record of {name} has {LEAST_YEARS} years that differ, which a link takes to show. "
            "So there are no odds, only what happened."
        )
    if not data["significant"].any():
        odds = "close to climatology's" if data["link"].any() else "climatology's"
        if data["recent_level"].any():
            odds = "moved mainly by the level of recent years"
        if is_informed(data).any():
            odds = "moved mainly by the present state"
        enso = listed([with_enso(data, season)[0] for season in data["season"].values], 12)
        return (
            f"No link shows between {name} and ENSO in {enso} in any of {places}, so the odds "
            f"are {odds}. {_earlier(data)}"
        ).strip()
    ways = {"lower": direction(data) < 0, "raise": direction(data) > 0}
    linked = {way: data["significant"] & runs for way, runs in ways.items()}
    lines = []
    for way in sorted(linked, key=lambda way: -int(linked[way].sum())):
        if linked[way].any():
            lines.append(_tendency(data, way, linked[way]))
    lines.append("La Niña does the opposite.")
    if (unlinked := ~data["significant"].any("place")).any():
        seasons = [when(data, season) for season in data["season"].values[unlinked.values]]
        lines.append(f"No link shows anywhere in {listed(seasons, 12)}.")
    unused = (data["significant"] & ~data["dry"]).any("place") & ~data["link"].any("place")
    if "chance" in data and unused.any():
        seasons = [when(data, season) for season in data["season"].values[unused.values]]
        lines.append(
            "But in the years before the forecast the link was too uncertain, so ENSO does not "
            f"move the odds for {listed(seasons, 12)}."
        )
    return " ".join([*lines, _earlier(data)]).strip()


def _earlier(data: xr.Dataset) -> str:
    """The season with the most places that follow only an earlier season of the index."""
    if "earlier_significant" not in data or not data["earlier_significant"].any():
        return ""
    season = str(data["earlier_significant"].sum("place").idxmax().item())
    one = data.sel(season=season)
    found = one["earlier_months"].values[one["earlier_significant"].values]
    words, option = earlier_season(data, season, int(np.quantile(found, 0.5, method="lower")))
    return (
        f"For {when(data, season)}, {counted(found.size, _kind(data)[:-1])} without that link "
        f"{'has' if found.size == 1 else 'have'} one with an earlier season, typically {words}, "
        f"even as the best of {SEARCHED}. For odds from it, say {option}."
    )


def _tendency(data: xr.Dataset, verb: str, linked: xr.DataArray) -> str:
    """The linked places of each season, the most first; by name if they are few."""
    counts = linked.sum("place").to_series()
    parts: list[str] = []
    for season, count in counts[counts > 0].sort_values(ascending=False).items():
        tested = int(data["p_value"].sel(season=season).count())
        places = f"{count:,}" if parts else f"{count:,} of {tested:,} {_kind(data)}"
        if count <= MOST_NAMED and "lat" not in data.coords:
            places = listed(data["place"].values[linked.sel(season=season).values])
        enso, own = with_enso(data, str(season))
        effect = f" tends to {verb} {affected(data)}{own}" if own or not parts else ""
        parts.append(f"in {enso}{' it' * bool(own and parts)}{effect} for {places}")
    return f"El Niño {'; '.join(parts)}."


def years(data: xr.Dataset) -> str:
    """What the count of links allows for, and what is left out."""
    lines = []
    if data["significant"].any():
        lines.append(
            f"The many tests are allowed for: at most about {FALSE_DISCOVERIES:.0%} of these links "
            "are expected to be chance."
        )
        if leaning := int(((data["link"] != 0) & ~data["significant"]).sum()):
            cases = _kind(data) if data.sizes["season"] == 1 else f"{_kind(data)} and seasons"
            lines.append(
                f"Weaker links, which are no proof alone, tilt the odds a little in {leaning:,} "
                f"more of the {cases}."
            )
    dry = data["dry"].sum("place").to_series()
    if dry.any():
        counts = listed([f"{n:,} in {when(data, str(name))}" for name, n in dry.items() if n], 12)
        lines.append(f"{capitalised(_kind(data))} too dry for odds: {counts}.")
    return " ".join(lines)


def odds(data: xr.Dataset) -> str:
    """Where each season's next odds are clearly tilted, or how it ended; in order of time."""
    lines = []
    for season, one in coming_seasons(data):
        over, sentences = is_over(data, one).values, []
        ended, others = one.isel(place=over), one.isel(place=~over)
        has_odds = bool(others["chance"].notnull().any())
        if over.any():
            where = f" in {counted(int(over.sum()), _kind(data)[:-1])}" if has_odds else ""
            sentences.append(f"{capitalised(season)} is over{where}. {_as_it_was(data, ended)}")
        if has_odds:
            start = "Where the record lacks some of it" if over.any() else capitalised(season)
            sentences.append(f"{start}: {_odds(data, others)}{_besides_enso(data, others)}")
        lines.append(" ".join(sentences))
    return "\n".join(lines)


def _as_it_was(data: xr.Dataset, one: xr.Dataset) -> str:
    counts = one["chance"].sum("place").to_series()
    terciles = [f"{TERCILE_WORDS[str(name)]} in {n:,.0f}" for name, n in counts.items() if n]
    text = f"Of {counted(one.sizes['place'], _kind(data)[:-1])}, it was {listed(terciles)}."
    for side in settings(data).amounts:
        text += f" It was {event_amount(data, side)} in {int(one[f'chance_{side}'].sum()):,}."
    return text


def _odds(data: xr.Dataset, one: xr.Dataset) -> str:
    chances = one["chance"].to_series().unstack().dropna()
    tilts = [_tilted(data, chances[side], side) for side in ("below", "above")]
    text = "; ".join(filter(None, tilts))
    text = text or f"neither below nor above normal reaches {CLEARLY_TILTED:.0%} anywhere"
    for side in settings(data).amounts:
        of_event = one[f"chance_{side}"].to_series().dropna()
        text += (
            f". The chance of {event_amount(data, side)} is highest in {_highest(data, of_event)}"
        )
    return f"{text}."


def _besides_enso(data: xr.Dataset, one: xr.Dataset) -> str:
    """How many places have more behind their odds than ENSO."""
    counts = {
        "Its observed months are counted in": one["months_observed"] > 0,
        "The present state moves the odds in": one["state_link"] > 0,
    }
    for name in data["predictor"].values.tolist() if "predictor" in data.dims else []:
        counts[f"The predictor {name} moves the odds in"] = (
            abs(one["predictor_link"].sel(predictor=name)) > 0
        )
    kind = _kind(data)[:-1]
    return "".join(
        f" {start} {counted(int(places.sum()), kind)}."
        for start, places in counts.items()
        if places.any()
    )


def _tilted(data: xr.Dataset, chances: "pd.Series[float]", side: str) -> str:
    likeliest = chances[chances >= CLEARLY_TILTED]
    if likeliest.empty:
        return ""
    count = f"{likeliest.size:,} of {chances.size:,} {_kind(data)}"
    return (
        f"{side} normal is more likely than not in {count}, most of all {_highest(data, likeliest)}"
    )


def _highest(data: xr.Dataset, chances: "pd.Series[float]") -> str:
    named = chances.nlargest(1 if "lat" in data.coords else MOST_NAMED)
    return listed([f"{place} ({percent(chance)})" for place, chance in named.items()])


def _kind(data: xr.Dataset) -> str:
    return "cells" if "lat" in data.coords else "places"
