"""What the years show: correlation, slope, composites, and which links are more than chance."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from ensokit.core.alignment import at_months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.categories import STRENGTH
from ensokit.core.lines import fit_line, t_statistic
from ensokit.impacts.climate import Climate
from ensokit.impacts.record import LEAST_YEARS, Record
from ensokit.impacts.track_record import tercile_counts
from ensokit.impacts.trends import Trend, fitted_trend, no_trend, row_means, trend_to_carry_on

LEVEL = 0.95
FALSE_DISCOVERIES = 0.10  # their expected share in a field
FALSE_DISCOVERIES_ALONE = 0.05  # and among the seasons of one place
SEARCHED = 4  # earlier seasons of the index: the last DJF, MAM, JJA and SON
FALSE_DISCOVERIES_EARLIER = 0.01  # a second look must add little to the first one's errors


def relation(record: Record, *, detrend: bool) -> xr.Dataset:
    """Each place's statistics, its years ``(place, year)`` and its counts by strength.

    ``adjusted`` values, the slope and the ``total`` of each strength are in the outcome's units, at
    the trend's level in the last year.
    """
    values, years = record.values, record.years
    trend = _trend(record, detrend)
    departures = trend.removed(values, years)
    statistics = _statistics(departures, record.index, trend.grows)
    scores = _scores(record, detrend)
    statistics["rank_correlation"], statistics["p_value"] = _rank_test(scores, record.index)
    adjusted = np.where(trend.grows[:, None], np.exp(np.minimum(departures, 700)), departures)
    climate = Climate(departures)
    classes = climate.classify(departures)
    strengths, size = STRENGTH.classify(record.index), len(STRENGTH.names)
    return xr.Dataset(
        {
            "n": ("place", climate.n),
            "typical": ("place", Climate(values).quantile(0.5)),
            **{name: ("place", values) for name, values in statistics.items()},
            "trend": ("place", trend.slope),
            "grows": ("place", trend.grows),
            "count": (
                ("place", "strength", "tercile"),
                tercile_counts(classes, strengths, size).astype(np.int16),
            ),
            "total": (("place", "strength"), np.nan_to_num(adjusted) @ np.eye(size)[strengths]),
            "value": (("place", "year"), values),
            "adjusted": (("place", "year"), adjusted),
            "class": (("place", "year"), classes),
        }
    )


def p_values(record: Record, *, detrend: bool) -> Floats:
    """The ``p_value`` of the `relation` alone."""
    return _rank_test(_scores(record, detrend), record.index)[1]


def earlier_seasons(record: Record, index: xr.DataArray, *, detrend: bool) -> xr.Dataset:
    """The best of the index's `SEARCHED` earlier seasons, with a p-value that allows for them all.

    ``earlier_months`` is how long it is before the season that the record is paired with.
    """
    scores, centres = _scores(record, detrend), record.season.centres(record.years)
    # The nearest is at least two months earlier, or it would be much the same season.
    shifts = 2 + (centres[0] - 2) % 3 + 3 * np.arange(SEARCHED)
    tests = np.array([_rank_test(scores, at_months(index, centres - shift)) for shift in shifts])
    best = np.nan_to_num(tests[:, 1], nan=1).argmin(0)
    correlation, p_value = tests[best, :, np.arange(best.size)].T
    return xr.Dataset(
        {
            "earlier_months": ("place", shifts[best]),
            "earlier_correlation": ("place", correlation),
            "earlier_p_value": ("place", np.minimum(SEARCHED * p_value, 1)),  # Bonferroni
        }
    )


def _scores(record: Record, detrend: bool) -> Floats:
    """The normal scores from which the odds are made."""
    trend = (trend_to_carry_on if detrend else no_trend)(record.values, record.years)
    return Climate(trend.removed(record.values, record.years)).scores()


def _rank_test(scores: Floats, index: Floats) -> tuple[Floats, Floats]:
    """The correlation of normal scores with the index, and its p-value on the effective years."""
    fit = fit_line(index, scores)
    effective = _effective_years(scores, index, fit.n)
    p_value = 2 * stdtr(effective - 2, -np.abs(t_statistic(fit.correlation, effective)))
    usable = (fit.n >= LEAST_YEARS) & (fit.sd > 1e-9)
    return np.where(usable, fit.correlation, np.nan), np.where(usable, p_value, np.nan)


def _effective_years(values: Floats, index: Floats, n: Floats) -> Floats:
    both = np.where(np.isnan(values), np.nan, index)
    persistence = np.clip(_autocorrelation(values) * _autocorrelation(both), 0, 1)
    effective: Floats = np.maximum(n * (1 - persistence) / (1 + persistence), 4)
    return effective


def links(p_values: Floats) -> Bools:
    """The links among a run's tests, with `FALSE_DISCOVERIES` as the share due to chance.

    There are none unless the run as a whole passes at 5% (Simes 1986), as one place's seasons must.
    ``p_values`` are on ``(place, season)``.
    """
    strict = discoveries(p_values, FALSE_DISCOVERIES_ALONE)
    if len(p_values) == 1 or not strict.any():
        return strict
    return discoveries(p_values, FALSE_DISCOVERIES)


def discoveries(p_values: Floats, rate: float) -> Bools:
    """The tests that pass at a false discovery rate; Benjamini and Hochberg (1995)."""
    ordered = np.sort(p_values[~np.isnan(p_values)])
    passing = ordered[ordered <= rate * np.arange(1, ordered.size + 1) / max(ordered.size, 1)]
    found: Bools = p_values <= passing.max(initial=-1)
    return found


def _trend(record: Record, detrend: bool) -> Trend:
    values, years = record.values, record.years
    return fitted_trend(values, years)[0] if detrend else no_trend(values, years)


def _statistics(departures: Floats, index: Floats, grows: Bools) -> dict[str, Floats]:
    """Correlation and slope with their intervals, on the effective years."""
    fit = fit_line(index, departures)
    effective = _effective_years(departures, index, fit.n)
    quantile = stdtrit(effective - 2, (1 + LEVEL) / 2)
    # Like the slope's, this interval leaves out zero just when Pearson's t-test does.
    reach = np.arcsinh(quantile / np.sqrt(effective - 2))
    fisher = np.arctanh(fit.correlation.clip(-1 + 1e-15, 1 - 1e-15))
    spread = np.where(fit.spread > 0, fit.spread, np.inf)
    error = fit.sd / spread * np.sqrt((1 - fit.correlation**2) / (effective - 2))
    to_units = np.exp(np.where(grows, fit.mean, 0))
    statistics = {
        "correlation": fit.correlation,
        "correlation_low": np.tanh(fisher - reach),
        "correlation_high": np.tanh(fisher + reach),
        "slope": fit.slope * to_units,
        "slope_low": (fit.slope - quantile * error) * to_units,
        "slope_high": (fit.slope + quantile * error) * to_units,
        "effective_n": effective,
    }
    usable = (fit.n >= LEAST_YEARS) & fit.varies
    return {name: np.where(usable, values, np.nan) for name, values in statistics.items()}


def _autocorrelation(values: Floats) -> Floats:
    """Of each place, from one year to the next."""
    departures = values - row_means(values)[:, None]
    variance = row_means(departures**2)
    covariance = row_means(departures[:, 1:] * departures[:, :-1])
    correlation: Floats = covariance / np.where(variance > 0, variance, np.inf)
    return correlation


@dataclass(frozen=True)
class Evidence:
    """The ``records`` of all seasons, which are tested together as they are for ``significant``."""

    records: list[Record]
    detrend: bool
    _tested: dict[tuple[str, int], Floats] = field(default_factory=dict)

    def shows_link(self, past: Record, issue: int | None = None) -> bool:
        """Whether any place had a link in this season: before ``issue``, or as ``past`` ended."""
        if issue is None:
            issue = int(past.season.ends(past.years[-1])) + 1
        tests = np.stack([self._p_values(record, issue) for record in self.records])
        found = links(tests.T).T
        seasons = [record.season for record in self.records]
        return bool(found[seasons.index(past.season)].any())

    def _p_values(self, record: Record, issue: int) -> Floats:
        key = record.season.name, record.years_before(issue)
        if key not in self._tested:
            self._tested[key] = p_values(record.before(issue), detrend=self.detrend)
        return self._tested[key]
