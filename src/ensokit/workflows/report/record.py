"""The track record: each pair of forecasts on the cases that the two share."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.triggers.trigger import Trigger, trigger
from ensokit.verification.averages import having
from ensokit.verification.cases import Cases
from ensokit.verification.matching import match
from ensokit.workflows import inputs
from ensokit.workflows.report.additions import Additions
from ensokit.workflows.report.forecasts import ForecastsSection
from ensokit.workflows.report.section import Section, gathers

_FEWEST_ISSUES = 24
_SHARED_LEADS = "1-8"
TRIGGER_LEADS = "3-5"


class Contest(NamedTuple):
    """Two forecasts of an index, or one alone, scored over every range of their leads.

    The tables have the ``first_lead`` and ``last_lead`` of each range.
    """

    index_title: str
    cases: Cases
    skill: pd.DataFrame
    differences: pd.DataFrame | None


class Calibration(NamedTuple):
    """The agencies and ensokit on the same cases, and a trigger on the first agency."""

    cases: Cases
    by_year: pd.DataFrame
    reliability: pd.DataFrame
    confidence: pd.DataFrame
    trigger: Trigger


class OwnRecord(NamedTuple):
    """A user's forecast on the cases that it shares with the agencies, and who is ahead."""

    cases: Cases
    verdicts: list[str]
    by_lead: pd.DataFrame


@dataclass
class RecordSection(Section):
    """The track record of ensokit, of the agencies that have ``archives``, and of the user."""

    archives: list[str]
    contests: list[Contest] = field(default_factory=list)
    calibration: Calibration | None = None
    own: dict[str, OwnRecord] = field(default_factory=dict)


@gathers
def record_section(forecasts: ForecastsSection, own: Additions) -> RecordSection:
    fixed = {name: _fixed(forecast) for name, forecast in forecasts.agencies.items()}
    archives = {name: one for name, one in fixed.items() if one.sizes["issue"] >= _FEWEST_ISSUES}
    section = RecordSection(list(archives))
    for index, ours in forecasts.ours.items():
        # Every difference on the page is the earlier of these minus the later.
        everyone = {**forecasts.own, **archives, "ensokit": ours.past}
        rivals = {name: one for name, one in everyone.items() if _forecasts(one, index)}
        observed = inputs.observations(index.lower())
        for pair in combinations(rivals, 2):
            # Each pair's caption gives its cases, and two forecasts may well share none.
            with collect_notes(), suppress(InputError):
                cases = match({name: rivals[name] for name in pair}, observed)
                section.contests.append(_contest(index, cases))
        section.contests.append(_contest(index, match({"ensokit": ours.past}, observed)))
    if archives:
        with section.optional("reliability and the trigger", "verify cpc iri"):
            section.calibration = _calibration(archives, forecasts.ours["ONI"].past)
    for name, forecast in own.forecasts.items():
        with section.optional(f"the score of {name}", "verify"):
            section.own[name] = _own_record(name, forecast, archives)
    return section


def _fixed(archive: xr.Dataset) -> xr.Dataset:
    return archive.isel(issue=archive["scheme"].values == "fixed")


def _forecasts(forecast: xr.Dataset, index: str) -> bool:
    """Whether any issue is of this index, and not of its sibling."""
    is_relative = np.isin(forecast["target_index"].values, ("roni", "rnino34"))
    return bool((is_relative == (index == "RONI")).any())


def _contest(index: str, cases: Cases) -> Contest:
    leads = cases.data["lead"].values[cases.data["scored"].any("issue").values]
    ranges = ",".join(f"{first}-{last}" for first, last in combinations_with_replacement(leads, 2))
    skill = _by_range(cases.skill(leads=ranges, score="rpss"))
    if len(cases.names) == 1:
        return Contest(index, cases, skill, None)
    differences = cases.compare(*cases.names, leads=ranges, score="rps")
    return Contest(index, cases, skill, _by_range(differences))


def _by_range(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["leads"] != "all"].copy()
    table.attrs = {}
    ends = table["leads"].str.extract(r"(-?\d+)(?:-(-?\d+))?")
    first, last = ends[0], ends[1].fillna(ends[0])
    return table.assign(first_lead=first.astype(int), last_lead=last.astype(int))


def _calibration(archives: dict[str, xr.Dataset], past: xr.Dataset) -> Calibration:
    oni = inputs.observations("oni")
    cases = match({**archives, "ensokit": past}, oni, leads=_SHARED_LEADS)
    rule = trigger(next(iter(archives.values())), oni, leads=TRIGGER_LEADS)
    by_year = pd.concat([cases.by_year(*pair) for pair in combinations(cases.names, 2)])
    return Calibration(cases, by_year, cases.reliability(), cases.confidence(), rule)


def _own_record(name: str, forecast: xr.Dataset, archives: dict[str, xr.Dataset]) -> OwnRecord:
    """A user's forecast is matched apart, so that a short one costs the others no cases."""
    index = describe(forecast).index
    observed = inputs.observations(index.key if index else None)
    try:
        with collect_notes() as notes:  # they hold only if the comparison can be made
            cases = match({name: forecast, **archives}, observed)
            verdicts = [cases.verdict(name) if archives else cases.verdict()]
    except InputError:
        cases = match({name: forecast}, observed)
        # Plain values would be judged by correlation here, and by their error on the leaderboard.
        verdicts = [cases.verdict()] if having(cases.data, "rps") else []
        verdicts.append("Here it is scored alone; see the leaderboard for its rivals.")

        notes = []
    for message in notes:
        note(message)
    return OwnRecord(cases, verdicts, cases.skill("lead"))
