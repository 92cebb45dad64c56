import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import ensokit as ek
from ensokit.impacts.climate import Climate
from ensokit.impacts.record import Record
from ensokit.impacts.relation import discoveries, links, relation
from ensokit.impacts.seasons import Season
from ensokit.impacts.track_record import odds_by_phase

YEARS = np.arange(1950, 2020)
COUNTS = st.lists(st.sampled_from([0, 0, 1, 2, 5, np.nan]), min_size=5, max_size=30)


def related(values, index, detrend=False):
    record = Record(Season("DJF", 2, 3, -1), YEARS, index, values, values)
    return relation(record, detrend=detrend)


def test_against_scipy_with_gaps_and_a_trend(yearly, winters):
    values = yearly(0.5).values.T + 0.05 * (YEARS - 1985)
    values[0, [3, 40, 69]] = np.nan
    kept = ~np.isnan(values[0])
    line = np.polyval(np.polyfit(YEARS[kept], values[0, kept], 1), YEARS[kept])
    expected = stats.linregress(winters[kept], values[0, kept] - line)
    found = related(values, winters, detrend=True).isel(place=0)
    assert found["correlation"] == pytest.approx(expected.rvalue)
    assert found["slope"] == pytest.approx(expected.slope)


def test_the_link_is_tested_on_ranks(yearly, winters):
    values = np.exp(2 * yearly(0.4).values.T)
    scores = stats.norm.ppf(stats.rankdata(values[0]) / 71)
    expected, found = stats.pearsonr(winters, scores), related(values, winters).isel(place=0)
    assert found["rank_correlation"] == pytest.approx(expected.statistic)
    assert expected.pvalue * (1 - 1e-9) <= found["p_value"] < 2 * expected.pvalue


def test_a_field_has_no_link_unless_it_passes_as_a_whole():
    assert not links(np.array([[0.04], [0.9]])).any()
    assert links(np.array([[0.02], [0.09]])).all()


def test_growth_is_removed_as_a_ratio(yearly, winters):
    logs = 0.2 * yearly(-0.6).values.T + 0.03 * (YEARS - 1950)
    found = related(np.exp(logs), winters, detrend=True).isel(place=0)
    assert found["grows"]
    assert found["correlation"] == pytest.approx(
        stats.pearsonr(signal.detrend(logs[0]), winters)[0]
    )


def test_intervals_allow_for_persistence():
    rng = np.random.default_rng(0)
    index, *values = signal.lfilter([1], [1, -0.7], rng.normal(size=(2001, 100)))[:, 30:]
    found = related(np.array(values), index)
    naive = stats.pearsonr(values, index[None], axis=1).pvalue
    assert (naive < 0.05).mean() > 0.15
    assert (found["p_value"] < 0.05).mean() < 0.09
    for name in ("correlation", "slope"):
        excludes_zero = found[f"{name}_low"] * found[f"{name}_high"] > 0
        assert excludes_zero.mean() < 0.09


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_discoveries_are_scipys(p):
    expected = stats.false_discovery_control(p) <= 0.1003
    assert discoveries(np.array([*p, np.nan]), 0.1003).tolist() == [*expected, False]


@given(COUNTS.filter(lambda values: len({v for v in values if v == v}) > 2))
def test_scores_and_terciles_with_ties_and_gaps(values):
    climate, values = Climate(np.array([values], float)), np.array(values, float)
    ranks = stats.rankdata(values, nan_policy="omit")
    expected = stats.norm.ppf(ranks / (climate.n + 1))
    np.testing.assert_allclose(climate.scores()[0], expected)
    assert climate.edges[0, 0] == pytest.approx(np.nanquantile(values, 1 / 3))


def test_a_positive_outcome_never_reaches_zero_and_scores_undo_values():
    climate = Climate(np.random.default_rng(0).gamma(2, 50, (1, 60)), nears_zero=True)
    for score in (-6.0, -3.0, 4.0):
        value = climate.value_of(np.array([[score]]))
        assert value > 0
        assert climate.score_of(value).item() == pytest.approx(score, abs=0.3)


def test_counting_follows_the_hypergeometric_test(yearly, winters):
    climate = Climate(yearly(0.25, places=60).values.T)
    classes, warm = climate.classify(climate.values), ek.ENSO.classify(winters) == 2
    for place, odds in zip(classes, odds_by_phase(climate, winters), strict=True):
        counts = np.bincount(place[warm], minlength=3)
        tails = stats.hypergeom.sf(counts - 1, place.size, np.bincount(place), warm.sum())
        passes = tails[::2].min() < 0.1
        assert odds[2] == pytest.approx((counts + 1 / 3) / (warm.sum() + 1) if passes else 1 / 3)


def test_a_place_that_never_changes_is_not_judged(yearly, oni):
    values = yearly(0.7, places=3)
    values[:, 1], values[10:, 2] = 4.2, np.nan
    table = ek.enso_impacts(values, oni, season="DJF", test_years="2019").to_pandas()
    assert table["significant"].tolist() == [True, False, False]
    assert table["p_value"].isna().tolist() == [False, True, True]
