"""An outlook's tables as people read them."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.categories import category_label, round_decimal
from ensokit.core.words import percent
from ensokit.outlook.contents import index_label, kept_table, likely_record, settings
from ensokit.outlook.events import WINDOW

# How units are written, and the factor that goes with them.
_UNITS = {
    "degC": ("°C", 1.0),
    "m3": ("×10^14 m³", 1e-14),
    "m s-1": ("m/s", 1.0),
    "W m-2": ("W/m²", 1.0),
    "1": ("sd", 1.0),
}


def season_table(data: xr.Dataset) -> pd.DataFrame:
    """The coming year, a row a season: the index in °C, the chances, and the past skill."""
    chosen, year = settings(data), data.isel(lead=slice(WINDOW))
    targets = chosen.month + year["lead"].values
    if chosen.definition.smoothing == 3:
        table = pd.DataFrame({"season": map(months.season_label, targets)})
    else:
        heading = "month" if chosen.definition.smoothing == 1 else "centred on"
        table = pd.DataFrame({heading: map(months.label, targets)})
    low, _, median, _, high = map(_signed, year["quantile"].values.T)
    table[index_label(data) if chosen.other_index else "°C"] = median
    table["90% range"] = [f"{one} to {other}" for one, other in zip(low, high, strict=True)]
    for phase in year["category"].values:
        chances = year["probability"].sel(category=phase).values
        table[category_label(phase)] = [_percent(chance) for chance in chances]
    if record := likely_record(year):
        table["new record"] = [_percent(chance) for chance in record["passing"].values]
    if chosen.other_index:
        other = year["other_quantile"].sel(level=0.5).values
        table[index_label(data, chosen.other_index)] = _signed(other)
    if "rpss" in year:
        table["past RPSS"] = year["rpss"].values
    return table


def state_table(data: xr.Dataset) -> pd.DataFrame:
    """Each indicator's anomaly, its change in a month, and its rank for the time of year."""
    rows = []
    for row in kept_table(data, "state").to_dict("records"):
        units, factor = _UNITS.get(row["units"], (row["units"], 1.0))
        value, change = _signed(factor * np.array([row["value"], row["change"]]))
        rank = "" if np.isnan(row["rank"]) else f"{row['rank']:.0f} of {row['of']:.0f}"
        rows.append((row["title"], row["period"], f"{value} {units}", change, rank))
    return pd.DataFrame(rows, columns=["indicator", "period", "anomaly", "change", "rank from top"])


def _signed(values: Floats) -> list[str]:
    return ["" if np.isnan(value) else f"{value:+.1f}" for value in round_decimal(values)]


def _percent(chance: float) -> str:
    return percent(chance).replace("over ", ">").replace("under ", "<").rjust(4)
