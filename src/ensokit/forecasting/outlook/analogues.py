"""The past years whose last twelve months were most like these, and what followed them."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.evolution.segments import decompose, project, segments
from ensokit.forecasting.protocol import Past

ANALOGUES = 5
MODES = 3
YEARS = 75  # searched


def analogues(past: Past, leads: Ints) -> xr.Dataset:
    """The nearest years in the space of the leading EOFs of twelve-month trajectories.

    ``analogue_issue`` is the month that plays the part of the issue, ``distance`` the root mean
    square difference between the two trajectories' projections, and ``analogue_path`` the
    seasonal index at each ``offset`` from that month, out to the last of ``leads``.
    """
    index = past.values[:, 0]
    end = int(np.flatnonzero(~np.isnan(index))[-1])
    late = index.size - 1 - end
    start_month = int(months.calendar_month(past.time[end] + 1))
    rows, starts = segments(index[: end + 1], int(past.time[0]), start_month)
    rows, starts = rows[-YEARS - 1 :], starts[-YEARS - 1 :]
    modes = decompose(rows[:-1], MODES)
    apart = (modes.pcs - project(rows[-1:], modes.mean, modes.eofs)) @ modes.eofs
    distance = np.sqrt((apart**2).mean(1))
    nearest = np.argsort(distance)[: min(ANALOGUES, np.isfinite(distance).sum())]
    issues = starts[nearest] + 12 + late
    offsets = np.arange(-12 - late, leads[-1] + 1)
    seasons = np.append(past.seasons, np.full(offsets.size, np.nan))
    return xr.Dataset(
        {
            "analogue_issue": ("analogue", months.stamps(issues)),
            "distance": ("analogue", distance[nearest]),
            "analogue_path": (
                ("analogue", "offset"),
                seasons[issues[:, None] + offsets - past.time[0]],
            ),
        },
        {"offset": offsets},
    )
