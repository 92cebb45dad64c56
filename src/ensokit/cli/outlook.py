"""``ensokit outlook`` and ``ensokit hindcast``."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from ensokit.cli import options
from ensokit.cli.index import DefinitionName, Duration, Region, Smoothing, Threshold
from ensokit.core.options import ObsOptions

Index = Annotated[str | None, Option(metavar="oni|roni", help="The index to forecast.")]
_MODELS = "climatology, persistence, ar1, ar2, multivariate, plume, consolidated or file.py:object."
_LEAVE_OUT = "Fit to all other years, later ones too, and show how much that flatters."
_LAST_LEAD = "The longest lead; 0 is the issue month. By default 17, or the model's last."
_CLASSES = "Strengths beyond weak, and where each begins, as strong=1.5,strong=-1.2."
_BEYOND = "Give the chance of passing this value. Repeat for more."
_ADD = "An ensemble with hindcasts to blend in: a file or a stored name. Repeat for more."
_WITHOUT = "Leave out a source that joins by itself."


def _of_ensemble(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="If an added ensemble does not say")


@dataclass
class SourceOptions:
    add: Annotated[list[str] | None, Option(metavar="[NAME=]ENSEMBLE", help=_ADD)] = None
    without: Annotated[list[str] | None, Option(metavar="plume|nmme", help=_WITHOUT)] = None
    variable: Annotated[str | None, _of_ensemble("NAME", "The variable to read.")] = None
    averaging: Annotated[int | None, _of_ensemble("1|3", "Months in each value.")] = None
    quantity: Annotated[str | None, _of_ensemble("KIND", "absolute, anomaly or standardised.")] = (
        None
    )
    units: Annotated[str | None, _of_ensemble("UNITS", "As degC, K or degF.")] = None
    missing: Annotated[float | None, _of_ensemble("NUMBER", "The code for a missing value.")] = None
    lead_convention: Annotated[
        str | None, _of_ensemble("NAME", "Its lead of the start month: zero, half or one.")
    ] = None


@dataclass
class OutlookOptions:
    issue: Annotated[
        str | None, Option(metavar="MONTH", help="As 2015-06. By default, the newest possible.")
    ] = None
    index: Index = None
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="As in hindcast. By default, the best that the data allow."),
    ] = None
    obs: options.Obs = None
    definition: DefinitionName = None
    region: Region = None
    threshold: Threshold = None
    smoothing: Smoothing = None
    duration: Duration = None
    classes: Annotated[str | None, Option(metavar="NAME=EDGE,...", help=_CLASSES)] = None
    beyond: Annotated[list[float] | None, Option(metavar="DEGREES", help=_BEYOND)] = None
    seed: options.Seed = 0


def outlook(
    *,
    given: OutlookOptions,
    sources: SourceOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """Give the state of ENSO and forecast the coming seasons, with that forecast's record."""
    from ensokit import plot
    from ensokit.cli.output import present, say, show
    from ensokit.outlook.brief import season_table, state_table
    from ensokit.outlook.result import Outlook
    from ensokit.workflows.outlook import best_outlook

    def display(result: Outlook) -> None:
        found = result.findings()

        def paragraph(*subjects: str) -> None:
            if sentences := [found[subject] for subject in subjects if subject in found]:
                say("\n" + " ".join(sentences))

        say(found["status"])
        paragraph("definition")
        paragraph("outlook", "record", "other_index")
        paragraph("state")
        paragraph("events")
        show(season_table(result.data), decimals=2)
        if "state" in result.kept_tables():
            show(state_table(result.data), "Ocean and atmosphere, ranked for the time of year")
        paragraph("change", "analogues")
        paragraph("weights", "disagreement")
        paragraph("plume")
        paragraph("cpc")
        paragraph("recent", "trust")
        paragraph("method")
        if cautions := result.cautions():
            say("\n- ".join(["\nKeep in mind:", *cautions.values()]))

    result = best_outlook(**vars(given), **vars(sources), **obs_read)
    present(result, output, display=display, figures=lambda result: plot.outlook_figures(result))


@dataclass
class HindcastOptions:
    obs: options.Obs = None
    issues: options.Issues = None
    index: Index = None
    last_lead: Annotated[int | None, Option(min=0, help=_LAST_LEAD)] = None
    refit_every: Annotated[int, Option(min=1, help="Months between fits.")] = 12
    leave_out: Annotated[int | None, Option(min=1, metavar="YEARS", help=_LEAVE_OUT)] = None
    members: Annotated[int, Option(min=0, help="Trajectories to add to the arrays.")] = 0
    seed: Annotated[int | None, Option(min=0, help="Seed of the trajectories.")] = None


def hindcast(
    model: Annotated[str, Argument(help=_MODELS)],
    *,
    given: HindcastOptions,
    sources: SourceOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """Run a model through the past, refitting it on what was known at each issue."""
    from ensokit import plot
    from ensokit.cli.output import present, say, show
    from ensokit.forecasting.hindcast_result import Hindcast
    from ensokit.workflows.hindcast import run_hindcast

    def display(result: Hindcast) -> None:
        say(result.summary())
        if "skill" in result.kept_tables():
            show(result.kept_tables()["skill"], "Skill against the same observations")
        if "weights" in result.kept_tables():
            weights = result.kept_tables()["weights"].set_index(["lead", "source"])["weight"]
            show(weights.unstack().reset_index(), "Mean weight of each source", decimals=2)

    result = run_hindcast(model, **vars(given), **vars(sources), **obs_read)
    present(result, output, display=display, figures=lambda result: plot.hindcast_figures(result))
