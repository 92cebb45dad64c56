"""Work that need not be done again. Losing it, or finding anything else here, changes no result."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import xarray as xr

from ensokit.core.errors import collect_notes, note
from ensokit.core.saving import replacing
from ensokit.store import manifest

_SEAL_BYTES = 32


def cached(name: str, key: object, build: Callable[[], xr.Dataset]) -> xr.Dataset:
    """What ``build`` returns, and its notes, kept until ``repr(key)`` or any code changes."""
    kept = recall(name, key)
    if kept is None:
        with collect_notes() as notes:
            data = build()
        parts = data.to_dict(data="array")
        for label, coordinate in parts["coords"].items():
            coordinate["data"] = data[label].values  # to_dict turns seconds into microseconds
        kept = remember(name, key, {"data": parts, "notes": notes})
    for message in kept["notes"]:
        note(message)
    return xr.Dataset.from_dict(kept["data"])


def recall(name: str, key: object) -> Any:
    """What was remembered under this name and key, or None."""
    path = manifest.home() / "cache" / name
    with suppress(OSError):
        content = path.read_bytes() if path.is_file() else b""
        seal, packed = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal == _seal(key, packed):
            return _unpack(packed)
    return None


def remember(name: str, key: object, value: object) -> Any:
    """Keep plain values and arrays, if the disk allows. Returns them as `recall` would."""
    packed = msgpack.packb(value, default=_pack_array)
    path = manifest.home() / "cache" / name
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a link left here must not be followed
        with replacing(path) as partial:
            partial.write_bytes(_seal(key, packed) + packed)
    return _unpack(packed)


def _seal(key: object, packed: bytes) -> bytes:
    return hashlib.sha256(_package_checksum() + repr(key).encode() + packed).digest()


@cache
def _package_checksum() -> bytes:
    """Changes with any of the package's code, and with the built-in record."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("parts.json")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def _pack_array(value: object) -> msgpack.ExtType:
    array = np.asarray(value)
    if array.dtype.kind in "OT":  # text of no fixed width, which NumPy could only pickle
        array = np.array(array.tolist(), str)
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return msgpack.ExtType(0, file.getvalue())


def _unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, ext_hook=lambda _, array: np.load(io.BytesIO(array)))
