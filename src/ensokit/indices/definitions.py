"""What counts as an El Niño or La Niña: the agencies' definitions, and a user's own."""

from dataclasses import dataclass, replace

import xarray as xr

from ensokit.core.arrays import Floats
from ensokit.core.categories import ENSO, Categories
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.indices import INDICES, Index
from ensokit.core.seasons import running_mean
from ensokit.core.series import index_name, trim
from ensokit.core.words import separated
from ensokit.grids.boxes import Box, find_region
from ensokit.indices.anomalies import CENTRED, SLIDING, USUAL_BASE, on_base
from ensokit.indices.smoothness import stated_averaging
from ensokit.indices.sst import ANOMALY_RANGE, checked_sst

MOST_MONTHS = 60
MOST_CLASSES = 4  # of each phase

Classes = tuple[tuple[str, float], ...]
# ENFEN's are those of its Nota Técnica 01-2024, where an edge belongs to the weaker class.
_AGENCY_CLASSES = {
    "CPC": "very_strong=-2,strong=-1.5,moderate=-1,moderate=1,strong=1.5,very_strong=2",
    "ENFEN": "strong=-1.31,moderate=-1.11,moderate=1.31,strong=2.11,extraordinary=3.51",
}


@dataclass(frozen=True)
class Definition:
    """An event: a region's smoothed SST anomaly at or beyond a threshold for some months in a row.

    The defaults are CPC's. `find_definition` gives the other agencies'.

    Parameters
    ----------
    region
        A named region or a box, as for `region_mean`.
    thresholds
        The anomalies in °C at which La Niña and El Niño begin.
    smoothing
        The months in the centred running mean, an odd number.
    duration
        The fewest values in a row that make an episode.
    decimals
        The places to which the index is rounded before it is compared with the thresholds.
    base
        The base period for full SST, such as ``"1991:2020"``. Anomalies keep their own.
    relative
        Whether the tropical mean is taken from the anomaly, where the data hold it.
    agency
        Whose definition it is; empty for your own.
    classes
        The strengths beyond weak, each with the anomaly at which it begins, such as
        ``(("strong", 1.5), ("strong", -1.2))``. CPC's and ENFEN's definitions have their own.

    Examples
    --------
    >>> strong = ek.Definition(thresholds=(-1.5, 1.5), duration=3)
    >>> ek.episodes(ek.load("oni").sel(time="1997"), strong)["peak"].tolist()
    [2.4]
    """

    region: str = "nino34"
    thresholds: tuple[float, float] = (-0.5, 0.5)
    smoothing: int = 3
    duration: int = 5
    decimals: int = 1
    base: str = CENTRED
    relative: bool = False
    agency: str = ""
    classes: Classes = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "region", find_region(self.region)[0])
        object.__setattr__(self, "thresholds", tuple(self.thresholds))
        cold, warm = self.thresholds
        if not ANOMALY_RANGE[0] < cold < 0 < warm < ANOMALY_RANGE[1]:
            raise InputError("give an anomaly in °C, as `threshold=0.8` or `threshold=-0.7,0.5`")
        if self.smoothing not in range(1, MOST_MONTHS, 2):
            raise InputError(f"a centred mean needs an odd `smoothing=` under {MOST_MONTHS} months")
        if self.duration not in range(1, MOST_MONTHS + 1):
            raise InputError(f"`duration=` must be from 1 to {MOST_MONTHS} months")
        object.__setattr__(self, "classes", tuple((name, edge) for name, edge in self.classes))
        colder = {name for name, edge in self.classes if edge < cold} - {"weak"}
        warmer = {name for name, edge in self.classes if edge > warm} - {"weak"}
        edges = {edge for _, edge in self.classes}
        is_distinct = len(colder) + len(warmer) == len(edges) == len(self.classes)
        if not is_distinct or max(len(colder), len(warmer)) >= MOST_CLASSES:
            raise InputError(
                f"each phase begins as weak, and takes up to {MOST_CLASSES - 1} more `classes=`, "
                "with different names and with edges beyond its threshold"
            )

    @property
    def strengths(self) -> Categories | None:
        """The phases divided into their classes, if the definition has any."""
        classes = self.classes or _classes(_AGENCY_CLASSES.get(self.agency, ""))
        if not classes:
            return None
        weak = [("weak", edge) for edge in self.thresholds]
        ordered = sorted([*classes, *weak], key=lambda one: one[1])
        cold = [f"{name}_la_nina" for name, edge in ordered if edge < 0]
        warm = [f"{name}_el_nino" for name, edge in ordered if edge > 0]
        edges = tuple(edge for _, edge in ordered)
        return Categories((*cold, "neutral", *warm), edges, self.decimals)

    @property
    def categories(self) -> Categories:
        """La Niña, neutral and El Niño."""
        return Categories(ENSO.names, self.thresholds, self.decimals)

    def smoothed(self, monthly: Floats) -> Floats:
        """The running mean along the last axis; NaN at both ends and beside any gap."""
        return running_mean(monthly, self.smoothing)

    def index_of(self, monthly: Index) -> Index:
        """The name of a monthly index once smoothed. A five-month mean has a name of its own."""
        if self.agency == ENFEN.agency:
            return INDICES["icen"]
        if self.smoothing in (1, 3):
            return monthly.averaged(self.smoothing)
        title = f"{monthly.title}, {self.smoothing}-month mean"
        return Index(title, title)


CPC = Definition(agency="CPC")
BOM = Definition("nino34", (-0.8, 0.8), 1, 3, 2, USUAL_BASE, relative=True, agency="BoM")
JMA = Definition("nino3", smoothing=5, duration=6, base=SLIDING, agency="JMA")
# ENFEN's neutral class includes its ends, -0.70 and +0.50.
ENFEN = Definition("nino12", (-0.71, 0.51), duration=3, decimals=2, agency="ENFEN")
DEFINITIONS = {"cpc": CPC, "bom": BOM, "jma": JMA, "icen": ENFEN}


def find_definition(
    definition: str | Definition | None = None,
    region: str | Box | None = None,
    threshold: float | str | None = None,
    smoothing: int | None = None,
    duration: int | None = None,
    base: str | None = None,
    classes: str | None = None,
) -> Definition:
    """An agency's `Definition` of an event. With any part changed, it is your own.

    Parameters
    ----------
    definition
        ``cpc`` (the default), ``bom``, ``jma`` or ``icen``.
    region, smoothing, duration, base
        As for `Definition`.
    threshold
        In °C: one number for both phases, or two as ``"-0.7,0.5"``.
    classes
        The strengths beyond weak, and where each begins in °C: ``"strong=1.5,strong=-1.2"``.

    Examples
    --------
    >>> jma = ek.find_definition("jma")
    >>> jma.region, jma.smoothing, jma.duration
    ('nino3', 5, 6)
    """
    if isinstance(definition, Definition):
        named = definition
    elif (name := (definition or "cpc").lower()) in DEFINITIONS:
        named = DEFINITIONS[name]
    else:
        raise InputError(
            f"{definition!r} is no definition; use {', '.join(DEFINITIONS)}, or make your own "
            "with `region=`, `threshold=`, `smoothing=` and `duration=`"
        )
    thresholds = named.thresholds if threshold is None else _thresholds(threshold)
    own_classes = named.classes if classes is None else _classes(classes)
    edges = *thresholds, *(edge for _, edge in own_classes)
    in_tenths = all(round(edge, 1) == edge for edge in edges)
    changed = replace(
        named,
        region=str(region or named.region),
        thresholds=thresholds,
        decimals=named.decimals if in_tenths else 2,
        smoothing=named.smoothing if smoothing is None else smoothing,
        duration=named.duration if duration is None else duration,
        base=base or named.base,
        classes=own_classes,
    )
    if changed == named:
        return named
    return replace(changed, agency="", relative=named.relative and changed.region == "nino34")


def defined_anomalies(series: xr.DataArray, definition: Definition) -> xr.DataArray:
    """The anomalies in °C that a definition smooths, from its region's SST or anomalies."""
    series = checked_sst(series)
    stated, name = describe(series), index_name(series)
    if stated.index is None:
        raise InputError(
            f"this series does not say what it holds; say `index={definition.region}` for that "
            "region's SST, and `averaging=3` too if it holds three-month means"
        )
    region = stated.index.region or stated.index.key
    if region != definition.region:
        raise InputError(
            f"the definition is on {definition.region}, and this is {name}; give that region's "
            "SST or a grid, or change the definition's `region=`"
        )
    if stated.quantity == "standardised":
        raise InputError(f"the thresholds are in °C, and {name} is standardised")
    if stated_averaging(series) not in (1, definition.smoothing):
        raise InputError(f"the definition needs monthly values, and {name} holds three-month means")
    return on_base(series, definition.base) if stated.quantity == "absolute" else series


def defined_index(series: xr.DataArray, definition: Definition) -> xr.DataArray:
    """The index that a definition's thresholds apply to. A published one is not smoothed again."""
    index = defined_anomalies(series, definition).transpose(..., "time")
    stated = describe(index)
    assert stated.index
    if stated.averaging == 1:
        index = index.copy(data=definition.smoothed(index.values))
    named = stated.index if stated.index.monthly else definition.index_of(stated.index)
    averaging = definition.smoothing if definition.smoothing in (1, 3) else None
    index = index.rename(named.key if named.key in INDICES else "value")
    return trim(labelled(index, index=named, averaging=averaging))


def _thresholds(threshold: float | str) -> tuple[float, float]:
    try:
        *cold, warm = map(float, str(threshold).split(",", 1))
    except ValueError:
        raise InputError("write `threshold=0.8`, or the cold and the warm as -0.7,0.5") from None
    thresholds = cold[0] if cold else -warm, warm
    if any(round(edge, 2) != edge for edge in thresholds):
        raise InputError("give `threshold=` to at most two decimals")
    return thresholds


def _classes(text: str) -> Classes:
    pairs = [part.partition("=") for part in separated(text)]
    try:
        classes = tuple(("_".join(name.lower().split()), float(edge)) for name, _, edge in pairs)
    except ValueError:
        classes = ()
    is_valid = [name.isidentifier() and round(edge, 2) == edge for name, edge in classes]
    if sum(is_valid) < len(pairs):
        raise InputError(
            "write `classes=` as strong=1.5,strong=-1.2: each a name and an anomaly in °C, to at "
            "most two decimals"
        )
    return classes
