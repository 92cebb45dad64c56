"""Whether a model's forecast depends on anything later than its issue."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.benchmark import wording
from ensokit.benchmark.copies import (
    YEARS_EARLIER,
    Change,
    changed_copy,
    compiled_readers,
    redated,
    snapshot,
    with_other_future,
    with_other_values,
)
from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import collect_notes
from ensokit.core.months import Period
from ensokit.core.series import SeriesLike, last_month
from ensokit.core.watching import watching
from ensokit.forecasting.choice import ModelLike, as_model, object_name, run_again
from ensokit.forecasting.hindcast import predict
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Inputs, Model
from ensokit.forecasting.splits import PastOnly

ISSUES = 4  # that are checked
TOLERANCE = 1e-5  # in the units of the index

Forecasts = TypeVar("Forecasts", xr.Dataset, dict[int, xr.Dataset])


@dataclass(frozen=True)
class LookAhead:
    """The ``verdict`` of `check_look_ahead`, and its ``reason`` in words.

    Examples
    --------
    >>> ek.check_look_ahead(ek.Persistence(), ek.load("oras5"), issues="2015-06").verdict
    'passed'
    """

    verdict: Literal["passed", "failed", "unclear"]
    reason: str


def check_look_ahead(
    model: ModelLike,
    observed: "SeriesLike | xr.Dataset",
    *,
    issues: Period | None = None,
    inputs: Inputs | None = None,
    target: str | None = None,
) -> LookAhead:
    """Change the future, and see whether a model's forecast changes.

    At four issues, the months from the issue on are changed in the observations, in the dated
    arrays and copies of the index that the model holds, and in what ensokit's readers give it.
    If the forecast moves, the check has ``failed``. The verdict is ``unclear`` if the model is
    random, if it opens data of its own, if its forecast depends on the dates, or if it uses
    data, a large array or a scikit-learn estimator that were prepared outside ``fit``.

    It cannot see a few numbers or settings that were learnt beforehand from later years.

    Parameters
    ----------
    model, observed, inputs, target
        As in `hindcast`.
    issues
        The range of the issues, such as ``1995:2019``.

    Examples
    --------
    >>> sst = ek.load("oras5")["nino34"]
    >>> class Cheat:
    ...     def fit(self, past):
    ...         return lambda now: ek.Prediction(sst.values[len(now.values) :][:6])
    >>> ek.check_look_ahead(Cheat(), sst, issues="2015-06").verdict
    'failed'
    """
    observations = as_observations(observed, target, inputs)
    chosen = as_model(model)
    possible = observations.possible_issues(chosen)
    code = model if isinstance(model, str) and object_name(model) else None
    return look_ahead(chosen, observations, possible[months.within(possible, issues)], code)


def checked_hindcast(
    model: Model, run: Callable[[], Forecasts], observations: Observations, code: str | None
) -> tuple[Forecasts, LookAhead]:
    """What ``run`` forecasts with a user's model, and the check at the same issues.

    The run itself is watched too, since a model may read a file once and keep what it held.
    """
    unfitted = snapshot(model)
    with watching() as opened:
        forecasts = run()
    first = forecasts if isinstance(forecasts, xr.Dataset) else forecasts[min(forecasts)]
    issues = months.ordinals(first["issue"].values)
    return forecasts, look_ahead(unfitted, observations, issues, code, opened)


def look_ahead(
    model: Model,
    observations: Observations,
    issues: Ints,
    code: str | None = None,
    opened: Sequence[str] = (),
) -> LookAhead:
    """`check_look_ahead` at a few of the ``issues``, spread evenly.

    ``code`` is the place of the code that made the model. It is run again, which shows what it
    learnt. ``opened`` names data that the model is already known to open.
    """
    observations = replace(observations, readings={})  # which could not be given other dates
    issues = issues[issues < last_month(observations.target)]  # a later one has no future
    middles = (np.arange(ISSUES) + 0.5) / ISSUES * issues.size
    chosen = np.unique(issues[middles.astype(int)]).tolist() if issues.size else []
    try:
        found = [_check(model, observations, issue) for issue in chosen]
        if code and chosen:
            found.append(_check_making(code, observations, chosen[0]))
        opened = [*opened, *compiled_readers(model)]
    except Exception as error:  # such as an object that cannot be copied
        return LookAhead("unclear", wording.not_copied(error))
    checks = [one for one in found if one is not None]
    if not checks:
        return LookAhead("unclear", wording.NO_FORECAST)
    checks += [LookAhead("unclear", wording.opens(name)) for name in opened[:1]]
    return min(checks, key=lambda one: ("failed", "unclear", "passed").index(one.verdict))


def _check(model: Model, observations: Observations, issue: int) -> LookAhead | None:
    """The check at one issue; None if the model has no forecast there."""
    other_future = _other_future(observations, issue)
    opened: list[str] = []

    def run(change: Change, shown: Observations, at: int = issue) -> Floats | None:
        copy = changed_copy(model, change)  # so that every run starts from one state
        with watching(None if change is _same else change) as seen:
            forecast = _forecast(copy, shown, at)
        opened.extend(seen)
        return forecast

    def is_moved(change: Change, shown: Observations, at: int = issue) -> bool:
        try:
            return _distance(usual, run(change, shown, at)) > TOLERANCE
        except Exception:  # as when its own data lack those dates
            return True

    usual = run(_same, observations)
    if usual is None:
        return None
    if is_moved(_same, observations):
        return LookAhead("unclear", wording.RANDOM)
    moved = _distance(usual, run(other_future, _changed(observations, other_future)))
    if moved > TOLERANCE:
        return LookAhead("failed", wording.saw_future(issue, moved))
    if opened:
        return LookAhead("unclear", wording.opens(opened[0]))
    if is_moved(with_other_values, observations):
        return LookAhead("unclear", wording.PREPARED)
    if is_moved(_same, _changed(observations, redated), issue - 12 * YEARS_EARLIER):
        return LookAhead("unclear", wording.READS_DATES)
    return LookAhead("passed", wording.PASSED)


def _check_making(code: str, observations: Observations, issue: int) -> LookAhead | None:
    """Run the model's code again, with another future in what ensokit's readers give it.

    None if that makes no difference, and the code opens no data in any other way.
    """
    has_read = False

    def other_future(data: object) -> object:
        nonlocal has_read
        has_read = True
        return _other_future(observations, issue)(data)

    with watching(other_future) as opened:
        other = run_again(code)
    if has_read:
        # The true data are read last, in case the code saves what it makes.
        usual, again = (_forecast(run_again(code), observations, issue) for _ in range(2))
        moved = _distance(usual, _forecast(other, observations, issue))
        if usual is not None and _distance(usual, again) <= TOLERANCE < moved:
            return LookAhead("failed", wording.saw_future(issue, moved))
    return LookAhead("unclear", wording.opens(opened[0])) if opened else None


def _other_future(observations: Observations, issue: int) -> Change:
    index = pd.Series(observations.table.values[:, 0], observations.time).loc[: issue - 1]
    return partial(with_other_future, issue=issue, index=index.to_numpy())


def _same(value: object) -> object:
    return value


def _forecast(model: Model, observations: Observations, issue: int) -> Floats | None:
    """The mean and the widths of the forecast from a fit at that very issue."""
    with collect_notes():
        hindcasts = predict(model, observations, PastOnly(months.label(issue)), np.array([issue]))
    if not hindcasts:
        return None
    prediction = hindcasts[min(hindcasts)][issue]
    return np.array([prediction.mean, prediction.sd])


def _distance(usual: Floats | None, other: Floats | None) -> float:
    if usual is None or other is None or other.shape != usual.shape:
        return np.inf
    return float(np.abs(other - usual).max())


def _changed(observations: Observations, change: Change) -> Observations:
    inputs = {name: change(data) for name, data in observations.inputs.items()}
    return replace(observations, table=change(observations.table), inputs=inputs)
