"""Simulated inputs of any size, and the API calls that `speed.py` times on them."""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from timing import best_time

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.forecasts import to_table
from ensokit.core.text import to_csv


def noisy(
    observed: xr.DataArray, issues: str, rng: np.random.Generator, **sizes: int
) -> xr.DataArray:
    """The outcomes of nine leads, with errors."""
    first, last = months.span(issues)
    grid = xr.Dataset(coords={"issue": months.stamps(range(first, last + 1)), "lead": range(9)})
    truth = at_targets(observed, grid).expand_dims({dim: range(n) for dim, n in sizes.items()})
    return truth + 0.4 * rng.standard_normal(truth.shape)


def write(scale: int) -> None:
    rng, observed = (
        np.random.default_rng(0),
        ek.anomalies(ek.load("nino34_long").sel(time=slice("1950", None))),
    )
    run = ek.fit_autoregression(observed).simulate(f"1001:{1000 + 20 * scale}")
    series = {"run": pd.DataFrame({"time": run["time"], "nino34": run.values.ravel()})}
    series["nino34"] = observed.to_dataframe().reset_index()
    series["oni"] = ek.oni(observed).to_dataframe().reset_index()
    for k in range(scale):
        mean = noisy(ek.oni(observed), "2009:2020", rng)
        chances = ek.probabilities(ek.as_forecast(xr.Dataset({"mean": mean, "sd": 0.4})))
        series[f"forecast{k}"] = to_table({"probability": chances})
    for name, table in series.items():
        Path(f"{name}.csv").write_text(to_csv(table))
    members = noisy(observed, "1991:2020", rng, model=5 * scale, member=10)
    members["model"] = [f"model {k}" for k in range(5 * scale)]
    ek.as_forecast(members.astype("float32").assign_attrs(units="degC")).to_netcdf("models.nc")


def on_run(call):
    return lambda scale: partial(call, ek.read("run.csv"))


def on_models(call):
    return lambda scale: partial(call, ek.read_ensemble("models.nc"), ek.read("nino34.csv"))


def compared(scale):
    forecasts, oni = {str(k): ek.read(f"forecast{k}.csv") for k in range(scale)}, ek.read("oni.csv")

    def job():
        cases = ek.match(forecasts, oni)
        return cases.skill("lead"), cases.confidence(), cases.verdict()

    return job


def triggered(scale):
    oni = ek.oni(ek.read("run.csv"))
    mean = noisy(oni, f"1001:{1000 + 20 * scale}", np.random.default_rng(0))
    return lambda: ek.trigger(xr.Dataset({"mean": mean, "sd": 0.4}), oni).value()


FROM_1011 = ek.PastOnly("1011-01")
CALLS = {
    "`ek.read`, 20 years": lambda scale: partial(ek.read, "run.csv"),
    "`ek.trajectory_eofs`, 20 years": on_run(ek.trajectory_eofs),
    "`ek.fit_autoregression`, 20 years": on_run(ek.fit_autoregression),
    "`ek.monte_carlo`, 20 years": on_run(ek.monte_carlo),
    "`ek.outlook`, 20 years": on_run(ek.outlook),
    "`ek.hindcast`, 20 years": on_run(partial(ek.hindcast, ek.PeriodicAR(), split=FROM_1011)),
    "`ek.trigger`, 20 years": triggered,
    "`ek.match` and scores, 1 forecast": compared,
    "`ek.diagnose`, 5 models": on_models(ek.diagnose),
    "`ek.correct`, 5 models": on_models(ek.correct),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", ek.DataNote)
    job, scale = sys.argv[1], int(sys.argv[2])
    if job == "write":
        write(scale)
        print("\n".join(CALLS))
    else:
        print(best_time(CALLS[job](scale), budget=1))
