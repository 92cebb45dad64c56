import json

import pandas as pd
import pytest
import xarray as xr

import ensokit as ek


def test_outlook_on_the_built_in_record(run, home, tmp_path):
    printed = run("outlook", "--out", tmp_path)
    assert printed.startswith("Not current: this outlook is for November 2026")
    assert "ONI was +2.5 °C, in the very strong El Niño range" in printed
    phases = pd.read_csv(tmp_path / "probabilities.csv")[list(ek.ENSO.names)]
    strengths = pd.read_csv(tmp_path / "strength.csv")[list(ek.STRENGTH.names)]
    assert phases.sum(axis=1).to_numpy() == pytest.approx(1)
    assert strengths.iloc[:, :4].sum(axis=1).to_numpy() == pytest.approx(phases["la_nina"])
    events = pd.read_csv(tmp_path / "events.csv")
    assert {"episode", "begun_by", "ended_by", "peak_strong", "second_year"} < set(events["event"])
    assert (
        pd.read_csv(tmp_path / "state.csv")["indicator"].isin(["nino34", "wwv", "soi"]).sum() == 3
    )
    assert pd.read_csv(tmp_path / "observed.csv")["time"].iloc[-1] == "2026-10"
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_an_earlier_issue_forecasts_oni_with_the_built_in_predictors(run, home):
    printed = run("outlook", "--issue", "1998-02")
    assert "ONI was +2.4 °C" in printed
    assert "Model: multivariate" in printed
    assert "Observations: Niño 3.4 (ERSSTv6" in printed
    assert "SST modes" in printed.partition("Also used")[2].partition("to 1998-01")[0]


def test_a_kept_outlook_gives_way_to_new_data_and_other_options(run, home, little_built_in, shared):
    ask = "outlook", "--model", "persistence"
    run("data", "import", shared / "observed/cpc/detrend.nino34_v5_to202306.ascii.txt")
    first = run(*ask)
    assert run(*ask) == first
    assert "May 2001" in run(*ask, "--issue", "2001-05")
    run(*ask)
    run("data", "import", shared / "observed/cpc/ersst5.nino.mth.91-20.ascii")
    assert "July 2026" in run(*ask)


@pytest.mark.parametrize("model", ["multivariate", "consolidated"])
def test_verify_reads_a_hindcast(run, synthetic, tmp_path, model):
    run("hindcast", model, "--issues", "2015-01:2016-12", "--out", tmp_path, "--no-figures")
    assert (tmp_path / "monthly.csv").exists()
    table = tmp_path / "probabilities.csv"
    assert ek.read_forecast(table).provenance == "past-only"
    scoring = "verify", table, "--obs", "oni", "--leads", "1-2", "--no-figures", "--out"
    assert "skill.csv: `ensokit verify` did not write" in run(*scoring, tmp_path, status=1)
    run(*scoring, tmp_path / "scores")
    skill = pd.read_csv(tmp_path / "scores/skill.csv").set_index("leads").loc["all"]
    assert skill["n"] == 48
    assert skill["rpss"] > 0.6


def assert_reads_back(path, forecast, variables):
    """The file holds those variables and the labels, and scores as they do."""
    found, expected = ek.read_forecast(path), forecast[variables]
    for name in variables:
        xr.testing.assert_allclose(
            found[name].reset_coords(drop=True), expected[name].reset_coords(drop=True)
        )
    of_values = ["quantity", "units"] if "mean" in variables else []
    for label in ["averaging", "dataset", "provenance", *of_values]:
        assert found.attrs[label] == expected.attrs[label]
    assert (found["target_index"] == expected["target_index"]).all()
    observed = ek.load("oni") if forecast.averaging == 3 else ek.anomalies(ek.load("nino34"))
    scores = [ek.match({"ours": one}, observed).skill() for one in (found, expected)]
    pd.testing.assert_frame_equal(*scores)


@pytest.mark.parametrize(
    ("file", "averaging", "variables"),
    [
        ("seasonal.nc", 3, ["mean", "sd", "probability", "members"]),
        ("monthly.nc", 1, ["mean", "sd", "probability", "members"]),
        ("probabilities.csv", 3, ["probability"]),
        ("seasonal.csv", 3, ["mean", "sd"]),
        ("monthly.csv", 1, ["mean", "sd"]),
    ],
)
def test_a_hindcasts_files_read_back_to_the_same_scores(
    run, home, tmp_path, file, averaging, variables
):
    out = tmp_path / "out"
    run("hindcast", "ar2", "--issues", "2011:2018", "--members", 5, "--out", out, "--no-figures")
    result = ek.run_hindcast("ar2", issues="2011:2018", members=5)
    assert_reads_back(out / file, result.forecast(averaging=averaging), variables)


def test_an_outlooks_files_read_back_to_the_same_scores(run, home, tmp_path):
    out = tmp_path / "out"
    run("outlook", "--issue", "2015-06", "--model", "ar2", "--out", out, "--no-figures")
    result = ek.best_outlook(issue="2015-06", model="ar2")
    assert_reads_back(out / "probabilities.csv", result.forecast(), ["probability", "mean", "sd"])
    assert_reads_back(out / "strength.csv", result.forecast(strengths=True), ["probability"])
    assert ek.Outlook.from_netcdf(out / "outlook.nc").to_dict() == result.to_dict()


def test_a_hindcast_result_holds_the_forecasts_and_is_saved_whole(home, tmp_path):
    result = ek.run_hindcast("ar2", obs="nino34_long", issues="2011:2018", last_lead=23)
    result.to_netcdf(tmp_path / "hindcast.nc")
    again = ek.Hindcast.from_netcdf(tmp_path / "hindcast.nc")
    assert again.to_dict() == result.to_dict()
    for averaging, last_lead in [(1, 23), (3, 22)]:
        options = {
            "split": ek.PastOnly("2011", "2018"),
            "averaging": averaging,
            "last_lead": last_lead,
        }
        expected = ek.hindcast(ek.PeriodicAR(), ek.load("nino34_long"), **options)
        xr.testing.assert_identical(again.forecast(averaging=averaging), expected)


@pytest.fixture
def own_file(tmp_path):
    def write(change, heading="sst"):
        sst = ek.load("nino34_long").to_series()["1970":"2015-05"].rename(heading)
        change(sst).to_csv(tmp_path / "mine.csv")
        return tmp_path / "mine.csv"

    return write


def test_fahrenheit_is_refused_until_it_is_stated_and_is_then_converted(run, home, own_file):
    def means(*options):
        printed = run("outlook", "--model", "ar2", "--json", "--obs", *options)
        tables = json.loads(printed.partition("\nNote:")[0])["tables"]
        return [row["mean"] for row in tables["probabilities"]]

    celsius = means(own_file(lambda sst: sst))
    file = own_file(lambda sst: sst * 1.8 + 32)
    assert "--obs-units degF" in run("outlook", "--obs", file, status=1)
    assert means(file, "--obs-units", "degF") == pytest.approx(celsius)


@pytest.mark.parametrize("command", [["outlook"], ["hindcast", "ar2"]])
@pytest.mark.parametrize(
    ("change", "heading", "message"),
    [
        (lambda sst: (sst - 23) ** 2.5, "value", "ensokit impacts"),
        (lambda sst: sst - 22, "rain (mm)", "ensokit impacts"),
        (lambda sst: sst.where(sst.index != "2000-03", 42), "sst", "2000-03"),
        (lambda sst: (sst - 27).rolling(3).mean(), "sst", "running mean"),
    ],
)
def test_what_is_no_monthly_sst_is_refused(run, home, own_file, command, change, heading, message):
    assert message in run(*command, "--obs", own_file(change, heading), status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hindcast", "oracle"], "choose one of climatology"),
        (["hindcast", "ar2", "--obs", "oni"], "three-month means"),
        (["hindcast", "ar2", "--obs", "oras5", "--obs-variable", "wwv"], "no El Niño"),
        (["hindcast", "ar2", "--issues", ":1875-01"], "no issue falls"),
        (["hindcast", "ar2", "--issues", "2020", "--last-lead", "24"], "say --last-lead 23"),
        (["hindcast", "ar2", "--seed", "1"], "--members"),
        (["hindcast", "ar2", "--obs-units", "K"], "--obs-units cannot apply"),
        (["outlook", "--index", "roni", "--obs-variable", "nino34"], "--index roni cannot be"),
        (["outlook", "--index", "soi"], "--index oni or --index roni"),
        (["outlook", "--definition", "jma", "--index", "oni"], "leave out --index"),
        (["outlook", "--model", "ar1", "--duration", "40"], "shorter --duration"),
        (["outlook", "--issue", "June"], "YYYY-MM"),
        (["outlook", "--issue", "2030-01"], "no outlook for 2030-01"),
    ],
)
def test_refusals(run, home, arguments, message):
    assert message in run(*arguments, status=1)
