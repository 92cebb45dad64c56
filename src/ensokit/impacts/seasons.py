"""An outcome's seasons, which have any length, and the ENSO season that each is set beside.

A season takes the year of its last month: DJF 2016 and NDJ 2016 both end in 2016.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.core.words import separated

FOUR_SEASONS = "DJF,MAM,JJA,SON"
FLANK = 2  # months on each side of a season, which add to the evidence of its link
LONGEST_WITH_FLANKS = 6
_INITIALS = "JFMAMJJASOND" * 2


@dataclass(frozen=True)
class Season:
    """The ``length`` months that end in the calendar month ``last``.

    ``enso`` is the centre of the index's season, in months after that last month.
    """

    name: str
    last: int
    length: int
    enso: int

    @property
    def is_calendar_year(self) -> bool:
        return self.length == self.last == 12

    @property
    def is_own_index(self) -> bool:
        """Whether the index's season is these same three months."""
        return (self.length, self.enso) == (3, -1)

    @property
    def months(self) -> range:
        """Its months, counted from the last."""
        return range(1 - self.length, 1)

    @property
    def flanks(self) -> list[int]:
        """The months on both sides, counted from the last. A long season has none."""
        if self.length > LONGEST_WITH_FLANKS:
            return []
        return [*range(1 - self.length - FLANK, 1 - self.length), *range(1, FLANK + 1)]

    def ends(self, years: ArrayLike) -> Ints:
        """The ordinal of its last month in each year."""
        return months.from_year_month(years, self.last)

    def centres(self, years: ArrayLike) -> Ints:
        """The ordinal of the index's season in each year."""
        return self.ends(years) + self.enso

    def year_of(self, centre: int) -> int:
        """The year whose index's season has this ordinal."""
        return int(months.year(centre - self.enso))

    def complete(self, years: ArrayLike) -> Ints:
        """The last month that a fit to each year uses, with its flanks and its index."""
        return self.ends(years) + max([0, self.enso + 1, *self.flanks])

    def years_unseen(self, lead: int) -> int:
        """How many years before a forecast's own are not yet complete when it is issued."""
        issue = self.centres(0) - lead
        return int(np.maximum((self.complete(0) - issue) // 12, 0))

    def label(self, year: int | None = None) -> str:
        """As people write it: ``Dec–Feb``, or with its year ``Dec–Feb 2026/27``."""
        last = int(self.ends(year or 0))
        span, years = months.span_label(last + 1 - self.length, last).split()
        if year is None:
            return span
        return years if self.is_calendar_year else f"{span} {years}"

    def enso_label(self) -> str:
        """The index's season, such as ``DJF``."""
        return months.SEASONS[self.centres(0) % 12]

    def enso_in_words(self) -> str:
        """The index's season, and when it is: ``Dec–Feb``, or ``the Dec–Feb before``."""
        name = months.season_in_words(int(self.centres(2000))).split()[0]
        if self.enso in self.months:
            return name
        later = self.enso - _centre(self.length)
        if abs(later) > 12:
            return f"the {name} {abs(later)} months {'later' if later > 0 else 'earlier'}"
        return f"the {name} {'after' if later > 0 else 'before'}"

    def enso_option(self, *, annual: bool) -> str:
        """What a user writes for the index's season, such as ``OND-1``."""
        shift = (self.enso + (12 if annual else 11)) // 12
        return self.enso_label() + (f"{shift:+}" if shift else "")


def seasons_of(
    season: str | Sequence[str] | None, enso_season: str | None, *, annual: bool
) -> list[Season]:
    """The seasons in text such as ``OND,Jun-Sep``. For annual values they name the index's."""
    if annual and season is not None and enso_season is not None:
        raise InputError("these are yearly values, so `season=` is ENSO's; drop `enso_season=`")
    if annual and season is None and enso_season is None:
        raise InputError(
            "these are yearly values; name the season of ENSO that bears on them, as "
            "`season='DJF'` for the one that ends in each year, or `season='OND-1'` for the year "
            "before's. Choose it from what you know: the best of several would flatter the link"
        )
    if annual:
        return [_annual(name) for name in _names(season or enso_season or "")]
    return [_monthly(name, enso_season) for name in _names(season or FOUR_SEASONS)]


def _names(seasons: str | Sequence[str]) -> list[str]:
    parts = seasons.split(",") if isinstance(seasons, str) else separated(seasons)
    return list(dict.fromkeys(part.strip() for part in parts))


def _monthly(name: str, enso_season: str | None) -> Season:
    last, length = _span(name)
    if enso_season is None:
        return Season(name, last, length, _centre(length))
    text, shift = _with_shift(enso_season)
    enso_last, enso_length = _span(text)
    months_before = (last - enso_last - _centre(enso_length)) % 12
    return Season(name, last, length, shift - months_before)


def _annual(name: str) -> Season:
    text, shift = _with_shift(name)
    last, length = _span(text)
    return Season(name, 12, 12, last - 12 + _centre(length) + shift)


def _centre(length: int) -> int:
    """The middle month, counted from the last; of two, the later, so Jun-Sep meets JAS."""
    return length // 2 + 1 - length


def _with_shift(name: str) -> tuple[str, int]:
    """``OND-1`` as ``OND`` and -12 months."""
    found = re.fullmatch(r"(.+?)([-+][012])", name.strip())
    return (found[1], 12 * int(found[2])) if found else (name, 0)


def _span(name: str) -> tuple[int, int]:
    """The last month and the length of ``Jun-Sep``, ``JJAS``, ``July`` or ``year``."""
    text = name.strip().upper()
    if text in ("YEAR", "ANNUAL", "ANN"):
        return 12, 12
    ends = [months.number(part) for part in re.split(r"\s*[-–:]\s*", text)]
    if len(ends) <= 2 and all(ends):
        return ends[-1], (ends[-1] - ends[0]) % 12 + 1
    if 2 <= len(text) <= 12 and _INITIALS[: 11 + len(text)].count(text) == 1:
        return (_INITIALS.index(text) + len(text) - 1) % 12 + 1, len(text)
    raise InputError(f"{name!r} is not a season; write it as OND, JJAS, Nov-Mar, July or year")
