import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.alignment import at_targets
from ensokit.diagnosis.drift import remove_drift, years_out


@pytest.fixture(scope="module")
def oni():
    return ek.load("oni")


@pytest.fixture(scope="module")
def gaussian(oni):
    """The truth, with a bias of one and a noise of 0.22."""
    frame = xr.Dataset(coords={"issue": oni["time"].sel(time=slice("2012", "2020")).values})
    truth = at_targets(oni, frame.assign_coords(lead=[0, 1])).drop_attrs()
    mean = truth + 1 + np.random.default_rng(0).normal(0, 0.22, truth.shape)
    forecast = xr.Dataset({"mean": mean, "sd": xr.full_like(mean, 0.22)})
    return ek.as_forecast(forecast, target_index="oni")


def test_a_gaussian_loses_its_bias_and_keeps_its_width(gaussian, oni):
    result = remove_drift(gaussian.assign(probability=ek.probabilities(gaussian)), oni)
    error = result["mean"] - at_targets(oni, gaussian)
    assert np.sqrt((error**2).mean()) == pytest.approx(0.22, abs=0.015)
    assert set(result) == {"mean", "sd"}
    xr.testing.assert_equal(result["sd"], gaussian["sd"])


def test_one_start_month_loses_the_mean_error_of_the_other_years(gaussian, oni):
    junes = gaussian.isel(issue=slice(5, None, 12))
    before = (junes["mean"] - at_targets(oni, junes)).values
    after = remove_drift(junes, oni)["mean"] - at_targets(oni, junes)
    np.testing.assert_allclose(after, before - (before.sum(0) - before) / (len(before) - 1))


def test_a_drift_that_depends_on_the_start_month_is_removed_too(gaussian, oni):
    seasonal = gaussian.assign(mean=gaussian["mean"] + np.cos(gaussian["issue"].dt.month))
    error = remove_drift(seasonal, oni)["mean"] - at_targets(oni, gaussian)
    assert np.sqrt((error**2).mean()) < 0.25


def test_a_years_observations_cannot_change_its_forecasts(gaussian, oni):
    changed = oni.copy()
    changed.loc["2014-12":"2016-02"] += 1
    before, after = (remove_drift(gaussian, observed)["mean"] for observed in (oni, changed))
    xr.testing.assert_equal(before.sel(issue="2015"), after.sel(issue="2015"))
    assert abs(before - after).sel(issue="2018").min() > 0.05


def test_each_model_loses_its_own_drift(gaussian, oni):
    models = gaussian["mean"] + xr.DataArray([0, 2], {"model": ["A", "B"]})
    result = remove_drift(ek.as_forecast(models, target_index="oni"), oni)["mean"]
    np.testing.assert_allclose(result.sel(model="A"), result.sel(model="B"))


def test_probabilities_and_short_records_are_refused(gaussian, oni):
    with pytest.raises(ek.InputError, match="only probabilities"):
        remove_drift(ek.probabilities(gaussian), oni)
    with pytest.raises(ek.InputError, match="3 years"):
        remove_drift(gaussian.sel(issue=slice("2012", "2014")), oni)


def test_a_long_hindcast_has_longer_folds_and_says_so():
    issues = np.arange(1000).astype("datetime64[Y]").astype("datetime64[s]")
    assert years_out(xr.Dataset(coords={"issue": issues[:200]}), 5).years == 5
    with pytest.warns(ek.DataNote, match="25 years are left out at a time"):
        assert years_out(xr.Dataset(coords={"issue": issues}), 5).years == 25
