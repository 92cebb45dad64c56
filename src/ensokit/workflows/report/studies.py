"""The sections that are one command's result: models, evolution, impacts, leaderboard and data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from ensokit.benchmark.result import Benchmark
from ensokit.core.description import describe
from ensokit.core.errors import InputError, reading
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
from ensokit.workflows.benchmark import run_benchmark
from ensokit.workflows.impacts import run_impacts
from ensokit.workflows.report.additions import Additions
from ensokit.workflows.report.forecasts import SHOWN_ISSUES, IndexForecasts, stored
from ensokit.workflows.report.section import Section, gathers

# The first of these that is stored is shown; `ensokit diagnose` takes any of the others.
_ENSEMBLES = "nmme_ccsr", "nmme_june", "seas5", "cfsv2"
_EXAMPLE, _PLACE, _SEASON = "us_rain", "Florida 4", "DJF"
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
def models_section(own: Additions, seed: int) -> ModelsSection:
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
            section.diagnoses[name] = _diagnosis(ensemble, seed)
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
def evolution_section(own: Additions, seed: int) -> EvolutionSection:
    series = inputs.series() if own.series is None else own.series
    with reading(describe(series).source or "the series"):
        return EvolutionSection(evolution_study(series, seed=seed))


@gathers
def data_section(own: Additions) -> DataSection:
    return DataSection(datasets(), own.sources)


@dataclass
class ImpactsSection(Section):
    is_example: bool
    impacts: Impacts | None = None
    borders: dict[str, Any] = field(default_factory=borders)


@gathers
def impacts_section(oni: IndexForecasts, own: Additions) -> ImpactsSection:
    if own.impacts is not None:
        return ImpactsSection(False, own.impacts)
    section = ImpactsSection(True)
    with section.optional("the example of impacts", f"impacts {_EXAMPLE}"):
        section.impacts = run_impacts(_EXAMPLE, place=_PLACE, season=_SEASON, forecast=oni.outlook)
    return section


@dataclass
class LeaderboardSection(Section):
    board: Benchmark | None = None


@gathers
def leaderboard_section(past: xr.Dataset) -> LeaderboardSection:
    issued = [name for name in ("plume", "cpc", "iri") if name in available()]
    rivals = ",".join(["climatology", "persistence", "ar2", *issued])
    section = LeaderboardSection()
    with section.optional("the leaderboard", "benchmark"):
        section.board = run_benchmark(
            {"ensokit": past}, issues=SHOWN_ISSUES, leads=_LEADS, rivals=rivals
        )

    return section
