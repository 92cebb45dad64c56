import numpy as np
import xarray as xr

import ensokit as ek
from ensokit.core.description import describe
from ensokit.core.errors import collect_notes
from ensokit.indices.modes import MODES, sst_modes


def test_the_modes_of_ersst_follow_those_of_oras5(shared):
    (file,) = shared.glob("observed/gridded/ersstv5_*.nc")
    with collect_notes():
        modes = sst_modes(ek.open_grid(file))
    published = ek.load("oras5").sel(time=modes.time)
    for name in MODES:
        assert describe(modes[name]).quantity == "absolute"
        assert xr.corr(ek.anomalies(modes[name]), ek.anomalies(published[name])) > 0.88, name
    assert np.isfinite(modes.to_dataarray()).all()
