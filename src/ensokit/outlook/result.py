"""An outlook as a result: its forecast, sentences and tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast, to_table, with_categories
from ensokit.core.result import Result
from ensokit.forecasting.hindcast_result import forecast_table, skill_table
from ensokit.outlook import wording
from ensokit.outlook.contents import OutlookSettings, Present, present, settings, under_way
from ensokit.outlook.wording import cautions


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    """A seasonal forecast from one issue, with the events that it implies and its track record.

    On ``lead``, in °C or as fractions: ``mean``, ``sd``, ``quantile (level)``,
    ``probability (category)``, ``strength_probability (strength)``, and ``passing (threshold)``
    for the two records and any values asked for. Other forecasts of the same seasons have a
    prefix: ``previous_`` for the last outlook, ``other_`` for RONI beside ONI or the reverse,
    ``statistical_`` and ``plume_`` for those parts of a blend, ``published_`` for the plume's mean
    of ONI as IRI gives it, and ``cpc_``. ``history (time)`` is the observed index, and
    ``under_way (level)`` the quantiles of the season at lead -1. The rest are the events, the
    analogues and the track record.

    Examples
    --------
    >>> result = ek.outlook(ek.load("nino34"), issue="1997-07", model="ar2")
    >>> list(result.tables())
    ['probabilities', 'strength', 'events', 'beyond', 'analogues', 'skill', 'state', ...]
    """

    @property
    def settings(self) -> OutlookSettings:
        """The model, the data and the other choices behind it."""
        return settings(self.data)

    @property
    def issue(self) -> int:
        """The ordinal of the issue month."""
        return self.settings.month

    @property
    def is_current(self) -> bool:
        """Whether it is this month's outlook or last month's, with all its observations."""
        return months.is_current(self.issue) and not self.settings.late

    @property
    def present(self) -> Present:
        """The newest whole season: its ``value`` and ``sd`` in °C, ``period`` and ``category``."""
        return present(self.data)

    def forecast(self, *, strengths: bool = False) -> xr.Dataset:
        """The outlook as a forecast with one issue, of three phases or of their ``strengths``."""
        data = self.data[["mean", "sd", "probability"]].drop_attrs()
        if not strengths:
            data = with_categories(data, self.settings.definition.categories)
        elif "strength" in self.data.dims and (classes := self.settings.definition.strengths):
            chances = self.data["strength_probability"].rename(strength="category")
            data = with_categories(data.drop_dims("category").assign(probability=chances), classes)
        else:
            raise InputError("this definition has no strengths; give it some with `classes=`")
        issued = data.expand_dims(issue=months.stamps([self.issue]))
        labels = describe(self.data).attrs()
        return as_forecast(issued, target_index=self.settings.target_index, **labels)

    def findings(self) -> dict[str, str]:
        """Plain sentences, each where there is something to say.

        The keys are ``status``, ``definition``, ``state``, ``indicators``, ``outlook``, ``record``,
        ``events``, ``other_index``, ``change``, ``weights``, ``disagreement``, ``plume``, ``cpc``,
        ``analogues``, ``recent``, ``trust`` and ``method``.
        """
        return wording.findings(self.data)

    def cautions(self) -> dict[str, str]:
        """What a reader must know before acting on it, each where it applies.

        The keys are ``not_current``, ``late_observations``, ``previous_plume``,
        ``previous_start``, ``unused_source``, ``hindcasts``, ``look_ahead``, ``no_plume``,
        ``given_data``, ``left_out`` and ``beyond_record``.
        """
        return cautions(self.data)

    def sources(self) -> pd.DataFrame:
        """Each predictor's ``last`` month, whether it was ``used``, and if not, the ``reason``."""
        empty = pd.DataFrame(columns=["input", "last", "used", "reason"])
        return self.kept_tables().get("sources", empty)

    def summary(self) -> str:
        """The findings and the cautions as plain text."""
        return "\n\n".join([*self.findings().values(), *self.cautions().values()])

    def to_dict(self) -> dict[str, Any]:
        """What it is an outlook of, then its cautions, findings, tables and notes, for JSON."""
        return {
            "issue": self.settings.issue,
            "index": self.settings.target_index,
            "model": self.settings.model,
            "current": self.is_current,
            "present": self.present._asdict(),
            "under_way": under_way(self.data),
            "cautions": self.cautions(),
            **super().to_dict(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """``probabilities``, ``events`` and ``analogues``, and each other part that it has.

        Those are ``strength``, ``beyond``, ``skill``, ``comparison``, ``state``, ``observed``,
        ``recent``, ``sources``, ``weights``, ``plume`` and ``checksums``.
        """
        tables = {"probabilities": forecast_table(self.forecast(), "probability", "mean", "sd")}
        if "strength" in self.data.dims:
            tables["strength"] = forecast_table(self.forecast(strengths=True), "probability")
        tables["events"] = self._events_table()
        if "passing" in self.data:
            tables["beyond"] = self._beyond_table()
        analogues = {"issue": self.data["analogue_issue"], "distance": self.data["distance"]}
        tables["analogues"] = pd.DataFrame(analogues)
        if "rpss" in self.data:
            tables["skill"] = skill_table(self.data)
        if {"other_mean", "plume_mean", "cpc_probability"} & set(self.data):
            tables["comparison"] = self._comparison_table()
        return tables | self.kept_tables()

    def _beyond_table(self) -> pd.DataFrame:
        """The chance of passing each ``threshold`` in each season, and ``once`` in the year."""
        data = self.data.expand_dims(issue=months.stamps([self.issue]))
        table = to_table({"probability": data["passing"], "once": data["passing_once"]})
        return table.assign(is_record=table["threshold"].isin(self.settings.extremes))

    def _comparison_table(self) -> pd.DataFrame:
        """A row for each forecast of each season, with its own index and issue."""
        chosen = self.settings
        forecasts = {
            "": ("ensokit", chosen.target_index, chosen.issue),
            "other_": ("ensokit", chosen.other_index, chosen.issue),
            "statistical_": ("statistical", chosen.target_index, chosen.issue),
            "plume_": ("plume", chosen.target_index, chosen.plume_issue),
            "published_": ("published plume", "oni", chosen.plume_issue),
            "cpc_": ("cpc", chosen.cpc_index, chosen.cpc_issue),
        }
        data = self.data.expand_dims(issue=months.stamps([self.issue]))
        parts = []
        for prefix, (name, index, issue) in forecasts.items():
            held = [key for key in ("mean", "sd", "probability") if prefix + key in data]
            if held:
                rows = to_table({key: data[prefix + key] for key in held}).drop(columns="lead")
                parts.append(rows.assign(forecast=name, index=index, issue=pd.Timestamp(issue)))
        table = pd.concat(parts, ignore_index=True)
        return table.set_index(["forecast", "index"]).reset_index()

    def _events_table(self) -> pd.DataFrame:
        """One row an event, with its ``probability``; a peak's quantile has its ``value`` too."""
        last_season = self.data["season"].values[self.settings.window - 1]
        rows: list[tuple[str, str, object, object, float]] = []
        for phase in self.data["phase"].values.tolist():
            one = self.data.sel(phase=phase)
            rows.append(("episode", phase, last_season, one["episode"].item(), np.nan))
            for name in ("begun", "ended"):
                for season, chance in one[name].to_series().items():
                    rows.append((f"{name}_by", phase, season, chance, np.nan))
            if "peak_class" in one:
                for strength, chance in one["peak_class"].to_series().filter(like=phase).items():
                    event = f"peak_{strength}".removesuffix(f"_{phase}")
                    rows.append((event, phase, None, chance, np.nan))
            if "peak_in" in one:
                timing = one["peak_in"].to_series()
                for season, chance in timing[timing > 0].items():
                    rows.append(("peak_in", phase, season, chance, np.nan))
            for level, value in one["peak"].to_series().dropna().items():
                rows.append(("peak_quantile", phase, None, level, value))
        for winter, chance in self.data["second_year_la_nina"].to_series().items():
            rows.append(("second_year", "la_nina", winter, chance, np.nan))
        table = pd.DataFrame(rows, columns=["event", "phase", "season", "probability", "value"])
        table.insert(0, "issue", months.stamps([self.issue] * len(table)))
        return table
