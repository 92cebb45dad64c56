"""The chance of an outcome's event at each month of decision, year by year, for a trigger."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.impacts.amounts import limit_of
from ensokit.impacts.enso import expected_index, likely_values
from ensokit.impacts.field import FEW_PLACES, Plan, Request, is_dry
from ensokit.impacts.fits import NOW, Fits
from ensokit.impacts.forecast import Forecast
from ensokit.impacts.odds import Coming, seen_at
from ensokit.impacts.record import LEAST_YEARS, Record, replay
from ensokit.impacts.relation import Evidence
from ensokit.impacts.response import Limit, Response
from ensokit.impacts.timing import Moment
from ensokit.impacts.track_record import years_of_fits
from ensokit.triggers.decisions import Rule
from ensokit.triggers.places import Chances, decisions_by_place


@dataclass(frozen=True)
class _Event:
    """A value on the ``side`` of an amount, or else in that tercile; and the rule that watches it.

    ``earlier`` are the past forecasts of the index.
    """

    plan: Plan
    request: Request
    rule: Rule
    side: str
    earlier: xr.Dataset

    @cached_property
    def said(self) -> Floats:
        """The index's likely values ``(year, lead, value)`` in each year of the record."""
        centres = self.plan.record.season.centres(self.plan.record.years)
        index = self.request.index
        return np.stack(
            [likely_values(self.earlier, index, centres, k) for k in self.rule.leads], 1
        )

    @cached_property
    def wanted(self) -> Bools:
        return ~is_dry(self.plan.record, self.request)

    def limit(self, response: Response, year: int) -> Limit:
        return limit_of(response, self.side, self.request.amounts.get(self.side), year)

    def of_side(self, below: Floats, response: Response) -> Floats:
        """The event's chances ``(..., place)``, from those of falling below its limit."""
        chances = below if self.side == "below" else 1 - below
        return np.where(self.wanted & response.has_odds, chances, np.nan)

    def forecast(self, fits: Fits, response: Response, year: int) -> Forecast:
        views = [self.plan.delays.view(fits.record, lead) for lead in self.rule.leads]
        return fits.forecast(response, views, year)

    def chances(self, forecast: Forecast, limit: Limit, year: int) -> Floats:
        """By ``(lead, place)``, in a year of the record."""
        index = self.said[year - self.plan.record.years[0]]
        below = forecast.below([limit], year, np.nan_to_num(index))[..., 0]
        below[np.isnan(index).any(1)] = np.nan
        return self.of_side(below, forecast.response)

    def threshold(self, forecast: Forecast, year: int) -> Floats:
        """The fit changes with the years, so earlier forecasts are judged again by today's."""
        response = forecast.response
        years = response.record.years if self.rule.return_period else response.record.years[:0]
        years = years[~np.isnan(self.said[: years.size]).any((1, 2))]
        limit, highest = self.limit(response, year), np.empty((years.size, self.wanted.size))
        departure = response.trend.removed(limit.value[:, None], year)
        for row, earlier in enumerate(years.tolist()):
            then = limit._replace(value=response.in_units(departure, earlier)[:, 0])
            highest[row] = self.chances(forecast, then, earlier).max(0)
        return self.rule.thresholds(highest)

    def occurred(self, response: Response, year: int) -> Floats:
        record, limit = self.plan.record, self.limit(response, year).value
        value = record.values[:, year - record.years[0]]
        came = value < limit if self.side == "below" else value > limit
        return np.where(np.isnan(value), np.nan, came)


def outcome_decisions(
    plans: list[Plan],
    request: Request,
    rule: Rule,
    side: str,
    forecasts: tuple[xr.Dataset, xr.Dataset],
) -> xr.Dataset:
    """Each place's `decisions` in one season, from the past ``forecasts`` and from the newest."""
    _check(plans, request, side)
    (plan,), (earlier, newest), years = plans, forecasts, request.test_years
    record, season, moment = plan.record, plan.record.season, plan.moment
    assert moment is not None
    event = _Event(plan, request, rule, side, earlier)
    evidence = Evidence([record], request.detrend)
    target = rule.next_target(moment.issue)
    coming_year = season.year_of(target)
    unseen = np.array([plan.delays.years_unseen(record, lead) for lead in rule.leads])
    pasts = replay(record, years_of_fits(years, unseen.max()), lambda past, _: past)
    linked = {year: evidence.shows_link(past) for year, past in pasts.items()}
    fits = Fits(record, request.detrend, coming_year, linked)
    chances, occurred, thresholds = _past(event, fits, pasts, unseen)

    now = {}
    for month in rule.issues_so_far(moment.issue):
        # A month of decision sees only what came before it, as in the past years.
        then = Moment(month, month) if month in rule.deciding_months(moment.issue) else moment
        fits = replace(fits, linked={NOW: evidence.shows_link(record, then.horizon)})
        response = fits.response(record.before(then.horizon), NOW)
        source = newest if month == moment.issue else earlier
        index = expected_index(source, request.index, target, month)
        limits, views = [event.limit(response, coming_year)], then.views(record, coming_year)
        seen = seen_at(fits, response, Coming(coming_year, index), limits, views)
        now[month] = event.of_side(seen.chances[:, 0], response)
    threshold = event.threshold(event.forecast(fits, response, coming_year), coming_year)
    return decisions_by_place(rule, Chances(years, chances, occurred, thresholds, now, threshold))


def _past(
    event: _Event, fits: Fits, pasts: dict[int, Record], unseen: Ints
) -> tuple[Floats, Floats, Floats]:
    """The chances ``(year, lead, place)``; and the events and thresholds ``(year, place)``."""
    years = event.request.test_years
    chances = np.full((years.size, unseen.size, event.wanted.size), np.nan)
    occurred, thresholds = np.full((2, years.size, event.wanted.size), np.nan)
    for first_unseen, past in pasts.items():
        response = fits.response(past, first_unseen)
        for year in np.intersect1d(first_unseen + unseen, years).tolist():
            row, leads = year - years[0], first_unseen + unseen == year
            forecast = event.forecast(fits, response, year)
            chances[row, leads] = event.chances(forecast, event.limit(response, year), year)[leads]
            if leads[0]:
                occurred[row] = event.occurred(response, year)
                thresholds[row] = event.threshold(forecast, year)
    return chances, occurred, thresholds


def _check(plans: list[Plan], request: Request, side: str) -> None:
    record = plans[0].record
    if side not in ("below", "above"):
        raise InputError("say `event='below'` or `event='above'`")
    if len(plans) > 1:
        raise InputError("a trigger is for one season; choose it with `season=`")
    if len(record.values) > FEW_PLACES:
        raise InputError(
            f"a trigger takes at most {FEW_PLACES:,} places; average the grid over districts with "
            "`areas=`, or choose with `place=`, `at=` or `region=`"
        )
    if not request.test_years.size:
        raise InputError(f"a trigger needs a track record, and so more than {LEAST_YEARS} years")
    if is_dry(record, request).all():
        raise InputError("this season is too dry for odds, and so for a trigger; choose another")
