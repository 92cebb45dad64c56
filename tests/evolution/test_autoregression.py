import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import ensokit as ek
from ensokit.evolution import recursion

SST = ek.load("nino34_long").sel(time=slice("1970-08", "2019-06"))
GAPPY = SST.where(~np.isin(np.arange(SST.size), [40, 41, 300]))


@pytest.mark.parametrize("order", [1, 2, 3, 14])
def test_agrees_with_statsmodels(order):
    fit, values = ek.fit_autoregression(GAPPY, order=order), GAPPY.to_series()
    lagged = np.column_stack([values.shift(k) for k in range(order + 1)])
    for month in range(1, 13):
        rows = lagged[(values.index.month == month) & ~np.isnan(lagged).any(1)]
        design = sm.add_constant(rows[:, 1:])
        full, less = (sm.OLS(rows[:, 0], x).fit() for x in (design, design[:, :-1]))
        ours = fit.data.sel(month=month)
        np.testing.assert_allclose([ours["intercept"], *ours["coefficient"]], full.params, 1e-6)
        np.testing.assert_allclose([ours["noise_variance"], ours["cases"]], [full.scale, len(rows)])
        f_statistic, p_value, _ = full.compare_f_test(less)
        np.testing.assert_allclose(
            [ours["f_statistic"], ours["p_value"]], [f_statistic, p_value], 1e-6
        )
        assert ours["significant"] == (p_value < 0.05 / 12)


@settings(max_examples=12)
@given(st.integers(-15, 15), st.integers(0, 99), st.integers(0, 11))
def test_scale_seasonal_cycle_and_leading_gaps_change_nothing(power, seed, cut):
    cycle = np.random.default_rng(seed).normal(0, 20, 12)[SST.time.dt.month - 1]
    changed = ((SST + cycle) * 10.0**power).where(np.arange(SST.size) >= cut)
    before, after = ek.fit_autoregression(SST[cut:]), ek.fit_autoregression(changed)
    np.testing.assert_allclose(after.coefficient, before.coefficient, atol=1e-9)
    np.testing.assert_allclose(after.noise_variance / 100.0**power, before.noise_variance)
    np.testing.assert_allclose(after.p_value, before.p_value, 1e-6)


def test_exact_covariances_of_an_ordinary_ar1():
    found = recursion.covariances(np.full((12, 1), 0.99), np.full(12, 2.0), 30)
    np.testing.assert_allclose(found, np.tile(2 / (1 - 0.99**2) * 0.99 ** np.arange(31), (12, 1)))


@pytest.mark.parametrize("order", [1, 2, 14])
def test_simulation_is_the_recursion(order):
    fit = ek.fit_autoregression(SST, order=order)
    a, variance = fit.coefficient.values, fit.noise_variance.values
    noise = np.random.default_rng(0).standard_normal((2, order + 12 * 70))
    y = recursion.simulate(a, variance, noise)
    t = np.arange(order, y.shape[1])
    shocks = y[:, t] - sum(a[t % 12, k] * y[:, t - k - 1] for k in range(order))
    np.testing.assert_allclose(shocks, noise[:, order + t] * np.sqrt(variance[t % 12]), atol=1e-12)


def test_simulations_have_the_exact_moments_from_their_first_month():
    fit = ek.fit_autoregression(SST)
    runs = fit.simulate("2000-01:2001-12", runs=40_000).values
    sample = np.cov(runs.T)
    base = np.arange(12)[:, None]
    np.testing.assert_allclose(sample[base, base + np.arange(13)], fit.covariance(), atol=0.03)
    correlations = np.corrcoef(runs.T)[base, base + np.arange(13)]
    np.testing.assert_allclose(correlations, fit.lag_correlation(), atol=0.02)
    np.testing.assert_allclose(runs.mean(0)[:12], SST.groupby("time.month").mean(), atol=0.06)


def test_a_long_simulation_gives_its_model_back():
    fit = ek.fit_autoregression(SST).with_constant_variance()
    assert np.ptp(fit.noise_variance.values) == 0
    again = ek.fit_autoregression(fit.simulate("0001-07:9000").squeeze("member"))
    np.testing.assert_allclose(again.coefficient, fit.coefficient, atol=0.06)
    np.testing.assert_allclose(again.noise_variance, fit.noise_variance, rtol=0.05)


def test_the_twelve_tests_together_reject_a_true_ar1_one_time_in_twenty():
    runs = ek.fit_autoregression(SST, order=1).simulate("1982:2018", runs=2000)
    assert 0.035 < ek.fit_autoregression(runs).significant.any("month").mean() < 0.065


def test_the_seed_decides():
    fit = ek.fit_autoregression(SST)
    one, same, other = (fit.simulate("2000", seed=seed) for seed in (1, 1, 2))
    assert one.equals(same)
    assert (one != other).all()


def test_further_dimensions():
    explosive = SST + 1.02 ** np.arange(SST.size)
    many = xr.concat([SST, GAPPY, SST * np.nan, explosive], "member")
    with pytest.warns(ek.DataNote) as notes:
        fit = ek.fit_autoregression(many)
    assert "(member 3): the AR2 fit is explosive" in str(notes[0].message)
    alone = ek.fit_autoregression(GAPPY)
    np.testing.assert_allclose(fit.coefficient[1], alone.coefficient)
    np.testing.assert_allclose(fit.lag_correlation()[1], alone.lag_correlation())
    runs = fit.simulate("2000", runs=2)
    assert runs.dims == ("member", "run", "time")
    assert runs.notnull().all(["run", "time"]).values.tolist() == [True, True, False, False]
    assert not fit.significant[2:].any()


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (SST[:80], "too short"),
        (SST * 0 + 0.1, "constant"),
        (SST * 0 + np.arange(SST.size), "follow exactly"),
        (SST + 1.02 ** np.arange(SST.size), "explosive"),
    ],
)
def test_bad_input(series, message):
    with pytest.raises(ek.InputError, match=message):
        ek.fit_autoregression(series)


@pytest.mark.parametrize(("period", "runs"), [("2000:", 1), ("2000", 0), ("2000", 10**8)])
def test_bad_simulations(period, runs):
    with pytest.raises(ek.InputError, match="run"):
        ek.fit_autoregression(SST).simulate(period, runs=runs)
