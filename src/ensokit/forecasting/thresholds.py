"""Choose a trigger's threshold, and score that way of choosing on years it had not seen."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError
from ensokit.forecasting.splits import Fold, PastOnly, refit
from ensokit.verification.intervals import DEFAULT, MIN_YEARS, Intervals, estimate, year_sums
from ensokit.verification.triggers import Trigger
from ensokit.verification.value import THRESHOLDS, check_fraction, economic_value, met


def recommend_threshold(
    record: Trigger, *, cost_loss: float = 0.3, intervals: Intervals = DEFAULT
) -> pd.DataFrame:
    """Three rules for the threshold, each with its value out of sample, on identical cases.

    - ``fitted``: the cheapest so far, chosen again each January from seasons already observed
    - ``cost_loss``: the ratio itself, which is best if the probabilities are reliable
    - ``given``: the trigger's own

    ``threshold`` is what each rule would use today. ``fitted`` is the ``recommended`` one only if
    it beat ``cost_loss`` beyond doubt, since a dozen years are easily overfitted.
    """
    check_fraction("the cost-loss ratio", cost_loss)
    cases = record.cases()
    issue, target = months.ordinals(cases["issue"]), months.ordinals(cases["target"])
    chance, occurred = cases["probability"].to_numpy(), cases["occurred"].to_numpy()
    tested = months.year(issue) >= months.year(issue[0]) + MIN_YEARS
    if not tested.any():
        raise InputError(
            f"a threshold can be recommended only from over {MIN_YEARS} years of issues"
        )

    def act(known: xr.DataArray, fold: Fold) -> Bools:
        seen = np.isin(target, months.ordinals(known.dropna("time")["time"].values))
        seen &= np.isin(issue, fold.train)
        threshold = _cheapest(chance[seen], occurred[seen], cost_loss)
        return met(chance[np.isin(issue, fold.test)], threshold)

    split = PastOnly(months.label(issue[tested][0]))
    index = record.data["index"].assign_attrs(averaging=3)
    fitted = refit(split, np.unique(issue), index, act, last_lead=int(cases["lead"].max()))
    fixed = [cost_loss, record.data.attrs["threshold"]]
    acted = np.stack([np.concatenate(fitted), *(met(chance[tested], p) for p in fixed)])
    years = months.year(issue[tested])
    value = economic_value(acted, occurred[tested], years, cost_loss, intervals)
    saving = np.diff(_expense(acted[:2], occurred[tested], cost_loss), axis=0)[0]
    sums = year_sums(np.ones(saving.size), years), year_sums(saving, years)
    better = bool(estimate(lambda n, total: total / n, *sums, intervals=intervals).low > 0)
    return pd.DataFrame(
        {
            "rule": ["fitted", "cost_loss", "given"],
            "threshold": [_cheapest(chance, occurred, cost_loss), *fixed],
            "recommended": [better, not better, False],
            "scored_from": months.stamps([issue[tested][0]] * 3),
            "n": tested.sum(),
            **{name: getattr(value, name)[:, 0] for name in ("value", "low", "high")},
        }
    )


def _expense(acted: Bools, occurred: Bools, cost_loss: float) -> Floats:
    return np.where(acted, cost_loss, occurred)


def _cheapest(chance: Floats, occurred: Bools, cost_loss: float) -> float:
    """The threshold of least expense; of equals, the nearest to the cost-loss ratio."""
    candidates = THRESHOLDS[np.argsort(np.abs(THRESHOLDS - cost_loss), kind="stable")]
    expense = _expense(met(chance, candidates[:, None]), occurred, cost_loss).sum(1)
    return float(candidates[expense.round(9).argmin()])
