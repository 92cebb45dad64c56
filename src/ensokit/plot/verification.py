"""Figures of skill, confidence and reliability, from the tables that `Cases` gives."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.core.description import describe
from ensokit.core.errors import InputError
from ensokit.core.words import capitalised
from ensokit.plot import verification
from ensokit.plot.colours import MUTED, OBSERVED, forecast_colours
from ensokit.plot.style import axes, legend, new_figure, styled, with_units, without_legend
from ensokit.verification.averages import SCORES
from ensokit.verification.cases import Cases

MOST_ROWS = 150
_MARKERS = "osD^vP*X<>ph"
_IN_DATA_UNITS = ("rmse", "bias", "crps", "crps_fair", "spread")
_BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.24), "borderaxespad": 0}
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 8}


def _lines(table: pd.DataFrame, along: str) -> Iterator[tuple[str, pd.DataFrame, str, str]]:
    """Each forecast's or model's name, rows, colour and marker; a crowd is grey and unnamed."""
    if along not in table:
        raise InputError(f"this figure takes a table with the column {along}")
    keys = [str(key) for key in table.loc[:, :"n"].columns[:-1] if key not in (along, "category")]
    keys = [key for key in keys if table[key].nunique() > 1] or ["forecast"]
    parts = {", ".join(map(str, key)): rows for key, rows in table.groupby(keys, sort=False)}
    colours, crowd = forecast_colours(list(parts)), len(parts) > len(_MARKERS)
    for k, (name, rows) in enumerate(parts.items()):
        yield ("", rows, MUTED, "") if crowd else (name, rows, colours[name], _MARKERS[k])


def _score_label(table: pd.DataFrame, score: str) -> str:
    label = capitalised(SCORES[score].label)
    return with_units(label, xr.Dataset(attrs=table.attrs)) if score in _IN_DATA_UNITS else label


def _title(ax: Axes, title: str, settings: Mapping[Any, Any]) -> None:
    ax.set_title("\n".join(filter(None, [title, settings.get("caveat")])))


def _legend(ax: Axes, drawn: Mapping[str, Any], **place: Any) -> None:
    """A legend of what has a name; a long one stands beside the axes."""
    named = {name: artist for name, artist in drawn.items() if name}
    for name, artist in named.items():
        artist.set_label(name)  # for a legend of the user's own
    if named:
        legend(ax, named, **place or (_BESIDE if len(named) > 3 else {}))


@styled
def skill_by_lead(skill: pd.DataFrame, *, score: str | None = None, ax: Axes | None = None) -> Axes:
    """A score against lead, with its interval if it has one.

    Parameters
    ----------
    skill
        The table from ``cases.skill("lead")``.
    score
        Its column to draw; by default, the one that has the interval.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> cases = ek.match({"mine": mine}, oni, issues="2001:2020")
    >>> ax = ek.plot.skill_by_lead(cases.skill("lead"))
    """
    ax, score = axes(ax), score or skill.attrs.get("score") or "rpss"
    if score not in SCORES or score not in skill:
        raise InputError(f"the table has no score {score!r}")
    prefix = "" if score == skill.attrs.get("score") else f"{score}_"
    lines = list(_lines(skill.dropna(subset=score), "lead"))
    banded = f"{prefix}low" in skill and len(lines) <= 3
    drawn = {}
    for name, rows, colour, marker in lines:
        width = 1.5 if name else 0.5
        (drawn[name],) = ax.plot(rows["lead"], rows[score], c=colour, marker=marker, ms=4, lw=width)
        if banded:
            ends = rows[f"{prefix}low"], rows[f"{prefix}high"]
            ax.fill_between(rows["lead"], *ends, color=colour, alpha=0.12, lw=0)
    ax.axhline(1 if score == "spread_ratio" else 0, color=MUTED, lw=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Lead (months from the issue month)", ylabel=_score_label(skill, score))
    title = "Skill against climatology" if score == "rpss" else "Score by lead"
    _title(ax, f"{title}, with intervals" if banded else title, skill.attrs)
    _legend(ax, drawn)
    return ax


@styled
def difference_by_year(by_year: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Who was closer in each issue year.

    Parameters
    ----------
    by_year
        The table from ``cases.by_year()``. Its first pair is drawn.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> cases = ek.match({"mine": mine, "wide": mine.assign(sd=1.0)}, oni, issues="2001:2020")
    >>> ax = ek.plot.difference_by_year(cases.by_year())
    """
    ax = axes(ax, height=3.2)
    keys = list(by_year.loc[:, :"year"].columns[:-1])
    rows = by_year[(by_year[keys] == by_year[keys].iloc[0]).all(axis=1)]
    a, b, *model = rows[keys].iloc[0]
    colours, score = forecast_colours([b, a]), rows["score"].iloc[0]
    drawn = {}
    for name, won in ((b, rows[rows["difference"] >= 0]), (a, rows[rows["difference"] < 0])):
        if len(won):
            drawn[f"{name} closer"] = ax.bar(won["year"], won["difference"], color=colours[name])
    ax.axhline(0, color=OBSERVED, lw=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    ax.set(xlabel="Issue year", ylabel=f"Difference in {_score_label(by_year, score)}")
    _title(ax, ", ".join([f"{a} minus {b}", *map(str, model)]), by_year.attrs)
    _legend(ax, drawn)
    return ax


@styled
def probability_history(
    cases: Cases, *, category: str = "el_nino", lead: int = 3, ax: Axes | None = None
) -> Axes:
    """A category's probability at one lead, by target; shading marks when it occurred.

    Parameters
    ----------
    cases
        Matched cases with probabilities.
    category, lead
        What to draw.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> cases = ek.match({"mine": mine}, oni, issues="2001:2020")
    >>> ax = ek.plot.probability_history(cases, category="la_nina", lead=3)
    """
    ax, data = axes(ax, height=2.6), cases.data
    if category not in data.indexes.get("category", []) or lead not in data.indexes["lead"]:
        raise InputError(f"these cases have no probability of {category} at lead {lead}")
    data = data.sel(lead=lead)
    issue = months.ordinals(data["issue"].values)
    scored = issue[data["scored"].values.reshape(-1, issue.size).any(0)]
    if not scored.size:
        raise InputError(f"no case is matched at lead {lead}")
    step = max(np.gcd.reduce(np.diff(scored)), 1)  # 12 for forecasts issued once a year
    every = np.arange(scored[0], scored[-1] + 1, step)
    year = months.decimal_year(every + lead)
    occurred = data["outcome"].values == data.get_index("category").get_loc(category)
    spans = [(start - step / 24, step / 12) for start in year[np.isin(every, issue[occurred])]]
    shading = ax.broken_barh(spans, (0, 1), color="#e0e0e0", lw=0, antialiased=False)
    drawn: dict[str, Any] = {"occurred": shading}
    chance = data["probability"].sel(category=category).reindex(issue=months.stamps(every))
    table = chance.reset_coords(drop=True).to_dataframe().reset_index()
    table.insert(table.shape[1] - 1, "n", 1)
    for name, rows, colour, _ in _lines(table, "issue"):
        if rows["probability"].notna().any():
            (drawn[name],) = ax.plot(year, rows["probability"], c=colour, lw=1.3 if name else 0.4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.ticklabel_format(axis="x", useOffset=False)
    what = "season" if describe(data).averaging == 3 else "month"
    ax.set(xlabel=f"Target {what}", ylabel="Probability", ylim=(0, 1.02), xmargin=0.01)
    _title(ax, f"{category_label(category)} at lead {lead}", data.attrs)
    _legend(ax, drawn, ncols=4, **_BELOW)
    return ax


@styled
def temperatures(confidence: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each forecast's sharpening exponent and its interval.

    Parameters
    ----------
    confidence
        The table from ``cases.confidence()``, of at most 150 rows.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> cases = ek.match({"mine": mine}, oni, issues="2001:2020")
    >>> ax = ek.plot.temperatures(cases.confidence())
    """
    if len(confidence) > MOST_ROWS:
        raise InputError(f"this figure takes at most {MOST_ROWS} rows; select some")
    ax = axes(ax, height=1.3 + 0.28 * len(confidence))
    keys = [key for key in confidence.loc[:, :"n"].columns[:-1] if confidence[key].nunique() > 1]
    colours = forecast_colours(list(dict.fromkeys(confidence["forecast"])))
    colour, position = confidence["forecast"].map(colours).tolist(), -np.arange(len(confidence))
    ax.hlines(position, confidence["low"], confidence["high"], colors=colour, lw=2)
    ax.scatter(confidence["temperature"], position, c=colour, zorder=3)
    ax.axvline(1, color=OBSERVED, lw=0.8)
    labels = [", ".join(map(str, row)) for row in confidence[keys or ["forecast"]].to_numpy()]
    ax.set(xscale="log", xlim=(0.09, 11), ylim=(0.4 - len(confidence), 0.6))
    ticks = [0.1, 0.25, 0.5, 1, 2, 4, 10]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_yticks(position, labels)
    ax.set_xlabel("Sharpening exponent (above 1: underconfident)")
    _title(ax, "Confidence, with intervals", confidence.attrs)
    return ax


@styled
def reliability(table: pd.DataFrame, *, category: str = "el_nino", ax: Axes | None = None) -> Axes:
    """Observed frequency against forecast probability; marker areas show the cases.

    Parameters
    ----------
    table
        The table from ``cases.reliability()``.
    category
        The event to draw.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1, 3])
    >>> mine = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> cases = ek.match({"mine": mine}, oni, issues="2001:2020")
    >>> ax = ek.plot.reliability(cases.reliability(), category="el_nino")
    """
    ax, chosen = axes(ax, 3.6, 3.6), table[table["category"] == category]
    if chosen.empty:
        raise InputError(f"the table has no category {category}")
    ax.plot([0, 1], [0, 1], color=MUTED, lw=0.8, ls="--")
    drawn = {}
    for name, rows, colour, marker in _lines(chosen, "bin"):
        x, y = rows["probability"], rows["frequency"]
        (drawn[name],) = ax.plot(x, y, color=colour, lw=1.3 if name else 0.4)
        if name:
            ax.vlines(x, rows["low"], rows["high"], color=colour, alpha=0.35, lw=1)
            area = 8 + 90 * rows["n"] / chosen["n"].max()
            ax.scatter(x, y, area, color=colour, marker=marker, zorder=3, clip_on=False)
    ax.set(xlabel="Forecast probability", ylabel="Observed frequency", aspect="equal")
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    _legend(ax, drawn, ncols=3, **_BELOW)
    other = f", scored on {table.attrs['scored_against']}" if table.attrs.get("caveat") else ""
    ax.set_title(category_label(category) + other)
    return ax


@styled
def rank_histogram(ranks: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The observation's rank among the members; a reliable ensemble gives a flat line.

    Parameters
    ----------
    ranks
        The table from ``cases.rank_histogram()``.
    ax
        The axes to draw on; by default, those of a new figure.

    Examples
    --------
    >>> ranks = pd.DataFrame({"forecast": "a", "rank": [1, 2], "n": 10, "frequency": [0.4, 0.6]})
    >>> ax = ek.plot.rank_histogram(ranks)
    """
    ax, bins = axes(ax, height=3.2), ranks["rank"].max()
    drawn = {}
    for name, rows, colour, marker in _lines(ranks, "rank"):
        (drawn[name],) = ax.plot(rows["rank"], rows["frequency"], color=colour, marker=marker, ms=4)
    ax.axhline(1 / bins, color=OBSERVED, lw=0.8, ls="--")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Rank of the observation, coldest first", ylabel="Frequency", ylim=(0, None))
    _title(ax, "Rank histogram", ranks.attrs)
    _legend(ax, drawn)
    return ax


@styled
def history_panels(cases: Cases, *, lead: int = 3) -> list[Axes]:
    """`probability_history` of the coldest and of the warmest category."""
    top, bottom = new_figure(height=4.8).subplots(2, sharex=True)
    names = cases.data.indexes.get("category", ["la_nina"])
    verification.probability_history(cases, category=names[0], lead=lead, ax=top)
    verification.probability_history(cases, category=names[-1], lead=lead, ax=bottom)
    top.set_xlabel("")
    without_legend(top)
    bottom.set_title(bottom.get_title("left").partition("\n")[0])
    return [top, bottom]


@styled
def reliability_panels(table: pd.DataFrame) -> list[Axes]:
    """`reliability` of every category, three to a row, with one legend."""
    names = list(dict.fromkeys(table["category"]))
    rows = (len(names) + 2) // 3
    figure = new_figure(height=0.5 + 2.4 * rows)
    panels, entries = [], {}
    for k, name in enumerate(names):
        ax = verification.reliability(table, category=name, ax=figure.add_subplot(rows, 3, k + 1))
        if k % 3:
            ax.set_ylabel("")
        own = ax.get_legend()
        if own:
            entries = dict(zip([t.get_text() for t in own.texts], own.legend_handles, strict=True))
            own.remove()
        panels.append(ax)
    if entries:
        legend(figure, entries, loc="outside lower center", ncols=4)
    return panels
