"""A trigger on ENSO that takes one decision a year, for one season."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.core.forecasts import single_forecast
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.result import Result, keeps_notes
from ensokit.core.series import SeriesLike
from ensokit.indices.comparable import OtherIndex
from ensokit.triggers import wording
from ensokit.triggers.decisions import (
    COST_LOSS,
    Rule,
    decision_record,
    decision_status,
    decision_years,
    decisions,
    issue_leads,
    rule_of,
)
from ensokit.triggers.trigger import event_chance, trigger
from ensokit.verification.harmonising import harmonised


@dataclass(frozen=True, eq=False, repr=False)
class YearlyTrigger(Result):
    """The record of one decision a year, as `yearly_trigger` makes it.

    Parameters
    ----------
    data
        On ``decision_year``: the highest ``decision_chance``, the ``decision_threshold`` and
        whether the event came, ``decision_occurred``. ``decision_now`` holds the coming season's
        chances so far.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[3])
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> list(ek.yearly_trigger(forecast, oni, season="DJF", probability=0.6).tables())
    ['trigger', 'decisions']
    """

    def findings(self) -> dict[str, str]:
        """What was matched, the trigger's record, and whether it is met now."""
        data, settings = self.data, self.data.attrs
        target = rule_of(data).next_target(months.ordinal(data["decision_issue"].values[-1]))
        season = months.season_label(target)
        event = f"{wording.event_name(settings['event'])} in {season.split()[0]}"
        status = wording.status(data, season, months.today())
        return {
            "matched": settings["matched"],
            "record": wording.record(data, event),
            "status": f"{status} {settings['aside']}".strip(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """``trigger``, one row of counts, rates and value; and ``decisions``, one row a year."""
        total = decision_record(self.data)
        total.insert(0, "leads", ",".join(map(str, sorted(rule_of(self.data).leads))))
        return {"trigger": total, "decisions": decision_years(self.data)}

    def to_dict(self) -> dict[str, Any]:
        """Whether the trigger is ``met``, and any ``cautions``; then findings, tables and notes."""
        status = decision_status(self.data, other_index=self.data.attrs["aside"])
        return status | super().to_dict()

    def arrays(self) -> dict[str, "xr.Dataset | Result"]:
        return {"trigger": self}


@keeps_notes
def yearly_trigger(
    forecast: xr.Dataset | xr.DataArray,
    observed: SeriesLike,
    *,
    season: str,
    event: str = "el_nino",
    probability: float | None = None,
    return_period: float | None = None,
    issue_months: str | None = None,
    leads: Leads | None = None,
    cost_loss: float = COST_LOSS,
    issues: Period | None = None,
    other_index: OtherIndex = "refuse",
) -> YearlyTrigger:
    """The record of acting once a year, if a forecast makes an event in one season likely enough.

    Parameters
    ----------
    forecast, observed, event, issues, other_index
        As in `trigger`.
    season
        The target, such as ``DJF``. It is of the year of its middle month.
    probability, return_period
        The chance at which to act; or the years in which to act once, from which the chance is
        found anew in each year from those before it. Give one.
    issue_months, leads
        The months in which the forecast is looked at, as ``Jun,Jul`` or as leads. By default every
        lead under 12 that the forecast has.
    cost_loss
        The cost of acting over the loss that it prevents.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[3, 4])
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> record = ek.yearly_trigger(
    ...     forecast, oni, season="DJF", issue_months="Sep,Oct", probability=0.6, issues="1991:2020"
    ... )
    >>> record.to_pandas()["n"].item()
    30
    """
    centre = months.season_from(0, season) + 1
    if issue_months is not None and leads is not None:
        raise InputError("give the `issue_months=` or the `leads=`, not both")
    record = trigger(forecast, observed, event=event, issues=issues, other_index=other_index)
    cases = record.cases()
    cases = cases[months.calendar_month(months.ordinals(cases["target"])) == centre]
    wanted = [lead for lead in sorted(set(cases["lead"])) if 0 <= lead < 12]
    if issue_months is not None:
        wanted = issue_leads(issue_months, centre)
    elif leads is not None:
        wanted = lead_list(leads)
    if not wanted or not 0 <= min(wanted) <= max(wanted) < 12:
        raise InputError(f"a yearly decision needs forecasts of {season} at leads from 0 to 11")
    rule = Rule(
        centre, sorted(wanted, reverse=True), probability, return_period, cost_loss, lasts=1
    )
    cases = cases.assign(year=months.year(months.ordinals(cases["target"])))
    chances = cases.pivot(index="year", columns="lead", values="probability")
    occurred = cases.groupby("year")["occurred"].first().astype(float)
    now = _chances_so_far(forecast, observed, event, rule)
    data = decisions(rule, chances.reindex(columns=rule.leads), occurred, now)
    _, *matched = record.findings()["matched"].splitlines()  # the first line counts every season
    aside = f"That forecast is {record.other_index}." if record.other_index else ""
    return YearlyTrigger(data.assign_attrs(event=event, matched="\n".join(matched), aside=aside))


def _chances_so_far(
    forecast: xr.Dataset | xr.DataArray, observed: SeriesLike, event: str, rule: Rule
) -> dict[int, float]:
    both = harmonised({"the forecast": single_forecast(forecast)}, observed, "allow", seasons=True)
    chance = event_chance(both.forecasts["the forecast"], event).dropna("issue", how="all")
    newest = months.ordinal(chance["issue"].values[-1])
    found = {}
    for issue in rule.issues_so_far(newest):
        asked = {"issue": months.stamps([issue]), "lead": [rule.next_target(newest) - issue]}
        found[issue] = float(np.squeeze(chance.reset_coords(drop=True).reindex(asked).values))
    return found
