"""Figures of a trigger's record."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ensokit.core.categories import category_label
from ensokit.plot.style import MUTED, OBSERVED, PHASE, SERIES, axes, styled
from ensokit.verification.triggers import Trigger


@styled
def trigger_history(record: Trigger, *, ax: Axes | None = None) -> Axes:
    """The highest probability given for each season, against the seasons that had the event."""
    ax, attrs = axes(ax, height=3), record.data.attrs
    seasons = record.cases().groupby("target")[["probability", "occurred", "met"]].max()
    time, came, called = seasons.index.to_numpy(), seasons["occurred"], seasons["met"]
    colour = next(colour for phase, colour in PHASE.items() if attrs["event"].endswith(phase))
    label = f"{category_label(attrs['event'])} observed"
    ax.fill_between(time, came * 1.0, step="mid", color=colour, alpha=0.2, lw=0, label=label)
    ax.plot(time, seasons["probability"], color=MUTED, lw=0.8)
    for name, which, marker, ink in (
        ("Hit", called & came, "o", OBSERVED),
        ("False alarm", called & ~came, "x", SERIES[4]),
    ):
        chance = seasons["probability"][which]
        ax.plot(time[which], chance, marker, color=ink, ms=3 if marker == "o" else 5, label=name)
    ax.axhline(attrs["threshold"], color=OBSERVED, ls="--", lw=0.8, label="Threshold")
    ax.set(ylim=(0, 1.03), xlabel="Target season")
    ax.set_ylabel(f"Highest probability at leads {attrs['leads']}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return ax


@styled
def trigger_value(value: pd.DataFrame, *, cost_loss: float = 0.3, ax: Axes | None = None) -> Axes:
    """`Trigger.value` against the threshold, a line for each cost-loss ratio.

    The interval is shaded for the ratio nearest ``cost_loss``; several would hide each other.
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
