"""The odds of the seasons to come."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import ndtr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.impacts.amounts import Amount, limit_of
from ensokit.impacts.climate import Climate, tercile_chances
from ensokit.impacts.enso import expected_index
from ensokit.impacts.fits import Fits
from ensokit.impacts.forecast import RANGE, Forecast
from ensokit.impacts.history import View
from ensokit.impacts.record import Record
from ensokit.impacts.response import Limit, Response
from ensokit.impacts.state import PREDICTOR_MONTHS
from ensokit.impacts.timing import OLDEST, Moment
from ensokit.impacts.trends import no_trend, trend_to_carry_on

MOST_COMING = 2


@dataclass(frozen=True)
class Coming:
    """A year whose season is asked about, and its index's likely values; NaN if none are known."""

    year: int
    index: Floats


def newest_issue(forecast: xr.Dataset) -> int:
    """The ordinal of a forecast's last issue."""
    return months.ordinal(forecast["issue"].values[-1])


def coming_years(
    records: list[Record], moments: list[Moment], forecast: xr.Dataset, observed: xr.DataArray
) -> list[list[Coming]]:
    """Of each season, the next years that had not ended at the issue; as many for each.

    One that has only just ended comes before them if it is the first that the record lacks.
    """
    asked = [_years_asked(*pair) for pair in zip(records, moments, strict=True)]
    found = []
    for record, moment, years in zip(records, moments, asked, strict=True):
        own = []
        for year in range(years[0], years[0] + max(map(len, asked))):
            index = expected_index(
                forecast, observed, int(record.season.centres(year)), moment.issue
            )
            own.append(Coming(year, index if year in years else index * np.nan))
        found.append(own)
    return found


def _years_asked(record: Record, moment: Moment) -> range:
    season, issue = record.season, moment.issue
    first = int(months.year(issue)) + (season.last < months.calendar_month(issue))
    before, last = season.ends([first - 2, first - 1])
    newest = record.history.before(moment.horizon).last_months().max()
    is_lacking = before <= newest < last and issue - last <= season.length
    return range(first - bool(is_lacking), first + MOST_COMING)


@dataclass(frozen=True)
class Seen:
    """One year's season as each place sees it at a moment.

    ``observed`` counts its months that are known, and ``part`` is what they add to it. ``chances``
    are of falling below each limit. ``kept`` has the predictors' shrunken correlations.
    """

    observed: Ints
    part: Floats
    is_over: Bools
    chances: Floats
    quantiles: Floats
    kept: Floats


def seen_at(
    fits: Fits,
    response: Response,
    coming: Coming,
    limits: Sequence[Limit],
    views: tuple[list[View], Ints],
) -> Seen:
    """Each place's odds in its own view. A season that is over has its value instead."""
    record, year, index = fits.record, coming.year, np.nan_to_num(coming.index)[None]
    distinct, which = views
    observed, part = np.zeros(which.size, np.int64), np.zeros(which.size)
    chances, quantiles = np.empty((which.size, len(limits))), np.empty((which.size, len(RANGE)))
    kept = np.zeros((which.size, 1 + len(record.predictors)))
    steps = record.season.length if record.history.step == 1 else 1
    for number, view in enumerate(distinct):
        own = which == number
        total = record.history.total(record.season.ends([year]), view.observed)[own, 0]
        observed[own], part[own] = len(view.observed), record.month_share * total
        if len(view.observed) == steps:
            continue
        # A copy, so that what is known in one view is let go before the next.
        forecast = fits.of_places(slice(None)).forecast(response, [view], year)
        chances[own] = forecast.below(limits, year, index)[0, own]
        quantiles[own] = forecast.quantiles(RANGE, year, index)[0, own]
        if forecast.informed is not None:
            kept[own] = forecast.informed.correlations[0, own]
    is_over = observed == steps
    quantiles[is_over] = part[is_over, None]
    for column, limit in enumerate(limits):
        is_below = part <= limit.value if limit.inclusive else part < limit.value
        chances[is_over, column] = is_below[is_over]
    chances[~is_over & np.isnan(coming.index).any()] = np.nan
    observed[is_over] = record.season.length
    return Seen(observed, part, is_over, chances, quantiles, kept)


def odds(
    fits: Fits,
    response: Response,
    moment: Moment,
    coming: Coming,
    amounts: Mapping[str, Amount],
    wanted: Bools,
) -> xr.Dataset:
    """Each ``wanted`` place's chances, tercile edges and range, in the outcome's units.

    ``chance_enso`` is what ENSO alone gives, and ``chance_state`` what it gives with the outcome's
    own record. ``beyond`` is the chance that the index is outside the range of the place's years.
    """
    record, year, index = fits.record, coming.year, np.nan_to_num(coming.index)
    limits = response.tercile_limits(year)
    limits += [limit_of(response, side, amount, year) for side, amount in amounts.items()]
    views, which = moment.views(record, year)
    seen = without = seen_at(fits, response, coming, limits, (views, which))
    if record.predictors:
        own_only = [view._replace(predictors=()) for view in views]
        without = seen_at(fits, response, coming, limits, (own_only, which))
    outside = (index < response.reach[:, :1]) | (index > response.reach[:, 1:])
    terciles = {
        "chance": tercile_chances(seen.chances[:, :2]),
        "chance_enso": Forecast(response).terciles(year, index[None])[0],
        "chance_state": tercile_chances(without.chances[:, :2]),
        "usual": tercile_chances(response.climate.shares),
    }
    by_place = {
        "beyond": outside.mean(1),
        "months_observed": seen.observed,
        "observed_part": seen.part,
        "state_link": without.kept[:, 0],
        **_last_values(fits, moment, response.record.years, without.kept[:, 0] > 0),
    }
    for column, side in enumerate(amounts, 2):
        below = {"chance": seen.chances[:, column], "usual": ndtr(limits[column].score)}
        by_place[f"amount_{side}"] = limits[column].value
        for name, chance in below.items():
            by_place[f"{name}_{side}"] = chance if side == "below" else 1 - chance
    data = xr.Dataset(
        {
            **{name: (("place", "tercile"), values) for name, values in terciles.items()},
            **{name: ("place", values) for name, values in by_place.items()},
            "edge": (("place", "side"), np.stack([limit.value for limit in limits[:2]], 1)),
            "range": (("place", "level"), seen.quantiles),
        }
    )
    if record.predictors:
        data["predictor_link"] = ("place", "predictor"), seen.kept[:, 1:]
    given = wanted & response.has_odds & ~np.isnan(seen.chances[:, 0])
    return data.where(xr.DataArray(given, dims="place"))


def _last_values(fits: Fits, moment: Moment, years: Ints, wanted: Bools) -> dict[str, Floats]:
    """Each place's last month; where ``wanted``, its value and what is usual in the ``years``."""
    history = fits.record.history.before(moment.horizon)
    last = history.last_months()
    value, usual = np.full((2, last.size), np.nan)
    for month in np.unique(last[wanted]):
        own = np.flatnonzero(wanted & (last == month))
        of_places = history.of_places(own)
        earlier = of_places.at(months.from_year_month(years, months.calendar_month(month)))
        trend = (trend_to_carry_on if fits.detrend else no_trend)(earlier, years)
        median = Climate(trend.removed(earlier, years)).quantile(0.5)[:, None]
        value[own] = of_places.at(np.array([month]))[:, 0]
        usual[own] = trend.restored(median, months.year(month))[:, 0]
    return {"state_month": last.astype(np.float64), "state_value": value, "state_usual": usual}


def predictor_values(record: Record, moment: Moment) -> xr.Dataset:
    """Each predictor's last known month, and its mean over the months that end there, if recent."""
    known = [moment.known(other) for other in record.predictors]
    last = [other.last_months() for other in known]
    offsets = range(1 - PREDICTOR_MONTHS, 1)
    totals = [other.total(month, offsets) for other, month in zip(known, last, strict=True)]
    is_recent = [moment.delays(other)[0] <= OLDEST for other in record.predictors]
    means = np.where(is_recent, np.ravel(totals) / PREDICTOR_MONTHS, np.nan)
    return xr.Dataset(
        {
            "predictor_month": ("predictor", np.ravel(last)),
            "predictor_value": ("predictor", means),
        }
    )
