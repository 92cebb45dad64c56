"""Choose a trigger's threshold, and score that way of choosing on years it had not seen."""

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError
from ensokit.triggers.decisions import COST_LOSS
from ensokit.triggers.trigger import Trigger
from ensokit.triggers.value import THRESHOLDS, check_fraction, economic_value, met
from ensokit.verification.intervals import (
    DEFAULT,
    MIN_YEARS,
    Intervals,
    estimate,
    mean_of_sums,
    year_sums,
)
from ensokit.verification.verdicts import Standing, judge


class ShortRecordError(InputError):
    """There are too few years to learn a threshold and then to test it."""


def recommend_threshold(
    record: Trigger, *, cost_loss: float = COST_LOSS, intervals: Intervals = DEFAULT
) -> pd.DataFrame:
    """Three rules for a trigger's threshold, each with its value out of sample, on the same cases.

    - ``fitted``: the cheapest so far, chosen again each January from seasons already observed
    - ``cost_loss``: the ratio itself, which is best if the probabilities are reliable
    - ``given``: the trigger's own

    ``threshold`` is what each rule would use today. ``fitted`` is the ``recommended`` one only if
    it beat ``cost_loss`` beyond doubt, since a dozen years are easily overfitted.

    Parameters
    ----------
    record
        A `trigger` with over five years of issues.
    cost_loss
        The cost of acting over the loss that it prevents.
    intervals
        How the intervals of the value, and of the fitted rule's saving, are made.

    References
    ----------
    Richardson (2000), Q. J. R. Meteorol. Soc. 126, 649-667.

    Examples
    --------
    >>> oni = ek.load("oni")
    >>> last = oni.shift(time=2).rename(time="issue").expand_dims(lead=[1])
    >>> forecast = ek.as_forecast(xr.Dataset({"mean": last, "sd": 0.5}), target_index="oni")
    >>> ek.recommend_threshold(ek.trigger(forecast, oni, issues="1991:2020"))["rule"].tolist()
    ['fitted', 'cost_loss', 'given']
    """
    check_fraction("the cost-loss ratio", cost_loss)
    cases = record.cases()
    issue, target = months.ordinals(cases["issue"]), months.ordinals(cases["target"])
    chance, occurred = cases["probability"].to_numpy(), cases["occurred"].to_numpy()
    years = months.year(issue)
    tested = years >= years[0] + MIN_YEARS
    if not tested.any():
        raise ShortRecordError(f"a threshold takes over {MIN_YEARS} years of issues")

    # A season ends a month after its centre, and is known in the month after that.
    known_from = np.maximum(target + 2, issue + 1)
    order = np.argsort(known_from, kind="stable")
    cheapest = _cheapest_so_far(chance[order], occurred[order], cost_loss)
    chosen_in = issue[np.searchsorted(years, years[tested])]  # each year's first issue
    fitted = cheapest[np.searchsorted(known_from[order], chosen_in, side="right")]

    chance, occurred, years = chance[tested], occurred[tested], years[tested]
    acted = np.stack([met(chance, rule) for rule in (fitted, cost_loss, record.threshold)])
    value = economic_value(acted, occurred, years, cost_loss, intervals)
    expense = np.where(acted, cost_loss, occurred)
    counts, saving = (
        year_sums(np.ones(years.size), years),
        year_sums(expense[1] - expense[0], years),
    )
    _, low, high, _ = estimate(mean_of_sums, counts, saving, intervals=intervals)
    fitted_is_better = judge(float(low), float(high), better="higher") == Standing.AHEAD
    return pd.DataFrame(
        {
            "rule": ["fitted", "cost_loss", "given"],
            "threshold": [cheapest[-1], cost_loss, record.threshold],
            "recommended": [fitted_is_better, not fitted_is_better, False],
            "scored_from": months.stamps([chosen_in[0]] * 3),
            "n": tested.sum(),
            **{name: column[:, 0] for name, column in value.columns("value").items()},
        }
    )


def _cheapest_so_far(chance: Floats, occurred: Bools, cost_loss: float) -> Floats:
    """The threshold of least expense over the first 0, 1, 2, ... cases.

    Of equals it is the nearest to the cost-loss ratio. Running totals give every year's choice in
    one pass, where refitting each year would take time in the square of the record's length.
    """
    candidates = THRESHOLDS[np.argsort(np.abs(THRESHOLDS - cost_loss), kind="stable")]
    acted = met(chance[:, None], candidates)
    missed = occurred[:, None] & ~acted
    expense = cost_loss * acted.cumsum(0) + missed.cumsum(0)
    return np.append(candidates[0], candidates[expense.round(9).argmin(1)])
