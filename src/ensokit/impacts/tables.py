"""A result's arrays as tidy tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.categories import ENSO, STRENGTH
from ensokit.impacts.climate import TERCILES
from ensokit.impacts.field import with_total
from ensokit.impacts.places import ALL
from ensokit.impacts.settings import settings
from ensokit.impacts.track_record import unpacked_bins
from ensokit.verification.calibration import frequencies, roc_area
from ensokit.verification.intervals import DEFAULT, estimate

_RELATION = (
    "n", "correlation", "slope", "p_value", "significant", "correlation_low", "correlation_high",
    "slope_low", "slope_high", "effective_n", "left_out", "dry", "link", "rank_correlation",
    "earlier_months", "earlier_correlation", "earlier_p_value", "earlier_significant",
)  # fmt: skip
_SCORES = {"n": "cases", "rpss": "rpss", "low": "low", "high": "high", "rps": "rps"}
_PHASE_OF_STRENGTH = np.repeat(ENSO.names, [4, 1, 4])
_STEPS = "usual", "chance_enso", "chance_state", "chance"
RELIABILITY_BINS = 10
SIMILAR_EVENTS = 3


def relation(data: xr.Dataset) -> pd.DataFrame:
    return _tidy({name: data[name] for name in _RELATION if name in data}, "place", "season")


def by_phase(data: xr.Dataset) -> xr.Dataset:
    """The ``count`` and ``total`` of each strength, summed into phases."""
    phase = xr.DataArray(_PHASE_OF_STRENGTH, dims="strength", name="phase")
    return data[["count", "total"]].groupby(phase).sum().sel(phase=list(ENSO.names))


def composites(sums: xr.Dataset, dim: str) -> pd.DataFrame:
    """The years in each tercile by phase or strength, their mean, and its departure from all."""
    n = sums["count"].sum("tercile")
    mean = sums["total"] / n
    departure = mean - sums["total"].sum(dim) / n.sum(dim)
    columns = {**_by_label(sums["count"], "tercile"), "n": n, "mean": mean, "departure": departure}
    return _tidy(columns, "place", "season", dim)


def years(data: xr.Dataset) -> pd.DataFrame:
    columns = {name: data[name] for name in ("index", "value", "adjusted", "class")}
    table = _tidy(columns, "place", "season", "year").dropna(subset="value", ignore_index=True)
    strengths = STRENGTH.classify(table["index"])
    table.insert(4, "phase", _PHASE_OF_STRENGTH[strengths])
    table.insert(5, "strength", np.take(STRENGTH.names, strengths))
    return table.assign(tercile=np.take(TERCILES, table.pop("class")))


def odds(data: xr.Dataset) -> pd.DataFrame:
    """One row for each place and coming season that has odds."""
    if "chance" not in data:
        return pd.DataFrame(columns=["place", "season", "year", *TERCILES])
    lower, upper = _by_label(data["edge"], "side").values()
    low, median, high = _by_label(data["range"], "level").values()
    columns = {"year": data["coming_year"], **_by_label(data["chance"], "tercile")}
    columns |= {
        "lower_edge": lower,
        "upper_edge": upper,
        "low": low,
        "median": median,
        "high": high,
    }
    for side in settings(data).amounts:
        columns[f"{side}_amount"] = data[f"amount_{side}"]
        columns[f"{side}_chance"] = data[f"chance_{side}"]
        columns[f"{side}_usual"] = data[f"usual_{side}"]
    columns["index"] = data["coming_index"].mean("quantile")
    columns["beyond_record"] = data["beyond"]
    columns |= {name: data[name] for name in ("months_observed", "observed_part", "state_link")}
    for side in TERCILES[::2]:
        usual, enso, state, whole = (data[name].sel(tercile=side) for name in _STEPS)
        columns[f"{side}_from_enso"], columns[f"{side}_from_state"] = enso - usual, state - enso
        if "predictor" in data.dims:
            columns[f"{side}_from_predictors"] = whole - state
    table = _tidy(columns, "place", "season", "coming").drop(columns="coming")
    return table.dropna(subset="normal", ignore_index=True).astype({"months_observed": int})


def similar(data: xr.Dataset) -> pd.DataFrame:
    """The `years` whose index was nearest to that of each season's next event.

    Without a forecast they are the strongest El Niños. A neutral forecast has none.
    """
    chosen, table, parts = settings(data), years(data), []
    for season in chosen.seasons:
        expected, year = _next_event(data, season.name)
        own = table[(table["season"] == season.name) & (table["year"] < year)]
        own = own[own["phase"] == ENSO.names[ENSO.classify(np.array([expected]))[0]]]
        distance = (own["index"] - expected).abs()[own["phase"] != "neutral"]
        nearest = own.loc[distance.sort_values(kind="stable").index]
        parts.append(nearest.groupby("place", sort=False).head(SIMILAR_EVENTS))
    events: pd.DataFrame = pd.concat(parts)
    return events.sort_index(ignore_index=True)


def _next_event(data: xr.Dataset, season: str) -> tuple[float, float]:
    """The expected index and the year of the first coming season that is not neutral."""
    if "coming_index" not in data:
        return 10.0, np.inf
    expected = data["coming_index"].sel(season=season).values.mean(1)
    is_event = np.abs(expected) >= ENSO.edges[-1]
    first = is_event.argmax()
    year = data["coming_year"].sel(season=season).values[first]
    return (expected[first] if is_event.any() else 0.0), year


def coverage(data: xr.Dataset) -> pd.DataFrame:
    """How often the 90% ranges held the outcome, by lead and by the index's observed strength."""
    index = data["index"].sel(year=data["test_year"]).transpose("test_year", "season")
    strength = index.copy(data=np.take(STRENGTH.names, STRENGTH.classify(index.values)))
    columns = {"strength": strength, "n": data["range_cases"], "held": data["range_held"]}
    table = _tidy(columns, "lead", "test_year", "season").query("n > 0")
    order = pd.CategoricalDtype([ALL, *STRENGTH.names])
    table = pd.concat([table.assign(strength=ALL), table]).astype({"strength": order})
    groups = table.groupby(["lead", "strength"], observed=True)
    sums = groups.agg(years=("test_year", "nunique"), n=("n", "sum"), held=("held", "sum"))
    sums = sums.reset_index().astype({"strength": str, "n": int, "held": int})
    return sums.assign(coverage=sums["held"] / sums["n"])


def skill(data: xr.Dataset) -> pd.DataFrame:
    """All places together, then each. Climatology, whose RPSS is 0, is not repeated for each."""
    pooled = {name: data[f"pooled_{key}"].expand_dims(place=[ALL]) for name, key in _SCORES.items()}
    each = {name: data.drop_sel({"method": "climatology"})[key] for name, key in _SCORES.items()}
    parts = [_tidy(columns, "place", "tested", "method", "lead") for columns in (pooled, each)]
    table = pd.concat([part[part["n"] > 0] for part in parts], ignore_index=True)
    return table.rename(columns={"tested": "season"})


def reliability(data: xr.Dataset) -> pd.DataFrame:
    """How often the outer terciles came, by the chance that they were given; of all places."""
    binned = with_total(unpacked_bins(data).values)
    coarse = binned.reshape(*binned.shape[:-1], RELIABILITY_BINS, -1).sum(-1)
    counts, said, seen = coarse
    table = _of_sides(data, frequencies(counts, said, seen, DEFAULT), "bin")
    return table.assign(bin=table["bin"] / RELIABILITY_BINS, n=table["n"].astype(int))


def roc(data: xr.Dataset) -> pd.DataFrame:
    """The ROC area of the outer terciles, from chances in whole percentages; of all places."""
    counts, _, seen = with_total(unpacked_bins(data).values)
    area = estimate(lambda _, *sums: roc_area(*sums), counts.sum(-1), counts, seen)
    low, high = np.clip([area.low, area.high], 0, 1)
    n = counts.sum((0, -1)).astype(int)
    return _of_sides(data, {"n": n, "roc_area": area.value, "low": low, "high": high})


def _of_sides(data: xr.Dataset, columns: Mapping[str, np.ndarray], *more: str) -> pd.DataFrame:
    dims = ("tested", "lead", "method", "side")
    coords = {dim: data[dim] for dim in dims}
    arrays = {name: xr.DataArray(one, coords, (*dims, *more)) for name, one in columns.items()}
    table = _tidy(arrays, "tested", "method", "lead", "side", *more)
    table = table.rename(columns={"tested": "season", "side": "tercile"})
    return table[table["n"] > 0].reset_index(drop=True)


def _by_label(values: xr.DataArray, dim: str) -> dict[str, xr.DataArray]:
    return {label: values.sel({dim: label}, drop=True) for label in values[dim].values.tolist()}


def _tidy(columns: Mapping[str, xr.DataArray], *dims: str) -> pd.DataFrame:
    bare = {name: values.reset_coords(drop=True) for name, values in columns.items()}
    return xr.Dataset(bare).to_dataframe(list(dims)).reset_index()
