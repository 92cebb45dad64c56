"""A labelled series on its way into the NumPy kernels, and labelled results on their way out."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError, note
from ensokit.core.result import Result
from ensokit.core.series import SeriesLike, as_series, trim
from ensokit.core.words import listed

CALENDAR = np.arange(1, 13)
FEWEST_YEARS = 8
CONSTANT = "the series is constant, or the same every year; give one that varies"
# The dimensions that these analyses make; any other is carried along from the series.
OWN_DIMS = frozenset({
    "time", "start_month", "mode", "later_mode", "lead", "year", "base_month", "lag",
    "month", "term", "order", "process", "run",
})  # fmt: skip
_DESCRIPTION = ("index", "averaging", "quantity", "units", "dataset", "base_period", "source")


@dataclass(frozen=True)
class Record:
    """A series from its first value to its last, with time as its last axis."""

    series: xr.DataArray

    @classmethod
    def of(cls, series: SeriesLike) -> Self:
        series = as_series(series).compute()
        series = trim(series.copy(data=np.where(np.isfinite(series.values), series.values, np.nan)))
        if taken := sorted({*OWN_DIMS, "record"}.intersection(series.dims) - {"time"}):
            raise InputError(f"the result needs the dimension name {taken[0]!r}; rename yours")
        unwanted = [k for k, c in series.coords.items() if not c.dims or "time" in c.dims]
        series = series.drop_vars(set(unwanted) - {"time"}).transpose(..., "time")
        attrs = {key: series.attrs[key] for key in _DESCRIPTION if key in series.attrs}
        series.attrs = ({"index": str(series.name)} if series.name else {}) | attrs
        return cls(series)

    @property
    def values(self) -> Floats:
        return self.series.values

    @property
    def first(self) -> int:
        return months.ordinal(self.series["time"].values[0])

    def label(
        self, variables: Mapping[str, tuple[Sequence[str], ArrayLike]], coords: Mapping[str, Any]
    ) -> xr.Dataset:
        """Arrays that have the carried dimensions first, and then the dimensions named."""
        carried = self.series.dims[:-1]
        kept = {k: c for k, c in self.series.coords.items() if k != "time"}
        arrays = {name: ((*carried, *dims), array) for name, (dims, array) in variables.items()}
        return xr.Dataset(arrays, {**kept, **coords}, dict(self.series.attrs))

    def screen(self, *checks: tuple[Bools | np.bool_, str]) -> Bools:
        """Which series pass every check, given as (passed, what is wrong otherwise).

        If none does, that is an error. If only some fail, they are named in a note. Series
        without any value, such as land points, are passed over in silence.
        """
        usable = np.asarray(~np.isnan(self.values).all(-1))
        for passed, fault in checks:
            failed, usable = usable & ~passed, usable & passed
            if not usable.any():
                raise InputError(fault)
            if failed.any():
                note(f"No result for {failed.sum()} series ({self._names(failed)}): {fault}.")
        return usable

    def note_gaps(self) -> None:
        """Say which months are missing between a series' first and last values."""
        present = ~np.isnan(self.values)
        begun = np.logical_or.accumulate(present, -1)
        unfinished = np.logical_or.accumulate(present[..., ::-1], -1)[..., ::-1]
        gaps = begun & unfinished & ~present
        if gaps.any():
            when = self.first + np.flatnonzero(gaps.reshape(-1, gaps.shape[-1]).any(0))
            where = f" in {self._names(np.asarray(gaps.any(-1)))}" if gaps.ndim > 1 else ""
            note(
                f"Missing months ({months.describe(when)}){where}: only the segments and "
                "regression cases that contain a gap are left out."
            )

    def _names(self, chosen: Bools, most: int = 4) -> str:
        dims, places = self.series.dims[:-1], np.argwhere(chosen)
        names = [
            " ".join(f"{d} {self.series[d].values[k]}" for d, k in zip(dims, place, strict=True))
            for place in places[:most]
        ]
        return ", ".join(names) + (f" and {len(places) - most} more" if len(places) > most else "")


class Analysis(Result):
    """A result for one series, or for each of many along further dimensions."""

    @property
    def carried(self) -> list[Hashable]:
        """The dimensions that came from the series, such as ``model``."""
        return [dim for dim in self.data.dims if dim not in OWN_DIMS]

    def sel(self, **labels: Any) -> Self:
        """The result for some of the series, as in ``eofs.sel(model="CESM2")``."""
        return type(self)(self.data.sel(labels))

    def table(self, variables: Mapping[str, xr.DataArray], dims: Sequence[str]) -> pd.DataFrame:
        """A tidy table, without the rows in which the first variable is missing."""
        order = [*self.carried, *dims]
        frame = xr.Dataset(variables).reset_coords(drop=True).to_dataframe(order)
        return frame.dropna(subset=list(variables)[:1]).reset_index()

    def month_names(self, chosen: Any) -> str:
        """Months 1 to 12 in words, with runs joined: ``May and November to January``."""
        wanted = {int(month) for month in np.ravel(chosen)}
        names = month_labels(self.data, short=False)
        runs = []
        for first in sorted(m for m in wanted if (m - 2) % 12 + 1 not in wanted):
            size = next(k for k in range(1, 13) if (first + k - 1) % 12 + 1 not in wanted)
            run = [names[(first + k - 1) % 12] for k in range(size)]
            runs += run if size < 4 else [f"{run[0]} to {run[-1]}"]
        if not runs:
            return "all" if wanted else "no"
        return listed(runs, 12)


def month_labels(data: xr.Dataset | xr.DataArray, *, short: bool = True) -> tuple[str, ...]:
    """The twelve months' names, or the seasons' if the data are three-month means."""
    if data.attrs.get("averaging") == 3:
        return months.SEASONS
    return months.MONTH_ABBREVIATIONS if short else months.MONTH_NAMES


def only(usable: Bools, values: ArrayLike) -> Floats:
    """The values of the ``usable`` series, which lie along the first axes; NaN for the rest."""
    spare = (1,) * (np.ndim(values) - usable.ndim)
    return np.where(usable.reshape(usable.shape + spare), values, np.nan)
