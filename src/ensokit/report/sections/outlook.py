"""The outlook of each index: its range, its chances, and how strong it may be."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import STRENGTH
from ensokit.outlook.contents import index_label
from ensokit.outlook.events import WINDOW
from ensokit.outlook.result import Outlook
from ensokit.plot.colours import ENSOKIT, OBSERVED
from ensokit.report.common import (
    FAN,
    SEASON_AXIS,
    chance_bars,
    chance_rows,
    index_axis,
    series_rows,
    stacked,
    with_seasons,
)
from ensokit.report.parts import Chart, Mark, Panel
from ensokit.workflows.report.forecasts import ForecastsSection, IndexForecasts

_SEASONS_BEFORE = 12
_TOPICS = "outlook", "events", "change", "trust", "recent"


def content(section: ForecastsSection) -> dict[str, Any]:
    return {"outlooks": {index: _outlook(ours) for index, ours in section.ours.items()}}


def by_target(outlook: Outlook, **columns: xr.DataArray) -> pd.DataFrame:
    """An outlook's variables on one ``lead``, as rows with their ``target``."""
    leads = next(iter(columns.values()))["lead"].values
    target = months.stamps(outlook.issue + leads)
    table = pd.DataFrame({name: column.values for name, column in columns.items()})
    return table.set_index(pd.Index(target, name="target")).dropna().reset_index()


def fan(outlook: Outlook) -> Panel:
    """The observed index, then the forecast with its ranges."""
    data, index = outlook.data, index_label(outlook.data)
    quantiles = data["quantile"]
    if "under_way" in data:
        quantiles = xr.concat([data["under_way"].expand_dims(lead=[-1]), quantiles], "lead")
    at = {level: quantiles.sel(level=level) for level in data["level"].values}
    series = {
        "Observed": series_rows(data["history"][-_SEASONS_BEFORE:]),
        "Forecast": by_target(outlook, value=at[0.5]),
        "50% range": by_target(outlook, low=at[0.25], high=at[0.75]),
        "90% range": by_target(outlook, low=at[0.05], high=at[0.95]),
    }
    if "previous_mean" in data:
        series["Previous forecast"] = by_target(outlook, value=data["previous_mean"])
    marks = FAN | {
        "Previous forecast": Mark("line", ENSOKIT, width=1.5, dash="dot"),
        "Forecast": Mark("line", ENSOKIT, width=3),
        "Observed": Mark("line", OBSERVED),
    }
    chart = Chart(
        "outlook",
        "Where the Pacific has been, and where it may go",
        "Above the dotted red line is El Niño, and below the blue one is La Niña."
        + (" The newest observed seasons are estimates." if outlook.present.sd else ""),
        with_seasons(stacked(series)).assign(target_index=index),
        SEASON_AXIS,
        index_axis(index),
        marks,
        height=350,
    )
    return Panel([chart])


def _outlook(ours: IndexForecasts) -> dict[str, Any]:
    outlook, found, index = ours.outlook, ours.findings, ours.title
    year = {"lead": slice(WINDOW)}
    phases = chance_rows(outlook.forecast().isel(year))
    strengths = chance_rows(outlook.forecast(strengths=True).isel(year), STRENGTH)
    charts = [
        chance_bars(
            "probabilities",
            "The chance of each phase",
            f"Each bar is a season of three months. Neutral is {index} between −0.5 and +0.5 °C.",
            phases.assign(target_index=index),
        ),
        chance_bars(
            "strength",
            "How strong it may be",
            "Weak starts at 0.5 °C from normal, moderate at 1, strong at 1.5 and very strong at 2.",
            strengths.assign(target_index=index),
        ),
    ]
    sentences = [found[topic] for topic in _TOPICS if topic in found]
    return {"sentences": sentences, "panels": [Panel([chart]) for chart in charts]}
