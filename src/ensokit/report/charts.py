"""A figure of the report: its finding, its pictures and its numbers, all inside the page."""

import io
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from ensokit.core.text import printable, to_csv
from ensokit.plot.style import new_figure, save, styled

Draw = Callable[..., object]
# Narrow enough that 9-point labels can be read on a phone.
WIDTH, WIDE = 5.0, 10.2


@dataclass(frozen=True)
class Chart:
    """``views`` is a function that draws on ``ax=``, or several by the label that selects each.

    ``alt`` says what is drawn, for readers who cannot see it; ``finding`` says what it shows.
    With ``same_axes``, the views' labels take the same room, so one layout serves them all.
    """

    finding: str
    alt: str
    views: Draw | Mapping[str, Draw]
    table: pd.DataFrame
    selector: str = ""
    first: str = ""
    height: float = 3.3
    wide: bool = False
    same_axes: bool = False

    def pictures(self) -> dict[str, str]:
        """Each view as a data address. As an image, an SVG can neither run nor fetch anything."""
        views = self.views if isinstance(self.views, Mapping) else {"": self.views}
        size = WIDE if self.wide else WIDTH, self.height
        return dict(zip(views, _pictures(views.values(), *size, self.same_axes), strict=True))

    def csv(self) -> str:
        """The numbers as a data address."""
        return (
            "data:text/csv;charset=utf-8;base64," + b64encode(to_csv(self.table).encode()).decode()
        )


@styled
def _pictures(views: Iterable[Draw], width: float, height: float, same_axes: bool) -> list[str]:
    pictures, place = [], None
    for draw in views:
        figure = new_figure(width, height)
        figure.set_layout_engine(None if place else "constrained")
        draw(ax=figure.add_axes(place) if place else figure.add_subplot())
        pictures.append(_svg(figure))
        place = figure.axes[0].get_position().bounds if same_axes else None  # halves the time
    return pictures


def _svg(figure: Figure) -> str:
    svg = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ensokit"}):
        save(figure, svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    # Digits beyond the hundredth of a point cannot be seen, and are a third of the file.
    text = re.sub(r"(?<=\d\.\d\d)\d{3,4}(?= [\d\n-])", "", printable(svg.getvalue().decode()))
    compact = re.sub(r"\s+", " ", text[text.index("<svg") :])
    return "data:image/svg+xml;base64," + b64encode(compact.encode()).decode()
