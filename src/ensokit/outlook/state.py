"""What an outlook starts from: its index, its predictors, and the state of ocean and atmosphere."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.core.indices import INDICES
from ensokit.core.words import capitalised
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.models.multivariate import NOT_NEEDED, Multivariate, left_out
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.protocol import Model, Past
from ensokit.indices.modes import MODES
from ensokit.outlook.contents import series_title

LEAST_YEARS = 10  # behind a rank
OLDEST = 12  # months before the issue; an older value says nothing of the present
_HALF_A_WEEK = pd.Timedelta(days=4)
MONTHS = 24


def state(records: Sequence[xr.DataArray], observations: Observations, past: Past) -> pd.DataFrame:
    """A row for each indicator among the ``records``, which are anomalies named by its key.

    A record's ``long_name`` is its title, and its ``comment`` says what it means. With no records,
    the known indices that the model was shown take their place.
    Of several records of one indicator the newest is quoted, and the first wins a tie. ``rank``
    counts from the highest ``of`` the years' values at this time of year, and ``change`` is over
    one month. The value of an excerpt is ranked in the newest record that is long enough.
    """
    shown = [
        series
        for series in _shown(observations, past)
        if series.name in INDICES and series.name not in MODES
    ]
    given = {record.name for record in records}
    records = [*records, *(one for one in shown[: 1 if records else None] if one.name not in given)]
    oldest = pd.Timestamp(months.stamps(past.issue - OLDEST).item())
    rows = []
    for key in dict.fromkeys(str(record.name) for record in records):
        held = sorted(_of(key, records), key=lambda record: _dated(record).index[-1], reverse=True)
        if held and _dated(held[0]).index[-1] >= oldest:
            title = held[0].attrs.get("long_name") or capitalised(series_title(key))
            meaning = held[0].attrs.get("comment", "")
            rows.append({"indicator": key, "title": title, **_newest(held), "meaning": meaning})
    return pd.DataFrame(rows)


def _shown(observations: Observations, past: Past) -> list[xr.DataArray]:
    """The anomalies in ``past``, without the months that are only estimated."""
    values = past.recorded().values
    time = {"time": months.stamps(past.time)}
    return [
        xr.DataArray(column, time, "time", name.removesuffix("_anom"), stated.attrs())
        for column, name, stated in zip(
            values.T, past.names, observations.descriptions, strict=True
        )
    ]


def _of(indicator: str, records: Sequence[xr.DataArray]) -> list[xr.DataArray]:
    return [record for record in records if record.name == indicator and record.count()]


def _newest(records: list[xr.DataArray]) -> dict[str, object]:
    """The last value of the first record, set against its past."""
    values, stated = _dated(records[0]), describe(records[0])
    date, value = values.index[-1], values.iloc[-1]
    histories = (_earlier_years(_dated(record), date) for record in records)
    earlier = next((years for years in histories if years.size >= LEAST_YEARS), pd.Series([]))
    ranked = earlier.size > 0
    return {
        "period": str(np.datetime64(date, "D" if "week" in records[0].dims else "M")),
        "value": value,
        "units": stated.units or "",
        "percentile": 100 * ((earlier < value).mean() + (earlier == value).mean() / 2),
        "change": value - _near(values, [date - pd.DateOffset(months=1)]).iloc[0],
        "rank": (earlier > value).sum() + 1 if ranked else np.nan,
        "of": earlier.size + 1 if ranked else np.nan,
        "source": stated.origin,
    }


def _dated(record: xr.DataArray) -> "pd.Series[float]":
    return pd.Series(record.values, record[record.dims[0]].values, float).dropna()


def _earlier_years(values: "pd.Series[float]", date: pd.Timestamp) -> "pd.Series[float]":
    """The value of the same month, or of the nearest week, in each earlier year."""
    years_back = np.arange(1, date.year - values.index[0].year + 1)
    dates = np.datetime64(date, "M") - 12 * years_back + np.timedelta64(date.day - 1, "D")
    return _near(values, list(dates)).dropna()


def _near(values: "pd.Series[float]", dates: list[object]) -> "pd.Series[float]":
    wanted = pd.DatetimeIndex(np.array(dates, values.index.values.dtype))
    return values.reindex(wanted, method="nearest", tolerance=_HALF_A_WEEK)


def observed_months(past: Past) -> pd.DataFrame:
    """The index's last two years. ``sd`` is zero in its own record, and the error of the rest."""
    record = past.description.origin or past.names[0]
    sd, source = np.zeros(past.time.size), np.full(past.time.size, record, object)
    estimated = past.nowcast.time - past.start
    sd[estimated], source[estimated] = past.nowcast.sd, past.nowcast.sources
    columns = {
        "time": months.stamps(past.time),
        "value": past.values[:, 0],
        "sd": sd,
        "source": source,
    }
    return pd.DataFrame(columns).tail(MONTHS).dropna()


def inputs_table(model: Model, past: Past, subjects: Mapping[str, str]) -> pd.DataFrame:
    """Each predictor, its ``last`` month, the ``reason`` if it is left out, and its ``subject``.

    The table is empty for a model that reads no predictors, or does not say which.
    """
    if not isinstance(model, Multivariate | Consolidated):
        return pd.DataFrame()
    reasons = left_out(past)
    rows = [
        (name, past.issue - 1 - late, name not in reasons, reasons.get(name, ""))
        for name, late in zip(past.names[1:], past.recorded().months_late[1:], strict=True)
        if reasons.get(name) != NOT_NEEDED and late < len(past.values)
    ]
    weekly, index = past.inputs.get("weekly"), past.description.index
    if weekly is not None and weekly["week"].size and index and index.region == "nino34":
        last = months.ordinal(weekly["week"].values[-1])
        if last == past.issue - 1:  # older weeks are only readings, which newer months replace
            rows.append(("weekly", last, True, ""))
    table = pd.DataFrame(rows, columns=["input", "last", "used", "reason"])
    subjects = {"weekly": "weekly SST", "tropics": "tropical mean SST", **subjects}
    subjects = dict.fromkeys(MODES, "SST modes") | subjects
    subject = [subjects.get(name) or series_title(name) for name in table["input"]]
    return table.assign(last=months.stamps(table["last"]), subject=subject)
