"""Save a store and one result of each kind with the installed ensokit, in the folder given.

All of it comes from the built-in record. The forecasts, the grid and the rain are synthetic.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import xarray as xr

import ensokit as ek

SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


def results(sst, oni, forecast):
    monthly = ek.anomalies(sst)
    members = ek.hindcast(
        ek.PeriodicAR(order=1),
        sst,
        split=ek.PastOnly("2000-01", "2019-12"),
        averaging=1,
        last_lead=3,
        members=4,
    )[["members"]].isel(issue=slice(5, None, 12))
    noise = np.random.default_rng(0).normal(0, 0.3, (sst.size, 2, 2))
    cells = {"time": sst["time"], "lat": [-1.0, 1.0], "lon": [200.0, 202.0]}
    grid = xr.DataArray(sst.values[:, None, None] + noise, cells, name="sst")
    cases = ek.match({"ar2": forecast, "again": forecast}, oni, leads="1-2")
    rain = xr.DataArray(
        np.random.default_rng(1).gamma(20, 5, oni.size) - 15 * oni.values,
        {"time": oni["time"]},
        name="rain",
        attrs={"units": "mm"},
    )
    ocean = monthly + xr.DataArray(
        np.random.default_rng(2).normal(0, 0.5, (sst.size, 18, 36)),
        {"time": sst["time"], "lat": np.arange(-42.5, 45, 5), "lon": np.arange(2.5, 360, 10)},
    )
    ocean.rename("sst").drop_attrs().to_netcdf("ocean.nc")
    indices = [ek.run_index("ocean.nc", kind=kind) for kind in ("modes", "diversity")]
    Path("ocean.nc").unlink()
    return [
        *indices,
        ek.run_index("oni", period="1990:2020"),
        ek.run_hindcast("ar2", issues="2011:2016", last_lead=3),
        ek.run_benchmark("ar1", issues="2011:2016", leads="3", rivals="persistence"),
        ek.run_data_list(),
        ek.yearly_trigger(forecast, oni, season="DJF", probability=0.6),
        ek.enso_impacts(
            rain, oni, season="SON", forecast=forecast, probability=0.5, issue_months="Aug"
        ),
        ek.trajectory_eofs(monthly),
        ek.fit_autoregression(monthly),
        ek.monte_carlo(monthly, runs=100),
        ek.evolution_study(monthly, runs=100),
        ek.trajectory_maps(grid),
        cases,
        ek.trigger(forecast, oni, event="el_nino", probability=0.5, leads="1-2"),
        ek.diagnose(members, monthly),
        ek.correct(members, monthly),
        ek.fit_correction(members, monthly),
        ek.outlook(sst, issue="2015-06", model="ar2"),
    ]


def fill_store(folder, oni, forecast):
    rows = [
        f"  {SEASONS[time.month - 1]} {time.year}  27.00 {value:6.2f}"
        for time, value in oni.to_series().items()
    ]
    Path("oni.txt").write_text("\n".join([" SEAS  YR   TOTAL   ANOM", *rows, ""]))
    table = forecast["probability"].sel(lead=[1, 2]).to_series().unstack().round(3).reset_index()
    table.head(24).assign(lead=lambda rows: rows["lead"] + 0.5).to_csv("iri.csv", index=False)
    table[24:26].assign(lead=lambda rows: rows["lead"] + 0.5).to_csv("typo.csv", index=False)
    environment = os.environ | {"ENSOKIT_HOME": "store"}
    for arguments in ("import oni.txt", "import iri.csv typo.csv --as iri", "withdraw typo.csv"):
        subprocess.run(["ensokit", "data", *arguments.split()], env=environment, check=True)
    for name in ("oni.txt", "iri.csv", "typo.csv"):
        Path(name).unlink()
    shutil.rmtree("store/cache")
    Path("store/lock").unlink(missing_ok=True)
    manifest = Path("store/manifest.jsonl")
    manifest.write_text(manifest.read_text().replace(f"{folder}/", ""))


def main():
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    os.chdir(folder)
    sst = ek.load("nino34").sel(time=slice("1980", "2021"))
    oni = ek.load("oni").sel(time=slice("1970", "2021"))
    split = ek.PastOnly("2008-01", "2019-12")
    forecast = ek.hindcast(ek.PeriodicAR(order=2), sst, split=split, last_lead=2)
    for result in results(sst, oni, forecast):
        name = type(result).__name__
        result.to_netcdf(f"{name}.nc")
        result.to_pandas().head(20).to_csv(f"{name}.csv", index=False)
    fill_store(folder, oni, forecast)


if __name__ == "__main__":
    main()
