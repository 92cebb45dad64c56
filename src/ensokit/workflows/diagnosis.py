"""The diagnosis and the correction of a model's hindcasts."""

from dataclasses import replace
from typing import Any, Unpack

import xarray as xr

from ensokit.core.arrays import Labelled
from ensokit.core.description import describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError, note
from ensokit.core.leads import Leads
from ensokit.core.months import Period
from ensokit.core.options import InputOptions, ReadOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import index_name, select
from ensokit.diagnosis.correct import correct, fit_correction
from ensokit.diagnosis.correction import Correction
from ensokit.diagnosis.diagnose import diagnose
from ensokit.diagnosis.fidelity import Fidelity
from ensokit.diagnosis.skill import hindcast_cases, skill_tables
from ensokit.ensembles.members import Ensemble, is_issued
from ensokit.forecasting.hindcast_result import forecast_table
from ensokit.forecasting.splits import LeaveYearsOut, PastOnly, Split
from ensokit.io.declarations import read_each
from ensokit.io.ensembles import join_models
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs


@keeps_notes
def run_diagnose(
    ensemble: Inputs,
    *,
    obs: "Input | None" = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    period: Period | None = None,
    rank: int | None = None,
    free_running: bool = False,
    climatology_break: str | None = "known",
    any_index: bool = False,
    seed: int = 0,
    **options: Unpack[InputOptions],
) -> Fidelity:
    """What ``ensokit diagnose`` finds: the `Fidelity` of a model, with its skill among the tables.

    Parameters
    ----------
    ensemble
        Files, arrays or a stored name. ``NAME=FILE`` or a mapping says which model each is.
    obs
        The observations' file or stored name; by default the best record at hand.
    issues, leads, rank, climatology_break, seed
        As for `diagnose`.
    period
        The observed months to use, as ``1950:2020``.
    free_running
        The file holds climate simulations, not hindcasts.
    any_index
        Allow observations of another index than the model's.
    **options
        What the files do not say, as for `read`; those of the observations start with ``obs_``.

    Examples
    --------
    >>> list(ek.run_diagnose("nino34", free_running=True).tables())
    ['fidelity', 'ranking', 'portrait']
    """
    specs, read = list(inputs.each_named([ensemble])), file_options(options)
    if free_running and len(specs) > 1:
        raise InputError("give the simulations in one file, along a dimension model or member")
    model = inputs.series(specs[0][1], **read) if free_running else _hindcasts(ensemble, read)
    observed = select(_observations(model, obs, options), period)
    if any_index:
        model = _of_observed_index(model, observed)  # type: ignore[type-var]
    fidelity = diagnose(
        model,
        observed,
        issues=issues,
        leads=leads,
        rank=rank,
        climatology_break=climatology_break,
        seed=seed,
    )
    if free_running:
        return fidelity
    cases = hindcast_cases(
        model, observed, issues=issues, leads=leads, climatology_break=climatology_break
    )
    scored = "as issued" if is_issued(model) else "with the mean error removed"
    return Fidelity(fidelity.data.assign_attrs(scored=scored)).with_tables(skill_tables(cases))


@keeps_notes
def run_correct(
    ensemble: Inputs,
    *,
    obs: "Input | None" = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    method: str = "eof",
    modes: int | None = None,
    leave_out: int | None = None,
    past_only: str | None = None,
    apply: "Inputs | None" = None,
    climatology_break: str | None = "known",
    any_index: bool = False,
    **options: Unpack[InputOptions],
) -> Correction:
    """What ``ensokit correct`` finds: a model's `Correction`, and any new forecast corrected.

    Parameters
    ----------
    ensemble, obs, any_index
        As for `run_diagnose`.
    issues, leads, method, modes, climatology_break
        As for `correct`.
    leave_out
        The years in each fold of the cross-validation.
    past_only
        Instead, correct the issues from this month on from their past.
    apply
        Files of a new forecast, to correct with a fit to the whole hindcast.
    **options
        What the files do not say, as for `read`; those of the observations start with ``obs_``.

    Examples
    --------
    >>> split = ek.PastOnly("2000-01")
    >>> ek.hindcast(ek.Persistence(), ek.load("nino34"), split=split).to_netcdf("hindcast.nc")
    >>> list(ek.run_correct("hindcast.nc", leads="0-5").arrays())
    ['corrected']
    """
    if leave_out is not None and past_only is not None:
        raise InputError("`leave_out=` and `past_only=` are two ways to test; give one")
    split: Split | None = None if leave_out is None else LeaveYearsOut(leave_out)
    if past_only is not None:
        split = PastOnly(past_only)
    groups = [specs for specs in (ensemble, apply) if specs is not None]
    model, *new = read_each(_hindcasts, groups, file_options(options))
    observed = _observations(model, obs, options)
    if any_index:
        model, *new = (_of_observed_index(forecast, observed) for forecast in (model, *new))
    settings: dict[str, Any] = {
        "method": method,
        "issues": issues,
        "leads": leads,
        "modes": modes,
        "climatology_break": climatology_break,
    }
    correction = correct(model, observed, split=split, **settings)
    if not new:
        return correction
    fitted = fit_correction(model, observed, **settings)
    applied = fitted.apply(new[0])
    correction = correction.with_tables({"applied": forecast_table(applied, "mean")})
    return replace(correction, fitted=fitted, applied=applied)


def _hindcasts(specs: Inputs, options: ReadOptions) -> xr.Dataset:
    """One ensemble; a lone model takes the name that it is given."""
    given = list(inputs.each_named([specs]))
    if not any(name or inputs.stored_name(spec) for name, spec in given):
        return inputs.ensemble(*(spec for _, spec in given), **options)

    def read(named: tuple[str, Input], own: ReadOptions) -> xr.Dataset:
        name, file = named
        part = inputs.ensemble(file, **own)
        if "model" not in part.dims:
            part = part.expand_dims("model")
        return part.assign_coords(model=[name]) if part.sizes["model"] == 1 else part

    files = [(name, file) for name, files in inputs.by_name([specs]).items() for file in files]
    return join_models(read_each(read, files, options))


def _observations(model: Ensemble, obs: "Input | None", options: InputOptions) -> xr.DataArray:
    model = monthly_unless_stated(model)  # type: ignore[type-var]
    with observation_options(options) as obs_options:
        return inputs.observed_record([model], obs, **obs_options)


def _of_observed_index(model: Labelled, observed: xr.DataArray) -> Labelled:
    note(f"The model is set against {index_name(observed)} on request, whatever its own index.")
    stated, index = describe(model), describe(observed).index
    return labelled(model, index=index and index.averaged(stated.averaging))
