"""The benchmark in words."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.words import listed
from ensokit.verification.averages import SCORES
from ensokit.verification.groups import extent, in_use
from ensokit.verification.intervals import MIN_YEARS
from ensokit.verification.verdicts import BY_CHANCE, Standing
from ensokit.verification.wording import exceptions

GROUP_TITLES = {
    "issued": "Issued in real time",
    "past-only": "Past-only hindcasts",
    "other": "Others, which may have had hindsight",
}
PASSED = "its forecasts did not change with the future, or with the dates"
RANDOM = "its forecasts differ from run to run, so a change proves nothing; seed it in fit"
READS_DATES = (
    "its forecast changes when the same numbers are given other dates, so it uses the year or "
    "data that it was not shown; pass those as inputs"
)
PREPARED = (
    "it uses data or a fitted estimator from outside fit, such as a scaler or a climatology, which "
    "may have seen later years; make them in fit, from the past that it is shown"
)
NO_FORECAST = "it has no forecast at the issues that were checked"
METHOD = (
    "Two entrants are compared on the cases that they share, by the ratio of their RMSE, or of "
    f"their RPS if one gives only probabilities. Each ratio has its own 95% interval. {BY_CHANCE} "
    "The rank follows the same score, so a better rank may be chance. The last lead with skill is "
    "given with its 95% interval, and + means that no later lead was scored. ensokit cannot check "
    "whether a file's forecasts were made as the file says."
)
_ALL = 40  # names in a list


def saw_future(issue: int, moved: float) -> str:
    """Why a model failed the look-ahead check."""
    change = f"moved by {moved:.2g}" if moved < float("inf") else "was lost"
    return f"its forecast of {months.label(issue)} {change} when only later months were changed"


def opens(name: str) -> str:
    """Why a model that reads for itself cannot be cleared."""
    return (
        f"it opens data of its own ({name}), which may hold later months; pass them as inputs, "
        "which are cut at each issue"
    )


def not_copied(error: Exception) -> str:
    """Why a model's own data could not be changed."""
    return f"a copy of it could not be run ({type(error).__name__}: {error})"


def board(data: xr.Dataset, horizons: pd.DataFrame) -> str:
    """What was compared, and against what."""
    settings = data.attrs
    issues, leads = extent(data)
    season = "" if describe(data).averaging == 1 else "the season centred on "
    lines = [
        f"{len(horizons)} entrants; issues {months.describe(issues, 3)}; "
        f"leads {leads[0]} to {leads[-1]}, where 0 is {season}the issue month.",
        f"Observations: {settings['observations']}.",
    ]
    if "track" in settings:
        lines.insert(0, f"Track {settings['track']}, data checksum {settings['checksum']}.")
        partial = horizons["entrant"][horizons["n"] < in_use(data["scored"].values).sum()]
        if len(partial):
            lines.append(f"Scored on only a part of the track: {listed(partial, _ALL)}.")
    return "\n".join(lines)


def look_ahead(checks: pd.DataFrame | None) -> str:
    """The outcome of each look-ahead check, and what a pass does not show."""
    if checks is None:
        return ""
    outcomes = {
        "passed": "passed the look-ahead check",
        "failed": "LOOKS AHEAD, and has no rank",
        "unclear": "could not be cleared of look-ahead, and is ranked with the others",
    }
    lines = [
        f"{row.entrant} {outcomes[str(row.verdict)]}: {row.reason}." for row in checks.itertuples()
    ]
    if (checks["verdict"] == "passed").any():
        lines.append("The check cannot see weights or settings that were chosen on later years.")
    return "\n".join(lines)


def standing(leaderboard: pd.DataFrame, pairs: pd.DataFrame) -> str:
    """Each group in order: every entrant against the reference, and whom else it is ahead of."""
    overall = leaderboard[leaderboard["leads"] == "all"]
    wins = pairs[(pairs["leads"] == "all") & (pairs["verdict"] == Standing.AHEAD)]
    lines = []
    for group, rows in overall.groupby("group", sort=False):
        lines.append(f"{GROUP_TITLES[str(group)]}:")
        for _, row in rows.iterrows():
            name = row["entrant"]
            text = _against_reference(row, leaderboard[leaderboard["entrant"] == name])
            beaten = wins["against"][
                (wins["entrant"] == name) & (wins["against"] != row["reference"])
            ]
            also = f" It is ahead of {listed(beaten, _ALL)}." if len(beaten) else ""
            lines.append(f"  {name} {text}.{also}")
    return "\n".join(lines)


def _against_reference(overall: "pd.Series[Any]", by_leads: pd.DataFrame) -> str:
    reference = overall["reference"]
    if overall["entrant"] == reference:
        return "is the reference"
    standing = Standing(overall["verdict"] or Standing.TOO_FEW_YEARS)
    if standing == Standing.TOO_FEW_YEARS:
        return f"{standing.phrase} {reference}; that needs about {MIN_YEARS}"
    others = [f"{one.phrase} it at leads {leads}" for one, leads in exceptions(by_leads).items()]
    but = f", but {', and '.join(others)}" if others else ""
    text = f"{standing.phrase} {reference} in {SCORES[overall['score']].label}{but}"
    if overall["correlation_verdict"] not in ("", standing, Standing.TOO_FEW_YEARS):
        text += f". In correlation it {Standing(overall['correlation_verdict']).phrase} {reference}"
    return text


def horizon(horizons: pd.DataFrame) -> str:
    """How far ahead each entrant has skill, each on its own years."""
    criteria = {"correlation": "Correlation stays above 0.5", "rpss": "RPSS stays above 0"}
    lines = []
    known = horizons[horizons["first_lead"] <= 1]  # later leads alone do not show where skill ends
    known = known.sort_values("horizon", ascending=False, kind="stable")
    for score, criterion in criteria.items():
        parts = [_reach(row) for _, row in known[known["score"] == score].iterrows()]
        if parts:
            lines.append(f"{criterion}, on each entrant's own years, to lead: {'; '.join(parts)}.")
    return "\n".join(lines)


def _reach(row: "pd.Series[Any]") -> str:
    def lead(column: str) -> str:
        if pd.isna(row[column]):
            return "none"
        return f"{row[column]:.0f}{'+' if row[column] == row['last_lead'] else ''}"

    interval = "" if lead("low") == lead("high") else f" ({lead('low')} to {lead('high')})"
    return f"{row['entrant']} {lead('horizon')}{interval}"
