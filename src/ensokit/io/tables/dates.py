"""Dates as people type them: 2016-01, Jan 2016, 201601, DJF 2016, 01/02/2016, 1854.0834."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import filterfalse

import numpy as np
import pandas as pd
from dateutil import parser
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.errors import note
from ensokit.io.labels import index_named
from ensokit.io.tables.cells import CellError, plain
from ensokit.io.tables.month_names import in_english

DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")  # in either order, then the year
TWO_YEARS = re.compile(r"(\d{4}) ?[-/] ?(?:\d\d)?(\d\d)")
WORD = re.compile(r"[^\W\d_]{3,}\.?")
_RUN_OF_NAMES = re.compile(rf"{WORD.pattern}( ?[-/] ?{WORD.pattern}){{1,2}}")
_YEAR_FIRST = re.compile(  # 2016-01, 2016M01, 2016年1月, 2016-01-15T12:00
    r"(\d{4,5}) ?[-/._m 年년] ?(\d\d?)([月월].*|[-/.]\d\d?([t ].*)?)?", re.IGNORECASE
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)?(\.0+)?")  # 201601, 20160115
_YEAR_HEADING = re.compile(r"[XY]?([12]\d{3})(\.0| \[YR\d{4}\])?")
_LONGEST_GAP = 12  # months
_MONTH_FIRST = re.compile(r"(\d\d?)[-/. ](\d{4})")
_DECIMAL_YEAR = re.compile(r"\d{4}([.,]\d+)?")
_DATE_IN_DIGITS = re.compile(
    r"\d{4,8}(\W.{0,30}|[_mMqQwW年년] ?\d\d?[月월]?)?"  # the year first
    r"|(\d\d?\W){1,2}\d{4}.{0,20}"  # 01/2016, 15/01/2016
    r"|Q\d\W?\d{4}"
    r"|(\d\d?\W){2}\d\d"  # 15/01/16
)
_DATE_IN_WORDS = re.compile(r"(\d\d?\W?)?([^\W\d_]{3,10})(\W{0,2}| de )\d\d?.{0,20}")  # 15 Jan 2016


def is_date(cell: str) -> bool:
    """Whether a cell looks like a year, a month or a day."""
    if _DATE_IN_DIGITS.fullmatch(cell):  # most are, and the rest takes ten times as long
        return True
    bare = _with_season(plain(cell[:60]))
    if _DATE_IN_DIGITS.fullmatch(bare):
        return True
    found = _DATE_IN_WORDS.fullmatch(bare)
    return bool(found and not index_named(bare) and in_english(found[2]))


def are_dates(cells: Iterable[str]) -> bool:
    return all(map(is_date, filterfalse(_DATE_IN_DIGITS.fullmatch, cells)))


def parse_month(text: str, *, day_first: bool = False) -> int:
    """The ordinal of the month, or of the centre of the season, that a cell names."""
    bare = _with_season(plain(text)[:60])
    try:
        if found := _YEAR_FIRST.fullmatch(bare) or _COMPACT.fullmatch(bare):
            return months.ordinal(f"{found[1]}-{found[2]}")
        if found := _MONTH_FIRST.fullmatch(bare):
            return months.ordinal(f"{found[2]}-{found[1]}")
        name = WORD.search(bare)
        years = TWO_YEARS.fullmatch(WORD.sub("", bare).strip(" ,-_"))
        if name and years:
            return _in_winter(month_number(name[0]), int(years[1]), int(years[2]))
        return months.ordinal(_parse_date(bare, day_first))
    except (ValueError, ArithmeticError) as error:
        raise CellError(text, "is not a month; write it as 2016-01 or DJF 2016") from error


def parse_months(cells: Sequence[str], day_first: bool | None = None) -> Ints:
    """Ordinals for the distinct cells of one column, whose other cells settle any doubt."""
    if all(map(_DECIMAL_YEAR.fullmatch, cells)):
        years = np.array([cell.replace(",", ".") for cell in cells], float)
        if (years % 1 == 0).all():
            raise CellError(
                cells[0], "is a year, and no column gives the month; give a row a month"
            )
        if (years % 1 > 0.13).any():
            # Decimal years mark a month's start, rounded either way, or its middle.
            return np.asarray(np.floor((years - 1970) * 12 + 0.2), np.int64)
        if any(len(cell) == len("2016.11") for cell in cells):
            cells = [re.sub(r"[.,]1$", ".10", cell) for cell in cells]  # as a number, October is .1
    if all(re.fullmatch(r"\d{5}", cell) for cell in cells):
        return _excel_months(cells)
    order = _is_day_first(cells, day_first)
    found = np.array([parse_month(cell, day_first=order) for cell in cells], np.int64)
    _check_century(cells, found)
    return found


def parse_days(cells: Sequence[str], day_first: bool | None = None) -> NDArray[np.datetime64]:
    """The days that the distinct cells of one column name."""
    dates = [cell[:10] if cell[10:11] in ("T", " ") else cell for cell in cells]  # without the hour
    if (found := _in_one_form(dates, ["%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%Y/%m/%d"])) is not None:
        return found
    order = _is_day_first(cells, day_first)
    forms = [mark.join(["%d", "%m", "%Y"] if order else ["%m", "%d", "%Y"]) for mark in "/.-"]
    if (found := _in_one_form([cell.partition(" ")[0] for cell in cells], forms)) is not None:
        return found
    days = []
    for cell in cells:
        try:
            days.append(_parse_date(plain(cell)[:60], order, needs_day=True))
        except (ValueError, ArithmeticError) as error:
            raise CellError(cell, "is not a day; write it as 2016-01-31") from error
    _check_century(cells, months.ordinals(np.array(days, "datetime64[D]")))
    return np.array(days, "datetime64[D]")


def _check_century(cells: Sequence[str], found: Ints) -> None:
    """Years with two digits are taken for the last hundred, unless that tears the record in two."""
    if (short := next((cell for cell in cells if not re.search(r"\d{4}", cell)), None)) is None:
        return
    if np.diff(np.sort(found)).max(initial=0) > _LONGEST_GAP and found.max() > months.today():
        raise CellError(short, "has no century; write the years with four digits")
    note(f"Years with two digits were taken as {months.describe(np.unique(found), 2)}.")


def _in_one_form(cells: list[str], forms: list[str]) -> NDArray[np.datetime64] | None:
    """Days that are all written in one of these forms, which pandas reads at once."""
    for form in forms if min(map(len, cells)) >= len("20160131") else []:
        with suppress(ValueError):
            return pd.to_datetime(cells, format=form).to_numpy("datetime64[D]")
    return None


def is_two_years(cell: str) -> bool:
    """Whether a cell names one year and the next, as ``1997-98`` or ``1997/1998``."""
    found = TWO_YEARS.fullmatch(cell)
    return found is not None and (int(found[1]) + 1) % 100 == int(found[2])


def month_number(text: str) -> int:
    """1 to 12 for a month's number or name, or for the season centred on it."""
    if found := re.fullmatch(r"0?([1-9]|1[0-2])([.,]0+|月|월)?", plain(text)):
        return int(found[1])
    if (name := in_english(text)) is None:
        raise CellError(text, "is not a month; write 1 to 12, Jan to Dec, or DJF to NDJ")
    return (*months.MONTH_ABBREVIATIONS, *months.SEASONS).index(name) % 12 + 1


def is_season(text: str) -> bool:
    """Whether a cell names a three-month season, with or without its year."""
    return any(in_english(word) in months.SEASONS for word in WORD.findall(_with_season(text)))


def parse_years(cells: Sequence[str]) -> Ints:
    """Calendar years, or those of a simulation, from the distinct cells of one column."""
    years = []
    for cell in cells:
        if not (found := re.fullmatch(r"(\d{1,5})([.,]0+)?", plain(cell))):
            raise CellError(cell, "is not a year; write it as 2016")
        years.append(int(found[1]))
    counted_from_one = "1" in cells and 0 not in years
    if all(len(cell) <= 2 for cell in cells) and not counted_from_one:
        raise CellError(cells[0], "has no century; write four digits, as 1950, or 0050 in a model")
    return np.array(years, np.int64)


def year_columns(headings: Sequence[str]) -> dict[int, int]:
    """The year of each column, if ten or more years in a row are headings, as the World Bank's."""
    matches = enumerate(map(_YEAR_HEADING.fullmatch, headings))
    years = {column: int(found[1]) for column, found in matches if found}
    are_in_a_row = (np.abs(np.diff(list(years.values()))) == 1).all()
    return years if len(years) >= 10 and are_in_a_row else {}


def _with_season(text: str) -> str:
    """``DJF 2016`` for ``Dec-Feb 2016``."""
    return _RUN_OF_NAMES.sub(lambda run: in_english(run[0]) or run[0], text)


def _parse_date(text: str, day_first: bool, *, needs_day: bool = False) -> datetime:
    """A date in any wording, which must give its year and its month."""

    def english(word: re.Match[str]) -> str:
        return months.MONTH_NAMES[month_number(word[0]) - 1] if in_english(word[0]) else word[0]

    text = WORD.sub(english, re.sub(r" del? |_", " ", text))
    text = re.sub(r"^([A-Za-z]+)\W?(\d\d)$", r"1 \1 \2", text)  # in Excel's Jan-16, 16 is no day
    day_first = day_first and bool(DAY_AND_MONTH.match(text))
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2 if needs_day else 1))
    )
    if one != other:
        raise ValueError("a part of the date is left out")
    if not re.search(r"\d{4}", text) and one.year > months.year(months.today()) + 2:
        return one.replace(year=one.year - 100)
    return one


def _in_winter(month: int, year: int, following: int) -> int:
    """The ordinal of a month of a winter such as 2015/16."""
    if following != (year + 1) % 100 or 4 < month < 9:
        raise ValueError("this is no month of that winter")
    return int(months.from_year_month(year + 1 if month <= 4 else year, month))


def _excel_months(cells: Sequence[str]) -> Ints:
    """Excel's day numbers. Counted from 1904 instead, they would miss the 1st and the 15th."""
    days = pd.to_datetime(np.array(cells, int), unit="D", origin="1899-12-30")
    if not days.day.isin([1, 15]).all():
        raise CellError(
            cells[0],
            "may be Excel's day number, counted from 1900 or from 1904; format the column as dates",
        )
    return months.ordinals(days)


def _is_day_first(cells: Sequence[str], stated: bool | None) -> bool:
    """The order of dates such as 01/02/2016: as the dates themselves show it, or as stated."""
    dates = [found for found in map(DAY_AND_MONTH.match, cells) if found]
    doubtful = [date.string for date in dates if int(date[1]) != int(date[2])]
    if not doubtful:
        return False
    first, second = np.array([date.groups() for date in dates], int).T
    day_leads, day_follows = bool((first > 12).any()), bool((second > 12).any())
    if stated is not None and not (day_follows if stated else day_leads):
        return stated
    if stated is not None or (day_leads and day_follows):
        raise CellError(doubtful[0], "is among dates in the other order; write them as 2016-01")
    if not (day_leads or day_follows):  # then an order that puts two dates in one month is wrong
        day_leads, day_follows = (
            len({parse_month(cell, day_first=order) for cell in cells}) == len(cells)
            for order in (True, False)
        )
    if day_leads == day_follows:
        raise CellError(
            doubtful[0],
            "may be day first or month first; say `day_first=True` or `day_first=False`",
        )
    return day_leads
