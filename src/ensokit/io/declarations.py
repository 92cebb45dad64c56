"""Set what a user declares of a file beside what the file says, and draw the consequences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Labelled
from ensokit.core.description import Description, describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError
from ensokit.core.indices import INDICES, Index
from ensokit.core.missing import apparent_codes, with_every_value_real, without_missing_codes
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.units import may_restate
from ensokit.indices.smoothness import is_unsmoothed
from ensokit.indices.sst import TO_IMPACTS, impossible, in_celsius
from ensokit.io.labels import index_stated, usual_units

Source = TypeVar("Source")
Data = TypeVar("Data")

TABLE_OPTIONS = ("day_first", "decimal", "columns", "where")
_VALUES = ("mean", "members", "sd")


class OptionError(InputError):
    """An option that cannot apply to a file, or that contradicts it."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(f"`{option}=` cannot apply: {reason}")
        self.option = option


def refuse_options(options: ReadOptions, names: Sequence[str], reason: str) -> None:
    """Refuse any of these options that was given."""
    for name in names:
        if options.get(name) is not None:
            raise OptionError(name, reason)


def read_each(
    read: Callable[[Source, ReadOptions], Data], sources: Sequence[Source], options: ReadOptions
) -> list[Data]:
    """Read several sources, each with the options that apply to it. Each must apply to one."""
    found = []
    refusals: dict[str, list[OptionError]] = {name: [] for name in file_options(options)}
    for source in sources:
        own = dict(file_options(options))
        while True:
            try:
                found.append(read(source, cast(ReadOptions, own)))
                break
            except OptionError as error:
                refusals[error.option].append(error)
                if len(refusals[error.option]) == len(sources):
                    raise
                del own[error.option]
    return found


def declared(data: Labelled, options: ReadOptions) -> Labelled:
    """A series or a forecast with the user's index, averaging, quantity, units and missing code.

    A declaration that contradicts the data is refused. An index of the table is then monthly
    unless it is said to be seasonal, and an SST index is in °C, with every value possible.
    """
    if "issue" not in data.dims:
        refuse_options(options, ["lead_convention"], "these are not forecasts")
    data = with_declarations(data, options)
    if isinstance(data, xr.DataArray):
        return _with_full_name(_checked(data, options))
    description = describe(data)
    names = [name for name in _VALUES if name in data]
    if not names:
        refuse_options(options, ["quantity", "units", "missing"], "these are only probabilities")
    for name in reversed(names):  # the mean comes last, and describes the forecast
        values = _checked(labelled(data[name], description), {} if name == "sd" else options)
        data = labelled(data.assign({name: values.drop_attrs(deep=False)}), describe(values))
    return _with_full_name(data)


def with_declarations(data: Labelled, options: ReadOptions) -> Labelled:
    """The first half of `declared`, which reads no value and so leaves a grid on disk."""
    if (name := options.get("index")) is not None:
        data = _with_index(data, index_stated(name))
    stated = describe(data)
    stated = replace(stated, units=stated.units and usual_units(stated.units))
    units = options.get("units")
    given: dict[str, Any] = {
        "averaging": options.get("averaging"),
        "quantity": options.get("quantity"),
        "units": units and usual_units(units),
    }
    given = {name: value for name, value in given.items() if value is not None}
    description = replace(stated, **given)
    for name, value in given.items():
        said = getattr(stated, name)
        if said not in (None, value) and not (name == "units" and may_restate(said, value)):
            owner = stated.index.title if stated.index else "the data"
            raise OptionError(name, f"for {owner}, it is stated as {said}")
    if (code := options.get("missing")) is not None:
        data = with_every_value_real(data) if np.isnan(code) else _without_code(data, code)
    return labelled(data, description)


def _with_index(data: Labelled, index: Index | None) -> Labelled:
    stated = describe(data)
    if index is None:
        return data
    if index.monthly and stated.averaging == 1:
        raise OptionError("index", f"{index.title} is a three-month mean, and these are months")
    aims = data.coords.get("target_index")
    if aims is not None and (aims == "unknown").any():
        return data.assign_coords(target_index=aims.where(aims != "unknown", index.key))
    if stated.index and stated.index.averaged(1) != index.averaged(1):
        raise OptionError("index", f"the data are labelled as {stated.index.title}")
    if stated.index == index:
        return data
    return labelled(data, index=index)


def _without_code(data: Labelled, code: float) -> Labelled:
    def masked(values: xr.DataArray) -> xr.DataArray:
        # The tolerance finds -99.9 in single precision too.
        return values.where(~(abs(values - code) <= 1e-6 * abs(code)))

    if isinstance(data, xr.DataArray):
        return masked(data)
    return data.assign({name: masked(data[name]) for name in _VALUES if name in data})


def _checked(values: xr.DataArray, options: ReadOptions) -> xr.DataArray:
    """Values without codes, and in °C if they are of an SST index."""
    index = describe(values).index
    known = index is not None and index.key in INDICES
    if known or options.get("missing") is None:
        values = without_missing_codes(values, index)
    if not known and options.get("missing") is None:
        _refuse_doubtful_codes(values)
    if describe(values).quantity == "standardised":
        return labelled(values, units="1")
    if index is None or not index.is_sst:
        return values
    values = in_celsius(values)
    quantity = describe(values).quantity
    if options.get("quantity") not in (None, quantity):
        raise OptionError("quantity", f"the values can only be {quantity}")
    if (wrong := impossible(values)).any():
        kind = "sea temperature" if quantity == "absolute" else "sea temperature anomaly"
        raise InputError(
            f"{index.title} is {_first(values, wrong)}, which is no {kind} in °C; correct it, or "
            f"name a code for missing values with `missing=`; {TO_IMPACTS}"
        )
    _check_seasonal(values, index_stated(options.get("index")))
    return values


def _check_seasonal(values: xr.DataArray, named: Index | None) -> None:
    """Refuse to call values ONI that are only what ONI is made from."""
    if named is None or not named.monthly:
        return
    if describe(values).quantity == "absolute":
        raise OptionError("index", f"{named.title} is an anomaly, and these are temperatures")
    if values.dims == ("time",) and is_unsmoothed(values.values):
        raise OptionError(
            "index",
            f"{named.title} is a three-month mean, and these vary as single months do; "
            f"say `index={named.monthly}`",
        )


def _refuse_doubtful_codes(values: xr.DataArray) -> None:
    _, doubtful = apparent_codes(values.values)
    if doubtful.any():
        code = values.values[doubtful][0]
        raise InputError(
            f"{_first(values, doubtful)} is far from the other values; if it stands for "
            f"a missing one, say `missing={code:g}`, and if it is real, `missing=nan`"
        )


def _first(values: xr.DataArray, where: Bools) -> str:
    """The first of some values, with its month: ``124 in 2014-03``."""
    value = values[tuple(np.argwhere(where)[0])]
    month = value["time" if "time" in values.dims else "issue"].values
    return f"{value.item():g} in {months.label(months.ordinals([month])[0])}"


def _with_full_name(data: Labelled) -> Labelled:
    """Niño 3.4 is monthly unless it is said not to be; its three-month anomaly is ONI."""
    stated = describe(data)
    if stated.index is None or stated.index.key not in INDICES:
        return data
    if isinstance(data, xr.DataArray) or set(_VALUES) & set(data):
        data = monthly_unless_stated(data)
    if "target_index" not in data.coords:
        return labelled(data, index=_full_name(stated.index, stated))
    aims = data["target_index"]
    keys = [_full_name(INDICES[k], stated).key if k in INDICES else k for k in aims.values.tolist()]
    return data.assign_coords(target_index=(aims.dims, keys))


def _full_name(index: Index, stated: Description) -> Index:
    if stated.quantity == "standardised":
        return index
    return index.averaged(1 if stated.quantity == "absolute" else stated.averaging)
