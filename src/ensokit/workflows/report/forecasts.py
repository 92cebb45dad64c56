"""Everyone's forecasts: ensokit's outlook and past forecasts of each index, and the archives."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.forecasts import carried_dims, gives_chances
from ensokit.core.series import last_month, on_months, select
from ensokit.indices.episodes import episodes
from ensokit.outlook.contents import index_label
from ensokit.outlook.result import Outlook
from ensokit.store.stored import available
from ensokit.workflows import inputs
from ensokit.workflows.report.additions import AGENCIES, Additions
from ensokit.workflows.report.choices import FIRST_SHOWN, OutlookChoices
from ensokit.workflows.report.publishers import Publisher, publishers
from ensokit.workflows.report.section import Section, gathers

_HISTORY_MONTHS = 1200


class ShownOutlook(NamedTuple):
    """An outlook with its sentences and tables, and the observed index that leads up to it."""

    outlook: Outlook
    findings: dict[str, str]
    tables: dict[str, pd.DataFrame]
    history: xr.DataArray

    @property
    def title(self) -> str:
        return index_label(self.outlook.data)

    @property
    def labels(self) -> dict[str, str]:
        """The columns that say which forecast a downloaded table is of."""
        return {"issue": self.outlook.settings.issue, "target_index": self.title}


class IndexForecasts(NamedTuple):
    """The outlook of ONI or RONI, the ``past`` forecasts, and the index's last ``century``.

    ``observed`` is the one record of that index that the page draws.
    """

    outlook: Outlook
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
    """ensokit's forecasts by their names on the switch, and the agencies' and the user's by name.

    ``outlooks`` begins with that of the user's definition, if any; ``ours`` has ONI and RONI.
    ``own`` has the user's forecasts of the phases, and ``unlike`` says why each other is not one.
    """

    outlooks: dict[str, ShownOutlook]
    ours: dict[str, IndexForecasts]
    agencies: dict[str, xr.Dataset]
    own: dict[str, xr.Dataset]
    unlike: dict[str, str]
    strengths: xr.Dataset | None
    plume: xr.Dataset | None
    publishers: list[Publisher]

    def newest(self, forecast: xr.Dataset) -> xr.Dataset | None:
        """A forecast's last issue; in the report of a past month, its last up to that month."""
        chosen = self.ours["ONI"].outlook.settings
        if not chosen.newest:
            forecast = forecast.isel(
                issue=months.ordinals(forecast["issue"].values) <= chosen.month
            )
        return forecast.isel(issue=[-1]) if forecast.sizes["issue"] else None


def indices_at_hand() -> list[str]:
    return ["ONI", "RONI"] if "rnino34" in available() else ["ONI"]


@gathers
def outlook_section(index: str, choices: OutlookChoices) -> OutlookSection:
    section = OutlookSection()
    with _needed(section, index):
        section.outlook = choices.outlook(index)
    return section


@gathers
def past_section(index: str, choices: OutlookChoices) -> PastSection:
    section = PastSection()
    with _needed(section, index):
        section.past = choices.past(index)
    return section


def _needed(section: Section, index: str) -> AbstractContextManager[None]:
    """RONI is the only index that the page can do without."""
    return section.optional("RONI", "outlook --index roni") if index == "RONI" else nullcontext()


@gathers
def forecasts_section(
    outlooks: dict[str, OutlookSection], pasts: dict[str, PastSection], own: Additions
) -> ForecastsSection:
    shown, ours = {}, {}
    for index, part in outlooks.items():
        if (outlook := part.outlook) is None:
            continue
        history = outlook.data["history"].dropna("time")
        if index in pasts and (past := pasts[index].past) is not None:
            ours[index] = _index_forecasts(index.lower(), outlook, past)
            if _continues(outlook, ours[index].observed):
                history = ours[index].observed.reindex_like(history)
        shown[index] = ShownOutlook(outlook, outlook.findings(), outlook.tables(), history)
    parts = [*outlooks.values(), *pasts.values()]
    archives = {title: stored(name) for title, name in AGENCIES.items()}
    reasons = {name: _unlike_ours(one) for name, one in own.forecasts.items()}
    return ForecastsSection(
        outlooks=shown,
        ours=ours,
        agencies={title: archive for title, archive in archives.items() if archive is not None},
        own={name: one for name, one in own.forecasts.items() if not reasons[name]},
        unlike={name: reason for name, reason in reasons.items() if reason},
        strengths=stored("cpc_strengths"),
        plume=stored("plume"),
        publishers=publishers(),
        notes=[message for part in parts for message in part.notes],
        gaps=[gap for part in parts for gap in part.gaps][:1],
    )


def stored(name: str) -> xr.Dataset | None:
    """An archive of forecasts, if it is at hand."""
    return inputs.forecast(name) if name in available() else None


def _index_forecasts(index: str, outlook: Outlook, past: xr.Dataset) -> IndexForecasts:
    observed = _observed(inputs.observations(index), outlook)
    last = min(last_month(observed), outlook.settings.month - 2)  # complete before the issue
    first = max(last + 1 - _HISTORY_MONTHS, months.ordinal("1950-01"))
    century = select(observed, f"{months.label(first)}:{months.label(last)}")

    past = select(past, f"{FIRST_SHOWN}:", "issue")
    return IndexForecasts(outlook, past, observed, century, episodes(century))


def _observed(published: xr.DataArray, outlook: Outlook) -> xr.DataArray:
    """The published index, continued by the newer seasons that the outlook starts from.

    The latest season is always the outlook's, because its sentences quote that value.
    """
    if not _continues(outlook, published):
        return published
    history = outlook.data["history"].dropna("time")
    seasons = months.ordinals(history["time"].values)
    newer = history[seasons >= min(seasons[-1], last_month(published) + 1)]
    return on_months(newer.combine_first(published)).assign_attrs(published.attrs)


def _continues(outlook: Outlook, record: xr.DataArray) -> bool:
    """Whether an outlook is the newest, and starts from the data set of a record."""
    return (
        bool(outlook.settings.newest) and describe(outlook.data).dataset == describe(record).dataset
    )


def _unlike_ours(forecast: xr.Dataset) -> str:
    """Why the newest issue is not one forecast of the phases of ONI's or RONI's seasons."""
    forecast = forecast.isel(issue=[-1])
    stated = describe(forecast)
    has_values = "sd" in forecast or "members" in forecast
    if carried_dims(forecast):
        return "it holds several models"
    if forecast["scheme"].item() != "fixed" or ("edges" in forecast.coords and not has_values):
        return "its categories are not those of the three phases"
    if stated.quantity == "standardised":
        return "it is not in °C"
    if stated.index is None and "probability" not in forecast:
        return "it names no index; state one with `index=`"
    if stated.index and stated.index.averaged(3).key not in ("oni", "roni"):
        return f"it is of {stated.index.title}"
    # Chances of the phases that name no index are of ONI's seasons.
    if stated.averaging == 1 or (stated.index and stated.averaging != 3):
        return "it is of single months, and they are of three-month seasons"
    return "" if gives_chances(forecast) else "it gives no chances, members or standard deviation"
