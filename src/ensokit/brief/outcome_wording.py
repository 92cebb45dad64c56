"""What the brief says of one place's outcome. Every number and verdict is the result's."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from ensokit.brief.language import Language
from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError, note
from ensokit.core.words import capitalised
from ensokit.impacts.maps import map_fields
from ensokit.impacts.names import (
    UNNAMED,
    coming_seasons,
    direction,
    is_informed,
    is_over,
    outcome_name,
    skill_digits,
)
from ensokit.impacts.odds_wording import amount_writer
from ensokit.impacts.result import Impacts
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import KNOWN
from ensokit.impacts.wording import NOTABLE
from ensokit.outlook.contents import index_label
from ensokit.outlook.result import Outlook


class Row(NamedTuple):
    cells: list[str]
    skill: str
    is_ahead: bool


class Outcome(NamedTuple):
    """A paragraph under a heading, and a table with a row for each coming season."""

    heading: str
    text: str
    columns: list[str]
    rows: list[Row]


def outcome(impacts: Impacts, outlook: Outlook, language: Language) -> Outcome:
    """The odds of the coming seasons, their link to ENSO, their past skill and their limits."""
    _check(impacts, outlook)
    data, _ = impacts.data, language.gettext
    coming = [one.isel(place=0) for _label, one in coming_seasons(data)]
    skills = map_fields(data).isel(place=0)
    rows = [_row(data, one, skills, language) for one in coming]
    sentences = [*_links(data, language), *_limits(data, coming, language)]
    chosen = impacts.settings
    if chosen.index_name != index_label(outlook.data) or "ensokit's outlook" not in chosen.forecast:
        name = f"{chosen.index_name}, {chosen.forecast}"
        sentences.append(_("These odds rest on another forecast of ENSO: %(name)s.", name=name))
    if impacts.has_trigger:
        note("The brief does not show the trigger; `ensokit impacts` does.")
    if any(row.skill for row in rows):
        sentences.append(
            _("RPSS is the past skill of these odds, in bold where it is ahead of climatology.")
        )
    elif rows:
        sentences.append(_("These odds have no track record."))
    return Outcome(_subject(data, language), " ".join(sentences), _columns(data, language), rows)


def _check(impacts: Impacts, outlook: Outlook) -> None:
    if not isinstance(impacts, Impacts):
        raise InputError("`impacts=` takes the result of ek.run_impacts or ek.enso_impacts")
    if (places := impacts.data.sizes["place"]) > 1:
        raise InputError(
            f"the brief takes the outcome of one place, and this has {places:,}; choose one with "
            "`place=`, or a cell of a grid with `at=`"
        )
    issue = impacts.settings.issue
    if issue != outlook.issue:
        of = "no forecast" if issue is None else f"the forecast of {months.month_label(issue)}"
        raise InputError(
            f"the outlook is of {months.month_label(outlook.issue)}, but the outcome's odds rest "
            f"on {of}; give both the same `issue=`"
        )


def _subject(data: xr.Dataset, language: Language) -> str:
    """The user's names for the outcome and the place, which are not translated."""
    _, chosen = language.gettext, settings(data)
    name, place = outcome_name(data), str(data["place"].item())
    if chosen.statistic == "listed":
        return _("Chance of a year on the list")
    name = {"rain": _("Rain"), UNNAMED: _("Outcome")}.get(name, name)
    units = f" ({chosen.units})" if chosen.units else ""
    return capitalised(name) + units + ("" if place in (chosen.name, "outcome") else f", {place}")


def _columns(data: xr.Dataset, language: Language) -> list[str]:
    _, chosen = language.gettext, settings(data)
    if chosen.statistic == "listed":
        return [_("Period"), _("Chance"), _("Usual chance")]
    terciles = [_("Below normal"), _("Near normal"), _("Above normal")]
    ranges = [_("Normal range"), _("%(level)s range", level=language.share(0.9))]
    return [_("Period"), *terciles, *ranges]


def _row(data: xr.Dataset, one: xr.Dataset, skills: xr.Dataset, language: Language) -> Row:
    season, chances = _season(data, one, language), one["chance"].values
    if settings(data).statistic == "listed":
        cells = [_chance(one, chances[2], language), language.chance(one["usual"].values[2])]
    else:
        cells = [_chance(one, chance, language) for chance in chances]
        cells.append(_range(data, one, one["edge"].values, language))
        cells.append(_range(data, one, one["range"].values, language))

    name = one["season"].item()
    paired = settings(data).season(name)
    if paired.is_calendar_year:  # only the season of ENSO tells such rows apart
        centre = int(paired.centres(int(one["coming_year"])))
        season += f" ({settings(data).index_name}: {language.season(centre, 3)})"
    of_season = skills.sel(season=name)
    own = of_season.isel(coming=of_season["coming_year"].values.tolist().index(one["coming_year"]))
    lead = own["skill_lead"].item()
    skill = own["rpss"].sel(tested=name, lead=lead).item()
    if lead == KNOWN or np.isnan(skill) or is_over(data, one):  # none is the skill of a forecast
        return Row([season, *cells], "", False)
    return Row([season, *cells], language.number(skill, skill_digits(data)), bool(own["has_skill"]))


def _links(data: xr.Dataset, language: Language) -> list[str]:
    """Which way ENSO moves the outcome in each season, or why there are no odds."""
    _, place = language.gettext, data.isel(place=0)
    verdicts: dict[str, list[str]] = {}
    for season in settings(data).seasons:
        one = place.sel(season=season.name)
        if one["dry"]:
            verdict = "dry"
        elif "chance" not in one or one["chance"].isnull().all():
            verdict = "no odds"
        elif one["significant"]:
            verdict = "raises" if direction(one) > 0 else "lowers"
        else:
            verdict = "no link"
        name = language.month_range(season.last - season.length, season.last - 1)
        if not season.is_own_index:
            centre = int(season.centres(0))
            name += (
                f" ({settings(data).index_name}: {language.month_range(centre - 1, centre + 1)})"
            )
        verdicts.setdefault(verdict, []).append(name)

    sentences = {
        "raises": _("El Niño tends to raise it, and La Niña to lower it."),
        "lowers": _("El Niño tends to lower it, and La Niña to raise it."),
        "no link": _("it shows no clear link with ENSO."),
        "dry": _("it is too dry for odds."),
        "no odds": _("the record or the forecast is too short for odds."),
    }
    return [
        _("In %(seasons)s, %(finding)s", seasons=language.listed(names), finding=sentences[verdict])
        for verdict, names in verdicts.items()
    ]


def _limits(data: xr.Dataset, coming: list[xr.Dataset], language: Language) -> list[str]:
    """What a reader needs, to understand the table."""
    _, chosen = language.gettext, settings(data)
    sentences = []
    if amounts := [text for one in coming for text in _amounts(data, one, language)]:
        sentences.append(_("Chance of %(amounts)s.", amounts="; ".join(amounts)))
    for one in coming:
        if observed := int(one["months_observed"]):
            sentences.append(
                language.ngettext(
                    "%(season)s includes %(count)s month that has been observed.",
                    "%(season)s includes %(count)s months that have been observed.",
                    observed,
                    season=_season(data, one, language),
                )
            )
    if is_informed(data).any() or data["recent_level"].any():
        sentences.append(_("The odds use more than ENSO, such as the latest values."))
    if chosen.is_anomaly:
        sentences.append(_("The values are anomalies."))
    if chosen.statistic == "mean":
        sentences.append(_("The values are means of the months."))
    if trending := [_season(data, one, language) for one in coming if one["trend_carried"]]:
        seasons = language.listed(trending)
        sentences.append(_("Normal follows the trend in %(seasons)s.", seasons=seasons))
    if any(one["beyond"] >= NOTABLE and one["link"] and not is_over(data, one) for one in coming):
        sentences.append(_("ENSO may go beyond anything in this record, with unknown effects."))
    return sentences


def _amounts(data: xr.Dataset, one: xr.Dataset, language: Language) -> list[str]:
    """The chance of each amount that was asked about."""
    _, chosen, clauses = language.gettext, settings(data), []
    for side, limit in chosen.amounts.items():
        if isinstance(limit, str):  # a percentile
            amount = _amount(data, one, float(one[f"amount_{side}"]), language)
        else:
            amount = language.rewritten(f"{limit:g}")
        values = {
            "amount": f"{amount} {chosen.units}".strip(),
            "season": _season(data, one, language),
            "chance": _chance(one, float(one[f"chance_{side}"]), language),
            "usual": language.chance(float(one[f"usual_{side}"])),
        }
        below = _("under %(amount)s in %(season)s: %(chance)s (usually %(usual)s)", **values)
        above = _("over %(amount)s in %(season)s: %(chance)s (usually %(usual)s)", **values)
        clauses.append(below if side == "below" else above)
    return clauses


def _season(data: xr.Dataset, one: xr.Dataset, language: Language) -> str:
    season, year = settings(data).season(one["season"].item()), int(one["coming_year"])
    if season.is_calendar_year:
        return str(year)
    last = int(season.ends(year))
    return language.span(last + 1 - season.length, last)


def _chance(one: xr.Dataset, chance: float, language: Language) -> str:
    """Only observed months make anything certain."""
    is_settled = one["months_observed"] > 0 and chance in (0, 1)
    return language.share(chance) if is_settled else language.chance(chance)


def _amount(data: xr.Dataset, one: xr.Dataset, value: float, language: Language) -> str:
    return language.rewritten(amount_writer(data, one)(value, ""))


def _range(data: xr.Dataset, one: xr.Dataset, values: Floats, language: Language) -> str:
    low, high = (_amount(data, one, value, language) for value in values[[0, -1]])
    if low == high:
        return low
    return language.gettext("%(low)s to %(high)s", low=low, high=high)
