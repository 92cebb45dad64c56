"""The commands ``evolution`` and ``maps`` as functions."""

from typing import Unpack

from ensokit.core.description import describe
from ensokit.core.errors import reading
from ensokit.core.options import ReadOptions
from ensokit.core.result import keeps_notes
from ensokit.core.series import select
from ensokit.evolution.maps import TrajectoryMaps, trajectory_maps
from ensokit.evolution.study import EvolutionStudy, evolution_study
from ensokit.io.declarations import refuse_options
from ensokit.io.files import FilePath
from ensokit.io.netcdf.grids import open_grid
from ensokit.workflows import inputs


@keeps_notes
def run_evolution(
    obs: FilePath | None = None,
    *,
    period: str | None = None,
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
        A file or a stored name. By default, the best monthly Niño 3.4 at hand.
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
    with reading(obs or "nino34"):
        series = select(series, period).squeeze(single)
        return evolution_study(series, length=length, modes=modes, runs=runs, seed=seed)


@keeps_notes
def run_maps(
    *grid: FilePath,
    start_month: int = 6,
    length: int = 12,
    modes: int = 2,
    region: str | None = None,
    period: str | None = None,
    **options: Unpack[ReadOptions],
) -> TrajectoryMaps:
    """The `trajectory_maps` of gridded files, as ``ensokit maps`` makes them.

    Parameters
    ----------
    *grid
        NetCDF files or Zarr stores of one monthly variable, on one grid.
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
    fields = open_grid(*grid, **options)
    with reading(describe(fields).source):
        return trajectory_maps(
            fields,
            start_month=start_month,
            length=length,
            modes=modes,
            region=region,
            period=period,
        )
