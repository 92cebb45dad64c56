import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from ensokit.core.alignment import at_targets
from ensokit.core.eofs import leading_eofs
from ensokit.core.errors import DataNote, InputError
from ensokit.diagnosis.diagnose import diagnose
from ensokit.diagnosis.distance import (
    covariance,
    earth_movers_distance,
    error_terms,
    moments,
    sampling_distances,
)
from ensokit.diagnosis.fidelity import Fidelity
from ensokit.evolution.segments import decompose

TIME = pd.date_range("1981-01", "2011-12", freq="MS")
JUNES = TIME[5:360:12]


def red_noise(random, *shape):
    values = random.normal(size=shape)
    for k in range(1, shape[-1]):
        values[..., k] = 0.93 * values[..., k - 1] + np.sqrt(1 - 0.93**2) * values[..., k]
    return values


def series(values):
    return xr.DataArray(values, {"time": TIME}, attrs={"units": "degC"})


OBSERVED = series(red_noise(np.random.default_rng(0), TIME.size))
TRUTH = at_targets(OBSERVED, xr.Dataset(coords={"issue": JUNES, "lead": range(9)}))


def test_rank_one_covariances():
    assert earth_movers_distance([[1, 2, 3]], [[3, 2, 1]]) == pytest.approx(np.sqrt(8))


@given(st.integers(0, 10**6))
def test_the_distance_is_equation_7_and_bounds_the_error(seed):
    rows = red_noise(np.random.default_rng(seed), 2, 30, 5)
    rows -= rows.mean(1, keepdims=True)
    a, b = (np.cov(part.T) for part in rows)
    squared = earth_movers_distance(leading_eofs(a, 5), leading_eofs(b, 5)) ** 2
    assert squared == pytest.approx(np.trace(a + b - 2 * sqrtm(a @ b)).real, abs=1e-9)
    assert squared <= ((rows[0] - rows[1]) ** 2).sum() / 29


@given(st.integers(0, 10**6))
def test_equation_12_sums_to_the_error_of_the_leading_modes(seed):
    forecast, observed = (
        decompose(r, 1) for r in np.random.default_rng(seed).normal(size=(2, 20, 6))
    )
    ours, theirs = forecast.pcs @ forecast.eofs, observed.pcs @ observed.eofs
    terms = error_terms(forecast, observed)
    total = terms["unexplained"] + terms["amplitude_error"] + terms["pattern_error"]
    assert total == pytest.approx(((ours - theirs) ** 2).sum() / (theirs**2).sum())


def test_distance_sees_amplitude_but_not_bias_or_skill():
    shuffled = TRUTH.copy(data=TRUTH.values[::-1])
    names = pd.Index(["biased", "shuffled", "doubled"], name="model")
    result = diagnose(xr.concat([TRUTH + TRUTH["lead"], shuffled, 2 * TRUTH], names), OBSERVED)
    size = np.sqrt(np.linalg.eigvalsh(np.cov(TRUTH.T))[-2:].sum())
    np.testing.assert_allclose(result.emd[:, 0], [0, 0, size], atol=1e-6)
    assert result.mse[0, 0] < 1e-20 < result.mse[1, 0]
    np.testing.assert_allclose(result.amplitude_error[[0, 2], 0], [0, 1], atol=1e-9)
    assert "doubled least" in result.findings()["distance"]


@pytest.mark.parametrize(("likeness", "skill"), [(0.8, 1), (0.99, 0)])
def test_perfect_models_exceed_the_sampling_limit_about_one_time_in_twenty(likeness, skill):
    random = np.random.default_rng(1)
    shared, unforeseen, own = (red_noise(random, 800, 30, size, 6) for size in (1, 1, 5))
    members = np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * own
    truth = np.sqrt(likeness * skill) * shared + np.sqrt(1 - likeness * skill) * unforeseen
    sides = moments(members.mT), moments(truth.mT)
    found = earth_movers_distance(*(leading_eofs(covariance(side)[:, 0], 2) for side in sides))
    draws = random.multinomial(30, np.full(30, 1 / 30), 200) * 1.0
    limit = np.quantile(sampling_distances(*sides, 2, draws, draws), 0.95, axis=1)
    assert 0.02 < np.mean(found > limit) < 0.09


def test_each_model_meets_the_observations_of_its_own_years_and_the_shared_leads():
    late = TRUTH.where((TRUTH["issue"].dt.year > 1995) & (TRUTH["lead"] < 6))
    few = TRUTH.where(TRUTH["issue"].dt.year < 1984)
    forecast = xr.concat([TRUTH, late, few], pd.Index(["all", "late", "few"], name="model"))
    with pytest.warns(DataNote) as notes:
        result = diagnose(forecast, OBSERVED)
    assert any("under 8 years are left out: few" in str(n.message) for n in notes)
    assert result.data.attrs["leads"] == "0-5"
    assert result.to_pandas().set_index("model")["n"].to_dict() == {"all": 30, "late": 15}
    assert result.emd.max() < 1e-6


def test_more_members_in_some_years_weigh_only_in_the_papers_distance():
    members = TRUTH.expand_dims(member=range(9))
    ragged = members.where((members["member"] == 0) | (abs(TRUTH).mean("lead") < 0.5))
    result = diagnose(ragged, OBSERVED)
    assert result.emd_equal_years.item() < 0.05 < 0.5 < result.emd.item()
    assert "weighted equally" in result.summary()


def test_simulations_need_no_shared_years_or_calendar(tmp_path):
    time = xr.date_range("0101-07", periods=2400, freq="MS", calendar="360_day", use_cftime=True)
    noise = red_noise(np.random.default_rng(2), 2400)
    runs = xr.DataArray([26 + noise, 28 + 2 * noise], {"model": ["right", "loud"], "time": time})
    result = diagnose(runs, OBSERVED, resamples=100)
    assert result.ranking().set_index("model")["beyond_sampling"].to_dict() == {
        "right": 0,
        "loud": 12,
    }
    assert result.to_pandas()["mse"].isna().all()
    assert diagnose(OBSERVED.to_series(), OBSERVED, resamples=100).emd.max() < 1e-6
    result.to_netcdf(tmp_path / "fidelity.nc")
    assert Fidelity.from_netcdf(tmp_path / "fidelity.nc").summary() == result.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"issues": "1981:1985"}, "8 years"),
        ({"issues": "1950:1960"}, "nothing falls"),
        ({"leads": "20-22"}, "leads 0 to 8"),
        ({"rank": 0}, "rank"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        diagnose(TRUTH, OBSERVED, **options)


def test_one_lead_and_a_constant_model():
    result = diagnose(TRUTH * 0, OBSERVED, leads="3")
    assert result.emd.item() == pytest.approx(TRUTH.sel(lead=3).std(ddof=1))
    assert "nan" not in result.summary()
