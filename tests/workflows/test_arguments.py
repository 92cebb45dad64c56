"""Every ``run_*`` takes data and objects where it takes a file or a name, and means the same."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.linear_model import Ridge

import ensokit as ek
from ensokit.core import months
from ensokit.core.leads import lead_groups
from ensokit.grids.boxes import find_region, parse_point

pytestmark = pytest.mark.usefixtures("synthetic")


def same(first, second):
    pd.testing.assert_frame_equal(first.to_pandas(), second.to_pandas(), atol=1e-9)


@pytest.mark.parametrize(
    ("leads", "labels"),
    [
        (3, ["3"]),
        (0, ["0"]),
        (np.int64(3), ["3"]),
        (range(1, 9), ["1-8"]),
        ([1, 3], ["1", "3"]),
        (np.array([1, 3]), ["1", "3"]),
        (["1-2", range(3, 6)], ["1-2", "3-5"]),
    ],
)
def test_leads(leads, labels):
    assert list(lead_groups(leads)) == labels
    assert ek.run_verify("cpc", leads=np.add(leads, 1) if labels == ["0"] else leads).summary()


@pytest.mark.parametrize(
    "period",
    [
        (1982, 2019),
        ["1982-01", "2019-12"],
        slice("1982", "2019"),
        range(1982, 2020),
        (pd.Timestamp("1982-01-15"), pd.Period("2019-12")),
    ],
)
def test_periods(period):
    assert months.span(period) == months.span("1982:2019")


def test_points_and_boxes():
    assert parse_point((-25, 140)) == parse_point("25S,140E")
    assert find_region((-5, 5, -170, -120))[0] == "nino34"


@pytest.mark.parametrize("bad", [{"leads": 2.5}, {"leads": []}, {"issues": 3.5}, {"obs": 3}])
def test_what_cannot_be_understood_gets_a_message(bad):
    with pytest.raises(ek.InputError):
        ek.run_verify("cpc", **bad)


def test_models():
    sst, split = ek.load("nino34"), ek.PastOnly(2015, 2015)
    by_name = ek.hindcast("AR2", sst, split=split)
    xr.testing.assert_equal(by_name, ek.hindcast(ek.PeriodicAR, sst, split=split))
    same(*(ek.run_hindcast(model, issues=2015) for model in ("ar2", ek.PeriodicAR())))
    same(*(ek.best_outlook(model=model, index="RONI") for model in ("ar2", ek.PeriodicAR())))
    assert ek.run_hindcast(Ridge(), obs=sst, issues="2015-01").data.model == "Ridge"
    board = ek.run_benchmark(ek.PeriodicAR(1), issues=(2011, 2015), leads=3, rivals=["ar2"])
    assert board.names == ["ar1", "ar2"]


@pytest.mark.parametrize(
    "form",
    [
        lambda sst: sst,
        lambda sst: sst.to_dataset(),
        lambda sst: sst.to_series(),
        lambda sst: sst.to_dataframe(),
        lambda sst: sst.to_dataframe().reset_index(),
    ],
    ids=["DataArray", "Dataset", "Series", "DataFrame", "tidy"],
)
def test_observations(form):
    sst = ek.load("nino34")
    same(ek.run_evolution(form(sst), runs=40), ek.run_evolution("nino34", runs=40))
    assert ek.run_index(form(sst)).to_pandas()["value"].values == pytest.approx(ek.oni(sst))
    found = ek.run_hindcast("ar2", obs=form(sst), issues=2015).forecast()["mean"]
    np.testing.assert_allclose(found, ek.run_hindcast("ar2", issues=2015).forecast()["mean"])


def test_forecasts():
    result = ek.run_hindcast("ar2", issues=(2001, 2015))
    expected = ek.run_verify({"forecast": result.forecast()}, obs=ek.load("oni")).skill()["rps"]
    for given in (result, result.forecast(), [result.forecast()], result.to_pandas()):
        assert ek.run_verify(given).skill()["rps"].values == pytest.approx(expected)
        assert ek.run_trigger(given, leads=3).counts()["n"].item() == 180


def test_ensembles():
    members = ek.run_hindcast("ar2", issues=(2001, 2015), members=4).forecast(averaging=1)
    members, sst = members[["members"]], ek.load("nino34")
    assert ek.run_diagnose(members, obs=sst, leads=range(6)).summary()
    assert ek.run_correct({"mine": members}, leads=range(6)).to_pandas()["model"].item() == "mine"
    assert ek.run_diagnose(sst, free_running=True).summary()


def test_outcomes_and_grids():
    sst = ek.load("nino34")
    grid = sst.expand_dims(lat=[-2.5, 2.5], lon=[202.5, 227.5]).transpose("time", ...)
    assert ek.run_index(grid, kind="oni").to_pandas()["value"].values == pytest.approx(ek.oni(sst))
    assert ek.run_maps(grid.to_dataset(), period=(1982, 2019)).summary()
    rain = (100 + 10 * grid.drop_attrs()).rename("rain")
    series = rain.isel(lat=0, lon=0, drop=True)
    asked = {"season": "SON", "forecast": ek.load("iri"), "leads": 3, "units": "mm"}
    expected = ek.run_impacts(rain, at=(-2.5, 202.5), **asked).chance.values
    for given in (series, series.to_series(), series.to_dataset(), series.to_dataframe()):
        np.testing.assert_allclose(ek.run_impacts(given, **asked).chance, expected)


def test_a_model_of_two_months_has_a_hindcast_of_months():
    class Short:
        def fit(self, past):
            return lambda now: ek.Prediction([now.values[-1, 0]] * 2, sd=0.3)

    tables = ek.run_hindcast(Short(), issues=(2001, 2010)).tables()
    assert list(tables) == ["probabilities", "monthly", "skill"]
    assert tables["skill"]["lead"].tolist() == [0, 1]
    assert set(tables["probabilities"]["averaging"]) == {1}


def test_two_leads_are_not_called_a_range_and_pairs_in_a_list_are_groups():
    cases = ek.match(ek.load("cpc").sel(issue=slice("2013", "2020")), ek.load("oni"), leads=(0, 8))
    assert "leads 0 and 8." in cases.describe()
    assert lead_groups([(1, 2), (3, 5), 8]) == lead_groups("1-2,3-5,8")


def test_an_array_of_months_is_a_period_only_without_gaps():
    dates = pd.date_range("2010", "2012", freq="MS")
    assert months.period_text(dates) == months.period_text(xr.DataArray(dates)) == "2010-01:2012-01"
    for gappy in (dates[::2], range(2010, 2016, 2)):
        with pytest.raises(ek.InputError, match="no gaps"):
            months.span(gappy)


def test_edges_a_split_and_rivals_as_python_has_them():
    forecast = ek.run_hindcast("ar2", issues=(2001, 2015)).forecast()[["mean", "sd"]]
    typed = ek.run_verify(forecast, categories="-1,1", split="2008-01")
    same(ek.run_verify(forecast, categories=(-1, 1), split=2008), typed)
    asked = {"issues": (2011, 2015), "leads": 3}
    named = ek.run_benchmark("ar1", reference="ar2", rivals="persistence", **asked)
    objects = {"reference": ek.PeriodicAR(), "rivals": [ek.Persistence()]}
    same(ek.run_benchmark("ar1", **objects, **asked), named)


def test_one_forecast_or_dataset_stands_for_a_list():
    sst, cpc, wwv = ek.load("nino34"), ek.load("cpc"), ek.load("wwv")
    asked = {"issue": "2015-06", "model": "persistence"}
    listed = ek.outlook(sst, official=[cpc], indicators=[wwv], **asked)
    same(ek.outlook(sst, official=cpc, indicators=wwv.to_dataset(), **asked), listed)


def test_an_outlook_of_another_model_is_not_credited_with_the_usual_skill():
    asked = {"place": "Florida 4", "season": "DJF"}
    usual = ek.run_impacts("us_rain", forecast=ek.best_outlook(issue="2015-06"), **asked)
    assert "3" in set(usual.tables()["skill"]["lead"])
    other = ek.best_outlook(issue="2015-06", model="climatology")
    found = ek.run_impacts("us_rain", forecast=other, **asked)
    assert "3" not in set(found.tables()["skill"]["lead"])
    assert any("no track record" in note for note in found.notes)


def test_months_of_decision_as_numbers():
    asked = {"probability": 0.6, "season": ["DJF"]}
    typed = ek.run_trigger("cpc", issue_months="Jun-Aug", **asked)
    same(ek.run_trigger("cpc", issue_months=[6, 7, 8], **asked), typed)
