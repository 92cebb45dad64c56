"""Who is ahead, in words. A forecast is ahead only if the interval of the difference says so."""

from collections.abc import Sequence

import pandas as pd

from ensokit.verification.averages import SCORES
from ensokit.verification.intervals import MIN_YEARS

TOO_FEW_YEARS = f"no interval can be given: it takes about {MIN_YEARS} years of issues"


def _listed(names: Sequence[str], most: int = 6) -> str:
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _evidence(row: "pd.Series[float]", value: str, level: float, sign: str) -> str:
    cases = f"{row['n']:,} cases in {row['years']} years"
    if pd.isna(row["low"]):
        return f"{row[value]:{sign}z.3f} on {cases}"
    low, high = (f"{row[end]:{sign}z.3f}" for end in ("low", "high"))
    return f"{row[value]:{sign}z.3f}, {level:.0%} interval {low} to {high}, on {cases}"


def against_climatology(skill: pd.DataFrame, level: float) -> str:
    """A sentence on one forecast, from its overall `Cases.skill` on RPSS or else correlation."""
    score = "rpss" if "rpss" in skill and skill["rpss"].notna().any() else "correlation"
    name, row = skill["forecast"].iloc[0], skill.iloc[0]
    if score not in skill or skill[score].isna().all():
        return f"There are too few observations to say whether {name} has skill."
    if len(skill) > 1:
        return (
            f"{name}: {(skill['low'] > 0).sum()} of {len(skill)} have {SCORES[score].label} above "
            f"zero throughout its {level:.0%} interval, each on its own cases."
        )
    evidence = f"{SCORES[score].label} {_evidence(row, score, level, '')}"
    if pd.isna(row["low"]):
        return f"{name} has {evidence}; {TOO_FEW_YEARS if row['years'] < 9 else 'no interval'}."
    words = ("beats climatology", "is worse than climatology", "is tied with climatology")
    if score == "correlation":
        words = (
            "follows the observations",
            "runs against the observations",
            "shows no clear skill",
        )
    return f"{name} {words[0 if row['low'] > 0 else 1 if row['high'] < 0 else 2]} ({evidence})."


def between(differences: pd.DataFrame, level: float) -> str:
    """Sentences on one forecast against others, from `Cases.compare` with lead groups."""
    overall = differences[differences["leads"] == "all"]
    row = overall.iloc[0]
    a, b, label = row["forecast"], row["against"], SCORES[row["score"]].label
    wins, losses = overall["high"] < 0, overall["low"] > 0
    if overall["low"].isna().all():
        evidence = f" ({label} of {a} less {b}: {_evidence(row, 'difference', level, '+')})"
        return (
            f"It is too early to say who is ahead{evidence * (len(overall) == 1)}; {TOO_FEW_YEARS}."
        )
    ties = overall["low"].notna() & ~wins & ~losses
    if overall["against"].duplicated().any():
        return (
            f"On {label}, {a} is ahead in {wins.sum()} of {len(overall)} comparisons, behind in "
            f"{losses.sum()} and tied in {ties.sum()} ({level:.0%} intervals)."
        )
    if len(overall) > 1:
        kinds = {"ahead of": wins, "tied with": ties, "behind": losses}
        found = {words: overall["against"][which].tolist() for words, which in kinds.items()}
        parts = [f"{words} {_listed(names)}" for words, names in found.items() if names]
        return f"{a} is {'; '.join(parts)} ({label}, {level:.0%} intervals, {row['n']:,} cases)."

    def leader(found: "pd.Series[float]") -> str | None:
        return a if found["high"] < 0 else b if found["low"] > 0 else None

    first = leader(row)
    outcome = (
        f"{first} is ahead of {b if first == a else a}"
        if first
        else f"It is a tie between {b} and {a}"
    )
    text = f"{outcome} ({label} of {a} less {b}: {_evidence(row, 'difference', level, '+')})."
    for name in (name for name in (a, b) if name != first):
        if leads := [r["leads"] for _, r in differences.iterrows() if leader(r) == name]:
            text += f" At leads {_listed(leads)}, {name} is ahead."
    return text
