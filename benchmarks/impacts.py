"""Time ``ensokit impacts`` on a generated half-degree land grid, beside a SciPy loop over cells.

    python benchmarks/impacts.py [--cells 67000] [--scratch DIR]

The loop does less: one past-only regression of normal scores, with the index known. It is timed on
a sample of the cells, and scaled.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import netCDF4
import numpy as np
from scipy import stats

import ensokit as ek

YEARS, FIRST_TESTED = np.arange(1950, 2020), 30
LAT, LON = np.arange(-89.75, 90, 0.5), np.arange(0.25, 360, 0.5)
SAMPLE = 50


def write_grid(path: Path, cells: int, index: np.ndarray) -> np.ndarray:
    """Skewed monthly rain that ENSO moves in half of the cells. Returns a sample of them."""
    rng = np.random.default_rng(0)
    effect = rng.normal(0, 0.15, cells) * (rng.random(cells) < 0.5)
    usual = rng.gamma(2, 15, cells)
    land = slice(LAT.size * LON.size // 3, LAT.size * LON.size // 3 + cells)
    sample = []
    with netCDF4.Dataset(path, "w") as file:
        axes = {"time": np.arange(index.size), "lat": LAT, "lon": LON}
        for name, values in axes.items():
            file.createDimension(name, values.size)
            file.createVariable(name, "f8", name)[:] = values
        file["time"].units = f"months since {YEARS[0]}-01-01"
        chunks = 1, LAT.size, LON.size
        rain = file.createVariable(
            "rain", "f4", tuple(axes), "zlib", complevel=1, chunksizes=chunks
        )
        rain.units = "mm"
        for month, value in enumerate(index):
            field = np.full(LAT.size * LON.size, np.nan, np.float32)
            field[land] = (rng.gamma(3, usual) * np.exp(effect * value)).round(2)
            rain[month] = field.reshape(LAT.size, LON.size)
            sample.append(field[land][:SAMPLE].copy())
    return np.transpose(sample)


def loop_over_cells(rain: np.ndarray, index: np.ndarray) -> float:
    """The RPS of every cell, in four seasons of each tested year."""
    total = 0.0
    for cell in rain:
        for season, x in zip(
            cell.reshape(-1, 4, 3).sum(2).T, index[1::3].reshape(-1, 4).T, strict=True
        ):
            for year in range(FIRST_TESTED, YEARS.size):
                past = season[:year]
                fit = stats.linregress(x[:year], stats.norm.ppf(stats.rankdata(past) / (year + 1)))
                mean, sd = fit.intercept + fit.slope * x[year], np.sqrt(1 - fit.rvalue**2)
                below = stats.norm.cdf([-0.4307, 0.4307], mean, sd)
                total += ((below - (season[year] < np.quantile(past, [1 / 3, 2 / 3]))) ** 2).mean()
    return total


def command(*arguments: object) -> tuple[float, float]:
    """The wall time and the CPU time of ``ensokit impacts``."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run = sys.executable, "-c", "from ensokit.cli.app import main; main()", "impacts"
    subprocess.run([*run, *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=67_000)
    parser.add_argument("--scratch", type=Path)
    given = parser.parse_args()
    one = "us_rain", "--place", "Florida 4", "--season", "DJF"
    for name in ("first run", "run again"):
        print("One series, {}: {:.1f} s, {:.1f} s of CPU".format(name, *command(*one)))
    index = ek.load("oni").sel(time=slice(str(YEARS[0]), str(YEARS[-1]))).values
    with TemporaryDirectory(dir=given.scratch) as folder:
        sample = write_grid(Path(folder, "rain.nc"), given.cells, index)
        # At this issue the record is up to date, so that its present state is fitted too.
        asked = Path(folder, "rain.nc"), "--issue", f"{YEARS[-1] + 1}-01"
        wall, cpu = command(*asked)
        written = command(*asked, "--out", Path(folder, "out"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6  # Linux counts kilobytes
    start = time.process_time()
    loop_over_cells(sample, index)
    loop = (time.process_time() - start) * given.cells / SAMPLE
    print(f"{given.cells:,} cells: {wall:.0f} s, {cpu:.0f} s of CPU, {peak:.2f} GB")
    print("With every table and figure written: {:.0f} s, {:.0f} s of CPU".format(*written))
    print(f"SciPy loop: {loop:,.0f} s of CPU, {loop / cpu:.0f} times as much")


if __name__ == "__main__":
    main()
