"""Boxes of latitude and longitude, and how people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ensokit.core.errors import InputError


@dataclass(frozen=True)
class Box:
    """Degrees north and east. It runs eastward from ``west`` to ``east``, across any meridian."""

    south: float
    north: float
    west: float
    east: float

    def __post_init__(self) -> None:
        if not -90 <= self.south < self.north <= 90:
            raise InputError("a box runs from south to north, between 90S and 90N")
        if self.west == self.east or not (abs(self.west) <= 360 and abs(self.east) <= 360):
            raise InputError("a box runs eastward between two longitudes from -360 to 360")

    @property
    def width(self) -> float:
        return (self.east - self.west) % 360 or 360

    def __str__(self) -> str:
        band = f"{compass(self.south, 'NS')}:{compass(self.north, 'NS')}"
        sides = f"{compass(self.west, 'EW')}:{compass(self.east, 'EW')}"
        return band if self.width == 360 else f"{band},{sides}"


Point: TypeAlias = str | Sequence[float]
_NORTH, _EAST = (rf"(-?\d+\.?\d*|\d+\.?\d*[{letters}])" for letters in ("NS", "EW"))


def compass(degrees: float, letters: str, sign: str = "") -> str:
    """Degrees north (``NS``) or east (``EW``) as people write them: 190 east is ``170W``."""
    degrees = 180 - (180 - degrees) % 360
    return f"{abs(degrees):g}{sign}{letters[int(degrees < 0)] if degrees % 180 else ''}"


REGIONS = {
    "nino34": Box(-5, 5, -170, -120),
    "nino3": Box(-5, 5, -150, -90),
    "nino4": Box(-5, 5, 160, -150),
    "nino12": Box(-10, 0, -90, -80),
    "tropics": Box(-20, 20, 0, 360),
}


def find_region(region: str | Box) -> tuple[str, Box]:
    """The name and box of one of `REGIONS`, or of text such as ``5S:5N,170W:120W``."""
    if not isinstance(region, str | Box):
        edges = np.ravel(region).tolist()
        region = "{}:{},{}:{}".format(*edges) if len(edges) == 4 else str(region)
    if isinstance(region, str):
        key = re.sub(r"[ .+_-]", "", region.lower().replace("ñ", "n"))
        region = REGIONS.get(key) or _parse_box(region)
    name = next((name for name, box in REGIONS.items() if str(box) == str(region)), str(region))
    return name, region


def parse_point(point: Point) -> tuple[float, float]:
    """Degrees north and east, from a pair or from text such as ``17.8S,31.0E`` or ``-17.8,31``."""
    text = point if isinstance(point, str) else ",".join(map(str, np.ravel(point)))
    found = re.fullmatch(f"{_NORTH},{_EAST}", _bare(text))
    if not found or abs(_degrees(found[1])) > 90 or abs(_degrees(found[2])) > 360:
        raise InputError(f"{text!r} is not a point; write LATITUDE,LONGITUDE, as 17.8S,31.0E")
    return _degrees(found[1]), _degrees(found[2])


def _bare(text: str) -> str:
    return re.sub("[ °]", "", text.upper())


def _degrees(text: str) -> float:
    return float(text.rstrip("NSEW")) * (-1 if text[-1] in "SW" else 1)


def _parse_box(text: str) -> Box:
    found = re.fullmatch(f"{_NORTH}:{_NORTH}(?:,{_EAST}:{_EAST})?", _bare(text))
    if not found:
        raise InputError(
            f"{text!r} is not a region; use {', '.join(REGIONS)}, "
            "or a box SOUTH:NORTH,WEST:EAST such as 5S:5N,170W:120W"
        )
    edges = found[1], found[2], found[3] or "0", found[4] or "360"
    box = Box(*map(_degrees, edges))
    # Papers often name the eastern edge first, as in 120W-170W.
    if 270 < box.width < 360 and (box.east < box.west or edges[3][-1] in "EW"):
        raise InputError(
            f"{text} runs eastward through {box.width:g}° of longitude; write the western edge "
            f"first, as {found[4]}:{found[3]}. If you mean it, give rising numbers without E or W"
        )
    return box
