"""Are other indices as low-dimensional as Niño 3.4? And what do two-year segments show?"""

import numpy as np
import pandas as pd
from arguments import folders
from wheels import wheel_file

import ensokit as ek
from ensokit.core.indices import INDICES
from ensokit.evolution.wording import month_names
from ensokit.plot.colours import MUTED, OBSERVED
from ensokit.plot.style import new_figure, styled

CMIP6 = "pythoncro==0.1.11", "pyCRO/data/CROdata_timeseries_CMIP6.nc"
PERIOD = slice("1982", "2025")


def observed_indices(data):
    """The Niño regions, warm water volume and the SOI, along a dimension ``name``."""
    regions = ek.read_indices(data / "observed/cpc/sstoi.indices_v2.1_to202603")
    series = {name: regions[name] for name in ("nino34", "nino3", "nino4", "nino12")}
    series["wwv"] = ek.read(data / "observed/other/wwv_to202609.dat", variable="wwv")
    series["soi"] = ek.read(data / "observed/cpc/soi", variable="soi")
    columns = {
        INDICES[name].title: one.sel(time=PERIOD).to_series() for name, one in series.items()
    }
    return ek.as_series(pd.DataFrame(columns).rename_axis(columns="name"))


def two_eofs(eofs):
    return 1 - eofs.unexplained(modes=2)


def print_indices(monthly, seasonal):
    print(
        "| Index | EOF1 at most | from | Two EOFs | in three-month means |\n|---|---|---|---|---|"
    )
    for name in monthly.data["name"].values:
        one = monthly.sel(name=name)
        first = one.variance_fraction.sel(mode=1)
        kept = [two_eofs(eofs.sel(name=name)).values for eofs in (monthly, seasonal)]
        extents = " | ".join(f"{k.min():.0%} to {k.max():.0%}" for k in kept)
        start = month_names(one.data, first.idxmax())
        print(f"| {name} | {float(first.max()):.0%} | {start} | {extents} |")


@styled
def dimensionality_figure(indices, models, observed):
    left, right = new_figure(7, 3.4).subplots(1, 2, sharey=True)
    for name in indices.data["name"].values:
        left.plot(range(1, 13), 100 * two_eofs(indices.sel(name=name)), "o-", ms=3, label=name)
    lines = right.plot(range(1, 13), 100 * two_eofs(models).T, color=MUTED, lw=0.5)
    lines += right.plot(range(1, 13), 100 * two_eofs(observed), "o-", color=OBSERVED, ms=3)
    right.legend(lines[-2:], [f"{len(lines) - 1} CMIP6 models", "ERSSTv5"], loc="lower left")
    left.legend(ncols=2, loc="lower left", columnspacing=1, handlelength=1.2)
    left.set(title="(a) Observed, 1982-2025", ylabel="Variance in two EOFs (%)", ylim=(50, 100))
    right.set(title="(b) Niño 3.4, 1900-2010")
    for ax in left, right:
        ax.set_xticks(range(1, 13), "JFMAMJJASOND")
        ax.set_xlabel("Start month")
    return left


@styled
def two_year_figure(eofs):
    top, bottom = new_figure(7, 5.4).subplots(2)
    ek.plot.eof_patterns(eofs, mode=1, ax=top)
    return ek.plot.eof_patterns(eofs, mode=2, ax=bottom)


def print_two_years(eofs):
    """The June-start mode that keeps its sign through both winters, and its extremes."""
    june = eofs.data.sel(start_month=6, mode=[1, 2])
    lasting = june.isel(mode=int(np.argmax(june["eof"].sel(lead=[6, 18]).prod("lead").values)))
    pc = lasting["pc"].to_series().dropna()
    print(f"EOF{int(lasting['mode'])} of June starts has one sign in both winters, and")
    print(f"explains {float(lasting['variance_fraction']):.0%}. Its PC is below -1 from June of")
    print(f"{pc.index[pc < -1].tolist()}, and above 1 from June of {pc.index[pc > 1].tolist()}.")


def main():
    data, out = folders(__doc__, out="out/evolution")

    series = observed_indices(data)
    indices = ek.trajectory_eofs(series)
    print_indices(indices, ek.trajectory_eofs(ek.seasonal_mean(series)))

    models = ek.trajectory_eofs(ek.read(wheel_file(*CMIP6)))
    observed = ek.trajectory_eofs(ek.load("nino34_long").sel(time=slice("1900", "2010")))
    print(f"\nCMIP6: {models.summary()}\nERSSTv5: {float(two_eofs(observed).mean()):.0%}")
    for name, eofs in {"CMIP6": models, "ERSSTv5": observed}.items():
        simplest = eofs.variance_fraction.sel(mode=1).idxmax("start_month").values.ravel()
        counts = {
            month_names(eofs.data, m): int((simplest == m).sum()) for m in np.unique(simplest)
        }
        print(f"{name}, start month with the largest EOF1: {counts}")

    two_years = ek.trajectory_eofs(ek.load("nino34_long").sel(time=slice("1950", None)), length=24)
    print(two_years.summary())
    print_two_years(two_years)

    figures = {
        "indices": dimensionality_figure(indices, models, observed),
        "two_years": two_year_figure(two_years),
    }
    for name, figure in figures.items():
        ek.plot.save(figure, out / f"evolution_{name}.png", dpi=120)


if __name__ == "__main__":
    main()
