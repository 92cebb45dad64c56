"""Observations in the format of IRI's Climate Predictability Tool, version 10 and later.

A line of tags heads each block of numbers. Stations have one block, with a row a time; a grid has
a block for each time, with a row a latitude. A tag holds until it is given again.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.description import labelled
from ensokit.core.errors import InputError
from ensokit.core.steps import seasonal
from ensokit.io.choice import choose_name
from ensokit.io.tables.cells import CellError, parse_numbers

_TAG = re.compile(r"cpt:(\w+)=([^,;\t]*)")
_TIME = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?(?:/(?:(\d{4})-)?(\d\d)(?:-(\d\d))?)?)?")


@dataclass
class _Block:
    line: int
    tags: dict[str, str]
    rows: list[tuple[int, list[str]]] = field(default_factory=list)


def is_cpt(text: str) -> bool:
    return bool(re.search(r"xmlns:cpt=|cpt:field=", text[:2000]))


def read_cpt(text: str, variable: str | None) -> tuple[xr.DataArray, bool]:
    """One field on ``(time, place)`` or ``(time, lat, lon)``, and whether ``variable`` named it."""
    blocks = list(_blocks(text))
    if not blocks:
        raise InputError("no line has CPT's tags, such as cpt:field and cpt:row")
    fields = list(dict.fromkeys(block.tags.get("field", "outcome") for block in blocks))
    names_field = len(fields) > 1 or (variable or "").lower() == fields[0].lower()
    name = choose_name(fields, variable if names_field else None)
    blocks = [block for block in blocks if block.tags.get("field", "outcome") == name]
    tags = blocks[0].tags
    if "S" in tags or "C" in tags:
        raise InputError("these are forecasts; an outcome is a record of what happened")
    if tags.get("row") == "T":
        parts = [_stations(block) for block in blocks]
    elif (tags.get("row"), tags.get("col")) == ("Y", "X"):
        parts = [_grid(blocks)]
    else:
        raise InputError(f"line {blocks[0].line}: give cpt:row=T, or cpt:row=Y and cpt:col=X")
    outcome = xr.concat(parts, "time", join="outer").rename(name)
    dates, lengths = zip(*map(_period, outcome["time"].values.tolist()), strict=True)
    if len(set(lengths)) > 1:
        raise InputError("its seasons have different lengths; use a file for each")
    outcome = outcome.assign_coords(time=np.array(dates, "M8[s]")).sortby("time")
    if "missing" in tags:
        outcome = outcome.where(~np.isclose(outcome, parse_numbers([tags["missing"]])[0]))
    return seasonal(labelled(outcome, units=tags.get("units")), lengths[0]), names_field


def _blocks(text: str) -> Iterator[_Block]:
    block = _Block(0, {})
    for number, line in enumerate(text.replace('"', "").splitlines(), 1):
        if tags := {name: value.strip() for name, value in _TAG.findall(line)}:
            if block.rows and "row" in block.tags:
                yield block
            block = _Block(number, block.tags | tags)
        elif line.strip(" \t;,") and not line.startswith(("xmlns", "cpt:")):
            # A spreadsheet may have saved the tabs as semicolons or commas.
            mark = next((mark for mark in "\t;," if mark in line), None)
            cells = line.strip(f" {mark or ''}").split(mark)
            block.rows.append((number, [cell.strip() for cell in cells]))
    if block.rows and "row" in block.tags:
        yield block


def _numbers(rows: list[tuple[int, list[str]]], width: int, skipped: int = 1) -> Floats:
    """The rows' numbers, after their labels."""
    values = []
    for number, cells in rows:
        if len(cells) != width + skipped:
            raise InputError(f"line {number} has {len(cells) - skipped} values, and not {width}")
        try:
            values.append(parse_numbers(cells[skipped:]))
        except CellError as error:
            raise InputError(f"line {number}: {error}") from error
    return np.array(values).reshape(len(rows), width)


def _stations(block: _Block) -> xr.DataArray:
    (_, names), *rows = block.rows
    _check_rows(block, len(rows))
    times = [cells[0] for _, cells in rows]
    return xr.DataArray(_numbers(rows, len(names)), {"time": times, "place": names})


def _grid(blocks: list[_Block]) -> xr.DataArray:
    first, *rows = blocks[0].rows
    lon = _numbers([first], len(first[1]), skipped=0)[0]
    lat = _numbers(rows, lon.size + 1, skipped=0)[:, 0]
    fields = []
    for block in blocks:
        _check_rows(block, len(block.rows) - 1)
        values = _numbers(block.rows[1:], lon.size + 1, skipped=0)
        if block.rows[0][1] != first[1] or not np.array_equal(values[:, 0], lat):
            raise InputError(f"line {block.line}: the grid is not that of the first block")
        fields.append(values[:, 1:])
    times = [block.tags.get("T", "") for block in blocks]
    return xr.DataArray(np.array(fields), {"time": times, "lat": lat, "lon": lon})


def _check_rows(block: _Block, count: int) -> None:
    if block.tags.get("nrow", str(count)) != str(count):
        raise InputError(f"line {block.line} says {block.tags['nrow']} rows, but {count} follow")


def _period(text: str) -> tuple[np.datetime64, int]:
    """The first day and the months of ``1991-10/12``, ``1991-12/1992-02``, a month or a day."""
    if not (found := _TIME.fullmatch(text)):
        raise InputError(
            f"{text!r} is not a time; write it as 1991-10, 1991-10/12 or 1991-12/1992-02"
        )
    year, month, day, last_year, last_month, last_day = found.groups()
    first = months.ordinal(f"{year}-{month or '01'}")
    if day and not last_day:  # a day, or a dekad such as 1991-10-01/10
        return np.datetime64(f"{year}-{month}-{day}"), 1
    if last_month is None:
        return np.datetime64(first, "M"), 1
    length = months.ordinal(f"{last_year or year}-{last_month}") - first + 1
    if day not in (None, "01") or (last_day and int(last_day) < 28):
        raise InputError(f"{text} is not whole months; give days, dekads, months or seasons")
    return np.datetime64(first, "M"), length if length > 0 else length + 12
