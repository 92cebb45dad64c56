"""Time the brief after a first outlook, and the sea surface from a small and a long grid."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import ENSOKIT, HERE, run

LONG_GRID = HERE.parents[1] / "shared/fields/ersstv5_1854-2020.nc"
BRIEF = [ENSOKIT, "report", "--brief", "--language", "es"]
OCEAN = [sys.executable, "-c", "import ensokit; ensokit.latest_ocean(issue='2015-11')"]


def show(name: str, runs: list[tuple[float, float, str]]) -> None:
    seconds, peak, _ = min(runs)
    print(f"| {name} | {seconds:.1f} s | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run([ENSOKIT, "outlook"], folder)
        print("| Job | Time | Peak memory |\n|---|---|---|")
        show("`report --brief`, after an outlook", [run(BRIEF, folder) for _ in range(3)])
        rain = [*BRIEF, "--impacts", "us_rain", "--place", "Florida 4", "--season", "DJF"]
        show("the same with an outcome, again", [run(rain, folder) for _ in range(3)])
        show("`latest_ocean`, built-in grid", [run(OCEAN, folder)])
        run([ENSOKIT, "data", "import", LONG_GRID], folder)
        show("`latest_ocean`, 167 years at 2°", [run(OCEAN, folder)])
