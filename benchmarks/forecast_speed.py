"""Fitting, then 552 forecasts of 100 members by 21 months, beside XRO.

python benchmarks/forecast_speed.py
"""

import warnings
from collections.abc import Iterator

import forecast_xro
import numpy as np
from timing import Comparison, compare, report

import ensokit as ek
from ensokit.core import months

MEMBERS, MONTHS = 100, 21


def comparisons() -> Iterator[Comparison]:
    indices = ek.load("oras5")
    names, time = tuple(indices), months.ordinals(indices["time"].values)
    values = np.column_stack([indices[name].values for name in names])
    made = {}

    # Both sides fit once to the whole record and start from each of its months, as XRO's own
    # example does. This is a timing, not a test of skill.
    def ours() -> None:
        whole, rng = ek.Past(time[-1] + 1, values, names), np.random.default_rng(0)
        forecaster = ek.Multivariate().fit(whole)
        paths = [forecaster(whole.before(month + 1)).sample(MEMBERS, rng) for month in time]
        made["ours"] = np.stack(paths)[..., :MONTHS]

    def peer() -> None:
        with warnings.catch_warnings(action="ignore"):
            table = forecast_xro.table(values, names, time)
            model, fitted = forecast_xro.fit(table)
            paths = model.reforecast(fitted, table, n_month=MONTHS, ncopy=MEMBERS, seed=0)
        made["peer"] = paths["nino34"].transpose("init", "member", "lead").values[..., 1:]

    job = f"Fit, and {time.size} forecasts of {MEMBERS} members by {MONTHS} months"
    comparison = compare(job, ours, "XRO", peer, 30)
    assert made["ours"].shape == made["peer"].shape
    means = [paths.mean(1)[:, :12].ravel() for paths in made.values()]
    assert np.corrcoef(*means)[0, 1] > 0.85, "the two models should broadly agree"
    yield comparison


if __name__ == "__main__":
    report(comparisons())
