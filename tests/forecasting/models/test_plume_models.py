import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter
from stores import use_made_up

import ensokit as ek
from ensokit import load, plume_mean
from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.errors import InputError, collect_notes
from ensokit.core.forecasts import as_forecast
from ensokit.core.joining import join
from ensokit.core.seasons import three_month_mean
from ensokit.forecasting.hindcast import hindcast
from ensokit.forecasting.models import adjustments
from ensokit.forecasting.models.calibration import SourceForecast
from ensokit.forecasting.models.consolidated import Blend, Consolidated
from ensokit.forecasting.models.plume import Members, Plume
from ensokit.forecasting.models.sources import dynamical_mean
from ensokit.forecasting.observations import as_observations
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.forecasting.splits import PastOnly
from ensokit.forecasting.start import from_nowcast
from ensokit.indices.anomalies import RONI_FACTORS, seasonal_mean
from ensokit.io.read import read_forecast, read_series, read_weekly

both_models = pytest.mark.parametrize("model", [Plume(), Consolidated()], ids=["plume", "best"])
both_indices = pytest.mark.parametrize("target", ["nino34", "rnino34"])


def issued(model, observed, inputs, issue, target="nino34"):
    past = as_observations(observed, target, inputs).as_of(months.ordinal(issue))
    prediction = from_nowcast(model, model.fit(past))(past)
    return prediction and prediction.seasonal(past)


def ahead(prediction, first=-1, last=9):
    wanted = (prediction.leads >= first) & (prediction.leads <= last)
    return prediction.mean[wanted], prediction.sd[wanted]


@pytest.fixture(scope="module")
def real(shared):
    cpc = shared / "observed/cpc"
    series = {
        "nino34": read_series(cpc / "ersst5.nino.mth.91-20.ascii"),
        "rnino34": read_series(cpc / "Rnino34_v6_to202608.ascii.txt"),
    }
    later = sorted((shared / "issued/2026").glob("plume*.csv"))
    plume = join([read_forecast(f) for f in [shared / "issued/iri/enso_plumes.json", *later]])
    inputs = {
        "plume": plume,
        "weekly": read_weekly(cpc / "wksst9120.for"),
        "cpc": read_forecast(shared / "issued/iri/enso_cpc_prob.json"),
    }
    return xr.merge([values.rename(name) for name, values in series.items()], join="outer"), inputs


@pytest.fixture(scope="module")
def stored(synthetic_store):
    with pytest.MonkeyPatch.context() as patch, collect_notes():
        use_made_up(patch, synthetic_store)
        series = xr.Dataset({name: load(name) for name in ("nino34", "rnino34")})
        return series, {name: load(name) for name in ("plume", "weekly", "cpc")}


def error_sd(targets):
    """The simulated plume's shared error: growing with lead, and largest for October."""
    return np.linspace(0.2, 0.6, 9) * np.exp(-0.3 * np.sin(2 * np.pi * targets / 12))


def world(*, gain=1.0, noise=(0.05, 0.05, 0.05), seed=0):
    """Sixty years of an oscillation, and a plume whose errors are known."""
    rng = np.random.default_rng(seed)
    time = months.ordinal("1960-01") + np.arange(720)
    values = lfilter([0.2], [1, -1.3, 0.36], rng.standard_normal(time.size))
    sst = xr.DataArray(values, {"time": months.stamps(time)}, "time", "nino34", {"index": "nino34"})
    issues, leads = time[120:-12], np.arange(1, 10)
    targets = issues[:, None] + leads
    correlation = 0.8 ** abs(leads[:, None] - leads)
    common = rng.multivariate_normal(np.zeros(9), correlation, issues.size) * error_sd(targets)
    own = np.reshape(noise, (-1, 1, 1)) * rng.standard_normal((len(noise), *targets.shape))
    truth = np.convolve(values, np.ones(3) / 3, "same")[targets - time[0]]
    coords = {"model": list("abc"), "issue": months.stamps(issues), "lead": leads}
    plume = xr.DataArray(gain * truth + common + own, coords, list(coords))
    return sst, {"plume": as_forecast(plume, averaging=3, target_index="oni")}


def errors(forecast, monthly):
    return forecast["mean"] - at_targets(seasonal_mean(monthly), forecast)


@both_models
@both_indices
@pytest.mark.parametrize("issue", ["2003-05", "2015-06", "2021-01"])
def test_nothing_unpublished_at_the_issue_moves_the_forecast(stored, model, target, issue):
    observed, inputs = stored
    start, rng = np.datetime64(issue, "s"), np.random.default_rng(0)

    def scrambled(data, later):
        def shake(values):
            return values.where(~later, values.fillna(1) + rng.uniform(1, 2, values.shape))

        return data.map(shake, keep_attrs=True)

    weekly = inputs["weekly"]
    changed = {
        name: scrambled(inputs[name], inputs[name].issue > start) for name in ("plume", "cpc")
    }
    changed["weekly"] = scrambled(weekly, weekly.week + np.timedelta64(3, "D") >= start)
    split = PastOnly(f"{issue[:4]}-01", f"{issue[:4]}-12")
    before = hindcast(model, observed, split=split, inputs=inputs, target=target)
    future = scrambled(observed, observed.time >= start)
    after = hindcast(model, future, split=split, inputs=changed, target=target)
    known = {"issue": slice(None, start)}
    xr.testing.assert_allclose(before.sel(known), after.sel(known), rtol=0, atol=1e-12)
    assert abs(before["mean"] - after["mean"]).isel(issue=-1).max() > 0.5


def test_plume_is_centred_on_the_members_mean(real):
    observed, inputs = real
    forecast = hindcast(Plume(), observed, split=PastOnly("2025-01", "2026-06"), inputs=inputs)
    expected = plume_mean(inputs["plume"])["mean"].sel(issue=forecast.issue, lead=range(1, 10))
    np.testing.assert_allclose(forecast["mean"].sel(lead=range(1, 10)), expected)


@pytest.mark.parametrize("issue", ["2018-02", "2018-08"])
def test_plume_recovers_known_widths_and_correlations(issue):
    runs = [issued(Plume(), *world(seed=seed), issue).covariance[2:, 2:] for seed in range(8)]
    covariance = np.mean(runs, 0)
    sd = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(sd, error_sd(months.ordinal(issue) + np.arange(1, 10)), rtol=0.08)
    neighbours = covariance.diagonal(1) / (sd[1:] * sd[:-1])
    np.testing.assert_allclose(neighbours, 0.8, atol=0.03)


def sharing_errors():
    """A plume whose errors are as large as the best statistical model's, and correlate at 0.75."""
    sst, inputs = world()
    shocks = lfilter([1, -1.3, 0.36], [1], sst.values)
    others = 0.2 * np.random.default_rng(1).standard_normal(shocks.size)
    rows = np.arange(120, 708)[:, None] + np.arange(11)
    missed = lfilter([1], [1, -1.3, 0.36], (0.75 * shocks + 0.66 * others)[rows])
    forecast = three_month_mean(sst.values[rows] - missed)[:, 1:-1]
    inputs["plume"]["mean"].transpose("model", "issue", "lead").values[:] = forecast
    return sst, inputs


@pytest.mark.parametrize(
    ("model", "simulated"), [(Plume(), world), (Consolidated(), sharing_errors)]
)
def test_intervals_cover_as_stated(model, simulated, monkeypatch):
    monkeypatch.setattr(adjustments, "WIDTH_PER_DEGREE", 0)  # this world's errors ignore its state
    sst, inputs = simulated()
    forecast = hindcast(model, sst, split=PastOnly("1995-01", "2017-12", 48), inputs=inputs)
    inside = (abs(errors(forecast, sst)) < 1.645 * forecast["sd"]).sel(lead=slice(0, 9))
    assert 0.86 < inside.mean() < 0.94
    assert 0.84 < inside.sel(lead=0).mean() < 0.96


def test_consolidation_learns_that_the_plume_is_too_strong():
    sst, inputs = world(gain=1.6)
    split = PastOnly("2000-01", "2017-12", 72)
    plain, best = (
        errors(hindcast(model, sst, split=split, inputs=inputs), sst).sel(lead=[1, 2, 3])
        for model in (Plume(), Consolidated())
    )
    assert best.std() < 0.6 * plain.std()


def test_the_dynamical_mean_does_not_jump_where_a_model_stops():
    values = np.array([[1.0] * 4 + [np.nan] * 5, [0.0] * 9, [5.0] * 9])[:, None]
    plume = Members(np.array([True, True, False]), np.array([0]), values)
    np.testing.assert_allclose(dynamical_mean(plume), 0.5)
    untyped = Members(np.zeros(3, bool), np.array([0]), values)
    np.testing.assert_allclose(dynamical_mean(untyped), 2)


@pytest.mark.parametrize(("gap", "taken_off"), [(0, 0), (0.05, 0), (0.6, 0.44), (-0.6, -0.44)])
def test_the_plume_is_anchored_when_oisst_parts_from_the_record(gap, taken_off):
    sst, inputs = world()
    oisst = (sst + 0.3 + gap * (sst.time >= np.datetime64("2018-03"))).rename("oisst")

    def parts(*readings):
        past = as_observations(sst, None, inputs, readings).as_of(months.ordinal("2018-06"))
        plume = ek.Consolidated().fit(past)(past).sources["plume"]
        return plume.seasons.mean[0], (plume.stages["dynamical"] - plume.stages["anchored"])[0]

    plain, anchored = parts(), parts(oisst.assign_attrs(dataset="OISSTv2.1"))
    assert anchored[1] == pytest.approx(taken_off, abs=0.03)
    assert plain[0] - anchored[0] == pytest.approx(taken_off, abs=0.1)
    assert parts(oisst.assign_attrs(dataset="HadISST"))[1] == 0
    assert parts(oisst.assign_attrs(dataset="OISSTv2.1", index="rnino34"))[1] == 0


@both_models
def test_roni_follows_from_oni_and_the_tropics(model):
    sst, inputs = world()
    factor = np.array(RONI_FACTORS)[sst.time.dt.month - 1]
    warming = np.linspace(0, 0.6, sst.size)
    relative = (factor * (0.8 * sst - warming)).assign_attrs(index="rnino34")
    observed = xr.Dataset({"nino34": sst, "rnino34": relative})
    oni, roni = (issued(model, observed, inputs, "2018-06", name) for name in observed)
    months_ahead = 701 + oni.leads[:11]
    expected = factor[months_ahead] * (0.8 * oni.mean[:11] - warming[months_ahead])
    np.testing.assert_allclose(roni.mean[:11], expected, atol=0.03 if model == Plume() else 0.15)


@pytest.mark.parametrize(("relative_sd", "share", "width"), [(1, 2 / 3, 0.943), (2, 1 / 3, 1.247)])
def test_the_blend_weighs_by_error_and_leaves_observed_months_alone(relative_sd, share, width):
    steps = np.arange(-2, 22).clip(-1) + 1
    own = Prediction(np.zeros(24), 0.1 * np.minimum.outer(steps, steps), first_lead=-2)
    own_sd = ahead(own.seasonal(own_past := Past(0, np.zeros((2, 1)), ("nino34",))), 1)[1]
    plume = Prediction(np.ones(9), sd=relative_sd * own_sd, averaging=3, first_lead=1)
    whole = Blend(own, {"plume": SourceForecast(0, plume, np.ones(9), {})}, np.eye(1))
    assert not whole.mean[:2].any()
    assert not whole.sd[:2].any()
    mean, sd = ahead(whole.seasonal(own_past), 1)
    np.testing.assert_allclose(mean, share, rtol=0.1)
    np.testing.assert_allclose(sd, width * own_sd, rtol=0.03)  # of errors that correlate at 0.75
    np.testing.assert_allclose(whole.mean[14:], share, rtol=0.05)
    np.testing.assert_allclose(whole.sd[-1], own.sd[-1])


@both_models
@both_indices
@pytest.mark.parametrize("issue", ["2002-02", "2026-06", "2026-10"])
def test_the_first_plume_and_the_warmest_give_whole_distributions(real, model, target, issue):
    observed, inputs = real
    prediction = issued(model, observed, inputs, issue, target)
    assert prediction.first_lead <= -1
    assert prediction.leads[-1] >= (9 if model == Plume() else 17)
    assert np.linalg.eigvalsh(prediction.covariance).min() > -1e-9
    mean, sd = ahead(prediction, 1)
    assert 0.15 < sd.min() < sd.max() < 1.3
    centre = plume_mean(inputs["plume"])["mean"].sel(issue=issue, lead=3).item()
    tropics = 0.5 if target == "rnino34" and issue > "2026" else 0
    assert mean[2] == pytest.approx(centre - tropics, abs=0.9)
    assert abs(np.diff(prediction.mean, 2)).max() < 0.45


def test_a_forecast_beyond_the_record_is_doubted():
    sst, inputs = world()
    record = seasonal_mean(sst.sel(time=slice(None, "2018-05"))).max().item()
    plume = inputs["plume"].copy(deep=True)
    plume["mean"].loc[{"issue": "2018-06-01", "lead": 5}] = record + 1
    usual, extreme = (
        issued(Plume(), sst, {"plume": p}, "2018-06") for p in (inputs["plume"], plume)
    )
    np.testing.assert_allclose(extreme.sd**2 - usual.sd**2, 0.25 * (usual.leads == 5), atol=1e-12)


@both_models
def test_late_observations_widen_the_seasons_under_way(real, model):
    observed, inputs = real
    fresh = issued(model, observed, inputs, "2019-06")
    late = issued(model, observed.sel(time=slice(None, "2019-02")), inputs, "2019-06")
    inputs = {"plume": inputs["plume"]}
    unread = issued(model, observed.sel(time=slice(None, "2019-02")), inputs, "2019-06")
    assert ahead(unread)[1][0] > 1.5 * ahead(late)[1][0] > 1.5 * ahead(fresh)[1][0]
    np.testing.assert_allclose(ahead(late)[0], ahead(fresh)[0], atol=0.2)
    np.testing.assert_allclose(ahead(unread)[0], ahead(fresh)[0], atol=0.4)


def test_last_months_plume_serves_until_this_months_is_out():
    sst, inputs = world()
    plume = inputs["plume"].sel(issue=slice(None, "2018-05"))
    past = as_observations(sst, None, {"plume": plume}).as_of(months.ordinal("2018-06"))
    older = ek.Consolidated().fit(past)(past).sources["plume"]
    assert months.label(older.issue) == "2018-05"
    then = ek.Consolidated().fit(past)(past.before(past.issue - 1)).sources["plume"]
    np.testing.assert_allclose(older.seasons.mean, then.seasons.mean[1:])
    assert issued(Plume(), sst, {"plume": plume}, "2018-06") is None
    assert issued(Consolidated(), sst, {"plume": plume}, "2018-07") is None


@both_models
def test_gaps_and_short_plumes(model):
    sst, inputs = world()
    plume = inputs["plume"].drop_sel(issue=[np.datetime64("2018-05", "s")])
    assert issued(model, sst, {"plume": plume}, "1965-05") is None
    whole = issued(model, sst, inputs, "2018-06")
    after_gap = issued(model, sst, {"plume": plume}, "2018-06")
    np.testing.assert_allclose(after_gap.mean, whole.mean, atol=0.3)
    short = issued(model, sst, {"plume": inputs["plume"].sel(lead=slice(1, 5))}, "2018-06")
    assert short.leads[-1] == (5 if model == Plume() else 22)
    np.testing.assert_allclose(short.sd[:6], whole.sd[:6], rtol=0.15)


@both_models
def test_refusals_name_the_remedy(model):
    sst, inputs = world()
    with pytest.raises(InputError, match="needs IRI's model plume"):
        issued(model, sst, {}, "2018-06")
    with pytest.raises(InputError, match="the plume forecasts Niño 3"):
        issued(model, sst.assign_attrs(index="nino3"), inputs, "2018-06", "nino3")
    with pytest.raises(InputError, match="nino34 beside rnino34"):
        issued(model, sst.assign_attrs(index="rnino34"), inputs, "2018-06", "rnino34")
