"""Time the table reader against pandas, and reduce a large daily grid in bounded memory.

    python benchmarks/reading.py [tables] [commands] [grid] [--cells 750] [--years 40]

All inputs are generated in a temporary folder. The default grid has the size of Africa at 0.1°.
"""

import argparse
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import netCDF4
import numpy as np
import pandas as pd

import ensokit as ek
from ensokit.grids.cluster import computing
from ensokit.impacts.outcomes import as_outcome

DAYS = pd.date_range("1981-01-01", "2020-12-31", name="date")
# Runs a command, then prints its own use: a parent's count would include the parent's memory.
MEASURED = """
import time
from ensokit.cli.app import app
assert not app(standalone_mode=False)
print(time.process_time(), open("/proc/self/status").read())
"""


def rain(stations: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    shape = DAYS.size, stations
    values = random.gamma(0.7, 9, shape) * (random.random(shape) < 0.4)
    return pd.DataFrame(values.round(1), DAYS, [f"S{k}" for k in range(stations)])


def ensemble(models: int, members: int) -> pd.DataFrame:
    """Monthly Niño 3.4 hindcasts: the observations with noise."""
    observed = ek.load("nino34").to_series()
    issues = pd.period_range("1982-01", "2020-12", freq="M")
    labels = [[f"model {k}" for k in range(models)], issues, range(members), range(12)]
    table = pd.MultiIndex.from_product(labels, names=["model", "issue", "member", "lead"])
    table = table.to_frame(index=False)
    truth = observed.to_period("M").reindex(table["issue"] + table["lead"]).to_numpy()
    return table.assign(
        nino34=(truth + np.random.default_rng(0).normal(0, 0.5, len(table))).round(2)
    )


def cpu_seconds(run: Callable[[], object]) -> float:
    """The least of five runs, after one that loads what is needed."""
    times = []
    for _ in range(6):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times[1:])


def tables(folder: Path) -> None:
    long = rain(50).melt(var_name="station", value_name="rain (mm)", ignore_index=False)
    cases = {
        "40 years of days, 300 stations in columns": (rain(300).reset_index(), ek.read_outcome),
        "40 years of days, 50 stations in a long table": (long.reset_index(), ek.read_outcome),
        "Hindcasts of 5 models with 20 members": (ensemble(5, 20), ek.read_forecast),
    }
    for name, (table, read) in cases.items():
        path = folder / "table.csv"
        table.to_csv(path, index=False)
        ours, pandas = (cpu_seconds(partial(one, path)) for one in (read, pd.read_csv))
        print(f"{name}: {ours:.2f} s, {ours / pandas:.2f} times pandas.read_csv")


def peak_gigabytes(status: str) -> float:
    return int(status.rpartition("VmHWM:")[2].split()[0]) / 1e6


def commands(folder: Path) -> None:
    rain(1000).to_csv(folder / "stations.csv")
    ensemble(5, 20).to_csv(folder / "hindcasts.csv", index=False)
    ek.load("nino34").to_series().rename("nino34").to_csv(folder / "observed.csv")
    runs = {
        "impacts, 1,000 daily stations": "impacts stations.csv --season DJF --units mm",
        "verify, 561,600 rows": "verify hindcasts.csv --obs observed.csv",
        "diagnose, 561,600 rows": "diagnose hindcasts.csv --obs observed.csv",
    }
    for name, arguments in runs.items():
        command = [sys.executable, "-c", MEASURED, *arguments.split()]
        for _ in range(2):  # the first run fills the cache of past outlooks
            printed = subprocess.check_output(
                command, cwd=folder, text=True, stderr=subprocess.STDOUT
            )
        seconds = float(printed.rpartition(" Name:")[0].split()[-1])
        print(f"{name}: {seconds:.1f} s of CPU, {peak_gigabytes(printed):.2f} GB")


def write_grid(path: Path, cells: int, days: int) -> None:
    """Daily fields as CHIRPS stores them, a chunk a day, with nothing over the half that is sea.

    Each cell has the same rain every day, so that the file is small and the totals are known.
    """
    with netCDF4.Dataset(path, "w") as file:
        axes = {
            "time": np.arange(days),
            "lat": np.arange(cells) / 10 - 37,
            "lon": np.arange(cells) / 10,
        }
        for name, values in axes.items():
            file.createDimension(name, values.size)
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].units = "days since 1981-01-01"
        chunks = 1, cells, cells
        field = file.createVariable("precip", "f4", tuple(axes), "zlib", 1, chunksizes=chunks)
        field.units = "mm/day"
        day = np.broadcast_to(np.where(np.arange(cells) < cells // 2, 2.0, np.nan), (cells, cells))
        for step in range(days):
            field[step] = day


def grid(folder: Path, cells: int, years: int) -> None:
    from distributed import Client, LocalCluster

    days = int((DAYS.year < 1981 + years).sum())
    write_grid(folder / "daily.nc", cells, days)
    print(
        f"A daily grid of {cells} by {cells} cells, {years} years: {4e-9 * days * cells**2:.1f} GB"
    )
    status = partial(Path.read_text, Path("/proc/self/status"))
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        start = time.perf_counter()
        with computing(cluster.scheduler_address, None):
            _, totals = as_outcome(ek.read_outcome(folder / "daily.nc")).held
        seconds = time.perf_counter() - start
        with Client(cluster) as client:
            workers = [peak_gigabytes(text) for text in client.run(status).values()]
    assert (totals[0] == 62).all()
    assert (totals[-2] == 60).all()
    print(
        f"To months on a local cluster of 2 workers: {seconds:.0f} s; each worker at most "
        f"{max(workers):.2f} GB; the client {peak_gigabytes(status()):.2f} GB, of which the "
        f"monthly totals are {totals.nbytes / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tables", "commands", "grid"])
    parser.add_argument("--cells", type=int, default=750, help="along each side of the grid")
    parser.add_argument("--years", type=int, default=40, help="of the grid, 40 at most")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", ek.DataNote)
    parts = {"tables": tables, "commands": commands}
    parts["grid"] = partial(grid, cells=asked.cells, years=asked.years)
    with TemporaryDirectory() as scratch:
        for part in asked.parts:
            parts[part](Path(scratch))
