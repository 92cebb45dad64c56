"""More of each index's outlook: episodes, the closest years, and its skill from this month."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.plot.colours import ENSOKIT, OBSERVED, PHASE, SERIES
from ensokit.report.common import (
    CHANCE_AXIS,
    LEAD_AXIS,
    SEASON_AXIS,
    ZERO,
    index_axis,
    series_rows,
    stacked,
    with_seasons,
)
from ensokit.report.parts import Axis, Chart, Mark, Panel
from ensokit.report.sections.outlook import by_target
from ensokit.workflows.report.forecasts import ForecastsSection, ShownOutlook

_TOPICS = "disagreement", "other_index", "method"
_EVENTS = {"begun_by": "has begun", "ended_by": "is over", "peak_in": "peaks then"}


def content(section: ForecastsSection) -> dict[str, Any]:
    return {"outlooks": {index: _detail(shown) for index, shown in section.outlooks.items()}}


def _detail(shown: ShownOutlook) -> dict[str, Any]:
    outlook, found, tables = shown.outlook, shown.findings, shown.tables
    charts = [_events(tables["events"], outlook.settings.definition.smoothing)]
    if "analogues" in found:
        charts.append(_analogues(shown))
    if "skill" in tables:
        charts.append(_skill(tables["skill"], months.MONTH_NAMES[outlook.issue % 12]))
    charts = [replace(chart, table=chart.table.assign(**shown.labels)) for chart in charts]
    sentences = [found[topic] for topic in _TOPICS if topic in found]
    return {"sentences": sentences, "panels": [Panel([chart]) for chart in charts]}


def _events(events: pd.DataFrame, smoothing: int) -> Chart:
    events = events[events["event"].isin(_EVENTS)].rename(columns={"season": "target"})
    names = events["phase"].map(category_label) + " " + events["event"].map(_EVENTS)
    table = events.assign(series=names, chance=events["probability"])
    marks = {}
    for phase in ("el_nino", "la_nina"):
        name, colour = category_label(phase), PHASE[phase]
        marks[f"{name} has begun"] = Mark("line", colour)
        marks[f"{name} peaks then"] = Mark("dots", colour, width=2)
        marks[f"{name} is over"] = Mark("line", colour, dash="dash")
    table = with_seasons(table[["series", "target", "chance"]], smoothing)
    title = "When an episode begins, peaks and ends"
    caption = "The lines give the chance by that season, and the dots the chance in it."
    return Chart("events", title, caption, table, SEASON_AXIS, CHANCE_AXIS, marks)


def _analogues(shown: ShownOutlook) -> Chart:
    outlook, data = shown.outlook, shown.outlook.data
    definition, caption = outlook.settings.definition, shown.findings["analogues"]
    target = months.stamps(outlook.issue + data["offset"].values)
    years = months.year(months.ordinals(data["analogue_issue"].values))
    series = {
        f"As in {year}": pd.DataFrame({"target": target, "value": path}).dropna()
        for year, path in zip(years, data["analogue_path"].values, strict=True)
    }
    marks = {name: Mark("line", SERIES[k], width=1.3) for k, name in enumerate(series)}
    marks |= {"Forecast": Mark("line", ENSOKIT, width=3), "Observed": Mark("line", OBSERVED)}
    series["Forecast"] = by_target(outlook, value=data["mean"])
    series["Observed"] = series_rows(shown.history.sel(time=slice(target[0], None)))
    axes = SEASON_AXIS, index_axis(shown.title, definition)
    table = with_seasons(stacked(series), definition.smoothing)
    return Chart("analogues", "The closest past years", caption, table, *axes, marks)


def _skill(skill: pd.DataFrame, month: str) -> Chart:
    series = {
        "Skill (RPSS)": skill[["lead", "cases"]].assign(
            value=skill["rpss"], low=skill["rpss_low"], high=skill["rpss_high"]
        ),
        "Correlation": skill[["lead", "cases"]].assign(value=skill["correlation"]),
    }
    return Chart(
        "start_month_skill",
        f"The skill of earlier {month} forecasts",
        "Skill is 1 if perfect, and 0 for climatology. Its 95% interval is shaded.",
        stacked(series),
        LEAD_AXIS,
        Axis("value", "Score", rules=ZERO),
        {"Skill (RPSS)": Mark("line", ENSOKIT), "Correlation": Mark("line", ENSOKIT, dash="dot")},
    )
