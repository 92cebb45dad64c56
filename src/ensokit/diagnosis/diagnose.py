"""How realistic the ENSO evolution of hindcasts and of free-running simulations is."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.arrays import Floats, Ints, Seed
from ensokit.core.description import describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError, note
from ensokit.core.leads import Leads, lead_list
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, as_series, caption, first_month, select, trim
from ensokit.core.words import listed
from ensokit.diagnosis import wording
from ensokit.diagnosis.comparison import Comparison, Measures
from ensokit.diagnosis.fidelity import Fidelity
from ensokit.diagnosis.portrait import portrait
from ensokit.ensembles.drift import ensemble_anomalies
from ensokit.ensembles.members import (
    FEWEST_YEARS,
    MAX_LEADS,
    Ensemble,
    as_ensemble,
    as_index,
    by_model,
    checked_modes,
    could_be_sst,
    member_values,
)
from ensokit.ensembles.observations import (
    model_observations,
    needs_standardising,
    observed_anomalies,
    standardise,
)
from ensokit.evolution.segments import segments
from ensokit.indices.anomalies import anomalies

MAX_RESAMPLES = 10_000
# A model has a lead if this share of its forecasts do.
_USUALLY = 0.8


@keeps_notes
def diagnose(
    model: "Ensemble | SeriesLike",
    observed: SeriesLike,
    *,
    issues: Period | None = None,
    leads: Leads | None = None,
    rank: int | None = None,
    climatology_break: str | None = "known",
    resamples: int = 500,
    seed: Seed = 0,
) -> Fidelity:
    """Compare the trajectory EOFs of each model and start month with the observed ones.

    A hindcast is compared with the observations of its own years, after `ensemble_anomalies`.
    A free-running simulation is cut into segments, which are compared with those of the whole
    observed record. The measure is the `earth_movers_distance`, in the units of the index.
    A simulation's `Fidelity.portrait` adds the standard measures that say what is wrong.

    Parameters
    ----------
    model
        A monthly SST index: hindcasts on ``(issue, lead)`` or a simulation on ``time``, with any
        of ``model`` and ``member``.
    observed
        A series of the same index.
    issues
        The starts of the hindcasts or segments, as ``1991-06:2020-06``.
    leads
        As ``0-8``. Of a hindcast's, those that all models share are used. A simulation's are
        ``0-11`` by default.
    rank
        The number of EOFs that the covariances are cut to; by default two.
    climatology_break
        As for `ensemble_anomalies`; for hindcasts only.
    resamples, seed
        The draws of the years that give the distance of a perfect model.

    References
    ----------
    Tippett and L'Heureux (2020), Low-dimensional representations of Niño 3.4 evolution and the
    spring persistence barrier, equations 7 and 12.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> fidelity = ek.diagnose(sst, sst, resamples=100)
    >>> round(float(fidelity.emd.max()), 3)
    0.0
    """
    if not 100 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"`resamples={resamples}` must be from 100 to {MAX_RESAMPLES:,}")
    random = np.random.default_rng(seed)
    dims = getattr(model, "dims", ("time",))
    if isinstance(model, xr.Dataset) or "lead" in dims or "time" not in dims:
        ensemble = _on_shared_leads(as_ensemble(model, issues=issues, leads=leads))  # type: ignore[arg-type]
        rank = checked_modes("rank", rank, ensemble.sizes["lead"])
        return _hindcasts(
            ensemble, observed, climatology_break, Comparison(rank, resamples, random)
        )
    if climatology_break != "known":
        raise InputError("`climatology_break=` is for hindcasts, and this is a simulation")
    lead = np.array(lead_list("0-11" if leads is None else leads))
    comparison = Comparison(checked_modes("rank", rank, lead.size), resamples, random)
    return _simulations(as_index(as_series(model)), observed, issues, lead, comparison)


def _on_shared_leads(ensemble: xr.Dataset) -> xr.Dataset:
    present = ~np.isnan(member_values(ensemble)).all(-1)
    forecasts = present.any(-1).sum(-1)
    usual = present.sum(1) >= _USUALLY * forecasts[:, None]
    shared = usual[forecasts >= min(FEWEST_YEARS, forecasts.max())].all(0)
    if not 1 <= shared.sum() <= MAX_LEADS:
        raise InputError(f"the models must share from 1 to {MAX_LEADS} leads; choose with `leads=`")
    if shared.all():
        return ensemble
    leads = wording.lead_range(ensemble["lead"].values[shared])
    note(f"Only the leads that all models share are used, {leads}.")
    return ensemble.isel(lead=shared)


def _hindcasts(
    ensemble: xr.Dataset,
    observed: SeriesLike,
    climatology_break: str | None,
    comparison: Comparison,
) -> Fidelity:
    series = observed_anomalies(ensemble, observed)
    truth = at_targets(series, ensemble).values
    seen = ~np.isnan(truth).any(-1)
    if not seen.any():
        raise InputError(f"no forecast's months lie wholly inside {caption(series)}")
    issues = months.ordinals(ensemble["issue"].values)
    if not seen.all():
        note(f"Not yet wholly observed, and left out: issues {months.describe(issues[~seen])}.")
        ensemble, truth, issues = ensemble.isel(issue=seen), truth[seen], issues[seen]
    if ensemble.sizes.get("member", 1) == 1:
        note("There are no members, so the distance is that of the forecasts as given.")
    ensemble = ensemble_anomalies(ensemble, observed=series, climatology_break=climatology_break)
    members, start_months = member_values(ensemble), months.calendar_month(issues)
    measures = {}
    for month in np.unique(start_months):
        chosen = start_months == month
        measures[month] = comparison.of_hindcasts(members[:, chosen], truth[chosen], month)
    data = _by_start_month(measures, ensemble["model"].values, ensemble["lead"].values)
    return _result(data, "hindcast", ensemble, series, issues)


def _simulations(
    runs: xr.DataArray,
    observed: SeriesLike,
    issues: Period | None,
    lead: Ints,
    comparison: Comparison,
) -> Fidelity:
    if lead[0] < 0 or lead[-1] >= MAX_LEADS:
        raise InputError(f"a simulation's segments take leads from 0 to {MAX_LEADS - 1}")
    runs = monthly_unless_stated(runs)
    series = anomalies(model_observations(runs, observed))
    if needs_standardising(runs, series):
        series = standardise(series, months.ordinals(series["time"].values))
    runs = by_model(anomalies(runs), ("member", "time"))
    time = months.ordinals(trim(select(runs, issues))["time"].values)

    def cut(record: xr.DataArray, month: int) -> tuple[Floats, Ints]:
        rows, starts = segments(record.values, first_month(record), month, lead[-1] + 1)
        return rows[..., lead], starts

    measures = {}
    for month in range(1, 13):
        truth, _ = cut(series, month)
        rows, starts = cut(runs, month)
        rows = rows[..., np.isin(starts, time), :]
        if min(rows[0].size // lead.size, len(truth)) < FEWEST_YEARS:
            raise InputError(f"the simulation and the observations need {FEWEST_YEARS + 1} years")
        measures[month] = comparison.of_segments(
            rows.reshape(len(rows), -1, lead.size), truth, month
        )
    data = _by_start_month(measures, runs["model"].values, lead)
    fidelity = _result(data, "simulation", runs, series, time)
    if not could_be_sst(series):
        return fidelity
    compared = trim(select(runs, issues)).isel(model=runs["model"].isin(fidelity.model))
    return fidelity.with_tables({"portrait": portrait(compared, by_model(series, ("time",)))})


def _by_start_month(measures: dict[int, Measures], models: np.ndarray, lead: Ints) -> xr.Dataset:
    dims = ("model", "start_month", "mode", "lead")
    found = {}
    for name in next(iter(measures.values())):
        values = np.stack([month[name] for month in measures.values()], 1)
        found[name] = xr.Variable(dims[: values.ndim], values)
    sources = [source for source in ("observed", "members", "mean") if f"{source}_eof" in found]
    for name in ("eof", "variance_fraction"):
        parts = [found.pop(f"{source}_{name}") for source in sources]
        found[name] = xr.Variable(("source", *parts[0].dims), np.stack(parts))
    coords = {"model": models, "start_month": list(measures), "lead": lead, "source": sources}
    return xr.Dataset(found, coords | {"mode": 1 + np.arange(found["eof"].sizes["mode"])})


def _result(
    data: xr.Dataset, kind: str, model: Ensemble, series: xr.DataArray, issues: Ints
) -> Fidelity:
    """The models and start months that have enough years."""
    enough = data["n"] >= FEWEST_YEARS
    if not enough.any():
        raise InputError(
            f"no model has {FEWEST_YEARS} years of one start month with observations; "
            "give a longer hindcast, or widen `issues=`"
        )
    short = data["model"][~enough.all("start_month")]
    if short.size:
        note(f"Start months with under {FEWEST_YEARS} years are left out: {listed(short)}.")
    data = data.where(enough).assign(n=data["n"].where(enough, 0).astype(np.int64))
    data = data.isel(model=enough.any("start_month"), start_month=enough.any("model"))
    data = data.assign_attrs(
        kind=kind,
        issues=f"{months.label(issues[0])} to {months.label(issues[-1])}",
        leads=wording.lead_range(data["lead"].values),
        observations=caption(series),
    )
    seen = describe(series)
    return Fidelity(
        labelled(data, source=describe(model).source, units=seen.units, quantity=seen.quantity)
    )
