"""The fields of any number of files as one array, which reads only what is asked of it.

Dask could join them too, but it is an extra, and takes longer to import than most boxes to read.
"""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray

from ensokit.core.arrays import Ints
from ensokit.core.errors import InputError
from ensokit.io.netcdf.opening import damaged, decoded, one_version, open_store

MAX_FIELDS = 50_000_000
_NO_FIELD = -1
_PACKING = {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}
_NETCDF_IS_NOT_THREAD_SAFE = Lock()


@dataclass(frozen=True)
class GridFile:
    """A variable in a file. Its fields are numbered from ``first``, along the axes ``outer``."""

    path: Path
    variable: Hashable
    first: int
    outer: dict[Hashable, int]
    plane: tuple[Hashable, Hashable]
    chunks: dict[Hashable, int]

    @property
    def count(self) -> int:
        return prod(self.outer.values())

    def positions(self, numbers: Ints) -> dict[Hashable, Ints]:
        """Where those fields are, along each outer axis."""
        found = np.unravel_index(numbers - self.first, (1, *self.outer.values()))[1:]
        return dict(zip(self.outer, found, strict=True))

    def read(self, numbers: Ints, rows: Ints, columns: Ints) -> NDArray[Any]:
        """The fields ``(number, row, column)``. The file is closed again, to free its cache."""
        wanted = dict(zip(self.plane, (rows, columns), strict=True))
        picks = []
        for dim, position in self.positions(numbers).items():
            wanted[dim], pick = np.unique(position, return_inverse=True)
            picks.append(pick)
        key = {dim: _as_slice(positions) for dim, positions in wanted.items()}
        lock = nullcontext() if self.path.is_dir() else _NETCDF_IS_NOT_THREAD_SAFE
        try:
            with lock, open_store(self.path) as store:
                block = store.get_variables()[self.variable].isel(key).load()
        except RuntimeError as error:
            raise damaged(self.path, error) from error
        if _PACKING & block.attrs.keys():
            block = decoded({"block": block}).variables["block"].load()
        return np.asarray(one_version(block).transpose(*self.outer, *self.plane).values[*picks])


@dataclass(frozen=True)
class _Fields(BackendArray):
    """An array on disk, for xarray to index. ``table`` holds the number of each of its fields."""

    sources: Sequence[GridFile]
    table: Ints
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    missing: float | None

    def __getitem__(self, key: Any) -> NDArray[Any]:
        wanted = [np.arange(size)[part] for part, size in zip(key.tuple, self.shape, strict=True)]
        if type(key).__name__ != "VectorizedIndexer":  # each axis is indexed alone
            shape = [positions.size for positions in wanted if positions.ndim]
            return self._read(*map(np.atleast_1d, wanted)).reshape(shape)
        distinct = [np.unique(positions) for positions in wanted]
        return np.asarray(self._read(*distinct)[*map(np.searchsorted, distinct, wanted)])

    def _read(self, *wanted: Ints) -> NDArray[Any]:
        *outer, rows, columns = wanted
        numbers = self.table[np.ix_(*outer)]
        values = np.full((*numbers.shape, rows.size, columns.size), np.nan, self.dtype)
        files = _files_of(numbers, self.sources)
        for k in np.unique(files[numbers != _NO_FIELD]):
            values[files == k] = self.sources[k].read(numbers[files == k], rows, columns)
        if self.missing is not None:
            values[np.isclose(values, self.missing, rtol=1e-6, atol=0)] = np.nan
        return values


def mosaic(
    sources: Sequence[GridFile],
    layouts: Sequence[xr.DataArray],
    like: xr.DataArray,
    missing: float | None = None,
    *,
    revised: bool = False,
) -> xr.DataArray:
    """A lazy array ``(..., row, column)`` with the cells and type of ``like``.

    Layouts hold the numbers of fields, on the labels that these are to have. The array is NaN
    where no file has a field, and for the code ``missing``. Files may share a field only if
    they are ``revised``, and then the later one holds.
    """
    dims, plane = layouts[0].dims, sources[0].plane
    if other := [layout.dims for layout in layouts if set(layout.dims) != set(dims)]:
        raise InputError(f"some files run along {dims} and some {other[0]}; reduce them separately")
    labels = {dim: _union([layout.get_index(dim) for layout in layouts]) for dim in dims}
    shape = [index.size for index in labels.values()]
    if prod(shape) > MAX_FIELDS:
        raise InputError(f"more than the limit of {MAX_FIELDS:,} fields; reduce them in parts")
    table = np.full(shape, _NO_FIELD, np.int64)
    for layout in layouts:
        numbers = np.nan_to_num(layout.transpose(*dims).values, nan=_NO_FIELD)
        place = np.ix_(*(labels[dim].get_indexer(layout.get_index(dim)) for dim in dims))
        clash = (table[place] != _NO_FIELD) & (numbers != _NO_FIELD)
        if clash.any() and not revised:
            one, another = _files_of(np.array([table[place][clash][0], numbers[clash][0]]), sources)
            raise InputError(
                f"{sources[one].path.name} and {sources[another].path.name} hold the same "
                f"{', '.join(map(str, dims))}; give each field once, and one model at a time"
            )
        table[place] = np.maximum(table[place], numbers)
    shape += [like.sizes[dim] for dim in plane]
    fields = _Fields(sources, table, tuple(shape), np.result_type(np.float32, like.dtype), missing)
    # Decoding is xarray's public way to index a backend's array lazily.
    lazy = decoded({"fields": xr.Variable((*dims, *plane), fields)})["fields"]
    grid = lazy.assign_coords(labels)
    grid.encoding = {"preferred_chunks": _stored_chunks(sources[0], table, dims)}
    return grid


def _files_of(numbers: Ints, sources: Sequence[GridFile]) -> Ints:
    return np.searchsorted([source.first for source in sources], numbers, side="right") - 1


def _as_slice(positions: Ints) -> slice | Ints:
    """Evenly rising positions as a slice, which NetCDF reads far faster than a list."""
    steps = np.unique(np.diff(positions))
    if not positions.size or steps.size > 1 or (steps < 1).any():
        return positions
    return slice(positions[0], positions[-1] + 1, steps.max(initial=1))


def _union(indexes: list[pd.Index]) -> pd.Index:
    if repeated := [index[index.duplicated()][0] for index in indexes if not index.is_unique]:
        raise InputError(f"the label {repeated[0]} is repeated; give each field once")
    union = indexes[0].append(indexes[1:]).unique()
    return union if union.inferred_type == "string" else union.sort_values()


def _stored_chunks(source: GridFile, table: Ints, dims: Sequence[Hashable]) -> dict[Hashable, int]:
    """How many steps along each dimension share a stored chunk, going by the first file."""
    own = np.where(table < source.count, table, 0).clip(0)
    positions = source.positions(own)
    is_own = (table >= 0) & (table < source.count)
    chunks = dict(source.chunks)
    for axis, dim in enumerate(dims):
        neighbours = np.delete(is_own, 0, axis) & np.delete(is_own, -1, axis)
        stored = [d for d, at in positions.items() if np.diff(at, axis=axis)[neighbours].any()]
        chunks[dim] = max((source.chunks.get(d, 1) for d in stored), default=1)
    return chunks
