"""What a model is given and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.categories import Categories
from ensokit.core.errors import InputError

HORIZON = 24  # months that the built-in models forecast

Inputs = Mapping[str, xr.Dataset | xr.DataArray]


@dataclass(frozen=True, eq=False)
class Past:
    """All that is public when a forecast is issued in the month with ordinal ``issue``.

    ``values (time, variable)`` are monthly anomalies of the series in ``names``, NaN where
    missing. The first column is the index to forecast, which ``attrs`` describes, and the last
    row is the month before the issue. ``inputs`` are other data by name, cut as in `before`.
    """

    issue: int
    values: Floats
    names: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)

    @property
    def time(self) -> Ints:
        """The ordinal of each row of ``values``."""
        return np.arange(self.issue - len(self.values), self.issue)

    @property
    def late(self) -> Ints:
        """By how many months each series stops short of the month before the issue."""
        present = ~np.isnan(self.values[::-1])
        return np.where(present.any(0), present.argmax(0), len(present))

    @property
    def series(self) -> xr.DataArray:
        """The index to forecast, as a labelled series."""
        time = {"time": months.stamps(self.time)}
        return xr.DataArray(self.values[:, 0], time, "time", self.names[0], dict(self.attrs))

    @property
    def seasons(self) -> Floats:
        """Three-month means of the index, centred on ``time``; the last is not yet complete."""
        padded = np.pad(self.values[:, 0], 1, constant_values=np.nan)
        return (padded[:-2] + padded[1:-1] + padded[2:]) / 3

    def before(self, issue: int) -> Self:
        """What was public at an earlier issue, copied so that nothing later can be reached.

        Months, seasons and weeks are kept if they ended before the issue month began, and other
        centres' forecasts if they were issued in that month or earlier.
        """
        if issue > self.issue:
            raise InputError(f"{months.label(issue)} is not in the past of this forecast")
        kept = max(len(self.values) - (self.issue - issue), 0)
        # A mask copies, where a slice would keep the whole array alive.
        inputs = {name: data.isel(public_at(issue, data)) for name, data in self.inputs.items()}
        return replace(self, issue=int(issue), values=self.values[:kept].copy(), inputs=inputs)


def public_at(issue: int, data: xr.Dataset | xr.DataArray) -> dict[str, Bools]:
    """Which weeks, months, seasons or forecasts were public at an issue, by dimension."""
    known = {}
    if "issue" in data.dims:
        known["issue"] = months.ordinals(data["issue"].values) <= issue
    if "week" in data.dims:
        last_day = data["week"].values + np.timedelta64(3, "D")
        known["week"] = months.ordinals(last_day) < issue
    if "time" in data.dims:
        parts = [data, *data.data_vars.values()] if isinstance(data, xr.Dataset) else [data]
        reach = max(part.attrs.get("averaging", 1) for part in parts) // 2
        known["time"] = months.ordinals(data["time"].values) + reach < issue
    if not known:
        raise InputError("one of the inputs has no dates: give it a time, week or issue dimension")
    return known


@dataclass(frozen=True, eq=False)
class Prediction:
    """A joint distribution over consecutive leads, from ``first_lead`` on.

    It is a Gaussian with ``mean (lead)`` and ``covariance (lead, lead)``, unless it holds
    ``members (member, lead)``. ``averaging`` is 1 for months and 3 for seasons.
    """

    mean: Floats
    covariance: Floats
    averaging: int = 1
    first_lead: int = 0
    members: Floats | None = None

    def __post_init__(self) -> None:
        for name in ("mean", "covariance"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float64))
        if (
            not self.mean.size
            or self.mean.ndim != 1
            or self.covariance.shape != self.mean.shape * 2
        ):
            raise InputError(
                "a prediction needs a mean (lead) and a covariance (lead, lead), "
                f"not shapes {self.mean.shape} and {self.covariance.shape}"
            )
        if (
            not np.isfinite(self.mean + self.covariance).all()
            or self.covariance.diagonal().min() < 0
        ):
            raise InputError(
                "a prediction needs finite values and no negative variance; "
                "return None where the model has no forecast"
            )
        if self.averaging not in (1, 3):
            raise InputError("a prediction is of months (averaging=1) or seasons (averaging=3)")

    @classmethod
    def from_members(cls, members: ArrayLike, *, averaging: int = 1, first_lead: int = 0) -> Self:
        """A prediction made of equally likely trajectories ``(member, lead)``."""
        paths = np.asarray(members, np.float64)
        if paths.ndim != 2 or len(paths) < 2:
            raise InputError("members need the shape (member, lead), with two members or more")
        return cls(paths.mean(0), np.atleast_2d(np.cov(paths.T)), averaging, first_lead, paths)

    @property
    def leads(self) -> Ints:
        return self.first_lead + np.arange(self.mean.size)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    def sample(self, size: int, rng: np.random.Generator) -> Floats:
        """Trajectories ``(size, lead)``; members are repeated only if there are too few."""
        if self.members is not None:
            return self.members[np.resize(rng.permutation(len(self.members)), size)]
        variance, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(variance.clip(0))) @ axes.T
        paths: Floats = self.mean + rng.standard_normal((size, self.mean.size)) @ root
        return paths

    def probabilities(self, categories: Categories) -> Floats:
        """The chance ``(lead, category)`` of each category."""
        if self.members is not None:
            return categories.from_members(self.members.T)
        return categories.from_gaussian(self.mean, self.sd)

    def seasonal(self, past: Past) -> "Prediction":
        """Three-month means. Those at leads -1 and 0 join observed months to forecast ones."""
        if self.averaging == 3:
            return self
        recent = past.values[-2:, 0] if self.first_lead == 0 else np.empty(0)
        known = recent[np.flatnonzero(np.isnan(recent)).max(initial=-1) + 1 :]
        size = known.size + self.mean.size
        if size < 3:
            raise InputError("this prediction is too short for a season; ask for averaging=1")
        window = np.mean([np.eye(size - 2, size, k) for k in range(3)], 0)
        offset, weights = window[:, : known.size] @ known, window[:, known.size :]
        return Prediction(
            offset + weights @ self.mean,
            weights @ self.covariance @ weights.T,
            averaging=3,
            first_lead=self.first_lead - known.size + 1,
            members=None if self.members is None else offset + self.members @ weights.T,
        )


Forecaster = Callable[[Past], Prediction | None]


class Model(Protocol):
    """Anything that learns from the past and returns a function that forecasts from a later one.

    That function returns None for an issue at which it has no forecast.
    """

    def fit(self, past: Past) -> Forecaster: ...
