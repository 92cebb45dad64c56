import errno
import hashlib
import json
import os
import re
import shutil

import agency_files
import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.description import Description
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.forecasts import probabilities
from ensokit.core.series import caption
from ensokit.io.read import read_series
from ensokit.store import cache, manifest
from ensokit.store.source import Source
from ensokit.store.sources import SOURCES
from ensokit.store.stored import NAMES, available, load
from ensokit.workflows import inputs

FORMAT_1_FILE = b" SEAS  YR   TOTAL   ANOM\n  DJF 1950  24.72  -1.53\n  JFM 1950  25.17  -1.34\n"
FORMAT_1_ENTRY = {
    "dataset": "oni",
    "sha256": hashlib.sha256(FORMAT_1_FILE).hexdigest(),
    "name": "oni.ascii.txt",
    "source": "https://www.cpc.ncep.noaa.gov/data/indices/oni.ascii.txt",
    "stored": "2026-08-05T14:00:00Z",
    "modified": "2026-08-05T14:00:00Z",
    "version": "ERSSTv5",
    "covers": "1950-01:1950-02",
    "copy": "published",
}


TYPO = "issue,season,la_nina,neutral,el_nino\n2021-11,NDJ,97,3,0\n2021-11,DJF,95,5,0\n"
FIXED = "issue,season,la_nina,neutral,el_nino\n2021-11,NDJ,0,3,97\n2021-11,DJF,0,5,95\n"


def import_files(*paths, **options):
    return ek.run_data_import(*paths, **options).summary()


def first_el_nino(name="iri", **options):
    chances = load(name, **options)["probability"].sel(issue="2021-11-01", category="el_nino")
    return float(chances[0])


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def oni(write):
    """Write the synthetic ONI that ends with a month, with its first value changed."""

    def written(last="2022-04", first=-1.5):
        text = agency_files.observed(last)["oni.ascii.txt"]
        return write(f"oni_{last}_{first}", re.sub(r"(DJF 1950 +\S+ +)\S+", rf"\g<1>{first}", text))

    return written


def write_format_1(home, header='{"format": 1}'):
    (home / "originals").mkdir(parents=True)
    (home / "originals" / FORMAT_1_ENTRY["sha256"]).write_bytes(FORMAT_1_FILE)
    (home / "manifest.jsonl").write_text(f"{header}\n{json.dumps(FORMAT_1_ENTRY)}\n")


def test_a_store_of_format_1_opens(home):
    """Users' stores must open in every later release: add to this test, but never change it."""
    write_format_1(home)
    oni = load("oni", vintage="2026-08-05")
    assert oni.values.tolist() == [-1.53, -1.34]
    assert caption(oni) == "ONI (ERSSTv5, oni.ascii.txt), DJF 1950 to JFM 1950"


def test_format_2_is_what_is_written(home, tmp_path):
    (tmp_path / "oni.ascii.txt").write_bytes(FORMAT_1_FILE)
    os.utime(tmp_path / "oni.ascii.txt", (0, 1785938400))
    import_files(tmp_path / "oni.ascii.txt")
    header, entry = map(json.loads, (home / "manifest.jsonl").read_text().splitlines())
    assert header == {"format": 2}
    here = {"source": str(tmp_path / "oni.ascii.txt"), "stored": entry["stored"]}
    assert entry == FORMAT_1_ENTRY | here | {"withdrawn": False}
    assert (home / "originals" / entry["sha256"]).read_bytes() == FORMAT_1_FILE


@pytest.mark.parametrize(("header", "message"), [('{"format": 3}', "upgrade"), ("{", "damaged")])
def test_a_store_that_cannot_be_understood_is_left_alone(home, oni, run, header, message):
    write_format_1(home, header)
    before = (home / "manifest.jsonl").read_bytes()
    assert message in run("data", "import", oni(), status=1)
    assert (home / "manifest.jsonl").read_bytes() == before


def test_every_agency_layout_is_recognised_and_holds_what_its_source_says(synthetic):
    downloadable = {s.name for s in SOURCES.values() if (s.urls or s.archives) and not s.large}
    downloadable -= {"oni_tenths", "roni_tenths", "ersst_grid", "cpc_percentiles"}
    assert {e.dataset for e in manifest.entries()} == downloadable
    for name in downloadable:
        source = SOURCES[name]
        assert source.delay
        for variable, held in source.holds.items():
            assert held.attrs().items() <= load(name, variable=variable).attrs.items()


def test_names_do_not_matter_and_unknown_files_are_listed(home, tmp_path, write, run):
    write("oni.ascii.txt", agency_files.observed()["RONI.ascii.txt"])
    write("a", agency_files.plume_chart(600))
    write("b", agency_files.quick_look(600))
    write("empty", "")
    (tmp_path / "photo.png").write_bytes(bytes(range(256)))
    output = run("data", "import", tmp_path)
    assert {entry.dataset for entry in manifest.entries()} == {"roni", "plume", "cpc", "iri"}
    assert "photo.png" in output
    assert "empty" in output
    assert "Nothing new" in run("data", "import", tmp_path)
    assert "no such file" in run("data", "import", tmp_path / "absent", status=1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (FIXED, "iri"),
        (FIXED.replace("NDJ", "OND"), "cpc"),
        ("issue,model,type,season,nino34\n2020-01,A,Dynamical,JFM,1\n", "plume"),
        ("year,season,oni\n1950,DJF,-1.5\n1950,JFM,-1.3\n", "oni_tenths"),
    ],
    ids=["iri", "cpc", "plume", "tenths"],
)
def test_a_bare_table_is_filed_only_if_declared_and_the_option_is_named(
    home, write, run, text, name
):
    path = write("table.csv", text)
    assert f"ensokit data import {path} --as {name}\n" in run("data", "import", path)
    assert not manifest.entries()
    run("data", "import", path, "--as", name)
    assert [entry.dataset for entry in manifest.entries()] == [name]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("oni.ascii.txt", "cpc"),
        ("oni.ascii.txt", "roni"),
        ("wwv.dat", "wwv_west"),
        ("rel_wksst9120.txt", "weekly"),
        ("cpc.json", "iri"),
        ("strengths.html", "plume"),
    ],
)
def test_a_file_cannot_be_declared_as_what_it_is_not(home, synthetic_files, run, file, name):
    path = synthetic_files / f"synthetic_{file}"
    assert "Error" in run("data", "import", path, "--as", name, status=1)
    assert not manifest.entries()


def test_a_declaration_says_what_an_unnamed_series_is_and_values_can_refute_it(home, write):
    import_files(write("a", "time,value\n2000-01,0.5\n2000-02,0.7\n"), as_="roni")
    assert {"index": "roni", "averaging": 3, "units": "degC"}.items() <= load("roni").attrs.items()
    with pytest.raises(InputError, match="no sea temperature"):
        import_files(write("b", "time,value\n2000-01,150\n2000-02,170\n"), as_="roni")


def test_pmels_old_heading_is_known(home, write):
    import_files(write("wwv", agency_files.observed()["wwv.dat"].replace("GTMBA", "TAO")))
    assert load("wwv").attrs["units"] == "m3"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("time,nino34\n2020-01-01,0.5\n2020-02-01,0.6\n2162-07-01,1.0\n", "nino34_psl"),
        (FIXED.replace("2021", "2162"), "iri"),
    ],
)
def test_the_future_is_refused(home, write, run, text, name):
    assert "in the future" in run("data", "import", write("a", text), "--as", name, status=1)
    assert not manifest.entries()


@pytest.mark.parametrize("step", [1, -1])
def test_the_newest_data_are_current_and_every_vintage_stays(home, oni, step):
    files = {"2020-03": oni("2020-04", -1.1), "2021-03": oni("2021-04", -1.2), None: oni()}
    for file in list(files.values())[::step]:
        import_files(file)
    for vintage, file in files.items():
        found = load("oni", vintage=vintage)
        xr.testing.assert_equal(found, read_series(file))
        xr.testing.assert_identical(inputs.series(f"oni@{found.attrs['vintage']}"), found)
    with pytest.raises(InputError, match="no vintage"):
        load("oni", vintage="ERSSTv4")
    with pytest.raises(InputError, match="not in the store of 2020-01-01"):
        load("cpc", vintage="2020-01-01")


@pytest.mark.parametrize("lost", ["195[01]", "1997"])
def test_a_file_that_lacks_years_displaces_nothing_unless_it_is_to_replace(home, oni, write, lost):
    import_files(oni("2021-04"))
    before = load("oni")
    part = write("part", re.sub(rf" +\w+ {lost}.*\n", "", oni().read_text()))
    assert "not used: part" in import_files(part)
    xr.testing.assert_identical(load("oni"), before)
    assert "no longer has" in import_files(part, replace=True)
    xr.testing.assert_equal(load("oni"), read_series(part))
    xr.testing.assert_identical(load("oni", vintage=before.attrs["vintage"]), before)


def test_an_excerpt_does_not_displace_the_built_in_record(home, write):
    lines = agency_files.observed()["detrend.nino34.ascii.txt"].splitlines()
    import_files(write("excerpt", "\n".join([lines[0], *lines[-12:]])))
    assert load("nino34").attrs["source"] == "built-in nino34_cpc"
    assert load("nino34", vintage="2022-04").size == 12


def test_a_typo_can_be_replaced_and_the_old_file_is_kept(home, write, run):
    typo, fixed = write("typo.csv", TYPO), write("fixed.csv", FIXED)
    run("data", "import", typo, "--as", "iri")
    said = run("data", "import", fixed, "--as", "iri")
    assert "copies of 2021-11 differ" in said
    assert "--replace" in said
    assert first_el_nino() == 0
    assert "replaced 2021-11" in run("data", "import", fixed, "--as", "iri", "--replace")
    assert first_el_nino() == 0.97
    assert first_el_nino(vintage=manifest.entries()[0].vintage) == 0
    run("data", "import", typo, "--as", "iri", "--replace")
    assert first_el_nino() == 0


def test_a_replacement_takes_only_its_own_issues_from_an_archive(home, write):
    import_files(write("archive", agency_files.probability_archive("2021-01:2021-12", 1)))
    before = load("iri").drop_sel(issue=np.datetime64("2021-11"))
    import_files(write("fixed.csv", FIXED), as_="iri", replace=True)
    assert first_el_nino() == 0.97
    xr.testing.assert_equal(load("iri").sel(issue=before["issue"]), before)


def test_a_typo_can_be_withdrawn_and_brought_back(home, little_built_in, write, run):
    typo = write("typo.csv", TYPO)
    import_files(typo, write("fixed.csv", FIXED), as_="iri")
    vintage = manifest.entries()[0].vintage
    assert "withdrew typo.csv" in run("data", "withdraw", f"iri@{vintage}")
    assert first_el_nino() == 0.97
    assert first_el_nino(vintage=vintage) == 0
    assert "withdrawn" in run("data", "list", "iri")
    for wrong in ("iri", f"iri@{vintage}", typo):
        assert "NAME@VINTAGE" in run("data", "withdraw", wrong, status=1)
    run("data", "withdraw", typo.with_name("fixed.csv"))
    assert "iri" not in available()
    import_files(typo, as_="iri")
    assert first_el_nino() == 0


def test_a_withdrawal_makes_format_2_and_leaves_the_past_as_it_was(home):
    write_format_1(home)
    ek.run_data_withdraw("oni@ERSSTv5")
    header, first, second = map(json.loads, (home / "manifest.jsonl").read_text().splitlines())
    assert (header, first) == ({"format": 2}, FORMAT_1_ENTRY)
    assert second == FORMAT_1_ENTRY | {"stored": second["stored"], "withdrawn": True}
    assert not manifest.entries()
    assert load("oni", vintage="2026-08-05").values.tolist() == [-1.53, -1.34]


def test_strengths_fill_in_for_the_phases_until_they_are_withdrawn(home, little_built_in, write):
    import_files(write("page", agency_files.cpc_page(months.ordinal("2026-05"), strengths=True)))
    xr.testing.assert_allclose(load("cpc")["probability"], probabilities(load("cpc_strengths")))
    assert load("cpc")["target_index"].item() == "roni"
    ek.run_data_withdraw("cpc_strengths@2026-05")
    assert not manifest.entries()


@pytest.mark.parametrize("step", [1, -1])
def test_an_issue_as_published_outranks_the_database(home, little_built_in, write, step):
    published = [(season, 10, 60, 30) for season in months.SEASONS[1:10]]
    page = agency_files.quick_look(months.ordinal("2018-01"), {"Model-Based": published})
    files = [
        (write("database", agency_files.probability_archive("2018-01:2018-03", 1)), None),
        (write("page", page), None),
        (write("typed", "issue,season,la_nina,neutral,el_nino\n2018-02,FMA,10,60,30\n"), "iri"),
    ]
    for file, name in files[::step]:
        import_files(file, as_=name)
    with collect_notes() as notes:
        first = load("iri")["probability"].sel(lead=1)
    np.testing.assert_allclose(first[:2], [[0.1, 0.6, 0.3]] * 2)
    assert not any("differs from what it published" in note for note in notes)


def test_a_later_issue_does_not_change_a_models_type(home, tmp_path):
    rows = {"2020-01": "Dynamical", "2020-02": "Statistical", "2020-03": "Statistical"}
    lines = [f"{month},A,{kind},AMJ,1\n{month},B,Dynamical,AMJ,1\n" for month, kind in rows.items()]
    for name, body in {"early": lines[1] + lines[0], "late": lines[2]}.items():
        (tmp_path / name).write_text("issue,model,type,season,nino34\n" + body)
        import_files(tmp_path / name, as_="plume")
    assert load("plume")["model_type"].sel(model="A") == "dynamical"


def test_the_cache_is_disposable(home, little_built_in, write):
    def loaded():
        with collect_notes() as notes:
            return load("iri"), notes

    import_files(write("a", agency_files.probability_archive("2018-01:2018-03", 1)))
    first, notes = loaded()
    assert notes
    for spoil in (lambda path: None, lambda path: path.write_bytes(b"PK\3\4"), os.remove):
        for path in (home / "cache").iterdir():
            spoil(path)
        again, notes_again = loaded()
        xr.testing.assert_identical(again, first)
        assert notes_again == notes


def test_the_cache_follows_its_key_and_all_of_the_code(home, tmp_path, monkeypatch):
    home.mkdir()
    package = shutil.copytree(os.path.dirname(ek.__file__), tmp_path / "ensokit")  # noqa: PTH120
    monkeypatch.setattr(cache, "__file__", str(package / "store/cache.py"))
    monkeypatch.setattr(cache, "_package_checksum", cache._package_checksum.__wrapped__)
    builds = iter(range(9))

    def value(key):
        return int(cache.cached("test", key, lambda: xr.Dataset({"a": next(builds)}))["a"])

    assert [value("a"), value("a"), value("b")] == [0, 0, 1]
    (package / "indices/anomalies.py").write_text("")
    assert [value("b"), value("b")] == [2, 2]


def test_a_damaged_original_is_refused_and_mended_by_importing_it_again(home, oni):
    import_files(oni())
    shutil.rmtree(home / "cache")
    next((home / "originals").iterdir()).write_bytes(oni("2021-04").read_bytes())
    with pytest.raises(InputError, match="damaged"):
        load("oni")
    import_files(oni())
    xr.testing.assert_equal(load("oni"), read_series(oni()))


@pytest.mark.parametrize("writes", [0, 1, 2], ids=["cache", "original", "manifest"])
def test_a_full_disk_loses_nothing(home, oni, run, monkeypatch, writes):
    import_files(oni("2021-04"))
    before, left = manifest.entries(), iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in run("data", "import", oni(), status=1)
    assert manifest.entries() == before
    assert not list(home.rglob(".*"))


def test_without_a_store_the_built_in_record_serves(home, run):
    assert {"nino34", "oni", "roni", "cpc", "iri", "plume", "oras5", "us_rain"} < set(available())
    assert caption(inputs.series()).endswith("built-in nino34_cpc), 1949-12 to 2026-10")
    assert inputs.observations("oni").attrs["index"] == "oni"
    assert len(inputs.predictors("wwv", "soi")) == 3
    assert inputs.series("oras5", variable="WWV").attrs["units"] == "m"
    assert "built in" in run("data", "list")
    with pytest.raises(InputError, match="ensokit data update"):
        inputs.indices("tna")
    assert not home.exists()


def test_roni_is_computed_from_monthly_values_if_need_be(home, little_built_in, synthetic_files):
    import_files(synthetic_files / "synthetic_Rnino34.ascii.txt")
    published = read_series(synthetic_files / "synthetic_RONI.ascii.txt")
    assert abs(load("roni") - published).max() < 0.011


def test_inputs_are_files_or_names(synthetic, oni, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert inputs.series("oisst", variable="nino3").attrs["index"] == "nino3"
    own = tmp_path / "own.csv"
    own.write_text("issue,target,la_nina,neutral,el_nino\n2022-07,2022-08,0,50,50\n")
    assert inputs.forecast("cpc", own).sizes["issue"] == load("cpc").sizes["issue"] + 1
    shutil.copy(oni(first=-1.11), "oni")
    assert inputs.series("oni")[0] == -1.11
    for wrong in (
        lambda: inputs.series("cpc"),
        lambda: inputs.forecast("roni"),
        lambda: inputs.series("onni"),
        lambda: load("cpc", variable="nino3"),
    ):
        with pytest.raises(InputError, match=r"nino34|cpc"):
            wrong()


def test_stored_months_keep_their_unit(synthetic):
    assert ek.load("oni")["time"].dtype == ek.load("cpc")["issue"].dtype == "datetime64[s]"


def test_one_source_adds_a_predictor_and_an_indicator(synthetic, home, tmp_path, monkeypatch):
    source = Source(
        "thermocline",
        "Depth of the 20 °C isotherm",
        "Our institute",
        {"z20_anom": Description(quantity="anomaly", averaging=1, units="m")},
        predictor=True,
        indicator="Thermocline depth",
    )
    monkeypatch.setitem(SOURCES, source.name, source)
    monkeypatch.setattr("ensokit.store.stored.NAMES", (*NAMES, source.name))
    monkeypatch.setattr("ensokit.workflows.inputs.NAMES", (*NAMES, source.name))
    shutil.copytree(synthetic, home)
    monkeypatch.setenv("ENSOKIT_HOME", str(home))
    load("wwv").to_series().rename("z20_anom").div(1e13).to_csv(tmp_path / "z20.csv")
    ek.run_data_import(tmp_path / "z20.csv", as_="thermocline")
    outlook = ek.best_outlook(model="multivariate")
    assert "Thermocline depth" in outlook.tables()["state"]["title"].tolist()
    assert "Depth of the 20 °C isotherm" in outlook.findings()["method"]
