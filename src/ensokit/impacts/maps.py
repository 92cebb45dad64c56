"""What the maps of a result show, by place."""

import numpy as np
import xarray as xr

from ensokit.impacts.names import headline
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import KNOWN
from ensokit.verification.verdicts import Standing, judge_each

LEAST_SHOWN = 0.38  # a tercile with less is no likelier than the others, to the eye of a forecaster


def map_fields(data: xr.Dataset) -> xr.Dataset:
    """The variables of `Impacts.maps`, along ``place``."""
    names = ["correlation", "slope", "p_value", "significant", "dry"]
    fields = xr.Dataset({name: data[name].reset_coords(drop=True) for name in names})
    ours = data[["rpss", "low", "high"]].sel({"method": "ensokit"}).reset_coords(drop=True)
    fields["rpss"] = ours["rpss"]
    if "chance" not in data:
        return fields
    chance = data["chance"].reset_coords(drop=True)
    highest = chance.max("tercile")
    position = chance.fillna(0).argmax("tercile")
    assert isinstance(position, xr.DataArray)
    # Where ties make one tercile the commonest in every year, that is no forecast of it.
    usual = data["usual"].isel(tercile=position).values
    stands_out = highest - np.maximum(usual, 1 / 3) >= LEAST_SHOWN - 1 / 3
    leads = _skill_leads(data)
    tested = xr.DataArray(data["season"].values, dims="season")
    at_lead = ours.sel(tested=tested, lead=leads).reset_coords(drop=True)
    ahead = judge_each(at_lead["low"], at_lead["high"], better="higher") == Standing.AHEAD
    shown = [headline(data, season) or 0 for season in data["season"].values.tolist()]
    return fields.assign(
        chance=chance,
        likeliest=(position - 1).where(stands_out),
        likeliest_chance=highest,
        has_skill=at_lead["low"].copy(data=ahead),
    ).assign_coords(coming_year=data["coming_year"], skill_lead=leads, headline=("season", shown))


def _skill_leads(data: xr.Dataset) -> xr.DataArray:
    """The tested lead that is nearest to that of each season's coming years."""
    chosen = settings(data)
    has_cases = data["pooled_cases"].any("tested").values[1:]
    tested = data["lead"].values[1:][has_cases]
    years = data["coming_year"].values
    if not tested.size or chosen.issue is None:
        return xr.DataArray(np.full(years.shape, KNOWN), dims=("season", "coming"))
    centres = np.array([one.centres(own) for one, own in zip(chosen.seasons, years, strict=True)])
    distance = np.abs((centres - chosen.issue)[..., None] - tested.astype(int))
    return xr.DataArray(tested[distance.argmin(-1)], dims=("season", "coming"))
