"""The first screen: the state, two coming seasons, and how far to trust them."""

from datetime import date
from itertools import count
from typing import Any

import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, category_label, round_decimal
from ensokit.core.words import percent
from ensokit.outlook.contents import at_lead
from ensokit.outlook.result import Outlook
from ensokit.plot.colours import PHASE
from ensokit.report.common import in_tenths
from ensokit.report.sections.outlook import fan
from ensokit.verification.verdicts import Standing, judge
from ensokit.workflows.report.forecasts import ForecastsSection, ShownOutlook

LEADS = 3, 6
# These cautions are folded. The warning on age stands for ``not_current``.
MINOR_CAUTIONS = "previous_plume", "previous_start", "left_out"
HIGH_SKILL = 0.5  # RPSS
_FULL_NAMES = {
    "ONI": "the Oceanic Niño Index (ONI)",
    "RONI": "the Relative Oceanic Niño Index (RONI)",
}


def content(section: ForecastsSection) -> dict[str, Any]:
    today = date.today()
    return {
        "written": today.isoformat(),
        "written_in_words": f"{today.day} {months.month_label(months.ordinal(today))}",
        "leads": LEADS,
        "screens": {index: _screen(index, shown) for index, shown in section.outlooks.items()},
    }


def _screen(index: str, shown: ShownOutlook) -> dict[str, Any]:
    outlook, found = shown.outlook, shown.findings
    cautions = outlook.cautions()
    cautions.pop("not_current", None)
    expiry = next(now for now in count(outlook.issue) if not months.is_current(outlook.issue, now))
    # The reader's calendar picks two of these.
    leads = [lead for lead in outlook.data["lead"].values.tolist() if lead >= LEADS[0]]
    return {
        "issue": months.label(outlook.issue),
        "issued": months.month_label(outlook.issue),
        "past_status": "" if outlook.settings.newest else found["status"],
        "expiry": months.label(expiry),
        "expiry_in_words": months.month_label(expiry),
        "is_old": not months.is_current(outlook.issue),
        "now": _now(index, shown),
        "seasons": [_season(outlook, lead) for lead in leads],
        "recent": found.get("recent", ""),
        "cpc": found.get("cpc", ""),
        "cautions": [text for code, text in cautions.items() if code not in MINOR_CAUTIONS],
        "other_cautions": [text for code, text in cautions.items() if code in MINOR_CAUTIONS],
        "fan": fan(shown),
    }


def _now(index: str, shown: ShownOutlook) -> dict[str, str]:
    present, definition = shown.outlook.present, shown.outlook.settings.definition
    value = round_decimal(present.value)
    normal = "normal, compared with the rest of the tropics" if index == "RONI" else "normal"
    side = f"this much {'warmer' if value > 0 else 'cooler'} than" if value else "as warm as"
    meaning = shown.findings.get("definition") or (
        f"The central tropical Pacific was {side} {normal}, by "
        f"{_FULL_NAMES.get(shown.title, shown.title)}. El Niño starts at +0.5, and La Niña at −0.5."
    )
    return {
        "period": present.period + (" (estimated)" if present.sd else ""),
        "state": category_label(present.category),
        "colour": PHASE[ENSO.names[definition.categories.classify(present.value)]],
        "value": f"{in_tenths(present.value)} °C",
        "meaning": meaning,
    }


def _season(outlook: Outlook, lead: int) -> dict[str, Any]:
    names = ["probability", "quantile", "rpss", "rpss_low", "rpss_high", "cases"]
    data = outlook.data[[name for name in names if name in outlook.data]].sel(lead=lead)
    chances = dict(zip(ENSO.names, data["probability"].values.tolist(), strict=True))
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    first, *others = (f"{category_label(phase)} {percent(chances[phase])}" for phase in ranked)
    low, high = data["quantile"].values[[0, -1]]
    trust, record = _trust(data)
    return {
        "lead": lead,
        "centre": months.label(outlook.issue + lead),
        "period": at_lead(outlook.data, lead),
        "likeliest": first,
        "others": f"{', '.join(others)}.".replace(", Neutral", ", neutral"),
        "chances": {PHASE[phase]: chance for phase, chance in chances.items()},
        "range": f"{in_tenths(low)} to {in_tenths(high)} °C",
        "trust": trust,
        "record": record,
    }


def _trust(season: xr.Dataset) -> tuple[str, str]:
    """A word for the skill of earlier forecasts from this month at this lead, and the reason."""
    if "rpss" not in season or season["rpss_low"].isnull():
        return "untested", "There are too few past years to test it on."
    skill, low, high = (season[name].item() for name in ("rpss", "rpss_low", "rpss_high"))
    standing = judge(low, high, better="higher")
    years = f"{season['cases'].item():.0f} past years"
    merits = (standing == Standing.AHEAD) + (skill >= HIGH_SKILL)
    record = f"Over {years} it {standing.phrase} climatology (skill {skill:z.2f})."
    return ("low", "moderate", "high")[merits], record
