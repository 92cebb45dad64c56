"""Time every command and main call, on real files and on inputs 10 and 100 times larger.

Each job is a process of its own, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import os
import shlex
import shutil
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
LONG_GRID = "{data}/../fields/ersstv5_1854-2020.nc"
TABLES = " --out out --no-figures"
RAIN = "{data}/../impacts/GPCC_country_precip_monthly_1900-2019.nc"
# In order: the store is empty until the import.
SERIES = "impacts us_rain --place 'Texas 10' --season DJF"
COMMANDS = {
    "`--help`": "--help",
    "`evolution`, the paper": (
        "evolution {data}/observed/other/oisst_v2_nino34.nc --period 1982-01:2019-06" + TABLES
    ),
    "`verify`, the study": "verify " + STUDY + TABLES,
    "`report`, built-in record": "report",
    "`report`, again": "report",
    "`report`, 174 countries, again": f"report --impacts {RAIN} --season DJF",
    "`outlook`, built-in record": "outlook",
    "`report --brief`, after `outlook`": "report --brief --out brief.html",
    "`impacts`, one series, after `outlook`": SERIES,
    "`impacts`, one series, again": SERIES,
    "`impacts world_rain`, again": "impacts world_rain --season DJF",
    "`benchmark --track fields`": "benchmark --track fields",
    "`index`, ONI": "index {cpc}/ersst5.nino.mth.91-20.ascii --kind oni" + TABLES,
    "`index`, ERSST grid": f"index {GRID} --kind sst" + TABLES,
    "`index --kind modes`, 167 years": f"index {LONG_GRID} --kind modes" + TABLES,
    "`index --kind diversity`, 167 years": f"index {LONG_GRID} --kind diversity" + TABLES,
    "`maps`, ERSST grid": f"maps {GRID}" + TABLES,
    "`diagnose`, NMME": "diagnose " + NMME + TABLES,
    "`correct`, NMME": "correct " + NMME + TABLES,
    "`data import`": "data import {data}",
    "`data list`": "data list",
    "`outlook`": "outlook",
    "`hindcast multivariate`, 22 years": (
        "hindcast multivariate --obs oras5 --issues 2003-02:2024-12" + TABLES
    ),
    "`hindcast consolidated`, 12 years": "hindcast consolidated --issues 2013-08:2025-04" + TABLES,
    "`trigger`": "trigger cpc --leads 3-5" + TABLES,
    "`impacts`, one country": f"impacts {RAIN} --variable ZWE --season DJF" + TABLES,
    "`impacts`, 174 countries": f"impacts {RAIN} --season DJF" + TABLES,
    "`benchmark`": "benchmark" + TABLES,
    "`report`, all the agency files": "report",
}
# On the files that `scaled.py` writes.
SCALED_COMMANDS = {
    "`evolution`, 20 years": "evolution run.csv",
    "`index`, 20 years": "index run.csv --kind oni",
    "`verify`, 1 forecast": "verify {forecasts} --obs oni.csv",
    "`diagnose`, 5 models": "diagnose models.nc --obs nino34.csv",
    "`correct`, 5 models": "correct models.nc --obs nino34.csv",
    "`hindcast`, 20 years": "hindcast multivariate --obs run.csv --issues 1011-01:",
}


def run(arguments: list, folder: Path) -> tuple[float, float, str]:
    """A process's seconds, peak megabytes and output."""
    environment = {**os.environ, "ENSOKIT_HOME": str(folder / "store")}
    shutil.rmtree(folder / "out", ignore_errors=True)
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
    imported: set[Path] = set()
    print("| Command | Time | Peak memory |\n|---|---|---|")
    for name, command in COMMANDS.items():
        arguments = [ENSOKIT, *(word.format(**places) for word in shlex.split(command))]
        importing = command.startswith("data import")
        runs = []
        for _ in range(1 if importing else 3):
            # Other runs are cold: the cache holds only what the import left there.
            if not name.endswith("again"):
                for kept in set(folder.glob("store/cache/*")) - imported:
                    kept.unlink()
            if name.endswith("after `outlook`"):
                run([ENSOKIT, "outlook"], folder)
            runs.append(run(arguments, folder))
        if importing:
            imported = set(folder.glob("store/cache/*"))
        seconds, peak, _ = min(runs)
        print(f"| {name} | {seconds:.1f} s | {peak:.0f} MB |", flush=True)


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
