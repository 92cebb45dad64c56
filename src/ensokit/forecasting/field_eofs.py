"""The EOFs of a monthly grid, as predictors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.description import describe
from ensokit.core.eofs import largest_values, leading_eofs
from ensokit.core.errors import InputError

YEARS = 70  # the most that the EOFs learn from


@dataclass(frozen=True, eq=False)
class FieldEOFs:
    """The ``normal (month, cell)`` and ``patterns (mode, cell)`` of the ``cells`` with no gap."""

    cells: Bools
    normal: Floats
    weights: Floats
    patterns: Floats

    @classmethod
    def of(cls, grid: xr.DataArray, modes: int) -> Self:
        """The leading EOFs of the anomalies, weighted by the root of the cosine of latitude."""
        if set(grid.dims) != {"time", "lat", "lon"} or describe(grid).averaging == 3:
            raise InputError("a grid of predictors is monthly, on (time, lat, lon): use open_grid")
        grid = grid.isel(time=slice(-12 * YEARS, None))
        month, values = months.ordinals(grid["time"].values) % 12, _flat(grid)
        has_field = ~np.isnan(values).all(1)
        month, values = month[has_field], values[has_field]
        cells = np.isnan(values).sum(0) == 0
        if np.bincount(month, minlength=12).min() < 2 or not 1 <= modes <= cells.sum():
            raise InputError(f"this much of the grid gives no {modes} modes; start later")
        values = values[:, cells]
        normal = np.array([values[month == k].mean(0) for k in range(12)])
        latitude = np.repeat(grid["lat"].values, grid.sizes["lon"])[cells]
        weights = np.sqrt(np.cos(np.deg2rad(latitude)).clip(0))
        anomalies = (values - normal[month]) * weights
        # There are far fewer months than cells, so the months' covariance is the cheaper one.
        patterns = leading_eofs(anomalies @ anomalies.T, modes) @ anomalies
        patterns /= np.linalg.norm(patterns, axis=1, keepdims=True).clip(1e-300)
        return cls(cells, normal, weights, patterns * np.sign(largest_values(patterns)))

    def components(self, grid: xr.DataArray, time: Ints) -> Floats:
        """The principal components ``(time, mode)``; NaN in a month that the grid lacks."""
        held = months.ordinals(grid["time"].values)
        _, wanted, rows = np.intersect1d(time, held, return_indices=True)
        values = _flat(grid.isel(time=rows))[:, self.cells]
        anomalies = (values - self.normal[time[wanted] % 12]) * self.weights
        components = np.full((time.size, len(self.patterns)), np.nan)
        components[wanted] = anomalies @ self.patterns.T
        return components


def _flat(grid: xr.DataArray) -> Floats:
    values = np.asarray(grid.transpose("time", "lat", "lon").values, np.float64)
    return values.reshape(len(values), grid.sizes["lat"] * grid.sizes["lon"])
