"""The whole analysis of every place and season, block by block."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.grids.blocks import Block, map_blocks
from ensokit.impacts.climate import Climate
from ensokit.impacts.odds import Coming, odds
from ensokit.impacts.record import Record, replay
from ensokit.impacts.relation import Evidence, relation
from ensokit.impacts.response import Prior, Response, fit_response
from ensokit.impacts.track_record import Lead, ScoreSums, score_past, skill, years_of_fits

DRY = 10.0  # mm; a season whose lower tercile is less gets no odds, as in IRI's maps
# Of a larger field, an even sample of this size gives the prior, and single years are not kept.
FEW_PLACES = 1_000
REFIT_EVERY = 2  # years, in a larger field's track record; fitting is most of its time
_YEARLY = ("value", "adjusted", "class")
_NOW = -1  # among the years of the fits: that for the coming seasons
_NEVER = 10**6  # a month after every record's end


@dataclass(frozen=True)
class Plan:
    """One season's record, and what is asked of it.

    ``linked`` and ``priors`` are what all places said together, by the first year that a fit lacks.
    """

    record: Record
    leads: list[Lead]
    coming: list[Coming]
    linked: Mapping[int, bool] = field(default_factory=dict)
    priors: Mapping[int, Prior] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """What holds for all seasons. ``issue`` is the month from which the coming ones are seen."""

    detrend: bool
    test_years: Ints
    issue: int | None
    amounts: Mapping[str, float]
    in_millimetres: bool


class _Part(NamedTuple):
    """A block's results by place, and its `ScoreSums` sums over places, by season."""

    places: xr.Dataset
    pooled: ScoreSums


def analyse(plans: list[Plan], request: Request) -> tuple[xr.Dataset, ScoreSums]:
    """The results by place and season, and the pooled sums with the season as their second axis."""
    places = len(plans[0].record.values)
    every = -(-places // FEW_PLACES)
    samples = [plan.record.of_places(slice(None, None, every)) for plan in plans]
    evidence = Evidence(samples, request.detrend)
    plans = [_informed(*pair, evidence, request) for pair in zip(plans, samples, strict=True)]
    if places <= FEW_PLACES:
        return _analyse_block(plans, request)

    def kernel(_: NDArray[Any], block: Block) -> _Part:
        own = [replace(plan, record=plan.record.of_places(block[0])) for plan in plans]
        found, pooled = _analyse_block(own, request)
        return _Part(found.drop_vars(_YEARLY).map(_in_single_precision), pooled)

    # A stand-in with the size of what is held of each place while its block is worked on.
    held = len(plans) * plans[0].record.years.size * len(plans[0].leads) * 2
    sizes = xr.Variable(("place", "held"), np.broadcast_to(False, (places, held)))
    parts = [part for _, part in map_blocks(kernel, sizes, whole="held")]
    sums = (np.sum(terms, 0) for terms in zip(*(part.pooled for part in parts), strict=True))
    return xr.concat([part.places for part in parts], "place"), ScoreSums(*sums)


def is_dry(record: Record, request: Request) -> Bools:
    """Where a season has too little rain for terciles to mean anything."""
    climate = Climate(record.values)
    dry: Bools = (climate.edges[:, 0] < DRY) & (climate.extremes[:, 0] >= 0)
    return dry & request.in_millimetres


def _informed(plan: Plan, sample: Record, evidence: Evidence, request: Request) -> Plan:
    """The plan with what a ``sample`` of its places says of them all, at each fit."""
    is_large = len(plan.record.values) > FEW_PLACES
    most_unseen = max(lead.years_unseen for lead in plan.leads)
    fits = years_of_fits(request.test_years, most_unseen, REFIT_EVERY if is_large else 1)
    pasts = replay(sample, fits, lambda past, _: past)
    linked = {year: evidence.shows_link(past) for year, past in pasts.items()}
    pasts[_NOW] = _known(sample, request)
    linked[_NOW] = evidence.shows_link(sample, _NEVER if request.issue is None else request.issue)
    if not is_large:  # each fit has all the places, and learns its own
        return replace(plan, linked=linked)
    priors = {
        year: fit_response(past, detrend=request.detrend, linked=linked[year]).prior
        for year, past in pasts.items()
    }
    return replace(plan, linked=linked, priors=priors)


def _in_single_precision(values: xr.DataArray) -> xr.DataArray:
    """Halves what a large field takes to hold and to write."""
    return values.astype(np.float32) if values.dtype == np.float64 else values


def _known(record: Record, request: Request) -> Record:
    return record if request.issue is None else record.before(request.issue)


def _analyse_block(plans: list[Plan], request: Request) -> _Part:
    seasons, scores = zip(*(_analyse_season(plan, request) for plan in plans), strict=True)
    cases, rps, binned = (np.stack(terms, 2) for terms in zip(*scores, strict=True))
    by_place = skill(with_total(cases), with_total(rps), ("place", "tested", "lead"))
    found = xr.concat(seasons, "season").transpose("place", ...).merge(by_place)
    return _Part(found, ScoreSums(cases.sum(1), rps.sum(1), binned))


def with_total(sums: Floats, axis: int = 2) -> Floats:
    """Sums by season, followed by that of all seasons."""
    return np.concatenate([sums, sums.sum(axis, keepdims=True)], axis)


def _analyse_season(plan: Plan, request: Request) -> tuple[xr.Dataset, ScoreSums]:
    record, detrend = plan.record, request.detrend
    dry = is_dry(record, request)

    def fit(past: Record, year: int) -> Response:
        prior = plan.priors.get(year)
        return fit_response(past, detrend=detrend, linked=plan.linked[year], prior=prior)

    response = fit(_known(record, request), _NOW)
    found = relation(record, detrend=detrend).assign(
        dry=("place", dry),
        link=("place", np.where(dry | ~response.has_odds, 0, response.link)),
        recent_level=("place", response.level),
        trend_carried=("place", response.trend.slope != 0),
    )
    if plan.coming:
        each = [odds(response, coming, request.amounts, ~dry) for coming in plan.coming]
        found = found.merge(xr.concat(each, "coming"))
    fits = np.array([year for year in plan.linked if year != _NOW], np.int64)
    return found, score_past(record, request.test_years, plan.leads, ~dry, fit, fits)
