"""How the outlook has done: from this calendar month in earlier years, and in the last year."""

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.forecasts import to_table
from ensokit.forecasting.hindcast_result import skill_by_lead
from ensokit.outlook.history import History, Issued
from ensokit.verification.intervals import MIN_YEARS

YEARS = 30
RECENT = 12  # months


def track_record(history: History, issued: Issued) -> xr.Dataset:
    """`skill_by_lead` of the forecasts from this month in up to 30 earlier years.

    Models and sources that this issue lacks do not count, and only seasons that were complete
    at the issue are scored. With under five years it is empty.
    """
    past = issued.past
    same_month = range(past.issue - 12 * YEARS, past.issue, 12)
    earlier = history.like(issued).forecasts(same_month)
    if earlier is None or earlier.sizes["issue"] < MIN_YEARS:
        return xr.Dataset()
    first, last = months.year(months.ordinals(earlier["issue"].values[[0, -1]]))
    skill = skill_by_lead(earlier, past, history.definition)
    return skill.assign_attrs(track_record=f"{first}-{last}")


def recent(history: History, issued: Issued) -> pd.DataFrame:
    """The outlooks of the last twelve issues, beside the seasons that have been observed since."""
    past = issued.past
    earlier = history.forecasts(range(past.issue - RECENT, past.issue))
    if earlier is None:
        return pd.DataFrame()
    seasons = past.series.copy(data=history.definition.smoothed(past.values[:, 0]))
    columns = {
        "mean": earlier["mean"],
        "sd": earlier["sd"],
        "observed": at_targets(seasons, earlier),
    }
    return to_table(columns).dropna(ignore_index=True)
