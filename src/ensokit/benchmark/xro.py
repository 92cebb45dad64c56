"""The extended recharge oscillator of Zhao et al. (2024), run by its authors' package."""

import warnings
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.forecasting.prediction import Prediction
from ensokit.forecasting.protocol import HORIZON, Forecaster, Past
from ensokit.forecasting.regression import no_forecast
from ensokit.indices.modes import MODES

LEAST_YEARS = 15


@dataclass(frozen=True)
class XRO:
    """The published configuration without noise, on the index, the volume and any of the modes."""

    def fit(self, past: Past) -> Forecaster:
        import XRO as package  # optional

        columns = _columns(past)
        rows = _whole_years(past, columns)
        if "wwv" not in columns or rows.size < 12 * LEAST_YEARS:
            return no_forecast
        model = package.XRO(ncycle=12, ac_order=2)
        scale = np.ones(len(past.names))
        scale[columns["wwv"]] = past.values[rows, columns["wwv"]].std()  # it may be 1e14 m³
        training = _table(past.values[rows] / scale, past.time[rows], columns)
        with warnings.catch_warnings(action="ignore"):  # of its use of xarray
            fitted = model.fit_matrix(training, maskb=["iod"], maskNT=["T2", "TH"])

        def forecast(now: Past) -> Prediction | None:
            start = _table(now.values[-1:] / scale, now.time[-1:], columns)
            with warnings.catch_warnings(action="ignore"):
                path = model.reforecast(fitted, start, n_month=HORIZON, noise_type="zero")
            mean = path["index"].values.ravel()[1:]  # its lead 0 is the last observation
            return Prediction(mean) if np.isfinite(mean).all() else None

        return forecast


def _columns(past: Past) -> dict[str, int]:
    """The series that are long and up to date, in XRO's order: the index, volume and modes."""
    present = ~np.isnan(past.values)
    is_usable = present[-1] & (present.sum(0) >= 12 * LEAST_YEARS)
    names = [name.removesuffix("_anom").replace("dmi", "iod") for name in past.names]
    held = {name: names.index(name) for name in ("wwv", *MODES) if name in names}
    return {"index": 0} | {name: k for name, k in held.items() if is_usable[k]}


def _whole_years(past: Past, columns: dict[str, int]) -> Ints:
    """The rows of the last unbroken run of calendar years: XRO takes its first row for January."""
    is_complete = ~np.isnan(past.values[:, list(columns.values())]).any(1)
    years, counts = np.unique(months.year(past.time[is_complete]), return_counts=True)
    runs = months.runs(years[counts == 12])
    return np.flatnonzero(np.isin(months.year(past.time), runs[-1] if runs else []))


def _table(values: Floats, time: Ints, columns: dict[str, int]) -> xr.Dataset:
    series = {name: ("time", values[:, k]) for name, k in columns.items()}
    return xr.Dataset(series, {"time": months.stamps(time)})
