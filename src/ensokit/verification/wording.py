"""Verification in words. A forecast is ahead only if the interval of the difference says so."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.words import counted, listed
from ensokit.verification.averages import SCORES
from ensokit.verification.groups import extent
from ensokit.verification.intervals import MIN_YEARS, Intervals

TOO_FEW_YEARS = f"no interval can be given: it takes about {MIN_YEARS} years of issues"
_ALONE = {
    "rpss": ("beats climatology", "is worse than climatology", "is tied with climatology"),
    "correlation": ("follows the observations", "runs against them", "shows no clear skill"),
}


def level_label(level: float) -> str:
    """A level with two digits of its risk: 95%, 98.3%, 99.91%."""
    return f"{100 - float(f'{100 - 100 * level:.2g}'):.8g}%"


def _evidence(row: "pd.Series[Any]", value: str, level: float, sign: str) -> str:
    cases = f"{counted(row['n'], 'case')} in {counted(row['years'], 'year')}"
    if pd.isna(row["low"]):
        return f"{row[value]:{sign}z.3f} on {cases}"
    low, high = (f"{row[end]:{sign}z.3f}" for end in ("low", "high"))
    return f"{row[value]:{sign}z.3f}, {level_label(level)} interval {low} to {high}, on {cases}"


def matched(cases: xr.Dataset) -> str:
    """What was matched, and against what."""
    scored, settings = cases["scored"], cases.attrs
    issue, lead = extent(cases)
    issues = months.describe(issue, 3)
    leads = f"leads {lead[0]} to {lead[-1]}" if lead.size > 1 else f"lead {lead[0]}"
    across = "".join(f" over {scored.sizes[dim]} {dim}s" for dim in scored.dims[:-2])
    lines = [
        f"{counted(int(scored.sum()), 'case')}{across}; issues {issues}; {leads}.",
        f"Observations: {settings['observations']}.",
        settings.get("unnamed"),
        settings["caveat"],
    ]
    if settings["older"]:
        lines.append(f"Taken from the month before: {settings['older']}.")
    if settings["scheme"] == "quartile":
        lines.append("Categories are quartiles of the 30 years before.")
    return "\n".join(filter(None, lines))


def provenance(cases: xr.Dataset) -> str:
    """Which forecasts were made afterwards."""
    kinds = cases["provenance"].to_series()
    return "\n".join(
        f"Not issued in real time ({kind}): {', '.join(names)}."
        for kind, names in kinds.groupby(kinds).groups.items()
        if kind not in ("issued", "unknown", "blend")
    )


def method(intervals: Intervals) -> str:
    """How the intervals were made."""
    return (
        f"Intervals are {intervals.level:.0%}, by the {intervals.method} method on issue years; "
        f"they take about {MIN_YEARS} years."
    )


def alone(skill: pd.DataFrame, score: str, level: float) -> str:
    """A sentence on one forecast, from its overall `Cases.skill` on RPSS or correlation."""
    row, label = skill.iloc[0], SCORES[score].label
    name = row["forecast"]
    if skill[score].isna().all():
        return f"These cases give no {label} for {name}."
    if len(skill) > 1:
        return (
            f"In {name}, {(skill['low'] > 0).sum()} of {len(skill)} have {label} above zero "
            f"throughout its {level_label(level)} interval, each on its own cases."
        )
    evidence = f"{label} {_evidence(row, score, level, '')}"
    if pd.isna(row["low"]):
        return f"{name} has {evidence}" + ("." if row[score] > 1 - 1e-9 else f"; {TOO_FEW_YEARS}.")
    better, worse, tied = _ALONE[score]
    outcome = better if row["low"] > 0 else worse if row["high"] < 0 else tied
    return f"{name} {outcome} ({evidence})."


def between(differences: pd.DataFrame, level: float) -> str:
    """Sentences on one forecast against others, from `Cases.compare` with lead groups."""
    differences = differences[differences["score"] == differences["score"].iloc[0]]
    overall = differences[differences["leads"] == "all"]
    if len(overall) > 1:
        return _among(overall, level)
    row = overall.iloc[0]
    a, b = row["forecast"], row["against"]
    evidence = f"{SCORES[row['score']].label} of {a} less {b}: "
    evidence += _evidence(row, "difference", level, "+")
    if pd.isna(row["low"]):
        return f"It is too early to say who is ahead ({evidence}); {TOO_FEW_YEARS}."
    ahead = {a: differences["leads"][differences["high"] < 0].tolist()}
    ahead[b] = differences["leads"][differences["low"] > 0].tolist()
    outcome, exceptions = f"It is a tie between {b} and {a}", ""
    for name, other in ((a, b), (b, a)):
        if "all" in ahead[name]:
            outcome = f"{name} is ahead of {other}"
        elif ahead[name]:
            exceptions += f" At leads {listed(ahead[name])}, {name} is ahead."
    return f"{outcome} ({evidence}).{exceptions}"


def _among(overall: pd.DataFrame, level: float) -> str:
    name, label = overall["forecast"].iloc[0], SCORES[overall["score"].iloc[0]].label
    if overall["low"].isna().all():
        return f"It is too early to say who is ahead; {TOO_FEW_YEARS}."
    wins, losses = overall["high"] < 0, overall["low"] > 0
    ties = overall["low"].notna() & ~wins & ~losses
    if overall["against"].duplicated().any():
        return (
            f"On {label}, {name} is ahead in {wins.sum()} of {len(overall)} comparisons, behind in "
            f"{losses.sum()} and tied in {ties.sum()} ({level_label(level)} intervals)."
        )
    kinds = {"ahead of": wins, "tied with": ties, "behind": losses}
    found = {words: overall["against"][which].tolist() for words, which in kinds.items()}
    parts = [f"{words} {listed(names)}" for words, names in found.items() if names]
    cases = f"{overall['n'].iloc[0]:,} cases"
    return f"{name} is {'; '.join(parts)} ({label}, {level_label(level)} intervals, {cases})."
