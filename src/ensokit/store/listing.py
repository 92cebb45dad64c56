"""What the store holds, as tables."""

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.store import builtin, manifest, vintages
from ensokit.store.manifest import Entry, months_of
from ensokit.store.sources import SOURCES
from ensokit.store.stored import record

Row = dict[str, object]


def datasets() -> pd.DataFrame:
    """A row for each data set at hand, in the store or in the built-in record.

    ``first`` and ``last`` are months or issues, ``age`` is the months since the last, ``files``
    counts the user's, and ``source`` is where the newest values came from. ``terms`` and
    ``remarks`` are those of the built-in part, where it is used.
    """
    held = vintages.at_hand()
    by_name = [[entry for entry in held if entry.dataset == name] for name in SOURCES]
    return pd.DataFrame([_row(entries) for entries in by_name if entries])


def files(name: str) -> pd.DataFrame:
    """A row for each stored file of a data set, newest first; ``used`` is yes, empty or why not."""
    entries = vintages.candidates(name, [*manifest.all_entries(), *builtin.entries()])
    if not entries:
        raise InputError(f"the store has no files of {name}; `ensokit data list` shows what it has")
    used = vintages.in_use(name, vintages.at_hand())
    rows = [
        {
            "name": entry.dataset,
            "vintage": entry.vintage,
            "version": entry.version,
            "covers": months.describe(entry.months, 2),
            "stored": "" if entry.is_built_in else entry.stored,
            "source": entry.source,
            "used": "yes" if entry in used else _why_unused(entry),
        }
        for entry in sorted(entries, key=lambda entry: entry.last)
    ]
    return pd.DataFrame(rows[::-1])


def repairs(name: str) -> list[str]:
    """What was repaired or dropped in reading the files that a data set uses."""
    with collect_notes() as notes:
        for entry in vintages.in_use(name, vintages.at_hand()):
            record(entry)
            if entry.is_built_in:
                part = builtin.parts()[entry.dataset]
                note(f"Built in: {part.producer}; {part.terms}. {part.remarks}".strip())
    return notes


def _why_unused(entry: Entry) -> str:
    if entry.stands:
        return ""
    return "withdrawn" if entry.withdrawn else "has future dates"


def _row(entries: list[Entry]) -> Row:
    source = SOURCES[entries[0].dataset]
    used = vintages.in_use(source.name, entries)
    newest = max(used, key=lambda entry: entry.last)
    about = {"name": source.name, "title": source.title, "version": newest.version}
    origin = newest.source if newest.downloaded or newest.is_built_in else newest.name
    files = sum(not entry.is_built_in for entry in entries)
    held = {"files": files, "source": origin, "credit": source.credit, "terms": "", "remarks": ""}
    if any(entry.is_built_in for entry in used):
        part = builtin.parts()[source.name]
        held |= {"terms": part.terms, "remarks": part.remarks}
    return {**about, **_coverage(months_of(used)), **held}


def _coverage(dates: Ints) -> Row:
    is_yearly = (np.diff(dates) == 12).all()
    gaps = np.setdiff1d(np.arange(dates[0], dates[-1]), dates)
    return {
        "first": months.label(dates[0]),
        "last": months.label(dates[-1]),
        "age": months.today() - int(dates[-1]),
        "gaps": "" if is_yearly else months.describe(gaps, 2),
    }
