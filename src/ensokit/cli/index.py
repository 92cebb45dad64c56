"""``ensokit index``: SST, anomalies, ONI, RONI and episodes, from a series or a grid."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli.options import Output, Period
from ensokit.cli.terminal import progress_bar
from ensokit.core.options import ReadOptions

if TYPE_CHECKING:
    from ensokit.core.result import Result


Region = Annotated[
    str | None,
    Option(
        metavar="NAME|BOX",
        help="nino34, nino3, nino4, nino12, tropics, or a box such as 5S:5N,170W:120W.",
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Read grids on this dask.distributed cluster.")
]
_EVENT = "What makes an episode"
DefinitionName = Annotated[
    str | None,
    Option(metavar="cpc|bom|jma|icen", help="An agency's definition.", rich_help_panel=_EVENT),
]
Threshold = Annotated[
    str | None,
    Option(metavar="°C", help="Your own, as 0.8, or -0.7,0.5.", rich_help_panel=_EVENT),
]
Smoothing = Annotated[
    int | None, Option(metavar="N", help="Months in the running mean.", rich_help_panel=_EVENT)
]
Duration = Annotated[
    int | None, Option(metavar="N", help="The fewest months in a row.", rich_help_panel=_EVENT)
]
_LATEST = 6
_UNSHOWN = ["event", "seasons", "e", "c", "modoki"]  # so that a row fits in 80 columns


@dataclass
class IndexOptions:
    kind: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="Monthly: sst, anomaly, relative. Three-month: seasonal, oni, roni. "
            "Of a grid: modes, diversity. "
            "By default the three-month index of observations, and a forecast as it is.",
        ),
    ] = None
    region: Region = None
    base: Annotated[
        str | None, Option(metavar="A:B", help="A fixed base period, as 1991:2020.")
    ] = None
    period: Period = None
    definition: DefinitionName = None
    threshold: Threshold = None
    smoothing: Smoothing = None
    duration: Duration = None
    mask: Annotated[
        Path | None, Option(metavar="FILE", help="The grid's own land or sea mask.")
    ] = None
    scheduler: Scheduler = None


def index(
    obs: Annotated[
        list[str] | None,
        Argument(help="A series or stored name, or the files of a grid, observed or forecast."),
    ] = None,
    *,
    given: IndexOptions,
    read: ReadOptions,
    output: Output,
) -> None:
    """Compute indices, episodes and kinds of event, from a series or from gridded SST."""
    from ensokit.cli.output import present
    from ensokit.workflows.index import run_index

    with progress_bar("Reading") as progress:
        result = run_index(*obs or [], progress=progress, **vars(given), **read)
    present(result, output, display=_display, figures=_figures)


def _display(result: "Result") -> None:
    from ensokit.cli.output import say, show
    from ensokit.indices.result import LABELS_IN_TABLE

    say("\n".join(result.findings().values()))
    tables = result.tables()
    table = result.to_pandas().drop(columns=list(LABELS_IN_TABLE), errors="ignore")
    if "issue" in table:
        show(table[table["issue"] == table["issue"].max()], "The latest ensemble mean", decimals=2)
    else:
        show(table[table["time"].isin(table["time"].unique()[-_LATEST:])], "Latest", decimals=2)
    if len(tables.get("episodes", [])):
        latest = tables["episodes"].tail(_LATEST).drop(columns=_UNSHOWN, errors="ignore")
        show(latest, "The latest episodes, by centre month", decimals=2)


def _figures(result: "Result") -> dict[str, object]:
    from ensokit.plot.index import index_figures

    return index_figures(result)
