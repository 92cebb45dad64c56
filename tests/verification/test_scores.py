import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st

import ensokit as ek

NAN = np.nan


@pytest.mark.parametrize(
    ("probability", "expected"),
    [([1, 0, 0], 1), ([20, 30, 50], 0.145), ([0.2, 0.3, 0.5], 0.145), ([33, 33, 33], 5 / 18)],
)
def test_rps_when_el_nino_is_observed(probability, expected):
    assert ek.rps(probability, 2) == pytest.approx(expected)


@pytest.mark.parametrize(
    "row", [[0.2, 0.2, 0.2], [0.5, NAN, 0.5], [-0.2, 0.7, 0.5], [np.inf, 0, 0]]
)
@pytest.mark.parametrize("score", [ek.rps, ek.log_score])
def test_what_is_no_probability_is_refused_by_row(row, score):
    rows = np.full((50_000, 3), 1 / 3)
    rows[40_000] = row
    with pytest.raises(ek.InputError, match="row 40000"):
        score(rows, 1)


def test_missing_cases_are_nan():
    rows = [[0, 0, 1], [0, 0, 1], [NAN] * 3]
    np.testing.assert_array_equal(ek.rps(rows, [2, -1, 2]), [0, NAN, NAN])
    np.testing.assert_array_equal(ek.rps(rows, [2, NAN, 2]), [0, NAN, NAN])


@pytest.mark.parametrize("outcome", [3, -2, 0.7, "el_nino"])
def test_outcomes_must_be_positions_of_categories(outcome):
    with pytest.raises(ek.InputError, match="outcomes"):
        ek.rps([0.2, 0.3, 0.5], outcome)


@pytest.mark.parametrize("size", [2, 3, 9])
def test_rps_agrees_with_scoringrules(size):
    rng = np.random.default_rng(0)
    cases = 800_000 if size == 3 else 1000  # enough to be shared among threads
    probability, outcome = rng.dirichlet(np.ones(size), cases), rng.integers(size, size=cases)
    expected = scoringrules.rps_score(outcome + 1, probability, backend="numpy") / (size - 1)
    np.testing.assert_allclose(ek.rps(probability, outcome), expected, atol=1e-12)


def test_log_score_is_finite_for_a_published_zero():
    assert ek.log_score([[20, 30, 50], [0, 0, 100]], 0) == pytest.approx(-np.log([0.2, 0.005]))


def test_crps_of_two_members():
    assert ek.crps_ensemble([0, 2], 1) == 0.5
    assert ek.crps_ensemble([0, 2], 1, fair=True) == 0
    padded = [[0, NAN, 2], [NAN] * 3, [NAN, 3, NAN], [0, 1, 2]]
    np.testing.assert_array_equal(ek.crps_ensemble(padded, [1, 1, 1, NAN]), [0.5, NAN, 2, NAN])
    np.testing.assert_array_equal(ek.crps_ensemble(padded, 1, fair=True), [0, NAN, NAN, 0])


def test_crps_agrees_with_scoringrules():
    rng = np.random.default_rng(0)
    members, observed = rng.standard_normal((50, 4, 11)), rng.standard_normal((50, 4))
    for fair, estimator in ((False, "nrg"), (True, "fair")):
        theirs = scoringrules.crps_ensemble(observed, members, estimator=estimator, backend="numpy")
        assert ek.crps_ensemble(members, observed, fair=fair) == pytest.approx(theirs)
    mean, sd = members[..., 0], np.abs(members[..., 1])
    theirs = scoringrules.crps_normal(observed, mean, sd, backend="numpy")
    assert ek.crps_gaussian(mean, sd, observed) == pytest.approx(theirs)


def test_a_gaussian_without_width_scores_its_absolute_error():
    assert ek.crps_gaussian([1, 3], 0, 1) == pytest.approx([0, 2])
    with pytest.raises(ek.InputError, match="negative"):
        ek.crps_gaussian(0, -1, 0)


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=9), st.floats(-5, 5), st.integers(0, 3))
def test_crps_is_its_definition_whatever_the_padding(members, observed, padding):
    x = np.array(members)
    expected = np.abs(x - observed).mean() - np.abs(x - x[:, None]).mean() / 2
    assert ek.crps_ensemble([NAN] * padding + members, observed) == pytest.approx(
        expected, abs=1e-12
    )
