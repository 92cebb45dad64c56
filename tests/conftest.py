import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from stores import hide_the_agencies

import ensokit as ek

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
# The real files that do not say whose they are.
UNMARKED = {
    "cpc_strengths": "issued/2026/cpc_strengths_*.csv",
    "iri": "issued/*/*objective*.csv",
    "plume": "issued/2026/plume_*.csv",
    "oni_tenths": "observed/cpc/oni_v5_*.csv",
    "oisst_reynolds": "observed/other/oisst_v2_nino34.nc",
    "oras5": "observed/other/oras5_ten_indices.nc",
    "seas5": "ensembles/c3s_seas5_*.nc",
    "cfsv2": "ensembles/c3s_cfsv2_*.nc",
}

# As in the command: the matrices are small, so more threads only slow the workers down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real agency files that lies beside the checkout."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENSOKIT_HOME", str(tmp_path_factory.mktemp("empty") / "store"))
        patch.setenv("ENSOKIT_MIRROR", "http://127.0.0.1:9")
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store of this test's own."""
    monkeypatch.setenv("ENSOKIT_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def little_built_in(monkeypatch):
    """A built-in record without the agencies' indices and forecasts."""
    hide_the_agencies(monkeypatch)


@pytest.fixture(scope="session")
def synthetic_files(tmp_path_factory):
    """A folder of made-up files in the agencies' layouts; see support/agency_files.py."""
    from agency_files import write_all

    folder = tmp_path_factory.mktemp("agencies")
    write_all(folder)
    return folder


@pytest.fixture(scope="session")
def synthetic_store(synthetic_files, tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("synthetic") / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENSOKIT_HOME", str(folder))
        run("data", "import", synthetic_files)
    return folder


@pytest.fixture
def synthetic(synthetic_store, little_built_in, monkeypatch):
    """A store of `synthetic_files`, which end in spring 2022. Tests share it, and only read it."""
    monkeypatch.setenv("ENSOKIT_HOME", str(synthetic_store))
    return synthetic_store


@pytest.fixture(scope="session")
def imported_store(shared, tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("imported") / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENSOKIT_HOME", str(folder))
        run("data", "import", shared)
        for name, pattern in UNMARKED.items():
            run("data", "import", *sorted(shared.glob(pattern)), "--as", name)
    return folder


@pytest.fixture
def imported(imported_store, monkeypatch):
    """A store that holds all the real files. Tests share it, so they only read it."""
    monkeypatch.setenv("ENSOKIT_HOME", str(imported_store))
    return imported_store


@pytest.fixture(scope="session")
def gridded_store(shared, imported_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gridded") / "store"
    shutil.copytree(imported_store, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENSOKIT_HOME", str(folder))
        ek.run_data_import(shared.parent / "fields/ersstv5_1854-2020.nc")
    return folder


@pytest.fixture
def gridded(gridded_store, monkeypatch):
    """The same store with the long ERSST grid, on which the manual's skill is measured."""
    monkeypatch.setenv("ENSOKIT_HOME", str(gridded_store))
    return gridded_store


@pytest.fixture(scope="session")
def run():
    """Run a command, check its exit status and return what it printed."""
    from typer.testing import CliRunner

    from ensokit.cli.app import app

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture(scope="session")
def damage():
    """Cut, overwrite or insert at a few places of a text, as Hypothesis chooses."""
    scraps = st.sampled_from(
        [*',;\t\n "-./:#%(0é', "", "\n\n", "NaN", "-999", "1e999", "99999", "DJF", "Jan", "year"]
    )

    def apply(text, data):
        for _ in range(data.draw(st.integers(1, 4))):
            at = data.draw(st.integers(0, len(text)))
            lost = data.draw(st.sampled_from([0, 1, 2, 5, 20, len(text)]))
            text = text[:at] + data.draw(scraps) + text[at + lost :]
        return text

    return apply
