"""Which files speak for a data set: the user's, and beneath them the built-in record."""

import re
from collections.abc import Sequence

import numpy as np
import xarray as xr

from ensokit.core.arrays import Ints
from ensokit.core.categories import round_decimal
from ensokit.core.errors import InputError
from ensokit.io.agencies.iri_json import REDRAWN_OBJECTIVE
from ensokit.store import builtin, manifest
from ensokit.store.manifest import Entry, months_of
from ensokit.store.sources import CHOICES, ERSST_MONTHS, SOURCES, choices

# The shortest record that holds a climatology.
WHOLE_RECORD = 30 * 12
# A file that lacks this many of a record's months is only a part of it.
LOST_YEAR = 12


def at_hand(vintage: str | None = None) -> list[Entry]:
    """The user's entries, then the built-in ones. A day means that day's store alone."""
    if is_day(vintage):
        return manifest.entries(vintage)
    return [*manifest.entries(), *builtin.entries()]


def outranking(entries: Sequence[Entry]) -> list[Entry]:
    """The user's entries, and the built-in ones of the data sets that the user has not stored."""
    stored = {entry.dataset for entry in entries if not entry.is_built_in}
    return [entry for entry in entries if not (entry.is_built_in and entry.dataset in stored)]


def is_whole(entries: Sequence[Entry]) -> bool:
    """Whether files hold a record that is long enough for a climatology."""
    return months_of(entries).size >= WHOLE_RECORD


def candidates(name: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entries of the data sets that a name stands for."""
    return [entry for entry in entries if entry.dataset in choices(name)]


def in_use(name: str, entries: Sequence[Entry]) -> list[Entry]:
    """The files that a name stands for.

    A record is the user's if there is one, and is never joined to the built-in one. Only an
    excerpt of Niño 3.4, ONI or RONI gives way. An archive has the built-in issues in its gaps.
    """
    held = candidates(name, entries)
    if held and SOURCES[held[0].dataset].kind == "forecast":
        return list(as_issued(held))
    own = _first_choice(name, [entry for entry in held if not entry.is_built_in])
    if own and (is_whole(own) or name not in CHOICES):
        return own
    return _first_choice(name, [entry for entry in held if entry.is_built_in]) or own


def _first_choice(name: str, entries: Sequence[Entry]) -> list[Entry]:
    """The files of the first of a name's choices that is whole and at most a month behind."""
    groups = [[entry for entry in entries if entry.dataset == choice] for choice in choices(name)]
    used = [_used(group) for group in groups if group]
    whole = [files for files in used if is_whole(files)] or used
    newest = max((months_of(files)[-1] for files in whole), default=0)
    return next((files for files in whole if months_of(files)[-1] >= newest - 1), [])


def current(entries: Sequence[Entry]) -> Entry:
    """The vintage of a record with the newest data, unless it lacks years of a longer one.

    Of the downloads from one address only the last counts, since that is what the agency serves.
    It was checked for lost years when it came.
    """
    served = {entry.source: entry for entry in entries if entry.downloaded}
    rivals = [entry for entry in entries if not entry.downloaded or entry in served.values()]
    longest = max(rivals, key=lambda entry: entry.months.size)
    whole = [
        entry
        for entry in rivals
        if lost_months(entry, longest).size < LOST_YEAR
        or (entry.downloaded and entry.months.size >= WHOLE_RECORD)
    ]
    return max(reversed(whole), key=lambda entry: (entry.last, entry.version, entry.modified))


def lost_months(entry: Entry, other: Entry) -> Ints:
    """The months, before its own last, that an entry lacks and the other has."""
    return np.setdiff1d(other.months[other.months < entry.months[-1]], entry.months)


def as_issued(entries: Sequence[Entry]) -> dict[Entry, Ints]:
    """The issues that each file supplies: the last replacement, else the first of the best rank."""
    replacements = [entry for entry in reversed(entries) if entry.copy == "replacement"]
    has_built_in = any(entry.is_built_in for entry in entries)
    taken: set[int] = set()

    supplies = {}
    for entry in [*replacements, *sorted(entries, key=lambda entry: entry.rank)]:
        issues = set(entry.months.tolist()) - taken
        if has_built_in and _is_iris_database(entry):
            issues -= set(REDRAWN_OBJECTIVE.tolist())  # it has other forecasts than were published
        if issues:
            supplies[entry] = np.array(sorted(issues))
            taken |= issues
    return supplies


def _is_iris_database(entry: Entry) -> bool:
    return entry.dataset == "iri" and entry.copy == "archive" and not entry.is_built_in


def named(name: str, vintage: str | None) -> list[Entry]:
    """A name's entries of that day, version or last month; by checksum, even a withdrawn one."""
    if vintage is None or is_day(vintage):
        return candidates(name, at_hand(vintage))
    wanted = vintage.lower()
    found = [
        entry
        for entry in candidates(name, [*manifest.all_entries(), *builtin.entries()])
        if (entry.stands and wanted in (entry.last, entry.version.lower()))
        or (len(wanted) >= 6 and entry.sha256.startswith(wanted))
    ]
    if not found:
        raise InputError(f"{name} has no vintage {vintage}; `ensokit data list {name}` shows them")
    return found


def with_ties_settled(index: xr.DataArray, tenths: xr.DataArray) -> xr.DataArray:
    """A two-decimal index that rounds to the published tenths, as far as the two are one vintage.

    A value such as 0.45 that was published as 0.4 is lowered by 0.0001. Revisions reach back
    from the present, so the two are one vintage until they first differ by more than rounding.
    """
    published = tenths.reindex_like(index).values
    gap = published - index.values
    revised = np.logical_or.accumulate(np.abs(gap) > 0.0501)
    tie = ~revised & ~np.isnan(gap) & ~np.isclose(round_decimal(index.values), published)
    return index.copy(data=np.where(tie, index.values + 1e-4 * np.sign(gap), index.values))


def _used(entries: Sequence[Entry]) -> list[Entry]:
    source = SOURCES[entries[0].dataset]
    if source.name == "nmme_ccsr":
        return list(entries)
    whole = current(entries)
    if not whole.downloaded:
        return [whole]
    # NCEI's months were checked against the download that was current when they came.
    since = entries[entries.index(whole) + 1 :]
    latest = {entry.last: entry for entry in since if entry.source.startswith(ERSST_MONTHS)}
    return [whole, *latest.values()]


def is_day(vintage: str | None) -> bool:
    """Whether a vintage is a day, such as ``2026-08-15``."""
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", vintage or ""))
