"""The whole of the evolution study on one series, with its findings in sentences."""

from collections.abc import Hashable

import pandas as pd
import xarray as xr

from ensokit.core.arrays import Seed
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note
from ensokit.core.result import Result, keeps_notes
from ensokit.core.series import SeriesLike
from ensokit.evolution import wording
from ensokit.evolution.analysis import Analysis
from ensokit.evolution.autoregression import Autoregression, fit_autoregression
from ensokit.evolution.correlation import correlate
from ensokit.evolution.eofs import TrajectoryEOFs, trajectory_eofs
from ensokit.evolution.monte_carlo import MAX_LAG, MonteCarlo, compare_with_models

ORDERS = (1, 2)


class EvolutionStudy(Analysis):
    """Trajectory EOFs, lag correlations, AR1 and AR2 fits and their Monte Carlo test.

    The parts are `eofs`, `autoregression` and `monte_carlo`, with ``lag_correlation`` and
    ``projected_lag_correlation (base_month, lag)``, the latter of the series as two EOFs of
    January starts give it.

    Examples
    --------
    >>> study = ek.evolution_study(ek.load("nino34"), runs=100)
    >>> list(study.tables())[:4]
    ['variance', 'eofs', 'pcs', 'pc_correlation']
    """

    @property
    def eofs(self) -> TrajectoryEOFs:
        others = self.data.drop_dims(["process", "base_month", "lag", "order", "month", "term"])
        return TrajectoryEOFs(others.drop_vars("observed"))

    @property
    def monte_carlo(self) -> MonteCarlo:
        return MonteCarlo(self.data[[*self._along("process"), "observed"]])

    def autoregression(self, order: int = 2) -> Autoregression:
        """The fit of order 1 or 2."""
        fit = self.data[self._along("order")].sel(order=order, drop=True)
        return Autoregression(fit.isel(term=slice(order)))

    def findings(self) -> dict[str, str]:
        """What was found, in a sentence or two for each figure. Many series get the main ones."""
        data, eofs = self.data, self.eofs
        models = self.autoregression().findings() | self.monte_carlo.findings()
        if self.carried:
            return eofs.findings() | models
        return {
            **eofs.findings(),
            "reconstruction": wording.reconstruction(data, eofs.anomaly(), eofs.residual()),
            "patterns": wording.patterns(data),
            "monthly_variance": wording.monthly_variance(data),
            "lag_correlation": wording.lag_correlation(data),
            "pc_correlation": wording.pc_correlation(data, eofs.pc_correlation()),
            "eigenvalues": wording.eigenvalues(data),
            **models,
            "simulated_lag_correlation": wording.simulated_lag_correlation(data),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        lagged = {"observed": self.lag_correlation, "projected": self.projected_lag_correlation}
        for process in wording.PROCESSES:
            lagged[process] = self.mean_lag_correlation.sel(process=process, drop=True)
        fits = [self.autoregression(order).to_pandas() for order in ORDERS]
        return {
            **self.eofs.tables(),
            "lag_correlation": self._table(lagged, ["base_month", "lag"]),
            "autoregression": pd.concat(fits, ignore_index=True),
            **self.monte_carlo.tables(),
        }

    def arrays(self) -> dict[str, xr.Dataset | Result]:
        return {"evolution": self}

    def overview(self) -> pd.DataFrame:
        """The main shares of variance by start month; for many series, each one's mean."""
        shares = self.variance_fraction
        columns = {f"EOF{k}": shares.sel(mode=k, drop=True) for k in self.mode.values[:3]}
        columns |= {"after two": self.eofs.unexplained(), "segments": self.n}
        if self.carried:
            means = {name: column.mean("start_month") for name, column in columns.items()}
            return self._table(means | {"segments": self.n.min("start_month")}, [])
        table = self._table(columns, ["start_month"]).drop(columns="start_month")
        table.insert(0, "start", wording.month_labels(self.data))
        return table

    def summary(self) -> str:
        return "\n".join(f"- {finding}" for finding in self.findings().values())

    def _along(self, dim: str) -> list[Hashable]:
        return [name for name in self.data if dim in self.data.variables[name].dims]


@keeps_notes
def evolution_study(
    series: SeriesLike, *, length: int = 12, modes: int = 3, runs: int = 1000, seed: Seed = 0
) -> EvolutionStudy:
    """Everything that Tippett and L'Heureux (2020) compute from an observed index.

    Parameters
    ----------
    series
        Monthly values or anomalies on ``time``, in any units. Further dimensions are carried.
    length
        Months in a segment, from 12 to 60.
    modes
        EOFs to keep, at least 2.
    runs, seed
        As for `monte_carlo`.

    References
    ----------
    Tippett and L'Heureux (2020), npj Clim. Atmos. Sci. 3, 24.

    Examples
    --------
    >>> study = ek.evolution_study(ek.load("nino34"), runs=100)
    >>> print(study.findings()["patterns"])
    EOF1 of segments from May, the simplest, is largest in December.
    """
    if length < 12 or modes < 2:
        raise InputError(
            "the whole study needs segments of 12 months or more and at least 2 modes; "
            "ek.trajectory_eofs takes fewer"
        )
    eofs = trajectory_eofs(series, length=length, modes=modes)
    ar1, ar2 = (fit_autoregression(eofs.series, order=order) for order in ORDERS)
    test = compare_with_models(eofs, ar1, ar2, runs=runs, seed=seed)
    if describe(eofs.data).averaging == 3:
        note(wording.SEASONS_ARE_SMOOTHER)
    fits = xr.concat([ar1.data, ar2.data], pd.Index(ORDERS, name="order"), join="outer")
    lagged = {
        "lag_correlation": correlate(eofs.series, MAX_LAG).where(eofs.usable),
        "projected_lag_correlation": correlate(eofs.reconstruct(start_month=1), MAX_LAG),
    }
    data = eofs.data.assign({**test.data, **fits, **lagged})
    return EvolutionStudy(data.assign_attrs(runs=runs))
