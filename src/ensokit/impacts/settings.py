"""The choices behind a result, kept as one attribute of its data."""

import json
from dataclasses import asdict, dataclass, field

import xarray as xr

from ensokit.impacts.seasons import Season


@dataclass(frozen=True)
class ImpactSettings:
    """What the outcome is, what it was set beside, and what was asked.

    ``issue`` is the ordinal of the forecast behind the odds, ``phases_only`` says that it gives no
    strength, and ``event`` is the side that a trigger acts on. ``step`` and ``years`` are those
    that were read. ``delay`` is how many months late the record is in the track record, or None if
    its state is not used there; ``ended`` is its last month, if that is too old for today's odds.
    ``among`` counts the places with which this one was analysed, if it was taken from many.
    ``is_replay`` says that the issue was chosen, and is not simply the newest.
    """

    name: str
    source: str
    units: str
    statistic: str
    index_name: str
    observations: str
    detrend: bool
    issue: int | None
    forecast: str
    past_forecasts: str
    phases_only: bool
    amounts: dict[str, float | str]
    event: str | None
    seasons: list[Season]
    step: str = ""
    is_anomaly: bool = False
    years: list[int] = field(default_factory=list)
    delay: int | None = None
    ended: int | None = None
    tested_predictors: list[str] = field(default_factory=list)
    among: int = 0
    is_replay: bool = False

    def attrs(self) -> dict[str, str]:
        return {"settings": json.dumps(asdict(self))}

    def season(self, name: str) -> Season:
        return next(season for season in self.seasons if season.name == name)


def settings(data: xr.Dataset) -> ImpactSettings:
    """The settings in a result's data."""
    saved = json.loads(data.attrs["settings"])
    return ImpactSettings(**saved | {"seasons": [Season(**season) for season in saved["seasons"]]})
