"""What ensembles add to the outlook, and whether its ranges hold.

python benchmarks/outlook_skill.py [--data ../shared/data] [--grid FILE]
"""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
import xarray as xr
from plume_skill import arguments, gain, scores, show, store

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_months, at_targets, values_at
from ensokit.forecasting.observations import as_observations
from ensokit.forecasting.prediction import Z_90
from ensokit.outlook.history import History
from ensokit.workflows.outlook import defined_data

ISSUES = "2003-01:2026-04"
JUNES = [f"{year}-06-01" for year in range(2003, 2026)]
STARTS = {"cold": (-9, -0.5), "neutral": (-0.5, 0.5), "warm": (0.5, 9), "strong": (1.5, 9)}


def hindcast(model: str = "consolidated", add: Path | str | None = None) -> xr.Dataset:
    return ek.run_hindcast(model, issues=ISSUES, add=add).forecast()


def with_ensembles(alone: xr.Dataset, oni: xr.DataArray, data: Path) -> Iterator[tuple[str, ...]]:
    usual = {"plume": hindcast("plume"), "alone": alone}

    def row(title: str, blend: xr.Dataset, leads: str, issues: object) -> tuple[str, ...]:
        made = {name: one.sel(issue=issues) for name, one in (usual | {"blend": blend}).items()}
        cases = ek.match(made, oni, leads=leads)
        crps = [f"{value:.3f}" for value in scores(cases, "crps")]
        return f"{title}, leads {leads}", *crps, gain(cases, "blend", "alone", "crps")

    seas5 = hindcast(add="seas5")
    yield row("SEAS5; 2003-01 to 2026-04", seas5, "1-4", slice(None))
    yield row("SEAS5; 2017-01 to 2026-04", seas5, "1-4", slice("2017", None))
    nmme = hindcast(add=data / "ensembles/nmme_june_starts.nc")
    yield row("NMME; June of 2003-2025", nmme, "1-8", JUNES)
    yield *row("None; 2003-01 to 2020-12", alone, "1-8", slice("2020"))[:3], "", ""


def short_ranges(alone: xr.Dataset, oni: xr.DataArray) -> Iterator[tuple[str, ...]]:
    """The rms standardised error at leads 0 to 2, by the month before the issue."""
    near = alone.sel(lead=slice(2))
    error = ((at_targets(oni, near) - near["mean"]) / near["sd"]).values
    last = at_months(ek.anomalies(ek.load("nino34")), months.ordinals(near["issue"].values) - 1)
    for name, (low, high) in STARTS.items():
        chosen = error[(last >= low) & (last < high)]
        yield name, str(len(chosen)), f"{np.sqrt(np.nanmean(chosen**2)):.2f}"


def coastal() -> Iterator[tuple[str, ...]]:
    """How often the 90% ranges of ICEN held, and how often a near-certain El Niño came."""
    rule, model = ek.find_definition("icen"), ek.Multivariate()
    observations = as_observations(*defined_data(rule, [model], None, {}))
    history = History({"multivariate": model}, observations, rule)
    index = observations.target.copy(data=rule.smoothed(observations.target.values))
    for first, last in (("1970-01", "2002-12"), ISSUES.split(":")):
        made = history.forecasts(range(months.ordinal(first), months.ordinal(last) + 1))
        made = made.sel(lead=slice(11))
        observed = at_targets(index, made)
        inside = (abs(observed - made["mean"]) <= Z_90 * made["sd"]).where(observed.notnull())
        groups = slice(0, 2), slice(3, 5), slice(6, 11)
        covers = [f"{100 * inside.sel(lead=leads).mean():.0f}" for leads in groups]
        chance = rule.categories.from_gaussian(made["mean"], made["sd"])[..., 2]
        certain = (chance > 0.99) & observed.notnull().values & (made["lead"].values >= 3)
        came = rule.categories.classify(observed.values[certain]) == 2
        yield f"{first} to {last}", ", ".join(covers), f"{came.sum()} of {came.size}"


def relative_nowcast() -> Iterator[tuple[str, ...]]:
    """The error of three months of the relative index that are estimated from Niño 3.4."""
    both = xr.Dataset({name: ek.load(name) for name in ("rnino34", "nino34")})
    end = months.ordinal("2026-01")
    truth = as_observations(both, "rnino34").as_of(end)
    late = as_observations(both, "rnino34", delays={"rnino34": timedelta(days=96)}).as_of(end)
    estimates = [late.before(issue).nowcast for issue in range(months.ordinal("1970-01"), end)]
    observed = values_at(truth.values.T, truth.start, [one.time for one in estimates])
    error = np.array([one.mean for one in estimates]) - observed[0]
    is_strong = observed[1].mean(1) > 1.5
    for name, chosen in (("All", error), ("Niño 3.4 above +1.5 °C", error[is_strong])):
        yield name, str(len(chosen)), f"{chosen.mean():+.2f}", f"{np.sqrt((chosen**2).mean()):.2f}"


def main() -> None:
    given = arguments(__doc__)
    warnings.simplefilter("ignore", ek.DataNote)
    oni = ek.read_series(given.data / "observed/cpc/oni_v5_toAMJ2026.ascii.txt")
    with store(given.data, given.grid):
        alone = hindcast()
        header = "Ensemble; issues | `plume` | Without it | With it | With minus without"
        show(header, *with_ensembles(alone, oni, given.data))
        show("Start | Issues | Rms standardised error, leads 0-2", *short_ranges(alone, oni))
        header = "ICEN, issues | 90% ranges cover, in %, at leads 0-2, 3-5, 6-11 | Over 99% came"
        show(header, *coastal())
        show("Issues | Number | Mean error, °C | Rms error, °C", *relative_nowcast())


if __name__ == "__main__":
    main()
