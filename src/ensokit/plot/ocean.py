"""The sea surface: a map of anomalies, and the time-longitude section along the equator."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import MultipleLocator

from ensokit.core import months
from ensokit.core.description import describe
from ensokit.grids.boxes import REGIONS, compass
from ensokit.indices.land import land_map
from ensokit.indices.ocean import EQUATOR, Ocean
from ensokit.plot.colours import MUTED, OBSERVED
from ensokit.plot.maps import as_map, map_scale
from ensokit.plot.style import ANOMALY_MAP, axes, styled

_LAND = "#e4e1da"


@styled
def ocean_map(ocean: Ocean, *, ax: Axes | None = None) -> Axes:
    """The SST anomalies of the newest month, with coasts. The box is Niño 3.4.

    Parameters
    ----------
    ocean
        The result of `ek.latest_ocean`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ek.plot.ocean_map(ek.latest_ocean(issue="2015-11")).get_title("left")
    'Sea surface temperature anomalies, October 2015'
    """
    lat, lon = ocean.field["lat"].values, ocean.field["lon"].values
    ax = axes(ax, width=8.0, height=1.5 + 7.2 * np.ptp(lat) / 360)
    cells = ax.pcolormesh(
        lon, lat, ocean.field.values, cmap=ANOMALY_MAP, norm=_scale(ocean), rasterized=True
    )
    _draw_land(ax, lat[0], lat[-1])
    box = REGIONS["nino34"]
    corner, height = (box.west % 360, box.south), box.north - box.south
    ax.add_artist(Rectangle(corner, box.width, height, fill=False, color=OBSERVED, linewidth=0.6))
    as_map(ax)
    ax.set(xlim=(0, 360), ylim=(lat[0], lat[-1]))
    ax.set_title(f"Sea surface temperature anomalies, {months.month_label(ocean.month)}")
    _draw_scale(cells, ax, ocean)
    return ax


@styled
def ocean_section(ocean: Ocean, *, ax: Axes | None = None) -> Axes:
    """Two years of SST anomalies along the equator in the Pacific, with time running down.

    Parameters
    ----------
    ocean
        The result of `ek.latest_ocean`.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ek.plot.ocean_section(ek.latest_ocean(issue="2015-11")).get_title("left")
    'SST anomalies from 5°S to 5°N, to October 2015'
    """
    ax = axes(ax, width=5.6, height=5.4)
    pacific = ocean.equator.sel(lon=slice(EQUATOR.west, EQUATOR.east))
    time = months.ordinals(pacific["time"].values)
    cells = ax.pcolormesh(
        pacific["lon"], time, pacific.values, cmap=ANOMALY_MAP, norm=_scale(ocean), rasterized=True
    )
    ax.invert_yaxis()
    labelled = time[::-3]
    ax.set_yticks(labelled, [months.span_label(month, month) for month in labelled])
    ax.xaxis.set_major_locator(MultipleLocator(30))
    ax.xaxis.set_major_formatter(lambda degrees, _: compass(degrees, "EW", "°"))
    ax.set_title(f"SST anomalies from 5°S to 5°N, to {months.month_label(ocean.month)}")
    _draw_scale(cells, ax, ocean)
    return ax


def _scale(ocean: Ocean) -> CenteredNorm:
    return CenteredNorm(halfrange=ocean.limit)


def _draw_scale(colours: ScalarMappable, ax: Axes, ocean: Ocean) -> None:
    stated = describe(ocean.field)
    source = f"{stated.dataset}, " if stated.dataset else ""
    map_scale(colours, [ax], f"°C ({source}base period {stated.base_period})", extend="both")


def _draw_land(ax: Axes, south: float, north: float) -> None:
    land = land_map()
    step = 180 / len(land)
    lat, lon = np.arange(-90, 90, step) + step / 2, np.arange(0, 360, step) + step / 2
    rows = (lat > south - step) & (lat < north + step)
    ax.contourf(lon, lat[rows], land[rows], levels=[0.5, 1], colors=[_LAND])
    ax.contour(lon, lat[rows], land[rows], levels=[0.5], colors=[MUTED], linewidths=0.4)
