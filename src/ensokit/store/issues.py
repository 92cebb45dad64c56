"""Which issues of an archive to ask for, and what it means when one does not come."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.io.agencies.pages import NoTableError
from ensokit.store import builtin, vintages
from ensokit.store.download import ATTEMPTS, DownloadError
from ensokit.store.fetching import Request
from ensokit.store.manifest import Entry, months_of
from ensokit.store.source import Archive, Source
from ensokit.store.sources import SOURCES

# An issue that is still absent after two years is asked for only once a month.
_SETTLED_MONTHS = 24
_ABSENT_SECONDS = 30 * 86400
_NOT_THERE = (400, 404, 410, 422)


@dataclass(frozen=True)
class Search:
    """One run's search of an archive.

    Earlier runs' findings on settled issues are kept, by month: ``absent`` has the time at which
    each was given up, and ``faulty`` that at which it was first found faulty.
    """

    archive: Archive
    absent: dict[str, float]
    faulty: dict[str, float]

    @cached_property
    def sources(self) -> list[Source]:
        return [source for source in SOURCES.values() if self.archive in source.archives]

    @cached_property
    def due(self) -> int:
        """The newest issue that should be out."""
        return months.ordinal(date.today() - (self.sources[0].delay or timedelta()))

    def missing(self, entries: Sequence[Entry]) -> list[int]:
        """The issues that are not held, apart from those given up within the month."""
        held = self._held(entries)
        missing = [issue for issue in self._issues() if issue not in held]
        if not held:
            return missing
        lately = time.time() - _ABSENT_SECONDS
        return [issue for issue in missing if self.absent.get(months.label(issue), 0) < lately]

    def requests(self, issue: int) -> list[Request]:
        """A request for each of an issue's addresses. One that is not yet due gets no retry."""
        attempts = ATTEMPTS if issue <= self.due else 1
        urls = self.archive.addresses(issue)
        return [Request(url, self.sources, self.archive, attempts) for url in urls]

    def conclude(
        self, entries: Sequence[Entry], replies: Mapping[str, InputError | None]
    ) -> tuple[list[str], list[str]]:
        """Sentences on the failures, and on the gaps, once every address has been asked."""
        held = self._held(entries)
        faults = self._faults(self.missing(entries), max(held, default=None), replies)
        lasting = {i: fault for i, fault in faults.items() if months.label(i) in self.faulty}
        if len(lasting) >= len(held):  # it is the server that is at fault, not these issues
            lasting = {}
        for issue in filter(self._is_settled, self.missing(entries)):
            if issue in lasting or issue not in faults:
                self.absent[months.label(issue)] = time.time()
            elif _status(faults[issue]) in (200, 500):
                self.faulty.setdefault(months.label(issue), time.time())
        failing = {issue: fault for issue, fault in faults.items() if issue not in lasting}
        failures, gaps = [], []
        if failing:
            failures.append(self._described(failing))
        if lasting:
            gaps.append(f"Left as a gap, to be tried monthly: {self._described(lasting)}")
        if not held and not failures:
            failures.append(
                f"{self.archive.title}: no issue was found; the address may have changed"
            )
        if held and max(held) < self.due:
            gaps.append(
                f"{self.archive.title}: the issue of {months.label(self.due)} should be out, but "
                f"could not be had; the newest held is {months.label(max(held))}."
            )
        return failures, gaps

    def _issues(self) -> range:
        return range(months.ordinal(self.archive.first), months.today() + 1)

    def _held(self, entries: Sequence[Entry]) -> set[int]:
        """The issues that the store or the built-in record has, in any copy."""
        copies = vintages.candidates(self.sources[0].name, [*entries, *builtin.entries()])
        return set(months_of(copies).tolist()).intersection(self._issues())

    def _is_settled(self, issue: int) -> bool:
        return issue < months.today() - _SETTLED_MONTHS

    def _faults(
        self, missing: list[int], newest: int | None, replies: Mapping[str, InputError | None]
    ) -> dict[int, InputError]:
        """For each missing issue, a failure that means more than "not issued", if it met one."""
        faults: dict[int, InputError] = {}
        for issue in missing:
            is_recent = not self._is_settled(issue)
            is_next = is_recent and newest is not None and issue > newest
            for error in filter(None, map(replies.get, self.archive.addresses(issue))):
                # For an unissued month, CPC gives a page with no table, and IRI may give 500.
                is_unissued = (
                    _status(error) in _NOT_THERE
                    or (is_recent and isinstance(error, NoTableError))
                    or (is_next and _status(error) == 500)
                    or (issue > self.due and _status(error) in (200, 500))
                )
                if not is_unissued:
                    faults.setdefault(issue, error)
        return faults

    def _described(self, faults: Mapping[int, InputError]) -> str:
        problems = list(dict.fromkeys(error.problem for error in faults.values()))
        issues = months.describe(list(faults), 3)
        return f"{self.archive.title}, {issues}: {'; '.join(problems[:2])}"


def _status(error: InputError) -> int:
    """A failed request's HTTP status: 200 if its reply was refused here, 0 if none came."""
    return error.status if isinstance(error, DownloadError) else 200
