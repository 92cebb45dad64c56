"""The newest forecasts of the user, ensokit, CPC and IRI, side by side."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories, category_label
from ensokit.core.errors import note
from ensokit.core.words import percent
from ensokit.report.common import chance_bars, chance_rows, index_of, stacked
from ensokit.report.parts import Panel, TablePart, chosen_by
from ensokit.workflows.report.forecasts import ForecastsSection

_SEASONS_LISTED = 10


def content(section: ForecastsSection) -> dict[str, Any]:
    for name, reason in section.unlike.items():
        note(f"The chances of {name} are not shown beside the others', because {reason}.")
    everyone = {name: section.newest(one) for name, one in (section.own | section.agencies).items()}
    others = {name: newest for name, newest in everyone.items() if newest is not None}
    if not others:
        return {"panels": []}
    strengths = None if section.strengths is None else section.newest(section.strengths)
    return {"panels": [_side_by_side(section, others), _in_full(others, strengths)]}


def _issued(forecast: xr.Dataset) -> str:
    return months.month_label(months.ordinal(forecast["issue"].values[0]))


def _rows(name: str, forecast: xr.Dataset, categories: Categories = ENSO) -> pd.DataFrame:
    rows = chance_rows(forecast, categories).assign(target_index=index_of(forecast))
    return stacked({name: rows}, "forecast")


def _side_by_side(section: ForecastsSection, others: dict[str, xr.Dataset]) -> Panel:
    """Everyone's chance of one phase. The user's come first, and then those of one index."""
    ours = [("ensokit", found.outlook.forecast()) for found in section.ours.values()]
    everyone = [*ours, *others.items()]
    everyone.sort(key=lambda one: (one[0] not in section.own, index_of(one[1])))
    chances = pd.concat([_rows(*one).assign(column=str(k)) for k, one in enumerate(everyone)])
    first = section.ours["ONI"].outlook.issue
    chances = chances[chances["target"].isin(months.stamps(range(first, first + _SEASONS_LISTED)))]
    headings = {str(k): f"{name} ({index_of(one)})" for k, (name, one) in enumerate(everyone)}
    table = chances.assign(words=chances["chance"].map(percent))
    table = table.pivot(index=["category", "target", "months"], columns="column", values="words")
    issues = {name: f"{name} in {_issued(forecast)}" for name, forecast in everyone}
    shown = TablePart(
        "forecasts_compared",
        "Each forecaster's chance of this phase",
        f"Compare only the columns of one index. Issued: {'; '.join(issues.values())}.",
        table.reindex(columns=list(headings)).reset_index(),
        {"months": "Season", **headings},
        wide=bool(section.own),
        saved=chances.drop(columns="column"),
    )
    coming = section.ours["ONI"].outlook.data["probability"].isel(lead=slice(_SEASONS_LISTED))
    likelier = coming.sel(category=["la_nina", "el_nino"]).mean("lead").idxmax().item()
    return chosen_by(shown, {"category": "Phase"}, category=category_label(likelier))


def _in_full(others: dict[str, xr.Dataset], strengths: xr.Dataset | None) -> Panel:
    views: dict[str, tuple[xr.Dataset, Categories]] = {n: (f, ENSO) for n, f in others.items()}
    if strengths is not None:
        views["CPC's strengths"] = strengths, STRENGTH
    rows = pd.concat([_rows(name, *view) for name, view in views.items()])
    about = [f"Issued in {_issued(one)}, for {index_of(one)}." for one, _ in views.values()]
    captions = pd.DataFrame({"forecast": list(views), "text": about})
    chart = chance_bars("newest", "All the chances of one forecaster", captions, rows)
    return chosen_by(chart, {"forecast": "Forecast"})
