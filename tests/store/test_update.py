import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import agency_files
import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.indices.modes import MODES
from ensokit.store import cache, manifest
from ensokit.store.sources import SOURCES
from ensokit.store.stored import available, load

ONI, OLR, SOI = (f"/data/indices/{name}" for name in ("oni.ascii.txt", "olr", "soi"))
OBSERVED = ("rnino34", "oisst", "soi", "olr", "wwv", "mei")
RUN = "from ensokit.cli.app import main; main()"


def update(*names):
    """Update, with no failure, and return what is said."""
    result = ek.run_data_update(*names)
    assert not result.lines("failures")
    return result.summary()


def failure(*names):
    (said,) = ek.run_data_update(*names).lines("failures")
    return said


def issues(name):
    return months.ordinals(load(name)["issue"].values).tolist()


def with_first_value(table, value):
    return re.sub(rb"(DJF 1950 +\S+ +)\S+", rb"\g<1>%.2f" % value, table)


@pytest.fixture
def old_plumes(mirror, tmp_path):
    """The plumes before those on the mirror, in the store already."""
    path = tmp_path / "plumes.json"
    path.write_text(agency_files.plume_archive(f"2003-01:{months.label(mirror.issues[0] - 1)}"))
    ek.run_data_import(path)


def test_an_update_then_a_report_gives_a_current_page_from_the_best_model(mirror, run, tmp_path):
    # Five years of plumes are enough to fit the model; the other charts would only take time.
    mirror.issues = range(mirror.newest - 60, mirror.newest + 1)
    mirror.files |= {f"/figure3_plot/{y}/{m}": 404 for y in range(2003, 2026) for m in range(13)}
    said = run("data", "update")
    assert "ONI: added 1950-01 to " in said
    assert "could not be had" not in said
    assert {s.name for s in SOURCES.values() if s.urls and not s.large} <= set(available())
    assert all(agent.startswith("ensokit/") for agent in mirror.agents)
    assert issues("plume") == list(mirror.issues)
    assert issues("cpc")[-1] == mirror.official
    newest = load("plume")["mean"].isel(issue=-1)
    np.testing.assert_allclose(newest, agency_files.plume(mirror.newest), atol=1e-6)

    mirror.asked.clear()
    printed = run("report", "--out", tmp_path / "page.html")
    assert not mirror.asked
    page = (tmp_path / "page.html").read_text("utf-8")
    best = ek.best_outlook()
    outlook = best.summary()
    assert "Model: consolidated" in outlook
    assert "Model: consolidated" in page
    assert set(MODES) <= set(best.sources().query("used")["input"])
    assert "Not current" not in outlook + printed
    # The page has a hidden warning, which the browser shows once the page has aged.
    assert page.count("Not current") == page.count('<p class="age" ') == 2
    assert months.month_label(mirror.newest) in page


def test_a_second_update_downloads_nothing_and_progress_is_told(mirror, old_plumes):
    told = []
    ek.run_data_update("cpc", "plume", *OBSERVED, progress=lambda *step: told.append(step))
    assert [done for done, _ in told] == list(range(1, len(mirror.asked) + 1))
    assert told[-1][0] == told[-1][1]
    before = manifest.entries()
    mirror.sent.clear()
    mirror.asked.clear()
    assert update("cpc", "plume", *OBSERVED) == "Nothing new."
    assert not [path for path in mirror.sent if "archives" not in path and "figure" not in path]
    assert not [path for path in mirror.asked if "quick-look" in path or "/2018/" in path]
    assert manifest.entries() == before


@pytest.mark.parametrize("january", [0, 1])
@pytest.mark.parametrize("unissued", [404, 500, "previous"])
def test_charts_come_under_either_count_of_months(mirror, old_plumes, january, unissued):
    mirror.january, mirror.unissued = january, unissued
    every = mirror.issues
    mirror.issues = every[:-1]
    said = update("plume")
    assert issues("plume")[-13:] == list(every[:-1])
    assert f"the issue of {months.label(every[-1])} should be out, but could not be had" in said
    mirror.issues = every
    assert update("plume") == f"IRI's model plume: added {months.label(every[-1])}."
    assert len(manifest.entries()) == 1 + len(every)
    plume = load("plume")["mean"]
    for issue in every:
        chart = plume.sel(issue=months.stamps(issue))
        np.testing.assert_allclose(chart, agency_files.plume(issue), atol=1e-6)


def test_cpcs_page_without_its_table_is_a_gap(mirror):
    pages = "/products/analysis_monitoring/enso/roni"
    mirror.official -= 1
    page = agency_files.cpc_page(mirror.official, strengths=True)
    mirror.files[f"{pages}/strengths/"] = page.encode()
    blank = b"<html><body><h1>NOAA CPC</h1><h2>Issued May 2026</h2></body></html>"
    mirror.files[f"{pages}/archives/?type=strengths&month=05&year=2026"] = blank
    assert "could not be had" in update("cpc_strengths")
    assert months.ordinal("2026-05") not in issues("cpc_strengths")
    assert issues("cpc_strengths")[-1] == issues("cpc")[-1] == mirror.official


@pytest.mark.parametrize(
    ("fault", "reason", "attempts"),
    [
        (404, "HTTP 404", 1),
        (500, "HTTP 500", 3),
        ("stall", "timed out", 3),
        ("trickle", "timed out", 3),
        ("truncate", "cut short", 3),
        ("truncate without a length", "cut short", 3),
        ("error page", "without a complete table", 1),
        (OLR, "too many redirects", 5),
    ],
)
def test_a_failing_source_loses_nothing_and_stops_no_other(
    mirror, synthetic_files, run, fault, reason, attempts
):
    ek.run_data_import(synthetic_files / "synthetic_olr")
    before = load("olr")
    mirror.faults[OLR] = [fault] * 10
    output = run("data", "update", "olr", "soi", "--timeout", 0.4, status=1)
    assert re.search(f"Failed: .*olr: .*{reason}", output)
    assert mirror.asked.count(OLR) == attempts
    xr.testing.assert_identical(load("olr"), before)
    assert "soi" in available()
    mirror.faults.clear()
    update("olr")
    assert load("olr").size > before.size


def test_a_passing_fault_is_retried(mirror):
    mirror.faults[SOI] = [503, "truncate"]
    assert "added" in update("soi")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda oni: agency_files.observed()["RONI.ascii.txt"].encode(), "not ONI"),
        (lambda oni: oni[: oni.rindex(b"\n", 0, -1) + 1], "ends in"),
        (lambda oni: re.sub(rb" +\w+ 195[0-2].*\n", b"", oni), "lacks 1950-01 to 1952-12"),
        (lambda oni: re.sub(rb" +\w+ 1997.*\n", b"", oni), "lacks 1997-01 to 1997-12"),
        (lambda oni: oni + b"  JJA 2162  27.00   0.50\n", "2162-07, which is in the future"),
    ],
    ids=["another file", "shorter", "early years", "a middle year", "future"],
)
def test_a_bad_file_is_refused_and_blocks_nothing(mirror, spoil, reason):
    good = mirror.files[ONI]
    update("oni")
    before = manifest.entries()
    mirror.files[ONI] = spoil(good)
    assert reason in failure("oni")
    assert manifest.entries() == before
    mirror.files[ONI] = with_first_value(good, -1.11)
    assert "1950-01 revised" in update("oni")
    assert load("oni")[0] == -1.11


def test_a_download_does_not_take_years_from_an_import_unless_that_is_withdrawn(
    mirror, synthetic_files, run
):
    ek.run_data_import(synthetic_files / "synthetic_oni.ascii.txt")
    mirror.files[ONI] = re.sub(rb" +\w+ 195\d.*\n", b"", mirror.files[ONI])
    run(*re.search("`ensokit (.*)`", failure("oni"))[1].split())
    update("oni")
    assert months.label(months.ordinal(load("oni")["time"].values[0])) == "1960-01"


@pytest.mark.parametrize("longer", [False, True])
def test_what_is_served_now_is_current(mirror, longer):
    whole = mirror.files[ONI]
    good = whole[: whole.rindex(b"\n", 0, -1) + 1]
    bad = with_first_value(whole if longer else good, 2.22)
    found = []
    for mirror.files[ONI] in (good, bad, good, bad, good):
        said = update("oni")
        found.append(load("oni"))
    assert [float(oni[0]) == 2.22 for oni in found] == [False, True, False, True, False]
    xr.testing.assert_identical(found[-1], found[0])
    assert "1950-01 revised" in said
    assert load("oni", vintage=found[1].attrs["vintage"])[0] == 2.22
    assert update("oni") == "Nothing new."


def test_a_row_from_the_future_in_an_older_store_blocks_nothing(mirror, home):
    update("oni")
    lines = (home / "manifest.jsonl").read_text()
    (entry,) = (entry for entry in manifest.entries() if entry.dataset == "oni")
    stuck = next(line for line in lines.splitlines() if entry.sha256 in line)
    stuck = stuck.replace(entry.sha256, "0" * 64).replace(f":{entry.last}", ":2162-07")
    (home / "manifest.jsonl").write_text(f"{lines}{stuck}\n")
    mirror.files[ONI] = with_first_value(mirror.files[ONI], -1.11)
    update("oni")
    assert load("oni")[0] == -1.11


@pytest.mark.parametrize("spoil", [os.remove, lambda path: path.write_text("1")])
def test_damaged_originals_are_mended(mirror, home, spoil):
    mirror.issues = mirror.issues[-3:]
    update("soi", "plume")
    before = {name: load(name) for name in ("soi", "plume")}
    for path in (home / "originals").iterdir():
        spoil(path)
    assert "Mended the stored" in update("soi", "plume")
    shutil.rmtree(home / "cache")
    for name, data in before.items():
        xr.testing.assert_identical(load(name), data)


def test_a_lost_original_that_is_served_no_more_gives_way_or_is_named(mirror, home):
    mirror.issues = mirror.issues[-2:]
    update("plume")
    shutil.rmtree(home / "originals")
    shutil.rmtree(home / "cache")
    mirror.issues = mirror.issues[-1:]
    newest = f"/figure4_plot/{months.year(mirror.newest)}/{mirror.newest % 12 + 1}"
    mirror.files[newest] = mirror.otherwise(newest) + b"\n"
    remedy = re.search("`ensokit data withdraw (.*)`", failure("plume"))[1]
    ek.run_data_withdraw(remedy)
    assert issues("plume") == [mirror.newest]
    update("plume")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"a": 1}', bytes(range(256)), "folder", "file"])
def test_any_content_of_the_cache_is_survived(mirror, home, content):
    update("soi")
    before = load("soi")
    for path in [*(home / "cache").iterdir(), home / "cache/requests.json"]:
        path.unlink(missing_ok=True)
        path.mkdir() if content in ("folder", "file") else path.write_bytes(content)
    if content == "file":
        shutil.rmtree(home / "cache")
        (home / "cache").touch()
    assert update("soi") == "Nothing new."
    xr.testing.assert_identical(load("soi"), before)


def test_the_cache_of_another_store_hides_nothing(mirror, home):
    update("soi", "olr")
    (home / "manifest.jsonl").unlink()
    assert cache.recall("requests", None)["validators"]
    assert "added" in update("soi")


def test_a_server_in_trouble_gets_few_retries_and_one_line(mirror):
    mirror.faults = {f"/figure4_plot/2010/{month}": [500] * 9 for month in range(13)}
    assert failure("plume") == "IRI's plume charts, 2010-01 to 2010-12: HTTP 500"
    assert len(mirror.asked) - len(set(mirror.asked)) <= 12
    assert issues("plume") == list(mirror.issues)


def test_the_report_updates_first_and_is_written_even_if_a_source_fails(
    mirror, monkeypatch, run, tmp_path
):
    monkeypatch.setattr("ensokit.store.update.wanted_sources", lambda *_: [SOURCES["soi"]])
    monkeypatch.setattr("ensokit.report.page.write_page", lambda *_, **__: "The page.")
    mirror.faults[SOI] = [404]
    said = run("report", "--update", "--out", tmp_path / "page.html", status=1)
    assert re.search("(?s)Failed: .*soi.*The page.*Wrote", said)


def test_an_archive_that_has_moved_is_a_failure(mirror):
    mirror.issues = []
    assert "no issue was found" in failure("plume")


def test_a_redirect_stays_on_the_mirror(mirror, serve):
    elsewhere = serve()
    mirror.files["/moved"] = mirror.files[SOI]
    mirror.faults[SOI] = [f"{elsewhere.url}/moved"]
    update("soi")
    assert (mirror.asked, elsewhere.asked) == ([SOI, "/moved"], [])


def test_without_a_network_it_says_so(home, run, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ENSOKIT_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        output = run("data", "update", status=1)
    assert "could not be reached" in output
    assert output.count("\n") == 1
    assert not home.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("file", ["originals", "manifest.jsonl"])
def test_a_kill_in_mid_write_loses_nothing_and_the_next_run_resumes(mirror, file):
    update("soi")
    die = (
        "import os, pathlib; rename = pathlib.Path.replace\n"
        f"pathlib.Path.replace = lambda a, b: os.kill(os.getpid(), 9) if {file!r} in b.parts "
        "else rename(a, b)\n"
    )
    killed = subprocess.run([sys.executable, "-c", die + RUN, "data", "update", *OBSERVED])
    assert killed.returncode == -signal.SIGKILL
    assert len([manifest.original(entry) for entry in manifest.entries()]) == 1
    update(*OBSERVED)
    assert len([manifest.original(entry) for entry in manifest.entries()]) == len(OBSERVED)


def test_two_updates_at_once_store_everything_once(mirror):
    runs = [
        subprocess.Popen([sys.executable, "-c", RUN, "data", "update", *OBSERVED, own])
        for own in ("dmi", "tna")
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(entry.dataset for entry in manifest.entries()) == sorted(
        [*OBSERVED, "dmi", "tna"]
    )
    assert all(manifest.original(entry) for entry in manifest.entries())


def test_the_real_files_download_as_they_import(mirror, shared, imported_store, monkeypatch):
    grid = "observed/gridded/ersstv5_sst.mnmean_201001-202008.nc"
    real = {
        ONI: "observed/cpc/oni_v6_toMJJ2026.ascii.txt",
        "/data/timeseries/month/data/dmi.had.long.data": "observed/psl/dmi.had.long.data",
        "/Datasets/noaa.ersst.v6/sst.mnmean.nc": grid,
        "/figure4_plot/2026/10": "issued/pages/iri_figure4_2026-10_ABRIDGED.svg",
    }
    mirror.files |= {path: (shared / name).read_bytes() for path, name in real.items()}
    mirror.issues = []
    names = ("dmi", "ersst_grid", "plume")
    assert "ONI: added 1950-01 to 2026-06 (ERSSTv6)" in update("oni", *names)
    downloaded = {name: load(name).load() for name in names}
    monkeypatch.setenv("ENSOKIT_HOME", str(imported_store))
    for name, data in downloaded.items():
        xr.testing.assert_allclose(data, load(name).reindex_like(data), rtol=0, atol=0.006)


@pytest.mark.parametrize(
    ("name", "path", "variable", "units"),
    [
        ("rain", "gpcp/precip.mon.mean.nc", "precip", "mm/day"),
        ("temperature", "gistemp/combined/1200km/air.2x2.1200.mon.anom.comb.nc", "air", "degC"),
    ],
)
def test_outcomes_come_when_asked_for(mirror, tmp_path, name, path, variable, units):
    cells = {"time": months.stamps(np.arange(120, 420)), "lat": [-2.0, 0.0], "lon": [1.0, 3.0]}
    values = np.random.default_rng(0).random((300, 2, 2))
    xr.DataArray(values, cells, name=variable, attrs={"units": units}).to_netcdf(tmp_path / "a.nc")
    mirror.files[f"/Datasets/{path}"] = (tmp_path / "a.nc").read_bytes()
    assert "added 1980-01 to 2004-12" in update(name)
    assert ek.enso_impacts(load(name), ek.oni(load("nino34_long")), season="JJA").n.max() == 25


def test_an_old_chart_that_stays_unreadable_becomes_a_gap(mirror, run):
    mirror.issues = range(mirror.newest - 26, mirror.newest + 1)
    old = mirror.issues[0]

    page = f"/figure4_plot/{months.year(old)}/{months.calendar_month(old)}"
    mirror.files[page] = b"<svg></svg>"
    said = f"IRI's plume charts, {months.label(old)}"
    assert f"Failed: {said}" in run("data", "update", "plume", status=1)
    assert f"gap, to be tried monthly: {said}" in run("data", "update", "plume")
    assert run("data", "update", "plume").strip() == "Nothing new."
    assert mirror.asked.count(page) == 2
