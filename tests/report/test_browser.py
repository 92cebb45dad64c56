"""The report as its readers meet it, in Chromium. Screenshots are left in the tests' folder."""

import re
import shutil
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from playwright.sync_api import sync_playwright
from stores import use_made_up

import ensokit as ek
from ensokit.core.words import percent
from ensokit.outlook.contents import index_label
from ensokit.report.drawing import Drawn, draw, render
from ensokit.report.packing import assets
from ensokit.workflows.report.additions import checked_additions
from ensokit.workflows.report.studies import impacts_section

MARKUP = "<img src:x><script>alert(1)</script> <b>$a_$ %{x}"
FORMULA = '@SUM(1,"2")'
PHONE = {"width": 390, "height": 844}

# Each piece of visible text that is too small, or outside the window or its own chart.
ILLEGIBLE = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), faults = [];
  while (texts.nextNode()) {
    const text = texts.currentNode, holder = text.parentElement, range = new Range();
    const unseen = holder.closest("option, #js-plotly-tester, .many thead");
    if (!text.data.trim() || unseen || !holder.checkVisibility()) continue;
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    const frame = (holder.closest("svg, figure") ?? document.body).getBoundingClientRect();
    const cut = box.left < frame.left - 1 || box.right > frame.right + 1 ||
      box.top < frame.top - 2 || box.bottom > frame.bottom + 2;
    if (cut || parseFloat(getComputedStyle(holder).fontSize) < 11) faults.push(text.data);
  }
  return faults;
}"""
OVERFLOWING = """() => [...document.querySelectorAll("figure table")]
  .filter((table) => table.offsetWidth > table.parentElement.offsetWidth + 1)
  .map((table) => table.parentElement.id)"""
UNDRAWN = """() => [...document.querySelectorAll(".plot")]
  .filter((plot) => plot.checkVisibility() && !plot.querySelector("svg .trace, svg image"))
  .map((plot) => plot.ariaLabel)"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report(browser, synthetic_store, run, tmp_path_factory):
    """A page with every section, and a user's files of every kind."""
    folder = tmp_path_factory.mktemp("report")
    ocean = ek.latest_ocean()  # the made-up files hold no grid
    with pytest.MonkeyPatch.context() as patch:
        use_made_up(patch, synthetic_store)
        patch.setattr("ensokit.workflows.report.sea.latest_ocean", lambda issue: ocean)
        sst = ek.anomalies(ek.load("nino34"))
        sst.to_netcdf(folder / "series.nc")
        hindcast = ek.hindcast(ek.PeriodicAR(), sst, split=ek.PastOnly("2005-01"), last_lead=8)
        noise = xr.DataArray(np.random.default_rng(0).normal(size=5), dims="member")
        members = (hindcast["mean"] + noise * hindcast["sd"]).rename("members")
        members.to_dataset().assign_attrs(hindcast.attrs).to_netcdf(folder / "members.nc")
        run(
            *("report", "--out", folder / "page.html"),
            *("--impacts", "us_rain", "--season", "DJF,JJA"),
            *("--series", folder / "series.nc"),
            *("--forecast", f"{MARKUP}={folder / 'members.nc'}"),
            *("--forecast", f"{FORMULA}={folder / 'members.nc'}"),
            *("--ensemble", f"{MARKUP}={folder / 'members.nc'}"),
        )
    return folder / "page.html"


@pytest.fixture(scope="module")
def phone(browser, report):
    """The page on a phone. It must make no request, and raise no error or dialog."""
    tab, events = browser.new_page(viewport=PHONE, has_touch=True), []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda what: events.append(what))
    tab.on("request", lambda request: events.append(request.url))
    tab.goto(report.as_uri())
    settle(tab)
    yield tab
    assert [event for event in events if not str(event).startswith("data:")] == [report.as_uri()]


def settle(tab):
    tab.wait_for_timeout(50)
    tab.wait_for_selector("body[aria-busy=false]", timeout=120_000)


def choose(tab, section, **choices):
    for name, label in choices.items():
        tab.locator(f"#{section} select[name={name}]").first.select_option(label=label)


def saved_file(tab, figure):
    with tab.expect_download() as saved:
        tab.locator(f"figure.{figure}:visible .download").first.click()
    return saved.value


def download(tab, figure):
    return pd.read_csv(saved_file(tab, figure).path())


def test_a_planner_gets_the_answer_from_a_phones_first_screen(phone, report, synthetic):
    outlook = ek.best_outlook()
    phone.evaluate("scrollTo(0, 0)")
    phone.screenshot(path=report.with_name("phone.png"))
    recent = phone.locator(".seasons:visible + .recent")
    assert recent.inner_text() == outlook.findings()["recent"]
    assert recent.bounding_box()["y"] + recent.bounding_box()["height"] < PHONE["height"]
    screen = phone.locator("#headline").inner_text()
    for words in ("Not an official", "Oceanic Niño Index", outlook.findings()["cpc"]):
        assert words in screen
    assert f"{abs(outlook.present.value):.1f} °C" in phone.locator(".now:visible").inner_text()
    for lead, card in zip((3, 6), phone.locator(".season:visible").all(), strict=True):
        assert percent(outlook.probability.sel(lead=lead).max()) in card.inner_text()
        assert "Trust: " in card.inner_text()
        assert "months ahead" not in card.inner_text()  # both are long past
    assert report.stat().st_size < 5_000_000


def test_ages_and_months_ahead_are_those_of_the_day_of_reading(browser, report):
    def read_on(day):
        tab.clock.set_fixed_time(day)
        tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        return " ".join(tab.locator("#headline").inner_text().split())

    tab = browser.new_page()
    tab.goto(report.as_uri())
    later = datetime.combine(date.today() + timedelta(days=40), datetime.min.time())
    assert "(40 days ago)" in read_on(later)
    october, may = read_on(datetime(2022, 10, 15)), read_on(datetime(2022, 5, 15))
    assert "5 months old" in october
    assert "6 months ahead Mar–May 2023" in october
    assert "Not current" not in may
    assert "out of date from July 2022" in may
    assert "6 months ahead Oct–Dec 2022" in may
    tab.close()


def test_the_warning_on_age_needs_no_script_and_says_what_to_run(browser, report):
    tab = browser.new_page(java_script_enabled=False)
    tab.goto(report.as_uri())
    warning = tab.locator(".age:visible").inner_text()
    assert warning.startswith("Not current")
    assert "ensokit report --update" in warning
    assert "months ahead" not in tab.locator("#headline").inner_text()
    tab.close()


def test_a_models_author_gets_their_rank_first_and_whether_each_gap_is_real(phone):
    order = phone.locator("section.topic").evaluate_all("(all) => all.map((one) => one.id)")
    assert order[:6] == ["impacts", "leaderboard", "record", "models", "evolution", "outlook"]
    verdict = phone.locator("#leaderboard .verdict").first.inner_text()
    assert verdict.startswith(f"At leads 1-8, {MARKUP} ranks ")
    pairs = download(phone, "your_forecast").set_index("against")
    shown = phone.locator("figure.your_forecast tbody tr", has_text="Persistence").inner_text()
    row = pairs.loc["Persistence"]
    assert f"{row['ratio']:.2f} ({row['ratio_low']:.2f} to {row['ratio_high']:.2f})" in shown
    assert row["verdict"].capitalize() in shown
    assert phone.locator("figure.leaderboard tbody th").first.inner_text() == MARKUP


def test_a_grower_gets_one_places_amounts_and_its_own_skill(phone, synthetic):
    whole = ek.run_impacts("us_rain", season="DJF,JJA")
    place = whole.data["place"].values[-1]
    choose(phone, "impacts", place=place, season="DJF")
    found, said = (
        whole.of_place(place).findings(),
        phone.locator("#impacts .panel").first.inner_text(),
    )
    for topic in ("answer", "odds", "trust", "read"):
        assert found[topic] in said
    odds = whole.tables()["odds"].query("place == @place and season == 'DJF'").iloc[0]
    assert f"{percent(odds['below'])}: under {odds['lower_edge']:.0f} mm" in said
    assert download(phone, "impact_odds")["lower_edge"][0] == pytest.approx(odds["lower_edge"])
    skill = whole.tables()["skill"].query("place == @place and season == 'DJF'").iloc[0]
    assert download(phone, "impact_skill")["rpss"][0] == pytest.approx(skill["rpss"], abs=1e-5)
    section = phone.locator("#impacts").inner_text()
    assert section.index("places together") < section.index(whole.findings()["trust"])
    assert whole.findings()["status"].startswith("Not current")
    assert phone.locator("#impacts .warning").first.inner_text().startswith("Not current")


def impacts_page(browser, folder, impacts=None):
    """A page with only its section on impacts, which is quicker to make than a whole one."""
    drawn = draw(impacts_section(checked_additions(impacts=impacts)), "impacts")
    drawn["headline"] = Drawn("", [], [])
    frame = {"issue": "", "version": "", "yours": {}, "folded": {}, "own_notes": []}
    page = render(
        "page", drawn=drawn, open={"impacts": "Impacts"}, indices=["ONI"], assets=assets(), **frame
    )
    (folder / "impacts.html").write_text(page, "utf-8")
    tab = browser.new_page()
    tab.goto((folder / "impacts.html").as_uri())
    settle(tab)
    assert tab.evaluate(UNDRAWN) == []
    return tab


def test_the_first_run_maps_the_worlds_odds_and_any_country_can_be_picked(browser, tmp_path):
    tab = impacts_page(browser, tmp_path)
    maps = ek.run_impacts("world_rain", season="DJF").maps().isel(season=0, coming=0)
    cells = download(tab, "impact_map").set_index(["lat", "lon"])
    assert cells["has_skill"].sum() == (maps["has_skill"] == 1).sum() > 0
    assert cells["likeliest"].str.startswith("Below").sum() == (maps["likeliest"] == -1).sum()
    below = maps["chance"].sel(tercile="below", lat=2.5, lon=-77.5).item()
    assert cells["below"][2.5, -77.5] == pytest.approx(below, abs=0.005)
    plot = tab.locator("figure.impact_map .plot")
    assert plot.evaluate("(plot) => plot.layout.shapes[1].path.split('M').length") > 177  # coasts
    plot.press("Home")
    assert "Below normal: " in tab.locator("figure.impact_map .readout").inner_text()
    choose(tab, "impacts", place="Kenya")
    odds = ek.run_impacts("world_rain", season="DJF", areas="countries").of_place("Kenya")
    above = odds.tables()["odds"]["above"][0]
    assert f"{percent(above)}: over " in tab.locator("figure.impact_odds").inner_text()
    tab.close()


def test_districts_are_mapped_and_a_dry_season_says_so(browser, tmp_path):
    rain = ek.load("us_rain").isel(place=0, drop=True)
    grid = rain.expand_dims(lat=[25.0, 30], lon=[-85.0, -80]).copy()
    grid[0] = grid[0].where(grid["time"].dt.month.isin([6, 7, 8]), 0)
    areas = {"Wet": shapely.box(-87, 28, -78, 32), "Desert": shapely.box(-87, 23, -78, 27)}
    tab = impacts_page(browser, tmp_path, ek.run_impacts(grid, season="DJF", areas=areas))
    classes = download(tab, "impact_map").set_index("place")["likeliest"]
    assert classes["Desert"] == "Too dry for odds"
    assert tab.locator("figure.impact_map .shapelayer path").count() >= 3  # with the land
    choose(tab, "impacts", place="Desert")
    assert "too dry" in tab.locator("figure.impact_chances").inner_text()
    assert not tab.locator("figure.impact_chances .plot").is_visible()
    tab.close()


def test_a_link_shows_the_view_that_was_chosen(browser, phone):
    choose(phone, "past", year="2010", month="March")
    phone.locator("#detail summary").first.click()
    phone.locator(".switch span", has_text="RONI").click()
    settle(phone)
    tab = browser.new_page(viewport=PHONE)
    tab.goto(phone.url)
    tab.wait_for_selector("#past .verdict:not(:empty)")
    assert tab.locator("[name=index]:checked").input_value() == "RONI"
    assert tab.locator("#past .verdict").inner_text().startswith("In March 2010")
    assert (
        tab.locator("#past .verdict").inner_text() == phone.locator("#past .verdict").inner_text()
    )
    assert tab.locator("figure.events:visible").count() == 1
    assert 0 < tab.locator("#past").bounding_box()["y"] < 100
    tab.close()
    phone.locator("#detail summary").first.click()
    phone.locator(".switch span").first.click()
    settle(phone)


def test_the_menu_is_at_hand_and_the_switch_leaves_the_reader_in_place(phone):
    def tap(selector):  # as a finger does, with no scrolling to the element
        box = phone.locator(selector).last.bounding_box()
        assert 0 <= box["y"] < PHONE["height"]
        phone.touchscreen.tap(box["x"] + 5, box["y"] + 5)
        settle(phone)

    phone.evaluate("scrollTo(0, 6000)")
    tap(".menu summary")
    tap(".menu a[href='#past']")
    top = phone.locator("#past").bounding_box()["y"]
    assert 0 < top < 100
    assert not phone.locator(".menu nav").is_visible()
    for index in ("RONI", "ONI"):
        tap(f".switch [value={index}] + span")
        assert phone.locator("[name=index]:checked").input_value() == index
        assert phone.locator("#past").bounding_box()["y"] == pytest.approx(top, abs=2)


def test_forecasters_are_compared_on_one_phase(phone, synthetic):
    choose(phone, "forecasts", category="La Niña")
    headings = phone.locator("figure.forecasts_compared thead th").all_text_contents()
    cells = phone.locator("figure.forecasts_compared tbody tr").nth(3).locator("th, td")
    shown = dict(zip(headings, cells.all_text_contents(), strict=True))
    assert shown["Season"] == "Jul–Sep 2022"
    for outlook in (ek.best_outlook(), ek.best_outlook(index="roni")):
        chance = outlook.probability.sel(lead=3, category="la_nina")
        assert shown[f"ensokit ({index_label(outlook.data)})"] == percent(chance.item())


def test_downloads_hold_numbers_with_the_issue_and_index_under_distinct_names(phone):
    names = phone.evaluate("[...document.querySelectorAll('figure')].map((one) => one.id)")
    assert len(set(names)) == len(names)
    choose(phone, "past", year="2015", month="June")
    name = saved_file(phone, "past_outcomes").suggested_filename
    assert name == "ensokit_2022-05_past_outcomes_ONI_2015_June.csv"
    for figure, column in {
        "outlook": "value",
        "probabilities": "chance",
        "forecasts_compared": "chance",
        "past_outcomes": "chance",
    }.items():
        table = download(phone, figure)
        assert table[column].dtype == float
        assert table[["issue", "target_index"]].notna().all(axis=None)


def test_the_sources_link_to_the_agencies(phone):
    link = phone.locator("#sources a", has_text="Official probabilities")
    assert link.get_attribute("href").startswith("https://www.cpc.ncep.noaa.gov/")
    said = phone.locator("#sources .entries:visible").all_inner_texts()
    assert not re.search(r"built-in|\.txt|\.csv", " ".join(said))


def test_any_issue_can_be_picked_and_its_words_and_numbers_follow(phone, synthetic):
    assert phone.locator("#past select[name=year] option").first.inner_text() == "2002"
    choose(phone, "past", year="2015", month="June")
    assert phone.locator("#past .verdict").inner_text().startswith("In June 2015, for ")
    assert "June 2015" in phone.locator("figure.past_plume .caption").inner_text()
    drawn = download(phone, "past_plume").set_index(["series", "season"])
    assert set(drawn["issue"]) == {"2015-06"}
    plume = ek.load("plume")["mean"].sel(issue="2015-06-01", lead=6).to_series().dropna()
    assert drawn["value"][plume.index[0], "NDJ 2015"] == pytest.approx(plume.iloc[0], abs=1e-5)
    happened = ek.load("oni").sel(time="2015-12").item()
    assert drawn["value"]["What happened", "NDJ 2015"] == pytest.approx(happened, abs=1e-5)
    stated = ek.load("cpc")["probability"].sel(issue="2015-06-01", lead=6).values
    chances = download(phone, "past_cpc").query("lead == 6")["chance"]
    assert chances.tolist() == pytest.approx(stated)
    choose(phone, "past", year="2005")
    assert "has none for this month" in phone.locator("figure.past_cpc").inner_text()
    assert "quarter" in phone.locator("figure.past_iri .caption").inner_text()


def test_an_analyst_gets_verifys_difference_for_any_leads(phone, synthetic):
    cases = ek.match({"CPC": ek.load("cpc"), "IRI": ek.load("iri")}, ek.load("oni"))
    for first, last in ((3, 5), (2, 7)):
        pair = "CPC and IRI, on ONI"
        choose(phone, "record", pair=pair, first_lead=str(first), last_lead=str(last))
        row = cases.compare("CPC", "IRI", leads=f"{first}-{last}").iloc[0]
        verdict = phone.locator("#record .verdict").last.inner_text()
        assert f"{row['ratio_low']:.2f} to {row['ratio_high']:.2f}" in verdict
        assert ("cannot be told apart" in verdict) == (row["ratio_low"] < 1 < row["ratio_high"])
        saved = download(phone, "scores").iloc[-1]
        assert saved["difference"] == pytest.approx(row["difference"], abs=1e-6)
        assert saved["n"] == row["n"]
    assert len(download(phone, "cases")) == len(cases.to_pandas())


def test_the_switch_changes_the_index_throughout(phone, synthetic):
    phone.locator("[name=index]:checked").press("ArrowRight")
    settle(phone)
    assert "the rest of the tropics" in phone.locator(".now:visible").inner_text()
    assert "no plume of RONI" in phone.locator("figure.past_plume .caption").inner_text()
    drawn = download(phone, "history").query("series == 'Observed'")
    assert drawn["value"].iloc[-1] == pytest.approx(ek.best_outlook(index="roni").present.value)
    phone.locator("[name=index]:checked").press("ArrowLeft")
    settle(phone)


def test_values_show_to_a_finger_a_pointer_and_the_keyboard(phone):
    plot = phone.locator("figure.probabilities:visible .plot")
    readout = phone.locator("figure.probabilities:visible .readout")
    headings = []
    for act in (
        lambda: plot.tap(position={"x": 130, "y": 100}),
        lambda: plot.hover(position={"x": 300, "y": 100}),
        lambda: plot.press("Home"),
        lambda: plot.press("ArrowRight"),
    ):
        act()
        phone.wait_for_timeout(300)
        assert "El Niño: " in readout.inner_text()
        headings.append(readout.locator("b").inner_text())
    assert len(set(headings)) == 4
    assert headings[2:] == ["Apr–Jun 2022", "May–Jul 2022"]


def test_users_text_stays_text(phone):
    choose(phone, "record", pair=f"{MARKUP} and {FORMULA}, on ONI")
    assert MARKUP in phone.locator("#record .verdict").last.inner_text()
    assert MARKUP in phone.locator("figure.skill_by_lead .key").inner_text()
    assert phone.locator("main img").count() == 0
    assert download(phone, "scores")["forecast"].tolist()[:2] == [MARKUP, f"'{FORMULA}"]


def test_every_figure_is_whole_and_legible_and_has_its_numbers(phone, report):
    folds = phone.locator(".folded > details")
    assert not any(fold.get_attribute("open") is not None for fold in folds.all())
    for fold in folds.all():
        fold.locator("summary").first.press("Enter")
    for width in (1280, PHONE["width"]):
        phone.set_viewport_size(PHONE | {"width": width})
        settle(phone)
        assert phone.evaluate(UNDRAWN) == []
        assert phone.evaluate(ILLEGIBLE) == []
        assert phone.evaluate("document.documentElement.scrollWidth") == width
    assert phone.locator(".missing").count() == 0
    assert phone.locator("figure:not(.empty, .cases) tbody:empty").count() == 0
    assert phone.locator("figure:visible").count() == phone.locator(".download:visible").count() + (
        phone.locator("figure.empty").count()
    )
    for fold in folds.all():
        fold.locator("summary").first.press("Enter")


def test_the_printed_page_has_every_figure_at_the_papers_width(phone, report):
    phone.evaluate("dispatchEvent(new Event('beforeprint'))")
    phone.set_viewport_size({"width": 700, "height": 1000})
    phone.emulate_media(media="print")
    assert phone.locator("figure.reliability .plot").is_visible()
    assert phone.evaluate(UNDRAWN) == []
    assert phone.evaluate(ILLEGIBLE) == []
    assert phone.evaluate(OVERFLOWING) == []
    phone.emulate_media(media="screen")
    phone.set_viewport_size(PHONE)
    phone.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not phone.locator("figure.reliability .plot").is_visible()
