"""``ensokit benchmark``: put any entrant beside the usual rivals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli import options
from ensokit.core.options import ObsOptions, ReadOptions

if TYPE_CHECKING:
    from ensokit.benchmark.result import Benchmark

_ENTRANTS = (
    "Forecast files, or models and scikit-learn regressors as file.py:object, module:object."
)
_TRACK = "Fix the cases and inputs, for scores to quote: builtin, index, fields or realtime."
_RIVALS = "By default those at hand of ensokit's models, xro, plume, cpc and iri."
_SHOWN = "leads rank entrant n years rmse correlation crps rpss score ratio ratio_low ratio_high"


@dataclass
class BenchmarkOptions:
    track: Annotated[str | None, Option(metavar="NAME", help=_TRACK)] = None
    obs: options.Obs = None
    issues: options.Issues = None
    leads: options.Leads = None
    reference: Annotated[
        str | None, Option(metavar="NAME", help="Every other is paired with it; by default ar2.")
    ] = None
    rivals: Annotated[str | None, Option(metavar="NAME,...", help=_RIVALS)] = None
    any_index: options.AnyIndex = False


def benchmark(
    entrants: Annotated[
        list[str] | None, Argument(metavar="[[NAME=]ENTRANT]...", help=_ENTRANTS)
    ] = None,
    *,
    given: BenchmarkOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """Rank your model or forecast beside the usual rivals, without hindsight."""
    import ensokit as ek
    from ensokit.cli.output import present

    board = ek.run_benchmark(*entrants or (), **vars(given), **read, **obs_read)
    present(
        board,
        output,
        display=lambda board: _display(board, by_leads=given.leads is not None),
        figures=lambda board: ek.plot.benchmark_figures(board),
    )


def _display(board: "Benchmark", *, by_leads: bool) -> None:
    from ensokit.benchmark.wording import GROUP_TITLES
    from ensokit.cli.output import say, show

    findings, table = board.findings(), board.to_pandas()
    for topic in ("look_ahead", "standing"):
        if topic in findings:
            say(findings.pop(topic) + "\n")
    say(findings.pop("board"))

    table = table[(table["leads"] != "all") == by_leads]
    table = table.assign(rank=table["rank"].map("{:.0f}".format).replace("nan", ""))
    for group, rows in table.groupby("group", sort=False):
        title = (
            f"{GROUP_TITLES[str(group)]} (ratio to {board.reference}'s score: under 1 is better)"
        )
        shown = rows[_SHOWN.split()].rename(columns=lambda name: name.removeprefix("ratio_"))
        show(shown.dropna(axis=1, how="all"), title)
    say("\n" + "\n\n".join(findings.values()))
