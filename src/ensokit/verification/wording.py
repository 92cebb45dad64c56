"""Verification in words."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.leads import describe_leads
from ensokit.core.words import counted, listed
from ensokit.verification.averages import SCORES
from ensokit.verification.groups import extent
from ensokit.verification.intervals import MIN_YEARS, Intervals
from ensokit.verification.verdicts import BY_CHANCE, Standing, judge, judge_each, with_interval

TOO_FEW_YEARS = f"no interval can be given: it needs about {MIN_YEARS} years of issues"


def matched(cases: xr.Dataset) -> str:
    """What was matched, and against what."""
    scored, settings = cases["scored"], cases.attrs
    issue, lead = extent(cases)
    issues = months.describe(issue, 3)
    leads = describe_leads(lead)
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
        f"The {intervals.level:.0%} intervals come from the {intervals.method} method, on whole "
        f"years of issues. They need about {MIN_YEARS} years."
    )


def against_climatology(name: str, row: Any, score: str = "rpss", level: float = 0.95) -> str:
    """A clause on one ``row`` of `Cases.skill`, whose interval is of RPSS or of correlation."""
    standing = judge(row.low, row.high, better="higher")
    value = with_interval(getattr(row, score), row.low, row.high, "z.3f", level)
    return f"{name} {standing.phrase} climatology ({SCORES[score].label} {value}, {_cases(row)})"


def against_rival(row: Any, level: float = 0.95) -> str:
    """A clause on one ``row`` of `Cases.compare`, of an error."""
    label = SCORES[row.score].label
    ratio = with_interval(row.ratio, row.ratio_low, row.ratio_high, ".2f", level)
    evidence = f"the ratio of their {label} is {ratio}"
    if not 0 < row.ratio < np.inf:
        difference = with_interval(row.difference, row.low, row.high, "+z.3f", level)
        evidence = f"the difference in {label} is {difference}"
    phrase = Standing(row.verdict).phrase
    return f"{row.forecast} {phrase} {row.against} ({evidence}, {_cases(row)})"


def _cases(row: Any) -> str:
    return f"on {counted(row.n, 'case')} in {counted(row.years, 'year')}"


def alone(skill: pd.DataFrame, score: str, level: float) -> str:
    """A sentence on one forecast, from its overall `Cases.skill` on RPSS or correlation."""
    row, label = next(skill.itertuples()), SCORES[score].label
    name = str(row.forecast)
    if skill[score].isna().all():
        return f"These cases give no {label} for {name}."
    if len(skill) > 1:
        ahead = (judge_each(skill["low"], skill["high"], better="higher") == Standing.AHEAD).sum()
        return (
            f"In {name}, {ahead} of {len(skill)} are ahead of climatology in {label}, each on its "
            f"own cases. {BY_CHANCE}"
        )
    if skill[score].iloc[0] > 1 - 1e-9:
        return f"{name} has {label} 1.000 {_cases(row)}."
    return against_climatology(name, row, score, level) + _ending(skill["low"].iloc[0])


def _ending(low: float) -> str:
    return f"; {TOO_FEW_YEARS}." if np.isnan(low) else "."


def between(differences: pd.DataFrame, level: float) -> str:
    """Sentences on one forecast against others, from `Cases.compare` with lead groups."""
    differences = differences[differences["score"] == differences["score"].iloc[0]]
    overall = differences[differences["leads"] == "all"]
    if len(overall) > 1:
        return _among(overall, level)
    row = next(overall.itertuples())
    text = against_rival(row, level) + _ending(overall["low"].iloc[0])
    for standing, leads in exceptions(differences).items():
        text += f" At leads {leads}, {row.forecast} {standing.phrase} {row.against}."
    return text


def exceptions(by_leads: pd.DataFrame) -> dict[Standing, str]:
    """The lead groups at which a forecast is ahead, or behind, although over all it is not."""
    found = {}
    for standing in (Standing.AHEAD, Standing.BEHIND):
        leads = by_leads["leads"][by_leads["verdict"] == standing].tolist()
        if leads and "all" not in leads:
            found[standing] = listed(leads)
    return found


def _among(overall: pd.DataFrame, level: float) -> str:
    name, label = overall["forecast"].iloc[0], SCORES[overall["score"].iloc[0]].label
    parts = []
    for standing in Standing:
        rivals = overall["against"][overall["verdict"] == standing]
        if len(rivals) and overall["against"].duplicated().any():
            parts.append(f"{standing.phrase} its rival in {len(rivals)} of {len(overall)} pairs")
        elif len(rivals):
            parts.append(f"{standing.phrase} {listed(rivals)}")
    evidence = f"{label}, {100 * level:g}% intervals, {counted(overall['n'].iloc[0], 'case')}"
    return f"{name} {'; it '.join(parts)} ({evidence}). {BY_CHANCE}"
