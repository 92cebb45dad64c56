"""Tables in the agencies' web pages: CPC's forecasts and indices, and IRI's quick looks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from lxml import etree

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH
from ensokit.core.errors import InputError, note, reading
from ensokit.core.series import as_series, trim
from ensokit.io.agencies import iri_archive
from ensokit.io.agencies.markup import Element, named_month, parse_html
from ensokit.io.choice import choose_name
from ensokit.io.declarations import declared
from ensokit.io.files import FilePath
from ensokit.io.labels import key, label, series_name
from ensokit.io.tables.cells import parse_number

_HEADINGS = ("title", "h1", "h2", "h3", "h4", "h5", "caption")
_MOST_SEASONS = 10  # a quick look's table of climatology has twelve
_SPOKEN = {"cpc": "official|consensus|early", "iri": "model.based|objective|mid.month"}


class NoTableError(InputError):
    """A page without any table that is known here, as for a month that is not yet issued."""


@dataclass(frozen=True)
class _Table:
    heading: str
    rows: list[list[str]]


def read_page(path: FilePath, variable: str | None = None) -> xr.Dataset:
    """The forecast in a page, or its one-decimal ONI or RONI.

    A quick look holds two forecasts: ``variable`` is ``cpc`` or ``iri``.
    """
    found = page_contents(path)
    with reading(path):
        return found[choose_name(found, variable)]


def page_contents(path: FilePath) -> dict[str, xr.Dataset]:
    """All that a page holds, by the name of its data set, such as ``cpc`` or ``oni``."""
    with reading(path):
        page = parse_html(path)
        headings = [_text(heading) for heading in page.iter(*_HEADINGS) if _is_heading(heading)]
        tables = list(_tables(page))
        titles, text = " ".join(headings), _text(page)
        issued = [heading for heading in headings if heading.startswith("Issued ")]
        if "quick look" in titles.lower() and "IRI" in text:
            found = _quick_look(tables, _quick_look_month(headings))
        elif issued and re.search("NOAA (CPC|Relative Oceanic)", titles):
            found = _official(tables, named_month(issued[0]))
        else:
            found = _index(tables, f"{titles} {text}")
        if not found:
            raise NoTableError("a web page without a complete table of ENSO forecasts, ONI or RONI")
        return found


def _text(element: Element) -> str:
    return " ".join(etree.tostring(element, method="text", encoding=str, with_tail=False).split())


def _is_heading(element: Element) -> bool:
    # Text that nested headings share would otherwise be read once for each of them.
    return next(element.iterancestors(*_HEADINGS), None) is None


def _tables(page: Element) -> Iterator[_Table]:
    """Each table that holds no other, with the last heading since the table before it."""
    heading = ""
    for element in page.iter(*_HEADINGS[1:-1], "table"):
        if element.tag != "table":
            text = _text(element) if _is_heading(element) else ""
            heading = heading if text.startswith("Published") else text
        elif element.find(".//table") is None:
            rows = [[_text(c) for c in tr.iterchildren("th", "td")] for tr in element.iter("tr")]
            caption = "".join(map(_text, element.iterchildren("caption")))
            yield _Table(caption or heading, [row for row in rows if any(row)])
            heading = ""


def _official(tables: list[_Table], issue: int) -> dict[str, xr.Dataset]:
    for table in tables:
        levels = {text: float(text[:-1]) / 100 for text in _percentiles(table)}
        if levels and (rows := _by_season(table, list(levels), issue)) is not None:
            return {"cpc_percentiles": iri_archive.percentiles(rows, levels)}
        if (rows := _probabilities(table, issue)) is not None:
            if rows["target"].min() > issue:
                raise InputError(f"the seasons do not follow the issue, {months.label(issue)}")
            return {"cpc" if "el_nino" in rows else "cpc_strengths": iri_archive.official(rows)}
    return {}


def _quick_look_month(headings: list[str]) -> int:
    """The month in the page's title, since the dates under its sections can have a wrong year."""
    for heading in headings:
        if found := re.search(r"(\d{4}) (\w+) Quick Look", heading, re.IGNORECASE):
            return named_month(f"{found[2].title()} {found[1]}")
    return named_month(" ".join(h for h in headings if re.search("Quick Look|^Published", h)))


def _quick_look(tables: list[_Table], issue: int) -> dict[str, xr.Dataset]:
    """The official table starts at lead 0 and the objective one at 1; headings must not differ."""
    found: dict[str, pd.DataFrame] = {}
    for table in tables:
        rows = _probabilities(table, issue)
        if rows is None or "el_nino" not in rows:
            continue
        name = "cpc" if rows["target"].min() <= issue else "iri"
        said = [n for n, words in _SPOKEN.items() if re.search(words, table.heading.lower())]
        if said and name not in said:
            note(f"A table in the quick look of {months.label(issue)} is another month's.")
        elif not found.setdefault(name, rows).equals(rows):
            raise InputError("two different tables start in the same season")
    build = {"cpc": iri_archive.official, "iri": iri_archive.objective}
    return {name: build[name](rows) for name, rows in found.items()}


def _probabilities(table: _Table, issue: int) -> pd.DataFrame | None:
    """A table's rows, if it holds the probabilities of the coming seasons."""
    names = next(filter(None, (_categories(row[1:]) for row in table.rows)), None)
    return _by_season(table, names, issue) if names else None


def _percentiles(table: _Table) -> list[str]:
    """The headings of a table of percentiles, such as ``5%``."""
    _, *headings = table.rows[0] if table.rows else [""]
    is_level = [re.fullmatch(r"[1-9][0-9]?%", text) for text in headings]
    return headings if len(headings) >= 3 and all(is_level) else []


def _by_season(table: _Table, names: list[str], issue: int) -> pd.DataFrame | None:
    """The columns ``names`` of a table with a row for each coming season."""
    body = [row for row in table.rows if row[0][:3].upper() in months.SEASONS]
    if not 3 <= len(body) <= _MOST_SEASONS:
        return None
    if any(len(row) != len(names) + 1 for row in body):
        raise InputError("a row of the forecast is incomplete")
    # Printed years and single labels have been wrong, so the run of seasons sets the targets.
    starts = [(months.SEASONS.index(row[0][:3].upper()) - k) % 12 for k, row in enumerate(body)]
    start, agreeing = Counter(starts).most_common(1)[0]
    first = months.season_from(issue - 1, months.SEASONS[start])
    if agreeing < len(body) - 1 or first > issue + 1:
        raise InputError(f"the seasons do not follow the issue, {months.label(issue)}")
    if agreeing < len(body):
        note(f"A season is mislabelled in a table of {months.label(issue)}; its place was used.")
    rows = pd.DataFrame([[parse_number(cell) for cell in row[1:]] for row in body], columns=names)
    return rows.assign(issue=issue, target=first + np.arange(len(body)))


def _categories(headings: list[str]) -> list[str]:
    """The category that each heading names, by its words or by its bounds in °C."""
    phases = [name for text in headings for name in ENSO.names if key(text).startswith(name)]
    if len(headings) == 3 and sorted(phases) == sorted(ENSO.names):
        return phases
    edges = STRENGTH.edges
    classes = {edges[max(k - 1, 0) : k + 1]: name for k, name in enumerate(STRENGTH.names)}
    bounds = [sorted(map(parse_number, re.findall(r"[-−–]?\d\.\d", text))) for text in headings]
    strengths = [classes.get(tuple(pair), "") for pair in bounds]
    return strengths if sorted(strengths) == sorted(STRENGTH.names) else []


def _index(tables: list[_Table], title: str) -> dict[str, xr.Dataset]:
    """A row a year and a column a season, with the heading row repeated now and then."""
    name = series_name("", title)
    cells = [
        (months.from_year_month(int(row[0]), month), parse_number(cell))
        for table in tables
        if any(tuple(cell[:3] for cell in row[1:]) == months.SEASONS for row in table.rows)
        for row in table.rows
        if re.fullmatch(r"[0-9]{4}", row[0])
        for month, cell in enumerate(row[1:13], 1)
    ]
    if not cells or name not in ("oni", "roni"):
        return {}
    time, values = zip(*cells, strict=True)
    series = xr.DataArray(list(values), {"time": months.stamps(time)}, name=name)
    return {name: declared(label(trim(as_series(series))), {}).to_dataset()}
