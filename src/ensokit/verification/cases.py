"""Matched cases, and the questions that can be put to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.core.forecasts import to_table
from ensokit.core.result import Result
from ensokit.verification import averages, calibration, temperature, verdicts
from ensokit.verification.groups import By, group, in_use
from ensokit.verification.intervals import DEFAULT, Intervals
from ensokit.verification.scores import log_score, rps


@dataclass(frozen=True, eq=False, repr=False)
class Cases(Result):
    """Forecasts and outcomes on identical cases, as `match` makes them.

    ``data`` has ``observed``, ``outcome`` (the category's position) and ``climatology`` on
    ``(issue, lead)``, and each forecast's ``probability``, ``mean``, ``sd`` and scores on
    ``(forecast, ..., issue, lead)``. These are NaN wherever ``scored`` is false.

    Methods return tidy tables with a row for each forecast, model and group. Groups come from
    ``by``: any of ``lead``, ``year`` (of issue), ``start_month``, ``target_month``, ``season``;
    ``leads``: groups such as ``1-2,3-5``, with a row ``all`` for every matched lead; and
    ``split``: the issue month that begins a second period. ``low`` and ``high`` bound an interval
    that treats issue years as the unit of evidence, and are NaN if there are too few.
    """

    @property
    def names(self) -> list[str]:
        """The forecasts' names."""
        return [str(name) for name in self.data["forecast"].values]

    def skill(
        self,
        by: By = (),
        *,
        leads: str | None = None,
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
        leads: str | None = None,
        split: str | None = None,
        score: str | None = None,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """The ``difference`` in a score, ``a`` less ``b``, paired on identical cases.

        The score is any of `skill` or ``temperature``; by default RPS, or else RMSE, so that a
        negative difference favours ``a``. A forecast not named stands for each of the others.
        """
        if score == "temperature":
            groups = group(self._with("rps", "probabilities", least=2), by, leads, split)
            return temperature.compare_confidence(groups, a, b, intervals)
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
        leads: str | None = None,
        split: str | None = None,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """The ``temperature`` b, from 0.1 to 10, for which ``p^b`` renormalised has least RPS.

        Above 1, the forecast should have been sharper. Probabilities are floored at 0.005.
        """
        groups = group(self._with("rps", "probabilities"), by, leads, split)
        return temperature.confidence(groups, intervals)

    def events(
        self,
        by: By = (),
        *,
        leads: str | None = None,
        split: str | None = None,
        bins: int = 10,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """Each category as an event: mean ``probability``, ``frequency``, Brier score, ROC area.

        The interval is of the ``excess`` of probability over frequency. Over ``bins`` equal bins,
        ``brier = reliability − resolution + uncertainty + within_bins`` (Murphy 1973).
        """
        groups = group(self._with("rps", "probabilities"), by, leads, split)
        return calibration.events(groups, bins, intervals)

    def reliability(
        self,
        by: By = (),
        *,
        leads: str | None = None,
        split: str | None = None,
        bins: int = 5,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """Each category's ``frequency`` in each ``bin`` (its lower edge) of ``probability``."""
        groups = group(self._with("rps", "probabilities"), by, leads, split)
        return calibration.reliability(groups, bins, intervals)

    def rank_histogram(
        self, by: By = (), *, leads: str | None = None, bins: int | None = None
    ) -> pd.DataFrame:
        """The ``frequency`` of each ``rank`` of the observation among members, coldest first.

        Ties are shared. There is a bin for each rank, or ten bins if ensembles differ in size.
        """
        return calibration.rank_histogram(group(self._with("size", "members"), by, leads), bins)

    def blend(self, *names: str, name: str = "blend") -> "Cases":
        """These cases and one more forecast, the equal-weight mean of ``names`` or of all.

        Probabilities and means are averaged, where all the parts have them.
        """
        if name in self.names:
            raise InputError(f"there is already a forecast named {name}; choose another name")
        if unknown := [part for part in names if part not in self.names]:
            raise InputError(f"{unknown[0]} is not among the forecasts, {', '.join(self.names)}")
        parts = self.data.sel(forecast=list(names or self.names))
        chosen, blend = parts["forecast"].values.tolist(), {}
        if averages.having(parts, "mean") == chosen:
            blend["mean"] = parts["mean"].mean("forecast", skipna=False)
        if averages.having(parts, "rps") == chosen:
            blend["probability"] = mean = parts["probability"].mean("forecast", skipna=False)
            for score in (rps, log_score):
                blend[score.__name__] = parts["scored"].copy(data=score(mean, parts["outcome"]))
        if not blend:
            raise InputError("a blend takes forecasts that all have probabilities, or all values")
        data = self.data.reindex(forecast=[*self.names, name], fill_value={"provenance": "blend"})
        for key, values in blend.items():
            data[key].values[-1] = values.values
        return Cases(data)

    def verdict(
        self,
        a: str | None = None,
        b: str | None = None,
        *,
        leads: str | None = None,
        intervals: Intervals = DEFAULT,
    ) -> str:
        """Who is ahead, or that it is a tie, in words; with ``leads``, also the exceptions.

        Of more than two forecasts, ``a`` or else the one with the best score is set against the
        others, the best with wider intervals that allow for that choice. One that has no rival
        is set against climatology.
        """
        with_probabilities = averages.having(self.data, "rps")
        rivals = max(with_probabilities, averages.having(self.data, "mean"), key=len)
        if a is None and b is not None:
            a, b = b, None
        elif a is None and len(rivals) == 2:
            b, a = rivals
        elif a is None and len(rivals) > 2:
            score = "rps" if rivals == with_probabilities else "rmse"
            a = str(self.skill(score=[]).groupby("forecast")[score].mean().idxmin())
            # The best of many equals beats some by luck, so all pairs share the risk (Bonferroni).
            intervals = replace(intervals, level=1 - (1 - intervals.level) / comb(len(rivals), 2))
        elif a is None:
            score = "rpss" if with_probabilities else "correlation"
            table = self.skill(score=score, intervals=intervals)
            return verdicts.alone(table[table["forecast"] == rivals[0]], score, intervals.level)
        table = self.compare(a, b, leads=leads, intervals=intervals)
        return verdicts.between(table if leads else table.assign(leads="all"), intervals.level)

    def describe(self) -> str:
        """What was matched, and against what."""
        scored, attrs = self.data["scored"], self.data.attrs
        used = in_use(scored.values)
        issue = months.ordinals(self.data["issue"].values)[used.any(1)]
        lead = self.data["lead"].values[used.any(0)]
        leads = f"leads {lead[0]} to {lead[-1]}" if lead.size > 1 else f"lead {lead[0]}"
        across = "".join(f" over {scored.sizes[dim]} {dim}s" for dim in scored.dims[:-2])
        lines = [
            f"{verdicts.counted(int(scored.sum()), 'case')}{across}; "
            f"issues {months.describe(issue, 3)}; {leads}.",
            f"Observations: {attrs['observations']}.",
            attrs["caveat"],
            f"Taken from the month before: {attrs['older']}." if attrs["older"] else "",
            "Categories are quartiles of the 30 years before." * (attrs["scheme"] == "quartile"),
        ]
        return "\n".join(filter(None, lines))

    def summary(self) -> str:
        scores = self.skill(score=[]).drop(columns=["mse", "years"], errors="ignore")
        table = scores.to_string(index=False, max_rows=20, float_format="{:.3f}".format, na_rep="")
        return f"{self.describe()}\n{table}\n{self.verdict()}"

    def to_pandas(self) -> pd.DataFrame:
        """One row a forecast and case: what was forecast and ``observed``, and the scores."""
        keys = ("probability", "mean", "sd", "rps", "log_score", "crps", "crps_fair")
        table = to_table({key: self.data[key] for key in keys if key in self.data})
        row = self.data.get_index("issue").get_indexer(pd.Index(table["issue"]))
        column = self.data.get_index("lead").get_indexer(pd.Index(table["lead"]))
        after = list(table).index("lead") + 1
        if "outcome" in self.data:
            names = np.asarray(self.data["category"].values)
            table.insert(after, "outcome", names[self.data["outcome"].values[row, column]])
            table["rps_climatology"] = self.data["rps_climatology"].values[row, column]
        table.insert(after, "observed", self.data["observed"].values[row, column])
        return table

    def _with(self, variable: str, what: str, least: int = 1) -> xr.Dataset:
        names = averages.having(self.data, variable)
        if len(names) < least:
            raise InputError(
                f"this takes {'a forecast' if least == 1 else 'two forecasts'} with {what}"
            )
        return self.data if names == self.names else self.data.sel(forecast=names)
