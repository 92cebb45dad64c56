import pandas as pd
import pytest

import ensokit as ek


def test_outlook_on_the_built_in_record(run, home, tmp_path):
    printed = run("outlook", "--out", tmp_path)
    assert printed.startswith("Not current: this outlook is for January 2025")
    assert "is not CPC's ONI" in printed
    phases = pd.read_csv(tmp_path / "probabilities.csv")[list(ek.ENSO.names)]
    strengths = pd.read_csv(tmp_path / "strength.csv")[list(ek.STRENGTH.names)]
    assert phases.sum(axis=1).to_numpy() == pytest.approx(1)
    assert strengths.iloc[:, :4].sum(axis=1).to_numpy() == pytest.approx(phases["la_nina"])
    events = pd.read_csv(tmp_path / "events.csv")
    assert {"episode", "begun_by", "ended_by", "peak_strong", "second_year"} < set(events["event"])
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_an_earlier_issue_forecasts_oni_with_the_built_in_predictors(run, home):
    printed = run("outlook", "--issue", "1998-02")
    assert "ONI was +2.4 °C" in printed
    assert "Model: multivariate" in printed
    assert "Observations: Niño 3.4 (ERSSTv5" in printed
    assert "ocean heat content and sea temperatures elsewhere to 1998-01" in printed


@pytest.mark.parametrize(("index", "last"), [("oni", "June"), ("roni", "August")])
def test_the_newest_outlook_uses_the_plume_and_owns_up_to_its_age(run, imported, index, last):
    printed = run("outlook", "--index", index)
    assert "October 2026" in printed.splitlines()[0]
    assert f"end early, in {last} 2026" in printed
    assert f"{index.upper()} was +1." in printed
    assert "Model: consolidated" in printed
    assert "The newest reading of Niño 3.4 is +2.7 °C" in printed
    assert "cooler than forecast" in printed


def test_a_kept_outlook_gives_way_to_new_data_and_other_options(run, home, shared):
    ask = "outlook", "--model", "persistence"
    run("data", "import", shared / "observed/cpc/detrend.nino34_v5_to202306.ascii.txt")
    first = run(*ask)
    assert run(*ask) == first
    assert "May 2001" in run(*ask, "--issue", "2001-05")
    run(*ask)
    run("data", "import", shared / "observed/cpc/ersst5.nino.mth.91-20.ascii")
    assert "July 2026" in run(*ask)


@pytest.mark.parametrize("model", ["multivariate", "consolidated"])
def test_verify_reads_a_hindcast(run, imported, tmp_path, model):
    run("hindcast", model, "--issues", "2015-01:2016-12", "--out", tmp_path, "--no-figures")
    assert (tmp_path / "monthly.csv").exists() == (model == "multivariate")
    table = tmp_path / "probabilities.csv"
    assert ek.read_forecast(table).provenance == "past-only"
    run("verify", table, "--obs", "oni", "--leads", "1-2", "--out", tmp_path, "--no-figures")
    skill = pd.read_csv(tmp_path / "skill.csv").set_index("leads").loc["all"]
    assert skill["n"] == 48
    assert skill["rpss"] > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hindcast", "oracle"], "choose one of climatology"),
        (["hindcast", "plume"], "ensokit data update"),
        (["hindcast", "ar2", "--obs", "oni"], "three-month means"),
        (["hindcast", "ar2", "--obs", "oras5", "--obs-variable", "wwv"], "no El Niño"),
        (["hindcast", "ar2", "--issues", ":1875-01"], "no issue falls"),
        (["outlook", "--index", "roni", "--obs-variable", "nino34"], "not from nino34"),
        (["outlook", "--index", "roni"], "ensokit data update"),
        (["outlook", "--model", "plume"], "ensokit data update"),
        (["outlook", "--issue", "June"], "YYYY-MM"),
        (["outlook", "--issue", "2030-01"], "no outlook for 2030-01"),
    ],
)
def test_refusals(run, home, arguments, message):
    assert message in run(*arguments, status=1)
