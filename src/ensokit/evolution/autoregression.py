"""Periodic autoregression: a model of an index whose memory and noise change with the season."""

from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Seed
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.result import keeps_notes
from ensokit.core.series import MAX_YEARS, SeriesLike, first_month
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.evolution import recursion, wording
from ensokit.evolution.analysis import CALENDAR, Analysis, dataset_like, only, prepared, screen
from ensokit.evolution.correlation import lag_range

HIGHEST_ORDER = 60
MOST_SIMULATED_VALUES = 100_000_000


class Autoregression(Analysis):
    """A fitted periodic autoregression. ``month`` is the calendar month that is predicted.

    - ``coefficient (month, term)``: term k multiplies the value k months earlier
    - ``intercept`` and the unbiased ``noise_variance (month)``, from ``cases`` years
    - ``f_statistic`` and ``p_value (month)`` test the last term, that is, this order against one
      lower; ``significant`` is true where ``p_value < alpha / 12`` (Bonferroni)
    - ``annual_growth``: what is left after a year of the least damped anomaly

    Examples
    --------
    >>> fit = ek.fit_autoregression(ek.load("nino34"))
    >>> dict(fit.simulate("2001:2100", runs=10).sizes)
    {'member': 10, 'time': 1200}
    """

    def with_constant_variance(self) -> Self:
        """The same model with every month's noise variance set to their mean."""
        noise = self.noise_variance
        mean = noise.values.mean(-1, keepdims=True).repeat(12, -1)
        return type(self)(self.data.assign(noise_variance=(noise.dims, mean)))

    def covariance(self, *, max_lag: int = 12) -> xr.DataArray:
        """The model's exact covariance ``(base_month, lag)``, in the series' units squared."""
        lags = lag_range(max_lag)
        usable, coefficients, noise_variance = self._parameters()
        found = only(usable, recursion.covariances(coefficients, noise_variance, max_lag))
        like = self.annual_growth.expand_dims(base_month=CALENDAR, lag=lags, axis=(-2, -1))
        return like.copy(data=found).rename("covariance")

    def lag_correlation(self, *, max_lag: int = 12) -> xr.DataArray:
        """The model's exact correlation ``(base_month, lag)``."""
        covariance = self.covariance(max_lag=max_lag)
        variance = covariance.values[..., 0]
        later = variance[..., (np.arange(12)[:, None] + covariance["lag"].values) % 12]
        found = covariance.copy(data=covariance.values / np.sqrt(variance[..., None] * later))
        return labelled(found.rename("lag_correlation"), describe(self.data), units="1")

    def simulate(self, period: str, *, runs: int = 1, seed: Seed = 0) -> xr.DataArray:
        """Independent runs ``(member, time)`` over a ``period`` such as ``1982-01:2019-06``.

        They have the model's seasonal cycle, and its long-run variance from their first month.
        If the series had members of its own, the runs lie along ``run``.
        """
        first, last = months.span(period)
        if first is None or last is None or runs < 1 or last - first > 12 * MAX_YEARS:
            raise InputError(
                f"simulate at least one run of a period A:B, up to {MAX_YEARS:,} years"
            )
        usable, coefficients, noise_variance = self._parameters()
        time = np.arange(first, last + 1)
        if usable.size * runs * time.size > MOST_SIMULATED_VALUES:
            raise InputError(f"the limit is {MOST_SIMULATED_VALUES:,} values; ask for fewer runs")
        order = coefficients.shape[-1]
        years = last // 12 - first // 12 + 1
        random = np.random.default_rng(seed)
        noise = random.standard_normal((*usable.shape, runs, order + 12 * years))
        anomalies = recursion.simulate(coefficients, noise_variance, noise)[..., first % 12 :]
        cycle = recursion.periodic_mean(coefficients, self.intercept.values)
        values = only(usable, anomalies[..., : time.size] + cycle[..., None, time % 12])
        run = "run" if "member" in self.data.coords or "member" in self.data.dims else "member"
        dims = {run: range(runs), "time": months.stamps(time)}
        simulated = self.annual_growth.expand_dims(dims, axis=(-2, -1)).copy(data=values)
        source = f"simulated by a periodic AR{order}"
        return labelled(simulated.rename("simulated"), describe(self.data), source=source)

    def tables(self) -> dict[str, pd.DataFrame]:
        """One row a month."""
        names = "noise_variance", "p_value", "significant", "f_statistic", "cases", "intercept"
        columns = {name: self.data[name] for name in names}
        columns |= {f"lag_{k}": self.coefficient.sel(term=k, drop=True) for k in self.term.values}
        table = self._table(columns, ["month"])
        table.insert(len(self.carried) + 1, "order", self.data.sizes["term"])
        return {"autoregression": table}

    def findings(self) -> dict[str, str]:
        return {"autoregression": wording.autoregression(self.data)}

    def _parameters(self) -> tuple[Bools, Floats, Floats]:
        """Which series have a fit, and the parameters with zeros for those that have none."""
        coefficients, noise_variance = self.coefficient.values, self.noise_variance.values
        usable = self.annual_growth.notnull().values
        return usable, np.nan_to_num(coefficients), np.nan_to_num(noise_variance)


@keeps_notes
def fit_autoregression(
    series: SeriesLike, *, order: int = 2, alpha: float = 0.05
) -> Autoregression:
    """Fit ``y(t) = a₁ y(t−1) + … + c + ε`` by least squares, separately for each calendar month.

    The last term is tested by ``F = (n − order − 1) (SSE₋/SSE − 1)``, where ``SSE₋`` is the
    squared error without it on the same n cases. A case with a gap is left out, and a fit that
    would grow without bound is refused.

    Parameters
    ----------
    series
        Monthly values or anomalies on ``time``, in any units. Further dimensions are carried.
    order
        The months that the model remembers, up to 60.
    alpha
        The level of significance for the twelve tests together.

    References
    ----------
    Tippett and L'Heureux (2020), npj Clim. Atmos. Sci. 3, 24, eqs. 4 to 6.

    Examples
    --------
    >>> fit = ek.fit_autoregression(ek.load("nino34"), order=2)
    >>> print(fit.summary())
    AR2 fits significantly better than AR1 for ... targets (F test, Bonferroni corrected)...
    """
    from scipy.special import fdtrc  # slow to import, and EOFs do without it

    if not 1 <= order <= HIGHEST_ORDER or not 0 < alpha < 1:
        raise InputError(f"order must be from 1 to {HIGHEST_ORDER}, and alpha between 0 and 1")
    series = prepared(series)
    fit = recursion.regress(series.values, first_month(series), order)
    growth = recursion.annual_growth(fit.coefficients)
    fewest = max(FEWEST_YEARS, order + 4)
    too_short = (
        f"the record is too short: an AR{order} fit needs {fewest} years of each month and "
        "the months before it; give a longer period, or one with fewer gaps"
    )
    undetermined = (
        f"an AR{order} fit is not determined, because the series is constant or its months "
        "follow exactly from one another; give measured, uninterpolated values"
    )
    explosive = (
        f"the AR{order} fit is explosive: its anomalies would grow without bound; remove any "
        "trend or jump, or give a longer record"
    )
    checks = {
        too_short: fit.n.min(-1) >= fewest,
        undetermined: ~np.isnan(growth),
        explosive: growth < 1 - 1e-6,
    }
    usable = screen(series, checks)
    p_value = only(usable, fdtrc(1, fit.n - order - 1, fit.f_statistic))
    data = dataset_like(
        series,
        {
            "coefficient": (["month", "term"], only(usable, fit.coefficients)),
            "intercept": (["month"], only(usable, fit.intercept)),
            "noise_variance": (["month"], only(usable, fit.noise_variance)),
            "cases": (["month"], fit.n),
            "f_statistic": (["month"], only(usable, fit.f_statistic)),
            "p_value": (["month"], p_value),
            "significant": (["month"], p_value < alpha / 12),
            "annual_growth": ([], only(usable, growth)),
        },
        month=CALENDAR,
        term=range(1, order + 1),
    )
    return Autoregression(data)
