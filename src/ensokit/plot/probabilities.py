"""One issue's probabilities as bars, as the agencies show them, and axes of seasons."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import ScaledTranslation

from ensokit.core import months
from ensokit.core.alignment import targets
from ensokit.core.arrays import Floats, Ints
from ensokit.core.categories import ENSO, STRENGTH, Categories, category_label
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast, probabilities
from ensokit.core.series import select
from ensokit.plot.colours import OBSERVED, PHASE, STRENGTH_COLOURS
from ensokit.plot.style import axes, styled

SEASONS_SHOWN = 12


@styled
def phase_bars(forecast: xr.Dataset, *, issue: str | None = None, ax: Axes | None = None) -> Axes:
    """The chance of each phase in an issue's first twelve seasons.

    Parameters
    ----------
    forecast
        One seasonal forecast: probabilities, a Gaussian or members.
    issue
        The issue month; by default the newest.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> mean = xr.DataArray([[0.6, 0.9]], {"issue": ["2015-05"], "lead": [0, 1]})
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": mean, "sd": 0.4}), target_index="oni")
    >>> ax = ek.plot.phase_bars(forecast)
    """
    seasons, chances = _one_issue(forecast, issue, ENSO)
    ax = axes(ax, height=3.2)
    for k, name in enumerate(ENSO.names):
        where = seasons + 0.28 * (k - 1)
        ax.bar(where, chances[:, k], 0.28, color=PHASE[name], label=category_label(name))
    chance_axes(ax, seasons)
    legend_below(ax, columns=3)
    return ax


@styled
def strength_bars(
    forecast: xr.Dataset, *, issue: str | None = None, ax: Axes | None = None
) -> Axes:
    """The chance of each of CPC's nine strengths in an issue's first twelve seasons, stacked.

    Parameters
    ----------
    forecast
        One seasonal forecast: probabilities, a Gaussian or members.
    issue
        The issue month; by default the newest.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> mean = xr.DataArray([[0.6, 0.9]], {"issue": ["2015-05"], "lead": [0, 1]})
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": mean, "sd": 0.4}), target_index="oni")
    >>> ax = ek.plot.strength_bars(forecast)
    """
    seasons, chances = _one_issue(forecast, issue, STRENGTH)
    return stacked_bars(axes(ax, height=3.8), seasons, chances, STRENGTH_COLOURS)


def stacked_bars(ax: Axes, seasons: Ints, chances: Floats, colours: dict[str, str]) -> Axes:
    """The ``chances (season, class)`` of the classes that ``colours`` names, cold to warm."""
    bottoms, neutral = chances.cumsum(1) - chances, list(colours).index("neutral")
    for k, (name, colour) in enumerate(colours.items()):
        label = category_label(name)
        ax.bar(seasons, chances[:, k], 0.85, bottoms[:, k], color=colour, label=label)
    for lead, k in np.argwhere(chances >= 0.1):
        ink = "white" if abs(k - neutral) > 1 else OBSERVED
        middle = bottoms[lead, k] + chances[lead, k] / 2
        text = f"{100 * chances[lead, k]:.0f}".replace("100", ">99")
        ax.text(seasons[lead], middle, text, color=ink, size=7, ha="center", va="center")
    chance_axes(ax, seasons)
    legend_below(ax, columns=3)
    return ax


def chance_axes(ax: Axes, seasons: Ints) -> None:
    ax.set(ylim=(0, 1), xlim=(seasons[0] - 0.6, seasons[-1] + 0.6), ylabel="Probability")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ticks = seasons if seasons.size <= 14 else seasons[::2]
    ax.set_xticks(ticks, tick_labels(ticks, months.SEASONS), fontsize=8)


def tick_labels(ordinals: Ints, names: Sequence[str]) -> list[str]:
    """Each month's or season's name, with its year below wherever that changes."""
    years = months.year(ordinals)
    below = np.where(np.diff(years, prepend=0), years.astype(str), "")
    return [f"{names[k % 12]}\n{year}".strip() for k, year in zip(ordinals, below, strict=True)]


def legend_below(ax: Axes, *, columns: int) -> None:
    below = ax.transAxes + ScaledTranslation(0, -0.42, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        fontsize=8,
        columnspacing=1.2,
        handlelength=1.4,
    )


def _one_issue(forecast: xr.Dataset, issue: str | None, scheme: Categories) -> tuple[Ints, Floats]:
    chosen = select(as_forecast(forecast), issue, "issue").isel(issue=[-1])
    chances = probabilities(chosen, scheme).dropna("lead").isel(lead=slice(SEASONS_SHOWN))
    if chances.ndim > 3 or not chances.size or describe(chosen).averaging == 1:
        raise InputError(
            "this figure takes one seasonal forecast, with probabilities in that issue"
        )
    return targets(chances).values[0], chances.isel(issue=0).values
