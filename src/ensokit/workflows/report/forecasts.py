"""Everyone's forecasts: ensokit's outlook and past forecasts of each index, and the archives."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.forecasts import carried_dims, gives_chances
from ensokit.core.series import last_month, select
from ensokit.indices.episodes import episodes
from ensokit.outlook.contents import index_label
from ensokit.outlook.result import Outlook
from ensokit.store.stored import available
from ensokit.workflows import inputs
from ensokit.workflows.outlook import past_forecasts
from ensokit.workflows.report.additions import AGENCIES, Additions
from ensokit.workflows.report.choices import OutlookChoices
from ensokit.workflows.report.section import Section, gathers

SHOWN_ISSUES = "2002-01:"  # the plume begins in that year
_HISTORY_MONTHS = 1200


class IndexForecasts(NamedTuple):
    """The outlook of ONI or RONI, the ``past`` forecasts, and the index's last ``century``.

    ``observed`` is the whole record of that index.
    """

    outlook: Outlook
    findings: dict[str, str]
    tables: dict[str, pd.DataFrame]
    past: xr.Dataset
    observed: xr.DataArray
    century: xr.DataArray
    episodes: pd.DataFrame

    @property
    def title(self) -> str:
        return index_label(self.outlook.data)


@dataclass
class OutlookSection(Section):
    outlook: Outlook | None = None


@dataclass
class PastSection(Section):
    past: xr.Dataset | None = None


@dataclass
class ForecastsSection(Section):
    """``ours`` by the title of the index; the agencies' and the user's forecasts by name.

    ``own`` has those of the user's that give chances of the phases, and ``unlike`` the others.
    """

    ours: dict[str, IndexForecasts]
    agencies: dict[str, xr.Dataset]
    own: dict[str, xr.Dataset]
    unlike: list[str]
    strengths: xr.Dataset | None
    plume: xr.Dataset | None


def indices_at_hand() -> list[str]:
    return ["ONI", "RONI"] if "rnino34" in available() else ["ONI"]


@gathers
def outlook_section(index: str, choices: OutlookChoices) -> OutlookSection:
    section = OutlookSection()
    with _needed(section, index):
        section.outlook = choices.outlook(index)
    return section


@gathers
def past_section(index: str) -> PastSection:
    section = PastSection()
    with _needed(section, index):
        section.past = select(past_forecasts(index.lower()), SHOWN_ISSUES, "issue")
    return section


def _needed(section: Section, index: str) -> AbstractContextManager[None]:
    """There is no page without ONI, but it can do without RONI."""
    return nullcontext() if index == "ONI" else section.optional("RONI", "outlook --index roni")


@gathers
def forecasts_section(
    outlooks: dict[str, OutlookSection], pasts: dict[str, PastSection], own: Additions
) -> ForecastsSection:
    ours = {}
    for index in outlooks:
        outlook, past = outlooks[index].outlook, pasts[index].past
        if outlook is not None and past is not None:
            ours[index] = _index_forecasts(index.lower(), outlook, past)
    parts = [*outlooks.values(), *pasts.values()]
    archives = {title: stored(name) for title, name in AGENCIES.items()}
    comparable = {name: one for name, one in own.forecasts.items() if _fits_beside_ours(one)}
    return ForecastsSection(
        ours=ours,
        agencies={title: archive for title, archive in archives.items() if archive is not None},
        own=comparable,
        unlike=[name for name in own.forecasts if name not in comparable],
        strengths=stored("cpc_strengths"),
        plume=stored("plume"),
        notes=[message for part in parts for message in part.notes],
        gaps=[gap for part in parts for gap in part.gaps][:1],
    )


def stored(name: str) -> xr.Dataset | None:
    """An archive of forecasts, if it is at hand."""
    return inputs.forecast(name) if name in available() else None


def _index_forecasts(index: str, outlook: Outlook, past: xr.Dataset) -> IndexForecasts:
    observed = inputs.observations(index)
    first = max(last_month(observed) + 1 - _HISTORY_MONTHS, months.ordinal("1950-01"))
    century = select(observed, f"{months.label(first)}:")
    findings, tables = outlook.findings(), outlook.tables()
    return IndexForecasts(outlook, findings, tables, past, observed, century, episodes(century))


def _fits_beside_ours(forecast: xr.Dataset) -> bool:
    """Whether the newest issue is one forecast of the phases of ONI's or RONI's seasons."""
    forecast = forecast.isel(issue=[-1])
    stated = describe(forecast)
    single = not carried_dims(forecast)
    if not single or forecast["scheme"].item() != "fixed" or stated.quantity == "standardised":
        return False
    if "edges" in forecast.coords and not ("sd" in forecast or "members" in forecast):
        return False
    if stated.index is None:  # chances of the phases that name no index are of ONI's seasons
        return "probability" in forecast and stated.averaging != 1
    has_spread = gives_chances(forecast)
    return has_spread and stated.averaging == 3 and stated.index.averaged(3).key in ("oni", "roni")
