from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from stores import use_made_up

import ensokit as ek
from ensokit.core import months
from ensokit.core.errors import collect_notes
from ensokit.forecasting.models import MODELS
from ensokit.forecasting.observations import as_observations


def series(values, first="1980-01", name="nino34", **attrs):
    time = months.stamps(months.ordinal(first) + np.arange(len(values)))
    return xr.DataArray(np.asarray(values, float), {"time": time}, "time", name, attrs)


def noise(years=20, first="1980-01", seed=0):
    return series(np.random.default_rng(seed).standard_normal(12 * years), first)


@dataclass
class Spy:
    """Keeps all that it is shown, and forecasts 1, 2, 3, 4 with unit variance."""

    fitted: list = field(default_factory=list)
    shown: list = field(default_factory=list)

    def fit(self, past):
        self.fitted.append(past)
        return lambda now: self.shown.append(now) or ek.Prediction([1, 2, 3, 4], np.eye(4))


@dataclass
class Fixed:
    prediction: object

    def fit(self, past):
        return lambda now: self.prediction


def owner(array):
    return array if array.base is None else owner(array.base)


def test_a_model_is_shown_nothing_from_its_issue_month_on():
    clock = series(months.ordinal("1980-01") + np.arange(240), quantity="anomaly")
    weeks = pd.date_range("1994-01-05", "1997-01-01", freq="7D")
    inputs = {
        "season": clock.assign_attrs(averaging=3),
        "month": clock.to_series(),
        "weekly": xr.DataArray(np.ones(weeks.size), {"week": weeks}),
        "plume": clock.rename(time="issue").to_dataset(),
    }
    spy = Spy()
    ek.hindcast(spy, clock, split=ek.PastOnly("1995-05", "1996-03"), inputs=inputs)
    assert [months.label(past.issue) for past in spy.fitted] == ["1995-05", "1996-01"]
    assert len(spy.shown) == 11
    for past in spy.fitted + spy.shown:
        assert owner(past.values).max() == past.series[-1] == past.issue - 1
        assert owner(past.inputs["month"].values).max() == past.issue - 1
        assert owner(past.inputs["season"].values).max() == past.issue - 2
        assert past.inputs["plume"]["nino34"].max() == past.issue
        days_left = months.stamps(past.issue) - past.inputs["weekly"]["week"].values[-1]
        assert 4 <= days_left / np.timedelta64(1, "D") <= 10
        with pytest.raises(ek.InputError, match="not in the past"):
            past.before(past.issue + 1)


@pytest.fixture(scope="module")
def stored(synthetic_store):
    observed = ek.load("oras5")[["wwv", "iod"]].merge(ek.load("nino34_long")[-900:], join="outer")
    with pytest.MonkeyPatch.context() as patch, collect_notes():
        use_made_up(patch, synthetic_store)
        return observed, {name: ek.load(name) for name in ("plume", "weekly")}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("issue", ["2016-01", "2017-04"])
def test_changing_everything_from_the_issue_on_moves_no_forecast(stored, name, issue):
    observed, inputs = stored
    start = np.datetime64(f"{issue}-01")

    def spoil(data, later):
        return data.where(~later, 40 - 3 * data).assign_attrs(data.attrs)

    plume, weekly = inputs["plume"], inputs["weekly"]
    changed = {
        "plume": plume.assign(mean=spoil(plume["mean"], plume["issue"] > start)),
        "weekly": weekly.map(spoil, args=(weekly["week"] >= start,), keep_attrs=True),
    }

    def forecast(observed, inputs):
        split = ek.PastOnly("2015-12", "2017-06")
        made = ek.hindcast(MODELS[name], observed, split=split, inputs=inputs, members=3)
        return made.sel(issue=slice(None, start))

    honest = forecast(observed, inputs)
    spoiled = observed.map(spoil, args=(observed["time"] >= start,), keep_attrs=True)
    assert honest["mean"].sel(issue=start).notnull().sum() >= 9
    xr.testing.assert_identical(honest, forecast(spoiled, changed))
    shorter = forecast(observed.sel(time=observed["time"] < start), inputs)
    xr.testing.assert_allclose(honest, shorter, rtol=1e-9)


@pytest.mark.parametrize("name", ["multivariate", "consolidated"])
def test_the_first_issue_matters_only_until_january(stored, name):
    observed, inputs = stored
    early, late = (
        ek.hindcast(MODELS[name], observed, split=ek.PastOnly(first, last), inputs=inputs)
        for first, last in [("2015-11", "2016-02"), ("2016-01", "2016-05")]
    )
    xr.testing.assert_identical(early.isel(issue=[2, 3]), late.isel(issue=[0, 1]))


@pytest.mark.parametrize("name", ["plume", "consolidated"])
def test_the_plume_is_not_joined_to_observations_over_six_months_late(stored, name):
    observed, inputs = stored
    split, inputs = ek.PastOnly("2016-07", "2016-09"), {"plume": inputs["plume"]}
    with pytest.warns(ek.DataNote, match=r"2 of 3 issues \(2016-08 to 2016-09\)"):
        ek.hindcast(MODELS[name], observed.sel(time=slice("2015-12")), split=split, inputs=inputs)


def test_persistence_issued_in_june_repeats_may():
    observed = noise()
    observed.loc["1995-05":"1995-06"] = [0.2, 0.9]
    split = ek.PastOnly("1995-06", "1995-06")
    forecast = ek.hindcast(ek.Persistence(), observed, split=split, averaging=1)
    assert forecast["lead"][0] == 0
    assert (forecast["mean"] == 0.2).all()


def test_the_first_season_joins_the_last_observed_month():
    observed = noise()
    observed.loc["1995-04":"1995-05"] = [-3, 6]
    spy = Spy()
    forecast = ek.hindcast(spy, observed, split=ek.PastOnly("1995-06", "1995-06")).squeeze()
    np.testing.assert_allclose(forecast["mean"], [3, 2, 3])
    np.testing.assert_allclose(forecast["sd"], np.sqrt([2, 3, 3]) / 3)
    assert (forecast["target_index"], forecast.provenance) == ("nino34", "past-only")
    seasons = ek.Prediction([1, 2, 3, 4], np.eye(4)).seasonal(spy.shown[0])
    assert (seasons.first_lead, seasons.mean[0]) == (-1, pytest.approx(4 / 3))


@pytest.mark.parametrize("issue", ["2010-12", "2011-01", "2021-06"])
def test_full_values_get_the_base_period_that_oni_had_at_the_time(issue):
    sst = ek.load("nino34_long")
    past = as_observations(sst, None, None).as_of(months.ordinal(issue))
    then = ek.oni(sst.sel(time=sst["time"] < np.datetime64(issue)))
    np.testing.assert_allclose(past.seasons[1:-1], then, atol=1e-12)


def test_months_after_the_fit_keep_its_base_period():
    warming = series(26 + np.arange(12 * 60) // 12 / 10, "1961-01")
    spy = Spy()
    ek.hindcast(spy, warming, split=ek.PastOnly("2014-01", "2014-12"))
    assert spy.shown[-1].values[-1, 0] == pytest.approx((2014 - 1995.5) / 10)  # 1981-2010


@pytest.mark.parametrize("every", [12, 12 * 130])
def test_a_long_hindcast_shows_the_same_past_as_one_that_starts_later(every):
    sst = (noise(330, "1600-01") + 26 + np.arange(3960) / 2000).assign_attrs(quantity="absolute")
    long, short = Spy(), Spy()
    ek.hindcast(long, sst, split=ek.PastOnly("1700-01", "1929-12", every))
    last_fit = months.label(long.fitted[-1].issue)
    ek.hindcast(short, sst, split=ek.PastOnly(last_fit, "1929-12", every))
    np.testing.assert_allclose(long.shown[-1].values, short.shown[-1].values, atol=1e-12)


@pytest.mark.parametrize("name", ["ar2", "multivariate"])
def test_a_model_of_recent_years_is_shown_no_more_and_forecasts_the_same(name):
    model, sizes = MODELS[name], []

    class Watched:
        years = model.years

        def fit(self, past):
            sizes.append(len(past.values))
            return model.fit(past)

    observed = noise(400, "1600-01")
    split = ek.PastOnly("1700-01", "1999-12", every=12 * 50)
    found = ek.hindcast(Watched(), observed, split=split).isel(issue=[-1])
    last_fit = months.label(months.ordinal("1999-12") // 600 * 600)
    expected = ek.hindcast(model, observed, split=ek.PastOnly(last_fit, "1999-12", 600))
    xr.testing.assert_allclose(found, expected.isel(issue=[-1]), rtol=1e-9)
    assert max(sizes) <= 12 * (max(model.years, 100) + 50)


def test_members_follow_the_joint_distribution_and_are_independent_between_issues():
    covariance = 0.8 ** abs(np.subtract.outer(range(4), range(4)))
    model = Fixed(ek.Prediction(np.arange(4), covariance, averaging=3, first_lead=1))
    both = ek.hindcast(model, noise(), split=ek.PastOnly("1995-01", "1995-02"), members=20_000)
    first, second = both["members"].values
    assert both["lead"].values.tolist() == [1, 2, 3, 4]
    np.testing.assert_allclose(np.cov(first), covariance, atol=0.04)
    assert abs(np.corrcoef(first[0], second[0])[0, 1]) < 0.03
    alone = ek.hindcast(model, noise(), split=ek.PastOnly("1995-02", "1995-02"), members=20_000)
    np.testing.assert_array_equal(alone["members"][0], second)


def test_probabilities_of_members_are_counted():
    model = Fixed(ek.Prediction.from_members([[-1], [-1], [-1], [9]], averaging=3))
    forecast = ek.hindcast(model, noise(), split=ek.PastOnly("1995-01", "1995-01"))
    assert forecast["probability"].values.ravel().tolist() == [0.75, 0, 0.25]


def test_issues_without_their_last_month_are_reported():
    observed = noise()
    observed.loc["1995-05"] = np.nan
    with pytest.warns(ek.DataNote, match=r"3 of 62 issues \(1995-06 to 1995-07, 2000-02\)"):
        forecast = ek.hindcast(ek.PeriodicAR(), observed, split=ek.PastOnly("1995-01", "2000-02"))
    assert forecast.sizes["issue"] == 59


def test_seasons_are_never_predictors_and_other_indices_have_no_phases():
    spy, split = Spy(), ek.PastOnly("1995-01", "1995-01")
    table = pd.DataFrame({name: noise().to_series() for name in ("wwv", "oni", "Nino34")})
    ek.hindcast(spy, table, split=split)
    assert spy.shown[0].names == ("Nino34", "wwv")
    assert "probability" not in ek.hindcast(spy, ek.load("oras5"), split=split, target="wwv")


def test_a_series_and_its_anomalies_are_one_predictor():
    spy, full = Spy(), (noise() + 27).assign_attrs(quantity="absolute")
    twins = {"nino34": full, "olr": full, "wind": noise()}
    observed = xr.Dataset(twins | {f"{name}_anom": noise() for name in twins})
    ek.hindcast(spy, observed, split=ek.PastOnly("1995-01", "1995-01"))
    assert spy.shown[0].names == ("nino34", "olr", "wind_anom")


@pytest.mark.parametrize(("scale", "zero", "units"), [(1, 273.15, None), (1.8, 32, "degF")])
def test_other_scales_of_temperature_give_the_same_forecast(scale, zero, units):
    celsius, split = (
        ek.load("nino34_long").to_series().rename("sst"),
        ek.PastOnly("2015-06", "2015-06"),
    )
    other = celsius * scale + zero
    other.attrs["units"] = units
    with pytest.warns(ek.DataNote, match="converted to °C"):
        found = ek.hindcast(ek.Persistence(), other, split=split)
    xr.testing.assert_allclose(found, ek.hindcast(ek.Persistence(), celsius, split=split))


def test_unlabelled_values_that_no_sst_could_have_get_no_phases_and_lose_their_cycle():
    rain = (noise() + 30 + 20 * np.cos(np.arange(240) * np.pi / 6)).rename("rain")
    spy = Spy()
    assert "probability" not in ek.hindcast(spy, rain, split=ek.PastOnly("1995-01", "1995-01"))
    assert spy.shown[0].values.std() == pytest.approx(1, abs=0.15)


def test_a_model_that_overwrites_its_past_harms_nothing_else():
    class Vandal:
        def fit(self, past):
            past.values[:] = 9
            return lambda now: now.values.fill(9) or ek.Prediction([1, 2, 3, 4], np.eye(4))

    split = ek.PastOnly("1995-01", "1996-03")
    found, expected = (ek.hindcast(model, noise(), split=split) for model in (Vandal(), Spy()))
    xr.testing.assert_identical(found, expected)


@pytest.mark.parametrize(
    ("model", "observed", "options", "message"),
    [
        (Spy(), noise(9), {}, "too few"),
        (Spy(), noise().rename("oni"), {}, "three-month means"),
        (Spy(), noise().expand_dims(model=2), {}, "select one"),
        (Spy(), noise().to_dataset(name="a").assign(b=noise()), {}, "name the series"),
        (Spy(), noise(), {"split": "2000-01"}, "give split"),
        (Spy(), noise(), {"split": ek.PastOnly("2050-01")}, "no issue falls"),
        (Spy(), noise(), {"inputs": {"x": xr.DataArray([1.0])}}, "has no dates"),
        (Spy(), noise(), {"members": 10**9}, "members must be"),
        (Spy(), noise(), {"last_lead": 3}, "end at lead 2"),
        (Spy(), ek.oni(ek.load("oras5")["nino34"]).drop_attrs().rename("mine"), {}, "running mean"),
        (Fixed(None), noise(), {}, "lacks its data"),
        (Fixed([0.0]), noise(), {}, "ek.Prediction"),
        (Fixed(ek.Prediction([0], [[1]], 3)), noise(), {"averaging": 1}, "averaging=1"),
        (ek.Multivariate(), noise(40, "1970-01").where(np.arange(480) % 2), {}, "too many gaps"),
        (ek.PeriodicAR(), noise() * 0, {}, "flat"),
    ],
)
def test_refusals(model, observed, options, message):
    with pytest.raises(ek.InputError, match=message):
        ek.hindcast(model, observed, **{"split": ek.PastOnly("1999-01"), **options})


@pytest.mark.parametrize(
    ("mean", "covariance"), [([0, 0], [1, 1]), ([np.nan], [[1]]), ([0], [[-1]]), ([], np.eye(0))]
)
def test_a_prediction_must_be_a_distribution(mean, covariance):
    with pytest.raises(ek.InputError, match="a prediction needs"):
        ek.Prediction(mean, covariance)
