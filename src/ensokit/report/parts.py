"""What a section is made of: figures and tables, in panels that follow a reader's choice.

A part declares its table and how to show it. The scripts draw it, and compute nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import pandas as pd

# A sentence, or a table whose column ``text`` has one for each choice.
Text = str | pd.DataFrame


@dataclass(frozen=True)
class Mark:
    """How a series is drawn. Its columns ``low`` and ``high`` become a band, or whiskers.

    Bars are stacked. ``label`` replaces the series' name in the key, and "" leaves it out.
    """

    kind: Literal["line", "band", "dots", "bars", "area"]
    colour: str
    _: KW_ONLY
    width: float = 2.5
    dash: Literal["solid", "dash", "dot"] = "solid"
    opacity: float = 1.0
    symbol: str = "circle"
    label: str | None = None


@dataclass(frozen=True)
class Axis:
    """The column along an axis: numbers, months or names.

    ``names`` is a column with the words for each position. ``rules`` are reference lines, as
    their colours by value.
    """

    column: str
    title: str = ""
    _: KW_ONLY
    format: Literal["number", "signed", "percent", "longitude", "latitude"] = "number"
    names: str = ""
    limits: tuple[float, float] | None = None
    rules: Mapping[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    """A table that is shown, and can be downloaded under its ``name``.

    A table of words has its numbers in ``saved``, which is downloaded in its place.
    """

    name: str
    title: str
    caption: Text
    table: pd.DataFrame
    _: KW_ONLY
    wide: bool = False
    saved: pd.DataFrame | None = None


@dataclass(frozen=True)
class TablePart(Part):
    """The ``columns`` that are shown, with their headings.

    A cell that begins with one of the ``keys`` is marked with its colour.
    """

    columns: Mapping[str, str]
    keys: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart(Part):
    """A mark for each name in the column ``series``, in the order of ``marks``.

    Series without a mark are drawn first, as ``others``. Pointing shows every value at one ``x``,
    or the ``nearest``, which the column ``point`` may name. With names on ``y``, the values run
    along ``x``.
    """

    x: Axis
    y: Axis
    marks: Mapping[str, Mark]
    _: KW_ONLY
    series: str = "series"
    others: Mark | None = None
    nearest: bool = False
    point: str = ""
    height: int = 280


@dataclass(frozen=True)
class Heatmap(Part):
    """Cells coloured by ``z``, through ``colours`` from one of its limits to the other."""

    x: Axis
    y: Axis
    z: Axis
    colours: Sequence[str]
    height: int = 340


@dataclass(frozen=True)
class Map(Part):
    """The cells of a grid on ``lons`` and ``lats``, with the outline of the ``land``.

    ``colours`` run between the limits of ``z``, or are pairs of a name in ``z`` and its colour.
    ``details`` are more columns to read out. ``dots`` gives the label of each column that marks
    cells. A map ``of_sea`` has the land on top. One of districts has no grid, but the outline of
    each ``place`` in ``areas``. Outlines are SVG paths in degrees; see `maps.py`.
    """

    x: Axis
    y: Axis
    z: Axis
    colours: Sequence[str] | Sequence[tuple[str, str]]
    _: KW_ONLY
    land: str
    dots: Mapping[str, str]
    lons: Sequence[float] = ()
    lats: Sequence[float] = ()
    areas: Mapping[str, str] = field(default_factory=dict)
    details: Sequence[Axis] = ()
    of_sea: bool = False


@dataclass(frozen=True)
class Panel:
    """Parts that show the rows of one choice.

    ``choices`` has a row for each choice, and ``controls`` the label of each column to choose by;
    the page's switch chooses by ``index``. Every table is filtered on the columns that it shares
    with ``choices``, in which an empty cell suits any choice. The ``verdict`` and then the
    paragraphs of ``prose`` stand above the parts.
    """

    parts: Sequence[Part]
    controls: Mapping[str, str] = field(default_factory=dict)
    choices: pd.DataFrame | None = None
    first: Mapping[str, object] = field(default_factory=dict)
    verdict: Text = ""
    prose: Text = ""


def chosen_by(part: Part, controls: Mapping[str, str], **first: object) -> Panel:
    """One part, with controls for some columns of its own table, where they offer a choice."""
    choices = part.table[list(controls)].dropna().drop_duplicates()
    offered = {key: label for key, label in controls.items() if choices[key].nunique() > 1}
    return Panel([part], offered, choices, first)
