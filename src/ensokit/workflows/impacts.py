"""What ENSO means for an outcome, from the best data at hand, as ``ensokit impacts`` gives it."""

from pathlib import Path
from typing import Unpack

import xarray as xr

from ensokit.core import months
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes, note, reading
from ensokit.core.indices import INDICES, index_called
from ensokit.core.options import InputOptions, ReadOptions, file_options, observation_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import last_month
from ensokit.forecasting.hindcast import hindcast
from ensokit.forecasting.models.multivariate import Multivariate
from ensokit.forecasting.splits import PastOnly
from ensokit.grids.coordinates import at_point
from ensokit.grids.weights import crop
from ensokit.impacts.analysis import enso_impacts
from ensokit.impacts.enso import seasonal_index
from ensokit.impacts.places import is_grid
from ensokit.impacts.result import Impacts
from ensokit.io.declarations import refuse_options
from ensokit.io.files import FilePath
from ensokit.io.outcomes import at_place, read_outcome
from ensokit.outlook.result import Outlook
from ensokit.store import manifest
from ensokit.store.cache import cached
from ensokit.workflows import inputs
from ensokit.workflows.forecast_data import forecast_data
from ensokit.workflows.outlook import best_outlook

FIRST_HINDCAST = "1970-01"
REFIT_EVERY = 60  # months; fitting is most of a hindcast's time, and adds little between


@keeps_notes
def run_impacts(
    outcome: FilePath,
    *,
    season: str | None = None,
    enso_season: str | None = None,
    place: str | None = None,
    at: str | None = None,
    region: str | None = None,
    obs: FilePath | None = None,
    forecast: FilePath | Outlook | None = None,
    issue: str | None = None,
    period: str | None = None,
    test_years: str | None = None,
    leads: str | None = None,
    detrend: bool = True,
    statistic: str | None = None,
    below: float | None = None,
    above: float | None = None,
    event: str | None = None,
    probability: float | None = None,
    return_period: float | None = None,
    issue_months: str | None = None,
    cost_loss: float | None = None,
    **options: Unpack[InputOptions],
) -> Impacts:
    """What ``ensokit impacts`` gives: the `enso_impacts` of a file or of stored data.

    Parameters
    ----------
    outcome
        A file for `read_outcome`, the stored grid ``rain`` or ``temperature``, or the built-in
        ``australia_rain``.
    place, at, region
        One place by its name; or of a grid, the cell at ``17.8S,31.0E`` or a box such as
        ``35S:10S,10E:40E``.
    obs
        A file or data set of a Niño index. By default ONI, or the index of ``forecast``.
    forecast
        A file or data set of forecasts of the index, such as ``cpc``; or an `Outlook`, by default
        `best_outlook`, whose track record comes from the `Multivariate` model's hindcast.
    issue
        The month of the forecast, as ``2015-09``. By default the newest.
    season, enso_season, period, test_years, leads, detrend, statistic, below, above
        As for `enso_impacts`.
    event, probability, return_period, issue_months, cost_loss
        A trigger, as for `enso_impacts`.
    **options
        What the outcome's file does not say, such as ``variable="Maize"`` or ``missing=0``; and,
        with ``obs_``, what ``obs`` does not.

    Examples
    --------
    >>> found = ek.run_impacts("australia_rain", place="Victoria", season="ASO", issue="2015-06")
    >>> found.tables()["odds"]["year"].tolist()
    [2015, 2016]
    """
    values = _outcome(outcome, place, at, region, file_options(options))
    newest = _given_forecast(forecast, issue)
    aim = None if newest is None else index_called(newest["target_index"].values[-1])
    usual = "roni" if aim and aim.relative else "oni"
    with observation_options(options) as read:
        observed = inputs.series(obs or usual, **read)
    observed = seasonal_index(observed)
    if forecast is None:
        newest = _own_outlook(observed, issue)
    is_own = forecast is None or isinstance(forecast, Outlook)
    earlier = _hindcast(_key(observed)) if is_own and newest is not None else newest
    with reading(describe(values).source):
        return enso_impacts(
            values,
            observed,
            season=season,
            enso_season=enso_season,
            forecast=newest,
            past_forecasts=earlier,
            period=period,
            test_years=test_years,
            leads=leads,
            detrend=detrend,
            statistic=statistic,
            below=below,
            above=above,
            event=event,
            probability=probability,
            return_period=return_period,
            issue_months=issue_months,
            cost_loss=cost_loss,
        )


def _outcome(
    spec: FilePath, place: str | None, at: str | None, region: str | None, options: ReadOptions
) -> xr.DataArray:
    stored = inputs.outcome(spec)
    if stored is None:
        values = read_outcome(spec, place=place, **options)
    else:
        name = place or options.pop("variable", None)
        refuse_options(options, list(options), "stored data say what they are")
        values = stored if name is None else at_place(stored, name)
    with reading(spec):
        if at is not None and region is not None:
            raise InputError("give a point with `at=` or a box with `region=`, not both")
        if (at or region) and not is_grid(values):
            raise InputError("`at=` and `region=` are for a grid; name a place with `place=`")
        if at is not None:
            return at_point(values, at)
        return values if region is None else crop(values, region)


def _given_forecast(spec: FilePath | Outlook | None, issue: str | None) -> xr.Dataset | None:
    """The forecast that was named, as it stood in the month ``issue``, which it must have."""
    if spec is None:
        return None
    if isinstance(spec, Outlook):
        forecast = _forecast_of(spec)
    else:
        forecast = labelled(inputs.forecast(spec), source=Path(spec).name)
    if forecast.sizes.get("model", 1) > 1:
        raise InputError("it holds several models; give one forecast, such as cpc or iri", spec)
    issues = months.ordinals(forecast["issue"].values)
    last = issues[-1] if issue is None else months.ordinal(issue)
    if last not in issues:
        raise InputError(f"`issue={issue}`: the forecast has {months.describe(issues)}")
    return forecast.isel(issue=issues <= last)


def _forecast_of(outlook: Outlook) -> xr.Dataset:
    return labelled(outlook.forecast(), source=f"ensokit's outlook ({outlook.settings.model})")


def _own_outlook(observed: xr.DataArray, issue: str | None) -> xr.Dataset | None:
    """The outlook of the observed index. The relation and its track record can do without one."""
    index = _key(observed)
    try:
        if index not in ("oni", "roni"):
            raise InputError("only ONI and RONI are forecast")
        return _forecast_of(best_outlook(issue=issue, index=None if index == "oni" else index))
    except InputError as error:
        if issue is not None:
            raise
        note(f"There are no odds without a `forecast=`, since there is no outlook: {error}.")
        return None


def _key(observed: xr.DataArray) -> str:
    return (describe(observed).index or INDICES["oni"]).key


def _hindcast(index: str) -> xr.Dataset:
    """The statistical model's past forecasts, which reach back further than the plume's."""

    def build() -> xr.Dataset:
        model = Multivariate()
        with collect_notes():  # they concern the newest months, which the outlook has told of
            last = last_month(inputs.observations(index, monthly=True))
            data = forecast_data([model], index=index, issue=last)
            split = PastOnly(FIRST_HINDCAST, every=REFIT_EVERY)
            made = hindcast(model, split=split, **data._asdict())
        return labelled(made[["mean", "sd"]], source="ensokit's statistical model, rerun")

    return cached(f"impacts-hindcast-{index}", manifest.entries(), build)
