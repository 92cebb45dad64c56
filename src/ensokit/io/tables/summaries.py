"""Rows of totals, means or coordinates, which stand among a table's records but have no date."""

import re

import numpy as np

from ensokit.core.arrays import Floats
from ensokit.core.errors import note
from ensokit.io.labels import key
from ensokit.io.tables.dates import is_date
from ensokit.io.tables.month_names import in_english
from ensokit.io.tables.roles import ROLES
from ensokit.io.tables.sheets import Row

SUMMARY = re.compile(
    r"((grand )?totals?|sum|annual|mean|average|avg|median"
    r"|m(in|ax)(imum)?|sd|std?\W{0,2}(dev)?)\W?",
    re.IGNORECASE,
)
_DECADES = re.compile(r"(\d{4}) ?[-–] ?(\d{4})")


def without_summaries(rows: list[Row], header: list[str]) -> list[Row]:
    """The rows that are records.

    Before the first date and after the last, any words in place of a date mark a summary, in any
    language. Among the records they may be a mistake, so only a word such as Total does.
    """
    sample = rows[:50]
    usual = (k for k in range(len(rows[0].cells)) if _is_mostly_dates([_at(r, k) for r in sample]))
    column = next(usual, None)
    dated = (
        [] if column is None else [k for k, r in enumerate(rows) if _is_one_date(_at(r, column))]
    )
    labels = {k for k, name in enumerate(header) if key(name) in ROLES["month"]} | {column or 0}
    kept = []
    for position, row in enumerate(rows):
        is_summary = any(SUMMARY.fullmatch(_at(row, k)) for k in labels)
        if column is not None and not is_summary and not _is_one_date(cell := _at(row, column)):
            is_outside = not dated[0] < position < dated[-1]
            is_summary = (is_outside and _is_label(cell)) or bool(SUMMARY.fullmatch(row.cells[0]))
        if is_summary:
            note(f"The summary row in line {row.line} was left out.")
        else:
            kept.append(row)
    return kept or rows


def agree(stated: Floats, computed: Floats) -> bool:
    """Whether a column is the summary that was computed, but for rounding and a few rows."""
    both = np.isfinite(stated + computed) & (stated != 0)
    close = np.isclose(stated[both], computed[both], rtol=0.02, atol=0.05)
    return bool(both.any() and close.mean() >= 0.8)


def _at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _is_mostly_dates(cells: list[str]) -> bool:
    return 2 * sum(map(_is_one_date, cells)) > sum(map(bool, cells))


def _is_one_date(cell: str) -> bool:
    """A date, but not a run of years such as ``1991-2020``."""
    years = _DECADES.fullmatch(cell)
    return is_date(cell) and not (years and int(years[2]) - int(years[1]) > 1)


def _is_label(cell: str) -> bool:
    """Words or a run of years, but not a month's name, nor a misspelt date such as ``Jnu 2016``."""
    if _DECADES.search(cell):
        return True
    return any(map(str.isalpha, cell)) and not (re.search(r"\d{4}", cell) or in_english(cell))
