"""The commands ``evolution`` and ``maps`` as functions."""

from typing import Unpack

from ensokit.core.description import describe
from ensokit.core.errors import InputError, reading
from ensokit.core.months import Period
from ensokit.core.options import ReadOptions
from ensokit.core.result import keeps_notes
from ensokit.core.series import select
from ensokit.evolution.maps import TrajectoryMaps, trajectory_maps
from ensokit.evolution.study import EvolutionStudy, evolution_study
from ensokit.io.declarations import refuse_options
from ensokit.workflows import inputs
from ensokit.workflows.grids import gridded
from ensokit.workflows.inputs import Input


@keeps_notes
def run_evolution(
    obs: "Input | None" = None,
    *,
    period: Period | None = None,
    length: int = 12,
    modes: int = 3,
    runs: int = 1000,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> EvolutionStudy:
    """The `evolution_study` of a file or a stored data set, as ``ensokit evolution`` makes it.

    Parameters
    ----------
    obs
        A file, a stored name or a series. By default, the best monthly Niño 3.4 at hand.
    period
        The months to use, as ``1982-01:2019-06``.
    length, modes, runs, seed
        As for `evolution_study`.
    **options
        What the file does not say; see `read`.

    Examples
    --------
    >>> study = ek.run_evolution(period="1982-01:2019-06", runs=100)
    >>> int(study.n.sel(start_month=6))
    37
    """
    series = inputs.series(obs, **options)
    single = [dim for dim, size in series.sizes.items() if size == 1 and dim != "time"]
    with reading("nino34" if obs is None else inputs.label(obs)):
        series = select(series, period).squeeze(single)
        return evolution_study(series, length=length, modes=modes, runs=runs, seed=seed)


@keeps_notes
def run_maps(
    *grid: Input,
    start_month: int = 6,
    length: int = 12,
    modes: int = 2,
    region: str | None = None,
    period: Period | None = None,
    **options: Unpack[ReadOptions],
) -> TrajectoryMaps:
    """The `trajectory_maps` of gridded files, as ``ensokit maps`` makes them.

    Parameters
    ----------
    *grid
        NetCDF files or Zarr stores of one monthly variable, on one grid; or an array or a name.
    start_month, length, modes, region, period
        As for `trajectory_maps`.
    **options
        What the files do not say; see `read`.

    Examples
    --------
    >>> grid = ek.load("nino34").drop_attrs().expand_dims(lat=[-1, 1], lon=[200, 202])
    >>> grid.to_netcdf("grid.nc")
    >>> print(ek.run_maps("grid.nc", period="1982:2019").summary())
    Two EOFs explain 9...% of the variance of 12-month segments from June at the median of 4 ...
    """
    refuse_options(options, ["index", "lead_convention"], "a map is of a field's own record")
    fields = gridded(grid, options)
    if fields is None:
        place = inputs.label(grid[0]) if grid else None
        raise InputError("there is no grid here, with a variable on latitude and longitude", place)
    with reading(describe(fields).source):
        return trajectory_maps(
            fields,
            start_month=start_month,
            length=length,
            modes=modes,
            region=region,
            period=period,
        )
