"""A linear inverse model of gridded fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import xarray as xr

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.forecasting.field_eofs import FieldEOFs
from ensokit.forecasting.protocol import HORIZON, Past, Prediction


@dataclass(frozen=True)
class LinearInverse:
    """``x(t+1) = x(t) G + noise``, where x holds the index and the leading PCs of some grids.

    G is fitted by least squares, the same in every calendar month. The forecast is a mean alone,
    so its widths come from its earlier errors.

    Parameters
    ----------
    modes
        How many PCs to keep of each monthly grid ``(time, lat, lon)`` among the ``inputs``.

    References
    ----------
    Penland and Sardeshmukh (1995), J. Climate 8, 1999-2024.

    Examples
    --------
    >>> model, tropics = ek.LinearInverse({"sst": 8}), ek.load("ersst_grid").sel(lat=slice(-20, 20))
    >>> split, inputs = ek.PastOnly("2015-06", "2015-06"), {"sst": tropics}
    >>> (fit,) = ek.fitted_models(model, ek.load("nino34"), split=split, inputs=inputs).values()
    >>> fit.propagator.shape
    (9, 9)
    """

    modes: Mapping[str, int] = field(default_factory=lambda: {"sst": 10, "sea_level": 6})

    @property
    def requires(self) -> tuple[str, ...]:
        return tuple(self.modes)

    def fit(self, past: Past) -> "FittedLinearInverse":
        eofs = {name: FieldEOFs.of(_grid(past, name), count) for name, count in self.modes.items()}
        states = _states(past, eofs, past.time)
        known = np.isfinite(states[:-1] + states[1:]).all(1)
        propagator = np.linalg.lstsq(states[:-1][known], states[1:][known])[0]
        return FittedLinearInverse(eofs, propagator.astype(float))


@dataclass(frozen=True, eq=False)
class FittedLinearInverse:
    """Each grid's ``eofs``, and the ``propagator`` G over one month, with the index first."""

    eofs: dict[str, FieldEOFs]
    propagator: Floats

    def __call__(self, now: Past) -> Prediction | None:
        (state,) = _states(now, self.eofs, now.time[-1:])
        if np.isnan(state).any():
            return None
        path = []
        for _ in range(HORIZON):
            state = state @ self.propagator
            path.append(state[0])
        return Prediction(path)


def _states(past: Past, eofs: Mapping[str, FieldEOFs], time: Ints) -> Floats:
    components = [own.components(_grid(past, name), time) for name, own in eofs.items()]
    return np.column_stack([past.values[time - past.start, 0], *components])


def _grid(past: Past, name: str) -> xr.DataArray:
    grid = past.inputs.get(name)
    if not isinstance(grid, xr.DataArray):
        raise InputError(f"the grid {name} must be a DataArray among the `inputs=`")
    return grid
