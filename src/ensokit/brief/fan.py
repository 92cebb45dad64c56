"""The fan of an outlook as the coordinates of a small drawing, which needs no plotting library."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.brief.language import Language
from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.categories import round_decimal
from ensokit.outlook.events import WINDOW
from ensokit.outlook.result import Outlook

SEASONS_OBSERVED = 12
# The edges of the plotted area, in the units of the template's drawing.
LEFT, RIGHT, TOP, BOTTOM = 32, 335, 8, 160


@dataclass(frozen=True)
class Fan:
    """Lines and bands as SVG points, and each axis's labels by their position."""

    observed: list[str]  # a gap in the record breaks the line
    median: str
    half: str
    nine_tenths: str
    cold: float
    warm: float
    value_labels: dict[float, str]
    date_labels: dict[float, tuple[str, int]]


def fan(outlook: Outlook, language: Language) -> Fan:
    """The last year of the index, then the median and the 50% and 90% ranges of the next."""
    history = outlook.data["history"].dropna("time")[-SEASONS_OBSERVED:]
    past, observed = months.ordinals(history["time"].values), history.values
    coming, quantiles = _forecast(outlook)
    if coming[0] == past[-1] + 1:  # the fan opens from the newest season
        coming = np.r_[past[-1], coming]
        quantiles = np.vstack([np.full(quantiles.shape[1], observed[-1]), quantiles])
    thresholds = outlook.settings.definition.thresholds
    everything = np.r_[observed, quantiles.ravel(), thresholds]
    low, high = np.floor(everything.min() - 0.1), np.ceil(everything.max() + 0.1)

    def x(month: ArrayLike) -> Floats:
        return round_decimal(np.interp(np.asarray(month), [past[0], coming[-1]], [LEFT, RIGHT]))

    def y(value: ArrayLike) -> Floats:
        return round_decimal(np.interp(np.asarray(value), [low, high], [BOTTOM, TOP]))

    def line(time: ArrayLike, values: ArrayLike) -> str:
        return " ".join(f"{across},{up}" for across, up in zip(x(time), y(values), strict=True))

    def band(lower: Floats, upper: Floats) -> str:
        return f"{line(coming, lower)} {line(coming[::-1], upper[::-1])}"

    p5, p25, median, p75, p95 = quantiles.T
    quarters = [month for month in range(past[0], coming[-1] + 1) if month % 3 == 0]
    return Fan(
        observed=[line(run, observed[np.isin(past, run)]) for run in months.runs(past)],
        median=line(coming, median),
        half=band(p25, p75),
        nine_tenths=band(p5, p95),
        cold=float(y(thresholds[0])),
        warm=float(y(thresholds[1])),
        value_labels={
            float(y(value)): language.number(value, 0, signed=value != 0)
            for value in np.arange(low, high + 1)
        },
        date_labels={
            float(x(month)): (language.month_name(month, short=True), int(months.year(month)))
            for month in quarters
        },
    )


def _forecast(outlook: Outlook) -> tuple[Ints, Floats]:
    """The seasons' ordinals and their quantiles ``(season, level)``, from any that is under way."""
    quantiles = outlook.data["quantile"].isel(lead=slice(WINDOW))
    if "under_way" in outlook.data:
        quantiles = xr.concat([outlook.data["under_way"].expand_dims(lead=[-1]), quantiles], "lead")
    return outlook.issue + quantiles["lead"].values, quantiles.values
