"""The figures of a paper on a forecast model, for verified or benchmarked forecasts of values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from ensokit.benchmark.result import Benchmark
from ensokit.core import months
from ensokit.core.alignment import targets
from ensokit.core.errors import InputError, note
from ensokit.plot import verification
from ensokit.plot.colours import MUTED, OBSERVED, forecast_colours
from ensokit.plot.diagnosis import MOST_PANELS, skill_figure
from ensokit.plot.plume import model_ranking
from ensokit.plot.style import AMOUNT_MAP, legend, new_figure, styled, with_units, without_legend
from ensokit.plot.verification import history_panels, reliability_panels, skill_by_lead
from ensokit.verification.averages import having
from ensokit.verification.cases import Cases
from ensokit.verification.intervals import MIN_YEARS

MOST_LINES = 4
EVENTS = 3  # of each sign
NOTICE = 18  # months before an event's peak from which its forecasts are drawn


@styled
def correlation_and_rmse(result: Cases | Benchmark) -> list[Axes]:
    """Correlation and RMSE against lead, side by side.

    Parameters
    ----------
    result
        From `match` or `run_benchmark`. The legend gives each forecast's issue years, and leads
        with under five years are left out.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[0, 3])
    >>> cases = ek.match(ek.as_forecast(last, target_index="oni"), oni, issues="2001:2020")
    >>> panels = ek.plot.correlation_and_rmse(cases)
    """
    skill = _skill(result, ["lead"], ["correlation", "rmse"])
    if skill.empty:
        raise InputError(f"this figure takes {MIN_YEARS} years of forecasts")
    figure = new_figure(8, 4.2)
    panels = list(figure.subplots(1, 2))
    for ax, score in zip(panels, ("correlation", "rmse"), strict=True):
        skill_by_lead(skill, score=score, ax=ax).set_title("")
        without_legend(ax)
    panels[0].axhline(0.5, color=MUTED, lw=0.8, ls="--")
    lines = [line for line in ax.lines if line.get_label() in set(skill["forecast"])]
    entries = {_with_years(result, str(line.get_label())): line for line in lines}
    legend(figure, entries, loc="outside lower center", ncols=3)
    _title(figure, "Skill by lead", result)
    return panels


@styled
def forecasts_at_leads(
    result: Cases | Benchmark, *names: str, leads: Sequence[int] = (3, 6, 12)
) -> list[Axes]:
    """Forecasts beside the observations, a panel for each lead.

    Parameters
    ----------
    result
        From `match` or `run_benchmark`.
    *names
        The forecasts to draw; by default the first four that have values.
    leads
        The leads; the nearest that were scored are drawn.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[3])
    >>> cases = ek.match(ek.as_forecast(last, target_index="oni"), oni, issues="2001:2020")
    >>> panels = ek.plot.forecasts_at_leads(cases, leads=[3])
    """
    shown = _with_values(result, *names)[:MOST_LINES]
    mean = result.data["mean"].sel(forecast=shown).dropna("lead", how="all")
    mean = mean.dropna("issue", how="all")
    nearest = np.unique(mean["lead"].sel(lead=list(leads), method="nearest"))
    observed, colours = _observed(result.data), forecast_colours(_with_values(result))
    figure = new_figure(8, 0.9 + 1.7 * nearest.size)
    panels = list(figure.subplots(nearest.size, sharex=True, sharey=True, squeeze=False)[:, 0])
    issue = months.ordinals(mean["issue"].values)
    every = np.arange(issue[0], issue[-1] + 1, max(np.gcd.reduce(np.diff(issue)), 1))
    for ax, lead in zip(panels, nearest, strict=True):
        seen = observed.reindex(every + lead)
        year = months.decimal_year(seen.index)
        drawn = {"observed": ax.plot(year, seen, color=OBSERVED, lw=1.6)[0]}
        for name in shown:
            values = mean.sel(forecast=name, lead=lead).reindex(issue=months.stamps(every))
            (drawn[name],) = ax.plot(year, values, color=colours[name], lw=1, marker=".", ms=1.5)
        ax.set(title=f"Lead {lead}", ylabel=_index_label(result), xmargin=0.01)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.set_xlabel("Target")
    legend(figure, drawn, loc="outside lower center", ncols=len(drawn))
    _title(figure, "Forecasts and observations", result)
    return panels


@styled
def event_plumes(result: Cases | Benchmark, name: str | None = None) -> list[Axes]:
    """One forecast's trajectories before the three warmest and the three coldest peaks.

    Parameters
    ----------
    result
        From `match` or `run_benchmark`.
    name
        The forecast; by default the first that has values.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[0, 1, 2])
    >>> cases = ek.match(ek.as_forecast(last, target_index="oni"), oni, issues="2015:2015")
    >>> panels = ek.plot.event_plumes(cases)
    """
    name = _with_values(result, *filter(None, [name]))[0]
    mean, observed = result.data["mean"].sel(forecast=name), _observed(result.data)
    issue, target = months.ordinals(mean["issue"].values), targets(mean).values
    forecast_months = observed.loc[np.unique(target[mean.notnull().values])]
    peaks = [_peaks(sign * (forecast_months - forecast_months.mean())) for sign in (1, -1)]
    columns = max(*map(len, peaks), 1)
    figure = new_figure(2.2 + 2.2 * columns, 5)
    grid = figure.subplots(2, columns, sharey=True, squeeze=False)
    notice = ScalarMappable(Normalize(0, NOTICE), AMOUNT_MAP)
    for row, found in zip(grid, peaks, strict=True):
        for ax in row[len(found) :]:
            ax.set_axis_off()
        for ax, peak in zip(row, found, strict=False):
            for k in np.flatnonzero((issue <= peak) & (issue >= peak - NOTICE)):
                colour = notice.to_rgba(peak - issue[k])
                ax.plot(target[k] - peak, mean.values[k], c=colour, lw=0.9, marker=".", ms=1.5)
            around = observed.reindex(np.arange(peak - NOTICE, peak + 13))
            ax.plot(around.index - peak, around, color=OBSERVED, lw=2)
            ax.set(title=months.month_label(peak), xlim=(-NOTICE, 12), xticks=[-12, -6, 0, 6, 12])
        row[0].set_ylabel(_index_label(result))
    figure.supxlabel("Months from the peak", fontsize=9)
    figure.colorbar(notice, ax=grid, label="Months from issue to peak", ticks=[0, 6, 12, 18])
    _title(figure, f"{name} before the largest events (black: observed)", result)
    return list(grid.ravel())


def standard_figures(result: Cases | Benchmark, *names: str) -> dict[str, object]:
    """These figures by name, where the result allows. ``names`` are the forecasts of interest."""
    with_values = having(result.data, "mean")
    names = tuple(name for name in names or with_values if name in with_values)[:MOST_LINES]
    if not names or result.data["mean"].ndim > 3:
        return {}
    figures: dict[str, object] = {"forecasts_at_leads": forecasts_at_leads(result, *names)}
    by_season = _skill(result, ["target_month", "lead"], [])
    if by_season.empty:
        return figures
    figures["correlation_and_rmse"] = correlation_and_rmse(result)
    shown = by_season["forecast"].unique()[:MOST_PANELS]
    maps = figures["correlation_by_season"] = skill_figure(
        by_season[by_season["forecast"].isin(shown)]
    )
    _title(maps[0].figure, "Correlation by target and lead", result)
    for k, name in enumerate(names, 1):
        figures[f"event_plumes_{k}"] = event_plumes(result, name)
    return figures


def _with_values(result: Cases | Benchmark, *names: str) -> list[str]:
    known = having(result.data, "mean")
    if not known or not set(names) <= set(known) or result.data["mean"].ndim > 3:
        raise InputError(f"this figure takes forecasts of values, with no models; here: {known}")
    return list(names or known)


def _skill(result: Cases | Benchmark, by: list[str], scores: list[str]) -> pd.DataFrame:
    skill = result.skill(by, score=scores)
    return skill[skill["forecast"].isin(_with_values(result)) & (skill["years"] >= MIN_YEARS)]


def _observed(data: xr.Dataset) -> "pd.Series[float]":
    """The observations by month, at every target."""
    values = pd.Series(data["observed"].values.ravel(), targets(data).values.ravel())
    return values.groupby(level=0).first()


def _peaks(values: "pd.Series[float]") -> list[int]:
    """The months of the highest values above zero that are over `NOTICE` months apart, in order."""
    found: list[int] = []
    for month in values[values > 0].sort_values(ascending=False).index:
        if len(found) < EVENTS and all(abs(month - peak) > NOTICE for peak in found):
            found.append(month)
    return sorted(found)


def _with_years(result: Cases | Benchmark, name: str) -> str:
    mean = result.data["mean"].sel(forecast=name)
    years = months.year(months.ordinals(mean["issue"].values[mean.notnull().any("lead").values]))
    return f"{name}, {years[0]}-{years[-1]}"


def _index_label(result: Cases | Benchmark) -> str:
    return with_units(result.data.attrs.get("scored_against") or "Value", result.data)


def _title(figure: FigureBase, title: str, result: Cases | Benchmark) -> None:
    lines = filter(None, [title, result.data.attrs.get("caveat")])
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=10)


def verification_figures(cases: Cases) -> dict[str, object]:
    """Every figure that these cases allow, by name."""
    tables = {**cases.main_tables, **cases.further_tables}
    by_lead = tables["skill_by_lead"]
    figures: dict[str, object] = {}
    for score in ("rpss", "rmse", "correlation"):
        if score in by_lead and by_lead[score].count():
            figures[f"{score}_by_lead"] = verification.skill_by_lead(by_lead, score=score)
    if len(tables["confidence"]) > verification.MOST_ROWS:
        note("There are too many temperatures for a figure; they are in the table of confidence.")
        del tables["confidence"]
    singles = {
        "differences_by_year": verification.difference_by_year,
        "confidence": verification.temperatures,
        "rank_histogram": verification.rank_histogram,
        "models": model_ranking,
    }
    for name, draw in singles.items():
        if len(tables.get(name, ())):
            table = tables[name].copy()
            table.attrs = cases.data.attrs  # so that the figure says what was scored
            figures[name] = draw(table)
    if "reliability" in tables:
        figures["reliability"] = reliability_panels(tables["reliability"])
        lead = min(by_lead["lead"], key=lambda lead: abs(lead - 3))
        figures["probabilities"] = history_panels(cases, lead=lead)
    return figures | standard_figures(cases)
