import shutil

import agency_files
import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.errors import collect_notes
from ensokit.forecasting.models.multivariate import left_out
from ensokit.forecasting.observations import as_observations
from ensokit.indices.anomalies import RONI_FACTORS
from ensokit.indices.modes import MODES
from ensokit.workflows.forecast_data import forecast_data, tropical_mean

ISSUE = np.datetime64("2015-06")


@pytest.fixture
def with_grid(synthetic_store, little_built_in, tmp_path, monkeypatch):
    """Make the store a new copy of the synthetic one, with this grid."""

    def store(sst, name="grid"):
        shutil.copytree(synthetic_store, tmp_path / name)
        monkeypatch.setenv("ENSOKIT_HOME", str(tmp_path / name))
        (tmp_path / "sst.nc").write_bytes(agency_files.psl_grid(sst))
        ek.run_data_import(tmp_path / "sst.nc", as_="ersst_grid")

    with collect_notes():
        yield store


def newest(model, issue=None, index=None):
    observations = as_observations(*forecast_data([model], index=index))
    return observations.as_of(issue or observations.possible_issues(model)[-1])


def test_the_grid_is_used_with_no_option_and_its_future_moves_no_forecast(with_grid):
    sst = agency_files.sst_grid()
    made = {}
    for name, first in {"honest": "2030", "future": ISSUE, "past": ISSUE - 1}.items():
        with_grid(sst.where((sst.time < np.datetime64(first)) | (sst.lon > 80), sst + 1), name)
        made[name] = ek.run_hindcast("consolidated", issues="2015-06:2015-06").forecast()
    xr.testing.assert_identical(made["honest"], made["future"])
    assert abs(made["honest"]["mean"] - made["past"]["mean"]).max() > 0.005


def test_published_indices_stand_in_once_the_grid_has_ended(with_grid):
    with_grid(agency_files.sst_grid().sel(time=slice(None, "2015-12")))
    model = ek.Multivariate()
    early, late = newest(model, months.ordinal("2015-06")), newest(model)
    assert {*MODES, "tropics"} <= set(model.fit(early).predictors)
    assert list(left_out(early)) == ["dmi", "tna_psl"]
    assert {"dmi", "tna_psl", "tropics"} <= set(model.fit(late).predictors)
    assert left_out(late) == dict.fromkeys(MODES, "ends in December 2015")


@pytest.mark.parametrize("grid_ends", [None, "2005-12"])
def test_the_two_indices_give_the_tropical_mean_where_the_grid_does_not(grid_ends):
    sst = ek.load("nino34")
    cycle = np.cos(2 * np.pi * sst["time.month"] / 12)
    warming = np.linspace(-0.5, 0.5, sst.size) + 0.1 * np.sin(np.arange(sst.size))
    relative = (sst - 27 - cycle - warming) * np.array(RONI_FACTORS)[sst["time.month"] - 1]
    found = xr.Dataset({"nino34": sst, "rnino34": relative})
    truth = 26 + 0.3 * cycle + warming
    if grid_ends:
        found["tropics"] = truth.sel(time=slice(grid_ends))
    error = tropical_mean(found) - truth
    assert error.groupby("time.month").std(skipna=False).max() < 1e-9
    assert not grid_ends or abs(error).max() < 1e-9


def test_importing_a_grid_leaves_its_modes_ready(with_grid, monkeypatch):
    with_grid(agency_files.sst_grid())
    monkeypatch.delattr("ensokit.workflows.forecast_data.sst_modes")
    assert set(MODES) <= set(forecast_data([ek.Multivariate()]).observed)


def test_a_stored_source_comes_as_late_as_it_says(synthetic):
    past = newest(ek.Multivariate(), months.ordinal("2015-06"))
    late = dict(zip(past.names, past.months_late, strict=True))
    assert (late["dmi"], late["soi"], late["wwv_anom"]) == (2, 0, 0)


def test_the_real_files_start_from_october_2026(imported):
    model = ek.Consolidated()
    with collect_notes():
        past = newest(model)
    assert months.label(past.issue) == "2026-11"
    np.testing.assert_allclose(past.nowcast.mean, [1.78, 2.17, 2.55, 2.68], atol=0.05)
    assert all("EXCERPT" in source for source in past.nowcast.sources)
    seasons = model.fit(past)(past).seasonal(past)
    november = 3 * seasons.mean[seasons.leads == -1].item() - 2.55 - 2.68
    assert 2.4 < november < 3.2
