"""The newest forecasts of CPC, IRI, ensokit and the user, side by side."""

from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories
from ensokit.core.errors import note
from ensokit.core.words import listed
from ensokit.report.common import (
    PHASE_KEYS,
    chance_bars,
    chance_rows,
    index_of,
    likeliest,
    stacked,
    with_seasons,
)
from ensokit.report.parts import Panel, TablePart, chosen_by
from ensokit.workflows.report.forecasts import ForecastsSection

_SEASONS_LISTED = 10


def content(section: ForecastsSection) -> dict[str, Any]:
    if section.unlike:
        note(
            f"Not set beside the others: {listed(section.unlike)}. That takes one model's "
            "probabilities, members or Gaussians, stated to be for seasons of ONI or RONI."
        )
    others = {name: _newest(one) for name, one in (section.agencies | section.own).items()}
    if not others:
        return {"panels": []}
    return {"panels": [_side_by_side(section, others), _in_full(others, section.strengths)]}


def _newest(forecast: xr.Dataset) -> xr.Dataset:
    return forecast.isel(issue=[-1])


def _about(name: str, forecast: xr.Dataset) -> str:
    issue = months.month_label(months.ordinal(forecast["issue"].values[0]))
    return f"{name}: issued in {issue}, on {index_of(forecast)}."


def _side_by_side(section: ForecastsSection, others: dict[str, xr.Dataset]) -> Panel:
    tables, captions = {}, []
    agency_issues = [months.ordinal(one["issue"].values[-1]) for one in section.agencies.values()]
    for index, ours in section.ours.items():
        everyone = {"ensokit": ours.outlook.forecast(), **others}
        # A user's names head columns of their own, whatever they are.
        said = {
            f"{name}'s likeliest": likeliest(chance_rows(forecast)).droplevel("issue")
            for name, forecast in everyone.items()
        }
        first = max([ours.outlook.issue, *agency_issues])
        seasons = months.stamps(range(first, first + _SEASONS_LISTED))
        table = pd.DataFrame(said).reindex(pd.Index(seasons, name="target")).reset_index()
        tables[index] = with_seasons(table)
        caption = [_about(name, forecast) for name, forecast in everyone.items()]
        if {"ONI", "RONI"} <= set(map(index_of, everyone.values())):
            caption.append("RONI has lately run cooler than ONI, so the two differ.")
        captions.append(" ".join(caption))
    choices = pd.DataFrame({"index": list(tables)})
    shown = TablePart(
        "likeliest",
        "The likeliest phase in each season",
        choices.assign(text=captions),
        stacked(tables, "index"),
        {"months": "Season", **dict(zip(said, everyone, strict=True))},
        PHASE_KEYS,
        wide=bool(section.own),
    )
    return Panel([shown], choices=choices)


def _in_full(others: dict[str, xr.Dataset], strengths: xr.Dataset | None) -> Panel:
    views: dict[str, tuple[xr.Dataset, Categories]] = {n: (f, ENSO) for n, f in others.items()}
    if strengths is not None:
        views["CPC's strengths"] = _newest(strengths), STRENGTH
    rows = {name: chance_rows(*view) for name, view in views.items()}
    about = [_about(name, forecast) for name, (forecast, _) in views.items()]
    captions = pd.DataFrame({"forecast": list(views), "text": about})
    chart = chance_bars("newest", "All its chances", captions, stacked(rows, "forecast"))
    return chosen_by(chart, {"forecast": "Forecast"})
