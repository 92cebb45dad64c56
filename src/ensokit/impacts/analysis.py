"""What ENSO means for an outcome: its relation, its odds and their track record, in one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Ints
from ensokit.core.categories import STRENGTH
from ensokit.core.description import describe
from ensokit.core.errors import InputError, reading
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, as_series, caption, index_name
from ensokit.grids.areas import Areas, overlaps
from ensokit.impacts.amounts import Amount, question_far_amounts, read_amounts
from ensokit.impacts.climate import TERCILES
from ensokit.impacts.districts import DistrictMeans, district_outlines
from ensokit.impacts.enso import as_issued, likely_values, of_index, seasonal_index
from ensokit.impacts.event_chances import outcome_decisions
from ensokit.impacts.field import Plan, Request, analyse, with_total
from ensokit.impacts.forecast import RANGE
from ensokit.impacts.history import NEVER, History, View
from ensokit.impacts.names import UNNAMED
from ensokit.impacts.odds import Coming, coming_years, newest_issue, predictor_values
from ensokit.impacts.outcomes import Outcome, OutcomeLike, as_outcome, outcome_array
from ensokit.impacts.places import ALL, named_places, place_coordinates
from ensokit.impacts.record import Record, records_of, years_to_test
from ensokit.impacts.relation import FALSE_DISCOVERIES_EARLIER, discoveries, links
from ensokit.impacts.result import Impacts
from ensokit.impacts.seasons import Season, seasons_of
from ensokit.impacts.settings import ImpactSettings
from ensokit.impacts.timing import OLDEST, Moment, delays_at, present_moment
from ensokit.impacts.track_record import KNOWN, METHODS, USUAL_LEAD, Lead, packed_bins, skill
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
    below: Amount | None
    above: Amount | None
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
    issue: str | None = None,
    areas: Areas | None = None,
    predictors: Mapping[str, SeriesLike] | None = None,
    period: Period | None = None,
    test_years: Period | None = None,
    leads: Leads | None = None,
    detrend: bool = True,
    statistic: str | None = None,
    below: Amount | None = None,
    above: Amount | None = None,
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
    Months of a season that have been observed are added to a forecast of the rest. The outcome's
    last month and last year, and any ``predictors``, move the odds as far as the evidence allows.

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
    issue
        A month of ``forecast`` to replay, as ``2015-09``. Its odds know only the months before it.
        By default they know the whole outcome, unless that runs over a year past the forecast.
    areas
        Shapely polygons in degrees, by name. A grid is averaged over each, by the area of each
        cell inside it.
    predictors
        More monthly series by name, such as the Indian Ocean dipole. Each is used by the mean of
        its last three known months.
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
        Amounts whose chances are wanted, in the season's units or as a percentile, such as ``p20``.
    event
        What a trigger acts on: ``below`` or ``above`` that amount, or else that tercile.
    probability, return_period
        The chance at which a trigger acts, or the years in which it is to act once. Either one asks
        for a trigger, which takes one season and up to 1,000 places.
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
    given = _outcome(outcome, statistic, period, areas)
    index = seasonal_index(observed)
    seasons = seasons_of(season, enso_season, annual=given.is_annual)
    amounts = read_amounts(given, statistic, below=below, above=above)
    # A copy reads the values, so that they are let go once the seasons are made.
    records, places, left_out = _records(replace(given), index, seasons, period)
    others = {name: _predictor(name, series) for name, series in (predictors or {}).items()}
    records = [replace(record, predictors=tuple(others.values())) for record in records]
    earlier = past_forecasts if past_forecasts is not None else forecast
    newest, earlier = (one if one is None else of_index(one, index) for one in (forecast, earlier))
    newest = newest if issue is None else as_issued(newest, issue)
    tested = years_to_test(records, test_years)
    is_anomaly = describe(given.data).quantity == "anomaly"
    request = Request(
        index, detrend, tested, amounts, in_millimetres=given.units == "mm" and not is_anomaly
    )
    ahead = _leads(leads, earlier, places.sizes["place"])
    plans = _plans(
        records,
        request,
        ahead,
        (earlier, newest),
        is_replay=issue is not None,
        is_study=test_years is not None,
    )
    rule = _rule(seasons[0], probability, return_period, issue_months, cost_loss, event)
    side = event or _usual_event(given, amounts)
    trigger = xr.Dataset()
    if rule is not None:
        if newest is None or earlier is None:
            raise InputError("a trigger needs a `forecast=` of the index")
        trigger = outcome_decisions(plans, request, rule, side, (earlier, newest))

    data = _found(plans, request, ahead).merge(places)
    question_far_amounts(amounts, records, data, given.units)
    data["left_out"] = ("place", "season"), left_out
    if areas is not None:
        data = data.merge(district_outlines(areas, data["place"].values.tolist()))
    record, moment, delays = records[0], plans[0].moment, plans[0].delays
    if others and moment is not None:
        data = data.merge(predictor_values(record, moment)).assign_coords(predictor=list(others))
    settings = ImpactSettings(
        name=str(given.data.name or UNNAMED),
        source=describe(given.data).source or "",
        units=given.units,
        statistic=given.statistic,
        index_name=index_name(index),
        observations=caption(index),
        detrend=detrend,
        issue=None if moment is None else moment.issue,
        forecast=_source(newest),
        past_forecasts=_source(earlier),
        phases_only=newest is not None and _states_only_phases(newest),
        amounts=amounts,
        event=side if rule else None,
        seasons=seasons,
        step=given.step,
        is_anomaly=is_anomaly,
        years=given.years()[[0, -1]].tolist(),
        delay=delays.outcome,
        tested_predictors=[
            name for name, late in zip(others, delays.predictors, strict=True) if late is not None
        ],
        ended=_ended(record, moment),
        is_replay=issue is not None,
    )
    return Impacts(data.merge(trigger).assign_attrs(trigger.attrs | settings.attrs()))


def _outcome(
    values: OutcomeLike, statistic: str | None, period: Period | None, areas: Areas | None
) -> Outcome:
    if areas is None:
        return as_outcome(values, statistic, period)
    cells, inside = overlaps(outcome_array(values), areas)
    return DistrictMeans.of(as_outcome(cells, statistic, period), inside)


def _records(
    outcome: Outcome, index: xr.DataArray, seasons: list[Season], period: Period | None
) -> tuple[list[Record], xr.Dataset, Ints]:
    """Each season's record, the places' coordinates, and their incomplete seasons."""
    records, kept, left_out = records_of(outcome, index, seasons, period)
    kept = outcome.held[0][kept]
    if isinstance(outcome, DistrictMeans):
        return records, named_places(np.array(outcome.overlaps.names)[kept]), left_out
    return records, place_coordinates(outcome.data, kept), left_out


def _predictor(name: str, given: SeriesLike) -> History:
    with reading(name):
        series = as_series(given)
        if series.ndim > 1:
            raise InputError("a predictor is one monthly series")
    first, last = months.ordinals(series["time"].values[[0, -1]])
    # A season is dated by its middle month, and is known only when its last month is.
    known_after = (describe(series).averaging or 1) // 2
    return History(int(first) + known_after, at_months(series, np.arange(first, last + 1))[None])


def _ended(record: Record, moment: Moment | None) -> int | None:
    """The record's last month, if that is too long ago to tell the present state."""
    if moment is None or not record.has_state or moment.delays(record.history).min() <= OLDEST:
        return None
    last = int(record.history.before(moment.horizon).last_months().max())
    return None if last == NEVER else last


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


def _plans(
    records: list[Record],
    request: Request,
    leads: list[int],
    forecasts: tuple[xr.Dataset | None, xr.Dataset | None],
    *,
    is_replay: bool,
    is_study: bool,
) -> list[Plan]:
    """What is asked of each season, given the past ``forecasts`` and the newest."""
    earlier, newest = forecasts
    present: list[tuple[Moment | None, list[Coming]]] = [(None, [])] * len(records)
    if newest is not None:
        issue = newest_issue(newest)
        moments = [present_moment(record, issue, is_replay=is_replay) for record in records]
        present = list(
            zip(moments, coming_years(records, moments, newest, request.index), strict=True)
        )
    plans = []
    for record, (moment, coming) in zip(records, present, strict=True):
        delays = delays_at(record, moment, is_study=is_study)
        centres = record.season.centres(request.test_years)
        said = [Lead(at_months(request.index, centres)[:, None], 0, View())]
        for lead in leads:
            assert earlier is not None
            values = likely_values(earlier, request.index, centres, lead)
            said.append(Lead(values, delays.years_unseen(record, lead), delays.view(record, lead)))
        plans.append(Plan(record, delays, said, moment, coming))
    return plans


def _found(plans: list[Plan], request: Request, leads: list[int]) -> xr.Dataset:
    """The analysis of all places, with what depends on them all, and with its labels."""
    data, pooled = analyse(plans, request)
    sums = with_total(pooled.cases, 1), with_total(pooled.rps, 1)
    overall = skill(*sums, ("tested", "lead"))
    data = data.merge(overall.rename({name: f"pooled_{name}" for name in overall}))
    data = data.merge(packed_bins(pooled.binned))
    data["range_cases"] = ("test_year", "season", "lead"), pooled.cases
    data["range_held"] = ("test_year", "season", "lead"), pooled.inside
    data["significant"] = data["p_value"].copy(data=links(data["p_value"].values))
    if "earlier_p_value" in data:
        second_look = data["earlier_p_value"].where(~data["significant"])
        found = discoveries(second_look.values, FALSE_DISCOVERIES_EARLIER)
        data["earlier_significant"] = second_look.copy(data=found)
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
    ratio = COST_LOSS if cost_loss is None else cost_loss
    return Rule(centre, leads, probability, return_period, ratio, lasts=max(-season.enso, 0))


def _usual_event(outcome: Outcome, amounts: Mapping[str, Amount]) -> str:
    return "above" if outcome.statistic == "listed" or list(amounts) == ["above"] else "below"


def _source(forecast: xr.Dataset | None) -> str:
    return "" if forecast is None else describe(forecast).source or "the forecast given"


def _states_only_phases(forecast: xr.Dataset) -> bool:
    return not {"members", "sd"} & set(forecast) and forecast.sizes.get("category") == 3
