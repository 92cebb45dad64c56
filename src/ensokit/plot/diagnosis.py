"""The figures of a diagnosis and of a correction."""

from collections.abc import Callable
from functools import partial
from math import ceil
from string import ascii_lowercase

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ensokit.core.arrays import Labelled
from ensokit.core.errors import InputError
from ensokit.core.months import MONTH_NAMES
from ensokit.core.words import capitalised, listed
from ensokit.diagnosis.correction import Correction
from ensokit.diagnosis.distance import ERROR_TERMS
from ensokit.diagnosis.fidelity import Fidelity
from ensokit.diagnosis.methods import METHODS
from ensokit.diagnosis.wording import MEASURES
from ensokit.plot.colours import MODES, MUTED, OBSERVED, SERIES
from ensokit.plot.style import (
    AMOUNT_MAP,
    GAIN_MAP,
    axes,
    legend,
    new_figure,
    styled,
    with_units,
    without_legend,
)
from ensokit.plot.verification import rank_histogram

MOST_ROWS = 50
_INITIALS = [name[0] for name in MONTH_NAMES]
_MARKERS = "osD^vP<>"
BAND = "#dddddd"
_VERDICTS = {"lower": (SERIES[0], "<"), "unclear": (MUTED, "o"), "higher": ("#d55e00", ">")}
MOST_PANELS = 8


@styled
def model_distances(fidelity: Fidelity, *, ax: Axes | None = None) -> Axes:
    """The models in order of their distance, over what sampling alone would give.

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> fidelity = ek.diagnose(sst, sst, resamples=100)
    >>> ax = ek.plot.model_distances(fidelity)
    """
    ranking = fidelity.ranking()
    shown = ranking.head(MOST_ROWS)
    ax = model_rows(ax, ranking["model"])
    row = np.arange(len(shown))
    ax.barh(row, shown["sampling_emd_95"], 0.7, color=BAND, label="Sampling alone, 95%")
    ax.plot(shown["emd"], row, "o", color=SERIES[0], ms=5, label="Model")
    ax.set(xlabel=with_units("Earth mover's distance", fidelity.data), xlim=(0, None))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=8, columnspacing=1)
    return ax


@styled
def distance_by_start_month(fidelity: Fidelity, *, ax: Axes | None = None) -> Axes:
    """Each model's distance against start month; of more than eight, the closest are coloured.

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> fidelity = ek.diagnose(sst, sst, resamples=100)
    >>> ax = ek.plot.distance_by_start_month(fidelity)
    """
    ax, data = axes(ax, height=3.2), fidelity.data.reindex(start_month=range(1, 13))
    month, colours = data["start_month"].values, _colours(fidelity)
    chance = data["sampling_emd_95"].mean("model")
    entries: dict[str, object] = {"Sampling alone, 95%": ax.bar(month, chance, 1, color=BAND)}
    if others := [name for name in data["model"].values if name not in colours]:
        ax.plot(month, data["emd"].sel(model=others).T, color=MUTED, lw=0.4, alpha=0.5)
    for (name, colour), marker in zip(colours.items(), _MARKERS, strict=False):
        emd = data["emd"].sel(model=name)
        (entries[name],) = ax.plot(month, emd, color=colour, marker=marker, ms=3.5, lw=1.2)
    ax.set_xticks(month, _INITIALS)
    ax.set(xlabel="Start month", ylabel=with_units("Earth mover's distance", data), ylim=(0, None))
    _side_legend(ax, entries)
    return ax


@styled
def model_eofs(
    fidelity: Fidelity,
    *,
    model: str | None = None,
    start_month: int | None = None,
    source: str = "members",
    ax: Axes | None = None,
) -> Axes:
    """The first two EOFs of a model's ``members`` or ensemble ``mean``, over the observed ones.

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    model
        By default the closest.
    start_month
        The start of the EOFs, 1 to 12; by default June, or else the first.
    source
        ``members`` or the ensemble ``mean``.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> fidelity = ek.diagnose(sst, sst, resamples=100)
    >>> ax = ek.plot.model_eofs(fidelity)
    """
    ax, data = axes(ax, 3.6, 2.8), fidelity.data
    if start_month is None:
        start_month = 6 if 6 in data["start_month"] else int(data["start_month"][0])
    model = model or fidelity.ranking()["model"][0]
    data = _pick(data, model=model, start_month=start_month)
    lead = data["lead"].values
    ax.axhline(0, color=MUTED, lw=0.5)
    observed = data["eof"].sel(source="observed")[:2]
    ax.plot(lead, observed.T, color="#bbbbbb", lw=3)[0].set_label("Observed")
    for k, eof in enumerate(_pick(data["eof"], source=source).values[:2]):
        ax.plot(lead, eof, color=MODES[k], ls=("-", "--")[k], label=f"EOF{k + 1}")
    ax.set_xticks(lead, [_INITIALS[(start_month - 1 + k) % 12] for k in lead])
    ax.set(xlabel=f"Month, from {MONTH_NAMES[start_month - 1]}", ylabel=with_units("EOF", data))
    ax.set_title(_short(model))
    ax.legend(fontsize=7.5)
    return ax


@styled
def distance_against_error(
    fidelity: Fidelity, *, by_start_month: bool = False, ax: Axes | None = None
) -> Axes:
    """MSE against squared distance: one point a model, or one for each of its start months.

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    by_start_month
        Draw a point for each start month of a model.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> fidelity = ek.diagnose(hindcast, sst, leads="0-5", resamples=100)
    >>> ax = ek.plot.distance_against_error(fidelity)
    """
    ax = axes(ax, 4.8, 3.2)
    table = _with_errors(fidelity, fidelity.to_pandas() if by_start_month else fidelity.ranking())
    colours, squared = _colours(fidelity), table["emd"] ** 2
    others = ~table["model"].isin(colours)
    ax.plot(squared[others], table["mse"][others], ".", color=MUTED, ms=3)
    entries: dict[str, object] = {}
    for (name, colour), marker in zip(colours.items(), _MARKERS, strict=False):
        own = table["model"] == name
        (entries[name],) = ax.plot(squared[own], table["mse"][own], marker, color=colour, ms=5)
    correlation = fidelity.relation()["across_start_months" if by_start_month else "across_models"]
    title = "Start months" if by_start_month else "Models"
    if not np.isnan(correlation):
        line = np.polynomial.Polynomial.fit(squared, table["mse"], 1)
        ax.plot(*line.linspace(2), color=OBSERVED, lw=0.8)
        title += f", correlation {correlation:.2f}"
    ax.set_xlabel(with_units("Squared distance", fidelity.data, squared=True))
    ax.set_ylabel(with_units("MSE", fidelity.data, squared=True))
    ax.set_title(title)
    _side_legend(ax, entries)
    return ax


@styled
def error_terms(fidelity: Fidelity, *, ax: Axes | None = None) -> Axes:
    """The three parts of the leading mode's error in each model (equation 12 of the paper).

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> fidelity = ek.diagnose(hindcast, sst, leads="0-5", resamples=100)
    >>> ax = ek.plot.error_terms(fidelity)
    """
    table = _with_errors(fidelity, fidelity.ranking())
    ax = model_rows(ax, table["model"], 0.22)
    table = table.head(MOST_ROWS)
    left = np.zeros(len(table))
    labels, colours = ("Unpredicted", "Wrong amplitude", "Wrong shape"), ("#bbbbbb", *SERIES[1:3])
    for term, label, colour in zip(ERROR_TERMS, labels, colours, strict=True):
        ax.barh(range(len(table)), table[term], 0.7, left=left, color=colour, label=label)
        left = left + table[term].to_numpy()
    ax.set_xlabel("MSE of the leading mode, as a share of its observed variance")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=8)
    return ax


@styled
def correction_gains(
    correction: Correction, *, against: str = "raw", ax: Axes | None = None
) -> Axes:
    """Each method's fall in MSE from ``raw`` or from ``bias``, with its 95% interval.

    Parameters
    ----------
    correction
        What `correct` returned.
    against
        The baseline, ``raw`` or ``bias``.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> correction = ek.correct(hindcast, sst, leads="0-5")
    >>> ax = ek.plot.correction_gains(correction)
    """
    data = _pick(correction.data[["gain", "low", "high"]], against=against)
    data = data.isel(model=np.flatnonzero(correction.n.values))
    ax = model_rows(ax, data["model"].to_series(), 0.36)
    data = data.head(model=MOST_ROWS)
    ax.axvline(0, color=OBSERVED, lw=0.8)
    for k, (method, label) in enumerate(METHODS.items()):
        if method != against:
            own, row = data.sel(correction=method), np.arange(data.sizes["model"]) + (k - 1.5) / 5
            colour = (MUTED, SERIES[1], SERIES[0], SERIES[2])[k]
            ax.hlines(row, own["low"], own["high"], color=colour, lw=1)
            ax.plot(own["gain"], row, _MARKERS[k], color=colour, ms=3.5, label=capitalised(label))
    baseline = "the raw forecast" if against == "raw" else METHODS[against]
    ax.set_xlabel(with_units(f"Fall in MSE from {baseline}", correction.data, squared=True))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=8)
    return ax


@styled
def gain_map(
    correction: Correction, *, score: str = "mse", model: str | None = None, ax: Axes | None = None
) -> Axes:
    """The fall in MSE, or the rise in correlation, by target month and lead.

    Parameters
    ----------
    correction
        What `correct` returned.
    score
        ``mse`` or ``correlation``.
    model
        By default the mean of all; with one start month, a row for each.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> correction = ek.correct(hindcast, sst, leads="0-5")
    >>> ax = ek.plot.gain_map(correction)
    """
    field, label = _field(correction.change(score), model), "Rise in correlation"
    if score == "mse":
        field, label = -field, with_units("Fall in MSE", correction.data, squared=True)
    limit = float(np.abs(field).max()) or 1.0
    return _map(field, label, GAIN_MAP, (-limit, limit), ax)


@styled
def skill_map(
    skill: pd.DataFrame,
    *,
    score: str = "correlation",
    model: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A score by target month and lead.

    Parameters
    ----------
    skill
        The table of ``cases.skill(["target_month", "lead"])``.
    score
        The column to draw.
    model
        By default the mean of all; with one start month, a row for each.
    ax
        The axes to draw on; by default a new figure's.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> skill = ek.hindcast_cases(hindcast, sst, leads="0-5").skill(["target_month", "lead"])
    >>> ax = ek.plot.skill_map(skill)
    """
    keys = ["model" if "model" in skill else "forecast", "target_month", "lead"]
    if not {*keys, score} <= set(skill) or skill.duplicated(keys).any():
        raise InputError(f"this needs one forecast's {score} by target_month and lead")
    values = skill.set_index(keys)[score].rename_axis(["model", *keys[1:]]).to_xarray()
    field = _field(values.reindex(target_month=range(1, 13)), model)
    if score in ("correlation", "rpss"):
        label, limits = score.upper() if score == "rpss" else "Correlation", (None, 1.0)
        return _map(field, label, AMOUNT_MAP, limits, ax)
    label = score.upper() + (f" ({skill['units'].iloc[0]})" if "units" in skill else "")
    return _map(field, label, f"{AMOUNT_MAP}_r", (0.0, None), ax)


def _field(values: xr.DataArray, model: str | None) -> xr.DataArray:
    """What a map shows of ``values (model, target_month, lead)``, named by its title."""
    values = values.dropna("model", how="all")
    if model is not None:
        return _pick(values, model=model).rename(_short(model))
    start = (values["target_month"] - values["lead"] - 1) % 12
    starts = np.unique(start.values[values.notnull().any("model").values])
    if starts.size == 1:
        return values.mean("target_month").rename(f"{MONTH_NAMES[starts[0]]} starts")
    names = values["model"].values
    return values.mean("model").rename(
        f"Average over {names.size} models" if names.size > 1 else names[0]
    )


def _map(
    field: xr.DataArray,
    label: str,
    colours: str,
    limits: tuple[float | None, float | None],
    ax: Axes | None,
) -> Axes:
    field = field.reindex(lead=range(int(field["lead"].min()), int(field["lead"].max()) + 1))
    lead, (low, high) = field["lead"].values, limits
    edges = np.append(lead, lead[-1] + 1) - 0.5
    if "model" in field.dims:
        ax = model_rows(ax, field["model"].to_series(), 0.26)
        shown = field.values[:MOST_ROWS]
        grid = edges, np.arange(len(shown) + 1) - 0.5, shown
        ax.set_xlabel("Lead (months)")
        ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    else:
        ax = axes(ax, 4.2, 3)
        grid = np.arange(13) + 0.5, edges, field.values.T
        ax.set_xticks(range(1, 13), _INITIALS)
        ax.set(xlabel="Target month", ylabel="Lead (months)")
        ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    mesh = ax.pcolormesh(*grid, cmap=colours, vmin=low, vmax=high)
    ax.set(facecolor=BAND)
    ax.set_title(str(field.name))
    ax.figure.colorbar(mesh, ax=ax, label=label)
    return ax


def model_rows(ax: Axes | None, names: "pd.Series[str]", inches_each: float = 0.17) -> Axes:
    """Axes with one row a model, the first on top. They say so if some have no room."""
    label = f"The first {MOST_ROWS} of {len(names)} models" if len(names) > MOST_ROWS else ""
    names = names.head(MOST_ROWS)
    ax = axes(ax, height=1.4 + inches_each * len(names))
    ax.set_yticks(range(len(names)), list(map(_short, names)), fontsize=8)
    ax.set(ylim=(len(names) - 0.5, -0.5), ylabel=label)
    return ax


def _pick(data: Labelled, **labels: str | int) -> Labelled:
    for dim, label in labels.items():
        if label not in data.indexes[dim]:
            raise InputError(f"{dim} {label} is not among {listed(data[dim], 12)}")
    return data.sel(labels)


def _with_errors(fidelity: Fidelity, table: pd.DataFrame) -> pd.DataFrame:
    if "mse" not in fidelity.data:
        raise InputError("free-running simulations have no forecast error to draw")
    return table


def _side_legend(ax: Axes, entries: dict[str, object]) -> None:
    drawn = legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7.5)
    for text in drawn.get_texts():
        text.set_text(_short(text.get_text()))


def _colours(fidelity: Fidelity) -> dict[str, str]:
    return dict(zip(fidelity.ranking()["model"], SERIES, strict=False))


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:12]}…{name[-11:]}"


@styled
def portrait_figure(fidelity: Fidelity) -> list[Axes]:
    """Every measure of every simulation with its 95% range, over the observed one's.

    The models run from the closest to the furthest by the earth mover's distance.

    Parameters
    ----------
    fidelity
        What `diagnose` returned for free-running simulations.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> panels = ek.plot.portrait_figure(ek.diagnose(sst, sst, resamples=100))
    >>> panels[0].get_title("left")
    'Amplitude'
    """
    table, names = fidelity.portrait(), fidelity.ranking()["model"]
    if table.empty:
        raise InputError("a portrait is of free-running simulations of SST; diagnose those")
    shown = names.head(MOST_ROWS)
    figure = new_figure(12, 1.7 + 0.17 * len(shown))
    measures = table.groupby("measure", sort=False)
    panels = list(figure.subplots(1, len(measures), sharey=True))
    model_rows(panels[0], names)
    for ax, (key, every) in zip(panels, measures, strict=True):
        measure, rows = MEASURES[str(key)], every.set_index("model").loc[shown]
        first = rows.iloc[0]
        ax.axvspan(first["observed_low"], first["observed_high"], color=BAND, lw=0)
        ax.axvline(first["observed"], color=OBSERVED, lw=0.8)
        for verdict, (colour, marker) in _VERDICTS.items():
            place = np.flatnonzero(rows["verdict"] == verdict)
            own = rows.iloc[place]
            ax.hlines(place, own["low"], own["high"], color=colour, lw=0.8)
            ax.plot(own["value"], place, marker, color=colour, ms=4)
        ax.set_title(measure.title, fontsize=8.5)
        ax.set_xlabel(measure.unit.format(units=fidelity.units), fontsize=8)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if measure.form.endswith("%"):
            ax.xaxis.set_major_formatter("{x:.0%}")
        ax.tick_params(labelsize=8, left=False)
        ax.grid(axis="y", color="#eeeeee", lw=0.5)
        ax.set_axisbelow(True)
    labels = "Clearly lower", "No clear difference", "Clearly higher"
    entries: dict[str, object] = {"Observed, 95% range": Patch(color=BAND)}
    for label, (colour, marker) in zip(labels, _VERDICTS.values(), strict=True):
        entries[label] = Line2D([], [], color=colour, marker=marker, ms=4, lw=0.8)
    legend(figure, entries, loc="outside upper center", ncols=4)
    return panels


@styled
def fidelity_figure(fidelity: Fidelity, *, start_month: int | None = None) -> list[Axes]:
    """Figure 8 of Tippett and L'Heureux (2020): distances, EOFs, and distance against error.

    Of more than eight models, EOFs are drawn for eight, evenly from the closest to the furthest.

    Parameters
    ----------
    fidelity
        What `diagnose` returned.
    start_month
        The start of the EOFs, 1 to 12; by default June, or else the first.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> fidelity = ek.diagnose(sst, sst, resamples=100)
    >>> panels = ek.plot.fidelity_figure(fidelity)
    """
    names = _spaced(fidelity.ranking()["model"])
    seasonal, many = fidelity.data.sizes["start_month"] > 1, fidelity.data.sizes["model"] > 2
    worth_drawing = {False: many, True: seasonal} if "mse" in fidelity.data else {}
    scatters = [by_start_month for by_start_month, drawn in worth_drawing.items() if drawn]
    columns = min(len(names), 3 if len(names) in (5, 6) else 4)
    rows = ceil(len(names) / columns)
    heights = [2.3, 0.5 + 1.5 * rows]
    if scatters:
        heights.append(2.4)
    figure = new_figure(7, sum(heights))
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    top, middle, *bottom = (figure.add_subfigure(grid[k]) for k in range(len(heights)))
    by_month = seasonal or fidelity.data.sizes["model"] > 12
    first = distance_by_start_month if by_month else model_distances
    drawn = [first(fidelity, ax=top.add_subplot())]
    for k, name in enumerate(names):
        ax = middle.add_subplot(rows, columns, k + 1, sharey=drawn[1] if k else None)
        drawn.append(model_eofs(fidelity, model=name, start_month=start_month, ax=ax))
        label = ax.get_xlabel()
        ax.set(xlabel="", ylabel="" if k % columns else ax.get_ylabel())
        ax.tick_params(labelsize=7, labelleft=not k % columns)
        without_legend(ax)
    handles, labels = drawn[1].get_legend_handles_labels()
    middle.legend(handles, labels, loc="outside lower center", ncols=3, title=label, fontsize=8)
    for k, by_start_month in enumerate(scatters):
        ax = bottom[0].add_subplot(1, len(scatters), k + 1)
        drawn.append(distance_against_error(fidelity, by_start_month=by_start_month, ax=ax))
        if by_month:  # whose legend names the models already
            without_legend(ax)
    for ax, letter in zip(drawn, ascii_lowercase, strict=False):
        ax.set_title(f"({letter}) {ax.get_title('left')}", fontsize=8)
    return drawn


@styled
def gain_figure(correction: Correction, *, score: str = "mse") -> list[Axes]:
    """Figure 9 of Tippett and L'Heureux (2020): the fall in MSE by target month and lead.

    Parameters
    ----------
    correction
        What `correct` returned.
    score
        ``mse``, or ``correlation`` for its rise, the paper's supplementary figure 8.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> correction = ek.correct(hindcast, sst, leads="0-5")
    >>> panels = ek.plot.gain_figure(correction)
    """
    names = correction.to_pandas()["model"]
    months = np.unique(correction.data["issue"].dt.month).size
    return _maps(partial(gain_map, correction, score=score), names, months)


@styled
def skill_figure(skill: pd.DataFrame, *, score: str = "correlation") -> list[Axes]:
    """`skill_map` of each model.

    Parameters
    ----------
    skill
        The table of ``cases.skill(["target_month", "lead"])``.
    score
        The column to draw.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> skill = ek.hindcast_cases(hindcast, sst, leads="0-5").skill(["target_month", "lead"])
    >>> panels = ek.plot.skill_figure(skill)
    """
    months = ((skill["target_month"] - skill["lead"]) % 12).nunique()
    names = skill["model" if "model" in skill else "forecast"].drop_duplicates()
    return _maps(partial(skill_map, skill, score=score), names, months)


def diagnosis_figures(fidelity: Fidelity) -> dict[str, object]:
    """Every figure of a diagnosis by name.

    Parameters
    ----------
    fidelity
        What `diagnose` or `run_diagnose` returned.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> list(ek.plot.diagnosis_figures(ek.diagnose(sst, sst, resamples=100)))[:2]
    ['fig8_fidelity', 'distances']
    """
    tables = fidelity.kept_tables()
    figures: dict[str, object] = {
        "fig8_fidelity": fidelity_figure(fidelity),
        "distances": model_distances(fidelity),
    }
    if "portrait" in tables:
        figures["portrait"] = portrait_figure(fidelity)
    if (skill := tables.get("skill_by_target_month")) is not None:
        figures["error_terms"] = error_terms(fidelity)
        figures |= {f"skill_{s}": skill_figure(skill, score=s) for s in ("correlation", "rmse")}
    if (ranks := tables.get("rank_histogram")) is not None:
        shown = ranks.set_index("model").loc[_spaced(fidelity.ranking()["model"])].reset_index()
        figures["rank_histogram"] = rank_histogram(shown.rename(columns={"model": "forecast"}))
    return figures


def correction_figures(correction: Correction) -> dict[str, object]:
    """Every figure of a correction by name.

    Parameters
    ----------
    correction
        What `correct` returned.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> list(ek.plot.correction_figures(ek.correct(hindcast, sst, leads="0-5")))[:2]
    ['fig9_gain', 'methods']
    """
    figures = {"fig9_gain": gain_figure(correction), "methods": correction_gains(correction)}
    if "correlation_map" in correction.data:
        figures["figS8_correlation"] = gain_figure(correction, score="correlation")
    return figures


def _maps(draw: Callable[..., Axes], names: "pd.Series[str]", start_months: int) -> list[Axes]:
    """Each model's map on one scale, or one map if they are many or have one start month."""
    if start_months == 1 or not 1 < len(names) <= MOST_PANELS:
        return [draw()]
    rows = ceil(len(names) / 2)
    figure = new_figure(7, 2.4 * rows)
    maps = [draw(model=name, ax=figure.add_subplot(rows, 2, k + 1)) for k, name in enumerate(names)]
    limits = np.array([ax.collections[0].get_clim() for ax in maps])
    for ax in maps:
        mesh = ax.collections[0]
        mesh.set_clim(limits.min(), limits.max())
        assert mesh.colorbar
        label = mesh.colorbar.ax.get_ylabel()
        mesh.colorbar.remove()
    figure.colorbar(mesh, ax=maps, label=label, aspect=20 * rows)
    return maps


def _spaced(names: "pd.Series[str]") -> list[str]:
    places = np.linspace(0, len(names) - 1, min(len(names), MOST_PANELS)).round().astype(int)
    return list(names.iloc[places])
