"""Outlooks and hindcasts as tidy tables."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.forecasts import to_table
from ensokit.forecasting.outlook.track_record import SCORES


def forecast_table(forecast: xr.Dataset, *variables: str) -> pd.DataFrame:
    """Rows of a forecast that say what they are, so that `read_forecast` need not guess."""
    said = {key: forecast.attrs.get(key, "") for key in ("averaging", "dataset", "provenance")}
    table = to_table({name: forecast[name] for name in variables})
    return table.assign(target_index=forecast["target_index"].item(0), **said)


def other_tables(data: xr.Dataset) -> dict[str, pd.DataFrame]:
    """The events, analogues and skill in an outlook's ``data``."""
    found = {
        "events": _events(data),
        "analogues": data[["analogue_issue", "distance"]]
        .to_dataframe()
        .rename(columns={"analogue_issue": "issue"})
        .reset_index(drop=True),
    }
    if "rpss" in data:
        found["skill"] = data[list(SCORES)].to_dataframe().reset_index()
    return found


def _events(data: xr.Dataset) -> pd.DataFrame:
    """One row an event, with its ``probability``; a peak's quantile has its ``value`` too."""
    last = data["season"].values[data.attrs["window"] - 1]
    rows: list[tuple[str, str, object, float, float]] = []
    for phase in data["phase"].values.tolist():
        one = data.sel(phase=phase)
        rows.append(("episode", phase, last, one["episode"].item(), np.nan))
        for name in ("begun", "ended"):
            chances = zip(one["season"].values, one[name].values, strict=True)
            rows += [(f"{name}_by", phase, season, chance, np.nan) for season, chance in chances]
        for name, chance in zip(one["strength"].values, one["peak_class"].values, strict=True):
            if name.endswith(phase):
                rows.append((f"peak_{name.removesuffix(f'_{phase}')}", phase, None, chance, np.nan))
        quantiles = zip(one["level"].values, one["peak"].values, strict=True)
        rows += [
            ("peak_quantile", phase, None, *pair) for pair in quantiles if np.isfinite(pair[1])
        ]
    twice = zip(data["winter"].values, data["second_year_la_nina"].values, strict=True)
    rows += [("second_year", "la_nina", winter, chance, np.nan) for winter, chance in twice]
    table = pd.DataFrame(rows, columns=["event", "phase", "season", "probability", "value"])
    table.insert(0, "issue", months.stamps([months.ordinal(data.attrs["issue"])] * len(table)))
    return table
