"""What users saved with a released version opens whole. `released/make.py` wrote these files."""

import inspect
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

RELEASED = Path(__file__).with_name("released")
SAVED = sorted(RELEASED.glob("*/*.nc"))
NOT_OF_ALL = "rank_histogram", "maps"  # these take an ensemble, and a grid
FIGURES = {
    "Benchmark": ["benchmark_figures"],
    "Correction": ["gain_figure"],
    "EvolutionStudy": ["evolution_figures"],
    "Fidelity": ["fidelity_figure"],
    "Hindcast": ["hindcast_figures"],
    "Impacts": ["impacts_figures"],
    "Outlook": [f"outlook_{name}" for name in ("fan", "strengths", "events", "analogues", "skill")],
    "TrajectoryEOFs": ["eof_curves"],
    "TrajectoryMaps": ["trajectory_map"],
    "Trigger": ["trigger_history"],
}


def needs_no_arguments(method):
    parameters = inspect.signature(method).parameters.values()
    return all(p.default is not p.empty for p in parameters)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_result_opens_whole(path, tmp_path):
    kind = getattr(ek, path.stem)
    result = kind.from_netcdf(path)
    assert result.summary()
    assert json.dumps(result.to_dict(), allow_nan=False)
    for name, _ in inspect.getmembers(kind, inspect.isfunction):
        method = getattr(result, name)
        if not name.startswith("_") and name not in NOT_OF_ALL and needs_no_arguments(method):
            method()
    for name in FIGURES.get(path.stem, []):
        assert getattr(ek.plot, name)(result)

    then = pd.read_csv(path.with_suffix(".csv"))
    if path.stem == "Benchmark":  # its intervals no longer widen with the number of entrants
        then = then.drop(columns=["low", "high"])
    now = pd.read_csv(io.StringIO(result.to_pandas().head(len(then)).to_csv(index=False)))
    pd.testing.assert_frame_equal(now[then.columns], then)

    result.to_netcdf(tmp_path / "again.nc")
    xr.testing.assert_identical(kind.from_netcdf(tmp_path / "again.nc").data, result.data)


@pytest.mark.parametrize("store", sorted(RELEASED.glob("*/store")), ids=lambda s: s.parent.name)
def test_a_store_opens_whole(store, home, run):
    shutil.copytree(store, home)
    oni = ek.load("oni")
    assert (oni.size, oni.attrs["dataset"], float(oni[0])) == (624, "ERSSTv5", 0.51)
    assert ek.load("oni", vintage="15f22a7e").equals(oni)
    iri = ek.load("iri", vintage="2999-01-01")["probability"]  # a day: the store alone
    assert iri.sizes["issue"] == 12
    assert iri.sel(issue="2008-01-01", lead=2).values == pytest.approx([0.953, 0.047, 0])
    assert "oni.txt" in run("data", "list", "oni")
