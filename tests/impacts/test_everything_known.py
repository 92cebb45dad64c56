"""Observed months, the present state and predictors: what they add, and that none is seen early."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import signal, stats

import ensokit as ek
from ensokit.core import months
from ensokit.core.description import labelled
from ensokit.impacts.brief import brief_tables
from ensokit.impacts.track_record import unpacked_bins
from ensokit.triggers.decisions import Rule

OURS = {"tested": "all", "method": "ensokit"}
TIME = pd.date_range("1950-01", "2019-12", freq="MS")


def persistent(memory, places=1, seed=0):
    """Gaussian months of unit variance, each correlated with the last by ``memory``."""
    noise = np.random.default_rng(seed).normal(size=(places, TIME.size + 200))
    values = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[:, 200:]
    coords = {"time": TIME, "place": [f"p{k}" for k in range(places)]}
    return labelled(xr.DataArray(values.T, coords, name="level"), units="degC")


def until(series, month):
    return series.sel(time=slice(month))


def with_months(series, **values):
    """The series with such values as ``oct=190`` in 2019."""
    changed = series.copy()
    for month, value in values.items():
        changed.loc[pd.Timestamp(f"{month} 2019")] = value
    return changed


@pytest.fixture
def analyse(oni, said):
    def run(outcome, index=0.0, month="2019-11", **settings):
        settings = {"test_years": "2018", "leads": 3} | settings
        return ek.enso_impacts(outcome, oni, forecast=said(index, issue=month), **settings)

    return run


def test_months_that_have_fallen_bind_the_season(monthly_rain, analyse):
    wet = with_months(monthly_rain, oct=190, nov=230, dec=210)
    found = analyse(wet, 2.5, season="Oct-Mar", below=500, above=620)
    row = found.tables()["odds"].iloc[0]
    assert (row["months_observed"], row["observed_part"]) == (3, 630)
    assert (row["below_chance"], row["above_chance"]) == (0, 1)
    assert row["low"] > 630
    assert "below 500 mm is 0%" in found.findings()["odds"]
    replayed = analyse(wet, 2.5, season="Oct-Mar", below=500, issue="2019-11")
    assert replayed.tables()["odds"]["observed_part"][0] == 190


def test_a_season_that_is_over_is_reported(monthly_rain, analyse):
    found = analyse(
        with_months(monthly_rain, oct=190, nov=230, dec=210), 2.5, season="OND", below=250
    )
    assert found.findings()["odds"].startswith(
        "Oct–Dec 2019 is over. It had 630 mm, which is above"
    )
    assert found.tables()["odds"].loc[0, ["above", "below_chance", "median"]].tolist() == [
        1,
        0,
        630,
    ]


def test_each_place_is_bound_by_its_own_months(monthly_rain, analyse):
    wet = with_months(monthly_rain, oct=190, nov=230, dec=210)
    places = [wet, with_months(wet, nov=np.nan), with_months(wet, nov=np.nan, dec=np.nan)]
    gauges = xr.concat(places, pd.Index(["whole", "gap", "late"], name="place"))
    table = analyse(gauges, season="OND").tables()["odds"].query("year == 2019")
    assert table["observed_part"].tolist() == [630, 400, 190]
    assert (table["low"] >= table["observed_part"]).all()


def test_a_trigger_says_when_its_event_has_become_impossible(monthly_rain, oni, said, foresight):
    found = ek.enso_impacts(
        with_months(monthly_rain, oct=190, nov=230, dec=210), oni, season="Oct-Mar", below=500,
        forecast=said(2.5, issue="2019-11"), past_forecasts=foresight, probability=0.5,
        test_years="2010:2018", leads=3,
    )  # fmt: skip
    assert "makes the event impossible for Oct–Mar 2019/20" in found.findings()["trigger_status"]
    assert "settled" in found.to_dict()["cautions"]


@pytest.mark.parametrize(("season", "seen"), [("JFM", 0), ("NDJ", 2)])
def test_odds_recover_a_known_autoregression(analyse, season, seen):
    levels = persistent(0.8, places=150)
    table = analyse(levels, season=season, above=0.3).tables()["odds"].query("year == 2020")
    # The exact distribution of the three months' mean, given December.
    ahead = np.arange(1, 4 - seen)
    mean = (levels[-1].values * (0.8**ahead).sum() + levels[-seen:].values.sum(0) * bool(seen)) / 3
    sd = np.sqrt((0.36 * np.cumsum(0.8 ** (ahead - 1)) ** 2).sum()) / 3
    truth = stats.norm(mean, sd)
    assert np.abs(table["above_chance"] - truth.sf(0.3)).mean() < 0.06
    assert (truth.cdf(table["high"]) - truth.cdf(table["low"])).mean() == pytest.approx(
        0.89, abs=0.03
    )


def test_a_price_far_above_its_record_stays_there(analyse):
    price = labelled(200 * np.exp(0.25 * persistent(0.98)), units="USD/t")
    price[-6:, 0] = np.geomspace(300, 718, 6)
    found = analyse(price, season="JFM", above=400)
    row = found.tables()["odds"].iloc[0]
    assert row["above_chance"] > 0.98
    assert 500 < row["median"] < 750
    assert row["above_from_enso"] + row["above_from_state"] == pytest.approx(row["above"] - 1 / 3)
    assert "December 2019 had 718 USD/t" in found.findings()["odds"]


def test_the_state_fades_with_its_age_in_the_odds_and_in_their_record(oni, said, foresight):
    def analysed(last):
        return ek.enso_impacts(
            until(persistent(0.85, places=30), last), oni, season="JFM", past_forecasts=foresight,
            forecast=said(0.0, issue="2020-01"), leads=1, period="1975:2019",
        )  # fmt: skip

    found = [analysed(last) for last in ("2019-12", "2019-08", "2014-12")]
    weights = [one.state_link.isel(coming=0).mean().item() for one in found]
    skills = [one.pooled_rpss.sel(OURS | {"lead": "1"}).item() for one in found]
    assert weights[0] > 0.6 > weights[1] > 0.2 > weights[2] == 0
    assert skills[0] > 0.25 > skills[1] > 0 == skills[2]
    assert "as it stood 4 months before" in found[1].findings()["trust"]
    assert "ends in December 2014" in found[2].findings()["limits"]


def test_noise_gains_nothing_from_its_state(oni, foresight):
    noise = until(persistent(0.0, places=150), "2019-08")
    found = ek.enso_impacts(noise, oni, season="DJF", forecast=foresight, leads=1)
    assert not found.significant.any()
    assert -0.003 < found.pooled_rpss.sel(OURS | {"lead": "1"}).item() < 0.001


@pytest.fixture(scope="module")
def dipole():
    """A predictor, and an outcome that follows it three months later."""
    index = persistent(0.8, seed=7).isel(place=0, drop=True)
    return index, labelled(persistent(0.0, seed=8) + index.shift(time=3), units="degC")


def test_a_predictor_adds_skill_and_is_named(dipole, oni, foresight):
    index, outcome = dipole
    asked = {"season": "SON", "forecast": foresight, "issue": "2019-09", "leads": 1}
    alone = ek.enso_impacts(outcome, oni, **asked)
    found = ek.enso_impacts(outcome, oni, predictors={"dipole": index}, **asked)
    before, after = (one.pooled_rpss.sel(OURS | {"lead": "1"}).item() for one in (alone, found))
    assert after > before + 0.2
    assert found.correlation.equals(alone.correlation)
    assert "The predictor dipole was" in found.findings()["odds"]
    assert found.predictor_value.item() == pytest.approx(
        index.sel(time=slice("2019-06", "2019-08")).mean()
    )


@pytest.mark.parametrize("lead", [0, 1, 4])
@pytest.mark.parametrize("averaging", [1, 3])
def test_no_later_month_of_an_outcome_or_a_predictor_moves_past_odds(
    dipole, oni, foresight, lead, averaging
):
    issue = pd.Timestamp("1997-10") - pd.DateOffset(months=lead)

    def odds(first_spoilt):
        index, outcome = dipole
        # A three-month mean holds the month after the one that it is dated by.
        last_held = TIME + pd.DateOffset(months=averaging // 2)
        index = labelled(index.where(last_held < first_spoilt, 9), averaging=averaging)
        found = ek.enso_impacts(
            outcome.where(outcome["time"] < first_spoilt, 9), oni, season="SON", forecast=foresight,
            predictors={"dipole": index}, issue=f"{issue:%Y-%m}", test_years="1997", leads=lead,
            probability=0.5, issue_months=f"{issue:%b}",
        )  # fmt: skip
        past = unpacked_bins(found.data).isel(sum=1).sum("bin").sel({"method": "ensokit"})
        past = past.sel(lead=str(lead)).values.ravel()
        # The replay, the track record and the trigger agree.
        assert past == pytest.approx(found.chance.values[0, 0, 0, ::2])
        assert (
            found.decision_chance.item() == found.decision_now.values[-1] == pytest.approx(past[0])
        )
        return [*past, *found.range.values[0, 0, 0]]

    assert odds(TIME[-1]) == odds(issue) != odds(issue - pd.DateOffset(months=1))


@pytest.mark.parametrize("month", ["2019-11", "2020-01"])
def test_a_harvest_that_the_file_lacks_is_answered(oni, said, month):
    index = oni.sel(time=[f"{year}-10-01" for year in range(1975, 2019)]).values
    noise = np.random.default_rng(0).normal(0, 0.2, index.size)
    harvest = xr.DataArray(2 - 0.3 * index + noise, {"year": range(1975, 2019)}, name="yield")
    observed = until(oni, "2019-09").copy()
    observed[-1] = 2.0
    found = ek.enso_impacts(harvest, observed, season="SON", forecast=said(2.2, issue=month))
    assert found.tables()["odds"].set_index("year")["below"][2019] > 0.85
    assert [line[:4] for line in found.findings()["odds"].splitlines()] == ["2019", "2020"]


def test_a_late_file_loses_no_coming_harvest(yearly, analyse):
    table = analyse(yearly(-0.7)[:-2], 2.0, season="DJF", test_years="2017").tables()["odds"]
    assert table["year"].tolist() == [2018, 2019, 2020]


@pytest.fixture(scope="module")
def lagged(oni):
    """Months that follow the index ten months later."""
    earlier = oni.shift(time=10).sel(time=TIME).drop_attrs().values[:, None]
    return labelled(persistent(0.0) + 2 * earlier, units="degC")


def test_an_earlier_season_is_looked_at_and_named(lagged, analyse):
    answer = analyse(lagged, season="OND").findings()["answer"]
    assert answer.startswith("No link shows between level in p0 and ENSO in Oct–Dec")
    assert "But El Niño in the Dec–Feb before tends to raise" in answer
    assert "`enso_season='DJF'`" in answer
    answer = analyse(lagged, season="OND", enso_season="DJF").findings()["answer"]
    assert answer.startswith("El Niño in the Dec–Feb before tends to raise level in p0 in Oct–Dec")
    answer = analyse(lagged, season="JFM", enso_season="OND-1").findings()["answer"]
    assert "Oct–Dec 15 months earlier" in answer


def test_the_search_of_earlier_seasons_is_allowed_for(oni):
    found = ek.enso_impacts(persistent(0.0, places=1000), oni, season="OND", test_years="2019")
    assert (found.earlier_p_value < 0.05).mean() < 0.06
    assert not found.earlier_significant.any()


def test_the_most_similar_events_are_told(monthly_rain, analyse):
    found = analyse(monthly_rain, 2.8, season="DJF")
    assert found.tables()["similar"]["year"].tolist() == [1983, 1998, 2016]
    total = monthly_rain.sel(time=slice("1997-12", "1998-02")).sum().item()
    assert f"Dec–Feb 1997/98 had {total:.0f} mm" in found.findings()["similar"]
    assert (
        analyse(monthly_rain, 2.8, "1997-10", season="DJF").tables()["similar"]["year"].max() < 1998
    )


def test_a_percentile_is_an_amount(monthly_rain, analyse):
    rain = until(monthly_rain, "2019-08")
    found = analyse(rain, 1.5, season="DJF", below="p20", detrend=False)
    row, totals = found.tables()["odds"].iloc[0], found.value.values
    assert row["below_amount"] == pytest.approx(np.nanquantile(totals, 0.2))
    assert row["below_usual"] == pytest.approx(0.2)
    assert 0.4 < row["below_chance"] < row["below"]
    assert "below its 20th percentile" in found.findings()["odds"]


@pytest.mark.parametrize(
    ("amount", "message"), [(30_000, "other units"), (0.3, "other units"), ("p100", "neither")]
)
def test_a_wild_amount_is_questioned(monthly_rain, analyse, amount, message):
    with pytest.raises(ek.InputError, match=message):
        analyse(monthly_rain, season="DJF", below=amount)


def test_a_short_record_has_composites_and_events_but_no_odds(monthly_rain, analyse):
    found = analyse(monthly_rain.sel(time=slice("2003", None)), 2.0, season="JJA", test_years=None)
    tables = found.tables()
    assert tables["composites"]["n"].sum() == 17
    assert tables["odds"].empty
    assert list(found.findings()) == ["answer", "years", "similar", "read", "method"]
    assert set(ek.plot.impacts_figures(found)) == {"years_JJA", "scatter_JJA"}


def test_what_was_read_is_said_and_the_file_is_small(monthly_rain, oni, foresight, tmp_path):
    found = ek.enso_impacts(monthly_rain, oni, season="JJA", forecast=foresight)
    assert found.findings()["read"] == (
        "Read: rain in mm, by month, 1950–2019, at 1 place. A typical Jun–Aug has "
        f"{np.median(found.value):.0f} mm in total."
    )
    found.to_netcdf(tmp_path / "impacts.nc")
    assert (tmp_path / "impacts.nc").stat().st_size < 250_000


@pytest.mark.parametrize(
    ("file", "asked", "expected"),
    [
        ("season_under_way", {"season": "Oct-Mar", "below": 500}, "below 500 mm is 0%"),
        ("season_under_way", {"season": "OND", "below": 250}, "is over. It had 630 mm"),
        ("persistent_price", {"season": "JFM", "above": 400}, "above 400 USD/t is over 99%"),
        ("harvest_2026", {"season": "SON"}, r"\n2026, with ONI .*: (8|9)\d% chance of below"),
        ("skewed_flow", {"season": "JFM"}, "^El Niño in Jan–Mar tends to raise"),
        ("lagged_outcome", {"season": "OND"}, "But El Niño in the Dec–Feb before tends to raise"),
        ("short_record", {"season": "OND"}, "has 17 years of Oct–Dec"),
    ],
)
def test_users_files_that_were_once_answered_wrongly(shared, said, file, asked, expected):
    oni = ek.read(shared / "observed/cpc/oni_v6_toMJJ2026.ascii.txt")
    outcome = ek.read_outcome(shared.parent / "faults/outcomes" / f"{file}.csv")
    found = ek.enso_impacts(outcome, oni, forecast=said(2.9, issue="2026-11"), leads=3, **asked)
    assert re.search(expected, found.summary())


@pytest.fixture(scope="module")
def two_gauges(monthly_rain):
    """One had a wet December 2018, and the other a dry winter."""
    wet, dry = monthly_rain.copy(), monthly_rain.copy()
    wet.loc["2018-12-01"], dry.loc["2018-12":"2019-02"] = 900, 5
    return xr.concat([wet, dry], pd.Index(["wet", "dry"], name="place"))


@pytest.mark.parametrize(
    ("season", "issue", "expected"),
    [
        ("DJF", "2019-01", "met for Dec–Feb 2018/19"),
        ("DJF", "2019-02", "met for Dec–Feb 2018/19"),
        ("DJF", "2019-03", "not yet due for Dec–Feb 2019/20"),
        ("Nov-Apr", "2019-04", "met for Nov–Apr 2018/19"),
    ],
)
def test_a_trigger_keeps_its_season_to_the_last_month(
    monthly_rain, oni, foresight, season, issue, expected
):
    found = ek.enso_impacts(
        monthly_rain, oni, season=season, forecast=foresight, issue=issue, probability=0.1,
        issue_months="Sep,Oct", test_years="2016:2018", leads=3,
    ).findings()  # fmt: skip
    month = f"{pd.Timestamp(issue):%B %Y}"
    assert found["trigger_status"].startswith(f"As of {month}, the trigger is {expected}")
    assert found["status"].startswith(f"Not current: these are the odds as they stood in {month}.")


def test_a_trigger_moves_on_when_the_next_decision_begins():
    whole_year = Rule(1, [4, 3], 0.3, None, 0.3, lasts=11)  # by DJF, and decided in Sep and Oct
    targets = [whole_year.next_target(months.ordinal(month)) for month in ("2019-08", "2019-09")]
    assert list(map(months.label, targets)) == ["2019-01", "2020-01"]


def test_a_triggers_table_says_where_the_event_is_impossible(two_gauges, oni, foresight):
    found = ek.enso_impacts(
        two_gauges, oni, season="DJF", forecast=foresight, issue="2019-02", below="p20",
        probability=0.05, issue_months="Oct", test_years="2016:2018",
    )  # fmt: skip
    table, said = found.tables()["trigger"], found.findings()
    assert table[["state", "settled"]].values.tolist() == [["met", "impossible"], ["met", ""]]
    assert "event is now" in brief_tables(found.data)["The trigger at each place"]
    assert "2019/20" not in said["trigger_status"]
    assert "do not show that it pays in any of them" in said["trigger"]
    assert "The chance of below its 20th percentile is highest in dry (" in said["odds"]


def test_a_finished_season_at_many_places_is_reported(two_gauges, analyse):
    gauges = until(two_gauges, "2019-02")
    odds = analyse(gauges, month="2019-02", season="DJF", below=100).findings()["odds"]
    assert odds.splitlines()[0] == (
        "Dec–Feb 2018/19 is over. Of 2 places, it was below normal in 1 and above normal in 1. "
        "It was below 100 mm in 1."
    )
    late = gauges.where((gauges["place"] == "wet") | (gauges["time"].dt.year < 2019))
    odds = analyse(late, month="2019-02", season="DJF").findings()["odds"]
    assert "is over in 1 place. Of 1 place, it was above normal in 1. Where the record" in odds


def test_a_past_season_does_not_hide_the_coming_one(monthly_rain, analyse):
    odds = analyse(until(monthly_rain, "2019-07"), season="JJA").findings()["odds"]
    assert [line[:12] for line in odds.splitlines()] == ["Jun–Aug 2019", "Jun–Aug 2020"]


def test_the_state_does_not_hide_a_chosen_predictor(dipole, analyse):
    index, _ = dipole
    # The last month is nearly the predictor's mean, and so tells nearly the same.
    outcome = labelled(0.15 * persistent(0.0, seed=3) + index.rolling(time=3).mean(), units="degC")
    found = analyse(until(outcome, "2019-10"), season="NDJ", predictors={"dipole": index[:-2]})
    assert found.predictor_link.values[0, 0, 0, 0] > 0.3


def test_a_useless_predictor_takes_nothing_from_the_state(analyse):
    price = labelled(200 * np.exp(0.25 * persistent(0.98)), units="USD/t")
    alone = analyse(price, season="JFM").range.values[0, 0, 0]
    for seed in range(1, 5):
        noise = {"noise": persistent(0.9, seed=seed).isel(place=0, drop=True)}
        found = analyse(price, season="JFM", predictors=noise).range.values[0, 0, 0]
        assert found == pytest.approx(alone, rel=0.02)


def test_a_predictor_is_known_later_than_an_older_outcome(dipole, analyse):
    index, outcome = dipole
    asked = {"month": "2019-10", "season": "JFM", "predictors": {"dipole": index}}
    for issue, last in ((None, "2019-12"), ("2019-10", "2019-09")):
        found = analyse(until(outcome, "2019-06"), issue=issue, **asked)
        assert months.label(found.predictor_month.item()) == last


def test_the_causes_of_a_tilt_are_told_as_chances(monthly_rain, analyse):
    found = analyse(with_months(monthly_rain, oct=290, nov=330, dec=310), 0.5, season="Oct-Mar")
    alone = found.chance_enso.values[0, 0, 0, 2]
    assert (
        f"The chance of above normal is usually 33%; with ENSO it is {alone:.0%} and with the "
        "observed months too it is 100%."
    ) in found.findings()["odds"]


def test_unnamed_data_and_anomalies_are_told_plainly(monthly_rain, said):
    values = labelled((monthly_rain - 100).rename(None), units="mm", quantity="anomaly")
    asked = {"season": "DJF", "forecast": said(1.0), "test_years": "2018", "statistic": "total"}
    found = ek.run_impacts(values.expand_dims(place=["Kerala"]), **asked).findings()
    assert "tends to lower the outcome for Kerala" in found["answer"]
    assert found["read"].endswith("A season is the total of its months.")
    assert "the data given" not in found["method"].partition("ENSO forecast")[2]


def test_many_places_say_when_a_link_was_not_yet_known(yearly, analyse):
    late = yearly(0.0, places=3).where(lambda one: one["year"] < 1985, yearly(0.95, places=3))
    found = analyse(late, month="1980-10", season="DJF", issue="1980-10")
    assert found.significant.all()
    assert "so ENSO does not move the odds for Dec–Feb" in found.findings()["answer"]


def test_a_place_that_would_pass_alone_is_told_why_it_does_not(yearly, oni):
    found = ek.enso_impacts(yearly(0.0, places=60), oni, season="DJF", test_years="2019")
    luckiest = found.of_place(found.p_value.idxmin("place").item()).findings()["answer"]
    assert luckiest.startswith("No link shows")
    assert "Dec–Feb would show a link; but among 60 places" in luckiest
