import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.triggers.decisions import Rule, decision_record, decision_years, decisions, issue_leads
from ensokit.triggers.wording import status

AUTUMN = Rule(centre=1, leads=[4, 3], probability=0.5, return_period=None, cost_loss=0.25)
CHANCES = pd.DataFrame(
    {4: [0.5, 0.1, 0.2, 0.9, 0.1, np.nan], 3: [0.2, 0.7, 0.4, 0.9, 0.1, 0.1]}, range(2001, 2007)
)
CAME = pd.Series([1.0, 0, 1, 1, 0, 1], range(2001, 2007))


@pytest.fixture(scope="module")
def persistence():
    oni = ek.load("oni")
    last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[3, 4])
    return ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5 + 0 * last}), target_index="oni"), oni


@pytest.mark.parametrize(
    ("text", "leads"), [("Sep,Oct", [4, 3]), ("nov-jan", [2, 1, 0]), ("6", [7]), ("Feb", [11])]
)
def test_issue_months_are_those_before_the_season(text, leads):
    assert issue_leads(text, centre=1) == leads


def test_a_year_is_decided_by_its_highest_chance():
    data = decisions(AUTUMN, CHANCES, CAME, {0: 0.1})
    assert decision_years(data)["verdict"].tolist() == [
        "acted rightly", "acted in vain", "failed to act", "acted rightly", "rightly did not act",
    ]  # fmt: skip
    # Always acting costs 1.25 and foresight 0.75; this rule costs 3 × 0.25 + 1.
    assert decision_record(data)["value"].item() == pytest.approx((1.25 - 1.75) / (1.25 - 0.75))


def test_a_return_period_is_learnt_from_earlier_years():
    rule = Rule(1, [3], None, 5, 0.3)
    chances = pd.DataFrame({3: np.random.default_rng(0).random(600)})
    years = decision_years(decisions(rule, chances, chances[3].round(), {0: 0.1}))
    assert years["threshold"][0] == pytest.approx(chances[3][:10].quantile(0.8), abs=1e-5)
    assert years["acted"].mean() == pytest.approx(0.2, abs=0.04)
    assert not decision_years(decisions(rule, 0 * chances, 0 * chances[3], {0: 0}))["acted"].any()


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"2020-07": 0.8}, "is not yet due for DJF: it is decided in September and October"),
        ({"2020-09": 0.4}, "is not met for DJF: the chance was 40%; it is looked at again in Oct"),
        ({"2020-09": 0.6, "2020-10": 0.3}, "is met for DJF: in September 2020 the chance was 60%"),
        (
            {"2020-09": np.nan, "2020-10": 0.3},
            "is undecided for DJF: there is no forecast from Sep",
        ),
    ],
)
def test_whether_it_is_met_now(now, expected):
    now = {months.ordinal(month): chance for month, chance in now.items()}
    data = decisions(AUTUMN, CHANCES, CAME, now)
    assert expected in status(data, "DJF", today=max(now))
    assert "unknown" in status(data, "DJF", today=max(now) + 2)


def test_an_enso_trigger_for_one_season(persistence, tmp_path):
    forecast, oni = persistence
    record = ek.yearly_trigger(
        forecast, oni, season="DJF", issue_months="Sep,Oct", probability=0.6, issues="1991:2020"
    )
    years = record.tables()["decisions"].set_index("year")
    chance = ek.probabilities(forecast).sel(category="el_nino", lead=3)
    assert years.index.tolist() == list(range(1992, 2022))
    assert years["probability"][1998] == chance.sel(issue=["1997-09-01", "1997-10-01"]).max()
    assert years["verdict"][[1998, 1999]].tolist() == ["acted rightly", "rightly did not act"]
    record.to_netcdf(tmp_path / "saved.nc")
    assert ek.YearlyTrigger.from_netcdf(tmp_path / "saved.nc").summary() == record.summary()


def test_the_command_decides_yearly(persistence, run, tmp_path):
    persistence[0].sel(issue=slice("1980", "2020")).to_netcdf(tmp_path / "mine.nc")
    asked = "trigger", tmp_path / "mine.nc", "--return-period", 4
    assert "acted rightly" in run(*asked, "--season", "DJF", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/trigger.csv")["n"].item() == 31
    assert "--season DJF" in run(*asked, status=1)
