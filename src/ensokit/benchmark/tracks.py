"""Named comparisons that fix the years, leads, target and inputs, so that scores can be quoted."""

from dataclasses import dataclass

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.indices.modes import MODES

LEADS = "0-2,3-5,6-8,9-14,15-22"


@dataclass(frozen=True)
class Track:
    """Forecasts of ONI, refitted each January on Niño 3.4, the ``predictors`` and the ``inputs``.

    These are series of the built-in record, or with ``is_stored`` data sets of the store.
    """

    issues: str
    leads: str
    rivals: tuple[str, ...]
    predictors: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    is_stored: bool = False
    reference: str = "ar2"

    @property
    def last_issue(self) -> int:
        return months.ordinal(self.issues.partition(":")[2])


_STATISTICAL = ("climatology", "persistence", "ar2", "multivariate")
RIVALS = (*_STATISTICAL, "xro", "consolidated", "plume", "cpc", "iri")
TRACKS = {
    "builtin": Track("1995-01:2019-12", LEADS, (*_STATISTICAL, "xro"), ("wwv", *MODES)),
    "index": Track("1960-01:2019-12", LEADS, _STATISTICAL),
    "fields": Track(
        "2000-01:2019-12",
        LEADS,
        ("climatology", "persistence", "ar2", "lim"),
        inputs=("sst", "sea_level"),
        reference="lim",
    ),
    "realtime": Track(
        "2013-01:2024-12",
        "1-2,3-5,6-8",
        RIVALS,
        predictors=("wwv", "wwv_west", "u850_west", "u850_central", "soi"),
        inputs=("plume",),
        is_stored=True,
    ),
}


def track_called(name: str) -> Track:
    """The track of that name."""
    if name not in TRACKS:
        raise InputError(f"there is no track called {name}; choose one of {', '.join(TRACKS)}")
    return TRACKS[name]
