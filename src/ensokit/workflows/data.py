"""List, import, update and withdraw the store's files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.result import Result
from ensokit.core.saving import checksum
from ensokit.io.files import FilePath
from ensokit.store import filing, listing, manifest, vintages
from ensokit.store.changes import changes
from ensokit.store.sources import SOURCES

MOST_SKIPPED = 40


class StoreResult(Result):
    """What the store holds, or what became of it.

    Its variables are lists of sentences: ``changes``, ``gaps`` and ``failures`` of an update,
    ``skipped`` files of an import, or ``repairs`` of a data set.

    Examples
    --------
    >>> list(ek.run_data_list().tables())
    ['datasets']
    """

    def lines(self, topic: str) -> list[str]:
        """The sentences on one topic."""
        return self.data[topic].values.tolist() if topic in self.data else []

    def findings(self) -> dict[str, str]:
        found = {topic: "\n".join(self.lines(topic)) for topic in ("changes", "gaps", "repairs")}
        if (datasets := self.kept_tables().get("datasets")) is not None:
            found["datasets"] = f"At hand: {', '.join(datasets['name'])}."
        if "changes" in self.data:
            found["changes"] = found["changes"] or "Nothing new."
        if failures := [f"Failed: {failure}" for failure in self.lines("failures")]:
            advice = "The store has lost nothing; run the update again later."
            found["failures"] = "\n".join([*failures, advice])
        if skipped := self.lines("skipped"):
            more = [f"and {len(skipped) - MOST_SKIPPED} more"] if skipped[MOST_SKIPPED:] else []
            listed = "\n  ".join(["Not imported:", *skipped[:MOST_SKIPPED], *more])
            found["skipped"] = f"{listed}\nYour own files need no import: give them to a command."
        return {topic: text for topic, text in found.items() if text}


def run_data_list(name: str | None = None) -> StoreResult:
    """Each data set's coverage, version, age and gaps.

    Parameters
    ----------
    name
        List this data set's files instead, and what was repaired in reading them.

    Examples
    --------
    >>> table = ek.run_data_list().to_pandas().set_index("name")
    >>> table.loc["oras5", ["first", "last"]].tolist()
    ['1979-01', '2024-12']
    """
    if name is None:
        return _result().with_tables({"datasets": listing.datasets()})
    if not isinstance(name, str):
        raise InputError("name one data set, such as oni; or none, to list them all")
    files = listing.files(name)
    return _result(repairs=listing.repairs(name)).with_tables({"files": files})


def run_data_import(*paths: FilePath, as_: str | None = None, replace: bool = False) -> StoreResult:
    """Store agencies' files, recognised by their headings. The others are listed as skipped.

    Parameters
    ----------
    paths
        Files, or folders to search.
    as_
        The data set that they belong to, if they do not show it. Each must then be accepted.
    replace
        Use them in place of what the store has for the same issues or record. That is kept.

    Examples
    --------
    >>> row = {"issue": "2020-01", "season": "JFM", "la_nina": 0, "neutral": 60, "el_nino": 40}
    >>> pd.DataFrame([row]).to_csv("typed.csv", index=False)
    >>> print(ek.run_data_import("typed.csv", as_="iri").summary())
    IRI's objective probabilities: added 2020-01.
    >>> _ = ek.run_data_withdraw("typed.csv")
    """
    if as_ is not None and as_ not in SOURCES:
        raise InputError(f"no data set is called {as_}; choose one of {', '.join(SOURCES)}")
    before = manifest.entries()
    accepted, skipped = {}, []
    for path in _files(paths):
        try:
            accepted[path] = filing.imported(path, as_)
        except (InputError, OSError) as error:
            skipped.append(f"{path}: {getattr(error, 'problem', error)}")
    if skipped and (as_ or replace):
        raise InputError("; ".join(skipped[:MOST_SKIPPED]))
    for path, entries in accepted.items():
        if replace:
            filing.add_replacing(path, entries)
        else:
            manifest.add(path, entries)
    _keep_modes(before)
    return _result(changes=changes(before), skipped=skipped)


def run_data_withdraw(file: FilePath) -> StoreResult:
    """Stop using a stored file. It is kept, and importing it again brings it back.

    Parameters
    ----------
    file
        ``NAME@VINTAGE``, as `run_data_list` shows it, or the file that was imported.

    Examples
    --------
    >>> row = {"issue": "2020-02", "season": "FMA", "la_nina": 40, "neutral": 60, "el_nino": 0}
    >>> pd.DataFrame([row]).to_csv("typo.csv", index=False)
    >>> _ = ek.run_data_import("typo.csv", as_="iri")
    >>> print(ek.run_data_withdraw("typo.csv").summary())
    IRI's objective probabilities: withdrew typo.csv (...); no longer has 2020-02.
    """
    before = manifest.entries()
    name, _, vintage = str(file).partition("@")
    if Path(file).is_file():
        sha256 = checksum(Path(file))
        found = [entry for entry in before if entry.sha256 == sha256]
    elif vintage:
        found = [entry for entry in vintages.named(name, vintage) if entry in before]
    else:
        found = []
    if len({entry.sha256 for entry in found}) != 1:
        raise InputError(
            "this does not name one file that the store holds; give NAME@VINTAGE, with the "
            "vintage that `ensokit data list NAME` shows",
            file,
        )
    for entry in found:
        filing.withdraw(entry)
    return _result(changes=changes(before))


def run_data_update(
    *names: str,
    grid: bool = False,
    nmme: bool = False,
    timeout: float = 20,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> StoreResult:
    """Download what is new, and mend what is damaged. This is the only use of the network.

    A source that fails is listed in ``failures``, and does not stop the others.

    Parameters
    ----------
    names
        Only these data sets. By default, all but ``rain``, ``temperature`` and ``nmme``.
    grid
        The ERSST grid too, if ``names`` are given.
    nmme
        Also the NMME hindcasts.
    timeout
        Seconds to wait for a reply.
    progress
        Is told how many requests are done, and of how many.

    Examples
    --------
    >>> ek.run_data_update("oni", "plume")  # doctest: +SKIP
    >>> ek.run_data_update("oras5")
    Traceback (most recent call last):
    ensokit.core.errors.InputError: oras5 cannot be downloaded; choose from oni, ...
    """
    from ensokit.store.update import update, wanted_sources  # slow to import, and rarely needed

    large = [name for name, asked in (("ersst_grid", grid), ("nmme_ccsr", nmme)) if asked]
    sources = wanted_sources(names, large)
    before = manifest.entries()
    log = update(sources, timeout=timeout, progress=progress)
    _keep_modes(before)
    return _result(changes=log.changes, gaps=log.gaps, failures=log.failures)


def _keep_modes(before: list[manifest.Entry]) -> None:
    """Take the box means of a new grid now, so that the next outlook need not wait for them."""
    if any(entry.dataset == "ersst_grid" and entry not in before for entry in manifest.entries()):
        from ensokit.workflows.forecast_data import has_long_grid, stored_modes

        if has_long_grid():
            with suppress(InputError):  # whatever needs them will say what is amiss
                stored_modes()


def _result(**topics: list[str]) -> StoreResult:
    sentences = {name: (f"{name}_line", np.array(lines, str)) for name, lines in topics.items()}
    return StoreResult(xr.Dataset(sentences))


def _files(paths: Iterable[FilePath]) -> Iterator[Path]:
    """Files, and those inside folders apart from hidden ones and the store's own."""
    own = manifest.home().resolve()
    for given in paths:
        if not isinstance(given, str | PathLike):
            raise InputError("give each file as an argument of its own, as in `*files`")
        path = Path(given)
        if not path.exists():
            raise InputError("no such file or folder", path)
        if not path.is_dir():
            yield path
            continue
        for inside in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in inside.relative_to(path).parts)
            if inside.is_file() and not hidden and not inside.resolve().is_relative_to(own):
                yield inside
