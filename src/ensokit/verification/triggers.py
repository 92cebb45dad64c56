"""Triggers: what acting whenever a probability reaches a threshold would have done."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories, category_label
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.forecasts import as_forecast, probabilities, to_table
from ensokit.core.leads import lead_groups, lead_list
from ensokit.core.result import Result
from ensokit.core.series import SeriesLike, as_series
from ensokit.core.words import listed, percent
from ensokit.indices.episodes import episodes
from ensokit.verification.comparable import OtherIndex, index_title, same_quantity
from ensokit.verification.intervals import DEFAULT, Intervals, estimate, year_sums
from ensokit.verification.matching import match
from ensokit.verification.scores import normalised
from ensokit.verification.value import THRESHOLDS, check_fraction, economic_value, met

OUTCOMES = ("hits", "misses", "false_alarms", "correct_negatives")


@dataclass(frozen=True, eq=False, repr=False)
class Trigger(Result):
    """A trigger's record, as `trigger` makes it. A case is one issue's forecast for one season.

    ``data`` has the event's ``probability``, whether it ``occurred`` and the ``observed`` index
    on ``(issue, lead)``, NaN where not scored; the ``index`` along ``time``; and the newest
    issue's probabilities, ``newest``.
    """

    def cases(self) -> pd.DataFrame:
        """One row a scored case, and whether the trigger was ``met``."""
        table = to_table({key: self.data[key] for key in ("probability", "occurred", "observed")})
        reached = met(table["probability"], self.data.attrs["threshold"])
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
            wanted = lead_groups(self.data.attrs["leads"])
            groups = {name: cases["lead"].isin(leads) for name, leads in wanted.items()}
            groups |= {"all": cases["lead"].notna()} if len(groups) > 1 else {}
        inside = np.array(list(groups.values()))
        call, event = cases["met"].to_numpy(), cases["occurred"].to_numpy()
        kinds = call & event, ~call & event, call & ~event, ~call & ~event
        years = months.year(months.ordinals(cases["issue"]))
        hits, misses, false, negatives = (year_sums(inside & kind, years) for kind in kinds)
        table = pd.DataFrame({"season" if by_season else "leads": list(groups)})
        for name, sums in zip(OUTCOMES, (hits, misses, false, negatives), strict=True):
            table[name] = sums.sum(0).astype(int)
        table["n"] = inside.sum(1)
        for name, part, rest in (("hit_rate", hits, misses), ("false_alarm_ratio", false, hits)):
            rate = estimate(
                lambda n, k: k / n, part + rest, part, bounds=(0, 1), intervals=intervals
            )
            table[name], table[f"{name}_low"], table[f"{name}_high"] = rate[:3]
        return table

    def warnings(self) -> pd.DataFrame:
        """Each episode that began among the seasons forecast, and the notice that it was given.

        ``first`` and ``last`` are its seasons with the event, so for a strength, those that strong.
        ``warned`` is the first issue that met the trigger for a season of the episode, and
        ``months`` runs from it to the centre of ``first``: negative if late.
        """
        cases, (scheme, wanted) = self.cases(), _classes(self.data.attrs["event"])
        index, calls = self.data["index"].to_series(), cases[cases["met"]]
        came, rows = index.index[np.isin(scheme.classify(index), wanted)], []
        with collect_notes():  # matching has told of the ties that matter
            found = episodes(self.data["index"])
        for start, end, peak in zip(found["first"], found["last"], found["peak"], strict=True):
            seasons = came[(came >= start) & (came <= end)]
            if len(seasons) and (cases["target"] == seasons[0]).any():
                warned = calls["issue"][calls["target"].between(start, end)].min()
                first = months.ordinal(seasons[0])
                notice = np.nan if pd.isna(warned) else first - months.ordinal(warned)
                rows.append((seasons[0], seasons[-1], peak, warned, notice))
        date = "datetime64[s]"
        columns = {"first": date, "last": date, "peak": "f8", "warned": date, "months": "f8"}
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    def false_alarms(self) -> pd.DataFrame:
        """Each case in which the trigger was met and the event did not come."""
        cases = self.cases()
        wrong = cases[cases["met"] & ~cases["occurred"]]
        return wrong.drop(columns=["met", "occurred"]).reset_index(drop=True)

    def value(
        self,
        cost_loss: float | Sequence[float] = (0.1, 0.3, 0.5, 0.7),
        *,
        intervals: Intervals = DEFAULT,
    ) -> pd.DataFrame:
        """`economic_value` for each threshold and ``cost_loss`` ratio, over the whole record.

        The best threshold in this table is chosen with hindsight; see `recommend_threshold`.
        """
        ratios = np.atleast_1d(cost_loss).tolist()
        check_fraction("the cost-loss ratio", *ratios)
        cases = self.cases()
        thresholds = np.union1d(THRESHOLDS, self.data.attrs["threshold"])
        acted = met(cases["probability"], thresholds[:, None])
        years = months.year(months.ordinals(cases["issue"]))
        found = economic_value(acted, cases["occurred"].to_numpy(), years, ratios, intervals)
        index = pd.MultiIndex.from_product([thresholds, ratios], names=["threshold", "cost_loss"])
        columns = {name: getattr(found, name).ravel() for name in ("value", "low", "high")}
        return pd.DataFrame({"n": len(cases), **columns}, index).reset_index()

    def status(self, today: str | None = None) -> str:
        """Whether the newest issue meets the trigger, and whether that issue is still current."""
        attrs, newest = self.data.attrs, self.data["newest"].dropna("newest_lead")
        issue = months.ordinal(attrs["newest_issue"])
        if not newest.size:
            return (
                f"The newest forecast, of {months.month_label(issue)}, does not reach these leads."
            )
        highest = newest[int(newest.values.argmax())]
        season = months.season_label(issue + int(highest["newest_lead"]))
        verdict = "met" if met(highest, attrs["threshold"]) else "not met"
        detail = f"its highest probability is {percent(float(highest))}, for {season}"
        if len({attrs["newest_index"], attrs["scored_against"]} - {"unknown"}) > 1:
            detail += f", of {attrs['newest_index']} (the record is of {attrs['scored_against']})"
        age = (months.today() if today is None else months.ordinal(today)) - issue
        if age > 1:
            return (
                f"Whether the trigger is met now is unknown: the newest forecast is {age} months "
                f"old. In {months.month_label(issue)} it was {verdict}; {detail}."
            )
        return f"The trigger is {verdict} now, by the {months.label(issue)} forecast: {detail}."

    def record(self) -> str:
        """The trigger's past, in words."""
        attrs, total, notice = self.data.attrs, self.counts().iloc[-1], self.warnings()["months"]
        events, calls = total["hits"] + total["misses"], total["hits"] + total["false_alarms"]
        event = category_label(attrs["event"]) + " or stronger" * (attrs["event"] not in ENSO.names)
        text = (
            f"Acting at a {100 * attrs['threshold']:g}% chance of {event}, at leads "
            f"{attrs['leads']}, caught {total['hits']:,} of the {events:,} cases in which it came; "
            f"{total['false_alarms']:,} of {calls:,} calls were false alarms."
        )
        if len(notice):
            early = notice[notice > 0]
            text += f" It gave notice of {len(early)} of {len(notice)} episodes before they began"
            text += f", by a median of {early.median():g} months." if len(early) else "."
        return text

    def summary(self) -> str:
        return f"{self.data.attrs['matched']}\n{self.record()}\n{self.status()}"

    def to_pandas(self) -> pd.DataFrame:
        return self.counts()


def trigger(
    forecast: xr.Dataset | xr.DataArray,
    observed: SeriesLike,
    *,
    event: str = "el_nino",
    probability: float = 0.6,
    issues: str | None = None,
    leads: str | int | None = None,
    other_index: OtherIndex = "refuse",
) -> Trigger:
    """The record of acting whenever ``forecast`` gives ``event`` at least this ``probability``.

    The event is ``el_nino``, ``la_nina`` or ``neutral``, or a strength such as ``strong_el_nino``,
    which includes the stronger classes. Months are averaged to seasons. The other options are as
    in `match`; the newest issue is reported whatever ``issues`` is.
    """
    check_fraction("the probability", probability)
    scheme, wanted = _classes(event)
    forecast = as_forecast(forecast)
    if forecast.sizes.get("model") == 1:
        forecast = forecast.isel(model=0, drop=True)
    named, index = same_quantity({"the forecast": forecast}, as_series(observed), seasons=True)
    (forecast,) = named.values()
    stated = probabilities(forecast, scheme)
    if extra := set(stated.dims) - {"issue", "lead", "category"}:
        dim = extra.pop()
        raise InputError(
            f"a trigger takes one forecast; select one {dim} of {listed(stated[dim])}"
            + " (--model)" * (dim == "model")
        )
    cases = match(
        named, index, issues=issues, leads=leads, categories=scheme, other_index=other_index
    )
    if "outcome" not in cases.data:
        raise InputError("a trigger's events are of SST anomalies in °C; give the data as such")
    chance = stated.copy(data=normalised(stated.values))[..., wanted].sum("category", skipna=False)
    scored, lead = cases.data["scored"], cases.data["lead"].values
    leads = "-".join(map(str, np.unique(lead[[0, -1]]))) if leads is None else str(leads)
    newest = chance.dropna("issue", how="all").isel(issue=-1)
    newest = newest.isel(lead=np.isin(newest["lead"], lead_list(leads)))
    past = chance.sel(issue=scored["issue"], lead=lead)
    attrs = {
        "event": event,
        "threshold": probability,
        "leads": leads,
        "matched": cases.describe(),
        "scored_against": index_title(index.attrs.get("index", past["target_index"].values[-1]), 3),
        "newest_issue": months.label(months.ordinal(newest["issue"].values)),
        "newest_index": index_title(newest["target_index"].item(), 3),
    }
    variables = {
        "probability": past.reset_coords(drop=True).where(scored),
        "occurred": cases.data["outcome"].isin(wanted).where(scored),
        "observed": cases.data["observed"].where(scored),
        "index": index,
        "newest": xr.DataArray(newest.values, {"newest_lead": newest["lead"].values}),
    }
    return Trigger(xr.Dataset(variables, attrs=attrs).transpose("issue", "lead", ...))


def _classes(event: str) -> tuple[Categories, list[int]]:
    """The scheme that an event is defined on, and the positions of its classes."""
    if event in ENSO.names:
        return ENSO, [ENSO.names.index(event)]
    if event not in STRENGTH.names:
        raise InputError(
            f"{event!r} is no event; use {', '.join(dict.fromkeys(ENSO.names + STRENGTH.names))}"
        )
    at, size = STRENGTH.names.index(event), len(STRENGTH.names)
    return STRENGTH, list(range(at, size) if at > size // 2 else range(at + 1))
