"""Indices as results: one with its episodes, or the SST modes."""

import json
from dataclasses import asdict
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core.description import Description, describe, labelled
from ensokit.core.forecasts import to_table
from ensokit.core.months import Period
from ensokit.core.result import Result
from ensokit.core.series import caption, select, trim
from ensokit.indices import wording
from ensokit.indices.definitions import CPC, Definition
from ensokit.indices.episodes import episodes, has_phases, touching

LABELS_IN_TABLE = ("index", "averaging", "quantity", "units", "dataset", "base_period")


class IndexResult(Result):
    """An observed index with its episodes, or the forecasts of an index; see `run_index`.

    Examples
    --------
    >>> result = ek.run_index(period="1997-06:1998-03")
    >>> round(float(result.index.max()), 1), list(result.episodes["phase"])
    (2.4, ['el_nino'])
    """

    @classmethod
    def of_series(
        cls, index: xr.DataArray, period: Period | None, definition: Definition | None = None
    ) -> Self:
        """The index in a period. Episodes are found in the whole record, so none is cut short."""
        part = trim(select(index, period)).reset_coords(drop=True)
        data = part.to_dataset(name=part.name or "value").assign_attrs(Conventions="CF-1.10")
        if definition is None and not (has_phases(index) and describe(index).averaging == 3):
            return cls(data)
        definition = definition or CPC
        result = cls(data.assign_attrs(definition=json.dumps(asdict(definition))))
        return result.with_tables({"episodes": touching(episodes(index, definition), part)})

    @property
    def definition(self) -> Definition:
        """The definition of the episodes."""
        stated = self.data.attrs.get("definition")
        return Definition(**json.loads(stated)) if stated else CPC

    @property
    def is_forecast(self) -> bool:
        """Whether ``data`` is a forecast, rather than an observed series."""
        return "issue" in self.data.dims

    @property
    def index(self) -> xr.DataArray:
        """The series, or a forecast's members or mean."""
        return next(values for values in self.data.values() if {"time", "issue"} & set(values.dims))

    @property
    def description(self) -> Description:
        """What the index is."""
        return describe(self.data if self.is_forecast else self.index)

    @property
    def episodes(self) -> pd.DataFrame | None:
        """The rows of `ek.episodes` that touch the period; None for an index that has no phases."""
        return self.kept_tables().get("episodes")

    def findings(self) -> dict[str, str]:
        title = wording.forecast_caption(self.data) if self.is_forecast else caption(self.index)
        found = {"index": title, "meaning": wording.meaning(self.description)}
        if self.episodes is not None:
            found["episodes"] = wording.episode_count(
                self.episodes, self.description, self.definition
            )
        return found

    def tables(self) -> dict[str, pd.DataFrame]:
        """``index``, which for a forecast is its ensemble mean, and any ``episodes``."""
        index, stated = self.index, self.description.attrs()
        labels = {name: stated[name] for name in LABELS_IN_TABLE if name in stated}
        if self.is_forecast:
            mean = index.mean("member") if "member" in index.dims else index
            return {"index": to_table({"value": mean}).assign(**labels)}
        rows = index.transpose("time", ...).to_dataframe("value").reset_index().assign(**labels)
        if self.episodes is not None:
            phases = self.definition.categories
            rows["category"] = np.array([*phases.names, ""])[phases.classify(rows["value"])]
        return {"index": rows, **self.kept_tables()}

    def arrays(self) -> dict[str, xr.Dataset | Result]:
        return {"forecast" if self.is_forecast else "index": self}


class Modes(Result):
    """Monthly anomalies in °C of the eight SST modes, from ``run_index(kind="modes")``.

    Examples
    --------
    >>> cells = {"lat": np.arange(-50.0, 51, 5), "lon": np.arange(0.0, 360, 10)}
    >>> ek.load("nino34").expand_dims(cells).rename("sst").to_netcdf("sst.nc")
    >>> list(ek.run_index("sst.nc", kind="modes").to_pandas())
    ['time', 'npmm', 'spmm', 'iob', 'iod', 'siod', 'tna', 'atl3', 'sasd']
    """

    def findings(self) -> dict[str, str]:
        first = next(iter(self.data.values()))
        return {
            "index": caption(labelled(first, index=None).rename("SST modes")),
            "meaning": wording.meaning(describe(first)),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """``modes``, with a column for each."""
        return {"modes": self.data.to_dataframe().reset_index()}
