import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text

import ensokit as ek
from ensokit.plot.skill import verification_figures


@pytest.fixture(scope="module")
def oni():
    return ek.load("oni")


@pytest.fixture(scope="module")
def plume(oni):
    """Three models that persist an earlier season, at leads 1 to 9."""
    lagged = [oni.shift(time=months).rename(time="issue") for months in (2, 3, 5)]
    values = xr.concat(lagged, pd.Index(["A", "B", "C"], name="model")).sel(
        issue=slice("2005", "2020")
    )
    types = ("model", ["dynamical", "dynamical", "statistical"])
    values = values.expand_dims(lead=np.arange(1, 10)).assign_coords(model_type=types)
    return ek.as_forecast(values, target_index="oni")


@pytest.fixture(scope="module")
def cases(plume, oni):
    pair = {f"sd {sd}": ek.plume_recipe(plume, sd) for sd in (0.3, 0.6)}
    return ek.match(pair, oni.assign_attrs(index="roni"), issues="2010:2019", other_index="allow")


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def test_skill_is_drawn_with_its_units_and_any_caveat(cases):
    table = cases.skill("lead")
    ax = ek.plot.skill_by_lead(table)
    assert lines(ax)["sd 0.6"].get_ydata() == pytest.approx(table["rpss"][9:].to_numpy())
    assert "scored against RONI" in ax.get_title("left")
    assert ek.plot.skill_by_lead(table, score="rmse").get_ylabel() == "RMSE (°C)"
    with pytest.raises(ek.InputError, match="column lead"):
        ek.plot.skill_by_lead(cases.skill())


def test_each_year_has_its_bar(cases):
    table = cases.by_year()
    bars = ek.plot.difference_by_year(table).patches
    assert sorted(bar.get_height() for bar in bars) == pytest.approx(sorted(table["difference"]))


def test_probabilities_are_placed_at_their_targets(cases):
    line = lines(ek.plot.probability_history(cases, lead=3))["sd 0.3"]
    assert line.get_xdata()[0] == pytest.approx(2010 + 3.5 / 12)
    assert line.get_ydata() == pytest.approx(cases.probability.sel(lead=3).values[0, :, 2])


def test_the_plume_separates_what_was_known_from_what_happened(plume, oni):
    drawn = lines(ek.plot.plume_chart(plume, oni, issue="2015-04"))
    assert drawn["observed by then"].get_ydata()[-1] == oni.sel(time="2015-02").item()
    assert np.max(drawn["what happened"].get_ydata()) == oni.sel(time="2015").max()
    with pytest.raises(ek.InputError, match="not RONI"):
        ek.plot.plume_chart(plume, oni.assign_attrs(index="roni"))


def test_the_other_figures_render(cases, plume, oni):
    members = plume["mean"].rename(model="member")
    figures = [
        ek.plot.temperatures(cases.confidence()),
        ek.plot.reliability(cases.reliability()),
        ek.plot.rank_histogram(ek.match(members, oni).rank_histogram()),
        ek.plot.model_ranking(ek.model_scores(plume, oni, issues="2012:")),
    ]
    for ax in figures:
        ek.plot.save(ax, image := io.BytesIO(), dpi=40)
        assert ax.has_data()
        assert image.getvalue().startswith(b"\x89PNG")


def test_any_name_appears_in_every_legend(plume, oni):
    names = "_mine", r"$\oops$ 5$"
    members = plume["mean"].rename(model="member")
    cases = ek.match({names[0]: members, names[1]: 0.5 * members}, oni, leads="3-4")
    for kind, drawing in verification_figures(cases).items():
        figure = np.ravel(drawing)[0].figure
        ek.plot.save(figure, io.BytesIO(), dpi=20)
        shown = " ".join(text.get_text() for text in figure.findobj(Text))
        of_one = kind.startswith("event_plumes")
        assert (any if of_one else all)(name in shown for name in names), kind


def test_too_many_temperatures_are_refused(cases):
    with pytest.raises(ek.InputError, match="at most 150 rows"):
        ek.plot.temperatures(pd.concat([cases.confidence()] * 80))
