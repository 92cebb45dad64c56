"""What an outlook was made from, so that it can be repeated."""

import hashlib

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.description import describe
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.protocol import Past


def checksum(*arrays: Floats) -> str:
    """The first 16 digits of the SHA-256 of the finite values, to seven significant figures."""
    digest = hashlib.sha256()
    for values in arrays:
        digest.update(values[np.isfinite(values)].astype("<f4").tobytes())
    return digest.hexdigest()[:16]


def checksums(observations: Observations, past: Past) -> pd.DataFrame:
    """Each ``input``, its ``source``, and the ``checksum`` of its values up to the issue.

    Newer months leave a checksum as it is, and a revised one changes it.
    """
    series = observations.table.values[observations.time < past.issue].T
    rows = [
        (name, stated.origin, checksum(values))
        for name, stated, values in zip(past.names, observations.descriptions, series, strict=True)
    ]
    for name, data in past.inputs.items():
        parts = data.values() if isinstance(data, xr.Dataset) else [data]
        numbers = [part.values for part in parts if part.dtype.kind == "f"]
        rows.append((name, describe(data).origin, checksum(*numbers, *_dates(data))))
    for reading in past.readings.get(past.names[0], ()):
        rows.append(("reading", reading.name, checksum(reading.values)))
    return pd.DataFrame(rows, columns=["input", "source", "checksum"])


def _dates(data: xr.Dataset | xr.DataArray) -> list[Floats]:
    """A forecast's issues and leads, since the same values mean another thing on others."""
    if not {"issue", "lead"} <= set(data.dims):
        return []
    return [months.ordinals(data["issue"].values).astype(float), data["lead"].values.astype(float)]
