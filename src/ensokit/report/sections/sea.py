"""The sea surface: a map of the newest anomalies, and two years along the equator."""

from typing import Any

from ensokit.core import months
from ensokit.indices.ocean import EQUATOR
from ensokit.plot.colours import STRENGTH_COLOURS
from ensokit.report.maps import grid_map
from ensokit.report.parts import Axis, Heatmap, Panel
from ensokit.workflows.report.sea import SeaSection

_COLD_TO_WARM = list((STRENGTH_COLOURS | {"neutral": "#ffffff"}).values())


def content(section: SeaSection) -> dict[str, Any]:
    ocean = section.ocean
    if ocean is None:
        return {"cautions": [], "panels": []}
    tables = {name: table.round({"anomaly": 2}) for name, table in ocean.tables().items()}
    month, method = months.month_label(ocean.month), ocean.findings()["method"]
    scale = Axis("anomaly", "anomaly (°C)", format="signed", limits=(-ocean.limit, ocean.limit))
    field = grid_map(
        "sst_map",
        f"Sea surface temperature anomalies, {month}",
        f"Red is warmer than normal, and blue is colder. {method}",
        tables["field"],
        scale,
        _COLD_TO_WARM,
        borders=section.borders,
        of_sea=True,
    )
    rows = tables["equator"]
    time = months.ordinals(rows["time"])
    downward = (1970 + (time.max() + 0.5) / 12, 1970 + (time.min() - 0.5) / 12)  # in years
    equator = Heatmap(
        "sst_equator",
        f"Along the equator, in the two years to {month}",
        "The mean anomaly from 5°S to 5°N across the Pacific. The newest month is at the bottom.",
        rows.assign(month=[months.span_label(one, one) for one in time]),
        Axis("lon", "Longitude", format="longitude", limits=(EQUATOR.west, EQUATOR.east)),
        Axis("time", "Month", names="month", limits=downward),
        scale,
        _COLD_TO_WARM,
        height=420,
        wide=True,
    )
    return {"cautions": ocean.cautions().values(), "panels": [Panel([field]), Panel([equator])]}
