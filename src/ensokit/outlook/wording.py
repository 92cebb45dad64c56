"""An outlook in plain sentences: the state, the forecast, its record and its cautions."""

import json

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.categories import ENSO, category_label, round_decimal
from ensokit.core.description import describe
from ensokit.core.indices import index_called
from ensokit.core.months import season_in_words
from ensokit.core.words import counted, listed, percent
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.forecasting.models.consolidated import PLUME, STATISTICAL
from ensokit.forecasting.prediction import Z_90
from ensokit.indices.definitions import CPC
from ensokit.indices.episodes import episode_signs
from ensokit.indices.wording import rule
from ensokit.outlook.contents import (
    at_date,
    at_lead,
    category,
    degrees,
    difference,
    index_label,
    kept_table,
    likely_record,
    median_and_range,
    month_name,
    predictors_in_words,
    present,
    settings,
)
from ensokit.outlook.events import PHASES, WINDOW
from ensokit.verification.verdicts import Standing, judge_each

WORTH_TELLING = 0.25  # the chance above which an episode's timing and peak are described

_MODELS = {
    "consolidated": "a blend of forecast centres' models and a statistical one",
    "multivariate": "a statistical forecast from recent months",
    "plume": "the mean of forecast centres' models",
}
_SOURCES = {PLUME: "IRI's plume", STATISTICAL: "the statistical model", "nmme": "NMME"}
_PLUME_STEPS = {
    "dynamical_models": "by taking only the dynamical models",
    "basis": "because they start from another sea temperature record, OISST, which now differs",
    "past_errors": "for the errors that the plume has made in similar cases",
    "tropics": "to turn ONI into RONI",
    "beyond_record": "because no season so extreme has been observed",
}
_UNUSED = {
    "late": "it has no start in this month or the one before",
    "short": f"it has under {FEWEST_YEARS} years of hindcasts, too few hindcasts from this start "
    "month, or a newest start that is far from the observed state",
}
SMALL_STEP = 0.02  # °C
SMALL_GAP = 0.25  # °C, half a class of strength
SMALL_CHANGE = 0.05  # in a chance
MANY_MISSES = 0.2  # twice the share that 90% ranges allow
RECENT_LEADS = (1, 4, 7)


def findings(data: xr.Dataset) -> dict[str, str]:
    """The sentences for an outlook's ``data``, by subject."""
    texts = {
        "status": _status(data),
        "definition": _definition(data),
        "state": _state(data),
        "indicators": _indicators(data),
        "outlook": _outlook(data),
        "record": _record(data),
        "events": _events(data),
        "other_index": other_index(data),
        "change": change(data),
        "weights": _weights(data),
        "disagreement": disagreement(data),
        "plume": _plume(data),
        "cpc": cpc(data),
        "analogues": _analogues(data),
        "recent": recent(data),
        "trust": trust(data),
        "method": _method(data),
    }
    return {subject: text for subject, text in texts.items() if text}


def _status(data: xr.Dataset) -> str:
    chosen = settings(data)
    age, month = months.today() - chosen.month, month_name(chosen.issue)
    if months.is_current(chosen.month):
        return f"Outlook for {month}{', from old data' if chosen.late else ''}."
    if chosen.newest:
        return f"Not current: this outlook is for {month}, {counted(age, 'month')} ago."
    return f"A past outlook: what ensokit would have said in {month}."


def _definition(data: xr.Dataset) -> str:
    definition = settings(data).definition
    if definition == CPC:
        return ""
    if not definition.agency:
        return f"By your definition, on {index_label(data)}: {rule(definition)}."
    return (
        f"By {definition.agency}'s definition, on {index_label(data)}: {rule(definition)}. "
        f"This is not {definition.agency}'s forecast, nor its own record."
    )


def _state(data: xr.Dataset) -> str:
    now, history = present(data), data["history"]
    was = "is estimated at" if now.sd else "was"
    name = index_label(data) if settings(data).definition == CPC else "that index"
    sentences = [
        f"In {now.period}, {name} {was} {degrees(now.value)}, "
        f"in the {category(now.category)} range."
    ]
    observed = kept_table(data, "observed")
    if len(observed) and settings(data).definition.smoothing > 1 and not settings(data).late:
        month = months.MONTH_NAMES[observed["time"].iloc[-1].month - 1]
        about = "about " if observed["sd"].iloc[-1] else ""
        sentences.append(f"{month} alone was {about}{degrees(observed['value'].iloc[-1])}.")
    if "under_way" in data:
        size = median_and_range(data["under_way"])
        sentences.append(f"{at_lead(data, -1)}, not yet complete, is forecast at {size}.")
    signs = _signs(data)
    if signs[-1]:
        first = np.flatnonzero(signs != signs[-1]).max(initial=-1) + 1
        sentences.append(f"The episode began in {at_date(data, history['time'].values[first])}.")
    return " ".join(sentences)


def _signs(data: xr.Dataset) -> Ints:
    """`episode_signs` of the history, up to its last value."""
    history = data["history"].values
    last = np.flatnonzero(~np.isnan(history))[-1]
    return episode_signs(history[: last + 1], settings(data).definition)


def _indicators(data: xr.Dataset) -> str:
    state = kept_table(data, "state")
    if state.empty:
        return ""
    records = {"Highest": state["rank"] == 1, "Lowest": state["rank"] == state["of"]}
    return " ".join(
        f"{extreme} on record for the time of year: {'; '.join(state['title'][rows])}."
        for extreme, rows in records.items()
        if rows.any()
    )


def _outlook(data: xr.Dataset) -> str:
    chance, leads = data["probability"].values[:WINDOW], data["lead"].values
    favoured, odds = chance.argmax(1), chance.max(1)
    opening, *later = np.split(np.arange(len(chance)), np.flatnonzero(np.diff(favoured)) + 1)
    first, last = (f"{at_lead(data, leads[k])} ({percent(odds[k])})" for k in opening[[0, -1]])
    when = f"in {first}" if first == last else f"from {first} to {last}"
    sentences = [f"{category_label(ENSO.names[favoured[0]])} is likeliest {when}."]
    changes = [
        f"{category(ENSO.names[favoured[run[0]]])} from {at_lead(data, leads[run[0]])} "
        f"(up to {percent(odds[run].max())})"
        for run in later
    ]
    if changes:
        sentences.append(f"After that the likeliest is {', then '.join(changes)}.")
    for winter in next_winter(data):
        size = median_and_range(data["quantile"].sel(lead=winter))
        sentences.append(f"The forecast for {at_lead(data, winter)} is {size}.")
    return " ".join(sentences)


def _record(data: xr.Dataset) -> str:
    """The chance of a new record, if it is not small, and of passing each value asked for."""
    if "passing" not in data:
        return ""
    chosen, sentences = settings(data), []
    until = at_lead(data, data["lead"].values[:WINDOW][-1])
    if record := likely_record(data):
        value = record["threshold"].item()
        season = at_date(data, chosen.extreme_seasons.split()[value > 0])
        sentences.append(
            f"The {'warmest' if value > 0 else 'coldest'} value since {chosen.record_start[:4]} "
            f"is {degrees(value)}, in {season}. The chance of a new record by {until} is "
            f"{percent(record['passing_once'].item())}."
        )
    asked = data["passing_once"][2:]  # the records come first
    for value, chance in zip(asked["threshold"].values, asked.values, strict=True):
        side = "above" if value > 0 else "below"
        sentences.append(
            f"The chance of going {side} {value:+} °C by {until} is {percent(chance)}."
        )
    return " ".join(sentences)


def _events(data: xr.Dataset) -> str:
    cold, warm = chances = data["episode"].values
    sentences = [
        f"Between now and {at_lead(data, settings(data).window - 1)}, the chance of an episode is "
        f"{percent(warm)} for El Niño and {percent(cold)} for La Niña."
    ]
    soonest_first = np.argsort(-data["begun"].values.sum(1))
    likely = [k for k in soonest_first if chances[k] >= WORTH_TELLING]
    sentences += [_course(data.isel(phase=k)) for k in likely]
    sentences += [
        f"The chance that {at_date(data, winter)} is a second La Niña winter in a row is "
        f"{percent(chance)}."
        for winter, chance in data["second_year_la_nina"].to_series().items()
        if chance >= WORTH_TELLING
    ]
    return " ".join(sentences)


def _course(episode: xr.Dataset) -> str:
    """The median onset, peak and end among the trajectories that have an episode."""
    seasons = [at_date(episode, date) for date in episode["season"].values]
    chance, name = episode["episode"].item(), category_label(episode["phase"].item())
    begun, ended = (episode[key].values >= chance / 2 for key in ("begun", "ended"))
    end = f"is over by {seasons[ended.argmax()]}" if ended.any() else f"outlasts {seasons[-1]}"
    is_under_way = _signs(episode)[-1] == PHASES[episode["phase"].item()]
    opening = f"The {name}" if is_under_way or chance >= 0.95 else f"If there is one, the {name}"
    start = "" if begun[0] else f" begins around {seasons[begun.argmax()]} and"
    return f"{opening}{start} {_peak(episode)}. More likely than not, it {end}."


def _peak(episode: xr.Dataset) -> str:
    size = median_and_range(episode["peak"])
    # A peak in the last season of the trajectories may be yet to come.
    if "peak_in" not in episode or episode["peak_in"].values[-1] == episode["peak_in"].max():
        return f"peaks at {size}"
    timing = episode["peak_in"].to_series() / episode["episode"].item()
    season, chance = timing.idxmax(), timing.max()
    observed = episode["history"].to_series().dropna()
    if season in observed.index and chance > 0.5:
        when = f"{at_date(episode, season)} (chance of a greater peak: {percent(1 - chance)})"
        return f"peaked at {degrees(observed[season])} in {when}"
    return f"peaks at {size}, most likely in {at_date(episode, season)} ({percent(chance)})"


def _analogues(data: xr.Dataset) -> str:
    years = ", ".join(map(str, months.year(months.ordinals(data["analogue_issue"].values))))
    return f"The years most like this one so far, nearest first: {years}." if years else ""


def _method(data: xr.Dataset) -> str:
    chosen = settings(data)
    model = f"{chosen.model}, {_MODELS[chosen.model]}" if chosen.model in _MODELS else chosen.model
    sentences = [f"Model: {model}.", f"Observations: {chosen.observations}."]
    observed, sources = kept_table(data, "observed"), kept_table(data, "sources")
    if len(observed) and observed["sd"].any():
        sentences.append(f"Estimated: {_estimates(observed[observed['sd'] > 0])}.")
    used = [f"{source_title(name)} of {month_name(issue)}" for name, issue in _starts(data).items()]

    used += predictors_in_words(sources, used=True)
    if used:
        sentences.append(f"Also used: {'; '.join(used)}.")
    return " ".join(sentences)


def _estimates(observed: pd.DataFrame) -> str:
    return "; ".join(
        f"{months.describe(months.ordinals(rows['time']))} from {source}"
        for source, rows in observed.groupby("source", sort=False)
    )


def next_winter(data: xr.Dataset) -> list[int]:
    """The lead of the first season centred on January, if the forecast reaches one."""
    leads = data["lead"].values
    return list(leads[(settings(data).month + leads) % 12 == 0][:1])


def prefix_on_cpcs_index(data: xr.Dataset) -> str | None:
    """The prefix of the outlook's variables that are of CPC's index, if any are.

    Seasons from a record that names no data set count as that index; ORAS5's, say, do not.
    """
    chosen, index = settings(data), index_called(settings(data).cpc_index)
    if index is None:
        return None
    names = [index.key] if describe(data).dataset else [index.key, index.monthly]
    return "" if chosen.target_index in names else "other_" if chosen.other_index in names else None


def other_index(data: xr.Dataset) -> str:
    if "other_mean" not in data:
        return ""
    chosen = settings(data)
    reached = data.dropna("lead", subset=["other_mean"])
    lead = (next_winter(reached) or [reached["lead"].values[-1]])[0]
    chances = data["other_probability"].sel(lead=lead).to_series()
    model = "" if chosen.other_model == chosen.model else f" (by the {chosen.other_model} model)"
    name = index_label(data, chosen.other_index)
    if chosen.other_index == "roni":
        name += ", which leaves out the tropics' warming"
    return (
        f"On {name}, {at_lead(data, lead)} is forecast{model} at "
        f"{median_and_range(data['other_quantile'].sel(lead=lead))}: "
        f"{category_label(str(chances.idxmax()))} {percent(chances.max())}."
    )


def change(data: xr.Dataset) -> str:
    if "previous_mean" not in data:
        return ""
    chosen, year = settings(data), data.isel(lead=slice(WINDOW))
    shift = (year["mean"] - year["previous_mean"]).mean().item()
    size = "about the same" if abs(shift) < 0.05 else difference(shift)
    before = month_name(chosen.previous_issue)
    if chosen.previous_model != chosen.model:
        before += f" (by the {chosen.previous_model} model)"
    what, now, was = _largest_gap(year, year["probability"], year["previous_probability"])
    moved = f" The chance of {what} moved most, from {percent(was)} to {percent(now)}."
    text = f"Against the outlook of {before}, the coming year is {size}."
    return text + moved if abs(now - was) >= SMALL_CHANGE else text


def source_title(name: str) -> str:
    return _SOURCES.get(name, name)


def _starts(data: xr.Dataset) -> dict[str, str]:
    """The month of each source's forecast that is in the blend."""
    weights, plume_issue = kept_table(data, "weights"), settings(data).plume_issue
    if weights.empty:
        return {PLUME: plume_issue} if plume_issue else {}
    used = weights[weights["weight"] > 0]
    issues = used.groupby("source", sort=False)["issue"].first().drop(STATISTICAL)
    return {str(name): months.label(months.ordinal(issue)) for name, issue in issues.items()}


def _weights(data: xr.Dataset) -> str:
    weights = kept_table(data, "weights")
    if weights.empty:
        return ""
    last = weights.groupby("source")["lead"].max()
    shared = weights[weights["lead"] <= last.min()].groupby("source")["weight"].mean()
    shares = [
        f"{share:.0%} for {source_title(str(name))}"
        for name, share in shared.sort_values()[::-1].items()
    ]
    text = f"Up to {at_lead(data, last.min())}, the weights are {listed(shares, 99)}."
    if useless := [source_title(str(name)) for name in shared.index[shared == 0]]:
        text += f" The past forecasts of {listed(useless)} were no better than persistence."
    return text


def disagreement(data: xr.Dataset) -> str:
    weights = kept_table(data, "weights")
    if weights.empty:
        return ""
    means = weights[weights["weight"] > 0].pivot(index="lead", columns="source", values="mean")
    if means.columns.size < 2:
        return ""
    gap = means.max(axis=1) - means.min(axis=1)
    if gap.max() < SMALL_GAP:
        return f"These sources agree within {gap.max():.1f} °C."
    lead = gap.index[int(gap.argmax())]
    widest = means.loc[lead].dropna().sort_values(ascending=False)
    values = [f"{source_title(str(name))} gives {degrees(value)}" for name, value in widest.items()]
    return f"The sources differ most in {at_lead(data, lead)}, where {listed(values, 99)}."


def _plume(data: xr.Dataset) -> str:
    """The plume's mean as IRI published it, where it is furthest from zero, and what moved it."""
    steps = kept_table(data, "plume")
    if steps.empty:
        return ""
    peak = steps.iloc[steps["published"].abs().argmax()]
    text = (
        f"The models in IRI's plume average {peak['published']:+.2f} °C for "
        f"{season_in_words(months.ordinal(peak['target']), 3)}"
    )
    changes = [
        f"{'adds' if peak[step] > 0 else 'subtracts'} {abs(peak[step]):.2f} °C {reason}"
        for step, reason in _PLUME_STEPS.items()
        if abs(peak[step]) >= SMALL_STEP
    ]
    text += f", and ensokit counts that as {peak['used']:+.2f} °C."
    return f"{text} It {'; it '.join(changes)}." if changes else text


def cpc(data: xr.Dataset) -> str:
    """CPC's forecast beside ours of the same index; in °C too where the chances say nothing."""
    chosen = settings(data)
    if "cpc_probability" not in data:
        return ""
    theirs = f"CPC's outlook of {month_name(chosen.cpc_issue)}"
    ours = prefix_on_cpcs_index(data)
    if ours is None:
        return f"{theirs} is of another index, so it is not compared."
    both = data.dropna("lead", subset=["cpc_probability", f"{ours}mean"])
    kinds = [kind for kind in ("probability", "strength_probability") if f"cpc_{kind}" in both]
    gaps = [_largest_gap(both, both[f"cpc_{kind}"], both[ours + kind]) for kind in kinds]
    what, stated, own = max(gaps, key=lambda gap: abs(gap[1] - gap[2]))
    text = f"{theirs}, on {index_label(data, chosen.cpc_index)}, "
    if percent(stated) == percent(own):
        text += "gives the same chances."
    else:
        text += f"differs most on {what}: {percent(stated)}, against {percent(own)} here."
    if "cpc_mean" not in both or not both["cpc_mean"].count():
        return text
    widest = both.sel(lead=abs(both["cpc_mean"] - both[f"{ours}mean"]).idxmax())
    return (
        f"{text} The two means differ most in {at_lead(data, widest['lead'])}: CPC's is "
        f"{degrees(widest['cpc_mean'].item())}, against "
        f"{degrees(widest[f'{ours}mean'].item())} here."
    )


def _largest_gap(
    data: xr.Dataset, first: xr.DataArray, second: xr.DataArray
) -> tuple[str, float, float]:
    """The class and season on which two sets of chances differ most, and each one's chance."""
    place = abs(first - second).fillna(0).argmax(...)
    first, second = first[place], second[place]
    name = first["category" if "category" in first.coords else "strength"].item()
    what = "neutral conditions" if name == "neutral" else category(name)
    return f"{what} in {at_lead(data, first['lead'])}", first.item(), second.item()


def outside_range(cases: pd.DataFrame) -> "pd.Series[bool]":
    """Which of the ``recent`` cases fell outside their 90% range."""
    return (cases["observed"] - cases["mean"]).abs() > Z_90 * cases["sd"]


def recent(data: xr.Dataset) -> str:
    cases = kept_table(data, "recent")
    if cases.empty:
        return ""
    error = cases["observed"] - cases["mean"]
    missed = outside_range(cases)
    text = (
        f"Last year's 90% ranges contained the outcome in {(~missed).sum()} of {len(cases)} cases."
    )
    if missed.mean() > MANY_MISSES and (event := _one_event(data, cases[missed])):
        text += f" All the misses were of one {event}, which was stronger than forecast."
    elif abs(error.mean()) >= 0.1:
        side = "cold" if error.mean() > 0 else "warm"
        text += f" On average the forecasts were {abs(error.mean()):.1f} °C too {side}."
    newest = cases[(cases["target"] == cases["target"].max()) & cases["lead"].isin(RECENT_LEADS)]
    if newest.empty:
        return text
    issues = [months.MONTH_NAMES[issue % 12] for issue in months.ordinals(newest["issue"])]
    forecasts = [f"{value:+.1f}" for value in round_decimal(newest["mean"])]
    return (
        f"{at_date(data, newest['target'].iloc[0])} was {degrees(newest['observed'].iloc[0])}; "
        f"in {listed(issues)} the outlook gave {listed(forecasts)}. {text}"
    )


def _one_event(data: xr.Dataset, misses: pd.DataFrame) -> str:
    """The phase of one unbroken spell that holds all these outcomes, each beyond its forecast."""
    spell = data["history"].sel(time=slice(misses["target"].min(), misses["target"].max()))
    phases = settings(data).definition.categories.classify(spell.values) - 1
    errors = np.sign(misses["observed"] - misses["mean"])
    signs = {*phases.tolist(), *errors}
    return next((category_label(name) for name, sign in PHASES.items() if signs == {sign}), "")


def trust(data: xr.Dataset) -> str:
    month = months.MONTH_NAMES[settings(data).month % 12]
    if "rpss" not in data:
        return f"There are too few earlier {month} forecasts for a track record."
    return (
        f"Rerun for each {month} of {settings(data).track_record}, the outlook {_reach(data)}. "
        f"Its 90% range contained the outcome in {data['coverage'].item():.0%} of cases."
    )


def _reach(data: xr.Dataset) -> str:
    """The leads at which the track record is ahead of climatology, and its standing at the rest."""
    scored = data.dropna("lead", subset=["rpss"])
    verdicts = judge_each(scored["rpss_low"], scored["rpss_high"], better="higher")
    parts: list[str] = []
    for standing in Standing:
        runs = months.runs(scored["lead"].values[verdicts == standing])
        spans = [f"{run[0]} to {run[-1]}" if run.size > 1 else str(run[0]) for run in runs]
        if spans:
            rival = "it" if parts else "climatology"
            parts.append(f"{standing.phrase} {rival} at leads of {listed(spans, 9)} months")
    return ", and ".join(parts)


def cautions(data: xr.Dataset) -> dict[str, str]:
    """The sentences that apply to an outlook's ``data``, by a name that a program can test."""
    chosen, found = settings(data), {}
    month = month_name(chosen.issue)
    if chosen.newest and not months.is_current(chosen.month):
        remedy = "" if chosen.given else "; `ensokit data update` brings newer ones"
        found["not_current"] = f"The data are old{remedy}."
    if chosen.late:
        last = months.month_label(chosen.month - 1 - chosen.late)
        found["late_observations"] = f"The observations end early, in {last}."
    if chosen.plume_issue and chosen.plume_issue != chosen.issue:
        used = month_name(chosen.plume_issue)
        found["previous_plume"] = f"The plume of {month} is missing, so that of {used} is used."
    ensembles = {name: issue for name, issue in _starts(data).items() if name != PLUME}
    if older := [source_title(name) for name, issue in ensembles.items() if issue != chosen.issue]:
        found["previous_start"] = (
            f"For {listed(older)}, the start of the month before is used. This month's is missing, "
            "incomplete, or far from the observed state."
        )
    if unused := json.loads(chosen.unused_sources):
        found["unused_source"] = " ".join(
            f"The ensemble {source_title(name)} is left out, because {_UNUSED[reason]}."
            for name, reason in unused.items()
        )
        if unused.get("nmme") == "late" and chosen.newest:
            found["unused_source"] += " `ensokit data update --nmme` brings NMME's newest starts."
    if ensembles:
        found["hindcasts"] = (
            f"The track record includes hindcasts of {listed(list(map(source_title, ensembles)))}. "
            "They were made later, by today's models, so they flatter the past."
        )
    if chosen.look_ahead:
        found["look_ahead"] = (
            f"The track record may flatter {chosen.model}, since {chosen.look_ahead}."
        )
    if chosen.chosen and not _starts(data):
        lacking = "with these data" if chosen.given else f"for {month} or the month before"
        found["no_plume"] = (
            f"No plume of this index is at hand {lacking}, so the statistical model is used alone."
        )
    if chosen.given:
        found["given_data"] = (
            f"Only the series in {chosen.given} are predictors, not the stored ones."
        )
    if left_out := predictors_in_words(kept_table(data, "sources"), used=False):
        found["left_out"] = (
            f"Predictors too old or too short to use: {'; '.join(left_out)}. Earlier forecasts "
            "that had them may make the track record too good for this one."
        )
    coldest, warmest = chosen.extremes
    if data["mean"].max() > warmest or data["mean"].min() < coldest:
        side = "warm" if data["mean"].max() > warmest else "cold"
        found["beyond_record"] = (
            f"No season in the record was as {side} as this forecast, so its size is untested."
        )
    return found
