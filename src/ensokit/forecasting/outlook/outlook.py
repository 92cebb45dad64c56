"""One issue's forecast, what follows from it, and how far to trust it."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints, Seed
from ensokit.core.categories import ENSO, STRENGTH
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast
from ensokit.core.result import Result
from ensokit.core.series import SeriesLike, describe, select
from ensokit.forecasting import models
from ensokit.forecasting.hindcast import description, possible_issues
from ensokit.forecasting.models.multivariate import LONGEST_DELAY
from ensokit.forecasting.outlook import words
from ensokit.forecasting.outlook.analogues import analogues
from ensokit.forecasting.outlook.events import LEVELS, events
from ensokit.forecasting.outlook.tables import forecast_table, other_tables
from ensokit.forecasting.outlook.track_record import track_record
from ensokit.forecasting.protocol import Inputs, Model, Past, Prediction
from ensokit.forecasting.record import Record, as_record
from ensokit.indices.episodes import SEASONS_IN_EPISODE

LAST_LEAD = 17
LONGEST_GAP = 6  # months by which the observations may trail a forecast from the plume
HISTORY = 48  # seasons kept, enough to hold the longest episode
MEMBERS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Result):
    """A seasonal forecast from one issue, with the events that it implies and its track record.

    On ``lead``: ``mean``, ``sd``, ``quantile (level)``, ``probability (category)``,
    ``strength_probability (strength)``, and the last outlook's ``previous_mean`` and
    ``previous_probability`` for the same seasons. ``history (time)`` is the observed index. The
    other variables are those of `events`, `analogues` and `track_record`.
    """

    @property
    def issue(self) -> int:
        """The ordinal of the issue month."""
        return months.ordinal(self.data.attrs["issue"])

    @property
    def is_current(self) -> bool:
        """Whether it is this month's outlook or last month's, with all its observations."""
        return months.today() - self.issue <= 1 and not self.data.attrs["late"]

    def forecast(self, *, strengths: bool = False) -> xr.Dataset:
        """The outlook as a forecast with one issue, of three phases or nine ``strengths``."""
        nine = self.data["strength_probability"].rename(strength="category")
        chances = nine if strengths else self.data["probability"]
        data = self.data[["mean", "sd"]].assign(probability=chances).drop_attrs()
        keys = ("target_index", "averaging", "quantity", "units", "provenance")
        said = {key: self.data.attrs[key] for key in keys if key in self.data.attrs}
        issued = data.expand_dims(issue=months.stamps([self.issue]))
        return as_forecast(issued, source="ensokit outlook", **said)

    def findings(self) -> dict[str, str]:
        """Plain sentences, each where there is something to say.

        The keys are ``status``, ``state``, ``outlook``, ``events``, ``change``, ``analogues``,
        ``trust`` and ``method``.
        """
        return words.findings(self.data)

    def summary(self) -> str:
        return "\n".join(self.findings().values())

    def tables(self) -> dict[str, pd.DataFrame]:
        """``probabilities``, ``strength``, ``events``, ``analogues`` and, if known, ``skill``."""
        return {
            "probabilities": forecast_table(self.forecast(), "probability", "mean", "sd"),
            "strength": forecast_table(self.forecast(strengths=True), "probability"),
            **other_tables(self.data),
        }

    def to_pandas(self) -> pd.DataFrame:
        return self.tables()["probabilities"]


def outlook(
    observed: "SeriesLike | xr.Dataset",
    *,
    issue: str | None = None,
    inputs: Inputs | None = None,
    target: str | None = None,
    model: Model | str | None = None,
    seed: Seed = 0,
) -> Outlook:
    """The outlook for the month ``issue``, by default the newest that the data allow.

    ``observed``, ``inputs`` and ``target`` are as for `hindcast`, and nothing that was not public
    at the issue is used. The ``model`` is by default `Consolidated` if the inputs hold that
    month's plume, else `Multivariate`.
    """
    record = as_record(observed, target, inputs)
    record.require_phases()
    if model is None:
        usable = [
            k for k in models.BEST_FIRST if set(models.needs(models.named(k))) <= set(record.inputs)
        ]
        choices = {name: models.named(name) for name in usable}
    elif isinstance(model, str):
        choices = {model: models.named(model)}
    else:
        choices = {type(model).__name__: model}
    issues = possible_issues(record)
    issues = issues[issues <= months.ordinal(record.target["time"].values[-1]) + 1 + LONGEST_GAP]
    wanted = issues[: -LONGEST_GAP - 2 : -1] if issue is None else [months.ordinal(issue)]
    found = (_issued(choices, record, int(month)) for month in wanted if month in issues)
    if not (first := next(filter(None, found), None)):
        raise InputError(
            f"there is no outlook for {months.label(wanted[0])} from {describe(record.target)}: "
            f"{' or '.join(choices)} needs ten years of data, up to the month before the issue. "
            "Choose another issue, or bring newer data with `ensokit data update`"
        )
    name, past, prediction = first
    if np.isnan(past.seasons[-12:]).all():
        raise InputError("an outlook starts from a whole season in the last year; fill the gaps")
    leads = prediction.leads[(prediction.leads >= 0) & (prediction.leads <= LAST_LEAD)]
    earlier = (_issued(choices, record, past.issue - back) for back in (1, 2, 3))
    before = next(filter(None, earlier), None)
    parts = [
        _seasons(prediction, past).sel(lead=leads),
        _previous(*before, past.issue, leads) if before else None,
        events(*_trajectories(prediction, past, seed), past.issue),
        analogues(past, leads),
        track_record(choices[name], record, past, leads),
    ]
    data = xr.merge(
        [part for part in parts if part is not None],
        join="exact",
        compat="no_conflicts",
        combine_attrs="no_conflicts",
    )
    known = select(record.target, f":{months.label(past.issue - 1)}")
    return Outlook(
        data.assign_attrs(
            description(record, 3),
            source="ensokit outlook",
            issue=months.label(past.issue),
            newest=int(issue is None),
            late=int(past.late[0]),
            model=name,
            observations=describe(known),
            other_data=_other_data(choices[name], past),
        )
    )


def _issued(
    choices: dict[str, Model], record: Record, issue: int
) -> tuple[str, Past, Prediction] | None:
    """The first of the models that has a forecast at the issue, its view and its seasons."""
    past = record.as_of(issue)
    for name, model in choices.items():
        if not models.has_inputs(model, past):
            continue
        if (prediction := model.fit(past.before(issue))(past.before(issue))) is not None:
            seasons = prediction.seasonal(past)
            if seasons.leads[-1] < SEASONS_IN_EPISODE:
                raise InputError(f"an outlook needs seasons to lead {SEASONS_IN_EPISODE} at least")
            return name, past, seasons
    return None


def _seasons(prediction: Prediction, past: Past) -> xr.Dataset:
    if prediction.members is None:
        scores = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
        quantiles = prediction.mean[:, None] + prediction.sd[:, None] * scores
    else:
        quantiles = np.quantile(prediction.members, LEVELS, 0).T
    return xr.Dataset(
        {
            "mean": ("lead", prediction.mean),
            "sd": ("lead", prediction.sd),
            "quantile": (("lead", "level"), quantiles),
            "probability": (("lead", "category"), prediction.probabilities(ENSO)),
            "strength_probability": (("lead", "strength"), prediction.probabilities(STRENGTH)),
            "history": ("time", past.seasons[-HISTORY:]),
        },
        {
            "lead": prediction.leads,
            "level": list(LEVELS),
            "category": list(ENSO.names),
            "strength": list(STRENGTH.names),
            "time": months.stamps(past.time[-HISTORY:]),
        },
    )


def _previous(name: str, past: Past, prediction: Prediction, issue: int, leads: Ints) -> xr.Dataset:
    return xr.Dataset(
        {
            "previous_mean": ("lead", prediction.mean),
            "previous_probability": (("lead", "category"), prediction.probabilities(ENSO)),
        },
        {"lead": prediction.leads + past.issue - issue},
        {"previous_model": name, "previous_issue": months.label(past.issue)},
    ).reindex(lead=leads)


def _trajectories(prediction: Prediction, past: Past, seed: Seed) -> tuple[Floats, Ints]:
    """Observed seasons joined to sampled ones, by a straight line across any that are neither."""
    sampled = prediction.sample(MEMBERS, np.random.default_rng(seed))
    start = past.issue + prediction.first_lead
    seen = ~np.isnan(past.seasons) & (past.time < start)
    end = int(np.flatnonzero(seen)[-1]) + 1
    history, gap = past.seasons[max(end - HISTORY, 0) : end], start - past.time[end - 1]
    bridge = history[-1] + (sampled[:, :1] - history[-1]) * np.arange(1, gap) / gap
    paths = np.hstack([np.broadcast_to(history, (MEMBERS, history.size)), bridge, sampled])
    return paths, past.issue + prediction.leads[-1] - np.arange(paths.shape[1])[::-1]


def _other_data(model: Model, past: Past) -> str:
    """The inputs and other series that the model had, each series with its last month."""
    held = [name for name in models.uses(model) if name in past.inputs]
    last = past.issue - 1 - past.late
    fresh = past.late <= past.late[0] + LONGEST_DELAY
    names = np.array(past.names)[1:]
    by_month = [
        f"{', '.join(names[(last == month)[1:]])} to {months.label(month)}"
        for month in np.unique(last[1:][fresh[1:]])[::-1]
    ]
    return "; ".join(held + by_month)
