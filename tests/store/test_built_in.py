"""The built-in record, and how it lies beneath the user's store."""

import shutil
from dataclasses import astuple

import agency_files
import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.benchmark.tracks import TRACKS
from ensokit.core import months
from ensokit.core.saving import checksum
from ensokit.store import builtin
from ensokit.workflows.benchmark import track_checksum, track_data

pytestmark = pytest.mark.usefixtures("home")


def store(tmp_path, text, **options):
    (tmp_path / "file.txt").write_text(text, "utf-8")
    return ek.run_data_import(tmp_path / "file.txt", **options)


def test_every_part_is_as_described_and_the_whole_is_small():
    for name, part in builtin.parts().items():
        assert all(astuple(part)[:2] + astuple(part)[3:6])
        assert checksum(builtin.RECORD / f"{name}.nc") == part.sha256
    assert sum(file.stat().st_size for file in builtin.RECORD.iterdir()) < 5.5e6


@pytest.mark.parametrize("name", ["oni", "wwv", "soi", "cpc", "cpc_strengths", "iri", "plume"])
def test_it_holds_what_a_store_of_the_agencies_files_holds(name, imported_store, monkeypatch):
    built_in = ek.load(name)
    monkeypatch.setenv("ENSOKIT_HOME", str(imported_store))
    xr.testing.assert_allclose(built_in, ek.load(name, vintage="2999-01-01"))


def test_the_study_of_the_forecasts_needs_no_file(run):
    found = ek.run_verify("cpc", "iri", obs="oni_tenths", issues="2013-08:2025-04").skill()
    assert found["n"].tolist() == [1126, 1126]
    assert found["rpss"].round(2).tolist() == [0.50, 0.54]


def test_an_older_stored_record_outranks_it_and_is_not_continued(tmp_path):
    store(tmp_path, agency_files.observed()["oni.ascii.txt"])
    oni = ek.load("oni")
    assert oni.attrs["source"] == "file.txt"
    assert months.label(months.ordinal(oni["time"].values[-1])) == "2022-03"


def test_built_in_issues_fill_only_the_gaps_and_a_day_leaves_them_out(tmp_path):
    before = ek.load("iri")["probability"]
    store(tmp_path, "issue,season,la_nina,neutral,el_nino\n2018-02,FMA,10,60,30\n", as_="iri")
    after = ek.load("iri")["probability"]
    np.testing.assert_allclose(after.sel(issue="2018-02-01", lead=1), [0.1, 0.6, 0.3])
    others = before["issue"] != np.datetime64("2018-02-01")
    np.testing.assert_allclose(after.sel(lead=before["lead"])[others], before[others])
    assert ek.load("iri", vintage="2999-01-01").sizes["issue"] == 1
    with pytest.raises(ek.InputError, match="not in the store of 2999-01-01"):
        ek.load("oni", vintage="2999-01-01")


def test_percentiles_give_a_mean_and_a_width(tmp_path):
    issue = months.ordinal("2020-06")
    store(tmp_path, agency_files.percentile_page(issue))
    found = ek.load("cpc_percentiles").sel(issue="2020-06-01")
    expected = agency_files.record()["roni"][issue + agency_files.LEADS]
    np.testing.assert_allclose(found["mean"].dropna("lead"), expected, atol=0.01)
    np.testing.assert_allclose(found["sd"].dropna("lead"), 0.4, atol=0.01)
    assert found["target_index"].item() == "roni"


@pytest.mark.parametrize("lost", range(1, 14))
def test_a_file_cut_inside_its_last_number_is_refused(shared, tmp_path, lost):
    whole = (shared / "observed/other/wwv_to202609.dat").read_text().rstrip()
    with pytest.raises(ek.InputError):
        store(tmp_path, whole[:-lost], as_="wwv")
    assert ek.load("wwv").attrs["source"] == "built-in wwv"


@pytest.mark.parametrize(("track", "mark"), [("builtin", "3ab557c9"), ("index", "03e6c7c8")])
def test_the_tracks_keep_their_checksums(track, mark):
    assert track_checksum(*track_data(TRACKS[track]), TRACKS[track]) == mark


def test_a_first_update_gives_the_outlook_of_a_store_that_imported_everything(
    serve, shared, imported_store, tmp_path, monkeypatch
):
    indices, enso = "/data/indices", "/products/analysis_monitoring/enso"
    served = {
        f"{indices}/oni.ascii.txt": "observed/cpc/oni_v6_toMJJ2026.ascii.txt",
        f"{indices}/RONI.ascii.txt": "observed/cpc/RONI_v6_toMJJ2026.ascii.txt",
        f"{indices}/detrend.nino34.ascii.txt": "../captures/detrend.nino34_v6_to202609_RETYPED.txt",
        f"{indices}/Rnino34.ascii.txt": "observed/cpc/Rnino34_v6_to202608.ascii.txt",
        f"{indices}/ersst5.nino.mth.91-20.ascii": "observed/cpc/ersst5.nino.mth.91-20.ascii",
        f"{indices}/sstoi.indices": "observed/cpc/sstoi.indices_v2.1_to202603",
        f"{indices}/wksst9120.for": "observed/cpc/wksst9120.for",
        f"{indices}/soi": "observed/cpc/soi",
        "/tao/wwv/data/wwv.dat": "observed/other/wwv_to202609.dat",
        "/data/correlation/tna.data": "observed/psl/tna.data",
        "/data/timeseries/month/data/dmi.had.long.data": "observed/psl/dmi.had.long.data",
        f"{enso}/roni/probabilities/": "issued/pages/cpc_roni_probabilities_2026-08.html",
        "/figure4_plot/2026/10": "issued/pages/iri_figure4_2026-10_ABRIDGED.svg",
    }
    server = serve()
    server.files = {path: (shared / file).read_bytes() for path, file in served.items()}
    server.otherwise = lambda path: 404
    monkeypatch.setenv("ENSOKIT_MIRROR", server.url)
    ek.run_data_update()
    updated = ek.best_outlook(issue="2026-10")
    assert ek.load("nino34").attrs["source"] == "detrend.nino34.ascii.txt"
    assert not [path for path in server.asked if "/2015/" in path or "quick-look" in path]

    monkeypatch.setenv("ENSOKIT_HOME", str(shutil.copytree(imported_store, tmp_path / "all")))
    ek.run_data_import(*(shared / file for file in served.values()))
    imported = ek.best_outlook(issue="2026-10")
    assert updated.settings.model == imported.settings.model == "consolidated"
    for name in ("mean", "sd", "probability"):
        np.testing.assert_allclose(updated.data[name], imported.data[name], atol=1e-6)


def test_the_modes_need_no_stored_grid():
    modes = ek.run_index(kind="modes").to_pandas().set_index("time")
    assert modes.loc["1997-11", "iod"].item() > 1  # the strong dipole of that year
    assert modes["sasd"].notna().all()


def test_a_stored_record_of_months_does_not_displace_oni(shared):
    ek.run_data_import(shared / "observed/cpc/sstoi.indices_v2.1_to202603")
    oni = ek.load("oni")
    assert oni.attrs["source"] == "built-in oni"
    assert ek.load("oni", vintage=oni.attrs["vintage"]).equals(oni)


def test_iris_database_does_not_undo_the_known_repairs(shared):
    repaired = ek.load("iri")["probability"]
    ek.run_data_import(*shared.glob("issued/*/enso_iri_prob.json"))
    assert ek.load("iri").attrs["source"].startswith("enso_iri_prob.json")
    xr.testing.assert_allclose(ek.load("iri")["probability"], repaired)
