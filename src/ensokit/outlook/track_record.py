"""How a model would have done: from this calendar month in earlier years, and in the last year."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Ints
from ensokit.core.errors import collect_notes
from ensokit.forecasting.hindcast import predict, tabulate
from ensokit.forecasting.hindcast_result import skill_by_lead
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.protocol import Model, Past, Prediction
from ensokit.forecasting.splits import PastOnly
from ensokit.indices.definitions import CPC, Definition
from ensokit.outlook.issuing import smoothed
from ensokit.verification.intervals import MIN_YEARS

YEARS = 30
REFIT_EVERY = 60  # months; fits take most of an outlook's time
RECENT = 12  # months


def reissued(
    models: Mapping[str, Model],
    observations: Observations,
    split: PastOnly,
    issues: Ints,
    averaging: int = 3,
) -> dict[int, tuple[str, Prediction]]:
    """The past-only forecast of each issue by the first model that has one, and its name."""
    made: dict[int, tuple[str, Prediction]] = {}
    for name, model in models.items():
        lacking = np.intersect1d(
            np.setdiff1d(issues, list(made)), observations.possible_issues(model)
        )
        if lacking.size:
            found = predict(model, observations, split, lacking).get(averaging, {})
            made |= {issue: (name, prediction) for issue, prediction in found.items()}
    return dict(sorted(made.items()))


def track_record(
    model: Model, observations: Observations, past: Past, definition: Definition = CPC
) -> xr.Dataset:
    """`skill_by_lead` of past-only forecasts from this month in up to 30 earlier years.

    Each predictor comes as late as it does at the issue, and only seasons that were complete by
    then are scored. With under five years it is empty.
    """
    same_month = past.issue - 12 * np.arange(YEARS, 0, -1)
    delays = dict(zip(past.names[1:], past.months_late[1:].tolist(), strict=True))
    made = _rerun({"": model}, replace(observations, delays=delays), past, same_month, definition)
    if len(made) < MIN_YEARS:
        return xr.Dataset()
    with collect_notes():
        skill = skill_by_lead(tabulate(made, observations), past, definition)
    return skill.assign_attrs(track_record=f"{months.year(min(made))}-{months.year(max(made))}")


def recent(
    models: Mapping[str, Model],
    observations: Observations,
    past: Past,
    definition: Definition = CPC,
) -> pd.DataFrame:
    """The outlooks of the last twelve issues, beside the seasons that have been observed since."""
    seasons = definition.smoothed(past.values[:, 0])
    issues = np.arange(past.issue - RECENT, past.issue)
    rows = []
    for issue, forecast in _rerun(models, observations, past, issues, definition).items():
        observed = values_at(seasons, past.start, issue + forecast.leads)
        for k in np.flatnonzero((forecast.leads >= 0) & ~np.isnan(observed)):
            lead = forecast.leads[k]
            dates = months.stamps([issue, issue + lead])
            rows.append((*dates, lead, forecast.mean[k], forecast.sd[k], observed[k]))
    return pd.DataFrame(rows, columns=["issue", "target", "lead", "mean", "sd", "observed"])


def _rerun(
    models: Mapping[str, Model],
    observations: Observations,
    past: Past,
    issues: Ints,
    definition: Definition,
) -> dict[int, Prediction]:
    """Past-only forecasts of a definition's running means, at those issues that allow one."""
    split = PastOnly(months.label(issues[0]), every=REFIT_EVERY)
    averaging = 3 if definition.smoothing == 3 else 1
    with collect_notes():  # they would be about earlier months, not about this outlook
        made = reissued(models, observations, split, issues, averaging)
    if averaging == 3:
        return {issue: seasons for issue, (_, seasons) in made.items()}
    return {
        issue: smoothed(one, past.before(issue), definition) for issue, (_, one) in made.items()
    }
