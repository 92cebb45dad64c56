"""The figures that ``ensokit benchmark`` draws."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ensokit.benchmark.result import Benchmark
from ensokit.benchmark.wording import GROUP_TITLES
from ensokit.core.leads import lead_groups
from ensokit.plot.colours import MUTED, OBSERVED, SERIES
from ensokit.plot.skill import standard_figures
from ensokit.plot.style import legend, new_figure, styled

MOST_GROUPS = 8


def benchmark_figures(board: Benchmark) -> dict[str, object]:
    """Every figure of a benchmark, by name. Trajectories are drawn for the first four entrants.

    Parameters
    ----------
    board
        From `run_benchmark`.

    Examples
    --------
    >>> board = ek.run_benchmark(issues="2011:2012", leads="3", rivals="persistence")
    >>> list(ek.plot.benchmark_figures(board))
    ['leaderboard', 'forecasts_at_leads']
    """
    overall = board.to_pandas().query("leads == 'all' and group == 'past-only'")
    names = board.entered or overall["entrant"].tolist()[:1]
    return {"leaderboard": leaderboard(board), **standard_figures(board, *names)}


@styled
def leaderboard(board: Benchmark) -> list[Axes]:
    """Each entrant's error over the reference's, with its interval, a panel for each lead group.

    Parameters
    ----------
    board
        From `run_benchmark`.

    Examples
    --------
    >>> board = ek.run_benchmark(issues="2011:2015", leads="3", rivals="persistence")
    >>> panels = ek.plot.leaderboard(board)
    """
    table = board.to_pandas()
    overall = table[table["leads"] == "all"]
    labels = overall["entrant"].where(overall["score"] != "rps", overall["entrant"] + " (RPS)")
    place = dict(zip(overall["entrant"], -np.arange(len(overall)), strict=True))
    groups = [leads for leads in lead_groups(board.leads) if leads in set(table["leads"])]
    groups = [*groups, "all"] if 1 < len(groups) <= MOST_GROUPS else ["all"]
    figure = new_figure(3.5 + 1.1 * len(groups), 1.8 + 0.26 * len(overall))
    panels = list(figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0])
    colours, drawn = dict(zip(GROUP_TITLES, SERIES, strict=False)), {}
    for ax, leads in zip(panels, groups, strict=True):
        ax.axvline(1, color=OBSERVED, lw=0.8)
        for group, rows in table[table["leads"] == leads].groupby("group", sort=False):
            y, colour = rows["entrant"].map(place), colours[str(group)]
            ax.hlines(y, rows["ratio_low"], rows["ratio_high"], color=colour, lw=1.5)
            drawn[GROUP_TITLES[str(group)]] = ax.scatter(rows["ratio"], y, 14, colour, zorder=3)
        ax.set_title(f"Leads {leads}" if leads != "all" else "All leads")
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.grid(axis="y", color=MUTED, alpha=0.2)
    panels[0].set_yticks(list(place.values()), labels)
    legend(figure, drawn, loc="outside lower center", ncols=3)
    title = f"RMSE over that of {board.reference} on the same cases (under 1 is better)"
    figure.suptitle(title, x=0.01, ha="left", fontsize=10)
    return panels
