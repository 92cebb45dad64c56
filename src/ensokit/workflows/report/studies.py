"""The sections that are one command's result: models, evolution, impacts, leaderboard and data."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from ensokit.benchmark.result import Benchmark
from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, reading
from ensokit.diagnosis.correct import correct
from ensokit.diagnosis.correction import Correction
from ensokit.diagnosis.diagnose import diagnose
from ensokit.diagnosis.fidelity import Fidelity
from ensokit.diagnosis.skill import hindcast_cases
from ensokit.evolution.study import EvolutionStudy, evolution_study
from ensokit.impacts.result import Impacts
from ensokit.store.builtin import borders
from ensokit.store.listing import datasets
from ensokit.store.sources import SOURCES
from ensokit.store.stored import available
from ensokit.verification.ranking import model_scores
from ensokit.workflows import inputs
from ensokit.workflows.benchmark import ISSUES as BENCHMARK_ISSUES
from ensokit.workflows.benchmark import run_benchmark
from ensokit.workflows.impacts import COUNTRIES
from ensokit.workflows.report.additions import RIVALS, Additions, impacts_of
from ensokit.workflows.report.choices import FIRST_SHOWN
from ensokit.workflows.report.forecasts import stored
from ensokit.workflows.report.section import Section, gathers

# The first of these that is stored is shown; `ensokit diagnose` takes any of the others.
_ENSEMBLES = "nmme_ccsr", "nmme_june", "seas5", "cfsv2"
_EXAMPLE = "world_rain"
_LEADS = "1-2,3-5,6-8"  # which every entrant reaches


class Diagnosis(NamedTuple):
    """An ensemble's realism, its correction, and its correlation by target month and lead."""

    fidelity: Fidelity
    correction: Correction
    skill: pd.DataFrame


@dataclass
class ModelsSection(Section):
    """The scores of the plume's current models, and the diagnosis of each ensemble."""

    has_plume: bool
    has_ensembles: bool
    plume_scores: pd.DataFrame | None = None
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)


@dataclass
class EvolutionSection(Section):
    """The study of the user's series, or of the best Niño 3.4 at hand."""

    study: EvolutionStudy


@dataclass
class DataSection(Section):
    """The data sets at hand, and the sources of the user's additions."""

    datasets: pd.DataFrame
    own: list[str]


@gathers
def models_section(own: Additions) -> ModelsSection:
    ensembles = dict(own.ensembles)
    held = [name for name in _ENSEMBLES if name in available()]
    if held:
        ensembles.setdefault(SOURCES[held[0]].title, inputs.ensemble(held[0]))
    plume = stored("plume")
    section = ModelsSection(plume is not None, bool(ensembles))
    if plume is not None:
        with section.optional("the ranking of the plume's models", "verify plume"):
            section.plume_scores = _current_model_scores(plume)
    for name, ensemble in ensembles.items():
        with section.optional(f"the diagnosis of {name}", "diagnose"):
            section.diagnoses[name] = _diagnosis(ensemble, own.choices.seed)
    return section


def _current_model_scores(plume: xr.Dataset) -> pd.DataFrame:
    """The scores of the models in the newest twelve plumes."""
    current = plume["mean"].isel(issue=slice(-12, None)).notnull().any(["issue", "lead"])
    scores = model_scores(plume, inputs.observations("oni"))
    scores = scores[scores["model"].isin(plume["model"].values[current.values])]
    if scores["low"].isna().all():
        raise InputError("no model has been observed for long enough to be ranked")
    return scores


def _diagnosis(ensemble: xr.Dataset, seed: int) -> Diagnosis:
    observed = inputs.observed_record([ensemble])
    return Diagnosis(
        diagnose(ensemble, observed, seed=seed),
        correct(ensemble, observed),
        hindcast_cases(ensemble, observed).skill(["target_month", "lead"], score="correlation"),
    )


@gathers
def evolution_section(own: Additions) -> EvolutionSection:
    series = inputs.series() if own.series is None else own.series
    with reading(describe(series).source or "the series"):
        return EvolutionSection(evolution_study(series, seed=own.choices.seed))


@gathers
def data_section(own: Additions) -> DataSection:
    return DataSection(datasets(), own.sources)


@dataclass
class ImpactsSection(Section):
    """The user's outcome; or as the example, the world's rain on a grid and by country."""

    is_example: bool
    impacts: Impacts | None = None
    countries: Impacts | None = None
    borders: dict[str, Any] = field(default_factory=borders)


@gathers
def impacts_section(own: Additions) -> ImpactsSection:
    if own.impacts is not None:
        return ImpactsSection(False, own.impacts)
    section = ImpactsSection(True)
    with section.optional("the example of impacts", f"impacts {_EXAMPLE}"):
        with collect_notes():  # the first screen gives them
            issue = own.choices.outlook().issue
        # The first of DJF, MAM, JJA and SON that is centred after the issue.
        season = months.season_label((issue + 3) // 3 * 3).split()[0]
        run = partial(impacts_of, _EXAMPLE, own.choices, season=season)
        section.impacts, section.countries = run(), run(areas=COUNTRIES)
    return section


@dataclass
class LeaderboardSection(Section):
    board: Benchmark | None = None


@gathers
def leaderboard_section(past: xr.Dataset, own: Additions) -> LeaderboardSection:
    section = LeaderboardSection()
    entrants = {}
    for name, forecast in own.forecasts.items():
        with section.optional(f"the rank of {name}", "benchmark"):
            with collect_notes():  # the whole board gives them
                _board({name: forecast, "ensokit": past}, ["ar2"])
            entrants[name] = forecast
    rivals = [name for name in RIVALS if name not in SOURCES or name in available()]
    with section.optional("the leaderboard", "benchmark"):
        section.board = _board({**entrants, "ensokit": past}, rivals)
    return section


def _board(entrants: dict[str, xr.Dataset], rivals: list[str]) -> Benchmark:
    """The board of the usual issues, or from the first issue of a user's that is earlier."""
    firsts = [one["issue"].values[0] for name, one in entrants.items() if name != "ensokit"]
    first = min(map(months.ordinal, [FIRST_SHOWN, *firsts]))
    first = max(first, months.ordinal(BENCHMARK_ISSUES.rstrip(":")))
    return run_benchmark(entrants, issues=f"{months.label(first)}:", leads=_LEADS, rivals=rivals)
