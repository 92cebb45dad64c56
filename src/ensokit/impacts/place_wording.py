"""Sentences about one place's past: its link to ENSO, and the years that show it."""

import pandas as pd
import xarray as xr

from ensokit.core.categories import category_label
from ensokit.core.words import listed
from ensokit.impacts import tables
from ensokit.impacts.field import DRY
from ensokit.impacts.names import (
    TERCILE_WORDS,
    affected,
    amount,
    direction,
    earlier_season,
    is_informed,
    subject,
    when,
    with_enso,
)
from ensokit.impacts.record import FEWEST_YEARS, LEAST_YEARS
from ensokit.impacts.relation import FALSE_DISCOVERIES_ALONE, SEARCHED
from ensokit.impacts.settings import settings

_STRONGER = ["moderate_el_nino", "strong_el_nino", "very_strong_el_nino"]


def answer(data: xr.Dataset) -> str:
    """Whether there is a link in each season, and which way it runs."""
    name, one, chosen = subject(data), data.isel(place=0), settings(data)
    judged, linked = one["p_value"].notnull(), one["significant"] & ~one["dry"]
    unlinked = judged & ~linked & ~one["dry"]

    def names(which: xr.DataArray) -> list[str]:
        return list(one["season"].values[which.values])

    def seasons(which: xr.DataArray) -> str:
        return listed([when(data, season) for season in names(which)], 12)

    def pairs(which: xr.DataArray) -> str:
        paired = [with_enso(data, season) for season in names(which)]
        if len(paired) == 1:
            return f"{name}{paired[0][1]} and ENSO in {paired[0][0]}"
        each = [f"{enso} (for {own.removeprefix(' in ')})" if own else enso for enso, own in paired]
        return f"{name} and ENSO in {listed(each, 12)}"

    lines = []
    for sign in (-1, 1):
        lines += _tendencies(data, names(linked & (direction(one) == sign)), sign)
    if (unmoved := unlinked & (one["link"] == 0)).any():
        odds = "the odds are climatology's"
        if one["recent_level"].where(unlinked, 0).any():
            odds = "the odds follow only the level of recent years"
        if (is_informed(data) & unmoved).any():
            odds = "ENSO does not move the odds"
        lines.append(f"No link shows between {pairs(unmoved)}, so {odds}.")
    if chosen.among and (near := seasons(unlinked & (one["p_value"] < FALSE_DISCOVERIES_ALONE))):
        lines.append(
            f"Tested by itself, {near} would show a link; but among {chosen.among:,} places, "
            "chance can give one as strong."
        )
    if (moved := unlinked & (one["link"] != 0)).any():
        reason = (
            "over all years, but one did at the forecast's issue, and the odds are of that time"
        )
        if chosen.among:
            reason = (
                "by itself, but links are common at the other places, so the odds lean a little"
            )
        lines.append(f"No link shows between {pairs(moved)} {reason}.")
    if "earlier_significant" in one:
        lines += [_earlier(data, season) for season in names(unlinked & one["earlier_significant"])]
    if found := seasons(one["dry"]):
        lines.append(f"It is too dry for odds in {found}: a third of years have under {DRY:g} mm.")
    is_short = (one["n"] < LEAST_YEARS) & ~one["dry"]
    if found := seasons(is_short):
        lines.append(
            f"The record of {name} has {int(one['n'].where(is_short).max())} years of {found}. A "
            f"link takes {LEAST_YEARS} years to show, so there are no odds, only what happened."
        )
    if found := seasons(~judged & ~one["dry"] & ~is_short):
        lines.append(f"Nothing can be said of {found}, since its years do not differ.")
    return " ".join(lines)


def _tendencies(data: xr.Dataset, seasons: list[str], sign: int) -> list[str]:
    """One sentence for the seasons that meet their own index, and one for each other."""
    by_outcome: dict[str, list[str]] = {}
    for enso, own in (with_enso(data, season) for season in seasons):
        by_outcome.setdefault(own, []).append(enso)
    lines = []
    for own, of_index in by_outcome.items():
        enso, verb = listed(of_index, 12), "raise" if sign > 0 else "lower"
        line = (
            f"El Niño in {enso} tends to {verb} {affected(data)}{own}; La Niña does the opposite."
        )
        if settings(data).statistic == "listed":
            more, less = ("El Niño", "La Niña")[::sign]
            line = (
                f"Years on the list are more common with {more} in {enso}, and rarer with {less}."
            )
        lines.append(line)
    return lines


def _earlier(data: xr.Dataset, season: str) -> str:
    one = data.isel(place=0).sel(season=season)
    words, option = earlier_season(data, season, int(one["earlier_months"]))
    correlation = float(one["earlier_correlation"])
    own = "" if affected(data) != subject(data) else f" in {when(data, season)}"
    return (
        f"But El Niño in {words} tends to {'raise' if correlation > 0 else 'lower'} "
        f"{affected(data)}{own}: the correlation on ranks is {correlation:+.2f}, which is beyond "
        f"chance even as the best of {SEARCHED} earlier seasons. For odds from it, say {option}."
    )


def years(data: xr.Dataset) -> str:
    """For each season with a link, the counts that show it, and its correlation."""
    lines = []
    for season in data["season"].values.tolist():
        one = data.isel(place=0).sel(season=season)
        is_short = FEWEST_YEARS <= one["n"] < LEAST_YEARS
        if not (one["significant"] or is_short) or one["dry"]:
            continue
        is_listed = settings(data).statistic == "listed"
        side = (
            "above" if direction(one) > 0 or is_listed or not one["count"][:, 0].any() else "below"
        )
        warm, stronger, cold = (
            _share(one["count"].sel(strength=strengths), side)
            for strengths in (one["strength"][5:], _STRONGER, one["strength"][:4])
        )
        start = "It" if data.sizes["season"] == 1 else f"For {when(data, season)}, it"
        start = "The list has" if is_listed else f"{start} was {side} normal in"
        r, low, high = (float(one[f"correlation{end}"]) for end in ("", "_low", "_high"))
        text = f"{start} {warm} El Niño years ({stronger} at +1 °C or more), "
        text += f"against {cold} La Niña years."
        if not is_short:
            text += f" The correlation is {r:+.2f} (95% interval {low:+.2f} to {high:+.2f})."
        if low < 0 < high and "rank_correlation" in one:
            text += f" On ranks, as it is tested, it is {float(one['rank_correlation']):+.2f}."
        lines.append(text)
    return "\n".join(lines)


def similar(data: xr.Dataset) -> str:
    """What happened in the past events that were most like the coming one."""
    if "value" not in data:
        return ""
    one, lines = data.isel(place=0), []
    is_told = one["significant"] | (one["n"] < LEAST_YEARS) | (data.sizes["season"] == 1)
    for season, events in tables.similar(data).groupby("season", sort=False):
        if (is_told & ~one["dry"]).sel(season=season):
            lines.append(_events(data, str(season), events))
    return "\n".join(lines)


def _events(data: xr.Dataset, season: str, events: pd.DataFrame) -> str:
    chosen, one, cases = settings(data), data.isel(place=0).sel(season=season), []
    for year, index, value, tercile in events[["year", "index", "value", "tercile"]].to_numpy():
        what = f"had {amount(value, float(one['value'].std()), chosen.units)}"
        detail = f"{TERCILE_WORDS[tercile]}{' for its time' if one['trend_carried'] else ''}; "
        if chosen.statistic == "listed":
            what, detail = "is on the list" if value else "is not on the list", ""
        strength = f"{chosen.index_name} {index:+.1f} °C"
        cases.append(f"{when(data, season, year)} {what} ({detail}{strength})")
    which = "strongest" if chosen.issue is None else "most similar"
    return f"In the {which} {category_label(events['phase'].iloc[0])} events, {listed(cases)}."


def _share(counts: xr.DataArray, side: str) -> str:
    return f"{int(counts.sel(tercile=side).sum())} of {int(counts.sum())}"
