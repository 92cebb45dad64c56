"""One rule at many places: each place's decisions, its record, and whether it is met now."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ensokit.core import months
from ensokit.core.arrays import Floats, Ints
from ensokit.core.errors import InputError
from ensokit.triggers.decisions import (
    Rule,
    chances_now,
    decision_record,
    decision_years,
    decisions,
    met_at_issue,
)
from ensokit.triggers.value import status_fields
from ensokit.verification.verdicts import Standing, judge_each

_RECORD = "decision_record_"
_COUNTS = ("hits", "misses", "false_alarms", "correct_negatives", "n")
STATES = {True: "met", False: "not met", None: "undecided"}


class Chances(NamedTuple):
    """An event's ``chances (year, lead, place)``, and whether it ``occurred (year, place)``.

    ``now`` has the coming season's chances by issue. ``thresholds`` are by year, and ``threshold``
    is today's.
    """

    years: Ints
    chances: Floats
    occurred: Floats
    thresholds: Floats
    now: Mapping[int, Floats]
    threshold: Floats


def decisions_by_place(rule: Rule, given: Chances) -> xr.Dataset:
    """The `decisions` of one place; or of several, along ``place``, NaN where there are none."""
    found, places = {}, given.threshold.size
    refusal = None
    for place in range(places):
        chances = pd.DataFrame(given.chances[..., place], given.years)
        occurred = pd.Series(given.occurred[:, place], given.years)
        past = dict(zip(given.years.tolist(), given.thresholds[:, place], strict=True))
        now = {month: values[place] for month, values in given.now.items()}
        try:
            found[place] = decisions(rule, chances, occurred, now, (past, given.threshold[place]))
        except InputError as error:  # this place is too dry, or its record too short
            refusal = error
    if refusal is not None and not found:
        raise refusal
    if places == 1:
        return found[0]
    rows = pd.concat([_summary(one) for one in found.values()], ignore_index=True)
    whole = xr.concat(list(found.values()), pd.Index(list(found), name="place"), join="outer")
    whole = whole.assign(
        {f"{_RECORD}{name}": ("place", rows[name].to_numpy(float)) for name in rows}
    )
    whole.attrs["decision_at"] = rule.probability or np.nan
    return whole.reindex(place=range(places)).drop_vars("place")


def _summary(one: xr.Dataset) -> pd.DataFrame:
    now, deciding = chances_now(one)
    is_met = met_at_issue(one)
    return decision_record(one).assign(
        met=np.nan if is_met is None else is_met,
        probability=deciding.max() if deciding.notna().any() else now.iloc[-1],
        threshold=one.attrs["decision_at"],
    )


def has_places(data: xr.Dataset) -> bool:
    """Whether these are the decisions of several places."""
    return _RECORD + "n" in data


def decisions_of(data: xr.Dataset, place: int) -> xr.Dataset | None:
    """One place's `decisions`, if it has any."""
    if np.isnan(data[_RECORD + "n"].values[place]):
        return None
    names = ["decision_chance", "decision_threshold", "decision_occurred", "decision_now"]
    one = data[names].isel(place=place).reset_coords(drop=True)
    one = one.isel(decision_year=one["decision_chance"].notnull().values)
    return one.assign_attrs(decision_at=float(data[_RECORD + "threshold"].values[place]))


def place_records(data: xr.Dataset, settled: ArrayLike = "") -> pd.DataFrame:
    """One row a place: its ``state`` at the newest issue, then its `decision_record`.

    ``probability`` is the highest chance in the months of decision so far, or else the newest.
    ``settled`` says of each place whether its event has become certain or impossible.
    """
    names = [str(name) for name in data if str(name).startswith(_RECORD)]
    table = pd.DataFrame({name.removeprefix(_RECORD): data[name].values for name in names})
    state = table.pop("met").map({1: STATES[True], 0: STATES[False]}).fillna(STATES[None])
    now = {"place": data["place"].values, "state": state, "settled": settled}
    now |= {name: table.pop(name) for name in ("probability", "threshold")}
    table = pd.concat([pd.DataFrame(now), table], axis=1).dropna(subset="n", ignore_index=True)
    table["verdict"] = judge_each(table["value_low"], table["value_high"], better="higher")
    return table.astype(dict.fromkeys(_COUNTS, int))


def places_status(data: xr.Dataset, **cautions: str) -> dict[str, object]:
    """The `status_fields` of a trigger that is met if it is at any place; and those ``places``."""
    table = place_records(data)
    places = table["place"][table["state"] == STATES[True]].tolist()
    is_decided = places or (table["state"] == STATES[False]).all()
    if (table["verdict"] != Standing.AHEAD).any():
        cautions["unproven"] = "Its record does not show that it pays at every place."
    issue = months.ordinal(data["decision_issue"].values[-1])
    status = status_fields(issue, bool(places) if is_decided else None, **cautions)
    return status | {"places_met_at_issue": places}


def place_years(data: xr.Dataset) -> pd.DataFrame:
    """The `decision_years` of every place."""
    each = {name: decisions_of(data, k) for k, name in enumerate(data["place"].values.tolist())}
    tables = {name: decision_years(one) for name, one in each.items() if one is not None}
    table: pd.DataFrame = pd.concat(tables, names=["place"])
    return table.reset_index("place").reset_index(drop=True)
