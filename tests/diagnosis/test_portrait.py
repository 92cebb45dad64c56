"""The standard measures, on simulations whose answers are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import ensokit as ek
from ensokit.core import months
from ensokit.diagnosis.portrait import portrait

SST = ek.load("nino34_long").sel(time=slice("1950", "2020"))
FIT = ek.fit_autoregression(SST, order=6)


def as_runs(*series):
    time = months.stamps(np.arange(np.shape(series)[-1]))
    dims = ("model", "member", "time") if np.ndim(series) == 3 else ("model", "time")
    return xr.DataArray(np.array(series), {"model": range(len(series)), "time": time}, dims)


def measured(series):
    runs = as_runs(series)
    return portrait(runs, runs).set_index("measure")


def winters(*peaks):
    """A year from January for each peak, and events that last from July to the next March."""
    values = np.repeat(peaks, 12) * np.tile([1] * 9 + [0] * 3, len(peaks))
    return np.concatenate([np.zeros(6), values, np.zeros(6)])


@pytest.fixture(scope="module")
def long_run():
    return measured(FIT.simulate("1001:5000").values[0])["value"]


@pytest.mark.parametrize("years", [2.2, 4.3, 6.1])
def test_a_wave_under_a_trend_and_a_seasonal_cycle(years):
    time = np.arange(3600) / 12
    wave = 2 * np.sin(2 * np.pi * time / years)
    found = measured(27 + wave + np.cos(2 * np.pi * time) + time / 100)["value"]
    expected = {"amplitude": 2**0.5, "skewness": 0, "period": years, "locking": 1, "barrier": 0}
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=0.03)


def test_amplitude_and_skewness_are_of_the_residuals_of_a_regression():
    time = np.arange(SST.size)
    design = np.column_stack([np.eye(12)[time % 12], time])
    anomaly = SST.values - design @ np.linalg.lstsq(design, SST.values)[0]
    found = measured(SST.values)["value"]
    assert found["amplitude"] == pytest.approx(anomaly.std())
    assert found["skewness"] == pytest.approx(stats.skew(anomaly))


def test_locking_and_barrier_are_those_of_the_autoregression(long_run):
    covariance, correlation = FIT.covariance().values, FIT.lag_correlation().values

    def season_variance(first):
        return sum(covariance[(first + min(i, j)) % 12, abs(i - j)] for i, j in np.ndindex(3, 3))

    locking = np.sqrt(season_variance(10) / season_variance(2))
    assert long_run["locking"] == pytest.approx(locking, abs=0.05)
    assert long_run["barrier"] == pytest.approx(correlation[7, 6] - correlation[1, 6], abs=0.05)


@pytest.mark.parametrize("amplitude", [0.1, 2])
def test_events_are_counted_whatever_the_amplitude(amplitude):
    """Two single La Niñas and a double one in every twelve years; smoothing adds no month."""
    cycle = [1, -1, 0, 1, -1, 0, 1, 0, 1, -1, -1, 0]
    found = measured(amplitude * winters(*cycle * 10))
    assert found.loc["multi_year", "value"] == pytest.approx(1 / 3)
    assert found.loc[["el_nino_length", "la_nina_length"], "value"].tolist() == [9, 9]
    wilson = stats.binomtest(10, 30).proportion_ci(method="wilson")
    assert found.loc["multi_year", ["low", "high"]].tolist() == pytest.approx(list(wilson))


def test_an_event_that_a_gap_cuts_short_is_left_out():
    series = winters(*[1, -1] * 15)
    series[12 * 4 + 14] = np.nan
    assert measured(series).loc["el_nino_length", "value"] == 9


def test_members_are_pooled():
    members = FIT.simulate("1001:1050", runs=4).values
    each, pooled = [measured(member) for member in members], measured(members)
    variance = np.mean([one.loc["amplitude", "value"] ** 2 for one in each])
    assert pooled.loc["amplitude", "value"] == pytest.approx(np.sqrt(variance))
    width = np.mean([one["high"] - one["low"] for one in each], 0)
    assert (pooled["high"] - pooled["low"] < width).all()


def test_the_ranges_cover_the_truth(long_run):
    runs = as_runs(*FIT.simulate("1001:1075", runs=200, seed=1).values)
    table = portrait(runs, runs[:1])
    truth = table["measure"].map(long_run)
    covered = ((table["low"] <= truth) & (truth <= table["high"])).groupby(table["measure"]).mean()
    assert covered.min() > 0.87
    assert 0.93 < covered.mean() < 0.98


def test_a_diagnosis_names_each_models_fault(tmp_path):
    runs = xr.concat([SST, 27 + 2 * (SST - 27), 54 - SST], "model")
    runs = runs.assign_coords(model=["same", "loud", "mirrored"])
    result = ek.diagnose(runs, SST, resamples=100)
    clear = result.portrait().query("verdict != 'unclear'").set_index(["model", "measure"])
    assert clear.loc["loud", "verdict"].to_dict() == {"amplitude": "higher"}
    assert clear.loc[("mirrored", "skewness"), "verdict"] == "lower"
    assert "same" not in clear.index
    assert result.findings()["furthest"].startswith("loud has too strong an ENSO (1.7")
    drawn = ek.plot.portrait_figure(result)[0].lines[-1]
    assert drawn.get_xydata().tolist() == [[clear.loc[("loud", "amplitude"), "value"], 2]]
    result.to_netcdf(tmp_path / "fidelity.nc")
    saved = ek.Fidelity.from_netcdf(tmp_path / "fidelity.nc")
    pd.testing.assert_frame_equal(saved.portrait(), result.portrait())


def test_the_portrait_is_of_the_chosen_years_and_of_months_or_seasons():
    early = SST.sel(time=slice(None, "1985"))
    chosen = ek.diagnose(SST, early, issues=":1985", resamples=100).portrait()
    np.testing.assert_allclose(chosen["value"], chosen["observed"])
    seasons = ek.diagnose(ek.seasonal_mean(early), early, resamples=100).portrait()
    assert seasons["value"][3] == pytest.approx(chosen["value"][3], abs=0.01)  # the locking


@pytest.mark.parametrize("run", [SST[:144], 0 * SST + 27], ids=["short", "constant"])
def test_too_little_is_not_judged(run):
    result = ek.diagnose(run, SST, resamples=100)
    assert set(result.portrait()["verdict"]) == {"unclear"}
    assert "no clear fault" not in result.findings()["faults"]
    assert ek.plot.portrait_figure(result)


def test_a_standardised_run_has_no_amplitude_or_locking():
    run = ek.anomalies(SST).assign_attrs(quantity="standardised", units="1")
    result = ek.diagnose(run, SST, resamples=100)
    assert not {"amplitude", "locking"} & set(result.portrait()["measure"])
    assert len(ek.plot.portrait_figure(result)) == 6
