"""``ensokit evolution`` and ``ensokit maps``."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli import options
from ensokit.cli.index import Region, Scheduler
from ensokit.cli.terminal import progress_bar
from ensokit.core.options import ReadOptions
from ensokit.grids.cluster import computing

if TYPE_CHECKING:
    from ensokit.evolution.study import EvolutionStudy
if TYPE_CHECKING:
    from ensokit.evolution.maps import TrajectoryMaps


@dataclass
class EvolutionOptions:
    period: options.Period = None
    length: Annotated[int, Option(help="Months in a segment, 12 to 60.")] = 12
    modes: Annotated[int, Option(help="EOFs to keep.")] = 3
    runs: Annotated[int, Option(help="Simulations of each autoregressive model.")] = 1000
    seed: options.Seed = 0


def evolution(
    obs: Annotated[
        str | None,
        Argument(metavar="[OBS]", help="A monthly index, as a file or a stored name."),
    ] = None,
    *,
    given: EvolutionOptions,
    read: ReadOptions,
    output: options.Output,
) -> None:
    """How an index evolves: trajectory EOFs, the spring barrier, and AR1 against AR2."""
    from ensokit import plot
    from ensokit.cli.output import present
    from ensokit.workflows.evolution import run_evolution

    study = run_evolution(obs, **vars(given), **read)
    present(study, output, display=_display, figures=lambda found: plot.evolution_figures(found))


def _display(study: "EvolutionStudy") -> None:
    from ensokit.cli.output import say, show
    from ensokit.core.series import caption

    say(f"{caption(study.eofs.series)}\n\n{study.summary()}")
    show(study.overview(), "Shares of variance")


@dataclass
class MapsOptions:
    start_month: Annotated[int, Option(help="Month in which segments start, 1 to 12.")] = 6
    length: Annotated[int, Option(help="Months in a segment, 2 to 60.")] = 12
    modes: Annotated[int, Option(help="EOFs to keep.")] = 2
    region: Region = None
    period: options.Period = None


def maps(
    grid: Annotated[list[Path], Argument(help="A monthly grid, such as SST: NetCDF or Zarr.")],
    scheduler: Scheduler = None,
    *,
    given: MapsOptions,
    read: ReadOptions,
    output: options.Output,
) -> None:
    """Map how much of a year its first trajectory EOFs explain, point by point."""
    from ensokit import plot
    from ensokit.cli.output import present
    from ensokit.workflows.evolution import run_maps

    with progress_bar("Reading") as progress, computing(scheduler, progress):
        found = run_maps(*grid, **vars(given), **read)
    present(found, output, display=_display_maps, figures=lambda found: plot.map_figures(found))


def _display_maps(found: "TrajectoryMaps") -> None:
    from ensokit.cli.output import say

    say(f"{found.caption}\n{found.summary()}")
