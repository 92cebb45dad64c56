import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ensokit.core.alignment import at_targets
from ensokit.core.errors import DataNote, InputError
from ensokit.core.forecasts import as_forecast
from ensokit.diagnosis.correct import correct, fit_correction
from ensokit.diagnosis.correction import Correction
from ensokit.diagnosis.fitted import FittedCorrection
from ensokit.diagnosis.methods import METHODS
from ensokit.diagnosis.skill import hindcast_cases
from ensokit.forecasting.splits import LeaveYearsOut, PastOnly
from ensokit.io.read import read_forecast, read_series
from ensokit.plot.diagnosis import gain_map
from ensokit.verification.matching import match

TIME = pd.date_range("1991-01", "2021-12", freq="MS")
RANDOM = np.random.default_rng(0)
OBSERVED = xr.DataArray(
    np.convolve(RANDOM.normal(size=TIME.size + 9), np.ones(10) / 3, "valid"),
    {"time": TIME},
    attrs={"index": "nino34", "units": "degC", "averaging": 1},
)
TRUTH = at_targets(
    OBSERVED, xr.Dataset(coords={"issue": TIME[:360], "lead": range(6)})
).drop_attrs()
NOISE = xr.DataArray(RANDOM.normal(0, 0.5, (360, 6, 4)), dims=("issue", "lead", "member"))
MEMBERS = TRUTH * (1 + TRUTH["lead"] / 4) + TRUTH["lead"] / 5 + NOISE
JUNE = MEMBERS.isel(issue=slice(5, None, 12))


def test_eof_regression_is_the_papers():
    """Against a plain loop over the folds, with singular vectors and least squares."""
    x, y = JUNE.mean("member").values, TRUTH.sel(issue=JUNE["issue"]).values
    expected = np.empty_like(x)
    for fold in range(6):
        test = np.arange(30) // 5 == fold
        x_mean, y_mean = x[~test].mean(0), y[~test].mean(0)
        u, v = (np.linalg.svd(rows[~test] - rows[~test].mean(0))[2][:2] for rows in (x, y))
        slope = np.linalg.lstsq((x[~test] - x_mean) @ u.T, (y[~test] - y_mean) @ v.T)[0]
        expected[test] = y_mean + (x[test] - x_mean) @ u.T @ slope @ v
        expected[test, 0] = (x[test] - x_mean + y_mean)[:, 0]
    result = correct(JUNE, OBSERVED)
    np.testing.assert_allclose(result.forecast["mean"][0], expected, atol=1e-10)
    assert result.to_pandas()["mse_corrected"].item() == pytest.approx(((expected - y) ** 2).mean())
    assert result.to_pandas()["mse_raw"].item() == pytest.approx((x - y).var(0).mean())


def test_the_change_in_correlation_is_that_of_the_forecasts():
    forecast = MEMBERS.isel(issue=MEMBERS["issue"].dt.month.isin([6, 11]))
    result = correct(forecast, OBSERVED)
    november = {"issue": slice(1, None, 2), "lead": 4}
    raw, corrected = forecast.mean("member"), result.forecast["mean"][0]
    before, after = (xr.corr(f[november], TRUTH[:, 4]).item() for f in (raw, corrected))
    assert result.change("correlation").sel(target_month=3, lead=4) == pytest.approx(after - before)
    table = result.tables()["by_target_month"].set_index(["correction", "target_month", "lead"])
    assert table.loc[("eof", 3, 4), "correlation"] == pytest.approx(after)
    drawn = gain_map(result, score="correlation").collections[0].get_array()
    assert drawn[4, 2] == pytest.approx(after - before)


def test_lead_by_lead_regression_is_least_squares():
    x, y = JUNE.mean("member").values[:, 4], TRUTH.sel(issue=JUNE["issue"]).values[:, 4]
    corrected = correct(JUNE, OBSERVED, method="lead").forecast["mean"][0, :5, 4]
    np.testing.assert_allclose(corrected, np.polyval(np.polyfit(x[5:], y[5:], 1), x[:5]))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("offset", "units"), [(0, "degC"), (27, "degC"), (27, "1")])
def test_a_folds_observations_cannot_change_its_forecasts(method, offset, units):
    observed = OBSERVED.copy(data=OBSERVED.values + offset)
    changed = observed.copy()
    changed.loc["1996-01":"2001-05"] += np.linspace(-3, 1, 65)
    forecast = as_forecast(MEMBERS, units=units)
    before, after = (correct(forecast, o, method=method).forecast for o in (observed, changed))
    fold = {"issue": slice("1996", "2000")}
    xr.testing.assert_identical(before.sel(fold), after.sel(fold))
    assert before["members"].notnull().all()
    assert abs(before["mean"] - after["mean"]).sel(issue="2010").max() > 0.01


def test_nor_can_they_through_the_base_periods_of_oni():
    observed = OBSERVED.copy(data=OBSERVED.values + 27)
    changed = observed.copy()
    changed.loc["1996-06":"2000-11"] += 2
    seasons = as_forecast(JUNE, averaging=3)
    before, after = (
        correct(seasons, o).forecast.isel(issue=slice(5, 10)) for o in (observed, changed)
    )
    xr.testing.assert_identical(before, after)


@pytest.mark.parametrize("averaging", [1, 3])
@pytest.mark.parametrize("split", [LeaveYearsOut(), PastOnly("2005-01")])
def test_corrected_forecasts_verify_as_they_were_scored(split, averaging):
    warming = OBSERVED.copy(data=OBSERVED.values + np.linspace(26, 28, TIME.size))
    result = correct(as_forecast(JUNE, averaging=averaging), warming, split=split)
    mse = match(result.forecast, warming).skill()["mse"].item()
    assert mse == pytest.approx(result.to_pandas()["mse_corrected"].item())


@pytest.mark.parametrize("units", ["degC", "1"])
def test_folds_are_put_on_one_base_wherever_they_go(units):
    """A forecast that knows nothing errs by more out of sample, not by the observed variance."""
    step = OBSERVED.copy(data=0.1 * OBSERVED.values + 27 + (TIME.year > 2005))
    blind = as_forecast(0 * JUNE + NOISE[:30].values / 100, units=units)
    result = correct(blind, step, method="bias", split=LeaveYearsOut(10))
    mse = hindcast_cases(result.forecast, step).skill()["mse"].item()
    assert mse == pytest.approx(result.to_pandas()["mse_corrected"].item(), rel=0.05)
    assert mse > 1.5 * result.to_pandas()["mse_raw"].item()


def test_other_observations_do_not_make_their_own_mean_an_error():
    result = correct(JUNE, OBSERVED.copy(data=OBSERVED.values + 27))
    other = OBSERVED.copy(data=OBSERVED.values + 28).assign_attrs(dataset="another")
    with pytest.warns(DataNote, match="base periods may differ"):
        mse = match(result.forecast, other).skill()["mse"].item()
    assert mse == pytest.approx(result.to_pandas()["mse_corrected"].item(), rel=0.01)


def test_past_only_forecasts_ignore_all_that_follows():
    observed = OBSERVED.copy(data=OBSERVED.values + 27)
    whole = correct(MEMBERS, observed, split=PastOnly("2005-01")).forecast
    early = MEMBERS.sel(issue=slice(None, "2010"))
    cut = correct(early, observed.sel(time=slice(None, "2009")), split=PastOnly("2005-01")).forecast
    xr.testing.assert_allclose(cut, whole.sel(issue=slice(None, "2010")))
    assert (cut.provenance, cut.sizes["issue"]) == ("past-only", 72)


def test_past_only_bias_removal_subtracts_earlier_errors_alone():
    """Yearly errors of 1 and then one of 4 leave an error of 3."""
    truth = TRUTH.sel(issue=JUNE["issue"][:9])
    forecast = truth + xr.DataArray([1] * 8 + [4], dims="issue")
    result = correct(forecast, OBSERVED, method="bias", split=PastOnly("1999-01"))
    np.testing.assert_allclose(result.forecast["mean"] - truth, 3)


def test_an_issued_forecast_is_scored_as_issued_and_keeps_its_first_lead():
    issued = as_forecast(JUNE.mean("member") + 1, provenance="issued")
    result = correct(issued, OBSERVED)
    np.testing.assert_allclose(result.forecast["mean"][0, :, 0], issued["mean"][:, 0])
    as_issued = pytest.approx(((issued["mean"] - TRUTH) ** 2).mean().item())
    assert result.mse[0, 0].item() == as_issued
    assert hindcast_cases(issued, OBSERVED).skill()["mse"].item() == as_issued


def test_shrinking_spares_a_good_model_and_still_mends_a_bad_one():
    good = correct(TRUTH + 0.1 * NOISE, OBSERVED).pooled_mse.to_series()
    assert good["shrunken"] < 1.1 * good["bias"] < good["eof"]
    bad = correct(MEMBERS, OBSERVED)
    assert bad.low.sel(against="bias", correction=["eof", "shrunken"]).min() > 0


def test_ragged_models_are_corrected_as_if_alone():
    short = JUNE.isel(lead=range(4), issue=slice(0, 22))
    both = xr.concat([JUNE, short], pd.Index(["long", "short"], name="model"), join="outer")
    together = correct(both, OBSERVED).forecast["mean"].sel(model="short")
    alone = correct(short, OBSERVED).forecast["mean"][0]
    np.testing.assert_allclose(together[:22, :4], alone)
    assert together.count() == alone.size


def test_a_forecast_that_lacks_a_lead_is_counted_out():
    holed = JUNE.copy()
    holed[3, 5] = np.nan
    with pytest.warns(DataNote, match="4 of 179 forecasts"):
        assert correct(holed, OBSERVED).n.item() == 175  # the first lead needs no other


def test_two_climatologies_are_fitted_inside_the_folds():
    jumpy = TRUTH + 27 + (TRUTH["issue"].dt.year > 1998)
    forecast = jumpy.expand_dims(model=["CFSv2"])
    assert correct(forecast, OBSERVED, split=LeaveYearsOut(2)).mse.sel(correction="bias") < 1e-20
    with pytest.warns(DataNote, match="one climatology"):
        correct(forecast, OBSERVED, split=LeaveYearsOut(7))


def test_a_saved_fit_corrects_a_new_forecast_and_keeps_its_spread(tmp_path):
    past, new = JUNE[:25] + 27, JUNE[25:26] + 27
    fit_correction(past, OBSERVED).to_netcdf(tmp_path / "fit.nc")
    fitted = FittedCorrection.from_netcdf(tmp_path / "fit.nc")
    corrected = fitted.apply(new)
    expected = correct(JUNE + 27, OBSERVED).forecast["members"][0, 25:26]
    np.testing.assert_allclose(corrected["members"], expected)
    np.testing.assert_allclose(corrected["members"].std("member"), new.std("member"))
    np.testing.assert_allclose(corrected["members"].mean("member"), corrected["mean"])
    assert (corrected.provenance, corrected.quantity) == ("past-only", "anomaly")
    assert "EOF regression" in fitted.summary()
    with pytest.warns(DataNote, match="no test"):
        assert fitted.apply(past).provenance == "hindcast"
    wrong = {
        "quantity is anomaly": new - 27,
        "a start in Jun": MEMBERS[-1:] + 27,
        "no correction was fitted for B": new.expand_dims(model=["B"]),
        "no correction was fitted for C": new.assign_coords(model="C"),
    }
    for message, forecast in wrong.items():
        with pytest.raises(InputError, match=message):
            fitted.apply(forecast)


def test_the_result_saves_and_loads(tmp_path):
    result = correct(JUNE, OBSERVED)
    result.to_netcdf(tmp_path / "result.nc")
    loaded = Correction.from_netcdf(tmp_path / "result.nc")
    assert loaded.summary() == result.summary()
    assert list(loaded.findings()) == ["data", "gain", "baseline", "correlation"]
    pd.testing.assert_frame_equal(loaded.methods(), result.methods())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"issues": "1991:1999"}, "8 training years"), ({"method": "magic"}, "use bias, lead")],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        correct(JUNE, OBSERVED, **options)


def test_the_plume_is_corrected_without_its_consolidation(shared):
    plume = read_forecast(shared / "issued/iri/enso_plumes.json")
    oni = read_series(shared / "observed/cpc/oni_v5_toAMJ2026.ascii.txt")
    result = correct(plume, oni, split=PastOnly("2020-01"))
    assert not {"CPC CONSOL", "AUS-RELATIVE"} & set(result.data["model"].values)
    assert (result.forecast.averaging, result.forecast.provenance) == (3, "past-only")
    assert "as issued" in result.summary()


@pytest.mark.parametrize(("units", "scale", "zero"), [("degF", 1.8, 32), ("K", 1, 273.15)])
def test_a_hindcast_in_other_degrees_is_corrected_in_celsius(units, scale, zero):
    given = as_forecast((JUNE + 27) * scale + zero, units=units, quantity="absolute")
    xr.testing.assert_allclose(correct(given, OBSERVED).mse, correct(JUNE + 27, OBSERVED).mse)
