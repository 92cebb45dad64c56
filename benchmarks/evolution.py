"""The evolution paper's Monte Carlo test, beside a vectorised simulator with eofs or NumPy."""

from collections.abc import Iterator
from importlib import import_module

import numpy as np
from timing import Comparison, compare, report

import ensokit as ek

RUNS, SPIN_UP = 1000, 48
MODELS = (1, False), (2, False), (2, True)  # order, and whether the noise is constant


def eof_solver():
    """eofs as it runs without Dask installed, which is its fastest."""
    module = import_module("eofs.standard")
    module.has_dask = False
    return module.Eof


def simulate(values, order, constant, random):
    """Fit each month by least squares, then step all the runs together."""
    time = np.arange(order, values.size)
    slopes, variance = np.empty((12, order)), np.empty(12)
    for month in range(12):
        t = time[time % 12 == month]
        design = np.column_stack([*(values[t - k] for k in range(order, 0, -1)), np.ones(t.size)])
        solution, error, *_ = np.linalg.lstsq(design, values[t])
        slopes[month], variance[month] = solution[:-1], error[0] / (t.size - order - 1)
    sd = np.sqrt(np.full(12, variance.mean()) if constant else variance)
    runs = random.standard_normal((SPIN_UP + values.size, RUNS))
    for t in range(order, len(runs)):
        runs[t] = slopes[t % 12] @ runs[t - order : t] + sd[t % 12] * runs[t]
    return runs[SPIN_UP:].T.copy()


def segments(runs, start):
    years = (runs.shape[1] - start) // 12
    return runs[:, start : start + 12 * years].reshape(RUNS, years, 12)


def lag_correlations(runs):
    found = np.empty((12, 13))
    for month, lag in np.ndindex(found.shape):
        later = runs[:, month + lag :: 12]
        x, y = (
            v - v.mean(1, keepdims=True) for v in (runs[:, month::12][:, : later.shape[1]], later)
        )
        found[month, lag] = np.mean((x * y).sum(1) / np.sqrt((x * x).sum(1) * (y * y).sum(1)))
    return found


def peer(values, whole):
    """The intervals and, if ``whole``, the mean variance by month and lag correlations too."""
    solve, random = eof_solver(), np.random.default_rng(0)
    fractions, monthly, lagged = np.empty((3, 12, RUNS, 3)), np.empty((3, 12, 3, 12)), []
    for k, model in enumerate(MODELS):
        runs = simulate(values, *model, random)
        for start in range(12):
            cut, patterns = segments(runs, start), []
            for run, rows in enumerate(cut):
                solver = solve(rows)
                fractions[k, start, run] = solver.varianceFraction(3)
                if whole:
                    patterns.append(solver.eofs(eofscaling=2, neofs=3))
            if whole:
                variance = cut.var(1, ddof=1)[:, None]
                monthly[k, start] = (np.square(patterns) / variance).mean(0)
        if whole:
            lagged.append(lag_correlations(runs))
    return np.quantile(fractions, [0.025, 0.975], axis=2), monthly, lagged


def batched(values):
    """The intervals alone with no EOF library: the quickest script that NumPy allows."""
    random, fractions = np.random.default_rng(0), np.empty((3, 12, RUNS, 3))
    for k, model in enumerate(MODELS):
        runs = simulate(values, *model, random)
        for start in range(12):
            rows = segments(runs, start)
            rows = rows - rows.mean(1, keepdims=True)
            variances = np.linalg.eigvalsh(rows.mT @ rows)
            fractions[k, start] = variances[:, :-4:-1] / variances.sum(1, keepdims=True)
    return np.quantile(fractions, [0.025, 0.975], axis=2)


def comparisons() -> Iterator[Comparison]:
    series = ek.load("nino34_long").sel(time=slice("1982-01", "2019-06"))
    ours, (interval, monthly, lagged) = ek.monte_carlo(series), peer(series.values, whole=True)
    # The two sides draw different random numbers, so they agree to within sampling error.
    np.testing.assert_allclose([ours.low, ours.high], interval, atol=0.03)
    np.testing.assert_allclose(ours.mean_monthly_fraction, monthly, atol=0.05)
    np.testing.assert_allclose(ours.mean_lag_correlation, lagged, atol=0.03)
    np.testing.assert_allclose(batched(series.values), interval)
    job = "Monte Carlo test, 3 × 1,000 runs"
    for name, script, goal in (
        ("NumPy and eofs", lambda: peer(series.values, whole=True), 10),
        ("NumPy and eofs, intervals only", lambda: peer(series.values, whole=False), 10),
        ("batched NumPy, intervals only", lambda: batched(series.values), 1),
    ):
        yield compare(job, lambda: ek.monte_carlo(series), name, script, goal=goal)


if __name__ == "__main__":
    report(comparisons())
