"""What the author of a new model relies on: plain predictions, regressors, and years left out."""

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import LinearRegression, Ridge

import ensokit as ek
from ensokit.core import months

ORAS5 = ek.load("oras5")[["nino34", "wwv"]]
SST = ORAS5["nino34"]
JUNE = ek.PastOnly("2015-06", "2015-06")


class MeanAlone:
    def fit(self, past):
        return lambda now: ek.Prediction(np.full(4, now.values[-1, 0] / 2))


def test_a_mean_alone_has_the_widths_of_its_errors_before_each_january():
    forecast = ek.hindcast(MeanAlone(), SST, split=ek.PastOnly("2000-01", "2005-12"), averaging=1)
    issues = SST.sel(time=slice("1999-12", "2004-09")).values / 2
    errors = issues - SST.sel(time=slice("2000-03", "2004-12")).values
    sd = forecast["sd"].sel(issue="2005", lead=2)
    np.testing.assert_allclose(sd, np.sqrt(np.mean(errors**2)))
    assert forecast["probability"].notnull().all()


def test_widths_alone_give_nearly_the_seasons_of_the_true_covariance():
    (fitted,) = ek.fitted_models(ek.PeriodicAR(), SST, split=JUNE).values()
    ratios = []
    for month in range(12):
        past = ek.Past(month, np.zeros((2, 1)), ("nino34",))
        whole = fitted(past)
        widths = ek.Prediction(whole.mean, sd=whole.sd)
        ratios.append(widths.seasonal(past).sd / whole.seasonal(past).sd)
    assert np.mean(ratios) == pytest.approx(1, abs=0.02)
    assert 0.95 < np.min(ratios) < np.max(ratios) < 1.2


@pytest.mark.parametrize(
    "wrong", [{"sd": [1, 2, 3]}, {"sd": -1}, {"sd": [1, np.nan]}, {"covariance": [1, 1]}]
)
def test_widths_that_do_not_fit_are_refused(wrong):
    with pytest.raises(ek.InputError):
        ek.Prediction([0, 0], **wrong)


def test_a_regression_is_least_squares_on_the_lagged_past():
    model = ek.Regression(LinearRegression(), lags=2, seasonal=False, months=4)
    forecast = ek.hindcast(model, ORAS5, split=JUNE, averaging=1)
    past = ORAS5.to_dataframe()[:"2015-05"].assign(one=1.0)
    x = np.hstack([past.shift(1), past.shift(2)])[2:]
    slopes = np.linalg.lstsq(x[:-3], past["nino34"].to_numpy()[5:])[0]
    expected = np.append(past.iloc[-1], past.iloc[-2]) @ slopes
    assert forecast["mean"].sel(lead=3).item() == pytest.approx(expected)


def test_a_grid_gives_its_past_only_components():
    rng = np.random.default_rng(0)
    # The grid's one pattern knows the index three months ahead.
    ahead = SST.shift(time=-3).fillna(0)
    pattern = xr.DataArray(rng.normal(size=(3, 4)), {"lat": [-5, 0, 5], "lon": range(4)})
    grid = ahead * pattern + 25 + np.cos(SST["time"].dt.month)
    grid[:, 0, 0] = np.nan
    model = ek.Regression(Ridge(alpha=1e-6), lags=1, predictors=[], grid="sst", modes=1, months=3)

    def forecast(grid):
        return ek.hindcast(model, SST, split=JUNE, inputs={"sst": grid}, averaging=1)["mean"]

    made = forecast(grid.drop_attrs())
    assert made.sel(lead=2).item() == pytest.approx(SST.sel(time="2015-08").item(), abs=0.1)
    spoilt = grid.where(grid["time"] < np.datetime64("2015-06"), 0).drop_attrs()
    assert forecast(spoilt).equals(made)


def test_a_regression_waits_for_its_predictors():
    late = ORAS5.assign(wwv=ORAS5["wwv"].where(ORAS5["time"].dt.year >= 2005))
    model = ek.Regression(Ridge(), predictors=["nino34", "wwv"], months=3)
    forecast = ek.hindcast(model, late, split=ek.PastOnly("2010-01", "2012-03"))
    assert months.describe(months.ordinals(forecast["issue"].values)) == "2012-01 to 2012-03"


class Remembers:
    def fit(self, past):
        return lambda _: past


def test_a_fit_with_years_left_out_sees_later_years_but_none_of_its_targets():
    inputs = {"seasons": ek.seasonal_mean(SST)}
    fits = ek.fitted_models(Remembers(), SST, split=ek.LeaveYearsOut(10), inputs=inputs)
    shown = fits["1999-01"](None)
    assert months.describe(shown.time[np.isnan(shown.values[:, 0])]) == "1999-01 to 2010-12"
    assert months.label(shown.time[-1]) == "2024-12"
    seasons = months.ordinals(shown.inputs["seasons"]["time"].values)
    assert months.describe(seasons) == "1979-02 to 1998-11, 2011-02 to 2024-11"


def test_years_left_out_are_labelled_and_set_beside_past_only_skill():
    result = ek.run_hindcast("ar2", issues="2001:2010", leave_out=5, last_lead=3)
    fair = ek.run_hindcast("ar2", issues="2001:2010", last_lead=3).tables()["skill"]
    tables = result.tables()
    assert set(tables["seasonal"]["provenance"]) == {"cross-validated"}
    assert tables["skill"]["rmse_past_only"].tolist() == fair["rmse"].tolist()
    assert "saw later years" in result.findings()["hindsight"]
    with pytest.raises(ek.InputError, match="last_lead=23"):
        ek.hindcast(Long(), SST, split=ek.LeaveYearsOut(20), last_lead=30)


class Long:
    def fit(self, past):
        return lambda now: ek.Prediction(np.zeros(40), sd=1)
