"""What a diagnosis finds and what a correction gains, in sentences."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import describe
from ensokit.core.words import listed
from ensokit.diagnosis.distance import ERROR_TERMS
from ensokit.diagnosis.methods import METHODS
from ensokit.verification.verdicts import Standing, judge, judge_each, with_interval


class Measure(NamedTuple):
    """How a measure of a portrait is named and written, and its two faults."""

    title: str
    unit: str
    form: str
    lower: str
    higher: str


# fmt: off
MEASURES = {
    "amplitude": Measure("Amplitude", "{units}", ".2f",
        "too weak an ENSO", "too strong an ENSO"),
    "skewness": Measure("Skewness", "", "z.2f",
        "a skewness too far towards La Niña", "a skewness too far towards El Niño"),
    "period": Measure("Period", "years", ".1f",
        "too short a period", "too long a period"),
    "locking": Measure("Seasonal locking", "NDJ/MAM", ".2f",
        "too weak a winter peak", "too strong a winter peak"),
    "barrier": Measure("Spring barrier", "correlation lost", "z.2f",
        "too weak a spring barrier", "too strong a spring barrier"),
    "el_nino_length": Measure("El Niño length", "months", ".0f",
        "El Niños that end too soon", "El Niños that last too long"),
    "la_nina_length": Measure("La Niña length", "months", ".0f",
        "La Niñas that end too soon", "La Niñas that last too long"),
    "multi_year": Measure("Multi-year La Niñas", "", ".0%",
        "too few multi-year La Niñas", "too many multi-year La Niñas"),
}
# fmt: on


def fidelity(
    data: xr.Dataset, ranking: pd.DataFrame, correlation: float, units: str
) -> dict[str, str]:
    """Sentences on a `Fidelity`, given the ``correlation`` of distance and error across models."""
    found = {
        "data": f"{data.attrs['kind'].capitalize()}s starting {data.attrs['issues']}, leads "
        f"{data.attrs['leads']}, against {data.attrs['observations']}.",
        "distance": _distance(ranking, units),
        "sampling": _sampling(ranking),
    }
    uneven = ranking[(ranking["emd_equal_years"] - ranking["emd"]).abs() > 0.05 * ranking["emd"]]
    if len(uneven):
        pairs = [f"{row.emd_equal_years:.2f} for {row.model}" for row in uneven.itertuples()]
        found["ensemble_size"] = (
            "Years with more members count for more; weighted equally, they give "
            f"{listed(pairs, 3)}."
        )
    if "mse" in ranking and ranking["unexplained"].notna().any():
        unexplained, amplitude, pattern = ranking[list(ERROR_TERMS)].mean()
        found["error"] = (
            f"The leading mode's {'mean error' if len(ranking) > 1 else 'error'} is "
            f"{unexplained + amplitude + pattern:.0%} of its variance: {unexplained:.0%} "
            f"unpredicted, {amplitude:.0%} wrong amplitude and {pattern:.0%} wrong shape."
        )
    if not np.isnan(correlation):
        found["relation"] = (
            f"Across the models, squared distance and MSE correlate at {correlation:.2f}."
        )
    return found


def portrait(table: pd.DataFrame, ranked: list[str], units: str) -> dict[str, str]:
    """Sentences on where the ``ranked`` models clearly differ from the observations."""
    clear = table[table["verdict"] != "unclear"]
    chance = " One measure in twenty would differ by chance." if len(clear) else ""
    if len(ranked) == 1:
        return {"faults": _faults(table, ranked[0], units) + chance}
    counts = clear.value_counts(["measure", "verdict"]).head(4).reset_index()
    common = [f"{_fault(row)} ({row['count']})" for _, row in counts.iterrows()]
    faults = f"The commonest faults of the {len(ranked)} models are {listed(common)}.{chance}"
    return {
        "faults": faults
        if common
        else "No model can be told apart from the observations in any measure.",
        "closest": _faults(table, ranked[0], units),
        "furthest": _faults(table, ranked[-1], units),
    }


def _fault(row: "pd.Series[Any]") -> str:
    measure = MEASURES[row["measure"]]
    return measure.higher if row["verdict"] == "higher" else measure.lower


def _faults(table: pd.DataFrame, model: str, units: str) -> str:
    own = table[table["model"] == model]
    untested = own["measure"][(own["low"] + own["observed_low"]).isna()]
    if len(untested) == len(own):
        return f"{model} and the observations each need 20 years of variation to be compared."
    faults = []
    for _, row in own[own["verdict"] != "unclear"].iterrows():
        measure = MEASURES[row["measure"]]
        value, observed = (format(row[side], measure.form) for side in ("value", "observed"))
        unit = measure.unit.format(units=units)
        faults.append(f"{_fault(row)} ({f'{value} {unit}'.strip()} against {observed})")
    text = f"{model} has {listed(faults, 8) or 'no clear fault in the standard measures'}."
    if len(untested):
        titles = [MEASURES[key].title for key in untested]
        text += f" Too few years or events to judge: {listed(titles, 8)}."
    return text


def lead_range(leads: Ints) -> str:
    """Leads as ``0-8``, or as ``0,3,6`` if they have gaps."""
    unbroken = leads.size > 1 and np.ptp(leads) == leads.size - 1
    return f"{leads[0]}-{leads[-1]}" if unbroken else ",".join(map(str, leads))


def _distance(ranking: pd.DataFrame, units: str) -> str:
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    distance = f"{best.emd:.2f} {units}".rstrip()
    if len(ranking) == 1:
        return f"{best.model} lies {distance} from the observed evolution (earth mover's distance)."
    return (
        f"{best.model} evolves most like the observations (earth mover's distance {distance}), "
        f"and {worst.model} least ({worst.emd:.2f})."
    )


def _sampling(ranking: pd.DataFrame) -> str:
    chance = f"Sampling alone would give about {ranking['sampling_emd'].median():.2f}"
    beyond, starts = ranking["beyond_sampling"], ranking["start_months"]
    if len(ranking) > 1:
        often = " in at least half of the start months" if starts.max() > 1 else ""
        count = (2 * beyond >= starts).sum()
        return f"{chance}; {count} of {len(ranking)} models are beyond its range{often}."
    if starts[0] > 1:
        return (
            f"{chance}; the model is beyond its range in {beyond[0]} of {starts[0]} start months."
        )
    return f"{chance}; the model is {'beyond' if beyond[0] else 'within'} its range."


def correction(data: xr.Dataset, gains: pd.DataFrame) -> dict[str, str]:
    """Sentences on a `Correction`, whose main table is ``gains``."""
    method, stated = data.attrs["method"], describe(data)
    first, last = months.ordinals(data["issue"].values[[0, -1]])
    mse = data["pooled_mse"].to_series()
    squared = {"": "", "°C": " °C²"}.get(stated.units_label, f" squared {stated.units_label}")
    whose = f"Over {len(gains)} models" if len(gains) > 1 else f"For {gains['model'][0]}"
    found = {
        "data": f"Issues {months.label(first)} to {months.label(last)}, {stated.provenance}: "
        f"{gains['n'].sum():,} cases against {data.attrs['observations']}. "
        f"Raw is the forecast {data.attrs['raw']}.",
        "gain": f"{whose}, {METHODS[method]} takes the MSE from {mse['raw']:.3f} to "
        f"{mse[method]:.3f}{squared}: {_verdict(data, 'raw')}.",
    }
    if method != "bias":
        found["baseline"] = (
            f"Mean-bias removal from the same training years gives {mse['bias']:.3f}: "
            f"{_verdict(data, 'bias')}."
        )
    if "correlation_map" in data and data["correlation_map"].notnull().any():
        both = data["correlation_map"].sel(correction=["raw", method])
        before, after = both.to_series().unstack("correction")[["raw", method]].dropna().mean()
        found["correlation"] = (
            f"Averaged over target months and leads, the correlation goes from {before:z.2f} to "
            f"{after:z.2f}; fitting out of sample tends to lower it where skill is low."
        )
    if len(gains) > 1:
        found["models"] = f"The MSE falls for {(gains['gain'] > 0).sum()} of {len(gains)} models."
        verdicts = judge_each(gains["low"], gains["high"], better="higher")
        for standing in (Standing.AHEAD, Standing.BEHIND):
            if names := listed(gains["model"][verdicts == standing], 3):
                found["models"] += (
                    f" The correction {standing.phrase} the raw forecast for {names}."
                )
    return found


def _verdict(data: xr.Dataset, against: str) -> str:
    pooled = data.sel(correction=data.attrs["method"], against=against)
    gain, low, high = (pooled[f"pooled_{key}"].item() for key in ("gain", "low", "high"))
    rival = "the raw forecast" if against == "raw" else "that"
    evidence = f"the gain is {with_interval(gain, low, high, 'z.3f')}"
    return f"the correction {judge(low, high, better='higher').phrase} {rival} ({evidence})"


def fit(fitted: xr.Dataset) -> str:
    """What a `FittedCorrection` is."""
    return (
        f"Correction by {METHODS[fitted.attrs['method']]} of {listed(fitted['model'])}, for starts "
        f"in {start_months(fitted)}; fitted on data to {fitted.attrs['trained_to']}."
    )


def start_months(fitted: xr.Dataset) -> str:
    return listed([months.MONTH_ABBREVIATIONS[k - 1] for k in fitted["start_month"].values], 12)
