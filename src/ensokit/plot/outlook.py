"""Figures of an outlook."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import ScaledTranslation

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.categories import ENSO, STRENGTH, category_label
from ensokit.core.series import units_label
from ensokit.forecasting.events import PHASES, WINDOW
from ensokit.forecasting.outlook import Outlook
from ensokit.forecasting.outlook_words import index_label, percent
from ensokit.plot.style import (
    ENSOKIT,
    MUTED,
    OBSERVED,
    PHASE,
    SERIES,
    STRENGTH_COLOURS,
    axes,
    styled,
)


@styled
def outlook_fan(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """Two years of observed seasons, the forecast's median and ranges, and last month's mean."""
    ax, data, targets = axes(ax), result.data, _targets(result)
    low, lower, median, upper, high = data["quantile"].values.T
    _history(ax, result, 24)
    ax.plot(targets, median, color=ENSOKIT, linewidth=2, label="Median")
    ax.fill_between(targets, lower, upper, color=ENSOKIT, alpha=0.3, linewidth=0, label="50%")
    ax.fill_between(targets, low, high, color=ENSOKIT, alpha=0.15, linewidth=0, label="90%")
    if "previous_mean" in data:
        before = data["previous_mean"].values
        ax.plot(targets, before, "--", color=MUTED, linewidth=1.2, label="Month before")
    _index_axes(ax, result, np.arange(result.issue - 24, targets[-1] + 1))
    _finish(ax, f"Outlook of {_dated(result)}", columns=5)
    return ax


@styled
def outlook_probabilities(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance of each phase in the next twelve seasons, as bars side by side."""
    ax, targets = axes(ax, height=3.2), _targets(result)[:WINDOW]
    chances = result.data["probability"].values[:WINDOW]
    for k, name in enumerate(ENSO.names):
        where = targets + 0.28 * (k - 1)
        ax.bar(where, chances[:, k], 0.28, color=PHASE[name], label=category_label(name))
    _chance_axes(ax, targets)
    _finish(ax, f"Chance of each phase on {index_label(result.data)}, {_dated(result)}", columns=3)
    return ax


@styled
def outlook_strengths(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance of each of CPC's nine strengths in the next twelve seasons, stacked."""
    ax, targets = axes(ax, height=3.8), _targets(result)[:WINDOW]
    chances = result.data["strength_probability"].values[:WINDOW]
    bottoms = chances.cumsum(1) - chances
    for k, name in enumerate(STRENGTH.names):
        colour, label = STRENGTH_COLOURS[name], category_label(name)
        ax.bar(targets, chances[:, k], 0.85, bottoms[:, k], color=colour, label=label)
    for lead, k in np.argwhere(chances >= 0.1):
        ink = "white" if abs(k - 4) > 1 else OBSERVED
        middle, text = bottoms[lead, k] + chances[lead, k] / 2, f"{100 * chances[lead, k]:.0f}"
        ax.text(
            targets[lead],
            middle,
            text.replace("100", ">99"),
            color=ink,
            size=7,
            ha="center",
            va="center",
        )
    _chance_axes(ax, targets)
    _finish(
        ax, f"Chance of each strength on {index_label(result.data)}, {_dated(result)}", columns=3
    )
    return ax


@styled
def outlook_events(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance that each phase's next episode has begun, and that it is over, by each season."""
    ax, seasons = axes(ax, height=3.4), months.ordinals(result.data["season"].values)
    for phase in PHASES:
        one, colour, name = result.data.sel(phase=phase), PHASE[phase], category_label(phase)
        begun, ended = one["begun"].values, one["ended"].values
        chance = percent(one["episode"].item())
        ax.plot(
            seasons, begun, color=colour, clip_on=False, label=f"{name} has begun ({chance} in all)"
        )
        ax.plot(seasons, ended, "--", color=colour, clip_on=False, label=f"{name} is over")
        ax.fill_between(seasons, ended, begun, color=colour, alpha=0.12, linewidth=0)
    _chance_axes(ax, seasons)
    last = months.season_label(seasons[result.data.attrs["window"] - 1])
    _finish(ax, f"Five-season episodes that begin by {last}: {_dated(result)}", columns=2)
    return ax


@styled
def outlook_analogues(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The past years most like this one, and what followed them, on this year's calendar."""
    ax, data = axes(ax), result.data
    time = result.issue + data["offset"].values
    _history(ax, result, -int(data["offset"][0]))
    ax.plot(_targets(result), data["mean"].values, color=ENSOKIT, linewidth=2, label="Forecast")
    years = months.year(months.ordinals(data["analogue_issue"].values))
    for year, path, colour in zip(years, data["analogue_path"].values, SERIES[1:], strict=False):
        ax.plot(time, path, color=colour, linewidth=1, label=str(year))
    _index_axes(ax, result, time)
    _finish(ax, f"The closest past years, nearest first: {_dated(result)}", columns=7)
    return ax


@styled
def outlook_skill(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The model's past-only skill from this start month, by lead."""
    month, attrs = months.MONTH_NAMES[result.issue % 12], result.data.attrs
    if "rpss" not in result.data:
        ax = axes(ax, height=0.6)
        ax.set_axis_off()
        ax.set_title(result.findings()["trust"])
        return ax
    ax = hindcast_skill(result.data, ax=ax)
    ax.set_title(f"Past-only skill of {attrs['model']} from {month}, {attrs['track_record']}")
    return ax


@styled
def hindcast_skill(skill: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """RPSS with its 95% interval, and correlation, by lead."""
    ax, leads = axes(ax, height=3.2), skill["lead"].values
    low, high = skill["rpss_low"].values, skill["rpss_high"].values
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.plot(leads, skill["rpss"].values, "o-", color=ENSOKIT, markersize=3, label="RPSS")
    ax.fill_between(leads, low, high, color=ENSOKIT, alpha=0.15, linewidth=0, label="95% interval")
    ax.plot(leads, skill["correlation"].values, ":", color=OBSERVED, label="Correlation")
    bottom = max(min(ax.get_ylim()[0], -0.1), -1)
    ax.set(xticks=leads, xlabel="Lead (months)", ylabel="Skill (1 is perfect)", ylim=(bottom, 1.03))
    _finish(ax, "Past-only skill", columns=3)
    return ax


FIGURES = {
    "fan": outlook_fan,
    "probabilities": outlook_probabilities,
    "strength": outlook_strengths,
    "events": outlook_events,
    "analogues": outlook_analogues,
    "skill": outlook_skill,
}


def _targets(result: Outlook) -> Ints:
    return result.issue + result.data["lead"].values.astype(np.int64)


def _dated(result: Outlook) -> str:
    """The issue month; a figure can travel without its text, so it also says if it is old."""
    return months.month_label(result.issue) + ("" if result.is_current else " (not current)")


def _history(ax: Axes, result: Outlook, seasons: int) -> None:
    history = result.data["history"][-seasons:]
    time = months.ordinals(history["time"].values)
    ax.plot(time, history.values, color=OBSERVED, linewidth=2, label="Observed", zorder=3)


def _index_axes(ax: Axes, result: Outlook, time: Ints) -> None:
    for phase, edge in zip(PHASES, ENSO.edges, strict=True):
        ax.axhline(edge, color=PHASE[phase], linewidth=0.6, alpha=0.6, zorder=0)
    units = units_label(result.data)
    ax.set(xlim=(time[0], time[-1]), ylabel=index_label(result.data) + f" ({units})" * bool(units))
    _season_ticks(ax, time[time % 3 == 0])


def _chance_axes(ax: Axes, seasons: Ints) -> None:
    ax.set(ylim=(0, 1), xlim=(seasons[0] - 0.6, seasons[-1] + 0.6), ylabel="Probability")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _season_ticks(ax, seasons if seasons.size <= 14 else seasons[::2])


def _season_ticks(ax: Axes, seasons: Ints) -> None:
    years = months.year(seasons)
    new = np.diff(years, prepend=0) != 0
    labels = [
        months.SEASONS[season % 12] + f"\n{year}" * int(first)
        for season, year, first in zip(seasons, years, new, strict=True)
    ]
    ax.set_xticks(seasons, labels, fontsize=8)


def _finish(ax: Axes, title: str, *, columns: int) -> None:
    ax.set_title(title)
    below = ax.transAxes + ScaledTranslation(0, -0.42, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        fontsize=8,
        columnspacing=1.4,
    )
