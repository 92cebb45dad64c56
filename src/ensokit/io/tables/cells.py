"""Names and numbers as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError

_BLANK = re.compile(r"[-.*?_]*|#?n/?a|nan|null|none|missing|\\n")
# Whole thousands that are set apart by the other mark than the decimal one: 1,234.5 and 1.234,5.
_GROUPED = {
    ".": re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?(?![\d.,])"),
    ",": re.compile(r"[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?(?![\d.,])"),
}
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
_FRACTION = re.compile(r"[-+−]?[\d ]*([.,])\d+(?![\d.,])")
_SPACED = re.compile(r"-?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?")
# Probability tables write what rounds to nothing, or to the whole, like this.
_ALMOST = {"<1": "0", ">99": "100", "<0.01": "0", ">0.99": "1"}


class CellError(InputError):
    """A refusal of one cell, which its table can then find."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(f"{cell[:40]!r} {problem}")
        self.cell = cell


def plain(text: str) -> str:
    """Text with typographic dashes, spaces and digits made ordinary."""
    return " ".join(re.sub(r"[−–‐]", "-", unicodedata.normalize("NFKC", text)).split())


@lru_cache(maxsize=2**14)
def parse_number(text: str) -> float:
    """The number in a cell, or NaN if it is blank. A comma may be the decimal mark."""
    bare = plain(text).lower()
    if _BLANK.fullmatch(bare):
        return math.nan
    bare = re.sub(r"^[~≈] ?|(?<=[<>+-]) ", "", bare)  # "about", and a space after a sign
    bare = re.sub(r" ?(%|° ?c|deg ?c|[*#†]+)$", "", bare)  # units, or the mark of a footnote
    bare = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", _ALMOST.get(bare, bare))  # as accountants do
    if _SPACED.fullmatch(bare):
        bare = re.sub("[ '’]", "", bare)
    try:
        number = float(bare.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or "_" in bare:
        raise CellError(text, "is not a number; correct it, or leave the cell empty")
    return number


def parse_numbers(cells: list[str], decimal: str = ".") -> Floats:
    """`parse_number` of each cell, once the marks between thousands are taken out."""
    if decimal == "." and re.fullmatch(r"[\d.eE+-]*", "".join(cells)):
        with suppress(ValueError):
            numbers = np.array([cell or "nan" for cell in cells], np.float64)
            if not np.isinf(numbers).any():
                return numbers
    thousands = "," if decimal == "." else "."
    whole = (c.replace(thousands, "") if _GROUPED[decimal].match(c) else c for c in cells)
    return np.array(list(map(parse_number, whole)))


def is_number(cell: str) -> bool | None:
    """Whether a cell is a number with either decimal mark; None if it is blank."""
    try:
        return None if math.isnan(parse_number(cell)) else True
    except CellError:
        return any(grouped.fullmatch(cell) for grouped in _GROUPED.values())


def in_doubt(cells: Iterable[str], marks: str) -> str | None:
    """The first cell, such as ``2,284``, in which one of these marks could mean either thing."""
    found = map(_EITHER.match, cells)
    return next((either.string for either in found if either and either[1] in marks), None)


def decimal_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark of the cells that can be read only one way, if they agree."""
    shown = set()
    for cell in cells:
        if _EITHER.match(cell) and not re.match("-99+[.,]", cell):  # a code has no thousands
            continue
        if fraction := _FRACTION.match(cell):
            shown.add(fraction[1])
        else:
            shown.update(mark for mark, grouped in _GROUPED.items() if grouped.match(cell))
    return shown.pop() if len(shown) == 1 else None
