"""One season's fits through the years, with what all its places say together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ensokit.core.arrays import Floats, Ints
from ensokit.impacts.forecast import Forecast, informed_forecast
from ensokit.impacts.history import View
from ensokit.impacts.record import Record
from ensokit.impacts.response import Prior, Response, fit_response
from ensokit.impacts.state import Known, fit_state, known_of

NOW = -1  # among the years of the fits: that for the coming seasons
# A large field is spared the state where it moves less than this share of the sample.
FEWEST_MOVED = 0.02
Views = tuple[View, ...]


@dataclass(frozen=True)
class Fits:
    """How a ``record`` is fitted, for forecasts up to ``last_year``.

    ``linked`` and ``priors`` are what all places said together, by the first year that a fit lacks.
    A fit that has no prior learns it from its own places. A part of a large field has its priors
    from the field's ``sample``.
    """

    record: Record
    detrend: bool
    last_year: int
    linked: Mapping[int, bool]
    priors: Mapping[int, Prior] = field(default_factory=dict)
    sample: "Fits | None" = None
    _known: dict[Views, Known] = field(default_factory=dict)
    _state_priors: dict[tuple[Views, int, int], tuple[Floats, float]] = field(default_factory=dict)

    @property
    def years(self) -> list[int]:
        """The first year that each fit of the track record lacks."""
        return [year for year in self.linked if year != NOW]

    def of_places(self, places: slice | Ints) -> "Fits":
        return replace(self, record=self.record.of_places(places), _known={})

    def response(self, past: Record, first_unseen: int) -> Response:
        """The fit of the years ``past`` to ENSO alone."""
        linked, prior = self.linked[first_unseen], self.priors.get(first_unseen)
        return fit_response(past, detrend=self.detrend, linked=linked, prior=prior)

    def forecast(self, response: Response, views: Sequence[View], year: int) -> Forecast:
        """The ``response`` with all else that each view knows of a later year."""
        if all(view.is_blind for view in views) or not response.has_odds.any():
            return Forecast(response)
        past, prior = response.record, None
        if self.sample is not None:
            prior, share = self.sample.of_state(tuple(views), past, year)
            if share < FEWEST_MOVED and not any(view.observed for view in views):
                return Forecast(response)
        known = self._known_in(tuple(views))
        state = fit_state(known, past, year, detrend=self.detrend, prior=prior)
        return informed_forecast(response, known, state, detrend=self.detrend)

    def of_state(self, views: Views, past: Record, year: int) -> tuple[Floats, float]:
        """These places' prior for the state's effect, and the share of them that it moves."""
        key = views, past.years.size, year
        if key not in self._state_priors:
            state = fit_state(self._known_in(views), past, year, detrend=self.detrend)
            self._state_priors[key] = state.prior, float(state.kept.any(0).mean())
        return self._state_priors[key]

    def _known_in(self, views: Views) -> Known:
        if views not in self._known:
            self._known[views] = known_of(self.record, views, self.last_year)
        return self._known[views]
