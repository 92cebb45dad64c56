"""Sentences about one place's coming seasons: their odds, and what moves them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.words import capitalised, counted, listed, percent
from ensokit.impacts.climate import TERCILES
from ensokit.impacts.names import TERCILE_WORDS, amount, coming_seasons, event_amount, is_over
from ensokit.impacts.settings import settings
from ensokit.impacts.state import PREDICTOR_MONTHS

Writer = Callable[..., str]  # a value, and its units unless they are the outcome's, as text


def odds(data: xr.Dataset) -> str:
    """Each season's next odds, in order of time."""
    lines = []
    for season, coming in coming_seasons(data):
        one = coming.isel(place=0)
        if is_over(data, one):
            lines.append(f"{capitalised(season)} is over. {_as_it_was(data, one)}")
        else:
            lines.append(f"{capitalised(season)}{_with_index(data, one)}: {_odds(data, one)}")
    return "\n".join(lines)


def amount_writer(data: xr.Dataset, one: xr.Dataset) -> Writer:
    """Writes one season's amounts with the digits that its range makes meaningful."""
    low, _, high = one["range"].values
    spread = (high - low) / 2 or float(np.ptp(one["edge"].values)) or 1
    own = settings(data).units
    return lambda value, units=own: amount(float(value), spread, units)


def _as_it_was(data: xr.Dataset, one: xr.Dataset) -> str:
    chosen, written = settings(data), amount_writer(data, one)
    if chosen.statistic == "listed":
        return "It is on the list." if one["observed_part"] else "It is not on the list."
    tercile = TERCILE_WORDS[TERCILES[one["chance"].values.argmax()]]
    lower, upper = one["edge"].values
    text = (
        f"It had {written(one['observed_part'])}, which is {tercile} "
        f"(normal is {written(lower, '')} to {written(upper)})."
    )
    for side in chosen.amounts:
        text += f" It was {'' if one[f'chance_{side}'] else 'not '}{event_amount(data, side)}."
    return text


def _with_index(data: xr.Dataset, one: xr.Dataset) -> str:
    chosen, index = settings(data), one["coming_index"].values
    if not one["link"] or chosen.phases_only:
        return ""
    how = "at" if np.ptp(index) == 0 else "forecast near"
    return f", with {chosen.index_name} {how} {index.mean():+z.1f} °C"


def _odds(data: xr.Dataset, one: xr.Dataset) -> str:
    chosen, chance, usual = settings(data), one["chance"].values, one["usual"].values
    if chosen.statistic == "listed":
        text = f"{percent(chance[2])} chance of such a year (usually {percent(usual[2])})."
        return " ".join([text, *_causes(data, one)])
    written, (low, _, high) = amount_writer(data, one), one["range"].values
    likely = partial(_likely, one)
    lower, upper = one["edge"].values
    # With no units, nothing else would tell a reader that these are not the season's totals.
    is_bare_mean = chosen.statistic == "mean" and not chosen.units
    averaged = " as the mean of its months" if is_bare_mean else ""
    averaged += " as an anomaly" if chosen.is_anomaly else ""
    below = f"below normal (under {written(lower)}{averaged})"
    above = f"above normal (over {written(upper)})"
    text = f"{likely(chance[0])} chance of {below}, and {likely(chance[2])} of {above}"
    if not usual[0]:  # a third of the years or more are at its floor
        text = f"{likely(chance[2])} chance of {above}"
    if np.allclose(chance, usual):
        text += ", as in any year"
    lines = [f"{text}. Nine times in ten it would be {written(low, '')} to {written(high)}."]
    for side, limit in chosen.amounts.items():
        event = event_amount(data, side)
        if isinstance(limit, str):
            event += f" ({written(one[f'amount_{side}'])})"
        now, mostly = likely(float(one[f"chance_{side}"])), percent(float(one[f"usual_{side}"]))
        lines.append(f"The chance of {event} is {now} (usually {mostly}).")
    lines += _causes(data, one)
    if one["trend_carried"]:
        lines.append("Normal follows the trend.")
    if one["significant"] and not one["link"]:
        lines.append("The link is too uncertain to move these odds.")
    return " ".join(lines)


def _likely(one: xr.Dataset, chance: float) -> str:
    """Only observed months make anything certain."""
    is_settled = one["months_observed"] > 0 and chance in (0, 1)
    return f"{chance:.0%}" if is_settled else percent(chance)


def _causes(data: xr.Dataset, one: xr.Dataset) -> list[str]:
    """What else than ENSO is known, and how far each moves the chance of the likelier side."""
    lines = _present_state(data, one)
    side = "below" if one["chance"].values[0] > one["chance"].values[2] else "above"
    side = "above" if settings(data).statistic == "listed" else side
    names = "usual", "chance_enso", "chance_state", "chance"
    usual, enso, state, whole = (float(one[name].sel(tercile=side)) for name in names)
    steps = {"ENSO": enso} if one["link"] else {}
    if one["recent_level"]:
        steps = {f"{'ENSO and ' if steps else ''}the level of recent years": enso}
    known = len(steps)
    if lines:
        steps["the observed months" if one["months_observed"] else "the present state"] = state
    used = []
    for name in data["predictor"].values.tolist() if "predictor" in data.dims else []:
        other = one.sel(predictor=name)
        last = int(other["predictor_month"])
        if np.isnan(other["predictor_value"]):
            continue
        span = months.span_label(last + 1 - PREDICTOR_MONTHS, last)
        adds = "" if other["predictor_link"] else ", but in past years that has told nothing more"
        value = amount(float(other["predictor_value"]), abs(float(other["predictor_value"])), "")
        lines.append(f"The predictor {name} was {value} in {span}{adds}.")
        used += [name] if other["predictor_link"] else []
    if used:
        steps[listed(used)] = whole
    if len(steps) > known:
        steps[list(steps)[-1]] = whole
        moves = [
            f"with {name}{' too' if number else ''} it is {_likely(one, chance)}"
            for number, (name, chance) in enumerate(steps.items())
        ]
        lines.append(f"The chance of {side} normal is usually {percent(usual)}; {listed(moves)}.")
    return lines


def _present_state(data: xr.Dataset, one: xr.Dataset) -> list[str]:
    chosen, written = settings(data), amount_writer(data, one)
    season = chosen.season(one["season"].item())
    if count := int(one["months_observed"]):
        so_far = f"came to {written(one['observed_part'])}"
        if chosen.statistic == "mean":
            so_far = f"averaged {written(one['observed_part'] * season.length / count)}"
        return [f"So far {count} of its {counted(season.length, 'month')} {so_far}."]
    if not one["state_link"]:
        return []
    last = int(one["state_month"])
    month = months.month_label(last)
    if chosen.step in ("year", "season"):
        month = season.label(int(months.year(last)))
    value, usual = written(one["state_value"]), written(one["state_usual"], "")
    return [f"{month} had {value}, against a usual {usual}."]
