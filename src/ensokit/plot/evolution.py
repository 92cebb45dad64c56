"""The panels of the evolution study, one function each."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.evolution.analysis import CALENDAR, Analysis
from ensokit.evolution.autoregression import Autoregression
from ensokit.evolution.eofs import TrajectoryEOFs, by_calendar_month, starting
from ensokit.evolution.monte_carlo import MonteCarlo
from ensokit.evolution.wording import PROCESSES, month_labels, month_names
from ensokit.plot.colours import MODES, MUTED, OBSERVED, SERIES
from ensokit.plot.style import AMOUNT_MAP, ANOMALY_MAP, axes, styled, with_units

A = TypeVar("A", bound=Analysis)

PROCESS_COLOURS = dict(zip(PROCESSES, SERIES[3:6], strict=True))
MOST_YEARS_DRAWN = 160


@styled
def variance_explained(
    eofs: TrajectoryEOFs, *, mode: int = 1, test: MonteCarlo | None = None, ax: Axes | None = None
) -> Axes:
    """A mode's share of variance by start month, with the 95% ranges of a Monte Carlo ``test``.

    Many series are drawn as one line each, without ranges.

    Parameters
    ----------
    eofs
        The result of `trajectory_eofs`.
    mode
        The EOF, from 1.
    test
        The `monte_carlo` test of the same series.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.variance_explained(eofs, mode=2).get_title("left")
    'EOF2'
    """
    ax = _shares(axes(ax), _mode(eofs.variance_fraction, mode), eofs, f"EOF{mode}")
    if test is not None and not eofs.carried:
        ranges = test.data.sel(mode=mode)
        for k, (process, name) in enumerate(PROCESSES.items()):
            low, high = (ranges[limit].sel(process=process).values for limit in ("low", "high"))
            colour = PROCESS_COLOURS[process]
            ax.vlines(CALENDAR + 0.2 * (k - 1), low, high, colors=colour, lw=1.6, label=name)
    if test is not None or eofs.carried:
        ax.legend(
            loc="lower center" if mode == 1 else "best",
            fontsize=7.5,
            handlelength=1.2,
            labelspacing=0.3,
        )
    return ax


@styled
def variance_unexplained(eofs: TrajectoryEOFs, *, modes: int = 2, ax: Axes | None = None) -> Axes:
    """The share of variance that the first ``modes`` leave, by start month.

    Parameters
    ----------
    eofs
        The result of `trajectory_eofs`.
    modes
        The number of leading EOFs.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.variance_unexplained(eofs).get_title("left")
    'Not in the first 2 EOFs'
    """
    left = eofs.unexplained(modes=modes)
    ax = _shares(axes(ax), left, eofs, f"Not in the first {modes} EOFs")
    ax.set_ylim(0, 1.15 * float(left.max()) or None)
    return ax


@styled
def reconstruction(
    eofs: TrajectoryEOFs, *, start_month: int = 6, modes: int = 2, ax: Axes | None = None
) -> Axes:
    """The anomaly, its projection on the first ``modes`` and the rest; the last 160 years.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    start_month
        The month in which segments start, 1 to 12.
    modes
        The number of leading EOFs.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.reconstruction(eofs, start_month=5).get_title("left")
    'Segments from May'
    """
    ax = axes(ax, height=2.6)
    recent = slice(-12 * MOST_YEARS_DRAWN, None)
    time = months.ordinals(_single(eofs).series["time"].values[recent])
    years = months.decimal_year(time)
    lines = (
        ("Anomaly", eofs.anomaly(start_month=start_month), OBSERVED, 1.3),
        (f"{modes} EOFs", eofs.reconstruct(start_month=start_month, modes=modes), SERIES[1], 1.0),
        ("Residual", eofs.residual(start_month=start_month, modes=modes), SERIES[3], 0.7),
    )
    ax.axhline(0, color=MUTED, lw=0.5)
    for name, series, colour, width in lines:
        ax.plot(years, series.values[recent], color=colour, lw=width, label=name)
    ax.margins(x=0.01, y=0.12)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    title = f"Segments from {month_names(eofs.data, start_month)}"
    if time.size < eofs.series.size:
        title += f", the last {MOST_YEARS_DRAWN} years"
    ax.set(title=title, xlabel="Year", ylabel=with_units("Anomaly", eofs.data))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3, borderaxespad=0)
    return ax


@styled
def eof_patterns(eofs: TrajectoryEOFs, *, mode: int = 1, ax: Axes | None = None) -> Axes:
    """A mode's pattern for each start month, aligned by calendar month.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    mode
        The EOF, from 1.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.eof_patterns(eofs, mode=2).get_title("left")
    'EOF2'
    """
    field = _mode(_single(eofs).eof, mode)
    # EOF1 and EOF2 share a scale, since they trade places around the turn of the year.
    limit = float(abs(field if mode > 2 else eofs.eof.isel(mode=slice(2))).max())
    label = with_units("Amplitude", eofs.data)
    return _calendar(ax, field, eofs, f"EOF{mode}", label, ANOMALY_MAP, (-limit, limit))


@styled
def eof_curves(eofs: TrajectoryEOFs, *, start_month: int = 6, ax: Axes | None = None) -> Axes:
    """EOF1 and EOF2 of the segments from one start month, on the scale of all start months.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    start_month
        The month in which segments start, 1 to 12.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.eof_curves(eofs, start_month=5).get_ylabel()
    'Amplitude (°C)'
    """
    ax = axes(ax, height=3.2)
    chosen = starting(_single(eofs).data, start_month)
    lead, limit = chosen["lead"].values, 1.1 * float(abs(eofs.eof).max())
    ax.axhline(0, color=MUTED, lw=0.5)
    for mode, line in zip(chosen["mode"].values, ("o-", "s--"), strict=False):
        one = chosen.sel(mode=mode)
        label = f"EOF{mode}, {one['variance_fraction'].item():.0%} of the variance"
        ax.plot(lead, one["eof"].values, line, ms=3.5, color=MODES[mode - 1], label=label)
    ax.set_xticks(lead, [month_labels(eofs.data)[(start_month - 1 + k) % 12] for k in lead])
    ax.set(ylim=(-limit, limit), ylabel=with_units("Amplitude", eofs.data))
    ax.legend(loc="lower left")
    return ax


@styled
def monthly_variance(eofs: TrajectoryEOFs, *, mode: int | None = 1, ax: Axes | None = None) -> Axes:
    """Each month's share of variance in a mode or, for None, in neither EOF1 nor EOF2.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    mode
        The EOF, from 1.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.monthly_variance(eofs, mode=None).get_title("left")
    'Not in the first 2 EOFs'
    """
    if mode is None:
        field, title = _single(eofs).unexplained(by_month=True), "Not in the first 2 EOFs"
    else:
        field, title = _mode(_single(eofs).monthly_fraction, mode), f"EOF{mode}"
    top = 100 if mode in (1, 2) else 10 * np.ceil(10 * float(field.max()))
    return _calendar(ax, 100 * field, eofs, title, "Variance (%)", AMOUNT_MAP, (0, top))


@styled
def lag_correlations(field: xr.DataArray, *, title: str = "", ax: Axes | None = None) -> Axes:
    """A correlation ``(base_month, lag)``, such as `lag_correlation` gives.

    Parameters
    ----------
    field
        Correlations on ``(base_month, lag)``.
    title
        The title of the axes.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ek.plot.lag_correlations(ek.lag_correlation(ek.load("nino34"))).get_ylabel()
    'Base month'
    """
    if set(field.dims) != {"base_month", "lag"}:
        raise InputError("this figure shows one correlation (base_month, lag); choose with .sel()")
    ax = axes(ax, 4.4, 3.4)
    _cells(ax, field.transpose("base_month", "lag"), "Correlation", ANOMALY_MAP, (-1, 1))
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 3, 6, 10]))
    ax.set_yticks(CALENDAR, month_labels(field))
    ax.set(title=title, xlabel="Lag (months)", ylabel="Base month")
    return ax


@styled
def pc_correlations(eofs: TrajectoryEOFs, *, ax: Axes | None = None) -> Axes:
    """The correlation of PC1 with PC2 of the next segment and of the previous one.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.pc_correlations(eofs).get_ylabel()
    'Correlation'
    """
    ax = axes(ax, height=3.2)
    found = _single(eofs).pc_correlation()
    ax.axhline(0, color=MUTED, lw=0.5)
    for mode, which, marker in (2, "previous", "s"), (1, "next", "o"):
        line = _mode(found, mode).sel(later_mode=3 - mode).values
        ax.plot(CALENDAR, line, marker=marker, ms=4, label=f"PC1 with the {which} segment's PC2")
    ax.set_xticks(CALENDAR, month_labels(eofs.data))
    ax.set(xlabel="Start month", ylabel="Correlation", ylim=(-1, 1))
    ax.legend()
    return ax


@styled
def noise_variance(fits: Sequence[Autoregression], *, ax: Axes | None = None) -> Axes:
    """Each fit's noise variance by target month; stars where the last beats the lower order.

    Parameters
    ----------
    fits
        Results of `fit_autoregression` for one series, the lowest order first.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> fits = [ek.fit_autoregression(ek.load("nino34"), order=k) for k in (1, 2)]
    >>> ek.plot.noise_variance(fits).get_ylabel()
    'Noise variance (°C²)'
    """
    ax = axes(ax, height=3.2)
    width = 0.8 / len(fits)
    for k, fit in enumerate(fits):
        order, heights = fit.data.sizes["term"], _single(fit).noise_variance.values
        places = CALENDAR + width * (k - (len(fits) - 1) / 2)
        colour = PROCESS_COLOURS.get(f"ar{order}", SERIES[(order + 1) % len(SERIES)])
        ax.bar(places, heights, width, color=colour, label=f"AR{order}")
    better = fit.significant.values
    if better.any():
        tops = np.max([fit.noise_variance.values for fit in fits], 0)
        label = f"AR{order} significantly better"
        ax.plot(CALENDAR[better], tops[better] + 0.05 * tops.max(), "*", c=OBSERVED, label=label)
    ax.set_xticks(CALENDAR, month_labels(fit.data))
    ax.set(xlabel="Target month", ylabel=with_units("Noise variance", fit.data, squared=True))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    return ax


@styled
def eigenvalues(eofs: TrajectoryEOFs, *, ax: Axes | None = None) -> Axes:
    """Eigenvalues with North's 95% intervals; open where one overlaps the next mode's.

    Parameters
    ----------
    eofs
        The `trajectory_eofs` of one series.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> ek.plot.eigenvalues(eofs).get_ylabel()
    'Eigenvalue (°C²)'
    """
    ax = axes(ax)
    modes = _single(eofs).data.sizes["mode"]
    for k in range(modes):
        one, colour = eofs.data.isel(mode=k), SERIES[k % len(SERIES)]
        places = CALENDAR + 0.5 * (k - (modes - 1) / 2) / modes
        ax.vlines(places, one["eigenvalue_low"], one["eigenvalue_high"], colors=colour)
        faces = np.where(one["degenerate"].values, "white", colour)
        ax.scatter(places, one["eigenvalue"].values, 22, faces, edgecolors=colour, zorder=3)
        ax.plot([], [], "o-", color=colour, ms=4.5, label=f"EOF{k + 1}")
    ax.plot([], [], "o", color=OBSERVED, mfc="white", ms=4.5, label="Overlaps the next")
    ax.set_yscale("log")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter("")
    ax.set_xticks(CALENDAR, month_labels(eofs.data))
    ax.set(xlabel="Start month", ylabel=with_units("Eigenvalue", eofs.data, squared=True))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, borderaxespad=0)
    return ax


def _single(result: A) -> A:
    if result.carried:
        raise InputError(f"this figure shows one series; choose it: .sel({result.carried[0]}=...)")
    return result


def _mode(field: xr.DataArray, mode: int) -> xr.DataArray:
    if mode not in field["mode"].values:
        raise InputError(f"mode must be from 1 to the {field.sizes['mode']} computed, not {mode}")
    return field.sel(mode=mode)


def _shares(ax: Axes, shares: xr.DataArray, eofs: TrajectoryEOFs, title: str) -> Axes:
    lines = shares.transpose(..., "start_month").values.reshape(-1, 12)
    lines, label = lines[~np.isnan(lines).any(1)], "Series"
    if eofs.carried:
        ax.plot(CALENDAR, lines[:: len(lines) // 200 + 1].T, color=MUTED, lw=0.5, alpha=0.6)
        label = f"Median of {len(lines):,} series"
    ax.plot(
        CALENDAR, np.median(lines, 0), "o-", color=OBSERVED, ms=3.5, lw=1, label=label, zorder=3
    )
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}%")
    narrow = ax.bbox.width < 4 * ax.figure.dpi
    ax.set_xticks(CALENDAR, month_labels(eofs.data), rotation=90 if narrow else 0)
    ax.set(title=title, xlabel="Start month", ylabel="Share of variance")
    return ax


def _calendar(
    ax: Axes | None,
    field: xr.DataArray,
    eofs: TrajectoryEOFs,
    title: str,
    label: str,
    colours: str,
    limits: tuple[float, float],
) -> Axes:
    ax = axes(ax, height=2.7)
    placed, names = by_calendar_month(field), month_labels(eofs.data)
    _cells(ax, placed, label, colours, limits)
    step = next(k for k in (2, 3, 6) if placed.sizes["month"] <= 12 * k)
    ticks = placed["month"].values[::step]
    ax.set_xticks(ticks, [names[(month - 1) % 12] for month in ticks])
    ax.set_yticks(CALENDAR, names, fontsize=8)
    ax.set(title=title, xlabel="Month of the segment", ylabel="Start month")
    return ax


def _cells(
    ax: Axes, field: xr.DataArray, label: str, colours: str, limits: tuple[float, float]
) -> None:
    rows, columns = (field[dim].values for dim in field.dims)
    mesh = ax.pcolormesh(columns, rows, field.values, cmap=colours, vmin=limits[0], vmax=limits[1])
    mesh.set_edgecolor("face")  # or PDF viewers show hairlines between the cells
    mesh.set_linewidth(0.1)
    ax.figure.colorbar(
        mesh, ax=ax, label=label, pad=0.02, ticks=MaxNLocator(5, steps=[1, 2, 5, 10])
    )
