import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ensokit as ek
from ensokit.indices.smoothness import is_smoothed, stated_averaging


@pytest.fixture(scope="module")
def sst():
    return ek.load("nino34_long")


@pytest.mark.parametrize("decimals", [1, 2])
def test_no_stretch_of_months_is_refuted_and_long_stretches_of_seasons_are(sst, decimals):
    monthly = ek.anomalies(sst)

    def share_refuted(series, months):
        stretches = sliding_window_view(series.values.round(decimals), months)[::5]
        return np.mean([is_smoothed(stretch) for stretch in stretches])

    for months, share in ((48, 0.4), (120, 0.8), (360, 1)):
        assert share_refuted(monthly, months) == 0
        assert share_refuted(ek.seasonal_mean(monthly), months) >= share


def test_short_gappy_constant_erratic_and_merely_slow_series_show_nothing():
    noise, month = np.random.default_rng(0).standard_normal(240), np.arange(240)
    yearly = np.where(month % 12, np.nan, noise)
    wave = 2 * np.sin(month / 7)
    for values in (noise[:1], noise[:20], yearly, np.ones(240), noise, wave, wave + noise / 50):
        assert not is_smoothed(values)


@pytest.mark.parametrize("prepare", [ek.anomalies, lambda sst: sst])
@pytest.mark.parametrize("average", [ek.oni, ek.seasonal_mean, stated_averaging])
def test_a_rolling_mean_refutes_the_label_that_it_kept(sst, prepare, average):
    smoothed = prepare(sst).rolling(time=3, center=True).mean()
    assert smoothed.attrs["averaging"] == 1
    with pytest.raises(ek.InputError, match=r"running mean.*`averaging=3`"):
        average(smoothed)


def test_smoothed_columns_of_a_table_are_refuted(sst):
    anomaly = ek.anomalies(sst).to_series()
    with pytest.raises(ek.InputError, match="running mean"):
        ek.oni(pd.DataFrame({"a": anomaly, "b": -anomaly}).rolling(3, center=True).mean())


def test_values_never_supply_the_averaging(sst):
    seasons = ek.oni(sst).drop_attrs().rename(None)
    for series in (seasons, sst.drop_attrs()):
        with pytest.raises(ek.InputError, match="`averaging=1` or `averaging=3`"):
            stated_averaging(series)
    with pytest.raises(ek.InputError, match="running mean"):
        ek.oni(seasons)
    np.testing.assert_array_equal(ek.oni(seasons.assign_attrs(averaging=3)), seasons)
