"""The skill of ensokit's forecasts of ONI beside the model plume's, from the stored data.

python benchmarks/plume_skill.py [--data ../shared/data] [--grid FILE]
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import xarray as xr

import ensokit as ek
from ensokit.forecasting.hindcast_result import coverage
from ensokit.forecasting.models import MODELS
from ensokit.indices.modes import MODES
from ensokit.workflows.forecast_data import forecast_data

ISSUES = "2003-01:2020-12"
LATER = "2021-01:2026-04"
STUDY = "2013-08:2025-04"
OURS = ("multivariate", "consolidated")
LEAD_GROUPS = ("0", "1-2", "3-5", "6-11", "12-17")
FROM_ERSST = ("nino34", "rnino34", "tna_psl", "tropics", *MODES)
THREE_MONTHS_LATE = timedelta(days=5 + 91)
UNMARKED = {"iri": "issued/*/*objective*.csv", "plume": "issued/2026/plume_*.csv"}


@contextmanager
def store(data: Path, grid: Path | None = None) -> Iterator[None]:
    """A store of the data, and of the long ERSST grid, which by default lies beside them."""
    with TemporaryDirectory() as home, patch.dict(os.environ, ENSOKIT_HOME=home):
        grid = grid or data.parent / "fields/ersstv5_1854-2020.nc"
        ek.run_data_import(data / "observed", data / "issued")
        ek.run_data_import(grid)
        for name, pattern in UNMARKED.items():
            ek.run_data_import(*sorted(data.glob(pattern)), as_=name)
        yield


def hindcasts(issues: str, index: str = "oni") -> dict[str, xr.Dataset]:
    """What ``ensokit hindcast MODEL`` gives, with no other option."""
    names = (*OURS, "plume")
    return {name: ek.run_hindcast(name, issues=issues, index=index).forecast() for name in names}


def from_weeks(name: str, issues: str) -> xr.Dataset:
    """A hindcast in which all that comes from ERSST is three months late, and weeks stand in."""
    data = forecast_data([MODELS[name]])
    delays = {name: delay for name, delay in data.delays.items() if name in data.observed}
    delays |= dict.fromkeys(FROM_ERSST, THREE_MONTHS_LATE)
    split = ek.PastOnly(*issues.split(":"))
    return ek.hindcast(MODELS[name], data.observed, split=split, inputs=data.inputs, delays=delays)


def scores(cases, score: str):
    return cases.skill().set_index("forecast")[score]


def gain(cases, name: str, against: str, score: str) -> str:
    gap = cases.compare(name, against, score=score).iloc[0]
    return f"{gap.difference:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})"


def against_plume(made: dict, observed: xr.DataArray, issues: str) -> Iterator[tuple[str, ...]]:
    """The scores at leads 1 to 8, on the cases that all three models forecast."""
    cases = ek.match(made, observed, issues=issues, leads="1-8")
    for score in ("crps", "mse", "rpss"):
        found = scores(cases, score)
        yield score.upper(), *(f"{found[name]:.3f}" for name in ("plume", *OURS))
    yield "CRPS minus the plume's", "", *(gain(cases, name, "plume", "crps") for name in OURS)

    def cover(name: str, leads: str) -> str:
        own = ek.match({name: made[name]}, observed, issues=issues, leads=leads)
        return f"{100 * coverage(own):.0f}"

    covers = [", ".join(cover(name, leads) for leads in LEAD_GROUPS) for name in OURS]
    yield f"90% ranges cover, in %, at leads {', '.join(LEAD_GROUPS)}", "", *covers


def lateness(made: dict, oni: xr.DataArray) -> Iterator[tuple[str, ...]]:
    """What a late ERSST costs at leads 0 to 2, and whether the ranges allow for it."""
    ratios, covers = [], []
    for name in OURS:
        late = from_weeks(name, ISSUES)
        both = ek.match({"late": late, "on time": made[name]}, oni, issues=ISSUES, leads="0-2")
        crps = scores(both, "crps")
        ratios.append(f"{crps['late'] / crps['on time']:.2f}")
        covers.append(f"{100 * coverage(ek.match({name: late}, oni, leads='0-2')):.0f}")
    yield "CRPS at leads 0-2 with ERSST three months late, over that on time", "", *ratios
    yield "90% ranges then cover, in %", "", *covers


def study(made: dict, data: Path) -> Iterator[tuple[str, ...]]:
    """Test B: the three phases on the plume study's cases, beside both agencies' forecasts."""
    tenths = ek.read_series(data / "observed/cpc/oni_v5_tenths.csv")
    issued = {"official": ek.load("cpc"), "objective": ek.load("iri")}
    cases = ek.match(made | issued, tenths, issues=STUDY)
    rpss, others = scores(cases, "rpss"), ("official", "objective", "plume")
    gains = [f"minus {name} {gain(cases, 'consolidated', name, 'rpss')}" for name in others]
    yield (
        f"B. RPSS, {scores(cases, 'n').iloc[0]:,} cases",
        "; ".join(f"{name} {rpss[name]:.3f}" for name in others),
        "; ".join([f"**{rpss['consolidated']:.3f}**", *gains]),
    )
    b = cases.confidence().set_index("forecast")
    ours = b.loc["consolidated"]
    yield (
        "B. Calibration",
        "; ".join(f"{name} b {b.temperature[name]:.2f}" for name in ("objective", "plume")),
        f"b **{ours.temperature:.2f}** ({ours.low:.2f} to {ours.high:.2f})",
    )


def show(header: str, *table: tuple[str, ...]) -> None:
    print(f"\n| {header} |\n{'|---' * (header.count('|') + 1)}|")
    for row in table:
        print(f"| {' | '.join(row)} |", flush=True)


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--grid", type=Path)
    return parser.parse_args()


def main() -> None:
    given = arguments(__doc__)
    warnings.simplefilter("ignore", ek.DataNote)
    columns = " | `plume` | `multivariate` | `consolidated`"
    oni = ek.read_series(given.data / "observed/cpc/oni_v5_toAMJ2026.ascii.txt")
    with store(given.data, given.grid):
        made = hindcasts("2003-01:2026-04")
        show(f"ONI, {ISSUES}{columns}", *against_plume(made, oni, ISSUES), *lateness(made, oni))
        show(f"ONI, {LATER}{columns}", *against_plume(made, oni, LATER))
        relative = hindcasts(ISSUES, "roni")
        show(f"RONI, {ISSUES}{columns}", *against_plume(relative, ek.load("roni"), ISSUES))
        show("Test | Baselines | ensokit (95% interval)", *study(made, given.data))


if __name__ == "__main__":
    main()
