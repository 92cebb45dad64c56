"""A page that has nothing of the user's in it is kept in the store for the rest of the day."""

from collections.abc import Callable
from datetime import date
from typing import Any

from ensokit.store import manifest
from ensokit.store.cache import recall, remember
from ensokit.store.stored import available
from ensokit.workflows.report.additions import Additions


def kept(own: Additions, layout: str, build: Callable[[], Any]) -> Any:
    """The plain values that ``build`` returns, until the data, the code or ``layout`` change."""
    if own.sources or own.choices.add:
        return build()
    key = manifest.entries(), available(), own.choices, layout, date.today()
    return recall("report", key) or remember("report", key, build())
