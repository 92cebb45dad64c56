"""Which outlook a report is about."""

from dataclasses import dataclass

from ensokit.indices.definitions import CPC, Definition, find_definition
from ensokit.outlook.result import Outlook
from ensokit.workflows.outlook import best_outlook

# The indices that have past forecasts, by the names on the page's switch.
CPC_INDICES = "ONI", "RONI"


@dataclass(frozen=True)
class OutlookChoices:
    """The options of `best_outlook` that the report takes."""

    issue: str | None = None
    definition: str | Definition | None = None
    seed: int = 0

    @property
    def own_index(self) -> str | None:
        """The name on the switch of a definition other than CPC's."""
        rule = find_definition(self.definition)
        return None if rule == CPC else rule.agency or "Yours"

    def outlook(self, index: str = "ONI") -> Outlook:
        """The outlook of one of `CPC_INDICES`, or of `own_index`."""
        return best_outlook(
            issue=self.issue,
            index="roni" if index == "RONI" else None,
            definition=None if index in CPC_INDICES else self.definition,
            seed=self.seed,
        )
