"""Catalogues, and each language's months and numbers."""

import re

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po
from hypothesis import given
from hypothesis import strategies as st
from jinja2.ext import babel_extract

import ensokit as ek
from ensokit.brief.language import CATALOGUES, TEMPLATE, find_language
from ensokit.core import months
from ensokit.core.errors import collect_notes
from ensokit.core.words import percent
from ensokit.outlook.contents import degrees

JANUARY = months.ordinal("2027-01")
ENGLISH = find_language("en")


def french(folder, translations, locale="fr"):
    with TEMPLATE.open("rb") as file:
        catalogue = read_po(file, locale=locale)
    for english, translation in translations.items():
        catalogue[english].string = translation
    with (folder / "fr.po").open("wb") as file:
        write_po(file, catalogue)
    return folder / "fr.po"


def test_the_template_holds_every_sentence_of_the_code():
    methods = [("**.py", "python"), ("templates/**.html", babel_extract)]
    used = {found[2] for found in extract_from_dir(CATALOGUES.parent, methods)}
    with TEMPLATE.open("rb") as file:
        assert {message.id for message in read_po(file) if message.id} == used


@pytest.mark.parametrize("path", sorted(CATALOGUES.glob("*.po")), ids=lambda path: path.stem)
def test_a_shipped_translation_is_whole_has_the_same_numbers_and_says_who_made_it(
    path, brief, rain
):
    with collect_notes() as notes:
        find_language(path)
    assert notes == []
    english, other = (brief(language=code, impacts=rain) for code in ("en", path.stem))
    assert "modelo de l" in other.findtext(".//footer")
    assert other.get("lang") == path.stem

    def digits(page):
        page.body.remove(page.find(".//footer"))  # its date has another order
        return re.findall(r"[−+<>]?\d+", page.body.text_content())

    assert digits(other) == digits(english)


@pytest.mark.parametrize(
    ("code", "month", "season", "number", "chance"),
    [
        ("en", "January 2027", "Dec–Feb 2026/27", "−12,345.6", ">99%"),
        ("es", "enero de 2027", "dic–feb 2026/27", "−12.345,6", ">99\xa0%"),
        ("es-MX", "enero de 2027", "dic–feb 2026/27", "−12,345.6", ">99%"),
        ("pt", "janeiro de 2027", "dez–fev 2026/27", "−12.345,6", ">99%"),
    ],
)
def test_months_and_numbers(code, month, season, number, chance):
    language = find_language(code)
    assert language.month(JANUARY) == month
    assert language.season(JANUARY, 3) == season
    assert language.rewritten("-12,345.6") == number
    assert language.chance(0.9999) == chance


@given(st.integers(-800, 800), st.integers(0, 1000))
def test_rounding_is_that_of_the_commands(value, chance):
    assert ENGLISH.degrees(value / 200).replace("−", "-").split() == degrees(value / 200).split()
    said = ENGLISH.chance(chance / 1000).replace(">", "over ").replace("<", "under ")
    assert said == percent(chance / 1000)


def test_a_users_catalogue_may_be_unfinished_and_its_text_stays_text(brief, tmp_path):
    path = french(tmp_path, {"%(phase)s alert": "<b>Alerte</b> %(phase)s à 100 %"})
    with pytest.warns(ek.DataNote, match=r"fr.po lacks the translation of \d+ texts"):
        said = brief(language=path).body.text_content()
    assert "<b>Alerte</b> El Niño à 100 %" in said
    assert "outlook for novembre 2026" in said
    assert "+2,5" in said


@pytest.mark.parametrize("wrong", ["Alerte", "Alerte %(fase)s", "%(phase)s %(month)s"])
def test_a_translation_may_not_lose_or_invent_a_value(tmp_path, wrong):
    with pytest.raises(ek.InputError, match=r"fr.po: .* line \d+ .* has %\(phase\)s"):
        find_language(french(tmp_path, {"%(phase)s alert": wrong}))


def test_what_is_no_language_is_refused(tmp_path):
    for code in ("fr", "klingon", "", "../es"):
        with pytest.raises(ek.InputError, match=r"choose en, es, pt, or translate .*brief\.pot"):
            find_language(code)
    with pytest.raises(ek.InputError, match="names no known language"):
        find_language(french(tmp_path, {}, locale=None))
    for content in (b"time,value\n2016-01,2.5\n", b"\xff\xfe\x00\x80"):
        (tmp_path / "bad.po").write_bytes(content)
        with pytest.raises(ek.InputError, match=r"bad\.po: this is not a gettext catalogue"):
            find_language(tmp_path / "bad.po")
