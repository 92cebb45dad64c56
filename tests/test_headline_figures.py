"""The README's figures and one whole outlook, from the real data, to their last stated digit."""

from functools import partial

import pytest

import ensokit as ek


def approx(expected, digits):
    return pytest.approx(expected, abs=0.51 * 10**-digits)


def test_two_patterns_hold_most_of_the_variance(imported):
    sst = ek.load("oisst_reynolds").sel(time=slice("1982-01", "2019-06"))
    share = ek.trajectory_eofs(sst).variance_fraction.isel(mode=[0, 1]).sum("mode")
    assert [share.min(), share.max()] == approx([0.94, 0.96], 2)


def test_the_forecasters_and_the_model_average(imported):
    cases = ek.run_verify("cpc", "iri", obs="oni_tenths@ERSSTv5", issues="2013-08:2025-04")
    skill = cases.skill()
    assert skill["n"].tolist() == [1126, 1126]
    assert skill["rpss"].tolist() == approx([0.503, 0.538], 3)


def test_the_forecasts_and_the_plume(gridded):
    names = "plume", "multivariate", "consolidated"
    run = partial(ek.run_hindcast, issues="2003-01:2026-04", without="nmme")
    forecasts = {name: run(name).forecast() for name in names}
    oni = ek.load("oni", vintage="ERSSTv5")
    pinned = {
        "2003-01:2020-12": [0.2825, 0.2632, 0.2559],
        "2021-01:2026-04": [0.21865, 0.3036, 0.21515],
    }
    for issues, crps in pinned.items():
        skill = ek.match(forecasts, oni, issues=issues, leads="1-8").skill()
        assert skill["crps"].tolist() == approx(crps, 4)


def test_the_forecasts_with_an_ensemble(gridded):
    oni = ek.load("oni", vintage="ERSSTv5")
    seas5 = ek.run_hindcast("consolidated", issues="2003-01:2026-04", add="seas5", without="nmme")
    assert ek.match(seas5.forecast(), oni, leads="1-4").skill()["crps"].item() == approx(0.1692, 4)
    nmme = ek.run_hindcast("consolidated", issues="2003-01:2025-06").forecast()
    junes = nmme.isel(issue=slice(5, None, 12))
    assert ek.match(junes, oni, leads="1-8").skill()["crps"].item() == approx(0.2485, 4)


def test_the_odds_of_countries_rain(shared):
    rain = ek.read_outcome(shared.parent / "impacts/GPCC_country_precip_monthly_1900-2019.nc")
    oni = ek.read(shared / "observed/cpc/oni_v5_tenths.csv")
    found = ek.enso_impacts(rain, oni, period="1950:2019", test_years="1981:2019", detrend=False)
    pooled = found.tables()["skill"].query("place == 'all' and season == 'all'").set_index("method")
    assert pooled.loc[["ensokit", "counts"], "rpss"].tolist() == approx([0.026, 0.006], 3)


@pytest.mark.parametrize(
    ("file", "skill"),
    [
        ("world/ons_river_flow_1931-2019.nc", [-0.001, 0.276, 0.155]),
        ("impacts/GPCC_country_precip_monthly_1900-2019.nc", [0.024, 0.025, 0.021]),
    ],
)
def test_the_odds_from_everything_known(shared, gridded, file, skill):
    years = {"period": "1950:2019", "test_years": "1981:2019"}
    found = ek.run_impacts(shared.parent / file, leads="1,3", **years)
    assert found.pooled_rpss.sel({"tested": "all", "method": "ensokit"}).values == approx(skill, 3)


def test_the_realtime_track_tells_the_plume_from_climatology(imported):
    board = ek.run_benchmark(track="realtime", reference="climatology", rivals="plume")
    plume = board.to_pandas().query("leads == 'all'").set_index("entrant").loc["plume"]
    assert plume[["rmse", "ratio"]].tolist() == approx([0.412, 0.475], 3)
    assert plume["verdict"] == plume["correlation_verdict"] == "ahead"


def test_the_outlook_of_november_2026(gridded):
    outlook = ek.best_outlook(issue="2026-11")
    found = outlook.data.sel(lead=[0, 2, 4, 6, 8])
    assert (outlook.settings.model, outlook.settings.plume_issue) == ("consolidated", "2026-10")
    assert outlook.present.value == approx(2.493, 3)
    assert found["mean"].values == approx([2.894, 2.886, 2.030, 1.0744, 0.302], 3)
    assert found["sd"].values == approx([0.1934, 0.402, 0.448, 0.539, 0.727], 3)
    assert found["plume_mean"].values[1:] == approx([2.9345, 2.131, 1.2844, 0.580], 3)
    assert found["statistical_mean"].values == approx([2.850, 2.7274, 1.7426, 0.615, -0.244], 3)
    assert found["other_mean"].values == approx([2.447, 2.4394, 1.603, 0.626, -0.135], 3)
    assert found["rpss"].values == approx([0.804, 0.753, 0.5684, 0.3385, 0.067], 3)
    assert found["episode"].values == approx([0.48, 1.00], 2)
    assert found["peak"].sel(phase="el_nino", level=0.5).item() == approx(3.02, 2)
