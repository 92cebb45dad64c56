"""The values in ../shared/impacts/README.md, from its files as they are."""

import pandas as pd
import pytest
from scipy import stats

import ensokit as ek
from ensokit.impacts.relation import discoveries as discoveries_of

GPCC, CROPS = "GPCC_country_precip_monthly_1900-2019.nc", "key_crop_yields.csv"
INDIA = "crucy.v3.23.1901.2014.India.pre.per"
KENYA = "crucy.v3.23.1901.2014.Kenya.pre.per"
REGIONS = "bom_regions_annual_rain_1900-2021.csv"
DARWIN = "IDCJAC0009_014015_1800_Data.csv"
ANGELES = "USW00023174.dly"
STORMS = "Hurricane_Data.csv"
MAIZE = {"variable": "Maize", "place": "South Africa", "missing": 0}
GLOBE = {"season": "year", "enso_season": "DJF", "period": "1970:2023"}
SERIES = [
    (INDIA, {}, {"season": "Jun-Sep"}, 65, -0.603, "3/2/12 8/16/9 11/3/1"),
    (KENYA, {}, {"season": "OND"}, 65, 0.466, "11/8/2 6/9/6 5/4/14"),
    (GPCC, {"place": "ZWE"}, {"season": "DJF"}, 70, -0.441, "3/11/12 7/5/7 13/8/4"),
    (GPCC, {"variable": "IDN"}, {"season": "ASO"}, 70, -0.717, "0/8/10 7/12/12 16/4/1"),
    ("rain.aus.allmonths.csv", {}, {"season": "SON"}, 75, -0.641, "0/7/16 7/12/8 18/6/1"),
    (REGIONS, {"variable": "eastRain"}, {"season": "ASO"}, 72, -0.562, "0/6/14 12/12/7 12/6/3"),
    (DARWIN, {}, {"season": "SON"}, 68, -0.483, "2/3/14 8/10/7 13/9/2"),
    (ANGELES, {"variable": "PRCP"}, {"season": "Nov-Mar"}, 76, 0.353, "10/13/6 6/10/4 9/3/15"),
    (STORMS, {"variable": "Hurricanes"}, {"season": "ASO"}, 75, -0.382, "3/9/9 7/14/11 12/6/4"),
    (CROPS, MAIZE, {"season": "DJF", "detrend": True}, 58, -0.439, "7/6/9 0/10/6 12/4/4"),
    (CROPS, MAIZE, {"season": "DJF"}, 58, -0.215, None),
    (CROPS, MAIZE, {"season": "NDJ+1", "detrend": True}, 58, 0.148, None),
    ("GLB.Ts+dSST.csv", {}, GLOBE | {"detrend": True}, 54, 0.608, "13/9/1 4/3/5 1/6/12"),
    ("GLB.Ts+dSST.csv", {}, GLOBE, 54, 0.187, None),
    ("oxforddata.txt", {"variable": "rain"}, {"season": "DJF"}, 70, 0.047, "9/12/5 4/6/9 10/6/9"),
]  # fmt: skip


@pytest.fixture(scope="module")
def analyse(shared):
    tenths = ek.read(shared / "observed/cpc/oni_v5_tenths.csv")

    def run(outcome, read=None, **settings):
        if isinstance(outcome, str):
            outcome = ek.read_outcome(shared.parent / "impacts" / outcome, **read or {})
        return ek.enso_impacts(outcome, tenths, **{"detrend": False} | settings)

    return run


@pytest.fixture(scope="module")
def countries(shared):
    return ek.read_outcome(shared.parent / "impacts" / GPCC)


def passing(table):
    """The reference's two counts, which are by Pearson's test on independent years."""
    r, n = table["correlation"], table["n"]
    p = 2 * stats.t.sf(abs(r) * ((n - 2) / (1 - r**2)) ** 0.5, n - 2)
    return (p < 0.05).sum(), discoveries_of(p, 0.1).sum()


def relabelled(countries):
    early = countries.sel(time=slice("1900", "1969"))
    return early.assign_coords(time=pd.date_range("1950-01", "2019-12", freq="MS"))


@pytest.mark.parametrize(("file", "read", "settings", "n", "r", "counts"), SERIES)
def test_series(analyse, file, read, settings, n, r, counts):
    tables = analyse(file, read, test_years="2014", **settings).tables()
    assert tables["relation"]["n"].item() == n
    assert tables["relation"]["correlation"].item() == pytest.approx(r, abs=5e-4)
    rows = tables["composites"][["below", "normal", "above"]].to_numpy()
    assert counts in (None, " ".join("/".join(map(str, row)) for row in rows))


@pytest.mark.parametrize(
    ("file", "season", "series", "under_5_percent", "discoveries"),
    [
        (GPCC, "DJF", 164, 50, 38),
        ("awap_rain_2p5deg_1900-2009.nc", "SON", 142, 108, 113),
        ("Sub_Division_IMD_2017.csv", "Jun-Sep", 34, 26, 27),
    ],
)
def test_fields(analyse, file, season, series, under_5_percent, discoveries):
    table = analyse(file, season=season, test_years="2009").to_pandas()
    whole = table[table["n"] == table["n"].max()]
    assert len(whole) == series
    assert passing(whole) == (under_5_percent, discoveries)
    assert whole["significant"].sum() == pytest.approx(discoveries, rel=0.05)  # on ranks


def test_strength_matters_in_zimbabwe(analyse):
    found = analyse(GPCC, {"place": "ZWE"}, season="DJF", test_years="2019")
    weak = found.tables()["strengths"].set_index("strength").loc["weak_el_nino"]
    assert (weak["below"], weak["n"]) == (4, 13)
    assert "9 of 12 at +1 °C or more" in found.findings()["years"]


def test_pooled_skill(analyse, countries):
    skill = analyse(countries, period="1950:2019", test_years="1981:2019").tables()["skill"]
    pooled = skill.query("place == 'all' and season == 'all'").set_index("method")
    assert pooled["n"].tolist() == [23_751] * 3
    assert pooled.loc["ensokit", "rpss"] > 0.025
    assert pooled.loc["counts", "rpss"] == pytest.approx(0.002, abs=0.005)


@pytest.mark.parametrize("detrend", [False, True])
def test_the_relabelled_control_shows_nothing(analyse, countries, detrend):
    found = analyse(relabelled(countries), season="DJF", test_years="1981:2019", detrend=detrend)
    assert not found.significant.any()
    assert detrend or passing(found.to_pandas()) == (7, 0)
    assert found.findings()["answer"].startswith("No link shows")
    assert "is ahead of" not in found.findings()["trust"]
    seasons = analyse(relabelled(countries), test_years="1981:2019", detrend=detrend)
    assert not seasons.significant.any()
    assert -0.002 < seasons.pooled_rpss.sel({"tested": "all", "method": "ensokit"}).item() < 0.001


def test_oxford_gets_climatologys_odds(analyse, said):
    found = analyse("oxforddata.txt", {"variable": "rain"}, season="DJF", forecast=said(2.5))
    assert found.summary().startswith("No link shows between rain and ENSO in Dec–Feb, so the odds")
    assert found.tables()["odds"]["below"].iloc[0] == pytest.approx(1 / 3)
