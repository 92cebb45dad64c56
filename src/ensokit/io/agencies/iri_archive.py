"""What CPC's and IRI's issued forecasts are forecasts of, whichever file they come from."""

import re
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.description import CELSIUS, Description, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import MEMBER_TYPES
from ensokit.core.lines import fit_line
from ensokit.io.tables.forecast_rows import probability_forecast, value_forecast

OBJECTIVE_SINCE = months.ordinal("2011-12")
_ROUNDING_OF_PERCENTILES = 0.02  # °C
RONI_SINCE = months.ordinal("2026-02")
_LARGEST_ANOMALY = 9
_SPELLINGS = {
    "AUS/ACCESS": "AUS-ACCESS",
    "CMCC-SPS4": "CMCC SPS4",
    "CPC CONSOLE": "CPC CONSOL",
    "CSI-IRI-MM": "CS-IRI-MM",
}


def official(rows: pd.DataFrame) -> xr.Dataset:
    """CPC's official probabilities: of ONI, and from February 2026 of RONI."""
    early = rows["target"] < rows["issue"]
    if early.any():
        issues = months.describe(rows["issue"][early])
        note(f"The official forecast of {issues} starts a season early; that season was left out.")
    rows = rows[~early]
    index = np.where(rows["issue"] < RONI_SINCE, "oni", "roni")
    return probability_forecast(rows.assign(target_index=index), provenance="issued")


def percentiles(rows: pd.DataFrame, levels: Mapping[str, float]) -> xr.Dataset:
    """CPC's percentiles of RONI as a Gaussian: ``value = mean + sd × Φ⁻¹(level)``.

    ``levels`` gives the fraction of each column of ``rows``.
    """
    scores = np.array([NormalDist().inv_cdf(level) for level in levels.values()])
    values = rows[list(levels)].to_numpy(float)
    line = fit_line(scores, values)
    misfit = values - line.intercept[:, None] - line.slope[:, None] * scores
    if not ((np.abs(misfit) < _ROUNDING_OF_PERCENTILES).all() and (line.slope > 0).all()):
        raise InputError("the percentiles are incomplete, or are not those of a Gaussian")
    cases = rows[["issue", "target"]].assign(
        mean=line.intercept, sd=line.slope, target_index="roni"
    )
    stated = Description(quantity="anomaly", averaging=3, units=CELSIUS, provenance="issued")
    return labelled(value_forecast(cases), stated)


def objective(rows: pd.DataFrame) -> xr.Dataset:
    """IRI's probabilities of ONI: objective from December 2011, judgment on quartiles before."""
    scheme = np.where(rows["issue"] < OBJECTIVE_SINCE, "quartile", "fixed")
    return probability_forecast(rows.assign(scheme=scheme), provenance="issued", target_index="oni")


def plume(rows: pd.DataFrame) -> xr.Dataset:
    """IRI's model plume: ``mean(model, issue, lead)`` in °C, with each model's ``model_type``."""
    spelt = {name: _usual_name(name) for name in rows["model"].unique()}
    renamed = sorted(" ".join(name.split()) for name in spelt if spelt[name] != name.strip())
    if renamed:
        note(f"Model names were merged with their usual spellings: {', '.join(renamed)}.")
    rows = rows.assign(model=rows["model"].map(spelt))
    rows = rows[rows["mean"] > -_LARGEST_ANOMALY]  # -999 and -9.99 stand for no forecast
    if (rows["mean"] >= _LARGEST_ANOMALY).any():
        raise InputError(f"{rows['mean'].max():g} is no Niño 3.4 anomaly in °C; check the units")
    # A model keeps its first type, so that no later issue changes what an earlier one held.
    stated = rows.sort_values("issue", kind="stable").groupby("model")["model_type"].first()
    types = {str(model): _model_type(str(model), kind) for model, kind in stated.items()}
    if others := [model for model, kind in types.items() if kind not in MEMBER_TYPES]:
        note(f"Not counted as members of the plume: {', '.join(others)}.")
    case = ["model", "issue", "target"]
    twice = rows.duplicated(case)
    if twice.any():
        issues = months.describe(rows["issue"][twice])
        note(f"A model is listed twice in the plume of {issues}; its forecasts were averaged.")
        rows = rows.groupby(case, as_index=False)[["mean"]].mean()
    data = value_forecast(
        rows[[*case, "mean"]],
        provenance="issued",
        target_index="oni",
        averaging=3,
        quantity="anomaly",
        units="degC",
    )
    return data.assign_coords(model_type=("model", [types[m] for m in data["model"].values]))


def _usual_name(name: str) -> str:
    """A model's usual name, without the remarks that follow it in fixed-width files."""
    name = re.split(r"\s{3,}", name.strip())[0]
    return _SPELLINGS.get(name, name)


def _model_type(model: str, stated: str) -> str:
    if "RELATIVE" in model.upper() or stated.lower() == "relative":
        return "relative"
    member = "CONSOL" not in model.upper() and stated.lower() in MEMBER_TYPES
    return stated.lower() if member else "consolidation"
