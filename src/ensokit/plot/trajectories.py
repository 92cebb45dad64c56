"""The leading patterns of one start month, as curves."""

from matplotlib.axes import Axes

from ensokit.core import months
from ensokit.core.series import units_label
from ensokit.evolution.eofs import TrajectoryEOFs
from ensokit.plot.style import MUTED, axes, styled


@styled
def eof_curves(eofs: TrajectoryEOFs, *, start_month: int = 6, ax: Axes | None = None) -> Axes:
    """EOF1 and EOF2 of the segments from one start month, on the scale of all start months."""
    ax, chosen = axes(ax, height=3.2), eofs.data.sel(start_month=start_month)
    lead, limit = chosen["lead"].values, 1.1 * float(abs(eofs.eof).max())
    ax.axhline(0, color=MUTED, lw=0.5)
    for mode, line in zip(chosen["mode"].values, ("o-", "s--"), strict=False):
        one = chosen.sel(mode=mode)
        label = f"EOF{mode}, {one['variance_fraction'].item():.0%} of the variance"
        ax.plot(lead, one["eof"].values, line, ms=3.5, label=label)
    ax.set_xticks(lead, [months.MONTH_ABBREVIATIONS[(start_month - 1 + k) % 12] for k in lead])
    units = units_label(eofs.data)
    ax.set(ylim=(-limit, limit), ylabel="Amplitude" + f" ({units})" * bool(units))
    ax.legend(loc="lower left")
    return ax
