"""Put files into the store, and take them out of use."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.saving import checksum
from ensokit.io.agencies.iri_json import REDRAWN_OBJECTIVE
from ensokit.io.files import kind, read_text
from ensokit.store import manifest, vintages
from ensokit.store.decode import contents, covered, version
from ensokit.store.manifest import Copy, Entry
from ensokit.store.recognise import claimants, likely
from ensokit.store.source import Source
from ensokit.store.sources import SOURCES

_ROWS_OF_A_FORMAT = 6  # rows in a row that end alike


def imported(path: Path, name: str | None = None) -> list[Entry]:
    """The entries for a user's file, which shows its data set or is declared to be of ``name``."""
    sources = [SOURCES[name]] if name else claimants(path)
    if not sources:
        command = f"ensokit data import {shlex.quote(str(path))} --as"
        advice = "".join(f"\n    as {SOURCES[n].title}: {command} {n}" for n in likely(path))
        raise InputError(f"it does not say that it is an agency's file{advice}")
    new = entries_for(path, sources, origin=str(path.absolute()), label=path.name)
    return [replace(entry, modified=manifest.timestamp(path.stat().st_mtime)) for entry in new]


def entries_for(path: Path, sources: Sequence[Source], *, origin: str, label: str) -> list[Entry]:
    """A file's entry for each of ``sources`` that it holds. It must hold one."""
    shown = [source.name for source in claimants(path)]
    names = {source.name for source in sources}
    if shown and not names & {*shown} and kind(path) not in ("html", "svg"):
        raise InputError(f"this is not {sources[0].title}: its heading is that of {shown[0]}")
    _refuse_cut(path)
    if "cpc_strengths" in names and "cpc" not in names:
        sources = [*sources, SOURCES["cpc"]]
    sha256, now = checksum(path), manifest.timestamp()
    found, refusals = _read_as(sources, path, sha256)
    if not names & found.keys():
        raise refusals[0]
    new = []
    for name, data in found.items():
        dates = covered(SOURCES[name], data)
        if dates[-1] > months.today():
            future = months.describe(dates[dates > months.today()], 3)
            raise InputError(f"it has values for {future}, which is in the future; check the dates")
        is_summed = name == "cpc" and "cpc_strengths" in found
        copy: Copy = "derived" if is_summed else _copy(name, dates, path, is_shown=name in shown)
        edition, covers = version(SOURCES[name], data), manifest.covers(dates)
        new.append(Entry(name, sha256, label, origin, now, now, edition, covers, copy))
    return new


def add_replacing(path: Path, new: Sequence[Entry]) -> None:
    """Store a file so that it is used in place of whatever the store has for the same."""
    if SOURCES[new[0].dataset].kind == "forecast":
        manifest.add(path, [replace(entry, copy="replacement") for entry in new], again=True)
        return
    manifest.add(path, new)
    for entry in new:
        rivals = [other for other in manifest.entries() if other.dataset == entry.dataset]
        while (current := vintages.current(rivals)).sha256 != entry.sha256:
            manifest.withdraw([current])
            rivals.remove(current)


def withdraw(entry: Entry) -> None:
    """Stop using an entry, and the three phases that were summed from it."""
    same_file = [other for other in manifest.entries() if other.sha256 == entry.sha256]
    names = {entry.dataset, "cpc"} if entry.dataset == "cpc_strengths" else {entry.dataset}
    manifest.withdraw(other for other in same_file if other.dataset in names)


def _refuse_cut(path: Path) -> None:
    """Refuse a table of fixed format that stops inside its last row, as a broken download does."""
    if kind(path) != "text" or (text := read_text(path)).endswith(("\n", "\r")):
        return
    *earlier, last = text.splitlines()[-_ROWS_OF_A_FORMAT - 1 :]
    formats = {_last_number(line) for line in earlier}
    is_row = re.match(r"\s*([A-Z]{3} |\d)", last)
    is_fixed = len(earlier) == _ROWS_OF_A_FORMAT and len(formats) == 1
    if is_row and is_fixed and _last_number(last) not in formats:
        raise InputError(
            f"its last line, {last.strip()!r}, is cut short; get the file again, or if the line "
            "is whole, end it with a line break"
        )


def _last_number(line: str) -> tuple[int, str]:
    """How many decimal numbers a line has, and the digits of the last from its point on."""
    return line.count("."), re.sub(r"[-+\d]", "0", line.rstrip().rpartition(".")[2][-20:])


def _copy(name: str, dates: Ints, path: Path, *, is_shown: bool) -> Copy:
    """Whether a file is as its agency first published it."""
    if kind(path) in ("json", "svg"):  # IRI's database, and the charts that are drawn from it
        return "archive"
    # A table of just the issues that the database has wrong is given to stand in for them.
    mends_database = name == "iri" and np.isin(dates, REDRAWN_OBJECTIVE).all()
    return "published" if is_shown or mends_database else "archive"


def _read_as(
    sources: Sequence[Source], path: Path, sha256: str
) -> tuple[dict[str, xr.Dataset], list[InputError]]:
    """The file as each data set that it can be read as, and the refusals of the others."""
    manifest.home().mkdir(parents=True, exist_ok=True)  # so that the cache can keep the work
    found, refusals = {}, []
    with collect_notes():  # they are given whenever the data are loaded
        for source in sources:
            try:
                found[source.name] = contents(source, sha256, lambda: path)
            except InputError as error:
                refusals.append(error)
    return found, refusals
