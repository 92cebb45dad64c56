import numpy as np
import xarray as xr

import ensokit as ek
from ensokit.core import months


def test_it_finds_the_oscillation_that_a_field_and_the_index_share():
    """The index is driven by a heat content that only the grid shows."""
    rng, turn = np.random.default_rng(0), 2 * np.pi / 48
    step = 0.95 * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    states = [np.zeros(2)]
    for noise in rng.normal(0, 0.2, (2399, 2)):
        states.append(states[-1] @ step + noise)
    index, heat = np.transpose(states)
    time = {"time": months.stamps(months.ordinal("1821-01") + np.arange(2400))}
    pattern = xr.DataArray([[1.0, 2], [3, -1]], {"lat": [-2, 2], "lon": [180, 200]})
    grid = xr.DataArray(heat, time) * pattern
    series = xr.DataArray(index, time, name="nino34_anom")
    asked = {"split": ek.PastOnly("2020-06", "2020-06"), "inputs": {"heat": grid}}
    (fit,) = ek.fitted_models(ek.LinearInverse({"heat": 1}), series, **asked).values()
    found = np.linalg.eigvals(fit.propagator)
    np.testing.assert_allclose(np.sort(found), np.sort(np.linalg.eigvals(step)), atol=0.02)
