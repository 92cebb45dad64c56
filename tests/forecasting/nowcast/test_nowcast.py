from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.forecasting.late_data import months_until_public
from ensokit.forecasting.observations import as_observations
from ensokit.forecasting.start import with_start_error
from ensokit.indices.anomalies import RONI_FACTORS

TIME = months.ordinal("1960-01") + np.arange(720)
ISSUE = months.ordinal("2010-11")
LATE = {"nino34": timedelta(days=96)}


def red(sd, persistence, seed):
    shocks = np.random.default_rng(seed).standard_normal(TIME.size)
    return lfilter([sd * np.sqrt(1 - persistence**2)], [1, -persistence], shocks)


def series(values, name="nino34", index="nino34", **labels):
    labels = {"index": index, "quantity": "anomaly", "units": "degC"} | labels
    return xr.DataArray(values, {"time": months.stamps(TIME)}, "time", name, labels)


TRUTH = series(red(0.9, 0.95, 0))
CYCLE = 27 + np.cos(2 * np.pi * TIME / 12)
OTHER = series(TRUTH.values + CYCLE + red(0.15, 0.6, 1), "other", quantity="absolute")


def until(data, last):
    return data.sel(time=slice(None, last))


def past(*readings, last="2010-06", issue=ISSUE, **options):
    return as_observations(until(TRUTH, last), readings=readings, **options).as_of(issue)


def truth(estimate):
    return TRUTH.values[estimate.time - TIME[0]]


def weeks(last):
    centres = pd.date_range("1990-01-03", last, freq="7D")
    values = TRUTH.values[months.ordinals(centres + pd.Timedelta(days=3)) - TIME[0]] + 0.3
    return xr.DataArray(values, {"week": centres}, "week", "weeks", TRUTH.attrs)


def test_a_record_that_is_up_to_date_is_left_alone():
    now = past(OTHER, last="2010-10")
    assert now.nowcast.sources == ()
    np.testing.assert_array_equal(now.series, until(TRUTH, "2010-10"))


def test_estimates_are_as_good_as_the_reading_allows_and_know_their_errors():
    whole = as_observations(TRUTH, readings=[OTHER], delays=LATE).as_of(TIME[-1])
    estimates = [whole.before(issue).nowcast for issue in TIME[240:-1:2]]
    errors = np.array([one.mean - truth(one) for one in estimates])
    best = 0.15 * np.sqrt(1 - 0.36 ** np.arange(1, 4))
    np.testing.assert_allclose(errors.std(0), best, rtol=0.2)
    assert abs(errors.mean()) < 0.02
    assert 0.84 < np.mean(abs(errors) < 1.645 * np.array([one.sd for one in estimates])) < 0.94


def test_each_month_takes_its_best_reading_and_the_record_is_not_changed():
    close = until(series(TRUTH.values + red(0.02, 0.5, 2), "close"), "2010-08")
    now = past(OTHER, close)
    assert now.nowcast.sources == ("close", "close", "other", "other")
    np.testing.assert_allclose(now.values[-4:-2, 0], truth(now.nowcast)[:2], atol=0.05)
    np.testing.assert_array_equal(now.values[:-4, 0], until(TRUTH, "2010-06"))
    assert np.isnan(now.recorded().values[-4:]).all()


@pytest.mark.parametrize("first", ["2009-11", "2010-07"], ids=["overlapping", "apart"])
def test_an_excerpt_of_anomalies_is_taken_at_its_word(first):
    estimate = past(TRUTH.rename("excerpt").sel(time=slice(first, None))).nowcast
    np.testing.assert_allclose(estimate.mean, truth(estimate), atol=1e-9)
    assert estimate.sd.min() > 0.05


def test_full_values_with_no_offset_to_learn_are_not_used():
    assert past(OTHER.sel(time=slice("2009-11", None))).nowcast.sources == ()


def test_months_are_recovered_from_seasons_once_those_are_complete():
    estimate = past(ek.seasonal_mean(TRUTH).rename("seasons") + 0.2).nowcast
    assert estimate.time[-1] == ISSUE - 1
    np.testing.assert_allclose(estimate.mean, truth(estimate), atol=0.03)
    assert estimate.sd[0] > 2.5 * past(TRUTH.rename("months")).nowcast.sd[0]


def test_a_month_that_lacks_weeks_is_less_sure_and_opens_no_issue():
    whole, part = past(weeks("2010-10-31")).nowcast, past(weeks("2010-10-07")).nowcast
    np.testing.assert_allclose(whole.mean, truth(whole), atol=1e-6)
    assert part.sd[-1] > whole.sd[-1] + 0.1
    for last, newest in {"2010-10-31": ISSUE, "2010-10-21": ISSUE - 1}.items():
        observations = as_observations(until(TRUTH, "2010-06"), readings=[weeks(last)])
        assert observations.possible_issues()[-1] == newest


def test_the_relative_index_follows_an_excerpt_of_the_plain_one():
    relative = np.array(RONI_FACTORS)[TIME % 12] * (TRUTH.values - 0.4)
    both = xr.Dataset({"nino34": TRUTH, "rnino34": series(relative, index="rnino34")})
    excerpt = TRUTH.rename("excerpt").sel(time=slice("2010-03", None))
    now = as_observations(until(both, "2010-06"), "rnino34", readings=[excerpt]).as_of(ISSUE)
    np.testing.assert_allclose(now.nowcast.mean, relative[now.nowcast.time - TIME[0]], atol=1e-6)
    assert "excerpt" in now.nowcast.sources[-1]


def test_readings_must_say_what_they_are_and_be_of_the_region():
    assert past(OTHER.assign_attrs(index="nino3")).nowcast.sources == ()
    with pytest.raises(ek.InputError, match="says which index"):
        past(OTHER.drop_attrs())
    with pytest.raises(ek.InputError, match="no series is called so"):
        past(OTHER, delays={"another": timedelta(days=40)})


def test_unmeasured_months_are_estimated_only_on_request_and_up_to_six():
    now = past(until(OTHER, "2010-08"))
    assert (now.nowcast.sources, now.months_late[0]) == (("other", "other"), 2)
    bridged = now.bridged().nowcast
    assert bridged.sources[2:] == ("persistence", "persistence")
    np.testing.assert_allclose(bridged.mean[:2], now.nowcast.mean)
    assert bridged.sd[3] > bridged.sd[2] > 1.5 * bridged.sd[1]
    assert past(last="2010-03").bridged().nowcast.sources == ()


@pytest.mark.parametrize(("days", "late"), [(2, 0), (10, 0), (19, 0), (36, 1), (60, 2), (96, 3)])
def test_a_delay_counts_in_whole_issues(days, late):
    assert months_until_public(timedelta(days=days)) == late


@pytest.mark.parametrize("model", [ek.PeriodicAR(), ek.Multivariate()], ids=["ar2", "multivariate"])
def test_no_value_moves_a_forecast_before_its_delay_has_passed(model):
    def forecast(record="2020-01", other="2020-01", week="2020-01"):
        def spoilt(data, first):
            return data.copy(data=data + (data[data.dims[0]] >= np.datetime64(first)))

        readings = [spoilt(TRUTH.rename("other"), other), spoilt(weeks("2012-01-01") * 2, week)]
        delays = LATE | {"other": timedelta(days=36)}
        sst = spoilt((TRUTH + CYCLE).assign_attrs(quantity="absolute"), record)
        split = ek.PastOnly("2011-01", "2011-01")  # a new base period falls due
        return ek.hindcast(model, sst, split=split, readings=readings, delays=delays)

    honest = forecast()
    xr.testing.assert_identical(honest, forecast("2010-10", "2010-12", "2010-12-29"))
    for public in ({"record": "2010-09"}, {"other": "2010-11"}, {"week": "2010-12-22"}):
        assert abs(forecast(**public)["mean"] - honest["mean"]).max() > 1e-3


def test_the_error_of_the_start_enters_the_forecast_and_its_seasons():
    class Halving:
        def fit(self, past):
            return lambda now: ek.Prediction(now.values[-1, 0] * 0.5 ** np.arange(1, 5), np.eye(4))

    now = past(OTHER)
    estimate, prediction = now.nowcast, with_start_error(Halving().fit(now), now)
    assert prediction.first_lead == -6
    np.testing.assert_allclose(prediction.mean[:6], now.values[-6:, 0])
    np.testing.assert_allclose(prediction.sd[:6], [0, 0, *estimate.sd], atol=1e-9)
    passed_on = estimate.sd[-1] ** 2 * 0.25 ** np.arange(1, 5)
    np.testing.assert_allclose(prediction.sd[6:] ** 2, 1 + passed_on)
    seasons = prediction.seasonal(now)
    np.testing.assert_allclose(seasons.mean[:4], now.seasons[-5:-1])


def test_members_are_spread_by_the_error_of_the_start():
    class Copies:
        def fit(self, past):
            return lambda now: ek.Prediction.from_members(np.full((4000, 3), now.values[-1, 0]))

    now = past(OTHER)
    prediction = with_start_error(Copies().fit(now), now)
    np.testing.assert_allclose(prediction.mean[-3:], now.nowcast.mean[-1])
    np.testing.assert_allclose(prediction.members[:, -3:].std(0), now.nowcast.sd[-1], rtol=0.05)


def test_a_hindcast_from_a_poor_reading_covers_as_stated():
    poor = series(TRUTH.values + red(0.4, 0.3, 3), "poor")
    split = ek.PastOnly("1995-01", "2018-12", every=120)
    made = ek.hindcast(ek.PeriodicAR(1), TRUTH, split=split, readings=[poor], delays=LATE)
    errors = (made["mean"] - at_targets(ek.seasonal_mean(TRUTH), made)) / made["sd"]
    assert 0.85 < (abs(errors.sel(lead=0)) < 1.645).mean() < 0.95


def test_the_relative_index_is_not_overestimated_in_strong_el_ninos(home):
    both = xr.Dataset({name: ek.load(name) for name in ("rnino34", "nino34")})
    on_time = as_observations(both, "rnino34").as_of(months.ordinal("2025-01"))
    late = {"rnino34": timedelta(days=96)}
    known = as_observations(both, "rnino34", delays=late).as_of(months.ordinal("2025-01"))
    errors = []
    for year in (1972, 1982, 1997, 2015, 2023):
        estimate = known.before(months.ordinal(f"{year}-12")).nowcast
        errors.append(estimate.mean - on_time.values[estimate.time - on_time.start, 0])
    assert abs(np.mean(errors)) < 0.08
