import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import ensokit as ek
from ensokit.core import months
from ensokit.core.description import Description
from ensokit.core.indices import INDICES
from ensokit.forecasting.models.adjustments import adjusted
from ensokit.forecasting.models.multivariate import predictors
from ensokit.forecasting.observations import as_observations

JANUARY = months.ordinal("2000-01")


def recharge(years, seed=0):
    """A linear recharge oscillator that grows in autumn, beside a series of pure noise."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((12 * years, 3)) * [0.2, 0.2, 1]
    for t in range(1, len(x)):
        x[t, :2] += step(t) @ x[t - 1, :2]
    return x


def step(month):
    return np.array([[0.92 + 0.1 * np.cos((month - 9) * np.pi / 6), 0.15], [-0.12, 0.95]])


def past(values, names=("nino34", "wwv", "other")):
    """Values that start in January."""
    return ek.Past(JANUARY + len(values), np.array(values), names[: values.shape[1]])


def issued(values, names=("nino34", "wwv", "other"), model=None):
    now = past(values, names)
    return (model or ek.Multivariate()).fit(now)(now)


@pytest.mark.parametrize("order", [1, 2])
def test_autoregression_agrees_with_least_squares_and_simulation(order):
    y, rng = recharge(30)[:-7, 0] + 0.3, np.random.default_rng(0)
    forecast = issued(y[:, None], model=ek.PeriodicAR(order))
    paths = np.tile(y[-order:], (40_000, 1))
    for t in range(y.size, y.size + 6):
        rows = np.arange(order, y.size)
        rows = rows[rows % 12 == t % 12]
        design = np.column_stack([*(y[rows - k] for k in range(order, 0, -1)), np.ones(rows.size)])
        slopes, squares, *_ = np.linalg.lstsq(design, y[rows])
        shocks = rng.normal(0, np.sqrt(squares / (rows.size - order - 1)), len(paths))
        paths = np.column_stack([paths, paths[:, -order:] @ slopes[:-1] + slopes[-1] + shocks])
    np.testing.assert_allclose(forecast.mean[:6], paths[:, order:].mean(0), atol=0.015)
    np.testing.assert_allclose(forecast.covariance[:6, :6], np.cov(paths[:, order:].T), rtol=0.05)


def test_climatology_knows_the_calendar():
    month = np.arange(12 * 20 + 5) % 12
    forecast = issued(month[:, None] * 1.0, model=ek.Climatology())
    np.testing.assert_allclose(forecast.mean, (5 + np.arange(24)) % 12)


def test_multivariate_comes_close_to_the_true_model_and_knows_its_errors():
    x = recharge(370)
    whole = past(x)
    forecaster = ek.Multivariate().fit(whole.before(JANUARY + 12 * 70))
    ours, best, scores = [], [], []
    for t in range(12 * 70, len(x) - 12, 7):
        forecast, state, truth = (
            forecaster(whole.before(JANUARY + t)),
            x[t - 1, :2],
            x[t : t + 12, 0],
        )
        best.append([(state := step(t + lead) @ state)[0] for lead in range(12)] - truth)
        ours.append(forecast.mean[:12] - truth)
        whitener = np.linalg.cholesky(forecast.covariance[:12, :12])
        scores.append([ours[-1] / forecast.sd[:12], np.linalg.solve(whitener, ours[-1])])
    assert np.mean(np.square(ours)) < 1.12 * np.mean(np.square(best))
    assert 0.86 < np.mean(np.abs(scores)[:, 0] < 1.645) < 0.94
    assert 0.75 < np.mean(np.square(scores)[:, 1]) < 1.15  # the leads' joint distribution


def test_order_units_and_names_of_predictors_do_not_matter():
    x = recharge(30)
    expected = issued(x)
    for names in (("nino34", "other", "wwv"), ("nino34", "a", "b")):
        found = issued(x[:, [0, 2, 1]] * [1, 1e-3, 1e14], names)
        np.testing.assert_allclose(found.mean, expected.mean, atol=1e-7)
        np.testing.assert_allclose(found.covariance, expected.covariance, atol=1e-7)


def test_a_record_that_starts_in_july_keeps_its_calendar():
    x = recharge(30)
    july = ek.Past(JANUARY + len(x), x[6:].copy(), ("nino34", "wwv", "other"))
    x[:6] = np.nan
    np.testing.assert_allclose(ek.Multivariate().fit(july)(july).mean, issued(x).mean)


def test_a_late_predictor_is_still_used_and_a_stale_one_is_not():
    x = recharge(60)[:, :2]
    late, stale = x.copy(), x.copy()
    late[-3:, 1] = stale[-4:, 1] = np.nan
    alone = issued(x[:, :1])
    assert issued(x).sd[5] < issued(late).sd[5]
    recharged = late.copy()
    recharged[-4, 1] += 1
    assert issued(recharged).mean[3] > issued(late).mean[3] + 0.1
    np.testing.assert_array_equal(issued(stale).mean, alone.mean)


def test_short_and_constant_predictors_are_left_out():
    x = np.column_stack([recharge(40), np.ones(480)])
    x[:-150, 2] = np.nan
    assert predictors(past(x, ("nino34", "wwv", "short", "flat")), np.zeros(4, int)) == [0, 1]


def test_a_warming_trend_is_carried_on():
    x = recharge(50)
    warming = np.arange(len(x) + 24) / 120
    found = issued(x + warming[: len(x), None] * [1, 0, 3])
    np.testing.assert_allclose(found.mean - warming[-24:], issued(x).mean, atol=0.2)


def as_nino34(values, names=("nino34", "wwv", "other"), **inputs):
    labels = Description(INDICES["nino34"], "anomaly")
    now = ek.Past(JANUARY + len(values), values, names, labels, inputs)
    return ek.Multivariate().fit(now)(now)


def test_warming_that_the_modes_share_with_the_tropics_is_not_read_as_a_signal():
    x = recharge(60)
    x[:, 2] = 0.3 * x[:, 2] - np.roll(x[:, 0], -4)  # a warm Atlantic foretells La Niña
    x = np.column_stack([x, np.zeros(len(x))])[:-4]
    warmer = x + np.outer(np.arange(len(x)) > len(x) - 36, [0, 0, 1, 1])
    relative, raw = ("nino34", "wwv", "tna", "tropics"), ("nino34", "wwv", "tna", "other")

    def shift(names):
        now, then = (ek.Past(JANUARY + len(x), values, names) for values in (warmer, x))
        forecaster = ek.Multivariate().fit(then)
        return abs(forecaster(now).mean - forecaster(then).mean).max()

    assert shift(relative) < 1e-9
    assert shift(raw) > 0.2


def test_a_rise_in_the_last_week_is_carried_on():
    x = recharge(30)
    centres = pd.date_range(end="2029-12-26", periods=5, freq="7D")
    weekly = xr.Dataset({"nino34_anom": ("week", [0, 0, 0, 0, 0.5])}, {"week": centres})
    gain = as_nino34(x, weekly=weekly).mean - as_nino34(x).mean
    np.testing.assert_allclose(gain[[0, 8]], [0.2, 0.2 / np.e])
    stale = weekly.isel(week=slice(3))
    np.testing.assert_array_equal(as_nino34(x, weekly=stale).mean, as_nino34(x).mean)


def test_widths_grow_with_warmth_and_beyond_the_record():
    x = recharge(40)[:-4]
    widths = []
    for last in (-1, 1, x[:, 0].max()):
        x[-1, :2] = last
        plain, adjusted = issued(x), as_nino34(x)
        widths.append(adjusted.sd[3] / plain.sd[3])
    assert widths[0] < 0.85 < 1.15 < widths[1] < widths[2] - 0.2
    assert x[:, 0].max() < adjusted.mean[3] < plain.mean[3] - 0.3


def test_a_long_record_of_sst_counts_where_heat_content_is_short():
    x = recharge(60)
    x[:-300, 1] = np.nan
    altered = x.copy()
    altered[:240, 0] = altered[:240, 0][::-1]
    assert abs(issued(altered).mean - issued(x).mean).max() > 0.005


@pytest.mark.parametrize("level", [0, 0.5, 1013])
def test_a_predictor_that_does_not_say_what_it_is_loses_its_normal(level):
    x, time = recharge(40), {"time": months.stamps(JANUARY + np.arange(480))}

    def shown(other, **labels):
        data = xr.Dataset({"nino34": ("time", x[:, 0]), "other": ("time", other, labels)}, time)
        return as_observations(data).as_of(JANUARY + 480).values[:, 1]

    with_cycle = x[:, 2] + level + np.cos(np.arange(480) * np.pi / 6)
    np.testing.assert_allclose(shown(with_cycle), shown(x[:, 2], quantity="absolute"), atol=1e-9)
    np.testing.assert_array_equal(shown(with_cycle, quantity="anomaly"), with_cycle)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(120, 300), st.floats(0, 0.3), st.floats(-8, 8))
def test_gappy_records_and_extreme_states_give_bounded_distributions(seed, size, gaps, last):
    x = recharge(25, seed)[:size]
    x[np.random.default_rng(seed).random(x.shape) < [gaps / 10, gaps, gaps / 3]] = np.nan
    x[-1, 0] = last
    forecast = issued(x)
    assert np.abs(forecast.mean).max() < 20
    assert np.linalg.eigvalsh(forecast.covariance).min() > 0


def test_on_oras5_the_models_score_as_the_manual_says():
    indices, split = ek.load("oras5"), ek.PastOnly("2003-02", "2024-12")
    made = {
        name: ek.hindcast(model, indices, split=split, averaging=1, last_lead=11)
        for name, model in {"ar2": ek.PeriodicAR(), "multivariate": ek.Multivariate()}.items()
    }
    mse = ek.match(made, indices["nino34"]).skill().set_index("forecast")["mse"]
    assert mse.to_dict() == pytest.approx({"ar2": 0.447, "multivariate": 0.292}, abs=0.001)


@pytest.mark.parametrize(("index", "mean", "variance"), [("nino4", 3, 2), ("soi", 4, 1)])
def test_a_nino_index_of_any_region_is_held_back_beyond_its_record(index, mean, variance):
    past = ek.Past(3, np.array([[-1.0], [0.0], [2.0]]), (index,), Description(INDICES[index]))
    held = adjusted(ek.Prediction([4.0], [[1.0]], first_lead=3), past, 0.0)
    assert (held.mean.item(), held.covariance.item()) == pytest.approx((mean, variance))
