"""What ENSO means for an outcome: its relation, its odds and their track record, in one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Ints
from ensokit.core.categories import STRENGTH
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, caption, index_name
from ensokit.impacts.climate import TERCILES
from ensokit.impacts.enso import likely_values, of_index, seasonal_index
from ensokit.impacts.event_chances import outcome_decisions
from ensokit.impacts.field import Plan, Request, analyse, with_total
from ensokit.impacts.names import UNNAMED
from ensokit.impacts.odds import RANGE, coming_years, newest_issue
from ensokit.impacts.outcomes import Outcome, OutcomeLike, as_outcome
from ensokit.impacts.places import ALL, place_coordinates
from ensokit.impacts.record import Record, records_of, years_to_test
from ensokit.impacts.relation import discoveries, false_discovery_rate
from ensokit.impacts.result import Impacts
from ensokit.impacts.seasons import Season, seasons_of
from ensokit.impacts.settings import ImpactSettings
from ensokit.impacts.track_record import KNOWN, METHODS, USUAL_LEAD, Lead, skill
from ensokit.triggers.decisions import COST_LOSS, Rule, issue_leads

LEADS_OF_ONE_PLACE = "0-8"


class ImpactOptions(TypedDict, total=False):
    """The keywords of `enso_impacts` that a caller passes on."""

    season: str | Sequence[str] | None
    enso_season: str | None
    period: Period | None
    test_years: Period | None
    leads: Leads | None
    detrend: bool
    statistic: str | None
    below: float | None
    above: float | None
    event: str | None
    probability: float | None
    return_period: float | None
    issue_months: str | None
    cost_loss: float | None


@keeps_notes
def enso_impacts(
    outcome: OutcomeLike,
    observed: SeriesLike,
    *,
    season: str | Sequence[str] | None = None,
    enso_season: str | None = None,
    forecast: xr.Dataset | None = None,
    past_forecasts: xr.Dataset | None = None,
    period: Period | None = None,
    test_years: Period | None = None,
    leads: Leads | None = None,
    detrend: bool = True,
    statistic: str | None = None,
    below: float | None = None,
    above: float | None = None,
    event: str | None = None,
    probability: float | None = None,
    return_period: float | None = None,
    issue_months: str | None = None,
    cost_loss: float | None = None,
) -> Impacts:
    """An outcome's relation to ENSO, its odds for the coming seasons, and their track record.

    The odds come from a regression of the outcome's normal scores on the index,
    z = ρ x + √(1 − ρ²) ε, averaged over the forecast of x. ρ is shrunk by the evidence for it, and
    is zero in a season with no significant link. x is held within the range that has been observed.

    Parameters
    ----------
    outcome
        Days or months on ``time``, or years on ``year``, in any units; further dimensions or
        columns are places. Or a list of bad years, with the ``period`` that it covers.
    observed
        A Niño index, monthly or in seasons, such as ``ek.load("oni")``.
    season
        Seasons such as ``OND,Jun-Sep``, each of the year of its last month. By default DJF, MAM,
        JJA and SON. For yearly values, the season of the index that ends in each year.
    enso_season
        The index's season, if not the middle three months: the last one centred before the
        outcome's ends. ``OND-1`` is a year earlier, and ``DJF+1`` a year later.
    forecast
        Forecasts of the index on ``(issue, lead)``: members, a mean and sd, or chances of its
        classes. The newest issue gives the odds. Without it there are none.
    past_forecasts
        The forecasts for the track record, such as a `hindcast`. By default ``forecast``.
    period, test_years
        The years to use, and those to forecast from the years before them, as ``1981:2019``. By
        default all, and the last 40 that have 20 before them.
    leads
        Months from a past forecast's issue to the middle of the index's season. By default 0 to 8
        for one place, and 3 for several.
    detrend
        Whether the outcome's trend is removed, so that normal means normal for its year.
    statistic
        ``total`` or ``mean`` of a season's months. By default the total if the units are of an
        amount, such as mm.
    below, above
        Amounts whose chances are wanted, in the season's units.
    event
        What a trigger acts on: ``below`` or ``above`` that amount, or else that tercile.
    probability, return_period
        The chance at which a trigger acts, or the years in which it is to act once. Either one asks
        for a trigger, which takes one place and one season.
    issue_months
        The months in which the trigger is looked at, as ``Sep,Oct``. By default that of lead 3.
    cost_loss
        The cost of acting over the loss that it prevents, by default 0.3.

    References
    ----------
    Benjamini and Hochberg (1995), J. R. Stat. Soc. B 57, 289-300, for false discoveries.
    Lenssen, Goddard and Mason (2020), Wea. Forecasting 35, 2387-2406, for the method of counts.

    Examples
    --------
    >>> rain = ek.load("us_rain").sel(place=["Florida 4"])
    >>> found = ek.enso_impacts(rain, ek.load("oni"), season="DJF", period="1950:2021")
    >>> round(found.correlation.item(), 2)
    0.74
    """
    given = as_outcome(outcome, statistic, period)
    index = seasonal_index(observed)
    seasons = seasons_of(season, enso_season, annual=given.is_annual)
    amounts = _amounts(given, statistic, below=below, above=above)
    # A copy reads the values, so that they are let go once the seasons are made.
    records, kept, left_out = records_of(replace(given), index, seasons, period)
    earlier = past_forecasts if past_forecasts is not None else forecast
    newest, earlier = (one if one is None else of_index(one, index) for one in (forecast, earlier))
    issue = None if newest is None else newest_issue(newest)
    tested = years_to_test(records, test_years)
    request = Request(detrend, tested, issue, amounts, in_millimetres=given.units == "mm")
    ahead = _leads(leads, earlier, kept.size)
    plans = [_plan(record, index, tested, ahead, earlier, newest) for record in records]
    rule = _rule(seasons[0], probability, return_period, issue_months, cost_loss, event)
    side = event or _usual_event(given, amounts)
    trigger = xr.Dataset()
    if rule is not None:
        if newest is None or earlier is None:
            raise InputError("a trigger needs a `forecast=` of the index")
        trigger = outcome_decisions(plans, request, rule, side, (earlier, newest), index)

    data = _found(plans, request, ahead).merge(place_coordinates(given.data, kept))
    data["left_out"] = ("place", "season"), left_out
    settings = ImpactSettings(
        name=str(given.data.name or UNNAMED),
        source=describe(given.data).source or "",
        units=given.units,
        statistic=given.statistic,
        index_name=index_name(index),
        observations=caption(index),
        detrend=detrend,
        issue=issue,
        forecast=_source(newest),
        past_forecasts=_source(earlier),
        phases_only=newest is not None and _states_only_phases(newest),
        amounts=amounts,
        event=side if rule else None,
        seasons=seasons,
    )
    return Impacts(data.merge(trigger).assign_attrs(trigger.attrs | settings.attrs()))


def _amounts(outcome: Outcome, statistic: str | None, **sides: float | None) -> dict[str, float]:
    amounts = {side: float(amount) for side, amount in sides.items() if amount is not None}
    if not np.isfinite(list(amounts.values())).all():
        raise InputError("`below=` and `above=` take a number, in the units of a season")
    if amounts and outcome.statistic == "listed":
        raise InputError("a list of years has no amounts; drop `below=` and `above=`")
    if amounts and not (outcome.is_annual or outcome.units or statistic):
        raise InputError(
            "the units are not stated, so an amount could be a season's total or its mean; say "
            "`units='mm'`, `statistic='total'` or `statistic='mean'`"
        )
    return amounts


def _leads(asked: Leads | None, forecasts: xr.Dataset | None, places: int) -> list[int]:
    if forecasts is None:
        if asked is not None:
            raise InputError("`leads=` cannot apply: there is no `forecast=` of the index")
        return []
    held = forecasts["lead"].values
    usual = LEADS_OF_ONE_PLACE if places == 1 else USUAL_LEAD
    wanted = lead_list(usual if asked is None else asked)
    if asked is not None and not np.isin(wanted, held).all():
        raise InputError(f"`leads={asked}`: the past forecasts have leads {held[0]} to {held[-1]}")
    return [lead for lead in wanted if lead in held]


def _plan(
    record: Record,
    index: xr.DataArray,
    tested: Ints,
    leads: list[int],
    earlier: xr.Dataset | None,
    newest: xr.Dataset | None,
) -> Plan:
    season = record.season
    centres = season.centres(tested)
    said = [Lead(at_months(index, centres)[:, None], 0)]
    if earlier is not None:
        for lead in leads:
            values = likely_values(earlier, index, centres, lead)
            said.append(Lead(values, season.years_unseen(lead)))
    return Plan(record, said, [] if newest is None else coming_years(season, newest, index))


def _found(plans: list[Plan], request: Request, leads: list[int]) -> xr.Dataset:
    """The analysis of all places, with what depends on them all, and with its labels."""
    data, pooled = analyse(plans, request)
    sums = with_total(pooled.cases, 1), with_total(pooled.rps, 1)
    overall = skill(*sums, ("tested", "lead"))
    data = data.merge(overall.rename({name: f"pooled_{name}" for name in overall}))
    data["binned"] = ("sum", "test_year", "season", "lead", "method", "side", "bin"), pooled.binned
    rate = false_discovery_rate(data.sizes["place"])
    data["significant"] = data["p_value"].copy(data=discoveries(data["p_value"].values, rate))
    data["index"] = ("season", "year"), [plan.record.index for plan in plans]
    if plans[0].coming:
        data["coming_year"] = ("season", "coming"), [[c.year for c in p.coming] for p in plans]
        values = [[coming.index for coming in plan.coming] for plan in plans]
        data["coming_index"] = ("season", "coming", "quantile"), values
        data["level"] = list(RANGE)
    names = [plan.record.season.name for plan in plans]
    return data.assign_coords(
        season=names,
        tested=[*names, ALL],
        year=plans[0].record.years,
        test_year=request.test_years,
        lead=[KNOWN, *map(str, leads)],
        method=list(METHODS),
        tercile=list(TERCILES),
        side=list(TERCILES[::2]),
        strength=list(STRENGTH.names),
    )


def _rule(
    season: Season,
    probability: float | None,
    return_period: float | None,
    issue_months: str | None,
    cost_loss: float | None,
    event: str | None,
) -> Rule | None:
    if (probability, return_period, issue_months, cost_loss, event) == (None,) * 5:
        return None
    centre = int(months.calendar_month(season.centres(0)))
    leads = [USUAL_LEAD] if issue_months is None else issue_leads(issue_months, centre)
    return Rule(
        centre, leads, probability, return_period, COST_LOSS if cost_loss is None else cost_loss
    )


def _usual_event(outcome: Outcome, amounts: dict[str, float]) -> str:
    return "above" if outcome.statistic == "listed" or list(amounts) == ["above"] else "below"


def _source(forecast: xr.Dataset | None) -> str:
    return "" if forecast is None else describe(forecast).source or "the forecast given"


def _states_only_phases(forecast: xr.Dataset) -> bool:
    return not {"members", "sd"} & set(forecast) and forecast.sizes.get("category") == 3
