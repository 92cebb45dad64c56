"""The amounts whose chances a user asks for: in the outcome's units, or as percentiles."""

import re
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import xarray as xr

from ensokit.core.errors import InputError
from ensokit.impacts.names import amount as written
from ensokit.impacts.outcomes import Outcome
from ensokit.impacts.record import Record
from ensokit.impacts.response import Limit, Response

Amount: TypeAlias = float | str  # a number, or a percentile such as "p20"
SMALLEST = 0.05  # of the lowest value on record; a positive amount under this is questioned


def read_amounts(
    outcome: Outcome, statistic: str | None, **sides: Amount | None
) -> dict[str, Amount]:
    """The amounts that were given, by side."""
    amounts = {side: _amount(side, given) for side, given in sides.items() if given is not None}
    if amounts and outcome.statistic == "listed":
        raise InputError("a list of years has no amounts; drop `below=` and `above=`")
    has_numbers = not all(isinstance(amount, str) for amount in amounts.values())
    if has_numbers and not (outcome.is_annual or outcome.units or statistic):
        raise InputError(
            "the units are not stated, so an amount could be a season's total or its mean; say "
            "`units='mm'`, `statistic='total'` or `statistic='mean'`"
        )
    return amounts


def _amount(side: str, given: Amount) -> Amount:
    text = str(given).strip().lower()
    if re.fullmatch(r"p\d\d?(\.\d+)?", text) and float(text[1:]) > 0:
        return text
    try:
        number = float(text)
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise InputError(
            f"`{side}=` takes a number in the units of a season, such as 300, or a percentile "
            f"between p0 and p100, such as p20; {given} is neither"
        )
    return number


def limit_of(response: Response, side: str, amount: Amount | None, year: int) -> Limit:
    """Where an event ``below`` or ``above`` an amount begins; with no amount, that tercile."""
    is_above = side == "above"
    if amount is None:
        return response.tercile_limits(year)[is_above]
    if isinstance(amount, str):
        return response.percentile_limit(float(amount[1:]) / 100, year, inclusive=is_above)
    return response.amount_limit(amount, year, inclusive=is_above)


def question_far_amounts(
    amounts: Mapping[str, Amount], records: list[Record], found: xr.Dataset, units: str
) -> None:
    """Refuse an amount that is far from all the years, and all the forecasts, of every place."""
    lowest = np.stack([np.fmin.reduce(record.values, 1) for record in records], 1)
    highest = np.stack([np.fmax.reduce(record.values, 1) for record in records], 1)
    least, most = np.nanmin(lowest), np.nanmax(highest)
    seen = f"{written(least, most - least)} to {written(most, most - least, units)}"
    if "range" in found:
        expected = (
            found["range"].transpose("place", "season", ...).values.reshape(*lowest.shape, -1)
        )
        lowest = np.fmin(lowest, np.fmin.reduce(expected, -1))
        highest = np.fmax(highest, np.fmax.reduce(expected, -1))
    span = highest - lowest
    for side, amount in amounts.items():
        if isinstance(amount, str) or amount == 0:
            continue
        is_near = (lowest - span <= amount) & (amount <= highest + span)
        if not (is_near & ((amount < 0) | (amount >= SMALLEST * lowest))).any():
            raise InputError(
                f"`{side}={amount:g}` is far outside the seasons on record, which run from {seen}. "
                "Is it in other units? Give it in these, or correct them with `units=` or "
                "`statistic=`"
            )
