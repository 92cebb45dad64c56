"""The figures of an outcome: its years, odds and skill."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ensokit.core import months
from ensokit.core.categories import ENSO, category_label
from ensokit.core.errors import InputError
from ensokit.core.lines import fit_line
from ensokit.core.words import capitalised, percent
from ensokit.impacts import tables
from ensokit.impacts.forecast import RANGE
from ensokit.impacts.names import clearest_season, headline, outcome_name, subject, titled, when
from ensokit.impacts.places import ALL
from ensokit.impacts.record import FEWEST_YEARS
from ensokit.impacts.result import Impacts
from ensokit.impacts.trends import FURTHEST
from ensokit.plot.colours import ENSOKIT, IRI, MUTED, OBSERVED, PHASE
from ensokit.plot.impact_maps import impact_map
from ensokit.plot.style import axes, styled
from ensokit.plot.triggers import trigger_decisions
from ensokit.triggers.decisions import decision_years

# Brown and green, since red and blue are kept for the phases.
TERCILE_COLOURS = {"below": "#bf812d", "normal": "#e0e0e0", "above": "#35978f"}
MOST_BARS = 24
_METHODS = {"ensokit": ("These odds", ENSOKIT), "counts": ("Counting years by phase", IRI)}


@styled
def impact_years(found: Impacts, *, season: str | None = None, ax: Axes | None = None) -> Axes:
    """One place's years, coloured by the phase of ENSO, about their mean or their trend.

    Parameters
    ----------
    found
        The `enso_impacts` of one place.
    season
        One of its seasons. By default the one with the clearest link.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> rain = ek.load("us_rain").sel(place=["Florida 4"])
    >>> found = ek.enso_impacts(rain, ek.load("oni"), season="DJF")
    >>> ek.plot.impact_years(found).get_ylabel()
    'Rain (mm)'
    """
    season, years = _years(found, season)
    ax, one = axes(ax, height=3.2), found.data.isel(place=0).sel(season=season)
    normal = _moved(years["adjusted"].mean(), one, years["year"] - years["year"].max())
    for phase, colour in PHASE.items():
        own = years["phase"] == phase
        bars = years["year"][own], (years["value"] - normal)[own], 0.8, normal[own]
        ax.bar(*bars, color=colour, label=category_label(phase))
    ax.plot(years["year"], normal, color=OBSERVED, lw=0.8)
    ax.use_sticky_edges = False
    ax.set_ylabel(_axis_label(found))
    ax.set_title(_title(found, season))
    ax.legend(ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.1))
    return ax


@styled
def impact_scatter(found: Impacts, *, season: str | None = None, ax: Axes | None = None) -> Axes:
    """One place's years against the index, with the forecast of both and its 90% ranges.

    Parameters
    ----------
    found, season, ax
        As for `impact_years`.

    Examples
    --------
    >>> rain = ek.load("us_rain").sel(place=["Florida 4"])
    >>> found = ek.enso_impacts(rain, ek.load("oni"), season="DJF")
    >>> ek.plot.impact_scatter(found).get_xlabel()
    'ONI in DJF (°C)'
    """
    season, years = _years(found, season)
    ax, one = axes(ax, 5.6, 4.2), found.data.isel(place=0).sel(season=season)
    coming, level = headline(found.data, season), ""
    shown = years["value"]
    # The years are drawn as the odds see them: at the level of the year forecast.
    if one["trend_carried"]:
        last = years["year"].max()
        ahead = (
            0 if coming is None else np.clip(one["coming_year"][coming].item() - last, 0, FURTHEST)
        )
        shown, level = _moved(years["adjusted"], one, ahead), f", at the level of {last + ahead}"
    years = years.assign(shown=shown)
    ax.scatter(years["index"], shown, 18, years["phase"].map(PHASE), lw=0)
    for cut in ENSO.edges:
        ax.axvline(cut, color=MUTED, lw=0.5, ls=":")
    for _, year in pd.concat([years.nlargest(3, "index"), years.nsmallest(2, "index")]).iterrows():
        point = year["index"], year["shown"]
        ax.annotate(year["year"], point, (0, 4), textcoords="offset points", ha="center", size=7)
    if one["significant"]:
        ends = np.array([years["index"].min(), years["index"].max()])
        line = fit_line(years["index"].to_numpy(), np.asarray(shown))
        ax.plot(
            ends,
            line.intercept + line.slope * ends,
            color=OBSERVED,
            lw=1,
            label="Least-squares line",
        )
    if coming is not None:
        _forecast(ax, found, one.isel(coming=coming))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.13))
    ax.set_xlabel(
        f"{found.settings.index_name} in {found.settings.season(season).enso_label()} (°C)"
    )
    ax.set_ylabel(_axis_label(found) + level)
    ax.set_title(_title(found, season))
    return ax


@styled
def impact_odds(found: Impacts, *, ax: Axes | None = None) -> Axes:
    """The chances of each tercile in the coming seasons; of many places, the most tilted.

    Parameters
    ----------
    found
        The `enso_impacts` of any places, with a forecast.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> found = ek.run_impacts("us_rain", season="DJF", issue="2015-06")
    >>> print(ek.plot.impact_odds(found).get_title("left"))
    Odds for rain
    from the forecast of June 2015
    """
    data, issue = found.data, found.settings.issue
    odds = tables.odds(data)
    if odds.empty or issue is None:
        raise InputError("this result has no odds; give a `forecast=` that reaches its seasons")
    cases = list(zip(odds["season"], odds["year"], strict=True))
    odds["end"] = [int(found.settings.season(name).ends(year)) for name, year in cases]
    odds["label"] = [when(data, name, year) for name, year in cases]
    if data.sizes["place"] > 1:
        odds["label"] = odds["place"] + ", " + odds["label"]
        odds = odds.loc[(odds["below"] - odds["above"]).abs().nlargest(MOST_BARS).index]
    odds = odds.sort_values(["end", "below"], ascending=[True, False])
    ax, rows = axes(ax, height=1.5 + 0.26 * len(odds)), np.arange(len(odds))
    left = np.zeros(len(odds))
    for tercile, colour in TERCILE_COLOURS.items():
        name = "Near normal" if tercile == "normal" else f"{tercile.title()} normal"
        bars = ax.barh(rows, odds[tercile], left=left, color=colour, label=name)
        labels = [percent(chance) if chance > 0.045 else "" for chance in odds[tercile]]
        ax.bar_label(bars, labels, label_type="center", size=8)
        left = left + odds[tercile].to_numpy()
    ax.set_yticks(rows, odds["label"])
    ax.set(xlim=(0, 1), xticks=[0, 1 / 3, 2 / 3, 1], ylim=(len(odds) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(f"Odds for {subject(data)}\nfrom the forecast of {months.month_label(issue)}")
    ax.figure.legend(*ax.get_legend_handles_labels(), ncols=3, loc="outside lower center")
    return ax


def _years(found: Impacts, season: str | None) -> tuple[str, pd.DataFrame]:
    if found.data.sizes["place"] > 1 or "value" not in found.data:
        raise InputError("this figure is of one place; choose it with `place=` or `at=`")
    season = season or clearest_season(found.data)
    years = tables.years(found.data)
    if season not in set(years["season"]):
        raise InputError(f"this result has no years of {season}")
    return season, years[years["season"] == season]


def _moved(values: Any, one: xr.Dataset, years: Any) -> Any:
    """Values as they would be so many years further along the trend."""
    change = one["trend"].item() * years
    return values * np.exp(change) if one["grows"] else values + change


def _forecast(ax: Axes, found: Impacts, one: xr.Dataset) -> None:
    if found.settings.statistic == "listed":
        return
    cold, index, warm = np.quantile(one["coming_index"].values, RANGE, method="hazen")
    low, median, high = one["range"].values
    season = when(found.data, one["season"].item(), int(one["coming_year"]))
    across, down = [[index - cold], [warm - index]], [[median - low], [high - median]]
    label = f"Forecast for {season}, with 90% ranges"
    ax.errorbar(index, median, down, across, "D", color=ENSOKIT, lw=1.8, label=label)


def _axis_label(found: Impacts) -> str:
    name, units = capitalised(outcome_name(found.data)), found.settings.units
    return f"{name} ({units})" if units else name


def _title(found: Impacts, season: str) -> str:
    return capitalised(f"{subject(found.data)}, {titled(found.data, season)}")


@styled
def impact_skill(found: Impacts, *, ax: Axes | None = None) -> Axes:
    """The RPSS of all places and seasons by lead, with its interval, beside that of counting.

    Parameters
    ----------
    found
        The result of `enso_impacts`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> found = ek.enso_impacts(ek.load("us_rain"), ek.load("oni"), season="DJF")
    >>> ek.plot.impact_skill(found).get_ylabel()
    'RPSS (0 climatology, 1 perfect)'
    """
    data = found.data
    tested = data["lead"].values[data["pooled_cases"].sel(tested=ALL).values > 0]
    ax, positions = axes(ax, 5.6, 3.4), np.arange(tested.size)
    for shift, (method, (label, colour)) in zip((-0.1, 0.1), _METHODS.items(), strict=True):
        chosen = {"tested": ALL, "lead": tested, "method": method}
        skill, low, high = (data[f"pooled_{name}"].sel(chosen) for name in ("rpss", "low", "high"))
        ax.vlines(positions + shift, low, high, colour, lw=1)
        ax.plot(positions + shift, skill, "o", color=colour, ms=5, label=label)
    ax.axhline(0, color=MUTED, lw=0.8)
    ax.set_xticks(positions, tested)
    ax.set(xlim=(-0.6, tested.size - 0.4), ylabel="RPSS (0 climatology, 1 perfect)")
    ax.set_xlabel("ENSO alone as observed, or all that was known so many months ahead")
    ax.set_title(f"Past-only skill for {subject(data)}, with 95% intervals")
    ax.legend(ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.18))
    return ax


@styled
def impact_reliability(
    found: Impacts, *, lead: int | str = "known", ax: Axes | None = None
) -> Axes:
    """How often below and above normal came, against the chance that they were given.

    Parameters
    ----------
    found
        The result of `enso_impacts`.
    lead
        A lead of its track record, or ``known`` for the observed index.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> found = ek.enso_impacts(ek.load("us_rain"), ek.load("oni"), season="DJF")
    >>> ek.plot.impact_reliability(found).get_xlabel()
    'Chance given'
    """
    table = tables.reliability(found.data)
    table = table[(table[["season", "method", "lead"]] == [ALL, "ensokit", str(lead)]).all(axis=1)]
    ax = axes(ax, 4.2, 4.7)
    ax.plot([0, 1], [0, 1], color=MUTED, lw=0.8)
    for tercile, rows in table.groupby("tercile", sort=False):
        colour, label = TERCILE_COLOURS[str(tercile)], f"{str(tercile).title()} normal"
        sizes = 10 + 150 * rows["n"] / table["n"].max()
        ax.vlines(rows["probability"], rows["low"], rows["high"], colour, lw=0.8)
        ax.scatter(rows["probability"], rows["frequency"], sizes, colour, lw=0, label=label)
    ax.set(xlim=(0, 1), ylim=(-0.03, 1.03), xlabel="Chance given", ylabel="How often it came")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.set_title("Reliability, with ENSO " + ("known" if lead == "known" else f"at lead {lead}"))
    ax.legend(
        title="Larger with more cases", ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.15)
    )
    return ax


def impacts_figures(found: Impacts) -> dict[str, Axes]:
    """Every figure that ``ensokit impacts`` writes, by name.

    Parameters
    ----------
    found
        The result of `enso_impacts`.

    Examples
    --------
    >>> found = ek.enso_impacts(ek.load("us_rain"), ek.load("oni"), season="DJF")
    >>> list(ek.plot.impacts_figures(found))
    ['skill', 'reliability']
    """
    data, figures = found.data, {}
    seasons = data["season"].values[(data["n"] >= FEWEST_YEARS).any("place").values].tolist()
    with_odds = [season for season in seasons if headline(data, season) is not None]
    for season in seasons:
        name = re.sub(r"[^\w+-]", "_", season)
        if found.has_maps:
            figures[f"map_correlation_{name}"] = impact_map(found, season=season)
            figures[f"map_skill_{name}"] = impact_map(found, kind="skill", season=season)
            if season in with_odds:
                figures[f"map_odds_{name}"] = impact_map(found, kind="odds", season=season)
        elif data.sizes["place"] == 1:
            figures[f"years_{name}"] = impact_years(found, season=season)
            figures[f"scatter_{name}"] = impact_scatter(found, season=season)
    if with_odds and not found.is_grid:
        figures["odds"] = impact_odds(found)
    if data["pooled_cases"].any():
        figures["skill"] = impact_skill(found)
        if "bin_cell" in data:
            figures["reliability"] = impact_reliability(found)
    if found.has_trigger and data.sizes["place"] == 1:
        figures["decisions"] = trigger_decisions(decision_years(data))
    return figures
