"""The published results of Tippett and L'Heureux (2020), from the data that they used."""

import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.evolution.eofs import by_calendar_month


@pytest.fixture(scope="module")
def sst(shared):
    return ek.read(shared / "observed/other/oisst_v2_nino34.nc").sel(time=slice("1982", "2019-06"))


@pytest.fixture(scope="module")
def study(sst):
    return ek.evolution_study(sst)


def months_where(flags):
    return list(np.flatnonzero(flags) + 1)


@pytest.mark.parametrize(
    ("mode", "start", "percent"), [(1, 12, 51), (1, 5, 90), (1, 6, 90), (2, 12, 44), (2, 5, 5)]
)
def test_variance_explained(study, mode, start, percent):
    assert round(100 * study.variance_fraction.sel(mode=mode, start_month=start).item()) == percent


def test_two_eofs_leave_four_to_six_percent(study):
    left = study.eofs.unexplained()
    assert (round(100 * left.min().item()), round(100 * left.max().item())) == (4, 6)
    assert left.idxmin() == 6
    assert study.eofs.residual(start_month=6).std() < 0.2


def test_number_of_segments(study):
    assert list(study.n) == [37] * 7 + [36] * 5


def test_january_and_december_correlate_only_when_adjacent(study):
    assert study.lag_correlation.sel(base_month=1, lag=11) == pytest.approx(-0.084, abs=5e-4)
    assert study.lag_correlation.sel(base_month=12, lag=1) == pytest.approx(0.99, abs=5e-3)


def test_signs(study):
    eof = by_calendar_month(study.eof)
    assert (eof.sel(mode=1, month=12) > 0).all()
    assert (eof.sel(mode=2, month=[5, 17]).sum("month") > 0).all()
    assert (study.eof.sel(mode=3, lead=[5, 6]).sum("lead") < 0).all()


def test_the_two_eofs_divide_the_23_months(study):
    shares = by_calendar_month(study.monthly_fraction)
    assert shares.sizes["month"] == 23
    assert round(shares.sel(mode=1, month=range(6, 17)).min().item(), 2) == 0.69
    assert shares.sel(mode=2, month=[1, 2, 3, 4, *range(18, 24)]).min() >= 0.76


def test_north_rule(study):
    assert months_where(study.degenerate.sel(mode=1)) == [1, 11, 12]
    assert months_where(~study.degenerate.isel(mode=[0, 1]).any("mode")) == [2, 3, *range(6, 11)]


def test_pcs_carry_the_state_from_one_segment_to_the_next(study):
    found = study.eofs.pc_correlation()
    assert found.sel(start_month=1, mode=1, later_mode=2) > 0.85
    assert found.sel(start_month=12, mode=2, later_mode=1) > 0.85
    assert abs(found.sel(start_month=5, mode=1, later_mode=2)) < 0.3


def test_ar2_is_better_from_may_to_july(study):
    assert months_where(study.autoregression(2).significant) == [5, 6, 7]


def test_june_noise_is_over_twice_the_mean(study):
    noise = study.autoregression(2).noise_variance
    assert noise.sel(month=6) > 2 * noise.mean()


@pytest.mark.parametrize("runs", [1000, 20_000])  # enough that the seed no longer decides
def test_ar1_is_rejected_in_winter_and_ar2_never(sst, runs):
    inside = ek.monte_carlo(sst, runs=runs).inside.sel(mode=1)
    assert months_where(~inside.sel(process="ar1")) == [1, 11, 12]
    assert inside.sel(process=["ar2", "ar2_constant"]).all()


def test_constant_noise_weakens_the_may_barrier(study):
    may = study.mean_lag_correlation.sel(base_month=5, lag=3)
    assert may.sel(process="ar2_constant") > may.sel(process="ar2") + 0.05
    third = study.mean_monthly_fraction.sel(start_month=5, mode=3, lead=0)
    assert third.sel(process="ar2_constant") < third.sel(process="ar2")


def test_modes_swap_for_december_starts_in_1945_to_1981(study):
    early = ek.trajectory_eofs(ek.load("nino34_long").sel(time=slice("1945", "1981")))
    then, now = (e.eof.sel(mode=[1, 2]) for e in (early, study))
    likeness = abs(xr.dot(then.sel(mode=1), now, dim="lead")) / np.sqrt((now**2).sum("lead"))
    assert months_where(likeness.idxmax("mode") == 2) == [12]
    residual = early.residual()
    assert round(residual.sel(time=slice("1945", "1947")).std().item(), 1) == 0.5
    assert round(residual.sel(time=slice("1948", "1981")).std().item(), 1) == 0.2


def test_western_warm_water_volume_leads_the_spring_tendency(sst, shared):
    volume = ek.read(shared / "observed/other/ninodata_nino_ml_to202605.csv", variable="wwv_w")
    change = sst.shift(time=-1) - sst
    # The paper has 0.72, from PMEL's record as it was before its source changed.
    assert xr.corr(change[change.time.dt.month == 3], volume) == pytest.approx(0.80, abs=0.01)
