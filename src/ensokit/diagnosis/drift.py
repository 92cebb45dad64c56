"""Remove a forecast's mean error, learnt from other years."""

from math import ceil

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.arrays import Bools, Floats
from ensokit.core.description import labelled
from ensokit.core.errors import note
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import SeriesLike
from ensokit.ensembles.drift import breaks, less_drift
from ensokit.ensembles.members import Ensemble, ensemble_mean, mean_of, on_one_base
from ensokit.ensembles.observations import observed_anomalies
from ensokit.ensembles.starts import (
    Starts,
    borrows_climatology,
    climatologies,
    in_period,
    note_borrowing,
)
from ensokit.forecasting.splits import Fold, LeaveYearsOut, refit

_USUAL_FOLDS = 40


def years_out(forecast: xr.Dataset, least: int) -> LeaveYearsOut:
    """Blocks of ``least`` years, or longer ones if the work would grow as the years squared."""
    years = max(least, ceil(Starts.of(forecast).years.size / _USUAL_FOLDS))
    if years > least:
        note(f"The hindcast is long, so {years} years are left out at a time, not {least}.")
    return LeaveYearsOut(years)


def remove_drift(forecast: Ensemble, observed: SeriesLike) -> xr.Dataset:
    """A forecast minus its mean error for that model, start month and lead in the other years.

    The result is anomalies on the base of `observed_anomalies`. Its spread is unchanged, and any
    stated probabilities are dropped, since they hold the drift too.
    """
    forecast = on_one_base(as_forecast(forecast))
    starts, means = Starts.of(forecast), ensemble_mean(forecast)
    series = observed_anomalies(forecast, observed)
    later = starts.after(breaks(forecast, "known"))
    values = starts.spread(means.values)
    drift = np.full(values.shape, np.nan)
    borrows = np.zeros(later.shape, bool)

    def fit(training: xr.DataArray, fold: Fold) -> None:
        errors = values - starts.spread(at_targets(training, forecast).values)
        errors[..., ~np.isin(starts.issues, fold.train), :] = np.nan
        test = np.isin(starts.issues, fold.test)
        drift[..., test, :] = _shrunken_means(errors, later)[..., test, :]
        used = np.asarray(~np.isnan(errors).all(-1))
        borrows[..., test] = borrows_climatology(used, later)[..., test]

    issues = months.ordinals(forecast["issue"].values)
    split = years_out(forecast, 1)
    refit(split, issues, series, fit, last_lead=int(forecast["lead"].max()))
    note_borrowing(starts, borrows & ~np.isnan(values).all(-1))
    anomalies = less_drift(forecast, means.copy(data=starts.gather(drift)), series)
    return labelled(anomalies, provenance=split.provenance)


def _shrunken_means(errors: Floats, later: Bools) -> Floats:
    """The mean error for each place of ``errors (..., start month, year, lead)``.

    A few years of one start month are noisy. So the start months' means keep only the share of
    their variance that sampling does not explain, and are otherwise drawn to their common mean.
    """
    own = in_period(climatologies(errors, later), later)
    common = mean_of(own, -3)[..., None, :, :]
    between = mean_of((own - common) ** 2, -3)[..., None, :, :]
    years = np.sum(~np.isnan(errors), -2)
    variance_of_mean = mean_of((errors - own) ** 2, -2) / np.maximum(years - 1, 1)
    sampling = mean_of(variance_of_mean, -2)[..., None, None, :]
    share = np.maximum(between - sampling, 0) / np.where(between > 0, between, 1)
    shrunken: Floats = common + share * (own - common)
    return shrunken
