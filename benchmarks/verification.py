"""Scores, temperature refits and grouped skill, beside scoringrules and xskillscore."""

import warnings
from collections.abc import Iterator

import numpy as np
import scoringrules
import xarray as xr
import xskillscore
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter
from timing import Comparison, compare, report

import ensokit as ek

CASES = 10_000_000


def index(rng, months):
    values = lfilter([0.35], [1, -0.92], rng.standard_normal(months))
    time = np.datetime64("1950-01") + np.arange(months)
    return xr.DataArray(values, {"time": time}, attrs={"index": "oni"})


def forecast_of(observed, rng, issues, leads):
    start = observed.sizes["time"] - issues - leads - 1
    truth = observed.values[start + np.arange(issues)[:, None] + np.arange(leads)]
    coords = {"issue": observed["time"].values[start : start + issues], "lead": np.arange(leads)}
    return xr.DataArray(0.8 * truth + 0.4 * rng.standard_normal(truth.shape), coords)


def temperature(rng):
    observed = index(rng, 900)
    mean = forecast_of(observed, rng, 141, 8)
    cases = ek.match(xr.Dataset({"mean": mean, "sd": 0 * mean + 0.6}), observed)
    rows = cases.to_pandas()
    chances = np.maximum(rows[list(ek.ENSO.names)].to_numpy(), 0.005)
    outcome = rows["outcome"].map(ek.ENSO.names.index).to_numpy() + 1
    years = list(rows.groupby(rows["issue"].dt.year).indices.values())

    def fit(chosen):
        p, o = chances[chosen], outcome[chosen]

        def score(b):
            power = p**b
            power /= power.sum(1, keepdims=True)
            return scoringrules.rps_score(o, power, backend="numpy").mean()

        return minimize_scalar(score, bounds=(0.1, 10), method="bounded").x

    def peer():
        draws = np.random.default_rng(0).integers(len(years), size=(300, len(years)))
        return [fit(np.concatenate([years[k] for k in draw])) for draw in draws]

    def ours():
        return cases.confidence(intervals=ek.Intervals("percentile", resamples=300))

    assert abs(ours()["temperature"].item() - fit(slice(None))) < 0.001
    return compare("300 fits of the sharpening exponent", ours, "scipy and scoringrules", peer, 20)


def ranked_probability(rng):
    chances, outcome = rng.dirichlet([1, 1, 1], CASES), rng.integers(3, size=CASES)
    from_one = outcome + 1

    def peer():
        return scoringrules.rps_score(from_one, chances)

    np.testing.assert_allclose(ek.rps(chances, outcome), peer() / 2, atol=1e-12)
    job = "RPS of 10 million cases, with input checks"
    return compare(job, lambda: ek.rps(chances, outcome), "scoringrules", peer, 5)


def ensemble_crps(rng):
    members, observed = rng.standard_normal((CASES, 24)), rng.standard_normal(CASES)
    labelled = xr.DataArray(observed, dims="case"), xr.DataArray(members, dims=("case", "member"))

    def peer():
        return xskillscore.crps_ensemble(*labelled, dim=[]).values

    np.testing.assert_allclose(ek.crps_ensemble(members, observed), peer(), atol=1e-12)
    job = "CRPS of 10 million cases of 24 members"
    return compare(job, lambda: ek.crps_ensemble(members, observed), "xskillscore, numba", peer, 2)


def grouped_skill(rng):
    observed = index(rng, 32 * 12 + 444 + 13)
    mean = forecast_of(observed, rng, 444, 12).expand_dims(model=list("abcdef"))
    members = mean + xr.DataArray(
        rng.standard_normal((*mean.shape, 24)), dims=(*mean.dims, "member")
    )

    forecast = ek.as_forecast(members, target_index="oni")

    def ours():
        cases = ek.match(forecast, observed, categories=None)
        intervals = ek.Intervals("percentile", resamples=1000)
        by, scores = ["start_month", "lead"], ["correlation", "rmse"]
        return cases.skill(by, score=scores, intervals=intervals)

    def peer():
        start = observed.get_index("time").get_indexer(members.get_index("issue"))
        truth = observed.isel(time=members["issue"].copy(data=start) + members["lead"], drop=True)
        pair = xr.Dataset(
            {"forecast": members.mean("member"), "truth": truth.drop_vars("time", errors="ignore")}
        )
        pair = pair.coarsen(issue=12).construct(issue=("year", "start_month")).drop_vars("issue")
        draws = xr.DataArray(
            np.random.default_rng(0).integers(37, size=(1000, 37)), dims=("draw", "year")
        )
        drawn, found = pair.isel(year=draws), {}
        for name, score in (("correlation", xskillscore.pearson_r), ("rmse", xskillscore.rmse)):
            found[name] = score(pair["forecast"], pair["truth"], dim="year")
            resampled = score(drawn["forecast"], drawn["truth"], dim="year")
            found[f"{name}_low"] = resampled.quantile([0.025, 0.975], "draw")[0]
        return found

    table = ours()
    for name, theirs in peer().items():
        gap = np.abs(table[name] - theirs.transpose("model", "start_month", "lead").values.ravel())
        assert gap.mean() < (0.01 if name.endswith("low") else 1e-12)  # the draws differ
    job = "Correlation and RMSE by lead and start month, 1,000 resamples"
    return compare(job, ours, "xskillscore", peer, 10)


def comparisons() -> Iterator[Comparison]:
    for job in (temperature, ranked_probability, grouped_skill, ensemble_crps):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ek.DataNote)
            result = job(np.random.default_rng(0))
        yield result


if __name__ == "__main__":
    report(comparisons())
