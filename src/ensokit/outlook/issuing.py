"""The forecast of one issue, by the best model that has one, of the index that is defined."""

from collections.abc import Iterable, Mapping
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import Categories
from ensokit.core.errors import InputError
from ensokit.core.series import caption
from ensokit.forecasting.models import BEST_FIRST, named
from ensokit.forecasting.nowcast.estimate import LONGEST_GAP
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.protocol import Model, Past, Prediction, required_inputs
from ensokit.forecasting.start import from_nowcast
from ensokit.indices.definitions import Definition

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


class Issued(NamedTuple):
    """A model's ``seasons``, which are the running means of a definition, and what it knew."""

    model_name: str
    past: Past
    seasons: Prediction


def choices(model: Model | str | None, observations: Observations) -> dict[str, Model]:
    """The models to try, by name, the best first. The plume is of Niño 3.4 alone."""
    if isinstance(model, str):
        return {model: named(model)}
    if model is not None:
        return {type(model).__name__: model}
    index = observations.descriptions[0].index
    at_hand = set(observations.inputs) if index and index.region == "nino34" else set()
    best = {name: named(name) for name in BEST_FIRST}
    return {name: one for name, one in best.items() if set(required_inputs(one)) <= at_hand}


def newest_issue(observations: Observations) -> int:
    """The month after the last reading, or that of a later plume."""
    forecasts = [data for data in observations.inputs.values() if "issue" in data.dims]
    issued_last = [months.ordinal(data["issue"].values.max()) for data in forecasts]
    fresh = observations.last_read + 1
    return min(max([fresh, *issued_last]), fresh + LONGEST_GAP)


def requested(
    models: Mapping[str, Model],
    observations: Observations,
    issue: str | None,
    definition: Definition,
) -> Issued:
    """The forecast of ``issue``, or by default the newest."""
    if issue is None:
        newest = newest_issue(observations)
        wanted = range(newest, newest - LONGEST_GAP - 1, -1)
    else:
        wanted = range(months.ordinal(issue), months.ordinal(issue) + 1)
    issued = first_issued(models, observations, wanted, definition)
    if issued is None:
        name, model = list(models.items())[-1]
        allowed = months.describe(observations.possible_issues(model)) or "none"
        raise InputError(
            f"there is no outlook for {months.label(wanted[0])} by {name} from "
            f"{caption(observations.target)}. It needs the month before the issue, and the data "
            f"allow {allowed} at most; choose another `issue=` or `model=`, or bring newer data "
            "with `ensokit data update`"
        )
    return issued


def first_issued(
    models: Mapping[str, Model],
    observations: Observations,
    issues: Iterable[int],
    definition: Definition,
) -> Issued | None:
    """The first of the issues at which a model has a forecast, by the first such model."""
    for issue, (name, model) in product(issues, models.items()):
        if issue not in observations.possible_issues(model):
            continue
        past = observations.as_of(issue)
        prediction = from_nowcast(model, model.fit(past.before(issue)))(past.before(issue))
        if prediction is not None:
            if not prediction.has_widths:
                raise InputError("an outlook needs a model that gives widths or members")
            return Issued(name, past, smoothed(prediction, past, definition))
    return None


def smoothed(prediction: Prediction, past: Past, definition: Definition) -> Prediction:
    """A definition's running means. The first of them join observed months to forecast ones."""
    if definition.smoothing == 3:
        return prediction.seasonal(past)
    if prediction.averaging == 3:
        raise InputError("this model forecasts only three-month means; choose another `model=`")
    start = past.issue + prediction.first_lead
    observed = past.values[past.time < start, 0] if start <= past.issue else np.empty(0)
    return prediction.smoothed(observed, definition.smoothing)


def by_lead(issued: Issued, categories: Categories, issue: int) -> xr.Dataset:
    """The ``mean``, ``sd``, ``quantile`` and ``probability`` of seasons, by lead from ``issue``."""
    seasons = issued.seasons
    if seasons.members is None:
        scores = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
        quantiles = seasons.mean[:, None] + seasons.sd[:, None] * scores
    else:
        quantiles = np.quantile(seasons.members, LEVELS, 0).T
    return xr.Dataset(
        {
            "mean": ("lead", seasons.mean),
            "sd": ("lead", seasons.sd),
            "quantile": (("lead", "level"), quantiles),
            "probability": (("lead", "category"), seasons.probabilities(categories)),
        },
        {
            "lead": seasons.leads + issued.past.issue - issue,
            "level": list(LEVELS),
            "category": list(categories.names),
        },
    )
