"""From the plume's index, ONI, to the index that is to be forecast, ONI or RONI."""

from collections.abc import Callable

import numpy as np

from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.forecasting.models.plume_errors import LEADS, at_leads
from ensokit.forecasting.protocol import Past
from ensokit.indices.anomalies import RONI_FACTORS

Conversion = Callable[[Past, Ints, Floats], Floats]
LONGEST_GAP = 6  # months by which the observations may trail a forecast from the plume
_FACTORS = np.array(RONI_FACTORS)


def nino34(past: Past) -> Floats:
    """Monthly Niño 3.4 anomalies in °C on ``past.time``, whichever index is to be forecast."""
    index = past.attrs.get("index")
    if index not in ("nino34", "rnino34") or past.attrs.get("quantity") == "standardised":
        raise InputError(
            "the plume forecasts Niño 3.4 in °C; give that series, named nino34, "
            "or the relative index, named rnino34"
        )
    if index == "nino34":
        return past.values[:, 0]
    if "nino34" not in past.names:
        raise InputError("to turn the plume into RONI, give the series nino34 beside rnino34")
    return past.values[:, past.names.index("nino34")]


def oni(past: Past) -> Floats:
    """Three-month means of `nino34`, centred on ``past.time``."""
    seasons: Floats = at_leads(past, nino34(past), past.time, np.arange(-1, 2)).mean(1)
    return seasons


def delay(past: Past) -> int:
    """How many months late the observations are: 0 if both months before the issue are there."""
    seen = np.isfinite(past.values[:, 0] + nino34(past))
    pairs = np.flatnonzero(seen[1:] & seen[:-1])
    if not pairs.size:
        raise InputError("nino34 and the index to forecast share no two months in a row")
    return int(seen.size - 2 - pairs[-1])


def latest_months(past: Past, issues: Ints, late: int) -> tuple[Floats, Floats]:
    """Niño 3.4 ``(issue, 1)`` in the last month but one, and the last, if ``late`` months late."""
    observed = at_leads(past, nino34(past), issues, np.array([-2, -1]) - late)
    return observed[:, :1], observed[:, 1:]


def conversion(past: Past, late: int) -> Conversion:
    """A function from forecasts ``(issue, lead)`` of ONI to the index that ``past`` names.

    ``RONI = f(month) × (ONI − T)``, where T is the tropical mean anomaly that the two indices
    imply. At each lead T is regressed on its last month and its last two years, on the last
    Niño 3.4, and on ONI at the target and a season earlier, because the tropics lag the Pacific.
    """
    if past.attrs["index"] == "nino34":
        return lambda now, issues, forecasts: forecasts

    def predictors(now: Past, issues: Ints, forecasts: Floats) -> Floats:
        tropics = nino34(now) - now.values[:, 0] / _FACTORS[now.time % 12]
        recent = at_leads(now, tropics, issues, np.arange(-24, 0) - late)
        usual = np.nansum(recent, 1) / np.isfinite(recent).sum(1).clip(1)
        _, last = latest_months(now, issues, late)
        earlier = forecasts[:, (np.arange(LEADS.size) - 3).clip(0)]
        columns = recent[:, -1:], usual[:, None], last, forecasts, earlier, 1.0
        return np.stack(np.broadcast_arrays(*columns), -1)

    def factor(issues: Ints) -> Floats:
        return _FACTORS[(issues[:, None] + LEADS) % 12]

    observed = at_leads(past, oni(past), past.time)
    tropics = observed - at_leads(past, past.seasons, past.time) / factor(past.time)
    design = predictors(past, past.time, observed)
    known = np.isfinite(design.sum(-1) + tropics).all(1)
    if known.sum() < 60:
        raise InputError("to turn the plume into RONI, nino34 and rnino34 must share six years")
    slopes = np.linalg.pinv(design[known].swapaxes(0, 1), 1e-8) @ tropics[known].T[..., None]

    def convert(now: Past, issues: Ints, forecasts: Floats) -> Floats:
        expected = (predictors(now, issues, forecasts) * slopes[..., 0]).sum(-1)
        relative: Floats = factor(issues) * (forecasts - expected)
        return relative

    return convert
