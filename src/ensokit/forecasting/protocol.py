"""What a model is given and what it gives back."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, runtime_checkable

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.description import Description, describe
from ensokit.core.errors import InputError
from ensokit.core.seasons import three_month_mean
from ensokit.forecasting import late_data
from ensokit.forecasting.nowcast.estimate import LONGEST_GAP, Nowcast, nowcasts
from ensokit.forecasting.nowcast.readings import Reading
from ensokit.forecasting.prediction import Prediction as Prediction

HORIZON = 24  # months that the built-in models forecast

Inputs = Mapping[str, xr.Dataset | xr.DataArray]


@dataclass(frozen=True, eq=False)
class Past:
    """All that is public when a forecast is issued, and so all that a model is shown.

    Parameters
    ----------
    issue
        The issue month, counted from January 1970.
    values
        Monthly anomalies ``(time, series)``, NaN where missing. The first column is the index to
        forecast, and the last row is the month before the issue. Recent months that its record
        lacks are estimated from any readings; see `nowcast`.
    names
        The name of each column.
    description
        What the index is.
    inputs
        Other data by name, cut as in `before`.
    delays
        By how many months a series comes late, by name.
    readings, nowcasts
        Other records of a series, and the months that were estimated from them, by its name.

    Examples
    --------
    >>> past = ek.Past(issue=3, values=np.array([[0.2], [0.5], [0.8]]), names=("nino34",))
    >>> past.seasons
    array([nan, 0.5, nan])
    >>> past.before(2).series.values
    array([0.2, 0.5])
    """

    issue: int
    values: Floats
    names: tuple[str, ...]
    description: Description = field(default_factory=Description)
    inputs: Inputs = field(default_factory=dict)
    delays: Mapping[str, int] = field(default_factory=dict)
    readings: Mapping[str, tuple[Reading, ...]] = field(default_factory=dict)
    nowcasts: Mapping[str, Nowcast] = field(default_factory=dict)

    @property
    def nowcast(self) -> Nowcast:
        """The estimated months of the index: their ``time``, ``mean``, ``sd`` and ``sources``."""
        return self.nowcasts.get(self.names[0], Nowcast())

    @property
    def start(self) -> int:
        """The month of the first row of ``values``."""
        return self.issue - len(self.values)

    @property
    def time(self) -> Ints:
        """The month of each row of ``values``."""
        return np.arange(self.start, self.issue)

    @property
    def months_late(self) -> Ints:
        """By how many months each series stops short of the month before the issue."""
        return late_data.months_late(self.values)

    @property
    def series(self) -> xr.DataArray:
        """The index to forecast, as a labelled series."""
        time = {"time": months.stamps(self.time)}
        attrs = self.description.attrs()
        return xr.DataArray(self.values[:, 0], time, "time", self.names[0], attrs)

    @property
    def seasons(self) -> Floats:
        """Three-month means of the index, centred on ``time``; the last is not yet complete."""
        return three_month_mean(self.values[:, 0])

    def column(self, name: str) -> Floats:
        """The monthly anomalies of one series, on ``time``."""
        return self.values[:, self.names.index(name)]

    def last_years(self, years: int) -> Self:
        """The same, without the older rows of ``values``."""
        return replace(self, values=self.values[-12 * years :])

    def before(self, issue: int) -> Self:
        """What was public at an earlier issue, copied so that nothing later can be reached.

        Months, seasons and weeks are kept if they ended before the issue month began and their
        delay had passed, and other centres' forecasts if they were issued in that month or earlier.
        The nowcast is made anew.
        """
        if issue > self.issue:
            raise InputError(f"{months.label(issue)} is not in the past of this forecast")
        values = self.recorded().values[: max(issue - self.start, 0)].copy()
        for name, delay in self.delays.items():
            values[max(len(values) - delay, 0) :, self.names.index(name)] = np.nan
        inputs = {name: data.isel(public_at(issue, data)) for name, data in self.inputs.items()}
        readings = {
            name: tuple(reading.before(issue) for reading in own)
            for name, own in self.readings.items()
        }
        past = replace(
            self, issue=int(issue), values=values, inputs=inputs, readings=readings, nowcasts={}
        )
        return past._with_nowcasts(longest_gap=0)

    def recorded(self) -> Self:
        """The same, without the months that were estimated."""
        if not self.nowcasts:
            return self
        values = self.values.copy()
        for name, estimate in self.nowcasts.items():
            values[estimate.time - self.start, self.names.index(name)] = np.nan
        return replace(self, values=values, nowcasts={})

    def bridged(self) -> Self:
        """The same, with up to six last months that nothing has measured estimated as well."""
        return self._with_nowcasts(LONGEST_GAP)

    def _with_nowcasts(self, longest_gap: int) -> Self:
        columns = {name: self.names.index(name) for name in self.readings}
        index = self.description.index
        if index is None or not np.isnan(self.values[-1:, list(columns.values())]).any():
            return self
        values = self.recorded().values.copy()
        records = {name: values[:, column] for name, column in columns.items()}
        found = nowcasts(records, index, self.issue, self.readings, longest_gap)
        for name, estimate in found.items():
            values[estimate.time - self.start, columns[name]] = estimate.mean
        return replace(self, values=values, nowcasts=found)


def public_at(issue: int, data: xr.Dataset | xr.DataArray) -> dict[str, Bools]:
    """Which weeks, months, seasons or forecasts were public at an issue, by dimension."""
    # Masks copy, where slices would keep the later values within reach.
    masks = {
        dim: last_days(data, dim) < months.stamps(issue)
        for dim in ("week", "time")
        if dim in data.dims
    }
    if "issue" in data.dims:
        masks["issue"] = months.ordinals(data["issue"].values) <= issue
    if not masks:
        raise InputError("one of the inputs has no dates: give it a time, week or issue dimension")
    return masks


def last_days(data: xr.Dataset | xr.DataArray, dim: Hashable) -> NDArray[np.datetime64]:
    """The last day of each week, month or season, all of which are named by their centre."""
    day = np.timedelta64(1, "D")
    if dim == "week":
        return np.asarray(data["week"].values + 3 * day)
    parts = data.data_vars.values() if isinstance(data, xr.Dataset) else []
    reach = max(stated.averaging or 1 for stated in [describe(data), *map(describe, parts)]) // 2
    return months.stamps(months.ordinals(data["time"].values) + reach + 1) - day


Forecaster = Callable[[Past], Prediction | None]


class Model(Protocol):
    """Anything whose ``fit`` learns from a `Past`, and returns a function of a later one.

    That function returns a `Prediction`, or None for an issue at which it has no forecast.

    Examples
    --------
    >>> class Neutral:
    ...     def fit(self, past):
    ...         spread = np.nanvar(past.values[:, 0]) * np.eye(6)
    ...         return lambda now: ek.Prediction(np.zeros(6), spread, averaging=3)
    >>> ek.hindcast(Neutral(), ek.load("nino34"), split=ek.PastOnly("2021", "2021"))["mean"].shape
    (12, 6)
    """

    def fit(self, past: Past) -> Forecaster: ...


@runtime_checkable
class UsesInputs(Model, Protocol):
    """A model that has no forecast without the ``past.inputs`` named in ``requires``.

    The commands load those from the store. A plain `Model` needs none.

    Examples
    --------
    >>> isinstance(ek.Plume(), ek.UsesInputs), ek.Plume().requires
    (True, ('plume',))
    """

    requires: tuple[str, ...]


@runtime_checkable
class AcceptsInputs(Model, Protocol):
    """A model that reads the inputs named in ``accepts``, where they are at hand."""

    accepts: tuple[str, ...]


@runtime_checkable
class UsesOlderIssues(Model, Protocol):
    """A model for which any one forecast that it requires is enough, up to ``months_old``."""

    months_old: int


@runtime_checkable
class UsesRecentYears(Model, Protocol):
    """A model that reads only the last ``years`` of a `Past`, and so need not be shown more.

    Its hindcast then takes the same time for each issue, however long the record is.

    Examples
    --------
    >>> isinstance(ek.PeriodicAR(), ek.UsesRecentYears), ek.PeriodicAR().years
    (True, 200)
    """

    years: int


def required_inputs(model: Model) -> tuple[str, ...]:
    """The inputs without which a model has no forecast."""
    return model.requires if isinstance(model, UsesInputs) else ()


def all_inputs(model: Model) -> tuple[str, ...]:
    """Every input that a model reads."""
    return required_inputs(model) + (model.accepts if isinstance(model, AcceptsInputs) else ())
