"""Units of measure, as UDUNITS parses them for the CF conventions."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

# A millimetre of water, as a depth, a mass and a volume on an area.
_MILLIMETRES = ("mm", "kg m-2")


def is_units(text: str) -> bool:
    """Whether a text names units or money. A label such as ``17`` or ``NY`` does not."""
    if not re.search(r"[^\W\d]|%", text) or re.fullmatch(
        r"(?![MG][LW])[A-Z]{1,3}|\d+[a-z]|min", text
    ):
        return _is_money(text)
    return _parsed(text) is not None or _is_money(text)


def size_in(units: str, other: str) -> float | None:
    """How many of the ``other`` units make one of these, if they measure the same thing."""
    one, another = _parsed(units), _parsed(other)
    if one is None or another is None or not (one / another).is_dimensionless():
        return None
    return float((one / another).convert(1.0, "1"))


def millimetres(units: str, per: str = "1") -> float | None:
    """The depth of water in one of these units; or with ``per="day"``, what they give in a day."""
    sizes = (size_in(units, f"({depth})/({per})") for depth in _MILLIMETRES)
    return next((round(size, 12) for size in sizes if size is not None), None)


def may_restate(stated: str, given: str) -> bool:
    """Whether a user's units can stand for a file's.

    They can if the file's cannot be parsed, if they are the same, or if they only add a time, as
    ``m/day`` does to ``m``.
    """
    if not is_units(stated) or (_parsed(stated) is not None and _parsed(stated) == _parsed(given)):
        return True
    amount = re.split(r" ?/ ?(?=[^/]*$)| per | (?=\w+-1$)", given)[0]
    depth = millimetres(stated)
    is_same_depth = depth is not None and depth == millimetres(amount)
    return is_same_depth and bool(amount == given or millimetres(given, "day"))


@lru_cache(maxsize=256)
def _parsed(text: str) -> Any:
    import cf_units  # it loads its database, which most commands do not need

    spelt = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    try:
        with cf_units.suppress_errors():
            units = cf_units.Unit(spelt)
    except ValueError:
        return _parsed(text.lower()) if text.isupper() and "/" in text else None
    return units if units.is_udunits() and not units.is_time_reference() else None


def _is_money(text: str) -> bool:
    if any(unicodedata.category(character) == "Sc" for character in text):
        return True
    codes = re.findall(r"\b[A-Z]{3}\b", text)
    if not codes:
        return False
    from babel.numbers import is_currency  # slow to import

    return any(map(is_currency, codes))
