"""Linear recalibration of a forecast of values, such as the plume mean."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import SeriesLike, as_series
from ensokit.forecasting.splits import Fold, Split, refit
from ensokit.verification.comparable import same_index, same_quantity
from ensokit.verification.outcomes import values_at

MIN_CASES = 24


def recalibrate(forecast: xr.Dataset, observed: SeriesLike, *, split: Split) -> xr.Dataset:
    """Gaussians ``N(a + b × mean, sd²)``, with ``a``, ``b`` and ``sd`` fitted for each lead.

    The fit is by least squares, on the cases that ``split`` allows, and ``sd`` is that of its
    residuals. With ``PastOnly(first, every=1)`` each issue uses the seasons observed by then.
    A lead with fewer than `MIN_CASES` to learn from has no forecast.
    """
    named, series = same_quantity({"the forecast": as_forecast(forecast)}, as_series(observed))
    (forecast,) = same_index(named, series, "refuse")[0].values()
    if "mean" not in forecast or series.ndim != 1:
        raise InputError("recalibration takes a forecast of values and one observed series")
    raw = forecast["mean"].transpose(..., "issue", "lead")
    issue, lead, values = months.ordinals(raw["issue"].values), raw["lead"].values, raw.values

    def predict(known: xr.DataArray, fold: Fold) -> tuple[Ints, Floats, Floats]:
        train, test = np.searchsorted(issue, fold.train), np.searchsorted(issue, fold.test)
        truth = values_at(known, fold.train[:, None] + lead)
        intercept, slope, sd = _line(values[..., train, :], truth)
        mean = intercept + slope * values[..., test, :]
        return test, mean, sd + 0 * mean

    tests, means, sds = zip(*refit(split, issue, series, predict, last_lead=lead[-1]), strict=True)
    raw = raw.isel(issue=np.concatenate(tests))
    mean, sd = (raw.copy(data=np.concatenate(parts, -2)) for parts in (means, sds))
    if lost := int(raw.count() - mean.count()):
        note(f"{lost:,} cases have under {MIN_CASES} others to learn from, and no recalibration.")
    result = xr.Dataset({"mean": mean, "sd": sd}, attrs=forecast.attrs)
    return as_forecast(result, provenance=split.provenance)


def _line(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Intercept, slope and residual sd ``(..., 1, lead)`` of y on x ``(..., case, lead)``."""
    both = ~np.isnan(x + y)
    n = both.sum(-2, keepdims=True)

    def mean(values: Floats) -> Floats:
        total: Floats = np.where(both, values, 0).sum(-2, keepdims=True)
        return total / np.where(n >= MIN_CASES, n, np.nan)

    with np.errstate(divide="ignore", invalid="ignore"):
        slope = mean((x - mean(x)) * y) / mean((x - mean(x)) ** 2)
        intercept = mean(y - slope * x)
        return intercept, slope, np.sqrt(mean((y - intercept - slope * x) ** 2) * n / (n - 2))
