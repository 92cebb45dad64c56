"""The sea surface before an issue: its newest anomalies, and two years along the equator."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import CELSIUS, describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.result import Result
from ensokit.core.series import last_month, on_months, select, trim
from ensokit.grids.boxes import Box
from ensokit.indices.anomalies import anomalies
from ensokit.indices.sst import cells_in_celsius

EQUATOR = Box(-5, 5, 120, 280)
SECTION_MONTHS = 24
ICE_FREE = 60  # degrees of latitude
LEAST_BASE_YEARS = 10


class Ocean(Result):
    """SST anomalies in °C: the newest ``field (lat, lon)``, and the ``equator (time, lon)``.

    Longitudes run from 0 to 360. The section is the mean of 5°S-5°N, and is NaN outside the
    Pacific.

    Examples
    --------
    >>> ocean = ek.latest_ocean(issue="2015-11")
    >>> ocean.findings()["month"]
    'Sea surface temperature anomalies of October 2015.'
    """

    @property
    def month(self) -> int:
        """The ordinal of the month in ``field``, which is the last of the section."""
        return last_month(self.data["equator"])

    @property
    def limit(self) -> float:
        """The whole degree at which to end a colour scale, so that an event fills it."""
        return max(2.0, float(np.ceil(abs(self.data["equator"]).quantile(0.99))))

    def findings(self) -> dict[str, str]:
        """The keys are ``month`` and ``method``."""
        stated = describe(self.data["field"])
        return {
            "month": f"Sea surface temperature anomalies of {months.month_label(self.month)}.",
            "method": f"Data: {stated.origin}. The base period is {stated.base_period}.",
        }

    def cautions(self) -> dict[str, str]:
        """``old_grid``, if the month shown is not the one before the issue."""
        issue = months.ordinal(self.data.attrs["issue"])
        if self.month == issue - 1:
            return {}
        shown, wanted = months.month_label(self.month), months.month_label(issue - 1)
        return {
            "old_grid": f"This is the ocean of {shown}, not of {wanted}, because the SST grid ends "
            "there. To download the newer months, run `ensokit data update ersst_grid`."
        }

    def summary(self) -> str:
        """The cautions and the findings as plain text."""
        return "\n\n".join([*self.cautions().values(), *self.findings().values()])

    def tables(self) -> dict[str, pd.DataFrame]:
        """``field`` and ``equator``, with a row for each cell and month, and its ``anomaly``."""
        field = self.data["field"].expand_dims(time=months.stamps([self.month]))
        pacific = self.data["equator"].sel(lon=slice(EQUATOR.west, EQUATOR.east))
        return {
            "field": field.to_dataframe("anomaly").reset_index(),
            "equator": pacific.to_dataframe("anomaly").reset_index(),
        }


def ocean_before(grid: xr.DataArray, issue: int) -> Ocean:
    """The `Ocean` from monthly SST on ``(time, lat, lon)``, of which no later month is read."""
    known = select(on_months(grid, fill=False), f":{months.label(issue - 1)}")
    base = _base_years(*months.ordinals(known["time"].values[[0, -1]]))
    needed = select(known, f"{base[0]}:").isel(lat=abs(known["lat"]) <= ICE_FREE)
    needed = needed.transpose("time", "lat", "lon")
    sst = labelled(needed.copy(data=cells_in_celsius(needed.values)), units=CELSIUS)

    anomaly = trim(anomalies(sst, base=f"{base[0]}:{base[-1]}")).isel(
        time=slice(-SECTION_MONTHS, None)
    )
    anomaly = anomaly.assign_coords(lon=anomaly["lon"] % 360).sortby(["lat", "lon"])
    band = anomaly.sel(
        lat=slice(EQUATOR.south, EQUATOR.north), lon=slice(EQUATOR.west, EQUATOR.east)
    )
    equator = band.weighted(xr.ufuncs.cos(xr.ufuncs.radians(band["lat"]))).mean("lat")
    data = xr.Dataset(attrs={"issue": months.label(issue)})
    data["field"] = anomaly.isel(time=-1, drop=True)
    data["equator"] = labelled(equator, describe(anomaly))
    return Ocean(data)


def _base_years(first: int, last: int) -> range:
    """The newest standard normal in a record, such as 1981-2010; or else its last whole years."""
    whole_years = range(int(months.year(first + 11)), int(months.year(last - 11)) + 1)
    if len(whole_years) < LEAST_BASE_YEARS:
        raise InputError(
            f"anomalies need {LEAST_BASE_YEARS} years of the SST grid before the issue, and it "
            f"begins in {months.month_label(first)}; choose a later `issue=`"
        )
    end = whole_years[-1] // 10 * 10
    return range(end - 29, end + 1) if end - 29 in whole_years else whole_years[-30:]
