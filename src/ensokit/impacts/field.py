"""The whole analysis of every place and season, block by block."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.grids.blocks import Block, map_blocks
from ensokit.impacts.amounts import Amount
from ensokit.impacts.climate import Climate
from ensokit.impacts.fits import NOW, Fits
from ensokit.impacts.odds import Coming, odds
from ensokit.impacts.record import Record, replay
from ensokit.impacts.relation import Evidence, earlier_seasons, relation
from ensokit.impacts.timing import Delays, Moment
from ensokit.impacts.track_record import (
    Lead,
    ScoreSums,
    score_past,
    skill,
    tested_span,
    years_of_fits,
)

DRY = 10.0  # mm; a season whose lower tercile is less gets no odds, as in IRI's maps
# Of a larger field, an even sample of this size gives the prior, and single years are not kept.
FEW_PLACES = 1_000
REFIT_EVERY = 3  # years, in a larger field's track record; fitting is most of its time
_YEARLY = ("value", "adjusted", "class")
_NEVER = 10**6  # a month after every record's end


@dataclass(frozen=True)
class Plan:
    """One season's record, and what is asked of it: past ``leads``, and the ``coming`` years."""

    record: Record
    delays: Delays
    leads: list[Lead]
    moment: Moment | None
    coming: list[Coming]

    @property
    def horizon(self) -> int:
        """The first month that the odds know nothing of."""
        return _NEVER if self.moment is None else self.moment.horizon


@dataclass(frozen=True)
class Request:
    """What holds for all seasons. ``index`` is the observed one."""

    index: xr.DataArray
    detrend: bool
    test_years: Ints
    amounts: Mapping[str, Amount]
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
    fits = [_fits(*pair, evidence, request) for pair in zip(plans, samples, strict=True)]
    if places <= FEW_PLACES:
        return _analyse_block(plans, fits, request)

    def kernel(_: NDArray[Any], block: Block) -> _Part:
        found, pooled = _analyse_block(plans, [one.of_places(block[0]) for one in fits], request)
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


def _fits(plan: Plan, sample: Record, evidence: Evidence, request: Request) -> Fits:
    """How the plan's record is fitted, given what a ``sample`` of its places says of them all."""
    is_large = len(plan.record.values) > FEW_PLACES
    most_unseen = max(lead.years_unseen for lead in plan.leads)
    years = years_of_fits(request.test_years, most_unseen, REFIT_EVERY if is_large else 1)
    pasts = replay(sample, years, lambda past, _: past)
    linked = {year: evidence.shows_link(past) for year, past in pasts.items()}
    pasts[NOW] = sample.before(plan.horizon)
    linked[NOW] = evidence.shows_link(sample, plan.horizon)
    last_year = max((coming.year for coming in plan.coming), default=0)
    of_sample = Fits(sample, request.detrend, last_year, linked)
    if not is_large:  # each fit has all the places, and learns its own priors
        return of_sample
    priors = {year: of_sample.response(past, year).prior for year, past in pasts.items()}
    return Fits(plan.record, request.detrend, last_year, linked, priors, of_sample)


def _in_single_precision(values: xr.DataArray) -> xr.DataArray:
    """Halves what a large field takes to hold and to write."""
    return values.astype(np.float32) if values.dtype == np.float64 else values


def _analyse_block(plans: list[Plan], fits: list[Fits], request: Request) -> _Part:
    each = [_analyse_season(*pair, request) for pair in zip(plans, fits, strict=True)]
    seasons, scores = zip(*each, strict=True)
    cases, rps, inside, binned = (np.stack(terms, 2) for terms in zip(*scores, strict=True))
    by_place = skill(with_total(cases), with_total(rps), ("place", "tested", "lead"))
    by_place["tested_span"] = (
        ("place", "lead", "end"),
        tested_span(cases.sum(2), request.test_years),
    )
    found = xr.concat(seasons, "season").transpose("place", ...).merge(by_place)
    return _Part(found, ScoreSums(cases.sum(1), rps.sum(1), inside.sum(1), binned))


def with_total(sums: Floats, axis: int = 2) -> Floats:
    """Sums by season, followed by that of all seasons."""
    return np.concatenate([sums, sums.sum(axis, keepdims=True)], axis)


def _analyse_season(plan: Plan, fits: Fits, request: Request) -> tuple[xr.Dataset, ScoreSums]:
    fits = fits.of_places(slice(None))  # what it comes to know is let go after this season
    record, detrend, is_whole = fits.record, request.detrend, fits.sample is None
    dry = is_dry(record, request)
    response = fits.response(record.before(plan.horizon), NOW)
    found = relation(record, detrend=detrend).assign(
        dry=("place", dry),
        link=("place", np.where(dry | ~response.has_odds, 0, response.link)),
        recent_level=("place", response.level),
        trend_carried=("place", response.trend.slope != 0),
    )
    if is_whole:
        found = found.merge(earlier_seasons(record, request.index, detrend=detrend))
    if plan.moment is not None:
        each = [
            odds(fits, response, plan.moment, one, request.amounts, ~dry) for one in plan.coming
        ]
        found = found.merge(xr.concat(each, "coming"))
    return found, score_past(fits, request.test_years, plan.leads, ~dry, ranges=is_whole)
