"""Leads as people write them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.core.months import runs
from ensokit.core.words import listed

Leads: TypeAlias = str | int | Iterable[str | int | range | tuple[int, int]]

MAX_LEAD = 240
# The number that a source gives to the issue month.
LEAD_CONVENTIONS = {"zero": 0.0, "half": 0.5, "one": 1.0}


def lead_text(leads: Leads) -> str:
    """Leads as text, from text, a number, a range, or a list of these.

    A range is one group, and so is a pair of its ends inside a list.
    """
    if isinstance(leads, range) and leads.step == 1 and len(leads):
        return f"{leads[0]}-{leads[-1]}"
    if (
        isinstance(leads, Iterable)
        and not isinstance(leads, str)
        and getattr(leads, "ndim", 1) != 0
    ):
        ends = (map(lead_text, one if isinstance(one, tuple) else [one]) for one in leads)
        return ",".join(map("-".join, ends))

    return str(np.asarray(leads)).removesuffix(".0")


def lead_groups(leads: Leads) -> dict[str, range]:
    """The inclusive groups in leads such as ``0,1-2,3-5``, by their labels."""
    text, groups = lead_text(leads), {}
    for part in text.replace(" ", "").split(","):
        found = re.fullmatch(r"(-?\d{1,3})(?:[-–:](-?\d{1,3}))?", part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise InputError(f"{text!r} is not a list of leads; write it as 0-8 or 1-2,3-5,6-8")
        first, last = int(found[1]), int(found[2] or found[1])
        groups[str(first) if first == last else f"{first}-{last}"] = range(first, last + 1)
    return groups


def lead_list(leads: Leads) -> list[int]:
    """Every lead in leads such as ``0,1-2,3-5``, once and in order."""
    return sorted({lead for group in lead_groups(leads).values() for lead in group})


def describe_leads(leads: ArrayLike) -> str:
    """Such as ``lead 3``, ``leads 0 to 8`` or ``leads 0 and 8``."""
    parts = [f"{run[0]} to {run[-1]}" if run.size > 1 else str(run[0]) for run in runs(leads)]
    return f"{'leads' if np.size(leads) > 1 else 'lead'} {listed(parts)}"


def convert_leads(values: ArrayLike, convention: str | None = None) -> Ints:
    """Leads from a file's own count. Only a count that has halves or a 0 explains itself."""
    stated = np.asarray(values, np.float64)
    if convention is None and stated.size and (stated % 1 == 0.5).all():
        convention = "half"
    elif convention is None and (stated == 0).any():
        convention = "zero"
    if convention not in LEAD_CONVENTIONS:
        raise InputError(
            "which lead is the issue month: 0, 0.5 or 1? Say `lead_convention='zero'`, "
            "'half' or 'one', or give each forecast's target month"
        )
    leads = stated - LEAD_CONVENTIONS[convention]
    if not ((leads % 1 == 0) & (leads >= -1) & (leads <= MAX_LEAD)).all():
        raise InputError(
            f"the leads are not whole months from 0 to {MAX_LEAD} if counted from {convention}"
        )
    return leads.astype(np.int64)
