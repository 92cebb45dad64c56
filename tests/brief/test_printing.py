"""Whatever is accepted prints on one page, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import ensokit as ek
from ensokit.brief import room

ISSUER = (
    "Servicio Nacional de Meteorología e Hidrología, Dirección de Meteorología y Evaluación "
    "Ambiental Atmosférica, Subdirección de Predicción Climática"
)
OVERFLOWING = """() => [document.body, ...document.querySelectorAll("section, figure, .key")]
  .filter((part) => part.scrollHeight > part.clientHeight + 1 ||
    part.scrollWidth > part.clientWidth + 1)
  .map((part) => part.className || part.tagName)"""


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@pytest.mark.parametrize(
    ("language", "filler", "has_outcome"),
    [
        ("en", "Warm water remains below the surface. ", True),
        ("es", "Se esperan lluvias sobre lo normal en la costa norte. ", True),
        ("pt", "Esperam-se chuvas abaixo do normal no Nordeste. ", True),
        ("en", "and a bad season can begin soon ", False),
        ("es", "W", False),
        ("pt", "MUDANÇA COMO NO ANO PASSADO ", False),
    ],
)
def test_the_longest_paragraph_that_is_accepted_fits(
    tab, brief, rain, tmp_path, language, filler, has_outcome
):
    options = {"issuer": ISSUER, "language": language, "impacts": rain if has_outcome else None}
    with pytest.raises(ek.InputError, match="room for") as refusal:
        brief(paragraph=filler * 3000, **options)
    lines = int(re.search(r"room for (\d+)", str(refusal.value))[1])
    paragraph = filler
    while room.lines([(paragraph + filler).strip()]) <= lines:
        paragraph += filler
    with pytest.raises(ek.InputError, match="room for"):
        brief(paragraph=paragraph + filler, **options)

    brief(paragraph=paragraph, **options)
    tab.goto((tmp_path / "brief.html").as_uri())
    assert tab.evaluate(OVERFLOWING) == []
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", tab.pdf(format=paper))) == 1
