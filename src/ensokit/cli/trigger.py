"""``ensokit trigger``: replay a rule for acting on a probability."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli import options
from ensokit.core.options import ObsOptions, ReadOptions

if TYPE_CHECKING:
    from ensokit.triggers.trigger import Trigger
    from ensokit.triggers.yearly import YearlyTrigger

_JOINED = "A file or a stored name; NAME=FILE twice joins files."
_EVENTS = "el_nino, la_nina, or a strength such as strong_el_nino."


@dataclass
class TriggerOptions:
    obs: options.Obs = None
    event: Annotated[str, Option(help=_EVENTS)] = "el_nino"
    probability: Annotated[float | None, Option(help="Act at this chance or more; 0.6.")] = None
    season: Annotated[str | None, Option(metavar="DJF", help="Decide once a year, for it.")] = None
    issue_months: Annotated[
        str | None, Option(metavar="MONTH,...", help="When to look at that season, as Jun,Jul.")
    ] = None
    return_period: Annotated[
        float | None, Option(metavar="YEARS", help="Act for it once in so many years instead.")
    ] = None
    cost_loss: Annotated[float, Option(help="The cost of acting over the loss it prevents.")] = 0.3
    model: Annotated[str | None, Option(metavar="NAME", help="The model, if several.")] = None
    issues: options.Issues = None
    leads: options.Leads = None
    any_index: options.AnyIndex = False


def trigger(
    forecast: Annotated[list[str], Argument(metavar="FORECAST...", help=_JOINED)],
    *,
    given: TriggerOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """What acting on a probability would have done, and whether to act now."""
    import ensokit as ek
    from ensokit.cli.output import present

    record = ek.run_trigger(*forecast, **vars(given), **read, **obs_read)
    present(record, output, display=_display, figures=_figures)


def _display(record: "Trigger | YearlyTrigger") -> None:
    from ensokit.cli.output import say, show
    from ensokit.triggers.wording import eventful_years
    from ensokit.triggers.yearly import YearlyTrigger

    say(record.summary())
    if isinstance(record, YearlyTrigger):
        show(eventful_years(record.data), "Years of action, or of the event")
        return
    counts, warnings = record.counts(), record.warnings()
    show(counts.loc[:, ~counts.columns.str.endswith(("_low", "_high"))], decimals=2)
    if len(warnings):
        show(warnings, "Episodes, and the months of notice given", decimals=1)
    title = f"Thresholds for a cost-loss ratio of {record.cost_loss:g}, scored out of sample"
    for thresholds in record.kept_tables().values():
        show(thresholds, title, decimals=2)


def _figures(record: "Trigger | YearlyTrigger") -> dict[str, object]:
    from ensokit.plot.triggers import trigger_figures

    return trigger_figures(record)
