"""The axes, marks and tables that several sections share."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, Categories, category_label, round_decimal
from ensokit.core.description import describe
from ensokit.core.forecasts import probabilities, to_table
from ensokit.core.months import season_in_words
from ensokit.indices.definitions import CPC, Definition
from ensokit.plot.colours import ENSOKIT, OBSERVED, PHASE, STRENGTH_COLOURS
from ensokit.report.parts import Axis, Chart, Mark, Text

PHASE_KEYS = {category_label(name): colour for name, colour in PHASE.items()}
# Brown is low and teal is high, wherever low and high do not mean cold and warm.
LOW_TO_HIGH = "#8c510a", "#d8b365", "#f6f1e1", "#5ab4ac", "#01665e"
DIFFERENCE = "#4b3fd6"
ZERO = {0.0: OBSERVED}

SEASON_AXIS = Axis("target", names="months")
CHANCE_AXIS = Axis("chance", "Chance (%)", format="percent", limits=(0, 1.01))
LEAD_AXIS = Axis("lead", "Lead (months)", names="lead")
FAN = {
    "90% range": Mark("band", ENSOKIT, opacity=0.16),
    "50% range": Mark("band", ENSOKIT, opacity=0.3),
}


def index_axis(index: str, definition: Definition = CPC) -> Axis:
    """The axis of an index, with the thresholds of the phases."""
    rules = dict(zip(definition.thresholds, (PHASE["la_nina"], PHASE["el_nino"]), strict=True))
    return Axis("value", f"{index} (°C above normal)", format="signed", rules=rules)


def in_tenths(value: float) -> str:
    """A value of the index as the agencies give it: ``−0.5``."""
    return f"{round_decimal(value):+.1f}".replace("-", "−")


def index_of(forecast: xr.Dataset) -> str:
    """The title of the index of seasons that is forecast. Chances that name none are of ONI."""
    stated = describe(forecast)
    if stated.index is None:
        return "ONI"
    if stated.index.monthly or not stated.dataset:
        return stated.index.title
    return f"{stated.dataset} {stated.index.title}"


def in_words(dates: "pd.Series[pd.Timestamp]", write: Callable[[int], str]) -> "pd.Series[str]":
    """Each date as ``write`` gives its ordinal."""
    distinct = dates.dropna().unique()
    return dates.map(dict(zip(distinct, map(write, months.ordinals(distinct)), strict=True)))


def with_seasons(table: pd.DataFrame, smoothing: int = 3) -> pd.DataFrame:
    """The table with each ``target`` named by its ``months``, and as a ``season`` if it is one."""
    table = table.copy()
    place = list(table).index("target") + 1
    table.insert(
        place, "months", in_words(table["target"], partial(season_in_words, smoothing=smoothing))
    )
    if smoothing == 3:
        table.insert(place, "season", in_words(table["target"], months.season_label))
    return table


def stacked(series: Mapping[str, pd.DataFrame], column: str = "series") -> pd.DataFrame:
    """Tables one below another, with their names in a first ``column``."""
    table = pd.concat(series, names=[column, None]).reset_index(column)
    return table.reset_index(drop=True)


def series_rows(series: xr.DataArray) -> pd.DataFrame:
    """The ``target`` and ``value`` of each season. A missing one leaves a gap in the line."""
    return pd.DataFrame({"target": series["time"].values, "value": series.values})


def chance_rows(
    forecast: xr.Dataset, categories: Categories = ENSO, smoothing: int = 3
) -> pd.DataFrame:
    """A forecast's chances, with a row for each issue, season and category."""
    table = to_table({"probability": probabilities(forecast, categories)}).dropna()
    table = with_seasons(table, smoothing)
    keys = [column for column in table if column not in categories.names]
    table = table.rename(columns={name: category_label(name) for name in categories.names})
    return table.melt(keys, var_name="category", value_name="chance")


def chance_bars(
    name: str, title: str, caption: Text, rows: pd.DataFrame, *, last_lead: int | None = None
) -> Chart:
    """`chance_rows` of the phases or of the strengths, as stacked bars.

    With ``last_lead`` the chart is a low one, to be compared with others of the same span.
    """
    colours = {"la_nina": PHASE["la_nina"]} | STRENGTH_COLOURS | PHASE  # cold to warm
    marks = {category_label(category): Mark("bars", colour) for category, colour in colours.items()}
    limits, height = (None, 260) if last_lead is None else ((-0.5, last_lead + 0.5), 180)
    axes = Axis("lead", names="months", limits=limits), CHANCE_AXIS
    return Chart(name, title, caption, rows, *axes, marks, series="category", height=height)


def interval_column(table: pd.DataFrame, column: str, style: str) -> "pd.Series[str]":
    """Each value with its interval, as text: ``0.62 (0.42 to 0.79)``."""

    def write(value: float, low: float, high: float) -> str:
        interval = "" if np.isnan(low) else f" ({low:{style}} to {high:{style}})"
        return "" if np.isnan(value) else f"{value:{style}}{interval}".replace("-", "−")

    rows = table[[column, "low", "high"]].to_numpy(float)
    return pd.Series([write(*row) for row in rows], table.index, dtype=object)
