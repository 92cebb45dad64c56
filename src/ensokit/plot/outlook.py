"""Figures of an outlook and of a hindcast."""

from itertools import cycle

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.categories import category_label
from ensokit.core.description import describe
from ensokit.forecasting.hindcast_result import Hindcast, skill_table
from ensokit.forecasting.models.consolidated import PLUME, STATISTICAL
from ensokit.indices.definitions import MOST_CLASSES
from ensokit.outlook.contents import degrees, index_label, kept_table, likely_record
from ensokit.outlook.events import PHASES
from ensokit.outlook.result import Outlook
from ensokit.outlook.wording import prefix_on_cpcs_index, source_title
from ensokit.plot.colours import CPC, ENSOKIT, IRI, MUTED, OBSERVED, PHASE, SERIES, STRENGTH_COLOURS
from ensokit.plot.probabilities import (
    SEASONS_SHOWN,
    chance_axes,
    legend_below,
    phase_bars,
    stacked_bars,
    tick_labels,
)
from ensokit.plot.style import axes, styled, with_units

_OTHERS = {
    "previous_mean": ("Previous", "--", MUTED),
    "published_mean": ("Plume, as published", ":", IRI),
    "plume_mean": ("Plume, calibrated", "-.", IRI),
    "statistical_mean": ("Statistical", "-.", SERIES[3]),
    "cpc_mean": ("CPC", "-", CPC),
}
_RECORD_COLOUR = "#f0e442"
_ENSEMBLE_COLOURS = SERIES[:3] + SERIES[4:]


@styled
def outlook_fan(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """Two years of the index, the forecast's ranges, its sources, and the last outlook.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_fan(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    ax, data, chosen, targets = axes(ax), result.data, result.settings, _targets(result)
    seasons, quantiles = _fan(result)
    low, lower, median, upper, high = quantiles.T
    _history(ax, result, 24)
    ax.plot(seasons, median, color=ENSOKIT, linewidth=2, label="Median")
    ax.fill_between(seasons, lower, upper, color=ENSOKIT, alpha=0.3, linewidth=0, label="50%")
    ax.fill_between(seasons, low, high, color=ENSOKIT, alpha=0.15, linewidth=0, label="90%")
    is_of_this_index = {
        "cpc_mean": prefix_on_cpcs_index(data) == "",
        "published_mean": chosen.target_index in ("oni", "nino34"),
    }
    for name, (label, style, colour) in _OTHERS.items():
        if name in data and is_of_this_index.get(name, True):
            ax.plot(targets, data[name].values, style, color=colour, linewidth=1.1, label=label)
    _ensembles(ax, result)
    if record := likely_record(data):
        ax.axhline(record["threshold"].item(), color=MUTED, linewidth=0.8, label="Record")
    observed = kept_table(data, "observed").tail(6)
    if len(observed) and chosen.definition.smoothing > 1:
        time = months.ordinals(observed["time"])
        ax.plot(time, observed["value"], "o", color=OBSERVED, markersize=2.5, label="Last months")
    _index_axes(ax, result, np.arange(result.issue - 24, targets[-1] + 1))
    _finish(ax, f"Outlook: {_dated(result)}", columns=4)
    return ax


@styled
def outlook_probabilities(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance of each phase in the next twelve seasons, as bars side by side.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_probabilities(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    chances = result.data["probability"].expand_dims(issue=months.stamps([result.issue]))
    ax = phase_bars(chances.to_dataset(), ax=ax)
    _ticks(ax, result, ax.get_xticks().astype(np.int64))
    ax.set_title(f"Phases: {_dated(result)}")
    return ax


@styled
def outlook_strengths(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance of each strength in the next twelve seasons, stacked, and of a new record.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_strengths(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    year = {"lead": slice(SEASONS_SHOWN)}
    chances = result.forecast(strengths=True)["probability"].isel(year).isel(issue=0)
    seasons, names = _targets(result)[:SEASONS_SHOWN], chances["category"].values.tolist()
    # The classes take the colours of CPC's, counted from neutral.
    palette = list(STRENGTH_COLOURS.values())[MOST_CLASSES - names.index("neutral") :]
    ax = axes(ax, height=3.8)
    stacked_bars(ax, seasons, chances.values, dict(zip(names, palette, strict=False)))
    if record := likely_record(result.data.isel(year)):
        _record_bars(ax, seasons, record)
    _ticks(ax, result, seasons)
    _finish(ax, f"Strengths: {_dated(result)}", columns=3)
    return ax


def _record_bars(ax: Axes, seasons: Ints, record: xr.Dataset) -> None:
    """A narrow bar for the chance of a new record, at the end of the stack where it belongs."""
    value, chance = record["threshold"].item(), record["passing"].values
    label = f"Beyond the record, {degrees(value)}"
    bottom = 1 - chance if value > 0 else 0
    ax.bar(seasons + 0.33, chance, 0.18, bottom, color=_RECORD_COLOUR, label=label)


@styled
def outlook_events(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The chance that each phase's next episode has begun, and that it is over, by each season.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_events(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    # Onsets are counted only inside the window, so the curves would mislead beyond it.
    ax, data = axes(ax, height=3.4), result.data.isel(season=slice(result.settings.window))
    seasons = months.ordinals(data["season"].values)
    for phase in PHASES:
        one, colour, name = data.sel(phase=phase), PHASE[phase], category_label(phase)
        begun, ended = one["begun"].values, one["ended"].values
        ax.plot(seasons, begun, color=colour, clip_on=False, label=f"{name} has begun")
        ax.plot(seasons, ended, "--", color=colour, clip_on=False, label=f"{name} is over")
        ax.fill_between(seasons, ended, begun, color=colour, alpha=0.12, linewidth=0)
    chance_axes(ax, seasons)
    _ticks(ax, result, seasons)
    _finish(ax, f"Episodes: {_dated(result)}", columns=2)
    return ax


@styled
def outlook_analogues(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The past years most like this one, and what followed them, on this year's calendar.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_analogues(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    ax, data = axes(ax), result.data
    time = result.issue + data["offset"].values
    _history(ax, result, -int(data["offset"][0]))
    seasons, quantiles = _fan(result)
    ax.plot(seasons, quantiles[:, 2], color=ENSOKIT, linewidth=2, label="Forecast")
    years = months.year(months.ordinals(data["analogue_issue"].values))
    for year, path, colour in zip(years, data["analogue_path"].values, SERIES[1:], strict=False):
        ax.plot(time, path, color=colour, linewidth=1, label=str(year))
    _index_axes(ax, result, time)
    _finish(ax, f"Closest years: {_dated(result)}", columns=4)
    return ax


@styled
def outlook_skill(result: Outlook, *, ax: Axes | None = None) -> Axes:
    """The model's past-only skill from this start month, by lead.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = ek.plot.outlook_skill(ek.best_outlook(issue="1997-07", model="ar2"))
    """
    if "rpss" not in result.data:
        ax = axes(ax, height=0.6)
        ax.set_axis_off()
        ax.set_title(result.findings()["trust"])
        return ax
    since = f"{months.MONTH_NAMES[result.issue % 12]}, {result.settings.track_record}"
    return _skill(skill_table(result.data), f"Past-only skill from {since}", ax)


@styled
def _skill(skill: pd.DataFrame, title: str, ax: Axes | None = None) -> Axes:
    """RPSS with its 95% interval, and correlation, by lead."""
    ax, leads = axes(ax, height=3.2), skill["lead"]
    low, high = skill["rpss_low"], skill["rpss_high"]
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.plot(leads, skill["rpss"], "o-", color=ENSOKIT, markersize=3, label="RPSS")
    ax.fill_between(leads, low, high, color=ENSOKIT, alpha=0.15, linewidth=0, label="95% interval")
    ax.plot(leads, skill["correlation"], ":", color=OBSERVED, label="Correlation")
    bottom = max(min(ax.get_ylim()[0], -0.1), -1)
    ax.set(xticks=leads, xlabel="Lead (months)", ylabel="Skill (1 is perfect)", ylim=(bottom, 1.03))
    _finish(ax, title, columns=3)
    return ax


FIGURES = {
    "fan": outlook_fan,
    "probabilities": outlook_probabilities,
    "strength": outlook_strengths,
    "events": outlook_events,
    "analogues": outlook_analogues,
    "skill": outlook_skill,
}


def outlook_figures(result: Outlook) -> dict[str, Axes]:
    """The figures that ``ensokit outlook`` writes, by name.

    Parameters
    ----------
    result
        From `outlook` or `best_outlook`.

    Examples
    --------
    >>> list(ek.plot.outlook_figures(ek.best_outlook(issue="1997-07", model="ar2")))
    ['fan', 'probabilities', 'strength', 'events', 'analogues', 'skill']
    """
    names = [name for name in FIGURES if name != "strength" or "strength" in result.data.dims]
    return {name: FIGURES[name](result) for name in names}


def hindcast_figures(result: Hindcast) -> dict[str, Axes]:
    """The figures that ``ensokit hindcast`` writes, by name: skill by lead, if any can be scored.

    Parameters
    ----------
    result
        From `run_hindcast`.

    Examples
    --------
    >>> list(ek.plot.hindcast_figures(ek.run_hindcast("ar2", issues="2011:2020")))
    ['skill']
    """
    title = f"{describe(result.data).provenance} skill".capitalize()
    tables = result.kept_tables()
    return {"skill": _skill(tables["skill"], title)} if "skill" in tables else {}


def _targets(result: Outlook) -> Ints:
    return result.issue + result.data["lead"].values.astype(np.int64)


def _fan(result: Outlook) -> tuple[Ints, Floats]:
    """The seasons and their ``(season, level)`` quantiles, from the one that is under way."""
    targets, quantiles = _targets(result), result.data["quantile"].values
    if "under_way" not in result.data:
        return targets, quantiles
    return np.append(result.issue - 1, targets), np.vstack([result.data["under_way"], quantiles])


def _dated(result: Outlook) -> str:
    """The index and issue. A figure can travel without its text, so it also says if it is old."""
    age = "" if result.is_current else " (not current)"
    chosen, what = result.settings, index_label(result.data)
    if chosen.own_definition:
        what = (
            f"{chosen.definition.agency}'s definition"
            if chosen.definition.agency
            else "own definition"
        )
    return f"{what}, {months.month_label(result.issue)}{age}"


def _ensembles(ax: Axes, result: Outlook) -> None:
    """The calibrated seasons of each ensemble in the blend."""
    weights = kept_table(result.data, "weights")
    if weights.empty or result.settings.definition.smoothing != 3:
        return
    ensembles = weights[~weights["source"].isin([PLUME, STATISTICAL])].groupby("source")
    for (name, rows), colour in zip(ensembles, cycle(_ENSEMBLE_COLOURS)):
        targets, label = result.issue + rows["lead"], f"{source_title(str(name))}, calibrated"
        ax.plot(targets, rows["mean"], "-.", color=colour, linewidth=1.1, label=label)


def _history(ax: Axes, result: Outlook, seasons: int) -> None:
    history = result.data["history"][-seasons:]
    time = months.ordinals(history["time"].values)
    ax.plot(time, history.values, color=OBSERVED, linewidth=2, label="Observed", zorder=3)
    last = np.flatnonzero(history.notnull().values)[-1]
    ahead, quantiles = _fan(result)
    link = [time[last], ahead[0]], [history.values[last], quantiles[0, 2]]
    ax.plot(*link, ":", color=MUTED, linewidth=1.2)


def _index_axes(ax: Axes, result: Outlook, time: Ints) -> None:
    for phase, edge in zip(PHASES, result.settings.definition.thresholds, strict=True):
        ax.axhline(edge, color=PHASE[phase], linewidth=0.6, alpha=0.6, zorder=0)
    ax.set(xlim=(time[0], time[-1]), ylabel=with_units(index_label(result.data), result.data))
    _ticks(ax, result, time[time % (6 if time.size > 32 else 3) == 0])


def _ticks(ax: Axes, result: Outlook, time: Ints) -> None:
    """Three-month means are named as seasons, and any others by their centre month."""
    is_seasonal = result.settings.definition.smoothing == 3
    names = months.SEASONS if is_seasonal else months.MONTH_ABBREVIATIONS
    ax.set_xticks(time, tick_labels(time, names), fontsize=8)


def _finish(ax: Axes, title: str, *, columns: int) -> None:
    ax.set_title(title)
    legend_below(ax, columns=columns)
