"""Download files and store them. Threads only download; each file is checked and stored here."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.io.agencies.markup import MAX_MARKUP_BYTES
from ensokit.store import builtin, manifest, vintages
from ensokit.store.download import ATTEMPTS, Downloader
from ensokit.store.filing import entries_for
from ensokit.store.manifest import Entry
from ensokit.store.source import Archive, Source

CONNECTIONS_A_HOST = 2
MAX_GRID_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Request:
    """An address, and the data sets that are expected there."""

    url: str
    sources: Sequence[Source]
    archive: Archive | None = None
    attempts: int = ATTEMPTS


@dataclass
class Fetcher:
    """One run's downloads.

    ``held`` is the intact entries, and grows. ``validators`` has, by address, the checksum of the
    last reply and the conditions for asking again. ``replies`` has each address that was asked,
    with its failure or None.
    """

    downloader: Downloader
    folder: Path
    held: list[Entry]
    validators: dict[str, tuple[str, dict[str, str]]]
    progress: Callable[[int, int], object]
    replies: dict[str, InputError | None] = field(default_factory=dict)

    def fetch(self, requests: Sequence[Request]) -> None:
        """Ask in the given order, host by host, and store each good reply."""
        total = len(self.replies) + len(requests)
        with ExitStack() as stack:
            hosts = {urlsplit(request.url).netloc for request in requests}
            pools = {
                host: stack.enter_context(ThreadPoolExecutor(CONNECTIONS_A_HOST)) for host in hosts
            }
            pending = {}
            for number, request in enumerate(requests):
                path = self.folder / str(number)
                pool = pools[urlsplit(request.url).netloc]
                reply = pool.submit(self._get, request, path, self._conditions(request))
                pending[reply] = request, path
            try:
                for reply in as_completed(pending):
                    request, path = pending[reply]
                    self.replies[request.url] = self._receive(request, reply.result, path)
                    path.unlink(missing_ok=True)
                    self.progress(len(self.replies), total)
            except BaseException:
                self.downloader.stopped.set()
                raise

    def _conditions(self, request: Request) -> dict[str, str]:
        """How to ask for a file only if it has changed, provided that the last reply is held."""
        sha256, conditions = self.validators.get(request.url, ("", {}))
        source = request.sources[0]
        copies = self.held if source.kind == "forecast" else self._served(request.url)[-1:]
        if not any(entry.sha256 == sha256 for entry in copies):
            return {}
        # A file that is put back keeps its old date, so only a grid is asked for by date.
        is_grid = source.kind == "grid"
        return {k: v for k, v in conditions.items() if is_grid or k != "if-modified-since"}

    def _get(
        self, request: Request, path: Path, conditions: dict[str, str]
    ) -> dict[str, str] | None:
        return self.downloader.get(
            request.url,
            path,
            source=request.archive.title if request.archive else request.url,
            conditions=conditions,
            limit=MAX_GRID_BYTES if request.sources[0].kind == "grid" else MAX_MARKUP_BYTES,
            attempts=request.attempts,
        )

    def _receive(
        self, request: Request, reply: Callable[[], dict[str, str] | None], path: Path
    ) -> InputError | None:
        file = request.url.rpartition("/")[2] or "CPC's web page"
        label = request.archive.title if request.archive else file
        try:
            conditions = reply()
            if conditions is None:
                return None
            new = entries_for(path, request.sources, origin=request.url, label=label)
            if request.sources[0].kind == "forecast":
                self._keep_issue(path, new, always=request.archive is None)
            else:
                self._keep_record(path, new[0])
        except InputError as error:
            return error
        if request.archive is None:
            self.validators[request.url] = new[0].sha256, conditions
        return None

    def _keep_issue(self, path: Path, new: list[Entry], *, always: bool) -> None:
        """The title, not the address, says which issue this is, so it may be one that is held."""
        for entry in new:
            as_good = (e for e in self.held if e.dataset == entry.dataset and e.rank <= entry.rank)
            if always or not any(entry.months[0] in other.months for other in as_good):
                manifest.add(path, new)
                self.held += new
                return

    def _keep_record(self, path: Path, new: Entry) -> None:
        """What the agency serves is current, even if it was served before another."""
        served = self._served(new.source)
        siblings = [entry for entry in self.held if entry.dataset == new.dataset]
        is_known = any(entry.sha256 == new.sha256 for entry in siblings)
        if not is_known:
            _check_whole(new, served, siblings)
        is_latest = bool(served) and served[-1].sha256 == new.sha256
        manifest.add(path, [new], again=is_known and not is_latest)
        self.held.append(new)

    def _served(self, url: str) -> list[Entry]:
        return [entry for entry in self.held if entry.source == url]


def _check_whole(new: Entry, served: list[Entry], siblings: list[Entry]) -> None:
    """Refuse a file that ends earlier than the last from its address, or has lost years."""
    for known in vintages.candidates(new.dataset, builtin.entries()):
        if known.months[-1] - new.months[-1] >= vintages.LOST_YEAR:
            raise InputError(f"the reply ends in {new.last}, but the record reaches {known.last}")
    published = [entry for entry in siblings if entry.copy == "published"]
    if not (served or published):
        return
    old = served[-1] if served else vintages.current(published)
    lost = vintages.lost_months(new, old)
    if lost.size >= vintages.LOST_YEAR:
        problem = f"lacks {months.describe(lost, 3)}, which the store has"
    elif served and new.last < old.last:
        problem = f"ends in {new.last}, but the last one reached {old.last}"
    else:
        return
    command = f"ensokit data withdraw {old.dataset}@{old.vintage}"
    raise InputError(f"the reply {problem} (to take it all the same, first run `{command}`)")
