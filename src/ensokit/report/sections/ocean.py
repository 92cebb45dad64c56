"""The state of ocean and atmosphere, and the history of each index."""

from typing import Any

import pandas as pd

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.indices.episodes import episode_signs
from ensokit.outlook.brief import state_table
from ensokit.outlook.result import Outlook
from ensokit.plot.colours import OBSERVED, PHASE
from ensokit.report.common import SEASON_AXIS, index_axis, series_rows, stacked, with_seasons
from ensokit.report.parts import Chart, Mark, Panel, TablePart
from ensokit.workflows.report.forecasts import ForecastsSection, IndexForecasts


def content(section: ForecastsSection) -> dict[str, Any]:
    oni = section.outlooks["ONI"]
    state = oni.tables.get("state")
    panels = [] if state is None else [Panel([_state(oni.outlook, state)])]
    summary = oni.findings.get("indicators", "")
    return {"summary": summary, "panels": [*panels, _history(section.ours)]}


def _state(outlook: Outlook, state: pd.DataFrame) -> TablePart:
    words = state_table(outlook.data)
    shown = state.drop(columns="meaning").assign(
        when=state["period"].map(_date),
        from_normal=words["anomaly"],
        in_a_month=words["change"],
        ranked=words["rank from top"],
    )
    saved = state.drop(columns="meaning").assign(issue=outlook.settings.issue)
    meanings = filter(None, dict.fromkeys(state["meaning"]))
    rank = "The rank counts from the highest, among the years at that time of year."
    columns = {
        "title": "Indicator",
        "when": "When",
        "from_normal": "Anomaly",
        "in_a_month": "Change in a month",
        "ranked": "Rank",
    }
    about = " ".join([*meanings, rank])
    return TablePart(
        "state", "The newest observations", about, shown, columns, wide=True, saved=saved
    )


def _date(period: str) -> str:
    """A month or a day in words: ``Aug 2026``, ``12 Aug 2026``."""
    year, month, *day = map(int, period.split("-"))
    return " ".join(map(str, [*day, months.MONTH_ABBREVIATIONS[month - 1], year]))


def _history(ours: dict[str, IndexForecasts]) -> Panel:
    episodes = {f"{category_label(phase)} episode": phase for phase in ("el_nino", "la_nina")}
    tables, captions = {}, []
    for index, found in ours.items():
        signs = episode_signs(found.century.values)
        warm, cold = (series_rows(found.century[signs == sign]) for sign in (1, -1))
        series = dict(zip(episodes, (warm, cold), strict=True))
        tables[index] = stacked(series | {"Observed": series_rows(found.century)})
        counts = found.episodes["phase"].value_counts()
        captions.append(
            f"An episode is five or more overlapping seasons in one phase. Since "
            f"{found.century['time'].dt.year.values[0]}, {found.title} has had "
            f"{counts.get('el_nino', 0)} episodes of El Niño "
            f"and {counts.get('la_nina', 0)} of La Niña."
        )
    choices = pd.DataFrame({"index": list(ours)})
    marks = {name: Mark("area", PHASE[phase]) for name, phase in episodes.items()}
    chart = Chart(
        "history",
        "Every El Niño and La Niña on record",
        choices.assign(text=captions),
        with_seasons(stacked(tables, "index")),
        SEASON_AXIS,
        index_axis("Index"),
        marks | {"Observed": Mark("line", OBSERVED, width=0.8)},
        wide=True,
    )
    return Panel([chart], choices=choices)
