"""``ensokit correct``"""

from enum import StrEnum
from typing import Annotated

from typer import Option

from ensokit.cli import ensembles, options
from ensokit.cli.ensembles import AnyIndex, ClimatologyBreak, Ensembles


class Method(StrEnum):
    eof = "eof"
    shrunken = "shrunken"
    lead = "lead"
    bias = "bias"


def correct(
    ensemble: Ensembles,
    obs: options.Obs = None,
    variable: options.Variable = None,
    obs_variable: options.ObsVariable = None,
    issues: options.Issues = None,
    leads: options.Leads = None,
    method: Annotated[
        Method, Option(help="The correction to write out; all four are scored.")
    ] = Method.eof,
    modes: Annotated[int, Option(min=1, help="EOFs in the regression.")] = 2,
    leave_out: Annotated[
        int, Option(min=1, metavar="YEARS", help="Years in each fold of the cross-validation.")
    ] = 5,
    past_only: Annotated[
        str | None,
        Option(metavar="MONTH", help="Instead, correct issues from this month on from their past."),
    ] = None,
    apply: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A new forecast, to correct with a fit to the whole hindcast."),
    ] = None,
    lead_convention: options.LeadConvention = None,
    climatology_break: ClimatologyBreak = "known",
    any_index: AnyIndex = False,
    out: options.Out = None,
    figures: options.Figures = True,
    figure_format: options.Format = options.FigureFormat.png,
) -> None:
    """Correct a model's hindcasts out of sample, and show what each method gains."""
    import xarray as xr

    import ensokit as ek
    from ensokit.cli.output import say, show, write
    from ensokit.core.forecasts import to_table
    from ensokit.core.result import Result
    from ensokit.forecasting.splits import LeaveYearsOut, PastOnly

    model: ensembles.Model = ensembles.hindcasts(ensemble, variable, lead_convention)
    observed = ensembles.observations(model, obs, obs_variable)
    if any_index:
        model = ensembles.retargeted(model, observed)
    second = ensembles.break_month(climatology_break)
    result = ek.correct(
        model,
        observed,
        method=method.value,
        split=PastOnly(past_only) if past_only else LeaveYearsOut(leave_out),
        issues=issues,
        leads=leads,
        modes=modes,
        climatology_break=second,
    )
    tables = {"gain": result.to_pandas(), "methods": result.methods()}
    arrays: dict[str, xr.Dataset | Result] = {"corrected": result.forecast}
    if apply:
        arrays["correction"] = fitted = ek.fit_correction(
            model,
            observed,
            method=method.value,
            issues=issues,
            leads=leads,
            modes=modes,
            climatology_break=second,
        )
        new = ensembles.hindcasts(apply, variable, lead_convention)
        applied = fitted.apply(ensembles.retargeted(new, observed) if any_index else new)
        arrays["applied"] = applied
        tables["applied"] = to_table({"mean": applied["mean"]})
    say(result.summary())
    show(
        tables["gain"].drop(columns=["method", "units"]),
        "Mean squared error; 95% interval of the gain",
    )
    every = result.data["mse"].to_series().unstack(sort=False).dropna().reset_index()
    show(every, "Mean squared error of every method")
    if apply:
        show(tables["applied"], "The new forecast, corrected")

    def draw() -> dict[str, object]:
        from ensokit.plot.ensembles_figures import correction_figures

        return correction_figures(result)

    write(
        out,
        tables=tables,
        arrays=arrays,
        figures=draw if figures else None,
        figure_format=figure_format,
    )
