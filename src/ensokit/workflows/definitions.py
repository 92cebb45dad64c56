"""The observations that a definition of an event is applied to."""

from contextlib import suppress
from dataclasses import replace
from typing import Unpack

import xarray as xr

from ensokit.core.errors import InputError, reading
from ensokit.core.indices import INDICES
from ensokit.core.options import ReadOptions, file_options
from ensokit.indices.anomalies import CENTRED, SLIDING
from ensokit.indices.definitions import Definition, defined_anomalies
from ensokit.indices.kinds import RELATIVE, SEASONAL
from ensokit.indices.regions import sst_means
from ensokit.store import manifest, vintages
from ensokit.store.stored import available
from ensokit.workflows import inputs
from ensokit.workflows.grids import grid_index, gridded
from ensokit.workflows.inputs import Input


def definition_anomalies(
    definition: Definition, obs: "Input | None" = None, **options: Unpack[ReadOptions]
) -> xr.DataArray:
    """The monthly anomalies that a definition smooths, by default from the best data at hand."""
    options = file_options(options)
    spec = record_for(definition, monthly=True) if obs is None else obs
    grid = gridded([spec], options)
    with reading(inputs.label(spec)):
        series = in_file(spec, definition, options) if grid is None else in_grid(grid, definition)
        return defined_anomalies(series, definition)


def of_kind(definition: Definition, kind: str | None) -> Definition:
    """A kind of index may choose the traditional or the relative one, and must fit the rest."""
    if kind is None:
        return definition
    fitting = {1: ("anomaly", "relative"), 3: SEASONAL}.get(definition.smoothing, ())
    if kind not in fitting or (kind in ("oni", *RELATIVE) and definition.region != "nino34"):
        raise InputError(f"`kind={kind}` does not go with this definition; leave one of them out")
    return replace(definition, relative=kind in RELATIVE)


def record_for(definition: Definition, *, monthly: bool = False) -> str:
    """The stored name that serves a definition best: CPC's own index, if it is on that."""
    if definition.region != "nino34":
        return record_of(definition.region)
    is_cpcs = (definition.smoothing, definition.base) == (3, CENTRED) and not monthly
    for name in ("roni", "rnino34") if is_cpcs else ("rnino34",):
        if definition.relative and name in available():
            return name
    return "oni" if is_cpcs else "nino34"


def record_of(region: str) -> str:
    """The stored name with a region's newest ERSST; failing that, with its OISST."""
    if region == "nino34":
        return region
    if region not in INDICES:
        return "ersst_grid"
    entries = vintages.at_hand()
    held = {name: vintages.in_use(name, entries) for name in ("ersst5", "ersst_grid")}
    last = {
        name: (not files[0].is_built_in, manifest.months_of(files)[-1])
        for name, files in held.items()
        if files
    }
    return max(last, key=last.__getitem__, default="oisst")


def in_file(spec: Input, definition: Definition, options: ReadOptions) -> xr.DataArray:
    """A file's series of the definition's region, or else its main one."""
    if definition.region != "nino34":
        with suppress(InputError):
            return inputs.series(spec, **ReadOptions(variable=definition.region) | options)
    return inputs.series(spec, **options)


def in_grid(
    grid: xr.DataArray, definition: Definition, mask: xr.DataArray | None = None
) -> xr.DataArray:
    """A grid's monthly series of the definition's region."""
    if "issue" in grid.dims:
        raise InputError("a definition applies to observations, and these are forecasts")
    if not definition.relative:
        return sst_means(grid, definition.region, mask=mask)[0]
    base = None if definition.base in (CENTRED, SLIDING) else definition.base
    return grid_index(grid, "relative", base=base, mask=mask)
