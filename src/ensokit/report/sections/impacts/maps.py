"""The maps of an outcome's odds and of its link with ENSO, for a grid or for districts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.words import capitalised
from ensokit.impacts.maps import LEAST_SHOWN, map_fields
from ensokit.impacts.names import TERCILE_WORDS, clearest_season, headline, subject, when
from ensokit.impacts.result import Impacts
from ensokit.report.common import LOW_TO_HIGH
from ensokit.report.maps import district_map, grid_map
from ensokit.report.parts import Axis, Map, Panel, Text, chosen_by
from ensokit.report.sections.impacts.places import labels
from ensokit.verification.verdicts import BY_CHANCE

MOST_CELLS = 40_000  # with data, in all seasons together; a larger grid is thinned
_STEPS = LEAST_SHOWN, 0.5, 0.7
_RANGES = f"{100 * LEAST_SHOWN:.0f}–50%", "50–70%", "over 70%"
_BELOW = [f"Below normal, {chances}" for chances in _RANGES]
_ABOVE = [f"Above normal, {chances}" for chances in _RANGES]
_NO_TILT, _NEAR, _DRY = "No clear tendency", "Near normal", "Too dry for odds"
_CLASSES = {
    **dict(zip(_BELOW[::-1], ("#7a4508", "#c98f3a", "#eed9a4"), strict=True)),
    _NO_TILT: "#ffffff",
    **dict(zip(_ABOVE, ("#b5e3db", "#4fb0a3", "#04756b"), strict=True)),
    _NEAR: "#e4e6a8",
    _DRY: "#f3cfd3",
}


def map_panels(impacts: Impacts, borders: dict[str, Any], *, with_link: bool) -> list[Panel]:
    """The map of the odds, if there are any; and that of the link if asked, or if there are not."""
    data = impacts.data
    if not impacts.has_maps or data.sizes["place"] == 1 or data.get("lat", data["season"]).ndim > 1:
        return []
    fields, thinned = _cells(impacts) if impacts.is_grid else (map_fields(data), "")

    def draw(
        name: str, title: str, caption: Text, rows: pd.DataFrame, z: Axis, colours: Any, dots: Any
    ) -> Map:
        rows = rows.assign(**labels(impacts))
        if impacts.is_grid:
            return grid_map(name, title, caption, rows, z, colours, borders=borders, dots=dots)
        outlines = data["outline"].values, data["place"].values[data["outline_place"].values]
        return district_map(name, title, caption, rows, z, colours, *outlines, borders, dots)

    maps = []
    coming = {season: headline(data, season) for season in data["season"].values.tolist()}
    if odds := {s: fields.sel(season=s).isel(coming=k) for s, k in coming.items() if k is not None}:
        about = [_about(impacts, season, one) + thinned for season, one in odds.items()]
        shown = draw(
            "impact_map",
            f"The likeliest outcome for {subject(data)}, and its chance",
            pd.DataFrame({"season": list(odds), "text": about}),
            pd.concat([_odds_rows(one).assign(season=season) for season, one in odds.items()]),
            Axis("likeliest"),
            _CLASSES,
            {"has_skill": "Ahead of climatology in past years"},
        )
        chances = [Axis(k, capitalised(v), format="percent") for k, v in TERCILE_WORDS.items()]
        maps.append(replace(shown, details=[*chances, Axis("rpss", "Past skill (RPSS)")]))
    if with_link or not odds:
        link = fields[["correlation", "significant"]].reset_coords(drop=True).to_dataframe()
        shown = draw(
            "impact_link",
            f"The correlation with {impacts.settings.index_name}",
            f"El Niño goes with lower values in brown, and with higher ones in green.{thinned}",
            link.astype(float).round(2).reset_index(),
            Axis("correlation", "correlation", limits=(-1, 1)),
            LOW_TO_HIGH,
            {"significant": "A link beyond chance"},
        )
        maps.append(shown)
    return [chosen_by(one, {"season": "Season"}, season=clearest_season(data)) for one in maps]


def _cells(impacts: Impacts) -> tuple[xr.Dataset, str]:
    """The part of the grid that has data, without a cut through it; and whether it was thinned."""
    fields = impacts.maps()
    lon = fields["lon"].values % 360
    steps = np.diff(np.sort(lon), append=lon.min() + 360)
    is_global = steps.max() < 1.5 * np.median(steps)
    west = -180 if is_global else np.sort(lon)[(steps.argmax() + 1) % lon.size]
    fields = fields.assign_coords(lon=(lon - west) % 360 + west).sortby(["lat", "lon"])
    held = fields["dry"].notnull().any("season")
    rows, columns = (np.flatnonzero(held.any(dim)) for dim in ("lon", "lat"))
    step = int(np.ceil(np.sqrt(fields["dry"].count() / MOST_CELLS)))
    box = {
        "lat": slice(rows[0], rows[-1] + 1, step),
        "lon": slice(columns[0], columns[-1] + 1, step),
    }
    return fields.isel(box), f" One row and column in {step} is drawn." if step > 1 else ""


def _about(impacts: Impacts, season: str, one: xr.Dataset) -> str:
    issue = impacts.settings.issue
    assert issue is not None
    skill = f"No place has shown skill in past years (lead: {one['skill_lead'].item()})."
    if (one["has_skill"] == 1).any():
        skill = (
            f"Dots mark skill in past years (lead: {one['skill_lead'].item()}), so trust the odds "
            f"most there. {BY_CHANCE}"
        )
    return (
        f"{capitalised(when(impacts.data, season, int(one['coming_year'])))}, from the forecast of "
        f"{months.month_label(issue)}. Below, near and above normal usually have a chance of a "
        f"third each. {skill}"
    )


def _odds_rows(one: xr.Dataset) -> pd.DataFrame:
    """The class, the chances and the skill at each place, for one coming season."""
    chances = {name: one["chance"].sel(tercile=name) for name in TERCILE_WORDS}
    rpss = one["rpss"].sel(tested=one["season"].item(), lead=one["skill_lead"].item())
    kept = {name: one[name] for name in ("likeliest", "likeliest_chance", "dry", "has_skill")}
    columns = {k: v.reset_coords(drop=True) for k, v in (chances | kept | {"rpss": rpss}).items()}
    rows = xr.Dataset(columns).astype(float).to_dataframe().reset_index()
    side, chance = rows.pop("likeliest"), rows.pop("likeliest_chance")
    step = np.digitize(chance.fillna(0), _STEPS[1:])
    name = np.select(
        [rows.pop("dry") == 1, side == -1, side == 1, side == 0, chance.notna()],
        [_DRY, np.take(_BELOW, step), np.take(_ABOVE, step), _NEAR, _NO_TILT],
        "",
    )
    return rows.round(2).assign(
        likeliest=pd.Series(name).where(name != ""),
        has_skill=(rows["has_skill"] == 1) & chance.notna(),
        year=int(one["coming_year"]),
    )
