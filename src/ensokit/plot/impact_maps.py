"""Maps of an outcome's odds, link and skill: of a grid's cells, or of districts."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats
from ensokit.core.errors import InputError
from ensokit.impacts.maps import LEAST_SHOWN, map_fields
from ensokit.impacts.names import clearest_season, headline, subject, titled, when
from ensokit.impacts.places import on_grid
from ensokit.impacts.result import Impacts
from ensokit.impacts.track_record import KNOWN
from ensokit.plot.colours import OBSERVED
from ensokit.plot.maps import as_map, map_scale, unbroken
from ensokit.plot.style import GAIN_MAP, axes, legend, styled

SEA, NO_DATA, DRY, NO_TILT, NEAR_NORMAL = "#dde6f6", "#c4c4c4", "#f3cfd3", "#ffffff", "#e4e6a8"
_STEPS = [LEAST_SHOWN, 0.45, 0.5, 0.6, 0.7, 1.001]  # of the likeliest tercile's chance
# ColorBrewer's brown and green for rain, and its purple and orange for anything else.
_SHADES = {
    "BrBG": (
        ["#f6e8c3", "#dfc27d", "#bf812d", "#8c510a", "#543005"],
        ["#c7eae5", "#80cdc1", "#35978f", "#01665e", "#003c30"],
    ),
    "PuOr_r": (
        ["#d8daeb", "#b2abd2", "#8073ac", "#542788", "#2d004b"],
        ["#fee0b6", "#fdb863", "#e08214", "#b35806", "#7f3b08"],
    ),
}
_MOST_DOTS = 90  # across a map


class _Layer(NamedTuple):
    """Each place's colour ``(place, 4)``, which are ``marked``, and the words around them."""

    colours: Floats
    marked: Bools
    title: str
    scale: ScalarMappable
    label: str
    mark: str
    keys: dict[str, str]


@styled
def impact_map(
    found: Impacts, *, kind: str = "correlation", season: str | None = None, ax: Axes | None = None
) -> Axes:
    """The correlation, odds or skill of a grid or of districts.

    Parameters
    ----------
    found
        The result for a grid, or for its ``areas``. That of `run_impacts` has coasts and borders.
    kind
        ``correlation``, marked where the link is more than chance; ``odds``, the chance of the
        likeliest tercile, marked where such odds had skill; or ``skill``, the RPSS at their lead.
    season
        One of its seasons. By default the one with the most links.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> rain = ek.load("us_rain").isel(place=0, drop=True)
    >>> grid = rain.expand_dims(lat=[25, 30], lon=[-85, -80])
    >>> found = ek.enso_impacts(grid, ek.load("oni"), season="DJF")
    >>> ek.plot.impact_map(found).get_title("left")
    'Correlation of rain with ONI, Dec–Feb'
    """
    if not found.has_maps:
        raise InputError("only a grid has maps, or its `areas=`")
    data, season = found.data, season or clearest_season(found.data)
    layers = {"correlation": _correlation, "odds": _odds, "skill": _skill}
    if kind not in layers or (kind == "odds" and headline(data, season) is None):
        raise InputError("`kind=` is correlation, skill or, if a forecast reaches the season, odds")
    layer = layers[kind](found, map_fields(data), season)
    if found.is_grid:
        ax = _draw_cells(data, layer, ax)
        mark: Any = Line2D([], [], color=OBSERVED, marker="o", ms=2.5, ls="")
    else:
        ax = _draw_districts(data, layer, ax)
        mark = Patch(facecolor="none", edgecolor=OBSERVED, hatch="...", lw=0)
    as_map(ax)
    keys = layer.keys | {"No data": NO_DATA}
    ax.set_facecolor(NO_DATA)
    if "outline_land" in data:  # districts have their own, finer borders
        _draw_land(data["outline_land"].values, ax, with_lines=found.is_grid)
        keys["Sea"] = SEA
    ax.set_title(layer.title)
    entries = {
        name: Patch(facecolor=colour, edgecolor="0.4", lw=0.4) for name, colour in keys.items()
    }
    entries |= {layer.mark: mark} if layer.marked.any() else {}
    if kind == "odds":
        ticks = [-step for step in _STEPS[-2::-1]] + _STEPS[:-1]
        map_scale(
            layer.scale, [ax], layer.label, ticks=ticks, format=lambda p, _: f"{100 * abs(p):.0f}"
        )
    else:
        map_scale(layer.scale, [ax], layer.label, extend="both")
    legend(ax.get_figure(root=False), entries, loc="outside lower center", ncols=3, fontsize=8)  # type: ignore[arg-type]
    return ax


def _palette(found: Impacts) -> str:
    return "BrBG" if found.settings.units == "mm" else "PuOr_r"


def _shaded(scale: ScalarMappable, values: xr.DataArray) -> Floats:
    """Colours, which are clear where there is no value."""
    colours = np.asarray(scale.to_rgba(np.nan_to_num(values.values)))
    colours[np.isnan(values.values)] = 0
    return colours


def _correlation(found: Impacts, fields: xr.Dataset, season: str) -> _Layer:
    one, scale = fields.sel(season=season), ScalarMappable(Normalize(-0.8, 0.8), _palette(found))
    title = f"Correlation of {subject(found.data)} with {found.settings.index_name}"
    return _Layer(
        _shaded(scale, one["correlation"]),
        one["significant"].values,
        f"{title}, {titled(found.data, season)}",
        scale,
        "Lower ← with El Niño → higher",
        "A link beyond chance",
        {},
    )


def _skill(found: Impacts, fields: xr.Dataset, season: str) -> _Layer:
    one, scale = fields.sel(season=season), ScalarMappable(Normalize(-0.4, 0.4), GAIN_MAP)
    lead, marked = KNOWN, np.full(fields.sizes["place"], False)
    if "skill_lead" in one.coords:
        one = one.isel(coming=int(one["headline"]))
        lead, marked = one["skill_lead"].item(), one["has_skill"].values
    colours = _shaded(scale, fields["rpss"].sel(tested=season, lead=lead))
    colours[one["dry"].values] = to_rgba(DRY)
    enso = _at_lead(lead)
    title = f"Past-only skill for {subject(found.data)} {enso}, {titled(found.data, season)}"
    keys = {"Too dry for odds": DRY} if one["dry"].any() else {}
    return _Layer(colours, marked, title, scale, "RPSS", "Ahead of climatology", keys)


def _odds(found: Impacts, fields: xr.Dataset, season: str) -> _Layer:
    one = fields.sel(season=season)
    one = one.isel(coming=int(one["headline"]))
    below, above = _SHADES[_palette(found)]
    shades = ListedColormap([*below[::-1], NO_TILT, *above])
    edges = [-step for step in _STEPS[::-1]] + _STEPS
    scale = ScalarMappable(BoundaryNorm(edges, shades.N), shades)
    colours = _shaded(scale, one["likeliest"].fillna(0) * one["likeliest_chance"])
    keys = {"No tercile stands out": NO_TILT}
    for name, colour, places in (
        ("Near normal is likeliest", NEAR_NORMAL, one["likeliest"].values == 0),
        ("Too dry for odds", DRY, one["dry"].values),
    ):
        colours[places] = to_rgba(colour)
        keys |= {name: colour} if places.any() else {}
    assert found.settings.issue is not None
    title = (
        f"Odds for {subject(found.data)}, {when(found.data, season, int(one['coming_year']))}, "
        f"from the forecast of {months.month_label(found.settings.issue)}"
    )
    label = "Below normal ← chance of the likeliest tercile (%) → above normal"
    marked = one["has_skill"].values & one["likeliest_chance"].notnull().values
    dots = f"Had skill in past years {_at_lead(one['skill_lead'].item())}"
    return _Layer(colours, marked, title, scale, label, dots, keys)


def _at_lead(lead: str) -> str:
    return "with ENSO known" if lead == KNOWN else f"at lead {lead}"


def _new_map(ax: Axes | None, lon: Floats, lat: Floats) -> Axes:
    height, width = (np.nanmax(axis) - np.nanmin(axis) for axis in (lat, lon))
    return axes(ax, height=2.1 + 6.4 * np.clip(height / max(width, 1), 0.3, 0.8))


def _draw_cells(data: xr.Dataset, layer: _Layer, ax: Axes | None) -> Axes:
    colours = on_grid(xr.DataArray(layer.colours, dims=("place", "rgba")), data).fillna(0).values
    marked = on_grid(xr.DataArray(layer.marked, dims="place"), data).values == 1
    lat, lon = (axis.transpose("y", "x").values for axis in xr.broadcast(data["lat"], data["lon"]))
    lon = unbroken(lon)
    if np.ptp(lon) > 340:  # the whole world is cut in the Pacific, which has the least land
        lon = (lon + 180) % 360 - 180
    order = np.argsort(lon[0]) if data["lon"].ndim == 1 else slice(None)
    rows = slice(max(data["row"].values.min() - 1, 0), data["row"].values.max() + 2)
    ax = _new_map(ax, lon, lat[rows])
    cells = np.moveaxis(colours, 0, -1)[rows, order]
    ax.pcolormesh(lon[rows, order], lat[rows, order], cells, rasterized=True, zorder=2)
    step = -(-lon.shape[1] // _MOST_DOTS)
    dotted = np.zeros_like(marked)
    dotted[::step, ::step] = marked[::step, ::step]
    size = min(300 * step / lon.shape[1], 9)
    ax.scatter(lon[dotted], lat[dotted], size, OBSERVED, edgecolors="w", lw=0.25, zorder=4)
    return ax


def _draw_districts(data: xr.Dataset, layer: _Layer, ax: Axes | None) -> Axes:
    points = data["outline"].values
    ax, rings = _new_map(ax, *points.T), _rings(points)
    places = data["outline_place"].values[np.isnan(points[:, 0])]
    colours = np.where(layer.colours[:, 3:] > 0, layer.colours, to_rgba(NO_DATA))
    for ring, place in zip(rings, places, strict=True):
        hatch = "..." if layer.marked[place] else None
        ax.fill(
            *ring.T, facecolor=colours[place], edgecolor=OBSERVED, lw=0.4, hatch=hatch, zorder=4
        )
    ax.margins(0.03)
    return ax


def _draw_land(points: Floats, ax: Axes, *, with_lines: bool) -> None:
    """The land under the data, and its coasts and borders over them."""
    rings = [ring + np.array([turn, 0]) for ring in _rings(points) for turn in (-360, 0, 360)]
    ax.set_facecolor(SEA)
    ax.add_collection(PolyCollection(rings, facecolors=NO_DATA, lw=0, zorder=1), autolim=False)
    if with_lines:
        ax.add_collection(LineCollection(rings, colors="0.2", lw=0.3, zorder=3), autolim=False)


def _rings(points: Floats) -> list[Floats]:
    ends = np.flatnonzero(np.isnan(points[:, 0]))
    return [ring[:-1] for ring in np.split(points, ends[:-1] + 1)]
