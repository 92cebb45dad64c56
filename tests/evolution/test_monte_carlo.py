import tracemalloc

import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.evolution.leading import leading_modes
from ensokit.evolution.recursion import simulate

SST = ek.load("nino34_long").sel(time=slice("1979-08", "2019-06"))
GAPPY = SST.where(~np.isin(np.arange(SST.size), [3, 40, 41, 300]))
SPECTRA = {
    "steep": 0.1 ** np.arange(12),
    "ENSO-like": 0.5 ** np.arange(12),
    "flat": np.ones(12),
    "twins": np.repeat(0.5 ** np.arange(6), 2),
    "rank two": np.array([2.0, 1, *[0] * 10]),
    "small": np.array([3.0, 1]),
    "large": 0.9 ** np.arange(60),
}


@pytest.mark.parametrize("rotated", [True, False])
@pytest.mark.parametrize("name", SPECTRA)
def test_leading_modes_are_eigenpairs(name, rotated):
    spectrum, random = SPECTRA[name] / SPECTRA[name].sum(), np.random.default_rng(0)
    size, modes = spectrum.size, min(3, spectrum.size)
    basis = np.linalg.qr(random.normal(size=(3000 // size, size, size)))[0]
    basis = basis if rotated else np.eye(size)[random.permuted(basis.argsort()[:, 0], axis=1)]
    matrices = basis * spectrum @ basis.mT
    values, vectors = leading_modes(matrices.T.astype(np.float32), modes)
    np.testing.assert_allclose(values.T - spectrum[:modes], 0, atol=2e-6)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, atol=1e-5)
    vectors = vectors.transpose(2, 0, 1)
    np.testing.assert_allclose(matrices @ vectors, vectors * values.T[:, None], atol=1e-5)


@pytest.mark.parametrize(
    ("series", "length", "modes"),
    [
        (SST, 12, 3),
        (GAPPY * 1e14, 12, 3),
        (GAPPY, 24, 4),
        (SST[:120], 5, 2),
        (SST.copy(data=np.random.default_rng(1).normal(size=SST.size)), 12, 3),
    ],
)
def test_equals_the_plain_analysis_of_the_same_runs_in_double_precision(series, length, modes):
    runs, test = 200, ek.monte_carlo(series, runs=200, length=length, modes=modes, seed=5)
    time = months.ordinals(series.time.values)
    time -= time[0] // 12 * 12
    shape = runs, 2 + 12 * (time[-1] // 12 + 1)
    noise = np.random.default_rng(5).standard_normal(shape, np.float32).astype(float)
    ar1, ar2 = (ek.fit_autoregression(series, order=order) for order in (1, 2))
    for k, fit in enumerate([ar1, ar2, ar2.with_constant_variance()]):
        values = simulate(fit.coefficient.values, fit.noise_variance.values, noise[:, k == 0 :])
        simulated = (
            series.expand_dims(member=runs).copy(data=values[:, time]).where(series.notnull())
        )
        eofs = ek.trajectory_eofs(simulated, length=length, modes=modes)
        limits = eofs.variance_fraction.quantile([0.025, 0.975], "member")
        np.testing.assert_allclose([test.low[k], test.high[k]], limits, atol=2e-6)
        monthly, lagged = eofs.monthly_fraction, ek.lag_correlation(simulated)
        np.testing.assert_allclose(test.mean_monthly_fraction[k], monthly.mean("member"), atol=1e-4)
        np.testing.assert_allclose(test.mean_lag_correlation[k], lagged.mean("member"), atol=1e-5)


def test_the_range_covers_fresh_runs_of_the_same_model():
    test = ek.monte_carlo(SST).data.sel(process="ar2")
    fresh = ek.fit_autoregression(SST).simulate("1979-08:2019-06", runs=1000, seed=9)
    shares = ek.trajectory_eofs(fresh).variance_fraction
    assert 0.94 < ((test["low"] <= shares) & (shares <= test["high"])).mean() < 0.96


def test_only_borderline_verdicts_change_with_more_runs():
    few, many = ek.monte_carlo(SST, runs=500), ek.monte_carlo(SST, runs=8000, seed=1)
    changed = few.inside != many.inside
    assert not (changed & ~few.borderline & ~many.borderline).any()
    assert 0 < many.borderline.sum() < few.borderline.sum()


def test_a_series_gives_the_same_result_in_any_company():
    late = SST.where(SST.time.dt.year > 1990)
    many = xr.concat([GAPPY, SST * np.nan, late], "model").assign_coords(model=list("abc"))
    test = ek.monte_carlo(many, runs=50)
    for name, series in ("a", GAPPY), ("c", late):
        alone = ek.monte_carlo(series, runs=50).data
        xr.testing.assert_allclose(test.sel(model=name).data.drop_vars("model"), alone)
    table = test.to_pandas()
    assert set(table["series_model"]) == {"a", "c"}
    assert set(table["model"]) == {"ar1", "ar2", "ar2_constant"}


def test_a_generator_moves_on():
    random = np.random.default_rng(0)
    first, second = (ek.monte_carlo(SST, runs=40, seed=random) for _ in range(2))
    assert (first.low != second.low).any()


def test_a_long_record_takes_bounded_memory_and_finds_the_exact_correlations():
    long = ek.fit_autoregression(SST).simulate("0001:2000").squeeze("member")
    tracemalloc.start()
    test = ek.monte_carlo(long, runs=400)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    exact = ek.fit_autoregression(long).lag_correlation()
    np.testing.assert_allclose(test.mean_lag_correlation.sel(process="ar2"), exact, atol=0.005)


def test_limits():
    with pytest.raises(ek.InputError, match="takes 40 to"):
        ek.monte_carlo(SST, runs=10)
    with pytest.raises(ek.InputError, match="too long"):
        ek.monte_carlo(SST.expand_dims(point=100), runs=100_000)
