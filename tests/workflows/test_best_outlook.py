import json

import numpy as np
import pandas as pd
import pytest
from stores import use_made_up

import ensokit as ek
from ensokit.workflows.outlook import past_forecasts

pytestmark = pytest.mark.filterwarnings("ignore::ensokit.DataNote")


@pytest.fixture(scope="module")
def june(synthetic_store):
    with pytest.MonkeyPatch.context() as patch:
        use_made_up(patch, synthetic_store)
        return ek.best_outlook(issue="2015-06")


def test_a_past_outlook_quotes_the_state_as_it_then_was(synthetic, june):
    state = june.tables()["state"].set_index("indicator")
    assert {"nino12", "weekly_nino34", "wwv", "u850_w", "olr", "soi", "mei"} < set(state.index)
    assert set(state["period"]) == {"2015-05", "2015-05-27"}
    assert state.loc["soi", "value"] == ek.load("soi").sel(time="2015-05").item()


def test_the_other_index_is_that_indexs_own_outlook(synthetic, june):
    relative = ek.best_outlook(issue="2015-06", index="roni")
    np.testing.assert_allclose(june.other_mean, relative.mean)
    np.testing.assert_allclose(relative.other_mean, june.mean)
    assert "on ONI" in relative.findings()["cpc"]
    compared = june.tables()["comparison"].groupby(["forecast", "index"]).groups
    assert len(compared) == 6


@pytest.mark.parametrize(
    ("issue", "model"),
    [("1997-07", "multivariate"), ("2015-06", "consolidated"), ("2022-02", "consolidated")],
)
def test_the_past_forecasts_are_the_outlooks_of_their_months(synthetic, issue, model):
    then = past_forecasts().sel(issue=f"{issue}-01")
    outlook = ek.best_outlook(issue=issue)
    assert then["model_name"] == outlook.settings.model == model
    for name in ("mean", "sd", "probability"):
        np.testing.assert_allclose(then[name], outlook.data[name], atol=1e-12)


def test_an_outlook_quotes_the_past_forecasts(synthetic, june):
    past = past_forecasts()
    recent = june.tables()["recent"]
    quoted = past["mean"].to_series()[zip(recent["issue"], recent["lead"], strict=True)]
    np.testing.assert_allclose(recent["mean"], quoted, atol=1e-12)
    np.testing.assert_allclose(june.previous_mean[:-1], past["mean"].sel(issue="2015-05-01")[1:])


def test_a_refusal_does_not_allow_the_issue_that_it_refuses(imported):
    with pytest.raises(ek.InputError, match=r"no outlook for 2026-10 .* to 2026-08 at most"):
        ek.best_outlook(definition="icen", issue="2026-10")


@pytest.mark.parametrize(
    ("observed", "plume", "issue", "cautions"),
    [
        ("2005-05", "2005-06", "2005-06", set()),
        ("2005-05", "2005-05", "2005-06", {"previous_plume"}),
        ("2005-05", "2005-04", "2005-06", {"no_plume"}),
        ("2005-04", "2005-05", "2005-05", set()),
        ("2005-02", "2005-06", "2005-06", {"late_observations"}),
    ],
)
def test_there_is_an_outlook_on_any_day(synthetic, observed, plume, issue, cautions):
    sst = ek.load("nino34").sel(time=slice("1985", observed))
    found = ek.outlook(sst, inputs={"plume": ek.load("plume").sel(issue=slice(plume))})
    assert found.settings.issue == issue
    assert set(found.cautions()) == {"not_current", *cautions}
    start = found.tables()["observed"]
    assert start["time"].iloc[-1] == pd.Timestamp(issue) - pd.DateOffset(months=1)
    assert (start["sd"] > 0).sum() == 3 * ("late_observations" in cautions)


def test_a_month_without_a_plume_says_that_the_model_changes(run, synthetic):
    printed = json.loads(run("outlook", "--issue", "1995-06", "--json").partition("\nNote:")[0])
    assert (printed["issue"], printed["model"]) == ("1995-06", "multivariate")
    assert "no_plume" in printed["cautions"]


@pytest.mark.parametrize(
    ("definition", "index"), [("jma", "Niño 3, 5-month mean"), ("bom", "rnino34"), ("icen", "icen")]
)
def test_an_agencys_outlook_starts_from_its_own_index(synthetic, definition, index):
    found = ek.best_outlook(issue="1997-09", model="ar2", definition=definition)
    observed = ek.run_index(definition=definition).to_pandas().set_index("time")["value"]
    history = found.history.to_series().dropna()
    assert history.values == pytest.approx(observed[history.index].values)
    assert found.settings.target_index == index


def test_the_newest_outlook_agrees_with_every_observed_month(imported):
    found = ek.best_outlook()
    start = found.tables()["observed"].set_index("time")["value"]
    assert (found.settings.issue, found.settings.model) == ("2026-11", "consolidated")
    assert start["2026-09":].values == pytest.approx([2.55, 2.68], abs=0.1)
    november_and_december = (3 * found.mean[0] - start.iloc[-1]) / 2
    assert abs(november_and_december - start.iloc[-1]) < 0.7
    assert 2.4 < 3 * found.to_dict()["under_way"]["median"] - start[-2:].sum() < 3.3  # November
    assert not found.notes
    assert "late_observations" not in found.cautions()
    assert "October 2026 is used" in found.cautions()["previous_plume"]
    assert "on RONI" in found.findings()["cpc"]
    nino34 = found.tables()["state"].set_index("indicator").loc["nino34"]
    assert (nino34.period, nino34.value, nino34["rank"]) == ("2026-10", 2.68, 1)
    assert pd.Timestamp("2026-09") in found.history.dropna("time").indexes["time"]


@pytest.mark.parametrize("options", [{"obs": "nino34"}, {"issue": "2026-09"}])
def test_the_model_stays_with_a_stored_name_or_a_missing_plume(imported, options):
    found = ek.best_outlook(**options)
    assert found.settings.model == "consolidated"
    assert "previous_plume" in found.cautions()
    assert ("given_data" in found.cautions()) == ("obs" in options)
