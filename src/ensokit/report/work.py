"""Gather and draw every section, on two processes if asked."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import parent_process
from threading import Thread
from typing import Any

from ensokit.report.drawing import Drawn, draw
from ensokit.workflows.report.additions import Additions
from ensokit.workflows.report.forecasts import (
    ForecastsSection,
    forecasts_section,
    indices_at_hand,
    outlook_section,
    past_section,
)
from ensokit.workflows.report.record import record_section
from ensokit.workflows.report.sea import sea_section
from ensokit.workflows.report.section import Section
from ensokit.workflows.report.studies import (
    data_section,
    evolution_section,
    impacts_section,
    leaderboard_section,
    models_section,
)

_WORKERS = 2


def every_section(own: Additions, parallel: bool) -> tuple[ForecastsSection, dict[str, Drawn]]:
    """The forecasts, and each section by name. The slowest work is begun first."""
    choices, indices = own.choices, indices_at_hand()
    with _workers(parallel) as begin:
        pasts = {index: begin(past_section, index, choices) for index in indices}
        shown = filter(None, [choices.own_index, *indices])
        outlooks = {index: begin(outlook_section, index, choices) for index in shown}
        jobs = [
            begin(_gathered, ["models"], models_section, own),
            begin(_gathered, ["evolution"], evolution_section, own),
            begin(_gathered, ["data"], data_section, own),
            begin(_gathered, ["leaderboard"], leaderboard_section, pasts["ONI"]().past, own),
        ]
        issued = forecasts_section(
            {index: result() for index, result in outlooks.items()},
            {index: result() for index, result in pasts.items()},
            own,
        )
        issue = next(iter(issued.outlooks.values())).outlook.settings.issue
        jobs += [
            begin(_gathered, ["impacts"], impacts_section, own),
            begin(_gathered, ["sea"], sea_section, issue),
            begin(_gathered, ["record", "calibration"], record_section, issued, own),
        ]
        names = "sources", "headline", "outlook", "forecasts", "past", "ocean", "detail"
        drawn = draw(issued, *names)
        for result in jobs:
            drawn |= result()
    return issued, drawn


def _gathered(names: list[str], gather: Callable[..., Section], *inputs: Any) -> dict[str, Drawn]:
    return draw(gather(*inputs), *names)


@contextmanager
def _workers(parallel: bool) -> Iterator[Callable[..., Callable[[], Any]]]:
    """A way to begin a call, which gives a function that waits for its result."""
    if not parallel:
        yield lambda job, *inputs: cache(partial(job, *inputs))
        return
    with ProcessPoolExecutor(_WORKERS, initializer=_adopt, initargs=(dict(os.environ),)) as pool:
        yield lambda job, *inputs: pool.submit(job, *inputs).result


def _adopt(environment: dict[str, str]) -> None:
    # From Python 3.14 a worker gets the environment, and so the store, of the first one started.
    os.environ.clear()
    os.environ.update(environment)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
