import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

ERA = "2011-12:2025-12"


@pytest.fixture(scope="module")
def plume(shared):
    return ek.read_forecast(shared / "issued/iri/enso_plumes.json")


def plume_of(*models):
    names, types, values = zip(*models, strict=True)
    mean = xr.concat(values, pd.Index(names, name="model"))
    return ek.as_forecast(mean.assign_coords(model_type=("model", list(types))))


def test_only_members_enter_the_mean(truth):
    plume = plume_of(
        ("d", "dynamical", (truth + 1).where(truth["lead"] < 3)),
        ("s", "statistical", truth + 2),
        ("c", "consolidation", truth + 9),
        ("r", "relative", truth - 9),
    )
    assert (ek.plume_mean(plume)["mean"] - truth)[0].values == pytest.approx([1.5, 1.5, 1.5, 2])
    dynamical = (ek.plume_mean(plume, "dynamical")["mean"] - truth)[0].values
    assert dynamical == pytest.approx([1, 1, 1, np.nan], nan_ok=True)


def test_models_are_judged_beside_their_contemporaries(world, truth, noisy):
    hard = truth["issue"].dt.year >= 2006
    error = {k: (noisy(1) - truth) * xr.where(hard, 1, 0.1) for k in range(5)}
    plume = plume_of(
        *((f"steady {k}", "dynamical", truth + error[k]) for k in range(3)),
        ("lucky", "statistical", (truth + 2 * error[3]).where(~hard)),
        ("good", "statistical", (truth + 0.3 * error[4]).where(hard)),
    )
    scores = ek.model_scores(plume, world).set_index("model")
    assert scores["rmse"].idxmin() == "lucky"
    assert (scores.index[0], scores.index[-1]) == ("good", "lucky")
    assert scores.loc["good", "ratio"] == pytest.approx(0.3 * 3**0.5, abs=0.07)


@pytest.mark.parametrize("categories", [ek.ENSO, ek.STRENGTH])
def test_gaussians_are_recovered_from_their_probabilities(truth, categories):
    gaussian = ek.as_forecast(xr.Dataset({"mean": truth / 4, "sd": 0 * truth + 0.7}))
    found = ek.implied_gaussian(ek.probabilities(gaussian, categories))
    assert found["mean"].count() > 0.95 * truth.size
    assert np.abs(found["mean"] - truth / 4).max() < 1e-9
    assert np.abs(found["sd"] - 0.7).max() < 1e-9


def test_the_recipes_width_is_recovered(truth):
    plume = plume_of(("d", "dynamical", truth))
    coords = {"start_month": np.arange(1, 13), "lead": truth["lead"].values}
    width = xr.DataArray(np.linspace(0.3, 0.9, 48).reshape(12, 4), coords)
    published = ek.probabilities(ek.plume_recipe(plume, width))
    xr.testing.assert_allclose(ek.implied_width(published, plume), width)


def test_iris_width_exceeds_the_error_at_short_leads(issued, plume, study_oni):
    table = ek.width_against_error(issued["objective"], plume, study_oni, issues=ERA)
    first, last = table.iloc[0], table.iloc[-1]
    assert (first["width"], first["rmse"]) == pytest.approx((0.30, 0.20), abs=0.015)
    assert first["low"] > 1
    assert last["ratio"] == pytest.approx(1, abs=0.05)


def test_recalibration_scores_below_the_objective_forecast(issued, plume, study_oni):
    refitted = ek.recalibrate(
        ek.plume_mean(plume), study_oni, split=ek.PastOnly("2011-12", every=1)
    )
    cases = ek.match({"iri": issued["objective"], "ours": refitted}, study_oni, issues=ERA)
    assert cases.skill()["rpss"].tolist() == pytest.approx([0.48, 0.44], abs=0.005)
    assert refitted.attrs["provenance"] == "past-only"


def test_recalibration_finds_the_line(world, truth):
    forecast = ek.recalibrate(2 * truth + 1, world, split=ek.LeaveYearsOut(4))
    assert forecast["mean"].values == pytest.approx(truth.values)
    assert forecast["sd"].values == pytest.approx(0, abs=1e-9)


def test_recalibration_uses_only_seasons_that_had_ended(world, noisy):
    raw, split = noisy(0.5), ek.PastOnly("2006-03", "2006-03", every=1)

    def with_changes_from(month):
        changed = world.where(world["time"] < np.datetime64(month), 3)
        return ek.recalibrate(raw, changed, split=split)

    unchanged = ek.recalibrate(raw, world, split=split)
    assert with_changes_from("2006-02").equals(unchanged)
    assert not with_changes_from("2006-01").equals(unchanged)
