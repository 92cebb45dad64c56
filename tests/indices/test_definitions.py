import agency_files
import numpy as np
import pandas as pd
import pytest

import ensokit as ek
from ensokit.core.description import describe
from ensokit.core.text import with_month_labels
from ensokit.workflows.definitions import definition_anomalies

pytestmark = pytest.mark.filterwarnings("ignore::ensokit.DataNote")
# IGP's official ICEN (ENFEN, 2024).
ICEN_2023 = [-0.17, 0.47, 1.53, 2.11, 2.45, 2.57, 2.92, 2.90, 2.68, 2.28, 2.01, 1.67]
ICEN_1950 = {"1950-01": -0.75, "1950-02": -1.07, "1950-03": -1.25, "1950-12": -0.53}
# The years in which the events of JMA's own list begin, on its COBE-SST.
WARM = {1951, 1953, 1957, 1963, 1965, 1968, 1972, 1976, 1982, 1986, 1991, 1997, 2002, 2009, 2014}
COLD = {1949, 1954, 1964, 1967, 1970, 1973, 1975, 1984, 1988, 1995, 1998, 2005, 2007, 2010}


def write(path, heading, values, start="2023-01"):
    time = pd.period_range(start, periods=len(values), freq="M")
    pd.DataFrame({"time": time, heading: values}).to_csv(path, index=False)
    return path


def spans(result):
    return with_month_labels(result.episodes)[["phase", "first", "last"]].to_numpy().tolist()


def test_icen_is_the_published_one(shared):
    coastal = ek.run_index(shared.parent / "fields/ersstv5_1854-2020.nc", definition="icen").index
    assert {month: round(coastal.sel(time=month).item(), 2) for month in ICEN_1950} == ICEN_1950
    table = shared / "observed/cpc/ersst5.nino.mth.91-20.ascii"
    recent = ek.run_index(table, definition="icen", period="2023").index
    np.testing.assert_allclose(recent, ICEN_2023, atol=0.06)


def test_jmas_rule_on_ersst_gives_nearly_its_list_of_events(shared):
    grid = shared.parent / "fields/ersstv5_1854-2020.nc"
    found = ek.run_index(grid, definition="jma", period="1949:2016").episodes
    starts = found["first"].dt.year.groupby(found["phase"]).agg(set)
    assert starts["el_nino"] == WARM | {1977, 1979, 1993, 2006}
    assert starts["la_nina"] == COLD - {2005}


def test_jmas_index_is_five_months_on_the_thirty_years_before(tmp_path):
    sst = ek.load("nino34").sel(time=slice("1960", "2000")).to_series()
    path = write(tmp_path / "sst.csv", "nino3", sst.to_numpy(), "1960-01")
    normal = sst["1967":"1996"].groupby(lambda day: day.month).mean()
    expected = sst["1997-04":"1997-08"].mean() - normal.loc[4:8].mean()
    index = ek.run_index(path, definition="jma").index
    assert index.sel(time="1997-06").item() == pytest.approx(expected)


def test_enfens_neutral_class_includes_its_ends_and_icen_is_not_averaged_again(tmp_path):
    values = [0.5, 0.51, 0.6, 0.7, 0.2, 0.9, 0.9, -0.7, -0.71, -0.8, -0.9, 0]
    result = ek.run_index(write(tmp_path / "icen.csv", "icen", values), definition="icen")
    assert result.index.values.tolist() == values
    assert spans(result) == [["el_nino", "2023-02", "2023-04"], ["la_nina", "2023-09", "2023-11"]]


def test_bom_takes_three_months_of_the_relative_index_beyond_eight_tenths(tmp_path, synthetic):
    values = [0.79, 0.8, 0.9, 0.8, 0.7, -0.9, -0.9, 0, 0.6, 0.6, 0.6, 0.6]
    result = ek.run_index(write(tmp_path / "sst.csv", "rnino34", values), definition="bom")
    assert spans(result) == [["el_nino", "2023-02", "2023-04"]]
    assert "atmosphere" in result.summary()
    assert ek.run_index(definition="bom").index.name == "rnino34"
    assert ek.run_index(definition="bom", kind="anomaly").index.name == "nino34"


@pytest.mark.parametrize("kind", [None, "roni"])
def test_cpcs_definition_is_the_default(synthetic, kind):
    usual = ek.run_index(kind=kind)
    for parts in ({"definition": "cpc"}, {"threshold": 0.5, "smoothing": 3, "duration": 5}):
        result = ek.run_index(kind=kind, **parts)
        assert result.to_dict() == usual.to_dict()


def test_your_own_definition_on_a_box_of_a_grid(run, tmp_path):
    grid = agency_files.sst_grid().sel(time=slice("1991", "2020"))
    grid.to_netcdf(tmp_path / "sst.nc")
    own = [
        "--region",
        "5S:5N,160W:130W",
        "--threshold",
        "-1.25,2",
        "--smoothing",
        "7",
        "--duration",
        "2",
    ]
    said = run("index", tmp_path / "sst.nc", *own, "--out", tmp_path / "out")
    assert "your rule (2 or more 7-month means in a row at or beyond -1.25 or +2 °C" in said
    result = ek.IndexResult.from_netcdf(tmp_path / "out/index.nc")
    smooth = ek.anomalies(ek.region_mean(grid)).rolling(time=7, center=True).mean()
    np.testing.assert_allclose(result.index, smooth.dropna("time"), atol=1e-5)
    table = result.to_pandas()
    assert ((table["category"] == "la_nina") == (table["value"].round(2) <= -1.25)).all()
    assert result.episodes.query("phase == 'el_nino'")["first"].dt.year.tolist() == [1997, 2015]


@pytest.mark.parametrize("file", ["index.csv", "index.nc"])
@pytest.mark.parametrize("own", ["--definition jma", "--smoothing 5", "--definition icen"])
def test_what_is_written_does_not_read_back_as_oni(synthetic, run, tmp_path, own, file):
    run("index", *own.split(), "--out", tmp_path, "--no-figures")
    stated = describe(ek.read(tmp_path / file))
    assert not stated.index.has_phases
    assert stated.averaging == (3 if "icen" in own else None)
    with pytest.raises(ek.InputError):
        ek.run_index(tmp_path / file, kind="oni")


def test_an_outlook_gets_monthly_anomalies_of_the_region(synthetic):
    jma = ek.find_definition("jma")
    monthly = definition_anomalies(jma)
    assert (describe(monthly).index.key, describe(monthly).averaging) == ("nino3", 1)
    np.testing.assert_allclose(
        jma.smoothed(monthly.values)[2:-2], ek.run_index(definition=jma).index
    )


@pytest.mark.parametrize(
    ("spec", "options", "said"),
    [
        ("nino34", {"definition": "noaa"}, "cpc, bom, jma, icen"),
        ("nino34", {"definition": "jma"}, "is on nino3, and this is Niño 3.4"),
        ("oni", {"definition": "bom"}, "needs monthly values"),
        ("soi", {"threshold": 1}, "no index of sea temperature"),
        ("nino34", {"smoothing": 4}, "odd"),
        ("nino34", {"duration": 0}, "from 1 to 60"),
        ("nino34", {"threshold": "-0.5"}, "an anomaly in °C"),
        ("nino34", {"threshold": "warm"}, "threshold=0.8"),
        ("nino34", {"definition": "jma", "kind": "oni"}, "does not go with"),
        ("nino34", {"definition": "cpc", "kind": "roni"}, "needs the tropical mean"),
        ("oni", {"definition": "cpc", "base": "1991:2020"}, "moving base"),
    ],
)
def test_what_a_definition_cannot_be_applied_to_is_refused(synthetic, spec, options, said):
    with pytest.raises(ek.InputError, match=said):
        ek.run_index(spec, **options)


def test_the_agencies_classes():
    assert ek.find_definition("cpc").strengths == ek.STRENGTH
    assert ek.find_definition("jma").strengths is None
    assert ek.find_definition("icen", region="nino3").strengths is None
    peru = ek.find_definition("icen").strengths
    found = peru.classify([-1.31, -1.3, -1.1, -0.7, 0.5, 1.3, 2.1, 3.5, 3.51])
    assert found.tolist() == [0, 1, 2, 3, 3, 4, 5, 6, 7]
    assert peru.names[-1] == "extraordinary_el_nino"


@pytest.mark.parametrize(
    "classes", ["1.5", "strong=x", "strong=0.3", "weak=1", "a=1,a=2", "a=1,b=1", "a=1,b=2,c=3,d=4"]
)
def test_classes_that_make_no_scale_are_refused(classes):
    with pytest.raises(ek.InputError, match="`classes=`"):
        ek.find_definition(classes=classes)
