"""A trigger's record and its present state, in sentences."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, category_label
from ensokit.core.words import counted, listed, percent
from ensokit.triggers.decisions import chances_now, decision_record, decision_years, rule_of
from ensokit.triggers.places import STATES, place_records
from ensokit.triggers.value import met
from ensokit.verification.verdicts import BY_CHANCE, Standing, judge, with_interval

MOST_NAMED = 10
MANY_PLACES = 20


def record(data: xr.Dataset, event: str) -> str:
    """The rule, what it would have done, and what that was worth."""
    years, total = decision_years(data), decision_record(data).iloc[0]
    return (
        f"{_rule(data, event)} Of {len(years)} years "
        f"from {years['year'].min()} to {years['year'].max()}, it would have acted rightly in "
        f"{total['hits']:.0f}, acted in vain in {total['false_alarms']:.0f} and failed to act in "
        f"{total['misses']:.0f}. {_value(total)}"
    )


def _rule(data: xr.Dataset, event: str) -> str:
    rule, needed = rule_of(data), data.attrs["decision_at"]
    when = _names([rule.centre - 1 - lead for lead in rule.leads], "or")
    threshold = f"reaches {100 * needed:.3g}%"
    if rule.return_period:
        today = "" if pd.isna(needed) else f" (now {percent(needed)})"
        threshold = f"is as high as in one earlier year in {rule.return_period:g}{today}"
    return f"The trigger acts if, in {when}, the chance of {event} {threshold}."


def record_of_places(data: xr.Dataset, event: str) -> str:
    """The rule, what it would have done at all the places together, and where that paid."""
    table, years = place_records(data), data["decision_year"].values
    paying = table["place"][table["verdict"] == Standing.AHEAD]
    shown = "do not show that it pays in any of them"
    if len(paying):
        shown = f"show that it pays in {listed(paying, MOST_NAMED)}"
    text = (
        f"{_rule(data, event)} Over {len(table):,} places from {years.min()} to {years.max()}, it "
        f"would have acted rightly {counted(table['hits'].sum(), 'time')}, acted in vain "
        f"{counted(table['false_alarms'].sum(), 'time')} and failed to act "
        f"{counted(table['misses'].sum(), 'time')}. If acting costs {rule_of(data).cost_loss:.0%} "
        f"of the loss that it prevents, these years {shown}."
    )
    if len(paying) and len(table) >= MANY_PLACES:
        text += f" {BY_CHANCE}"
    if lacking := data.sizes["place"] - len(table):
        text += f" It cannot be tried at {counted(lacking, 'place')}, for want of odds."
    return text


def status_of_places(data: xr.Dataset, season: str, today: int | None) -> str:
    """Where the trigger is met for the coming ``season``, and whether that is news of today."""
    table = place_records(data).sort_values("probability", ascending=False)
    issue = months.ordinal(data["decision_issue"].values[-1])
    deciding = rule_of(data).deciding_months(issue)
    to_come = _names([month for month in deciding if month > issue], "and")
    if min(deciding) > issue:
        return _dated(f"not yet due for {season}: it is decided in {to_come}.", issue, today)
    chosen = table[table["state"] == STATES[True]]
    named = [f"{row.place} ({percent(row.probability)})" for row in chosen.itertuples()]  # type: ignore[arg-type]
    text = (
        f"met for {season} in {len(named):,} of {len(table):,} places: {listed(named, MOST_NAMED)}."
    )
    if not named:
        text = f"met for {season} in none of the {len(table):,} places."
    if undecided := int((table["state"] == STATES[None]).sum()):
        text += f" It is undecided in {undecided:,}, for want of a forecast."
    if to_come:
        text += f" It is looked at again in {to_come}."
    return _dated(text, issue, today)


def status(data: xr.Dataset, season: str, today: int | None) -> str:
    """Whether the trigger is met for the coming ``season``, and whether that is news of today."""
    rule, threshold = rule_of(data), data.attrs["decision_at"]
    now, chances = chances_now(data)
    issue = int(now.index[-1])
    deciding = rule.deciding_months(issue)
    to_come = _names([month for month in deciding if month > issue], "and")
    highest = f"the chance was {percent(chances.max())}" if chances.notna().any() else ""
    if met(chances, threshold).any():
        when = months.month_label(chances.index[int(chances.argmax())])
        text = f"met for {season}: in {when} {highest}."
    elif chances.isna().any():
        lacking = _names(chances.index[chances.isna()].tolist(), "or")
        text = f"undecided for {season}: there is no forecast from {lacking} at hand."
    elif chances.empty:
        text = f"not yet due for {season}: it is decided in {to_come}."
    else:
        again = f"; it is looked at again in {to_come}" if to_come else ""
        text = f"not met for {season}: {highest}{' at most' if len(chances) > 1 else ''}{again}."
    if issue not in deciding and pd.notna(now[issue]):
        text += f" The forecast of {months.month_label(issue)} gives {percent(now[issue])}."
    return _dated(text, issue, today)


def _dated(text: str, issue: int, today: int | None) -> str:
    """With no ``today``, a past issue was asked for, and its age is no fault."""
    if today is None:
        return f"As of {months.month_label(issue)}, the trigger is {text}"
    if not months.is_current(issue, today):
        return (
            f"Whether the trigger is met now is unknown: the newest forecast is {today - issue} "
            f"months old. Then it was {text}"
        )
    return f"The trigger is {text}"


def eventful_years(data: xr.Dataset) -> pd.DataFrame:
    """For reading: the years in which the trigger acted or the event came."""
    years = decision_years(data)
    years = years[years["acted"] | years["occurred"]]
    years = years.assign(
        chance=years["probability"].map(percent), needed=years["threshold"].map(percent)
    )
    changing = ["needed"] if rule_of(data).return_period else []
    return years[["year", "chance", *changing, "verdict"]]


def triggered_places(records: pd.DataFrame) -> pd.DataFrame:
    """For reading: the `place_records`, those with the highest chance first."""
    table = records.sort_values("probability", ascending=False)
    values = table[["value", "value_low", "value_high"]].to_numpy()
    shown = {
        "place": table["place"],
        "state": table["state"],
        **({"event is now": table["settled"]} if table["settled"].any() else {}),
        "chance": table["probability"].map(percent, "ignore").fillna(""),
        "needed": table["threshold"].map(percent, "ignore").fillna(""),
        "acted rightly": table["hits"],
        "in vain": table["false_alarms"],
        "failed to act": table["misses"],
        "value": ["" if pd.isna(row[0]) else with_interval(*row, "z.2f") for row in values],  # type: ignore[call-arg]
    }
    return pd.DataFrame(shown).replace(", 95% interval (.*)", r" (\1)", regex=True)


def _value(total: "pd.Series[Any]") -> str:
    if not total["hits"] + total["false_alarms"]:
        return "A trigger that never acts has no value; try a lower probability or a return period."
    if pd.isna(total["value"]):
        return "Its value cannot be told, as the event came in none of these years or in all."
    low, high = total["value_low"], total["value_high"]
    interval = f"95% interval {low:z.2f} to {high:z.2f}"
    pays = judge(low, high, better="higher") == Standing.AHEAD
    doubt = "" if pays else " So these years do not show that it pays."
    if pd.isna(low):
        interval, doubt = "too few years or errors for an interval", ""
    return (
        f"If acting costs {total['cost_loss']:.0%} of the loss that it prevents, its value is "
        f"{total['value']:z.2f} ({interval}), where 1 is perfect and 0 is no better than always "
        f"or never acting.{doubt}"
    )


def _names(ordinals: list[int], word: str) -> str:
    names = listed([months.MONTH_NAMES[month % 12] for month in ordinals], 12)
    return names.replace(" and ", f" {word} ")


def event_name(event: str) -> str:
    """``El Niño``, or ``Strong El Niño or stronger``."""
    return category_label(event) + ("" if event in ENSO.names else " or stronger")


def trigger_record(
    event: str, threshold: float, leads: str, total: "pd.Series[Any]", notice: "pd.Series[float]"
) -> str:
    """A trigger's past, from its counts over all leads and each episode's months of notice."""
    hits, false_alarms = total["hits"], total["false_alarms"]
    name = event_name(event)
    text = (
        f"Acting at a {100 * threshold:g}% chance of {name}, at leads {leads}, caught {hits:,} of "
        f"the {hits + total['misses']:,} cases in which it came; {false_alarms:,} of "
        f"{hits + false_alarms:,} calls were false alarms."
    )
    if notice.empty:
        return text
    early = notice[notice > 0]
    text += f" It gave notice of {len(early)} of {len(notice)} episodes before they began"
    return f"{text}, by a median of {early.median():g} months." if len(early) else f"{text}."


def trigger_status(
    issue: int, newest: "pd.Series[float]", today: int, *, is_met: bool, aside: str
) -> str:
    """Whether the ``newest`` probabilities, by lead, meet the trigger, and if they are current."""
    if newest.empty:
        return f"The newest forecast, of {months.month_label(issue)}, does not reach these leads."
    verdict = "met" if is_met else "not met"
    season = months.season_label(issue + newest.index[int(newest.argmax())])
    detail = f"its highest probability is {percent(newest.max())}, for {season}{aside}"
    if not months.is_current(issue, today):
        return (
            f"Whether the trigger is met now is unknown: the newest forecast is {today - issue} "
            f"months old. In {months.month_label(issue)} it was {verdict}; {detail}."
        )
    return f"The trigger is {verdict} now, by the {months.label(issue)} forecast: {detail}."
