"""Calendar months and three-month seasons.

Arithmetic is done on *ordinals*, whole months since January 1970. Coordinates hold *stamps*,
the first instant of each month as ``datetime64[s]``, which spans any climate simulation.
A season is named by its centre month: DJF 2016 is 2016-01.
"""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.words import separated

Period: TypeAlias = str | int | slice | range | tuple[Any, Any] | list[Any]

MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
MONTH_ABBREVIATIONS = tuple(name[:3] for name in MONTH_NAMES)
SEASONS = ("DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ")


def from_year_month(year: ArrayLike, month: ArrayLike) -> Ints:
    """Ordinals of calendar years and months (1 to 12)."""
    return (np.asarray(year, np.int64) - 1970) * 12 + np.asarray(month, np.int64) - 1


def ordinals(dates: Any) -> Ints:
    """Ordinals of dates on any calendar: NumPy, pandas, cftime, or ``YYYY-MM`` text."""
    values = np.asarray(dates)
    if values.dtype.kind == "M":
        if np.isnat(values).any():
            raise InputError("a date is missing; give every value a month")
        return values.astype("datetime64[M]").astype(np.int64)
    return np.array([ordinal(date) for date in values.ravel()], np.int64).reshape(values.shape)


def ordinal(date: Any) -> int:
    """The ordinal of one date; see `ordinals`."""
    if isinstance(date, str):
        found = re.fullmatch(r"(\d{4,5})-(0?[1-9]|1[0-2])(-\d\d?([T ].*)?)?", date.strip())
        if not found:
            raise InputError(f"{str(date)!r} is not a month; write it as YYYY-MM")
        return int(from_year_month(int(found[1]), int(found[2])))
    if np.asarray(date).dtype.kind == "M":
        return int(ordinals(date).item())
    if not isinstance(getattr(date, "month", None), int):
        raise InputError(f"{date} is not a date; label the values with dates or YYYY-MM")
    return int(from_year_month(date.year, date.month))


def today() -> int:
    """The ordinal of the present month."""
    return int(ordinals(np.datetime64("today")).item())


def is_current(issue: int, now: int | None = None) -> bool:
    """Whether a forecast is of this month or the last, so that no newer one is overdue."""
    return (today() if now is None else now) - issue <= 1


def stamps(months: ArrayLike) -> NDArray[np.datetime64]:
    """Coordinate values for ordinals."""
    return np.asarray(months, np.int64).astype("datetime64[M]").astype("datetime64[s]")


def calendar_month(months: ArrayLike) -> Ints:
    """The month of the year, 1 to 12, of ordinals."""
    return np.asarray(months, np.int64) % 12 + 1


def year(months: ArrayLike) -> Ints:
    """The calendar year of ordinals."""
    return np.asarray(months, np.int64) // 12 + 1970


def decimal_year(months: ArrayLike) -> Floats:
    """Mid-month in years, for axes, which unlike dates reach any year of a simulation."""
    return 1970 + (np.asarray(months, np.float64) + 0.5) / 12


def label(month: int | np.integer[Any]) -> str:
    """An ordinal as ``2016-01``."""
    return str(np.datetime64(int(month), "M"))


def month_label(month: int | np.integer[Any]) -> str:
    """An ordinal as ``January 2016``."""
    return f"{MONTH_NAMES[month % 12]} {year(month)}"


def season_label(month: int | np.integer[Any]) -> str:
    """An ordinal as the season centred on it, ``DJF 2016``."""
    return f"{SEASONS[month % 12]} {year(month)}"


def span_label(first: int, last: int) -> str:
    """Months in a row, as ``Oct–Dec 2015`` or ``Dec–Feb 2015/16``."""
    names = [MONTH_ABBREVIATIONS[month % 12] for month in sorted({first, last})]
    start, end = year([first, last])
    years = start if start == end else f"{start}/{end % 100:02}"
    return f"{'–'.join(names)} {years}"


def season_from(earliest: int, season: str) -> int:
    """The ordinal of the first season of that name centred on or after ``earliest``."""
    name = ",".join(separated(season)).upper()
    if name not in SEASONS:
        raise InputError(f"{season!r} is not a season; use DJF, JFM, ... NDJ")
    return earliest + (SEASONS.index(name) - earliest) % 12


def period_text(period: Period | None) -> str:
    """A range as text, from text, a year, a date, or a pair, slice, range or array of those."""
    if isinstance(period, slice):
        period = period.start, period.stop
    if isinstance(period, range) or getattr(period, "ndim", 0) == 1:
        period = _ends(np.asarray(period))

    if isinstance(period, tuple | list) and len(period) == 2:
        return ":".join("" if end is None else period_text(end) for end in period)
    if period is None or isinstance(period, str | int | np.integer):
        return ":" if period is None else str(period)
    return label(ordinal(period))


def _ends(listing: NDArray[Any]) -> tuple[Any, Any]:
    """The first and last of years or months that follow one another."""
    steps = np.diff(listing if listing.dtype.kind == "i" else ordinals(listing))
    if not listing.size or (steps != 1).any():
        raise InputError("a period has no gaps; give its first and last month, as 1982-01:2019-06")
    return listing[0], listing[-1]


def span(period: Period | None) -> tuple[int | None, int | None]:
    """The ordinals that bound an inclusive range such as ``1982-01:2019-06`` or ``1991:2020``.

    An end left out is None. Without a colon the range is that one month or year.
    """
    text = period_text(period) or ":"
    start, colon, end = (part.strip() for part in text.partition(":"))
    end = end if colon else start
    first = ordinal(f"{start}-01" if re.fullmatch(r"\d{4}", start) else start) if start else None
    last = ordinal(f"{end}-12" if re.fullmatch(r"\d{4}", end) else end) if end else None
    if first is not None and last is not None and first > last:
        raise InputError(f"the range {text} runs backwards; write the earlier month first")
    return first, last


def first_month(date: Period) -> int:
    """The ordinal of a month, or of January of a year."""
    first, _ = span(date)
    if first is None:
        raise InputError(f"{date!r} is not a month; write it as YYYY-MM")
    return first


def within(months: Ints, period: Period | None) -> Bools:
    """Which ordinals lie in a range as `span` reads it; with no range, all."""
    first, last = span(period)
    has_begun = months >= (-np.inf if first is None else first)
    return has_begun & (months <= (np.inf if last is None else last))


def runs(months: ArrayLike) -> list[Ints]:
    """The distinct ordinals, in order, as runs of consecutive months."""
    values = np.unique(np.asarray(months, np.int64))
    return np.split(values, np.flatnonzero(np.diff(values) > 1) + 1) if values.size else []


def describe(months: ArrayLike, most: int = 6) -> str:
    """Ordinals as short text, with runs joined: ``1990-01 to 1990-03, 1995-07``."""
    found = runs(months)
    parts = [label(r[0]) + (f" to {label(r[-1])}" if r.size > 1 else "") for r in found[:most]]
    return ", ".join(parts) + (f" and {len(found) - most} more" if len(found) > most else "")


def number(name: str) -> int:
    """1 to 12 for a month's English name, or its first three letters or more; else 0."""
    start = name.strip().title()
    found = (k for k, month in enumerate(MONTH_NAMES, 1) if month.startswith(start))
    return next(found, 0) if len(start) >= 3 else 0


def season_in_words(centre: int, smoothing: int = 3) -> str:
    """A season for those who do not read ``DJF 2027``: ``Dec–Feb 2026/27``."""
    if smoothing == 1:
        return month_label(centre)
    return span_label(centre - smoothing // 2, centre + smoothing // 2)
