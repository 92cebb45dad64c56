"""The sea surface before the report's issue."""

from dataclasses import dataclass, field
from typing import Any

from ensokit.indices.ocean import Ocean
from ensokit.store.builtin import borders
from ensokit.workflows.ocean import latest_ocean
from ensokit.workflows.report.section import Section, gathers


@dataclass
class SeaSection(Section):
    ocean: Ocean | None = None
    borders: dict[str, Any] = field(default_factory=borders)


@gathers
def sea_section(issue: str) -> SeaSection:
    section = SeaSection()
    with section.optional("the map of the sea surface", "data update ersst_grid"):
        section.ocean = latest_ocean(issue=issue)
    return section
