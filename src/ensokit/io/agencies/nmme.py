"""NMME as Columbia serves it: saved OPeNDAP (DAP2) replies, and two models under one name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xarray as xr

from ensokit.core.errors import InputError

_AXES = ("S", "M", "L", "Y", "X")
# In the order of their members: 1 to 20, then 21 to 40.
_CANSIPS_MODELS = ("GEM5.2-NEMO", "CanESM5")
_CANSIPS_MEMBERS = 20


def read_layout(structure: Path) -> tuple[str, list[str]]:
    """The name and dimensions of the field in a ``.dds`` reply."""
    from pydap.lib import walk
    from pydap.model import BaseType
    from pydap.parsers.dds import dds_to_dataset

    with _parsing():
        arrays = walk(dds_to_dataset(structure.read_text(errors="replace")), BaseType)
        layouts = [(array.name, [dim.lstrip("/") for dim in array.dims]) for array in arrays]
    for name, dims in layouts:
        if sorted(dims) == sorted(_AXES):
            return name, dims
    raise InputError(f"the reply describes no field on {', '.join(_AXES)}")


def read_array(reply: Path, attributes: Path, dims: Sequence[str]) -> xr.DataArray:
    """The first array in a ``.dods`` reply, with its units and calendar from the ``.das`` reply."""
    from pydap.client import open_dods_file
    from pydap.lib import walk
    from pydap.model import BaseType
    from pydap.parsers.das import parse_das

    with _parsing():
        array = next(walk(open_dods_file(reply), BaseType))
        stated = parse_das(attributes.read_text(errors="replace")).get(array.name, {})
        attrs = {name: stated[name] for name in ("units", "calendar") if name in stated}
        return xr.DataArray(np.asarray(array.data, np.float64), dims=dims, attrs=attrs)


def models_apart(ensemble: xr.Dataset) -> xr.Dataset:
    """One system's members; CanSIPS's as its two models, whose drifts differ."""
    if "model" not in ensemble.dims or ensemble["model"].values.tolist() != ["CanSIPS-IC4"]:
        return ensemble
    # By number, since a start that lacks members has lost their places.
    is_first = ensemble["member"].values <= _CANSIPS_MEMBERS
    first, second = ensemble.isel(member=is_first), ensemble.isel(member=~is_first)
    second = second.assign_coords(member=second["member"] - _CANSIPS_MEMBERS)
    both = xr.concat([first, second], "model", join="outer")
    return both.assign_coords(model=list(_CANSIPS_MODELS))


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # pydap's parsers raise no narrower kind
        raise InputError("the reply is not whole OPeNDAP") from error
