"""Writing the page, and what it says before any script runs."""

from pathlib import Path

import pytest
from lxml import html

import ensokit as ek
from ensokit.report import page as report
from ensokit.workflows.report.additions import checked_additions
from ensokit.workflows.report.choices import OutlookChoices
from ensokit.workflows.report.keeping import kept


def text(page, section):
    found = page.get_element_by_id(section)
    return " ".join(" ".join(found.xpath(".//text()[not(parent::script)]")).split())


def test_the_built_in_record_gives_a_whole_report(run, home, tmp_path):
    kelvin = (ek.load("nino34").to_series() + 273.15).rename("value")
    kelvin.to_csv(tmp_path / "mine.csv")
    own = "--series", tmp_path / "mine.csv", "--index", "nino34"
    printed = run("report", *own, "--out", tmp_path / "page.html")
    page = html.parse(tmp_path / "page.html").getroot()
    assert printed.startswith("Not current")
    assert "kelvin" in printed
    assert "kelvin" in page.xpath("string(//details[@open])")
    assert "Apr–Jun 2027" in text(page, "headline")
    assert "1949-12 to 2026-10" in text(page, "evolution")
    assert "cells together" in text(page, "impacts")
    assert "November 2026" in text(page, "headline")
    for section in ("forecasts", "record", "models", "evolution", "impacts"):
        assert "not at hand" not in text(page, section)
        assert "Not shown" not in text(page, section)


def test_a_users_outcome_takes_the_place_of_the_example(run, synthetic, tmp_path):
    rain = ek.load("us_rain").sel(place="Florida 4", drop=True)
    rain.to_series().rename("wheat").to_csv(tmp_path / "farm.csv")
    run(
        "report",
        "--impacts",
        tmp_path / "farm.csv",
        "--season",
        "SON",
        "--out",
        tmp_path / "a.html",
    )
    said = text(html.parse(tmp_path / "a.html").getroot(), "impacts")
    assert ek.run_impacts(tmp_path / "farm.csv", season="SON").findings()["answer"] in said
    assert "example" not in said


def test_a_past_issue_by_another_definition_comes_first(run, synthetic, tmp_path):
    printed = run(
        "report", "--issue", "2015-06", "--definition", "jma", "--out", tmp_path / "a.html"
    )
    page = html.parse(tmp_path / "a.html").getroot()
    found = ek.best_outlook(issue="2015-06", definition="jma").findings()
    assert page.xpath("//input[@name='index']/@value") == ["JMA", "ONI", "RONI"]
    for topic in ("status", "definition", "outlook"):
        assert found[topic] in printed
        assert found[topic] in text(page, "headline") + text(page, "outlook")
    assert "Not current" not in text(page, "headline")


def test_a_page_is_kept_only_while_it_has_nothing_of_the_users(home):
    usual, builds = checked_additions(), iter(range(1, 9))

    def page(own, layout="a"):
        return kept(own, layout, lambda: next(builds))

    assert [page(usual), page(usual), page(usual, "b")] == [1, 1, 2]
    assert page(checked_additions(ek.load("nino34")), "b") == 3
    assert page(checked_additions(choices=OutlookChoices("2015-06")), "b") == 4


def test_a_season_needs_an_outcome(run, tmp_path):
    assert "--impacts" in run("report", "--season", "SON", "--out", tmp_path / "a.html", status=1)


def test_a_forecast_cannot_take_an_agencys_name(tmp_path):
    with pytest.raises(ek.InputError, match="another name"):
        ek.write_report(tmp_path / "page.html", forecasts={"CPC": None})


@pytest.mark.parametrize("name", ["r.pdf", "r", "r.html.csv"])
def test_a_name_that_is_not_a_pages_is_refused_before_any_work(run, home, tmp_path, name):
    assert "must end in .html" in run("report", "--update", "--out", tmp_path / name, status=1)
    with pytest.raises(ek.InputError, match="must end in"):
        ek.write_report(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_input_is_not_overwritten(run, tmp_path):
    mine = tmp_path / "mine.html"
    mine.write_text("a forecast")
    assert "is an input" in run("report", "--forecast", mine, "--out", mine, status=1)
    assert mine.read_text() == "a forecast"


@pytest.fixture
def written(tmp_path, monkeypatch):
    """The path of a short page that ensokit has written."""
    monkeypatch.setattr(report, "_page", lambda *_: (f"{report._TITLE} a whole page", ""))
    ek.write_report(tmp_path / "page.html")
    return tmp_path / "page.html"


def test_a_full_disk_keeps_the_previous_page(written, monkeypatch):
    def fill_disk(path, _):
        path.write_text("half")
        raise OSError("No space left on device")

    previous = written.read_text("utf-8")
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(OSError, match="No space"):
        ek.write_report(written)
    assert [file.read_text("utf-8") for file in written.parent.iterdir()] == [previous]


@pytest.mark.parametrize(
    "change",
    [
        lambda page: page.write_text("<p>mine</p>"),
        lambda page: page.write_bytes(page.read_bytes().replace(b"whole", b"edited")),
        lambda page: page.chmod(0o444),
    ],
)
def test_only_an_untouched_report_is_replaced(written, change):
    ek.write_report(written)
    change(written)
    before = written.read_bytes()
    with pytest.raises(ek.InputError, match=r"page\.html: this file"):
        ek.write_report(written)
    assert written.read_bytes() == before
