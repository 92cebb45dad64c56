from itertools import groupby

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from ensokit.core.errors import DataNote, InputError
from ensokit.core.text import with_month_labels
from ensokit.indices.episodes import classify, episode_signs, episodes


def seasons(values, start="1950-01"):
    return pd.Series(values, pd.period_range(start, periods=len(values), freq="M"), float)


def test_all_900_published_labels(shared):
    table = pd.read_csv(shared / "observed/cpc/oni_v5_published_table.csv")
    index = seasons(table["oni"].to_numpy())
    labels = pd.Series("none", index.index)
    for phase, first, last in episodes(index)[["phase", "first", "last"]].to_numpy():
        labels[first:last] = phase
    assert len(table) == 900
    assert labels.tolist() == table["episode"].tolist()


@given(st.lists(st.sampled_from([-0.9, -0.5, -0.4, 0.44, 0.45, 0.5, 2, 2, np.nan]), max_size=40))
def test_the_rule_equals_a_plain_loop(values):
    runs = [(k, len(list(r))) for k, r in groupby((v >= 0.45) - (v <= -0.45) for v in values)]
    assert episode_signs(values).tolist() == [k * (n >= 5) for k, n in runs for _ in range(n)]


def test_an_episode_has_its_peak_and_may_be_ongoing():
    found = episodes(seasons([0, -0.5, -0.7, -1.26, -0.6, -0.5, 0.5, 0.6, 0.7, 0.8, 0.9]))
    assert with_month_labels(found).to_numpy().tolist() == [
        ["la_nina", "1950-02", "1950-06", -1.3, "1950-04", 5, False, 1, 0],
        ["el_nino", "1950-07", "1950-11", 0.9, "1950-11", 5, True, 2, 0],
    ]


def test_four_seasons_or_a_gap_make_no_episode():
    assert episodes(seasons([1, 1, 1, 1, 0, 1, 1, 1, np.nan, 1, 1, 1])).empty


def test_thresholds_and_ties():
    values = [-0.5, -0.4, 0.4, 0.5, 0.45, np.mean([0.6, 0.7, 0.2]), np.nan]
    with pytest.warns(DataNote, match="rounded away from zero"):
        found = classify(seasons(values)).values.tolist()
    assert found == ["la_nina", "neutral", "neutral", "el_nino", "el_nino", "el_nino", ""]


def test_full_values_and_monthly_values_are_refused():
    with pytest.raises(InputError, match="anomalies"):
        episodes(seasons([27] * 12))
    monthly = seasons([1] * 12)
    monthly.attrs["averaging"] = 1
    with pytest.raises(InputError, match="three-month"):
        episodes(monthly)


def test_unlabelled_values_that_no_index_could_have_are_refused():
    with pytest.raises(InputError, match="no SST index could have"):
        episodes(seasons([9.4, 14.8, 0.2, 8.6, -7.4, -2.3, 1.6, -5.0, 21.4]))


def test_a_positive_soi_is_not_called_el_nino():
    soi = pd.Series(1.0, pd.period_range("2021-06", periods=9, freq="M"))
    soi.attrs["index"] = "soi"
    with pytest.raises(InputError, match="not SOI"):
        episodes(soi)


def test_the_la_nina_of_2020_to_2023_is_one_event_of_three_winters(shared):
    table = pd.read_csv(shared / "observed/cpc/oni_v5_published_table.csv")
    found = episodes(seasons(table["oni"].to_numpy())).query("first >= '2010'")
    events = found.query("phase == 'la_nina'").groupby("event")
    assert events["first"].min().dt.year.tolist() == [2010, 2016, 2020]
    assert events["winters"].first().tolist() == [2, 2, 3]


def test_a_neutral_winter_or_the_other_phase_parts_two_events():
    winter, neutral = [0] * 7 + [-1] * 5, [0] * 12
    warm_between = [1] * 5 + winter[5:]
    found = episodes(seasons(winter + winter + neutral + winter + warm_between))
    assert found["event"].tolist() == [1, 1, 2, 3, 4]
    assert found["winters"].tolist() == [2, 2, 1, 0, 1]


def test_further_dimensions_give_what_each_series_gives_alone():
    steps = np.random.default_rng(0).normal(size=(2, 409, 3))
    coords = {"model": ["a", "b"], "time": pd.date_range("1900", periods=409, freq="MS")}
    runs = xr.DataArray(3 * steps, coords, ["model", "time", "member"]).rolling(time=9).mean()
    runs[0, 200:] = np.nan
    runs[0, 190:200] = -1
    runs[1, :, 0] = 0
    found = episodes(runs)
    assert found.query("model == 'a'")["ongoing"].sum() == 3
    assert found.groupby(["model", "member"]).ngroups == 5
    for (model, member), rows in found.groupby(["model", "member"]):
        alone = episodes(runs.sel(model=model, member=member))
        pd.testing.assert_frame_equal(rows.iloc[:, 2:].reset_index(drop=True), alone)
