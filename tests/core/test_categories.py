from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from ensokit import ENSO, STRENGTH, Categories, InputError
from ensokit.core.categories import round_decimal


def test_thresholds_belong_to_the_events():
    assert ENSO.classify([-0.5, -0.4, 0.4, 0.5, np.nan]).tolist() == [0, 1, 1, 2, -1]


def test_a_half_rounds_away_from_zero_however_it_was_stored():
    halves = [0.45, np.mean([0.6, 0.7, 0.2]) - 0.05, np.mean([0.6, 0.7, 0.2]), np.float32(0.45)]
    assert ENSO.classify(halves).tolist() == [2, 2, 2, 2]
    assert ENSO.classify([-0.45, 0.449]).tolist() == [0, 1]
    assert ENSO.ties([0.45, -0.45, 0.55, 0.4]) == 2


@given(st.integers(-4000, 4000))
def test_rounding_agrees_with_decimal_arithmetic(thousandths):
    exact = (Decimal(thousandths) / 1000).quantize(Decimal("0.1"), ROUND_HALF_UP)
    assert round_decimal(thousandths / 1000) == float(exact)


def test_an_edge_belongs_to_the_stronger_class():
    names = [STRENGTH.names[k] for k in STRENGTH.classify([-2.0, -1.0, 1.5, 1.9])]
    assert names == ["very_strong_la_nina", "moderate_la_nina", "strong_el_nino", "strong_el_nino"]


@given(st.lists(st.integers(-300, 300), min_size=1, max_size=4, unique=True), st.integers(0, 999))
def test_cuts_and_classes_agree_for_any_edges(hundredths, seed):
    edges = tuple(sorted(h / 100 for h in hundredths))
    scheme = Categories(tuple("abcde"[: len(edges) + 1]), edges)
    values = np.random.default_rng(seed).uniform(-4, 4, 200)
    assert (scheme.classify(values) == np.searchsorted(scheme.cuts, values)).all()


def test_a_gaussian_is_cut_where_the_index_rounds():
    expected = np.diff(norm.cdf([-np.inf, -0.45, 0.45, np.inf], 0.3, 0.5))
    assert ENSO.from_gaussian(0.3, 0.5) == pytest.approx(expected)
    assert ENSO.from_gaussian([0.45], [0.0]).tolist() == [[0, 0, 1]]


def test_missing_members_are_not_counted():
    assert ENSO.from_members([-1, -1, np.nan, np.nan]).tolist() == [1, 0, 0]


def test_edges_must_rise():
    with pytest.raises(InputError, match="rising"):
        Categories(("a", "b", "c"), (1, 0))
