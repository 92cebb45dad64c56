"""The brief says what the results say, under the rule that it states."""

import re

import numpy as np
import pytest

import ensokit as ek
from ensokit.brief import fan
from ensokit.brief.alerts import AlertRule
from ensokit.brief.language import find_language
from ensokit.core import months
from ensokit.core.words import percent
from ensokit.outlook.brief import season_table
from ensokit.report.sections import headline
from ensokit.verification.verdicts import Standing, judge_each
from ensokit.workflows.report.additions import checked_additions
from ensokit.workflows.report.forecasts import OutlookSection, forecasts_section

MARKUP = "<script>alert(1)</script> {{ 7 * 7 }} %(month)s"


def text(page):
    return " ".join(page.body.text_content().replace("−", "-").split())


def rows(page, table):
    found = page.xpath(f"//table[@class='{table}']/tbody/tr")
    return [[cell.text_content().replace("−", "-") for cell in row] for row in found]


def with_chances(outlook, warm, cold=()):
    """The outlook with these chances from lead 0 on, and neutral after them."""
    chances = np.zeros(outlook.probability.shape)
    chances[: len(cold), 0], chances[: len(warm), 2] = cold, warm
    chances[:, 1] = 1 - chances.sum(1)
    return ek.Outlook(outlook.data.assign(probability=outlook.probability.copy(data=chances)))


def test_the_table_is_the_commands(brief, outlook):
    page, table = brief(), season_table(outlook.data)
    columns = table[["ONI", "La Niña", "Neutral", "El Niño"]].map(str.strip)
    columns["skill"] = table["past RPSS"].map("{:z.2f}".format)
    assert [row[1:] for row in rows(page, "chances")] == columns.to_numpy().tolist()
    seasons = [months.season_in_words(outlook.issue + lead) for lead in range(12)]
    assert [row[0] for row in rows(page, "chances")] == seasons

    standings = judge_each(outlook.rpss_low[:12], outlook.rpss_high[:12], better="higher")
    bold = [cell.get("class") == "ahead" for cell in page.xpath("//tbody/tr/td[last()]")]
    assert bold == (standings == Standing.AHEAD).tolist()
    assert 0 < sum(bold) < 12


def test_the_table_agrees_with_the_reports_first_screen(brief, outlook):
    section = forecasts_section({"ONI": OutlookSection(outlook)}, {}, checked_additions())
    screen, page = headline.content(section)["screens"]["ONI"], brief()
    assert f"was {screen['now']['value']}" in text(page)
    on_page = {season["period"]: season for season in screen["seasons"]}
    shared = [row for row in rows(page, "chances") if row[0] in on_page]
    assert len(shared) >= 6
    for period, _, *chances, skill in shared:
        said = f"{on_page[period]['likeliest']}, {on_page[period]['others']}".lower()
        for phase, chance in zip(("la niña", "neutral", "el niño"), chances, strict=True):
            assert f"{phase} {chance.replace('>', 'over ').replace('<', 'under ')}" in said
        assert f"skill {skill}" in on_page[period]["record"]


def test_the_sentences_quote_the_commands_numbers(brief, outlook):
    said, found = text(brief()), outlook.findings()
    assert said.startswith(found["status"])
    assert found["status"].startswith("Not current")
    present = re.search(r"[-+]\d\.\d °C", found["state"])[0]
    assert f"In {outlook.present.period} the index was {present} (very strong El Niño)" in said
    assert re.search(r"The forecast for .*?\)", found["outlook"])[0] in said
    assert re.search(r"\d+ of \d+", found["recent"])[0] in said
    assert re.search(r"in \d+% of cases", found["trust"])[0] in said


def test_no_caution_is_lost(brief, outlook, monkeypatch):
    (kept,) = brief(language="es").xpath("//p[b='Tenga en cuenta.']/text()")
    assert kept.count(".") == len(outlook.cautions().keys() - {"not_current"}) > 1
    monkeypatch.setattr(ek.Outlook, "cautions", lambda _: {"new": "Something new."})
    assert "Something new." in text(brief(language="es"))


def test_only_an_outlook_that_is_not_current_is_marked(brief, outlook, monkeypatch):
    past = ek.Outlook(outlook.data.assign_attrs(newest=0))
    assert text(brief(past)).startswith(past.findings()["status"])
    monkeypatch.setattr(months, "today", lambda: outlook.issue + 1)
    assert text(brief(issuer="Our service")).startswith("Our service El Niño and La Niña outlook")


def test_the_fan_is_drawn_to_its_axis(outlook):
    drawn = fan.fan(outlook, find_language("en"))
    heights = sorted(drawn.value_labels)
    values = [float(drawn.value_labels[y].replace("−", "-")) for y in heights]

    def read(points):
        return np.interp([float(p.split(",")[1]) for p in points.split()], heights, values)

    year = outlook.data["quantile"][:12]
    np.testing.assert_allclose(read(drawn.observed[0])[-1], outlook.present.value, atol=0.01)
    np.testing.assert_allclose(read(drawn.median)[-12:], year.sel(level=0.5), atol=0.01)
    for band, low, high in ((drawn.nine_tenths, 0.05, 0.95), (drawn.half, 0.25, 0.75)):
        lower, upper = np.split(read(band), 2)
        np.testing.assert_allclose(lower[-12:], year.sel(level=low), atol=0.01)
        np.testing.assert_allclose(upper[::-1][-12:], year.sel(level=high), atol=0.01)
    across = [float(point.split(",")[0]) for point in drawn.median.split()[-12:]]
    assert drawn.date_labels[across[-outlook.issue % 12]][0] == "Jan"


@pytest.mark.parametrize(
    ("warm", "cold", "rule", "expected"),
    [
        ([0.494], [], {}, []),
        ([0.2, 0.496], [], {}, [("el_nino", "watch", 1)]),  # which is printed as 50%
        ([0.694], [], {}, [("el_nino", "watch", 0)]),
        ([0.7], [], {}, [("el_nino", "alert", 0)]),
        ([0] * 7 + [0.9], [], {}, []),
        ([0] * 7 + [0.9], [], {"within": 7}, [("el_nino", "alert", 7)]),
        ([0.8], [], {"watch": 0.57, "alert": 0.9}, [("el_nino", "watch", 0)]),
        ([0.9], [0] * 6 + [0.6], {}, [("el_nino", "alert", 0), ("la_nina", "watch", 6)]),
    ],
)
def test_the_rule(outlook, warm, cold, rule, expected):
    notices = AlertRule(**rule).notices(with_chances(outlook, warm, cold))
    assert [notice[:3] for notice in notices] == expected


def test_the_page_states_the_users_rule(brief, outlook):
    said = text(brief(with_chances(outlook, [], [0.1, 0.45]), watch=0.4, alert=0.65, within=2))
    assert "La Niña watch Chance of La Niña in Nov–Jan 2026/27: 45%." in said
    assert "at least 40%, and an alert at least 65%, in any period up to Dec–Feb 2026/27" in said
    assert "No watch or alert" in text(brief(with_chances(outlook, [])))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"watch": 60}, "write 0.6 for 60%"),
        ({"alert": float("nan")}, "`alert=` is a fraction"),
        ({"watch": 0.8}, "lower `watch=` or raise `alert=`"),
        ({"within": 12}, "from 0 to 11"),
        ({"issuer": "Service " * 60}, "shorten `issuer=`"),
        ({"paragraph": "word " * 2000}, "room for .* shorten `paragraph=`"),
        ({"impacts": "rain.csv"}, "takes the result of ek.run_impacts"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(brief, tmp_path, options, message):
    with pytest.raises(ek.InputError, match=message):
        brief(**options)
    assert not list(tmp_path.iterdir())


def test_an_outcomes_odds_are_those_of_its_result(brief, rain):
    page, said = brief(impacts=rain), rain.findings()["odds"].split("\n")
    odds = rain.tables()["odds"].set_index(["season", "year"])
    shown = rows(page, "outcome")
    assert len(shown) == len(said) >= 4
    for (season, *chances, normal, likely, _), sentence in zip(shown, said, strict=True):
        assert sentence.startswith(season)
        lower, upper = normal.split(" to ")
        assert f"(under {lower} mm)" in sentence
        assert f"(over {upper} mm)" in sentence
        assert f"{likely} mm" in sentence
        assert f"{chances[0].replace('<', 'under ')} chance of below" in sentence
    winter = odds.loc["DJF", 2027]
    (row,) = (row for row in shown if row[0] == "Dec–Feb 2026/27")
    assert row[1:4] == [percent(winter[side]) for side in ("below", "normal", "above")]
    amount = f"under {winter['below_amount']:.0f} mm in Dec–Feb 2026/27: "
    assert amount + percent(winter["below_chance"]).replace("under ", "<") in text(page)
    skill = rain.tables()["skill"].query("season == 'DJF' and method == 'ensokit' and lead == '2'")
    assert row[-1] == f"{skill['rpss'].iloc[0]:.2f}"
    assert re.search("Dec–Feb[^.]*, El Niño tends to raise it", text(page))


def test_odds_of_another_issue_or_of_many_places_are_refused(brief, outlook, rain):
    with pytest.raises(ek.InputError, match="give both the same `issue=`"):
        brief(ek.Outlook(outlook.data.assign_attrs(issue="2026-10")), impacts=rain)
    with pytest.raises(ek.InputError, match="one place, and this has 2"):
        brief(impacts=ek.Impacts(rain.data.isel(place=[0, 0])))


def test_users_text_stays_text(brief, rain):
    named = ek.Impacts(rain.data.assign_coords(place=[MARKUP]))
    page = brief(issuer=MARKUP, paragraph=MARKUP, impacts=named)
    assert not page.xpath("//script")
    assert text(page).count(MARKUP) == 3


def test_a_brief_that_was_edited_is_not_replaced(brief, tmp_path):
    brief()
    brief(issuer="Again")
    path = tmp_path / "brief.html"
    path.write_bytes(path.read_bytes().replace(b"Again", b"Edited by hand"))
    with pytest.raises(ek.InputError, match="has been changed"):
        brief()


def test_the_command_writes_what_the_function_does(run, outlook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"issuer": "Instituto", "language": "pt", "paragraph": "Texto.", "watch": 0.4}
    printed = run("report", "--brief", *(f"--{name}={value}" for name, value in options.items()))
    assert printed.startswith(ek.write_brief("own.html", outlook, **options))
    assert (tmp_path / "ensokit-brief.html").read_bytes() == (tmp_path / "own.html").read_bytes()
    assert "add --brief" in run("report", "--language", "es", status=1)
    assert "no place for --series" in run("report", "--brief", "--series", "oni", status=1)
