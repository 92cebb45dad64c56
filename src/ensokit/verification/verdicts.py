"""The one rule that turns an interval into a verdict, and the words for it."""

from enum import StrEnum
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Better = Literal["higher", "lower"]
BY_CHANCE = "Of many comparisons, about one in twenty shows a difference by chance alone."


class Standing(StrEnum):
    """How one forecast stands to another. The values are what tables hold."""

    AHEAD = "ahead"
    BEHIND = "behind"
    NOT_DISTINGUISHABLE = "not distinguishable"
    TOO_FEW_YEARS = "too few years"

    @property
    def phrase(self) -> str:
        """The words that stand between the two names."""
        return {
            Standing.AHEAD: "is ahead of",
            Standing.BEHIND: "is behind",
            Standing.NOT_DISTINGUISHABLE: "cannot be told apart from",
            Standing.TOO_FEW_YEARS: "has too few years to be compared with",
        }[self]


def judge(low: float, high: float, *, better: Better, even: float = 0.0) -> Standing:
    """A forecast is ahead or behind only if its whole interval is on that side of ``even``."""
    if np.isnan(low) or np.isnan(high):
        return Standing.TOO_FEW_YEARS
    if low <= even <= high:
        return Standing.NOT_DISTINGUISHABLE
    return Standing.AHEAD if (low > even) == (better == "higher") else Standing.BEHIND


def judge_each(
    low: ArrayLike, high: ArrayLike, *, better: Better, even: float = 0.0
) -> NDArray[np.str_]:
    """`judge` of many intervals, as the values of `Standing`."""
    ends = zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True)
    found = [judge(*interval, better=better, even=even).value for interval in ends]
    return np.array(found, str).reshape(np.shape(low))


def with_interval(value: float, low: float, high: float, style: str, level: float = 0.95) -> str:
    """Such as ``0.48, 95% interval 0.34 to 0.67``; the value alone if it has no interval."""
    if np.isnan(low):
        return f"{value:{style}}"
    return f"{value:{style}}, {100 * level:g}% interval {low:{style}} to {high:{style}}"
