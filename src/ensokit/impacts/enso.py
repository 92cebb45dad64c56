"""The index as observed, and any forecast of it as a set of equally likely values."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.categories import Categories
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note, reading
from ensokit.core.forecasts import probabilities, single_forecast, stated_categories
from ensokit.core.options import observation_options
from ensokit.core.series import SeriesLike, as_series, trim
from ensokit.indices.anomalies import oni
from ensokit.indices.smoothness import stated_averaging
from ensokit.indices.sst import checked_sst
from ensokit.verification.harmonising import harmonised
from ensokit.verification.scores import normalised

LEVELS = (np.arange(25) + 0.5) / 25
LONGEST_GAP = 6  # months from the last observed season to one that is estimated
_GAUSSIAN = ndtri(LEVELS) / ndtri(LEVELS).std()  # so few quantiles would lack some variance


def seasonal_index(observed: SeriesLike) -> xr.DataArray:
    """A Niño index as three-month anomalies in °C."""
    with reading("the observations"), observation_options({}):
        index = checked_sst(trim(as_series(observed)))
        stated = describe(index)
        if index.ndim > 1 or not (stated.index and stated.index.has_phases):
            raise InputError("give one Niño index, such as ONI, and name it with `index='oni'`")
        return index if stated_averaging(index) == 3 else oni(index)


def of_index(forecast: xr.Dataset, observed: xr.DataArray) -> xr.Dataset:
    """The issues of one forecast that are of the observed index, in its seasons."""
    both = harmonised(
        {"the forecast": single_forecast(forecast)}, observed, "if_none", seasons=True
    )
    if both.caveat:
        note(both.caveat)
    seasons = both.forecasts["the forecast"]
    has_classes = "probability" in seasons and stated_categories(seasons)
    if has_classes or "members" in seasons or "sd" in seasons:
        return seasons
    problem = (
        "the forecast gives no distribution of the index; give chances of the phases, members, or "
        "a mean with its standard deviation (sd)"
    )
    if "sd" in forecast:
        problem = (
            "the forecast's sd is of single months, which does not tell that of a season; give "
            "members, or three-month means labelled as an index such as ONI"
        )
    raise InputError(problem, describe(forecast).source)


def as_issued(forecast: xr.Dataset | None, issue: str) -> xr.Dataset:
    """A forecast as it stood in the month ``issue``, which it must have."""
    if forecast is None:
        raise InputError("`issue=` cannot apply: there is no `forecast=` of the index")
    issues = months.ordinals(forecast["issue"].values)
    if months.ordinal(issue) not in issues:
        raise InputError(f"`issue={issue}`: the forecast has {months.describe(issues)}")
    return forecast.isel(issue=issues <= months.ordinal(issue))


def likely_values(forecast: xr.Dataset, observed: xr.DataArray, centres: Ints, lead: int) -> Floats:
    """Quantiles ``(season, level)`` of what was forecast at a lead; NaN where nothing was."""
    asked = forecast.reindex(issue=months.stamps(centres - lead), lead=[lead]).isel(lead=0)
    values = np.full((centres.size, LEVELS.size), np.nan)
    if "sd" in asked:
        values = asked["mean"].values[:, None] + asked["sd"].values[:, None] * _GAUSSIAN
    if "members" in asked:
        members = asked["members"].transpose("issue", "member").values
        for row in np.flatnonzero(~np.isnan(members).all(1)):
            values[row] = np.nanquantile(members[row], LEVELS)
    lacking = np.isnan(values).any(1)
    if lacking.any() and "probability" in asked and (categories := stated_categories(forecast)):
        chances = normalised(probabilities(asked, categories).values)
        fixed = asked["scheme"].values == "fixed"
        for row in np.flatnonzero(lacking & fixed & ~np.isnan(chances).any(1)):
            earlier = at_months(observed, centres[row] - 12 * np.arange(lead // 12 + 2, 200))
            values[row] = _from_chances(chances[row], categories, earlier[~np.isnan(earlier)])
    return values


def expected_index(forecast: xr.Dataset, observed: xr.DataArray, centre: int, issue: int) -> Floats:
    """The likely values of one season's index at an issue: as observed, or else as forecast.

    A season between the last observed one and the first forecast one lies on the line between them.
    """
    known = at_months(observed, np.arange(centre - LONGEST_GAP, min(centre, issue - 2) + 1))
    if centre + 1 < issue and not np.isnan(known[-1]):
        return np.full(LEVELS.size, known[-1])
    values: Floats = likely_values(forecast, observed, np.array([centre]), centre - issue)[0]
    if centre >= issue or not np.isnan(values).any() or np.isnan(known).all():
        return values
    position = np.flatnonzero(~np.isnan(known))[-1]
    since = LONGEST_GAP - position
    first = likely_values(forecast, observed, np.array([issue]), 0)[0]
    between: Floats = known[position] + (first - known[position]) * since / (since + issue - centre)
    return between


def _from_chances(chances: Floats, categories: Categories, earlier: Floats) -> Floats:
    """Within each class the index is spread as in earlier years, or else lies on its edge."""
    codes = categories.classify(earlier)
    edges = [categories.edges[0], *categories.edges]
    values, weights = [], []
    for code, chance in enumerate(chances):
        inner = edges[code + 1] if code < len(chances) - 1 and edges[code + 1] < 0 else edges[code]
        seen = earlier[codes == code] if code in codes else np.array([inner])
        values.append(seen)
        weights.append(np.full(seen.size, chance / seen.size))
    quantiles: Floats = np.quantile(
        np.concatenate(values), LEVELS, weights=np.concatenate(weights), method="inverted_cdf"
    )
    return quantiles
