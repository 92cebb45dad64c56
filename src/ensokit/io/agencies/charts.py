"""IRI's probability and plume charts, decoded from the SVG that Matplotlib draws for them.

Every label is a comment in a ``text_N`` group, beside glyph outlines that are ignored. Values
are read off the drawing, on a scale calibrated by the ticks.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from lxml import etree

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.categories import ENSO
from ensokit.core.errors import InputError, reading
from ensokit.core.lines import fit_line
from ensokit.io.agencies import iri_archive
from ensokit.io.agencies.markup import Element, named_month, parse_svg
from ensokit.io.files import FilePath
from ensokit.io.labels import key
from ensokit.io.tables.cells import parse_number

_HREF = "{http://www.w3.org/1999/xlink}href"
_GROUPS = {"DYN MODELS:": "dynamical", "STAT MODELS:": "statistical"}
Legend: TypeAlias = list[tuple[Element, str]]


@dataclass(frozen=True)
class _Axes:
    """Where each target season's tick is, and the line that turns heights into values."""

    x: Floats
    targets: Ints
    slope: float
    intercept: float

    def target(self, x: float, within: float) -> int:
        """The season whose tick is at ``x``, give or take a share of the ticks' spacing."""
        nearest = np.abs(self.x - x).argmin()
        if not abs(self.x[nearest] - x) <= within * (self.x[1] - self.x[0]):
            raise InputError("a value is drawn beside no season; IRI may have changed its charts")
        return int(self.targets[nearest])

    def value(self, y: float) -> float:
        return self.slope * y + self.intercept


def read_chart(path: FilePath) -> xr.Dataset:
    """The one issue in a chart: IRI's objective probabilities, or its plume in °C."""
    with reading(path):
        plot = parse_svg(path).find(".//{*}g[@id='axes_1']")
        title = "" if plot is None else " ".join(map(_label, _children(plot, "text_")))
        is_plume = "Model Predictions of ENSO" in title
        is_objective = "Probabilistic" in title and not re.search("Official|Early", title)
        if plot is None or not (is_plume or is_objective):
            raise InputError("a picture, but not IRI's plume or its model-based probabilities")
        issue = named_month(title)
        axes, legend = _axes(plot, issue), _legend(plot)
        if is_plume:
            columns = ["model", "model_type", "target", "mean"]
            rows = pd.DataFrame(_markers(plot, axes, legend), columns=columns)
            return iri_archive.plume(rows.assign(issue=issue))
        rows = _bars(plot, axes, legend).assign(issue=issue)
        return iri_archive.objective(rows).assign_attrs(redrawn="objective")


def _children(parent: Element, prefix: str) -> list[Element]:
    return [g for g in parent.iterchildren("{*}g") if g.get("id", "").startswith(prefix)]


def _label(text: Element) -> str:
    return " ".join(" ".join(c.text or "" for c in text if isinstance(c, etree._Comment)).split())


def _coordinate(mark: Element, axis: str) -> float:
    text = mark.get(axis, "")
    if not re.fullmatch(r"-?[0-9]{1,6}(\.[0-9]*)?", text):
        raise InputError("a mark has no position; fetch the chart again")
    return float(text)


def _ticks(plot: Element, axis: str) -> Iterator[tuple[str, float]]:
    for ruler in _children(plot, "matplotlib.axis"):
        for tick in _children(ruler, f"{axis}tick_"):
            # Glyphs are `use` elements too, but they lie under the tick's text.
            marks = [u for line in _children(tick, "line2d_") for u in line.iter("{*}use")]
            for mark, text in zip(marks, _children(tick, "text_"), strict=False):
                yield _label(text), _coordinate(mark, axis)


def _axes(plot: Element, issue: int) -> _Axes:
    seasons = [(name, x) for name, x in _ticks(plot, "x") if name in months.SEASONS]
    x = np.array([x for _, x in seasons])
    targets = np.array([months.season_from(issue, name) for name, _ in seasons])
    if x.size < 2 or targets[0] > issue + 1 or (np.diff(targets) != 1).any():
        raise InputError(f"the seasons do not follow the title's {months.month_label(issue)}")
    ticks = np.array([(y, parse_number(text)) for text, y in _ticks(plot, "y")])
    if len(ticks) > 2 and (np.abs(ticks) < 1e6).all() and np.ptp(ticks[:, 0]) > 1:
        line = fit_line(ticks[:, 0], ticks[:, 1])
        slope, intercept = float(line.slope), float(line.intercept)
        if np.allclose(slope * ticks[:, 0] + intercept, ticks[:, 1], atol=1e-4) and slope < 0:
            return _Axes(x, targets, slope, intercept)
    raise InputError("the vertical scale cannot be read; IRI may have changed its charts")


def _legend(plot: Element) -> Legend:
    """Each sample in the legend, with its label."""
    parts = [part for box in _children(plot, "legend_") for part in _children(box, "")]
    return [
        (sample, _label(text))
        for sample, text in pairwise(parts)
        if text.get("id", "").startswith("text_")
    ]


def _markers(plot: Element, axes: _Axes, legend: Legend) -> Iterator[tuple[str, str, int, float]]:
    """Each model's values. Colours and markers repeat, so lines meet their names by order."""
    models, group = [], ""
    for sample, name in legend:
        group = _GROUPS.get(name, group)
        if (marker := sample.find("{*}g/{*}use")) is not None:
            models.append((name, group, marker.get(_HREF)))
    lines = [line for line in _children(plot, "line2d_") if line.find("{*}g") is not None]
    drawn = [line.findall("{*}g/{*}use") for line in lines]
    if len(models) != len(drawn) or not all(
        name and group and all(mark.get(_HREF) == shape for mark in marks)
        for (name, group, shape), marks in zip(models, drawn, strict=True)
    ):
        raise InputError("the lines do not match the legend; IRI may have changed its charts")
    for (name, group, _), marks in zip(models, drawn, strict=True):
        for mark in marks:
            target = axes.target(_coordinate(mark, "x"), 0.01)
            yield name, group, target, axes.value(_coordinate(mark, "y"))


def _bars(plot: Element, axes: _Axes, legend: Legend) -> pd.DataFrame:
    """Percentages by target season and category. Bars are clipped, as backgrounds are not."""
    categories = {
        _fill(swatch): name
        for sample, label in legend
        for swatch in sample.iterchildren("{*}path")
        for name in ENSO.names
        if key(label).startswith(f"{name}_forecast")
    }
    if sorted(categories.values()) != sorted(ENSO.names):
        raise InputError("the legend does not give a colour to each of the three categories")
    heights: dict[int, dict[str, float]] = {}
    for patch in _children(plot, "patch_"):
        bar = patch.find("{*}path[@clip-path]")
        if bar is None or _fill(bar) not in categories:
            continue
        corners = [parse_number(word) for word in re.findall(r"[-\d.e]+", bar.get("d", ""))[:9]]
        if len(corners) != 8 or not abs(axes.value(max(corners[1::2]))) < 1e-3:
            raise InputError("a bar does not stand on zero; IRI may have changed its charts")
        season = heights.setdefault(axes.target(sum(corners[::2]) / 4, 0.45), {})
        season[categories[_fill(bar)]] = round(axes.value(min(corners[1::2])), 3) + 0.0
    table = pd.DataFrame(list(heights.values()), columns=list(ENSO.names), dtype=np.float64)
    return table.assign(target=list(heights))


def _fill(shape: Element) -> str:
    found = re.search(r"fill: *(#\w+)", shape.get("style", ""))
    return found[1] if found else ""
