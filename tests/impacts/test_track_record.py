import numpy as np
import pytest
import xarray as xr
from scipy import stats

import ensokit as ek
from ensokit.impacts import field, tables
from ensokit.impacts.track_record import unpacked_bins
from ensokit.verification.calibration import roc_area

OURS = {"tested": "all", "method": "ensokit"}


def test_no_year_is_forecast_from_itself_or_later(monthly_rain, oni, foresight):
    def said_for_1998(rain):
        found = ek.enso_impacts(
            rain, oni, season="DJF", forecast=foresight, test_years="1998", leads="3-8"
        )
        return unpacked_bins(found.data).isel(sum=1).values  # the chances that were given

    spoilt = monthly_rain.where(monthly_rain["time"] < np.datetime64("1997-10"), 9000.0)
    assert said_for_1998(monthly_rain).any()
    np.testing.assert_array_equal(said_for_1998(monthly_rain), said_for_1998(spoilt))


def test_a_harvest_that_is_not_in_at_the_issue_is_not_used(yearly, oni, foresight):
    def said_for_1998(values):
        found = ek.enso_impacts(values, oni, season="DJF", forecast=foresight, test_years="1998")
        return (
            unpacked_bins(found.data)
            .isel(sum=1)
            .sum(["test_year", "season", "bin"])
            .sel({"method": "ensokit"})
        )

    values = yearly(-0.7)
    before, after = said_for_1998(values), said_for_1998(values.where(values["year"] != 1997, 9))
    assert before.sel(lead="3").equals(after.sel(lead="3"))
    assert not before.sel(lead="known").equals(after.sel(lead="known"))


def test_a_perfect_forecast_has_the_skill_of_the_known_index(monthly_rain, oni, foresight):
    found = ek.enso_impacts(monthly_rain, oni, season="DJF", forecast=foresight, leads="1,3")
    skill = found.pooled_rpss.sel(OURS)
    assert skill.values == pytest.approx(skill.values[0])
    assert skill.values[0] > 0.15


def test_ranges_hold_in_strong_events_that_differ(yearly, oni, winters, monkeypatch):
    def held():
        table = tables.coverage(ek.enso_impacts(values, oni, season="DJF").data)
        return table.set_index("strength")["coverage"]

    # Each event's effect on each place is its own, about a shared mean.
    effects = np.random.default_rng(1).normal(0.6, 0.35, (70, 200))
    values = yearly(0, places=200) + effects * winters[:, None] / winters.std()
    ours = held()
    monkeypatch.setattr("ensokit.impacts.response.EVENTS_DIFFER", 0)
    assert ours["all"] == pytest.approx(0.9, abs=0.02)
    before, after = held()["very_strong_el_nino"], ours["very_strong_el_nino"]
    assert before < 0.85 < after < 0.93


def test_skill_and_reliability_of_a_known_link(yearly, oni, monkeypatch):
    monkeypatch.setattr("ensokit.impacts.response.EVENTS_DIFFER", 0)  # here all events are alike
    tables = ek.enso_impacts(yearly(0.6, places=300), oni, season="DJF").tables()
    pooled = tables["skill"].query("place == 'all' and season == 'all'").set_index("method")
    assert pooled.loc["ensokit", "rpss"] > pooled.loc["counts", "rpss"] > 0.05
    assert pooled.loc["climatology", "rps"] == pytest.approx(2 / 9, abs=0.01)
    ours = "season == 'all' and method == 'ensokit'"
    common = tables["reliability"].query(f"{ours} and n > 500")
    assert common["frequency"].values == pytest.approx(common["probability"].values, abs=0.06)
    assert tables["roc"].query(ours)["roc_area"].between(0.72, 0.82).all()


def test_the_binned_roc_area_is_mann_whitneys():
    rng = np.random.default_rng(0)
    bins = rng.integers(0, 10, 200)
    came = rng.random(200) < bins / 12
    pairs = stats.mannwhitneyu(bins[came], bins[~came]).statistic / came.sum() / (~came).sum()
    assert roc_area(np.bincount(bins), np.bincount(bins, came)) == pytest.approx(pairs)


def test_blocks_change_no_number(yearly, oni, said, monkeypatch):
    values = yearly(np.linspace(0, 0.8, 60), places=60)
    settings = {"season": "DJF", "forecast": said(1.0), "test_years": "2010:2019"}
    monkeypatch.setattr(field, "FEW_PLACES", 30)
    whole = ek.enso_impacts(values, oni, **settings)
    monkeypatch.setattr("ensokit.grids.blocks.BLOCK_VALUES", 5_000)
    xr.testing.assert_allclose(ek.enso_impacts(values, oni, **settings).data, whole.data)
    assert "years" not in whole.tables()


def test_a_short_record_has_odds_but_no_track_record(yearly, oni, said):
    found = ek.enso_impacts(yearly(0.9), oni, season="DJF", period="2000:2019")
    assert "no track record" in found.findings()["trust"]
    with pytest.raises(ek.InputError, match="composites need 6 years"):
        ek.enso_impacts(yearly(0.9), oni, season="DJF", period="2015:2019")


def test_a_trigger_takes_one_decision_a_year(monthly_rain, oni, foresight):
    found = ek.enso_impacts(
        monthly_rain, oni, season="DJF", forecast=foresight, below=200, probability=0.4,
        issue_months="Aug-Oct", test_years="1985:2019", leads=3,
    )  # fmt: skip
    years, total = found.tables()["decisions"], found.tables()["trigger"].iloc[0]
    seasons = monthly_rain.rolling(time=3).sum().sel(time=[f"{y}-02-01" for y in years["year"]])
    assert years["year"].tolist() == list(range(1985, 2020))
    assert years["occurred"].tolist() == (seasons < 200).values.tolist()
    assert total["hits"] == (years["verdict"] == "acted rightly").sum() > 0
    assert total["value_low"] < total["value"] < total["value_high"]
    assert "95% interval" in found.findings()["trigger"]
    assert "not met for Dec–Feb 2019/20" in found.findings()["trigger_status"]
    assert (found.to_dict()["met"], found.to_dict()["met_at_issue"]) == (None, False)


def test_a_return_period_acts_about_that_often(monthly_rain, oni, foresight):
    found = ek.enso_impacts(
        monthly_rain, oni, season="DJF", forecast=foresight, return_period=4, leads=3
    )
    years = found.tables()["decisions"].set_index("year")
    assert years["acted"].mean() == pytest.approx(0.25, abs=0.1)
    assert years["acted"][[1983, 1998, 2016]].all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"season": "DJF,MAM", "probability": 0.5}, "for one season"),
        ({"season": "DJF", "issue_months": "Oct"}, "give one"),
        ({"season": "DJF", "probability": 50}, "fraction"),
        ({"season": "DJF", "probability": 0.5, "event": "dry"}, "event="),
    ],
)
def test_bad_triggers_are_refused(monthly_rain, oni, foresight, settings, message):
    with pytest.raises(ek.InputError, match=message):
        ek.enso_impacts(monthly_rain, oni, forecast=foresight, **settings)


def test_a_link_that_showed_only_later_did_not_move_earlier_odds(yearly, oni):
    early = yearly(0.2, seed=2)
    then, later = (
        ek.enso_impacts(values, oni, season="DJF", test_years="1975:1985")
        for values in (early.sel(year=slice(1985)), early.where(early["year"] <= 1985, yearly(0.9)))
    )
    assert (then.significant.item(), later.significant.item()) == (False, True)
    np.testing.assert_array_equal(unpacked_bins(then.data), unpacked_bins(later.data))


def test_a_triggers_cautions_are_fields(yearly, oni, foresight, said):
    found = ek.enso_impacts(
        yearly(0)[:-1],
        oni,
        season="DJF",
        forecast=said(1),
        past_forecasts=foresight,
        probability=0.5,
    )
    assert set(found.to_dict()["cautions"]) == {"not_current", "no_link", "unproven"}


def test_climatologys_odds_have_a_skill_of_exactly_zero(yearly, oni):
    found = ek.enso_impacts(yearly(0, places=100), oni, season="DJF", test_years="2008:2019")
    ours = found.tables()["skill"].query("method == 'ensokit'")
    assert not ours[["rpss", "low", "high"]].any(axis=None)


def test_a_large_field_is_refitted_less_often_but_on_the_past_alone(yearly, oni, monkeypatch):
    def scored(values):
        return ek.enso_impacts(values, oni, season="DJF", test_years="2001:2010")

    values = yearly(0.6, places=60)
    every_year = scored(values)
    monkeypatch.setattr(field, "FEW_PLACES", 30)
    seldom, spoilt = scored(values), scored(values.where(values["year"] < 2005, 9))
    assert seldom.pooled_cases.equals(every_year.pooled_cases)
    skill = every_year.pooled_rpss.sel(OURS).item()
    assert seldom.pooled_rpss.sel(OURS).item() == pytest.approx(skill, abs=0.02)
    chances = {"sum": 1, "test_year": slice(6)}  # to 2006, whose fit lacks 2004 and 2005
    assert unpacked_bins(seldom.data)[chances].equals(unpacked_bins(spoilt.data)[chances])
