"""Which outlook a report is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import xarray as xr

from ensokit.indices.definitions import CPC, Definition, find_definition
from ensokit.outlook.result import Outlook
from ensokit.workflows.inputs import Inputs
from ensokit.workflows.outlook import FIRST_ISSUE, best_outlook, past_forecasts

# The indices that have past forecasts, by the names on the page's switch.
CPC_INDICES = "ONI", "RONI"
FIRST_SHOWN = "2002-01"  # of the past forecasts; the plume begins in that year
AddedEnsembles: TypeAlias = "Inputs | None"


@dataclass(frozen=True)
class OutlookChoices:
    """The options of `best_outlook` that the report takes."""

    issue: str | None = None
    definition: str | Definition | None = None
    seed: int = 0
    add: "AddedEnsembles" = None
    without: str | Sequence[str] | None = None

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
            add=self.add,
            without=self.without,
            seed=self.seed,
        )

    def past(self, index: str = "ONI") -> xr.Dataset:
        """The same forecast of one of `CPC_INDICES` at every issue that the page uses."""
        since = FIRST_ISSUE if index == "ONI" else FIRST_SHOWN  # the odds are tested on ONI's
        return past_forecasts(index.lower(), since=since, add=self.add, without=self.without)


USUAL = OutlookChoices()
