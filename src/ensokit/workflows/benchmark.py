"""Put any entrant beside the usual rivals, as ``ensokit benchmark`` does."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Unpack, cast

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.benchmark.board import board_averaging, leaderboard
from ensokit.benchmark.look_ahead import LookAhead, checked_hindcast
from ensokit.benchmark.result import LOOKED_AHEAD, Benchmark
from ensokit.benchmark.tracks import LEADS, RIVALS, Track, track_called
from ensokit.benchmark.xro import XRO
from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.options import InputOptions, ObsOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import last_month, select
from ensokit.core.words import listed, separated
from ensokit.forecasting.choice import ModelLike, is_built_in, model_name, running
from ensokit.forecasting.hindcast import predict_all, tabulate
from ensokit.forecasting.models import MODELS
from ensokit.forecasting.models.baselines import Persistence
from ensokit.forecasting.models.inverse import LinearInverse
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Inputs as ModelInputs
from ensokit.forecasting.protocol import Model, all_inputs, required_inputs
from ensokit.forecasting.splits import PastOnly
from ensokit.indices.anomalies import centred_anomalies, oni
from ensokit.store import builtin, manifest
from ensokit.store.cache import cached
from ensokit.store.stored import load, record
from ensokit.workflows import inputs
from ensokit.workflows.entrants import Entrants, named_entrants
from ensokit.workflows.forecast_data import forecast_data
from ensokit.workflows.inputs import Input
from ensokit.workflows.outlook import past_forecasts

ISSUES = "1980-01:"
XRO_REFIT_EVERY = 60  # months, off the tracks: its fit is slow
_ISSUED = ("plume", "cpc", "iri")
_MODELS: dict[str, Model] = {k: v for k, v in MODELS.items() if k not in _ISSUED}
_MODELS |= {"xro": XRO(), "lim": LinearInverse()}
_GRIDS = {"sst": "ersst_grid", "sea_level": "sea_level"}
_TROPICS = slice(-20, 20)


@keeps_notes
def run_benchmark(
    *entrants: Entrants,
    track: str | None = None,
    obs: "Input | None" = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    reference: ModelLike | None = None,
    rivals: str | Sequence[ModelLike] | None = None,
    any_index: bool = False,
    inputs: ModelInputs | None = None,
    **options: Unpack[InputOptions],
) -> Benchmark:
    """What ``ensokit benchmark`` gives: a `leaderboard` of the entrants and the usual rivals.

    A model is refitted each January on the past alone, and goes through `check_look_ahead`.

    Parameters
    ----------
    *entrants
        Each is a forecast file or stored name, a built-in model, ``module:object`` or
        ``file.py:object``, with or without ``NAME=``; or a forecast, a `Model` or a
        scikit-learn regressor; or a mapping from names to any of these.
    track
        ``builtin``, ``index``, ``fields`` or ``realtime``, which fix the issues, leads, target and
        inputs.
    obs
        The index to score against; by default ONI. Models learn from it too, if it is monthly.
    issues, leads
        By default from 1980 on, and the groups ``0-2,3-5,6-8,9-14,15-22``.
    reference
        The entrant or rival that every other is paired with: ``ar2``, or on ``fields`` ``lim``.
    rivals
        Names with commas between. By default those at hand of climatology, persistence, ar2,
        multivariate, xro, consolidated, plume, cpc and iri. ``ensokit`` is the outlook's record.
    any_index
        Also score issues that target another index than the observed one.
    inputs
        Other data for the entrants' models, by name, such as a grid for a `Regression`.
    **options
        What the files do not say, such as ``averaging=1`` or ``obs_index="oni"``.

    Examples
    --------
    >>> board = ek.run_benchmark("ar1", issues="2011:2015", leads="3", rivals="ar2")
    >>> list(board.tables())
    ['leaderboard', 'pairs', 'skill', 'horizon']
    """
    given, code = named_entrants(entrants, _MODELS, **file_options(options))
    obs_options = cast(ObsOptions, {k: v for k, v in options.items() if k.startswith("obs_")})
    fixed = track_called(track) if track else None
    if fixed:
        settings = {"obs": obs, "issues": issues, "leads": leads, "inputs": inputs, **obs_options}
        if stated := [f"`{name}=`" for name, value in settings.items() if value is not None]:
            raise InputError(f"a track fixes what {listed(stated)} would set; leave one out")
        issues, leads = fixed.issues, fixed.leads
    issues, leads = ISSUES if issues is None else issues, LEADS if leads is None else leads
    reference = _called(reference or (fixed.reference if fixed else "ar2"), given)
    if rivals is not None and not isinstance(rivals, str):
        rivals = [_called(rival, given) for rival in rivals]

    names = _rival_names(rivals, fixed.rivals if fixed else RIVALS, reference, given)
    models = {name: one for name, one in given.items() if not isinstance(one, xr.Dataset)}
    everyone = [*models.values(), *(_MODELS[name] for name in names if name in _MODELS)]
    truth, observations = track_data(fixed) if fixed else best_data(everyone, obs, obs_options)
    rules = Rules(observations, issues, lead_list(leads)[-1])

    shown = replace(observations, inputs={**observations.inputs, **(inputs or {})})
    forecasts, checks = _entered(given, replace(rules, observations=shown), code)
    if not fixed and board_averaging(list(forecasts.values())) == 1:
        note("No entrant gives a season, which takes three months in a row, so months are scored.")
        rules = replace(rules, averaging=1)
        truth = truth if obs is not None else monthly_truth(observations)
    others = _rivals(names, reference, rules, track, obs)
    board = leaderboard(
        forecasts,
        truth,
        reference=reference,
        issues=issues,
        leads=leads,
        rivals=others,
        other_index="allow" if any_index else "refuse",
    )
    if fixed:
        mark = track_checksum(truth, observations, fixed)
        board = Benchmark(board.data.assign_attrs(track=track, checksum=mark))
    return _with_checks(board, checks)


@dataclass(frozen=True)
class Rules:
    """What every model is shown, and the issues and leads that it is to forecast."""

    observations: Observations
    issues: Period

    last_lead: int
    averaging: int = 3

    def forecast(self, model: Model, refit_every: int = 12) -> xr.Dataset:
        """A model's past-only forecast, with the board's averaging if it can give that."""
        if lacking := set(required_inputs(model)) - set(self.observations.inputs):
            raise InputError(f"it needs {listed(sorted(lacking))}, which is not among these inputs")
        first, last = ("" if end is None else months.label(end) for end in months.span(self.issues))
        hindcasts = predict_all(model, self.observations, PastOnly(first, last, refit_every))
        averaging = self.averaging if self.averaging in hindcasts else min(hindcasts)
        return tabulate(hindcasts[averaging], self.observations, self.last_lead)


def _entered(
    given: Mapping[str, xr.Dataset | Model],
    rules: Rules,
    code: Mapping[str, str],
) -> tuple[dict[str, xr.Dataset], dict[str, LookAhead]]:
    """Every entrant's forecast, and the look-ahead check of each that is a user's code."""
    forecasts, checks = {}, {}
    for name, entrant in given.items():
        with running(name):
            if isinstance(entrant, xr.Dataset):
                forecasts[name] = entrant
            elif is_built_in(entrant) or isinstance(entrant, XRO | LinearInverse):
                forecasts[name] = rules.forecast(entrant)
            else:
                forecasts[name], checks[name] = checked_hindcast(
                    entrant, partial(rules.forecast, entrant), rules.observations, code.get(name)
                )
    return forecasts, checks


def _called(model: ModelLike, given: Mapping[str, object]) -> str:
    """The name of a rival or of the reference. A model of the user's must be an entrant."""
    if isinstance(model, str):
        return model
    return next((name for name, one in given.items() if one is model), model_name(model))


def _rival_names(
    asked: str | Sequence[ModelLike] | None,
    usual: tuple[str, ...],
    reference: str,
    given: Mapping[str, object],
) -> list[str]:
    """The rivals to run: those that are asked for, else the usual ones that are at hand."""
    known = [*_MODELS, *_ISSUED, "ensokit"]
    if asked is None:
        names = [name for name in usual if name != "xro" or find_spec("XRO")]
    else:
        names = separated(asked)
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"there is no rival {unknown[0]}; choose among {', '.join(known)}, "
            "or give it as an entrant"
        )
    names += [reference] if reference in known else []
    for name in given.keys() & names:
        if given[name] is not _MODELS.get(name):
            note(f"The entrant {name} takes the place of the rival of that name.")
    return [name for name in dict.fromkeys(names) if name not in given]


def _rivals(
    names: list[str], reference: str, rules: Rules, track: str | None, obs: "Input | None"
) -> dict[str, xr.Dataset]:
    """The rivals' forecasts. Any but the reference is left out if it cannot be run."""
    forecasts = {}
    for name in names:
        try:
            with collect_notes(), running(name):
                forecasts[name] = _rival(name, rules, track, obs)
        except InputError as error:
            if name == reference:
                raise
            note(f"{name} is left out: {error.problem}.")
    if "xro" in forecasts and track != "builtin":
        note("xro has only those of its ten indices that have 15 years in these inputs.")
    return forecasts


def _rival(name: str, rules: Rules, track: str | None, obs: "Input | None") -> xr.Dataset:
    """A rival's forecast, which is kept for the next run unless it rests on a user's file."""
    if name in _ISSUED:
        return inputs.forecast(name)
    if name == "ensokit":
        index = describe(rules.observations.target).index
        return past_forecasts("roni" if index and index.relative else "oni")
    if name == "xro" and not find_spec("XRO"):
        raise InputError("it takes the package XRO; pip install XRO")
    refit_every = XRO_REFIT_EVERY if name == "xro" and not track else 12
    # Cutting a grid at every issue is slow, so a rival is shown only the inputs that it reads.
    shown = {k: v for k, v in rules.observations.inputs.items() if k in all_inputs(_MODELS[name])}
    rules = replace(rules, observations=replace(rules.observations, inputs=shown))
    run = partial(rules.forecast, _MODELS[name], refit_every)
    if obs is not None:
        return run()
    release = version("XRO") if name == "xro" else ""
    key = manifest.entries(), rules.issues, rules.last_lead, rules.averaging, release
    return cached(f"benchmark-{track or 'open'}-{name}", key, run)


def _with_checks(board: Benchmark, checks: Mapping[str, LookAhead]) -> Benchmark:
    """The board with its look-ahead checks. Only a model that passed stays past-only."""
    if not checks:
        return board
    labels = {"passed": "past-only", "failed": LOOKED_AHEAD, "unclear": "unknown"}
    provenance = board.data["provenance"].to_series()
    provenance.update(pd.Series({name: labels[check.verdict] for name, check in checks.items()}))
    data = board.data.assign_coords(provenance=("forecast", np.array(provenance, str)))
    table = pd.DataFrame([{"entrant": name, **asdict(check)} for name, check in checks.items()])
    return Benchmark(data).with_tables({"look_ahead": table})


def best_data(
    models: Sequence[Model], obs: "Input | None", options: ObsOptions
) -> tuple[xr.DataArray, Observations]:
    """The index in ``obs``, or ONI. Models learn from it if it is monthly, else from the store."""
    with observation_options(options) as read:
        truth = inputs.series("oni" if obs is None else obs, **read)
    models = [*models, Persistence()]  # which lacks no input, so that only those who do are refused
    stated = describe(truth)
    if stated.averaging == 3:
        index = "roni" if stated.index and stated.index.relative else None
        return truth, as_observations(*forecast_data(models, index=index))
    return truth, as_observations(*forecast_data(models, obs=obs, **options))


def monthly_truth(observations: Observations) -> xr.DataArray:
    """The monthly anomalies that ONI is the three-month mean of."""
    target = observations.target
    return centred_anomalies(target) if describe(target).quantity == "absolute" else target


def track_data(track: Track) -> tuple[xr.DataArray, Observations]:
    """The track's ONI and inputs, whatever else the store holds."""
    if not track.is_stored:
        sst, predictors = _built_in("nino34_long")["nino34"], _built_in("oras5")
        series = xr.merge([sst, predictors[list(track.predictors)]], join="outer")
        grids = {name: _built_in(_GRIDS[name])[name].sel(lat=_TROPICS) for name in track.inputs}
        return oni(sst), as_observations(series, inputs=grids)
    stored = inputs.predictors(*track.predictors)
    truth = inputs.series("oni")
    if min(last_month(truth), last_month(stored["nino34"])) < track.last_issue:
        raise InputError("this track takes newer observations; run `ensokit data update`")
    others = {name: load(name) for name in track.inputs}
    return truth, as_observations(stored, "nino34", others)


def _built_in(name: str) -> xr.Dataset:
    return record(builtin.parts()[name].entry)


def track_checksum(truth: xr.DataArray, observations: Observations, track: Track) -> str:
    """A mark of the series that a track uses, which changes if an agency revises them."""
    last_target = track.last_issue + lead_list(track.leads)[-1]
    used = [
        select(truth, f":{months.label(last_target)}"),
        select(observations.table, f":{months.label(track.last_issue - 1)}"),
    ]
    text = " ".join(f"{value:z.6g}" for series in used for value in np.ravel(series).round(6))
    if not track.is_stored:
        text += "".join(builtin.parts()[_GRIDS[name]].sha256 for name in track.inputs)
    return hashlib.sha256(text.encode()).hexdigest()[:8]
