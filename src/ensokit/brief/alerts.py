"""The rule that turns an outlook's chances into a watch or an alert."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ensokit.core.errors import InputError
from ensokit.outlook.events import PHASES, WINDOW
from ensokit.outlook.result import Outlook


class Notice(NamedTuple):
    """A phase's ``level``, and the first ``lead`` with the highest ``chance`` that sets it."""

    phase: str
    level: Literal["watch", "alert"]
    lead: int
    chance: float


@dataclass(frozen=True)
class AlertRule:
    """A phase is under ``watch`` or ``alert`` if its chance reaches that fraction in any season
    from the month of issue to ``within`` months after it.

    The defaults are the chances that the Bureau of Meteorology attached to those two words.
    """

    watch: float = 0.5
    alert: float = 0.7
    within: int = 6

    def __post_init__(self) -> None:
        whole_percentages = [number / 100 for number in range(1, 100)]
        for name, chance in (("watch", self.watch), ("alert", self.alert)):
            if round(chance, 6) not in whole_percentages:
                raise InputError(
                    f"`{name}=` is a fraction from 0.01 to 0.99, with at most two decimals; "
                    "write 0.6 for 60%"
                )
        if self.watch > self.alert:
            raise InputError(
                f"a watch at {self.watch:g} would need more than an alert at {self.alert:g}; "
                "lower `watch=` or raise `alert=`"
            )
        if self.within not in range(WINDOW):
            raise InputError(f"`within=` must be a number of months from 0 to {WINDOW - 1}")

    def notices(self, outlook: Outlook) -> list[Notice]:
        """Those in force, the soonest first. One phase may be ending while the other is near.

        Chances count in whole percentages, so that a reader of the table finds the same.
        """
        reach = int(outlook.data["lead"].max())
        if reach < self.within:
            raise InputError(f"this forecast ends {reach} months ahead; say `within={reach}`")
        found = []
        for phase in PHASES:
            chances = outlook.data["probability"].sel(category=phase, lead=slice(self.within))
            percentages = (100 * chances).round()
            lead, highest = int(percentages.idxmax()), percentages.max()
            chance = chances.sel(lead=lead).item()
            if highest >= round(100 * self.alert):
                found.append(Notice(phase, "alert", lead, chance))
            elif highest >= round(100 * self.watch):
                found.append(Notice(phase, "watch", lead, chance))
        return sorted(found, key=lambda notice: notice.lead)
