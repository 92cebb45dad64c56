"""The standard measures of a simulated ENSO, with their sampling ranges, beside the observed."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.description import describe
from ensokit.core.lines import fit_line
from ensokit.core.seasons import three_month_mean
from ensokit.ensembles.members import is_standardised, mean_of
from ensokit.evolution.eofs import Z_95
from ensokit.indices.anomalies import monthly_means
from ensokit.indices.episodes import episodes
from ensokit.verification.intervals import MIN_YEARS, Estimate, estimate, mean_of_sums, year_sums

BLOCK_YEARS = 4  # an event outlasts a year, so the jackknife leaves out several at a time
BAND = 1.5, 8  # the periods of ENSO, in years
_POSITIVE = 0, np.inf
_FEBRUARY, _DECEMBER = 2, 12


def portrait(runs: xr.DataArray, observed: xr.DataArray) -> pd.DataFrame:
    """One row for each measure of ``runs (model, [member], time)``, beside the ``observed`` one.

    The ``verdict`` is ``higher`` or ``lower`` if the 95% interval of the difference excludes zero.
    """
    theirs = _measures(observed).drop(columns="model")
    theirs.columns = pd.Index(["measure", "observed", "observed_low", "observed_high"])
    table = _measures(runs).merge(theirs, on="measure")
    if is_standardised(runs):  # by calendar month, which makes both of these 1
        table = table.query("measure not in ('amplitude', 'locking')").reset_index(drop=True)
    difference = table["value"] - table["observed"]
    down = np.hypot(table["value"] - table["low"], table["observed_high"] - table["observed"])
    up = np.hypot(table["high"] - table["value"], table["observed"] - table["observed_low"])
    verdict = np.select([difference > down, difference < -up], ["higher", "lower"], "unclear")
    return table.assign(verdict=verdict)


def _measures(runs: xr.DataArray) -> pd.DataFrame:
    time = months.ordinals(runs["time"].values)
    values = _detrended(runs.values.reshape(runs.sizes["model"], -1, time.size), time)
    seasons = values if describe(runs).averaging == 3 else three_month_mean(values)
    found = {
        "amplitude": _amplitude(values),
        "skewness": _skewness(values),
        "period": _period(values),
        "locking": _locking(seasons, time),
        "barrier": _barrier(values, time),
        **_event_measures(seasons, time),
    }
    models = runs["model"].values
    return pd.concat(
        pd.DataFrame({"model": models, "measure": name, **measure.columns("value")})
        for name, measure in found.items()
    )


def _detrended(values: Floats, time: Ints) -> Floats:
    """Each run ``(model, member, time)`` minus its own seasonal cycle and linear trend."""
    anomaly = values - monthly_means(values, time)[..., time % 12]
    when = np.where(np.isnan(values), np.nan, time)
    when -= monthly_means(when, time)[..., time % 12]
    residual: Floats = anomaly - fit_line(when, anomaly).slope[..., None] * when
    return residual


def _amplitude(values: Floats) -> Estimate:
    return _estimated(lambda n, squares: np.sqrt(squares / n), values**2, bounds=_POSITIVE)


def _skewness(values: Floats) -> Estimate:
    def skewness(n: Floats, total: Floats, squares: Floats, cubes: Floats) -> Floats:
        mean = total / n
        variance = squares / n - mean**2
        return (cubes / n - 3 * mean * variance - mean**3) / variance**1.5

    return _estimated(skewness, values, values**2, values**3)


def _period(values: Floats) -> Estimate:
    """The geometric mean of the periods in the `BAND`, weighted by their power."""
    size = values.shape[-1]
    frequency = np.fft.rfftfreq(size, 1 / 12)
    within = frequency.clip(1 / BAND[1], 1 / BAND[0])
    spectrum = np.where(frequency == within, np.fft.rfft(np.nan_to_num(values)), 0)
    # By Parseval's theorem, sums over time of these are sums over the spectrum.
    power = values * np.fft.irfft(spectrum, size)
    weighted = values * np.fft.irfft(spectrum * np.log(1 / within), size)
    return _estimated(lambda _, a, b: np.exp(a / b), weighted, power, bounds=_POSITIVE)


def _locking(seasons: Floats, time: Ints) -> Estimate:
    """The standard deviation in NDJ over that in MAM."""
    winter, spring = (_after(seasons, time, _DECEMBER, lag) for lag in (0, 4))
    return _estimated(lambda _, a, b: np.sqrt(a / b), winter**2, spring**2, bounds=_POSITIVE)


def _barrier(values: Floats, time: Ints) -> Estimate:
    """The correlation of August with the next February, minus that of February with August."""

    def barrier(_: Floats, *sums: Floats) -> Floats:
        first, middle, last, over_spring, over_autumn = sums
        return over_autumn / np.sqrt(middle * last) - over_spring / np.sqrt(first * middle)

    february, august, again = (_after(values, time, _FEBRUARY, lag) for lag in (0, 6, 12))
    return _estimated(barrier, february**2, august**2, again**2, february * august, august * again)


def _event_measures(seasons: Floats, time: Ints) -> dict[str, Estimate]:
    """The mean length of each phase's episodes, and the share of multi-year La Niñas."""
    events = _whole_events(seasons, time)
    found = {}
    for phase in ("el_nino", "la_nina"):
        own = events[events["phase"] == phase]
        lengths = np.full(seasons.shape, np.nan)
        lengths[own["model"], own["member"], own["start"]] = own["seasons"]
        found[f"{phase}_length"] = _estimated(mean_of_sums, lengths, bounds=_POSITIVE)
    la_ninas = events.query("phase == 'la_nina' and winters > 0")
    la_ninas = la_ninas.drop_duplicates(["model", "member", "event"])
    count = np.bincount(la_ninas["model"], minlength=len(seasons))
    multi_year = np.bincount(la_ninas["model"], la_ninas["winters"] > 1, len(seasons))
    return found | {"multi_year": _share(multi_year, count)}


def _whole_events(seasons: Floats, time: Ints) -> pd.DataFrame:
    """The episodes of the events that no gap or end of the record cuts short."""
    # Each model has its own threshold, or a weak ENSO would be called brief as well.
    winter = _after(seasons, time, _DECEMBER, 0).reshape(len(seasons), -1)
    scale = np.sqrt(mean_of(winter**2))[:, None, None]
    scaled = np.clip(seasons / np.where(scale > 0, scale, np.inf), -5, 5)
    index = xr.DataArray(scaled, {"time": months.stamps(time)}, ("model", "member", "time"))
    found = episodes(index)
    found["start"] = months.ordinals(found["first"]) - time[0]
    absent = np.pad(np.isnan(seasons), [(0, 0), (0, 0), (1, 1)], constant_values=True)
    before = absent[found["model"], found["member"], found["start"]]
    after = absent[found["model"], found["member"], found["start"] + found["seasons"] + 1]
    cut = found.assign(cut=before | after).groupby(["model", "member", "event"])["cut"]
    return found[~cut.transform("any")]


def _after(values: Floats, time: Ints, month: int, lag: int) -> Floats:
    """At each such calendar ``month``, the value ``lag`` months later; NaN at the other months."""
    later = np.pad(values, [(0, 0), (0, 0), (0, lag)], constant_values=np.nan)[..., lag:]
    return np.where(months.calendar_month(time) == month, later, np.nan)


def _estimated(
    statistic: Callable[..., Floats],
    *terms: Floats,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Estimate:
    """Each model's ``statistic(n, *sums)`` of ``terms (model, member, time)``; members pool."""
    models, members, size = terms[0].shape
    block = np.arange(members)[:, None] * size + np.arange(size) // (12 * BLOCK_YEARS)
    whole = ~np.isnan(sum(terms))
    sums = [
        year_sums(np.where(whole, term, 0).reshape(models, -1), block.ravel())
        for term in (whole, *terms)
    ]
    return estimate(statistic, *sums, bounds=bounds)


def _share(hits: Floats | Ints, count: Ints) -> Estimate:
    """A share of events with Wilson's interval, which has a width even at none or all."""
    n = np.where(count > 0, count, np.nan)
    centre = (hits + Z_95**2 / 2) / (n + Z_95**2)
    reach = Z_95 * np.sqrt(hits * (n - hits) / n + Z_95**2 / 4) / (n + Z_95**2)
    reach = np.where(count >= MIN_YEARS, reach, np.nan)
    return Estimate(hits / n, centre - reach, centre + reach, count)
