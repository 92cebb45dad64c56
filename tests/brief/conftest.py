import pytest

import ensokit as ek


@pytest.fixture(scope="package")
def outlook():
    """The newest outlook of the built-in record, which is old and has several cautions."""
    return ek.best_outlook()


@pytest.fixture(scope="package")
def rain(outlook):
    """Four seasons of one place, each with the chance of an amount."""
    return ek.run_impacts("us_rain", place="Florida 4", below="p20", forecast=outlook)


@pytest.fixture
def brief(outlook, tmp_path):
    """Write a brief, and give the page as a tree."""
    from lxml import html

    def write(of=outlook, **options):
        ek.write_brief(tmp_path / "brief.html", of, **options)
        return html.fromstring((tmp_path / "brief.html").read_text("utf-8"))

    return write
