"""Observed series: the agencies' files, and the same series saved in every ordinary way."""

import datetime
import re
import zipfile

import netCDF4
import numpy as np
import openpyxl
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import ensokit as ek
from ensokit.core import months
from ensokit.io.read import read_weekly

AGENCY_FILES = [
    ("cpc/RONI_v6_toMJJ2026.ascii.txt", "roni", "2026-06", 0.98),
    ("cpc/Rnino34_v5_to202603.ascii.txt", "rnino34", "2026-03", -0.51),
    ("cpc/detrend.nino34_v5_to202306.ascii.txt", "nino34", "2023-06", 0.81),
    ("cpc/ersst5.nino.mth.91-20.ascii", "nino34", "2026-06", 29.17),
    ("cpc/heat_content_index_to201702.txt", None, "2017-02", 0.36),
    ("cpc/olr", "olr", "2026-03", 5.6),
    ("cpc/oni_v5_published_table.csv", "oni", "2024-12", -0.4),
    ("cpc/oni_v5_toAMJ2026.ascii.txt", "oni", "2026-05", 0.98),
    ("cpc/soi", "soi", "2026-06", -1.4),
    ("cpc/sstoi.indices_v2_to201308", "nino34", "2013-08", 26.54),
    ("other/iersst_nino3.4a.txt", "nino34", "2022-09", -1.10222),
    ("other/jma_Nino_3_anomaly_EXCERPT_2014-2026.txt", None, "2026-08", 3.5),
    ("other/ninodata_nino_ml_to202605.csv", "nino34", "2026-05", 28.82),
    ("other/wwv_to202609.dat", "wwv", "2026-09", 0.3160452e15),
    ("psl/dmi.had.long.data", "dmi", "2026-05", 0.146),
    ("psl/meiv2.data", "mei", "2026-06", 1.52),
    ("psl/nina34.anom.data", "nino34", "2026-01", -0.6),
    ("psl/tna.data", "tna", "2024-08", 1.16),
]


@pytest.mark.parametrize(("name", "index", "last", "value"), AGENCY_FILES)
def test_agency_files_are_known_by_content(shared, tmp_path, name, index, last, value):
    (tmp_path / "nameless").write_bytes((shared / "observed" / name).read_bytes())
    series = ek.read(tmp_path / "nameless")
    assert series.attrs.get("index") == index
    assert months.label(months.ordinal(series["time"].values[-1])) == last
    assert series[-1] == value


def test_every_monthly_file_reads_with_no_missing_code_left(shared):
    paths = [p for p in shared.glob("observed/[cop]*/*") if p.name != "wksst9120.for"]
    assert len(paths) > 25
    for path in paths:
        assert not np.isin(np.abs(ek.read(path)).round(1), [99.9, 100, 999, 999.9, 9999]).any()


def test_columns_are_chosen_by_name(shared):
    path = shared / "observed/cpc/sstoi.indices_v2_to201308"
    chosen = [ek.read(path, variable=v)[0] for v in ("NINO1+2", "Niño 4", "nino3.4 anomaly")]
    assert chosen == [24.29, 28.30, 0.15]
    with pytest.raises(ek.InputError, match=r"choose one of .*nino3_anom"):
        ek.read(path, variable="nino5")


def test_weekly_values_that_touch_are_parted(shared):
    first = read_weekly(shared / "observed/cpc/wksst9120.for").sel(week="1981-09-02")
    assert (first["nino12"], first["nino12_anom"], first["nino34_anom"]) == (20.6, -0.1, -0.2)


def test_the_built_in_record_is_the_agencies(shared):
    cpc = ek.read(shared / "observed/cpc/ersst5.nino.mth.91-20.ascii")
    assert ek.load("nino34_long").sizes["time"] == 1816
    assert abs(ek.load("nino34_long") - cpc).max() < 0.031
    original = ek.read_indices(shared / "observed/other/oras5_ten_indices.nc")
    xr.testing.assert_allclose(ek.load("oras5"), original, atol=1e-5)


TIME = np.arange(months.ordinal("2014-01"), months.ordinal("2017-01"))
VALUES = np.round(2 * np.sin(np.arange(36) / 3), 2)
DATES = [datetime.date(int(months.year(t)), t % 12 + 1, 1) for t in TIME]


def long(date="%Y-%m", header="time,nino34", row="{},{}", order=1):
    body = [row.format(d.strftime(date), v) for d, v in zip(DATES, VALUES, strict=True)]
    return "\n".join([header, *body[::order]]) + "\n"


def by_year(header, gap=","):
    rows = [[2014 + k, *year] for k, year in enumerate(VALUES.reshape(3, 12))]
    return "\n".join(gap.join(map(str, row)) for row in [header, *rows])


SAVED = {
    "plain": long(),
    "tabs": long(header="time\tnino34", row="{}\t{}"),
    "semicolons and decimal commas": long(header="Time;NINO34", row="{};{}").replace(".", ","),
    "quoted decimal commas": long(row='{},"{}"').replace(".", ","),
    "title, units and blank rows": "My index, 2014 on\n\nSaved,2017-03-02\n"
    + long(header="Date,Niño 3.4 (°C)\n(month),(°C)\n,"),
    "newest first": long(order=-1),
    "no header": long(header=""),
    "month names": long("%b %Y"),
    "Excel's months": long("%b-%y"),
    "Excel's day numbers": "date,x\n"
    + "\n".join(f"{d.toordinal() - 693594},{v}" for d, v in zip(DATES, VALUES, strict=True)),
    "compact": long("%Y%m"),
    "mid-month": long("%Y-%m-15 12:00:00"),
    "day first": long("%d/%m/%Y"),
    "month first": long("%m/%d/%Y"),
    "dots": long("15.%m.%Y"),
    "year and month": long("%Y,%m", "YEAR,Month,value"),
    "month and year": long("%B,%Y", "month,year,value"),
    "typographic minus": long().replace("-", "−"),
    "a total and a footnote": long() + "Total,1.5\nSource: my notes\n",
    "year by month": by_year(["Year", *months.MONTH_ABBREVIATIONS]),
    "year by month number": by_year(["year", *range(1, 13)], ";"),
    "year by season": by_year(["Year", *months.SEASONS], "  "),
    "year by initials": by_year(["year", *"JFMAMJJASOND"]),
    "month by year": "month,2014,2015,2016\n"
    + "\n".join(
        ",".join([name, *map(str, VALUES[k::12])]) for k, name in enumerate(months.MONTH_NAMES)
    ),
    "the year in January only": re.sub(r"\d{4}(?=,(?!01))", "", long("%Y,%m", "year,month,x")),
    "a header in two rows": long("%Y,%m", ",,Niño 3,Niño 3.4\nYear,Month,Anom,Anom", "{},0,{}"),
    "spaces and decimal commas": long("%Y %m", "year month x", "{} {}").replace(".", ","),
    "aligned words": long("%b %Y", "Date       Niño 3.4", "{}   {}"),
    "October as a number": long("%Y.%m").replace(".10,", ".1,"),
    "summaries": long() + "Max,1.9876\nStd dev,1.4\n",
    "seasons": "season,oni\n"
    + "\n".join(f"{months.season_label(t)},{v}" for t, v in zip(TIME, VALUES, strict=True)),
}


def assert_is_the_series(series):
    assert months.ordinals(series["time"]).tolist() == TIME.tolist()
    assert series.values.tolist() == VALUES.tolist()


@pytest.mark.parametrize("form", SAVED)
def test_a_series_reads_the_same_however_it_was_typed(tmp_path, form):
    (tmp_path / "f").write_text(SAVED[form], "utf-8")
    assert_is_the_series(ek.read(tmp_path / "f"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    text = long(header="Date,Niño 3,Niño 3.4 (°C)", row="{},0,{}")
    (tmp_path / "f").write_text(text, encoding, newline="\r\n")
    assert_is_the_series(ek.read(tmp_path / "f"))


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("data")
    for row in [["Observed"], [], [None, "Date", "Value"]]:
        sheet.append(row)
    for date, value in zip(DATES, VALUES, strict=True):
        sheet.append([None, date, value])
    book.save(tmp_path / "f.xlsx")
    assert_is_the_series(ek.read(tmp_path / "f.xlsx"))


@pytest.mark.parametrize(
    "code", ["-99.9", "-999", "99.9", "-9.99", "-9", "-8888", "1e20", "NA", ""]
)
def test_a_missing_code_is_never_a_temperature(tmp_path, code):
    (tmp_path / "f").write_text(long().replace(f"2014-03,{VALUES[2]}", f"2014-03,{code}"))
    assert np.isnan(ek.read(tmp_path / "f")).values.nonzero()[0].tolist() == [2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long().replace("2014-03,", "2014-03,about "), "line 4, column nino34.*not a number"),
        (long().replace("2014-03", "2014-13"), "line 4, column time.*not a month"),
        (long().replace("2014-03", "2014-02"), "line 4 repeats 2014-02 from line 3"),
        (long().replace(".", ","), "line 2 has 3 cells under 2 headings"),
        (long().replace("2014-03,1.24", "2014-03,124"), "124 in 2014-03"),
        (long(header="time,a,b", row="{},{},1"), "choose one of a, b with `variable="),
        ("date,x\n01/04/2014,1\n01/04/2015,2\n", "day first or month first"),
        ("year,season,oni\n2015,OND,1\n2016,NDJ,1\n2016,DJF,1", "line 3: the years do not follow"),
        ("year,month,x\n2015,Nov,1\n,Dec,1\n,Jan,1", "the years do not follow"),
        (by_year(["year", *np.roll(months.MONTH_ABBREVIATIONS, 6)]), "start at Jul"),
        ("date,nino3,nino34\n2015-11,1,2\ndate,nino34,nino3\n2015-12,2,1", "line 3 heads a table"),
        ("date,x\n2015-10,1\nyear,month,nino34\n2015,11,1", "line 1 heads a table"),
        ("date,index,value\n2026-01,oni,1\n2026-02,roni,2", "holds oni and roni"),
        ("1 " * 60_000, "limit of 100,000 characters"),
        ("2014-01" + ",1" * 2000, "limit of 1,000 series"),
        ("date,x\n42382,1\n42412,2", "line 2, column date.*Excel's day number"),
        ("year,x\n2014,1\n2015,2\n", "no column gives the month"),
        ("Dear colleague,\nhere it is.\n", "no table"),
        ("", "empty"),
        ("issue,target,mean\n2014-01,2014-02,1\n", "holds forecasts"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(ek.InputError, match=f"mine.csv: .*{message}"):
        ek.read_series(tmp_path / "mine.csv")


def test_a_winter_may_carry_both_its_years(tmp_path):
    (tmp_path / "f").write_text("season,oni\nNDJ 2009/10,1\nDJF 2009-10,2\n2009-2010 JFM,3")
    series = ek.read(tmp_path / "f")
    assert months.describe(months.ordinals(series["time"])) == "2009-12 to 2010-02"
    assert series.values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"<worksheet", b'<!DOCTYPE x [<!ENTITY a "b">]><worksheet', "XML entities"),
        (b'<row r="1"', b'<row r="2000000000"', "limit of 1,048,576 rows"),
    ],
    ids=["entities", "sparse"],
)
def test_a_workbook_past_a_limit_is_refused(tmp_path, old, new, message):
    book = openpyxl.Workbook()
    book.active.append(["2014-01", 1])
    book.save(tmp_path / "plain")
    with zipfile.ZipFile(tmp_path / "plain") as plain, zipfile.ZipFile(tmp_path / "f", "w") as out:
        for name in plain.namelist():
            out.writestr(name, plain.read(name).replace(old, new))
    with pytest.raises(ek.InputError, match=message):
        ek.read(tmp_path / "f")


def test_a_huge_netcdf_coordinate_is_refused_unread(tmp_path):
    with netCDF4.Dataset(tmp_path / "f", "w") as file:
        file.createDimension("time", 2_000_000_000)
        file.createVariable("time", "f8", "time", zlib=True)
    with pytest.raises(ek.InputError, match="time has more than the limit"):
        ek.read(tmp_path / "f")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "f").open("w") as file:
        file.write(long())
        file.truncate(200_000_000)
    with pytest.raises(ek.InputError, match="limit of 100 MB"):
        ek.read(tmp_path / "f")


@pytest.mark.parametrize(
    ("times", "units", "calendar"),
    [
        ([264, 265.5], "months since 1960-01-01", "360"),
        ([264.5, 265.5], "months since 1960-01-01", "standard"),
        ([29, 59], "days since 1982-01-01", "360_day"),
        ([15, 45], "days since 1982-01-01", "noleap"),
    ],
)
def test_netcdf_on_any_calendar_and_in_kelvin(tmp_path, times, units, calendar):
    time = xr.Variable("T", times, {"units": units, "calendar": calendar})
    xr.Dataset({"tos": ("T", [300.15, 301.15], {"units": "degC"})}, {"T": time}).to_netcdf(
        tmp_path / "f"
    )
    series = ek.read(tmp_path / "f", index="nino34")
    assert months.describe(months.ordinals(series["time"])) == "1982-01 to 1982-02"
    assert series.values == pytest.approx([27, 28])


@given(st.sampled_from(sorted(SAVED)), st.data())
def test_damaged_series_end_in_a_result_or_a_clear_error(tmp_path_factory, damage, form, data):
    path = tmp_path_factory.getbasetemp() / "damaged-series"
    path.write_text(damage(SAVED[form], data), "utf-8")
    try:
        series = ek.read_series(path)
    except ek.InputError as error:
        assert str(error).startswith(str(path))  # noqa: PT017
    else:
        assert np.isfinite(series[[0, -1]]).all()
