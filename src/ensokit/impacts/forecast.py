"""The odds of a season from everything known: ENSO, its observed months and the present state."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.impacts.climate import tercile_chances
from ensokit.impacts.record import Record
from ensokit.impacts.response import Limit, Response, fit_response
from ensokit.impacts.state import Known, StateFit

RANGE = (0.05, 0.5, 0.95)


class _Now(NamedTuple):
    """Of the informed rows in one year: which are known, and what is known of them."""

    usable: Bools
    part: Floats
    effect: Floats
    error: Floats


@dataclass(frozen=True)
class Informed:
    """The pairs of ``views`` and ``places`` that know more than ENSO, as the rows of one fit.

    ``rest`` is the fit to what the observed months leave of the season, at the usual state.
    """

    known: Known
    state: StateFit
    views: Ints
    places: Ints
    rest: Response

    @property
    def in_logs(self) -> Bools:
        return self.state.in_logs[self.views, self.places]

    @property
    def correlations(self) -> Floats:
        """By ``(view, place)``: the multiple correlation of the state, then each predictor's."""
        others, state = np.split(self.state.kept, [self.known.chosen])
        together = np.sqrt(1 - np.prod(1 - state**2, 0))
        return np.stack([together, *others], -1)

    @cached_property
    def floor(self) -> Floats:
        """The least that the rest can add: 0 if it has never been negative."""
        rest = self.known.rest[self.views, self.places, : self.rest.record.years.size]
        return np.where((rest < 0).any(1), -np.inf, 0)

    def now(self, year: int) -> _Now:
        cells = self.views, self.places, year - self.known.years[0]
        part = self.known.part[cells]
        usable = ~np.isnan(part) & self.rest.has_odds
        return _Now(usable, np.nan_to_num(part), self.state.effect[cells], self.state.error[cells])

    def below(self, limits: Sequence[Limit], year: int, index: Floats) -> Floats:
        """The chances ``(row, limit)`` that the whole season falls below each limit."""
        now, floor, of_rest = self.now(year), self.floor, []
        for limit in limits:
            room = limit.value[self.places] - now.part
            usual = at_usual_state(room, now.effect, self.in_logs)
            own = self.rest.amount_limit(usual, year, inclusive=limit.inclusive, smooth=True)
            possible = room >= floor if limit.inclusive else room > floor
            of_rest.append(own._replace(score=np.where(possible, own.score.clip(-9), -np.inf)))
        return self.rest.below(of_rest, index[self.views].T, now.error)

    def quantiles(self, levels: Sequence[float], year: int, index: Floats) -> Floats:
        """Values ``(row, level)`` of the whole season."""
        now = self.now(year)
        usual = self.rest.quantiles(levels, year, index[self.views].T, now.error)
        rest = at_usual_state(usual, -now.effect[:, None], self.in_logs[:, None])
        values: Floats = now.part[:, None] + np.maximum(rest, self.floor[:, None])
        return values


@dataclass(frozen=True)
class Forecast:
    """A fit's odds in each of several views. ``index (view, value)`` is what each expects of ENSO.

    Where a view knows nothing of use but ENSO, the odds are those of the ``response`` alone.
    """

    response: Response
    informed: Informed | None = None

    def below(self, limits: Sequence[Limit], year: int, index: Floats) -> Floats:
        """The chances ``(view, place, limit)`` of falling below each limit."""
        chances = np.stack([self.response.below(limits, values) for values in index])
        if self.informed is not None:
            self._put(self.informed.below(limits, year, index), chances, year)
        return chances

    def terciles(self, year: int, index: Floats) -> Floats:
        """The chances ``(view, place, 3)`` of below, near and above normal."""
        return tercile_chances(self.below(self.response.tercile_limits(year), year, index))

    def quantiles(self, levels: Sequence[float], year: int, index: Floats) -> Floats:
        """Values ``(view, place, level)``."""
        values = np.stack([self.response.quantiles(levels, year, one) for one in index])
        if self.informed is not None:
            self._put(self.informed.quantiles(levels, year, index), values, year)
        return values

    def _put(self, rows: Floats, whole: Floats, year: int) -> None:
        assert self.informed is not None
        usable = self.informed.now(year).usable
        whole[self.informed.views[usable], self.informed.places[usable]] = rows[usable]


def informed_forecast(
    response: Response, known: Known, state: StateFit, *, detrend: bool
) -> Forecast:
    """Add to ENSO's ``response`` the months that each view has seen, and the state's effect."""
    under_way = np.array([bool(view.observed) for view in known.views])
    views, places = np.nonzero((under_way[:, None] | state.kept.any(0)) & response.has_odds)
    if not views.size:
        return Forecast(response)
    past = response.record
    cells = views, places, slice(past.years.size)
    rest = at_usual_state(known.rest[cells], state.effect[cells], state.in_logs[*cells[:2], None])
    record = Record(past.season, past.years, past.index, rest, past.flanks[places])
    linked = response.link[places] != 0
    fit = fit_response(record, detrend=detrend, linked=linked, prior=response.prior)
    return Forecast(response, Informed(known, state, views, places, fit))


def at_usual_state(values: Floats, effect: Floats, in_logs: Bools) -> Floats:
    """Values without the state's effect, which is a ratio's logarithm or else a difference."""
    return np.where(in_logs, values * np.exp(-effect * in_logs), values - effect)
