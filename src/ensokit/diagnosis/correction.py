"""What a correction gains, with intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.forecasts import value_names
from ensokit.core.lines import fit_line
from ensokit.core.result import Result
from ensokit.diagnosis import wording
from ensokit.diagnosis.fitted import FittedCorrection
from ensokit.diagnosis.methods import METHODS
from ensokit.ensembles.members import mean_of
from ensokit.ensembles.starts import Starts
from ensokit.verification.intervals import MIN_YEARS, estimate

_BASELINES = ("raw", "bias")
_ESTIMATE = ("gain", "low", "high")


@dataclass(frozen=True, eq=False, repr=False)
class Correction(Result):
    """Forecasts corrected out of sample, and how much each method of correction gains.

    Parameters
    ----------
    data
        As `correct` makes it. Beside the corrected ``mean`` and ``members`` it holds:

        - ``mse(model, correction)`` on ``n`` cases, where ``raw`` is among the methods
        - ``gain(model, against, correction)``: the fall in MSE from ``raw`` or from ``bias``, with
          the 95% interval ``low`` to ``high``; ``pooled_gain`` and so on are for all models' cases
        - ``mse_map`` and ``correlation_map (correction, model, target_month, lead)``
    fitted, applied
        The fit to the whole hindcast and the new forecast that it corrected, if `run_correct` was
        given one. They are saved in files of their own.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2000-01"), averaging=1)
    >>> list(ek.correct(hindcast, sst, leads="0-5").tables())
    ['gain', 'methods', 'by_target_month']
    """

    fitted: FittedCorrection | None = None
    applied: xr.Dataset | None = None

    @property
    def forecast(self) -> xr.Dataset:
        """The corrected forecasts."""
        forecast = self.data[value_names(self.data)]
        forecast.attrs = {k: v for k, v in self.data.attrs.items() if k != "ensokit_notes"}
        return forecast

    def tables(self) -> dict[str, pd.DataFrame]:
        """``gain`` has each model's MSE before and after the chosen method; then `methods`.

        ``by_target_month`` has every method's MSE and correlation by target month and lead.
        """
        method = self.data.attrs["method"]
        chosen = self.data.sel(correction=method, against="raw", drop=True)
        gain = chosen[["mse", *_ESTIMATE, "n"]].rename(mse="mse_corrected").to_dataframe()
        gain.insert(0, "mse_raw", self.data["mse"].sel(correction="raw").values)
        gain = gain[gain["n"] > 0].reset_index()
        gain = gain.assign(method=method, units=describe(self.data).units_label)
        maps = {name: f"{name}_map" for name in ("mse", "correlation")}
        scores = xr.Dataset(
            {name: self.data[key] for name, key in maps.items() if key in self.data}
        )
        by_month = scores.to_dataframe(["model", "correction", "target_month", "lead"])
        return {
            "gain": gain,
            "methods": self.methods(),
            "by_target_month": by_month.dropna(subset="mse").reset_index(),
            **self.kept_tables(),
        }

    def arrays(self) -> dict[str, xr.Dataset | Result]:
        """The ``corrected`` hindcast, and any ``correction`` and ``applied`` forecast."""
        arrays = {"corrected": self.forecast, "correction": self.fitted, "applied": self.applied}
        return {name: array for name, array in arrays.items() if array is not None}

    def methods(self) -> pd.DataFrame:
        """One row for each model, method and baseline: the MSE, the gain and its interval."""
        table = self.data[["mse", *_ESTIMATE, "n"]].to_dataframe(["model", "against", "correction"])
        table = table.reset_index()
        wanted = (table["correction"] != "raw") & (table["correction"] != table["against"])
        return table[wanted & (table["n"] > 0)].reset_index(drop=True)

    def change(self, score: str) -> xr.DataArray:
        """Corrected ``mse`` or ``correlation`` minus the raw, ``(model, target_month, lead)``."""
        if f"{score}_map" not in self.data:
            raise InputError(
                f"this result has no {score} by month; `correct` gives mse and correlation"
            )
        scores = self.data[f"{score}_map"]
        after = scores.sel(correction=self.data.attrs["method"], drop=True)
        return (after - scores.sel(correction="raw", drop=True)).rename(score)

    def reduction(self) -> xr.DataArray:
        """The chosen method's fall in MSE ``(model, target_month, lead)``."""
        return -self.change("mse").rename("reduction")

    def findings(self) -> dict[str, str]:
        """Sentences on the ``data``, ``gain``, ``baseline``, ``correlation`` and ``models``."""
        return wording.correction(self.data, self.to_pandas())


def scored(errors: Floats, truth: Floats, starts: Starts, ensemble: xr.Dataset) -> xr.Dataset:
    """The scores of `Correction`, from ``errors (method, model, start month, year, lead)``.

    ``truth`` holds the observed anomalies of the same cases.
    """
    lead = ensemble["lead"].values
    squares = errors**2
    sums = np.nansum(squares, (2, 4)).T  # (year, model, method)
    counts = (~np.isnan(squares[0])).sum((1, 3)).T.astype(np.float64)
    pooled = _gains(counts.sum(1), sums.sum(1), ())

    def by_target(by_start: Floats) -> xr.Variable:
        values = np.full((*by_start.shape[:2], 12, lead.size), np.nan)
        values[..., (starts.months[:, None] - 1 + lead) % 12, range(lead.size)] = by_start
        return xr.Variable(("correction", "model", "target_month", "lead"), values)

    variables = {
        **_gains(counts, sums, ("model",)),
        **{f"pooled_{name}": values for name, values in pooled.items()},
        "n": ("model", counts.sum(0).astype(np.int64)),
        "mse_map": by_target(mean_of(squares, -2)),
        "correlation_map": by_target(_correlation(errors, truth)),
    }
    coords = {
        "model": ensemble["model"].values,
        "correction": ["raw", *METHODS],
        "against": list(_BASELINES),
        "target_month": np.arange(1, 13),
        "lead": lead,
    }
    return xr.Dataset(variables, coords)


def _correlation(errors: Floats, truth: Floats) -> Floats:
    """Pearson's correlation of forecast with ``truth`` over the years; NaN if they are too few."""
    line = fit_line(truth.mT, (errors + truth).mT)
    is_defined = (line.n >= MIN_YEARS) & line.varies & (line.spread > 0)
    return np.where(is_defined, line.correlation, np.nan)


def _gains(counts: Floats, sums: Floats, dims: tuple[str, ...]) -> dict[str, xr.Variable]:
    """Each method's MSE and gains, from each year's count of cases and sums of squared errors."""

    def gain(n: Floats, total: Floats) -> Floats:
        baselines = total[..., : len(_BASELINES)]
        return (baselines[..., None] - total[..., None, :]) / n[..., None, None]

    found = zip(_ESTIMATE, estimate(gain, counts, sums)[:3], strict=True)
    gains = {name: xr.Variable((*dims, "against", "correction"), values) for name, values in found}
    cases = np.where(counts.sum(0) > 0, counts.sum(0), np.nan)
    return gains | {"mse": xr.Variable((*dims, "correction"), sums.sum(0) / cases[..., None])}
