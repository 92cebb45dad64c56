import io

import numpy as np
import pytest

import ensokit as ek


@pytest.fixture(scope="module")
def oni(shared):
    return ek.read(shared / "observed/cpc/oni_v5_tenths.csv")


@pytest.fixture(scope="module")
def plume(shared):
    return ek.read_forecast(shared / "issued/iri/enso_plumes.json")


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
    members = plume["mean"].sel(model=["LDEO", "CPC CA", "JMA"]).rename(model="member")
    figures = [
        ek.plot.temperatures(cases.confidence()),
        ek.plot.reliability(cases.reliability()),
        ek.plot.rank_histogram(ek.match(members, oni).rank_histogram()),
        ek.plot.model_ranking(ek.model_scores(plume, oni, issues="2020:")),
    ]
    for ax in figures:
        ek.plot.save(ax, image := io.BytesIO(), dpi=40)
        assert ax.has_data()
        assert image.getvalue().startswith(b"\x89PNG")
