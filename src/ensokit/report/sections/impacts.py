"""What ENSO means for an outcome: the answer, the odds, and the years behind them."""

from typing import Any

import pandas as pd

from ensokit.core.categories import category_label
from ensokit.core.words import capitalised
from ensokit.impacts.brief import brief_tables
from ensokit.impacts.names import outcome_name, when
from ensokit.impacts.result import Impacts
from ensokit.report.common import CHANCE_AXIS, LOW_TO_HIGH, PHASE_KEYS
from ensokit.report.maps import grid_map
from ensokit.report.parts import Axis, Chart, Mark, Panel, Part, TablePart, chosen_by
from ensokit.workflows.report.studies import ImpactsSection

MOST_PLACES = 100  # that are drawn one by one
MOST_CELLS = 20_000  # of a grid that is mapped
_TERCILES = {"below": "Below normal", "normal": "Near normal", "above": "Above normal"}
_BARS = {
    name: Mark("bars", colour)
    for name, colour in zip(_TERCILES.values(), ("#a6691a", "#e6dcbc", "#1b7f76"), strict=True)
}
_TOPICS = "years", "odds", "limits", "trust"


def content(section: ImpactsSection) -> dict[str, Any]:
    impacts = section.impacts
    if impacts is None:
        return {"answer": "", "method": "", "sentences": [], "panels": []}
    found, places = impacts.findings(), impacts.data.sizes["place"]
    sentences = [found[topic] for topic in _TOPICS if topic in found]
    panels = [_brief(title, table) for title, table in brief_tables(impacts.data).items()]
    if places > 1 and impacts.is_grid and places <= MOST_CELLS:
        panels.insert(0, _map(impacts, section.borders))
    elif places > MOST_PLACES:
        sentences.append("`ensokit impacts` gives each place's numbers, and a grid's maps.")
    elif impacts.data["correlation"].count() and impacts.settings.statistic != "listed":
        panels.insert(0, _by_place(impacts))
    texts = {topic: found.get(topic, "") for topic in ("answer", "method")}
    return texts | {"sentences": sentences, "panels": panels}


def _map(impacts: Impacts, borders: dict[str, Any]) -> Panel:
    cells = impacts.maps()[["correlation", "significant"]].reset_coords(drop=True).to_dataframe()
    heatmap = grid_map(
        "impact_map",
        f"The link with {impacts.settings.index_name}",
        "El Niño lowers it in brown cells, and raises it in teal ones.",
        cells.round(2).reset_index(),
        Axis("correlation", "correlation", limits=(-1, 1)),
        LOW_TO_HIGH,
        borders=borders,
        dots={"significant": "Significant"},
    )
    return chosen_by(heatmap, {"season": "Season"})


def _by_place(impacts: Impacts) -> Panel:
    tables = impacts.tables()
    relation = tables["relation"].dropna(subset="correlation")
    parts: list[Part] = [_years(impacts, tables["years"], relation)]
    if len(odds := tables["odds"].dropna(subset="below")):
        parts.insert(0, _odds(impacts, odds))
    labels = {"place": "Place", "season": "Season"}
    controls = {key: label for key, label in labels.items() if relation[key].nunique() > 1}
    clearest = relation.sort_values("p_value").iloc[0]
    return Panel(parts, controls, relation[list(labels)], {key: clearest[key] for key in labels})


def _odds(impacts: Impacts, odds: pd.DataFrame) -> Chart:
    seasons = odds[["season", "year"]].to_numpy()
    odds = odds.assign(when=[when(impacts.data, season, year) for season, year in seasons])
    keys = [column for column in odds if column not in _TERCILES]
    table = odds.rename(columns=_TERCILES).melt(keys, var_name="series", value_name="chance")
    return Chart(
        "impact_odds",
        "The odds",
        "Below normal is the lowest third of past years, and above normal the highest.",
        table.drop(columns=["low", "median", "high"]),
        Axis("year", names="when"),
        CHANCE_AXIS,
        _BARS,
        height=220,
    )


def _years(impacts: Impacts, years: pd.DataFrame, relation: pd.DataFrame) -> Chart:
    chosen = impacts.settings
    about = [
        f"Each dot is one of {row.n} years. The correlation is {row.correlation:+z.2f}, which is "
        + ("a clear link." if row.significant else "no clear link.")
        for row in relation.itertuples()
    ]
    name = capitalised(outcome_name(impacts.data))
    units = f" ({chosen.units})" if chosen.units else ""
    trend = ", with any trend removed" if chosen.detrend else ""
    table = years.rename(columns={"index": "enso_index"}).dropna(subset=["enso_index", "adjusted"])
    return Chart(
        "impact_years",
        "Past years",
        relation[["place", "season"]].assign(text=about),
        table.assign(phase=table["phase"].map(category_label)),
        Axis("enso_index", f"{chosen.index_name} (°C)", format="signed"),
        Axis("adjusted", f"{name}{units}{trend}"),
        {phase: Mark("dots", colour) for phase, colour in PHASE_KEYS.items()},
        series="phase",
        point="year",
        nearest=True,
    )


def _brief(title: str, table: pd.DataFrame) -> Panel:
    columns = {str(name): capitalised(str(name)) for name in table}
    return Panel([TablePart("impacts", title, "", table.round(2), columns, PHASE_KEYS)])
