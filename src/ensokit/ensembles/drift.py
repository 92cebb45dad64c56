"""Anomalies of hindcasts by start month and lead."""

import re

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.arrays import Ints
from ensokit.core.description import describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast
from ensokit.core.series import SeriesLike, select
from ensokit.core.words import listed
from ensokit.ensembles.members import (
    Ensemble,
    ensemble_mean,
    is_standardised,
    model_name,
    on_one_base,
    shifted,
)
from ensokit.ensembles.observations import observed_anomalies
from ensokit.ensembles.starts import (
    FEWEST_FOR_CLIMATOLOGY,
    Starts,
    borrows_climatology,
    climatologies,
    in_period,
    note_borrowing,
)

# These models start from the CFSR reanalysis, whose tropical Pacific warms abruptly in 1999.
_CFSR_MODELS = re.compile("cfsv2|ccsm4|cesm1", re.IGNORECASE)
_CFSR_BREAK = months.ordinal("1999-01")
_NEVER = 2**31 - 1


def ensemble_anomalies(
    forecast: Ensemble,
    *,
    observed: "SeriesLike | None" = None,
    base: str | None = None,
    climatology_break: str | None = "known",
) -> xr.Dataset:
    """A hindcast minus each model's mean for that start month and lead, which removes its drift.

    Years count alike, whatever their number of members.

    Parameters
    ----------
    forecast
        Monthly means or members on ``(issue, lead)``, in any units. Other dimensions are
        carried along.
    observed
        Make the anomalies' mean that of the observed anomalies on the same cases, instead of
        zero, so that both share one base period.
    base
        The issues that make the climatology, such as ``1991:2020``; by default all.
    climatology_break
        The first issue of a second climatology. ``known`` is January 1999 for CFSv2, CCSM4 and
        CESM1, unless they say that they hold anomalies; None is never.

    Examples
    --------
    >>> labels = {"issue": ["2001-06", "2002-06", "2003-06"], "lead": [0]}
    >>> hindcast = xr.DataArray([[26.0], [27.0], [28.0]], labels)
    >>> ek.ensemble_anomalies(hindcast)["mean"].values.ravel()
    array([-1.,  0.,  1.])
    """
    forecast = on_one_base(as_forecast(forecast))
    forecast = monthly_unless_stated(forecast)
    series = None if observed is None else observed_anomalies(forecast, observed)
    used = _base_issues(forecast, base)
    starts, means = Starts.of(forecast), ensemble_mean(forecast)
    departure = means.values
    if series is not None:
        departure = departure - at_targets(series, forecast).values
    departure = np.where(np.isin(starts.issues, used)[..., None], starts.spread(departure), np.nan)
    later = starts.after(breaks(forecast, climatology_break))
    drift = means.copy(data=starts.gather(in_period(climatologies(departure, later), later)))
    borrows = borrows_climatology(np.asarray(~np.isnan(departure).all(-1)), later)
    note_borrowing(starts, borrows & ~np.isnan(starts.spread(means.values)).all(-1))
    anomalies = less_drift(forecast, drift, series)
    if series is not None:
        return anomalies
    return labelled(anomalies, base_period=f"{months.year(used[0])}-{months.year(used[-1])}")


def less_drift(
    forecast: xr.Dataset, drift: xr.DataArray, observed: xr.DataArray | None
) -> xr.Dataset:
    """The anomalies that are left, on the base of the ``observed`` ones if they made the drift."""
    if drift.isnull().all():
        raise InputError(
            f"a climatology takes {FEWEST_FOR_CLIMATOLOGY} years of one start month to learn from"
            f"{'' if observed is None else ', with observations'}; give a longer hindcast"
        )
    lost = np.count_nonzero(np.isnan(drift.values) & ~np.isnan(ensemble_mean(forecast).values))
    if lost:
        note(f"{lost:,} forecasts have too few years for a climatology, and are left out.")
    anomalies = labelled(
        shifted(forecast, -drift),
        quantity="standardised" if is_standardised(forecast) else "anomaly",
    )
    if observed is None:
        return anomalies
    seen = describe(observed)
    return labelled(
        anomalies,
        units=seen.units or describe(forecast).units,
        base_period=seen.base_period or "that of the observations",
    )


def breaks(forecast: xr.Dataset, climatology_break: str | None) -> Ints:
    """The ordinal of the issue at which each model's second climatology begins.

    The result has the dimensions of the `ensemble_mean` that precede issue and lead.
    """
    models = ensemble_mean(forecast).isel(issue=0, lead=0)
    if climatology_break is None or str(climatology_break).lower() == "none":
        return np.full(models.shape, _NEVER)
    if climatology_break != "known":
        return np.full(models.shape, months.first_month(climatology_break))
    names = forecast["model"].values if "model" in models.dims else [model_name(forecast)]
    issues = months.ordinals(forecast["issue"].values)
    known = [name for name in names if _CFSR_MODELS.search(str(name))]
    spans_break = issues[0] < _CFSR_BREAK <= issues[-1]
    if not (known and spans_break) or describe(forecast).quantity == "anomaly":
        return np.full(models.shape, _NEVER)
    note(f"Two climatologies, split at the January 1999 start: {listed(known)}.")
    if "model" not in models.dims:
        return np.full(models.shape, _CFSR_BREAK)
    return np.where(models["model"].isin(known).broadcast_like(models), _CFSR_BREAK, _NEVER)


def _base_issues(forecast: xr.Dataset, base: str | None) -> Ints:
    used = months.ordinals(select(forecast["issue"], base, "issue").values)
    for asked, found in zip(months.span(base), used[[0, -1]], strict=True):
        if asked is not None and abs(asked - found) >= 12:
            raise InputError(
                f"the base period {base} reaches beyond the hindcast, whose starts in it run from "
                f"{months.label(used[0])} to {months.label(used[-1])}; choose one inside it"
            )
    return used
