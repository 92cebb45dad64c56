"""The standard set of tables for matched cases, as ``ensokit verify`` writes them."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ensokit.verification.averages import available, having
from ensokit.verification.cases import Cases
from ensokit.verification.groups import By
from ensokit.verification.intervals import Intervals

Tables = dict[str, pd.DataFrame]


def skill_table(
    cases: Cases,
    by: By = (),
    *,
    leads: str | None = None,
    split: str | None = None,
    intervals: Intervals,
) -> pd.DataFrame:
    """`Cases.skill` with ``low`` and ``high`` for RPSS, and named intervals for other scores."""
    wanted = [s for s in ("rpss", "rmse", "correlation", "crps") if s in available(cases.data)]
    table = cases.skill(by, leads=leads, split=split, score=wanted, intervals=intervals)
    table = table.rename(columns={"rpss_low": "low", "rpss_high": "high"})
    first = [*table.loc[:, :"years"], "rps", "rpss", "low", "high"]
    table.attrs["score"] = "rpss"
    return table.reindex(columns=list(dict.fromkeys([*first, *table])))


def main_tables(cases: Cases, leads: str | None, split: str | None, intervals: Intervals) -> Tables:
    """Skill and differences by lead group, and confidence by period; some may be empty."""
    leads = leads or ",".join(map(str, cases.data["lead"].values))
    probabilistic = len(having(cases.data, "rps"))
    tables = {
        "skill": skill_table(cases, leads=leads, intervals=intervals),
        "differences": _empty("forecast against leads n difference low high"),
        "confidence": _empty("forecast period temperature low high"),
    }
    if max(probabilistic, len(having(cases.data, "mean"))) > 1:
        tables["differences"] = cases.compare(leads=leads, intervals=intervals)
    if split:
        tables["skill_by_period"] = skill_table(cases, split=split, intervals=intervals)
    if probabilistic:
        tables["confidence"] = _periods(partial(cases.confidence, intervals=intervals), split)
    if probabilistic > 1:
        compare = partial(cases.compare, score="temperature", intervals=intervals)
        tables["confidence_differences"] = _periods(compare, split)
    return tables


def further_tables(
    cases: Cases, leads: str | None, split: str | None, intervals: Intervals
) -> Tables:
    """Every case, the other groupings, events, reliability and ranks."""
    rows = cases.to_pandas()
    tables = {"cases": rows if "rps" in rows else rows.assign(rps=float("nan"))}
    for key in ("lead", "year", "season", "start_month"):
        key = "target_month" if key == "season" and cases.data.attrs.get("averaging") == 1 else key
        tables[f"skill_by_{key}"] = skill_table(cases, key, intervals=intervals)
    if max(len(having(cases.data, key)) for key in ("rps", "mean")) > 1:
        tables["differences_by_year"] = cases.by_year()
        if split:
            tables["differences_by_period"] = cases.compare(split=split, intervals=intervals)
    if "rps" in cases.data:
        tables["events"] = _periods(partial(cases.events, leads=leads, intervals=intervals), split)
        tables["reliability"] = cases.reliability(intervals=intervals)
    if "size" in cases.data:
        tables["rank_histogram"] = cases.rank_histogram()
    return tables


def _empty(columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns.split())


def _periods(table: Callable[..., pd.DataFrame], split: str | None) -> pd.DataFrame:
    """A table for each period, if there is a split, and for the whole span as period ``all``."""
    whole = table()
    whole.insert(list(whole).index("n"), "period", "all")
    return pd.concat([table(split=split), whole], ignore_index=True) if split else whole
