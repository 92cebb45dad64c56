import re
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import norm

import ensokit as ek
from ensokit.core import months
from ensokit.outlook.analogues import analogues
from ensokit.outlook.events import events
from ensokit.plot.outlook import FIGURES
from ensokit.plot.style import save

JUNE = months.ordinal("2015-06")


@pytest.fixture(scope="module")
def indices():
    return ek.load("oras5")[["nino34", "wwv"]]


@pytest.fixture(scope="module")
def june(indices):
    return ek.outlook(indices, issue="2015-06")


def test_events_are_counted_on_whole_trajectories():
    lead = np.arange(-12, 22)

    def spell(first, last, value):
        return np.where((lead >= first) & (lead <= last), value, 0.0)

    paths = [
        spell(-3, 1, 0.45) + spell(-2, -2, 1.2),  # under way, and past its peak
        spell(2, 5, 3.0),  # a season short
        spell(-9, -1, 1.0) + spell(11, 15, 0.7),  # the first is over; the second just counts
        spell(12, 20, 1.0) + spell(-6, 7, -1.0),  # too late; La Niña in two winters
    ]
    found = events(np.repeat(paths, 10, 0), JUNE + lead, JUNE)
    warm = found.sel(phase="el_nino")
    assert found["episode"].values.tolist() == [0.25, 0.5]
    assert warm["begun"].values[[0, 10, 11]].tolist() == [0.25, 0.25, 0.5]
    assert warm["ended"].values[[1, 2, 15, 16]].tolist() == [0, 0.25, 0.25, 0.5]
    assert warm["peak_class"].values.tolist() == [0, 0, 0, 0, 0, 0.25, 0, 0.25, 0]
    assert warm["peak"].values[[0, -1]] == pytest.approx([0.7, 1.65])
    timing = warm["peak_in"].to_series()
    assert timing[timing > 0].to_dict() == {
        pd.Timestamp("2015-04"): 0.25,
        pd.Timestamp("2016-05"): 0.25,
    }
    assert found["second_year_la_nina"].to_series().to_dict() == {
        pd.Timestamp("2016-01"): 0.25,
        pd.Timestamp("2017-01"): 0,
    }


@pytest.mark.parametrize("late", [0, 2])
def test_a_repeated_year_is_its_own_analogue(late):
    values = np.random.default_rng(0).standard_normal((360, 1))
    values[-12 - late :] = values[-132 - late : -120]
    values[360 - late :] = np.nan
    past = ek.Past(JUNE, values, ("nino34",))
    nearest = analogues(past, np.arange(18)).isel(analogue=0)
    assert months.ordinal(nearest["analogue_issue"].values) == JUNE - 120
    assert nearest["distance"] < 1e-12
    assert nearest["analogue_path"].sel(offset=0) == pytest.approx(values[-121:-118].mean())


def test_an_outlook_ignores_everything_from_its_issue_on(indices, june):
    known = indices["time"] < np.datetime64("2015-06")
    xr.testing.assert_identical(
        june.data, ek.outlook(indices.where(known, 50), issue="2015-06").data
    )


def test_the_outlook_is_the_hindcast_of_its_issue(indices, june):
    def hindcast(issue):
        from_january = ek.hindcast(ek.Multivariate(), indices, split=ek.PastOnly("2015-01", issue))
        return from_january.isel(issue=[-1])

    xr.testing.assert_allclose(june.forecast(), hindcast("2015-06"))
    np.testing.assert_allclose(june.previous_mean[:-1], hindcast("2015-05")["mean"][0, 1:])
    xr.testing.assert_allclose(
        ek.probabilities(june.forecast(strengths=True)), june.forecast()["probability"]
    )


def test_the_track_record_scores_this_start_month_on_seasons_already_seen(indices, june):
    split = ek.PastOnly("1989-01", "2014-06")
    forecast = ek.hindcast(ek.Persistence(), indices, split=split).isel(issue=slice(5, None, 12))
    seen = ek.oni(indices["nino34"].sel(time=slice("2015-05")))
    expected = ek.match(forecast, seen).skill(by="lead")
    found = ek.outlook(indices, issue="2015-06", model="persistence")
    np.testing.assert_allclose(found.rmse, expected["rmse"])
    assert june.cases.values.tolist() == [26] * 11 + [25] * 7


def test_the_track_record_is_not_that_of_a_better_model_than_todays(synthetic):
    sst, plume = ek.load("nino34"), ek.load("plume").sel(issue=slice("2018"))
    found = ek.outlook(sst, inputs={"plume": plume}, issue="2020-06")
    alone = ek.outlook(sst, issue="2020-06")
    assert found.settings.model == "multivariate"
    np.testing.assert_allclose(found.rmse, alone.rmse)


@pytest.mark.parametrize(
    ("today", "opening"), [("2025-02", "Outlook for January 2025."), ("2025-03", "Not current")]
)
def test_stale_data_are_not_presented_as_current(indices, monkeypatch, today, opening):
    newest = ek.outlook(indices, model="ar1")
    monkeypatch.setattr(months, "today", lambda: months.ordinal(today))
    assert newest.summary().startswith(opening)
    assert newest.is_current == (today == "2025-02")
    assert ("not current" in ek.plot.outlook_fan(newest).get_title("left")) != newest.is_current


def test_the_summary_tells_of_the_coming_el_nino(june):
    found = june.findings()
    assert found["status"].startswith("A past outlook")
    assert found["state"].startswith("In Mar–May 2015, ORAS5 Niño 3.4 was +0.")
    assert found["outlook"].startswith("El Niño is likeliest from May–Jul 2015")
    assert "The forecast for Dec–Feb 2015/16 is +" in found["outlook"]
    assert "each June of 1989-2014" in found["trust"]
    assert found["method"].endswith("2015-05. Also used: warm water volume to 2015-05.")


def test_the_season_under_way_joins_two_observed_months_to_the_first_forecast_one():
    sst = ek.load("nino34_long")
    found = ek.outlook(sst, issue="1997-07", model="ar2")
    july = ek.hindcast(ek.PeriodicAR(), sst, split=ek.PastOnly("1997-07", "1997-07"), averaging=1)
    mean, sd = (july[name].values[0, 0] for name in ("mean", "sd"))
    season = found.to_dict()["under_way"]
    assert season["period"] == "May–Jul 1997"
    assert 3 * season["median"] == pytest.approx(found.tables()["observed"].value[-2:].sum() + mean)
    assert 3 * (season["high"] - season["median"]) == pytest.approx(1.645 * sd, rel=1e-3)
    assert "May–Jul 1997, not yet complete, is forecast at +1." in found.findings()["state"]


def test_only_seasons_of_ersst_are_called_oni(june):
    assert set(june.to_pandas()[["target_index", "dataset"]].values.ravel()) == {"nino34", "ORAS5"}
    official = ek.hindcast(ek.Persistence(), ek.load("nino34_long"), split=ek.PastOnly("2022-01"))
    assert set(official["target_index"].values) == {"oni"}


def test_a_newer_reading_moves_the_issue_and_binds_the_seasons(indices):
    whole = indices["nino34"].sel(time=slice("2015-10"))
    known, other = whole.sel(time=slice("2015-07")), (whole + 1).rename("warmer")
    found = ek.outlook(known, model="ar2", readings=[other])
    start = found.tables()["observed"].set_index("time")
    assert found.settings.issue == "2015-11"
    assert start["value"][-3:].to_numpy() == pytest.approx(whole.values[-3:], abs=0.02)
    assert start["source"][-4:].tolist() == ["ORAS5, built-in oras5"] + ["warmer"] * 3
    assert (start["sd"][:"2015-07"] == 0).all()
    assert found.present.value == pytest.approx(whole.values[-3:].mean(), abs=0.02)
    assert found.present.period == "Aug–Oct 2015"
    assert found.peak.sel(phase="el_nino").min() >= found.present.value - 0.05
    on_time = ek.outlook(whole, model="ar2")
    np.testing.assert_allclose(found.mean, on_time.mean, atol=0.1)
    assert "2015-08 to 2015-10 from warmer" in found.findings()["method"]
    assert set(found.cautions()) <= {"not_current", "beyond_record"}


def test_recent_outlooks_are_set_beside_what_came(indices, june):
    cases = june.tables()["recent"]
    split = ek.PastOnly("2014-01", "2015-05")
    forecast = ek.hindcast(ek.Multivariate(), indices, split=split)["mean"].to_series()
    seen = ek.seasonal_mean(indices["nino34"]).to_series()
    assert len(cases) == 66
    assert cases["target"].max() == pd.Timestamp("2015-04")
    assert cases["mean"].values == pytest.approx(
        forecast[zip(cases.issue, cases.lead, strict=True)]
    )
    assert cases["observed"].values == pytest.approx(seen[cases["target"]])


def test_a_late_predictor_is_named_when_it_is_left_out(indices):
    stale = indices.assign(wwv=indices["wwv"].sel(time=slice("1994-12")))
    found = ek.outlook(stale, issue="1995-06")
    assert found.sources()[["input", "used"]].values.tolist() == [["wwv", False]]
    assert "warm water volume to 1994-12" in found.cautions()["left_out"]


def test_an_episode_under_way_is_told_first_with_its_past_peak():
    found = ek.outlook(ek.load("nino34_long"), issue="1998-05", model="ar2")
    peak = f"{found.history.max():+.1f} °C in Oct–Dec 1997"
    assert f"La Niña. The El Niño peaked at {peak} (chance" in found.findings()["events"]


def test_cpc_is_compared_on_its_own_index_and_in_degrees():
    ours = ek.outlook(ek.load("nino34_long"), issue="1997-11", model="ar2").forecast()
    cooler = ours[["mean", "sd"]].assign(mean=ours["mean"] - 0.5, sd=0.3).isel(lead=slice(9))
    strengths = ek.as_forecast(
        ek.probabilities(cooler, ek.STRENGTH).drop_attrs(), target_index="oni"
    )

    def beside(official):
        return ek.outlook(ek.load("nino34_long"), issue="1997-11", model="ar2", official=[official])

    found = beside(strengths)
    assert (found.mean - found.cpc_mean)[1:7].values == pytest.approx(0.5)
    assert "CPC's is +" in found.findings()["cpc"]
    relative = beside(ek.as_forecast(strengths, target_index="roni"))
    assert "another index, so it is not compared" in relative.findings()["cpc"]
    assert "cpc" not in beside(strengths.assign_coords(issue=[pd.Timestamp("1997-12")])).findings()


@pytest.mark.parametrize("smoothing", [1, 5])
def test_a_definitions_means_join_observed_months_to_the_monthly_forecast(indices, smoothing):
    sst, half = indices["nino34"], smoothing // 2
    rule = ek.find_definition(threshold=0.8, smoothing=smoothing, duration=3)
    found = ek.outlook(sst, issue="2015-06", model="ar2", definition=rule)
    split = ek.PastOnly("2015-06", "2015-06")
    monthly = ek.hindcast(ek.PeriodicAR(), sst, split=split, averaging=1, members=20_000)
    seen = np.tile(sst.sel(time=slice("2015-04", "2015-05")).values[2 - half :, None], 20_000)
    members = np.vstack([seen, monthly["members"].values[0]])[:smoothing].mean(0)
    assert found.mean[0] == pytest.approx(members.mean(), abs=0.01)
    assert found.sd[0] == pytest.approx(members.std(), rel=0.03)
    assert found.probability[0, 2] == pytest.approx((members >= 0.75).mean(), abs=0.01)
    table = found.to_pandas()
    assert set(table["edges"]) == {"[-0.8 0.8] decimals=1"}
    assert set(table["target_index"]) == {{1: "nino34", 5: "Niño 3.4, 5-month mean"}[smoothing]}
    assert "strength" not in found.tables()
    assert "strength" not in ek.plot.outlook_figures(found)


def test_a_definition_refuses_another_region_or_base(indices):
    with pytest.raises(ek.InputError, match="no nino3 to forecast"):
        ek.outlook(indices, definition="jma")
    with pytest.raises(ek.InputError, match="give anomalies on that base"):
        ek.outlook(ek.load("nino34_long"), definition="bom")


def test_it_is_saved_and_opened_whole(june, tmp_path):
    june.to_netcdf(tmp_path / "outlook.nc")
    again = ek.Outlook.from_netcdf(tmp_path / "outlook.nc")
    assert again.summary() == june.summary()
    assert again.to_dict() == june.to_dict()


def test_a_model_is_asked_only_in_months_that_have_the_inputs_it_requires(indices):
    class Follower:
        requires = ("cpc",)

        def fit(self, past):
            mean = np.full(8, past.inputs["cpc"].sel(issue=months.stamps(past.issue)))
            return lambda now: ek.Prediction(mean, np.eye(8), averaging=3)

    cpc = xr.DataArray([0.7], {"issue": months.stamps([JUNE])})
    assert isinstance(Follower(), ek.UsesInputs)
    found = ek.outlook(indices.sel(time=slice("2015-08")), inputs={"cpc": cpc}, model=Follower())
    assert (found.issue, found.mean[0]) == (JUNE, 0.7)


def test_a_short_record_and_a_short_model_say_what_they_cannot_tell(indices):
    @dataclass
    class Short:
        def fit(self, past):
            members = np.linspace(-2, 2, 9)[:, None] * np.ones(7)
            return lambda now: ek.Prediction.from_members(members, averaging=3, first_lead=1)

    found = ek.outlook(indices["nino34"].to_series()[:120], model=Short())
    assert "too few earlier January forecasts" in found.summary()
    assert "Between now and Mar–May 1989" in found.summary()
    cold, warm = found.episode.values
    assert warm == pytest.approx(4 / 9, abs=0.001)
    assert cold > 0.5  # the La Niña of 1988 runs on into more than the four cold members
    for figure in FIGURES.values():
        save(figure(found), BytesIO(), dpi=20)


@pytest.mark.parametrize("issue", ["1985-01", "2025-02", "2100-01"])
def test_an_issue_beyond_the_data_is_refused(indices, issue):
    with pytest.raises(ek.InputError, match=f"no outlook for {issue}"):
        ek.outlook(indices, issue=issue)


def test_the_chance_of_passing_the_record_or_any_value():
    sst = ek.load("nino34_long").sel(time=slice("1950", None))
    found = ek.outlook(sst, issue="1997-09", model="ar2", beyond=[2, -0.5])
    record = found.settings.extremes[1]
    assert found.threshold.values.tolist() == [*found.settings.extremes, 2, -0.5]
    for value in (record, 2):
        exact = norm.sf(value, found.data["mean"], found.sd)
        np.testing.assert_allclose(found.passing.sel(threshold=value), exact, atol=0.012)
    below = norm.cdf(-0.5, found.data["mean"], found.sd)
    np.testing.assert_allclose(found.passing.sel(threshold=-0.5), below, atol=0.012)
    assert (found.passing_once >= found.passing[:, :12].max("lead")).all()
    said = found.findings()["record"]
    assert f"The warmest value since 1950 is {record:+.1f} °C, in Nov–Jan 1982/83." in said
    assert "going below -0.5 °C by Jul–Sep 1998" in said
    assert found.tables()["beyond"].query("is_record")["threshold"].nunique() == 2
    assert "record" not in ek.outlook(sst, issue="1993-11", model="ar2").findings()
    with pytest.raises(ek.InputError, match="anomalies in °C, such as 3"):
        ek.outlook(sst, issue="1997-09", model="ar2", beyond=28)


def test_a_definition_has_its_own_classes():
    rule = ek.find_definition(threshold=0.8, classes="strong=1.6,record breaking=2.5,strong=-1.2")
    found = ek.outlook(ek.load("nino34_long"), issue="1997-11", model="ar2", definition=rule)
    assert found.present.category == "strong_el_nino"
    chances = found.forecast(strengths=True)["probability"].isel(issue=0)
    top = norm.sf(2.45, found.data["mean"], found.sd)
    np.testing.assert_allclose(chances.sel(category="record_breaking_el_nino"), top, atol=1e-9)
    np.testing.assert_allclose(chances[:, 3:].sum("category"), found.probability[:, 2])
    assert "peak_record_breaking" in set(found.tables()["events"]["event"])
    labels = ek.plot.outlook_strengths(found).get_legend_handles_labels()[1]
    assert "Record breaking El Niño" in labels


def test_cpcs_percentiles_and_its_largest_difference_in_a_strength(home):
    found = ek.best_outlook(issue="2026-11", index="roni")
    assert found.cpc_mean[0] == pytest.approx(2.5, abs=0.01)
    assert found.cpc_sd[0] == pytest.approx(0.19, abs=0.01)
    assert found.present.value == pytest.approx(1.97, abs=0.05)  # as CPC reported it
    assert found.sd[0] < 0.23
    gaps = [abs(found.data[f"cpc_{name}"] - found.data[name]).max().item()
            for name in ("probability", "strength_probability")]  # fmt: skip
    theirs, ours = map(int, re.search(r"(\d+)%, against (\d+)%", found.findings()["cpc"]).groups())
    assert abs(theirs - ours) == pytest.approx(100 * max(gaps), abs=1)

    plume = found.tables()["plume"].set_index(["target", "lead"])
    assert plume["published"].iloc[0] == pytest.approx(3.50, abs=0.005)
    np.testing.assert_allclose(plume.drop(columns="used").sum(axis=1), plume["used"])
    assert "average +3.50 °C for Nov–Jan 2026/27" in found.findings()["plume"]
    assert "All the misses were of one El Niño" in found.findings()["recent"]
