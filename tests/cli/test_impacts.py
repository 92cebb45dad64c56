import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

COLUMNS = {
    "relation": "place season n correlation slope p_value significant",
    "composites": "place season phase below normal above",
    "skill": "place season method lead n rpss low high",
    "odds": "place season year below normal above",
}
QUICK = "--season", "DJF", "--test-years", "2010:2019"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A grid in GPCP's layout, which El Niño dries in the south; and past forecasts of ONI."""
    folder, oni = tmp_path_factory.mktemp("impacts"), ek.load("oni").sel(time=slice("1979", None))
    cells = {"lat": np.arange(-21.25, -10, 2.5), "lon": np.arange(1.25, 360, 2.5)}
    noise = np.random.default_rng(0).gamma(4, 1, (oni.size, 5, 144))
    rain = xr.DataArray(noise, {"time": oni["time"].values, **cells}, name="precip")
    rain = rain * np.exp(-0.3 * oni.values[:, None, None] * (rain["lat"] < -17).values[:, None])
    rain = rain.where(rain["lon"] < 40).astype(np.float32).assign_attrs(units="mm/day")
    title = "GPCP Version 2.3 Combined Precipitation Dataset (Final)"
    rain.to_dataset().assign_attrs(title=title).to_netcdf(folder / "precip.mon.mean.nc")
    last = oni.shift(time=2).sel(time=slice("1990", "2021-10")).rename(time="issue")
    mean = last.expand_dims(lead=range(6)).drop_attrs()
    forecast = xr.Dataset({"mean": mean, "sd": xr.full_like(mean, 0.5)})
    ek.as_forecast(forecast, target_index="oni").to_netcdf(folder / "enso.nc")
    return folder / "precip.mon.mean.nc", ("--forecast", folder / "enso.nc")


def test_the_built_in_example_needs_no_file(run, home, tmp_path):
    asked = "impacts", "us_rain", "--place", "florida 4", "--season", "DJF"
    printed = run(*asked, "--probability", 0.45, "--out", tmp_path / "out")
    assert "El Niño in Dec–Feb tends to raise rain in Florida 4" in printed
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pd.read_csv(tmp_path / f"out/{name}.csv"))
    skill = pd.read_csv(tmp_path / "out/skill.csv")
    assert {"known", "3"} <= set(skill["lead"])
    assert set(skill["method"]) == {"ensokit", "counts", "climatology"}
    figures = {"years_DJF", "scatter_DJF", "odds", "skill", "reliability", "decisions"}
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} == figures
    saved = ek.Impacts.from_netcdf(tmp_path / "out/impacts.nc")
    assert saved.findings()["trigger"] in printed
    assert len(saved.tables()["years"]) == 73


def test_a_grid_gives_maps(run, files, tmp_path):
    grid, forecast = files
    printed = run("impacts", grid, *QUICK, *forecast, "--out", tmp_path)
    assert "El Niño in Dec–Feb tends to lower rain for 3" in printed
    maps = xr.load_dataset(tmp_path / "maps.nc")["correlation"].sel(season="DJF")
    assert maps.sel(lat=-18.75, lon=31.25) < -0.4
    assert maps.sel(lon=101.25).isnull().all()
    assert len(list(tmp_path.glob("map_*_DJF.png"))) == 3


def test_stored_rain_at_a_point(run, files, home):
    grid, forecast = files
    asked = "impacts", "rain", "--at", "17.8S,31.0E", *QUICK, *forecast
    assert "ensokit data update rain" in run(*asked, status=1)
    run("data", "import", grid)
    found = json.loads(run(*asked, "--json").partition("\nNote")[0])
    first = found["tables"]["years"][0]
    cell = xr.load_dataarray(grid).sel(lat=-18.75, lon=31.25, time=slice("1979-12", "1980-02"))
    assert (first["place"], first["year"]) == ("18.75S 31.25E", 1980)
    assert first["value"] == pytest.approx(cell.values @ [31, 31, 29])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--at", "40N,31E"), "outside the grid"),
        (("--at", "17S,100E"), "has no values"),
        (("--at", "Harare"), "not a point"),
        (("--place", "Harare"), "there is no Harare for --place"),
        (("--issue", "1985-01"), "the forecast has 1990-01 to 2021-10"),
        (("--leads", "9"), "have leads 0 to 5"),
        (("--period", "2015:2019"), "needs 20 years"),
    ],
)
def test_refusals_name_the_remedy(run, files, options, message):
    grid, forecast = files
    assert message in run("impacts", grid, *forecast, *options, status=1)
