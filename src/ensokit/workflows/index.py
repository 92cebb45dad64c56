"""An index from a series or from gridded SST, observed or forecast."""

from contextlib import suppress
from typing import Unpack

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes, reading
from ensokit.core.forecasts import as_forecast
from ensokit.core.months import Period
from ensokit.core.options import ReadOptions, file_options
from ensokit.core.result import keeps_notes
from ensokit.core.series import index_name, select
from ensokit.grids.boxes import REGIONS, Box, find_region
from ensokit.grids.cluster import Progress, computing
from ensokit.indices.anomalies import anomalies
from ensokit.indices.definitions import Definition, defined_index, find_definition
from ensokit.indices.diversity import Diversity, diversity
from ensokit.indices.kinds import KINDS, RELATIVE, check_kind, series_index, usual_anomalies
from ensokit.indices.modes import MODES, sst_modes
from ensokit.indices.result import IndexResult, Modes
from ensokit.io.files import FilePath
from ensokit.io.netcdf.grids import open_mask
from ensokit.workflows import inputs
from ensokit.workflows.definitions import in_file, in_grid, of_kind, record_for, record_of
from ensokit.workflows.forecast_data import has_long_grid, stored_modes
from ensokit.workflows.grids import grid_index, gridded
from ensokit.workflows.inputs import Input

GRID_KINDS = ("modes", "diversity")


@keeps_notes
def run_index(
    *obs: Input,
    kind: str | None = None,
    region: str | Box | None = None,
    base: str | None = None,
    period: Period | None = None,
    definition: str | Definition | None = None,
    threshold: float | str | None = None,
    smoothing: int | None = None,
    duration: int | None = None,
    mask: FilePath | xr.DataArray | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReadOptions],
) -> IndexResult | Modes | Diversity:
    """What ``ensokit index`` does: an index with its episodes, the SST modes, or kinds of event.

    Parameters
    ----------
    obs
        A series or a stored name, or the files of a grid. By default, the best data at hand.
    kind, region, base
        As for `grid_index`. A grid also has the kinds ``modes`` and ``diversity``. Of a file with
        several series, ``region`` picks one.
    period
        The months, or a forecast's starts, to keep. Base periods and episodes use them all.
    definition, threshold, smoothing, duration
        What makes an episode, if not CPC's rule; see `find_definition`.
    mask
        A file with the grid's own land or sea mask.
    scheduler
        The address of a ``dask.distributed`` cluster on which to read a grid.
    progress
        Called with the number of tasks done, and the number in all, while a grid is read.
    options
        What the files do not say, as for `read`.

    Examples
    --------
    >>> ek.run_index("nino34", kind="anomaly", base="1991:2020").findings()["meaning"]
    'Monthly anomalies in °C; base: 1991-2020.'
    >>> ek.run_index(threshold=2, duration=1, period="1990:2020").episodes["peak"].tolist()
    [2.4, 2.6]
    """
    options = file_options(options)
    check_kind(kind, base, KINDS + GRID_KINDS)
    rule = None
    if any(part is not None for part in (definition, threshold, smoothing, duration)):
        rule = find_definition(definition, region, threshold, smoothing, duration, base)
        rule = of_kind(rule, kind)
    if kind in GRID_KINDS and region:
        raise InputError(f"`kind={kind}` has its own regions; leave out `region=`")
    if kind == "modes" and not obs and mask is None and not has_long_grid():
        return _modes(stored_modes(), base, period)  # the built-in grid lacks some of their boxes
    if not obs:
        obs = (record_for(rule) if rule else _default_input(kind, region, base, options),)

    grid, place = gridded(obs, options), inputs.label(obs[0])
    if grid is not None:
        sea = mask if mask is None or isinstance(mask, xr.DataArray) else open_mask(mask)
        with reading(describe(grid).source or place), computing(scheduler, progress):
            if kind == "modes":
                return _modes(sst_modes(grid, mask=sea), base, period)
            if kind == "diversity":
                return diversity(grid, base=base, period=period, mask=sea)
            if rule:
                index = _by_rule(in_grid(grid, rule, sea), rule, kind, base)
            else:
                index = grid_index(grid, kind, region=region or "nino34", base=base, mask=sea)
    elif kind in GRID_KINDS:
        raise InputError(f"`kind={kind}` needs gridded SST, and this is a series", place)
    elif len(obs) > 1 or mask is not None or scheduler:
        raise InputError("several files, `mask=` and `scheduler=` are for grids; this is a series")
    else:
        with reading(place):
            if rule:
                index = _by_rule(in_file(obs[0], rule, options), rule, kind, base)
            else:
                index = series_index(_series(obs[0], kind, region, base, options), kind, base=base)

    if "issue" not in index.dims:
        return IndexResult.of_series(index, period, rule)
    forecast = as_forecast(select(index, period, "issue"), Conventions="CF-1.10")
    return IndexResult(labelled(forecast, index=describe(index).index))


def _default_input(
    kind: str | None, region: str | Box | None, base: str | None, options: ReadOptions
) -> str:
    """The stored name that serves best: the agency's own index, if that is what is asked for."""
    name, _ = find_region(region or "nino34")
    if kind in GRID_KINDS:
        return "ersst_grid"
    if "variable" in options or name != "nino34":
        return record_of(name)
    if kind in RELATIVE:
        return "roni" if kind == "roni" else "rnino34"
    return "oni" if kind in (None, "oni") and base is None else "nino34"


def _by_rule(
    series: xr.DataArray, rule: Definition, kind: str | None, base: str | None
) -> xr.DataArray:
    """A definition's index, from a series that can meet the ``kind`` and ``base`` beside it."""
    if kind or base:
        with collect_notes():  # only its refusals apply
            series_index(series, kind, base=base)
    if base and describe(series).quantity == "anomaly":
        series = anomalies(series, base=base)
    return defined_index(series, rule)


def _modes(means: xr.Dataset, base: str | None, period: Period | None) -> Modes:
    if "issue" in means.dims:
        raise InputError("`kind=modes` is for observations and simulations, not forecasts")

    modes = xr.Dataset({name: usual_anomalies(means[name], base) for name in MODES})
    return Modes(select(modes, period).reset_coords(drop=True).assign_attrs(Conventions="CF-1.10"))


def _series(
    spec: Input,
    kind: str | None,
    region: str | Box | None,
    base: str | None,
    options: ReadOptions,
) -> xr.DataArray:
    """The series to make an index of that ``kind`` from.

    Of a file's two columns, full values serve for SST and for a new base period, and the
    published anomalies for anomalies.
    """
    wanted = find_region(region)[0] if region else None
    if wanted and wanted not in REGIONS:
        raise InputError(f"the box {wanted} needs gridded SST; a series has only its own regions")
    column: ReadOptions = {} if wanted in (None, "nino34") else {"variable": wanted}
    series = inputs.series(spec, **(column | options))
    index = describe(series).index
    if wanted and index is None:
        raise InputError("`region=` picks among named series; to name this one, say `index=`")
    if wanted and index and index.region != wanted:
        raise InputError(f"this is {index_name(series)}, not {wanted}; leave out `region=`")
    if "variable" in options or not (index and index.has_phases) or index.relative:
        return series
    is_full = describe(series).quantity == "absolute"
    needs_full = kind == "sst" or base is not None
    needs_published = not needs_full and (
        kind in ("anomaly", "seasonal") or index.region != "nino34"
    )
    if (needs_full and not is_full) or (needs_published and is_full):
        column = {"variable": index.region if needs_full else f"{index.region}_anom"}
        with suppress(InputError):  # the file has no such second column
            return inputs.series(spec, **(column | options))
    return series
