"""The plume study from the command line, against values reproduced independently."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.forecasts import to_table
from ensokit.core.text import to_csv

STUDY = "--issues", "2013-08:2025-04", "--leads", "1-2,3-5,6-8", "--split", "2020-11"
ONI, RONI = "observed/cpc/oni_v5_tenths.csv", "observed/cpc/RONI_v6_toMJJ2026.ascii.txt"
SST = "observed/cpc/ersst5.nino.mth.91-20.ascii"


@pytest.fixture(scope="module")
def pair(shared):
    iri = shared / "issued/iri"
    objective = "enso_iri_prob.json", "objective_as_published.csv"
    return f"official={iri}/enso_cpc_prob.json", *(f"objective={iri}/{name}" for name in objective)


@pytest.fixture(scope="module")
def verify(run, shared, tmp_path_factory):
    def tables(*arguments, obs=ONI):
        out = tmp_path_factory.mktemp("verify")
        text = run("verify", *arguments, "--obs", shared / obs, "--out", out, "--no-figures")
        return {"text": text} | {path.stem: pd.read_csv(path) for path in out.glob("*.csv")}

    return tables


@pytest.fixture(scope="module")
def study(verify, pair):
    return verify(*pair, *STUDY, "--interval", "percentile")


def overall(table):
    return table.query("leads == 'all'")


def test_skill(study):
    official, objective = [0.664, 0.526, 0.374, 0.504], [0.741, 0.571, 0.371, 0.538]
    assert study["skill"]["rpss"].tolist() == pytest.approx(official + objective, abs=0.001)
    assert overall(study["skill"])["n"].tolist() == [1126, 1126]
    assert study["cases"].groupby("forecast")["rps"].count().tolist() == [1126, 1126]


def test_temperature(study):
    periods = study["confidence"].query("period != 'all'")
    assert periods["temperature"].tolist() == pytest.approx([2.02, 0.92, 1.57, 1.26], abs=0.005)
    assert study["confidence_differences"]["difference"][0] == pytest.approx(-0.45, abs=0.01)


def test_difference(study):
    row = overall(study["differences"]).iloc[0]
    assert (row["forecast"], row["against"]) == ("objective", "official")
    assert row["difference"] == pytest.approx(-0.008, abs=0.0005)
    assert (row["low"], row["high"]) == pytest.approx((-0.027, 0.010), abs=0.002)
    without = study["differences_by_year"].set_index("year")["without"]
    assert without[2024] == pytest.approx(0, abs=0.0005)
    assert "cannot be told apart" in study["text"]
    assert "At leads 1-2, objective is ahead" in study["text"]


def test_naming_roni_as_the_observations_scores_on_it_with_a_label(verify, pair):
    found = verify(*pair, *STUDY, obs=RONI)
    assert overall(found["skill"])["rps"].tolist() == pytest.approx([0.122, 0.143], abs=0.0005)
    assert "Forecasts of ONI are scored against RONI" in found["text"]
    assert set(found["skill"]["scored_against"]) == {"RONI"}


def test_issues_that_target_the_observed_index_are_kept_alone(verify, pair, run, shared):
    found = verify(pair[0], obs=RONI)
    assert set(found["cases"]["issue"]) == {"2026-02", "2026-03"}
    assert "no interval can be given" in found["text"]
    assert "--any-index" in run("verify", *pair, "--obs", shared / RONI, status=1)


def test_older_and_blend(verify, pair):
    found = verify(*pair, *STUDY, "--older", "objective", "--blend", "official+objective")
    rows = overall(found["skill"])
    assert rows["n"].tolist() == [1267] * 3
    assert rows["rpss"].tolist() == pytest.approx([0.53, 0.51, 0.53], abs=0.005)


def test_the_objective_forecast_alone(verify, pair):
    found = verify(*pair[1:], "--issues", "2011-12:2025-12")
    assert overall(found["skill"])["rpss"].item() == pytest.approx(0.48, abs=0.005)
    assert found["confidence"]["temperature"].item() == pytest.approx(1.47, abs=0.005)
    assert found["differences"].empty


def test_a_users_table_that_says_nothing_of_itself(verify, study, pair, tmp_path):
    rows = study["cases"].query("forecast == 'official'")
    rows[["issue", "target", *sorted(ek.ENSO.names)]].to_csv(tmp_path / "mine.csv", index=False)
    found = verify(tmp_path / "mine.csv", pair[0], obs=SST)
    assert np.allclose(found["differences"]["difference"], 0)
    assert "Observations: ONI" in found["text"]


def test_a_plume_is_scored_as_its_means_and_model_by_model(verify, shared):
    found = verify(f"plume={shared}/issued/iri/enso_plumes.json", "--issues", "2015:2024")
    assert overall(found["skill"])["forecast"].tolist() == ["plume", "dynamical", "statistical"]
    assert "ECMWF" in set(found["models"]["model"])
    assert found["models"]["low"].isna().is_monotonic_increasing  # no lucky newcomer leads
    assert {"rps", "rpss", "low", "high"} <= set(found["skill"])


def test_a_standardised_ensemble_needs_its_drift_removed(verify, run, shared):
    ensemble = shared / "ensembles/c3s_seas5_all_starts.nc"
    assert "--remove-drift" in run("verify", ensemble, "--obs", shared / SST, status=1)
    found = verify(ensemble, "--remove-drift", "--by", "start_month,lead", obs=SST)
    assert found["skill"]["bias"].abs().max() < 0.02
    assert found["skill"]["rps"].isna().all()
    assert len(found["skill_by_start_month_and_lead"]) == 72


def test_stored_names_choose_their_observations_and_figures_are_drawn(run, synthetic, tmp_path):
    text = run(
        "verify", "cpc", "iri", "--issues", "2016:2021", "--out", tmp_path, "--format", "svg"
    )
    assert "Observations: ONI" in text
    drawn = {path.stem for path in tmp_path.glob("*.svg")}
    assert drawn == {
        "rpss_by_lead",
        "differences_by_year",
        "probabilities",
        "confidence",
        "reliability",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "weekday"], "cannot be grouped"),
        (["--categories", "-1,1"], "on its own categories"),
        (["--categories", "strength"], "no probabilities of"),
        (["--blend", "official+mine"], "not among"),
        (["--split", "soon"], "YYYY-MM"),
        (["--averaging", "1"], "--averaging"),
        (["--remove-drift"], "takes a forecast of values"),
        (["--resamples", "500"], "--interval percentile"),
        (["--interval", "percentile", "--resamples", "1000000"], "100,000"),
        (["--scheme", "quartile", "--categories", "strength"], "leave --categories out"),
        (["--blend", "official"], "two or more"),
    ],
)
def test_bad_options_get_one_message(run, synthetic, options, message):
    assert message in run("verify", "official=cpc", *options, status=1)


PHASES, MEMBERS = "la_nina,neutral,el_nino", "member,value"


@pytest.fixture
def tiny(run, tmp_path):
    """Score rows ``month,...`` of 2001, each issued for its own month, against a few values."""

    def overall_scores(columns, rows, observed, *options, heading="oni"):
        forecast, series = tmp_path / "f.csv", tmp_path / "o.csv"
        lines = [f"2001-0{row[0]},2001-0{row}" for row in rows.split()]
        forecast.write_text("\n".join([f"issue,target,{columns}", *lines]))
        lines = [f"2001-0{k},{value}" for k, value in enumerate(observed.split(), 1)]
        series.write_text("\n".join([f"time,{heading}", *lines]))
        printed = run("verify", forecast, *options, "--obs", series, "--json")
        result, _ = json.JSONDecoder().raw_decode(printed)  # notes follow it
        return overall(pd.DataFrame(result["tables"]["skill"])).iloc[0]

    return overall_scores


@pytest.mark.parametrize(
    ("columns", "rows", "observed", "expected"),
    [
        (PHASES, "1,1,0,0", "1", {"rps": 1}),
        (PHASES, "1,33,33,33", "1", {"rps": 5 / 18}),
        ("el_nino,la_nina,neutral", "1,50,20,30", "1", {"rps": 0.145}),
        (PHASES, "1,1,0,0 2,0,1,0 3,0,1,0 4,0,0,1 5,0,0,1", "-.5 -.4 .4 .5 .45", {"rps": 0}),
        (PHASES, "1,0,0,1 2,.2,.2,.2 3,.2,,.8 4,1,0,0", "1 1 1 -99.9", {"rps": 0, "n": 1}),
        (MEMBERS, "1,1,-1 1,2,-1 1,3,NaN 1,4,", "-1", {"rps": 0}),
        (MEMBERS, "1,1,0 1,2,2 2,1, 2,2,", "1 1", {"crps": 0.5, "crps_fair": 0, "n": 1}),
        ("mean", "1,1 2,2 3,3 4,9", "2 4 6 NaN", {"correlation": 1, "n": 3}),
    ],
)
def test_a_few_cases_worked_by_hand(tiny, columns, rows, observed, expected):
    found = tiny(columns, rows, observed, "--averaging", 3)
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_probabilities_can_be_declared_monthly(tiny):
    given = PHASES, "2,0,0,1", "0 0.6 0"
    assert tiny(*given, heading="nino34")["rps"] == 0.5
    assert tiny(*given, "--averaging", 1, heading="nino34")["rps"] == 0


def test_a_forecast_of_another_record_is_labelled(run, home, tmp_path):
    run("hindcast", "ar1", "--obs", "oras5", "--issues", "2015:", "--out", tmp_path, "--no-figures")
    label = "Forecasts of ORAS5's index are scored against ERSST's."
    for file in ("probabilities.csv", "seasonal.nc"):
        assert label in run("verify", tmp_path / file, "--obs", "oni")
        assert "scored against" not in run("verify", tmp_path / file, "--obs", "oras5")


@pytest.fixture
def written(tmp_path, home):
    """Write a forecast of 2008 to 2019, at leads 0 and 1, whose columns derive from a record."""

    def write(record, **columns):
        issue = pd.period_range("2008-01", "2019-12", freq="M").repeat(2)
        table = pd.DataFrame({"issue": issue, "target": issue + np.tile([0, 1], issue.size // 2)})
        truth = record.sel(time=table["target"].dt.to_timestamp().values).values
        for heading, column in columns.items():
            table[heading] = column(truth) if callable(column) else column
        table.to_csv(tmp_path / "mine.csv", index=False)
        return tmp_path / "mine.csv"

    return write


def score(name, *files, **options):
    return overall(ek.run_verify(*files, **options).main_tables["skill"])[name].item()


def test_values_that_could_be_months_or_seasons_are_refused_until_declared(run, written):
    file = written(ek.anomalies(ek.load("nino34"), base="1991:2020"), mean=lambda x: x)
    assert "--averaging 1 or --averaging 3" in run("verify", file, status=1)
    assert "scored as a forecast of Niño 3.4" in run("verify", file, "--averaging", 1)
    assert score("rmse", file, averaging=1) == pytest.approx(0, abs=1e-9)
    with pytest.raises(ek.InputError, match="`categories=` does not apply"):
        ek.run_verify(file, averaging=1, categories="strength")


def test_kelvin_is_scored_in_celsius(written):
    file = written(ek.load("nino34"), **{"nino34 (K)": lambda x: x + 273.15})
    assert score("rmse", file, obs="nino34") == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", ["roni", "RONI (relative)"])
def test_a_forecast_of_roni_is_scored_on_roni(written, synthetic, name):
    file = written(ek.load("roni"), mean=lambda x: x, target_index=name)
    assert score("rmse", file) == pytest.approx(0, abs=1e-9)


def test_a_forecast_of_any_other_record_is_labelled(run, written):
    file = written(ek.load("oni"), value=lambda x: x, target_index="oni", dataset="GODAS")
    assert "Forecasts of GODAS's index are scored against ERSST's" in run("verify", file)


def test_a_gaussians_drift_is_removed_out_of_sample(run, written):
    noise = np.random.default_rng(0).normal(0, 0.2, 288)
    file = written(ek.load("oni"), mean=lambda x: x + 1 + noise, sd=0.2)
    assert "scored as a forecast of ONI" in run("verify", file)
    assert score("rmse", file) == pytest.approx(1.02, abs=0.03)
    # Each mean error is of 11 other years, so the noise grows; in sample it would shrink.
    assert noise.std() < score("rmse", file, remove_drift=True) < 0.23


def test_the_saved_cases_give_the_same_tables(run, written, tmp_path):
    file, out = written(ek.load("oni"), mean=lambda x: 0.7 * x, sd=0.4), tmp_path / "out"
    options = "--categories", "-0.8,0.8", "--leads", "0-1", "--split", "2014-01"
    run("verify", file, *options, "--out", out, "--no-figures")
    saved = ek.Cases.from_netcdf(out / "cases.nc").tables()
    assert set(saved) == {path.stem for path in out.glob("*.csv")}
    assert saved["skill"]["rps"].tolist() == pytest.approx(pd.read_csv(out / "skill.csv")["rps"])
    assert saved["cases"]["edges"].unique().tolist() == ["[-0.8 0.8] decimals=none"]


@pytest.mark.parametrize("categories", ["enso", "-1,1"])
def test_saved_cases_are_the_same_forecast_again(run, written, synthetic, tmp_path, categories):
    file = written(ek.load("roni"), mean=lambda x: 0.7 * x, sd=0.4, target_index="roni")
    run("verify", file, "--categories", categories, "--out", tmp_path / "out", "--no-figures")
    again = score("rps", tmp_path / "out" / "cases.csv")
    assert again == pytest.approx(score("rps", file, categories=categories))


def test_a_table_of_chances_keeps_its_edges(run, written, tmp_path):
    gaussian = ek.read_forecast(written(ek.load("oni"), mean=lambda x: 0.7 * x, sd=0.4))
    wide = ek.Categories(ek.ENSO.names, (-0.8, 0.8))
    file = tmp_path / "wide.csv"
    file.write_text(to_csv(to_table({"probability": ek.probabilities(gaussian, wide)})))
    expected = ek.match(gaussian, ek.load("oni"), categories=wide).skill()["rps"].item()
    assert score("rps", file) == pytest.approx(expected)
    assert "no probabilities of" in run("verify", file, "--categories", "enso", status=1)


def test_the_layout_of_a_gaussians_table_does_not_matter(written):
    file = written(ek.load("oni"), mean=lambda x: 0.7 * x, sd=0.4, comment="run 1; corrected")
    expected = score("rps", file)
    file.write_text(pd.read_csv(file).drop(columns="comment").to_csv(index=False))
    assert score("rps", file) == expected
    file.write_text(file.read_text().replace("issue,", "origin,").replace(",sd", ",std"))
    assert score("rps", file, columns={"issue": "origin"}) == expected


def test_bias_is_printed_and_the_models_keep_to_the_issues_in_the_heading(run, synthetic):
    assert " bias " in run("verify", "plume", "--issues", "2015:2016").partition("Each model")[0]
    models = ek.run_verify("plume", "cpc").main_tables["models"]
    assert models["first"].min() == pd.Timestamp("2012-01")  # the plume begins in 2002


@pytest.mark.parametrize("season", [None, "DJF"])
@pytest.mark.parametrize(("today", "met"), [("2022-05", True), ("2022-09", None)])
def test_a_trigger_tells_a_program_if_it_is_met(season, today, met, monkeypatch):
    monkeypatch.setattr(months, "today", lambda: months.ordinal(today))
    issues = pd.date_range("2010-01", "2022-05", freq="MS")
    warm = xr.DataArray(2.0, {"issue": issues, "lead": [8]}, ("issue", "lead"))
    sure = xr.Dataset({"mean": warm, "sd": 0.3})
    forecast, oni = ek.as_forecast(sure, target_index="oni"), ek.load("oni")
    if season:
        state = ek.yearly_trigger(forecast, oni, season=season, probability=0.6).to_dict()
    else:
        state = ek.trigger(forecast, oni).to_dict()
    assert (state["met"], state["met_at_issue"], state["issue"]) == (met, True, "2022-05")
    assert ("not_current" in state["cautions"]) == (met is None)
    # A forecast that is always warm is worth no more than always acting.
    assert set(state["cautions"]) - {"not_current"} == ({"unproven"} if season else set())
    json.dumps(state)
