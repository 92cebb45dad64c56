"""An outlook in plain sentences."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.categories import ENSO, STRENGTH, category_label, round_decimal
from ensokit.core.series import INDEX_NAMES, units_label
from ensokit.core.words import percent
from ensokit.forecasting.outlook.events import WINDOW
from ensokit.indices.episodes import episode_signs

WORTH_TELLING = 0.25  # the chance above which an episode's timing and peak are described


def findings(data: xr.Dataset) -> dict[str, str]:
    """The sentences for an outlook's ``data``, by subject."""
    parts = (_status, _state, _outlook, _events, _change, _analogues, _trust, _method)
    return {part.__name__[1:]: text for part in parts if (text := part(data))}


def index_label(data: xr.Dataset) -> str:
    """What is forecast. Niño 3.4 is called ONI only if it is known to come from ERSST."""
    index, dataset = data.attrs["target_index"], data.attrs.get("dataset", "")
    if index == "oni" and not dataset.startswith("ERSST"):
        return f"{dataset} Niño 3.4".lstrip()
    return "the index" if index == "unknown" else INDEX_NAMES.get(index, str(index))


def leads_with_skill(data: xr.Dataset) -> int:
    """For how many leads running, from the first, the track record beat climatology."""
    return int(np.cumprod(data["rpss"].values > 0).sum())


def _issue(data: xr.Dataset) -> int:
    return months.ordinal(data.attrs["issue"])


def _targets(data: xr.Dataset) -> Ints:
    return _issue(data) + data["lead"].values.astype(np.int64)


def _value(value: float, data: xr.Dataset) -> str:
    return f"{round_decimal(value):+.1f} {units_label(data)}".rstrip()


def _phase(code: int | np.intp) -> str:
    return "neutral" if code == 1 else category_label(ENSO.names[code])


def _months(count: int) -> str:
    return f"{count} month{'s' * (count != 1)}"


def _status(data: xr.Dataset) -> str:
    issue, late = _issue(data), data.attrs["late"]
    age, month = months.today() - issue, months.month_label(issue)
    if age <= 1:
        text = f"Outlook for {month}."
    elif data.attrs["newest"]:
        text = (
            f"Not current: this outlook is for {month}, {_months(age)} ago, "
            "the newest that the data allow. `ensokit data update` brings newer data."
        )
    else:
        text = f"A past outlook: what ensokit would have said in {month}, from earlier data only."
    if late:
        last = months.month_label(issue - 1 - late)
        text += f" Its observations stop {_months(late)} short, in {last}."
    return text


def _state(data: xr.Dataset) -> str:
    history = data["history"].values
    last = np.flatnonzero(~np.isnan(history))[-1]
    time, value = months.ordinals(data["time"].values), history[last]
    strength = category_label(f"that_is_in_the_{STRENGTH.names[STRENGTH.classify(value)]}_range")
    text = (
        f"In {months.season_label(time[last])}, the last season observed, {index_label(data)} was "
        f"{_value(value, data)}. {strength}"
    )
    signs = episode_signs(history[: last + 1])
    if signs[-1]:
        first = np.flatnonzero(signs != signs[-1]).max(initial=-1) + 1
        text += f", in an episode that began in {months.season_label(time[first])}"
    return f"{text}."


def _outlook(data: xr.Dataset) -> str:
    chance, targets = data["probability"].values[:WINDOW], _targets(data)
    favoured = chance.argmax(1)
    spells = []
    for run in np.split(np.arange(len(chance)), np.flatnonzero(np.diff(favoured)) + 1):
        first, last = (months.season_label(targets[k]) for k in run[[0, -1]])
        odds = dict.fromkeys(percent(chance[k, favoured[k]]) for k in run[[0, -1]])
        when = f"in {first}" if first == last else f"from {first} to {last}"
        spells.append(f"{_phase(favoured[run[0]])} {when} ({', then '.join(odds)})")
    text = f"The likeliest phase is {'; then '.join(spells)}."
    for winter in np.flatnonzero(targets % 12 == 0)[:1]:
        low, _, median, _, high = data["quantile"].values[winter]
        text += (
            f" For {months.season_label(targets[winter])} the forecast is {_value(median, data)}, "
            f"with a 90% range of {round_decimal(low):+.1f} to {_value(high, data)}."
        )
    return text


def _events(data: xr.Dataset) -> str:
    first, last = map(months.season_label, _issue(data) + np.array([0, data.attrs["window"] - 1]))
    cold, warm = chances = data["episode"].values
    sentences = [
        f"The chance that a five-season episode covers part of {first} to {last} is "
        f"{percent(warm)} for El Niño and {percent(cold)} for La Niña."
    ]
    likely = [k for k in np.argsort(-chances) if chances[k] >= WORTH_TELLING]
    sentences += [_course(data.isel(phase=k)) for k in likely]
    winters = months.ordinals(data["winter"].values)
    sentences += [
        f"The chance that {months.season_label(winter)} is a second La Niña winter in a row is "
        f"{percent(chance)}."
        for winter, chance in zip(winters, data["second_year_la_nina"].values, strict=True)
        if chance >= 0.05
    ]
    return " ".join(sentences)


def _course(episode: xr.Dataset) -> str:
    """The median onset, peak and end among the trajectories that have an episode."""
    seasons = [months.season_label(month) for month in months.ordinals(episode["season"].values)]
    chance, name = episode["episode"].item(), category_label(episode["phase"].item())
    begun, ended = (episode[key].values >= chance / 2 for key in ("begun", "ended"))
    end = f"is over by {seasons[ended.argmax()]}" if ended.any() else f"outlasts {seasons[-1]}"
    low, _, median, _, high = round_decimal(episode["peak"].values)
    peak = f"peaks at {_value(median, episode)} (90% range {low:+.1f} to {high:+.1f})"
    if low == high:
        peak = f"has peaked at {_value(median, episode)}"
    condition = f"If it is under way in {seasons[0]}" if begun[0] else "If there is one"
    opening = f"The {name}" if chance >= 0.95 else f"{condition}, the {name}"
    start = "" if begun[0] else f" begins around {seasons[begun.argmax()]},"
    return f"{opening}{start} {peak} and, more likely than not, {end}."


def _change(data: xr.Dataset) -> str:
    if "previous_mean" not in data:
        return ""
    now, before = (data[name].values[:WINDOW] for name in ("probability", "previous_probability"))
    moved = np.nan_to_num(np.abs(now - before))[:, [0, 2]]
    lead, side = np.unravel_index(moved.argmax(), moved.shape)
    shift = np.nanmean((data["mean"] - data["previous_mean"]).values[:WINDOW])
    size = f"{abs(shift):.1f} {units_label(data)}".rstrip()
    text = (
        "about the same" if abs(shift) < 0.05 else f"{size} {'warmer' if shift > 0 else 'cooler'}"
    )
    other = data.attrs["previous_model"]
    before_month = months.month_label(months.ordinal(data.attrs["previous_issue"]))
    by = f" (by the {other} model)" if other != data.attrs["model"] else ""
    season = months.season_label(int(_targets(data)[lead]))
    return (
        f"Against the outlook of {before_month}{by}, the coming year is {text}. "
        f"The largest move is in the chance of {_phase(2 * side)} in {season}, from "
        f"{percent(before[lead, 2 * side])} to {percent(now[lead, 2 * side])}."
    )


def _analogues(data: xr.Dataset) -> str:
    years = months.year(months.ordinals(data["analogue_issue"].values))
    listed = ", ".join(map(str, years))
    return f"The years most like this one so far, nearest first: {listed}." if listed else ""


def _trust(data: xr.Dataset) -> str:
    month = months.MONTH_NAMES[_issue(data) % 12]
    if "rpss" not in data:
        return f"There are too few earlier {month} forecasts for a track record."
    leads, targets = data["lead"].values, _targets(data)
    ahead = leads_with_skill(data)
    clear = int((data["rpss_low"].values[:ahead] > 0).sum())
    reach = (
        f"beat climatology out to lead {leads[ahead - 1]}, here "
        f"{months.season_label(targets[ahead - 1])}, and by more than chance (95% level) at "
        f"{clear or 'none'} of those {ahead} leads"
        if ahead
        else f"did not beat climatology even at lead {leads[0]}"
    )
    scores = ", ".join(
        f"{data['rpss'].sel(lead=lead).item():z.2f} at lead {lead}"
        for lead in (2, 5, 8, 11)
        if lead in leads and data["rpss"].sel(lead=lead).notnull()
    )
    return (
        f"Issued each {month} of {data.attrs['track_record']} from past data only, this model "
        f"{reach}. Its skill (RPSS: 1 is perfect, 0 is climatology) was {scores}, and its "
        f"90% ranges held {data['coverage'].item():.0%} of outcomes."
    )


def _method(data: xr.Dataset) -> str:
    others = f" Also at hand: {data.attrs['other_data']}." if data.attrs["other_data"] else ""
    return f"Model: {data.attrs['model']}. Observations: {data.attrs['observations']}.{others}"
