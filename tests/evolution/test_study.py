import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.evolution.wording import month_names

SST = ek.load("nino34_long").sel(time=slice("1979", "2019"))


@pytest.fixture(scope="module")
def study():
    return ek.evolution_study(SST, runs=50)


def test_its_parts_are_the_separate_analyses(study):
    for part, alone in [
        (study.eofs, ek.trajectory_eofs(SST)),
        (study.autoregression(1), ek.fit_autoregression(SST, order=1)),
        (study.autoregression(2), ek.fit_autoregression(SST)),
        (study.monte_carlo, ek.monte_carlo(SST, runs=50)),
    ]:
        xr.testing.assert_equal(part.data, alone.data)
        assert repr(part) == repr(alone)
    xr.testing.assert_equal(study.lag_correlation, ek.lag_correlation(SST))
    projected = ek.lag_correlation(study.eofs.reconstruct(start_month=1))
    xr.testing.assert_equal(study.projected_lag_correlation, projected)


def test_results_survive_netcdf(study, tmp_path):
    for result in study, study.eofs, study.autoregression(), study.monte_carlo:
        result.to_netcdf(tmp_path / "result.nc")
        again = type(result).from_netcdf(tmp_path / "result.nc")
        xr.testing.assert_identical(again.data, result.data)
        assert again.summary() == result.summary()
        assert again.to_pandas().equals(result.to_pandas())


def test_findings_follow_the_calendar_of_the_data(study):
    assert "is largest in December" in study.findings()["patterns"]
    later = ek.evolution_study(SST.shift(time=3), runs=50)
    assert "is largest in March" in later.findings()["patterns"]


@pytest.mark.parametrize(
    ("chosen", "words"),
    [
        ([], "no"),
        (range(1, 13), "all"),
        ([1, 11, 12], "November, December and January"),
        ([1, 2, 5, 11, 12], "May and November to February"),
    ],
)
def test_months_in_words(study, chosen, words):
    assert month_names(study.data, list(chosen)) == words


def test_seasons_are_named_and_their_smoothness_is_declared():
    with pytest.warns(ek.DataNote, match="three-month means"):
        findings = ek.evolution_study(ek.oni(ek.load("nino34_long"))[-500:], runs=50).findings()
    assert "NDJ" in findings["patterns"]
    assert "favour a higher order" in findings["autoregression"]


def test_many_series_with_one_empty(study):
    many = xr.concat([SST, SST * np.nan, -SST], "model").assign_coords(model=list("abc"))
    together = ek.evolution_study(many, runs=50)
    assert "median of 2 series" in together.summary()
    assert together.sel(model="a").findings() == study.findings()
    for name, table in together.tables().items():
        assert len(table) == 2 * len(study.tables()[name])


def test_a_plain_tables_columns_keep_their_names(tmp_path):
    sst = ek.load("nino34_long").to_series()["1980":"2010"]
    study = ek.evolution_study(pd.DataFrame({"east": sst, "west": sst**2}), runs=40)
    assert all(set(table["series"]) == {"east", "west"} for table in study.tables().values())
    study.to_netcdf(tmp_path / "study.nc")
    east = ek.EvolutionStudy.from_netcdf(tmp_path / "study.nc").sel(series="east")
    np.testing.assert_allclose(east.eofs.residual(), ek.trajectory_eofs(sst).residual(), atol=1e-12)
