"""The model plume of one issue, and how its models have fared."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import SeriesLike, as_series, index_name, select, units_label
from ensokit.plot.style import IRI, MUTED, OBSERVED, PHASE, SERIES, axes, styled
from ensokit.verification.comparable import same_index, same_quantity
from ensokit.verification.outcomes import values_at
from ensokit.verification.plume import members, plume_mean

_TYPES = {"dynamical": SERIES[4], "statistical": SERIES[3]}
_MONTHS_BEFORE = 6


@styled
def plume_chart(
    plume: xr.Dataset,
    observed: "SeriesLike | None" = None,
    *,
    issue: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each model's forecast and the means for an ``issue``, by default the latest.

    With ``observed``, it also shows what was known then and what has happened since.
    """
    ax, plume = axes(ax, height=3.9), select(as_forecast(plume), issue, "issue").isel(issue=[-1])
    if observed is not None:
        named, observed = same_quantity({"the plume": plume}, as_series(observed))
        (plume,) = same_index(named, observed, "refuse")[0].values()
    start, lead = months.ordinal(plume["issue"].values[0]), plume["lead"].values
    models = members(plume).isel(issue=0).dropna("model", how="all").transpose("lead", "model")
    if not models.size:
        raise InputError(f"no model has a forecast in the issue of {months.label(start)}")
    types = models["model_type"].values if "model_type" in models.coords else np.array("")
    for kind in np.unique(types):
        chosen, colour = np.broadcast_to(types == kind, models.shape[1]), _TYPES.get(kind, MUTED)
        ax.plot(lead, models.values[:, chosen], color=colour, lw=0.7, alpha=0.55)
        if kind in _TYPES:
            label = f"{kind} mean ({chosen.sum()})"
            ax.plot(lead, plume_mean(plume, kind)["mean"][0], color=colour, lw=2.4, label=label)
    label = f"all {models.shape[1]} models"
    ax.plot(lead, plume_mean(plume)["mean"][0], color=IRI, lw=3, label=label)
    seasonal = plume.attrs.get("averaging") == 3
    steps = np.arange(lead[0] if observed is None else -_MONTHS_BEFORE, lead[-1] + 1)
    if isinstance(observed, xr.DataArray):
        truth, known = values_at(observed, start + steps), steps <= -1 - seasonal
        ax.plot(steps[known], truth[known], "o-", color=OBSERVED, ms=4, label="observed by then")
        if not np.isnan(truth[~known]).all():
            since = steps >= steps[known][-1]
            ax.plot(steps[since], truth[since], "o--", color=OBSERVED, mfc="w", ms=4, zorder=1.9)
            ax.plot(
                steps[~known], truth[~known], "o", color=OBSERVED, mfc="w", label="what happened"
            )
    for level, phase in ((0.5, "el_nino"), (-0.5, "la_nina")):
        ax.axhline(level, color=PHASE[phase], lw=0.7, ls=":")
    names = months.SEASONS if seasonal else months.MONTH_ABBREVIATIONS
    ticks = start + steps[:: 1 + steps.size // int(2.5 * ax.bbox.width / ax.figure.dpi)]
    years = np.where(np.diff(months.year(ticks), prepend=0), months.year(ticks).astype(str), "")
    ax.set_xticks(
        ticks - start, [f"{names[t % 12]}\n{y}" for t, y in zip(ticks, years, strict=True)]
    )
    index = index_name(plume.assign_attrs(index=plume["target_index"].item()))
    units = f" ({units_label(plume)})" if units_label(plume) else ""
    ax.set_ylabel(("Anomaly" if index == "unknown" else index) + units)
    ax.set_title(f"Model forecasts issued in {months.month_label(start)}")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, borderaxespad=0)
    return ax


@styled
def model_ranking(scores: pd.DataFrame, *, most: int = 45, ax: Axes | None = None) -> Axes:
    """Error ratios from `model_scores`, for the best ``most`` models that have an interval."""
    rows = (scores.dropna(subset="low") if scores["low"].notna().any() else scores).head(most)
    ax, position = axes(ax, height=1.3 + 0.16 * len(rows)), -np.arange(len(rows))
    for kind in dict.fromkeys(rows["model_type"]):
        chosen, colour = (rows["model_type"] == kind).to_numpy(), _TYPES.get(kind, MUTED)
        ax.hlines(position[chosen], rows["low"][chosen], rows["high"][chosen], color=colour)
        ax.plot(rows["ratio"][chosen], position[chosen], "o", color=colour, ms=4, label=kind)
    ax.axvline(1, color=OBSERVED, lw=0.8)
    years = [months.year(months.ordinals(rows[end])) for end in ("first", "last")]
    labels = [f"{name}, {a}–{b}" for name, a, b in zip(rows["model"], *years, strict=True)]
    ax.set_yticks(position, labels, fontsize=8)
    ax.set(xscale="log", ylim=(0.2 - len(rows), 0.8))
    left, right = ax.get_xlim()
    ticks = [tick for tick in (0.25, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10) if left <= tick <= right]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_xlabel("RMSE / RMSE of the other models' mean, on the same cases")
    ax.set_title("\n".join(filter(None, ["Models, with intervals", scores.attrs.get("caveat")])))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper right")
    return ax
