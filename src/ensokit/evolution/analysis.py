"""Prepare series for the kernels of this package, and carry their further dimensions along."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.description import describe
from ensokit.core.errors import InputError, note
from ensokit.core.result import Result
from ensokit.core.series import SeriesLike, as_series, first_month, trim

CALENDAR = np.arange(1, 13)
# The dimensions that these analyses make; any other came with the series.
OWN_DIMS = frozenset({
    "time", "start_month", "mode", "later_mode", "lead", "year", "base_month", "lag",
    "month", "term", "order", "process", "run",
})  # fmt: skip
CONSTANT = "the series is constant, or the same every year; give one that varies"
_MOST_NAMED = 4


class Analysis(Result):
    """A result for one series, or for each of many along further dimensions."""

    @property
    def carried(self) -> list[Hashable]:
        """The dimensions that came from the series, such as ``model``."""
        return [dim for dim in self.data.dims if dim not in OWN_DIMS]

    def sel(self, **labels: Any) -> Self:
        """The result for some of the series, as in ``eofs.sel(model="CESM2")``."""
        return type(self)(self.data.sel(labels))

    def _table(self, columns: Mapping[str, xr.DataArray], dims: Sequence[str]) -> pd.DataFrame:
        """A tidy table, without the rows in which the first column is missing."""
        frame = xr.Dataset(columns).reset_coords(drop=True).to_dataframe([*self.carried, *dims])
        return frame.dropna(subset=next(iter(columns))).reset_index()


def dataset_like(
    series: xr.DataArray,
    variables: Mapping[str, tuple[Sequence[str], ArrayLike]],
    **coords: Any,
) -> xr.Dataset:
    """Arrays that have the further dimensions of ``series (..., time)``, then those named."""
    carried = series.dims[:-1]
    kept = {name: coord for name, coord in series.coords.items() if name != "time"}
    arrays = {name: ((*carried, *dims), array) for name, (dims, array) in variables.items()}
    return xr.Dataset(arrays, {**kept, **coords}, describe(series).attrs())


def prepared(values: SeriesLike) -> xr.DataArray:
    """A series ``(..., time)`` in memory, from its first value to its last."""
    series = as_series(values).compute()
    series = trim(series.copy(data=np.where(np.isfinite(series.values), series.values, np.nan)))
    for dim in series.dims:
        if dim != "time" and dim in {*OWN_DIMS, "record"}:
            raise InputError(f"the result needs the dimension name {dim!r}; rename yours")
    unwanted = {name for name, c in series.coords.items() if not c.dims or "time" in c.dims}
    series = series.drop_vars(unwanted - {"time"}).transpose(..., "time")
    series.attrs = describe(series).attrs()
    return series


def screen(series: xr.DataArray, checks: dict[str, Bools]) -> Bools:
    """Which series pass all ``checks``, each keyed by what is wrong with those that fail it.

    If none does, that is an error. If only some fail, they are named in a note, as are gaps.
    Series without any value, such as land points, are passed over in silence.
    """
    usable = np.asarray(~np.isnan(series.values).all(-1))
    for fault, passed in checks.items():
        failed = usable & ~passed
        usable = usable & passed
        if not usable.any():
            raise InputError(fault)
        if failed.any():
            note(f"No result for {failed.sum()} series ({_names(series, failed)}): {fault}.")
    _note_gaps(series)
    return usable


def only(usable: Bools, values: ArrayLike) -> Floats:
    """The values of the ``usable`` series, which lie along the first axes; NaN for the rest."""
    spare = (1,) * (np.ndim(values) - usable.ndim)
    return np.where(usable.reshape(usable.shape + spare), values, np.nan)


def _note_gaps(series: xr.DataArray) -> None:
    present = ~np.isnan(series.values)
    begun = np.logical_or.accumulate(present, -1)
    unfinished = np.logical_or.accumulate(present[..., ::-1], -1)[..., ::-1]
    gaps = begun & unfinished & ~present
    if gaps.any():
        when = first_month(series) + np.nonzero(gaps)[-1]
        where = f" in {_names(series, np.asarray(gaps.any(-1)))}" if gaps.ndim > 1 else ""
        note(
            f"Missing months ({months.describe(when)}){where}: only the segments and "
            "regression cases that contain a gap are left out."
        )


def _names(series: xr.DataArray, chosen: Bools) -> str:
    places = np.argwhere(chosen)
    names = []
    for place in places[:_MOST_NAMED]:
        labels = zip(series.dims[:-1], place, strict=True)
        names.append(" ".join(f"{dim} {series[dim].values[k]}" for dim, k in labels))
    more = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
    return ", ".join(names) + more
