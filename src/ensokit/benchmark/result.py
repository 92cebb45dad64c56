"""A benchmark's cases, and the tables that rank its entrants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.benchmark import wording
from ensokit.core.arrays import Floats, Ints
from ensokit.core.leads import lead_groups
from ensokit.core.result import Result
from ensokit.core.words import listed
from ensokit.verification import averages
from ensokit.verification.cases import Cases
from ensokit.verification.groups import By, group
from ensokit.verification.intervals import DEFAULT
from ensokit.verification.shared_cases import NoCasesError

GROUPS = ("issued", "past-only", "other")
LOOKED_AHEAD = "look-ahead"  # the provenance of a model that failed the check
_SCORES = ["n", "years", "rmse", "correlation", "crps", "rpss"]
_DIFFERENCE = ["score", "difference", "low", "high", "ratio", "ratio_low", "ratio_high", "verdict"]
_CORRELATION = {name: f"correlation_{name}" for name in ("difference", "low", "high", "verdict")}
_COMPARISON = [*_DIFFERENCE, *_CORRELATION.values()]
# The usual mark for values, and for probabilities that they beat climatology.
THRESHOLDS = {"correlation": 0.5, "rpss": 0.0}


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Result):
    """Entrants' forecasts and outcomes, each on its own cases, as `run_benchmark` gives them.

    ``data`` is as that of `Cases`, but ``scored`` is on ``(forecast, issue, lead)``.

    Examples
    --------
    >>> board = ek.run_benchmark(issues="2011:2015", leads="3", rivals="persistence")
    >>> board.cases("persistence", "ar2").skill()["n"].tolist()
    [60, 60]
    """

    @property
    def names(self) -> list[str]:
        """The entrants' names."""
        return [str(name) for name in self.data["forecast"].values]

    @property
    def reference(self) -> str:
        """The entrant that every other is paired with."""
        return str(self.data.attrs["reference"])

    @property
    def entered(self) -> list[str]:
        """Those that are not the usual rivals."""
        return self.names[: self.data.attrs["entered"]]

    @property
    def leads(self) -> str:
        """The groups of leads."""
        return str(self.data.attrs["leads"])

    def cases(self, *names: str) -> Cases:
        """The cases that these entrants share, for any further score or grouping."""
        averages.check_names(self.data, *names)
        data = self.data.sel(forecast=list(dict.fromkeys(names or self.names)))
        scored = data["scored"].all("forecast")
        if not scored.any():
            raise NoCasesError(f"{listed(data['forecast'])} share no case")
        for key, values in data.variables.items():
            if values.dims[:2] == ("forecast", "issue") and key != "scored":
                values.values[:, ~scored.values] = np.nan
        return Cases(data.assign(scored=scored))

    def skill(self, by: By = (), *, score: Sequence[str] = ()) -> pd.DataFrame:
        """`Cases.skill` of each entrant on its own cases, with 95% intervals for ``score``."""
        tables = [self.cases(name).skill(by, score=list(score)) for name in self.names]
        return pd.concat(tables, ignore_index=True)

    def findings(self) -> dict[str, str]:
        """What was compared, who is ahead, how far ahead each has skill, and any look-ahead."""
        tables = self.tables()
        ranked = self.data["forecast"].values[self.data["provenance"].values != LOOKED_AHEAD]
        leaderboard, pairs, horizon = (
            tables[name][tables[name]["entrant"].isin(ranked)]
            for name in ("leaderboard", "pairs", "horizon")
        )
        found = {
            "board": wording.board(self.data, tables["horizon"]),
            "look_ahead": wording.look_ahead(tables.get("look_ahead")),
            "standing": wording.standing(leaderboard, pairs[pairs["against"].isin(ranked)]),
            "horizon": wording.horizon(horizon),
            "method": wording.METHOD,
        }
        return {topic: text for topic, text in found.items() if text}

    def tables(self) -> dict[str, pd.DataFrame]:
        """``leaderboard``, ``pairs``, ``skill`` by lead, ``horizon`` and any ``look_ahead``."""
        return {name: table.copy() for name, table in self._tables.items()}

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        known = averages.available(self.data)
        scores = [score for score in ("rmse", "correlation", "crps", "rpss") if score in known]
        skill = self.skill("lead", score=scores).rename(columns={"forecast": "entrant"})
        pairs = self._pairs()
        found = {"leaderboard": self._leaderboard(pairs), "pairs": pairs, "skill": skill}
        return found | {"horizon": horizons(skill, self.data)} | self.kept_tables()

    def _pairs(self) -> pd.DataFrame:
        """Each entrant against each other on their shared cases: in RMSE, or else in RPS."""
        has = {"rmse": averages.having(self.data, "mean"), "rps": averages.having(self.data, "rps")}
        tables = []
        for a, b in combinations(self.names, 2):
            score = next((score for score in has if {a, b} <= set(has[score])), None)
            if score is None or not self._overlap(a, b):
                continue
            groups = group(self.cases(a, b).data, leads=self.leads)
            both_ways = [(a, b), (b, a)]
            table = averages.compare_pairs(groups, both_ways, score, DEFAULT)
            if score == "rmse":
                other = averages.compare_pairs(groups, both_ways, "correlation", DEFAULT)
                table = table.join(other[list(_CORRELATION)].rename(columns=_CORRELATION))
            tables.append(table)
        pairs = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        pairs = pairs.reindex(columns=["forecast", "against", "leads", "n", "years", *_COMPARISON])
        pairs["correlation_verdict"] = pairs["correlation_verdict"].astype(object).fillna("")
        return pairs.rename(columns={"forecast": "entrant"})

    def _overlap(self, a: str, b: str) -> bool:
        scored = self.data["scored"].values
        return bool((scored[self.names.index(a)] & scored[self.names.index(b)]).any())

    def _leaderboard(self, pairs: pd.DataFrame) -> pd.DataFrame:
        rows = []
        for name in self.names:
            partner = self.reference if self._overlap(name, self.reference) else name
            skill = self.cases(name, partner).skill(leads=self.leads, score=[])
            rows.append(skill[skill["forecast"] == name].reindex(columns=["leads", *_SCORES]))
        table = pd.concat(rows, keys=self.names, names=["entrant"]).reset_index("entrant")
        provenance = self.data["provenance"].to_series()
        groups = provenance.where(provenance.isin(GROUPS), "other")
        paired = pairs.loc[pairs["against"] == self.reference, ["entrant", "leads", *_COMPARISON]]
        table = table.assign(reference=self.reference).merge(paired, "left", ["entrant", "leads"])
        table.loc[table["entrant"] == self.reference, "difference"] = 0.0
        table.loc[table["entrant"] == self.reference, "ratio"] = 1.0
        words = ["score", "verdict", "correlation_verdict"]
        table[words] = table[words].astype(object).fillna("")
        table.insert(1, "provenance", table["entrant"].map(provenance))
        table.insert(2, "group", table["entrant"].map(groups))
        table.insert(3, "rank", _ranks(table, pairs, groups[provenance != LOOKED_AHEAD]))
        in_order = table.assign(
            group=table["group"].map(GROUPS.index),
            leads=table["leads"].map([*lead_groups(self.leads), "all"].index),
        ).sort_values(["group", "leads", "rank", "difference"])
        return table.loc[in_order.index].reset_index(drop=True)


def _ranks(
    table: pd.DataFrame, pairs: pd.DataFrame, groups: "pd.Series[str]"
) -> "pd.Series[float]":
    """One more than the entrants of the same group that scored better on the cases shared with it.

    Only pairs with years enough for an interval count, and an entrant in no group has no rank.
    """
    is_same_group = pairs["entrant"].map(groups) == pairs["against"].map(groups)
    judged = pairs.assign(beaten=is_same_group & (pairs["difference"] > 0))
    judged = judged[judged["low"].notna() & judged["entrant"].isin(groups.index)]
    beaten = judged.groupby(["entrant", "leads"])["beaten"].sum()
    rows = pd.MultiIndex.from_frame(table[["entrant", "leads"]])
    return pd.Series(1.0 + beaten.reindex(rows).to_numpy(float), table.index)


def horizons(skill: pd.DataFrame, cases: xr.Dataset) -> pd.DataFrame:
    """Each entrant's last lead before its correlation, or else its RPSS, falls to the threshold.

    ``low`` and ``high`` are the horizons of the score's lower and upper limits.
    Only leads with an
    interval count, up to ``last_lead``. NaN is no skill even at the first of them.
    """
    rows = []
    for name, own in skill.groupby("entrant", sort=False):
        score = "correlation" if "rmse" in own and own["rmse"].notna().any() else "rpss"
        issues = cases["issue"].values[cases["scored"].sel(forecast=name).any("lead").values]
        row = {"entrant": name, "first_issue": issues[0], "last_issue": issues[-1]}
        row |= {"n": own["n"].sum(), "score": score, "threshold": THRESHOLDS[score]}
        known = own.dropna(subset=f"{score}_low")
        for column, ending in {"horizon": "", "low": "_low", "high": "_high"}.items():
            margin = known[score + ending].to_numpy() - THRESHOLDS[score]
            row[column] = _last_above_zero(known["lead"].to_numpy(), margin)
        rows.append(row | {"first_lead": known["lead"].min(), "last_lead": known["lead"].max()})
    return pd.DataFrame(rows)


def _last_above_zero(leads: Ints, margin: Floats) -> float:
    unbroken = leads[np.logical_and.accumulate(margin > 0)]
    return float(unbroken[-1]) if unbroken.size else np.nan
