"""The past years whose last twelve months were most like these, and what followed them."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Ints
from ensokit.evolution.segments import decompose, project, segments
from ensokit.forecasting.protocol import Past
from ensokit.indices.definitions import CPC, Definition

ANALOGUES = 5
MODES = 3
YEARS = 75  # searched


def analogues(past: Past, leads: Ints, definition: Definition = CPC) -> xr.Dataset:
    """The nearest years in the space of the leading EOFs of twelve-month trajectories.

    ``analogue_issue`` is the month that plays the part of the issue, ``distance`` the root mean
    square difference between the two trajectories' projections, and ``analogue_path`` the
    seasonal index at each ``offset`` from that month, out to the last of ``leads``.
    """
    months_late = past.months_late[0]
    start_month = int(months.calendar_month(past.issue - months_late))
    years, starts = segments(past.values[:, 0], past.start, start_month)
    complete = starts + 12 + months_late <= past.issue
    years, starts = years[complete][-YEARS - 1 :], starts[complete][-YEARS - 1 :]
    modes = decompose(years[:-1], MODES)
    apart = (modes.pcs - project(years[-1:], modes.mean, modes.eofs)) @ modes.eofs
    distance = np.sqrt((apart**2).mean(1))
    nearest = np.argsort(distance)[: min(ANALOGUES, np.isfinite(distance).sum())]
    issues = starts[nearest] + 12 + months_late
    offsets = np.arange(-12 - months_late, leads[-1] + 1)
    seasons = definition.smoothed(past.values[:, 0])
    paths = values_at(seasons, past.start, issues[:, None] + offsets)
    variables = {
        "analogue_issue": ("analogue", months.stamps(issues)),
        "distance": ("analogue", distance[nearest]),
        "analogue_path": (("analogue", "offset"), paths),
    }
    return xr.Dataset(variables, {"offset": offsets})
