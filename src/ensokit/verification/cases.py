"""Matched cases, and the questions that can be put to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ensokit.core.errors import InputError
from ensokit.core.leads import Leads
from ensokit.core.result import Result
from ensokit.verification import averages, calibration, tables, wording
from ensokit.verification.averages import only_with
from ensokit.verification.groups import By, group
from ensokit.verification.intervals import DEFAULT, Intervals
from ensokit.verification.scores import plain_log_score, plain_rps
from ensokit.verification.tables import Layout, Tables


@dataclass(frozen=True, eq=False, repr=False)
class Cases(Result):
    """Forecasts and outcomes on identical cases, as `match` makes them.

    Methods return tidy tables with a row for each forecast, model and group. Groups come from
    ``by``: any of ``lead``, ``year`` (of issue), ``start_month``, ``target_month``, ``season``;
    ``leads``: groups such as ``1-2,3-5``, with a row ``all`` for every matched lead; and
    ``split``: the issue month that begins a second period. ``low`` and ``high`` bound an interval
    that treats issue years as the unit of evidence, and are NaN if there are too few.

    Parameters
    ----------
    data
        ``observed``, ``outcome`` (the category's position) and ``climatology`` on
        ``(issue, lead)``, and each forecast's ``probability``, ``mean``, ``sd`` and scores on
        ``(forecast, ..., issue, lead)``. These are NaN wherever ``scored`` is false.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> def persistence(months):
    ...     last = oni.shift(time=months).rename(time="issue").expand_dims(lead=[0])
    ...     return ek.as_forecast(last, target_index="oni")
    >>> cases = ek.match({"new": persistence(2), "old": persistence(5)}, oni, issues="1991:2020")
    >>> cases.verdict().partition(" (")[0]
    'new is ahead of old'
    """

    @property
    def names(self) -> list[str]:
        """The forecasts' names."""
        return [str(name) for name in self.data["forecast"].values]

    def skill(
        self,
        by: By = (),
        *,
        leads: Leads | None = None,
        split: str | None = None,
        score: str | Sequence[str] | None = None,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """Mean scores, with ``n`` cases in ``years`` issue years.

        Probabilities have ``rps``, ``rpss = 1 − RPS / RPS of climatology`` and ``log_score``.
        Values have ``mse``, ``rmse``, ``bias``, ``correlation`` and ``crps``, and with a width
        ``spread`` and ``spread_ratio`` (1 if reliable); ensembles add ``crps_fair``. The interval
        is of ``score``, by default RPSS or else RMSE; a list gives ``rmse_low`` and so on.
        """
        return averages.skill(group(self.data, by, leads, split), score, intervals)

    def compare(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        by: By = (),
        leads: Leads | None = None,
        split: str | None = None,
        score: str | None = None,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """The ``difference`` in a score, ``a`` minus ``b``, paired on identical cases.

        The score is any of `skill` or ``temperature``; by default RPS, or else RMSE, so that a
        negative difference favours ``a``. A forecast not named stands for each of the others.
        Errors also have their ``ratio``, whose interval decides the ``verdict`` on ``a``.
        """
        if score == "temperature":
            groups = group(only_with(self.data, "rps"), by, leads, split)
            return calibration.compare_confidence(groups, a, b, intervals)
        return averages.compare(group(self.data, by, leads, split), a, b, score, intervals)

    def by_year(
        self, a: str | None = None, b: str | None = None, *, score: str | None = None
    ) -> pd.DataFrame:
        """`compare` in each issue year (``difference``) and over all the others (``without``)."""
        return averages.leave_out(group(self.data, "year"), a, b, score)

    def confidence(
        self,
        by: By = (),
        *,
        leads: Leads | None = None,
        split: str | None = None,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """The ``temperature`` b, from 0.1 to 10, for which ``p^b`` renormalised has least RPS.

        Above 1, the forecast should have been sharper. Probabilities are floored at 0.005.
        """
        groups = group(only_with(self.data, "rps"), by, leads, split)
        return calibration.confidence(groups, intervals)

    def events(
        self,
        by: By = (),
        *,
        leads: Leads | None = None,
        split: str | None = None,
        bins: int = 10,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """Each category as an event: mean ``probability``, ``frequency``, Brier score, ROC area.

        The interval is of the ``excess`` of probability over frequency. Over ``bins`` equal bins,
        ``brier = reliability − resolution + uncertainty + within_bins`` (Murphy 1973).
        """
        groups = group(only_with(self.data, "rps"), by, leads, split)
        return calibration.events(groups, bins, intervals)

    def reliability(
        self,
        by: By = (),
        *,
        leads: Leads | None = None,
        split: str | None = None,
        bins: int = 5,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """Each category's ``frequency`` in each ``bin`` (its lower edge) of ``probability``."""
        groups = group(only_with(self.data, "rps"), by, leads, split)
        return calibration.reliability(groups, bins, intervals)

    def rank_histogram(
        self, by: By = (), *, leads: Leads | None = None, bins: int | None = None
    ) -> pd.DataFrame:
        """The ``frequency`` of each ``rank`` of the observation among members, coldest first.

        Ties are shared. There is a bin for each rank, or ten bins if ensembles differ in size.
        """
        return calibration.rank_histogram(group(only_with(self.data, "size"), by, leads), bins)

    def blend(self, *names: str, name: str = "blend") -> "Cases":
        """These cases and one more forecast, the equal-weight mean of ``names`` or of all.

        Probabilities and means are averaged, where all the parts have them.
        """
        if name in self.names:
            raise InputError(f"there is already a forecast named {name}; choose another name")
        averages.check_names(self.data, *names)
        chosen = list(names or self.names)
        parts = self.data.sel(forecast=chosen)
        blend = {}
        if averages.having(parts, "mean") == chosen:
            blend["mean"] = parts["mean"].values.mean(0)
            if not averages.having(parts, "sd"):  # the CRPS of a plain value is its absolute error
                blend["crps"] = np.abs(blend["mean"] - parts["observed"].values)
        if averages.having(parts, "rps") == chosen:
            blend["probability"] = parts["probability"].values.mean(0)
            blend["rps"] = plain_rps(blend["probability"], parts["outcome"].values)
            blend["log_score"] = plain_log_score(blend["probability"], parts["outcome"].values)
        if not blend:
            raise InputError("a blend takes forecasts that all have probabilities, or all values")
        data = self.data.reindex(forecast=[*self.names, name], fill_value={"provenance": "blend"})
        for key, values in blend.items():
            data[key].values[-1] = values
        return Cases(data)

    def verdict(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        leads: Leads | None = None,
        intervals: Intervals = DEFAULT,
    ) -> str:
        """Who is ahead, if the record can tell, in words; with ``leads``, also the exceptions.

        ``a`` or else the one with the best score is set against the
        others. One that has no rival is set against climatology.
        """
        rivals = averages.rivals(self.data)
        on_chances = rivals == averages.having(self.data, "rps")
        if a is None and b is not None:
            a, b = b, None
        elif a is None and len(rivals) > 1:
            score = "rps" if on_chances else "rmse"
            a = str(self.skill(score=[]).groupby("forecast")[score].mean().idxmin())
        elif a is None:
            score = "rpss" if on_chances else "correlation"
            table = self.skill(score=score, intervals=intervals)
            return wording.alone(table[table["forecast"] == rivals[0]], score, intervals.level)
        table = self.compare(a, b, leads=leads, intervals=intervals)
        return wording.between(
            table if leads is not None else table.assign(leads="all"), intervals.level
        )

    def describe(self) -> str:
        """What was matched, and against what."""
        return wording.matched(self.data)

    def findings(self) -> dict[str, str]:
        """What was matched, who is ahead, and how the intervals were made."""
        layout = self.layout
        findings = {
            "matched": self.describe(),
            "provenance": wording.provenance(self.data),
            "verdict": self.verdict(leads=layout.leads, intervals=layout.intervals),
            "intervals": wording.method(layout.intervals),
        }
        return {topic: text for topic, text in findings.items() if text}

    def summary(self) -> str:
        """What was matched, the mean scores and the verdict."""
        scores = self.skill(score=[]).drop(columns=["mse", "years"], errors="ignore")
        table = scores.to_string(index=False, max_rows=20, float_format="{:.3f}".format, na_rep="")
        return f"{self.describe()}\n{table}\n{self.verdict()}"

    def to_pandas(self) -> pd.DataFrame:
        """One row a forecast and case: what was forecast and ``observed``, and the scores."""
        return tables.case_table(self.data)

    def tables(self) -> Tables:
        """Every table that ``ensokit verify`` writes, labelled with the index that was scored."""
        rows = self.to_pandas()
        cases = rows if "rps" in rows else rows.assign(rps=np.nan)
        cases = self._with_columns(cases, "target_index", "averaging", "scheme")
        found = {"cases": cases, **self.main_tables, **self.further_tables}
        return {
            name: self._with_columns(table, "scored_against", "caveat")
            for name, table in found.items()
        }

    def _with_columns(self, table: pd.DataFrame, *settings: str) -> pd.DataFrame:
        stated = self.data.attrs
        return table.assign(**{key: stated[key] for key in settings if stated.get(key)})

    @cached_property
    def main_tables(self) -> Tables:
        """Skill, differences and confidence, as ``ensokit verify`` prints them."""
        return tables.main_tables(self.data, self.layout) | self.kept_tables()

    @cached_property
    def further_tables(self) -> Tables:
        """Skill in the other groupings, events, reliability and ranks."""
        return tables.further_tables(self.data, self.layout)

    @property
    def layout(self) -> Layout:
        """How `tables` and `findings` group the cases and make intervals."""
        return Layout.of(self.data)
