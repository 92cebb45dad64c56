"""The outlook of each index: its range, its chances, and how strong it may be."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import STRENGTH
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
from ensokit.workflows.report.forecasts import ForecastsSection, ShownOutlook

_SEASONS_BEFORE = 12
_TOPICS = "outlook", "events", "change", "trust"


def content(section: ForecastsSection) -> dict[str, Any]:
    return {"outlooks": {index: _outlook(shown) for index, shown in section.outlooks.items()}}


def by_target(outlook: Outlook, **columns: xr.DataArray) -> pd.DataFrame:
    """An outlook's variables on one ``lead``, as rows with their ``target``."""
    leads = next(iter(columns.values()))["lead"].values
    target = months.stamps(outlook.issue + leads)
    table = pd.DataFrame({name: column.values for name, column in columns.items()})
    return table.set_index(pd.Index(target, name="target")).dropna().reset_index()


def fan(shown: ShownOutlook) -> Panel:
    """The observed index, then the forecast with its ranges."""
    outlook, data = shown.outlook, shown.outlook.data
    definition = outlook.settings.definition
    quantiles = data["quantile"]
    if "under_way" in data:
        quantiles = xr.concat([data["under_way"].expand_dims(lead=[-1]), quantiles], "lead")
    at = {level: quantiles.sel(level=level) for level in data["level"].values}
    series = {
        "Observed": series_rows(shown.history[-_SEASONS_BEFORE:]),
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
        with_seasons(stacked(series), definition.smoothing).assign(**shown.labels),
        SEASON_AXIS,
        index_axis(shown.title, definition),
        marks,
        height=350,
    )
    return Panel([chart])


def _outlook(shown: ShownOutlook) -> dict[str, Any]:
    outlook, definition = shown.outlook, shown.outlook.settings.definition
    year = {"lead": slice(WINDOW)}
    phases = chance_rows(outlook.forecast().isel(year), definition.categories, definition.smoothing)
    cold, warm = (f"{edge:+g}".replace("-", "−") for edge in definition.thresholds)
    about = f"Neutral is {shown.title} between {cold} and {warm} °C."
    rows = phases.assign(**shown.labels)
    charts = [chance_bars("probabilities", "The chance of each phase", about, rows)]
    if "strength" in shown.tables:
        strengths = chance_rows(outlook.forecast(strengths=True).isel(year), STRENGTH)
        about = (
            "Weak starts at 0.5 °C from normal, moderate at 1, strong at 1.5 and very strong at 2."
        )
        rows = strengths.assign(**shown.labels)
        charts.append(chance_bars("strength", "How strong it may be", about, rows))
    sentences = [shown.findings[topic] for topic in _TOPICS if topic in shown.findings]
    return {"sentences": sentences, "panels": [Panel([chart]) for chart in charts]}
