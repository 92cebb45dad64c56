"""Scores averaged over groups of cases, and paired differences between forecasts."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.verification.groups import Groups
from ensokit.verification.intervals import SKILL, Intervals, Statistic, estimate
from ensokit.verification.verdicts import Better, judge_each

# With more forecasts than this, each is compared with the first instead of with every other.
MOST_FOR_ALL_PAIRS = 8


class Score(NamedTuple):
    """A score as a function of ``n`` and of the sums of per-case ``terms``.

    One that is ``better`` when lower is an error, and two forecasts' errors are judged by their
    ratio: a year of large errors raises both, which widens their difference but not their ratio.
    """

    label: str
    needs: str
    terms: tuple[str, ...]
    of_sums: Statistic = lambda n, total: total / n
    bounds: tuple[float, float] = (0, np.inf)
    least_memory: float = 0.0
    better: Better | None = "lower"


def _correlation(n: Floats, f: Floats, o: Floats, ff: Floats, oo: Floats, fo: Floats) -> Floats:
    """From the sums of forecasts f, observations o and their products."""
    ff, oo = n * ff, n * oo
    scatter = np.asarray((ff - f * f) * (oo - o * o))
    scatter[scatter <= 1e-13 * ff * oo] = np.nan  # a constant's scatter is rounding error
    correlation: Floats = (n * fo - f * o) / np.sqrt(scatter)
    return correlation


def _root_mean(n: Floats, total: Floats) -> Floats:
    return np.sqrt(total / n)


SCORES = {
    "rps": Score("RPS", "rps", ("rps",)),
    # Skill comes and goes with events that span two issue years, which a dozen years may not show.
    "rpss": Score(
        "RPSS", "rps", ("rps", "rps_climatology"),
        lambda n, a, b: 1 - a / b, SKILL, 0.4, "higher"

    ),
    "log_score": Score("log score", "rps", ("log_score",)),
    "mse": Score("MSE", "mean", ("error²",)),
    "rmse": Score("RMSE", "mean", ("error²",), _root_mean),
    "bias": Score("bias", "mean", ("error",), bounds=(-np.inf, np.inf), better=None),
    "correlation": Score(
        "correlation", "mean", ("f", "o", "f²", "o²", "fo"), _correlation, (-1, 1), better="higher"
    ),
    "crps": Score("CRPS", "crps", ("crps",)),
    "crps_fair": Score("fair CRPS", "crps_fair", ("crps_fair",)),
    "spread": Score("spread", "sd", ("sd²",), _root_mean, better=None),
    "spread_ratio": Score(
        "spread / RMSE", "sd", ("expected", "error²"), lambda n, a, b: np.sqrt(a / b), better=None
    ),
}  # fmt: skip


def _term(data: xr.Dataset, name: str) -> Floats:
    """Each case's part in the sum that `SCORES` calls ``name``."""
    if name in data.variables:
        return data.variables[name].values
    if name.endswith("²"):
        return _term(data, name[:-1]) ** 2
    if name == "expected":  # the error of a mean of m reliable members (Fortin et al. 2014)
        size = np.nan_to_num(_term(data, "size"), nan=np.inf) if "size" in data else np.inf
        return _term(data, "sd²") * (1 + 1 / size)
    if name == "fo":
        return _term(data, "f") * _term(data, "o")
    observed = _term(data, "observed")
    if name == "error":
        return _term(data, "mean") - observed
    # Centred, so that sums of squares of full temperatures keep their digits.
    return (_term(data, "mean") if name == "f" else observed) - float(np.nanmean(observed))


def _summed(groups: Groups) -> Callable[[str], list[Floats]]:
    """The counts and year sums that a score takes, each computed once."""
    counts = groups.counts(groups.data.sizes["forecast"])

    @cache
    def sums(term: str) -> Floats:
        return np.broadcast_to(groups.sums(_term(groups.data, term)), counts.shape)

    def terms(score: str) -> list[Floats]:
        if score not in (known := available(groups.data)):
            raise InputError(f"these forecasts have no score {score!r}; use {', '.join(known)}")
        return [counts, *map(sums, SCORES[score].terms)]

    return terms


def available(data: xr.Dataset) -> list[str]:
    """The scores that at least one of the forecasts has."""
    return [name for name, score in SCORES.items() if score.needs in data]


def having(data: xr.Dataset, variable: str) -> list[str]:
    """The forecasts that have a variable of the matched cases."""
    if variable not in data:
        return []
    values = data.variables[variable].values
    found = ~np.isnan(values).reshape(len(values), -1).all(1)
    return [str(name) for name in data["forecast"].values[found]]


def only_with(data: xr.Dataset, variable: str) -> xr.Dataset:
    """The cases of the forecasts that have ``rps``, or the ``size`` of an ensemble."""
    names = having(data, variable)
    if not names:
        what = "probabilities" if variable == "rps" else "members"
        raise InputError(f"this takes a forecast with {what}")
    return data if len(names) == data.sizes["forecast"] else data.sel(forecast=names)


def rivals(data: xr.Dataset) -> list[str]:
    """The most forecasts that can be compared on one score: on RPS, or else on RMSE."""
    return max(having(data, "rps"), having(data, "mean"), key=len)


def check_names(data: xr.Dataset, *names: str | None) -> None:
    """Refuse a name that is not a forecast's."""
    known = data["forecast"].values.tolist()
    for name in names:
        if name is not None and name not in known:
            raise InputError(f"{name} is not among the forecasts, {', '.join(known)}")


def skill(groups: Groups, score: str | Sequence[str] | None, intervals: Intervals) -> pd.DataFrame:
    """Every score of every forecast, with intervals for ``score``; see `Cases.skill`."""
    terms, names = _summed(groups), available(groups.data)
    score = ("rpss" if "rpss" in names else "rmse") if score is None else score
    counts = terms(names[0])[0]
    columns = {"n": counts.sum(0), "years": (counts > 0).sum(0)}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name in names:
            value = SCORES[name].of_sums(*(term.sum(0) for term in terms(name)))
            columns[name] = np.where(np.isfinite(value), value, np.nan)
    for name in [score] if isinstance(score, str) else score:
        sums, rule = terms(name), SCORES[name]
        found = estimate(
            rule.of_sums,
            *sums,
            bounds=rule.bounds,
            least_memory=rule.least_memory,
            intervals=intervals,
        )
        prefix = "" if isinstance(score, str) else f"{name}_"
        columns |= {f"{prefix}low": found.low, f"{prefix}high": found.high}
    table = groups.table(columns)
    table.attrs["score"] = score if isinstance(score, str) else ""
    return table


def pairs(data: xr.Dataset, a: str | None, b: str | None) -> list[tuple[str, str]]:
    """Pairs (forecast, against): those named, else each forecast against the earlier ones."""
    check_names(data, a, b)
    names = data["forecast"].values.tolist()
    if a is not None:
        return [(a, other) for other in names if other == b or (b is None and other != a)]
    if b is None and len(names) <= MOST_FOR_ALL_PAIRS:
        return [(later, earlier) for earlier, later in combinations(names, 2)]
    against = b or names[0]
    return [(name, against) for name in names if name != against]


def _positions(data: xr.Dataset, chosen: Sequence[tuple[str, str]]) -> list[Ints]:
    """Where the first and the second of each pair lie on the ``forecast`` axis."""
    index = data.get_index("forecast")
    return [index.get_indexer(pd.Index(side)) for side in zip(*chosen, strict=True)]


def differences(
    groups: Groups,
    chosen: Sequence[tuple[str, str]],
    name: str,
    statistic: Statistic,
    terms: Sequence[Floats],
    intervals: Intervals,
    better: Better | None = None,
) -> pd.DataFrame:
    """The score ``name`` of the first of each pair minus that of the second, on the same years.

    An error also gets its ``ratio``, and any score that can be ``better`` gets a ``verdict``.
    """
    first, second = _positions(groups.data, chosen)
    counts, *sums = terms

    def difference(n: Floats, *totals: Floats) -> Floats:
        return statistic(n, *totals[: len(sums)]) - statistic(n, *totals[len(sums) :])

    def ratio(n: Floats, *totals: Floats) -> Floats:
        return statistic(n, *totals[: len(sums)]) / statistic(n, *totals[len(sums) :])

    both = [term[:, side] for side in (first, second) for term in sums]
    found = estimate(difference, counts[:, first], *both, intervals=intervals)
    columns = {"n": counts[:, :1].sum(0), "years": found.years, "score": np.array(name)}
    columns |= found.columns("difference")
    if better == "lower":
        times = estimate(ratio, counts[:, first], *both, bounds=(0, np.inf), intervals=intervals)
        columns |= {"ratio": times.value, "ratio_low": times.low, "ratio_high": times.high}
        verdict = judge_each(times.low, times.high, better=better, even=1)
        # A perfect forecast has no ratio to another, but it does have a difference.
        plain = judge_each(found.low, found.high, better=better)
        columns["verdict"] = np.where(np.isnan(times.low), plain, verdict)
    elif better:
        columns["verdict"] = judge_each(found.low, found.high, better=better)
    return groups.table(columns, pairs=chosen)


def compare(
    groups: Groups, a: str | None, b: str | None, score: str | None, intervals: Intervals
) -> pd.DataFrame:
    """Paired differences in a score; see `Cases.compare`."""
    by_score = _by_score(groups.data, a, b, score)
    tables = [compare_pairs(groups, chosen, name, intervals) for name, chosen in by_score.items()]
    return pd.concat(tables, ignore_index=True)


def compare_pairs(
    groups: Groups, chosen: Sequence[tuple[str, str]], score: str, intervals: Intervals
) -> pd.DataFrame:
    """`differences` in one of the `SCORES`."""
    sums, rule = _summed(groups)(score), SCORES[score]
    return differences(groups, chosen, score, rule.of_sums, sums, intervals, rule.better)


def leave_out(groups: Groups, a: str | None, b: str | None, score: str | None) -> pd.DataFrame:
    """Differences in and without each year, for cases grouped by year; see `Cases.by_year`."""
    terms, tables = _summed(groups), []
    for name, chosen in _by_score(groups.data, a, b, score).items():
        sums = [term.sum(0) for term in terms(name)]
        first, second = _positions(groups.data, chosen)
        with np.errstate(divide="ignore", invalid="ignore"):
            alone = SCORES[name].of_sums(*sums)
            rest = SCORES[name].of_sums(*(term.sum(-1, keepdims=True) - term for term in sums))
        columns = {"n": sums[0][first], "score": np.array(name)}
        columns |= {
            "difference": alone[first] - alone[second],
            "without": rest[first] - rest[second],
        }
        tables.append(groups.table(columns, pairs=chosen))
    return pd.concat(tables, ignore_index=True)


def _by_score(
    data: xr.Dataset, a: str | None, b: str | None, score: str | None
) -> dict[str, list[tuple[str, str]]]:
    """The pairs to compare, under the score that each is compared on."""
    scores = [score] if score else ["rps", "rmse"]
    able = {s: set(having(data, SCORES[s].needs)) if s in SCORES else set() for s in scores}
    found: dict[str, list[tuple[str, str]]] = {}
    for pair in pairs(data, a, b):
        if shared := [name for name in scores if set(pair) <= able[name]]:
            found.setdefault(shared[0], []).append(pair)
    if not found:
        raise InputError(
            f"a comparison takes two forecasts that both have {' or '.join(scores)}; to compare "
            "plain values with probabilities, give the values a standard deviation (sd)"
        )
    return found
