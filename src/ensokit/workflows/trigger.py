"""Replay a trigger on a forecast from files or the store, as ``ensokit trigger`` does."""

from typing import Unpack

from ensokit.core.errors import InputError, note
from ensokit.core.leads import Leads
from ensokit.core.months import Period
from ensokit.core.options import InputOptions, file_options
from ensokit.core.result import keeps_notes
from ensokit.core.words import listed
from ensokit.triggers.decisions import COST_LOSS
from ensokit.triggers.thresholds import ShortRecordError, recommend_threshold
from ensokit.triggers.trigger import Trigger, trigger
from ensokit.triggers.yearly import YearlyTrigger, yearly_trigger
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs
from ensokit.workflows.verify import index_request, observations

USUAL_PROBABILITY = 0.6


@keeps_notes
def run_trigger(
    *forecast: Inputs,
    obs: "Input | None" = None,
    event: str = "el_nino",
    probability: float | None = None,
    season: str | None = None,
    issue_months: str | None = None,
    return_period: float | None = None,
    cost_loss: float = COST_LOSS,
    model: str | None = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    any_index: bool = False,
    **options: Unpack[InputOptions],
) -> Trigger | YearlyTrigger:
    r"""A trigger's record and its recommended threshold, as ``ensokit trigger`` gives them.

    Parameters
    ----------
    *forecast
        A file, a stored name, an array or a table. Files given as
        ``NAME=FILE`` under one name are joined.
    obs, any_index
        As in `run_verify`.
    event, probability, issues, leads
        As in `trigger`. The probability is 0.6 unless it or a return period is given.
    season, issue_months, return_period
        With a season there is one decision a year, as in `yearly_trigger`.
    cost_loss
        The cost of acting over the loss that it prevents.
    model
        The model to take from a file of several.
    **options
        What the files do not say, such as ``averaging=1`` or ``obs_index="oni"``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "mine.csv")
    ...     _ = file.write_text("issue,target,la_nina,neutral,el_nino\n2015-06,2015-11,0,0.2,0.8")
    ...     ek.run_trigger(file).counts()["hits"].item()
    1
    """
    given = inputs.forecasts(forecast, **file_options(options))
    if len(given) != 1:
        raise InputError("a trigger takes one forecast; join files as NAME=FILE NAME=FILE")
    (chosen,) = given.values()
    if model is not None:
        models = list(chosen.indexes.get("model", ()))
        if model not in models:
            raise InputError(f"`model={model}`: the forecast has {listed(models) or 'no models'}")
        chosen = chosen.sel(model=[model])
    observed = observations(given, obs, issues, options)
    chance = USUAL_PROBABILITY if probability is None else probability
    if season is not None:
        return yearly_trigger(
            chosen,
            observed,
            season=season,
            event=event,
            probability=chance if return_period is None else probability,
            return_period=return_period,
            issue_months=issue_months,
            leads=leads,
            cost_loss=cost_loss,
            issues=issues,
            other_index=index_request(any_index, obs),
        )
    if issue_months is not None or return_period is not None:
        raise InputError("`issue_months=` and `return_period=` need a target, as `season='DJF'`")
    record = trigger(
        chosen,
        observed,
        event=event,
        probability=chance,
        issues=issues,
        leads=leads,
        other_index=index_request(any_index, obs),
    )
    record = Trigger(record.data.assign_attrs(cost_loss=cost_loss))
    try:
        return record.with_tables({"thresholds": recommend_threshold(record, cost_loss=cost_loss)})
    except ShortRecordError as reason:
        note(f"No recommendation: {reason}.")
        return record
