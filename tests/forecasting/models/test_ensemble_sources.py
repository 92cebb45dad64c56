"""Ensembles in the consolidation, on a simulated ocean whose future they know in part."""

from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.errors import InputError
from ensokit.core.seasons import over_three_leads
from ensokit.forecasting.models import adjustments
from ensokit.forecasting.observations import as_observations
from ensokit.indices.anomalies import RONI_FACTORS, seasonal_mean

DYNAMICS = [1, -1.3, 0.36]
TIME = months.ordinal("1950-01") + np.arange(840)
SHOCKS = 0.2 * np.random.default_rng(0).standard_normal(TIME.size)
SST = xr.DataArray(
    lfilter([1], DYNAMICS, SHOCKS), {"time": months.stamps(TIME)}, "time", "nino34"
).assign_attrs(index="nino34")
JUNE = months.ordinal("2015-06")


@pytest.fixture(autouse=True)
def _errors_ignore_the_state(monkeypatch):
    monkeypatch.setattr(adjustments, "WIDTH_PER_DEGREE", 0)


def ensemble(seed=1, *, error=0.8):
    """Means from 1975 on, with errors that correlate at 0.75 with a perfect statistical model's."""
    rows = np.arange(300, 828)[:, None] + np.arange(9)
    own = 0.2 * np.random.default_rng(seed).standard_normal(rows.shape)
    missed = lfilter([1], DYNAMICS, error * (0.75 * SHOCKS[rows] + 0.66 * own))
    coords = {"issue": months.stamps(TIME[rows[:, 0]]), "lead": range(9)}
    return ek.as_forecast(
        xr.DataArray(SST.values[rows] - missed, coords), averaging=1, target_index="nino34"
    )


def changed(forecast, mean, **labels):
    return forecast.assign(mean=mean).assign_attrs(labels)


def blend(issue=JUNE, observed=SST, target=None, **sources):
    past = as_observations(observed, target, sources).as_of(issue)
    return ek.Consolidated(tuple(sources)).fit(past)(past)


def scores(model, inputs=None):
    """The rms error at leads 1 to 7, and the rms standardised error."""
    made = ek.hindcast(model, SST, split=ek.PastOnly("1995-01", "2018-12", 144), inputs=inputs)
    made = made.sel(lead=slice(1, 7))
    error = made["mean"] - at_targets(seasonal_mean(SST), made)
    return np.sqrt((error**2).mean().item()), np.sqrt(((error / made["sd"]) ** 2).mean().item())


@cache
def alone():
    return scores(ek.Multivariate())[0]


def test_a_skilful_ensemble_helps_and_the_ranges_hold():
    error, standardised = scores(ek.Consolidated(("mine",)), {"mine": ensemble()})
    assert error < 0.87 * alone()
    assert 0.88 < standardised < 1.12


def test_a_useless_ensemble_does_no_harm():
    good = ensemble()
    useless = changed(good, good["mean"].roll(issue=100) + 3)
    error, standardised = scores(ek.Consolidated(("mine",)), {"mine": useless})
    assert error < 1.01 * alone()
    assert 0.85 < standardised < 1.15
    assert blend(mine=useless).weights[1].max() < 0.05


def test_drift_base_period_and_units_do_not_matter():
    plain = ensemble()
    usual = blend(mine=plain)
    drift = 300 + 0.2 * plain["lead"] * np.cos(plain["issue"].dt.month)
    drifting = blend(mine=changed(plain, plain["mean"] + drift, quantity="absolute"))
    np.testing.assert_allclose(drifting.mean, usual.mean, atol=1e-9)
    np.testing.assert_allclose(drifting.sd, usual.sd, atol=1e-9)
    standardised = changed(plain, plain["mean"] / SST.std(), quantity="standardised")
    np.testing.assert_allclose(blend(mine=standardised).mean, usual.mean, atol=0.06)


def test_a_source_that_is_given_twice_counts_once():
    once, twice = blend(a=ensemble()), blend(a=ensemble(), b=ensemble())
    np.testing.assert_allclose(twice.mean, once.mean, atol=1e-9)
    np.testing.assert_allclose(twice.sd, once.sd, atol=1e-9)
    assert (blend(a=ensemble(), b=ensemble(2)).sd < once.sd)[1:8].all()


def test_a_model_that_is_also_in_the_plume_does_not_narrow_the_ranges():
    seasons = over_three_leads(ensemble()["mean"]).expand_dims(model=["mine"])
    plume = ek.as_forecast(seasons, averaging=3, target_index="oni")
    once, twice = blend(plume=plume), blend(plume=plume, mine=ensemble())
    np.testing.assert_allclose(twice.sd[2:9], once.sd[2:9], rtol=0.04)


def test_no_later_start_or_observation_moves_a_forecast():
    given, start = ensemble(), np.datetime64("2015-06", "s")
    other = changed(given, given["mean"].where(given["issue"] <= start, 2 - given["mean"]))
    split, model = ek.PastOnly("2015-01", "2015-12"), ek.Consolidated(("mine",))
    before = ek.hindcast(model, SST, split=split, inputs={"mine": given})
    after = ek.hindcast(model, SST.where(SST.time < start, 1), split=split, inputs={"mine": other})
    known = {"issue": slice(None, start)}
    xr.testing.assert_allclose(before.sel(known), after.sel(known), rtol=0, atol=1e-12)
    assert abs(before["mean"] - after["mean"]).isel(issue=-1).max() > 0.5


def test_last_months_start_serves_with_less_weight_and_an_older_one_does_not():
    fresh, late = blend(mine=ensemble()), blend(mine=ensemble().sel(issue=slice("2015-05")))
    assert late.sources["mine"].issue == JUNE - 1
    assert (late.weights[1] < fresh.weights[1, :-1]).all()
    assert blend(mine=ensemble().sel(issue=slice("2015-04"))) is None


def test_one_start_month_is_enough_after_eight_years():
    junes = ensemble().isel(issue=slice(5, None, 12))
    assert 0.5 < blend(mine=junes).weights[1].mean() < 0.9
    assert blend(mine=junes.sel(issue=slice("2007", None))) is not None
    assert blend(mine=junes.sel(issue=slice("2008", None))) is None


def test_seasons_and_later_first_leads_say_nearly_the_same_as_months():
    whole = ensemble()
    usual = blend(mine=whole).means[1]
    seasons = changed(whole.isel(lead=slice(1, -1)), over_three_leads(whole["mean"]), averaging=3)
    for given in (seasons.assign_coords(target_index="oni"), whole.isel(lead=slice(1, None))):
        np.testing.assert_allclose(blend(mine=ek.as_forecast(given)).means[1], usual, atol=0.1)


def test_a_source_that_ends_early_leaves_no_step():
    given = ensemble()
    warm = changed(given, given["mean"] + (given["issue"] == np.datetime64("2015-06")))
    made = blend(long=ensemble(2), short=warm.isel(lead=slice(5)))
    shift = made.mean - blend(long=ensemble(2)).mean
    assert shift[3] > 0.15
    assert abs(np.diff(shift[3:])).max() < 0.3 * shift[3]


def test_each_model_loses_its_own_drift_and_a_few_do_not_stand_for_all():
    means = [ensemble(seed)["mean"] + 2 * seed for seed in range(5)]
    models = changed(ensemble(), xr.concat(means, "model").assign_coords(model=list("abcde")))
    usual = blend(all=models)
    models["mean"].loc[{"model": "e", "issue": "2015-06-01"}] = np.nan
    np.testing.assert_allclose(blend(all=models).mean, usual.mean, atol=0.2)  # its drift is 4
    models["mean"].loc[{"model": ["c", "d"], "issue": "2015-06-01"}] = np.nan
    assert blend(all=models).sources["all"].issue == JUNE - 1


def test_an_ensemble_of_nino34_is_turned_into_roni():
    factor = np.array(RONI_FACTORS)[TIME % 12]
    relative = (factor * (0.8 * SST - 0.3)).assign_attrs(index="rnino34")
    both = xr.Dataset({"nino34": SST, "rnino34": relative})
    oni, roni = (blend(JUNE, both, name, mine=ensemble()).means[1] for name in both)
    np.testing.assert_allclose(roni, factor[6:13] * (0.8 * oni - 0.3), atol=0.05)


def test_refusals():
    with pytest.raises(InputError, match="mine forecasts Niño 3, so it cannot join"):
        blend(
            mine=ek.as_forecast(ensemble()["mean"].drop_vars("target_index"), target_index="nino3")
        )
    with pytest.raises(InputError, match="needs the ensemble mine"):
        ek.hindcast(ek.Consolidated("mine"), SST, split=ek.PastOnly("2015-06"))
    with pytest.raises(InputError, match="too short for a season"):
        blend(mine=ensemble().isel(lead=[0, 1]))
    with pytest.raises(InputError, match="name one source or more"):
        ek.Consolidated(())


def shifted(forecast, by):
    is_june = forecast["issue"] == months.stamps(JUNE)
    return changed(forecast, forecast["mean"] + by * is_june)


def test_a_start_far_from_the_observed_state_gives_way_to_the_one_before():
    assert blend(mine=ensemble()).sources["mine"].issue == JUNE
    assert blend(mine=shifted(ensemble(), -3)).sources["mine"].issue == JUNE - 1


def test_sources_in_conflict_widen_the_range():
    good = ensemble()
    usual = blend(mine=good)
    wild = blend(mine=shifted(good, -4 * (good["lead"] > 0)))
    assert wild.sd[3] > 1.5 * usual.sd[3]


def test_parts_of_one_model_on_two_base_periods_are_refused():
    values = ensemble()["mean"].rename("nino34").reset_coords(drop=True)
    old = values[:-1].assign_attrs(base_period="1993-2016")
    new = values[-1:].assign_attrs(base_period="1961-1990")
    with pytest.raises(InputError, match="different base periods"):
        ek.read_ensemble(old, new)
