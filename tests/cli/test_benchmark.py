import json
import sys

import pandas as pd
import pytest
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.pipeline import make_pipeline

import ensokit as ek
from ensokit.forecasting.choice import as_model

MODELS = """
import ensokit as ek
from sklearn.linear_model import Ridge

ridge = ek.Regression(Ridge(), months=6)
plain = Ridge()

class Cheat:
    def fit(self, past):
        oni = ek.load("oni")
        return lambda now: ek.Prediction(oni.values[len(now.values) - 2 :][:5], averaging=3)

class Broken:
    def fit(self, past):
        return 1 / 0

class NoFunction:
    def fit(self, past):
        return self

class Scaled:
    def __init__(self, years):
        self.sd = float(ek.load("oni").sel(time=years).std())

    def fit(self, past):
        return lambda now: ek.Prediction([now.values[-1, 0] / self.sd] * 4)

early, whole = Scaled(slice("1950", "2000")), Scaled(slice(None))
"""
SHORT = "--issues", "2011:2016", "--leads", "1-2,3-4"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text(MODELS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("my_models", None)


def test_code_is_run_checked_and_written(run, folder):
    entrants = "mine=my_models:ridge", "my_models.py:Cheat"
    printed = run("benchmark", *entrants, *SHORT, "--rivals", "persistence", "--out", "out")
    assert "mine passed the look-ahead check" in printed
    assert "Cheat LOOKS AHEAD" in printed
    table = pd.read_csv("out/leaderboard.csv").query("leads == 'all'").set_index("entrant")
    fixed = "provenance leads n rmse correlation crps reference difference low high"
    assert set(fixed.split()) <= set(table)
    assert table.loc["mine", ["provenance", "n", "reference"]].tolist() == ["past-only", 288, "ar2"]
    assert table.loc["Cheat", "provenance"] == "look-ahead"
    assert table["rank"].isna().to_dict() == {name: name == "Cheat" for name in table.index}
    figures = {"leaderboard", "correlation_and_rmse", "correlation_by_season", "forecasts_at_leads"}
    assert figures | {"event_plumes_1"} <= {file.stem for file in folder.glob("out/*.png")}


def test_the_stored_forecasts_are_rivals_issued_in_real_time(run, synthetic):
    printed = run("benchmark", "--issues", "2013:2014", "--rivals", "plume,cpc,iri", "--json")
    rows = json.loads(printed[printed.index("{") : printed.rindex("}") + 1])["tables"][
        "leaderboard"
    ]
    groups = {row["entrant"]: row["group"] for row in rows}
    assert groups == {"plume": "issued", "cpc": "issued", "iri": "issued", "ar2": "past-only"}


def test_a_track_is_the_same_whatever_the_store_holds(synthetic_store, monkeypatch):
    alone = ek.run_benchmark(track="builtin", rivals="")
    monkeypatch.setenv("ENSOKIT_HOME", str(synthetic_store))
    assert ek.run_benchmark(track="builtin", rivals="").to_dict() == alone.to_dict()
    assert alone.to_pandas()["n"].iloc[-1] == 25 * 12 * 23


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["my_models.py:Broken"], "ZeroDivisionError: division by zero (my_models.py, line 15)"),
        (["my_models.py:NoFunction"], "fit must return the function that forecasts"),
        (["my_models.py:other"], "it defines no other"),
        (["my_models.py:ek"], "a module is no model"),
        (["absent.py:model"], "there is no such file"),
        (["a=ar1", "a=ar2"], "two entrants have one name"),
        (["--track", "builtin", "--leads", "3"], "a track fixes what --leads would set"),
        (["--track", "index", "consolidated"], "it needs plume"),
        (["--rivals", "oracle"], "there is no rival oracle"),
        (["--averaging", "1"], "no entrant is a forecast"),
    ],
)
def test_bad_input_gets_one_message(run, folder, arguments, message):
    assert message in run("benchmark", *arguments, status=1)


def test_hindcast_takes_a_plain_regressor(run, folder):
    printed = run("hindcast", "my_models.py:plain", "--issues", "2015-01:2015-03")
    assert "past-only: issues 2015-01 to 2015-03" in printed


def test_the_published_forecasts_are_on_the_board(shared, imported):
    files = [
        shared.parent / "published" / name for name in ("ham2019_cnn.csv", "xro_as_issued.csv")
    ]
    table = ek.run_benchmark(*files, leads="16", rivals="").to_pandas().query("leads == '16'")
    rows = table.set_index("entrant")
    assert rows.loc["ham2019_cnn", "n"] == 432
    assert rows.loc["ham2019_cnn", "correlation"] == pytest.approx(0.49, abs=0.01)
    assert rows["group"].to_dict() == {
        "xro_as_issued": "issued",
        "ar2": "past-only",
        "ham2019_cnn": "other",
    }


def test_a_model_with_a_method_predict_is_not_taken_for_a_regressor():
    class Mine:
        def fit(self, past, verbose=False):
            return self.predict

        def predict(self, now):
            return ek.Prediction([0, 0, 0])

    assert isinstance(as_model(Mine), Mine)
    assert isinstance(as_model(make_pipeline(Ridge())), ek.Regression)


@pytest.mark.parametrize("module", ["my_models", "my_models.py"])
def test_what_a_module_learns_from_later_years_is_caught(folder, module):
    board = ek.run_benchmark(f"{module}:early", f"{module}:whole", issues="2011-06", rivals="")
    assert board.tables()["look_ahead"]["verdict"].tolist() == ["passed", "failed"]


def test_a_model_that_keeps_learning_is_checked_as_it_was_entered():
    class Online:
        regressor = SGDRegressor(random_state=0)

        def fit(self, past):
            self.regressor.partial_fit(past.values[-60:-1, :1], past.values[-59:, 0])
            return lambda now: ek.Prediction([*self.regressor.predict(now.values[-1:, :1])] * 4)

    board = ek.run_benchmark({"online": Online()}, issues="2011-06", rivals="")
    assert board.tables()["look_ahead"]["verdict"].tolist() == ["passed"]


def test_months_that_give_no_season_are_scored_on_months():
    split = ek.PastOnly("2011-01", "2016-12")
    sparse = ek.hindcast(ek.PeriodicAR(), ek.load("nino34"), split=split, averaging=1)
    entrant = {"sparse": sparse.sel(lead=[3, 6])}
    board = ek.run_benchmark(entrant, issues="2011:2016", leads="3,6", rivals="")
    assert board.to_pandas()["n"].tolist() == [72, 72, 72, 72, 144, 144]
    assert board.to_pandas()["difference"].abs().max() < 1e-9  # the entrant is ar2 itself
    assert "0 is the issue month" in board.summary()

    mixed = ek.run_benchmark(entrant, "ar1", issues="2011:2012", rivals="")
    assert mixed.names == ["ar1", "ar2"]
    assert any("sparse is left out" in text for text in mixed.notes)
    with pytest.raises(ek.InputError, match="give no season"):
        ek.run_benchmark(entrant, track="builtin", rivals="")


def test_hindcast_does_not_call_a_cheat_past_only(folder):
    result = ek.run_hindcast("my_models.py:whole", issues="2011-06")
    assert result.forecast().attrs["provenance"] == "hindcast"
    assert any("only later months were changed" in text for text in result.notes)
