"""Leads as people write them."""

import re

from ensokit.core.errors import InputError

MAX_LEAD = 240


def lead_groups(text: str) -> dict[str, range]:
    """The inclusive groups in text such as ``0,1-2,3-5``, by their labels."""
    groups = {}
    for part in text.replace(" ", "").split(","):
        found = re.fullmatch(r"(-?\d{1,3})(?:[-–:](-?\d{1,3}))?", part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise InputError(f"{text!r} is not a list of leads; write it as 0-8 or 1-2,3-5,6-8")
        first, last = int(found[1]), int(found[2] or found[1])
        groups[str(first) if first == last else f"{first}-{last}"] = range(first, last + 1)
    return groups


def lead_list(text: str) -> list[int]:
    """Every lead in text such as ``0,1-2,3-5``, once and in order."""
    return sorted({lead for group in lead_groups(text).values() for lead in group})
