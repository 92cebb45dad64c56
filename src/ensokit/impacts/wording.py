"""The sentences of a result: the answer first, then how far it can be trusted."""

import xarray as xr

from ensokit.core import months
from ensokit.core.words import counted, listed, percent
from ensokit.impacts import field_wording, odds_wording, place_wording
from ensokit.impacts.names import (
    amount,
    coming_seasons,
    event_amount,
    is_over,
    outcome_name,
    settled,
    skill_digits,
    subject,
    trigger_year,
    when,
)
from ensokit.impacts.places import ALL
from ensokit.impacts.record import LEAST_YEARS
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import KNOWN, USUAL_LEAD
from ensokit.triggers import wording
from ensokit.triggers.decisions import rule_of
from ensokit.triggers.places import has_places
from ensokit.verification.verdicts import judge, with_interval

NOTABLE = 0.2  # a chance of passing the index's record that is worth a word


def findings(data: xr.Dataset) -> dict[str, str]:
    """See `Impacts.findings`."""
    is_one = data.sizes["place"] == 1
    words, trigger = place_wording if is_one else field_wording, _trigger(data)
    found = {
        "answer": words.answer(data),
        "odds": odds_wording.odds(data) if is_one else field_wording.odds(data),
        "trigger_status": trigger.get("trigger_status", ""),
        "status": _status(data),
        "years": words.years(data),
        "similar": place_wording.similar(data) if is_one else "",
        "limits": _limits(data),
        "trust": _trust(data),
        "trigger": trigger.get("trigger", ""),
        "read": _read(data),
        "method": _method(data),
    }
    return {topic: text for topic, text in found.items() if text}


def trigger_cautions(data: xr.Dataset) -> dict[str, str]:
    """What a program that acts on a trigger should know; empty where there is nothing."""
    return {
        "no_link": "" if data["link"].any() else "ENSO does not move these odds.",
        "settled": _settled(data),
        "limits": _limits(data),
        "other_forecast": _other_forecast(data),
    }


def _settled(data: xr.Dataset) -> str:
    """Where the observed months have made a trigger's event certain or impossible."""
    season, lines = settings(data).seasons[0].label(trigger_year(data)), []
    for word in ("certain", "impossible"):
        places = data["place"].values[settled(data) == word]
        where = f" in {listed(places)}" if data.sizes["place"] > 1 else ""
        if places.size:
            lines.append(f"What has been observed makes the event {word} for {season}{where}.")
    return " ".join(lines)


def _other_forecast(data: xr.Dataset) -> str:
    chosen = settings(data)
    if chosen.past_forecasts == chosen.forecast:
        return ""
    return f"Its record, and the chances of earlier months, come from {chosen.past_forecasts}."


def _status(data: xr.Dataset) -> str:
    issue = settings(data).issue
    if issue is None or months.is_current(issue) or data["chance"].isnull().all():
        return ""
    if settings(data).is_replay:
        return (
            f"Not current: these are the odds as they stood in {months.month_label(issue)}. "
            "The counts of past years and the track record also use the years since then."
        )
    return (
        f"Not current: the odds rest on the forecast of {months.month_label(issue)}, "
        f"{months.today() - issue} months ago. `ensokit data update` brings newer data."
    )


def _limits(data: xr.Dataset) -> str:
    """Where the odds know less than they seem to."""
    if "chance" not in data:
        return ""
    chosen, beyond = settings(data), []
    is_unreached = data["coming_index"].isnull().all(["coming", "quantile"])
    unreached = [when(data, season) for season in data["season"].values[is_unreached].tolist()]
    for season, one in coming_seasons(data):
        chance = float(one["beyond"].where((one["link"] != 0) & ~is_over(data, one)).median())
        if chance >= NOTABLE:
            beyond.append(f"{season} ({percent(chance)} chance)")
    lines = []
    if unreached:
        lines.append(f"The forecast does not reach {listed(unreached)}.")
    if beyond:
        lines.append(
            f"{chosen.index_name} may go beyond anything in this record for "
            f"{listed(beyond, 12)}. What that brings is not "
            "known: the odds treat such a year as the strongest seen, with more doubt."
        )
    if chosen.ended is not None:
        end = (
            months.year(chosen.ended) if chosen.step == "year" else months.month_label(chosen.ended)
        )
        lines.append(f"The record ends in {end}, too long ago to tell the present state.")
    if "predictor" in data.dims:
        for name in data["predictor"].values[data["predictor_value"].isnull().values]:
            lines.append(f"The predictor {name} has no recent values, so the odds do not use it.")
    if chosen.phases_only and data["link"].any():
        lines.append(
            "This forecast gives the phase but no strength, so the odds are those of an event of "
            "usual strength."
        )
    return " ".join(lines)


def _trust(data: xr.Dataset) -> str:
    pooled = data[[name for name in data if str(name).startswith("pooled_")]].sel(tested=ALL)
    if not pooled["pooled_cases"].any():
        if (data["dry"] | (data["n"] < LEAST_YEARS)).all():
            return ""
        return f"The odds have no track record: a test takes {LEAST_YEARS} years before it."
    leads = [lead for lead in data["lead"].values[1:] if pooled["pooled_cases"].sel(lead=lead)]
    wanted = _lead_now(data)
    lead = min(leads, key=lambda lead: abs(int(lead) - wanted), default=None)
    digits = skill_digits(data)
    several = [f"{dim}s" for dim in ("place", "season") if data.sizes[dim] > 1]
    together = f", over all {listed(several)}" if several else ""
    text = f"Tried on {_tested(data, KNOWN)}, each year from earlier years only{together}: "
    alone = _verdict(pooled.sel(lead=KNOWN), digits)
    text += f"from ENSO alone, had it been known, this method {alone}."
    if lead is not None:
        ahead = f"{counted(int(lead), 'month')} ahead{_also_known(data)}"
        if _tested(data, lead) != _tested(data, KNOWN):
            ahead += f", in {_tested(data, lead)}"
        text += f" With ENSO forecast {ahead}, it {_verdict(pooled.sel(lead=lead), digits)}."
    elif data.sizes["lead"] > 1:
        text += f" No past forecast of {settings(data).index_name} falls in these years."
    return f"{text} Skill is the RPSS: 0 is climatology's, and 1 perfect."


def _lead_now(data: xr.Dataset) -> int:
    """The lead of one season's odds. Several seasons are judged at the usual lead."""
    chosen = settings(data)
    if chosen.event is not None:
        return rule_of(data).leads[-1]
    ahead = [one for _, one in coming_seasons(data) if not is_over(data, one).all()]
    if chosen.issue is None or not ahead or len(chosen.seasons) > 1:
        return USUAL_LEAD
    return int(chosen.seasons[0].centres(ahead[0]["coming_year"].values)) - chosen.issue


def _also_known(data: xr.Dataset) -> str:
    """What the past forecasts had beside ENSO."""
    chosen = settings(data)
    known = [f"the predictor {name}" for name in chosen.tested_predictors]
    if chosen.delay is not None:
        late = f"as it stood {counted(chosen.delay, 'month')} before" if chosen.delay else "to date"
        known.insert(0, f"the record {late}")
    lacking = ", which today's odds lack" if chosen.delay is not None and chosen.ended else ""
    return f", and with {listed(known)}{lacking}" if known else ""


def _tested(data: xr.Dataset, lead: str) -> str:
    spans = data["tested_span"].sel(lead=lead).values
    spans = spans[spans[:, 1] > 0]
    return f"{spans.min()}–{spans.max()}" if spans.size else ""


def _verdict(pooled: xr.Dataset, digits: int) -> str:
    ours = pooled.sel({"method": "ensokit"})
    skill, low, high = (float(ours[f"pooled_{name}"]) for name in ("rpss", "low", "high"))
    if skill == 0:
        return "gave climatology's odds"
    evidence = with_interval(skill, low, high, f"z.{digits}f")
    return f"{judge(low, high, better='higher').phrase} climatology (skill {evidence})"


def _trigger(data: xr.Dataset) -> dict[str, str]:
    chosen = settings(data)
    if chosen.event is None or chosen.issue is None:
        return {}
    season = chosen.seasons[0]
    event = f"{subject(data)} being {chosen.event} normal"
    if chosen.event in chosen.amounts:
        event = f"{subject(data)} being {event_amount(data, chosen.event)}"
    elif chosen.statistic == "listed":
        event = "a year on the list" if chosen.event == "above" else event
    label, today = season.label(trigger_year(data)), None if chosen.is_replay else months.today()
    status, record = wording.status, wording.record
    if has_places(data):
        status, record = wording.status_of_places, wording.record_of_places
    now = status(data, label, today), _settled(data), _other_forecast(data)
    return {"trigger": record(data, event), "trigger_status": " ".join(filter(None, now))}


def _read(data: xr.Dataset) -> str:
    """What the outcome was taken to be, so that a wrong reading shows."""
    chosen = settings(data)
    if not chosen.step:  # saved by an early release
        return ""
    source = f" from {chosen.source}" if chosen.source else ""
    years = "–".join(map(str, chosen.years))
    if chosen.statistic == "listed":
        return f"Read{source}: a list of years within {years}."
    units = f"in {chosen.units}" if chosen.units else "with no stated units"
    units = f"as anomalies {units}" if chosen.is_anomaly else units
    places = counted(data.sizes["place"], "cell" if "lat" in data.coords else "place")
    if 0 < (tested := int(data["p_value"].notnull().any("season").sum())) < data.sizes["place"]:
        places += f", of which {tested:,} can be tested for a link"
    text = f"Read{source}: {outcome_name(data)} {units}, by {chosen.step}, {years}, at {places}."
    if chosen.is_anomaly:  # a typical one is near zero, whatever was read
        is_made = chosen.statistic in ("total", "mean")
        return f"{text} A season is the {chosen.statistic} of its months." if is_made else text
    typical = []
    for season, value in data["typical"].median("place").to_series().dropna().items():
        name = "year" if chosen.statistic == "annual" else chosen.season(str(season)).label()
        typical.append(f"{name} has {amount(value, abs(value) / 10 or 1, chosen.units)}")
    how = {"total": " in total", "mean": " as the mean of its months"}.get(chosen.statistic, "")
    return f"{text} A typical {listed(list(dict.fromkeys(typical)), 12)}{how}."


def _method(data: xr.Dataset) -> str:
    chosen, years = settings(data), data["year"].values
    if "value" in data:
        years = years[data["value"].notnull().any(["place", "season"]).values]
    source = f" from {chosen.source}" if chosen.source else ""
    lines = [f"Data: {subject(data)}{source}, {years[0]}–{years[-1]}; {chosen.observations}."]
    if unusual := [one for one in chosen.seasons if not (one.is_own_index or one.is_calendar_year)]:
        pairs = [f"{one.label()} with {one.enso_in_words()}" for one in unusual]
        lines.append(f"Paired with the index: {listed(pairs, 12)}.")
    if left_out := int(data["left_out"].sum()):
        lines.append(f"Seasons left out as incomplete: {left_out:,}.")
    if not chosen.detrend:
        lines.append("Trends are left in.")
    elif data["trend"].any():
        growth = ", as a rate of growth" if data["grows"].all() else ""
        lines.append(f"The trend is removed{growth}.")
    if chosen.issue is not None:
        lines.append(f"ENSO forecast: {chosen.forecast}, {months.month_label(chosen.issue)}.")
        if chosen.past_forecasts != chosen.forecast:
            lines.append(f"Past forecasts: {chosen.past_forecasts}.")
    return " ".join(filter(None, lines))
