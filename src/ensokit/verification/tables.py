"""The standard set of tables for matched cases."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.description import describe
from ensokit.core.forecasts import to_table
from ensokit.verification import averages, calibration
from ensokit.verification.groups import Groups, group
from ensokit.verification.intervals import Intervals

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Layout:
    """How the tables group the cases, and how their intervals are made."""

    leads: str | None
    split: str | None
    by: list[str]
    intervals: Intervals

    @classmethod
    def of(cls, data: xr.Dataset) -> "Layout":
        """The layout that `attrs` saved with the cases, or else the default one."""
        saved = json.loads(data.attrs.get("layout", "{}"))
        intervals = Intervals(**saved.get("intervals", {}))
        return cls(saved.get("leads"), saved.get("split"), saved.get("by", []), intervals)

    def check(self, data: xr.Dataset) -> None:
        """Refuse a split or keys by which these cases cannot be grouped."""
        group(data, self.by, self.leads, self.split)

    def attrs(self) -> dict[str, str]:
        return {"layout": json.dumps(asdict(self))}


def case_table(data: xr.Dataset) -> pd.DataFrame:
    """One row a forecast and case; see `Cases.to_pandas`."""
    keys = ("probability", "mean", "sd", "rps", "log_score", "crps", "crps_fair")
    table = to_table({key: data[key] for key in keys if key in data})
    row = data.get_index("issue").get_indexer(pd.Index(table["issue"]))
    column = data.get_index("lead").get_indexer(pd.Index(table["lead"]))
    after_lead = list(table).index("lead") + 1
    if "outcome" in data:
        names = np.asarray(data["category"].values)
        table.insert(after_lead, "outcome", names[data["outcome"].values[row, column]])
        table["rps_climatology"] = data["rps_climatology"].values[row, column]
    table.insert(after_lead, "observed", data["observed"].values[row, column])
    return table


def main_tables(data: xr.Dataset, layout: Layout) -> Tables:
    """Skill and differences by lead group, and confidence by period; some may be empty."""
    split, intervals = layout.split, layout.intervals
    by_leads = group(data, leads=layout.leads or ",".join(map(str, data["lead"].values)))
    tables = {
        "skill": _skill(by_leads, intervals),
        "differences": _empty("forecast against leads n difference low high verdict"),
        "confidence": _empty("forecast period temperature low high"),
    }
    if len(averages.rivals(data)) > 1:
        tables["differences"] = averages.compare(by_leads, None, None, None, intervals)
    if split:
        tables["skill_by_period"] = _skill(group(data, split=split), intervals)
    if "rps" in data:
        tables["confidence"] = _by_period(
            lambda groups: calibration.confidence(groups, intervals), data, split
        )
    if len(averages.having(data, "rps")) > 1:
        tables["confidence_differences"] = _by_period(
            lambda groups: calibration.compare_confidence(groups, None, None, intervals),
            data,
            split,
        )
    if layout.by:
        tables[f"skill_by_{'_and_'.join(layout.by)}"] = _skill(group(data, layout.by), intervals)
    return tables


def further_tables(data: xr.Dataset, layout: Layout) -> Tables:
    """The other groupings, events, reliability and ranks."""
    split, intervals = layout.split, layout.intervals
    target = "target_month" if describe(data).averaging == 1 else "season"
    keys = ("lead", "year", target, "start_month")
    tables = {f"skill_by_{key}": _skill(group(data, key), intervals) for key in keys}
    if len(averages.rivals(data)) > 1:
        tables["differences_by_year"] = averages.leave_out(group(data, "year"), None, None, None)
        if split:
            periods = group(data, split=split)
            tables["differences_by_period"] = averages.compare(periods, None, None, None, intervals)
    if "rps" in data:
        tables["events"] = _by_period(
            lambda groups: calibration.events(groups, 10, intervals), data, split, layout.leads
        )
        everything = group(averages.only_with(data, "rps"))
        tables["reliability"] = calibration.reliability(everything, 5, intervals)
    if "size" in data:
        ensembles = group(averages.only_with(data, "size"))
        tables["rank_histogram"] = calibration.rank_histogram(ensembles, None)
    return tables


def _skill(groups: Groups, intervals: Intervals) -> pd.DataFrame:
    """Skill with ``low`` and ``high`` for RPSS, and named intervals for other scores."""
    available = averages.available(groups.data)
    scores = [score for score in ("rpss", "rmse", "correlation", "crps") if score in available]
    table = averages.skill(groups, scores, intervals)
    table = table.rename(columns={"rpss_low": "low", "rpss_high": "high"})
    first = [*table.loc[:, :"years"], "rps", "rpss", "low", "high"]
    table.attrs["score"] = "rpss"
    return table.reindex(columns=list(dict.fromkeys([*first, *table])))


def _empty(columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns.split())


def _by_period(
    make: Callable[[Groups], pd.DataFrame],
    data: xr.Dataset,
    split: str | None,
    leads: str | None = None,
) -> pd.DataFrame:
    """A table of probabilities for each period, and for the whole span as period ``all``."""
    data = averages.only_with(data, "rps")
    whole = make(group(data, leads=leads))
    whole.insert(list(whole).index("n"), "period", "all")
    if not split:
        return whole
    return pd.concat([make(group(data, leads=leads, split=split)), whole], ignore_index=True)
