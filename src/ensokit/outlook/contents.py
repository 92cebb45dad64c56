"""Read an outlook's data: how it was made, where the index stands, and the names of its parts."""

import json
from dataclasses import dataclass, fields
from typing import NamedTuple, SupportsInt

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, category_label, round_decimal
from ensokit.core.description import describe
from ensokit.core.indices import INDICES, index_called
from ensokit.core.months import season_in_words
from ensokit.core.result import Result
from ensokit.core.words import listed
from ensokit.indices.definitions import CPC, Definition

RECORD_WORTH_SHOWING = 0.05  # the chance of passing it


@dataclass(frozen=True)
class OutlookSettings:
    """Months are written ``YYYY-MM``. A setting is empty if the outlook lacks that part."""

    issue: str
    target_index: str
    model: str
    newest: int  # 1 unless an issue was asked for
    late: int  # months before the issue of which there is no reading
    window: int  # seasons in which an episode is counted
    extremes: tuple[float, float]  # the coldest and warmest seasons observed
    observations: str
    chosen: int = 0  # 1 unless a model was asked for
    own_definition: str = ""  # as JSON, unless it is CPC's
    extreme_seasons: str = ""  # the centre months of the extremes
    record_start: str = ""
    given: str = ""  # the file or data set that took the place of the stored predictors
    track_record: str = ""  # its years
    previous_issue: str = ""
    previous_model: str = ""
    plume_issue: str = ""
    unused_sources: str = "{}"  # as JSON: each ensemble that is left out, as late or short
    look_ahead: str = ""  # why a user's model did not pass `check_look_ahead`
    version: str = ""  # of ensokit
    other_index: str = ""
    other_model: str = ""
    cpc_issue: str = ""
    cpc_index: str = ""

    @property
    def month(self) -> int:
        """The ordinal of the issue month."""
        return months.ordinal(self.issue)

    @property
    def definition(self) -> Definition:
        """What counts as an event."""
        return Definition(**json.loads(self.own_definition)) if self.own_definition else CPC


def settings(data: xr.Dataset) -> OutlookSettings:
    """The settings of an outlook's data."""
    names = [field.name for field in fields(OutlookSettings) if field.name in data.attrs]
    return OutlookSettings(**{name: data.attrs[name] for name in names})


def predictors_in_words(sources: pd.DataFrame, *, used: bool) -> list[str]:
    """The predictors used or left out, the newest first: ``SOI and trade winds to 2026-05``.

    Those that measure the same thing share a name, unless they end in different months.
    """
    if sources.empty:
        return []
    subjects = sources.get("subject", sources["input"].map(series_title))
    is_shared = sources["last"].groupby(subjects).transform("nunique") == 1
    is_shared &= sources["used"].groupby(subjects).transform("nunique") == 1
    names = subjects.where(is_shared, sources["input"].map(series_title))
    chosen = sources["used"].astype(bool) == used
    return [
        f"{listed(group.unique(), 12)} to {months.label(months.ordinal(month))}"
        for month, group in reversed(list(names[chosen].groupby(sources["last"])))
    ]


def series_title(series: str) -> str:
    """The title of the index that a series is named after, or else its name."""
    index = INDICES.get(series.lower().removesuffix("_anom").removesuffix("_psl"))
    return index.title if index else series


def index_label(data: xr.Dataset, key: str | None = None) -> str:
    """What is forecast, or the index ``key``: ONI, RONI, or another index with its data set."""
    index, dataset = index_called(key or settings(data).target_index), describe(data).dataset
    if index is None:
        return "the index"
    return f"{dataset} {index.title}" if dataset and not index.monthly else index.title


def at_lead(data: xr.Dataset, lead: SupportsInt) -> str:
    """The months that an outlook's value at that lead is the mean of."""
    chosen = settings(data)
    return season_in_words(chosen.month + int(lead), chosen.definition.smoothing)


def at_date(data: xr.Dataset, date: object) -> str:
    """The same, of the value that is centred on a date."""
    return at_lead(data, months.ordinal(date) - settings(data).month)


def month_name(month: str) -> str:
    return months.month_label(months.ordinal(month))


def degrees(value: float) -> str:
    return f"{round_decimal(value):+.1f} °C"


def median_and_range(quantiles: xr.DataArray) -> str:
    low, _, median, _, high = round_decimal(quantiles.values)
    return f"{degrees(median)} (90% range {low:+.1f} to {high:+.1f})"


def difference(value: float) -> str:
    return f"{abs(value):.1f} °C {'warmer' if value > 0 else 'cooler'}"


def category(name: str) -> str:
    """A category inside a sentence, where only the two phases take capitals."""
    label = category_label(name)
    return label if name in ENSO.names[::2] else label[0].lower() + label[1:]


def kept_table(data: xr.Dataset, name: str) -> pd.DataFrame:
    """One of the tables in an outlook's data; empty if it lacks that part."""
    return Result(data).kept_tables().get(name, pd.DataFrame())


class Present(NamedTuple):
    """The newest whole season, in °C. ``sd`` is zero unless some of its months are estimated."""

    value: float
    sd: float
    period: str
    category: str  # a strength, or a phase if the definition has no classes


def present(data: xr.Dataset) -> Present:
    """The newest season of ``history``. The errors of its months are taken to go together."""
    definition, history = settings(data).definition, data["history"].dropna("time")
    value, centre = history.values[-1].item(), months.ordinal(history["time"].values[-1])
    observed, sd = kept_table(data, "observed"), 0.0
    if len(observed):
        inside = np.abs(months.ordinals(observed["time"]) - centre) <= definition.smoothing // 2
        sd = float(observed["sd"][inside].sum() / definition.smoothing)
    categories = definition.strengths or definition.categories
    name = categories.names[categories.classify(value)]
    return Present(value, sd, season_in_words(centre, definition.smoothing), name)


def likely_record(data: xr.Dataset) -> xr.Dataset | None:
    """The chances of passing the cold or the warm record, if either is worth showing."""
    if "passing" not in data:
        return None
    records = data[["passing", "passing_once"]].isel(threshold=[0, 1])
    likelier = records.isel(threshold=int(records["passing_once"].values.argmax()))
    return likelier if likelier["passing_once"] >= RECORD_WORTH_SHOWING else None


def under_way(data: xr.Dataset) -> dict[str, str | float] | None:
    """The season at lead -1, which is partly observed: its median and 90% range in °C."""
    if "under_way" not in data:
        return None
    low, _, median, _, high = data["under_way"].values.tolist()
    return {"period": at_lead(data, -1), "median": median, "low": low, "high": high}
