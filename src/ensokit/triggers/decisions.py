"""One decision a year: act for a season if, in any of some months, an event is likely enough.

Triggers on ENSO and on an outcome both come here, with their chances and their events.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError
from ensokit.core.words import separated
from ensokit.triggers.value import check_fraction, economic_value, met, status_fields
from ensokit.verification.intervals import DEFAULT, Intervals, estimate, mean_of_sums, year_sums
from ensokit.verification.verdicts import Standing, judge

COST_LOSS = 0.3
YEARS_FOR_THRESHOLD = 10
VERDICTS = {
    (True, True): "acted rightly",
    (True, False): "acted in vain",
    (False, True): "failed to act",
    (False, False): "rightly did not act",
}


@dataclass(frozen=True)
class Rule:
    """When to act for the season centred on the calendar month ``centre``.

    The chance is looked at ``leads`` months before that. It must reach ``probability``, or else
    pass the chance that was passed once in ``return_period`` of the earlier years. The season ends
    ``lasts`` months after its centre.
    """

    centre: int
    leads: list[int]
    probability: float | None
    return_period: float | None
    cost_loss: float
    lasts: int = 0

    def __post_init__(self) -> None:
        if (self.probability is None) == (self.return_period is None):
            raise InputError(
                "a trigger acts at a `probability=` or at a `return_period=`; give one"
            )
        if self.probability is not None:
            check_fraction("the probability", self.probability)
        if self.return_period is not None and not 1 < self.return_period <= 50:
            raise InputError("a return period is over 1 year and at most 50, as `return_period=5`")
        check_fraction("the cost-loss ratio", self.cost_loss)

    def thresholds(self, earlier: Floats) -> Floats:
        """The chance at which each place acts, given the highest of each ``(year, place)`` before.

        It is NaN where too few years have one.
        """
        found = np.full(earlier.shape[1], self.probability or np.nan)
        enough = (~np.isnan(earlier)).sum(0) >= YEARS_FOR_THRESHOLD
        if self.return_period is not None and enough.any():
            # Strictly above, or a chance that never changes would always meet itself.
            found[enough] = np.nanquantile(earlier[:, enough], 1 - 1 / self.return_period, 0) + 1e-6
        return found

    def threshold(self, earlier: ArrayLike) -> float:
        """The `thresholds` of one place."""
        return float(self.thresholds(np.asarray(earlier, float).reshape(-1, 1))[0])

    def next_target(self, issue: int) -> int:
        """The ordinal of the season that the rule is about in the month ``issue``.

        A season stays so to its last month, unless the decision on the next one begins sooner.
        """
        earliest = issue - min(self.lasts, 11 - max(self.leads))
        return earliest + (self.centre - 1 - earliest) % 12

    def deciding_months(self, issue: int) -> list[int]:
        """The issues that decide on the next target, whether before this one or after."""
        return [self.next_target(issue) - lead for lead in self.leads]

    def issues_so_far(self, issue: int) -> list[int]:
        """The months of decision for the `next_target` up to ``issue``, and that month itself."""
        return sorted({issue, *(month for month in self.deciding_months(issue) if month < issue)})


def issue_leads(issue_months: str, centre: int) -> list[int]:
    """The leads, longest first, of months such as ``Sep,Oct`` or ``Aug-Oct`` before a season."""
    found: set[int] = set()
    for part in separated(issue_months):
        names = re.split("[-–:]", part.strip())
        ends = [int(name) if name.isdecimal() else months.number(name) for name in names]
        if len(ends) > 2 or not all(1 <= month <= 12 for month in ends):
            raise InputError(f"{part!r} is not a month; write them as `issue_months='Sep,Oct'`")
        found.update(ends[0] + step for step in range((ends[-1] - ends[0]) % 12 + 1))
    return sorted({(centre - month) % 12 for month in found}, reverse=True)


def decisions(
    rule: Rule,
    chances: pd.DataFrame,
    occurred: "pd.Series[float]",
    now: Mapping[int, float],
    thresholds: tuple[Mapping[int, float], float] | None = None,
) -> xr.Dataset:
    """A rule's record, from its ``chances`` by year and lead, and those of its `issues_so_far`.

    ``thresholds`` are those by year and that of today; by default they follow from the
    chances. A year counts if it has an outcome and a chance at every lead, since one that is
    missing might have met the trigger. The arrays and settings are all named ``decision_...``.
    """
    highest = chances.dropna().max(axis=1)
    past, threshold = thresholds or (
        {year: rule.threshold(highest.loc[: year - 1]) for year in highest.index},
        rule.threshold(highest),
    )
    years = pd.DataFrame(
        {"chance": highest, "threshold": pd.Series(past, dtype=float), "occurred": occurred}
    ).dropna()
    if years.empty:
        first = f" after the first {YEARS_FOR_THRESHOLD}" if rule.return_period else ""
        raise InputError(
            f"no year{first} has both an outcome and a forecast in each of the `issue_months=`"
        )
    arrays = {f"decision_{name}": ("decision_year", years[name].to_numpy(float)) for name in years}
    return xr.Dataset(
        {**arrays, "decision_now": ("decision_issue", list(now.values()))},
        {"decision_year": years.index.to_numpy(), "decision_issue": months.stamps(list(now))},
        {
            "decision_centre": rule.centre,
            "decision_leads": ",".join(map(str, rule.leads)),
            "decision_at": threshold,
            "decision_return_period": rule.return_period or 0,
            "decision_cost_loss": rule.cost_loss,
            "decision_lasts": rule.lasts,
        },
    )


def rule_of(data: xr.Dataset) -> Rule:
    """The rule behind `decisions`."""
    settings = data.attrs
    return_period = float(settings["decision_return_period"]) or None
    return Rule(
        int(settings["decision_centre"]),
        [int(lead) for lead in settings["decision_leads"].split(",")],
        None if return_period else float(settings["decision_at"]),
        return_period,
        float(settings["decision_cost_loss"]),
        int(settings.get("decision_lasts", 0)),  # early releases moved on after the centre
    )


def decision_years(data: xr.Dataset) -> pd.DataFrame:
    """One row a year: its highest chance, what was done, what came, and the ``verdict``."""
    chance, threshold = data["decision_chance"].values, data["decision_threshold"].values
    acted, occurred = met(chance, threshold), data["decision_occurred"].values == 1
    verdicts = [VERDICTS[case] for case in zip(acted.tolist(), occurred.tolist(), strict=True)]
    columns = {"probability": chance, "threshold": threshold, "acted": acted, "occurred": occurred}
    return pd.DataFrame({"year": data["decision_year"].values, **columns, "verdict": verdicts})


def decision_record(data: xr.Dataset) -> pd.DataFrame:
    """One row: the counts, the rates and the `economic_value`, each with its interval."""
    table, ratio = decision_years(data), rule_of(data).cost_loss
    acted, occurred, years = (table[name].to_numpy() for name in ("acted", "occurred", "year"))
    record = contingency(acted, occurred, np.full((1, len(table)), True), years, DEFAULT)
    value = economic_value(acted, occurred, years, ratio, DEFAULT)
    return record.assign(
        cost_loss=ratio, value=value.value, value_low=value.low, value_high=value.high
    )


def contingency(
    called: Bools, came: Bools, groups: Bools, years: ArrayLike, intervals: Intervals
) -> pd.DataFrame:
    """Hits, misses, false alarms and correct negatives of each of ``groups (group, case)``.

    ``hit_rate`` is the share of events that were called, and ``false_alarm_ratio`` the share of
    calls that were wrong; each has an interval.
    """
    kinds = {
        "hits": called & came,
        "misses": ~called & came,
        "false_alarms": called & ~came,
        "correct_negatives": ~called & ~came,
    }
    sums = {name: year_sums(groups & kind, years) for name, kind in kinds.items()}
    table = pd.DataFrame({name: yearly.sum(0).astype(int) for name, yearly in sums.items()})
    table["n"] = groups.sum(1)
    rates = {"hit_rate": ("hits", "misses"), "false_alarm_ratio": ("false_alarms", "hits")}
    for name, (part, rest) in rates.items():
        whole = sums[part] + sums[rest]
        rate = estimate(mean_of_sums, whole, sums[part], bounds=(0, 1), intervals=intervals)
        table[name], table[f"{name}_low"], table[f"{name}_high"] = rate[:3]
    return table


def decision_status(data: xr.Dataset, **cautions: str) -> dict[str, object]:
    """The `status_fields` of `decisions`."""
    low, high = decision_record(data)[["value_low", "value_high"]].iloc[0]
    if judge(low, high, better="higher") != Standing.AHEAD:
        cautions["unproven"] = "Its record does not show that it pays."
    return status_fields(
        months.ordinal(data["decision_issue"].values[-1]), met_at_issue(data), **cautions
    )


def met_at_issue(data: xr.Dataset) -> bool | None:
    """Whether the rule is met by the months of decision so far; None if they do not tell."""
    _, deciding = chances_now(data)
    is_met = bool(met(deciding, data.attrs["decision_at"]).any())
    return is_met if is_met or (len(deciding) > 0 and deciding.notna().all()) else None


def chances_now(data: xr.Dataset) -> "tuple[pd.Series[float], pd.Series[float]]":
    """The coming season's chances by issue so far, and those of the issues that decide."""
    rule = rule_of(data)
    now = pd.Series(data["decision_now"].values, months.ordinals(data["decision_issue"].values))
    issue = int(now.index[-1])
    deciding = rule.deciding_months(issue)
    return now, now.reindex([month for month in deciding if month <= issue])
