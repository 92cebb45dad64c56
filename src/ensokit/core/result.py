"""Results that have methods: one Dataset each, so all of them display, convert and save alike."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from typing import Self

import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A result whose whole state is ``data``. Its variables can be read as attributes."""

    data: xr.Dataset

    def summary(self) -> str:
        """What was found, in a few lines of plain text."""
        return str(self.data)

    def to_pandas(self) -> pd.DataFrame:
        """The result's main table."""
        return self.data.to_dataframe().reset_index()

    def to_netcdf(self, path: str | PathLike[str]) -> None:
        """Save the result, to be opened again by `from_netcdf`."""
        marked = self.data.assign_attrs(ensokit_result=type(self).__name__, ensokit_format=FORMAT)
        marked.drop_encoding().to_netcdf(path)

    @classmethod
    def from_netcdf(cls, path: str | PathLike[str]) -> Self:
        """Open a result that `to_netcdf` saved."""
        dates = xr.coders.CFDatetimeCoder(time_unit="s")
        try:
            data = xr.load_dataset(path, decode_times=dates, decode_timedelta=False)
        except ValueError:  # not NetCDF at all
            data = xr.Dataset()
        if data.attrs.pop("ensokit_result", None) != cls.__name__:
            raise InputError(f"{path}: this is not a saved {cls.__name__}")
        if data.attrs.pop("ensokit_format") > FORMAT:
            raise InputError(f"{path}: a newer ensokit saved this; upgrade to open it")
        return cls(data)

    def __getattr__(self, name: str) -> xr.DataArray:
        if name != "data" and name in self.data.variables:
            return self.data[name]
        raise AttributeError(f"{type(self).__name__} has no {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *map(str, self.data.variables)]

    def __repr__(self) -> str:
        return f"<ensokit.{type(self).__name__}>\n{self.summary()}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>{self.data._repr_html_()}"
