"""What the years show: correlation, slope, composites, and which links are more than chance."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy.special import stdtr, stdtrit

from ensokit.core.arrays import Bools, Floats
from ensokit.core.categories import STRENGTH
from ensokit.core.lines import fit_line, t_statistic
from ensokit.impacts.climate import Climate
from ensokit.impacts.record import LEAST_YEARS, Record
from ensokit.impacts.track_record import tercile_counts
from ensokit.impacts.trends import Trend, fitted_trend, no_trend, row_means

LEVEL = 0.95
FALSE_DISCOVERIES = 0.10  # their expected share in a field
FALSE_DISCOVERIES_ALONE = 0.05  # and among the seasons of one place


def relation(record: Record, *, detrend: bool) -> xr.Dataset:
    """Each place's statistics, its years ``(place, year)`` and its counts by strength.

    ``adjusted`` values, the slope and the ``total`` of each strength are in the outcome's units, at
    the trend's level in the last year.
    """
    values, years = record.values, record.years
    trend = _trend(record, detrend)
    departures = trend.removed(values, years)
    statistics = _statistics(departures, record.index, trend.grows)
    adjusted = np.where(trend.grows[:, None], np.exp(np.minimum(departures, 700)), departures)
    climate = Climate(departures)
    classes = climate.classify(departures)
    strengths, size = STRENGTH.classify(record.index), len(STRENGTH.names)
    return xr.Dataset(
        {
            "n": ("place", climate.n),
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
    trend = _trend(record, detrend)
    departures = trend.removed(record.values, record.years)
    return _statistics(departures, record.index, trend.grows)["p_value"]


def false_discovery_rate(places: int) -> float:
    """The share of its links that a run of so many places may owe to chance."""
    return FALSE_DISCOVERIES_ALONE if places == 1 else FALSE_DISCOVERIES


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
    """Correlation and slope with their intervals, and the p-value, on the effective years."""
    fit = fit_line(index, departures)
    both = np.where(np.isnan(departures), np.nan, index)
    persistence = np.clip(_autocorrelation(departures) * _autocorrelation(both), 0, 1)
    effective = np.maximum(fit.n * (1 - persistence) / (1 + persistence), 4)
    quantile = stdtrit(effective - 2, (1 + LEVEL) / 2)
    # Like the slope's, this interval leaves out zero just when the t-test does.
    reach = np.arcsinh(quantile / np.sqrt(effective - 2))
    fisher = np.arctanh(fit.correlation.clip(-1 + 1e-15, 1 - 1e-15))
    error = fit.sd / fit.spread * np.sqrt((1 - fit.correlation**2) / (effective - 2))
    to_units = np.exp(np.where(grows, fit.mean, 0))
    statistics = {
        "correlation": fit.correlation,
        "correlation_low": np.tanh(fisher - reach),
        "correlation_high": np.tanh(fisher + reach),
        "slope": fit.slope * to_units,
        "slope_low": (fit.slope - quantile * error) * to_units,
        "slope_high": (fit.slope + quantile * error) * to_units,
        "effective_n": effective,
        "p_value": 2 * stdtr(effective - 2, -np.abs(t_statistic(fit.correlation, effective))),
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
        found = discoveries(tests, false_discovery_rate(places=tests.shape[1]))
        seasons = [record.season for record in self.records]
        return bool(found[seasons.index(past.season)].any())

    def _p_values(self, record: Record, issue: int) -> Floats:
        key = record.season.name, record.years_before(issue)
        if key not in self._tested:
            self._tested[key] = p_values(record.before(issue), detrend=self.detrend)
        return self._tested[key]
