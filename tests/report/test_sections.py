"""Each section on partial stores and on users' inputs, without drawing anything."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core.errors import collect_notes
from ensokit.report import forecasts, models, outlook, record
from ensokit.report.charts import Chart
from ensokit.report.materials import Materials
from ensokit.report.parts import GAP, cause


def gaussian(issues, mean=1.0, **attrs):
    coords = {"issue": np.array(issues, "datetime64[M]"), "lead": [1, 2]}
    values = xr.DataArray(np.full((len(issues), 2), mean), coords)
    return ek.as_forecast(xr.Dataset({"mean": values, "sd": values * 0 + 0.5}), **attrs)


def made(section, **given):
    with collect_notes() as notes:
        content = section.content(Materials(**given))
    return content, [message for message in notes if message.startswith(GAP)]


def test_plumes_that_cannot_be_scored_yet_leave_a_gap(run, home, shared):
    run("data", "import", shared / "issued/2026")
    content, (gap,) = made(models)
    assert content["has_plume"]
    assert not content["plume"]
    assert "ranking" in gap
    assert "FMA 2022" in gap


@pytest.mark.parametrize(
    ("issue", "index", "why"),
    [("2040-01", "oni", "no case"), ("2015-01", "roni", "roni"), ("2015-01", "soi", "SOI")],
)
def test_a_forecast_without_observations_costs_the_others_nothing(home, issue, index, why):
    given = {"mine": gaussian([issue], target_index=index), "other": gaussian(["2015-01"])}
    content, (gap,) = made(record, forecasts=given)
    assert list(content["own"]) == ["other"]
    assert why in gap
    assert "--" not in gap


def test_an_ensemble_without_observations_leaves_a_gap(home):
    content, (gap,) = made(models, ensembles={"mine": gaussian(["2040-01"])})
    assert not content["ensembles"]
    assert "mine" in gap


def test_a_forecast_is_scored_on_the_index_of_most_issues(home):
    mine = gaussian(["2015-01", "2015-02", "2015-03"])
    mine["target_index"] = "issue", ["oni", "oni", "roni"]
    assert made(record, forecasts={"mine": mine})[0]["own"]["mine"]["matched"].startswith("4 cases")


def test_only_forecasts_of_the_phases_stand_side_by_side(home):
    given = {name: gaussian(["2025-01"], target_index=name) for name in ("roni", "soi")}
    given["quartiles"] = gaussian(["2025-01"], scheme="quartile")
    header = made(forecasts, forecasts=given)[0]["header"]
    assert header[1:] == ["ensokit (ORAS5 Niño 3.4, 2025-01)", "roni (RONI, 2025-01)"]


def test_the_state_is_that_of_the_newest_value_quoted(run, home, shared):
    assert made(outlook)[0]["state"] == "La Niña range"
    run("data", "import", shared / "observed/cpc/RONI_v6_toMJJ2026.ascii.txt")
    assert made(outlook)[0]["state"] == "El Niño range"


def test_unfit_inputs_are_refused_by_name(home, tmp_path):
    page, sst = tmp_path / "page.html", ek.load("nino34")
    with pytest.raises(ek.InputError, match="many series"):
        ek.write_report(page, series=sst.expand_dims(model=["a", "b"]))
    with pytest.raises(ek.InputError, match="mine: these are full values"):
        ek.write_report(page, forecasts={"mine": gaussian(["2015-01"], 27.0)})
    chances = ek.probabilities(gaussian(["2015-01"]))
    with pytest.raises(ek.InputError, match="mine: this forecast holds only probabilities"):
        ek.write_report(page, ensembles={"mine": chances})


def test_a_cause_keeps_its_brackets():
    assert cause(ek.InputError("no issue (a: 1; b: 2); use --issues")) == "no issue (a: 1; b: 2)"


def test_each_view_has_room_for_its_own_labels():
    drawn = []

    def draw(largest, ax):
        ax.set_yticks([0, largest], ["0", f"{largest:,}"])
        drawn.append(ax)

    views = {str(largest): partial(draw, largest) for largest in (1, 10**9)}
    Chart("", "", views, pd.DataFrame()).pictures()
    assert all(ax.get_tightbbox().x0 >= 0 for ax in drawn)
