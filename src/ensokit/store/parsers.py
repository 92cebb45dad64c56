"""Read a file as one sort of data set, and refuse it if it is another."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH
from ensokit.core.description import describe
from ensokit.core.errors import InputError, collect_notes, note
from ensokit.core.forecasts import as_forecast, probabilities, to_table
from ensokit.core.saving import checksum
from ensokit.io.agencies import iri_archive
from ensokit.io.files import kind
from ensokit.io.read import agency_forecast, read_forecast


def official(path: Path) -> xr.Dataset:
    """CPC's probabilities of the three phases, summed from the strengths if need be."""
    forecast = _forecast(path, "cpc", "cpc_strengths")
    if _categories(forecast) == STRENGTH.names:
        forecast = as_forecast(probabilities(forecast)).assign_attrs(forecast.attrs)
    _check(forecast, ENSO.names, first_lead=0, product="CPC's probabilities")
    return _as_issued(forecast, iri_archive.official)


def strengths(path: Path) -> xr.Dataset:
    """CPC's probabilities of the nine strengths."""
    forecast = _forecast(path, "cpc_strengths")
    _check(forecast, STRENGTH.names, first_lead=0, product="CPC's strengths")
    return _as_issued(forecast, iri_archive.official)


def percentiles(path: Path) -> xr.Dataset:
    """CPC's percentiles of RONI, as the mean and width of their Gaussian."""
    forecast = _forecast(path, "cpc_percentiles")
    if "sd" not in forecast or set(forecast["target_index"].values) != {"roni"}:
        raise InputError("this does not hold CPC's percentiles of RONI, or their mean and sd")
    return forecast


def objective(path: Path) -> xr.Dataset:
    """IRI's probabilities of the three phases."""
    forecast = _forecast(path, "iri")
    _check(forecast, ENSO.names, first_lead=1, product="IRI's probabilities")
    return _as_issued(forecast, iri_archive.objective)


def plume(path: Path) -> xr.Dataset:
    """IRI's plume of models."""
    forecast = _forecast(path)
    if "model_type" not in forecast.coords:
        raise InputError("this is not IRI's plume, which gives each model's name and type")
    _check(forecast, (), first_lead=1, product="IRI's plume")
    return forecast


def ensemble(path: Path, variable: str | None = None) -> xr.Dataset:
    from ensokit.io.ensembles import read_ensemble

    return read_ensemble(path, variable=variable)


def outcome(path: Path) -> xr.Dataset:
    from ensokit.io.outcomes import read_outcome

    return read_outcome(path).to_dataset()


def grid(path: Path, variable: str | None = None) -> xr.Dataset:
    from ensokit.io.netcdf.grids import open_grid

    return open_grid(path, variable=variable).to_dataset()


def _forecast(path: Path, *tables: str) -> xr.Dataset:
    """The forecast in a file; of a page, the first of ``tables`` that it has.

    `read_forecast` would note the issues that IRI has redrawn before it is known which are used.
    """
    if kind(path) in ("svg", "json"):
        return agency_forecast(path, {})
    if kind(path) != "html":
        return read_forecast(path)
    found, notes = _page(path, checksum(path))
    for message in notes:
        note(message)
    return next((found[name] for name in tables if name in found), xr.Dataset())


@lru_cache(maxsize=1)
def _page(path: Path, sha256: str) -> tuple[dict[str, xr.Dataset], list[str]]:
    """A page's tables and notes, kept by its checksum, since it is read as several data sets."""
    from ensokit.io.agencies.pages import page_contents

    with collect_notes() as notes:
        return page_contents(path), notes


def _categories(forecast: xr.Dataset) -> tuple[str, ...]:
    return tuple(forecast["category"].values) if "category" in forecast.dims else ()


def _check(
    forecast: xr.Dataset, categories: tuple[str, ...], *, first_lead: int, product: str
) -> None:
    """CPC's tables start with the season centred on the issue month, and IRI's after it."""
    if _categories(forecast) != categories:
        raise InputError(f"this does not hold {product}")
    if (forecast["lead"].values[0] > 0) != (first_lead > 0):
        raise InputError(f"its first season is not that of {product}")


def _as_issued(forecast: xr.Dataset, issue: Callable[[pd.DataFrame], xr.Dataset]) -> xr.Dataset:
    """A bare table of probabilities, with what the agency's are known to be forecasts of."""
    if describe(forecast).provenance == "issued" and "unknown" not in forecast["target_index"]:
        return forecast
    rows = to_table({"probability": forecast["probability"]}).drop(columns="lead")
    dates = {name: months.ordinals(rows[name]) for name in ("issue", "target")}
    return issue(rows.assign(**dates))
