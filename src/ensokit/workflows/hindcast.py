"""A model's hindcast from the best data at hand."""

from functools import partial
from typing import Unpack

import xarray as xr

from ensokit.benchmark.copies import snapshot
from ensokit.benchmark.look_ahead import look_ahead
from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import labelled
from ensokit.core.errors import InputError, note
from ensokit.core.options import ObsOptions
from ensokit.core.result import keeps_notes
from ensokit.forecasting.hindcast import check_reach, predict_all, tabulate
from ensokit.forecasting.hindcast_result import Hindcast
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.models.multivariate import NOT_NEEDED, Multivariate, left_out
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Past
from ensokit.forecasting.splits import LeaveYearsOut, PastOnly, Split
from ensokit.io.files import FilePath
from ensokit.workflows.entrants import made_again, model_called, object_name, running
from ensokit.workflows.forecast_data import forecast_data

YEARS = 30  # of issues, unless the first is given


@keeps_notes
def run_hindcast(
    model: str,
    *,
    obs: FilePath | None = None,
    issues: str | None = None,
    index: str | None = None,
    last_lead: int | None = None,
    refit_every: int = 12,
    leave_out: int | None = None,
    members: int = 0,
    seed: int | None = None,
    **options: Unpack[ObsOptions],
) -> Hindcast:
    """What ``ensokit hindcast`` gives: a model's `hindcast`, with its skill.

    Parameters
    ----------
    model
        climatology, persistence, ar1, ar2, multivariate, plume or consolidated; or your own, as
        ``module:object`` or ``file.py:object``. Yours is labelled past-only if it passes
        `check_look_ahead`.
    obs
        A file or data set of a monthly Niño index, with any predictors. By default the stored data.
    issues
        Issue months, as ``2013-08:2025-04``. By default the last 30 years.
    index
        ``oni`` or ``roni``. By default ONI, or the index in ``obs``.
    last_lead
        The longest lead, which the model must reach. By default 17, or the model's last if earlier.
    refit_every
        Months between fits.
    leave_out
        Fit to all but this many issue years, later ones too, and show how much that flatters.
    members, seed
        How many trajectories to draw, and their seed, by default 0.
    **options
        What ``obs`` does not say, such as ``obs_variable`` or ``obs_units``.

    Examples
    --------
    >>> list(ek.run_hindcast("ar2", issues="2011:2020").tables())
    ['probabilities', 'seasonal', 'monthly', 'skill']
    """
    if seed is not None and not members:
        raise InputError("`seed=` applies only to trajectories; ask for some with `members=`")
    if leave_out is not None and refit_every != 12:
        raise InputError("`leave_out=` makes one fit for each block; leave `refit_every=` out")
    chosen = model_called(model)
    first, last = months.span(issues or ":")
    data = forecast_data([chosen], obs=obs, index=index, issue=last, **options)
    observations = as_observations(*data)
    possible = observations.possible_issues()
    if first is None:
        end = possible[-1] if last is None else last
        january = end - end % 12 - 12 * (YEARS - 1)
        first = min(max(possible[0], january), end)
    past_only = PastOnly(
        months.label(first), None if last is None else months.label(last), refit_every
    )

    def forecasts(split: Split, among: Ints) -> dict[int, xr.Dataset]:
        with running(model):
            made = predict_all(chosen, observations, split, among)
        check_reach(made[min(made)], last_lead, split)
        tables = {k: tabulate(made[k], observations, last_lead, members, seed or 0) for k in made}
        return {k: labelled(table, provenance=split.provenance) for k, table in tables.items()}

    unfitted = snapshot(chosen) if object_name(model) else None
    fair = forecasts(past_only, possible)
    if unfitted is not None:
        made = months.ordinals(fair[min(fair)]["issue"].values)
        check = look_ahead(unfitted, observations, made, partial(made_again, model))
        if check.verdict != "passed":
            note(f"{model} is not labelled past-only, since {check.reason}.")
            fair = {k: labelled(table, provenance="hindcast") for k, table in fair.items()}
    same_issues = months.ordinals(fair[3]["issue"].values)
    if isinstance(chosen, Multivariate | Consolidated) and len(observations.names) > 1:
        _note_predictors(observations, same_issues)
    if leave_out is None:
        return Hindcast.of(model, fair, observations)
    return Hindcast.of(
        model, forecasts(LeaveYearsOut(leave_out), same_issues), observations, fair[3]
    )


def _note_predictors(observations: Observations, issues: Ints) -> None:
    """Name the predictors at the last issue, and those at the first if they differ."""
    first, last = (_predictors(observations.as_of(issue)) for issue in issues[[0, -1]].tolist())
    if first != last:
        note(f"At the first issue the predictors are {first}.")
    note(f"At the last issue the predictors are {last}.")


def _predictors(past: Past) -> str:
    reasons = left_out(past)
    used = ", ".join(name for name in past.names[1:] if name not in reasons) or "the index alone"
    lost = ", ".join(name for name, reason in reasons.items() if reason != NOT_NEEDED)
    return f"{used}. Too late or too short: {lost}" if lost else used
