"""The whole of the evolution study on one series, with its findings in sentences."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Seed
from ensokit.core.errors import InputError, note
from ensokit.core.series import SeriesLike, units_label
from ensokit.evolution.autoregression import Autoregression, fit_autoregression
from ensokit.evolution.correlation import correlate
from ensokit.evolution.eofs import TrajectoryEOFs, trajectory_eofs
from ensokit.evolution.monte_carlo import MAX_LAG, MonteCarlo, compare_with_models
from ensokit.evolution.record import CALENDAR, Analysis, Record, month_labels

ORDERS = (1, 2)


class EvolutionStudy(Analysis):
    """Trajectory EOFs, lag correlations, AR1 and AR2 fits and their Monte Carlo test.

    The parts are `eofs`, `autoregression` and `monte_carlo`, with ``lag_correlation`` and
    ``projected_lag_correlation (base_month, lag)``, the latter of the series as two EOFs of
    January starts give it.
    """

    @property
    def eofs(self) -> TrajectoryEOFs:
        others = self.data.drop_dims(["process", "base_month", "lag", "order", "month", "term"])
        return TrajectoryEOFs(others.drop_vars("observed"))

    @property
    def monte_carlo(self) -> MonteCarlo:
        return MonteCarlo(self.data[[*self._along("process"), "observed"]])

    def autoregression(self, order: int = 2) -> Autoregression:
        fit = self.data[self._along("order")].sel(order=order, drop=True)
        return Autoregression(fit.isel(term=slice(order)))

    def findings(self) -> dict[str, str]:
        """What was found, in a sentence or two for each figure. Many series get the main ones."""
        fit, test = self.autoregression().summary(), self.monte_carlo.summary()
        if self.carried:
            return {"variance": self.eofs.summary(), "autoregression": fit, "monte_carlo": test}
        return {
            "variance": self.eofs.summary(),
            "reconstruction": self._reconstruction(),
            "patterns": self._patterns(),
            "monthly_variance": self._monthly_variance(),
            "lag_correlation": self._barrier(),
            "pc_correlation": self._pc_correlation(),
            "eigenvalues": self._degeneracy(),
            "autoregression": fit,
            "monte_carlo": test,
            "simulated_lag_correlation": self._simulated_barrier(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tidy tables by name."""
        eofs, by_mode = self.eofs, ["start_month", "mode"]
        patterns = {"eof": self.eof, "fraction": self.monthly_fraction}
        lagged = {"observed": self.lag_correlation, "projected": self.projected_lag_correlation}
        lagged |= {
            p: self.mean_lag_correlation.sel(process=p, drop=True) for p in self.process.values
        }
        fits = [self.autoregression(order).to_pandas() for order in ORDERS]
        return {
            "variance": eofs.to_pandas(),
            "eofs": self.table(patterns, [*by_mode, "lead"]),
            "pcs": self.table({"pc": self.pc}, [*by_mode, "year"]),
            "pc_correlation": self.table(
                {"correlation": eofs.pc_correlation()}, [*by_mode, "later_mode"]
            ),
            "lag_correlation": self.table(lagged, ["base_month", "lag"]),
            "autoregression": pd.concat(fits, ignore_index=True),
            "monte_carlo": self.monte_carlo.to_pandas(),
        }

    def overview(self) -> pd.DataFrame:
        """The main shares of variance by start month; for many series, each one's mean."""
        shares = self.variance_fraction
        columns = {f"EOF{k}": shares.sel(mode=k, drop=True) for k in self.mode.values[:3]}
        columns |= {"after two": self.eofs.unexplained(), "segments": self.n}
        if self.carried:
            means = {name: column.mean("start_month") for name, column in columns.items()}
            return self.table(means | {"segments": self.n.min("start_month")}, [])
        table = self.table(columns, ["start_month"]).drop(columns="start_month")
        table.insert(0, "start", month_labels(self.data))
        return table

    def to_pandas(self) -> pd.DataFrame:
        return self.eofs.to_pandas()

    def summary(self) -> str:
        return "\n".join(f"- {finding}" for finding in self.findings().values())

    def _along(self, dim: str) -> list[Hashable]:
        return [name for name in self.data if dim in self.data.variables[name].dims]

    def _reconstruction(self) -> str:
        eofs = self.eofs
        error, whole = (
            f"{float(part.std()):#.2g}".rstrip(".") + f" {units_label(self.data)}".rstrip()
            for part in (eofs.residual(), eofs.anomaly())
        )
        return (
            f"Two numbers a segment, from {self.month_names(6)}, give the anomaly with an error of "
            f"{error} (root mean square); its own size is {whole}."
        )

    def _patterns(self) -> str:
        best = int(self.variance_fraction.sel(mode=1).idxmax())
        peak = int(np.abs(self.eof.sel(mode=1, start_month=best).values).argmax())
        return (
            f"EOF1 of segments from {self.month_names(best)}, the simplest, is largest in "
            f"{self.month_names((best + peak - 1) % 12 + 1)}."
        )

    def _monthly_variance(self) -> str:
        shares = self.monthly_fraction.sel(start_month=1).values[:2, :12]
        names = [self.month_names(CALENDAR[held]) for held in shares > 0.5]
        first, second = ({"all": "every month", "no": "no month"}.get(n, n) for n in names)
        return (
            f"In segments from {self.month_names(1)}, EOF1 holds most of the variance of {first}, "
            f"and EOF2 of {second}. The two are uncorrelated."
        )

    def _barrier(self) -> str:
        ahead = self.lag_correlation.sel(lag=6).to_series()
        change = float(abs(self.projected_lag_correlation - self.lag_correlation).mean())
        return (
            f"The correlation with the value six months later is {ahead.max():z.2f} from "
            f"{self.month_names(ahead.idxmax())} and {ahead.min():z.2f} from "
            f"{self.month_names(ahead.idxmin())}. Two EOFs give the lag correlations to within "
            f"{change:.2f} on average."
        )

    def _pc_correlation(self) -> str:
        found = self.eofs.pc_correlation()
        forward, backward = (found.sel(mode=mode, later_mode=3 - mode).values for mode in (1, 2))
        one, two = np.abs(forward).argmax(), np.abs(backward).argmax()
        return (
            f"PC1 correlates with the next segment's PC2 by as much as {forward[one]:z.2f}, for "
            f"{self.month_names(one + 1)} starts, and with the previous segment's by as much as "
            f"{backward[two]:z.2f}, for {self.month_names(two + 1)} starts."
        )

    def _degeneracy(self) -> str:
        starts = self.month_names(CALENDAR[self.degenerate.sel(mode=1).values])
        verdict = "are always distinct" if starts == "no" else f"may mix for {starts} starts"
        fewest, most = int(self.n.min()), int(self.n.max())
        count = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        return f"By North's rule on {count} segments, EOF1 and EOF2 {verdict}."

    def _simulated_barrier(self) -> str:
        error = abs(self.mean_lag_correlation - self.lag_correlation).mean(["base_month", "lag"])
        ar1, ar2, constant = error.values
        return (
            f"The simulations' mean lag correlations differ from the series' by {ar2:.2f} on "
            f"average for AR2, {constant:.2f} with constant noise, and {ar1:.2f} for AR1."
        )


def evolution_study(
    series: SeriesLike, *, length: int = 12, modes: int = 3, runs: int = 1000, seed: Seed = 0
) -> EvolutionStudy:
    """Everything that Tippett and L'Heureux (2020) compute from an observed index.

    The options are those of `trajectory_eofs` and `monte_carlo`.
    """
    if length < 12 or modes < 2:
        raise InputError(
            "the whole study needs segments of 12 months or more and at least 2 modes; "
            "ek.trajectory_eofs takes fewer"
        )
    eofs = trajectory_eofs(series, length=length, modes=modes)
    ar1, ar2 = (fit_autoregression(eofs.series, order=order) for order in ORDERS)
    test = compare_with_models(eofs, ar1, ar2, runs=runs, seed=seed)
    if eofs.data.attrs.get("averaging") == 3:
        note(
            "These are overlapping three-month means, which are smoother than months: the EOFs "
            "explain more and AR2 is favoured. Give monthly values to compare with the paper."
        )
    fits = xr.concat([ar1.data, ar2.data], pd.Index(ORDERS, name="order"), join="outer")
    lagged = {
        "lag_correlation": correlate(Record(eofs.series), MAX_LAG).where(eofs.usable),
        "projected_lag_correlation": correlate(Record(eofs.reconstruct(start_month=1)), MAX_LAG),
    }
    return EvolutionStudy(test.data.assign({**eofs.data, **fits, **lagged}))
