"""ensokit's forecast of any issue, by the best model that the issue allows.

Every command that quotes a forecast of ensokit's, past or present, takes it from `History`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import Categories
from ensokit.core.errors import InputError
from ensokit.core.series import caption
from ensokit.forecasting.choice import ModelLike, as_model, is_built_in, model_name
from ensokit.forecasting.hindcast import each_fit, tabulate
from ensokit.forecasting.models.consolidated import Blend, Consolidated, sources_among
from ensokit.forecasting.models.multivariate import Multivariate
from ensokit.forecasting.nowcast.estimate import LONGEST_GAP
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.protocol import Forecaster, Model, Past, Prediction, required_inputs
from ensokit.forecasting.splits import PastOnly
from ensokit.forecasting.start import from_nowcast
from ensokit.indices.definitions import CPC, Definition

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_FITS_KEPT = 4  # each holds a copy of the inputs


class Issued(NamedTuple):
    """A model's ``seasons``, which are the running means of a definition, and what it knew.

    ``blend`` holds the parts of a consolidation.
    """

    model_name: str
    fitted: Forecaster
    past: Past
    seasons: Prediction
    blend: Blend | None


class History:
    """The forecasts of the first of the ``models`` that has one, at any issue.

    As in a `hindcast`, each model is fitted once a year: in January, or as soon as it has its
    inputs. So an issue's forecast does not depend on which other issues are asked for.
    """

    def __init__(
        self, models: Mapping[str, Model], observations: Observations, definition: Definition = CPC
    ) -> None:
        self.models, self.observations, self.definition = models, observations, definition
        self._possible = {name: observations.possible_issues(one) for name, one in models.items()}
        self._fit = lru_cache(_FITS_KEPT)(self._fit_of_year)

    def issued(self, issue: int) -> Issued | None:
        """The forecast of one issue, if any model has one."""
        for name, model in self.models.items():
            if issue not in self._possible[name]:
                continue
            fitted, end_of_year = self._fit(name, int(months.year(issue)))
            past = end_of_year.before(issue)
            prediction = from_nowcast(model, fitted)(past)
            if prediction is None:
                continue
            if not prediction.has_widths:
                raise InputError("an outlook needs a model that gives widths or members")
            if not is_built_in(model):  # it may have written in what it was shown
                past = end_of_year.before(issue)
            blend = prediction if isinstance(prediction, Blend) else None
            return Issued(name, fitted, past, smoothed(prediction, past, self.definition), blend)
        return None

    def first(self, issues: Iterable[int]) -> Issued | None:
        """The forecast of the first of these issues that has one."""
        return next(filter(None, map(self.issued, issues)), None)

    def requested(self, issue: str | None) -> Issued:
        """The forecast of ``issue``, or by default the newest."""
        newest = newest_issue(self.observations) if issue is None else months.ordinal(issue)
        oldest = newest - LONGEST_GAP if issue is None else newest
        issued = self.first(range(newest, oldest - 1, -1))
        if issued is None:
            raise self._lacking(newest)
        return issued

    def forecasts(self, issues: Iterable[int]) -> xr.Dataset | None:
        """Those of the issues that have a forecast, each with its ``model_name``."""
        seasons, names = {}, []
        for issued in filter(None, map(self.issued, issues)):
            seasons[issued.past.issue] = issued.seasons
            names.append(issued.model_name)
        if not seasons:
            return None
        return tabulate(seasons, self.observations).assign_coords(model_name=("issue", names))

    def like(self, issued: Issued) -> "History":
        """The history of that forecast's model and sources, and of the models that stand in.

        A source that was a month late for it is late in that calendar month of every year.
        """
        names, issue = list(self.models), issued.past.issue
        models = {name: self.models[name] for name in names[names.index(issued.model_name) :]}
        inputs = dict(self.observations.inputs)
        if issued.blend:
            models[issued.model_name] = Consolidated(tuple(issued.blend.sources))
            for name in (name for name, one in issued.blend.sources.items() if one.issue < issue):
                starts = months.ordinals(inputs[name]["issue"].values)
                inputs[name] = inputs[name].isel(issue=starts % 12 != issue % 12)
        return History(models, replace(self.observations, inputs=inputs), self.definition)

    def _fit_of_year(self, name: str, year: int) -> tuple[Forecaster, Past]:
        """A model's fit for a year, and what was public at that year's last issue."""
        fits = []
        each_fit(
            self.models[name],
            self.observations,
            PastOnly(f"{year:04}-01", f"{year:04}-12"),
            self._possible[name],
            lambda fitted, end_of_year, _: fits.append((fitted, end_of_year)),
        )
        return fits[0]

    def _lacking(self, issue: int) -> InputError:
        name, model = list(self.models.items())[-1]
        allowed = np.setdiff1d(self._possible[name], [issue])
        if not required_inputs(model):  # only others' forecasts can bridge unmeasured months
            allowed = allowed[allowed <= self.observations.last_read + 1]
        return InputError(
            f"there is no outlook for {months.label(issue)} by {name} from "
            f"{caption(self.observations.target)}. It needs the month before the issue, and the "
            f"data allow {months.describe(allowed) or 'no issue'} at most; choose another `issue=` "
            "or `model=`, or bring newer data with `ensokit data update`"
        )


def choices(model: ModelLike | None, observations: Observations) -> dict[str, Model]:
    """The models to try, by name, the best first."""
    if model is not None:
        return {model_name(model): with_sources(as_model(model), observations)}
    blend = with_sources(Consolidated(), observations)
    has_sources = sources_among(observations.inputs, observations.descriptions[0].index)
    return {model_name(one): one for one in [blend, Multivariate()][0 if has_sources else 1 :]}


def with_sources(model: Model, observations: Observations) -> Model:
    """A model as it is, except that a plain `Consolidated` takes every source at hand."""
    sources = sources_among(observations.inputs, observations.descriptions[0].index)
    is_plain = isinstance(model, Consolidated) and model == Consolidated()
    return Consolidated(sources) if is_plain and sources else model


def newest_issue(observations: Observations) -> int:
    """The month after the last reading, or that of a later plume that it can be bridged to."""
    forecasts = [data for data in observations.inputs.values() if "issue" in data.dims]
    issued_last = [months.ordinal(data["issue"].values.max()) for data in forecasts]
    fresh = observations.last_read + 1
    return max([fresh, *(issue for issue in issued_last if issue <= fresh + LONGEST_GAP)])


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
