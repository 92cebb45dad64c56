"""What kind of number an outcome is, from its labels: an amount, a rate, a level, or events."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import xarray as xr
from anyascii import anyascii

from ensokit.core.description import describe
from ensokit.core.units import millimetres, size_in

EVENTS = "events"  # the units of a record that holds only the dates on which something happened


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b")


_WATER = _any_word(
    r"rain(fall|s)? precip(?!itable)\w* prec(tot\w*)? prcp pre? ppt tp "
    r"lluvias? chuvas? pluies? pluvio\w* niederschlag hujan snowfall runoff evap\w*"
)
_COUNTED = _any_word("cases casos cas deaths admissions counts?")
_LEVEL = _any_word(
    r"levels? nivel niveau cota stage height depth storage moisture swe temp temperat\w*"
)
_AVERAGED = _any_word("mean index rate")
_POSITIVE = _any_word(r"\w*flow discharge caudal yields? production prices?")
_SIGNED = _any_word(r"anom\w* departures? deviations? change balance deficit")
_DAILY = _any_word(r"daily per\s+day diari[ao]s? journali\w*")
_TOTAL = _any_word("totals? sums?")
_MEASURE = _any_word("t?max(imum)? t?min(imum)? days")
_VARIABLES = (_WATER, _COUNTED, _LEVEL, _POSITIVE, _MEASURE)
_BY_CHANCE = 0.1  # this share of places may have such a word in their names, as High Level has
_LIKE_UNITS = re.compile(r"(?<=[(\[])[^\W\d]+ ?/ ?[^\W\d]+|\b[mc]m[ /][^)\]]+|%[^)\]]*")
# Per one of these, a value is an amount that belongs to the calendar's period, whatever its days.
_PER_PERIOD = re.compile(r"(.+?)(?: ?/ ?| per | )(mon(?:th)?|mo|dekad|season)(?:\^?-1)?", re.I)
# Unless a name says water, only these sizes are taken for it: bushels an acre are a depth too.
_RAIN_GAUGE = (0.1, 0.254, 1, 10, 25.4)  # mm
_RAIN_RATES = (1 / 366, 86_400)  # mm a day
_KEPT_DEPTHS = (10, 25.4)  # centimetres and inches; every other depth becomes millimetres


@dataclass(frozen=True)
class Meaning:
    """An outcome's ``kind``, and how its values add up to a total in ``total_units``.

    Each value is multiplied by ``scale``. A rate then holds for each day or month, as ``per`` says.
    An amount ``is_assumed`` if only its units, which are a length, suggest rain.
    """

    kind: Literal["amount", "rate", "level", "events"]
    total_units: str
    scale: float = 1.0
    per: Literal["day", "month"] | None = None
    is_water: bool = False
    is_count: bool = False
    may_be_negative: bool = True
    is_assumed: bool = False


def meaning_of(data: xr.DataArray) -> Meaning:
    """The meaning that the units, the name and CF's attributes give; by default, a level."""
    stated = describe(data)
    units, words = stated.units_label, _words(data)
    if units == EVENTS:
        return Meaning("events", units, is_count=True)
    signed = stated.quantity in ("anomaly", "standardised") or bool(_SIGNED.search(words))
    says_water, says_level = bool(_WATER.search(words)), bool(_LEVEL.search(words))
    period = _PER_PERIOD.fullmatch(units)
    whole = period[1] if period else units
    per_month: Literal["month"] | None = "month" if period and period[2][0] in "mM" else None
    depth, daily = (millimetres(whole, per) if units else None for per in ("1", "day"))
    if depth and (says_water or period or (_is_gauge_depth(whole) and not says_level)):
        total_units, scale = (whole, 1.0) if depth in _KEPT_DEPTHS else ("mm", depth)
        amount = Meaning("amount", total_units, scale, per_month, True, may_be_negative=signed)
        return replace(amount, is_assumed=not (says_water or period or is_a_sum(data)))
    if daily and (says_water or _RAIN_RATES[0] <= daily <= _RAIN_RATES[1]):
        return Meaning("rate", "mm", daily, "day", True, may_be_negative=signed)
    if is_a_sum(data) or whole.lower() in ("days", "hours"):
        return Meaning("amount", whole, per=per_month, is_count=True, may_be_negative=signed)
    counted = _COUNTED.search(f"{units.lower()} {words}")
    is_sum = not (says_level or _AVERAGED.search(words) or _POSITIVE.search(words))
    if counted and is_sum and whole.lower() in ("", "1", counted[0]):
        return Meaning("amount", counted[0], per=per_month, is_count=True, may_be_negative=signed)
    if says_water and is_sum and not units:
        return Meaning("amount", "", is_water=True, may_be_negative=signed)
    is_flow_or_yield = units and any(size_in(units, other) for other in ("m3/s", "kg/m2"))
    is_positive = is_flow_or_yield or _POSITIVE.search(words)
    return Meaning("level", units, may_be_negative=signed or not is_positive)


def is_a_sum(data: xr.DataArray) -> bool:
    """Whether CF's attributes say that each value is a sum over its time."""
    return "time: sum" in str(data.attrs.get("cell_methods"))


def is_called_daily(data: xr.DataArray) -> bool:
    """Whether its names speak of a day's value, and not of a total of days."""
    words = _words(data)
    return bool(_DAILY.search(words)) and not (_TOTAL.search(words) or is_a_sum(data))


def unparsed_units(data: xr.DataArray) -> str | None:
    """What looks like units in the names of data that have none, such as ``mm/día``."""
    names = [] if describe(data).units_label else [*_names(data), *_unnamed_places(data)]
    return next((found[0] for found in map(_LIKE_UNITS.search, names) if found), None)


def names_a_variable(label: str) -> bool:
    """Whether a heading or a title has a word such as rain, cases, level or flow."""
    return any(words.search(_spelt_out(label)) for words in _VARIABLES)


def names_an_amount(label: str) -> bool:
    """Whether it has a word such as rain or cases."""
    return any(words.search(_spelt_out(label)) for words in (_WATER, _COUNTED))


def are_different_variables(headings: Iterable[str]) -> bool:
    """Whether headings differ in what they say is measured. Those of places all say the same."""
    said = Counter(
        frozenset(found[0] for words in (*_VARIABLES, _SIGNED) for found in words.finditer(heading))
        for heading in map(_spelt_out, headings)
    )
    return max(said.values(), default=0) < (1 - _BY_CHANCE) * said.total()


def _is_gauge_depth(units: str) -> bool:
    return millimetres(units) == 1 or round(size_in(units, "mm") or 0, 6) in _RAIN_GAUGE


def _words(data: xr.DataArray) -> str:
    """The words of its names; without any, those that all its places share, as in eastRain."""
    first, *others = [_spelt_out(place).split() for place in _unnamed_places(data)] or [[]]
    shared = [word for word in first if all(word in other for other in others)]
    return _spelt_out(" ".join([*_names(data), *shared]))


def _names(data: xr.DataArray) -> list[str]:
    names = [data.name, data.attrs.get("standard_name"), data.attrs.get("long_name")]
    return [str(name) for name in names if name]


def _unnamed_places(data: xr.DataArray) -> list[str]:
    """The places of data that have no name; these were the headings of columns."""
    has_headings = data.name is None and "place" in data.coords
    return list(map(str, data["place"].values.ravel())) if has_headings else []


def _spelt_out(name: object) -> str:
    return re.sub("[^A-Za-z]+|(?<=[a-z])(?=[A-Z])", " ", anyascii(str(name))).lower()
