"""What happened in each case, and what climatology would have said."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from ensokit.core.alignment import at_months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.categories import ENSO, Categories
from ensokit.core.errors import note
from ensokit.core.series import first_month
from ensokit.core.words import counted

BASE_YEARS = 30
MIN_BASE_YEARS = 10
# Quartile categories are fixed ones on a scale that puts each case's quartiles at ±1.
QUARTILES = Categories(ENSO.names, (-1.0, 1.0), decimals=None)


@dataclass(frozen=True)
class Outcomes:
    """On ``(issue, lead)``: each case's category (-1 if unknown) and its climatology.

    ``categories`` apply to ``(value − origin) / unit``. ``years`` is how many of the 30 years
    before the issue year were observed.
    """

    categories: Categories
    codes: Ints
    climatology: Floats
    years: Ints
    origin: Floats
    unit: Floats

    def report(self, observed: Floats, used: Bools) -> None:
        """Note what the ``used`` cases owe to a short record or to rounding."""
        years, lacking = self.years[used], np.isnan(self.climatology[used][:, 0])
        if lacking.any():
            note(f"Under {MIN_BASE_YEARS} years of observations give no climatology, so no RPSS.")
        elif (years < BASE_YEARS).any():
            borrowed = (years < MIN_BASE_YEARS).sum()
            rest = f"; {borrowed} have under ten, and use the first 30 without their own year"
            note(
                f"{(years < BASE_YEARS).sum()} cases have fewer than {BASE_YEARS} earlier years "
                f"of observations for their climatology{rest if borrowed else ''}."
            )
        if ties := self.categories.ties(observed[used]):
            note(f"Values such as 0.45 were rounded away from zero, in {counted(ties, 'outcome')}.")


def outcomes(observed: xr.DataArray, issue: Ints, lead: Ints, categories: Categories) -> Outcomes:
    """Outcomes, and the target season's frequencies over the 30 years before the issue year."""
    first = first_month(observed)
    target = (issue[:, None] + lead)[..., None]
    yearly = 12 * np.arange(BASE_YEARS)
    january = 12 * (issue[:, None, None] // 12 - BASE_YEARS)
    history = at_months(observed, january + target % 12 + yearly)
    years = (~np.isnan(history)).sum(-1)
    # A case with too few earlier years takes the record's first 30, without its own target.
    short = years < MIN_BASE_YEARS
    earliest = first + (target[short] - first) % 12 + yearly
    borrowed = at_months(observed, earliest)
    history[short] = np.where(earliest == target[short], np.nan, borrowed)
    enough = (~np.isnan(history)).sum(-1) >= MIN_BASE_YEARS
    history[~enough] = np.nan
    origin, unit = np.zeros(years.shape), np.ones(years.shape)
    if categories == QUARTILES:
        low, high = np.full((2, *years.shape), np.nan)
        if enough.any():
            low[enough], high[enough] = np.nanquantile(history[enough], [0.25, 0.75], axis=-1)
        origin, unit = (low + high) / 2, np.where(high > low, (high - low) / 2, np.nan)

    def scaled(values: Floats) -> Floats:
        return np.round((values - origin[..., None]) / unit[..., None], 9)

    codes = categories.classify(scaled(at_months(observed, target)))[..., 0]
    return Outcomes(
        categories, codes, categories.from_members(scaled(history)), years, origin, unit
    )
