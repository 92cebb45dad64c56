"""Run a model through the past, showing it only what was public at each issue."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints, Seed
from ensokit.core.categories import ENSO
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import as_forecast
from ensokit.core.leads import MAX_LEAD
from ensokit.core.series import SEASONAL_INDEX, SeriesLike
from ensokit.forecasting.protocol import Inputs, Model, Prediction
from ensokit.forecasting.record import Record, as_record
from ensokit.forecasting.splits import Fold, PastOnly, refit

LEAST_YEARS = 10  # of observations before the first issue
MOST_VALUES = 200_000_000

Predictions = dict[int, dict[int, Prediction]]  # by averaging, then by issue


def hindcast(
    model: Model,
    observed: "SeriesLike | xr.Dataset",
    *,
    split: PastOnly,
    inputs: Inputs | None = None,
    target: str | None = None,
    last_lead: int = 17,
    averaging: int = 3,
    members: int = 0,
    seed: Seed = 0,
) -> xr.Dataset:
    """The forecasts that ``model`` would have issued, refitted on the past alone.

    ``observed`` is a monthly series, or a Dataset or DataFrame of predictors that includes the
    ``target``, by default Niño 3.4. Full values become anomalies from the base periods of the
    day. ``inputs`` are other data for the model, such as ``{"plume": ek.load("plume")}``.

    The result is a forecast on ``(issue, lead)`` of seasons, or with ``averaging=1`` of months:
    ``mean`` and ``sd`` in the units of the target, the ``probability`` of each ENSO phase, and
    as many trajectories as ``members`` asks for.
    """
    record = as_record(observed, target, inputs)
    made = predict_all(model, record, split)
    if averaging not in made:
        raise InputError(f"this model has no forecast with averaging={averaging}; use {max(made)}")
    return tabulate(made[averaging], record, last_lead=last_lead, members=members, seed=seed)


def possible_issues(record: Record) -> Ints:
    """Issues from the first with `LEAST_YEARS` of the index behind it, to the newest.

    The newest follows the last observation, unless an input holds a later forecast.
    """
    seen = record.time[~np.isnan(record.observed.values[:, 0])]
    if seen.size < 12 * LEAST_YEARS:
        raise InputError(
            f"{seen.size} months of the index are too few to fit a forecast model; "
            f"give {LEAST_YEARS} years or more"
        )
    others = [data["issue"].values.max() for data in record.inputs.values() if "issue" in data.dims]
    newest = max([seen[-1] + 1, *map(months.ordinal, others)])
    return np.arange(seen[12 * LEAST_YEARS - 1] + 1, newest + 1)


def predict(model: Model, record: Record, split: PastOnly, issues: Ints) -> Predictions:
    """The model's predictions of seasons and, if it makes them, of months."""
    made: Predictions = {}

    def run(training: xr.DataArray, fold: Fold) -> None:
        latest = record.as_of(int(fold.test[-1]), training)
        forecaster = model.fit(latest.before(fold.test[0]))
        for issue in fold.test.tolist():
            if (prediction := forecaster(latest.before(issue))) is None:
                continue
            if not isinstance(prediction, Prediction):
                raise InputError("a fitted model must return an ek.Prediction, or None")
            made.setdefault(prediction.averaging, {})[issue] = prediction
            if prediction.averaging == 1 and prediction.mean.size > 2:
                made.setdefault(3, {})[issue] = prediction.seasonal(
                    replace(latest, inputs={}).before(issue)
                )

    refit(split, issues, record.observed, run, last_lead=0)
    return made


def predict_all(model: Model, record: Record, split: PastOnly) -> Predictions:
    """`predict` at every issue of the split, with a note of those that cannot be forecast."""
    if not isinstance(split, PastOnly):
        raise InputError("a hindcast learns from the past only; give split=ek.PastOnly(first)")
    issues = possible_issues(record)
    made = predict(model, record, split, issues)
    first, last = months.span(f"{split.first}:{split.last or ''}")
    asked = np.arange(
        issues[0] if first is None else first, (issues[-1] if last is None else last) + 1
    )
    if not made:
        raise InputError(f"the model lacks its data at every issue from {months.describe(asked)}")
    if (missed := np.setdiff1d(asked, list(made[min(made)]))).size:
        note(
            f"No forecast at {missed.size} of {asked.size} issues ({months.describe(missed)}): "
            f"each needs the model's newest data, and {LEAST_YEARS} years of the index before it."
        )
    return made


def tabulate(
    predictions: Mapping[int, Prediction],
    record: Record,
    *,
    last_lead: int,
    members: int = 0,
    seed: Seed = 0,
) -> xr.Dataset:
    """Predictions by issue as a forecast, from lead 0 to ``last_lead`` at most."""
    first = max(min(p.first_lead for p in predictions.values()), 0)
    last = min(max(p.leads[-1] for p in predictions.values()), last_lead, MAX_LEAD)
    shape = len(predictions), last - first + 1
    if last < first:
        raise InputError(f"the model starts at lead {first}; ask for a later last lead")
    if not 0 <= members * np.prod(shape) <= MOST_VALUES:
        raise InputError(f"members must be between 0 and {MOST_VALUES // np.prod(shape):,} here")
    mean, sd = np.full((2, *shape), np.nan)
    paths = np.full((*shape, members), np.nan)
    counted = {}
    base = int(np.random.default_rng(seed).integers(2**62))
    for row, (issue, prediction) in enumerate(predictions.items()):
        kept = (prediction.leads >= first) & (prediction.leads <= last)
        columns = prediction.leads[kept] - first
        mean[row, columns], sd[row, columns] = prediction.mean[kept], prediction.sd[kept]
        if members:
            # Seeded by issue, so that its members do not depend on which others are asked for.
            rng = np.random.default_rng([base, issue % 2**32])
            paths[row, columns] = prediction.sample(members, rng).T[kept]
        if prediction.members is not None:
            counted[row] = columns, prediction.probabilities(ENSO)[kept]
    probability = ENSO.from_gaussian(mean, sd)
    for row, (columns, shares) in counted.items():
        probability[row, columns] = shares
    dims = "issue", "lead"
    data = xr.Dataset(
        {"mean": (dims, mean), "sd": (dims, sd), "probability": ((*dims, "category"), probability)},
        {
            "issue": months.stamps(list(predictions)),
            "lead": np.arange(first, last + 1),
            "category": list(ENSO.names),
        },
    )
    if not record.has_phases:
        data = data.drop_dims("category")
    if members:
        data["members"] = (*dims, "member"), paths
    return as_forecast(data, **description(record, next(iter(predictions.values())).averaging))


def description(record: Record, averaging: int) -> dict[str, str | int]:
    """What a forecast from this record says of itself. Only seasons of ERSST are ONI or RONI."""
    attrs = record.attrs[0]
    index = attrs.get("index", "unknown")
    official = averaging == 3 and attrs.get("dataset", "").startswith("ERSST")
    return {
        "target_index": SEASONAL_INDEX.get(index, index) if official else index,
        "averaging": averaging,
        "quantity": "standardised" if attrs.get("quantity") == "standardised" else "anomaly",
        "provenance": PastOnly.provenance,
        "source": "ensokit hindcast",
        **{key: attrs[key] for key in ("units", "dataset") if key in attrs},
    }
