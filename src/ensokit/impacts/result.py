"""What ENSO means for an outcome, as a result: its sentences, tables and maps."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.result import Result
from ensokit.impacts import tables, wording
from ensokit.impacts.places import on_grid
from ensokit.impacts.settings import ImpactSettings, settings
from ensokit.triggers.decisions import decision_record, decision_status, decision_years


@dataclass(frozen=True, eq=False, repr=False)
class Impacts(Result):
    """An outcome's relation to ENSO, its odds and their track record, from `enso_impacts`.

    Parameters
    ----------
    data
        On ``(place, season)``: ``n``, ``correlation``, ``slope`` in the outcome's units per °C,
        ``p_value``, ``significant``, ``dry``, and ``link``, the shrunken correlation behind the
        odds. With ``coming`` and ``tercile``, the ``chance``. On ``(place, tested, lead, method)``,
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
    def has_trigger(self) -> bool:
        return self.settings.event is not None

    def findings(self) -> dict[str, str]:
        """Plain sentences, each where there is something to say.

        The keys are ``answer``, ``years``, ``status``, ``odds``, ``limits``, ``trust``,
        ``trigger``, ``trigger_status`` and ``method``.
        """
        return wording.findings(self.data)

    def tables(self) -> dict[str, pd.DataFrame]:
        """``relation``, ``composites``, ``odds``, ``skill``, ``reliability`` and ``roc``.

        Up to 1,000 places also have ``strengths`` and ``years``, and a trigger has ``trigger`` and
        ``decisions``.
        """
        data = self.data
        found = {
            "relation": tables.relation(data),
            "composites": tables.composites(tables.by_phase(data), "phase"),
            "odds": tables.odds(data),
            "skill": tables.skill(data),
        }
        if data["pooled_cases"].any():
            found |= {"reliability": tables.reliability(data), "roc": tables.roc(data)}
        if "value" in data:
            found |= {"strengths": tables.composites(data, "strength"), "years": tables.years(data)}
        if self.has_trigger:
            found |= {"trigger": decision_record(data), "decisions": decision_years(data)}
        return found

    def to_dict(self) -> dict[str, Any]:
        """The findings, tables and notes; first, whether any trigger is ``met``, with cautions."""
        whole = super().to_dict()
        if not self.has_trigger:
            return whole
        return decision_status(self.data, **wording.trigger_cautions(self.data)) | whole

    def to_pandas(self) -> pd.DataFrame:
        """The relation, by place and season."""
        return tables.relation(self.data)

    def arrays(self) -> dict[str, "xr.Dataset | Result"]:
        return {"impacts": self} | ({"maps": self.maps()} if self.is_grid else {})

    def maps(self) -> xr.Dataset:
        """Of a grid: the relation, the chances and ensokit's RPSS on latitude and longitude."""
        if not self.is_grid:
            raise InputError("only the result of a grid has maps")
        data = self.data
        names = ["correlation", "slope", "p_value", "significant", "dry", "chance"]
        fields = {name: data[name] for name in names if name in data}
        fields["rpss"] = data["rpss"].sel({"method": "ensokit"}, drop=True)
        maps = xr.Dataset({name: on_grid(values, data) for name, values in fields.items()})
        return maps.assign_coords(coming_year=data["coming_year"]) if "chance" in data else maps
