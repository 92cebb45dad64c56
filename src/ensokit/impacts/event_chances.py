"""The chance of an outcome's event at each month of decision, year by year, for a trigger."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError
from ensokit.impacts.enso import likely_values
from ensokit.impacts.field import Plan, Request, is_dry
from ensokit.impacts.odds import newest_issue
from ensokit.impacts.record import Record, replay
from ensokit.impacts.relation import Evidence
from ensokit.impacts.response import Response, fit_response
from ensokit.impacts.track_record import years_of_fits
from ensokit.triggers.decisions import Rule, decisions


def outcome_decisions(
    plans: list[Plan],
    request: Request,
    rule: Rule,
    event: str,
    forecasts: tuple[xr.Dataset, xr.Dataset],
    observed: xr.DataArray,
) -> xr.Dataset:
    """The `decisions` of one place and season, from the past ``forecasts`` and from the newest.

    The event is a value ``below`` or ``above`` the amount of that side, or else its tercile.
    """
    _check([plan.record for plan in plans], request, event)
    record, years = plans[0].record, request.test_years
    season = record.season
    earlier, newest = forecasts
    amount = request.amounts.get(event)
    tercile = 0 if event == "below" else 2
    centres = season.centres(record.years)
    said = {lead: likely_values(earlier, observed, centres, lead) for lead in rule.leads}
    unseen = {lead: season.years_unseen(lead) for lead in rule.leads}
    thresholds: dict[int, float] = {}
    chances = pd.DataFrame(np.nan, years, rule.leads)
    occurred = pd.Series(np.nan, years)
    evidence = Evidence([record], request.detrend)

    def fit(past: Record) -> Response:
        return fit_response(past, detrend=request.detrend, linked=evidence.shows_link(past))

    def chance(response: Response, year: int, index: Floats) -> float:
        if np.isnan(index).any() or not response.has_odds[0]:
            return np.nan
        if amount is None:
            return float(response.terciles(index)[0, tercile])
        return float(response.beyond(event, amount, year, index)[0])

    def came(response: Response, year: int) -> float:
        value = record.values[:, year - record.years[0]]
        if np.isnan(value[0]):
            return np.nan
        if amount is None:
            return float(response.classify(value, year)[0] == tercile)
        return float(value[0] < amount if event == "below" else value[0] > amount)

    def threshold(response: Response, year: int) -> float:
        """The fit changes with the years, so earlier forecasts are judged again by today's."""
        rows = range(min(year - record.years[0], record.years.size) if rule.return_period else 0)
        again = [[chance(response, year, said[lead][row]) for lead in said] for row in rows]
        return rule.threshold([np.max(of_year) for of_year in again])

    def forecast(past: Record, first_unseen: int) -> None:
        response = fit(past)
        for lead in rule.leads:
            year = first_unseen + unseen[lead]
            if year in years:
                chances.loc[year, lead] = chance(response, year, said[lead][year - record.years[0]])
                if lead == rule.leads[0]:
                    occurred[year] = came(response, year)
                    thresholds[year] = threshold(response, year)

    replay(record, years_of_fits(years, max(unseen.values())), forecast)
    issue = newest_issue(newest)
    target = rule.next_target(issue)
    year = season.year_of(target)
    now = {}
    for month in rule.issues_so_far(issue):
        response = fit(record.before(month))
        source = newest if month == issue else earlier
        index = likely_values(source, observed, season.centres([year]), target - month)[0]
        now[month] = chance(response, year, index)
    return decisions(rule, chances, occurred, now, (thresholds, threshold(response, year)))


def _check(records: list[Record], request: Request, event: str) -> None:
    if event not in ("below", "above"):
        raise InputError("say `event='below'` or `event='above'`")
    if len(records) > 1 or len(records[0].values) > 1:
        raise InputError(
            "a trigger is for one season and one place; choose with `season=`, and with `place=` "
            "or `at=`"
        )
    if is_dry(records[0], request)[0]:
        raise InputError("this season is too dry for odds, and so for a trigger; choose another")
