import json
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.errors import InputError, collect_notes
from ensokit.workflows import outlook as workflow


@pytest.fixture
def centre(synthetic, tmp_path):
    """A centre's June starts in kelvin, with a drift, and leads that count from one."""
    starts = months.ordinal("1995-06") + 12 * np.arange(21)
    leads, rng = np.arange(7), np.random.default_rng(0)
    truth = at_months(ek.load("nino34"), starts[:, None] + leads)
    values = truth[..., None] + 273.15 - 0.2 * leads[:, None] + rng.normal(0, 0.4, (21, 7, 4))
    coords = {"init": months.stamps(starts), "forecastMonth": leads + 1, "number": range(4)}
    xr.DataArray(values, coords, name="nino34", attrs={"units": "K"}).to_netcdf(tmp_path / "c.nc")
    return tmp_path / "c.nc"


def test_a_file_joins_the_outlook_the_hindcast_and_the_past_forecasts(
    centre, run, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    said = run("outlook", "--issue", "2015-06", "--add", f"ours={centre}", "--json", "--out", out,
               "--no-figures")  # fmt: skip
    said = json.loads(said[: said.rindex("}") + 1])
    assert "% for ours" in said["findings"]["weights"]
    assert "ours of June 2015" in said["findings"]["method"]
    assert "flatter the past" in said["cautions"]["hindcasts"]
    weights = pd.read_csv(out / "weights.csv")
    assert set(weights["source"]) == {"statistical", "plume", "ours"}
    assert weights.groupby("lead")["weight"].sum().values == pytest.approx(1)

    mean = pd.read_csv(out / "probabilities.csv")["mean"].values
    with collect_notes():
        hindcast = ek.run_hindcast("consolidated", issues="2015", add={"ours": centre})
        monkeypatch.setattr(workflow, "FIRST_ISSUE", "2015-01")
        past = workflow.past_forecasts(add={"ours": centre})
    assert hindcast.forecast()["mean"].sel(issue="2015-06-01").values == pytest.approx(mean)
    assert past["mean"].sel(issue="2015-06-01").values == pytest.approx(mean)
    assert "ours at 2 issues and plume at 12 issues" in hindcast.summary()
    assert hindcast.tables()["weights"].groupby("lead")["weight"].sum().values == pytest.approx(1)


def test_the_track_record_is_of_the_sources_that_this_issue_has(centre):
    with collect_notes():
        ended, plain = (ek.best_outlook(issue="2017-06", add=add) for add in (centre, None))
    assert "c is left out, because it has no start" in ended.cautions()["unused_source"]
    xr.testing.assert_allclose(ended.data[["mean", "rpss"]], plain.data[["mean", "rpss"]])


def test_the_track_record_of_a_late_source_is_that_of_a_late_source(synthetic):
    observed, plume = ek.load("nino34").sel(time=slice("1990", None)), ek.load("plume")

    def error(plume):
        return ek.outlook(observed, issue="2010-06", inputs={"plume": plume}).data["rmse"]

    late_once = plume.drop_sel(issue=np.datetime64("2010-06", "s"))
    always_late = plume.isel(issue=plume["issue"].dt.month != 6)
    xr.testing.assert_allclose(error(late_once), error(always_late))
    assert not np.allclose(error(late_once), error(plume))


def test_a_hindcast_says_that_an_ensemble_had_no_part(centre):
    with collect_notes():
        early = ek.run_hindcast("consolidated", issues="2002-06", add=centre)
    assert any(note.startswith("c is in none of these forecasts") for note in early.notes)


def test_an_ensemble_serves_without_the_plume(centre):
    with collect_notes():
        found = ek.best_outlook(issue="2015-07", add=centre, without="plume")
    assert set(found.tables()["weights"]["source"]) == {"statistical", "c"}
    assert {"previous_start", "no_plume"} & set(found.cautions()) == {"previous_start"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": "plume"}, "the name plume is taken"),
        ({"add": {"x": "cpc"}}, "only probabilities"),
        ({"add": "nino34"}, "observations, not forecasts"),
        ({"add": "c.nc", "model": "ar2"}, "only the model consolidated takes"),
        ({"without": "seas5"}, "takes plume or nmme"),
        ({"lead_convention": "one"}, "for an ensemble that is given with"),
    ],
)
def test_refusals(synthetic, options, message):
    with pytest.raises(InputError, match=message), collect_notes():
        ek.best_outlook(**options)


CHEAT = """
import numpy as np
import ensokit as ek

class Cheat:
    sst = ek.anomalies(ek.load("nino34"))
    def fit(self, past):
        return lambda now: ek.Prediction(self.sst.values[len(now.values) :][:9], sd=0.3)

class Broken:
    def fit(self, past):
        return 1 / 0
"""


def test_a_users_model_is_checked(synthetic, tmp_path):
    (tmp_path / "mine.py").write_text(CHEAT)
    found = ek.best_outlook(issue="1975-06", model=f"{tmp_path}/mine.py:Cheat")
    assert "may flatter" in found.cautions()["look_ahead"]
    assert found.settings.model.endswith("mine.py:Cheat")
    with pytest.raises(InputError, match=r"ZeroDivisionError.*mine.py, line 12"):
        ek.best_outlook(issue="1975-06", model=f"{tmp_path}/mine.py:Broken")


def test_checksums_change_with_the_past_and_not_with_the_future():
    sst = ek.load("nino34").sel(time=slice("1970", None))

    def checksums(observed):
        found = ek.outlook(observed, issue="1982-06", model="ar2")
        assert found.settings.version == version("ensokit")
        return found.tables()["checksums"]["checksum"].tolist()

    assert checksums(sst) == checksums(sst.sel(time=slice("1982-05")))
    assert checksums(sst) != checksums(sst.where(sst.time != sst.time[5], sst + 0.01))
