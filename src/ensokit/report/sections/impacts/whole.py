"""The section on impacts: the result's own sentences and tables, around its maps and places."""

from typing import Any

import pandas as pd

from ensokit.core.words import capitalised
from ensokit.impacts.brief import brief_tables
from ensokit.impacts.places import ALL
from ensokit.impacts.result import Impacts
from ensokit.report.common import PHASE_KEYS
from ensokit.report.parts import Panel, TablePart
from ensokit.report.sections.impacts.maps import map_panels
from ensokit.report.sections.impacts.places import FIRST_TOPICS, labels, place_panel
from ensokit.workflows.report.studies import ImpactsSection

MOST_PLACES = 1000  # that can be chosen one by one
# The result's table behind each printed one, by the start of its title.
_BEHIND = {
    "Skill": "skill",
    "The clearest": "relation",
    "The trigger": "trigger",
    "Years of action": "decisions",
}
_SMALL_PRINT = "read", "method"


def content(section: ImpactsSection) -> dict[str, Any]:
    impacts = section.impacts
    if impacts is None:
        return {"answer": []}
    found, tables = impacts.findings(), impacts.tables()
    count, is_table = impacts.data.sizes["place"], not impacts.is_grid
    places = []
    if section.countries is not None:
        places = place_panel(section.countries, section.countries.tables(), "Country")
    elif count == 1 or (is_table and count <= MOST_PLACES):
        places = place_panel(impacts, tables, "Place")
    maps = map_panels(impacts, section.borders, with_link=not section.is_example)
    briefs = brief_tables(impacts.data).items()
    return {
        "cautions": [found.pop(topic) for topic in ("status", "limits") if topic in found],
        "answer": [line for topic in FIRST_TOPICS for line in found.pop(topic, "").splitlines()],
        "method": " ".join(found.pop(topic, "") for topic in _SMALL_PRINT),
        "sentences": list(found.values()),
        "together": f"All {count:,} {'places' if is_table else 'cells'} together" * (count > 1),
        "is_cut_short": not (maps or places) and count > 1,
        "maps": maps,
        "places": places,
        "tables": [_brief(title, table, impacts, tables) for title, table in briefs],
    }


def _brief(
    title: str, words: pd.DataFrame, impacts: Impacts, tables: dict[str, pd.DataFrame]
) -> Panel:
    """One of the tables that the command prints. Its download has the numbers behind it."""
    key = next((key for start, key in _BEHIND.items() if title.startswith(start)), "composites")
    saved = tables[key]
    if key == "skill":
        saved = saved[saved["place"] == ALL]
    columns = {str(column): capitalised(str(column)) for column in words}
    part = TablePart(
        f"impacts_{key}",
        title,
        "",
        words.round(2),
        columns,
        PHASE_KEYS,
        wide=True,
        saved=saved.assign(**labels(impacts)),
    )
    return Panel([part])
