"""Small pieces of sentences and labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def listed(names: Any, most: int = 6) -> str:
    """Names for a sentence: ``A, B and C``, or ``A, B and 4 more``."""
    words = [str(name) for name in np.asarray(names)]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def percent(chance: float) -> str:
    """A probability that is never rounded to certainty."""
    return "over 99%" if chance >= 0.995 else "under 1%" if chance < 0.005 else f"{chance:.0%}"


def counted(number: int, noun: str) -> str:
    """Such as ``1 month`` or ``1,200 cases``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    """With a capital first letter, and the other letters as they are."""
    return text[:1].upper() + text[1:]


def separated(names: object) -> list[str]:
    """Words from a list, from one value, or from text with commas between them."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = str(names).split(",")
    return [word for name in names if (word := str(name).strip())]
