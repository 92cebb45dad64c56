"""More of the track record: single years, reliability, confidence and a trigger."""

from typing import Any

import pandas as pd

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.plot.colours import OBSERVED, PHASE, SERIES, forecast_colours
from ensokit.report.common import CHANCE_AXIS, DIFFERENCE, SEASON_AXIS, stacked, with_seasons
from ensokit.report.parts import Axis, Chart, Mark, Panel, chosen_by
from ensokit.triggers.trigger import Trigger
from ensokit.verification.cases import Cases
from ensokit.workflows.report.record import RecordSection


def content(section: RecordSection) -> dict[str, Any]:
    if section.calibration is None:
        return {"panels": []}
    cases, by_year, reliability, confidence, rule = section.calibration
    colours = forecast_colours(cases.names)
    panels = [
        _by_year(by_year),
        _reliability(reliability, colours),
        _history(cases, colours),
        Panel([_trigger(rule, section.archives[0])]),
        Panel([_confidence(confidence, colours)]),
    ]
    return {"panels": panels}


def _by_year(table: pd.DataFrame) -> Panel:
    table = table.assign(pair=table["forecast"] + " minus " + table["against"], series="Difference")
    telling = table.sort_values("difference", key=abs).drop_duplicates("pair", keep="last")
    about = [
        f"Below zero, {row.forecast} was better. The two differed most in {row.year}; without that "
        f"year the mean difference is {row.without:+z.3f}."
        for row in telling.itertuples()
    ]
    chart = Chart(
        "differences_by_year",
        "Who was better in each year",
        telling[["pair"]].assign(text=about),
        table,
        Axis("year", "Year of issue", names="year"),
        Axis("difference", "Difference in error (RPS)"),
        {"Difference": Mark("bars", DIFFERENCE, label="")},
    )
    return chosen_by(chart, {"pair": "Pair"})


def _reliability(table: pd.DataFrame, colours: dict[str, str]) -> Panel:
    ends = [0.0, 1.0]
    diagonal = pd.DataFrame({"forecast": "Reliable", "probability": ends, "frequency": ends})
    table = table.assign(category=table["category"].map(category_label))
    limits = -0.02, 1.02
    chart = Chart(
        "reliability",
        "Did things happen as often as forecast?",
        "On the diagonal they did. The 95% intervals are the upright lines.",
        pd.concat([table, diagonal]),
        Axis("probability", "Chance given", format="percent", limits=limits),
        Axis("frequency", "How often it came", format="percent", limits=limits),
        {"Reliable": Mark("line", OBSERVED, width=1, dash="dot")}
        | {name: Mark("dots", colour, width=3) for name, colour in colours.items()},
        series="forecast",
        nearest=True,
    )
    return chosen_by(chart, {"category": "Phase"}, category="El Niño")


def _confidence(table: pd.DataFrame, colours: dict[str, str]) -> Chart:
    return Chart(
        "confidence",
        "Too cautious or too confident?",
        "Raising the chances to this power, and making them add up to 1 again, would have given "
        "the smallest error. Above 1, a forecaster could have been more confident. The lines are "
        "95% intervals.",
        table,
        Axis("temperature", "Best power of the chances", rules={1: OBSERVED}),
        Axis("forecast"),
        {name: Mark("dots", colour, width=3, label="") for name, colour in colours.items()},
        series="forecast",
    )


def _history(cases: Cases, colours: dict[str, str]) -> Panel:
    every, tables = cases.to_pandas(), {}
    marks = {}
    for phase in ("el_nino", "la_nina"):
        name = category_label(phase)
        given = every[["forecast", "target", "lead"]].assign(chance=every[phase].round(3))
        came = every.loc[every["outcome"] == phase, ["target", "lead"]].drop_duplicates()
        tables[name] = pd.concat([given, came.assign(forecast=f"{name} came", chance=1.0)])
        marks[f"{name} came"] = Mark("area", PHASE[phase], opacity=0.2)
    chart = Chart(
        "probability_history",
        "The chance given, season by season",
        "The shading marks the seasons in which that phase came.",
        with_seasons(stacked(tables, "phase")),
        SEASON_AXIS,
        CHANCE_AXIS,
        marks | {name: Mark("line", colour, width=1.5) for name, colour in colours.items()},
        series="forecast",
        wide=True,
    )
    return chosen_by(chart, {"phase": "Phase", "lead": "Lead"}, lead=3)


def _newest(rule: Trigger) -> str:
    """Whether the newest issue met the trigger, in words that stay true as the page ages."""
    state = rule.to_dict()
    if state["met_at_issue"] is None:
        return ""
    month = months.month_label(months.ordinal(state["issue"]))
    aside = rule.other_index and f", by a forecast {rule.other_index}"
    return f"In {month} it was {'met' if state['met_at_issue'] else 'not met'}{aside}."


def _trigger(rule: Trigger, agency: str) -> Chart:
    seasons = rule.cases().groupby("target")[["probability", "occurred", "met"]].max()
    chance = seasons["probability"].rename("chance")
    came, called = seasons["occurred"], seasons["met"]
    series = {
        "El Niño came": came[came].astype(float).rename("chance"),
        "Highest chance": chance,
        "Hit": chance[called & came],
        "False alarm": chance[called & ~came],
    }
    marks = {
        "El Niño came": Mark("area", PHASE["el_nino"], opacity=0.2),
        "Highest chance": Mark("line", forecast_colours([agency])[agency], width=1.5),
        "Hit": Mark("dots", OBSERVED, width=2),
        "False alarm": Mark("dots", SERIES[1], width=3, symbol="diamond"),
    }
    return Chart(
        "trigger",
        f"A trigger on {agency}'s forecast",
        f"{rule.record()} {_newest(rule)}",
        with_seasons(stacked({name: rows.reset_index() for name, rows in series.items()})),
        SEASON_AXIS,
        Axis("chance", "Chance of El Niño", format="percent", rules={rule.threshold: OBSERVED}),
        marks,
    )
