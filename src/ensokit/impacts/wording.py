"""The sentences of a result: the answer first, then how far it can be trusted."""

import xarray as xr

from ensokit.core import months
from ensokit.core.words import counted, listed, percent
from ensokit.impacts import field_wording, place_wording
from ensokit.impacts.names import coming_seasons, skill_digits, subject, when
from ensokit.impacts.places import ALL
from ensokit.impacts.record import LEAST_YEARS
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import KNOWN, USUAL_LEAD
from ensokit.triggers import wording
from ensokit.triggers.decisions import rule_of
from ensokit.verification.verdicts import judge, with_interval

NOTABLE = 0.2  # a chance of passing the index's record that is worth a word
_SEASON_IS = {"total": "Seasons are totals.", "mean": "Seasons are means of their months."}


def findings(data: xr.Dataset) -> dict[str, str]:
    """See `Impacts.findings`."""
    words = place_wording if data.sizes["place"] == 1 else field_wording
    found = {
        "answer": words.answer(data),
        "years": words.years(data),
        "status": _status(data),
        "odds": words.odds(data),
        "limits": _limits(data),
        "trust": _trust(data),
        **_trigger(data),
        "method": _method(data),
    }
    return {topic: text for topic, text in found.items() if text}


def trigger_cautions(data: xr.Dataset) -> dict[str, str]:
    """What a program that acts on a trigger should know; empty where there is nothing."""
    return {
        "no_link": "" if data["link"].any() else "ENSO does not move these odds.",
        "limits": _limits(data),
        "other_forecast": _other_forecast(data),
    }


def _other_forecast(data: xr.Dataset) -> str:
    chosen = settings(data)
    if chosen.past_forecasts == chosen.forecast:
        return ""
    return f"Its record, and the chances of earlier months, come from {chosen.past_forecasts}."


def _status(data: xr.Dataset) -> str:
    issue = settings(data).issue
    if issue is None or months.is_current(issue):
        return ""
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
        chance = float(one["beyond"].where(one["link"] != 0).median())
        if chance >= NOTABLE:
            beyond.append(f"{season} ({percent(chance)} chance)")
    lines = []
    if unreached:
        lines.append(f"The forecast does not reach {listed(unreached)}.")
    if beyond:
        lines.append(
            f"{chosen.index_name} may go beyond anything in this record for "
            f"{listed(beyond, 12)}. What that brings is not "
            "known: the odds treat such a year as the strongest seen, and no more."
        )
    if chosen.phases_only and data["link"].any():
        lines.append(
            "This forecast gives the phase but no strength, so the odds are those of an event of "
            "usual strength."
        )
    return " ".join(lines)


def _trust(data: xr.Dataset) -> str:
    pooled = data[[name for name in data if str(name).startswith("pooled_")]].sel(tested=ALL)
    if not pooled["pooled_cases"].any():
        if data["dry"].all():
            return ""
        return f"The odds have no track record: a test takes {LEAST_YEARS} years before it."
    leads = [lead for lead in data["lead"].values[1:] if pooled["pooled_cases"].sel(lead=lead)]
    lead = min(leads, key=lambda lead: abs(int(lead) - USUAL_LEAD), default=None)
    digits = skill_digits(data)
    several = [f"{dim}s" for dim in ("place", "season") if data.sizes[dim] > 1]
    together = f", over all {listed(several)}" if several else ""
    text = f"Tried on {_tested(data, KNOWN)}, each year from earlier years only{together}: "
    text += f"with ENSO known, this method {_verdict(pooled.sel(lead=KNOWN), digits)}."
    if lead is not None:
        ahead = f"{counted(int(lead), 'month')} ahead"
        if _tested(data, lead) != _tested(data, KNOWN):
            ahead += f", in {_tested(data, lead)}"
        text += f" With ENSO forecast {ahead}, it {_verdict(pooled.sel(lead=lead), digits)}."
    elif data.sizes["lead"] > 1:
        text += f" No past forecast of {settings(data).index_name} falls in these years."
    return f"{text} Skill is the RPSS: 0 is climatology's, and 1 perfect."


def _tested(data: xr.Dataset, lead: str) -> str:
    cases = data["binned"].isel(sum=0).sel(lead=lead)
    years = data["test_year"].values[cases.sum(cases.dims[1:]) > 0]
    return f"{years[0]}–{years[-1]}" if years.size else ""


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
        limit = f"{chosen.amounts[chosen.event]:g} {chosen.units}".strip()
        event = f"{subject(data)} being {chosen.event} {limit}"
    elif chosen.statistic == "listed":
        event = "a year on the list" if chosen.event == "above" else event
    year = season.year_of(rule_of(data).next_target(chosen.issue))
    status = wording.status(data, season.label(year), months.today())
    return {
        "trigger": wording.record(data, event),
        "trigger_status": f"{status} {_other_forecast(data)}".strip(),
    }


def _method(data: xr.Dataset) -> str:
    chosen, years = settings(data), data["year"].values
    if "value" in data:
        years = years[data["value"].notnull().any(["place", "season"]).values]
    source = f" from {chosen.source}" if chosen.source else ""
    lines = [f"Data: {subject(data)}{source}, {years[0]}–{years[-1]}; {chosen.observations}."]
    lines.append(_SEASON_IS.get(chosen.statistic, ""))
    if unusual := [one for one in chosen.seasons if not (one.is_own_index or one.is_calendar_year)]:
        pairs = [f"{one.label()} with {one.enso_label()}" for one in unusual]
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
