"""The one contract for results: findings, tables, and the notes raised on the way."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import wraps
from html import escape
from os import PathLike
from typing import Any, ParamSpec, Self, TypeVar

import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError, collect_notes, note
from ensokit.core.saving import replacing, write_netcdf
from ensokit.core.text import with_month_labels

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A result whose whole state is ``data``. Its variables can be read as attributes."""

    data: xr.Dataset

    def findings(self) -> dict[str, str]:
        """What was found, in sentences, by topic."""
        return {}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tidy tables by name, the main one first."""
        return self.kept_tables()

    def arrays(self) -> dict[str, "xr.Dataset | Result"]:
        """What a command saves as NetCDF, by name."""
        return {type(self).__name__.lower(): self}

    @property
    def notes(self) -> tuple[str, ...]:
        """What was repaired or dropped on the way to this result."""
        return tuple(json.loads(self.data.attrs.get("ensokit_notes", "[]")))

    def summary(self) -> str:
        """The findings as plain text."""
        return "\n\n".join(self.findings().values())

    def to_pandas(self) -> pd.DataFrame:
        """The main table."""
        return next(iter(self.tables().values()))

    def to_dict(self) -> dict[str, Any]:
        """The findings, tables and notes as plain values that JSON can hold."""
        tables = {name: _records(table) for name, table in self.tables().items()}
        return {"findings": self.findings(), "tables": tables, "notes": list(self.notes)}

    def with_notes(self, notes: Iterable[str]) -> Self:
        """The same result with more notes."""
        merged = list(dict.fromkeys([*notes, *self.notes]))
        if not merged:
            return self
        return replace(self, data=self.data.assign_attrs(ensokit_notes=json.dumps(merged)))

    def with_tables(self, tables: dict[str, pd.DataFrame]) -> Self:
        """The same result, keeping tables that cannot be derived from its arrays."""
        columns = {
            f"{name}.{heading}": (f"{name}.row", _plain(column))
            for name, table in tables.items()
            for heading, column in table.items()
        }
        return replace(self, data=self.data.assign(columns))

    def kept_tables(self) -> dict[str, pd.DataFrame]:
        """The tables given to `with_tables`."""
        tables: dict[str, dict[str, Any]] = {}
        for key, column in self.data.data_vars.items():
            name, _, heading = str(key).partition(".")
            if column.dims == (f"{name}.row",):
                tables.setdefault(name, {})[heading] = column.values
        return {name: pd.DataFrame(columns) for name, columns in tables.items()}

    def to_netcdf(self, path: str | PathLike[str]) -> None:
        """Save the result, to be opened again by `from_netcdf`."""
        marked = self.data.assign_attrs(ensokit_result=type(self).__name__, ensokit_format=FORMAT)
        with replacing(path) as partial:
            write_netcdf(marked.drop_encoding(), partial)

    @classmethod
    def from_netcdf(cls, path: str | PathLike[str]) -> Self:
        """Open a result that `to_netcdf` saved."""
        dates = xr.coders.CFDatetimeCoder(time_unit="s")
        try:
            data = xr.load_dataset(path, decode_times=dates, decode_timedelta=False)
        except ValueError:  # not NetCDF at all
            data = xr.Dataset()
        if data.attrs.pop("ensokit_result", None) != cls.__name__:
            raise InputError(f"this is not a saved {cls.__name__}", path)
        if data.attrs.pop("ensokit_format") > FORMAT:
            raise InputError("a newer ensokit saved this; upgrade to open it", path)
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


Arguments = ParamSpec("Arguments")
AnyResult = TypeVar("AnyResult", bound=Result)


def keeps_notes(analysis: Callable[Arguments, AnyResult]) -> Callable[Arguments, AnyResult]:
    """Make a function save the notes that it raises with its result. They are still shown."""

    @wraps(analysis)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> AnyResult:
        with collect_notes() as notes:
            result = analysis(*args, **kwargs)
        for message in notes:
            note(message)
        return result.with_notes(notes)

    return run


def _plain(column: "pd.Series[Any]") -> Any:
    """A column's values in a type that NetCDF holds."""
    if column.dtype.kind in "biufM":
        return column.to_numpy()
    return column.fillna("").to_numpy(str)


def _records(table: pd.DataFrame) -> Any:
    return json.loads(with_month_labels(table).to_json(orient="records", double_precision=15))
