"""The sea surface before an issue."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.indices.ocean import ocean_before
from ensokit.io.netcdf import mosaic

NOVEMBER_2015 = months.ordinal("2015-11")


@pytest.fixture(scope="module")
def grid():
    return ek.load("ersst_grid").sel(time=slice("1975", "2017"), lat=slice(-10, 10))


def test_anomalies_are_those_of_plain_xarray(grid):
    ocean = ocean_before(grid, NOVEMBER_2015)
    normal = grid.sel(time=slice("1981", "2010")).astype(float).groupby("time.month").mean()
    expected = grid.sel(time=slice("2013-11", "2015-10")).groupby("time.month") - normal
    np.testing.assert_allclose(ocean.field, expected.isel(time=-1), atol=1e-5)
    band = expected.sel(lat=slice(-5, 5), lon=slice(120, 280))
    section = ocean.equator.dropna("lon")
    np.testing.assert_allclose(section, band.mean("lat"), atol=0.005)
    assert months.describe(months.ordinals(section["time"])) == "2013-11 to 2015-10"


def test_the_section_agrees_with_cpcs_nino34(home):
    ours = ek.latest_ocean(issue="2021-01").equator.sel(lon=slice(190, 240)).mean("lon")
    published = ek.load("ersst5", variable="nino34_anom").sel(time=ours["time"])  # on 1991-2020
    np.testing.assert_allclose(ours, published, atol=0.1)


@pytest.mark.parametrize("issue", ["1992-03", "2010-12", "2011-01", "2015-11"])
def test_no_month_from_the_issue_on_has_any_part(grid, issue):
    changed = grid.where(grid["time"] < pd.Timestamp(issue), grid + 3)
    one, other = (ocean_before(sea, months.ordinal(issue)) for sea in (grid, changed))
    xr.testing.assert_identical(one.data, other.data)
    assert one.month == months.ordinal(issue) - 1
    assert not one.cautions()


@pytest.mark.parametrize(
    ("issue", "base"),
    [("1992-03", "1975-1991"), ("2010-12", "1980-2009"), ("2011-01", "1981-2010")],
)
def test_the_base_is_a_standard_normal_where_one_has_ended(grid, issue, base):
    assert f"period is {base}." in ocean_before(grid, months.ordinal(issue)).findings()["method"]


def test_an_old_grid_is_not_passed_off_as_the_issues(home):
    ocean = ek.latest_ocean(issue="2026-11")
    assert ocean.summary().startswith("This is the ocean of December 2020, not of October 2026")
    assert "`ensokit data update ersst_grid`" in ocean.cautions()["old_grid"]
    assert (ocean.tables()["field"]["time"] == "2020-12-01").all()
    for draw in (ek.plot.ocean_map, ek.plot.ocean_section):
        assert draw(ocean).get_title("left").endswith("December 2020")


def test_a_blank_last_month_is_not_the_one_shown(grid):
    blank = grid.where(grid["time"] != pd.Timestamp("2015-10"))
    assert "September 2015, not of October" in ocean_before(blank, NOVEMBER_2015).summary()


def test_the_order_of_cells_and_kelvin_change_nothing(grid):
    other = grid.assign_coords(lon=(grid["lon"] + 180) % 360 - 180).sortby("lon")
    other = other.sortby("lat", ascending=False).transpose("lon", "lat", "time") + 273.15
    one, turned = (ocean_before(sea, NOVEMBER_2015).data for sea in (grid, other))
    xr.testing.assert_allclose(one, turned, atol=1e-3)


def test_too_short_a_record_is_refused(grid):
    with pytest.raises(ek.InputError, match=r"need 10 years .* begins in January 1975"):
        ocean_before(grid, months.ordinal("1984-12"))


def test_a_long_grid_is_read_only_from_the_base_period_to_the_issue(shared, monkeypatch):
    long = ek.open_grid(shared.parent / "fields/ersstv5_1854-2020.nc")
    read, sizes = mosaic._Fields._read, []

    def counted(self, *cells):
        values = read(self, *cells)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(mosaic._Fields, "_read", counted)
    ocean = ocean_before(long, NOVEMBER_2015)
    assert sum(sizes) == (NOVEMBER_2015 - months.ordinal("1981-01")) * ocean.field.size
