"""A model's hindcast from the best data at hand."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import xarray as xr

from ensokit.benchmark.look_ahead import checked_hindcast
from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import labelled
from ensokit.core.errors import InputError, note
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.forecasting.choice import (
    ModelLike,
    as_model,
    is_built_in,
    model_name,
    running,
)
from ensokit.forecasting.hindcast import check_reach, predict_all, tabulate
from ensokit.forecasting.hindcast_result import Hindcast
from ensokit.forecasting.models.consolidated import Blend, Consolidated, mean_weights
from ensokit.forecasting.models.multivariate import NOT_NEEDED, Multivariate, left_out
from ensokit.forecasting.observations import Observations, as_observations
from ensokit.forecasting.protocol import Past
from ensokit.forecasting.splits import LeaveYearsOut, PastOnly, Split
from ensokit.outlook.history import with_sources
from ensokit.workflows.ensembles import (
    AddOptions,
    added_ensembles,
    left_out_sources,
    of_observations,
    with_ensembles,
)
from ensokit.workflows.forecast_data import forecast_data
from ensokit.workflows.inputs import Input, Inputs, is_current_record

YEARS = 30  # of issues, unless the first is given


@keeps_notes
def run_hindcast(
    model: ModelLike,
    *,
    obs: "Input | None" = None,
    add: "Inputs | None" = None,
    without: str | Sequence[str] | None = None,
    issues: Period | None = None,
    index: str | None = None,
    last_lead: int | None = None,
    refit_every: int = 12,
    leave_out: int | None = None,
    members: int = 0,
    seed: int | None = None,
    **options: Unpack[AddOptions],
) -> Hindcast:
    """What ``ensokit hindcast`` gives: a model's `hindcast`, with its skill.

    Parameters
    ----------
    model
        climatology, persistence, ar1, ar2, multivariate, plume or consolidated; or your own, as
        an object, ``module:object`` or ``file.py:object``. Yours is labelled past-only if it passes
        `check_look_ahead`.
    obs
        A file or data set of a monthly Niño index, with any predictors. By default the stored data.
    add
        Ensembles with hindcasts for ``consolidated`` to blend in: files, arrays or stored names.
        ``NAME=FILE`` or a mapping names each, and files of one name are joined.
    without
        ``plume`` or ``nmme``, which otherwise join the stored Niño 3.4 if they are at hand.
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
        What ``obs`` does not say, such as ``obs_variable`` or ``obs_units``, and what an added
        ensemble does not, such as ``variable`` or ``lead_convention``.

    Examples
    --------
    >>> list(ek.run_hindcast("ar2", issues="2011:2020").tables())
    ['probabilities', 'seasonal', 'monthly', 'skill']
    """
    if seed is not None and not members:
        raise InputError("`seed=` applies only to trajectories; ask for some with `members=`")
    if leave_out is not None and refit_every != 12:
        raise InputError("`leave_out=` makes one fit for each block; leave `refit_every=` out")
    chosen, name = as_model(model), model_name(model)
    first, last = months.span(issues)
    ensembles, without = added_ensembles(add, [chosen], options), left_out_sources(without)
    data = forecast_data([chosen], obs=obs, index=index, **of_observations(options))
    if isinstance(chosen, Consolidated):
        data = with_ensembles(data, ensembles, without, is_stored=is_current_record(obs))
    observations = as_observations(*data)
    chosen = with_sources(chosen, observations)
    possible = observations.possible_issues()
    if first is None:
        end = possible[-1] if last is None else last
        january = end - end % 12 - 12 * (YEARS - 1)
        first = min(max(possible[0], january), end)
    past_only = PastOnly(
        months.label(first), None if last is None else months.label(last), refit_every
    )

    blends: list[Blend] = []  # of the last run

    def forecasts(split: Split, among: Ints) -> dict[int, xr.Dataset]:
        """By averaging: of months, of seasons or both."""
        with running(name):
            hindcasts = predict_all(chosen, observations, split, among)
        blends[:] = [one for one in hindcasts.get(1, {}).values() if isinstance(one, Blend)]
        check_reach(hindcasts[min(hindcasts)], last_lead, split)
        return {
            averaging: labelled(
                tabulate(predictions, observations, last_lead, members, seed or 0),
                provenance=split.provenance,
            )
            for averaging, predictions in hindcasts.items()
        }

    if is_built_in(chosen):
        fair = forecasts(past_only, possible)
    else:
        code = model if isinstance(model, str) else None
        run = partial(forecasts, past_only, possible)
        fair, check = checked_hindcast(chosen, run, observations, code)
        if check.verdict != "passed":
            note(f"{name} is not labelled past-only, since {check.reason}.")
            fair = {k: labelled(table, provenance="hindcast") for k, table in fair.items()}
    same_issues = months.ordinals(fair[max(fair)]["issue"].values)
    if isinstance(chosen, Multivariate | Consolidated) and len(observations.names) > 1:
        _note_predictors(observations, same_issues)
    for unused in ensembles.keys() - {source for blend in blends for source in blend.sources}:
        note(
            f"{unused} is in none of these forecasts. An issue needs its start of that month or "
            f"the one before, and {FEWEST_YEARS} earlier years of its hindcasts."
        )
    if leave_out is None:
        result = Hindcast.of(name, fair, observations)
    else:
        cross_validated = forecasts(LeaveYearsOut(leave_out), same_issues)
        result = Hindcast.of(name, cross_validated, observations, fair[max(fair)])
    return result.with_tables({"weights": mean_weights(blends)} if blends else {})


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
