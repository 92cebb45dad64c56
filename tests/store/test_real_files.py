"""The store on the agencies' real files."""

import numpy as np
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.categories import round_decimal
from ensokit.core.forecasts import probabilities
from ensokit.core.series import last_month
from ensokit.io.read import read_forecast, read_series
from ensokit.store import listing, manifest
from ensokit.store.stored import available, load
from ensokit.workflows import inputs

V5, V5_OLD, V6 = (
    f"observed/cpc/oni_{name}.ascii.txt"
    for name in ("v5_toAMJ2026", "v5_toFMA2025", "v6_toMJJ2026")
)


def test_everything_real_is_recognised(imported, run):
    table = listing.datasets().set_index("name")
    assert table.loc[["oni", "roni", "rnino34", "oisst"], "version"].tolist() == [
        *["ERSSTv6"] * 3,
        "OISSTv2.1",
    ]
    assert table.loc["cpc", ["first", "last", "gaps"]].tolist() == ["2012-01", "2026-11", "2026-04"]
    assert table.loc["iri", ["last", "gaps"]].tolist() == ["2026-10", "2026-04 to 2026-07"]
    assert table.loc["plume", ["last", "gaps"]].tolist() == ["2026-10", "2026-09"]
    assert len({entry.sha256 for entry in manifest.entries()}) == 46
    assert all(load(name).sizes for name in available())
    assert "2026-04 to 2026-07" in run("data", "list")
    assert run("data", "list", "oni").count("ERSSTv5") == 5
    assert "filed under 2016-08 is 2016-09" in run("data", "list", "cpc")


def test_changes_are_told(home, shared, run):
    run("data", "import", shared / V5_OLD)
    assert run("data", "import", shared / V5).startswith("ONI: 2010-12 to ")
    said = run("data", "import", shared / V6)
    assert "ONI: whole history revised, ERSSTv5 to v6" in said
    assert "added 2026-06" in said


def test_published_tenths_settle_ties_of_their_own_vintage_only(imported, shared):
    published = read_series(shared / "observed/cpc/oni_v5_published_table.csv")
    settled, exact = load("oni", vintage="ERSSTv5"), read_series(shared / V5)
    assert (round_decimal(exact[: published.size]) != published).any()
    np.testing.assert_equal(round_decimal(settled[: published.size]), published.values)
    assert abs(settled - exact).max() < 1.01e-4
    # This one predates the base period that changed every season from NDJ 2010 on.
    moved = load("oni", vintage="2025-03") != read_series(shared / V5_OLD)
    assert moved.any()
    assert not moved.sel(time=slice("2010-12", None)).any()
    xr.testing.assert_equal(inputs.observations("oni"), read_series(shared / V6))


def test_a_plume_is_never_spliced_from_two_archives(imported):
    """The database has a model under another name in 2021-06, so a union would count it twice."""
    (database,) = (entry for entry in manifest.entries() if entry.name == "enso_plumes.json")
    june = {"issue": "2021-06-01", "lead": 1, "model": ["KMA", "KMA SNU"]}
    np.testing.assert_equal(load("plume")["mean"].sel(june).values, [np.nan, -0.17])
    np.testing.assert_allclose(
        load("plume", vintage=database.vintage)["mean"].sel(june), [-0.17, np.nan], atol=0.005
    )


def test_strengths_fill_in_for_missing_three_category_tables(imported):
    strengths, cpc = load("cpc_strengths"), load("cpc")
    xr.testing.assert_allclose(
        cpc["probability"].sel(issue=strengths["issue"]), probabilities(strengths)
    )
    assert cpc["target_index"].sel(issue=slice("2026-01", None)).values.tolist() == [
        "oni",
        *["roni"] * 9,
    ]


def test_each_default_index_is_the_freshest_whole_record(imported):
    found = inputs.predictors("rnino34", "wwv", "olr")
    ends = {name: months.label(last_month(found[name])) for name in found}
    assert (ends["nino34"], ends["rnino34"], ends["wwv_anom"]) == ("2026-06", "2026-08", "2026-09")
    assert found["olr_anom"].attrs["source"].startswith("ninodata")
    assert found["nino34"].attrs["dataset"] == "ERSSTv5"


def test_the_objective_forecasts_are_those_first_published(imported, shared):
    published = read_forecast(shared / "issued/iri/objective_as_published.csv")["probability"]
    np.testing.assert_allclose(load("iri")["probability"].reindex_like(published), published)


def test_the_grid_and_the_ensemble_load_by_name(imported):
    assert inputs.series("ersst_grid").size == 128
    assert inputs.ensemble("nmme").sizes["model"] == 7


def test_the_later_captures_are_recognised(home, shared):
    ek.run_data_import(shared.parent / "captures")
    names = {entry.dataset for entry in manifest.entries()}
    assert names == {"nino34_cpc", "u850_east", "weekly_relative", "wwv"}
    assert load("nino34").attrs["dataset"] == "ERSSTv6"
    assert load("weekly_relative")["rnino34"][:4].values.tolist() == [0, 0.1, -0.2, -0.2]
    assert load("wwv")[0] == 0.7657363e14
