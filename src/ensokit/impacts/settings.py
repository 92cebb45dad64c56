"""The choices behind a result, kept as one attribute of its data."""

import json
from dataclasses import asdict, dataclass

import xarray as xr

from ensokit.impacts.seasons import Season


@dataclass(frozen=True)
class ImpactSettings:
    """What the outcome is, what it was set beside, and what was asked.

    ``issue`` is the ordinal of the forecast behind the odds, ``phases_only`` says that it gives no
    strength, and ``event`` is the side that a trigger acts on.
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
    amounts: dict[str, float]
    event: str | None
    seasons: list[Season]

    def attrs(self) -> dict[str, str]:
        return {"settings": json.dumps(asdict(self))}

    def season(self, name: str) -> Season:
        return next(season for season in self.seasons if season.name == name)


def settings(data: xr.Dataset) -> ImpactSettings:
    """The settings in a result's data."""
    saved = json.loads(data.attrs["settings"])
    return ImpactSettings(**saved | {"seasons": [Season(**season) for season in saved["seasons"]]})
