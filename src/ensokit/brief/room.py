"""How many printed lines a text takes, so that the brief never runs on to a second page."""

import unicodedata
from collections.abc import Iterable, Sequence

WIDTH = 57.0  # of a line, in ems: 182 mm at 9 points
LETTERS = 110  # that fit on a line of ordinary text
# How wide each kind of type is, beside that of the paragraphs. These numbers follow brief.css.
ISSUER, TITLE, BOLD, CREDIT = 1.45, 1.7, 1.1, 0.85
# Heights in mm. The page is a Letter page without its margins and the parts that never change.
_PAGE, _LINE, _GAP = 166.0, 4.1, 2.0

# Widths in ems, none below that of Arial or Helvetica.
_WIDTHS = {
    **dict.fromkeys("ijl", 0.23),
    **dict.fromkeys(" \N{NO-BREAK SPACE}.,:;!'/ftI", 0.28),
    **dict.fromkeys("r()-", 0.34),
    **dict.fromkeys("cksvxyz°", 0.5),
    **dict.fromkeys("abdeghnopqu0123456789–?", 0.565),
    **dict.fromkeys("+−<>=", 0.59),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.78),
    **dict.fromkeys("mM%", 0.89),
}
_OTHER = 1.05
_WIDE = 1.3  # such as Chinese characters and emoji


def lines_left(
    age: str,
    issuer: str,
    titles: Sequence[str],
    paragraphs: Sequence[str],
    table: Sequence[Sequence[str]],
    credit: str,
) -> int:
    """The lines that remain for the forecaster's comment."""
    rows = ["    ".join([*cells, "RPSS"]) for cells in table]
    heights = [
        _LINE * lines([age], BOLD) + 3.2 + _GAP if age else 0,
        5.6 * lines([issuer], ISSUER) if issuer else 0,
        7.5 * lines(titles, TITLE),
        _LINE * lines(paragraphs) + _GAP * len(paragraphs),
        _LINE * lines(rows) + _GAP if rows else 0,
        3.3 * lines([credit], CREDIT),
    ]
    return int((_PAGE - sum(heights)) // _LINE)


def lines(paragraphs: Iterable[str], size: float = 1.0) -> int:
    """The lines of paragraphs whose type is ``size`` times as wide as the page's own."""
    return sum(_lines(paragraph, WIDTH / size) for paragraph in paragraphs)


def _lines(paragraph: str, width: float) -> int:
    """A word that does not fit begins a new line, and one that is longer than a line is cut."""
    count, used = 1, 0.0
    for word in paragraph.split(" "):
        length = _length(word)
        if used and used + length > width:
            count, used = count + 1, 0.0
        used += length
        while used > width:
            count, used = count + 1, used - width + _WIDE
        used += _WIDTHS[" "]
    return count


def _length(word: str) -> float:
    letters = unicodedata.normalize("NFD", word)  # an accent takes no room of its own
    return sum(_width(letter) for letter in letters if not unicodedata.combining(letter))


def _width(letter: str) -> float:
    is_wide = unicodedata.east_asian_width(letter) in "WF"
    return _WIDTHS.get(letter, _WIDE if is_wide else _OTHER)
