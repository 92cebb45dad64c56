"""The store: a plain folder of original files, and a manifest of what became of them.

::

    manifest.jsonl     {"format": N}, then one `Entry` a line, in the order of events
    originals/SHA256   each file exactly as it came, named by its checksum
    cache/             disposable

Lines and originals are only ever added; of the lines for one file and data set, the last holds.
An original is in place before the manifest names it, and each is renamed into place whole, so a
reader needs no lock and a kill loses nothing.

Format 1 is the same without withdrawals and replacements.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import platformdirs

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.core.saving import checksum, replacing

FORMAT = 2
LOCK_SECONDS = 120
BUILT_IN = "built-in record"  # the source of an entry that comes with the package
# Copies of a forecast, best first: the user's correction, the issue as first published, one from
# a later archive, and three phases summed from nine strengths.
Copy = Literal["replacement", "published", "archive", "derived"]
COPIES = get_args(Copy)


@dataclass(frozen=True)
class Entry:
    """One file as part of one data set. Times are UTC, as ``2026-08-05T14:00:00Z``."""

    dataset: str
    sha256: str
    name: str
    source: str  # the address or path that it came from
    stored: str  # when this line was written
    modified: str  # the file's own time, or that of the download
    version: str
    covers: str  # its months or issues, as "1950-01:2013-08,2014-01:2014-01"
    copy: Copy
    withdrawn: bool = False

    @cached_property
    def months(self) -> Ints:
        runs = np.array([run.split(":") for run in self.covers.split(",")], "datetime64[M]")
        return np.concatenate([np.arange(first, last + 1) for first, last in months.ordinals(runs)])

    @property
    def last(self) -> str:
        return self.covers.rpartition(":")[2]

    @property
    def downloaded(self) -> bool:
        return self.source.startswith("https://")

    @property
    def is_built_in(self) -> bool:
        return self.source == BUILT_IN

    @property
    def vintage(self) -> str:
        return self.sha256[:8]

    @property
    def rank(self) -> int:
        """0 for the best sort of copy. The built-in record comes after them all."""
        return len(COPIES) if self.is_built_in else COPIES.index(self.copy)

    @cached_property
    def stands(self) -> bool:
        """False if it is withdrawn, or had values from the future, which format 1 allowed."""
        return not self.withdrawn and int(self.months[-1]) <= months.ordinal(self.stored)


def covers(ordinals: Ints) -> str:
    """Months as `Entry.covers` holds them."""
    runs = months.runs(ordinals)
    return ",".join(f"{months.label(run[0])}:{months.label(run[-1])}" for run in runs)


def months_of(held: Iterable[Entry]) -> Ints:
    """The months, or issues, that any of the entries has."""
    return np.unique(np.concatenate([np.empty(0, np.int64), *(entry.months for entry in held)]))


def timestamp(seconds: float | None = None) -> str:
    """A time, by default the present, as an `Entry` holds it."""
    time = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def home() -> Path:
    """The store's folder: ``ENSOKIT_HOME``, else the platform's folder for data."""
    folder = os.environ.get("ENSOKIT_HOME") or platformdirs.user_data_dir("ensokit")
    return Path(folder).expanduser()


def entries(day: str | None = None) -> list[Entry]:
    """The entries that stand, now or at the end of ``day``, oldest first."""
    return [entry for entry in all_entries(day) if entry.stands]


def all_entries(day: str | None = None) -> list[Entry]:
    """The same, with those that no longer stand."""
    latest: dict[tuple[str, str], Entry] = {}
    for entry in _read()[1]:
        if day is None or entry.stored[:10] <= day:
            latest.pop((entry.dataset, entry.sha256), None)
            latest[entry.dataset, entry.sha256] = entry
    return list(latest.values())


def is_intact(entry: Entry) -> bool:
    """Whether the entry's file is there and has its checksum."""
    return _path(entry).is_file() and checksum(_path(entry)) == entry.sha256


def original(entry: Entry) -> Path:
    """The entry's file, checked against its checksum."""
    if not is_intact(entry):
        remedy = "run `ensokit data update`" if entry.downloaded else f"import {entry.source} again"
        raise InputError(f"the stored {entry.name} is missing or damaged; {remedy}", _path(entry))
    return _path(entry)


def add(path: Path, new: Sequence[Entry], *, again: bool = False) -> None:
    """Keep a file, or mend its copy. An entry that stands is written anew only with ``again``."""
    with _locked():
        if not is_intact(new[0]):
            with replacing(_path(new[0])) as partial:
                shutil.copyfile(path, partial)
        held = [entry for entry in all_entries() if entry.sha256 == new[0].sha256]
        standing = {entry.dataset for entry in held if entry.stands}
        _append([entry for entry in new if again or entry.dataset not in standing])


def withdraw(old: Iterable[Entry]) -> None:
    """Stop using entries. Their files are kept."""
    with _locked():
        _append([replace(entry, stored=timestamp(), withdrawn=True) for entry in old])


def _path(entry: Entry) -> Path:
    return home() / "originals" / entry.sha256


@contextmanager
def _locked() -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and readers never need it

    (home() / "originals").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(home() / "lock", timeout=LOCK_SECONDS):
            yield
    except Timeout as error:
        raise InputError("another ensokit is writing here; try again later", home()) from error


def _append(new: Sequence[Entry]) -> None:
    if not new:
        return
    lines, _ = _read()
    header = json.dumps({"format": FORMAT})
    with replacing(home() / "manifest.jsonl") as partial:
        partial.write_text("\n".join([header, *lines, *map(_line, new), ""]), encoding="utf-8")


def _line(entry: Entry) -> str:
    return json.dumps(asdict(entry))


def _read() -> tuple[list[str], list[Entry]]:
    """The manifest's lines below its header, and their entries."""
    path = home() / "manifest.jsonl"
    if not path.exists():
        return [], []
    try:
        header, *lines = path.read_text(encoding="utf-8").splitlines()
        if json.loads(header)["format"] <= FORMAT:
            return lines, [_entry(line) for line in lines]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"damaged ({error}); restore it, or move the store aside and import its folder of "
            "originals into a new one",
            path,
        ) from error
    raise InputError("a newer ensokit wrote this store; upgrade to open it", home())


@lru_cache(maxsize=10_000)  # an update reads the manifest again for each file that it adds
def _entry(line: str) -> Entry:
    entry = Entry(**json.loads(line))
    if not (re.fullmatch("[0-9a-f]{64}", entry.sha256) and entry.months.size):
        raise ValueError("a line is malformed")
    return entry
