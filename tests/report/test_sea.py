"""The page's map of the sea surface, and its section along the equator."""

import numpy as np

import ensokit as ek
from ensokit.report.drawing import draw
from ensokit.report.sections import sea
from ensokit.workflows.report.sea import sea_section


def test_the_page_draws_the_numbers_of_the_result(home):
    section, ocean = sea_section("2015-11"), ek.latest_ocean(issue="2015-11")
    field, equator = (panel.parts[0] for panel in sea.content(section)["panels"])
    assert field.title.endswith("October 2015")
    assert field.land
    for part, expected in ((field, ocean.field), (equator, ocean.equator)):
        values = expected.to_series().dropna()
        np.testing.assert_allclose(part.table["anomaly"].dropna(), values, atol=0.0051)
    assert "warning" not in draw(section, "sea")["sea"].html


def test_an_old_month_is_named_before_the_figures(home):
    html = draw(sea_section("2026-11"), "sea")["sea"].html
    warning = html.partition("<figure")[0]
    assert "the ocean of December 2020, not of October 2026" in warning
    assert "<code>ensokit data update ersst_grid</code>" in warning


def test_an_issue_before_the_grid_costs_only_this_section(home):
    drawn = draw(sea_section("1955-01"), "sea")["sea"]
    assert "<figure" not in drawn.html
    assert "begins in January 1950" in drawn.gaps[0]
