"""XRO 1.0.4 in its published configuration, and as a model under ensokit's protocol."""

import numpy as np
import xarray as xr
from XRO import XRO

import ensokit as ek
from ensokit.core import months


def table(values, names, time) -> xr.Dataset:
    columns = {name: ("time", column) for name, column in zip(names, values.T, strict=True)}
    return xr.Dataset(columns, {"time": months.stamps(time).astype("datetime64[ns]")})


def fit(indices: xr.Dataset) -> tuple[XRO, xr.Dataset]:
    model = XRO(ncycle=12, ac_order=2)
    return model, model.fit_matrix(indices, maskb=["iod"], maskNT=["T2", "TH"])


class PastOnlyXRO:
    """XRO's forecast without noise. It is fitted on whole years, which it counts from January."""

    def fit(self, past):
        whole = len(past.values) // 12 * 12
        model, fitted = fit(table(past.values[:whole], past.names, past.time[:whole]))

        def forecast(now):
            start = table(now.values[-1:], now.names, now.time[-1:])
            path = model.reforecast(fitted, start, n_month=19, ncopy=1, noise_type="zero")
            mean = path["nino34"].values.ravel()[1:]  # its lead 0 is the last observation
            return ek.Prediction(mean, np.zeros((mean.size, mean.size)))

        return forecast
