"""``ensokit diagnose`` and ``ensokit correct``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli import options
from ensokit.core.options import ObsOptions, ReadOptions

Ensembles = Annotated[
    list[str],
    Argument(
        metavar="ENSEMBLE...",
        help="Hindcasts: files, stored names, or NAME=FILE to say which model a file belongs to.",
    ),
]
ClimatologyBreak = Annotated[
    str,
    Option(
        metavar="MONTH|known|none",
        help="First issue of a second climatology; known is 1999-01 for CFSv2, CCSM4 and CESM1.",
    ),
]
if TYPE_CHECKING:
    from ensokit.diagnosis.fidelity import Fidelity

_SHOWN_SCORES = ("correlation", "rmse", "crps", "crps_fair", "spread_ratio", "rpss")
if TYPE_CHECKING:
    from ensokit.diagnosis.correction import Correction


@dataclass
class DiagnoseOptions:
    obs: options.Obs = None
    issues: options.Issues = None
    leads: options.Leads = None
    period: Annotated[
        str | None, Option(metavar="A:B", help="Observed months to use, as 1950:2020.")
    ] = None
    rank: Annotated[
        int | None, Option(min=1, help="EOFs in the earth mover's distance; by default two.")
    ] = None
    free_running: Annotated[
        bool, Option("--free-running", help="The file holds climate simulations, not hindcasts.")
    ] = False
    climatology_break: ClimatologyBreak = "known"
    any_index: options.AnyIndex = False
    seed: options.Seed = 0


def diagnose(
    ensemble: Ensembles,
    *,
    given: DiagnoseOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """How realistic a model's ENSO evolution is, and how skilful its hindcasts are."""
    from ensokit import plot
    from ensokit.cli.output import present
    from ensokit.workflows.diagnosis import run_diagnose

    fidelity = run_diagnose(ensemble, **vars(given), **read, **obs_read)
    present(
        fidelity,
        output,
        display=_display_fidelity,
        figures=lambda found: plot.diagnosis_figures(found),
    )


def _display_fidelity(fidelity: "Fidelity") -> None:
    from ensokit.cli.output import say, show

    tables, units = fidelity.tables(), fidelity.units or "the model's units"
    say("\n".join(fidelity.findings().values()))
    shown = [c for c in ("emd", "sampling_emd", "sampling_emd_95", "mse") if c in fidelity.data]
    title = f"Earth mover's distance in {units}, and what sampling alone would give"
    if len(tables["ranking"]) == 1:
        show(tables["fidelity"][["start_month", *shown, "n"]], title)
    else:
        show(tables["ranking"][["model", *shown]], title)
    if "portrait" in tables and len(tables["ranking"]) == 1:
        columns = ["measure", "value", "low", "high", "observed", "verdict"]
        show(tables["portrait"][columns], "The standard measures, with 95% ranges", decimals=2)
    if "skill" not in tables:
        return
    if len(tables["skill"]) == 1:
        skill, row, each = tables["skill_by_lead"], "lead", ""
    else:
        skill, row, each = tables["skill"], "model", ", each model on its own cases"
    columns = [row, "n", *(score for score in _SHOWN_SCORES if score in skill)]
    show(skill[columns], f"Skill {fidelity.data.attrs['scored']}{each}; errors in {units}")


@dataclass
class CorrectOptions:
    obs: options.Obs = None
    issues: options.Issues = None
    leads: options.Leads = None
    method: Annotated[
        str,
        Option(
            metavar="eof|shrunken|lead|bias",
            help="The correction to write out; all four are scored.",
        ),
    ] = "eof"
    modes: Annotated[int | None, Option(min=1, help="EOFs in the regression; by default two.")] = (
        None
    )
    leave_out: Annotated[
        int | None, Option(min=1, metavar="YEARS", help="Years in each fold; by default five.")
    ] = None
    past_only: Annotated[
        str | None,
        Option(metavar="MONTH", help="Instead, correct issues from this month on from their past."),
    ] = None
    apply: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A new forecast, to correct with a fit to the whole hindcast."),
    ] = None
    climatology_break: ClimatologyBreak = "known"
    any_index: options.AnyIndex = False


def correct(
    ensemble: Ensembles,
    *,
    given: CorrectOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """Correct a model's hindcasts out of sample, and show what each method gains."""
    from ensokit import plot
    from ensokit.cli.output import present
    from ensokit.workflows.diagnosis import run_correct

    correction = run_correct(ensemble, **vars(given), **read, **obs_read)
    present(
        correction,
        output,
        display=_display_correction,
        figures=lambda found: plot.correction_figures(found),
    )


def _display_correction(correction: "Correction") -> None:
    from ensokit.cli.output import say, show

    tables = correction.tables()
    say("\n".join(correction.findings().values()))
    gain = tables["gain"].drop(columns=["method", "units"])
    show(gain, "Mean squared error; 95% interval of the gain")
    every = correction.data["mse"].to_series().unstack(sort=False).dropna().reset_index()
    show(every, "Mean squared error of every method")
    if "applied" in tables:
        show(tables["applied"].loc[:, :"mean"], "The new forecast, corrected")
