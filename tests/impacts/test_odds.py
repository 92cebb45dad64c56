import numpy as np
import pytest
import xarray as xr
from scipy import stats

import ensokit as ek
from ensokit.core.description import labelled

TERCILES = ["below", "normal", "above"]


@pytest.fixture
def odds(oni):
    def first_row(outcome, forecast, **settings):
        settings = {"season": "DJF", "test_years": "2019"} | settings
        return ek.enso_impacts(outcome, oni, forecast=forecast, **settings).tables()["odds"]

    return first_row


def test_odds_recover_a_known_gaussian_link(yearly, winters, said, odds):
    table = odds(yearly(-0.7, places=300), said(1.0, 0.8), below=-0.5).query("year == 2020")
    mean = -0.7 * (1.0 - winters.mean()) / winters.std()
    truth = stats.norm(mean, np.sqrt(0.51 + 0.49 * (0.8 / winters.std()) ** 2))
    assert table["below"].mean() == pytest.approx(truth.cdf(stats.norm.ppf(1 / 3)), abs=0.04)
    assert table["below_chance"].mean() == pytest.approx(truth.cdf(-0.5), abs=0.04)
    assert truth.cdf(table[["low", "high"]]).mean(0) == pytest.approx([0.05, 0.95], abs=0.02)
    assert table[TERCILES].sum(axis=1).values == pytest.approx(1)


def test_a_vaguer_forecast_gives_vaguer_odds(monthly_rain, said, odds):
    sharp, vague = (odds(monthly_rain, said(1.0, sd))["below"][0] for sd in (0.1, 1.5))
    assert sharp > vague > 1 / 3


def test_the_response_stops_at_the_edge_of_the_record(monthly_rain, oni, said, odds):
    strong, absurd = (odds(monthly_rain, said(mean, 0.05)).iloc[0] for mean in (3.0, 4.5))
    assert strong["median"] == absurd["median"]
    assert absurd["low"] <= strong["low"] < strong["high"] < absurd["high"]
    assert strong["beyond_record"] == 1
    assert strong["low"] >= 0
    found = ek.enso_impacts(monthly_rain, oni, season="DJF", forecast=said(3.0), test_years="2019")
    assert "beyond anything in this record" in found.findings()["limits"]


def test_noise_gives_no_discovery_no_skill_and_even_odds(yearly, oni, said):
    found = ek.enso_impacts(yearly(0, places=400)[:-1], oni, season="DJF", forecast=said(2.0))
    assert not found.significant.any()
    assert found.summary().startswith("No link shows")
    assert "odds beat" not in found.summary()
    assert (abs(found.tables()["odds"]["below"] - 1 / 3) < 1e-9).mean() > 0.99


def test_a_trend_alone_is_no_skill(yearly, oni, said):
    warming = yearly(0, seed=3) + 0.1 * np.arange(70)[:, None]
    found = ek.enso_impacts(warming, oni, season="DJF", forecast=said(2.0))
    assert "this method gave climatology's odds" in found.findings()["trust"]
    assert found.tables()["odds"]["median"].iloc[-1] == pytest.approx(7, abs=0.6)


def test_with_the_trend_left_in_the_odds_follow_recent_years(yearly, said, odds):
    warming = yearly(0, seed=3) + 0.1 * np.arange(70)[:, None]
    assert odds(warming, said(0.0), detrend=False)["above"].iloc[0] > 0.6


def test_members_and_chances_of_strengths_give_the_gaussians_odds(monthly_rain, said, odds):
    gaussian = said(1.2, 0.4)
    draws = xr.DataArray(stats.norm.ppf((np.arange(200) + 0.5) / 200), dims="member")
    members = ek.as_forecast(gaussian["mean"] + 0.4 * draws, target_index="oni")
    strengths = ek.as_forecast(ek.probabilities(gaussian, ek.STRENGTH), target_index="oni")
    expected = odds(monthly_rain, gaussian)["below"][0]
    for forecast in (members, strengths):
        assert odds(monthly_rain, forecast)["below"][0] == pytest.approx(expected, abs=0.02)


def test_a_forecast_needs_a_distribution(monthly_rain, said, odds):
    with pytest.raises(ek.InputError, match="no distribution"):
        odds(monthly_rain, said(1.0).drop_vars("sd"))


def test_an_old_forecast_knows_nothing_of_later_years(monthly_rain, said, odds):
    then = said(2.0, issue="1997-10")
    spoilt = monthly_rain.where(monthly_rain["time"] < np.datetime64("1997-10"), 5000.0)
    assert odds(monthly_rain, then).equals(odds(spoilt, then))


def test_an_old_forecast_is_called_old(monthly_rain, oni, said):
    found = ek.enso_impacts(monthly_rain, oni, season="DJF", forecast=said(1), test_years="2019")
    assert found.findings()["status"].startswith("Not current")


def test_a_harvest_after_its_winter_uses_the_observed_index(yearly, winters, said, odds):
    table = odds(yearly(-0.7), said(-1.0, issue="2016-06")).set_index("year")
    assert table["index"].tolist() == pytest.approx([winters[2016 - 1950], -1.0])


def test_a_dry_season_has_a_relation_but_no_odds(monthly_rain, oni, said):
    found = ek.enso_impacts(
        labelled(monthly_rain / 100, units="mm"), oni, season="DJF", forecast=said(1.0)
    )
    assert found.correlation.item() < -0.3
    assert found.tables()["odds"].empty
    assert found.tables()["skill"].empty
    assert "too dry" in found.findings()["answer"]


def test_zeros_keep_their_own_share(yearly, said, odds):
    row = odds(
        yearly(0.0, seed=5)[:-1].clip(0.3) - 0.3, said(0.0), below=0, above=0, test_years="2018"
    ).iloc[0]
    zeros = (yearly(0.0, seed=5)[:-1] <= 0.3).mean().item()
    assert (row["below"], row["low"]) == (0, 0)
    assert row["below_chance"] == 0
    assert row["above_chance"] == pytest.approx(1 - zeros, abs=0.01)


def test_an_amount_needs_to_be_a_total_or_a_mean(monthly_rain, said, odds):
    with pytest.raises(ek.InputError, match="total or its mean"):
        odds(monthly_rain.drop_attrs(), said(1.0), below=200)


def test_a_list_of_bad_years(oni, winters, said):
    bad = [int(year) for year in np.arange(1950, 2020)[winters > 0.9]]
    with pytest.raises(ek.InputError, match="period="):
        ek.enso_impacts(bad, oni, season="DJF")
    found = ek.enso_impacts(bad, oni, season="DJF", period="1950:2019", forecast=said(2.0))
    assert found.tables()["composites"]["above"].tolist() == [0, 0, len(bad)]
    assert found.tables()["odds"]["above"].iloc[-1] > 0.5
    assert found.summary().startswith("Years on the list are more common with El Niño")


def test_an_sd_of_months_is_not_taken_for_a_seasons(monthly_rain, odds):
    means = xr.DataArray(np.ones((1, 9)), {"issue": ["2019-10"], "lead": np.arange(9)})
    monthly = ek.as_forecast(xr.Dataset({"mean": means, "sd": 0.3}), target_index="nino34")
    with pytest.raises(ek.InputError, match="sd is of single months"):
        odds(monthly_rain, monthly)


def test_one_place_has_tilted_odds_just_where_it_is_told_of_a_link(oni, said):
    index = oni.sel(time=slice("1950", "2018"))
    told = []
    for seed in range(12):  # links near the edge of significance
        flow = np.random.default_rng(seed).normal(size=index.size) + 0.16 * index.values
        flow = xr.DataArray(flow, {"time": index["time"]})
        found = ek.enso_impacts(flow, oni, forecast=said(2.0), test_years="2018")
        tilted = (abs(found.chance_enso - 1 / 3) > 1e-9).any(["coming", "tercile"])
        assert not (tilted & ~found.significant).any()
        assert ("No link shows" in found.findings()["answer"]) != found.significant.all()
        told += [(tilted == found.significant).values]
    assert np.mean(told) > 0.9


def test_a_field_tells_of_the_places_that_lean_on_others(yearly, oni, said):
    values = yearly(np.linspace(0, 0.7, 60), places=60)
    found = ek.enso_impacts(values, oni, season="DJF", forecast=said(2.0), test_years="2019")
    leaning = found.to_pandas().query("link != 0 and not significant")
    assert len(leaning)
    assert f"a little in {len(leaning)} more" in found.findings()["years"]


def test_a_bare_mean_is_called_one(monthly_rain, oni, said):
    bare = monthly_rain.drop_attrs().rename("flow")
    found = ek.enso_impacts(bare, oni, season="DJF", forecast=said(1.0), test_years="2019")
    assert "as the mean of its months" in found.findings()["odds"]


def test_the_limit_counts_only_places_with_values(yearly, oni, monkeypatch):
    monkeypatch.setattr("ensokit.impacts.aggregation.MAX_VALUES", 3 * 70)
    values = yearly(0.5, places=6)
    with pytest.raises(ek.InputError, match="6 places over 70 years"):
        ek.enso_impacts(values, oni, season="DJF")
    land = values.where(values["place"] < "p3")
    assert ek.enso_impacts(land, oni, season="DJF", test_years="2019").n.size == 3


@pytest.mark.parametrize("sd", [0.3, ("lead", np.full(12, 0.3))])
def test_one_sd_in_a_file_stands_for_every_forecast(tmp_path, monthly_rain, said, odds, sd):
    file = xr.Dataset({"mean": said(1.0)["mean"].reset_coords(drop=True), "sd": sd})
    file.assign_attrs(index="oni").to_netcdf(tmp_path / "own.nc")
    read = ek.read_forecast(tmp_path / "own.nc")
    assert odds(monthly_rain, read).equals(odds(monthly_rain, said(1.0, 0.3)))


def test_a_column_of_0_and_1_is_a_list_of_years(oni, winters, said):
    years = np.arange(1950, 2020)
    flags = xr.DataArray(1.0 * (winters > 0.9), {"year": years})
    settings = {"season": "DJF", "period": "1950:2019", "forecast": said(2.0), "test_years": "2019"}
    found, listed = (
        ek.enso_impacts(bad, oni, **settings) for bad in (flags, years[winters > 0.9].tolist())
    )
    assert found.findings()["odds"] == listed.findings()["odds"]


def test_the_issue_of_january_1970_sees_no_later_year():
    rng = np.random.default_rng(0)
    oni = ek.oni(ek.load("nino34_long")).sel(time=slice("1920", "2019"))
    is_later = oni["time"].values >= np.datetime64("1970-01")
    noise = oni.copy(data=rng.normal(100, 10, oni.size)).drop_attrs().rename("rain")
    cases = {"issue": ["1970-01"], "lead": range(12)}
    said = xr.Dataset({"mean": xr.DataArray(np.full((1, 12), 2.0), cases), "sd": 0.3})
    said = ek.as_forecast(said, target_index="oni")
    weak = noise + 1.4 * oni.values
    futures = [weak, weak + 30 * oni.values * is_later, noise.where(is_later, weak)]
    odds = [ek.enso_impacts(one, oni, season="SON", forecast=said).chance for one in futures]
    np.testing.assert_allclose(odds[0], odds[1])
    np.testing.assert_allclose(odds[0], odds[2])
