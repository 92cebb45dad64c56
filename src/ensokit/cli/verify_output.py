"""What ``ensokit verify`` prints and draws."""

from collections.abc import Mapping

import pandas as pd

from ensokit.cli.output import say, show
from ensokit.verification.cases import Cases
from ensokit.verification.intervals import MIN_YEARS, Intervals
from ensokit.verification.tables import Tables

_TITLES = {
    "skill": "Skill (low and high bound the RPSS)",
    "differences": "Forecast less the one it is set against (negative: the forecast is better)",
    "confidence": "Temperature b (above 1: should have been sharper)",
    "confidence_differences": "Differences in b",
    "models": "Each model beside the mean of the others, on its own cases (ratio of RMSE)",
}
_WRITTEN_ONLY = (
    "years mse log_score bias spread crps_low crps_high correlation_low correlation_high"
)


def report(cases: Cases, tables: Tables, leads: str | None, intervals: Intervals) -> None:
    """Print what was scored, the tables that fit a screen, and who is ahead."""
    say(cases.describe())
    kinds = cases.data["provenance"].to_series()
    for kind, names in kinds.groupby(kinds).groups.items():
        if kind not in ("issued", "unknown", "blend"):
            say(f"Not issued in real time ({kind}): {', '.join(names)}.")
    for name, table in tables.items():
        if table.empty:
            continue
        if "leads" in table and (len(table) > 40 or (name == "differences" and not leads)):
            table = table[table["leads"] == "all"]
        elif "leads" in table and table["leads"].nunique() == 2:  # one group, which "all" repeats
            table = table[table["leads"] != "all"]
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        table = table.drop(columns=_WRITTEN_ONLY.split(), errors="ignore").dropna(axis=1, how="all")
        show(table, "Skill" if name == "skill" and "low" not in table else title)
    say(f"\n{cases.verdict(leads=leads, intervals=intervals)}")
    method = (
        f"Intervals are {intervals.level:.0%}, by the {intervals.method} method on issue years."
    )
    short = any((t["years"] <= MIN_YEARS).any() for t in tables.values() if "years" in t)
    say(method + f" With fewer than about {MIN_YEARS} years, no interval can be given." * short)


def labelled(tables: Tables, cases: Cases) -> Tables:
    """The tables with the index that they were scored against, and any warning about it."""
    attrs = cases.data.attrs
    labels = {"scored_against": attrs["scored_against"], "caveat": attrs["caveat"]}
    return {n: t.assign(**{k: v for k, v in labels.items() if v}) for n, t in tables.items()}


def figures(cases: Cases, tables: Mapping[str, pd.DataFrame]) -> dict[str, object]:
    """Every figure that these cases allow."""
    from ensokit.plot import plume, verification

    by_lead = tables["skill_by_lead"]
    scores = [s for s in ("rpss", "rmse", "correlation") if s in by_lead and by_lead[s].count()]
    drawn: dict[str, object] = {
        f"{score}_by_lead": verification.skill_by_lead(by_lead, score=score) for score in scores
    }
    singles = {
        "differences_by_year": verification.difference_by_year,
        "confidence": verification.temperatures,
        "rank_histogram": verification.rank_histogram,
        "models": plume.model_ranking,
    }
    drawn |= {
        name: draw(tables[name]) for name, draw in singles.items() if len(tables.get(name, ()))
    }
    if "reliability" in tables:
        drawn["reliability"] = verification.reliability_panels(tables["reliability"])
        lead = min(by_lead["lead"], key=lambda lead: abs(lead - 3))
        drawn["probabilities"] = verification.history_panels(cases, lead=lead)
    return drawn
