"""The first screen: the state, two coming seasons, and how far to trust them."""

from datetime import date
from typing import Any

import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import targets
from ensokit.core.categories import ENSO, category_label, round_decimal
from ensokit.core.forecasts import probabilities
from ensokit.core.months import season_in_words
from ensokit.core.words import capitalised, percent
from ensokit.outlook.contents import index_label
from ensokit.outlook.result import Outlook
from ensokit.plot.colours import PHASE
from ensokit.report.common import in_tenths, index_of
from ensokit.report.sections.outlook import fan
from ensokit.verification.verdicts import Standing, judge
from ensokit.workflows.report.forecasts import ForecastsSection

LEADS = 3, 6
# The other cautions stand with the sources.
GRAVE_CAUTIONS = "late_observations", "beyond_record"
HIGH_SKILL = 0.5  # RPSS
LARGE_DIFFERENCE = 0.1  # in the chance of a phase
_FULL_NAMES = {
    "ONI": "the Oceanic Niño Index (ONI)",
    "RONI": "the Relative Oceanic Niño Index (RONI)",
    "ORAS5 Niño 3.4": "a stand-in for the Oceanic Niño Index (ORAS5's Niño 3.4)",
    "CPC": "the US Climate Prediction Center (CPC)",
    "IRI": "the International Research Institute for Climate and Society (IRI)",
}
_OTHER_INDEX = {"RONI": "RONI, which leaves out the tropics' warming"}


def content(section: ForecastsSection) -> dict[str, Any]:
    today = date.today()
    return {
        "written": today.isoformat(),
        "written_in_words": f"{today.day} {months.month_label(months.ordinal(today))}",
        "screens": {index: _screen(index, section) for index in section.ours},
    }


def _screen(index: str, section: ForecastsSection) -> dict[str, Any]:
    outlook = section.ours[index].outlook
    return {
        "issue": months.label(outlook.issue),
        "issued": months.month_label(outlook.issue),
        "now": _now(outlook, index),
        "seasons": [_season(outlook, lead) for lead in LEADS],
        "basis": _basis(index, section),
        "cautions": [text for code, text in outlook.cautions().items() if code in GRAVE_CAUTIONS],
        "fan": fan(outlook),
    }


def _now(outlook: Outlook, index: str) -> dict[str, str]:
    present, title = outlook.present, index_label(outlook.data)
    value = round_decimal(present.value)
    normal = "normal beside the rest of the tropics" if index == "RONI" else "normal"
    side = f"this much {'warmer' if value > 0 else 'cooler'} than" if value else "as warm as"
    return {
        "period": present.period + (" (estimated)" if present.sd else ""),
        "state": category_label(present.category),
        "colour": PHASE[ENSO.names[ENSO.classify(value)]],
        "value": f"{in_tenths(present.value)} °C",
        "meaning": f"The central tropical Pacific was {side} {normal}, by "
        f"{_FULL_NAMES.get(title, title)}. El Niño starts at +0.5, and La Niña at −0.5.",
    }


def _season(outlook: Outlook, lead: int) -> dict[str, Any]:
    data = outlook.data.sel(lead=lead)
    chances = data["probability"].to_series()
    ranked = chances.sort_values(ascending=False).rename(category_label).items()
    first, *others = (f"{phase} {percent(chance)}" for phase, chance in ranked)
    low, high = data["quantile"].sel(level=[0.05, 0.95]).values
    trust, record = _trust(data)
    return {
        "lead": lead,
        "period": season_in_words(outlook.issue + lead),
        "likeliest": first,
        "others": f"{', '.join(others)}.".replace(", Neutral", ", neutral"),
        "chances": chances.rename(PHASE).to_dict(),
        "range": f"{in_tenths(low)} to {in_tenths(high)} °C",
        "trust": trust,
        "record": record,
    }


def _trust(season: xr.Dataset) -> tuple[str, str]:
    """A word for the skill of earlier forecasts from this month at this lead, and the reason."""
    if "rpss" not in season or season["rpss_low"].isnull():
        return "untested", "There are too few past years to try it on."
    skill, low, high = (season[name].item() for name in ("rpss", "rpss_low", "rpss_high"))
    standing = judge(low, high, better="higher")
    years = f"{season['cases'].item():.0f} past years"
    merits = (standing == Standing.AHEAD) + (skill >= HIGH_SKILL)
    record = f"Over {years} it {standing.phrase} climatology (skill {skill:z.2f})."
    return ("low", "moderate", "high")[merits], record


def _basis(index: str, section: ForecastsSection) -> list[str]:
    """What the forecast builds on, and how the agencies' differ."""
    names = dict(_FULL_NAMES)
    if section.ours[index].outlook.settings.plume_issue:
        basis = f"ensokit builds on the plume, or set of models, of {names.pop('IRI')}."
    else:
        basis = "This is ensokit's statistical forecast, made without forecast centres' models."
    views = [
        _view(names.get(agency, agency), archive.isel(issue=[-1]), index, section)
        for agency, archive in section.agencies.items()
    ]
    return [basis, " ".join(views)] if views else [basis]


def _view(agency: str, newest: xr.Dataset, index: str, section: ForecastsSection) -> str:
    """An agency's newest forecast against ensokit's, on the agency's own index where possible."""
    aim, issue = index_of(newest), months.ordinal(newest["issue"].values[0])
    rival = section.ours.get(aim, section.ours[index])
    who = capitalised(agency)
    ours = _chances(rival.outlook.forecast().sel(lead=slice(LEADS[-1])))
    theirs = _chances(newest).reindex_like(ours)
    if theirs.isnull().all():
        return f"{who} forecast other seasons, in {months.month_label(issue)}."
    if issue != rival.outlook.issue:
        who += f", in {months.month_label(issue)},"
    aside = ""
    if aim != rival.title:
        aside = f" (on {_OTHER_INDEX.get(aim, aim)}, where ensokit forecasts {rival.title})"
    elif aim != section.ours[index].title:
        aside = f" (both on {_OTHER_INDEX.get(aim, aim)})"
    return f"{who} {_difference(theirs, ours)}{aside}."


def _difference(theirs: xr.DataArray, ours: xr.DataArray) -> str:
    """The season in which two sets of `_chances` differ most, in words."""
    gaps = abs(theirs - ours)
    if gaps.max() < LARGE_DIFFERENCE:
        return "gives much the same chances"
    season = int(gaps.max("category").idxmax())
    ours, theirs, gaps = (chances.sel(target=season) for chances in (ours, theirs, gaps))
    phase = ours.idxmax().item()  # the one that a reader has just met, if the two differ on it
    if gaps.sel(category=phase) < LARGE_DIFFERENCE:
        phase = gaps.idxmax().item()
    stated, own = (percent(chances.sel(category=phase).item()) for chances in (theirs, ours))
    when, name = season_in_words(season), category_label(phase)
    return f"differs for {when}: it puts {name} at {stated}, against ensokit's {own}"


def _chances(forecast: xr.Dataset) -> xr.DataArray:
    """One issue's chances of the phases, by the ordinal of their ``target``."""
    coords = {"target": targets(forecast).values[0], "category": list(ENSO.names)}
    return xr.DataArray(probabilities(forecast).values[0], coords)
