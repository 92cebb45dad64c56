import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.grids.cluster import computing
from ensokit.impacts.outcomes import as_outcome
from ensokit.io.netcdf.mosaic import GridFile


@pytest.fixture
def daily(tmp_path, monkeypatch):
    """A file of many blocks, with a sea and a missing day, and its months by xarray."""
    monkeypatch.setattr("ensokit.grids.blocks.BLOCK_VALUES", 400)
    days = pd.date_range("2000-01-15", "2000-07-31")
    values = np.random.default_rng(0).gamma(1, 5, (days.size, 5, 6))
    values[:, 0] = values[40, 2, 2] = np.nan
    rain = xr.DataArray(values, {"time": days, "lat": range(5), "lon": range(6)}, name="rain")
    chunks = {"rain": {"chunksizes": (20, 5, 4)}}
    rain.assign_attrs(units="mm/day").to_netcdf(tmp_path / "rain.nc", encoding=chunks)
    months = rain.resample(time="MS").sum(skipna=False).values[:, 1:].reshape(7, -1)
    months[0] = np.nan
    return ek.read_outcome(tmp_path / "rain.nc"), months


@pytest.mark.parametrize("form", ["on disk", "loaded", "dask"])
def test_blocks_add_up_to_the_months(daily, form):
    rain, months = daily
    rain = {"on disk": lambda: rain, "loaded": rain.load, "dask": lambda: rain.chunk(time=50)}[
        form
    ]()
    kept, values = as_outcome(rain).held
    assert kept.tolist() == list(range(6, 30))
    np.testing.assert_allclose(values, months)


def test_on_a_cluster_the_client_reads_no_field(daily, monkeypatch):
    from distributed import LocalCluster

    rain, months = daily
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.setattr(GridFile, "read", None)  # in this process alone
        with computing(cluster.scheduler_address, None):
            np.testing.assert_allclose(as_outcome(rain).held[1], months)


def test_too_large_a_grid_is_refused_after_its_first_blocks(daily, monkeypatch):
    reads, read = [], GridFile.read
    monkeypatch.setattr(GridFile, "read", lambda *given: reads.append(given[1]) or read(*given))
    monkeypatch.setattr("ensokit.impacts.aggregation.MAX_VALUES", 10)
    with pytest.raises(ek.InputError, match="`region=`"):
        _ = as_outcome(daily[0]).held
    assert np.unique(np.concatenate(reads)).size < 130


def test_a_block_of_nothing_but_codes_is_sea_and_a_packed_zero_is_no_code(monkeypatch):
    monkeypatch.setattr("ensokit.grids.blocks.BLOCK_VALUES", 1)
    days = pd.date_range("2001-02-01", "2001-02-28")
    rain = xr.DataArray(np.tile([1e20, -1e-9], (28, 1)), {"time": days, "place": ["sea", "desert"]})
    kept, values = as_outcome(rain.assign_attrs(units="m/day")).held
    assert kept.tolist() == [1]
    assert values.item() == pytest.approx(0, abs=0.001)
