import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

NAN = np.nan


def by_issue(values, dim=None, labels=None, **attrs):
    """A forecast at lead 0, issued monthly from January 2001."""
    issue = np.datetime64("2001-01") + np.arange(len(values))
    coords = {"issue": issue, "lead": [0], **({dim: labels} if labels else {})}
    dims = ("issue", "lead", *([dim] if dim else []))
    values = xr.DataArray(np.array(values, float)[:, None], coords, dims)
    return ek.as_forecast(values, **{"averaging": 3} | attrs)


def stated(rows, names=ek.ENSO.names, **attrs):
    return by_issue(rows, "category", list(names), **attrs)


def series(*values):
    observed = pd.Series(values, pd.period_range("2001-01", periods=len(values), freq="M"))
    observed.attrs = {"index": "oni"}
    return observed


def overall(forecast, observed, **options):
    return ek.match(forecast, observed, **options).skill().iloc[0]


def test_outcomes_follow_the_published_tenths():
    values = -0.5, -0.4, 0.4, 0.5, 0.45, np.mean([0.6, 0.7, 0.2])
    with pytest.warns(ek.DataNote, match="rounded away from zero, in 1 outcome"):
        cases = ek.match(stated([[33, 33, 33]] * 6), series(*values))
    assert cases.to_pandas()["outcome"].tolist() == ["la_nina", *["neutral"] * 2, *["el_nino"] * 3]


def test_categories_are_matched_by_name():
    forecast = stated([[50, 20, 30]], sorted(ek.ENSO.names))
    assert overall(forecast, series(1.0))["rps"] == pytest.approx(0.145)


def test_a_case_without_an_observation_is_not_counted():
    with pytest.warns(ek.DataNote, match="for want of an observation: 1 "):
        found = overall(stated([[0, 0, 1], [1, 0, 0]]), series(1.0, NAN))
    assert (found["rps"], found["n"]) == (0, 1)
    assert np.isnan([found["rpss"], found["low"]]).all()


def test_rows_that_are_no_probabilities_are_dropped_and_reported():
    with pytest.warns(ek.DataNote, match="2 cases, issued 2001-02 to 2001-03"):
        found = overall(stated([[0, 0, 1], [0.2] * 3, [NAN, 0.5, 0.5]]), series(1.0, 1.0, 1.0))
    assert (found["rps"], found["n"]) == (0, 1)


def test_missing_members_are_not_counted():
    found = overall(by_issue([[-1, -1, NAN, NAN], [NAN] * 4], "member"), series(-1.0, 2.0))
    assert (found["rps"], found["crps"], found["n"]) == (0, 0, 1)


def test_correlation_uses_complete_pairs():
    found = overall(by_issue([1, 2, 3, 9], quantity="anomaly"), series(2, 4, 6, NAN))
    assert (found["correlation"], found["n"]) == (pytest.approx(1), 3)
    assert np.isnan(overall(by_issue([0.3] * 3), series(2, 4, 7))["correlation"])


def test_ties_give_a_flat_rank_histogram():
    cases = ek.match(by_issue([[1, 1, 1]] * 2, "member"), series(1, 1))
    assert cases.rank_histogram()["frequency"].tolist() == pytest.approx([0.25] * 4)


def test_forecasts_are_scored_on_identical_cases(world, truth):
    gappy = (truth + 1).where(truth["lead"] != 1).isel(issue=slice(24, None))
    with pytest.warns(ek.DataNote, match="216 of a"):
        table = ek.match({"a": truth, "b": gappy}, world).skill()
    assert table["n"].tolist() == [360, 360]
    assert table["bias"].tolist() == pytest.approx([0, 1])


def test_layout_and_stamps_do_not_matter(world, noisy):
    forecast = noisy(0.5, member=5)
    shuffled = forecast.transpose("member", "lead", "issue").isel(issue=slice(None, None, -1))
    shuffled["issue"] = shuffled["issue"] + np.timedelta64(14, "D")
    cases = ek.match({"a": forecast, "b": shuffled}, world.rename("oni").to_series())
    assert cases.compare(score="crps")["difference"].item() == pytest.approx(0)


def test_an_older_forecast_keeps_its_targets(world, truth):
    cases = ek.match({"new": truth, "old": truth}, world, older="old")
    assert cases.lead.values.tolist() == [0, 1, 2]
    assert cases.skill()["rmse"].tolist() == [0, 0]


def test_each_model_is_paired_on_its_own_cases(world, truth):
    late = (truth + 2).where(truth["issue"].dt.year >= 2006)
    models = xr.concat([truth + 1, late], pd.Index(["early", "late"], name="model"))
    table = ek.match({"reference": truth, "models": models}, world).compare()
    assert table[["model", "n"]].to_numpy().tolist() == [["early", 576], ["late", 288]]
    assert table["difference"].tolist() == pytest.approx([1, 2])


def test_lone_models_of_different_names_are_compared(world, truth):
    pair = {name: truth.expand_dims(model=[name]) for name in "ab"}
    assert ek.match(pair, world).compare()["n"].item() == truth.size


def test_climatology_is_the_thirty_years_before_the_issue_year(world, noisy):
    cases = ek.match(noisy(0.5, member=3), world)
    february = world.sel(time=slice("1975", "2004")).values[1::12]
    expected = np.bincount(ek.ENSO.classify(february), minlength=3) / 30
    assert cases.climatology.sel(issue="2005-11-01", lead=3).values == pytest.approx(expected)


def test_a_short_record_lends_its_first_years_but_never_the_target(world, noisy):
    with pytest.warns(ek.DataNote, match="use the first 30"):
        cases = ek.match(noisy(0.5, member=3), world.sel(time=slice("2000", None)))
    others = world.sel(time=slice("2001", None)).values[::12]
    expected = np.bincount(ek.ENSO.classify(others), minlength=3) / 19
    assert cases.climatology.sel(issue="2000-01-01", lead=0).values == pytest.approx(expected)


def test_quartile_categories_apply_to_observations_and_to_gaussians(world, truth):
    cases = ek.match(xr.Dataset({"mean": truth, "sd": 1e-6 + 0 * truth}), world, scheme="quartile")
    low, high = np.quantile(
        world.sel(time=slice("1970", "1999")).values.reshape(30, 12), [0.25, 0.75], 0
    )
    year = truth.sel(lead=0).values[:12]
    assert cases.outcome.values[:12, 0].tolist() == (1 + (year >= high) - (year <= low)).tolist()
    assert cases.skill()["rpss"].item() == pytest.approx(1)


def test_quartile_and_fixed_issues_are_never_pooled(issued, study_oni):
    with pytest.warns(ek.DataNote, match="2003-06 to 2011-11 are on quartile"):
        assert "issues 2011-12 to" in ek.match(issued["objective"], study_oni).describe()
    early = ek.match(issued["objective"], study_oni, issues=":2011-11")
    assert early.data.attrs["scheme"] == "quartile"


class TestIndices:
    @pytest.fixture
    def mixed(self, truth):
        index = np.where(truth["issue"].dt.year < 2010, "oni", "roni")
        return ek.as_forecast(truth.assign_coords(target_index=("issue", index)))

    def test_only_issues_of_the_observed_index_are_kept(self, mixed, world):
        with pytest.warns(ek.DataNote, match="2010-01 to 2011-12 forecast RONI"):
            assert overall(mixed, world)["n"] == 480
        relative = world.assign_attrs(index="roni")
        assert overall(mixed, relative, other_index="if_none")["n"] == 96

    def test_unnamed_observations_are_not_taken_for_the_forecasts_index(self, mixed, world):
        with pytest.raises(ek.InputError, match="`obs_index='oni'`"):
            ek.match(mixed, world.drop_attrs())

    def test_another_index_takes_a_request_and_is_labelled(self, mixed, world):
        relative = world.assign_attrs(index="roni")
        with pytest.raises(ek.InputError, match="forecasts ONI, not RONI"):
            ek.match(mixed, relative, issues=":2009")
        for options in ({"other_index": "allow"}, {"other_index": "if_none", "issues": ":2009"}):
            assert "ONI are scored against RONI" in ek.match(mixed, relative, **options).describe()


class TestAveraging:
    @pytest.fixture
    def monthly(self, world):
        return world.assign_attrs(averaging=1, index="nino34")

    def test_monthly_forecasts_become_seasons(self, monthly, truth):
        forecast = ek.as_forecast(truth, averaging=1, target_index="nino34")
        with pytest.warns(ek.DataNote, match="forecasts months"):
            cases = ek.match(forecast, ek.seasonal_mean(monthly))
        assert cases.lead.values.tolist() == [1, 2]
        assert cases.skill()["rmse"].item() == pytest.approx(0)

    def test_a_monthly_width_is_not_taken_for_a_seasons(self, world, truth):
        gaussian = ek.as_forecast(xr.Dataset({"mean": truth, "sd": 0 * truth + 1}), averaging=1)
        assert "rps" not in ek.match(gaussian, world).skill()
        with pytest.raises(ek.InputError, match="three consecutive leads"):
            ek.match(ek.as_forecast(ek.probabilities(gaussian), averaging=1), world)

    def test_one_message_names_all_that_is_unstated(self, world, truth):
        values = truth.drop_vars("target_index")
        with pytest.raises(ek.InputError, match="`averaging=1` or `averaging=3`"):
            ek.match(values, world)
        with pytest.raises(ek.InputError, match=r"`obs_index='oni'`.*values of b .*`averaging=1`"):
            ek.match({"a": truth, "b": values}, world.drop_attrs())

    def test_a_pair_that_states_nothing_is_scored_as_it_stands(self, world, noisy):
        found = overall(noisy(0.3, member=4).drop_vars("target_index"), world.drop_attrs())
        assert found["rmse"] == pytest.approx(0.15, abs=0.02)
        assert "rps" not in found

    def test_a_gaussian_that_names_nothing_is_of_oni_and_of_nothing_else(self, world, truth):
        gaussian = xr.Dataset({"mean": truth.drop_vars("target_index"), "sd": 0.3})
        assert "scored as a forecast of ONI" in ek.match(gaussian, world).describe()
        for other in (ek.load("nino34"), world.assign_attrs(index="roni")):
            with pytest.raises(ek.InputError, match="`averaging=1` or `averaging=3`"):
                ek.match(gaussian, other)

    def test_chances_that_name_no_index_are_not_of_roni(self, world):
        with pytest.raises(ek.InputError, match="forecasts ONI, not RONI"):
            ek.match(stated([[0, 0, 1]]), world.assign_attrs(index="roni"))

    def test_a_stale_monthly_label_is_refuted(self, truth):
        smoothed = ek.anomalies(ek.load("nino34")).rolling(time=3, center=True).mean()
        with pytest.raises(ek.InputError, match=r"running mean.*`obs_averaging=3`"):
            ek.match(truth, smoothed)

    def test_full_monthly_sst_becomes_oni(self, shared, issued):
        sst = ek.read(shared / "observed/cpc/ersst5.nino.mth.91-20.ascii")
        silent = issued["official"].drop_vars("target_index").drop_attrs()
        options = {"issues": "2013:2024"}
        expected = ek.match(issued["official"], ek.oni(sst), **options).observed
        for forecast in (issued["official"], silent):
            with pytest.warns(ek.DataNote, match="three-month means are scored"):
                xr.testing.assert_allclose(ek.match(forecast, sst, **options).observed, expected)


def test_full_values_are_scored_only_against_full_values(world, noisy):
    members = noisy(0.3, member=4)
    with pytest.raises(ek.InputError, match="full values"):
        ek.match(members + 27, world)
    full = overall(members + 27, world + 27)
    assert "rps" not in full
    with pytest.raises(ek.InputError, match="categories are of SST anomalies"):
        ek.match(members + 27, world + 27, categories=ek.STRENGTH)
    assert full["correlation"] == pytest.approx(overall(members, world)["correlation"])


def test_standard_deviations_are_not_degrees(world, noisy):
    standardised = ek.as_forecast(noisy(0.3, member=4), units="1")
    with pytest.raises(ek.InputError, match="standard deviations"):
        ek.match(standardised, world.assign_attrs(units="degC"))
    with pytest.raises(ek.InputError, match="standard deviations"):
        ek.match(stated([[0, 0, 1]]), world.assign_attrs(units="1"))
    assert "rps" not in overall(standardised, world.assign_attrs(units="1"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"issues": "1980:1981"}, "a: nothing falls in"),
        ({"leads": "7-9"}, "no lead"),
        ({"older": "c"}, "not among"),
        ({"older": ["a", "b"]}, "only be older than another"),
        ({"scheme": "tercile"}, "fixed or quartile"),
    ],
)
def test_refusals_name_the_cause(world, truth, options, message):
    with pytest.raises(ek.InputError, match=message):
        ek.match({"a": truth, "b": truth}, world, **options)


def test_nothing_to_score_is_refused(world, truth):
    with pytest.raises(ek.InputError, match="no case has every forecast and an observation"):
        ek.match(truth, world.sel(time=slice("1990")))
    with pytest.raises(ek.InputError, match="cannot be inf"):
        ek.match(truth.where(truth["lead"] < 3, np.inf), world)


class TestEdges:
    WIDE = ek.Categories(ek.ENSO.names, (-0.8, 0.8))

    @pytest.fixture
    def gaussian(self, noisy):
        return ek.as_forecast(xr.Dataset({"mean": noisy(0.5), "sd": 0.5}))

    def test_other_edges_are_worked_out_from_the_gaussian(self, gaussian, world):
        both = gaussian.assign(probability=ek.probabilities(gaussian))
        expected = ek.probabilities(gaussian, self.WIDE)
        xr.testing.assert_identical(ek.probabilities(both, self.WIDE), expected)
        scores = [
            overall(f, world, categories=self.WIDE)["rps"] for f in (both, gaussian, expected)
        ]
        assert scores == pytest.approx([scores[0]] * 3)
        assert scores[0] != pytest.approx(overall(gaussian, world)["rps"], abs=0.002)

    def test_probabilities_alone_are_refused_on_other_edges(self, gaussian, world, tmp_path):
        with pytest.raises(ek.InputError, match="no probabilities of"):
            ek.match(ek.probabilities(gaussian), world, categories=self.WIDE)
        ek.probabilities(gaussian, self.WIDE).to_netcdf(tmp_path / "wide.nc")
        with pytest.raises(ek.InputError, match="no probabilities of"):
            ek.match(ek.read_forecast(tmp_path / "wide.nc"), world)

    def test_finer_classes_are_summed(self, gaussian):
        strong = ek.Categories(("cold", "mild", "warm"), (-1.5, 1.0))
        summed = ek.probabilities(ek.probabilities(gaussian, ek.STRENGTH), strong)
        xr.testing.assert_allclose(summed, ek.probabilities(gaussian, strong))

    def test_quartiles_are_worked_out_from_the_gaussian(self, gaussian, world):
        both = gaussian.assign(probability=ek.probabilities(gaussian))
        assert overall(both, world, scheme="quartile").equals(
            overall(gaussian, world, scheme="quartile")
        )


@pytest.mark.parametrize(("units", "scale", "zero"), [("K", 1, 273.15), ("degF", 1.8, 32)])
def test_a_gaussian_in_other_units_is_scored_in_celsius(world, noisy, units, scale, zero):
    celsius = xr.Dataset({"mean": noisy(0.5) + 27, "sd": 0.5})
    other = xr.Dataset({"mean": celsius["mean"] * scale + zero, "sd": 0.5 * scale})
    found = overall(ek.as_forecast(other, units=units), world + 27)
    assert found["crps"] == pytest.approx(overall(celsius, world + 27)["crps"])
