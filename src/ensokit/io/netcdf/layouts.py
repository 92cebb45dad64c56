"""The time, or the start, lead and member, of each field in the files of a grid.

Labels are worked out on the numbers of the fields, so that no field has to be read.
"""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError, note, reading
from ensokit.ensembles.members import AXES
from ensokit.io.netcdf.axes import CPC_FILE, forecast_axes, is_ensemble
from ensokit.io.netcdf.mosaic import GridFile
from ensokit.io.netcdf.opening import centred, dates, decoded, is_time, period_dates

_DEPTHS = r"z|z_t|zlev|lev|level|olevel|depth.?|st_ocean"


class Header(NamedTuple):
    """A file without its fields: its other variables, and its and the fields' attributes."""

    source: GridFile
    labels: dict[Hashable, xr.Variable]
    attrs: dict[str, Any]

    def numbers(self) -> xr.Variable:
        source = self.source
        numbers = source.first + np.arange(source.count).reshape(list(source.outer.values()))
        attrs = {"coordinates": self.attrs["coordinates"]} if "coordinates" in self.attrs else {}
        return xr.Variable(tuple(source.outer), numbers, attrs)

    def names(self) -> dict[str, str]:
        """The model and the member that the file is of, if it says."""
        cpc = CPC_FILE.fullmatch(self.source.path.name)
        model = cpc["model"] if cpc else self.attrs.get("source_id", "")
        return {"model": str(model), "member": str(self.attrs.get("variant_label", ""))}


class _Part(NamedTuple):
    header: Header
    layout: xr.DataArray
    days: float  # that a field stands for; 0 if the file does not say


def layouts(
    headers: list[Header], lead_convention: str | None, *, any_step: bool = False
) -> list[xr.DataArray]:
    """The numbers of the files' fields, on the labels that they are to have.

    With ``any_step``, fields that are further apart than months keep their own dates.
    """
    variables = [h.labels | {h.source.variable: h.numbers()} for h in headers]
    # Labelling takes longer than reading a box, so files that continue each other share it.
    if joined := _end_to_end(headers, variables):
        headers, variables = headers[:1], [joined]
    parts = [_part(*file, lead_convention) for file in zip(headers, variables, strict=True)]
    if any_step and "time" in parts[0].layout.dims:
        gaps = np.diff(months.ordinals(parts[0].layout["time"].values))
        if np.gcd.reduce(gaps) > 1:
            return _named(parts)
    return _named(_on_one_clock(parts))


def _end_to_end(
    headers: list[Header], files: list[dict[Hashable, xr.Variable]]
) -> dict[Hashable, xr.Variable] | None:
    """The variables of files as those of one, if they differ only along one dimension."""
    forms = {
        repr([header.names(), *((name, v.dims, v.attrs) for name, v in file.items())])
        for header, file in zip(headers, files, strict=True)
    }
    if len(forms) > 1:
        return None
    first = files[0]
    differing = [
        name
        for name in headers[0].labels
        if not all(np.array_equal(file[name].values, first[name].values) for file in files)
    ]
    dims = [name for name in differing if name in headers[0].source.outer]
    # A file that is labelled by target month may take its start from its name or first month.
    if len(dims) != 1 or dims == ["target"] or any(dims[0] not in first[n].dims for n in differing):
        return None
    dim = dims[0]
    other_sizes = {repr({**header.source.outer, dim: None}) for header in headers}
    if len(other_sizes) > 1:
        return None
    joined = dict(first)
    for name, variable in first.items():
        if dim in variable.dims:
            values = np.concatenate([file[name].values for file in files], variable.dims.index(dim))
            joined[name] = xr.Variable(variable.dims, values, variable.attrs)
    return joined if np.unique(joined[dim].values).size == joined[dim].size else None


def _part(
    header: Header, variables: dict[Hashable, xr.Variable], lead_convention: str | None
) -> _Part:
    name, path = header.source.variable, header.source.path
    with reading(path):
        labels = decoded(variables)
        labels.encoding["source"] = str(path)
        if is_ensemble(labels):
            layout, days = forecast_axes(labels, lead_convention)[name], 0.0
        else:
            layout, days = _on_time(labels, labels[name])
    if header.source.count == 1 and "daily" in str(header.attrs.get("long_name")).lower():
        days = days or 1
    layout = _surface(layout).reset_coords(drop=True)
    single = [dim for dim, n in layout.sizes.items() if n == 1 and dim not in ("time", *AXES)]
    return _Part(header, layout.squeeze(single, drop=True), days)


def _on_time(labels: xr.Dataset, layout: xr.DataArray) -> tuple[xr.DataArray, float]:
    """The layout along ``time``, and the days that each field's bounds span."""
    clocks = [c for c in layout.coords.values() if c.ndim < 2 and (is_time(c) or c.name == "time")]
    if not clocks:
        raise InputError(f"{layout.name} has no dates; give it a CF time coordinate")
    time = max(clocks, key=lambda clock: (clock.name in layout.dims, clock.name == "time"))
    layout = layout.drop_vars([clock.name for clock in clocks])
    layout = layout.rename({time.dims[0]: "time"}) if time.ndim else layout.expand_dims("time")
    middle, days = centred(labels, time), 0.0
    if middle is not time:
        bounds = labels[time.attrs["bounds"]].values.ravel()[:2]
        start, end = dates(xr.DataArray(bounds, name=time.name, attrs=time.attrs))
        days = float(np.timedelta64(end - start, "s") / np.timedelta64(1, "D"))
    stamps, length = period_dates(labels, time) if time.ndim else (dates(middle), 1)
    return layout.assign_coords(time=np.atleast_1d(stamps)).assign_attrs(months=length), days


def _surface(layout: xr.DataArray) -> xr.DataArray:
    for dim, size in layout.sizes.items():
        vertical = layout[dim].attrs.get("axis") == "Z" or re.fullmatch(_DEPTHS, str(dim), re.I)
        if vertical and size > 1:
            if str(layout[dim].attrs.get("units")).lower() in ("pa", "hpa", "mb", "millibar"):
                raise InputError(f"{layout.name} has {size} pressure levels; give a file of one")
            top = layout.isel({dim: np.abs(layout[dim].values).argmin()})
            note(f"{layout.name} has {size} levels; the top one, {top[dim].item():g}, was used.")
            return top
    return layout


def _on_one_clock(parts: list[_Part]) -> list[_Part]:
    """Monthly fields get month stamps, whatever their calendars; finer ones keep their dates."""
    if not all("time" in part.layout.dims for part in parts):
        return parts
    times = [part.layout["time"].values for part in parts]
    instants = {_instant(date) for dates_of_part in times for date in dates_of_part}
    if len({month for month, _, _ in instants}) < len(instants):
        if len({getattr(values[0], "calendar", None) for values in times}) > 1:
            raise InputError("the files share months but not a calendar; reduce them separately")
        return parts
    for part in parts:
        if part.days and not 27 <= part.days <= 32:
            raise InputError(
                f"its fields stand for {part.days:g} days, not a month; "
                "give monthly means, or all the days of each month",
                part.header.source.path,
            )
    return [
        part._replace(layout=part.layout.assign_coords(time=months.stamps(months.ordinals(values))))
        for part, values in zip(parts, times, strict=True)
    ]


def _instant(date: Any) -> tuple[int, int, int]:
    """Month, day and hour, which can be compared across calendars."""
    return months.ordinal(date), getattr(date, "day", 1), getattr(date, "hour", 0)


def _named(parts: list[_Part]) -> list[xr.DataArray]:
    """Layouts with the model or member that each file names, where that tells something."""
    found = [part.layout for part in parts]
    for dim in ("member", "model"):
        names = [part.header.names()[dim] for part in parts]
        telling = len(set(names)) > 1 or (dim == "model" and "issue" in found[0].dims)
        if telling and all(names) and not any(dim in layout.dims for layout in found):
            found = [a.expand_dims({dim: [name]}) for a, name in zip(found, names, strict=True)]
    return found
