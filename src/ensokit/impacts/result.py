"""What ENSO means for an outcome, as a result: its sentences, tables and maps."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.result import Result
from ensokit.impacts import tables, wording
from ensokit.impacts.maps import map_fields
from ensokit.impacts.names import settled
from ensokit.impacts.one_place import one_place
from ensokit.impacts.places import on_grid
from ensokit.impacts.releases import upgraded
from ensokit.impacts.settings import ImpactSettings, settings
from ensokit.triggers.decisions import decision_record, decision_status, decision_years
from ensokit.triggers.places import has_places, place_records, place_years, places_status


@dataclass(frozen=True, eq=False, repr=False)
class Impacts(Result):
    """An outcome's relation to ENSO, its odds and their track record, from `enso_impacts`.

    Parameters
    ----------
    data
        On ``(place, season)``: ``n``, ``correlation``, ``slope`` in the outcome's units per °C,
        ``p_value``, ``significant``, ``dry``, and ``link``, the shrunken correlation behind the
        odds. With ``coming`` and ``tercile``, the ``chance``, and ``chance_enso``, which ENSO alone
        would give. On ``(place, tested, lead, method)``,
        where ``tested`` is each season and ``all``, the ``rpss`` with its ``low`` and ``high``.

    Examples
    --------
    >>> rain = ek.load("us_rain").sel(place=["Florida 4"])
    >>> found = ek.enso_impacts(rain, ek.load("oni"), season="DJF")
    >>> found.tables()["composites"]["phase"].tolist()
    ['la_nina', 'neutral', 'el_nino']
    """

    @property
    def settings(self) -> ImpactSettings:
        """The outcome's name and units, its seasons, and the other choices behind the result."""
        return settings(self.data)

    @property
    def is_grid(self) -> bool:
        return "lat" in self.data.coords

    @property
    def has_maps(self) -> bool:
        """Whether the places are a grid's cells, or districts with their outlines."""
        return self.is_grid or "outline" in self.data

    @property
    def has_trigger(self) -> bool:
        return self.settings.event is not None

    def findings(self) -> dict[str, str]:
        """Plain sentences, each where there is something to say.

        The keys are ``answer``, ``odds``, ``trigger_status``, ``status``, ``years``, ``similar``,
        ``limits``, ``trust``, ``trigger``, ``read`` and ``method``.
        """
        return wording.findings(self.data)

    def of_place(self, name: str) -> "Impacts":
        """The result of one of the places, with its own sentences, skill and trigger.

        Its numbers are those that it has among the others, which were analysed with it.
        """
        return Impacts(one_place(self.data, name))

    def tables(self) -> dict[str, pd.DataFrame]:
        """``relation``, ``composites``, ``odds``, ``skill``, ``reliability`` and ``roc``.

        Up to 1,000 places also have ``coverage``, ``strengths``, ``years`` and ``similar``, and a
        trigger has ``trigger`` and ``decisions``.
        """
        data = self.data
        found = {
            "relation": tables.relation(data),
            "composites": tables.composites(tables.by_phase(data), "phase"),
            "odds": tables.odds(data),
            "skill": tables.skill(data),
        }
        if "bin_cell" in data and data["pooled_cases"].any():
            found |= {"reliability": tables.reliability(data), "roc": tables.roc(data)}
            if "range_held" in data and data["range_held"].notnull().all():
                found["coverage"] = tables.coverage(data)
        if "value" in data:
            found["strengths"] = tables.composites(data, "strength")
            found |= {"years": tables.years(data), "similar": tables.similar(data)}
        if has_places(data):
            found |= {"trigger": place_records(data, settled(data)), "decisions": place_years(data)}
        elif self.has_trigger:
            found |= {"trigger": decision_record(data), "decisions": decision_years(data)}
        return found

    def to_dict(self) -> dict[str, Any]:
        """The findings, tables and notes; first, whether any trigger is ``met``, with cautions."""
        whole = super().to_dict()
        if not self.has_trigger:
            return whole
        status = places_status if has_places(self.data) else decision_status
        return status(self.data, **wording.trigger_cautions(self.data)) | whole

    @classmethod
    def from_netcdf(cls, path: str | PathLike[str]) -> Self:
        """Open a result that `to_netcdf` saved."""
        return cls(upgraded(super().from_netcdf(path).data))

    def to_pandas(self) -> pd.DataFrame:
        """The relation, by place and season."""
        return tables.relation(self.data)

    def arrays(self) -> dict[str, "xr.Dataset | Result"]:
        return {"impacts": self} | ({"maps": self.maps()} if self.is_grid else {})

    def maps(self) -> xr.Dataset:
        """Of a grid: the relation, the odds and ensokit's RPSS on latitude and longitude.

        By season and coming year, ``likeliest`` is the tercile with the highest chance (-1 below,
        0 near and +1 above normal; NaN if none stands out), and ``likeliest_chance`` is that
        chance. ``has_skill`` is 1 where the track record at the lead ``skill_lead`` is ahead of
        climatology. ``headline`` is the coming year that a single map should show.
        """
        if not self.is_grid:
            raise InputError("only the result of a grid has maps")
        data, fields = self.data, map_fields(self.data)
        maps = xr.Dataset({name: on_grid(values, data) for name, values in fields.items()})
        return maps.assign_coords(fields.drop_dims("place").coords)
