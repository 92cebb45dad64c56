"""The sea surface before the report's issue."""

from dataclasses import dataclass, field
from typing import Any

from ensokit.core.errors import InputError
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
    try:
        return SeaSection(latest_ocean(issue=issue))
    except InputError as refusal:  # the rest of the page does not need the grid
        return SeaSection(gaps=[f"Not shown: the sea surface ({refusal})."])
