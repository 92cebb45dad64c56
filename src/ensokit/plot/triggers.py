"""Figures of a trigger's record."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ensokit.core.categories import category_label
from ensokit.plot.colours import ENSOKIT, MUTED, OBSERVED, PHASE, SERIES
from ensokit.plot.style import axes, styled
from ensokit.triggers.decisions import VERDICTS
from ensokit.triggers.trigger import Trigger
from ensokit.triggers.yearly import YearlyTrigger

_VERDICT_COLOURS = ENSOKIT, SERIES[1], SERIES[0], PHASE["neutral"]


@styled
def trigger_history(record: Trigger, *, ax: Axes | None = None) -> Axes:
    """The highest probability given for each season, against the seasons that had the event.

    Parameters
    ----------
    record
        The result of `trigger`.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> record = ek.trigger(mine, oni, issues="2001:2020")
    >>> ax = ek.plot.trigger_history(record)
    """
    ax = axes(ax, height=3)
    seasons = record.cases().groupby("target")[["probability", "occurred", "met"]].max()
    time, came, called = seasons.index.to_numpy(), seasons["occurred"], seasons["met"]
    colour = next(colour for phase, colour in PHASE.items() if record.event.endswith(phase))
    label = f"{category_label(record.event)} observed"
    ax.fill_between(
        time, came.astype(float), step="mid", color=colour, alpha=0.2, lw=0, label=label
    )
    ax.plot(time, seasons["probability"], color=MUTED, lw=0.8)
    chance, hit, wrong = seasons["probability"], called & came, called & ~came
    ax.plot(time[hit], chance[hit], "o", color=OBSERVED, ms=3, label="Hit")
    ax.plot(time[wrong], chance[wrong], "x", color=SERIES[4], ms=5, label="False alarm")
    ax.axhline(record.threshold, color=OBSERVED, ls="--", lw=0.8, label="Threshold")
    ax.set(ylim=(0, 1.03), xlabel="Target season")
    ax.set_ylabel(f"Highest probability at leads {record.leads}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return ax


@styled
def trigger_value(value: pd.DataFrame, *, cost_loss: float = 0.3, ax: Axes | None = None) -> Axes:
    """A trigger's value against its threshold, with a line for each cost-loss ratio.

    Parameters
    ----------
    value
        The table from `Trigger.value`.
    cost_loss
        The ratio nearest to this has its interval shaded; several would hide each other.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> record = ek.trigger(mine, oni, issues="2001:2020")
    >>> ax = ek.plot.trigger_value(record.value())
    """
    ax, shaded = axes(ax), min(value["cost_loss"], key=lambda ratio: abs(ratio - cost_loss))
    for colour, (ratio, rows) in zip(cycle(SERIES), value.groupby("cost_loss")):
        ax.plot(rows["threshold"], rows["value"], color=colour, label=f"{ratio}")
        if ratio == shaded and rows["low"].notna().any():
            band = rows["threshold"], rows["low"], rows["high"]
            ax.fill_between(*band, color=colour, alpha=0.15, lw=0, label=f"interval of {shaded}")
    ax.axhline(0, color=MUTED, lw=0.8)
    ax.set(xlim=(0, 1), ylim=(-0.3, 1), xlabel="Act at this probability or more")
    ax.set_ylabel("Value (1 perfect, 0 none)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(title="Cost / loss", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled
def trigger_decisions(decisions: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each year's highest chance against the threshold, coloured by how the decision turned out.

    Parameters
    ----------
    decisions
        The table ``decisions`` of a `yearly_trigger`, or of `enso_impacts` with a trigger.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> record = ek.yearly_trigger(mine, oni, season="DJF", probability=0.6, issues="1991:2020")
    >>> ax = ek.plot.trigger_decisions(record.tables()["decisions"])
    """
    ax = axes(ax, height=3.2)
    for verdict, colour in zip(VERDICTS.values(), _VERDICT_COLOURS, strict=True):
        rows = decisions[decisions["verdict"] == verdict]
        ax.vlines(rows["year"], 0, rows["probability"], colour, lw=2)
        ax.plot(rows["year"], rows["probability"], "o", color=colour, label=verdict.capitalize())
    line = decisions["year"], decisions["threshold"]
    ax.step(*line, where="mid", color=OBSERVED, ls="--", lw=0.8, label="Threshold")
    ax.set(ylim=(-0.03, 1.03), ylabel="Highest chance of the event")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(ncols=5, loc="lower left", bbox_to_anchor=(0, 1), columnspacing=1, handletextpad=0.3)
    return ax


def trigger_figures(record: Trigger | YearlyTrigger) -> dict[str, object]:
    """The figures that ``ensokit trigger`` draws, by name."""
    if isinstance(record, YearlyTrigger):
        return {"decisions": trigger_decisions(record.tables()["decisions"])}
    return {
        "trigger_history": trigger_history(record),
        "trigger_value": trigger_value(record.tables()["value"], cost_loss=record.cost_loss),
    }
