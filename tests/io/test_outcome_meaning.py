"""One record of rain, written as users' files have it, must always give the same seasons."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.errors import collect_notes
from ensokit.impacts.outcomes import as_outcome
from ensokit.impacts.seasons import seasons_of

DAYS = pd.date_range("1999-01-01", "2002-12-31", name="date")
MONTHS = pd.date_range("1999-01", "2002-12", freq="MS", name="date")
NAMES = list(MONTHS[:12].strftime("%b"))
YEARS = np.arange(2000, 2003)
CELLS = {"lat": [-17.0, -18.0], "lon": [30.0, 31.0]}


def record(seed=0):
    random = np.random.default_rng(seed)
    return pd.Series(
        (random.gamma(0.8, 9, DAYS.size) * (random.random(DAYS.size) < 0.6)).round(1), DAYS
    )


DAILY = record()
MONTHLY = DAILY.resample("MS").sum().round(1)


def winters(daily=DAILY):
    return [daily[f"{year - 1}-12" : f"{year}-02"].sum() for year in YEARS]


def seasons(values, season="DJF", years=YEARS, period=None):
    outcome = as_outcome(values, period=period)
    (one,) = seasons_of(season, None, annual=outcome.is_annual)
    return outcome.in_season(one, np.asarray(years))[0]


def grid(series, name="rain", time="time", **attrs):
    field = np.broadcast_to(series.to_numpy()[:, None, None], (series.size, 2, 2))
    return xr.DataArray(field, {time: series.index.to_numpy(), **CELLS}, name=name, attrs=attrs)


@pytest.fixture
def read(tmp_path):
    def from_file(content, **options):
        path = tmp_path / "mine"
        if isinstance(content, xr.DataArray | xr.Dataset):
            path = tmp_path / f"{len(list(tmp_path.iterdir()))}.nc"
            content.to_netcdf(path)
        elif isinstance(content, dict):
            book = openpyxl.Workbook()
            for name, rows in content.items():
                sheet = book.create_sheet(name)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        elif isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        else:
            content.to_csv(path, index=isinstance(content, pd.Series))
        return ek.read_outcome(path, **options)

    return from_file


def in_step(daily, step):
    """The totals of each step, dated by its first day, and its days."""
    if step == "dekad":
        first = DAYS - pd.to_timedelta(DAYS.day - 1 - np.minimum((DAYS.day - 1) // 10, 2) * 10, "D")
        groups = daily.groupby(first.rename("date"))
    else:
        groups = (
            daily["1999-03":"2002-11"].resample(step) if step == "QS-DEC" else daily.resample(step)
        )
    return groups.sum(), groups.count()


# Each is this many millimetres; a rate gives them in a day.
AMOUNTS = {"mm": 1, "mm.": 1, "kg m-2": 1, "l/m²": 1, "millimetres": 1, "0.1 mm": 0.1}
RATES = {
    "mm/day": 1,
    "mm d⁻¹": 1,
    "mm/hr": 24,
    "m/day": 1000,
    "kg m**-2 s**-1": 86_400,
    "in/day": 25.4,
}
DATES = ["%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%Y/%m/%d", "%Y-%m-%d 00:00:00", "%d.%m.%Y"]


@pytest.mark.parametrize("seed", range(48))
def test_one_record_in_any_form_units_and_step_gives_one_answer(read, seed):
    random, daily = np.random.default_rng(seed), record(seed)
    totals, days = in_step(daily, ["D", "dekad", "MS", "QS-DEC"][seed % 4])
    units = str(random.choice([*AMOUNTS, *RATES]))
    values = totals / AMOUNTS[units] if units in AMOUNTS else totals / days / RATES[units]
    heading, options = f"rain ({units})", {}
    form = ["narrow", "wide", "long", "grid"][seed // 4 % 4]
    if form == "grid":
        content = grid(values, units=units.rstrip("."))
    else:
        dates = str(random.choice(DATES))
        options = {"day_first": True} if dates == DATES[-1] else {}
        table = pd.DataFrame({"date": values.index.strftime(dates), heading: values.to_numpy()})
        if form == "wide":
            table[f"other rain ({units})"] = 2 * table[heading]
        if form == "long":
            table = pd.concat([table.assign(gauge=name) for name in ("North", "South")])
        separator, decimal = [(",", "."), (";", ","), ("\t", ".")][random.integers(3)]
        table = table[::-1] if random.random() < 0.5 else table
        content = table.to_csv(index=False, sep=separator, decimal=decimal, float_format="%.9g")
        content = random.choice(["", "A gauge\n\n"]) + content + random.choice(["", "\nChecked\n"])
    outcome = read(content, **options)
    assert as_outcome(outcome).units == "mm"
    np.testing.assert_allclose(seasons(outcome)[0], winters(daily), rtol=1e-5)


def by_parts(series, **parts):
    return pd.DataFrame({"year": series.index.year, **parts, "rain (mm)": series.to_numpy()})


def cpt(tags, body):
    return (
        f"xmlns:cpt=http://iri.columbia.edu/CPT/v10/\ncpt:nfields=1\ncpt:field=prcp, {tags}\n{body}"
    )


def layouts():
    dekads, _ = in_step(DAILY, "dekad")
    quarters, _ = in_step(DAILY, "QS-DEC")
    days = by_parts(DAILY, month=DAYS.month, day=DAYS.day)
    by_day = days.pivot(index=["year", "month"], columns="day", values="rain (mm)")
    by_month = days.pivot(index=["year", "day"], columns="month", values="rain (mm)")
    rates = MONTHLY / MONTHS.days_in_month
    final = grid(rates, units="mm/day").where(lambda rain: rain["time.year"] < 2002)
    early = grid(rates, units="mm/day").where(final.isnull())
    bounded = grid(quarters.shift(3, "MS"), units="mm").to_dataset()
    bounded["bounds"] = ("time", "end"), np.c_[quarters.index, bounded["time"]]
    bounded["time"].attrs["bounds"] = "bounds"
    bounded["time"].encoding["units"] = "days since 1990-01-01"
    spans = [f"{year - 1}-12/{year}-02" for year in YEARS]
    pairs = list(zip(spans, winters(), strict=True))
    blocks = [f"cpt:T={span}\n\t30\t31\n-17\t{x}\t-999\n-18\t{x}\t{x}\n" for span, x in pairs]
    centres = quarters.shift(1, "MS")
    return {
        "day of year": "-BEGIN HEADER-\nFrom 01/01/1999\nPRECTOTCORR  Rain (mm/day)\n-END HEADER-\n"
        + by_parts(DAILY, DOY=DAYS.day_of_year)
        .rename(columns={"rain (mm)": "PRECTOTCORR"})
        .to_csv(index=False),
        "numbered dekads": by_parts(dekads, dekad=np.arange(dekads.size) % 36 + 1),
        "dekads of months": by_parts(
            dekads, month=dekads.index.month, dekad=dekads.index.day // 10 + 1
        ),
        "quarters by their last day": quarters.shift(3, "ME").rename("rain (mm)"),
        "quarters with bounds": bounded,
        "named seasons": by_parts(
            centres, season=[ek.core.months.SEASONS[m - 1] for m in centres.index.month]
        ),
        "a column a day": "Rain (mm)\n" + by_day.to_csv(),
        "a row a day, a column a month": "Rain (mm)\n"
        + by_month.set_axis(NAMES, axis=1).fillna(-99).to_csv(),
        "traces": DAILY.astype(object).replace(0.0, "T").rename("rain (mm)"),
        "spaces": days.rename(columns={"rain (mm)": "rain_mm"}).to_string(index=False),
        "tags under the header": "date,rain (mm)\n#date,#value\n" + MONTHLY.to_csv(header=False),
        "days without a header": "Rain (mm)\n" + days.to_csv(header=False, index=False),
        "mm a month": MONTHLY.rename("rain (mm/month)"),
        "ERA5's metres a day": grid(
            rates / 1000, "tp", "valid_time", units="m", GRIB_stepType="avgad"
        ),
        "ERA5's versions": xr.concat([final, early], pd.Index([1, 5], name="expver")).transpose(
            "time", ...
        ),
        "months since a name": xr.DataArray(
            MONTHLY.to_numpy(),
            {"time": ("time", np.arange(48.0), {"units": "months since Jan 1999"})},
            name="RAIN_A",
        ),
        "CPT's stations": cpt(
            "cpt:nrow=3, cpt:ncol=2, cpt:row=T, cpt:col=station, cpt:units=mm, cpt:missing=-999",
            "\tA\tB\ncpt:Y\t-1.0\t-2.0\ncpt:X\t36\t37\n"
            + "".join(f"{span}\t{x}\t-999\n" for span, x in pairs),
        ),
        "CPT's grid": cpt(
            "cpt:nrow=2, cpt:ncol=2, cpt:row=Y, cpt:col=X, cpt:units=mm, cpt:missing=-999",
            "".join(blocks),
        ),
    }


LAYOUTS = layouts()


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(read, name):
    found = seasons(read(LAYOUTS[name]))
    np.testing.assert_allclose(found, np.broadcast_to(winters(), found.shape), rtol=1e-5)


def test_a_number_that_could_be_either_is_asked_about(read):
    text = 'Year,Yield (kg/ha)\n1993,"2,284"\n1994,"2,848"\n'
    with pytest.raises(ek.InputError, match=r"line 2.*2284 or 2\.284.*`decimal="):
        read(text)
    assert read(text, decimal=".")[0] == 2284
    assert read(text, decimal=",")[0] == 2.284
    assert read(text + '1995,"3,5"\n')[0] == 2.284
    assert read("Year;Yield\n1993;2 284\n1994;1'848,5\n").values.ravel().tolist() == [2284, 1848.5]
    with pytest.raises(ek.InputError, match="`decimal="):
        read("Year;Yield\n1993;2.284\n1994;2.848\n")


def test_yearly_values_that_look_like_years_are_no_list(read):
    rain = read("year,rain (mm)\n1996,1612\n1997,1215\n1998,2010\n")
    assert rain.values.ravel().tolist() == [1612, 1215, 2010]


@pytest.mark.parametrize("code", [-888, -9999, -1, -2.5])
@pytest.mark.parametrize("as_grid", [False, True])
def test_negative_rain_is_left_out_before_days_are_added(read, code, as_grid):
    coded = DAILY.mask(DAYS == "2001-01-09", code)
    with collect_notes() as notes:
        found = seasons(read(grid(coded, units="mm/day") if as_grid else coded.rename("rain (mm)")))
    np.testing.assert_allclose(found[0], [winters()[0], np.nan, winters()[2]])
    assert f"{code:g}" in notes[0]


def test_unlabelled_anomalies_of_rain_keep_their_negative_values(read):
    found = seasons(read((DAILY - 4).rename("rain (mm)")))
    np.testing.assert_allclose(found[0], winters(DAILY - 4))


def test_a_value_that_is_said_to_be_real_is_kept(read):
    coded = grid(DAILY.mask(DAYS == "2001-01-09", 999), units="mm/day")
    with pytest.raises(ek.InputError, match="`missing=999`"):
        seasons(read(coded))
    assert seasons(read(coded, missing=np.nan))[0, 1] > 999


@pytest.mark.parametrize("as_grid", [False, True])
def test_totals_that_are_dated_by_december_are_asked_about(read, as_grid):
    totals = pd.Series(winters(), MONTHS[11:36:12], name="rain (mm)")
    outcome = read(grid(totals, units="mm") if as_grid else totals)
    with pytest.raises(ek.InputError, match=r"`season='DJF\+1'`"):
        seasons(outcome)
    np.testing.assert_allclose(seasons(outcome, "DJF+1", YEARS - 1)[0], winters())
    np.testing.assert_allclose(seasons(read(totals.shift(1, "ME")), "DJF", YEARS - 1)[0], winters())


def test_units_can_be_stated_or_refined_but_not_contradicted(read):
    metres = grid(MONTHLY / MONTHS.days_in_month / 1000, "tp", units="m")
    with pytest.raises(ek.InputError, match="`units='m/day'`"):
        seasons(read(metres))
    np.testing.assert_allclose(seasons(read(metres, units="m/day"))[0], winters())
    np.testing.assert_allclose(
        seasons(read(grid(MONTHLY, units="mm/mes"), units="mm"))[0], winters()
    )
    assert read(MONTHLY.rename("rain (mm.)"), units="mm").units == "mm"
    with pytest.raises(ek.InputError, match="stated as m"):
        read(metres, units="mm/day")


@pytest.mark.parametrize(
    ("heading", "kind", "units"),
    [
        ("rain (in)", "amount", "in"),
        ("cases", "amount", "cases"),
        ("frost (days)", "amount", "days"),
        ("gauge (mm/hr)", "rate", "mm"),
        ("precip_mm_day", "rate", "mm"),
        ("Rainfall in mm per hour", "rate", "mm"),
        ("sea level (mm)", "level", "mm"),
        ("lake (m)", "level", "m"),
        ("wind (m/s)", "level", "m/s"),
        ("grass (t/ha)", "level", "t/ha"),
        ("grain (bu/acre)", "level", "bu/acre"),
        ("price (USD/t)", "level", "USD/t"),
        ("Bahrain", "level", ""),
        ("North dam (1)", "level", ""),
    ],
)
def test_labels_give_the_kind(read, heading, kind, units):
    outcome = as_outcome(read(MONTHLY.rename(heading)))
    assert (outcome.kind, outcome.units) == (kind, units)


def test_zeros_are_asked_about_only_where_they_may_be_missing(read):
    wheat = "year,wheat (t/ha)\n2001,0.8\n2002,0\n2003,0.9\n"
    with pytest.raises(ek.InputError, match="`missing=0`"):
        read(wheat)
    with pytest.raises(ek.InputError, match="`missing=0`"):
        read((MONTHLY + 500).mask(MONTHS.year == 2000, 0).rename("price (USD/t)"))
    assert read(wheat, missing=0).count() == 2
    assert read(wheat, missing=np.nan).count() == 3
    assert read("year,storms\n2001,4\n2002,0\n2003,1\n").count() == 3


def test_identifiers_flags_altitudes_and_totals_are_not_places(read):
    table = pd.DataFrame(
        {"site_no": 1234500, "date": MONTHS, "North": MONTHLY, "South": 2 * MONTHLY}
    )
    table = table.assign(qc_flag=MONTHS.month % 2, alt=1200, datum=3.5, Total=3 * MONTHLY)
    assert read(table)["place"].values.tolist() == ["North", "South"]
    two = [table[["site_no", "date", "North"]].assign(site_no=site) for site in ("007", "012")]
    assert read(pd.concat(two))["place"].values.tolist() == ["007", "012"]


def test_a_name_in_brackets_is_no_unit(read):
    names = ["Dam (N)", "Dam (S)", "East dam (17)", "Gauge (Lima)", "Boston (MA)"]
    table = pd.DataFrame(dict.fromkeys(names, MONTHLY)).reset_index()
    assert read(table)["place"].values.tolist() == names


def test_some_months_in_columns_are_months(read):
    rain = read("Rain (mm)\nYEAR,JUN,JUL,AUG,SEP\n1901,1,2,3,4\n1902,5,6,7,8\n")
    assert seasons(rain, "JJAS", [1901, 1902]).tolist() == [[10, 26]]
    winter = read("season,Nov,Dec,Jan,Total\n2000/01,1,2,3,6\n2001/02,4,5,6,15\n", units="mm/month")
    assert seasons(winter, "NDJ", [2001, 2002]).tolist() == [[6, 15]]
    with pytest.raises(ek.InputError, match="Jun, Jul, Aug and Sep, which do not make Aug–Oct"):
        seasons(rain, "ASO")


@pytest.mark.parametrize("dating", ["week_start", "week ending", "date", "numbered", "ISO"])
def test_weeks_are_shared_among_their_months(read, dating):
    mondays = pd.date_range("1999-01-04", "2002-12-23", freq="7D")
    cases = np.random.default_rng(0).poisson(20, mondays.size)
    daily = pd.Series(np.repeat(cases / 7, 7), pd.date_range(mondays[0], periods=7 * cases.size))
    dates = {
        "week_start": {dating: mondays},
        "week ending": {dating: mondays.shift(6, "D")},
        "date": {dating: mondays.shift(3, "D")},
        "numbered": mondays.isocalendar()[["year", "week"]].reset_index(drop=True),
        "ISO": {"week": mondays.strftime("%G-W%V")},
    }
    outcome = read(pd.DataFrame(dates[dating]).assign(cases=cases))
    np.testing.assert_allclose(seasons(outcome)[0], winters(daily))


def test_calendar_quarters_make_only_their_own_seasons(read):
    rain = read(
        "quarter,rain (mm)\n" + "".join(f"{y}Q{q},{q}\n" for y in YEARS for q in (1, 2, 3, 4))
    )
    assert seasons(rain, "Oct-Mar", [2001]).item() == 5
    with pytest.raises(ek.InputError, match="do not make Dec–Feb"):
        seasons(rain)


def test_rows_of_summaries_or_coordinates_are_not_records(read):
    rows = [
        f"{label},{','.join(['7'] * 12)}"
        for label in (2000, 2001, 2002, 2003, "Máximo*", "med(2000 - 2003)")
    ]
    assert read("\n".join([f"year,{','.join(NAMES)}", *rows])).size == 48
    stations = read(
        "ID,A,B\nLON,36.1,37.2\nLAT,-1.5,-2\n" + "".join(f"20010{k},1,2\n" for k in range(1, 6))
    )
    assert stations.shape == (5, 2)


def test_a_row_of_units_and_a_sheet_that_is_not_asked_for(read):
    prices = [
        ["Prices"],
        [None, "Oil", "Beans, mild", "Fruit"],
        [None, "($/bbl)", "($/kg)", "(2010=100)"],
    ]
    prices += [[f"{month:%YM%m}", "…", 2.5, 104.5] for month in MONTHS]
    book = {"Prices": prices, "Yearly": [["year", "total"], [1995, 1, 2, 3], [1996, 1, 2]]}
    beans = read(book, variable="Beans, mild")
    assert (beans.units, beans.size, beans.max()) == ("$/kg", 48, 2.5)
    book["Prices"] = [
        row[:1] + row[2:3] for row in [["", "", ""], ["month", "", "beans"], *prices[3:]]
    ]
    assert read(book, variable="prices").size == 48


def test_the_header_is_the_last_and_not_a_comment(read):
    text = "# Dates may be: YYYY-MM-DD; YYYY-MM; YYYY; MM\n"
    text += "YYYY-MM-DD;hh:mm; Original; Calculated; Flag\n"
    text += "".join(f"{day:%Y-%m-%d};--:--; -999.000; {day.day}.500; -999\n" for day in DAYS[:40])
    assert read(text, variable="Original").isnull().sum() == 40
    assert read(text, variable="Calculated")[30] == 31.5


def test_where_picks_the_rows_that_a_refusal_names(read):
    rows = [
        f"{year},{period},NORTH,{k}"
        for year in YEARS
        for k, period in enumerate(["YEAR", "YEAR - AUG"], 7)
    ]
    text = "\n".join(["Year,Period,State,Value", *rows])
    with pytest.raises(ek.InputError, match=r"line 3 repeats.*`where={'Period': 'YEAR'}`"):
        read(text)
    assert read(text, where={"period": "YEAR"}).values.tolist() == [[7]] * 3
    assert (
        read(text, where={"Period": "year - aug", "Year": [2000, 2002]}).values.tolist()
        == [[8]] * 2
    )
    with pytest.raises(ek.InputError, match="no row has JUN; Period holds YEAR and"):
        read(text, where={"Period": "JUN"})


def test_a_table_of_latitudes_and_longitudes_is_a_grid(read):
    field = grid(MONTHLY, "prec") * xr.DataArray([[1, 2], [3, 4]], CELLS)
    table = field.to_dataframe("prec").reset_index().sample(frac=1, random_state=0)
    table = table.assign(month=table["time"].dt.month, year=table["time"].dt.year).drop(
        columns="time"
    )
    np.testing.assert_allclose(read(table, variable="prec").sel(lat=-18, lon=30), 3 * MONTHLY)


def test_series_of_one_kind_in_netcdf_are_places(read):
    both = pd.DataFrame({"RAIN_A": MONTHLY, "RAIN_B": MONTHLY}).rename_axis("time").to_xarray()
    assert read(both)["place"].values.tolist() == ["RAIN_A", "RAIN_B"]
    assert read(both, variable="RAIN_B").shape == (48, 1)


def test_events_are_counted_in_the_years_that_were_watched(read):
    text = (
        "Year,Disaster Type,Start Month,Affected\n1995,Flood,8,30\n1995,Flood,9,5\n1997,Flood,1,2\n"
    )
    years = range(1994, 1999)
    with pytest.raises(ek.InputError, match="`period="):
        seasons(read(text))
    assert seasons(read(text), "OND", years, "1994:1998").tolist() == [[0, 2, 0, 1, 0]]
    affected = read(text, variable="Affected")
    assert seasons(affected, "OND", years, "1994:1998").tolist() == [[0, 35, 0, 2, 0]]
    storms = "date,name\n1995-08-03,Ana\n1995-09-20,Bo\n1997-01-05,Cy\n"
    with pytest.raises(ek.InputError, match=r"name starts with 'Ana'.*`units='events'`"):
        read(storms)
    dates = read(storms, units="events")
    assert seasons(dates, "OND", years, "1994:1998").tolist() == [[0, 2, 0, 1, 0]]


def test_an_unnamed_last_column_of_dates_shifts_no_heading(read):
    assert read("Oil,Beans\n70.5,2.5,1995M01\n71.5,3.5,1995M02\n", variable="Beans").max() == 3.5


def test_years_with_two_digits_may_not_tear_a_record_in_two(read):
    old = pd.Series(1.5, pd.date_range("1910", "1990", freq="MS").strftime("%b-%y"), name="flow")
    with pytest.raises(ek.InputError, match="no century"):
        read(old)


def test_places_may_date_their_months_by_different_days(read):
    rows = [
        f"2001-0{month}-{day},{name},{month}"
        for month in (1, 2, 3)
        for day, name in [(10, "A"), (17, "B")]
    ]
    assert read("\n".join(["date,site,flow", *rows])).values.tolist() == [[1, 1], [2, 2], [3, 3]]


def test_a_title_that_describes_the_station_gives_no_units(read):
    title = "Altitude (m): 200\nGauge at 30 cm\nDates: YYYY MM\n"
    assert "units" not in read(title + MONTHLY.rename("rain").to_csv()).attrs


RATE = MONTHLY / MONTHS.days_in_month


@pytest.mark.parametrize(
    "content",
    [
        RATE.rename("Lluvia (mm/día)"),
        RATE.rename("lluvia en mm/día"),
        RATE.rename("Pluie (mm/jour)"),
        RATE.rename("Pluie (mm par jour)"),
        RATE.rename("Mean daily rainfall (mm)"),
        RATE.rename("Rain per day"),
        "Lluvia (mm/día)\n" + pd.DataFrame({"Lima": RATE, "Piura": RATE}).to_csv(),
        grid(RATE, units="mm/jour"),
    ],
)
def test_what_may_be_a_rate_is_not_added_up_as_an_amount(read, content):
    with pytest.raises(ek.InputError, match="`units='mm/day'`"):
        seasons(read(content))
    np.testing.assert_allclose(seasons(read(content, units="mm/day"))[0], winters())


@pytest.mark.parametrize("offset", [150, -150, -4])
@pytest.mark.parametrize("heading", ["Wasserstand (cm)", "Soil water (mm)"])
def test_a_length_that_does_not_behave_as_rain_is_asked_about(read, heading, offset):
    level = read((DAILY + offset).rename(heading))
    with pytest.raises(ek.InputError, match="`statistic='mean'`"):
        as_outcome(level)
    means = (DAILY + offset).resample("MS").mean()
    np.testing.assert_allclose(as_outcome(level, "mean").monthly()[1][0], means)
    assert as_outcome(level, "total").statistic == "total"


def test_a_depth_is_rain_by_its_name_or_by_its_dry_days(read):
    with pytest.raises(ek.InputError, match="`statistic='mean'`"):
        as_outcome(read((DAILY + 150).mask(DAYS.day == 1, 0).rename("Gauge (cm)")))
    np.testing.assert_allclose(seasons(read(DAILY.rename("Kitale (mm)")))[0], winters())
    assert as_outcome(read((MONTHLY + 500).rename("Rain (mm)"))).statistic == "total"


@pytest.mark.parametrize(
    "headings",
    [
        ["Total cases", "Imported cases", "Deaths"],
        ["Total rain", "Rain days", "Max daily rain"],
        ["TOTAL", "ClimAdjust", "ANOM"],
        ["cases", "population"],
        ["rain", "tmax"],
        ["tmax", "tmin"],
    ],
)
def test_different_variables_are_not_places(read, headings):
    table = pd.DataFrame(dict(zip(headings, [3 * MONTHLY, 2 * MONTHLY, MONTHLY], strict=False)))
    for content in (table.reset_index(), table.rename_axis("time").to_xarray()):
        with pytest.raises(ek.InputError, match=f"choose one of {headings[0]}.*`variable=`"):
            read(content)
        np.testing.assert_allclose(read(content, variable=headings[0])[:, 0], 3 * MONTHLY)


def test_a_total_is_left_out_only_if_it_is_that_of_the_others(read):
    table = pd.DataFrame({"North": MONTHLY, "South": 2 * MONTHLY, "Mean": 1.5 * MONTHLY})
    outcome = read(table.assign(Total=5 * MONTHLY).reset_index())
    assert outcome["place"].values.tolist() == ["North", "South", "Total"]


def test_a_title_names_what_the_columns_of_places_hold(read):
    coded = DAILY.mask(DAYS == "2001-01-09", -1)
    stations = pd.DataFrame({"Kitale": coded, "Eldoret": DAILY}).to_csv()
    for options in ({}, {"variable": "Kitale"}):
        found = seasons(read("Kenya\nDaily rainfall\n" + stations, **options))
        np.testing.assert_allclose(found[0], [winters()[0], np.nan, winters()[2]])
    for title in ("Wind (annual rain 1200)", "Temperature and rain", "Prices of rain-fed maize"):
        assert as_outcome(read(f"{title}\n{stations}")).kind == "level"
    weather = pd.DataFrame({"rain": DAILY, "wind": DAILY}).to_csv()
    assert as_outcome(read("Daily rainfall\n" + weather, variable="wind")).kind == "level"


@pytest.mark.parametrize(("summary", "statistic"), [("sum", "total"), ("mean", "mean")])
def test_a_column_for_the_year_shows_whether_months_add_up(read, summary, statistic):
    table = pd.DataFrame(MONTHLY.to_numpy().reshape(4, 12), range(1999, 2003), NAMES)
    table["ANNUAL"] = table.agg(summary, axis=1).round(1)
    assert as_outcome(read(table.to_csv(index_label="YEAR"))).statistic == statistic


@pytest.mark.parametrize("heading", ["Week commencing", "Week of", "data_iniSE"])
def test_a_week_may_be_dated_by_its_first_day(read, heading):
    cases = read(f"{heading},cases\n2001-01-01,5\n2001-01-08,6\n2001-01-15,7\n")
    assert cases["time"].dt.day.values.tolist() == [4, 11, 18]


def test_weeks_and_dekads_in_other_languages_are_read_or_named_as_the_cause(read):
    weeks = "".join(f"2001,{week},{week + 20}.5\n" for week in range(1, 9))
    assert read("ano,semana,casos\n" + weeks)["time"].dt.day[1] == 11
    dekads = "".join(f"2001;{month};{k};2,5\n" for month in (1, 2) for k in (1, 2, 3))
    assert read("Année;Mois;Décade;Pluie\n" + dekads)["time"].dt.day[2] == 21
    with pytest.raises(ek.InputError, match="column Woche numbers the rows"):
        read("Jahr,Woche,Faelle\n" + weeks)
    with pytest.raises(ek.InputError, match=r"no column is named year.*calendar years"):
        read("water_year,month,flow (m3/s)\n1992,10,1.5\n1992,11,2.5\n1992,12,3.5\n")


def test_agencies_labels_of_sea_temperature(read):
    text = (
        "YR MON NINO3 ANOM NINO4 ANOM\n1982 1 25.87 0.24 28.30 0.10\n1982 2 26.38 0.01 28.21 0.11\n"
    )
    with pytest.raises(ek.InputError, match="NINO3, NINO3 ANOM, NINO4 and NINO4 ANOM"):
        read(text)
    assert read(text, variable="NINO4 ANOM")[1] == 0.11
    assert (
        read(grid(MONTHLY, "sst", units="Celsius_scale")[:, 0, 0].drop_vars(CELLS)).units == "degC"
    )
