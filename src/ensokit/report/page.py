"""The report: its sections in one self-contained page."""

import os
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xarray as xr

from ensokit.core.errors import note
from ensokit.core.pages import check_page, save_page
from ensokit.core.series import SeriesLike
from ensokit.impacts.result import Impacts
from ensokit.indices.definitions import Definition
from ensokit.report.drawing import layout_checksum, render
from ensokit.report.packing import assets
from ensokit.report.work import every_section
from ensokit.workflows.report.additions import Additions, checked_additions
from ensokit.workflows.report.choices import AddedEnsembles, OutlookChoices
from ensokit.workflows.report.keeping import kept

# The titles of the sections after the first screen, in order.
OPEN = {
    "outlook": "The year ahead",
    "forecasts": "Other forecasts",
    "past": "Past forecasts",
    "record": "Track record",
    "ocean": "Ocean and atmosphere",
    "sea": "The sea surface",
    "impacts": "Impacts",
    "leaderboard": "Leaderboard",
    "sources": "Sources",
}
FOLDED = {
    "detail": "The outlook in detail",
    "calibration": "Reliability, confidence and a trigger",
    "models": "The models",
    "evolution": "How ENSO evolves",
    "data": "Data, versions and credit",
}
_TITLE = "<title>El Niño and La Niña: outlook and track record</title>"
_SUMMARY = "status", "definition", "state", "outlook"


def write_report(
    path: str | os.PathLike[str],
    *,
    issue: str | None = None,
    definition: str | Definition | None = None,
    add: "AddedEnsembles" = None,
    without: str | Sequence[str] | None = None,
    series: "SeriesLike | None" = None,
    forecasts: Mapping[str, xr.Dataset] = {},
    ensembles: Mapping[str, xr.Dataset] = {},
    impacts: Impacts | None = None,
    seed: int = 0,
    parallel: bool = False,
) -> str:
    """Write the report on the best data at hand, and return its opening sentences.

    Parameters
    ----------
    path
        The page, ending in ``.html`` or ``.htm``. It is written whole or not at all.
    issue, definition, add, without
        The month of the outlook, what counts as an event, and the ensembles that are blended in
        or left out, as for `best_outlook`.
    series
        One series on ``time``, to take the place of Niño 3.4 in the evolution section.
    forecasts
        Forecasts of anomalies to score, by name.
    ensembles
        Hindcast ensembles to diagnose and correct, by name.
    impacts
        A result of `run_impacts` or `enso_impacts`, to take the place of the example.
    seed
        Seed of the random numbers.
    parallel
        Use two more processes. A script that does so must guard its ``__main__``.

    Examples
    --------
    >>> print(ek.write_report("enso.html"))
    Not current...
    """
    check_destination(Path(path))
    choices = OutlookChoices(issue, definition, seed, add, without)
    own = checked_additions(series, forecasts, ensembles, impacts, choices)
    return write_page(Path(path), own, parallel=parallel)


def check_destination(path: Path) -> None:
    """Refuse a name that is not that of a web page, or a file that is not an untouched report."""
    check_page(path, "report", _TITLE)


def write_page(path: Path, own: Additions, *, parallel: bool) -> str:
    """`write_report` for a destination and additions that have been checked."""
    page, summary = _page(own, parallel)
    save_page(path, page)
    return summary


def _page(own: Additions, parallel: bool) -> tuple[str, str]:
    """The page, and its summary for a terminal."""
    content = kept(own, layout_checksum(), lambda: _content(own, parallel))
    yours = _own_sections(own)
    page = render(
        "page",
        **content,
        yours=yours,
        open={name: (OPEN | FOLDED)[name] for name in [*yours, *OPEN]},
        folded={name: title for name, title in FOLDED.items() if name not in yours},
        own_notes=own.notes,
        assets=assets(),
        version=version("ensokit"),
    )
    gaps = [gap for section in content["drawn"].values() for gap in section["gaps"]]
    for message in [*own.notes, *gaps]:
        note(message)
    return page, content["summary"]


def _content(own: Additions, parallel: bool) -> dict[str, Any]:
    """What takes time, as plain values."""
    issued, drawn = every_section(own, parallel)
    first = next(iter(issued.outlooks.values()))
    summary = [first.findings[topic] for topic in _SUMMARY if topic in first.findings]
    return {
        "drawn": {name: section._asdict() for name, section in drawn.items()},
        "indices": list(issued.outlooks),
        "issue": first.outlook.settings.issue,
        "summary": "\n".join([*summary, *first.outlook.cautions().values()]),
    }


def _own_sections(own: Additions) -> dict[str, str]:
    """The sections that hold the user's material, which come first, and what each has of it."""
    sections = {
        "impacts": (own.impacts is not None, "the odds for your outcome"),
        "leaderboard": (own.forecasts, "the rank of your forecast"),
        "record": (own.forecasts, "its track record"),
        "models": (own.ensembles, "the diagnosis of your ensemble"),
        "evolution": (own.series is not None, "how your series evolves"),
    }
    return {name: what for name, (is_given, what) in sections.items() if is_given}
