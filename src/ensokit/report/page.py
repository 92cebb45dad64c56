"""The report: its sections in one self-contained page."""

import os
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from ensokit.core.errors import note
from ensokit.core.pages import check_page, save_page
from ensokit.core.series import SeriesLike
from ensokit.impacts.result import Impacts
from ensokit.indices.definitions import Definition
from ensokit.report.drawing import render
from ensokit.report.packing import assets
from ensokit.report.work import every_section
from ensokit.workflows.report.additions import Additions, checked_additions
from ensokit.workflows.report.choices import OutlookChoices

# The titles of the sections after the first screen, in order.
OPEN = {
    "outlook": "The year ahead",
    "forecasts": "Other forecasts",
    "past": "Past forecasts",
    "record": "Track record",
    "ocean": "Ocean and atmosphere",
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
_SUMMARY = "status", "state", "outlook"


def write_report(
    path: str | os.PathLike[str],
    *,
    issue: str | None = None,
    definition: str | Definition | None = None,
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
    issue, definition
        The month of the outlook and what counts as an event, as for `best_outlook`.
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
    own = checked_additions(series, forecasts, ensembles, impacts)
    return write_page(Path(path), own, OutlookChoices(issue, definition, seed), parallel=parallel)


def check_destination(path: Path) -> None:
    """Refuse a name that is not that of a web page, or a file that is not an untouched report."""
    check_page(path, "report", _TITLE)


def write_page(path: Path, own: Additions, choices: OutlookChoices, *, parallel: bool) -> str:
    """`write_report` for a destination and additions that have been checked."""
    page, summary = _page(own, choices, parallel)
    save_page(path, page)
    return summary


def _page(own: Additions, choices: OutlookChoices, parallel: bool) -> tuple[str, str]:
    """The page, and its summary for a terminal."""
    issued, drawn = every_section(own, choices, parallel)
    page = render(
        "page",
        drawn=drawn,
        open=OPEN,
        folded=FOLDED,
        indices=list(issued.ours),
        own_notes=own.notes,
        assets=assets(),
        version=version("ensokit"),
    )
    gaps = [gap for section in drawn.values() for gap in section.gaps]
    for message in [*own.notes, *gaps]:
        note(message)
    oni = issued.ours["ONI"]
    summary = [oni.findings[topic] for topic in _SUMMARY]
    return page, "\n".join([*summary, *oni.outlook.cautions().values()])
