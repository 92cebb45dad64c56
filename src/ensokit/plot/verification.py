"""Figures of skill, confidence and reliability, from the tables that `Cases` gives."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.core.errors import InputError
from ensokit.core.series import units_label
from ensokit.plot.style import MUTED, OBSERVED, SERIES, axes, forecast_colours, new_figure, styled
from ensokit.verification.averages import SCORES
from ensokit.verification.cases import Cases

_MARKERS = "osD^vP*X"
_IN_DATA_UNITS = ("rmse", "bias", "crps", "crps_fair", "spread")


def _lines(table: pd.DataFrame, along: str) -> Iterator[tuple[str, pd.DataFrame, str, str]]:
    """Each forecast's or model's name, rows, colour and marker; a crowd is grey and unnamed."""
    if along not in table:
        raise InputError(f"this figure takes a table with the column {along}")
    keys = [str(key) for key in table.loc[:, :"n"].columns[:-1] if key not in (along, "category")]
    keys = [key for key in keys if table[key].nunique() > 1] or ["forecast"]
    parts = {", ".join(map(str, key)): rows for key, rows in table.groupby(keys, sort=False)}
    colours, crowd = forecast_colours(list(parts)), len(parts) > len(SERIES)
    for k, (name, rows) in enumerate(parts.items()):
        yield ("", rows, MUTED, "") if crowd else (name, rows, colours[name], _MARKERS[k])


def _score_label(table: pd.DataFrame, score: str) -> str:
    units = units_label(xr.Dataset(attrs=table.attrs))
    label = SCORES[score].label
    return label[0].upper() + label[1:] + (f" ({units})" * bool(units and score in _IN_DATA_UNITS))


def _finish(ax: Axes, title: str, table: pd.DataFrame | Cases) -> Axes:
    attrs = table.data.attrs if isinstance(table, Cases) else table.attrs
    ax.set_title("\n".join(filter(None, [title, attrs.get("caveat")])))
    entries = len(ax.get_legend_handles_labels()[0])
    if entries > 3 and not ax.get_legend():
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    elif entries and not ax.get_legend():
        ax.legend()
    return ax


@styled
def skill_by_lead(skill: pd.DataFrame, *, score: str | None = None, ax: Axes | None = None) -> Axes:
    """A score against lead, from ``cases.skill("lead")``, with its interval if it has one."""
    ax, score = axes(ax), score or skill.attrs.get("score") or "rpss"
    if score not in SCORES or score not in skill:
        raise InputError(f"the table has no score {score!r}")
    prefix = "" if score == skill.attrs.get("score") else f"{score}_"
    lines = list(_lines(skill.dropna(subset=score), "lead"))
    banded = f"{prefix}low" in skill and len(lines) <= 3
    for name, rows, colour, marker in lines:
        width = 1.5 if name else 0.5
        ax.plot(rows["lead"], rows[score], color=colour, marker=marker, ms=4, lw=width, label=name)
        if banded:
            ends = rows[f"{prefix}low"], rows[f"{prefix}high"]
            ax.fill_between(rows["lead"], *ends, color=colour, alpha=0.12, lw=0)
    ax.axhline(1 if score == "spread_ratio" else 0, color=MUTED, lw=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Lead (months from the issue month)", ylabel=_score_label(skill, score))
    title = "Skill against climatology" if score == "rpss" else "Score by lead"
    return _finish(ax, title + ", with intervals" * banded, skill)


@styled
def difference_by_year(by_year: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Who was closer in each issue year, for the first pair in ``cases.by_year()``."""
    ax = axes(ax, height=3.2)
    keys = list(by_year.loc[:, :"year"].columns[:-1])
    rows = by_year[(by_year[keys] == by_year[keys].iloc[0]).all(axis=1)]
    a, b, *model = rows[keys].iloc[0]
    colours, score = forecast_colours([b, a]), rows["score"].iloc[0]
    for name, won in ((b, rows[rows["difference"] >= 0]), (a, rows[rows["difference"] < 0])):
        if len(won):
            ax.bar(won["year"], won["difference"], color=colours[name], label=f"{name} closer")
    ax.axhline(0, color=OBSERVED, lw=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    ax.set(xlabel="Issue year", ylabel=f"Difference in {_score_label(by_year, score)}")
    return _finish(ax, ", ".join([f"{a} less {b}", *map(str, model)]), by_year)


@styled
def probability_history(
    cases: Cases, *, category: str = "el_nino", lead: int = 3, ax: Axes | None = None
) -> Axes:
    """A category's probability at one lead, by target; shading marks when it occurred."""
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
    ax.broken_barh(spans, (0, 1), color="#e0e0e0", lw=0, antialiased=False, label="occurred")
    chance = data["probability"].sel(category=category).reindex(issue=months.stamps(every))
    table = chance.reset_coords(drop=True).to_dataframe().reset_index()
    table.insert(table.shape[1] - 1, "n", 1)
    for name, rows, colour, _ in _lines(table, "issue"):
        if rows["probability"].notna().any():
            ax.plot(year, rows["probability"], color=colour, lw=1.3 if name else 0.4, label=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.ticklabel_format(axis="x", useOffset=False)
    what = "season" if data.attrs.get("averaging") == 3 else "month"
    ax.set(xlabel=f"Target {what}", ylabel="Probability", ylim=(0, 1.02), xmargin=0.01)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.24), ncols=4, borderaxespad=0)
    return _finish(ax, f"{category_label(category)} at lead {lead}", cases)


@styled
def temperatures(confidence: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each forecast's temperature b and its interval, from ``cases.confidence()``."""
    rows = confidence.head(40)
    ax = axes(ax, height=1.3 + 0.28 * len(rows))
    keys = [key for key in rows.loc[:, :"n"].columns[:-1] if rows[key].nunique() > 1]
    colours = forecast_colours(list(dict.fromkeys(rows["forecast"])))
    colour, position = rows["forecast"].map(colours).tolist(), -np.arange(len(rows))
    ax.hlines(position, rows["low"], rows["high"], colors=colour, lw=2)
    ax.scatter(rows["temperature"], position, c=colour, zorder=3)
    ax.axvline(1, color=OBSERVED, lw=0.8)
    labels = [", ".join(map(str, row)) for row in rows[keys or ["forecast"]].to_numpy()]
    ax.set(xscale="log", xlim=(0.09, 11), ylim=(0.4 - len(rows), 0.6))
    ax.set_xticks(ticks := [0.1, 0.25, 0.5, 1, 2, 4, 10], [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_yticks(position, labels)
    ax.set_xlabel("Temperature b (above 1: should have been sharper)")
    return _finish(ax, "Confidence, with intervals", confidence)


@styled
def reliability(table: pd.DataFrame, *, category: str = "el_nino", ax: Axes | None = None) -> Axes:
    """Frequency against probability, from ``cases.reliability()``; marker areas show the cases."""
    ax, chosen = axes(ax, 3.6, 3.6), table[table["category"] == category]
    if chosen.empty:
        raise InputError(f"the table has no category {category}")
    ax.plot([0, 1], [0, 1], color=MUTED, lw=0.8, ls="--")
    for name, rows, colour, marker in _lines(chosen, "bin"):
        x, y = rows["probability"], rows["frequency"]
        ax.plot(x, y, color=colour, lw=1.3 if name else 0.4, label=name)
        if name:
            ax.vlines(x, rows["low"], rows["high"], color=colour, alpha=0.35, lw=1)
            area = 8 + 90 * rows["n"] / chosen["n"].max()
            ax.scatter(x, y, area, color=colour, marker=marker, zorder=3, clip_on=False)
    ax.set(xlabel="Forecast probability", ylabel="Observed frequency", aspect="equal")
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.24), ncols=3, borderaxespad=0)
    other = f", scored on {table.attrs['scored_against']}" if table.attrs.get("caveat") else ""
    ax.set_title(category_label(category) + other)
    return ax


@styled
def rank_histogram(ranks: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The observation's rank among members, from ``cases.rank_histogram()``; flat is reliable."""
    ax, bins = axes(ax, height=3.2), ranks["rank"].max()
    for name, rows, colour, marker in _lines(ranks, "rank"):
        ax.plot(rows["rank"], rows["frequency"], color=colour, marker=marker, ms=4, label=name)
    ax.axhline(1 / bins, color=OBSERVED, lw=0.8, ls="--")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Rank of the observation, coldest first", ylabel="Frequency", ylim=(0, None))
    return _finish(ax, "Rank histogram", ranks)


@styled
def history_panels(cases: Cases, *, lead: int = 3) -> list[Axes]:
    """`probability_history` of the coldest and of the warmest category."""
    figure, names = new_figure(height=4.8), cases.data.indexes.get("category", ["la_nina"])
    top, bottom = (
        probability_history(cases, category=names[end], lead=lead, ax=ax)
        for end, ax in zip((0, -1), figure.subplots(2, sharex=True), strict=True)
    )
    top.set_xlabel("")
    top.legend().remove()
    bottom.set_title(bottom.get_title("left").partition("\n")[0])
    return [top, bottom]


@styled
def reliability_panels(table: pd.DataFrame) -> list[Axes]:
    """`reliability` of every category, three to a row."""
    names = list(dict.fromkeys(table["category"]))
    rows = -(-len(names) // 3)
    figure = new_figure(height=0.5 + 2.4 * rows)
    panels = [
        reliability(table, category=name, ax=figure.add_subplot(rows, 3, k + 1))
        for k, name in enumerate(names)
    ]
    for k, ax in enumerate(panels):
        ax.set_ylabel("" if k % 3 else ax.get_ylabel())
        if legend := ax.get_legend():
            legend.remove()
    if panels[0].get_legend_handles_labels()[0]:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return panels
