import pandas as pd
import pytest
import xarray as xr

import ensokit as ek


def test_the_papers_results(run, shared, tmp_path):
    file = shared / "observed/other/oisst_v2_nino34.nc"
    printed = run("evolution", file, "--period", "1982-01:2019-06", "--out", tmp_path)
    assert "1982-01 to 2019-06" in printed
    assert "from 51%, for December starts, to 90%" in printed
    variance = pd.read_csv(tmp_path / "variance.csv").set_index(["start_month", "mode"])
    assert variance.loc[(12, 2), "fraction"] == pytest.approx(0.44, abs=0.005)
    fits = pd.read_csv(tmp_path / "autoregression.csv")
    assert {"month", "order", "noise_variance", "p_value", "significant"} <= set(fits)
    assert list(fits.query("order == 2 and significant")["month"]) == [5, 6, 7]
    test = pd.read_csv(tmp_path / "monte_carlo.csv")
    outside = test.query("mode == 1 and not low <= observed <= high")
    assert outside[["model", "start_month"]].values.tolist() == [["ar1", m] for m in (1, 11, 12)]
    assert len(list(tmp_path.glob("*.png"))) == 9
    assert ek.EvolutionStudy.from_netcdf(tmp_path / "evolution.nc").summary() in printed


def test_the_built_in_record_is_the_default(run, home, tmp_path):
    printed = run("evolution", "--runs", 40, "--length", 24, "--no-figures", "--out", tmp_path)
    assert "built-in nino34_cpc" in printed
    assert "24-month segments" in printed
    assert not list(tmp_path.glob("*.png"))


def test_a_file_of_models(run, tmp_path):
    sst = ek.load("nino34_long")[-480:]
    models = xr.concat([sst, sst.where(sst.time.dt.year != 2000)], "model")
    models.assign_coords(model=["one", "two"]).to_netcdf(tmp_path / "models.nc")
    out = tmp_path / "out"
    printed = run(
        "evolution", tmp_path / "models.nc", "--runs", 40, "--out", out, "--format", "svg"
    )
    assert "Missing months (2000-01 to 2000-12) in model two" in printed
    assert set(pd.read_csv(out / "variance.csv")["model"]) == {"one", "two"}
    assert set(pd.read_csv(out / "monte_carlo.csv")["series_model"]) == {"one", "two"}
    assert (out / "variance.svg").exists()


def test_seasonal_input(run, home):
    printed = run("evolution", "oni", "--period", "1950:2019", "--runs", 40)
    assert "DJF 1950 to NDJ 2019" in printed
    assert "overlapping three-month means" in printed


def test_a_short_record_is_one_error_that_names_the_file(run, tmp_path):
    file = tmp_path / "short.nc"
    ek.load("nino34_long")[-60:].to_netcdf(file)
    printed = run("evolution", file, status=1)
    assert printed.startswith(f"Error: {file}: the record is too short")
    assert printed.count("\n") == 1


def test_any_variable_keeps_its_name_units_and_notes(run, tmp_path):
    rain = (10 * ek.load("nino34_long")[-480:]).to_series().rename("rain")
    rain.iloc[100] = -1
    rain.to_csv(tmp_path / "rain.csv")
    options = "--units", "mm", "--missing", -1, "--runs", 40, "--no-figures", "--out", tmp_path
    assert run("evolution", tmp_path / "rain.csv", *options).startswith("rain (")
    study = ek.EvolutionStudy.from_netcdf(tmp_path / "evolution.nc")
    assert " mm " in study.findings()["reconstruction"]
    assert "Missing months" in study.notes[-1]


@pytest.mark.parametrize("option", [["--lead-convention", "one"], ["--runs", 100_001]])
def test_an_option_that_cannot_be_honoured_is_refused(run, home, option):
    assert run("evolution", *option, status=1).startswith("Error: ")
