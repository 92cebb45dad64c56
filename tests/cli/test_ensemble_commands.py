import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.alignment import at_targets
from ensokit.ensembles.members import AXES
from ensokit.io.ensembles import read_ensemble
from ensokit.io.read import read_series
from ensokit.plot.diagnosis import diagnosis_figures

# Computed independently of ensokit: EMD, raw MSE and corrected MSE of the June starts, 1991-2020.
REFERENCE = pd.DataFrame.from_dict(
    {
        "COLA-RSMAS-CCSM4": (0.55, 0.370, 0.306),
        "COLA-RSMAS-CESM1": (1.19, 0.456, 0.245),
        "CanESM5": (1.02, 0.325, 0.278),
        "GEM5.2-NEMO": (0.67, 0.280, 0.253),
        "GFDL-SPEAR": (0.33, 0.367, 0.414),
        "NASA-GEOSS2S": (1.33, 0.490, 0.194),
        "NCEP-CFSv2": (0.50, 0.212, 0.199),
    },
    "index",
    columns=["emd", "mse_raw", "mse_corrected"],
)


@pytest.fixture
def obs(shared):
    return shared / "observed/cpc/ersst5.nino.mth.91-20.ascii"


@pytest.fixture
def nmme(shared, obs):
    path = shared / "ensembles/nmme_june_starts.nc"
    return path, "--variable", "ssta", "--obs", obs, "--issues", "1991-06:2020-06"


def test_diagnose_reproduces_the_reference(run, nmme, tmp_path):
    printed = run("diagnose", *nmme, "--leads", "0-8", "--out", tmp_path, "--no-figures")
    table = pd.read_csv(tmp_path / "fidelity.csv", index_col="model")
    assert table["emd"].to_dict() == pytest.approx(REFERENCE["emd"].to_dict(), abs=0.006)
    skill = pd.read_csv(tmp_path / "skill.csv", index_col="model")
    assert skill["mse"].to_dict() == pytest.approx(table["mse"].to_dict())
    assert "1950-01 to 2026-06" in printed


def test_correct_reproduces_the_reference_and_its_file_reads_back(run, nmme, obs, tmp_path):
    run("correct", *nmme, "--out", tmp_path, "--no-figures")
    table = pd.read_csv(tmp_path / "gain.csv", index_col="model")
    for column in ("mse_raw", "mse_corrected"):
        assert table[column].to_dict() == pytest.approx(REFERENCE[column].to_dict(), abs=0.0015)
    corrected = read_ensemble(tmp_path / "corrected.nc")
    assert (corrected.provenance, corrected.quantity) == ("cross-validated", "anomaly")
    full = corrected["members"].mean("member") + corrected["climatology"]
    error = full - at_targets(read_series(obs), corrected)
    mse = (error**2).mean(["issue", "lead"]).to_series()
    assert mse.to_dict() == pytest.approx(table["mse_corrected"].to_dict())
    run("verify", tmp_path / "corrected.nc", "--obs", obs, "--out", tmp_path, "--no-figures")
    skill = pd.read_csv(tmp_path / "skill.csv", index_col="model").query("leads == 'all'")
    assert skill["mse"].to_dict() == pytest.approx(table["mse_corrected"].to_dict())


@pytest.mark.parametrize("name", ["c3s_seas5_all_starts", "c3s_cfsv2_all_starts"])
def test_standardised_files_run_for_every_start_month_and_never_in_celsius(
    run, shared, obs, tmp_path, name
):
    arguments = shared / f"ensembles/{name}.nc", "--obs", obs, "--out", tmp_path, "--no-figures"
    printed = run("diagnose", *arguments) + run("correct", *arguments)
    assert pd.read_csv(tmp_path / "fidelity.csv").dropna()["start_month"].tolist() == [
        *range(1, 13)
    ]
    corrected = read_ensemble(tmp_path / "corrected.nc")
    assert corrected["members"].notnull().any("member").all()
    assert corrected.units == "1"
    assert "standard deviations" in printed
    assert "°C" not in printed + "".join(p.read_text("utf-8") for p in tmp_path.glob("*.csv"))


def test_named_models_and_a_new_forecast(run, shared, obs, tmp_path):
    path = shared / "ensembles/c3s_seas5_all_starts.nc"
    read_ensemble(path).sel(issue=["2026-05"]).to_netcdf(tmp_path / "new.nc")
    options = "--obs", obs, "--issues", ":2024", "--out", tmp_path, "--no-figures"
    run("correct", f"SEAS5={path}", "--apply", tmp_path / "new.nc", *options)
    assert pd.read_csv(tmp_path / "gain.csv")["model"].tolist() == ["SEAS5"]
    assert pd.read_csv(tmp_path / "applied.csv")["target"].iloc[-1] == "2026-10"
    assert read_ensemble(tmp_path / "applied.nc")["members"].count() == 6 * 51


def test_a_free_running_series(run, shared, obs):
    path = shared / "observed/other/oisst_v2_nino34.nc"
    assert "0 of 12 start months" in run("diagnose", path, "--free-running", "--obs", obs)
    assert "--free-running" in run("diagnose", path, "--obs", obs, status=1)


def test_another_index_only_on_request(run, nmme, tmp_path):
    arguments = "diagnose", *nmme, "--obs-variable", "nino3"
    assert "not Niño 3;" in run(*arguments, status=1)
    assert "--any-index" in run(*arguments, status=1)
    assert "against Niño 3 on request" in run(*arguments, "--any-index")
    run("correct", *arguments[1:], "--any-index", "--out", tmp_path, "--no-figures")
    assert read_ensemble(tmp_path / "corrected.nc")["target_index"][0] == "nino3"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """June and December starts of two made-up models, with names that are hard to draw."""
    sst = ek.load("nino34")
    frame = xr.Dataset(coords={"issue": pd.date_range("1991-06", "2020-12", freq="6MS")})
    truth = at_targets(sst, frame.assign_coords(lead=range(6))).drop_attrs()
    noise = np.random.default_rng(0).normal(0, 0.4, (2, *truth.shape, 4))
    members = truth.expand_dims(model=["_mine", "$a$"]) + xr.DataArray(noise, dims=AXES)
    path = tmp_path_factory.mktemp("own") / "own.nc"
    members.rename(issue="init").rename("nino34").to_netcdf(path)
    return path


def test_a_diagnosis_is_one_result_with_its_skill_and_notes(run, own, tmp_path):
    output = run("diagnose", own, "--json", "--out", tmp_path, "--no-figures")
    printed, _ = json.JSONDecoder().raw_decode(output)
    saved = ek.Fidelity.from_netcdf(tmp_path / "fidelity.nc")
    assert set(printed["tables"]) == set(saved.tables()) >= {"skill", "rank_histogram"}
    assert saved.notes == ek.run_diagnose(own).notes != ()
    pd.testing.assert_frame_equal(saved.tables()["skill"], pd.read_csv(tmp_path / "skill.csv"))
    legend = diagnosis_figures(saved)["fig8_fidelity"][0].get_legend()
    assert {text.get_text() for text in legend.get_texts()} >= {"_mine", "$a$"}


def test_corrected_and_applied_forecasts_read_back(run, own, tmp_path):
    run("correct", own, "--apply", own, "--out", tmp_path, "--no-figures")
    result = ek.run_correct(own, apply=own)
    xr.testing.assert_equal(ek.read(tmp_path / "corrected.nc"), result.forecast)
    xr.testing.assert_equal(ek.read(tmp_path / "applied.nc"), result.applied)
    table = ek.read_forecast(tmp_path / "applied.csv").sel(model=result.applied["model"])
    np.testing.assert_allclose(table["mean"], result.applied["mean"])
    assert (table.averaging, table.quantity, table.units) == (1, "anomaly", "degC")
    assert set(table["target_index"].values) == {"nino34"}
    fitted = ek.FittedCorrection.from_netcdf(tmp_path / "correction.nc")
    xr.testing.assert_equal(fitted.apply(ek.read_ensemble(own)), result.applied)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["correct", "--leave-out", 3, "--past-only", "2005-01"], "--leave-out and --past-only"),
        (["correct", "--modes", 7], "--modes 7 must be from 1 to the number of leads, 6"),
        (["diagnose", "--rank", 7], "--rank 7 must be from 1 to the number of leads, 6"),
        (["diagnose", "--day-first"], "--day-first cannot apply"),
        (["diagnose", "--obs", "oni"], "give monthly observations"),
    ],
)
def test_what_cannot_apply_is_an_error(run, own, arguments, message):
    assert message in run(*arguments, own, status=1)


def test_a_simulation_has_no_climatology_break(run):
    options = "--free-running", "--climatology-break", "1999-01"
    assert "is for hindcasts" in run("diagnose", "nino34", *options, status=1)
