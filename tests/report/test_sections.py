"""Each section on partial stores and on users' inputs, without a browser."""

import base64
import gzip
import html
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.description import describe
from ensokit.report.packing import packed_panel
from ensokit.report.parts import Panel, TablePart
from ensokit.report.sections import forecasts, headline, past, record
from ensokit.workflows.report.additions import checked_additions, read_additions
from ensokit.workflows.report.choices import OutlookChoices
from ensokit.workflows.report.forecasts import forecasts_section, outlook_section, past_section
from ensokit.workflows.report.record import record_section
from ensokit.workflows.report.studies import models_section


def gaussian(issues, mean=1.0, **attrs):
    attrs = {"target_index": "oni"} | attrs
    coords = {"issue": np.array(issues, "datetime64[M]"), "lead": [1, 2]}
    values = xr.DataArray(np.full((len(issues), 2), mean), coords)
    return ek.as_forecast(xr.Dataset({"mean": values, "sd": values * 0 + 0.5}), **attrs)


@pytest.fixture(scope="module")
def own():
    mixed = gaussian(["2015-01", "2015-02", "2015-03"])
    mixed["target_index"] = "issue", ["oni", "oni", "roni"]
    given = {
        "future": gaussian(["2040-01"]),
        "roni": gaussian(["2041-01"], target_index="roni"),
        "soi": gaussian(["2015-01"], target_index="soi"),
        "mixed": mixed,
        "quartiles": gaussian(["2041-01"], scheme="quartile"),
        "unstated": gaussian(["2041-01"], target_index="unknown"),
    }
    return checked_additions(forecasts=given)


def gathered(own):
    outlooks = {"ONI": outlook_section("ONI", own.choices)}
    return forecasts_section(outlooks, {"ONI": past_section("ONI", own.choices)}, own)


@pytest.fixture(scope="module")
def issued(own):
    return gathered(own)


def test_a_forecast_without_observations_costs_the_others_nothing(issued, own):
    section = record_section(issued, own)
    assert list(section.own) == ["mixed"]
    assert section.own["mixed"].cases.describe().startswith("4 cases")
    for gap, name in zip(section.gaps, ["future", "roni", "soi"], strict=False):
        assert gap.startswith(f"Not shown: the score of {name} (")
    verdicts = record.content(section)["panels"][0].verdict
    assert "too few years" in verdicts["text"].str.cat()
    assert "ensokit is ahead of climatology" in verdicts["text"].str.cat()


def test_forecasters_are_compared_on_one_phase_under_the_name_of_their_index(issued):
    with pytest.warns(ek.DataNote) as notes:
        table = forecasts.content(issued)["panels"][0].parts[0]
    reasons = [str(note.message).partition("because ")[2] for note in notes]
    assert [reason[:14] for reason in reasons] == [
        "it is of SOI.",
        "its categories",
        "it names no in",
    ]
    own = ["future (ONI)", "roni (RONI)", "mixed (RONI)"]
    assert list(table.columns.values())[1:] == [*own, "ensokit (ONI)", "IRI (ONI)", "CPC (RONI)"]
    saved = table.saved.query("forecast == 'CPC' and category == 'El Niño'")
    stated = ek.load("cpc")["probability"].isel(issue=-1).sel(category="el_nino").dropna("lead")
    assert saved["chance"].tolist() == pytest.approx(stated.sel(lead=slice(0, None)).values)


def test_a_forecast_of_months_is_not_told_to_add_a_spread():
    monthly = checked_additions(
        forecasts={"m": gaussian(["2015-01"], target_index="nino34", averaging=1)}
    )
    assert gathered(monthly).unlike["m"].startswith("it is of single months")


@pytest.mark.parametrize(
    ("skill", "low", "word", "reason"),
    [
        (0.6, 0.2, "high", "is ahead of climatology (skill 0.60)."),
        (0.3, 0.1, "moderate", "is ahead of climatology (skill 0.30)."),
        (0.6, -0.1, "moderate", "cannot be told apart from climatology (skill 0.60)."),
        (0.3, -0.1, "low", "cannot be told apart from climatology (skill 0.30)."),
        (-0.2, -0.5, "low", "is behind climatology (skill -0.20)."),
        (0.9, np.nan, "untested", "to test it on."),
    ],
)
def test_trust_follows_the_skill_and_its_interval(skill, low, word, reason):
    said = headline._trust(
        xr.Dataset({"rpss": skill, "rpss_low": low, "rpss_high": skill + 0.1, "cases": 20})
    )
    assert said[0] == word
    assert said[1].endswith(reason)


def test_past_forecasts_reach_the_first_screens_latest_season(issued):
    oni = issued.ours["ONI"]
    latest = oni.observed["time"].values[-1]
    assert latest > ek.load("oni")["time"].values[-1]
    assert oni.observed.values[-1] == oni.outlook.present.value
    fan = headline.content(issued)["screens"]["ONI"]["fan"].parts[0].table
    drawn = fan[fan["series"] == "Observed"]
    assert drawn["value"].tolist() == oni.observed.sel(time=drawn["target"].values).values.tolist()
    verdicts = past.content(issued)["panels"][0].verdict.set_index("issue")["text"]
    assert "in Aug–Oct 2026" in verdicts["2026-03-01"]
    assert "What happened: El Niño +2.5 °C." in verdicts["2026-03-01"]
    assert "has not been observed yet" in verdicts["2026-04-01"]


def test_a_tie_is_no_call_for_the_warmer_phase(issued):
    theirs = ek.load("cpc").sel(issue=["2016-01-01"]).copy(deep=True)
    theirs["probability"].values[:] = [0.1, 0.45, 0.45]
    panel = past.content(replace(issued, agencies={"CPC": theirs}))["panels"][0]
    said = panel.verdict.set_index("issue")["text"]["2016-01-01"]
    assert said.startswith("In January 2016, for neutral in Jun–Aug 2016, CPC gave 45% and ensokit")


def test_every_difference_has_the_same_sign(issued):
    section = record_section(replace(issued, own={}), checked_additions())
    pairs = {tuple(contest.cases.names) for contest in section.contests}
    by_year = section.calibration.by_year
    assert set(zip(by_year["forecast"], by_year["against"], strict=True)) <= pairs


def test_a_past_forecast_of_something_else_than_the_outcome_says_so(synthetic):
    issued = gathered(checked_additions())
    theirs = ek.load("cpc").sel(issue=["2015-06-01", "2015-07-01", "2015-08-01"])
    theirs["target_index"] = "issue", ["roni", "oni", "oni"]
    theirs["scheme"] = "issue", ["fixed", "quartile", "fixed"]
    panel = past.content(replace(issued, agencies={"CPC": theirs}))["panels"][0]
    for words in (panel.verdict, panel.parts[1].caption):
        text = words.set_index("issue")["text"]
        assert text["2015-06-01"].endswith("°C. CPC forecast RONI, not ONI.")
        assert text["2015-07-01"].endswith("warmest and coldest quarter of years.")
        assert text["2015-08-01"].endswith("°C.")


def test_small_units_keep_their_digits_and_infinities_are_left_out():
    table = pd.DataFrame({"flux": [1.23456e-9, np.inf, np.nan, 2e-9]})
    packed = packed_panel(Panel([TablePart("flux", "", "", table, {})]))
    panel = json.loads(gzip.decompress(base64.b64decode(packed)))
    column = panel["parts"][0]["table"]["encoded"][0]
    assert column["values"] == pytest.approx([1.23456e-9, 2e-9], rel=1e-6, abs=0)
    assert column["codes"] == [0, -1, -1, 1]


def test_the_agencies_real_record_and_real_files(imported, shared):
    xro = f"XRO={shared / 'ensembles/XRO_ENSO_fcst.xlsx'}"
    seas5 = f"Mine={shared / 'ensembles/c3s_seas5_all_starts.nc'}"
    own = read_additions(None, [xro], [seas5])
    issued = gathered(own)
    section = record_section(issued, own)
    assert issued.gaps + section.gaps + models_section(own).gaps == []
    verdicts = record.content(section)["panels"][0].verdict["text"]
    assert "At leads 3-5, CPC cannot be told apart from IRI" in verdicts.str.cat()


def test_an_ensemble_without_observations_leaves_a_gap(synthetic):
    own = checked_additions(ensembles={"mine": gaussian(["2040-01"])})
    models = models_section(own)
    assert not models.diagnoses
    assert "the diagnosis of mine" in models.gaps[0]


def test_plumes_that_cannot_be_scored_yet_leave_a_gap(run, home, little_built_in, shared):
    run("data", "import", shared / "observed/cpc/detrend.nino34_v5_to202306.ascii.txt")

    run("data", "import", *shared.glob("issued/2026/plume_*.csv"), "--as", "plume")
    models = models_section(checked_additions())
    assert models.has_plume
    assert models.plume_scores is None
    assert "ranking" in models.gaps[0]


@pytest.mark.parametrize("option", ["units", "obs_units"])
def test_a_reading_option_needs_a_file(option):
    with pytest.raises(ek.InputError, match=f"`{option}=` cannot apply"):
        read_additions(**{option: "K"})


def test_the_units_of_the_rain_do_not_reach_the_forecast(synthetic, tmp_path):
    ek.load("us_rain").sel(place="Florida 4").to_series().rename("rain").to_csv(tmp_path / "r.csv")
    (tmp_path / "f.csv").write_text("issue,target,mean,sd\n2015-01,2015-03,0.6,0.3\n")
    files = {"forecast": [str(tmp_path / "f.csv")], "impacts": str(tmp_path / "r.csv")}
    own = read_additions(**files, of_impacts={"season": "DJF"}, units="mm", index="oni")
    assert own.impacts.settings.units == "mm"
    assert describe(own.forecasts["f"]).units == "degC"


def test_the_odds_and_the_past_forecasts_use_the_outlooks_own_sources(synthetic):
    choices = OutlookChoices(issue="2015-06", without=["plume"])
    mean = choices.outlook().data["mean"]
    assert choices.past()["mean"].sel(issue="2015-06-01").values == pytest.approx(mean.values)
    own = read_additions(impacts="us_rain", of_impacts={"season": "DJF"}, choices=choices)
    assert own.impacts.tables()["odds"]["index"][0] == pytest.approx(mean[7].item(), abs=0.01)
    assert abs(mean[7] - ek.best_outlook(issue="2015-06").data["mean"][7]) > 0.02


def test_unfit_inputs_are_refused_by_name(home, tmp_path):
    page, sst = tmp_path / "page.html", ek.load("nino34")
    with pytest.raises(ek.InputError, match="many series"):
        ek.write_report(page, series=sst.expand_dims(model=["a", "b"]))
    with pytest.raises(ek.InputError, match="mine: these are full values"):
        ek.write_report(page, forecasts={"mine": gaussian(["2015-01"], 27.0)})
    chances = ek.probabilities(gaussian(["2015-01"]))
    with pytest.raises(ek.InputError, match="mine: this forecast holds only probabilities"):
        ek.write_report(page, ensembles={"mine": chances})


def test_the_command_the_api_and_the_page_agree(synthetic, run, tmp_path):
    found = ek.run_impacts("us_rain", place="Florida 4", season="DJF")
    ek.write_report(tmp_path / "page.html", impacts=found)
    page = html.unescape((tmp_path / "page.html").read_text("utf-8"))
    printed = run("impacts", "us_rain", "--place", "Florida 4", "--season", "DJF")
    for topic in ("answer", "odds", "years", "trust", "read"):
        assert found.findings()[topic] in page
        assert found.findings()[topic] in printed
    outlook = ek.best_outlook()
    for topic in ("recent", "trust"):
        assert outlook.findings()[topic] in page
        assert outlook.findings()[topic] in run("outlook")
    shown = past_section("ONI", OutlookChoices()).past.sel(issue="2015-06-01")["mean"]
    printed = json.loads(run("outlook", "--issue", "2015-06", "--json").partition("\nNote:")[0])
    assert [row["mean"] for row in printed["tables"]["probabilities"]] == pytest.approx(
        shown.values
    )


def test_the_history_stops_at_a_past_issue(own):
    then = outlook_section("ONI", OutlookChoices(issue="2015-11"))
    found = forecasts_section({"ONI": then}, {"ONI": past_section("ONI", OutlookChoices())}, own)
    assert found.ours["ONI"].century["time"].values[-1] == np.datetime64("2015-09-01")
