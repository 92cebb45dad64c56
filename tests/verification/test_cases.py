import numpy as np
import pandas as pd
import pytest
import xarray as xr
import xskillscore
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter

import ensokit as ek


@pytest.fixture
def ensembles(world, noisy):
    return ek.match(
        {"a": noisy(0.4) + noisy(0.4, member=9) - noisy(0), "b": noisy(1.6, member=5)}, world
    )


def test_grouped_scores_agree_with_xskillscore(world, truth, noisy):
    members = noisy(0.8, model=2, member=7)
    table = ek.match(members, world).skill(["start_month", "lead"])
    found = table.set_index(["model", "start_month", "lead"]).loc[1, 3, 2]
    march = {"issue": slice(2, None, 12), "lead": 2}
    ensemble, observed = members.isel(model=1, **march), truth.isel(march)
    mean = ensemble.mean("member")
    assert found["n"] == 12
    assert found["correlation"] == pytest.approx(xskillscore.pearson_r(mean, observed).item())
    assert found["rmse"] == pytest.approx(xskillscore.rmse(mean, observed).item())
    assert found["bias"] == pytest.approx(xskillscore.me(mean, observed).item())
    assert found["spread"] == pytest.approx(ensemble.var("member", ddof=1).mean().item() ** 0.5)
    for name, fair in (("crps", False), ("crps_fair", True)):
        assert found[name] == pytest.approx(ek.crps_ensemble(ensemble, observed, fair=fair).mean())
    assert found["rps"] == pytest.approx(
        xskillscore.rps(observed, ensemble, ek.ENSO.cuts).item() / 2
    )


@pytest.mark.parametrize("by", ["lead", "year", "season", "start_month", "target_month"])
def test_groups_are_those_of_the_table_of_cases(ensembles, by):
    rows = ensembles.to_pandas()
    issue, target = rows["issue"].dt, rows["target"].dt
    keys = {"lead": rows["lead"], "year": issue.year, "start_month": issue.month}
    expected = rows.groupby(["forecast", keys.get(by, target.month)])["rps"].mean()
    assert ensembles.skill(by)["rps"].tolist() == pytest.approx(expected.tolist())


def test_lead_groups_may_overlap_and_periods_divide_the_issues(ensembles):
    table = ensembles.skill(leads="0-1,1-3", split="2003-07").query("forecast == 'a'")
    assert table["leads"].tolist() == ["0-1", "1-3", "all"] * 2
    assert table["n"].tolist() == [84, 126, 168, 204, 306, 408]
    assert table["low"].notna().tolist() == [False] * 3 + [True] * 3
    with pytest.raises(ek.InputError, match="does not split"):
        ensembles.skill(split="1990-01")


def test_a_reliable_ensemble_of_changing_size_looks_reliable(world, truth, noisy):
    members = noisy(0.5) - truth + noisy(0.5, member=12)
    members[:72, :, 3:] = np.nan
    cases = ek.match(members, world)
    assert cases.skill()["spread_ratio"].item() == pytest.approx(1, abs=0.07)
    assert cases.rank_histogram()["frequency"].tolist() == pytest.approx([0.1] * 10, abs=0.03)


def test_ranks_run_from_coldest(world, noisy):
    ranks = ek.match(noisy(0.01, member=3) + 1, world).rank_histogram()
    assert ranks["frequency"].tolist() == [1, 0, 0, 0]


def test_events_agree_with_xskillscore(ensembles):
    found = ensembles.events().set_index(["forecast", "category"]).loc["b", "el_nino"]
    chance = ensembles.probability.sel(forecast="b", category="el_nino")
    occurred = (ensembles.outcome == 2).astype(int)
    assert found["brier"] == pytest.approx(xskillscore.brier_score(occurred, chance).item())
    assert found["frequency"] == pytest.approx(occurred.mean().item())
    warm, rest = chance.values[occurred == 1][:, None], chance.values[occurred == 0]
    assert found["roc_area"] == pytest.approx(np.mean((warm > rest) + (warm == rest) / 2))
    # Five members give one probability to a bin, for which Murphy's decomposition is exact.
    assert found["within_bins"] == pytest.approx(0, abs=1e-12)
    assert found["resolution"] > 0 < found["reliability"]


def test_reliability_is_the_frequency_in_each_bin(ensembles):
    rows = ensembles.to_pandas().query("forecast == 'b' and la_nina == 0.6")
    table = ensembles.reliability(bins=10).query("forecast == 'b' and category == 'la_nina'")
    found = table.set_index("bin").loc[0.6]
    assert (found["n"], found["frequency"]) == (
        len(rows),
        pytest.approx((rows["outcome"] == "la_nina").mean()),
    )


@pytest.mark.parametrize("sd", [0.2, 0.6, 1.2])
def test_temperature_is_that_of_a_direct_search(world, noisy, sd):
    mean = noisy(0.5)
    cases = ek.match(xr.Dataset({"mean": mean, "sd": 0 * mean + sd}), world)
    floored = np.maximum(cases.probability.values[0], 0.005)

    def score(b):
        return ek.rps(floored**b / (floored**b).sum(-1, keepdims=True), cases.outcome).values.mean()

    best = minimize_scalar(score, bounds=(0.1, 10), options={"xatol": 1e-7}).x
    assert cases.confidence()["temperature"].item() == pytest.approx(best, abs=1e-3)


def test_temperatures_that_cannot_be_fitted_have_no_interval(world, truth):
    perfect = ek.probabilities(ek.as_forecast(truth.expand_dims(member=1)))
    cases = ek.match({"perfect": perfect, "flat": 0 * perfect + 1 / 3}, world)
    with pytest.warns(ek.DataNote, match="end of the search"):
        table = cases.confidence()
    assert table["temperature"].tolist() == pytest.approx([10, np.nan], nan_ok=True)
    assert table["low"].isna().all()


def test_a_blend_averages_probabilities(ensembles):
    blended = ensembles.blend("a", "b", name="both")
    expected = ek.rps(ensembles.probability.mean("forecast"), ensembles.outcome).values.mean()
    assert blended.skill()["rps"].tolist() == pytest.approx([*ensembles.skill()["rps"], expected])
    assert np.isnan(blended.skill()["crps"][2])


def test_leaving_out_a_year_is_matching_without_it(world, noisy):
    pair = {"a": noisy(0.3), "b": noisy(0.6)}
    found = ek.match(pair, world).by_year().iloc[0]
    for column, issues in (("difference", "2000"), ("without", "2001:")):
        assert found[column] == pytest.approx(
            ek.match(pair, world, issues=issues).compare()["difference"][0]
        )


def test_forecasts_of_different_kinds_get_the_scores_they_have(world, noisy):
    kinds = {"values": noisy(0.5), "chances": ek.probabilities(ek.as_forecast(noisy(1, member=5)))}
    cases = ek.match(kinds | {"members": noisy(1, member=5)}, world)
    assert cases.skill()[["rps", "rmse"]].notna().to_numpy().tolist() == [[0, 1], [1, 0], [1, 1]]
    assert set(cases.compare()["score"]) == {"rps", "rmse"}
    with pytest.raises(ek.InputError, match="standard deviation"):
        cases.compare("values", "chances")


def test_verdicts(world, noisy):
    good, twin, poor = noisy(0.3), noisy(0.3), noisy(1)

    def verdict(forecasts, issues=None, **options):
        return ek.match(forecasts, world, issues=issues).verdict(**options)

    assert verdict({"a": good, "b": poor}).startswith("a is ahead of b")
    assert verdict({"a": poor, "b": good}).startswith("b is ahead of a")
    assert verdict({"a": good, "b": twin}).count(" cannot be told apart from ") == 1
    assert "ahead of c; it cannot be told apart from" in verdict({"a": good, "b": twin, "c": poor})
    assert "by chance alone" in verdict({f"equal {k}": noisy(0.5) for k in range(30)})
    assert "no interval can be given" in verdict({"a": good, "b": poor}, "2000:2003")
    assert "ahead of climatology" in verdict({"a": noisy(0.3, member=5)})
    assert "behind climatology" in verdict({"a": -noisy(0.3, member=5)})
    uneven = poor.where(poor["lead"] > 0, noisy(0.01))
    assert verdict({"a": good, "b": uneven}, leads="0,1-3").endswith("At leads 0, a is behind b.")


def test_netcdf_round_trip(ensembles, tmp_path):
    ensembles.to_netcdf(tmp_path / "cases.nc")
    again = ek.Cases.from_netcdf(tmp_path / "cases.nc")
    pd.testing.assert_frame_equal(again.skill("lead"), ensembles.skill("lead"))
    assert repr(again) == repr(ensembles)


def test_a_blend_of_plain_means_has_their_crps(world, noisy):
    cases = ek.match({"a": noisy(0.3), "b": noisy(0.5)}, world).blend()
    blend = cases.data.sel(forecast="blend")
    error = abs(blend["mean"] - blend["observed"]).mean().item()
    assert cases.skill()["crps"].iloc[-1] == pytest.approx(error)


@pytest.mark.parametrize("years", [8, 12])
@pytest.mark.parametrize("second", [0.5, 1.0])
def test_the_intervals_of_a_ratio_and_of_correlations_cover(years, second):
    """Errors overlap for six months, and half of their variance is shared."""
    rng, runs, size = np.random.default_rng(0), 300, 12 * years
    shocks = lfilter(np.ones(6) / 6**0.5, 1, rng.standard_normal((4, runs, size + 6)))[..., 6:]
    time = np.arange(size).astype("datetime64[M]")
    found = []
    for truth, shared, one, other in shocks.swapaxes(0, 1):
        errors = {"a": 0.5 * (shared + one), "b": second * (shared + other)}
        forecasts = {
            name: xr.DataArray((truth + error / 2**0.5)[:, None], {"issue": time, "lead": [0]})
            for name, error in errors.items()
        }
        labels = {"index": "oni", "averaging": 3}
        forecasts = {name: ek.as_forecast(f / 2, **labels) for name, f in forecasts.items()}
        cases = ek.match(forecasts, xr.DataArray(truth / 2, {"time": time}, attrs=labels))
        ratio, correlation = (
            cases.compare("a", "b", score=s).iloc[0] for s in ("rmse", "correlation")
        )
        gap = 1.25**-0.5 - (1 + second**2) ** -0.5
        found.append(
            [
                ratio["ratio_low"] <= 0.5 / second <= ratio["ratio_high"],
                correlation["low"] <= gap <= correlation["high"],
            ]
        )
    assert (np.mean(found, 0) >= 0.92).all()
