"""Results that earlier releases saved, in today's form."""

import numpy as np
import xarray as xr

from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import packed_bins, tested_span


def upgraded(data: xr.Dataset) -> xr.Dataset:
    """Release 0.2.0 kept every bin, and its odds knew nothing but ENSO."""
    if "binned" not in data:
        return data
    binned = data["binned"].values
    span = tested_span(binned[0].sum((1, 3, 4, 5)), data["test_year"].values)
    spans = np.tile(span, (data.sizes["place"], 1, 1))
    data = data.drop_vars("binned").merge(packed_bins(binned))
    data["tested_span"] = ("place", "lead", "end"), spans
    if "chance" not in data:
        return data
    nothing = 0 * data["beyond"]
    amounts = {f"amount_{side}": nothing + value for side, value in settings(data).amounts.items()}
    unknown = dict.fromkeys(["months_observed", "observed_part", "state_link"], nothing)
    alone = dict.fromkeys(["chance_enso", "chance_state"], data["chance"])
    return data.assign(amounts | unknown | alone)
