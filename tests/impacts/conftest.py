import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.description import labelled

YEARS = np.arange(1950, 2020)


@pytest.fixture(scope="session")
def oni():
    return ek.oni(ek.load("nino34_long"))


@pytest.fixture(scope="session")
def winters(oni):
    """ONI in DJF of `YEARS`."""
    return oni.sel(time=[f"{year}-01-01" for year in YEARS]).values


@pytest.fixture(scope="session")
def yearly(winters):
    """Make Gaussian yearly values ``(year, place)`` with a given correlation with `winters`."""

    def make(link, places=1, seed=0):
        noise = np.random.default_rng(seed).normal(size=(YEARS.size, places))
        signal = (winters[:, None] - winters.mean()) / winters.std()
        values = link * signal + np.sqrt(1 - np.square(link)) * noise
        names = [f"p{k}" for k in range(places)]
        return xr.DataArray(values, {"year": YEARS, "place": names}, name="flow")

    return make


@pytest.fixture(scope="session")
def monthly_rain(oni):
    """Skewed rain in mm, from 1950 to 2019, that El Niño lowers."""
    index = oni.sel(time=slice("1950", "2019"))
    rain = np.random.default_rng(1).gamma(4, 25, index.size) * np.exp(-0.3 * index.values)
    return labelled(xr.DataArray(rain, {"time": index["time"]}, name="rain"), units="mm")


@pytest.fixture(scope="session")
def said():
    """Make a Gaussian forecast of ONI from one issue, the same at leads 0 to 11."""

    def make(mean, sd=0.3, issue="2019-10"):
        means = xr.DataArray(np.full((1, 12), mean), {"issue": [issue], "lead": np.arange(12)})
        return ek.as_forecast(xr.Dataset({"mean": means, "sd": sd}), target_index="oni")

    return make


@pytest.fixture(scope="session")
def foresight(oni):
    """Forecasts of ONI that were exactly right, for each issue from 1960 to September 2019."""
    issues = pd.date_range("1960-01", "2019-09", freq="MS")
    means = xr.concat([oni.shift(time=-lead).sel(time=issues) for lead in range(12)], "lead")
    means = means.assign_coords(lead=np.arange(12)).rename(time="issue").T.drop_attrs()
    return ek.as_forecast(xr.Dataset({"mean": means, "sd": 0 * means}), target_index="oni")
