"""Triggers: what acting whenever a probability reaches a threshold would have done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.categories import ENSO, STRENGTH, Categories
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.forecasts import (
    probabilities,
    single_forecast,
    to_table,
)
from ensokit.core.leads import Leads, lead_groups, lead_list, lead_text
from ensokit.core.months import Period
from ensokit.core.result import Result, keeps_notes
from ensokit.core.series import SeriesLike
from ensokit.indices.comparable import OtherIndex, index_title
from ensokit.indices.episodes import episodes, has_phases
from ensokit.triggers import wording
from ensokit.triggers.decisions import COST_LOSS, contingency
from ensokit.triggers.value import THRESHOLDS, check_fraction, economic_value, met, status_fields
from ensokit.verification.harmonising import harmonised
from ensokit.verification.intervals import DEFAULT, Intervals
from ensokit.verification.matching import match, without_phases
from ensokit.verification.scores import normalised

RATIOS = (0.1, 0.3, 0.5, 0.7)


@dataclass(frozen=True, eq=False, repr=False)
class Trigger(Result):
    """A trigger's record, as `trigger` makes it. A case is one issue's forecast for one season.

    Parameters
    ----------
    data
        The event's ``probability``, whether it ``occurred`` and the ``observed`` index on
        ``(issue, lead)``, NaN where not scored; the ``index`` along ``time``; and the newest
        issue's probabilities, ``newest``.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1])
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> list(ek.trigger(forecast, oni, issues="1991:2020").warnings())
    ['first', 'last', 'peak', 'warned', 'months']
    """

    @property
    def event(self) -> str:
        return str(self.data.attrs["event"])

    @property
    def threshold(self) -> float:
        """The probability at which the trigger is met."""
        return float(self.data.attrs["threshold"])

    @property
    def leads(self) -> str:
        return str(self.data.attrs["leads"])

    @property
    def cost_loss(self) -> float:
        """The cost of acting over the loss that it prevents, for `tables` and figures."""
        return float(self.data.attrs.get("cost_loss", COST_LOSS))

    @property
    def other_index(self) -> str:
        """Words for a newest issue that is of another index than the record; else nothing."""
        forecast, observed = self.data.attrs["newest_index"], self.data.attrs["scored_against"]
        same = forecast in (observed, "unknown") or observed == "unknown"
        return "" if same else f"of {forecast} (the record is of {observed})"

    def cases(self) -> pd.DataFrame:
        """One row a scored case, and whether the trigger was ``met``."""
        table = to_table({key: self.data[key] for key in ("probability", "occurred", "observed")})
        reached = met(table["probability"], self.threshold)
        return table.assign(occurred=table["occurred"] == 1, met=reached)

    def counts(self, *, by_season: bool = False, intervals: Intervals = DEFAULT) -> pd.DataFrame:
        """Hits, misses, false alarms and correct negatives by lead group, or by target season.

        ``hit_rate`` is the share of events that were called, and ``false_alarm_ratio`` the share
        of calls that were wrong; each has an interval.
        """
        cases = self.cases()
        if by_season:
            month = months.ordinals(cases["target"]) % 12
            groups: dict[str, Any] = {name: month == k for k, name in enumerate(months.SEASONS)}
        else:
            wanted = lead_groups(self.leads)
            groups = {name: cases["lead"].isin(leads) for name, leads in wanted.items()}
            if len(groups) > 1:
                groups["all"] = cases["lead"].notna()
        inside = np.array(list(groups.values()))
        called, came = cases["met"].to_numpy(), cases["occurred"].to_numpy()
        years = months.year(months.ordinals(cases["issue"]))
        table = contingency(called, came, inside, years, intervals)
        table.insert(0, "season" if by_season else "leads", list(groups))
        return table

    def warnings(self) -> pd.DataFrame:
        """Each episode that began among the seasons forecast, and the notice that it was given.

        ``first`` and ``last`` are its seasons with the event, so for a strength, those that strong.
        ``warned`` is the first issue that met the trigger for a season of the episode. ``months``
        runs from it to the first month of the season ``first``, and is negative if it came late.
        """
        cases = self.cases()
        categories, wanted = _classes(self.event)
        with collect_notes():  # matching has told of the ties that matter
            found = episodes(self.data["index"])
        index = self.data["index"]
        seasons = index["time"].to_series()[np.isin(categories.classify(index), wanted)]
        table = seasons.groupby(_episode_of(seasons, found)).agg(["first", "last"])
        table = table.join(found["peak"], how="inner")
        calls = cases[cases["met"]]
        first_calls = calls["issue"].groupby(_episode_of(calls["target"], found)).min()
        table["warned"] = first_calls.reindex(table.index)
        table = table[table["first"].isin(cases["target"])].reset_index(drop=True)
        warned = table.dropna(subset="warned")
        onset = months.ordinals(warned["first"]) - 1  # a season is named by its centre
        notice = pd.Series(onset - months.ordinals(warned["warned"]), warned.index, np.float64)
        return table.assign(months=notice)

    def false_alarms(self) -> pd.DataFrame:
        """Each case in which the trigger was met and the event did not come."""
        cases = self.cases()
        wrong = cases[cases["met"] & ~cases["occurred"]]
        return wrong.drop(columns=["met", "occurred"]).reset_index(drop=True)

    def value(
        self,
        cost_loss: float | Sequence[float] = RATIOS,
        *,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """`economic_value` for each threshold and ``cost_loss`` ratio, over the whole record.

        The best threshold in this table is chosen with hindsight; see `recommend_threshold`.
        """
        ratios = np.atleast_1d(cost_loss).tolist()
        check_fraction("the cost-loss ratio", *ratios)
        cases = self.cases()
        thresholds = np.union1d(THRESHOLDS, self.threshold)
        acted = met(cases["probability"], thresholds[:, None])
        years = months.year(months.ordinals(cases["issue"]))
        found = economic_value(acted, cases["occurred"].to_numpy(), years, ratios, intervals)
        index = pd.MultiIndex.from_product([thresholds, ratios], names=["threshold", "cost_loss"])
        columns = {name: values.ravel() for name, values in found.columns("value").items()}
        return pd.DataFrame({"n": len(cases), **columns}, index).reset_index()

    def status(self, today: str | None = None) -> str:
        """Whether the newest issue meets the trigger, and whether that issue is still current."""
        settings = self.data.attrs
        newest = self.data["newest"].to_series().dropna()
        return wording.trigger_status(
            months.ordinal(settings["newest_issue"]),
            newest,
            months.today() if today is None else months.ordinal(today),
            is_met=bool(met(newest, self.threshold).any()),
            aside=self.other_index and f", {self.other_index}",
        )

    def record(self) -> str:
        """The trigger's past, in words."""
        total, notice = self.counts().iloc[-1], self.warnings()["months"]
        return wording.trigger_record(self.event, self.threshold, self.leads, total, notice)

    def findings(self) -> dict[str, str]:
        """What was matched, the trigger's record, and whether it is met now."""
        matched = self.data.attrs["matched"]
        return {"matched": matched, "record": self.record(), "status": self.status()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that ``ensokit trigger`` writes."""
        return {
            "trigger": self.counts(),
            "seasons": self.counts(by_season=True),
            "warnings": self.warnings(),
            "false_alarms": self.false_alarms(),
            "value": self.value(sorted({*RATIOS, self.cost_loss})),
            **self.kept_tables(),
        }

    def to_dict(self) -> dict[str, Any]:
        """Whether the trigger is ``met``, and any ``cautions``; then findings, tables and notes."""
        newest = self.data["newest"].to_series().dropna()
        is_met = None if newest.empty else bool(met(newest, self.threshold).any())
        aside = self.other_index and f"The newest forecast is {self.other_index}."
        issue = months.ordinal(self.data.attrs["newest_issue"])
        return status_fields(issue, is_met, other_index=aside) | super().to_dict()

    def to_pandas(self) -> pd.DataFrame:
        """The `counts` by lead group."""
        return self.counts()


@keeps_notes
def trigger(
    forecast: xr.Dataset | xr.DataArray,
    observed: SeriesLike,
    *,
    event: str = "el_nino",
    probability: float = 0.6,
    issues: Period | None = None,
    leads: Leads | None = None,
    other_index: OtherIndex = "refuse",
) -> Trigger:
    """The record of acting whenever a forecast gives an event at least some probability.

    Parameters
    ----------
    forecast
        Probabilities, a Gaussian or members, on ``(issue, lead)``. Months are averaged to seasons.
    observed
        A Niño index on ``time``.
    event
        ``el_nino``, ``la_nina``, ``neutral``, or a strength such as ``strong_el_nino``, which
        includes the stronger classes.
    probability
        The fraction at which to act.
    issues, leads, other_index
        As in `match`. The newest issue is reported whatever ``issues`` is.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1])
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> ek.trigger(forecast, oni, probability=0.5, issues="1991:2020").counts()["n"].item()
    360
    """
    check_fraction("the probability", probability)
    categories, wanted = _classes(event)
    both = harmonised({"the forecast": single_forecast(forecast)}, observed, "allow", seasons=True)
    if not has_phases(both.observed):
        raise without_phases(both.observed)
    chance = event_chance(both.forecasts["the forecast"], event)
    cases = match(
        both.forecasts,
        both.observed,
        issues=issues,
        leads=leads,
        categories=categories,
        other_index=other_index,
    )
    scored = cases.data["scored"]
    if leads is None:
        leads = "-".join(map(str, np.unique(scored["lead"].values[[0, -1]])))
    newest = chance.dropna("issue", how="all").isel(issue=-1)
    newest = newest.isel(lead=np.isin(newest["lead"], lead_list(leads)))
    past = cases.data["probability"][0, ..., wanted].sum("category", skipna=False)
    variables = {
        "probability": past.reset_coords(drop=True),
        "occurred": cases.data["outcome"].isin(wanted).where(scored),
        "observed": cases.data["observed"].where(scored),
        "index": both.observed,
        "newest": xr.DataArray(newest.values, {"newest_lead": newest["lead"].values}),
    }
    settings = {
        "event": event,
        "threshold": probability,
        "leads": lead_text(leads),
        "matched": f"{cases.describe()}\n{both.unnamed}".strip(),
        "scored_against": index_title(describe(both.observed)),
        "newest_issue": months.label(months.ordinal(newest["issue"].values)),
        "newest_index": index_title(replace(describe(newest), averaging=3)),
    }
    return Trigger(xr.Dataset(variables, attrs=settings))


def event_chance(forecast: xr.Dataset, event: str) -> xr.DataArray:
    """The chance ``(issue, lead)`` that a forecast gives an event."""
    categories, wanted = _classes(event)
    stated = probabilities(forecast, categories)
    return stated.copy(data=normalised(stated.values))[..., wanted].sum("category", skipna=False)


def _episode_of(seasons: "pd.Series[Any]", found: pd.DataFrame) -> Ints:
    """The row of the episode in which each season lies, or -1."""
    begun = np.searchsorted(months.ordinals(found["first"]), months.ordinals(seasons), "right")
    ended = np.searchsorted(months.ordinals(found["last"]), months.ordinals(seasons), "left")
    return np.where(begun > ended, ended, -1)


def _classes(event: str) -> tuple[Categories, list[int]]:
    """The scheme that an event is defined on, and the positions of its classes."""
    if event in ENSO.names:
        return ENSO, [ENSO.names.index(event)]
    if event not in STRENGTH.names:
        raise InputError(
            f"{event!r} is no event; use {', '.join(dict.fromkeys(ENSO.names + STRENGTH.names))}"
        )
    positions = list(range(len(STRENGTH.names)))
    weakest = STRENGTH.names.index(event)
    return STRENGTH, positions[weakest:] if event.endswith("el_nino") else positions[: weakest + 1]
