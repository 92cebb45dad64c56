import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

MONTHS = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
TWELVE = ",".join(map(str, range(1, 13)))
CROPS = """Entity,Code,Year,Wheat (t/ha),Maize (t/ha)
Peru,PER,2001,1.5,2.5
Peru,PER,2002,1.6,0
South Africa,ZAF,2002,2.1,3.5
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "mine.csv").write_text(text)
        return ek.read_outcome(tmp_path / "mine.csv", **options)

    return from_text


def ghcn_line(month, element, value, flagged_day=None):
    days = (f"{value:5} {'X' if day == flagged_day else ' '}0" for day in range(1, 32))
    return f"USW000231742001{month:02}{element}{''.join(days)}\n"


def test_a_long_table_needs_its_crop_and_its_code_for_missing(read):
    with pytest.raises(ek.InputError, match="Wheat and Maize with `variable=`"):
        read(CROPS)
    with pytest.raises(ek.InputError, match="missing=0"):
        read(CROPS, variable="maize")
    maize = read(CROPS, variable="maize", missing=0)
    assert (maize.name, maize.units, maize.dims) == ("Maize", "t/ha", ("year", "place"))
    np.testing.assert_array_equal(maize, [[2.5, np.nan], [np.nan, 3.5]])


def test_a_place_is_found_by_name(read):
    assert read(CROPS, variable="Wheat", place="south africa")["place"].item() == "South Africa"
    with pytest.raises(ek.InputError, match="no Chile for `place=`; try Peru and South Africa"):
        read(CROPS, variable="Wheat", place="Chile")


def test_wide_columns_are_places_unless_their_units_differ(read):
    wide = read("date,North (mm),South (mm)\n2001-01,1,2\n2001-02,3,4\n")
    assert (wide["place"].values.tolist(), wide.units) == (["North", "South"], "mm")
    with pytest.raises(ek.InputError, match="choose one of rain and heat"):
        read("date,rain (mm),heat (degC)\n2001-01,1,2\n2001-02,3,4\n")


def test_a_row_a_region_and_year_leaves_out_the_totals(read):
    rows = [f"{name},{year},{TWELVE},78" for name in ("A & B", "C") for year in (2001, 2002)]
    rain = read("\n".join([f"SUBDIVISION,YEAR,{MONTHS},ANNUAL", *rows]))
    assert rain.sel(place="A & B").values.tolist() == [*range(1, 13)] * 2


def test_a_span_of_years_takes_its_last(read):
    assert read("season,yield\n1998/99,2.5\n1999/00,3.5\n")["year"].values.tolist() == [1999, 2000]
    assert read("month,flow\n2001-02,2.5\n2001-03,3.5\n").dims[0] == "time"


def test_days_stay_days(read):
    days = pd.date_range("2001-01-01", "2001-03-31")
    flow = read("date,flow\n" + "".join(f"{day:%d/%m/%Y},{day.day}\n" for day in days))
    np.testing.assert_array_equal(flow["time"], days)


def test_a_gauge_read_after_some_days_leaves_no_gap(read):
    heading = "Station number,Year,Month,Day,Rainfall (mm),Period over which it was measured\n"
    rain = read(heading + "7,2001,1,1,,\n7,2001,1,2,,\n7,2001,1,3,,\n7,2001,1,4,8.5,3\n")
    np.testing.assert_array_equal(rain[:, 0], [np.nan, 0, 0, 8.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,month,day,rain\n2001,2,28,1\n2001,2,30,2\n", "line 3: 2001-02 has no day 30"),
        ("date,rain\n2001-01,1\n2001-02,2\n2001-02,3\n", "line 4 repeats"),
        ("year,yield\n2001,1.5\n2002,2.5\n2002,3.5\n", "line 4 repeats"),
        ("year,yield\n2001,1.5\n2002,2.5\n2003,oops\n", "line 4, column yield"),
    ],
)
def test_mistakes_are_named_by_line(read, text, message):
    with pytest.raises(ek.InputError, match=message):
        read(text)


def test_ghcn_daily_is_scaled_and_screened(read):
    text = ghcn_line(2, "TMAX", 211) + ghcn_line(2, "PRCP", 25, flagged_day=3)
    with pytest.raises(ek.InputError, match="PRCP"):
        read(text)
    rain = read(text, variable="prcp")
    assert (rain.units, rain.size, rain.count().item(), rain.max().item()) == ("mm", 28, 27, 2.5)


@pytest.mark.parametrize("text", ["1992, 1983 2016", "drought\n1983\n1992\n2016\n"])
def test_a_list_of_years(read, text):
    assert read(text)["year"].values.tolist() == [1983, 1992, 2016]


def test_netcdf_of_places_or_of_a_yearly_grid(tmp_path):
    time = pd.date_range("2001-01", periods=3, freq="MS")
    rain = xr.DataArray(np.ones((2, 3)), {"iso": ["ZWE", "KEN"], "time": time}, name="precip")
    rain.assign_attrs(units="millimeters").to_netcdf(tmp_path / "rain.nc")
    kenya = ek.read_outcome(tmp_path / "rain.nc", variable="KEN")
    assert (kenya.shape, kenya.units) == ((3, 1), "mm")
    cells = {"year": [2001, 2002], "lat": [0.0, 1.0], "lon": [5.0, 6.0]}
    xr.DataArray(np.ones((2, 2, 2)), cells, name="maize").to_netcdf(tmp_path / "maize.nc")
    assert ek.read_outcome(tmp_path / "maize.nc").dims == ("year", "lat", "lon")


@pytest.mark.parametrize(
    "text",
    ['"year"\r"1983"\r"2016"\r', "Droughts since 1980\n\nyear\n1983.0\n2016.0\n", "1983, 2016"],
)
def test_a_list_of_years_as_people_save_it(tmp_path, text):
    (tmp_path / "bad.csv").write_text(text)
    assert ek.read_outcome(tmp_path / "bad.csv")["year"].values.tolist() == [1983, 2016]


def test_a_table_that_lost_its_values_is_no_list_of_years(tmp_path):
    rows = "".join(f"{year},\n" for year in range(1990, 2020))
    (tmp_path / "maize.csv").write_text(f"year,maize\n{rows}")
    with pytest.raises(ek.InputError, match="no values"):
        ek.read_outcome(tmp_path / "maize.csv")


def test_a_column_for_each_year(tmp_path):
    years = list(range(2000, 2012))
    rows = [["Kenya", "Maize", *range(12)], ["Kenya", "Rice", *range(50, 62)]]
    rows += [["Peru", "Maize", *range(20, 31), None]]
    pd.DataFrame(rows, columns=["Country Name", "Item", *years]).to_csv(
        tmp_path / "a.csv", index=False
    )
    maize = ek.read_outcome(tmp_path / "a.csv", variable="maize")
    assert (maize.name, maize["year"].values.tolist()) == ("Maize", years)
    assert maize.sel(place="Kenya").values.tolist() == list(range(12))
    np.testing.assert_array_equal(maize.sel(place="Peru"), [*range(20, 31), np.nan])
    with pytest.raises(ek.InputError, match="variable="):
        ek.read_outcome(tmp_path / "a.csv")
