"""Linear recalibration of a forecast of values, such as the plume mean."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast
from ensokit.core.lines import fit_line
from ensokit.core.series import SeriesLike
from ensokit.forecasting.splits import Fold, Split, refit
from ensokit.verification.harmonising import harmonised

MIN_CASES = 24


def recalibrate(forecast: xr.Dataset, observed: SeriesLike, *, split: Split) -> xr.Dataset:
    """Gaussians N(a + b × mean, sd²), with a, b and sd fitted for each lead, out of sample.

    The fit is by least squares, and ``sd`` is that of its residuals. A lead with fewer than 24
    cases to learn from has no forecast.

    Parameters
    ----------
    forecast
        A ``mean`` on ``(..., issue, lead)``.
    observed
        The index that was forecast, on ``time``.
    split
        What each fit may see. With ``PastOnly(first, every=1)``, the seasons observed by then.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> persistence = ek.as_forecast(last, target_index="oni")
    >>> list(ek.recalibrate(persistence, oni, split=ek.PastOnly("2015-01", "2016-12")))
    ['mean', 'sd']
    """
    both = harmonised({"the forecast": as_forecast(forecast)}, observed)
    forecast, series = both.forecasts["the forecast"], both.observed
    if "mean" not in forecast:
        raise InputError("recalibration takes a forecast of values")
    if both.unnamed:
        note(both.unnamed)
    raw = forecast["mean"].transpose(..., "issue", "lead")
    issue, lead, values = months.ordinals(raw["issue"].values), raw["lead"].values, raw.values

    def predict(known: xr.DataArray, fold: Fold) -> tuple[Ints, Floats, Floats]:
        train, test = np.searchsorted(issue, fold.train), np.searchsorted(issue, fold.test)
        truth = at_months(known, fold.train[:, None] + lead)
        line = fit_line(values[..., train, :].mT, truth.T)
        intercept = np.where(line.n >= MIN_CASES, line.intercept, np.nan)
        mean = intercept[..., None, :] + line.slope[..., None, :] * values[..., test, :]
        return test, mean, np.where(np.isnan(mean), np.nan, line.residual_sd[..., None, :])

    tests, means, sds = zip(*refit(split, issue, series, predict, last_lead=lead[-1]), strict=True)
    raw = raw.isel(issue=np.concatenate(tests))
    mean, sd = (raw.copy(data=np.concatenate(parts, -2)) for parts in (means, sds))
    if lost := int(raw.count() - mean.count()):
        note(f"{lost:,} cases have under {MIN_CASES} others to learn from, and no recalibration.")
    result = xr.Dataset({"mean": mean, "sd": sd}, attrs=forecast.attrs)
    return as_forecast(result, provenance=split.provenance)
