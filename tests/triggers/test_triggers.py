import numpy as np
import pandas as pd
import pytest
import xarray as xr
import xskillscore
from scipy.signal import lfilter

import ensokit as ek
from ensokit.core import months
from ensokit.triggers.value import economic_value


def oni(values, start="2000-01"):
    series = pd.Series(values, pd.period_range(start, periods=len(values), freq="M"))
    return ek.as_series(series).assign_attrs(index="oni", averaging=3, quantity="anomaly")


def forecast(el_nino, leads, start="2000-01"):
    chance = np.reshape(el_nino, (-1, len(leads)))
    issues = pd.period_range(start, periods=len(chance), freq="M").astype(str)
    coords = {"issue": issues, "lead": leads, "category": list(ek.ENSO.names)}
    probability = xr.DataArray(np.stack([0 * chance, 1 - chance, chance], -1), coords)
    return ek.as_forecast(probability, target_index="oni", averaging=3)


def reliable(years, seed=0):
    rng = np.random.default_rng(seed)
    chance = rng.uniform(size=12 * years)
    return forecast(chance, [0]), oni(1.0 * (rng.uniform(size=chance.size) < chance))


@pytest.fixture
def small():
    """One episode, June to November; the forecasts are three months ahead."""
    observed = oni([0, 0, 0, 0, 0, 0.5, 1, 1, 1, 1, 0.6, 0, 0, 0])
    chances = [0.7, 0.1, 0.5, 0.1 + 0.2 + 0.3, 0.9, 0.9, 0.9, 0.9, 0.8, 0.1, 0.1, 0.65]
    return ek.trigger(forecast(chances, [3]), observed)


def test_a_record_worked_by_hand(small):
    row = small.counts().iloc[0]
    assert row[["hits", "misses", "false_alarms", "correct_negatives"]].tolist() == [5, 1, 2, 3]
    assert np.isnan(row["hit_rate_low"])
    (episode,) = small.warnings().itertuples()
    assert (episode.first, episode.warned) == (pd.Timestamp("2000-06"), pd.Timestamp("2000-04"))
    assert episode.months == 1  # MJJ begins in May
    assert small.false_alarms()["target"].dt.month.tolist() == [4, 12]
    assert small.counts(by_season=True).set_index("season").loc["MJJ", "misses"] == 1


def test_the_newest_issue_counts_although_it_cannot_be_scored(small):
    assert small.status("2001-01").startswith("The trigger is met now")
    assert "65%, for FMA 2001" in small.status("2001-01")
    assert "unknown: the newest forecast is 2 months old" in small.status("2001-02")


def test_percentages_are_not_taken_for_fractions():
    record = ek.trigger(100 * forecast([0.2, 0.2], [0]), oni([1.0]))
    assert record.status("2000-02").startswith("The trigger is not met now")
    assert "is 20%" in record.status("2000-02")


def test_another_index_takes_a_request():
    given, observed = reliable(2)
    relative = observed.assign_attrs(index="roni")
    with pytest.raises(ek.InputError, match="forecasts ONI, not RONI"):
        ek.trigger(given, relative)
    assert "on request" in ek.trigger(given, relative, other_index="allow").summary()


def test_full_values_have_no_events():
    members = xr.DataArray([[[27.0, 28.0]]], {"issue": ["2000-01"], "lead": [0], "member": [1, 2]})
    with pytest.raises(ek.InputError, match="SST anomalies"):
        ek.trigger(members.assign_attrs(averaging=3), oni([27.0]).assign_attrs(quantity="absolute"))


def test_the_command_observes_the_index_that_is_forecast(run, imported):
    assert "Observations: RONI" in run("trigger", "cpc_strengths")


def test_the_workflow_keeps_all_that_the_command_writes(run, synthetic, tmp_path):
    run("trigger", "cpc", "--leads", "3-5", "--cost-loss", 0.2, "--out", tmp_path, "--no-figures")
    saved = ek.Trigger.from_netcdf(tmp_path / "trigger.nc").tables()
    direct = ek.run_trigger("cpc", leads="3-5", cost_loss=0.2).tables()
    assert set(saved) == {path.stem for path in tmp_path.glob("*.csv")} >= {"thresholds"}
    for name, table in direct.items():
        pd.testing.assert_frame_equal(saved[name], table, check_dtype=False)


@pytest.mark.parametrize("heading", ["rain (mm)", "value"])
def test_rain_has_no_el_nino(run, synthetic, tmp_path, heading):
    rain = np.random.default_rng(0).gamma(2, 2, 240)
    pd.Series(
        rain, pd.period_range("2001-01", periods=240, freq="M", name="time"), name=heading
    ).to_csv(tmp_path / "wet.csv")
    assert "impacts" in run("trigger", "cpc", "--obs", tmp_path / "wet.csv", status=1)


def test_the_command_takes_one_model_of_several(run, shared):
    given = shared / "ensembles/nmme_june_starts.nc", "--variable", "ssta"
    assert "(--model)" in run("trigger", *given, status=1)
    assert "leads 1 to " in run("trigger", *given, "--model", "CanESM5")


def test_an_episode_without_warning_is_listed():
    record = ek.trigger(forecast([0.1] * 8, [0]), oni([0, 1, 1, 1, 1, 1, 0, 0]))
    assert record.warnings()["warned"].isna().tolist() == [True]
    assert "notice of 0 of 1 episodes" in record.record()


def test_value_of_a_reliable_forecast_has_its_known_peak():
    # With uniform reliable probabilities and a ratio of 1/2, V = 2t(1 - t) at threshold t.
    value = ek.trigger(*reliable(1500)).value([0.5]).set_index("threshold")
    for threshold in (0.2, 0.5, 0.8):
        assert value.loc[threshold, "value"] == pytest.approx(
            2 * threshold * (1 - threshold), abs=0.025
        )


def test_value_intervals_cover_the_truth():
    rows = [ek.trigger(*reliable(14, seed)).value(0.3).iloc[5] for seed in range(60)]
    truth = (0.3 - 0.3 * 0.7 - 0.3**2 / 2) / (0.3 - 0.3 * 0.5)
    assert np.mean([row["low"] <= truth <= row["high"] for row in rows]) >= 0.9


def test_value_intervals_cover_the_truth_when_events_persist():
    rng = np.random.default_rng(0)
    index = lfilter([0.33], [1, -0.92], rng.standard_normal((2000, 272)))[:, 100:]
    acted, occurred = index[:, :-4] > 0.2, index[:, 4:] > 0.45
    pooled = acted.ravel(), occurred.ravel(), np.zeros(acted.size)
    truth = economic_value(*pooled, 0.3, ek.Intervals()).value
    found = economic_value(acted, occurred, np.arange(168) // 12, 0.3, ek.Intervals())
    assert np.mean((found.low <= truth) & (truth <= found.high)) >= 0.9


def test_a_fitted_threshold_is_recommended_only_if_it_earns_it():
    honest, observed = reliable(60)
    timid = forecast(honest["probability"].values[..., 2] / 3, [0])
    for given, rule, threshold in ((honest, "cost_loss", 0.3), (timid, "fitted", 0.1)):
        table = ek.recommend_threshold(ek.trigger(given, observed), cost_loss=0.3)
        assert table[table["recommended"]].iloc[0, :2].tolist() == [rule, threshold]


def test_a_fitted_threshold_is_not_scored_on_what_it_learnt_from():
    # Five years teach "act at 30%"; in the sixth the forecasts mean the opposite.
    chance = np.tile([0.1, 0.9], 36)
    happened = np.where(np.arange(72) < 60, chance > 0.5, chance < 0.5)
    table = ek.recommend_threshold(ek.trigger(forecast(chance, [0]), oni(1.0 * happened)))
    assert table["n"][0] == 12
    assert table["value"][0] == pytest.approx((0.3 - 0.15 - 0.5) / (0.3 - 0.15))


def test_each_years_threshold_is_the_cheapest_on_the_seasons_that_had_ended():
    rng = np.random.default_rng(3)
    given = forecast(rng.uniform(size=(240, 3)).round(2), [0, 4, 9])
    record = ek.trigger(given, oni(1.0 * (rng.uniform(size=252) < 0.35)))
    cases, steps = record.cases(), np.arange(1, 20) / 20
    steps = steps[np.argsort(np.abs(steps - 0.3), kind="stable")]

    def expense(rows, threshold):
        return (
            np.where(rows["probability"] >= threshold - 1e-9, 0.3, rows["occurred"]).sum().round(9)
        )

    total = 0
    for year in range(2005, 2020):
        seen = cases[cases["target"] <= f"{year - 1}-11-01"]
        best = min(steps, key=lambda threshold, seen=seen: expense(seen, threshold))
        total += expense(cases[cases["issue"].dt.year == year], best)
    came = cases[cases["issue"].dt.year >= 2005]["occurred"]
    blind = min(0.3, came.mean())
    expected = (blind - total / came.size) / (blind - 0.3 * came.mean())
    assert ek.recommend_threshold(record)["value"][0] == pytest.approx(expected)


def test_a_strength_includes_the_stronger_classes():
    coords = {"issue": ["2000-01", "2000-02"], "lead": [0]}
    gaussian = xr.Dataset({"mean": xr.DataArray([[2.5], [1.0]], coords)}).assign(sd=0.1)
    record = ek.trigger(gaussian, oni([2.4, 1.5]), event="strong_el_nino")
    assert record.counts()[["hits", "misses"]].values.tolist() == [[1, 1]]


def test_notice_of_a_strength_runs_to_the_first_season_that_strong():
    observed = oni([0, 0.5, 0.8, 1.0, 1.2, 1.6, 1.7, 0.9, 0])
    coords = {"issue": observed["time"].values[:7], "lead": [2]}
    perfect = xr.Dataset({"mean": xr.DataArray(observed.values[2:, None], coords)}).assign(sd=0.01)
    (episode,) = ek.trigger(perfect, observed, event="strong_el_nino").warnings().itertuples()
    assert (episode.first.month, episode.last.month, episode.months) == (6, 7, 1)


@pytest.mark.parametrize("options", [{"probability": 60}, {"event": "flood"}, {"leads": "soon"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ek.InputError):
        ek.trigger(*reliable(2), **options)


def test_a_record_survives_netcdf(small, tmp_path):
    small.to_netcdf(tmp_path / "f.nc")
    assert ek.Trigger.from_netcdf(tmp_path / "f.nc").summary() == small.summary()


def test_the_command_agrees_with_xskillscore_on_cpc(shared, run, tmp_path):
    official = shared / "issued/iri/enso_cpc_prob.json"
    observed = shared / "observed/cpc/oni_v5_tenths.csv"
    options = "--issues", "2013-08:2025-04", "--leads", "3-5,6-8", "--out", tmp_path
    printed = run("trigger", official, "--obs", observed, "--probability", 0.6, *options)
    assert "of RONI (the record is of ONI)" in printed
    chance = ek.read(official)["probability"].sel(issue=slice("2013-08", "2025-04"), lead=[3, 4, 5])
    chance = chance.sel(category="el_nino").reset_coords(drop=True)
    target = months.stamps(months.ordinals(chance["issue"])[:, None] + [3, 4, 5])
    truth = chance.copy(data=ek.read(observed).sel(time=xr.DataArray(target)).values)
    edges = np.array([-9, 0.45, 9]), np.array([0, 0.5999, 1.1])
    peer = xskillscore.Contingency(truth, chance, *edges, dim=["issue", "lead"])
    expected = [peer.hits(), peer.misses(), peer.false_alarms(), peer.correct_negatives()]
    assert pd.read_csv(tmp_path / "trigger.csv").iloc[0, 1:5].tolist() == expected
    assert (tmp_path / "trigger_value.png").exists()
