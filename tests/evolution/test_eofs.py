import numpy as np
import pandas as pd
import pytest
import xarray as xr
from eofs.standard import Eof
from hypothesis import given, settings
from hypothesis import strategies as st

import ensokit as ek
from ensokit.core import months
from ensokit.evolution.eofs import by_calendar_month
from ensokit.evolution.segments import decompose, segments

SST = ek.load("nino34_long").sel(time=slice("1979-03", "2019-06"))


def with_gap(series, *dates):
    return series.where(~series.time.isin(np.array(dates, "datetime64[s]")))


def test_scaling_of_a_case_worked_by_hand():
    found = decompose(np.array([[3.0, 4], [0, 0], [-3, -4]]), 1)
    np.testing.assert_allclose(found.eofs, [[3, 4]])
    np.testing.assert_allclose(found.pcs, [[1], [0], [-1]], atol=1e-12)


@given(st.integers(-24_000, 24_000), st.integers(0, 80), st.integers(1, 12), st.integers(1, 30))
def test_segments_are_all_those_that_start_in_the_month(first, size, start, length):
    time = np.arange(first, first + size)
    rows, starts = segments(time.astype(float), first, start, length)
    expected = [t for t in time if t % 12 + 1 == start and t + length <= first + size]
    assert list(starts) == expected
    np.testing.assert_array_equal(rows, starts[:, None] + np.arange(length))


@pytest.mark.parametrize(("start", "length"), [(1, 12), (6, 12), (12, 12), (3, 7), (6, 24)])
def test_agrees_with_the_eofs_package(start, length):
    ours = ek.trajectory_eofs(SST, length=length).data.sel(start_month=start)
    skip = (start - 3) % 12
    rows = np.array([SST.values[k : k + length] for k in range(skip, SST.size - length + 1, 12)])
    theirs = Eof(rows)
    patterns = theirs.eofs(eofscaling=2, neofs=3)
    signs = np.sign((patterns * ours["eof"].values).sum(1))
    np.testing.assert_allclose(ours["eof"], patterns * signs[:, None], atol=1e-9)
    pcs = theirs.pcs(pcscaling=1, npcs=3) * signs
    np.testing.assert_allclose(ours["pc"].dropna("year").T, pcs, atol=1e-9)
    np.testing.assert_allclose(ours["variance_fraction"], theirs.varianceFraction(3))
    half_width = 1.959964 * theirs.northTest(3) * np.sqrt(max(1, length / 12))
    np.testing.assert_allclose(ours["eigenvalue_high"] - ours["eigenvalue"], half_width)


@settings(max_examples=12)
@given(st.integers(-15, 15), st.integers(0, 99), st.integers(-1500, 3000))
def test_scale_seasonal_cycle_and_year_change_nothing(power, seed, years):
    cycle = np.random.default_rng(seed).normal(0, 20, 12)[SST.time.dt.month - 1]
    time = months.stamps(months.ordinals(SST.time.values) + 12 * years)
    changed = ((SST + cycle) * 10.0**power).assign_coords(time=time)
    before, after = ek.trajectory_eofs(SST), ek.trajectory_eofs(changed)
    np.testing.assert_allclose(after.eof / 10.0**power, before.eof, atol=1e-9)
    np.testing.assert_allclose(after.pc, before.pc, atol=1e-8)
    np.testing.assert_allclose(ek.lag_correlation(changed), ek.lag_correlation(SST), atol=1e-9)


@pytest.mark.parametrize("cut", range(1, 12))
def test_the_month_in_which_the_record_starts_matters_only_to_its_own_segments(cut):
    whole, later = ek.trajectory_eofs(SST), ek.trajectory_eofs(SST[cut:])
    lost = [(2 + k) % 12 + 1 for k in range(cut)]
    assert sorted(lost) == list(whole.start_month[whole.n != later.n])
    xr.testing.assert_allclose(*(e.eof.drop_sel(start_month=lost) for e in (whole, later)))


def test_all_modes_give_the_anomaly_back():
    eofs = ek.trajectory_eofs(SST, modes=12)
    for start in 1, 3, 12:
        anomaly = eofs.anomaly(start_month=start).dropna("time")
        assert anomaly.time.dt.month[0] == start
        xr.testing.assert_allclose(anomaly, ek.anomalies(SST.sel(time=anomaly.time)))
        assert abs(eofs.residual(start_month=start, modes=12)).max() < 1e-9
    np.testing.assert_allclose(eofs.monthly_fraction.sum("mode"), 1)


def test_residual_holds_the_unexplained_variance():
    eofs = ek.trajectory_eofs(SST)
    share = eofs.residual().var() / eofs.anomaly().var()
    assert share == pytest.approx(eofs.unexplained().sel(start_month=6).item())


def test_overlapping_segments_are_averaged():
    eofs = ek.trajectory_eofs(SST, length=24)
    june = eofs.data.sel(start_month=6, mode=[1, 2])
    parts = (june["pc"] * june["eof"]).sum("mode")
    expected = (parts.sel(year=1996, lead=18) + parts.sel(year=1997, lead=6)) / 2
    assert eofs.reconstruct().sel(time="1997-12").item() == pytest.approx(expected.item())


def test_projection_of_another_period():
    eofs = ek.trajectory_eofs(SST)
    one_year = eofs.project(SST.sel(time=slice("1997-06", "1998-05")))
    xr.testing.assert_allclose(*(p.sel(start_month=6, year=1997) for p in (one_year, eofs.pc)))
    assert one_year.count() == 3
    with pytest.raises(ek.InputError, match="absolute and anomaly"):
        eofs.project(ek.anomalies(SST))
    with pytest.raises(ek.InputError, match="as far apart as full values and anomalies"):
        eofs.project(ek.anomalies(SST).drop_attrs())


def test_correlations_agree_with_pandas_across_gaps():
    series = with_gap(SST, "1990-05", "2001-12")
    found, values = ek.lag_correlation(series, max_lag=30), series.to_series()
    for base, lag in (5, 0), (1, 4), (12, 30):
        expected = values[values.index.month == base].corr(values.shift(-lag))
        assert found.sel(base_month=base, lag=lag) == pytest.approx(expected)
    eofs = ek.trajectory_eofs(series)
    pc = eofs.pc.sel(start_month=2).T.to_pandas()
    found = eofs.pc_correlation().sel(start_month=2, mode=1, later_mode=2)
    assert found == pytest.approx(pc[1].corr(pc[2].shift(-1)))


def test_alignment_follows_the_calendar():
    eofs = ek.trajectory_eofs(SST)
    december = by_calendar_month(eofs.eof).sel(start_month=12)
    np.testing.assert_array_equal(december.sel(month=range(12, 24)), eofs.eof.sel(start_month=12))
    assert december.sel(month=range(1, 12)).isnull().all()


def test_a_gap_drops_only_its_segments_and_says_so():
    with pytest.warns(ek.DataNote, match=r"Missing months \(1990-05\)"):
        eofs = ek.trajectory_eofs(with_gap(SST, "1990-05"))
    assert (eofs.n == ek.trajectory_eofs(SST).n - 1).all()
    assert eofs.pc.sel(start_month=6, year=1989).isnull().all()
    assert eofs.pc.sel(start_month=6, year=1990).notnull().all()
    xr.testing.assert_equal(ek.trajectory_eofs(SST.drop_sel(time="1990-05")).eof, eofs.eof)


def test_each_point_of_a_grid_keeps_its_own_gaps():
    points = [SST, with_gap(-SST, "1990-05"), SST * np.nan, SST.where(SST.time.dt.year > 1995)]
    points += [SST * 0 + 1, SST.where(SST.time.dt.year > 2015)]
    values = np.stack(points, -1).reshape(-1, 2, 3)
    grid = xr.DataArray(values, {"time": SST.time, "lat": [0, 5]}, ("time", "lat", "lon"))
    with pytest.warns(ek.DataNote) as notes:
        eofs = ek.trajectory_eofs(grid)
    assert [str(n.message).split(":")[0] for n in notes] == [
        "No result for 1 series (lat 5 lon 2)",
        "No result for 1 series (lat 5 lon 1)",
        "Missing months (1990-05) in lat 0 lon 1",
    ]
    assert eofs.usable.values.tolist() == [[True, True, False], [True, False, False]]
    lagged = ek.lag_correlation(grid)
    for k in 0, 1, 3:
        alone, place = ek.trajectory_eofs(points[k]), divmod(k, 3)
        np.testing.assert_allclose(eofs.eof[place], alone.eof)
        np.testing.assert_allclose(eofs.pc_correlation()[place], alone.pc_correlation())
        np.testing.assert_allclose(
            eofs.residual()[place].dropna("time"), alone.residual().dropna("time")
        )
        np.testing.assert_allclose(lagged[place], ek.lag_correlation(points[k]))
    assert len(eofs.to_pandas()) == 3 * 12 * 3


def test_pandas_dask_and_model_calendars():
    expected = ek.trajectory_eofs(SST).eof.values
    days_360 = xr.date_range("0001-03-16", periods=SST.size, freq="30D", calendar="360_day")
    for series in SST.to_series()[::-1], SST.chunk(time=50), SST.assign_coords(time=days_360):
        np.testing.assert_allclose(ek.trajectory_eofs(series).eof, expected)


@pytest.mark.parametrize("analyse", [ek.trajectory_eofs, ek.lag_correlation, ek.evolution_study])
@pytest.mark.parametrize(
    ("series", "message"),
    [
        (SST[:60], "too short"),
        (SST[:1], "too short"),
        (SST.where(SST.time.dt.month != 4), "too short"),
        (SST * 0 + 26.1, "constant"),
        (SST * 0 + np.sin(SST.time.dt.month), "same every year"),
        (SST * np.nan, "every value is missing"),
        (xr.concat([SST, SST[-1:]], "time"), "repeated months"),
        (SST.expand_dims(mode=2), "rename"),
        (SST.values, "not a series"),
        (pd.Series([1.0, 2.0]), "not a date"),
    ],
)
def test_bad_input(analyse, series, message):
    with pytest.raises(ek.InputError, match=message):
        analyse(series)


def test_bad_options():
    eofs = ek.trajectory_eofs(SST)
    for call in (
        lambda: ek.trajectory_eofs(SST, modes=13),
        lambda: ek.trajectory_eofs(SST, length=1),
        lambda: ek.lag_correlation(SST, max_lag=-1),
        lambda: eofs.reconstruct(modes=4),
        lambda: eofs.anomaly(start_month=0),
    ):
        with pytest.raises(ek.InputError, match="must"):
            call()


def test_anomalies_on_another_base_are_not_projected():
    early, late = (ek.anomalies(SST, base=base) for base in ("1982:1991", "2001:2010"))
    with pytest.raises(ek.InputError, match="base_period"):
        ek.trajectory_eofs(early).project(late)
