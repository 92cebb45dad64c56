"""Time every command and main call, on real files and on inputs 10 and 100 times larger.

Each job is a process of its own, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import time
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import report

HERE = Path(__file__).parent
ENSOKIT = Path(sys.executable).with_name("ensokit")
PEERS = "evolution", "verification", "forecast_speed", "grids"
SCALES = 1, 10, 100
STUDY = (
    "official={iri}/enso_cpc_prob.json objective={iri}/enso_iri_prob.json "
    "objective={iri}/objective_as_published.csv --obs {cpc}/oni_v5_tenths.csv "
    "--issues 2013-08:2025-04 --leads 1-2,3-5,6-8 --split 2020-11"
)
NMME = (
    "{data}/ensembles/nmme_june_starts.nc --variable ssta --obs {cpc}/ersst5.nino.mth.91-20.ascii"
)
GRID = "{data}/observed/gridded/ersstv5_sst.mnmean_201001-202008.nc"
TABLES = " --out out --no-figures"
# In order: the store is empty until the import. Each has its target in seconds, if there is one.
COMMANDS = {
    "--help": ("--help", 0.25),
    "evolution, the paper": (
        "evolution {data}/observed/other/oisst_v2_nino34.nc --period 1982-01:2019-06" + TABLES,
        2,
    ),
    "verify, the study": ("verify " + STUDY + TABLES, 2),
    "verify, the study, bootstrap": ("verify " + STUDY + " --interval percentile" + TABLES, 2),
    "report, built-in record": ("report", 6),
    "index, ONI": ("index {cpc}/ersst5.nino.mth.91-20.ascii --kind oni" + TABLES, None),
    "index, ERSST grid": (f"index {GRID} --kind sst" + TABLES, None),
    "maps, ERSST grid": (f"maps {GRID}" + TABLES, None),
    "diagnose, NMME": ("diagnose " + NMME + TABLES, None),
    "correct, NMME": ("correct " + NMME + TABLES, None),
    "data import": ("data import {data}", None),
    "data list": ("data list", None),
    "outlook": ("outlook", None),
    "hindcast multivariate": (
        "hindcast multivariate --obs oras5 --issues 2003-02:2024-12" + TABLES,
        30,
    ),
    "hindcast consolidated": ("hindcast consolidated --issues 2013-08:2025-04" + TABLES, 30),
    "trigger": ("trigger cpc --leads 3-5" + TABLES, None),
    "report, all data": ("report", 15),
}
# On the files that `scaled.py` writes.
SCALED_COMMANDS = {
    "evolution, 20 years": "evolution run.csv",
    "index, 20 years": "index run.csv --kind oni",
    "verify, 1 forecast": "verify {forecasts} --obs oni.csv",
    "diagnose, 5 models": "diagnose models.nc --obs nino34.csv",
    "correct, 5 models": "correct models.nc --obs nino34.csv",
    "hindcast, 20 years": "hindcast multivariate --obs run.csv --issues 1011-01:",
}


def run(arguments: list, folder: Path) -> tuple[float, float, str]:
    """A process's seconds, peak megabytes and output."""
    environment = {**os.environ, "ENSOKIT_HOME": str(folder / "store")}
    for kept in folder.glob("store/cache/outlook*"):  # time the work, not its cache
        kept.unlink()
    with (folder / "log").open("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    printed = (folder / "log").read_text()
    if process.returncode:
        sys.exit(f"{arguments} failed:\n{printed}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), printed


def real_files(data: Path, folder: Path) -> None:
    places = {"data": data, "iri": data / "issued/iri", "cpc": data / "observed/cpc"}
    print("| Command | Time | Target | Peak memory |\n|---|---|---|---|")
    for name, (command, target) in COMMANDS.items():
        arguments = [ENSOKIT, *(word.format(**places) for word in command.split())]
        seconds, peak, _ = min(run(arguments, folder) for _ in range(1 if "import" in name else 3))
        goal = f"{target} s" if target else ""
        print(f"| {name} | {seconds:.2f} s | {goal} | {peak:.0f} MB |", flush=True)


def scaled(folder: Path) -> None:
    script = [sys.executable, HERE / "scaled.py"]
    rows: dict[str, list[tuple[float, float]]] = {}
    for scale in SCALES:
        calls = run([*script, "write", str(scale)], folder)[2].splitlines()
        forecasts = " ".join(f"forecast{k}.csv" for k in range(scale))
        for name, command in SCALED_COMMANDS.items():
            words = (command.format(forecasts=forecasts) + TABLES).split()
            rows.setdefault(name, []).append(run([ENSOKIT, *words], folder)[:2])
        for name in calls:
            _, peak, printed = run([*script, name, str(scale)], folder)
            rows.setdefault(name, []).append((float(printed.split()[-1]), peak))
    print("\n| Job at 1× | 1× | 10× | 100× | Worst step: time, memory |\n|---|---|---|---|---|")
    for name, sizes in rows.items():
        cells = [f"{seconds:.3g} s, {peak:.0f} MB" for seconds, peak in sizes]
        steps = [max(b[k] / a[k] for a, b in pairwise(sizes)) for k in (0, 1)]
        print(f"| {name} | {' | '.join(cells)} | {steps[0]:.1f}, {steps[1]:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--only", choices=["commands", "scaled", "peers"])
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if asked.only in (None, "commands"):
            real_files(asked.data.resolve(), Path(scratch))
        if asked.only in (None, "scaled"):
            scaled(Path(scratch))
    if asked.only in (None, "peers"):
        print()
        report(found for name in PEERS for found in import_module(name).comparisons())
