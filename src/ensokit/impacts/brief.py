"""The few rows of a result that are worth reading beside its sentences."""

from itertools import product

import pandas as pd
import xarray as xr

from ensokit.core.categories import category_label
from ensokit.core.words import percent
from ensokit.impacts import tables
from ensokit.impacts.climate import TERCILES
from ensokit.impacts.names import headline, settled, skill_digits, when
from ensokit.impacts.record import FEWEST_YEARS
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import KNOWN, USUAL_LEAD
from ensokit.triggers.places import has_places, place_records
from ensokit.triggers.wording import eventful_years, triggered_places

MOST_PLACES = 15
_LEADS = (KNOWN, "0", "3", "6")
_METHODS = {"ensokit": "these odds", "counts": "counting years by phase"}


def brief_tables(data: xr.Dataset) -> dict[str, pd.DataFrame]:
    """Tables by their titles; none is empty."""
    found = {}
    if settings(data).statistic == "listed" and data.sizes["place"] == 1:
        names = {"normal": "not listed", "above": "listed"}
        found["Years by phase"] = _counts(data).drop(columns="below").rename(columns=names)
    elif data.sizes["place"] == 1:
        found["Years below, near and above normal"] = _counts(data)
    elif "lat" not in data.coords:
        found["The clearest links"] = _places(data)
    if data["pooled_rpss"].sel({"method": "ensokit"}).fillna(0).any():
        found["Skill in past years (RPSS, with its 95% interval)"] = _skill(data)
    if has_places(data):
        records = place_records(data, settled(data))
        found = {"The trigger at each place": triggered_places(records)} | found
    elif "decision_year" in data.dims:
        found["Years of action, or of the event"] = eventful_years(data)
    return {title: table for title, table in found.items() if len(table)}


def _counts(data: xr.Dataset) -> pd.DataFrame:
    table = tables.composites(tables.by_phase(data), "phase")
    shown = data["season"].values[((data["n"] >= FEWEST_YEARS) & ~data["dry"]).values[0]]
    table = table[table["season"].isin(shown)].assign(
        phase=lambda t: t["phase"].map(category_label)
    )
    return table[["season", "phase", "below", "normal", "above"]]


def _places(data: xr.Dataset) -> pd.DataFrame:
    table = tables.relation(data)
    table = table[table["significant"]].nsmallest(MOST_PLACES, "p_value")
    rows = []
    for place, season, correlation in table[["place", "season", "correlation"]].to_numpy():
        row = {"place": place, "season": season, "correlation": correlation}
        if (coming := headline(data, season)) is not None:
            one = data.sel(place=place, season=season).isel(coming=coming)
            if one["chance"].notnull().all():
                row["odds for"] = when(data, season, int(one["coming_year"]))
                row |= dict(zip(TERCILES, map(percent, one["chance"].values), strict=True))
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def _skill(data: xr.Dataset) -> pd.DataFrame:
    """By lead; or of several seasons, each with the index known and at the usual lead."""
    seasons, leads = data["season"].values.tolist(), data["lead"].values.tolist()
    shown = _LEADS if len(seasons) == 1 else (KNOWN, str(USUAL_LEAD))
    if len(leads) > len(shown):
        leads = [lead for lead in leads if lead in shown]
    pooled = data[["pooled_cases", "pooled_rpss", "pooled_low", "pooled_high"]]
    rows = []
    for season, lead in product(seasons, leads):
        cases, *scores = pooled.sel(tested=season, lead=lead).values()
        if not cases:
            continue
        row = {"season": season, "ENSO": lead if lead == KNOWN else f"at lead {lead}"}
        for method, heading in _METHODS.items():
            numbers = (score.sel({"method": method}).item() for score in scores)
            skill, low, high = (f"{number:z.{skill_digits(data)}f}" for number in numbers)
            row[heading] = skill if low in ("nan", high) else f"{skill} ({low} to {high})"
        rows.append(row)
    return pd.DataFrame(rows)
