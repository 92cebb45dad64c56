"""Whether a model's forecast depends on anything later than its issue."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.benchmark import wording
from ensokit.benchmark.copies import (
    YEARS_EARLIER,
    Change,
    changed_copy,
    changed_readers,
    redated,
    with_other_future,
    with_other_values,
)
from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import collect_notes
from ensokit.core.series import SeriesLike, last_month
from ensokit.forecasting.hindcast import predict
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Inputs, Model
from ensokit.forecasting.splits import PastOnly

ISSUES = 4  # that are checked
TOLERANCE = 1e-5  # in the units of the index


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
    model: Model,
    observed: "SeriesLike | xr.Dataset",
    *,
    issues: str | None = None,
    inputs: Inputs | None = None,
    target: str | None = None,
) -> LookAhead:
    """Change the future, and see whether a model's forecast changes.

    At four issues, the months from the issue on are changed in the observations, in the dated
    arrays and copies of the index that the model holds, and in what ensokit's readers give it.
    If the forecast moves, the check has ``failed``. The verdict is ``unclear`` if the model is
    random, if its forecast depends on the dates, or if it uses labelled data or a scikit-learn
    estimator that were prepared outside ``fit``.

    It cannot see plain numbers that were learnt beforehand from later years, as a network's weights
    or a choice of settings are, nor a file that ``fit`` reads by other means and trains on whole.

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
    possible = observations.possible_issues(model)
    return look_ahead(model, observations, possible[months.within(possible, issues)])


def look_ahead(
    model: Model,
    observations: Observations,
    issues: Ints,
    remake: Callable[[], Model] | None = None,
) -> LookAhead:
    """`check_look_ahead` at a few of the ``issues``, spread evenly.

    ``remake`` runs again the code that made the model, which shows what that code learnt.
    """
    observations = replace(observations, readings={})  # which could not be given other dates
    issues = issues[issues < last_month(observations.target)]  # a later one has no future
    middles = (np.arange(ISSUES) + 0.5) / ISSUES * issues.size
    chosen = np.unique(issues[middles.astype(int)]).tolist() if issues.size else []
    try:
        found = [_check(model, observations, issue) for issue in chosen]
        if remake and chosen:
            found.append(_check_making(remake, observations, chosen[0]))
    except Exception as error:  # such as an object that cannot be copied
        return LookAhead("unclear", wording.not_copied(error))
    made = [one for one in found if one is not None]
    if not made:
        return LookAhead("unclear", wording.NO_FORECAST)
    return min(made, key=lambda one: ("failed", "unclear", "passed").index(one.verdict))


def _check(model: Model, observations: Observations, issue: int) -> LookAhead | None:
    """The check at one issue; None if the model has no forecast there."""
    other_future = _other_future(observations, issue)

    def run(change: Change, shown: Observations, at: int = issue) -> Floats | None:
        with changed_copy(model, change) as copy:  # so that every run starts from one state
            return _forecast(copy, shown, at)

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
    if is_moved(with_other_values, observations):
        return LookAhead("unclear", wording.PREPARED)
    if is_moved(_same, _changed(observations, redated), issue - 12 * YEARS_EARLIER):
        return LookAhead("unclear", wording.READS_DATES)
    return LookAhead("passed", wording.PASSED)


def _check_making(
    remake: Callable[[], Model], observations: Observations, issue: int
) -> LookAhead | None:
    """A failure if the model is another when its code reads another future; else None."""
    has_read = False

    def other_future(data: object) -> object:
        nonlocal has_read
        has_read = True
        return _other_future(observations, issue)(data)

    with changed_readers(other_future):
        other = remake()
    if not has_read:
        return None
    # The true data are read last, in case the code saves what it makes.
    usual, again = (_forecast(remake(), observations, issue) for _ in range(2))
    if usual is None or _distance(usual, again) > TOLERANCE:
        return None
    moved = _distance(usual, _forecast(other, observations, issue))
    return LookAhead("failed", wording.saw_future(issue, moved)) if moved > TOLERANCE else None


def _other_future(observations: Observations, issue: int) -> Change:
    index = pd.Series(observations.table.values[:, 0], observations.time).loc[: issue - 1]
    return partial(with_other_future, issue=issue, index=index.to_numpy())


def _same(value: object) -> object:
    return value


def _forecast(model: Model, observations: Observations, issue: int) -> Floats | None:
    """The mean and the widths of the forecast from a fit at that very issue."""
    with collect_notes():
        made = predict(model, observations, PastOnly(months.label(issue)), np.array([issue]))
    if not made:
        return None
    prediction = made[min(made)][issue]
    return np.array([prediction.mean, prediction.sd])


def _distance(usual: Floats | None, other: Floats | None) -> float:
    if usual is None or other is None or other.shape != usual.shape:
        return np.inf
    return float(np.abs(other - usual).max())


def _changed(observations: Observations, change: Change) -> Observations:
    inputs = {name: change(data) for name, data in observations.inputs.items()}
    return replace(observations, table=change(observations.table), inputs=inputs)
