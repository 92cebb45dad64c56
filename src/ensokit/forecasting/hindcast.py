"""Run a model through the past, showing it only what was public at each issue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import values_at
from ensokit.core.arrays import Floats, Ints, Seed
from ensokit.core.categories import ENSO
from ensokit.core.description import Description, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast, with_categories
from ensokit.core.leads import MAX_LEAD
from ensokit.core.series import SeriesLike
from ensokit.forecasting.choice import ModelLike, as_model
from ensokit.forecasting.observations import (
    LEAST_YEARS,
    SETTLED_YEARS,
    Delays,
    Observations,
    as_observations,
    is_nino_index,
)
from ensokit.forecasting.prediction import Prediction
from ensokit.forecasting.protocol import (
    HORIZON,
    Forecaster,
    Inputs,
    Model,
    Past,
    UsesRecentYears,
    public_at,
)
from ensokit.forecasting.splits import Fold, PastOnly, Split, refit
from ensokit.forecasting.start import from_nowcast
from ensokit.forecasting.widths import FROM_ERRORS, widths_after

LAST_LEAD = 17  # unless another is asked for
MOST_VALUES = 200_000_000

Predictions = dict[int, dict[int, Prediction]]  # by averaging, then by issue


def hindcast(
    model: ModelLike,
    observed: "SeriesLike | xr.Dataset",
    *,
    split: Split,
    inputs: Inputs | None = None,
    target: str | None = None,
    readings: Sequence[xr.DataArray] = (),
    delays: Delays | None = None,
    last_lead: int | None = None,
    averaging: int = 3,
    members: int = 0,
    seed: Seed = 0,
) -> xr.Dataset:
    """The forecasts that a model would have issued, refitted on the past alone.

    Parameters
    ----------
    model
        Any `Model`, the name of a built-in one, or a scikit-learn regressor.
    observed
        A monthly series, or a Dataset or DataFrame of predictors that includes the ``target``.
        Full values become anomalies from the base periods of the day.
    split
        `PastOnly`: the issues to forecast, and how often the model is refitted. `LeaveYearsOut`
        also learns from later years, which flatters; its forecasts are labelled cross-validated.
    inputs
        Other data for the model, such as ``{"plume": ek.load("plume")}``.
    target
        The series to forecast. By default Niño 3.4, or the only one.
    readings
        Other records of the target, by week, month or season. Recent months that the target lacks
        at an issue are estimated from them, and their errors widen the forecast.
    delays
        The time from the end of a month until it is public, by the name of a series or a reading.
        By default each is public by the 19th of the next month.
    last_lead
        The longest lead, which the model must reach. By default 17, or the model's last if earlier.
    averaging
        3 for seasons, 1 for months.
    members, seed
        How many trajectories to draw, and their seed.

    Returns
    -------
    xarray.Dataset
        A forecast on ``(issue, lead)``: ``mean`` and ``sd`` in the units of the target, any
        ``members``, and for a Niño index the ``probability`` of each phase.

    Examples
    --------
    >>> split = ek.PastOnly("1997-01", "1997-12")
    >>> forecast = ek.hindcast(ek.PeriodicAR(), ek.load("nino34"), split=split)
    >>> forecast["probability"].sel(issue="1997-07-01", lead=6).values.round(2)
    array([0.01, 0.11, 0.89])
    """
    observations = as_observations(observed, target, inputs, readings, delays)
    hindcasts = predict_all(as_model(model), observations, split)

    if averaging not in hindcasts:
        raise InputError(
            f"this model has no forecast with averaging={averaging}; use {max(hindcasts)}"
        )
    check_reach(hindcasts[averaging], last_lead, split)
    forecast = tabulate(hindcasts[averaging], observations, last_lead, members, seed)
    return labelled(forecast, provenance=split.provenance)


def predict(
    model: Model,
    observations: Observations,
    split: Split,
    issues: Ints,
) -> Predictions:
    """The model's predictions of seasons and any of months."""
    hindcasts: Predictions = {}
    from_estimates = []

    def run(forecaster: Forecaster, latest: Past, fold: Fold) -> None:
        widths: dict[tuple[int, ...], Floats] = {}  # renewed with the fit
        for issue in fold.test.tolist():
            past = latest.before(issue)
            last_months = Past(issue, past.values[-2:].copy(), past.names)  # safe from the model
            prediction = from_nowcast(model, forecaster)(past)
            if prediction is None:
                continue
            if past.nowcast.sources:
                from_estimates.append(issue)
            earlier = hindcasts.setdefault(prediction.averaging, {})
            if not prediction.has_widths:
                note(f"A model that gives a mean alone has {FROM_ERRORS}.")
                shape = prediction.averaging, prediction.first_lead
                key = *shape, prediction.mean.size
                if key not in widths:
                    widths[key] = widths_after(earlier, latest.before(issue), prediction)
                prediction = Prediction(prediction.mean, None, *shape, sd=widths[key])
            earlier[issue] = prediction
            if prediction.averaging == 1 and prediction.mean.size > 2:
                hindcasts.setdefault(3, {})[issue] = prediction.seasonal(last_months)

    each_fit(model, observations, split, issues, run)
    if from_estimates:
        when = months.describe(np.array(from_estimates))
        note(f"At the issues {when}, the newest months were estimated from other records.")
    return hindcasts


def predict_all(
    model: Model, observations: Observations, split: Split, issues: Ints | None = None
) -> Predictions:
    """`predict` at every issue of the split, with a note of those that cannot be forecast."""
    if not isinstance(split, Split):
        raise InputError("give split=ek.PastOnly(first), or ek.LeaveYearsOut(years)")
    issues = observations.possible_issues() if issues is None else issues
    hindcasts = predict(model, observations, split, issues)
    asked = split.months_asked(issues) if isinstance(split, PastOnly) else issues
    if not hindcasts:
        raise InputError(f"the model lacks its data at every issue from {months.describe(asked)}")
    missed = np.setdiff1d(asked, list(hindcasts[min(hindcasts)]))
    if missed.size:
        note(
            f"No forecast at {missed.size} of {asked.size} issues ({months.describe(missed)}): "
            f"each needs the model's newest data, and {LEAST_YEARS} years of the index before it."
        )
    return hindcasts


def check_reach(predictions: Mapping[int, Prediction], last_lead: int | None, split: Split) -> None:
    """Refuse a last lead beyond every prediction, or beyond the months that a fit did not see."""
    limit = MAX_LEAD if isinstance(split, PastOnly) else HORIZON - 1
    reach = min(max(p.leads[-1] for p in predictions.values()), limit)
    if last_lead is not None and last_lead > reach:
        raise InputError(f"the forecasts end at lead {reach}; say `last_lead={reach}` or less")


def tabulate(
    predictions: Mapping[int, Prediction],
    observations: Observations,
    last_lead: int | None = None,
    members: int = 0,
    seed: Seed = 0,
) -> xr.Dataset:
    """Predictions by issue as a forecast, from lead 0 to ``last_lead`` at most."""
    first = max(min(p.first_lead for p in predictions.values()), 0)
    reach = max(p.leads[-1] for p in predictions.values())
    leads = np.arange(first, min(reach, LAST_LEAD if last_lead is None else last_lead) + 1)
    if not leads.size:
        raise InputError(f"the forecasts start at lead {first}; say `last_lead={first}` or more")
    shape = len(predictions), leads.size
    most_members = MOST_VALUES // np.prod(shape)
    if not 0 <= members <= most_members:
        raise InputError(f"members must be between 0 and {most_members:,} here")
    mean, sd = np.empty((2, *shape))
    paths = np.empty((*shape, members))
    base_seed = int(np.random.default_rng(seed).integers(2**62))
    for row, (issue, one) in enumerate(predictions.items()):
        mean[row], sd[row] = values_at(np.array([one.mean, one.sd]), one.first_lead, leads)
        if members:
            # Seeded by issue, so that its members do not depend on which others are asked for.
            rng = np.random.default_rng([base_seed, issue % 2**32])
            paths[row] = values_at(one.sample(members, rng), one.first_lead, leads).T
    probability = ENSO.from_gaussian(mean, sd)
    for row, one in enumerate(predictions.values()):
        if one.members is not None:
            probability[row] = values_at(one.probabilities(ENSO).T, one.first_lead, leads).T
    cases = "issue", "lead"
    coords = {"issue": months.stamps(list(predictions)), "lead": leads}
    data = xr.Dataset({"mean": (cases, mean), "sd": (cases, sd)}, coords)
    if is_nino_index(observations.target):
        data = with_categories(data.assign(probability=((*cases, "category"), probability)), ENSO)
    if members:
        data["members"] = (*cases, "member"), paths
    labels = forecast_labels(observations.descriptions[0], one.averaging)
    return as_forecast(data, source="ensokit hindcast", **labels)


def forecast_labels(observed: Description, averaging: int) -> dict[str, str | int]:
    """What a forecast of these observations says of itself. Only ERSST's seasons are ONI, RONI."""
    index = observed.index
    if index and (observed.dataset or "").startswith("ERSST"):
        index = index.averaged(averaging)
    description = Description(
        quantity="standardised" if observed.quantity == "standardised" else "anomaly",
        averaging=averaging,
        units=observed.units,
        dataset=observed.dataset,
        provenance="past-only",
    )
    return description.attrs() | {"target_index": index.key if index else "unknown"}


def fitted_models(
    model: ModelLike,
    observed: "SeriesLike | xr.Dataset",
    *,
    split: Split,
    inputs: Inputs | None = None,
    target: str | None = None,
    readings: Sequence[xr.DataArray] = (),
    delays: Delays | None = None,
) -> dict[str, Forecaster]:
    """What ``model.fit`` returned at each fit of a `hindcast`, by the first issue that it serves.

    Parameters
    ----------
    model, observed, split, inputs, target, readings, delays
        As in `hindcast`.

    Examples
    --------
    >>> split = ek.PastOnly("2019-06", "2020-12")
    >>> list(ek.fitted_models(ek.PeriodicAR(), ek.load("nino34"), split=split))
    ['2019-06', '2020-01']
    """
    observations = as_observations(observed, target, inputs, readings, delays)
    fits = {}

    def keep(forecaster: Forecaster, latest: Past, fold: Fold) -> None:
        fits[months.label(fold.test[0])] = forecaster

    each_fit(as_model(model), observations, split, observations.possible_issues(), keep)
    return fits


def each_fit(
    model: Model,
    observations: Observations,
    split: Split,
    issues: Ints,
    use: Callable[[Forecaster, Past, Fold], None],
) -> None:
    """Call ``use(fitted model, what is public at the fold's last issue, fold)`` for each fold."""
    at_last_fit: Past | None = None

    def run(training: xr.DataArray, fold: Fold) -> None:
        nonlocal at_last_fit
        latest = observations.as_of(int(fold.test[-1]), training, at_last_fit)
        at_last_fit = replace(latest, inputs={}).before(fold.test[0])
        if isinstance(model, UsesRecentYears):
            at_last_fit = at_last_fit.last_years(max(model.years, SETTLED_YEARS))
        if isinstance(split, PastOnly):
            shown = latest.before(fold.test[0])
        else:
            shown = _other_years(observations, training, fold)
        forecaster = model.fit(shown)
        if not callable(forecaster):
            raise InputError("fit must return the function that forecasts, such as self.predict")
        use(forecaster, latest, fold)

    refit(split, issues, observations.table, run, last_lead=HORIZON)


def _other_years(observations: Observations, training: xr.DataArray, fold: Fold) -> Past:
    """The whole record, with a gap in every series and input where the fold hides them."""
    first, last = map(int, fold.hidden)
    inputs = {}
    for name, data in observations.inputs.items():
        # A season or a week that overlaps the gap ends at most two months after it.
        before, until = public_at(first, data), public_at(last + 3, data)
        inputs[name] = data.isel({dim: before[dim] | ~until[dim] for dim in before})
    seen = observations.time[~np.isnan(training.values[:, 0])]
    end = int(seen[-1]) + 1 if seen.size else first
    return replace(observations, table=training, inputs=inputs, readings={}).as_of(end)
