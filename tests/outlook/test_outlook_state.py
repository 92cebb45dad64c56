import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.forecasting.observations import as_observations
from ensokit.outlook.state import state


@pytest.fixture(scope="module")
def rows():
    observations = as_observations(ek.load("oras5")[["nino34"]])
    past = observations.as_of(months.ordinal("2021-01"))
    return lambda *records: state(records, observations, past).set_index("indicator")


def monthly(name, first, values, **attrs):
    time = pd.date_range(first, periods=len(values), freq="MS")
    return xr.DataArray(np.asarray(values, float), {"time": time}, "time", name, attrs)


def test_a_value_is_ranked_among_the_same_month_of_earlier_years(rows):
    values = np.full((21, 12), 99.0)
    values[:, 11] = [*range(20), 14.5]
    values[-1, 10] = 10
    soi = rows(monthly("soi", "2000-01", values.ravel(), units="1")).loc["soi"]
    assert (soi.period, soi.value, soi.change) == ("2020-12", 14.5, 4.5)
    assert (soi["rank"], soi["of"], soi.percentile) == (6, 21, 75)


def test_the_newest_record_is_quoted_and_an_excerpt_ranked_in_a_whole_one(rows):
    whole = monthly("nino3", "1990-01", np.zeros(360), source="whole")
    excerpt = monthly("nino3", "2020-11", [1, 3], source="excerpt")
    found = rows(whole, excerpt).loc["nino3"]
    assert (found.source, found.value, found.change) == ("excerpt", 3, 2)
    assert (found["rank"], found["of"]) == (1, 31)
    assert np.isnan(rows(excerpt).loc["nino3", "percentile"])


def test_a_week_is_set_against_the_nearest_weeks_a_month_and_years_before(rows):
    weeks = pd.date_range("2000-01-05", "2020-12-16", freq="7D")
    values = np.where(weeks.month == 12, weeks.year - 2000.0, 0)
    found = rows(xr.DataArray(values, {"week": weeks}, "week", "weekly_nino34")).iloc[0]
    assert (found.period, found.value, found.change) == ("2020-12-16", 20, 20)
    assert (found["rank"], found["of"]) == (1, 21)


def test_an_old_record_says_nothing_and_the_models_own_series_fill_in(rows):
    found = rows(monthly("olr", "2000-01", np.zeros(200)))
    assert found.index.tolist() == ["nino34"]
    assert found.value.item() == ek.load("oras5")["nino34"].sel(time="2020-12").item()
